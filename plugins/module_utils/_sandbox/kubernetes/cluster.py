"""The stand-in for one cluster's Kubernetes API: nodes, pods and their owners, evictions, budgets and volumes.

It also plays the kubelet and the controllers: an evicted pod stops after a while, and comes back on another node.
The tests in tests/kubernetes hold it to a real API server.
"""

from __future__ import annotations

import copy
import math
import uuid
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

from ..world import Json, Rejected, World
from .workloads import NAMESPACE, Workload


def _merge(target: Json, patch: Json) -> None:
    """Enough of a strategic merge for nodes: null removes a key, and a list of taints is replaced whole."""
    for key, value in patch.items():
        if isinstance(value, dict):
            _merge(target.setdefault(key, {}), value)
        elif value is None or value == []:
            target.pop(key, None)
        else:
            target[key] = value


def _controller(pod: Json) -> str:
    return next((each["kind"] for each in pod["metadata"].get("ownerReferences", []) if each.get("controller")), "")


def _ready(node: Json) -> bool:
    return bool(node["status"]["conditions"][0]["status"] == "True")


def _covers(budget: Json, pod: Json) -> bool:
    labels = budget["spec"]["selector"].get("matchLabels", {})
    same_namespace = budget["metadata"]["namespace"] == pod["metadata"]["namespace"]
    return bool(same_namespace and labels.items() <= pod["metadata"].get("labels", {}).items())


def _claims(pod: Json) -> list[tuple[str, str]]:
    claims = filter(None, (volume.get("persistentVolumeClaim") for volume in pod["spec"].get("volumes", [])))
    return [(pod["metadata"]["namespace"], claim["claimName"]) for claim in claims]


@dataclass(frozen=True)
class Kubelet:
    """What a cloud's node reports, and what it registers with."""

    name: str
    uid: str
    image: str
    status: Json
    labels: Json
    spec: Json
    annotations: Json = field(default_factory=dict)


