"""What the plan of kce_epc_node_set does not show. It uses the listings that the task has just read."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from typing import TYPE_CHECKING

from ..._core.documents import Document
from ..._core.engine.run import Run
from ..._core.errors import Failure
from ..._core.schema.fields import Options
from ..._core.words import listed, n_nodes, quoted
from ..._nodes import outdated
from ..._nodes.advice import playbook
from ..._nodes.findings import MOST_MENDED, MOST_NAMED, Finding, Machine, Probe, Survey, Surveyor, probe, worst_first
from ..client.api import SERVICES, KceApi, reason_of
from ..client.connection import KEYS, REGION
from ..client.kubernetes import connect
from ..cluster.model import list_clusters, no_cluster, require_cluster
from ..group.drift import advice, remedy_for
from ..group.model import unlisted
from ..group.notes import Notes
from ..group.orders import Orders
from ..group.site import Site
from ..group.slots import bought_for
from ..group.tasks import EPC_NODE_SET
from ..machine.checks import UNFIT
from ..machine.cost import running_cost
from ..machine.model import RELEASED, host_view
from ..node.index import NodeIndex
from ..node.model import Node, list_nodes
from ..order_journal import OrderJournal, Purchase
from .health import machine_findings

if TYPE_CHECKING:
    from ..options import KceEpcNodeSetOptions

RESTARTABLE = ("Error", "Disable", "powered off", "NotReady")


def _identify(run: Run, options: Options, survey: Survey) -> None:
    """Each group of a cluster may have a host of its own."""
    cluster_id, groups = run.result.get("cluster_id"), run.result.get("groups", [])
    if not cluster_id:
        return
    survey.cluster_ids = [cluster_id]
    survey.members = {node["instance_id"] for group in groups for node in group["nodes"]}
    survey.reserved = {machine for group in groups for machine in group["parked_instance_ids"]}
    survey.reserved.update(machine for wanted in options["groups"] for machine in wanted.get("spares", []))
    instance_names = {each.get("name"): each.get("instance_name") for each in options["groups"]}
    for name in (group["name"] for group in groups if group["name"]):
        survey.declares.append((f"group {name} of cluster {cluster_id}", None))
        survey.machine_names[f"group {name}"] = bought_for(cluster_id, name, instance_names.get(name) or name)


def _inspect(run: Run, options: Options, survey: Survey, whole_account: bool) -> None:
    declared = {each.get("name"): each for each in options["groups"]}
    for cluster_id in survey.cluster_ids:
        site, nodes = _site(run, options, cluster_id), NodeIndex(list_nodes(run.api, cluster_id))
        survey.findings += [*findings_of(site), *_undeclared_nodes(nodes, declared, survey.members)]
        for wanted, group in zip(options["groups"], run.result["groups"], strict=True):
            survey.findings += _of_group(site, group, rolls=wanted.get("roll_nodes", options.get("roll_nodes", False)))
            if name := group["name"]:
                survey.findings += _open_orders(site, name, declared.get(name, {}), nodes.by_group.get(name, []))
        if survey.for_report:
            _add_cost(site, survey)
    if whole_account:
        survey.machines = _machines_outside_clusters(run.api)
    if not (survey.cluster_ids or run.plans or options["state"] == "absent"):
        raise no_cluster(run.api, options["cluster"])  # or a misspelt name would be in step


def _add_cost(site: Site, survey: Survey) -> None:
    """Of the host's own groups, since several hosts may share a cluster."""
    try:
        cost = running_cost(site.api, [site.machines().by_id.get(each) for each in survey.members])
    except Failure as failure:
        survey.cost_note = reason_of(failure)
    else:
        survey.monthly_cost, survey.currency = cost.change, cost.currency


def _site(run: Run, options: Options, cluster_id: str) -> Site:
    groups = options["groups"]
    projects = [group["project_id"] for group in groups if "project_id" in group]
    site = Site(run.api, require_cluster(run.api, cluster_id), projects, groups)
    if kubeconfigs := [each["kubeconfig"] for each in (*groups, options) if "kubeconfig" in each]:
        site.kube = connect(run, {**options, "kubeconfig": kubeconfigs[0]})
    return site


def findings_of(site: Site, *more: Probe[Site]) -> list[Finding]:
    """Those that need no declaration."""
    return probe([*PROBES, *more], site, lambda action: f"{SERVICES[action]}:{action}")


def _converge_and_probe(run: Run, options: KceEpcNodeSetOptions) -> None:
    EPC_NODE_SET.perform(run, options)
    cluster_id = run.result["cluster_id"]
    found = findings_of(_site(run, options, cluster_id)) if cluster_id else []
    run.result["findings"] = [asdict(each) for each in worst_first(found)]


