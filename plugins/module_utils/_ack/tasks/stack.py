"""A cluster with its add-ons and pools, all of it planned before the first write."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, cast

from ..._core.engine.driver import Work
from ..._core.engine.executor import Stage
from ..._core.engine.plan import Target
from ..._core.errors import Problems
from ..._core.schema.fields import Values
from ..addon.model import PROBLEM_DETECTOR, ordered_name
from ..addon.tasks import addon_works, own_addons, stays
from ..client.api import AckApi
from ..cluster.driver import ClusterDriver
from ..cluster.model import Cluster, cluster_unless_gone
from ..cluster.tasks import cluster_report, cluster_work, completed, left_behind, observe, prerequisites, profile_of
from ..pool.set_tasks import PoolSet, all_retained
from ..scope import Scope, lock_cluster, usable
from .first_addons import plan_first_addons
from .stack_parts import Parts

if TYPE_CHECKING:
    from ..options import AckStackOptions, AddonOptions, ClusterOptions, PoolOptions


@dataclass
class Declaration:
    """All that a task says of one cluster."""

    cluster: ClusterOptions | None = None  # None for one that is only referred to
    pools: list[PoolOptions] = field(default_factory=list)
    addons: list[AddonOptions] = field(default_factory=list)


@dataclass
class Stack:
    api: AckApi
    reference: str  # the cluster's name or ID
    declared: ClusterOptions | None  # None for a cluster that is only referred to
    options: AckStackOptions
    pools: Sequence[PoolOptions] = ()
    addons: Sequence[AddonOptions] = ()
    section: tuple[str, ...] = ()  # of the diff

    driver: ClusterDriver | None = None
    cluster_work: Work | None = None
    addon_works: list[Work] = field(default_factory=list)
    pool_set: PoolSet | None = None

    def __post_init__(self) -> None:
        self.scope = Scope(self.api)
        self.parts = Parts(self.scope, self.options)
        self.timeout = (self.declared or self.options)["wait_timeout"]
        self.absent = (self.declared or self.options)["state"] == "absent"

    def observe(self) -> None:
        if self.declared:
            self.driver = observe(self.scope, self.declared)
            return
        lock_cluster(self.api, self.reference, self.timeout)
        cluster = cluster_unless_gone(self.api, self.reference, only_deletes=self.absent)
        self.scope.id = cluster.id if cluster else ""
        if self.scope.id not in ("", self.reference):
            lock_cluster(self.api, self.scope.id, self.timeout)
        self.driver = ClusterDriver(self.scope, Target("cluster", self.reference, self.scope.id), cluster)

    def plan(self, other_networks: Sequence[str]) -> None:
        """`other_networks` are those of the task's other clusters."""
        driver, problems = cast("ClusterDriver", self.driver), Problems()
        cluster = driver.seen
        if self.declared and cluster is None and not self.absent:
            self.declared = completed(self.api, self.declared, other_networks)
            cluster = self._as_planned(self.declared)
            with problems:
                self.declared, self.addon_works = plan_first_addons(self.scope, self.declared, self.addons)
        elif cluster and not self.absent:
            with problems:
                self.addon_works = addon_works(self.scope, self._all_addons())
        if self.declared and not self.absent:
            with problems:
                self.cluster_work = cluster_work(driver, self.declared)
        if cluster and self._concerns_pools(cluster):
            with problems:
                self._plan_pools(cluster)
        pools = self.pool_set.works if self.pool_set else []
        if self.declared and self.absent:
            with problems:
                self.cluster_work = cluster_work(driver, self.declared, pools)
        if cluster and not self.absent:
            with problems:
                self.parts.plan(cluster, self._all_addons(), pools)
        problems.refuse()
        if driver.seen and any(work.plan.steps for work in (*self.addon_works, *self.parts.works)):
            usable(self.api, driver.seen, self.timeout)
        for work in self.addon_works:
            work.plan = replace(work.plan, section=(*self.section, "addons", work.plan.target.name))
        if self.cluster_work:
            self.cluster_work.plan = replace(self.cluster_work.plan, section=(*self.section, "cluster"))

    def _as_planned(self, declared: ClusterOptions) -> Cluster:
        version = declared.get("kubernetes_version", "")
        known = {"name": self.reference, "profile": profile_of(declared), "current_version": version}
        auto_mode = {"enable": declared.get("auto_mode", {}).get("enabled", False)}
        return Cluster(known | {"vswitch_ids": declared.get("vswitch_ids"), "auto_mode": auto_mode})

    def _all_addons(self) -> list[AddonOptions]:
        """The cluster's own and the stack's. Where both list one, the stack's settings go on top."""
        addons = {ordered_name(each["name"]): each for each in own_addons(self.declared or {})}
        for addon in self.addons:
            own = addons.get(ordered_name(addon["name"]), {})
            config = own.get("config", {}) | addon.get("config", {})
            addons[ordered_name(addon["name"])] = own | addon | {"config": config}
        return list(addons.values())

    def _concerns_pools(self, cluster: Cluster) -> bool:
        declared = self.declared or {}
        if self.absent and declared:
            retains = declared.get("retain_all_resources") or declared.get("retain_resources")
            if retains or cluster.status != Cluster.READY:
                return False  # its pools go with it, and only that deletion knows what to retain
        return bool(self.pools or self.options["purge_node_pools"])

    def _plan_pools(self, cluster: Cluster) -> None:
        pools = self.pools
        if self.absent:
            consent = (self.declared or self.options)["force"]
            pools = [pool | {"state": "absent", "force": pool["force"] or consent} for pool in pools]
        purge = self.options if self.options["purge_node_pools"] and not self.absent else None
        self.pool_set = PoolSet(self.scope, cluster, pools, purge, (*self.section, "node_pools"))
        coming = (each for each in self._all_addons() if stays(each))
        self.pool_set.plan(self.timeout, [each["name"] for each in coming])

    def stages(self) -> list[Stage]:
        cluster = [self.cluster_work] if self.cluster_work else []
        pools = self.pool_set.stages() if self.pool_set else []
        if self.absent:
            return [*pools, cluster]
        # Managed pools need the detector. Other add-ons may need the pools' nodes to run on.
        early = prerequisites(cast("ClusterDriver", self.driver), self.cluster_work, self.addon_works)
        addons = [work for work in self.addon_works if work not in early]
        first = [work for work in addons if _precedes_pools(work)]
        later = [work for work in addons if not _precedes_pools(work)]
        stages = [self.parts.revocations, early, cluster, first, *self.parts.stages(pools, later)]
        if self.scope.id:
            self._state_needs(stages)
        return stages

    def _state_needs(self, stages: Sequence[Stage]) -> None:
        """In a live cluster, a fault stops only what may build on it, and whatever takes something away.

        Access builds on nothing. Nothing builds on a pool that was there before.
        """
        foundations: list[Work] = []
        live_pools = [work for work in self.pool_set.works if work.plan.target.id] if self.pool_set else []
        for stage in stages:
            for work in stage:
                if work in self.parts.access:
                    work.needs = ()
                elif work.plan.action != "delete" and not any(fate.is_loss for fate in work.plan.fates):
                    work.needs = tuple(foundations)
            foundations += [each for each in stage if each.plan.steps and each not in (*live_pools, *self.parts.access)]

    def report(self) -> Values:
        report = cluster_report(self.driver, self.cluster_work) if self.driver else {"retained_instance_ids": []}
        pools = self.pool_set.outcomes() if self.pool_set else []
        report |= self.parts.report(report.get("unverified", []))
        retained = all_retained([*pools, report])
        left = left_behind(self.driver, self.cluster_work, retained)
        return report | {"node_pools": pools, "retained_instance_ids": retained, "left_behind": left}


def _precedes_pools(work: Work) -> bool:
    plan = work.plan
    return not plan.steps or (plan.target.name == PROBLEM_DETECTOR and plan.action != "delete")
