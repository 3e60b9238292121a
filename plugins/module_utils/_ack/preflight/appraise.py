"""From a task's plans to their cost and their preflight findings."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any, Protocol, cast

from ..._core.engine.appraisal import Appraisal, Findings
from ..._core.engine.driver import Work
from ..._core.engine.plan import Plan
from ..._core.errors import Failure, NotChecked
from ..._core.schema.fields import Values
from ..client.lookups import Lookups
from ..cluster.model import Cluster
from ..pool.model import Pool
from ..roll.model import GOING, PEAK
from ..scope import Scope
from .account import check_service_roles, check_way_to_api_server
from .cost import LEFT_OUT, monthly_cost
from .images import check_changes, check_image_types
from .model import ClusterChange, PoolChange
from .networks import check_new_cluster, check_pools
from .quotas import check_ack_quotas, check_vcpus
from .stock import check_stock

SIZES = ("desired_size", "node_count", "auto_scaling")
_BILLING = ("instance_charge_type", "spot_strategy")


class _Driver(Protocol):
    """What is read of an ACK driver."""

    scope: Scope
    seen: Any


def _driver(work: Work) -> _Driver:
    return cast("_Driver", work.driver)


def _pool_changes(work: Work) -> list[PoolChange]:
    """A replacement is two: the pool that comes and the one that goes."""
    plan, pool = work.plan, _driver(work).seen
    name, live, count = plan.target.name, pool.settings if pool else {}, pool.node_count if pool else 0
    created = next((Pool(step.body).settings for step in plan.steps if step.action == "CreateClusterNodePool"), None)
    if work.others:
        successor = cast("_Driver", work.others[0]).seen
        held, start = (successor.settings, successor.node_count) if successor else ({}, 0)
        end = start + plan.nodes_added - (plan.nodes_removed - count)
        coming = PoolChange(name, held, created or held, start, end)
        return [coming, PoolChange(name, live, {}, count, 0, unbilled=len(plan.retained))]
    after = {} if plan.action == "delete" else created or plan.applied_to(live)
    plan = replace(plan, fates=tuple(fate for fate in plan.fates if not (fate.adds and fate.removes)))  # reinstalls
    if plan.nodes_added and plan.nodes_removed:
        return [*_going(plan, live, count), _coming(plan, live, after, count)]
    attaches = any(step.action == "AttachInstancesToNodePool" for step in plan.steps)
    unbilled = plan.nodes_added if attaches else len(plan.retained)
    return [PoolChange(name, live, after, count, count + plan.nodes_added - plan.nodes_removed, unbilled)]


def _coming(plan: Plan, live: Values, after: Values, count: int) -> PoolChange:
    """A roll needs room only for its surge, as each further node takes the place of one that has gone."""
    left = count - plan.nodes_removed
    end = left + plan.nodes_added
    peak = plan.details.get(PEAK, end)
    gone_first = plan.details.get(GOING, [])[: max(0, plan.nodes_added - max(0, peak - count))]
    freed = tuple(after | {name: live[name] for name in _BILLING} | own for own in gone_first)
    return PoolChange(plan.target.name, live, after, left, end, surge=max(0, peak - end), freed=freed)


def _going(plan: Plan, live: Values, count: int) -> Iterator[PoolChange]:
    """An outdated node is billed as the machine that it is, whatever its pool says by now."""
    for own, alike in groupby(plan.details.get(GOING, ())):
        left = count - len(list(alike))
        yield PoolChange(plan.target.name, live | own, live | own, count, left)
        count = left
    rest = plan.nodes_removed - len(plan.details.get(GOING, ()))
    yield PoolChange(plan.target.name, live, live, count, count - rest, len(plan.retained))


def _pools_that_go_with(work: Work, others: Sequence[Work]) -> list[Pool]:
    """Those of a cluster that is deleted, unless a plan of their own deletes them first."""
    driver = _driver(work)
    if work.plan.action != "delete" or not isinstance(driver.seen, Cluster) or driver.seen.serverless:
        return []
    planned = {other.plan.target.id for other in others}
    return [pool for pool in driver.scope.pools.all().values() if pool.id not in planned]


def _cluster_change(scope: Scope, works: Sequence[Work]) -> ClusterChange:
    pools = [change for work in works if work.plan.target.kind == "node pool" for change in _pool_changes(work)]
    for work in works:
        kept = bool(work.plan.retained)
        for pool in _pools_that_go_with(work, works):
            pools.append(PoolChange(pool.name, pool.settings, {}, pool.node_count, 0, pool.node_count * kept))
    name = works[0].driver.owning_cluster().name
    if not scope.id:
        created = [work.plan.after for work in works if work.plan.target.kind == "cluster"]
        return ClusterChange(name, created[0] if created else {}, bool(created), tuple(pools))
    change = ClusterChange(name, Cluster(scope.api.clusters_seen.get(scope.id, {})).settings, False, tuple(pools))
    live = scope.pools.all().values() if change.growing_pools else ()
    return replace(change, pools_before=len(live), nodes_before=sum(pool.node_count for pool in live))


def _uncounted(works: Sequence[Work]) -> list[str]:
    pools = [pool for work in works for pool in _pools_that_go_with(work, works)]
    for work in works:
        plan, seen = work.plan, _driver(work).seen
        resizes = plan.action == "delete" or any(change.path.startswith(SIZES) for change in plan.changes)
        if resizes and isinstance(seen, Pool):
            pools.append(seen)
    return [str(pool.target) for pool in pools if pool.counted("total") is None]


def appraise(works: Sequence[Work], *, prices: bool, checks: bool) -> Appraisal:
    by_scope: dict[Scope, list[Work]] = {}
    for work in works:
        by_scope.setdefault(_driver(work).scope, []).append(work)
    try:
        clusters = [_cluster_change(scope, own) for scope, own in by_scope.items()]
        appraisal = Appraisal(uncounted=_uncounted(works))
    except Failure as failure:  # the pools could not be listed, which the plans themselves did not need
        return Appraisal(None, str(failure).rstrip("."), uncounted=["the cluster"])
    lookups = Lookups(_driver(works[0]).scope.api)
    if not prices:
        lookups.forbid("prices are not looked up with preflight: off")
    pools = [pool for cluster in clusters for pool in cluster.pools]
    try:
        cost = monthly_cost(lookups, pools)
        appraisal.bought = monthly_cost(lookups, [pool for pool in pools if monthly_cost(lookups, [pool]).most > 0])
        appraisal.cost, appraisal.cost_note = cost, LEFT_OUT if cost.currency else ""
    except NotChecked as reason:
        appraisal.cost, appraisal.cost_note = None, str(reason)
    if appraisal.uncounted:
        appraisal.cost, appraisal.cost_note = None, "the number of nodes is not known"
    for cluster, (scope, own) in zip(clusters, by_scope.items(), strict=True) if checks else ():
        preflight(lookups, cluster, appraisal.findings)
        check_changes(scope, appraisal.findings, cluster, [work.plan for work in own])
    return appraisal


def preflight(lookups: Lookups, cluster: ClusterChange, findings: Findings) -> None:
    """A plan that creates and grows nothing, and sets no image, makes no call."""
    check_image_types(lookups, findings, cluster)
    if cluster.new:
        check_new_cluster(lookups, findings, cluster)
    if cluster.growing_pools:
        zones = check_pools(lookups, findings, cluster)
        for pool in cluster.growing_pools:
            check_stock(lookups, findings, pool, zones[pool.name])
        check_vcpus(lookups, findings, cluster)
    if cluster.new or cluster.growing_pools:
        check_ack_quotas(lookups, findings, cluster)
        check_service_roles(lookups, findings, cluster)
        check_way_to_api_server(lookups, findings, cluster)
