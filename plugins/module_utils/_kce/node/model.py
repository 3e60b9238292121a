"""Nodes as kce2 reports them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from ..._core.documents import Document, TextAt, text_at
from ..._core.errors import Failure
from ..._core.schema.fields import Values, decode, shown
from ..._kube.model import NodesByMachine
from ..._nodes.health import Member
from ..client.api import KceApi
from ..cluster.model import Cluster
from ..group.fields import GROUP_LABEL, TEMPLATE
from ..machine.model import host_view, texts

UNREGISTERED = "not in Kubernetes"


@dataclass(frozen=True)
class Node:
    raw: Document
    adopted_by: str = ""  # its group, if it has no label to say so

    id = TextAt("KceNodeId")
    instance_id = TextAt("InstanceId")  # taken to be the machine's HostId in the epc API
    name = TextAt("Name")
    status = TextAt("Status.Phase")
    created = TextAt("CreatedTime")

    @property
    def age_rank(self) -> tuple[str, str]:
        """Oldest first. The nodes of one order may share their time, and a listing may change its order."""
        return self.created, self.id

    @property
    def running(self) -> bool:
        return self.status == "Running"

    @property
    def failed(self) -> bool:
        return self.status in ("CreateFailed", "RemoveError")

    @property
    def ailing(self) -> bool:
        """It may recover by itself, or never."""
        return self.status in ("Error", "Disable")

    @property
    def leaving(self) -> bool:
        return self.status == "Removing"

    @property
    def busy(self) -> bool:
        """A phase that we do not know is waited on."""
        return not (self.running or self.failed or self.ailing)

    @property
    def arriving(self) -> bool:
        return self.busy and not self.leaving

    @cached_property
    def settings(self) -> Values:
        """With the label that an adopted node should have, so that it gets it when it joins again."""
        settings = decode(TEMPLATE, self.raw)
        if self.adopted_by:
            settings["labels"] = settings["labels"] | {GROUP_LABEL: self.adopted_by}
        return settings

    @property
    def bare_metal(self) -> bool:
        return text_at(self.raw, "Provider") != "KEC"

    @property
    def group(self) -> str | None:
        return self.settings["labels"].get(GROUP_LABEL) or None

    def member(self, machines: Mapping[str, Values], kube: NodesByMachine | None) -> Member:
        """`kube` is None without a kubeconfig. kce2 may go on calling a node Running after it has gone down."""
        down, machine = "", self.instance_id
        if not self.running:
            down = self.status or "in no stated phase"
        elif machines.get(machine, {}).get("status") in ("Stopping", "Stopped"):
            down = "powered off"
        elif kube is not None and machine not in kube:
            down = UNREGISTERED
        elif kube is not None and all(each.down for each in kube[machine]):
            down = "NotReady"
        gpus = gpu_counts(machines, [machine])[machine]
        return Member(machine or self.id, down, self.arriving, name=self.name, gpus=gpus)

    def view(self) -> Values:
        paths = {
            "id": "KceNodeId",
            "instance_id": "InstanceId",
            "name": "Name",
            "status": "Status.Phase",
            "message": "Status.Message",
            "provider": "Provider",
            "created": "CreatedTime",
        }
        reported = decode(TEMPLATE, self.raw) if self.adopted_by else self.settings
        return texts(self.raw, paths) | {"group": self.group} | shown(TEMPLATE, reported)

    def __str__(self) -> str:
        message = text_at(self.raw, "Status.Message")
        machine = f"{self.instance_id}, " if self.instance_id else ""
        phase = self.status or "phase not reported"
        reason = f": {message}" if message else ""
        return f"node {self.id} ({machine}{phase}{reason})"


def gpu_counts(machines: Mapping[str, Values], among: Sequence[str]) -> dict[str, int]:
    """0 where epc does not say."""
    return {each: machines.get(each, {}).get("gpu_count") or 0 for each in among}


def list_nodes(api: KceApi, cluster_id: str) -> list[Node]:
    return [node for node in map(Node, api.nodes(cluster_id)) if text_at(node.raw, "ClusterId") in ("", cluster_id)]


def trusted_nodes(api: KceApi, cluster: Cluster) -> list[Node]:
    """The nodes, for a task that buys or removes. A blank listing is held against what epc knows."""
    nodes = list_nodes(api, cluster.id)
    if nodes or api.counts_nodes(cluster.id):
        return nodes
    request = {"Filter": [{"Name": "cluster-id", "Value": [cluster.id]}]}
    hosts = map(host_view, api.hosts(request, cluster.projects))
    inside = [host["id"] for host in hosts if host["cluster_id"] == cluster.id and host["status"] == "Running"]
    if inside:
        raise Failure(
            f"kce2 gives neither a list nor a count of the nodes of {cluster.name}, while epc shows these machines "
            f"running in it: {', '.join(inside[:10])}. The list cannot be trusted. Try again later."
        )
    return []
