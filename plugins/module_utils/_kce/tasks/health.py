"""The health of machines: as the task kce_epc_health_info returns it, and as findings."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ..._core.engine.brief import info_task
from ..._core.engine.run import Run
from ..._core.errors import Failure, Refused
from ..._core.schema.fields import Field, Values
from ..._core.schema.scalars import BOOL, TEXT
from ..._core.words import listed
from ..._kube.fields import KUBECONFIG
from ..._nodes import advice
from ..._nodes.findings import Finding, FindingKind, not_checked
from ..client.api import KceApi
from ..client.connection import CONNECTION
from ..client.kubernetes import connect
from ..cluster.model import require_cluster
from ..group.ledger import Ledger
from ..group.notes import PARKED, SPARE, Notes
from ..group.site import Site
from ..machine.health import OF_PAYMENT, Examination, Gap, Problem
from ..machine.model import RELEASED, host_view, machine_label
from ..machine.subscriptions import is_subscribed
from ..node.model import Node
from .info import MACHINES, refuse_null_ids

if TYPE_CHECKING:
    from ..options import KceEpcHealthInfoOptions

MOST_NAMED = 10


def _bare_metal(site: Site) -> dict[str, Node]:
    """By machine."""
    nodes = site.nodes().by_machine.items()
    return {key: node for key, node in nodes if node.bare_metal and not node.leaving}


def _unlisted(machines: list[str]) -> list[Gap]:
    reason = "epc does not list them. If they are in another project, set project_ids"
    return [Gap("machines", reason, machines)] if machines else []


def _about(gap: Gap) -> str:
    return f"{gap.part} of {listed(gap.machines, MOST_NAMED)}"


def _reserves(site: Site) -> tuple[list[str], str]:
    """The cluster's spares and parked machines, and why some may be missing."""
    notes = Notes(site, "", enabled=site.has_notes)
    ledger, declared = Ledger(notes), {each for group in site.declared for each in group.get("spares", [])}
    try:
        ledger.read()
    except Failure as failure:
        return sorted(declared), str(failure)
    return sorted(declared | ledger.machines(SPARE) | ledger.machines(PARKED)), notes.obstacle


def machine_findings(site: Site) -> Iterator[Finding]:
    nodes, (reserves, obstacle) = _bare_metal(site), _reserves(site)
    held = site.machines().by_id if nodes or reserves else {}
    machines = {key: held[key] for key in (*nodes, *reserves) if key in held}
    if obstacle:
        yield not_checked("spares and parked machines", obstacle)
    health = Examination(site.api, machines, nodes, site.kube).result()
    for problem in health.problems:
        # A parked machine is known to be broken, and a spare is judged as it joins.
        if problem.machine in nodes or problem.kind in OF_PAYMENT:
            yield _finding(site, machines[problem.machine], nodes.get(problem.machine), problem)
    for gap in (*_unlisted([key for key in nodes if key not in held]), *health.gaps):
        yield not_checked(_about(gap), gap.reason)


def _finding(site: Site, machine: Values, node: Node | None, problem: Problem) -> Finding:
    key, what = machine["id"], f"it {problem.detail}."
    subject = f"machine {key} ({machine_label(machine, node.name if node else '')})"
    if problem.kind == "machine_locked":
        remedy = "Renew it or pay the arrears in Kingsoft's console, before it is released. No API call does that."
        return Finding("machine_locked", subject, f"{what} {remedy}")
    if problem.kind != "expires_soon":
        # A swap needs the group's declaration, and a kubeconfig to drain.
        swap = advice.playbook_on_declaration("epc_swap", site.run, epc_swap_nodes=key) if site.kube else ""
        remedy = "A swap takes a spare, or else buys a machine."
        if not swap:
            remedy += f" Give the playbook epc_swap your groups, epc_kubeconfig and epc_swap_nodes={key}."
        kind: FindingKind = "gpu_missing" if problem.kind == "gpu_missing" else "hardware_alarm"
        return Finding(kind, subject, f"{what} {remedy}", swap)
    if machine["auto_release"] or not is_subscribed(machine):
        return Finding("expires_soon", subject, f"{what} To keep it, change that in Kingsoft's console.")
    command = advice.module("kce_epc_host", site.api, instance_ids=key, auto_renew="true")
    return Finding("expires_soon", subject, f"{what} Set auto_renew: true on its group, or use the command.", command)


def _selected(site: Site | None, api: KceApi, options: KceEpcHealthInfoOptions) -> tuple[list[str], dict[str, Values]]:
    """The machines that are asked for, and those that epc lists."""
    if site is None:
        held = {host["id"]: host for host in map(host_view, api.hosts({})) if host["status"] != RELEASED}
        return options.get("instance_ids", list(held)), held
    nodes, group = _bare_metal(site), options.get("group")
    if group and group not in site.nodes().by_group:
        known = listed(sorted(site.nodes().by_group)) or "none"
        raise Refused(f"group: cluster {site.cluster.name} has no group {group}. Its groups are: {known}.")
    members = [key for key, node in nodes.items() if group in (None, node.group)]
    return options.get("instance_ids", members), site.machines().by_id


def _health(run: Run, options: KceEpcHealthInfoOptions) -> None:
    refuse_null_ids(options)
    if "cluster" not in options and (needy := [name for name in ("group", "kubeconfig") if name in options]):
        raise Refused(f"{needy[0]}: needs cluster.")
    if "group" in options and "instance_ids" in options:
        raise Refused("group and instance_ids cannot both be given. Give one of them.")
    api, kube = KceApi(run, options), connect(run, options)
    site = Site(api, require_cluster(api, options["cluster"])) if "cluster" in options else None
    asked, held = _selected(site, api, options)
    machines = {key: held[key] for key in asked if key in held}
    nodes = _bare_metal(site) if site else {}
    in_clusters = {key for key, machine in machines.items() if machine["cluster_id"] or key in nodes}
    health = Examination(api, machines, in_clusters, kube).result(sensors=options.get("sensors", False))
    gaps = [*_unlisted([key for key in asked if key not in held]), *health.gaps]
    views = {key: _view(key, held.get(key, {}), nodes.get(key)) for key in asked}
    for key in {key for gap in gaps for key in gap.machines}:
        views[key]["health"] = "not_checked"
    for problem in health.problems:
        views[problem.machine]["health"] = "unhealthy"
        views[problem.machine]["problems"].append({"kind": problem.kind, "detail": problem.detail})
    run.result["machines"] = list(views.values())
    run.result["not_checked"] = [f"{_about(gap)}: {gap.reason}" for gap in gaps]


def _view(key: str, machine: Values, node: Node | None) -> Values:
    facts = ("name", "status", "instance_type", "private_ip", "serial_number", "gpu_count", "expires")
    return {
        "id": key,
        **{name: machine.get(name) for name in facts},
        "node": node.name if node else None,
        "group": node.group if node else None,
        "health": "healthy",
        "problems": [],
    }


EPC_HEALTH_INFO = info_task(
    (
        Field("cluster", TEXT, "The name or ID of the cluster whose machines to check. When omitted, the region's."),
        Field("group", TEXT, "Only the machines of this group."),
        MACHINES,
        Field("kubeconfig", KUBECONFIG.kind, "The cluster's kubeconfig. Without it GPUs are not counted."),
        Field(
            "sensors", BOOL, "Whether to read the sensors too, with one call for each machine. V(false) when omitted."
        ),
        *CONNECTION,
    ),
    _health,
    machines=("name", "health", "node", "group", "id", "problems"),
)
