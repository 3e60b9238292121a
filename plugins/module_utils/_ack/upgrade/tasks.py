"""The tasks that upgrade: ack_node_pool_upgrade for one pool, and ack_cluster_upgrade for a whole cluster."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ..._core.documents import text_at
from ..._core.engine.driver import Work
from ..._core.engine.executor import execute, replanning
from ..._core.engine.jobs import drive
from ..._core.engine.run import Run
from ..._core.engine.task import Task, force, wait_timeout
from ..._core.errors import Failure, Refused
from ..._core.schema.containers import Blocks, StrList
from ..._core.schema.fields import Field, Values
from ..._core.schema.nesting import refuse_repeats
from ..._core.schema.scalars import BOOL, ID, TEXT, Int
from ..client.api import AckApi
from ..client.connection import CONNECTION
from ..cluster.driver import ClusterDriver
from ..cluster.model import Cluster, require_cluster
from ..fields import CLUSTER, WAITING
from ..operations import failure_reason
from ..pool.driver import PoolDriver
from ..pool.markers import refuse_during_replacement, refuse_if_replaced
from ..pool.model import Pool, Pools
from ..pool.settings.kubernetes import RUNTIME
from ..scope import Scope, locked_cluster, usable
from ..versions import KUBERNETES, MOST_STEPS, impossible, matches, numbers, upgrade_targets
from .driver import UpgradeDriver
from .plan import plan_cluster_upgrade, plan_pool_upgrade
from .precheck import due_now, failed_prechecks, unready_pools
from .rolling import ROLLING_POLICY, seconds_before_last_batch

if TYPE_CHECKING:
    from ..options import AckClusterUpgradeOptions, AckNodePoolUpgradeOptions

_PARALLELISM = Field("max_parallelism", Int(1, 10), "How many of a pool's nodes are upgraded at a time.", default=1)
_IGNORE_WARNINGS = Field(
    "ignore_warning_check", BOOL, "Whether ACK upgrades a pool although its own check has warnings.", default=False
)


def _versioned(cluster: Cluster) -> Cluster:
    if not cluster.version:
        raise Failure(f"{cluster} reports no version, so no upgrade can be planned.")
    return cluster


def _pool_at_rest(scope: Scope, pool: Pool, timeout: float) -> Pool:
    """An upgrade that an earlier run started may have all of its batches before it."""
    timeout += seconds_before_last_batch(pool.node_count, 1)
    current = drive(scope.run, PoolDriver(scope, pool.target).at_rest(), timeout)
    if current is None:
        raise Failure(f"{pool} was deleted meanwhile.")
    if current.broken:
        raise failure_reason(scope.api, scope.id, current)
    return current


def _upgrade_one_pool(run: Run, options: AckNodePoolUpgradeOptions) -> None:
    api, timeout = AckApi(run, options), options["wait_timeout"]
    cluster = _versioned(usable(api, require_cluster(api, options["cluster"]), timeout))
    scope = Scope(api, cluster.id)
    pool = _pool_at_rest(scope, scope.pools.require("name", options["name"]), timeout)
    nodes, chosen = scope.pools.nodes(pool.id), options.get("rolling_policy", {}).get("node_names", [])
    tasks = api.tasks(cluster.id) if options["reinstall"] and options["force"] else []
    plan = plan_pool_upgrade(options, pool, cluster.version, nodes, text_at(tasks[-1], "task_id") if tasks else "")
    if plan.action:
        refuse_if_replaced(scope.pools, pool.name)
    driver = UpgradeDriver(scope, plan.target, pool)
    work = Work(plan, driver)
    try:
        execute(run, [[work]])
        if options["wait"] and not plan.steps:
            driver.require_ready(timeout, None, [node["instance_id"] for node in nodes if node["name"] in chosen])
    finally:
        run.result.update(node_pool=work.view(driver.view()), task_id=driver.task_id, unverified=list(plan.unverified))


NODE_POOL_UPGRADE = Task(
    (
        CLUSTER,
        Field("name", TEXT, "The pool's name or ID.", required=True),
        Field(
            "kubernetes_version",
            KUBERNETES,
            "The nodes' version, in quotes. The control plane's, when no other target is given.",
        ),
        Field("image_id", ID, "The nodes' image. Changing it needs O(reinstall)."),
        Field("runtime", RUNTIME, "Their container runtime. Changing it needs O(runtime_version) and O(reinstall)."),
        Field("runtime_version", ID, "The version of their container runtime, in quotes."),
        _PARALLELISM,
        ROLLING_POLICY,
        _IGNORE_WARNINGS,
        Field(
            "reinstall",
            BOOL,
            "Consent to upgrade by replacing the nodes' system disks, which wipes them.",
            default=False,
        ),
        force("Upgrades even if the pool seems up to date, or reports no version. Always a change."),
        *WAITING,
        *CONNECTION,
    ),
    _upgrade_one_pool,
)


class _PoolOrder(Blocks):
    """An entry may be just a name."""

    def parse(self, value: Any, where: str) -> list[Values]:
        if isinstance(value, str) and not value.lstrip().startswith(("[", "{")):
            value = StrList(most=self.most, item=TEXT).parse(value, where)
        if isinstance(value, list):
            value = [item if isinstance(item, dict) else {"name": item} for item in value]
        return super().parse(value, where)


def _in_order(pools: Pools, options: AckClusterUpgradeOptions) -> list[tuple[Pool, int]]:
    """Those listed, then the others: a pool left behind would block a later step."""
    listed = [
        (pools.require("node_pools", item["name"]), item.get("max_parallelism", options["max_parallelism"]))
        for item in options.get("node_pools", [])
    ]
    refuse_repeats("node_pools", (pool.name for pool, _batch in listed))
    others = sorted(
        (pool for pool in pools.all().values() if all(pool.id != each.id for each, _batch in listed)),
        key=lambda pool: pool.name,
    )
    return [*listed, *((pool, options["max_parallelism"]) for pool in others if pool.version or pool.node_count)]


def _route(api: AckApi, cluster: Cluster, goal: str) -> list[str]:
    """The versions to pass through, taking the longest step on offer each time."""
    steps: list[str] = []
    reached, profile = cluster.version, cluster.profile
    while not matches(goal, reached):
        targets = upgrade_targets(api, profile, reached, None if steps else cluster.raw)
        within = [version for version in targets if matches(goal, version) or numbers(version) < numbers(goal)]
        if not within or len(steps) >= MOST_STEPS:
            raise impossible(f"cluster {cluster.name}", cluster.version, goal, [*steps, *targets])
        reached = within[-1]
        steps.append(reached)
    return steps


def _at_rest(scope: Scope, options: AckClusterUpgradeOptions) -> tuple[Cluster, list[tuple[Pool, int]]]:
    """The cluster and its pools in their order, once what an earlier run started has ended."""
    timeout = options["wait_timeout"]
    cluster = _versioned(usable(scope.api, require_cluster(scope.api, options["cluster"]), timeout))
    order = [] if cluster.serverless else _in_order(scope.pools, options)
    return cluster, [(_pool_at_rest(scope, pool, timeout), size) for pool, size in order]


def _upgrade_cluster_once(scope: Scope, options: AckClusterUpgradeOptions, *, as_if_ready: bool = False) -> None:
    """With `as_if_ready`, a node that is down does not keep a preview from finding what else is wrong."""
    run = scope.run
    cluster, order = _at_rest(scope, options)
    versions = _route(scope.api, cluster, options["kubernetes_version"])
    run.result.setdefault("versions", versions)
    for pool, _size in order:
        PoolDriver(scope, pool.target).require_ready(options["wait_timeout"])
    pools = [(pool, size, scope.pools.nodes_to_judge(pool)) for pool, size in order]
    if as_if_ready:
        pools = [(pool, size, [node | {"ready": True} for node in nodes]) for pool, size, nodes in pools]
    plans = plan_cluster_upgrade(options, cluster, versions, pools)
    if plans and not cluster.serverless:
        refuse_during_replacement(scope.pools, "upgraded")
    driver = ClusterDriver(scope, cluster.target, cluster)
    works = [
        Work(plan, driver if plan.target == driver.target else UpgradeDriver(scope, plan.target)) for plan in plans
    ]
    try:
        execute(run, [[work] for work in works])
    finally:
        run.result["cluster"] = driver.view()


def upgrade_cluster(scope: Scope, options: AckClusterUpgradeOptions) -> None:
    replanning(scope.run, lambda: _upgrade_cluster_once(scope, options))


def blockers_of(scope: Scope, options: AckClusterUpgradeOptions, *, asking_ack: bool) -> list[str]:
    """Plans the upgrade, and gives all that would stop it. From here on the run is a preview."""
    run, blockers = scope.run, list[str]()
    cluster, order = _at_rest(scope, options)
    run.only_preview()
    try:
        _upgrade_cluster_once(scope, options, as_if_ready=True)
    except Refused as refusal:
        blockers += refusal.problems
    gaps = run.result.setdefault("not_checked", [])
    if cluster.busy or any(pool.busy for pool, _size in order):  # only check mode does not wait for that
        gaps.append("The nodes and ACK's precheck were not checked, because an operation is under way.")
        return blockers
    blockers += unready_pools(scope, [pool for pool, _size in order])
    if asking_ack:
        due = due_now(run.plans)
        blockers += failed_prechecks(scope, due, options["wait_timeout"])
        if any(plan.target.kind == "cluster" for plan in run.plans[len(due) :]):
            gaps.append("ACK prechecks only the next step. Each later one is prechecked when its turn comes.")
    return blockers


def _upgrade_or_precheck(run: Run, options: AckClusterUpgradeOptions) -> None:
    api = AckApi(run, options)
    scope = Scope(api, locked_cluster(api, options["cluster"], options["wait_timeout"]).id)
    if not options.get("precheck_only"):
        upgrade_cluster(scope, options)
        return
    blockers = run.result["blockers"] = blockers_of(scope, options, asking_ack=True)
    run.plans.clear()  # they are not changes of this task
    if blockers:
        raise Refused(f"The upgrade to {options['kubernetes_version']} is blocked. Nothing was changed.", *blockers)
    run.progress(f"Nothing blocks the upgrade to {options['kubernetes_version']}. Nothing was changed.")


PRECHECK_ONLY = Field(
    "precheck_only",
    BOOL,
    "Whether to only show what would block the upgrade. It runs ACK's precheck, in check mode too, changes nothing, "
    "and fails if anything blocks. V(false) when omitted.",
)
_ORDER_ITEM = (
    Field("name", TEXT, "The pool's name or ID.", required=True),
    replace(_PARALLELISM, default=None, doc="How many of its nodes are upgraded at a time. The task's when omitted."),
)
CLUSTER_UPGRADE = Task(
    (
        CLUSTER,
        Field("kubernetes_version", KUBERNETES, "The version to reach, in quotes.", required=True),
        Field(
            "node_pools",
            _PoolOrder(_ORDER_ITEM, 5000),
            "The pools that go first, in this order; a name alone will do. The others follow.",
        ),
        _PARALLELISM,
        _IGNORE_WARNINGS,
        force("Also upgrades pools for which the cloud reports no version. Those are always a change."),
        PRECHECK_ONLY,
        wait_timeout(3600),
        *CONNECTION,
    ),
    _upgrade_or_precheck,
)
