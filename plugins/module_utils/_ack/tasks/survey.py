"""What the plan of ack_stack does not show. It uses the listings that the task has just read."""

from __future__ import annotations

from collections.abc import Iterator

from ..._core.engine.run import Run
from ..._core.schema.fields import Options
from ..._core.words import n_nodes
from ..._nodes import advice
from ..._nodes.findings import Finding, Probe, Survey, Surveyor, probe
from ..addon.model import installed_addons
from ..client.connection import ECS_ROLE, KEYS, PROFILE, REGION, ROLE_ARN
from ..client.profiles import refuse_two_regions
from ..cluster.model import cluster_by_id
from ..incidents.addons import broken_addons
from ..incidents.operations import troubled_tasks
from ..incidents.pools import cluster_state, sick_pools
from ..node.outdated_findings import outdated_nodes, roll_command
from ..pool.markers import REPLACES, marker
from ..pool.model import Pool
from ..roll.model import ROLLING
from ..site import Site
from ..upgrade.notices import expiring_version, outdated_addons
from ..versions import minor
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


def _of_pools(site: Site) -> Iterator[Finding]:
    for pool in site.pools:
        yield from _of_pool(site, pool)


def _of_pool(site: Site, pool: Pool) -> Iterator[Finding]:
    cluster, subject = site.cluster, str(pool.target)
    if marker(pool, REPLACES):
        yield Finding("unfinished_replacement", subject, "it is replacing another pool. Rerun role ack_replace_pool.")
    elif site.declared is not None and pool.id not in site.declared:
        yield Finding("undeclared_pool", subject, f"it has {n_nodes(pool.node_count)}, and no variable declares it.")
    if marker(pool, ROLLING):
        detail = (
            f"its roll is not finished, and you pay for any extra ones among its {n_nodes(pool.node_count)}. "
            "Unless a run is still at work, resume it. If the new nodes are at fault, roll with the old values instead."
        )
        yield Finding("unfinished_roll", subject, detail, _resumption(site, pool), "notice" if pool.busy else "drift")
    if pool.version and cluster.version and minor(pool.version) != minor(cluster.version):
        detail = f"its nodes run {pool.version}, and the control plane {cluster.version}."
        command = advice.module("ack_node_pool_upgrade", site.api, cluster=cluster.id, name=pool.id)
        yield Finding("version_skew", subject, detail, command)


def _resumption(site: Site, pool: Pool) -> str:
    """By the declaration if there is one, which has the pace and the health URLs."""
    declared = pool.id in (site.declared or ()) and "template" not in site.api.options
    by_file = declared and advice.playbook_on_declaration("ack_roll", site.api.run, ack_roll_node_pool=pool.name)
    return by_file or roll_command(site, pool, pool.settings["image_id"])


def _tasks_unless_at_rest(site: Site) -> Iterator[Finding]:
    """A fleet spends no call on this for a cluster that shows no sign of an operation."""
    if any(each.status != each.READY for each in (site.cluster, *site.pools)):
        yield from troubled_tasks(site)


def _addons_unless_active(site: Site) -> Iterator[Finding]:
    if any(addon.status != addon.READY for addon in (installed_addons(site.api, site.cluster.id) or {}).values()):
        yield from broken_addons(site)


PROBES: list[Probe[Site]] = [
    Probe("the cluster", cluster_state),
    Probe("node pools", _of_pools),
    Probe("outdated nodes", outdated_nodes),
    Probe("nodes", sick_pools, vital=True),
]
# These take further calls. The playbook `status` makes them all.
_NOTICES = [Probe("the end of support", expiring_version), Probe("add-on versions", outdated_addons)]
DEEPER = [Probe("tasks", troubled_tasks, vital=True), Probe("add-ons", broken_addons, vital=True), *_NOTICES]
_ON_A_SIGN = [Probe("tasks", _tasks_unless_at_rest)]
_FOR_A_REPORT = [Probe("add-ons", _addons_unless_active), *_NOTICES]
SURVEYOR = Surveyor(STACK, _account, REGION, _identify, _inspect)
