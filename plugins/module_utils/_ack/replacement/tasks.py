"""Moving a pool's work to a new pool that then takes its name: ack_node_pool_replace.

The route is planned from what the cloud holds, so a rerun goes on wherever the last run stopped.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..._core.engine.driver import Work
from ..._core.engine.executor import execute, replanning
from ..._core.engine.jobs import drive
from ..._core.engine.plan import Target
from ..._core.engine.run import Run
from ..._core.engine.task import Task, force, wait_timeout
from ..._core.errors import Failure, Refused
from ..._core.schema.compare import unapplied
from ..._core.schema.containers import Block
from ..._core.schema.fields import Field, Values
from ..._core.schema.scalars import BOOL, Int
from ..client.api import AckApi
from ..client.connection import CONNECTION
from ..fields import CLUSTER
from ..node.members import members
from ..node.releases import confirm_releases, retained
from ..operations import failure_reason
from ..pool.driver import PoolDriver
from ..pool.fields import POOL_FIELDS, POOL_NAME, POOL_SETTINGS
from ..pool.markers import stand_in_name
from ..pool.model import Pool
from ..pool.rules import normalize
from ..scope import Scope, locked_cluster
from .model import stale_options
from .plan import Observed, plan_replacement, stand_in_target

if TYPE_CHECKING:
    from ..options import AckNodePoolReplaceOptions


def _observe(scope: Scope, options: AckNodePoolReplaceOptions, cluster_version: str) -> Observed:
    name, pools = options["name"], scope.pools

    def at_rest(name: str) -> Pool | None:
        return drive(scope.run, PoolDriver(scope, Target("node pool", name)).at_rest(), options["wait_timeout"])

    at_rest(stand_in_name(name))
    old, new = at_rest(name), pools.by_name(stand_in_name(name))
    if old is None and new is None:
        meant = pools.require("name", name)
        raise Refused(f"name: {name!r} is the ID of node pool {meant.name}. Give its name, which the new pool takes.")
    if new and new.broken:
        raise failure_reason(scope.api, scope.id, new)
    overrides, nodes = options["overrides"], _nodes(scope, old)
    old, new = old and pools.with_details(old, overrides), new and pools.with_details(new, overrides)
    if old and not new and not unapplied(POOL_FIELDS, overrides, old.settings):
        stale = stale_options(scope, overrides, old)
        return Observed(pools.to_copy(old) if stale else old, nodes, None, cluster_version, stale=stale)
    if old:
        old, new = pools.to_copy(old), new and pools.to_copy(new)
    return Observed(old, nodes, new, cluster_version, _nodes(scope, new))


def _nodes(scope: Scope, pool: Pool | None) -> list[Values]:
    """A replacement cannot do without the listing, so a fault in it fails the task."""
    if pool is None:
        return []
    scope.pools.nodes(pool.id)
    return members(scope, pool)


def _replace_once(scope: Scope, options: AckNodePoolReplaceOptions, cluster_version: str) -> None:
    run, seen = scope.run, _observe(scope, options, cluster_version)
    plan = plan_replacement(options, seen)
    if not plan.action and any(earlier.target == plan.target for earlier in run.plans):
        raise Failure(f"{seen.old}: its replacement has begun, and the cloud no longer lists the new pool. Rerun.")
    old = PoolDriver(scope, plan.target, seen.old)
    new = PoolDriver(scope, stand_in_target(options["name"], seen.new), seen.new)
    work = Work(plan, old, others=(new,))
    try:
        execute(run, [[work]])
    finally:
        run.result["node_pool"] = (new.view() if work.sent else None) or old.view() or new.view()
        run.result["unverified"] = list(plan.unverified)
        run.result["retained_instance_ids"] += retained(scope.api, scope.id, work)


def _replace(run: Run, options: AckNodePoolReplaceOptions) -> None:
    options = options | {"overrides": normalize(options["overrides"])}
    if not any(field.readable and field.name in options["overrides"] for field in POOL_SETTINGS):
        raise Refused(
            "overrides: give at least one option that reads back. It is how a rerun knows that the work is done."
        )
    api = AckApi(run, options)
    cluster = locked_cluster(api, options["cluster"], options["wait_timeout"])
    run.result["retained_instance_ids"] = []
    replanning(run, lambda: _replace_once(Scope(api, cluster.id), options, cluster.version))
    confirm_releases(Scope(api, cluster.id), cluster, [options["name"]], options["wait_timeout"])


NODE_POOL_REPLACE = Task(
    (
        CLUSTER,
        Field("name", POOL_NAME, "The name of the pool to replace.", required=True),
        Field(
            "overrides",
            Block(POOL_SETTINGS),
            "What differs in the new pool, as options of M(cncloud.k8s.ack_node_pool).",
            required=True,
        ),
        Field("batch_size", Int(1, 100), "How many old nodes are drained at a time.", default=1),
        Field(
            "delete_instances",
            BOOL,
            "Whether the old machines are released. It must be stated, since you go on paying for kept ones.",
        ),
        force("Consent to drain and remove the old pool's nodes."),
        wait_timeout(3600),
        *CONNECTION,
    ),
    _replace,
)
