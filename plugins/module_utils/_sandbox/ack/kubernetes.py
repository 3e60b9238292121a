"""How the nodes of an ACK cluster show in its Kubernetes, who is let in there, and ACK's own drain."""

from __future__ import annotations

import contextlib
import math
import secrets
from collections.abc import Callable, Sequence

from ..kubernetes.cluster import ApiServer, Kubelet
from ..world import Json, Rejected
from .state import Ack, Cluster, Pool

_READY = {"Ready": "True", "NotReady": "False"}


def api_server(ack: Ack, cluster: Cluster) -> ApiServer:
    server = cluster.kubernetes = cluster.kubernetes or ApiServer(ack.world)
    nodes = [(pool, node) for pool in cluster.pools.values() for node in pool.nodes]
    server.follow([_kubelet(pool, node) for pool, node in nodes if node["node_status"] != "Offline"])
    return server


def _kubelet(pool: Pool, node: Json) -> Kubelet:
    """The form of providerID is that of kubernetes/cloud-provider-alibaba-cloud."""
    machine, region = node["instance_id"], pool.record["nodepool_info"]["region_id"]
    taints = [dict(taint) for taint in pool.taints.get(machine) or ()]
    status = {"conditions": [{"type": "Ready", "status": _READY.get(node["node_status"], "Unknown")}]}
    spec = {"providerID": f"{region}.{machine}", **({"taints": taints} if taints else {})}
    return Kubelet(node["node_name"], machine, node["image_id"], status, pool.labels.get(machine, {}), spec)


def issue_token(ack: Ack, cluster_id: str, minutes: int) -> str:
    """It stands in for a client certificate, which needs TLS. One without an end is the same each time."""
    lasting = (token for token, grant in ack.tokens.items() if not minutes and grant == (cluster_id, math.inf))
    token = next(lasting, None) or f"sandbox-{secrets.token_hex(16)}"
    ack.tokens[token] = cluster_id, ack.world.clock() + minutes * 60 if minutes else math.inf
    return token


def cluster_of(ack: Ack, token: str) -> str | None:
    cluster_id, until = ack.tokens.get(token, ("", 0))
    return cluster_id if cluster_id in ack.clusters and ack.world.clock() < until else None


def draining(ack: Ack, cluster: Cluster, nodes: Sequence[Json], *, returns: bool = False) -> Callable[[], str]:
    """For `Ack.start`. Each call takes the drain further, one node after another, and says what it still waits for.

    ACK cordons first [sdk], and honours disruption budgets [docs]. A node whose drain fails is taken to stay cordoned.
    """
    queue = [node["node_name"] for node in nodes]

    def advance() -> str:
        while queue and cluster.kubernetes:
            server = api_server(ack, cluster)
            if waiting_for := _drain(server, queue[0]):
                return waiting_for
            if (name := queue.pop(0)) in server.nodes and returns:
                server.patch_node(name, {"spec": {"unschedulable": None}})
        return ""

    return advance


def _drain(server: ApiServer, name: str) -> str:
    with contextlib.suppress(Rejected):  # it never registered
        server.patch_node(name, {"spec": {"unschedulable": True}})
    left: list[str] = []
    for pod in server.to_evict(name):
        namespace, pod_name = pod["metadata"]["namespace"], pod["metadata"]["name"]
        try:
            server.evict(namespace, pod_name, {})
        except Rejected as refusal:
            left.insert(0, f"Pod {namespace}/{pod_name} on {name} could not be evicted. {refusal}.")
        else:
            left += [f"Pod {namespace}/{pod_name} on {name} has not stopped."] if server.is_ready(name) else []
    return next(iter(left), "")
