"""The workloads that lose pods when nodes are drained, and whether they have their replicas back."""

from __future__ import annotations

import json
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from .._core.documents import Document, as_document, as_int
from .._core.errors import CloudError
from .api import WORKLOADS, KubeApi
from .model import KubeNode, Pod, Workload
from .nodes import edit_nodes, nodes_of

ANNOTATION = "cncloud.k8s/awaited-owners"


@dataclass
class _Owner:
    ready: int = 0  # its ready replicas before any was evicted
    pods: dict[str, int] = field(default_factory=dict)  # how many of those were on each machine


class Owners:
    """What is awaited is also noted on a node that stays.

    Otherwise a rerun would take a workload that this roll broke for one that was short before, and drain one more node.
    """

    def __init__(self, api: KubeApi, roll: str) -> None:
        """`roll` tells this roll's notes from those of another pool, or of another declaration."""
        self._api, self._roll = api, roll
        self._awaited: dict[str, _Owner] = {}  # by KIND/NAMESPACE/NAME
        for node in api.nodes():
            self._awaited |= self._noted_on(node)
        self._drained_earlier = {machine for owner in self._awaited.values() for machine in owner.pods}

    def record(self, machines: Collection[str], staying: Sequence[str]) -> None:
        """Before the pods on the machines are evicted."""
        for node in nodes_of(self._api, machines):
            workloads = [each for pod in self._api.pods_on(node.name) if pod.ready and (each := self._owner_of(pod))]
            for workload in workloads:
                owner = self._awaited.setdefault(workload.key, _Owner())
                owner.ready = max(owner.ready, workload.ready)
                count = sum(each.key == workload.key for each in workloads)
                owner.pods[node.machine] = max(count, owner.pods.get(node.machine, 0))
        self._note([*staying, *machines], holder=next((each for each in staying if nodes_of(self._api, [each])), ""))

    def short(self, leaving: Collection[str]) -> list[str]:
        """Those that lack more replicas than they had on the machines that are still `leaving`."""
        complaints = []
        for key, owner in list(self._awaited.items()):
            workload = self._api.workload(*key.split("/"))
            excused = sum(count for machine, count in owner.pods.items() if machine in leaving)
            if workload and workload.ready < (wanted := min(owner.ready, workload.replicas)) - excused:
                complaints.append(f"{workload.kind} {workload} has {workload.ready} of {wanted} replicas ready")
            elif not excused:
                del self._awaited[key]
        return complaints

    def half_drained(self) -> list[str]:
        """The machines that an earlier run left cordoned. Their pods may have no other place until they are done."""
        return [node.machine for node in nodes_of(self._api, self._drained_earlier) if node.cordoned]

    def forget(self, machines: Collection[str]) -> None:
        self._note(machines, holder="")

    def _owner_of(self, pod: Pod) -> Workload | None:
        """A Deployment, rather than its ReplicaSet, which it may scale down at any time."""
        namespace, kind, name = pod.origin
        workload = self._api.workload(kind, namespace, name) if kind in WORKLOADS else None
        if workload and workload.controller == "Deployment":
            return self._api.workload("Deployment", namespace, workload.origin[2])
        return workload

    def _noted_on(self, node: KubeNode) -> dict[str, _Owner]:
        note = as_document(node.annotations.get(ANNOTATION))
        owners = {}
        for key, entry in as_document(note.get("owners") if note.get("roll") == self._roll else None).items():
            if key.count("/") == 2 and key.partition("/")[0] in WORKLOADS:
                pods = as_document(as_document(entry).get("pods"))
                counts = {machine: as_int(count) or 0 for machine, count in pods.items()}
                owners[key] = _Owner(as_int(as_document(entry).get("ready")) or 0, counts)
        return owners

    def _note(self, machines: Collection[str], holder: str) -> None:
        owners = {key: vars(owner) for key, owner in self._awaited.items()}
        text = json.dumps({"roll": self._roll, "owners": owners}, sort_keys=True) if owners else None

        def patch(node: KubeNode) -> Document:
            wanted = text if node.machine == holder else None
            same = node.annotations.get(ANNOTATION) == wanted
            return {} if same else {"metadata": {"annotations": {ANNOTATION: wanted}}}

        with suppress(CloudError):  # a user who may only read still gets the gate, within one run
            edit_nodes(self._api, [holder], patch)
            edit_nodes(self._api, machines, patch)
