"""The stand-in for ACK: repairs of single nodes. No real reply was found; the fields are the SDK's."""

from __future__ import annotations

from ..world import Json, Request
from .node_config import named_nodes
from .state import Ack, Pool, invalid

_RESTARTS = {f"restart.{service}" for service in ("kubelet", "docker", "containerd", "ntp")}
_REMOVALS = {f"remove.{runtime}Container{where}" for runtime in ("containerd", "docker") for where in ("", "InSandbox")}


def reinstall(ack: Ack, pool: Pool, node: Json, *, ready: bool) -> None:
    """The machine gets a new system disk, with the pool's image and login [sdk]."""
    group, machine = pool.record["scaling_group"], ack.machines[node["instance_id"]]
    ack.world.lose("wiped", node["instance_id"])
    machine.update(key_pair=group["key_pair"], reinstalls=machine.get("reinstalls", 0) + 1)
    node["image_id"] = group["image_id"]
    if node["node_status"] in ("Ready", "NotReady"):
        node["node_status"] = "Ready" if ready else "NotReady"


def repair_cluster_node_pool(ack: Ack, request: Request, cluster_id: str, pool_id: str) -> Json:
    """Without operations it runs all of them [sdk]. What no nodes means is unknown, so it does the worse: all."""
    cluster, pool = ack.writable_pool(cluster_id, pool_id)
    nodes = named_nodes(pool, {"node_names": request.body.get("nodes")})
    operations = {each.get("operation_id") for each in request.body.get("operations") or ()} or _RESTARTS | _REMOVALS
    if operations - _RESTARTS - _REMOVALS:
        raise invalid("Operations", "An operation is not known.")
    fault = ack.world.suffers("node_not_ready")

    def succeed() -> None:
        pool.state = "active"
        for index, node in enumerate(nodes):
            if operations & _REMOVALS:
                ack.world.lose("stopped", node["instance_id"])
            if node["node_status"] in ("Ready", "NotReady") and "restart.kubelet" in operations:
                node["node_status"] = "NotReady" if fault and index < fault.nodes else "Ready"

    return ack.start(cluster, "nodepool_repair", pool.enter("updating"), succeed, pool.enter("active"))