def _of_group(site: Site, group: Document, *, rolls: bool) -> Iterator[Finding]:
    subject = f"group {group['name']}" if group["name"] else "your own machines"
    differing = dict.fromkeys(option for node in group["outdated_nodes"] for option in node["differs"])
    pending = rolls and site.run.wrote_at is None and group["changed"]  # the plan has them already
    later = rolls and "replace" not in map(remedy_for, differing)
    how = "A later run rolls them." if later else advice(differing)
    for finding in () if pending else outdated.findings(subject, group, how):
        yield from (finding, replace(finding, kind="bare_metal_drift"))  # programs may look for either
    yield from unhealthy(site, subject, [node for node in group["nodes"] if node["status"] != "Running"])


def unhealthy(site: Site, subject: str, nodes: Sequence[Document]) -> Iterator[Finding]:
    """A node that failed to join needs a reinstall. Any other is restarted first, which loses no data."""
    failed = [node for node in nodes if node["status"] == "CreateFailed"]
    if failed:
        keys = set()
        with suppress(Failure):
            keys = {site.machines().by_id.get(node["instance_id"], {}).get("ssh_key_id") for node in failed}
        key = keys.pop() if len(keys) == 1 else None
        command = repair_command(site, failed, epc_repair_reinstall="true", epc_repair_ssh_key_id=key) if key else ""
        yield Finding("unhealthy_nodes", subject, f"{_not_running(failed)} Reinstall or swap them.", command)
    if others := [node for node in nodes if node["status"] != "CreateFailed"]:
        command = repair_command(site, [node for node in others if _may_restart(site, node)], epc_drain="false")
        effect = " The command restarts them, without a drain." if command else ""
        yield Finding("unhealthy_nodes", subject, _not_running(others) + effect, command)


def _may_restart(site: Site, node: Document) -> bool:
    with suppress(Failure):
        if site.machines().by_id.get(node["instance_id"], {}).get("status") in UNFIT:
            return False
    return node["status"] in RESTARTABLE


def _not_running(nodes: Sequence[Document]) -> str:
    named = listed([f"{node['instance_id'] or node['id']} ({node['status']})" for node in nodes], MOST_NAMED)
    why = next((f" Kingsoft says: {quoted(node['message'])}." for node in nodes if node["message"]), "")
    return f"{n_nodes(len(nodes), 'does', 'do')} not run: {named}.{why}"


def repair_command(site: Site, nodes: Sequence[Document], **how: str) -> str:
    machines = ",".join([node["instance_id"] for node in nodes if node["instance_id"]][:MOST_MENDED])
    where = {"epc_cluster": site.cluster.id, "epc_repair_nodes": machines}
    return playbook("epc_repair", site.api, **where, **how) if machines else ""


def _undeclared_nodes(index: NodeIndex, declared: Mapping[str | None, Options], members: set[str]) -> Iterator[Finding]:
    """Nodes without a group's label were not made by this collection, or were joined without a name."""
    for name, nodes in index.by_group.items():
        if machines := [each for each in unlisted(nodes, declared.get(name)) if each not in members]:
            yield Finding("undeclared_nodes", f"group {name}", f"no variable declares {listed(machines)}.")


def _open_orders(site: Site, group: str, wanted: Options, members: list[Node]) -> Iterator[Finding]:
    notes = Notes(site, group, enabled=wanted.get("cloud_notes", True))
    for order in Orders(notes).awaited(members, wanted.get("forget_order")):
        detail = f"{order.id} for {order.count} machines was placed at {order.placed}, and is not settled."
        yield Finding("unfinished_order", f"group {group}", detail)
    if OrderJournal(site.run, Purchase, site.cluster.id, group).order:
        yield Finding("unfinished_order", f"group {group}", "a purchase through epc is not settled.")


def _machines_outside_clusters(api: KceApi) -> list[Machine]:
    """Whether a machine names its cluster is unverified, so the nodes of every cluster are read too."""
    clusters = list_clusters(api)
    hosts = map(host_view, api.hosts({}, [project for cluster in clusters for project in cluster.projects]))
    loose = [host for host in hosts if not host["cluster_id"] and host["status"] != RELEASED]
    members = {node.instance_id for cluster in clusters if loose for node in list_nodes(api, cluster.id)}
    return [
        Machine(api.region, host["id"], host["name"], host["instance_type"], host["status"])
        for host in loose
        if host["id"] not in members
    ]


PROBES: list[Probe[Site]] = [Probe("the health of machines", machine_findings)]
PROBED_NODE_SET = replace(EPC_NODE_SET, perform=_converge_and_probe)
SURVEYOR = Surveyor(EPC_NODE_SET, KEYS[0].value, REGION, _identify, _inspect)