@dataclass
class ApiServer:
    """One cluster's objects."""

    world: World
    nodes: dict[str, Json] = field(default_factory=dict)  # by name
    pods: dict[tuple[str, str], Json] = field(default_factory=dict)  # by namespace and name
    budgets: list[Json] = field(default_factory=list)
    evicted: list[str] = field(default_factory=list)
    undrained: list[str] = field(default_factory=list)  # the pods that went with their node, without an eviction
    workloads: dict[str, Workload] = field(default_factory=dict)
    _images: dict[str, str] = field(default_factory=dict)  # by node
    detach_seconds: float = 1.0
    _attached: dict[tuple[str, str, str], float] = field(default_factory=dict)  # node, namespace, claim: until when
    _stopped: set[str] = field(default_factory=set)  # UIDs of pods whose containers have had time to stop

    def follow(self, kubelets: Sequence[Kubelet]) -> None:
        uids = {kubelet.uid for kubelet in kubelets}
        for name in [name for name, node in self.nodes.items() if node["metadata"]["uid"] not in uids]:
            self._lose(name)
        for kubelet in kubelets:
            node = self.nodes.get(kubelet.name) or self._register(kubelet)
            node["status"], self._images[kubelet.name] = kubelet.status, kubelet.image
        self._run_pods()
        self._attach_volumes()

    def _lose(self, name: str) -> None:
        for pod in self.to_evict(name):
            if pod["status"]["phase"] == "Running" and "deletionTimestamp" not in pod["metadata"]:
                self.undrained.append(f"{pod['metadata']['namespace']}/{pod['metadata']['name']}")
                if self._workload_of(pod):
                    self._replace(pod)
        del self.nodes[name]
        self.pods = {key: pod for key, pod in self.pods.items() if pod["spec"].get("nodeName") != name}

    def to_evict(self, node: str) -> list[Json]:
        on_node = (pod for pod in self.pods.values() if pod["spec"].get("nodeName") == node)
        return [pod for pod in on_node if _controller(pod) not in ("DaemonSet", "Node")]

    def is_ready(self, node: str) -> bool:
        return _ready(self.nodes[node])

    def _attach_volumes(self) -> None:
        """Each claim has a disk of its name. That leaves the node's status first, and is detached some time later."""
        now = self.world.clock()
        placed = [pod for pod in self.pods.values() if pod["spec"].get("nodeName")]
        used = {(pod["spec"]["nodeName"], *claim) for pod in placed for claim in _claims(pod)}
        ends = {key: min(end, now + self.detach_seconds) for key, end in self._attached.items()}
        self._attached = {key: end for key, end in ends.items() if end > now} | dict.fromkeys(used, math.inf)
        for node, _namespace, claim in sorted(used):
            status, name = self.nodes[node]["status"], f"kubernetes.io/csi/sandbox^{claim}"
            status.setdefault("volumesAttached", []).append({"name": name, "devicePath": ""})
            status.setdefault("volumesInUse", []).append(name)

    def list_volumes(self) -> list[Json]:
        return [
            {
                "metadata": {"name": f"pv-{claim}"},
                "spec": {
                    "claimRef": {"namespace": namespace, "name": claim},
                    "csi": {"driver": "sandbox", "volumeHandle": claim},
                },
            }
            for namespace, claim in sorted({key[1:] for key in self._attached})
        ]

    def list_attachments(self) -> list[Json]:
        return [
            {
                "metadata": {"name": f"csi-{node}-{claim}"},
                "spec": {"attacher": "sandbox", "nodeName": node, "source": {"persistentVolumeName": f"pv-{claim}"}},
                "status": {"attached": True},
            }
            for node, _namespace, claim in self._attached
        ]

    def _register(self, kubelet: Kubelet) -> Json:
        metadata = {
            "name": kubelet.name,
            "uid": kubelet.uid,
            "resourceVersion": str(self.world.serial()),
            "labels": {"kubernetes.io/hostname": kubelet.name} | kubelet.labels,
            "annotations": kubelet.annotations,
        }
        self.nodes[kubelet.name] = {"metadata": metadata, "spec": kubelet.spec}
        return self.nodes[kubelet.name]

    def _run_pods(self) -> None:
        """Only a ready node's kubelet confirms that a pod has stopped."""
        for key, pod in list(self.pods.items()):
            node = self.nodes.get(pod["spec"].get("nodeName"))
            if pod["metadata"]["uid"] in self._stopped and (node is None or _ready(node)):
                del self.pods[key]
            elif node is None and (place := self._place_for(pod)):
                pod["spec"]["nodeName"], pod["status"] = place, {"phase": "Running"}
            pod["status"]["conditions"] = [{"type": "Ready", "status": str(self._healthy(pod))}]

    def _place_for(self, pod: Json) -> str | None:
        tolerated = {each.get("key") for each in pod["spec"].get("tolerations", [])}
        load = Counter(each["spec"].get("nodeName") for each in self.pods.values())
        places = []
        for name, node in self.nodes.items():
            barred = {each["key"] for each in node["spec"].get("taints", []) if each["effect"] != "PreferNoSchedule"}
            if _ready(node) and not node["spec"].get("unschedulable") and barred <= tolerated:
                places.append(name)
        return min(places, key=load.__getitem__, default=None)

    def patch_node(self, name: str, patch: Json) -> Json:
        if name not in self.nodes:
            raise Rejected(404, "NotFound", f'nodes "{name}" not found')
        metadata = self.nodes[name]["metadata"]
        if patch.get("metadata", {}).get("resourceVersion") not in (None, metadata["resourceVersion"]):
            raise Rejected(409, "Conflict", f'nodes "{name}": the object has been modified')
        if not self.world.suffers("dropped"):
            _merge(self.nodes[name], patch)
            metadata["resourceVersion"] = str(self.world.serial())
        return self.nodes[name]

    def create_pod(self, namespace: str, pod: Json) -> Json:
        pod["metadata"].update(namespace=namespace, uid=str(uuid.uuid4()))
        pod.setdefault("status", {"phase": "Running" if pod["spec"].get("nodeName") else "Pending"})
        self.pods[namespace, pod["metadata"]["name"]] = pod
        return pod

    def create_budget(self, namespace: str, budget: Json) -> Json:
        spec = budget["spec"]
        if not isinstance(spec.get("minAvailable"), int) or spec["selector"].keys() - {"matchLabels"}:
            raise Rejected(422, "Invalid", "The sandbox takes only a whole number in minAvailable, and matchLabels.")
        budget["metadata"]["namespace"] = namespace
        self.budgets.append(budget)
        return budget

    def deploy(self, workload: Workload) -> None:
        """In place of the application's earlier pods and budget. Its pods are spread over the schedulable nodes."""
        app, labels = workload.name, {"app": workload.name}
        self.pods = {key: pod for key, pod in self.pods.items() if pod["metadata"].get("labels") != labels}
        self.budgets = [budget for budget in self.budgets if budget["metadata"]["name"] != app]
        places = [node for node in self.nodes.values() if not node["spec"].get("unschedulable")]
        workload.replicas = len(places) if workload.replicas is None else workload.replicas
        self.workloads[app] = workload
        for index in range(workload.replicas):
            self.create_pod(NAMESPACE, workload.pod(index + 1, places[index % len(places)] if places else None))
        if workload.min_available is not None:
            spec = {"minAvailable": workload.min_available, "selector": {"matchLabels": labels}}
            self.create_budget(NAMESPACE, {"metadata": {"name": app}, "spec": spec})
        if workload.run_seconds is not None:
            self.world.later(workload.run_seconds, partial(self._complete, workload))

    def _complete(self, workload: Workload) -> None:
        for pod in self.pods.values():
            if self._workload_of(pod) is workload:
                pod["status"]["phase"] = "Succeeded"

    def _workload_of(self, pod: Json) -> Workload | None:
        staged = pod["metadata"]["namespace"] == NAMESPACE
        return self.workloads.get(pod["metadata"].get("labels", {}).get("app")) if staged else None

    def get_workload(self, kind: str, namespace: str, name: str) -> Json:
        workload = self.workloads.get(name) if namespace == NAMESPACE else None
        if workload is None or kind not in (workload.kind, workload.controller):
            raise Rejected(404, "NotFound", f'{kind.lower()}s.apps "{name}" not found')
        ready = sum(self._workload_of(pod) is workload and self._healthy(pod) for pod in self.pods.values())
        return workload.record(kind, ready)

    def _healthy(self, pod: Json) -> bool:
        node = self.nodes.get(pod["spec"].get("nodeName"))
        running = pod["status"]["phase"] == "Running" and "deletionTimestamp" not in pod["metadata"]
        if not (running and node and _ready(node)):
            return False
        workload = self._workload_of(pod)
        return workload is None or workload.fails_on_image != self._images[node["metadata"]["name"]]

    def _spare(self, budget: Json) -> int:
        """Healthy pods beyond what the budget needs. Negative when it is short."""
        healthy = sum(_covers(budget, pod) and self._healthy(pod) for pod in self.pods.values())
        return int(healthy - budget["spec"]["minAvailable"])

    def list_budgets(self) -> list[Json]:
        return [budget | {"status": {"disruptionsAllowed": max(0, self._spare(budget))}} for budget in self.budgets]

    def evict(self, namespace: str, name: str, eviction: Json) -> Json:
        pod, deletion = self.pods.get((namespace, name)), eviction.get("deleteOptions", {})
        if pod is None:
            raise Rejected(404, "NotFound", f'pods "{name}" not found')
        metadata = pod["metadata"]
        if deletion.get("preconditions", {}).get("uid") not in (None, metadata["uid"]):
            raise Rejected(409, "Conflict", f'pods "{name}": the UID in the precondition does not match')
        if "deletionTimestamp" not in metadata and not self.world.suffers("dropped"):
            if pod["status"]["phase"] == "Running":
                self._check_budgets(pod)
                self._replace(pod)
            grace = deletion.get("gracePeriodSeconds", pod["spec"].get("terminationGracePeriodSeconds", 30))
            metadata.update(deletionTimestamp=self.world.timestamp(), deletionGracePeriodSeconds=grace)
            self.evicted.append(f"{namespace}/{name}")
            self.world.later(self.world.settings.operation_seconds, partial(self._stopped.add, metadata["uid"]))
        return {"kind": "Status", "status": "Success", "code": 201}

    def _check_budgets(self, pod: Json) -> None:
        """A pod that is not healthy may go as long as its budget is met without it."""
        budgets = [budget for budget in self.budgets if _covers(budget, pod)]
        if len(budgets) > 1:
            raise Rejected(500, "", "This pod has more than one PodDisruptionBudget, which eviction does not support.")
        for budget in budgets:
            spare, needed = self._spare(budget), budget["spec"]["minAvailable"]
            if spare < (1 if self._healthy(pod) else 0):
                raise Rejected(
                    429,
                    "DisruptionBudget",
                    f"The disruption budget {budget['metadata']['name']} needs {needed} healthy pods "
                    f"and has {needed + spare} currently",
                )

    def _replace(self, pod: Json) -> None:
        if _controller(pod) in ("", "DaemonSet", "Node"):
            return
        twin = copy.deepcopy(pod)
        del twin["spec"]["nodeName"], twin["status"]
        twin["metadata"]["name"] += f"-{self.world.serial()}"
        workload = self._workload_of(pod)

        def create() -> None:
            if self._workload_of(pod) is workload:  # unless it was deployed anew meanwhile
                self.create_pod(pod["metadata"]["namespace"], twin)

        self.world.later(self.world.settings.operation_seconds, create)
