"""Changes made to the stand-in for ACK behind the user's back."""

from __future__ import annotations

from ..tampering import first, patch
from ..world import Json
from .addons import break_addon
from .kubeconfigs import issue
from .nodes import reclaim, resize
from .state import Ack, Cluster
from .tasks import tamper_with_task


def _admit(cluster: Cluster, *, admits: bool) -> None:
    waiting = [node for pool in cluster.pools.values() if cluster.keeps_out(pool) for node in pool.nodes]
    cluster.admits_nodes = admits
    for node in waiting if admits else ():
        node["node_status"] = "Ready"


def named_cluster(ack: Ack, name: str | None) -> Cluster:
    return first(f"cluster {name}", (each for each in ack.clusters.values() if name in (each.id, each.record["name"])))


def tamper_with_ack(ack: Ack, change: Json) -> None:
    """`fields` holds fields of the vendor's record, and is merged into it."""
    if "addon" in change:
        ack.extra_addons.add(change["addon"])
        return
    if "service_role" in change:
        (ack.missing_roles.add if change.get("absent") else ack.missing_roles.discard)(change["service_role"])
        return
    if "ram_user" in change:
        ack.grants.setdefault(change["ram_user"], [])
        (ack.deleted_users.add if change.get("absent") else ack.deleted_users.discard)(change["ram_user"])
        if "cluster" not in change:
            return
    cluster, fields = named_cluster(ack, change.get("cluster")), change.get("fields", {})
    if "ram_user" in change:
        issue(ack, cluster.id, change["ram_user"], fields)
        return
    if "task" in change:
        tamper_with_task(cluster, change)
        return
    if "broken_addon" in change:
        break_addon(cluster, change["broken_addon"], fields)
        return
    if "admits_nodes" in change:
        _admit(cluster, admits=change["admits_nodes"])
    if "node_pool" not in change:
        patch(cluster.record, fields)
        return
    pools = (each for each in cluster.pools.values() if change["node_pool"] in (each.id, each.name))
    pool = first(f"node pool {change['node_pool']}", pools)
    patch(pool.record, {key: value for key, value in fields.items() if key != "status"})
    pool.state = fields.get("status", {}).get("state", pool.state)
    for index, node in enumerate(pool.nodes if "not_ready" in change else ()):
        node["node_status"] = "NotReady" if index < change["not_ready"] else "Ready"
    if "reclaimed" in change:
        reclaim(ack, pool, change["reclaimed"])
    if "nodes" in change:
        resize(ack, pool, change["nodes"])
        if not pool.record["auto_scaling"]["enable"]:
            pool.record["scaling_group"]["desired_size"] = change["nodes"]
