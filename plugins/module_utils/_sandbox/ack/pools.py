"""The stand-in for ACK: node pools. Each function that takes a request is named after its API action."""

from __future__ import annotations

import secrets
from collections.abc import Callable

from ..world import Json, Rejected, Request
from .autoscaler import bring_autoscaler
from .node_config import check_node_config
from .nodes import joining_faults, resize, take_out
from .pool_checks import check_creation, check_mounts, check_pool, disk_conflict
from .pool_record import described, in_auto_mode, listed, overlaid
from .pool_times import slowest
from .state import DRAIN_FAILED, Ack, Cluster, Pool, timestamp


def describe_cluster_node_pools(ack: Ack, request: Request, cluster_id: str) -> Json:
    """Whether the filter is exact is unknown, so it does the worse: it matches a part of a name."""
    cluster, name = ack.cluster(cluster_id), request.query.get("NodepoolName", "")
    return {"nodepools": [listed(ack, cluster, pool) for pool in cluster.pools.values() if name in pool.name]}


def describe_cluster_node_pool_detail(ack: Ack, _request: Request, cluster_id: str, pool_id: str) -> Json:
    cluster = ack.cluster(cluster_id)
    return described(ack, cluster, cluster.pool(pool_id))


def _scaling(ack: Ack, pool: Pool, *, sized: bool) -> Callable[[], Json | None]:
    """What ends a pool's task: reaching its size, as far as the present fault allows."""
    short, faults = ack.world.suffers("partial_stock"), joining_faults(ack)

    def succeed() -> Json | None:
        scaling, size = pool.record["auto_scaling"], len(pool.nodes)
        if scaling["enable"]:  # a maximum below the number of nodes shrinks the pool [sdk]
            size = min(max(size, scaling["min_instances"]), scaling["max_instances"])
            pool.record["scaling_group"]["desired_size"] = None
        elif sized:
            size = pool.record["scaling_group"]["desired_size"]
        pool.state = "active"
        return resize(ack, pool, size, stock=short.nodes if short else None, faults=faults)

    return succeed


def _joining_seconds(ack: Ack, pool: Pool, record: Json) -> float:
    scaling = record["auto_scaling"]
    size = scaling["min_instances"] if scaling["enable"] else record["scaling_group"]["desired_size"] or 0
    return slowest(ack, "join_seconds", len(ack.machines), size - len(pool.nodes))


def new_pool(cluster: Cluster, body: Json) -> Pool:
    fixed: Json = {key: body[key] for key in ("max_nodes", "auto_mode", "eflo_node_group") if key in body}
    record, pool_id = overlaid(fixed, body), f"np{secrets.token_hex(16)}"
    record["nodepool_info"] |= {"nodepool_id": pool_id, "region_id": cluster.record["region_id"]}
    group = record["scaling_group"]
    # The list beats the single group [sdk], and without either a pool has the cluster's [recorded].
    groups = group.get("security_group_ids") or [group.get("security_group_id") or cluster.record["security_group_id"]]
    group |= {"security_group_ids": groups, "security_group_id": groups[0], "scaling_group_id": f"asg-{pool_id[2:22]}"}
    group.setdefault("desired_size", body.get("count"))
    components = body.get("node_components", [])
    kubelets = [part for part in components if part.get("name") == "kubelet"]
    kubelet = kubelets[0] if kubelets else {"name": "kubelet"}
    record["node_components"] = [kubelet | {"version": cluster.record["current_version"]}]
    record["node_components"] += [part for part in components if part not in kubelets]
    record["node_config"] = {} if in_auto_mode(record) else body.get("node_config", {})
    return Pool(record)


def create_cluster_node_pool(ack: Ack, request: Request, cluster_id: str) -> Json:
    cluster = ack.writable(cluster_id)
    if cluster.serverless:  # [docs]
        raise Rejected(400, "Sandbox.Serverless", "A serverless cluster has no node pools.")
    pool = new_pool(cluster, request.body)
    check_pool(ack, cluster, pool.record, request.body)
    check_creation(cluster, pool.record)
    check_node_config(ack, cluster, pool.record["node_config"])
    pool.record["nodepool_info"] |= dict.fromkeys(("created", "updated"), timestamp(ack.world.wall_time()))
    if not ack.world.suffers("dropped"):
        cluster.promised_pools.add(pool.name)

    def begin() -> None:
        cluster.promised_pools.discard(pool.name)
        cluster.pools[pool.id] = pool
        bring_autoscaler(ack, cluster, pool)
        pool.state = "scaling"

    succeed = _scaling(ack, pool, sized=pool.record["scaling_group"]["desired_size"] is not None)
    error, longer = disk_conflict(pool.record, request.body), _joining_seconds(ack, pool, pool.record)
    reply = ack.start(cluster, "nodepool_create", begin, succeed, pool.enter("failed"), error, longer=longer)
    return {"nodepool_id": pool.id} | reply


def modify_cluster_node_pool(ack: Ack, request: Request, cluster_id: str, pool_id: str) -> Json:
    cluster, pool = ack.writable_pool(cluster_id, pool_id)
    body, before = request.body, pool.record
    after = overlaid(before, body)
    check_pool(ack, cluster, after, body)
    check_mounts(ack, before, after)
    sized = (body.get("scaling_group") or {}).get("desired_size") is not None
    scale = _scaling(ack, pool, sized=sized)

    def begin() -> None:
        pool.record, pool.state = overlaid(pool.record, body), "scaling" if sized else "updating"
        if not before["auto_scaling"]["enable"]:
            bring_autoscaler(ack, cluster, pool)

    def succeed() -> Json | None:
        # A pool is a template for new nodes [docs]. Whether labels that are not sent are pushed too is unknown.
        if body.get("update_nodes") and "labels" in (body.get("kubernetes_config") or {}):
            pool.labels = dict.fromkeys(pool.labels, pool.template_labels)
        if body.get("update_nodes") and "taints" in (body.get("kubernetes_config") or {}):
            pool.taints = dict.fromkeys(pool.taints, pool.record["kubernetes_config"]["taints"])
        return scale()

    def fail() -> None:
        pool.record, pool.state = before, "active"

    error = disk_conflict(after, body)
    longer = _joining_seconds(ack, pool, after)
    return {"nodepool_id": pool_id} | ack.start(cluster, "nodepool_update", begin, succeed, fail, error, longer=longer)


def delete_cluster_nodepool(ack: Ack, request: Request, cluster_id: str, pool_id: str) -> Json:
    """With force it still drains, and a pool with a minimum refills itself and ends as delete_failed [recorded]."""
    cluster, pool = ack.writable_pool(cluster_id, pool_id, "failed", "delete_failed")
    if pool.nodes and request.query.get("force", "").lower() != "true":  # [sdk]
        raise Rejected(400, "Sandbox.NotEmpty", "The pool still has nodes.")
    scaling = pool.record["auto_scaling"]
    error, release = None, not ack.world.suffers("not_released")
    if scaling["enable"] and scaling["min_instances"] and pool.state == "active":
        error = {"code": "Sandbox.Refilled", "message": "The autoscaler refilled the pool while it was drained."}
    elif pool.nodes and ack.world.suffers("drain_blocked"):
        error = DRAIN_FAILED

    def succeed() -> None:
        take_out(ack, pool, list(pool.nodes), release=release, drained=True)
        cluster.pools.pop(pool_id, None)

    return ack.start(cluster, "nodepool_delete", pool.enter("deleting"), succeed, pool.enter("delete_failed"), error)
