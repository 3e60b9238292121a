"""Any number of a cluster's pools: one listing, a plan for each, and the order in which they are carried out."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, cast

from ..._core.documents import as_flag, dig
from ..._core.engine.driver import Work
from ..._core.engine.executor import Stage
from ..._core.engine.jobs import Job, drive
from ..._core.engine.plan import Plan
from ..._core.errors import Failure, Problems, Refused
from ..._core.schema.fields import Options, Values
from ..._core.schema.nesting import INHERITED, refuse_repeats
from ..._core.words import look_alikes
from ..._nodes.fields import budget_of
from ..._nodes.outdated import Comparison
from ..addon.model import PROBLEM_DETECTOR, installed_addon
from ..cluster.model import Cluster, cluster_by_id
from ..node.edits import EDITED
from ..node.members import members, members_to_release, unlabelled
from ..node.model import shortfall
from ..node.outdated import compare_pools
from ..node.plan import succession
from ..node.releases import confirm_releases, retained
from ..operations import failure_reason
from ..roll.model import ROLLING, own_size, to_roll
from ..roll.plan import with_comparison
from ..scope import Scope, usable
from .driver import NO_VSWITCHES, PoolDriver, vswitches_of
from .implied import in_auto_mode
from .labels_plan import ON_NODES, evicting_taints
from .markers import REPLACES, marker, refuse_if_replaced
from .model import Pool, near_miss
from .plan import plan_pool, target_of
from .rules import normalize
from .size_plan import KEPT_BY_NODES, planned_size

if TYPE_CHECKING:
    from ..options import PoolOptions

SERVERLESS = "a serverless cluster runs its pods on virtual nodes and cannot hold node pools. Use a managed cluster."
NO_PLUGIN = "the cluster has no network plug-in yet, so nodes join and are not Ready until you install yours."


def _loses_nodes(plan: Plan) -> bool:
    return plan.action == "delete" or plan.nodes_removed > plan.nodes_added


def _declares_size(wanted: PoolOptions) -> bool:
    return bool(wanted.get("desired_size") or wanted.get("initial_size") or dig(wanted, "auto_scaling.min_instances"))


def checked_pools(items: Sequence[PoolOptions]) -> list[PoolOptions]:
    """Everything that can be refused without asking the cloud."""
    problems, pools = Problems(), []
    for item in items:
        if "name" not in item and "id" not in item:
            problems.add("node pool: one of the following is required: name, id")
            continue
        try:
            budget_of(item, 1, default_surge=1)
            pools.append(normalize(item))
        except Refused as refusal:
            problems.add(f"{target_of(item, None)}: {refusal}")
    with problems:
        refuse_repeats("node pools", (item.get("name") for item in items))
    with problems:
        refuse_repeats("node pools", (item.get("id") for item in items))
    problems.refuse()
    return pools


@dataclass
class PoolSet:
    scope: Scope
    cluster: Cluster  # one that is only planned has no ID
    wanted: Sequence[PoolOptions]
    purge: Options | None = None  # the options under which unlisted pools are deleted
    section: tuple[str, ...] | None = ()  # of the diff; None puts a single pool's changes at its top
    works: list[Work] = field(default_factory=list)
    timeout: float = 0
    comparisons: dict[str, Comparison] = field(default_factory=dict)  # by pool ID: its nodes, as they were last read

    def plan(self, timeout: float, addons_to_come: Collection[str] = ()) -> None:
        if self.cluster.serverless and self._any_present():
            raise Refused(f"cluster {self.cluster.name}: {SERVERLESS}")
        drive(self.scope.run, self._settle(), timeout)
        problems, works = Problems(), []
        with problems:
            self._compare((wanted, self._live(wanted)) for wanted in self.wanted)
        problems.refuse()
        for wanted in [*self.wanted, *self._unlisted()]:
            with problems:
                works.append(self._plan_one(wanted))
        with problems:
            refuse_repeats("node pools", (work.plan.target.name for work in works if work.plan.target.id))
        with problems:
            self._check_management(works, addons_to_come)
        problems.refuse()
        self.works, self.timeout = works, timeout
        self._hold_losses_back()
        changes = any(work.plan.action in ("create", "update") for work in works)
        if self.scope.id and (changes or (self.cluster.broken and self._any_present())):
            usable(self.scope.api, self.cluster, timeout)

    def _compare(self, pools: Iterable[tuple[PoolOptions, Pool | None]]) -> None:
        """All at once, so that they share the reads."""
        staying = [(pool, wanted) for wanted, pool in pools if pool and wanted["state"] == "present"]
        self.comparisons |= compare_pools(self.scope, [each for each in staying if each[0].status != "deleting"])

    def stages(self) -> list[Stage]:
        """Pools that shrink or go wait for the rest to succeed, since their work has to go somewhere."""
        losing = [work for work in self.works if _loses_nodes(work.plan)]
        return [[work for work in self.works if not _loses_nodes(work.plan)], losing]

    def _hold_losses_back(self) -> None:
        """They also wait for pools that an earlier run made, and whose nodes have not become Ready."""
        losing = [work for work in self.works if work.plan.nodes_removed and _loses_nodes(work.plan)]
        for wanted, work in self._declared():
            pool = cast("PoolDriver", work.driver).seen
            if pool and _declares_size(wanted) and not (pool.looks_ready or _loses_nodes(work.plan)):
                successor = replace(pool.target, name=wanted.get("name", pool.name))
                rollout = succession(successor, min(own_size(pool), planned_size(wanted, pool)))
                for each in losing:
                    each.plan = replace(each.plan, steps=tuple(rollout.gated([], each.plan.steps)))

    def confirm(self, *, strict: bool = True) -> None:
        """Judges what earlier runs left, once all else is done, so that it holds nothing up.

        A pool with fewer Ready nodes than it is declared to have fails the task, whether or not that changed anything.
        Without `strict` it is only warned of.
        """
        run, failures = self.scope.run, []
        for wanted, work in self._declared():
            driver = cast("PoolDriver", work.driver)
            pool = driver.seen
            if pool is None or wanted["state"] == "absent" or pool.busy or pool.looks_ready:
                continue
            try:
                if strict and _declares_size(wanted) and wanted["wait"]:
                    driver.require_ready(wanted["wait_timeout"], own_size(pool))
            except Failure as failure:
                work.failure = failure
                failures.append(failure)
            else:
                short = shortfall(self.scope.pools.nodes_to_judge(pool), pool.node_count)
                if short and not self.scope.awaits_network_plugin():
                    run.warn(f"{pool.target}: {short}.")
        if failures:
            raise failures[0].reworded("\n".join(map(str, failures)))
        # A pool that was purged, or deleted by its ID, has left no name to look for.
        nameless = self.purge or any(not work.plan.target.id and "id" in wanted for wanted, work in self._declared())
        names = None if nameless else [work.plan.target.name for work in self.works]
        confirm_releases(self.scope, self.cluster, names, self.timeout)

    def _declared(self) -> Iterator[tuple[PoolOptions, Work]]:
        """Without the work on pools that are purged."""
        return zip(self.wanted, self.works, strict=False)

    def _live(self, wanted: PoolOptions) -> Pool | None:
        if self.cluster.serverless:
            return None
        pools = self.scope.pools
        return pools.by_id(wanted["id"]) if "id" in wanted else pools.by_name(wanted["name"])

    def _settle(self) -> Job[None]:
        """Sees out what earlier runs started, so that the plan is made on pools at rest."""
        for wanted in self.wanted:
            yield from self._settle_one(wanted)
        for wanted in self._unlisted():
            yield from self._settle_one(wanted)

    def _settle_one(self, wanted: PoolOptions) -> Job[None]:
        pool, absent = self._live(wanted), wanted["state"] == "absent"
        if pool and (wanted["wait"] or wanted.get("roll_nodes") or (pool.status == "deleting" and not absent)):
            yield from PoolDriver(self.scope, pool.target).at_rest(deleting=absent)

    def _plan_one(self, wanted: PoolOptions) -> Work:
        scope, pool, present = self.scope, self._live(wanted), wanted["state"] == "present"
        if wanted.get("cluster", self.cluster.name) not in (self.cluster.id, self.cluster.name):
            raise Refused(
                f"{target_of(wanted, pool)}: cluster: {wanted['cluster']!r} is not this task's, {self.cluster.name}."
            )
        if pool is None and "id" not in wanted and not self.cluster.serverless:
            self._check_name(wanted)
        if pool and pool.status == "deleting" and present:
            pool = None  # in a preview: a real run has waited for it to go
        if pool and present:
            pool = scope.pools.with_details(pool, wanted)
            wanted = self._with_lagging_nodes(wanted, pool)
        elif present and "id" not in wanted:
            wanted = self._in_this_cluster(wanted)
        nodes = self._nodes_concerned(wanted, pool) if pool and pool.status != "deleting" else []
        try:
            plan = plan_pool(wanted, pool, nodes, self.cluster.version)
        except Refused as refusal:
            hint = "" if pool or "id" in wanted else self._near_miss(wanted["name"])
            raise Refused(*refusal.problems, *filter(None, [hint])) from None
        if plan.action in ("create", "update"):
            name = wanted.get("name", plan.target.name)
            if name != plan.target.name:
                if holder := scope.pools.by_name(name):
                    raise Refused(f"{plan.target}: name: {name!r} is taken by {holder.id}.")
                self._refuse_look_alike(wanted, pool)
            for each in dict.fromkeys((name, plan.target.name)):
                refuse_if_replaced(scope.pools, each)
        if pool and pool.id in self.comparisons:
            plan = with_comparison(plan, wanted, self.comparisons[pool.id], pool.node_count)
        judged = present and scope.id and (plan.nodes_added or (pool and not pool.looks_ready))
        if judged and scope.awaits_network_plugin():
            if any(step.lanes for step in plan.steps):
                raise Refused(f"{plan.target}: {NO_PLUGIN} A roll waits for Ready nodes, so install it first.")
            plan = replace(plan, notes=(*plan.notes, NO_PLUGIN))
        if plan.action == "delete" and self.purge and wanted not in self.wanted and not self._any_present():
            plan = replace(plan, force_only=True, cause="purge with an empty list deletes all pools of the cluster.")
        section = () if self.section is None else (*self.section, plan.target.name)
        failure = failure_reason(scope.api, scope.id, pool) if pool and pool.broken and present else None
        return Work(replace(plan, section=section), PoolDriver(scope, plan.target, pool, wanted), failure=failure)

    def _with_lagging_nodes(self, wanted: PoolOptions, pool: Pool) -> PoolOptions:
        """Nodes may have missed an earlier change. Looking costs a call for each pool, so the task must ask for it."""
        labels, held = wanted.get("labels"), pool.settings["labels"] or {}
        looks = wanted.get("update_nodes", wanted.get("roll_nodes"))
        if not (looks and labels and labels.items() <= held.items() and pool.node_count):
            return wanted
        if not unlabelled(self.scope, pool.id, labels):
            return wanted
        resend = [*wanted.get("resend", ()), *(name for name in ON_NODES if wanted.get(name))]
        return cast("PoolOptions", {**wanted, "resend": list(dict.fromkeys(resend))})

    def _nodes_concerned(self, wanted: PoolOptions, pool: Pool) -> list[Values]:
        size = planned_size(wanted, pool)
        if wanted["state"] == "absent":
            return members_to_release(self.scope, pool)
        comparison = self.comparisons.get(pool.id, Comparison())
        if wanted.get("roll_nodes") and (comparison.outdated or marker(pool, ROLLING)):
            return to_roll(pool, members(self.scope, pool), comparison, self.scope.run.clock.date())
        if size < pool.node_count:
            return members(self.scope, pool)
        concerned = size > pool.node_count or evicting_taints(wanted, pool) or marker(pool, EDITED)
        return self.scope.pools.nodes_to_judge(pool) if pool.node_count and concerned else []

    def _in_this_cluster(self, wanted: PoolOptions) -> PoolOptions:
        """A new pool's options, with the cluster's vSwitches if it has none and they are known yet."""
        if "vswitch_ids" in wanted and not in_auto_mode(wanted):
            return wanted
        cluster = (self.scope.id and cluster_by_id(self.scope.api, self.scope.id)) or self.cluster
        subject = target_of(wanted, None)
        if in_auto_mode(wanted) and not as_flag(dig(cluster.raw, "auto_mode.enable")):
            raise Refused(f"{subject}: auto_mode needs a cluster in auto mode, and {self.cluster.name} is not.")
        if "vswitch_ids" in wanted:
            return wanted
        if vswitches := vswitches_of(cluster):
            return wanted | {"vswitch_ids": vswitches}
        if cluster.status == Cluster.READY:
            raise Refused(f"{subject}: {NO_VSWITCHES}")
        return wanted

    def _check_name(self, wanted: PoolOptions) -> None:
        """For a name that no pool has."""
        pools, name = self.scope.pools, wanted["name"]
        if meant := pools.by_id(name):
            raise Refused(f"name: {name!r} is the ID of node pool {meant.name}, and not a name. Give it as id.")
        self._refuse_look_alike(wanted, None)
        if wanted["state"] == "absent" and (hint := self._near_miss(name)):
            self.scope.run.warn(hint)

    def _refuse_look_alike(self, wanted: PoolOptions, pool: Pool | None) -> None:
        """A list may delete one spelling beside the other, which is how a pool that was bought twice goes."""
        live = {each.name for each in self.scope.pools.all().values() if not (pool and each.id == pool.id)}
        listed = {each["name"] for each in self.wanted if "name" in each}
        present = {each["name"] for each in self.wanted if "name" in each and each["state"] == "present"}
        others = live | present if wanted["state"] == "present" else live - listed
        if alike := look_alikes(wanted["name"], sorted(others)):
            raise Refused(
                f"node pool {wanted['name']}: its name differs from that of pool {alike[0]} only in case or spacing. "
                "Use that spelling, or a name that differs more."
            )

    def _near_miss(self, name: str) -> str:
        """Only for a lone pool. In a list, a name that is not there yet, or no longer, is ordinary."""
        return near_miss(name, [pool.name for pool in self.scope.pools.all().values()]) if len(self.wanted) == 1 else ""

    def _unlisted(self) -> list[PoolOptions]:
        if self.purge is None or self.cluster.serverless:
            return []
        listed = {pool.id for pool in map(self._live, self.wanted) if pool}
        others = [pool for pool in self.scope.pools.all().values() if pool.id not in listed]
        control, unlisted = {name: self.purge[name] for name in INHERITED}, []
        for pool in others:
            if marker(pool, REPLACES):
                self.scope.run.warn(f"{pool} is not purged, because it is replacing another pool.")
            else:
                unlisted.append(cast("PoolOptions", control | {"id": pool.id, "state": "absent"}))
        return unlisted

    def _check_management(self, works: Sequence[Work], to_come: Collection[str]) -> None:
        needy = [work.plan.target for work in works if dig(work.plan.after, "management.enable")]
        if not needy or PROBLEM_DETECTOR in to_come:
            return
        if not (self.scope.id and installed_addon(self.scope.api, self.scope.id, PROBLEM_DETECTOR)):
            remedy = "Add it to the cluster's addons, or install it with ack_addon."
            raise Refused(
                *(f"{each}: management.enable needs the add-on {PROBLEM_DETECTOR}. {remedy}" for each in needy)
            )

    def _any_present(self) -> bool:
        return any(each["state"] == "present" for each in self.wanted)

    def reports(self) -> list[Values]:
        """What happened to each pool."""
        changed = [(wanted, cast("PoolDriver", work.driver).seen) for wanted, work in self._declared() if work.sent]
        if changed:
            self.scope.run.refresh()
            self._compare(changed)
        return [self._report(work) for work in self.works]

    def _report(self, work: Work) -> Values:
        driver, plan = cast("PoolDriver", work.driver), work.plan
        view, comparison = work.view(driver.view()), self.comparisons.get(driver.id, Comparison())
        nodes = comparison.view()
        return {
            "node_pool": view and {"id": driver.id or None} | view | {"outdated_nodes": nodes["outdated_nodes"]},
            **nodes,
            "task_id": driver.task_id,
            "unverified": list(plan.unverified),
            "existing_nodes_keep": plan.details.get(KEPT_BY_NODES, []),
            "retained_instance_ids": retained(self.scope.api, self.scope.id, work),
        }

    def outcomes(self) -> list[Values]:
        outcomes = []
        for work, report in zip(self.works, self.reports(), strict=True):
            plan = work.plan
            none = {"id": plan.target.id or None, "name": plan.target.name, "status": "absent"}
            verdict = {"changed": work.changed, "failed": bool(work.failure), "msg": str(work.failure or "")}
            outcomes.append({**(report.pop("node_pool") or none), "action": plan.action, **verdict, **report})
        return outcomes


def all_retained(outcomes: Sequence[Values]) -> list[str]:
    return list(dict.fromkeys(each for outcome in outcomes for each in outcome["retained_instance_ids"]))
