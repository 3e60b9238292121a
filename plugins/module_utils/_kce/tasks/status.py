"""What is wrong with a Kingsoft cluster now: kce_status_info. The findings are the survey's."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ..._core.engine.brief import info_task
from ..._core.engine.run import Run
from ..._core.errors import Failure, NotChecked
from ..._core.schema.fields import Field
from ..._core.words import n_nodes
from ..._kube.fields import KUBECONFIG
from ..._nodes import advice
from ..._nodes.findings import Finding, Probe, not_checked
from ..._nodes.status import screen
from ..client.api import KceApi
from ..client.connection import CONNECTION
from ..client.kubernetes import connect
from ..cluster.model import require_cluster
from ..group.fields import CLUSTER
from ..group.site import Site
from ..node.model import Node
from ..repair.model import DONE, ROLL
from ..repair.notes import RepairNotes
from .survey import findings_of, repair_command, unhealthy

if TYPE_CHECKING:
    from ..options import KceStatusInfoOptions

BROKEN = ("error", "fail", "abnormal")  # Kingsoft lists no phases of a cluster, so these are parts of words


def _cluster(site: Site) -> Iterator[Finding]:
    phase = site.cluster.view()["status"] or ""
    if any(word in phase.lower() for word in BROKEN):
        yield Finding("cluster_failed", f"cluster {site.cluster.name}", f"it is in phase {phase}. See the console.")
    elif phase != "Running":
        yield not_checked("the cluster", f"its phase, {phase or 'which is not given'}, is not known to be healthy")


def _nodes(site: Site) -> Iterator[Finding]:
    by_group: dict[str | None, list[Node]] = {}
    for node in site.nodes().all:
        by_group.setdefault(node.group, []).append(node)
    for group, nodes in by_group.items():
        down = [node.view() for node in nodes if node.failed or node.ailing]
        yield from unhealthy(site, f"group {group}" if group else "nodes in no group", down)


def _down_unnoticed(site: Site) -> Iterator[Finding]:
    """kce2 may go on calling a node Running after its machine or its kubelet has stopped."""
    machines, kube = site.machines().by_id, site.kube.by_machine() if site.kube else None
    judged = ((node, node.member(machines, kube).down) for node in site.nodes().all if node.running)
    down = [node.view() | {"status": why} for node, why in judged if why]
    yield from unhealthy(site, f"cluster {site.cluster.name}", down)


def _left_outside(site: Site) -> Iterator[Finding]:
    """A reinstall takes a machine out of the cluster. If its run is cut off, only its note still shows it."""
    notes, members = RepairNotes(site, enabled=True), {node.instance_id for node in site.nodes().all}
    if notes.tags.obstacle:
        raise NotChecked(notes.tags.obstacle)
    for machine, repair in notes.read().items():
        if machine in members or repair.stage == DONE or not (host := site.machines().by_id.get(machine)):
            continue
        if repair.task == ROLL:
            command = advice.playbook_on_declaration("epc_roll", site.run, epc_roll_group=repair.group)
            way_on = "rerun the roll"
        else:
            key = {"epc_repair_ssh_key_id": host["ssh_key_id"], "epc_repair_reinstall": "true"}
            command = repair_command(site, [{"instance_id": machine}], **key) if host["ssh_key_id"] else ""
            way_on = "rerun the repair"
        detail = f"it left the cluster to be reinstalled, and is not back. Unless a run is still at work, {way_on}."
        yield Finding("unfinished_roll", f"machine {machine} ({repair.node_name})", detail, command)


def _size(site: Site) -> str:
    try:
        nodes = site.nodes().all
    except Failure:
        return "Its nodes were not checked."
    changing = sum(node.busy for node in nodes)
    running = f"kce2 calls {sum(node.running for node in nodes)} of {n_nodes(len(nodes))} Running."
    return running + f" {n_nodes(changing, 'is', 'are')} joining or leaving." * bool(changing)


_OWN = (
    Probe("the cluster", _cluster),
    Probe("nodes", _nodes, vital=True),
    Probe("machines", _down_unnoticed),
    Probe("unfinished reinstalls", _left_outside),
)


def _status(run: Run, options: KceStatusInfoOptions) -> None:
    api = KceApi(run, options)
    site = Site(api, require_cluster(api, options["cluster"]))
    if "kubeconfig" in options:
        site.kube = connect(run, options)
    if site.kube:
        site.check_kubeconfig(site.kube)
    found, cluster = findings_of(site, *_OWN), site.cluster.view()
    head = (
        f"Kingsoft cluster {cluster['name']} ({cluster['id']}) in {api.region} is {cluster['status']}, "
        f"on Kubernetes {cluster['kubernetes_version']}."
    )
    run.result.update(screen([head, _size(site)], found, _OWN), cluster_id=cluster["id"])


_KUBECONFIG = Field("kubeconfig", KUBECONFIG.kind, "With it, GPUs are counted, and nodes that are not Ready are found.")
STATUS_INFO = info_task((CLUSTER, _KUBECONFIG, *CONNECTION), _status, findings=())
