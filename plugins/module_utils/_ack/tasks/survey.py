"""What the plan of ack_stack does not show. It uses the listings that the task has just read."""

from __future__ import annotations

from collections.abc import Iterator

from ..._core.engine.run import Run
from ..._core.schema.fields import Options
from ..._nodes.findings import Finding, Probe, Survey, Surveyor, probe
from ..addon.model import installed_addons
from ..client.connection import ECS_ROLE, KEYS, PROFILE, REGION, ROLE_ARN
from ..client.profiles import refuse_two_regions
from ..cluster.model import cluster_by_id
from ..incidents.addons import broken_addons
from ..incidents.operations import troubled_tasks
from ..incidents.pools import cluster_state, sick_pools
from ..incidents.unfinished import pools_out_of_step
from ..node.outdated_findings import outdated_nodes
from ..site import Site
from ..upgrade.notices import expiring_version, outdated_addons
from .holdings import add_holdings
from .stacks import STACK


def _account(options: Options) -> object:
    refuse_two_regions(options)
    return tuple(setting.value(options) for setting in (KEYS[0], PROFILE, ROLE_ARN, ECS_ROLE))


def _identify(run: Run, options: Options, survey: Survey) -> None:
    survey.cluster_ids = [cluster["id"] for cluster in run.result.get("clusters", []) if cluster["id"]]
    survey.declares = [(f"cluster {each}", None) for each in survey.cluster_ids]
    if not survey.cluster_ids and (name := options.get("cluster", {}).get("name")):
        survey.declares = [(f"cluster {name}", (_account(options), run.account.region))]


def _inspect(run: Run, _options: Options, survey: Survey, _whole_account: bool) -> None:
    knows_all_pools = "plan" in run.result  # a task may fail before that
    declared = {pool["id"]: pool for pool in run.result.get("node_pools", [])} if knows_all_pools else None
    for cluster_id in survey.cluster_ids:
        if cluster := cluster_by_id(run.api, cluster_id):
            site = Site(run.api, cluster, declared)
            survey.findings += findings_of(site, *_ON_A_SIGN, *(_FOR_A_REPORT if survey.for_report else ()))
            if survey.for_report:
                add_holdings(site, survey)


def findings_of(site: Site, *more: Probe[Site]) -> list[Finding]:
    return probe([*PROBES, *more], site, "cs:{}".format)


def _tasks_unless_at_rest(site: Site) -> Iterator[Finding]:
    """A fleet spends no call on this for a cluster that shows no sign of an operation."""
    if any(each.status != each.READY for each in (site.cluster, *site.pools)):
        yield from troubled_tasks(site)


def _addons_unless_active(site: Site) -> Iterator[Finding]:
    if any(addon.status != addon.READY for addon in (installed_addons(site.api, site.cluster.id) or {}).values()):
        yield from broken_addons(site)


PROBES: list[Probe[Site]] = [
    Probe("the cluster", cluster_state),
    Probe("node pools", pools_out_of_step),
    Probe("outdated nodes", outdated_nodes),
    Probe("nodes", sick_pools, vital=True),
]
# These take further calls. The playbook `status` makes them all.
_NOTICES = [Probe("the end of support", expiring_version), Probe("add-on versions", outdated_addons)]
DEEPER = [Probe("tasks", troubled_tasks, vital=True), Probe("add-ons", broken_addons, vital=True), *_NOTICES]
_ON_A_SIGN = [Probe("tasks", _tasks_unless_at_rest)]
_FOR_A_REPORT = [Probe("add-ons", _addons_unless_active), *_NOTICES]
SURVEYOR = Surveyor(STACK, _account, REGION, _identify, _inspect)
