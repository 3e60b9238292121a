"""The stand-in for ACK: nodes, and what becomes of their machines. No real reply was found; fields are the SDK's."""

from __future__ import annotations

import json
import secrets
from collections import Counter
from collections.abc import Sequence
from functools import partial

from ..world import Json, Request
from .activities import NO_STOCK, note_activity
from .kubernetes import draining
from .pool_times import seconds_of, slowest
from .state import DRAIN_FAILED, Ack, Pool, invalid, page_of

ZONE_LABEL = "topology.kubernetes.io/zone"
_MATCHING_TYPE = "ecs.g7.xlarge"  # [made up]: what every instance pattern comes to
_NODE_STATUS = {"node_failed": "Unknown", "node_not_ready": "NotReady", "node_unregistered": "Offline"}


def _count_later(ack: Ack, pool: Pool) -> None:
    """A cluster's size lags [recorded]."""
    for cluster in ack.clusters.values():
        if pool.id in cluster.pools:
            size = sum(len(each.nodes) for each in cluster.pools.values())
            ack.world.later(ack.world.settings.size_lag_seconds, partial(cluster.record.update, size=size))


def joining_faults(ack: Ack) -> list[str]:
    """For each of the first new nodes of this request, the fault that it suffers."""
    faults = map(ack.world.suffers, ("node_failed", "node_not_ready", "node_unregistered"))
    return [fault.kind for fault in faults if fault for _node in range(fault.nodes)]


def _placement(ack: Ack, pool: Pool) -> tuple[int, str] | None:
    """The position of the next node's vSwitch, and its type. None if all are sold out.

    [made up]: a pool's first vSwitch is in zone a, its second in b, and so on. They take turns, and under BALANCE
    the emptiest goes first.
    """
    group = pool.record["scaling_group"]
    count = len(group["vswitch_ids"])
    positions = [(len(pool.nodes) + turn) % count for turn in range(count)]
    if group["multi_az_policy"] == "BALANCE":
        held = Counter(pool.zones[node["instance_id"]] for node in pool.nodes)
        positions.sort(key=lambda position: held[_zone(pool, position)])
    offers = ((position, name) for position in positions for name in group.get("instance_types") or [_MATCHING_TYPE])
    return next(((position, name) for position, name in offers if ack.in_stock(name, _zone(pool, position))), None)


def _zone(pool: Pool, position: int) -> str:
    return f"{pool.record['nodepool_info']['region_id']}-{'abcdefgh'[position]}"


def add_node(ack: Ack, pool: Pool, instance_id: str = "", fault: str = "") -> None:
    """An attached machine that the sandbox has not met is taken to be like those that its pool buys."""
    group, serial, region = pool.record["scaling_group"], ack.world.serial(), pool.record["nodepool_info"]["region_id"]
    address = f"10.{serial >> 16 & 255}.{serial >> 8 & 255}.{serial & 255}"
    if any(pool.id in cluster.pools and cluster.keeps_out(pool) for cluster in ack.clusters.values()):
        fault = "node_unregistered"
    attached, failed = bool(instance_id), fault == "node_failed"
    instance_id = instance_id or f"i-{secrets.token_hex(10)}"
    position, instance_type = _placement(ack, pool) or (0, (group.get("instance_types") or [_MATCHING_TYPE])[0])
    node = {
        "instance_id": instance_id,
        "instance_name": f"worker-{serial}",
        "node_name": f"{region}.{address}",
        "ip_address": [address],
        "nodepool_id": pool.id,
        "instance_role": "Worker",
        "instance_type": instance_type,
        "instance_charge_type": ack.charge_types.setdefault(instance_id, group["instance_charge_type"]),
        "instance_status": "Running",
        "image_id": group["image_id"],
        "creation_time": ack.next_creation_time(),
        "state": "failed" if failed else "running",
        "node_status": _NODE_STATUS.get(fault, "Ready"),
        "source": "ess_attach" if attached else ack.world.settings.bought_node_source,
        "error_message": "The node failed, as it was told to." if failed else "",
    }
    if ack.world.settings.ready_seconds and not fault:
        node["node_status"] = "NotReady"
        ack.world.later(seconds_of(ack, "ready_seconds", len(ack.machines)), partial(node.update, node_status="Ready"))
    if instance_id in ack.retained:
        ack.retained.remove(instance_id)
    pool.zones[instance_id] = _zone(pool, position)
    pool.labels[instance_id] = pool.template_labels
    pool.taints[instance_id] = pool.record["kubernetes_config"]["taints"]
    place = {"region": region, "zone": pool.zones[instance_id], "vswitch_id": group["vswitch_ids"][position]}
    birth = {"name": node["instance_name"], "instance_type": node["instance_type"], "created": ack.world.wall_time()}
    machine = ack.machines.setdefault(instance_id, group | place | birth)
    cluster_id = next((each.id for each in ack.clusters.values() if pool.id in each.pools), "")
    machine.update(attached=attached, key_pair=group["key_pair"], cluster_id=cluster_id, pool_id=pool.id)
    node.update(instance_type=machine["instance_type"], spot_strategy=machine["spot_strategy"])
    pool.nodes.append(node)


