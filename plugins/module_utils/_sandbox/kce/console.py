"""What a colleague does in Kingsoft's console: buying a machine, and joining it to a cluster."""

from __future__ import annotations

from ..tampering import first
from ..world import Json
from .cloud import Kingsoft, set_security_groups
from .hardware import GPUS


def _settings(model: str) -> Json:
    """A year's subscription, as such machines are mostly bought. All values are made up."""
    return {
        "InstanceType": model,
        "Series": "GPU" if model in GPUS else "CAL",
        "ImageID": "img-1",
        **({"GpuImageDriverId": "12.0_525.105.17"} if model in GPUS else {}),
        "LoginSetting": {"SSHKeyId": "key-1"},
        "SecurityGroupID": "sg-1",
        "SystemDisk": {"Type": "Local_SSD", "Size": "100"},
        "Raid": "Raid1",
        "NetworkInterfaceMode": "bond4",
        "ChargeType": "monthly",
        "Unit": 2,
        "PurchaseTime": 12,
    }


def act_in_console(cloud: Kingsoft, change: Json) -> None:
    """What is there already stays, so that a change can be made again."""
    name = change["epc_host"]
    if change.get("model") and name not in cloud.hosts:
        cloud.hosts[name] = cloud.new_host(name, _settings(change["model"])) | {"HostId": name, "HostStatus": "Stopped"}
    if not (cluster := change.get("joins")) or any(node["InstanceId"] == name for node in cloud.nodes.values()):
        return
    host = first(f"machine {name}", filter(None, [cloud.hosts.get(name)]))
    clusters = (key for key, each in cloud.clusters.items() if cluster in (key, each["ClusterName"]))
    cluster_id = first(f"cluster {cluster}", clusters)
    basic = _settings(host["HostType"]) | {"ImageID": host["ImageId"]}
    node = cloud.new_node(cluster_id, {"BasicSetting": basic}, host)
    node["Status"] = {"Phase": "Running", "Message": ""}
    cloud.nodes[node["KceNodeId"]] = node
    host.update(HostStatus="Running", ClusterId=cluster_id)
    set_security_groups(host, [basic["SecurityGroupID"]])
