"""How the nodes of a KCE cluster show in its Kubernetes."""

from __future__ import annotations

import uuid

from ..kubernetes.cluster import Kubelet
from ..world import Json
from .cloud import Kingsoft

MACHINE_ANNOTATION = "kce.sdns.ksyun.com/instanceId"
_UNREGISTERED = ("Creating", "WaitScriptExecute", "CreateFailed")


def node_status(kingsoft: Kingsoft, member: Json) -> Json:
    """A node is ready while its machine runs, and for a while after its kubelet has fallen silent."""
    kubelet, host = kingsoft.kubelets.get(member["KceNodeId"], {}), kingsoft.hosts.get(member["InstanceId"], {})
    up = host.get("HostStatus") in ("Running", "Stopping") and member["Status"]["Phase"] in ("Running", "Removing")
    ready = not kubelet["missed"] if kubelet.get("silent") else up
    boot = uuid.uuid5(uuid.NAMESPACE_OID, f"{member['KceNodeId']}/{kubelet.get('boots', 0)}")
    offers_gpus = host.get("Gpu") and kingsoft.world.settings.gpu_plugin
    return {
        "allocatable": {"nvidia.com/gpu": str(kingsoft.working_gpus(host["HostId"]))} if offers_gpus else {},
        "conditions": [{"type": "Ready", "status": "True" if ready else "Unknown"}],
        "nodeInfo": {"bootID": str(boot)},
    }


def kubelets(kingsoft: Kingsoft, cluster_id: str) -> list[Kubelet]:
    """A node registers once KCE has set it up, and goes with its KCE node."""
    members = [node for node in kingsoft.nodes.values() if node["ClusterId"] == cluster_id]
    return [_kubelet(kingsoft, member) for member in members if member["Status"]["Phase"] not in _UNREGISTERED]


def _kubelet(kingsoft: Kingsoft, member: Json) -> Kubelet:
    advanced = member["AdvancedSetting"]
    taints = [{key.lower(): value for key, value in each.items()} for each in advanced.get("Taints", [])]
    return Kubelet(
        member["Name"],
        member["KceNodeId"],
        kingsoft.hosts.get(member["InstanceId"], {}).get("ImageId", ""),
        node_status(kingsoft, member),
        {each["Key"]: each.get("Value", "") for each in advanced.get("Labels", [])},
        {"taints": taints} if taints else {},
        {MACHINE_ANNOTATION: member["InstanceId"]},
    )


def token(kingsoft: Kingsoft, cluster_id: str) -> str:
    return uuid.uuid5(uuid.NAMESPACE_OID, cluster_id + kingsoft.account.secret_key).hex


def kubeconfig(kingsoft: Kingsoft, cluster_id: str, name: str, url: str) -> Json:
    return {
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": name,
        "clusters": [{"name": name, "cluster": {"server": url}}],
        "users": [{"name": name, "user": {"token": token(kingsoft, cluster_id)}}],
        "contexts": [{"name": name, "context": {"cluster": name, "user": name}}],
    }