def take_out(ack: Ack, pool: Pool, nodes: list[Json], *, release: bool, drained: bool) -> None:
    """A subscription machine is never released, however it leaves [sdk] [docs]."""
    for node in nodes:
        gone = release and node["instance_charge_type"] != "PrePaid"
        (ack.released if gone else ack.retained).append(node["instance_id"])
        ack.world.lose("released" if gone else "removed", node["instance_id"])
        if not drained:
            ack.world.lose("undrained", node["instance_id"])
    ids = [node["instance_id"] for node in nodes]
    ack.drained += ids if drained else []
    leaving = set(ids)
    pool.nodes[:] = [node for node in pool.nodes if node["instance_id"] not in leaving]
    _count_later(ack, pool)


def resize(ack: Ack, pool: Pool, size: int, *, stock: int | None = None, faults: Sequence[str] = ()) -> Json | None:
    """Gives the error that the task ends with. ESS picks the nodes that leave, and does not drain them [docs]."""
    surplus = max(0, len(pool.nodes) - size)
    leaving = pool.nodes[:surplus] if ack.world.settings.shrink_removes == "oldest" else pool.nodes[size:]
    stops = pool.record["scaling_group"]["scaling_policy"] == "recycle"  # a stopped machine's disks bill [sdk]
    needed = size - len(pool.nodes)
    for index in range(needed if stock is None else min(needed, stock)):
        if _placement(ack, pool):
            add_node(ack, pool, fault=faults[index] if index < len(faults) else "")
    take_out(ack, pool, leaving, release=not stops, drained=False)
    if needed:
        note_activity(ack, pool, needed, missing=size - len(pool.nodes))
    if len(pool.nodes) < size:
        return NO_STOCK
    failed = needed > 0 and "node_failed" in faults
    return {"code": "Sandbox.NodeFailed", "message": "A node failed to join."} if failed else None


def reclaim(ack: Ack, pool: Pool, count: int) -> None:
    """As the cloud does with spot machines, here the oldest. ESS then buys others, to keep the size [docs]."""
    take_out(ack, pool, pool.nodes[:count], release=True, drained=False)

    def refill() -> None:
        scaling = pool.record["auto_scaling"]
        size = scaling["min_instances"] if scaling["enable"] else pool.record["scaling_group"]["desired_size"]
        if not pool.at_rest:
            ack.world.later(1, refill)
        elif size and size > len(pool.nodes):
            resize(ack, pool, size)

    ack.world.later(ack.world.settings.operation_seconds, refill)


def _has_label(pool: Pool, node: Json, selector: str) -> bool:
    """A node must have all of the pairs [sdk]."""
    labels = pool.labels.get(node["instance_id"], {}) | {ZONE_LABEL: pool.zones.get(node["instance_id"])}
    return all(
        labels.get(key) == value for key, _equals, value in (pair.partition("=") for pair in selector.split(","))
    )


