"""The tasks that manage node pools: ack_node_pool and ack_node_pool_set."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ..._core.engine.executor import execute, replanning
from ..._core.engine.run import Run
from ..._core.engine.task import STATE, Task, force
from ..._core.schema.containers import Blocks
from ..._core.schema.fields import Field, Values
from ..._core.schema.nesting import Nesting, inherit, item_fields
from ..._core.schema.scalars import BOOL, Int
from ..._nodes.fields import ROLL_NODES, ROLLOUT, with_roll
from ..autoscaler.pools import refuse_swift_mode
from ..client.api import AckApi
from ..client.connection import CONNECTION
from ..cluster.model import Cluster, cluster_unless_gone
from ..fields import CLUSTER, WAITING
from ..scope import Scope
from .fields import POOL_FIELDS
from .set_tasks import PoolSet, all_retained, checked_pools

if TYPE_CHECKING:
    from ..options import AckNodePoolOptions, AckNodePoolSetOptions, PoolOptions

POOL_ITEMS = Blocks(item_fields((CLUSTER, *POOL_FIELDS)), 5000)
CONCURRENCY = Field("concurrency", Int(1, 200), "How many pools are changed at a time.", default=20)
ROLLING = tuple(replace(each, doc=f"{each.doc} A pool may state its own.") for each in (ROLL_NODES, ROLLOUT))


def _planned(
    run: Run, options: AckNodePoolOptions | AckNodePoolSetOptions, items: Sequence[PoolOptions], **how: Any
) -> PoolSet:
    wanted, api, reference = checked_pools(items), AckApi(run, options), options["cluster"]
    only_deletes = "present" not in ([pool["state"] for pool in wanted] or [options["state"]])
    cluster = cluster_unless_gone(api, reference, only_deletes=only_deletes) or Cluster({"name": reference})
    pools = PoolSet(Scope(api, cluster.id), cluster, wanted, **how)
    pools.plan(options["wait_timeout"])
    refuse_swift_mode(pools.scope, cluster, [work.plan for work in pools.works])
    return pools


def _converge(
    run: Run,
    options: AckNodePoolOptions | AckNodePoolSetOptions,
    items: Sequence[PoolOptions],
    report: Callable[[PoolSet], Values],
    concurrency: int = 1,
    **how: Any,
) -> None:
    """A roll takes long enough for the cloud to change under it, and then plans the rest afresh."""

    def once() -> None:
        pools, earlier = _planned(run, options, items, **how), dict(run.result)
        try:
            execute(run, pools.stages(), concurrency)
            pools.confirm()
        finally:
            run.result.update(report(pools), cluster_id=pools.scope.id or None)
            run.result["retained_instance_ids"] = all_retained([{"retained_instance_ids": []} | earlier, run.result])

    if any(item.get("roll_nodes") for item in items):
        replanning(run, once)
    else:
        once()


def _manage_pool(run: Run, options: AckNodePoolOptions) -> None:
    _converge(run, options, [options], lambda pools: pools.reports()[0], section=None)


def _manage_set(run: Run, options: AckNodePoolSetOptions) -> None:
    def report(pools: PoolSet) -> Values:
        outcomes = pools.outcomes()
        return {"node_pools": outcomes, "retained_instance_ids": all_retained(outcomes)}

    items = [with_roll(inherit(pool, options), options) for pool in options["pools"]]
    _converge(run, options, items, report, options["concurrency"], purge=options if options["purge"] else None)


NODE_POOL = Task((CLUSTER, *POOL_FIELDS, *CONNECTION), _manage_pool)
NODE_POOL_SET = Task(
    (
        CLUSTER,
        Field("pools", POOL_ITEMS, "The pools, as options of M(cncloud.k8s.ack_node_pool).", required=True),
        Field("purge", BOOL, "Whether pools that are not listed are deleted.", default=False),
        *ROLLING,
        CONCURRENCY,
        STATE,
        force("Consent to shrink or delete pools, to add a V(NoExecute) taint, and to purge with an empty list."),
        *WAITING,
        *CONNECTION,
    ),
    _manage_set,
    nesting=Nesting({"pools": "ack_node_pool"}, CONNECTION),
)
