"""Observing a cluster and planning for it, and the task that does only that: ack_cluster."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from ..._core.documents import dig
from ..._core.engine.driver import Work
from ..._core.engine.executor import execute
from ..._core.engine.jobs import drive
from ..._core.engine.plan import Plan, Target
from ..._core.engine.run import Run
from ..._core.engine.task import Task
from ..._core.errors import Problems, Refused
from ..._core.schema.fields import Values
from ..addon.model import LOG_COLLECTORS, installed_addon
from ..addon.tasks import addon_works, own_addons
from ..client.api import AckApi
from ..client.connection import CONNECTION
from ..node.releases import confirm_releases, retained
from ..operations import failure_reason
from ..scope import Scope, lock_cluster, usable
from ..versions import full_version, matches, upgrade_targets
from .deletion_plan import plan_deletion
from .driver import ClusterDriver
from .fields import CLUSTER_FIELDS
from .model import (
    Cluster,
    Contents,
    cluster_by_id,
    cluster_by_name,
    confirm_gone,
    is_cluster_id,
    list_clusters,
    readers_of,
    refuse_look_alike,
)
from .plan import free_service_network, normalize, plan_creation, plan_update, target_of
from .rules_plan import NO_LOG_COLLECTOR
from .teardown import Teardown

if TYPE_CHECKING:
    from ..options import AckClusterOptions, ClusterOptions


def reference_of(wanted: ClusterOptions) -> str:
    return wanted.get("id") or wanted["name"]


def observe(scope: Scope, wanted: ClusterOptions) -> ClusterDriver:
    """Locks the cluster and sees out what earlier runs started. The driver's `seen` is None if there is no cluster."""
    api, timeout, absent = scope.api, wanted["wait_timeout"], wanted["state"] == "absent"
    lock_cluster(api, reference_of(wanted), timeout)
    scope.id = wanted.get("id", "")
    if not scope.id and (listed := cluster_by_name(api, wanted["name"])):
        scope.id = listed.id
        lock_cluster(api, listed.id, timeout)
    elif not scope.id and is_cluster_id(wanted["name"]) and (meant := cluster_by_id(api, wanted["name"])):
        raise Refused(f"name: {meant.id!r} is the ID of cluster {meant.name}, and not a name. Give it as id.")
    readers = [] if absent else readers_of(wanted)
    driver = ClusterDriver(scope, Target("cluster", reference_of(wanted), scope.id), readers=readers)
    cluster = driver.look()
    if cluster is None and absent:
        confirm_gone(api, reference_of(wanted))
    if cluster and (wanted["wait"] or (cluster.status == "deleting" and not absent)):
        cluster = drive(scope.run, driver.at_rest(deleting=absent), timeout)
    if cluster is None or (cluster.status == "deleting" and not absent):
        cluster, scope.id = None, ""
    return ClusterDriver(scope, target_of(wanted, cluster), cluster, readers)


def completed(api: AckApi, wanted: ClusterOptions, other_networks: Sequence[str] = ()) -> ClusterOptions:
    """A new cluster's options, with its whole version and a service network."""
    wanted = wanted.copy()
    if "kubernetes_version" in wanted:
        wanted["kubernetes_version"] = full_version(api, profile_of(wanted), wanted["kubernetes_version"])
    if "service_cidr" not in wanted:
        neighbours = list_clusters(api) if "vpc_id" in wanted else []
        in_vpc = (each for each in neighbours if each.settings["vpc_id"] == wanted["vpc_id"])
        settings = [_with_networks(api, each).settings for each in in_vpc]
        live = [each[name] for each in settings for name in ("service_cidr", "pod_cidr") if each[name]]
        wanted["service_cidr"] = free_service_network([wanted.get("pod_cidr", ""), *other_networks, *live])
    return wanted


def _with_networks(api: AckApi, listed: Cluster) -> Cluster:
    """A listing may lack them. A key need not be allowed to read other clusters in order to create one."""
    with api.or_warn(f"{listed} could not be read, so the chosen service_cidr may overlap its networks."):
        return cluster_by_id(api, listed.id) or listed
    return listed


def profile_of(wanted: ClusterOptions) -> str:
    return wanted.get("cluster_profile", "Serverless" if wanted.get("type") == "serverless" else "Default")