def describe_cluster_nodes(ack: Ack, request: Request, cluster_id: str) -> Json:
    query = request.query
    pools = [pool for pool in ack.cluster(cluster_id).pools.values() if query.get("nodepool_id", pool.id) == pool.id]
    selector = query.get("nodeLabels")
    nodes = [node for pool in pools for node in pool.nodes if not selector or _has_label(pool, node, selector)]
    for parameter, field in (("instanceIds", "instance_id"), ("nodeNames", "node_name")):
        if query.get(parameter):
            wanted = query[parameter].split(",")
            nodes = [node for node in nodes if node[field] in wanted]
    if query.get("nodeIps"):
        nodes = [node for node in nodes if node["ip_address"][0] in query["nodeIps"].split(",")]
    if query.get("state", "all") != "all":
        nodes = [node for node in nodes if node["state"] == query["state"]]
    nodes = [node for node in nodes if node["node_status"] != "Offline"]  # unregistered ones were missing [recorded]
    if not ack.world.settings.list_failed_nodes:
        nodes = [node for node in nodes if node["state"] != "failed"]
    nodes, page = page_of(nodes, query.get("pageNumber"), query.get("pageSize"), 100)
    return {"nodes": nodes, "page": page}


def _follow_nodes(ack: Ack, pool: Pool, change: int) -> None:
    """The desired size adjusts itself [docs]. It is taken to move by as many, and ESS then keeps to it."""
    pool.state, group = "active", pool.record["scaling_group"]
    if group["desired_size"] is not None:
        group["desired_size"] = max(0, group["desired_size"] + change)
        resize(ack, pool, group["desired_size"])


def remove_node_pool_nodes(ack: Ack, request: Request, cluster_id: str, pool_id: str) -> Json:
    """Neither flag has a documented default, so each has the worse: no drain, and release."""
    cluster, pool = ack.writable_pool(cluster_id, pool_id, "failed")
    ids = json.loads(request.query.get("instance_ids", "[]"))
    if not ids or set(ids) - {node["instance_id"] for node in pool.nodes}:
        raise invalid("InstanceIds", "Each must be a node of the pool.")
    drain = request.query.get("drain_node", "false").lower() == "true"
    release = request.query.get("release_node", "true").lower() == "true" and not ack.world.suffers("not_released")
    blocked = ack.world.suffers("drain_blocked")

    def succeed() -> Json | None:
        if drain and blocked:
            pool.state = "active"
            return DRAIN_FAILED
        leaving = [node for node in pool.nodes if node["instance_id"] in ids]
        take_out(ack, pool, leaving, release=release, drained=drain)
        _follow_nodes(ack, pool, -len(leaving))
        if pool.record["auto_scaling"]["enable"]:  # a pool with a minimum refills itself [recorded]
            resize(ack, pool, max(len(pool.nodes), pool.record["auto_scaling"]["min_instances"]))
        return None

    begin, fail = pool.enter("removing_nodes"), pool.enter("active")
    pods = draining(ack, cluster, [node for node in pool.nodes if drain and node["instance_id"] in ids])
    longer = slowest(ack, "leave_seconds", len(ack.drained), len(ids))
    return ack.start(cluster, "nodepool_remove_nodes", begin, succeed, fail, longer=longer, drain=pods)


def attach_instances_to_node_pool(ack: Ack, request: Request, cluster_id: str, pool_id: str) -> Json:
    """Any machine is taken to exist and to be in the cluster's VPC. Its password and disks show in no reply."""
    cluster, pool = ack.writable_pool(cluster_id, pool_id)
    ids = request.body.get("instances")
    members = {node["instance_id"] for each in ack.clusters.values() for node in each.nodes}
    if not ids or set(ids) & {*ack.released, *members}:
        raise invalid("Instances", "Each must exist, and be in no cluster.")
    faults = joining_faults(ack)

    def succeed() -> None:
        for index, instance_id in enumerate(ids):
            ack.world.lose("wiped", instance_id)
            add_node(ack, pool, instance_id, faults[index] if index < len(faults) else "")
        _follow_nodes(ack, pool, len(ids))
        _count_later(ack, pool)

    return ack.start(cluster, "nodepool_attach", pool.enter("scaling"), succeed, pool.enter("active"))
