"""The stand-in for Kubernetes: from a request to the cluster that it is meant for, on either cloud."""

from __future__ import annotations

import copy
import json
import re
from dataclasses import dataclass

from ..ack import kubernetes as on_ack
from ..ack.state import Ack
from ..kce import kubernetes as on_kce
from ..kce.cloud import Kingsoft
from ..tampering import first
from ..world import Json, Rejected, Request
from .cluster import ApiServer
from .workloads import Workload

ROUTES = {
    "ListNodes": ("GET", r"/api/v1/nodes"),
    "PatchNode": ("PATCH", r"/api/v1/nodes/([^/]+)"),
    "ListPods": ("GET", r"/api/v1/pods"),
    "CreatePod": ("POST", r"/api/v1/namespaces/([^/]+)/pods"),
    "EvictPod": ("POST", r"/api/v1/namespaces/([^/]+)/pods/([^/]+)/eviction"),
    "ListPodDisruptionBudgets": ("GET", r"/apis/policy/v1/poddisruptionbudgets"),
    "CreatePodDisruptionBudget": ("POST", r"/apis/policy/v1/namespaces/([^/]+)/poddisruptionbudgets"),
    "ListPersistentVolumes": ("GET", r"/api/v1/persistentvolumes"),
    "ListVolumeAttachments": ("GET", r"/apis/storage.k8s.io/v1/volumeattachments"),
    "GetDeployment": ("GET", r"/apis/apps/v1/namespaces/([^/]+)/deployments/([^/]+)"),
    "GetReplicaSet": ("GET", r"/apis/apps/v1/namespaces/([^/]+)/replicasets/([^/]+)"),
    "GetStatefulSet": ("GET", r"/apis/apps/v1/namespaces/([^/]+)/statefulsets/([^/]+)"),
}
_ACK_PREFIX = re.compile(r"^/ack-kubernetes/[^/]+/(public|private)")


@dataclass
class Kubernetes:
    """All clusters share one address. The token in a kubeconfig says which is meant."""

    ack: Ack
    kingsoft: Kingsoft

    def __post_init__(self) -> None:
        self._of_kce: dict[str, ApiServer] = {}

    def cluster(self, cluster_id: str) -> ApiServer:
        if cluster_id in self.ack.clusters:
            return on_ack.api_server(self.ack, self.ack.clusters[cluster_id])
        server = self._of_kce.setdefault(cluster_id, ApiServer(self.kingsoft.world))
        server.follow(on_kce.kubelets(self.kingsoft, cluster_id))
        return server

    def opened_by(self, request: Request) -> ApiServer:
        token = request.headers.get("authorization", "").removeprefix("Bearer ")
        of_kce = (key for key in self.kingsoft.clusters if token == on_kce.token(self.kingsoft, key))
        if cluster_id := on_ack.cluster_of(self.ack, token) or next(of_kce, None):
            return self.cluster(cluster_id)
        raise Rejected(401, "Unauthorized", "Unauthorized")

    def tamper(self, change: Json) -> None:
        if "workload" in change:
            name, app = change.get("cluster"), change["workload"]
            names = {key: each.record["name"] for key, each in self.ack.clusters.items()}
        else:
            name, app = change.get("kce_cluster", "demo"), change["kce_workload"]
            names = {key: each["ClusterName"] for key, each in self.kingsoft.clusters.items()}
        cluster_id = first(f"cluster {name}", (key for key in names if name in (key, names[key])))
        self.cluster(cluster_id).deploy(Workload.of(app, change.get("fields", {})))

    def kubeconfigs(self, url: str) -> Json:
        """Those of Kingsoft's clusters. ACK hands out its own."""
        names = {key: each["ClusterName"] for key, each in list(self.kingsoft.clusters.items())}
        return {name: on_kce.kubeconfig(self.kingsoft, key, name, url) for key, name in names.items()}


def read(request: Request) -> None:
    request.path = _ACK_PREFIX.sub("", request.path)
    routes = (
        name for name, (method, path) in ROUTES.items() if method == request.method and re.fullmatch(path, request.path)
    )
    request.action = next(routes, f"{request.method.capitalize()} {request.path}")
    try:
        request.body = json.loads(request.raw)
    except ValueError:
        request.body = {}


def _page(kind: str, items: list[Json], query: dict[str, str]) -> Json:
    start = int(query.get("continue") or 0)
    end = start + int(query.get("limit") or len(items))
    return {"kind": kind, "metadata": {"continue": str(end)} if end < len(items) else {}, "items": items[start:end]}


def answer(kubernetes: Kubernetes, request: Request) -> Json:
    world, server = kubernetes.kingsoft.world, kubernetes.opened_by(request)
    if world.suffers("throttle"):
        raise Rejected(429, "TooManyRequests", "Too many requests, please try again later.")
    if world.suffers("denied"):
        raise Rejected(403, "Forbidden", f"The user may not {request.method} {request.path}.")
    found = request.action in ROUTES and re.fullmatch(ROUTES[request.action][1], request.path)
    if not found:
        raise Rejected(404, "NotFound", f"The sandbox has no {request.method} {request.path}.")
    body = copy.deepcopy(request.body)
    match request.action:
        case "ListNodes":
            return _page("NodeList", list(server.nodes.values()), request.query)
        case "ListPods":
            node = request.query.get("fieldSelector", "").removeprefix("spec.nodeName=")
            pods = [pod for pod in server.pods.values() if node in ("", pod["spec"].get("nodeName"))]
            return _page("PodList", pods, request.query)
        case "ListPodDisruptionBudgets":
            return _page("PodDisruptionBudgetList", server.list_budgets(), request.query)
        case "ListPersistentVolumes":
            return _page("PersistentVolumeList", server.list_volumes(), request.query)
        case "ListVolumeAttachments":
            return _page("VolumeAttachmentList", server.list_attachments(), request.query)
        case "GetDeployment" | "GetReplicaSet" | "GetStatefulSet":
            return server.get_workload(request.action.removeprefix("Get"), found[1], found[2])
        case "PatchNode":
            return server.patch_node(found[1], body)
        case "CreatePod":
            return server.create_pod(found[1], body)
        case "CreatePodDisruptionBudget":
            return server.create_budget(found[1], body)
        case _:
            return server.evict(found[1], found[2], body)


def error_body(error: Rejected) -> Json:
    status = {"kind": "Status", "status": "Failure", "code": error.status, "reason": error.code, "message": str(error)}
    if error.code != "DisruptionBudget":
        return status
    return status | {
        "reason": "TooManyRequests",
        "message": "Cannot evict pod as it would violate the pod's disruption budget.",
        "details": {"causes": [{"reason": error.code, "message": str(error)}]},
    }