def cluster_work(driver: ClusterDriver, wanted: ClusterOptions, pools: Sequence[Work] = ()) -> Work:
    """`pools` matter only in a teardown, where they go first."""
    cluster, api = driver.seen, driver.api
    if wanted["state"] == "absent":
        contents, releasing = Contents(), not wanted.get("retain_all_resources")
        if cluster and cluster.status != "deleting":
            confirm_releases(driver.scope, cluster, None, wanted["wait_timeout"])  # their notes would go with it
            contents = driver.contents_in_detail(cluster, releasing=releasing)
        plan = plan_deletion(wanted, cluster, contents, [work.plan for work in pools])
        if cluster and plan.steps:
            driver.teardown = Teardown(api, cluster.id, wanted)
            plan = replace(plan, notes=(*plan.notes, *driver.teardown.notes()))
        return Work(plan, driver)
    if cluster is None:
        if "id" not in wanted:
            refuse_look_alike(api, wanted["name"])
        return Work(plan_creation(completed(api, wanted), api.region), driver)
    return Work(_plan_update(driver.scope, wanted, cluster), driver)


def _plan_update(scope: Scope, wanted: ClusterOptions, cluster: Cluster) -> Plan:
    api = scope.api
    if cluster.broken:  # it still takes the one change that its deletion needs
        if wanted.get("deletion_protection") is False:
            plan = plan_update(wanted, cluster, api.region)
            if plan.after == {"deletion_protection": False}:
                return plan
        raise failure_reason(api, cluster.id, cluster)
    if wanted.get("name", cluster.name) != cluster.name:
        if holder := cluster_by_name(api, wanted["name"]):
            raise Refused(f"{cluster}: name: {wanted['name']!r} is taken by {holder.id}.")
        refuse_look_alike(api, wanted["name"], cluster.id)
    if not cluster.version or matches(wanted.get("kubernetes_version", cluster.version), cluster.version):
        return plan_update(wanted, cluster, api.region)
    pools = list(scope.pools.all().values()) if wanted["allow_upgrade"] and not cluster.serverless else []
    upgrades = upgrade_targets(api, cluster.profile, cluster.version, cluster.raw)
    return plan_update(wanted, cluster, api.region, upgrades, pools)


def prerequisites(driver: ClusterDriver, work: Work | None, addons: Sequence[Work]) -> list[Work]:
    """The work on add-ons that goes before the changes to a live cluster: its audit log needs a collector."""
    if not (work and work.plan.action == "update" and dig(work.plan.after, "audit_log_config.enabled")):
        return []
    coming = [each for each in addons if each.plan.target.name in LOG_COLLECTORS and each.plan.action == "create"]
    if not (coming or any(installed_addon(driver.api, driver.id, name) for name in LOG_COLLECTORS)):
        raise Refused(f"{work.plan.target}: {NO_LOG_COLLECTOR}")
    return coming


def left_behind(driver: ClusterDriver | None, work: Work | None, machines: Sequence[str]) -> list[Values]:
    """`machines` are those that the task retains."""
    if not (driver and driver.teardown and work):
        return []
    return driver.teardown.left_behind(machines, deleted=bool(work.done))


def cluster_report(driver: ClusterDriver, work: Work | None) -> Values:
    view = work.view(driver.view()) if work else driver.view()
    return {
        "cluster": view and {"id": driver.id or None} | view,
        "task_id": driver.task_id,
        "unverified": list(work.plan.unverified) if work else [],
        "retained_instance_ids": retained(driver.api, driver.id, work) if work else [],
    }


def _manage(run: Run, options: AckClusterOptions) -> None:
    wanted, problems = normalize(options), Problems()
    driver = observe(Scope(AckApi(run, options)), wanted)
    work, addons = None, []
    try:
        with problems:
            work = cluster_work(driver, wanted)
        if driver.seen and wanted["state"] == "present":
            with problems:
                addons = addon_works(driver.scope, own_addons(wanted))
        problems.refuse()
        if driver.seen and any(each.plan.steps for each in addons):
            usable(driver.api, driver.seen, wanted["wait_timeout"])
        first = prerequisites(driver, work, addons)
        execute(run, [first, [work] if work else [], [each for each in addons if each not in first]])
    finally:
        run.result.update(cluster_report(driver, work))
        run.result["left_behind"] = left_behind(driver, work, run.result["retained_instance_ids"])


ACK_CLUSTER = Task((*CLUSTER_FIELDS, *CONNECTION), _manage)
