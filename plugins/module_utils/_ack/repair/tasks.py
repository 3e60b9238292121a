"""Single nodes, repaired, reinstalled or replaced: ack_node_repair."""

from __future__ import annotations

from collections.abc import Collection
from functools import partial
from typing import TYPE_CHECKING

from ..._core.documents import text_at
from ..._core.engine.driver import Work
from ..._core.engine.executor import execute
from ..._core.engine.jobs import drive
from ..._core.engine.run import Run
from ..._core.engine.task import Task, wait_timeout
from ..._core.errors import Problems, Refused
from ..._core.schema.containers import StrList
from ..._core.schema.fields import Field
from ..._core.schema.scalars import Choice, Int
from ..._nodes.gate import Gate
from ..client import kubernetes
from ..client.api import AckApi
from ..client.connection import CONNECTION
from ..cluster.model import Cluster
from ..fields import CLUSTER
from ..node.members import members
from ..node.model import as_members, ids_of, list_nodes
from ..node.releases import confirm_releases, retained
from ..pool.driver import PoolDriver
from ..pool.markers import refuse_if_replaced
from ..roll.steps import MOST_REINSTALLS
from ..scope import Scope, locked_cluster
from .driver import RepairDriver, system_disks
from .plan import plan_repair
from .selection import select

if TYPE_CHECKING:
    from ..options import AckNodeRepairOptions

REPAIR_FIELDS = (
    Field(
        "nodes",
        StrList(1, 1000, blank_is_omitted=False),
        "The nodes, each by its name in Kubernetes, or its machine's ID, name or address.",
        required=True,
    ),
    Field(
        "method",
        Choice(("repair", "reinstall", "replace")),
        "V(repair) restarts the kubelet, the container runtime and the time service, and pods keep running. "
        "V(reinstall) drains the node, and replaces its system disk with one that has the pool's image and key. "
        "V(replace) buys a node, and once that is Ready drains and releases the old one. V(repair) when omitted.",
    ),
    Field(
        "batch_size",
        Int(1, MOST_REINSTALLS),
        "How many nodes of a pool are repaired or reinstalled at a time. Its nodes that are down already count too. "
        "One when omitted.",
    ),
    wait_timeout(3600),
)


def _wait_for_pools(scope: Scope, pool_ids: Collection[str], timeout: float) -> bool:
    """Whether an earlier operation was still going on, which may have taken one of the nodes."""
    busy = [pool for pool in scope.pools.all().values() if pool.id in pool_ids and pool.busy]
    for pool in busy:
        drive(scope.run, PoolDriver(scope, pool.target).at_rest(), timeout)
    return bool(busy)


def _gate(scope: Scope, cluster: Cluster) -> Gate:
    connect = partial(kubernetes.connect, scope.api, scope.id)
    return Gate(
        scope.run, scope.api.options, cluster.target, {}, connect, goal="reinstall", way_on="Mend that and rerun."
    )


def _work(scope: Scope, options: AckNodeRepairOptions, pool_id: str, chosen: list[str], gate: Gate | None) -> Work:
    pool = scope.pools.require("nodes", pool_id)
    if options.get("method") == "replace":  # which would buy for a pool that is being emptied
        refuse_if_replaced(scope.pools, pool.name)
    disks = system_disks(scope, chosen) if options.get("method") == "reinstall" else {}
    tasks = scope.api.tasks(scope.id) if options.get("method") == "reinstall" and len(disks) < len(chosen) else []
    plan = plan_repair(
        options, pool, members(scope, pool), chosen, disks, text_at(tasks[-1], "task_id") if tasks else ""
    )
    return Work(plan, RepairDriver(scope, pool, gate))


def _repair(run: Run, options: AckNodeRepairOptions) -> None:
    replacing = options.get("method") == "replace"
    if replacing and options.get("batch_size", 1) > 1:
        raise Refused("batch_size: nodes are replaced one at a time. Omit it.")
    api = AckApi(run, options)
    cluster = locked_cluster(api, options["cluster"], options["wait_timeout"])
    scope = Scope(api, cluster.id)
    chosen, problems, works = select(scope, options["nodes"], replacing=replacing), Problems(), []
    if _wait_for_pools(scope, chosen, options["wait_timeout"]):
        chosen = select(scope, options["nodes"], replacing=replacing)
    gate = _gate(scope, cluster) if options.get("method") == "reinstall" else None
    for pool_id, machines in chosen.items():
        with problems:
            works.append(_work(scope, options, pool_id, machines, gate))
    problems.refuse()
    others = set(ids_of(list_nodes(api, scope.id))).difference(*chosen.values())
    run.result.update(cluster_id=scope.id, nodes=[])
    try:
        execute(run, [[work] for work in works])
    finally:
        run.result["retained_instance_ids"] = [each for work in works for each in retained(api, scope.id, work)]
    if gate and not any(work.previewed for work in works):
        drive(run, gate.finish(lambda: as_members(list_nodes(api, scope.id)), ()), options["wait_timeout"])
    in_pools = (node for node in list_nodes(api, scope.id) if node["node_pool_id"] in chosen)
    run.result["nodes"] = [node for node in in_pools if node["instance_id"] not in others]
    confirm_releases(scope, cluster, [work.plan.target.name for work in works], options["wait_timeout"])


NODE_REPAIR = Task((CLUSTER, *REPAIR_FIELDS, *CONNECTION), _repair, purpose=("wiped", "removed", "released"))
