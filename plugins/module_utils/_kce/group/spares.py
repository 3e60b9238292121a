"""The machines that a group takes before it buys: its `spares`, and then those that it kept earlier."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace

from ..._core.errors import Problems
from ..._core.schema.fields import Values, by_name
from ..cluster.network import vpc_of
from ..machine.checks import in_other_clusters
from ..machine.health import OF_PAYMENT, Examination
from ..machine.model import CHANGING, RUNNING, STOPPED
from .fields import TEMPLATE
from .model import Group
from .notes import KEPT, PARKED, RIGHTS, SWAPPED

# What a reinstall does not change, and the work of a member depends on.
_MUST_FIT = (
    "instance_type",
    "availability_zone",
    "raid",
    "nvme_disks",
    "network_interface_mode",
    "roce_cluster",
    "storage_roce_cluster",
)
_KINDS = {name: each.kind for name, each in by_name(TEMPLATE).items()}


@dataclass(frozen=True)
class Reserve:
    ready: list[str] = field(default_factory=list)  # in the order in which every controller takes them
    blocked: dict[str, str] = field(default_factory=dict)  # why a spare cannot join. Nothing is bought in its place
    passed_over: dict[str, str] = field(default_factory=dict)  # why another machine is not taken


def outside(group: Group) -> list[str]:
    """Its spares and kept machines, less those that are members or that it must leave alone."""
    wanted, spares = group.wanted, group.wanted.get("spares", [])
    kept = group.notes.read(KEPT) - group.releases.read() - set(spares)
    barred = {*wanted.get("ignore_instance_ids", []), *(node.instance_id for node in group.members if not node.leaving)}
    return [machine for machine in (*spares, *sorted(kept)) if machine not in barred]


def find_reserve(group: Group, taken_back: Collection[str]) -> Reserve:
    """Refuses a spare that can never serve."""
    reserve, problems, spares = Reserve(), Problems(), group.wanted.get("spares", [])
    parked = group.ledger.machines(PARKED) - set(taken_back)
    gone = {*group.ledger.machines(SWAPPED), *group.wanted.get("replace", [])}
    for machine in (each for each in outside(group) if each not in group.pending_ids):
        host, is_spare = group.machines.get(machine), machine in spares
        if host is None:
            if is_spare and not group.sees_machines:
                reserve.blocked[machine] = "cannot be checked without the right epc:DescribeEpcs"
            elif is_spare and machine not in gone:
                problems.add(
                    f"{group.target}: spares: {machine} is no machine in {group.site.api.region}. "
                    "Give a machine's ID. If it is in another project, set project_ids."
                )
        elif reason := _not_for_it(group, machine, parked):
            reserve.passed_over[machine] = reason
        elif misfit := " and ".join(_misfits(group, host)):
            reserve.passed_over[machine] = f"does not fit: {misfit}"
            if is_spare:
                problems.add(f"{group.target}: spares: {machine} does not fit: {misfit}. Take it off the list.")
        elif reason := _obstacle(group, host):
            (reserve.blocked if is_spare else reserve.passed_over)[machine] = reason
        else:
            reserve.ready.append(machine)
    problems.refuse()
    # One that names the cluster already is on its way in, by another controller's run.
    reserve.ready.sort(key=lambda machine: group.machines[machine]["cluster_id"] is None)
    return reserve


def _not_for_it(group: Group, machine: str, parked: Collection[str]) -> str:
    node, claimant = group.site.nodes().by_machine.get(machine), group.site.claims.get(machine, group.name)
    if machine in group.wanted.get("replace", []):
        return "is in replace"
    if node and node.group not in (None, group.name):
        return f"is a member of group {node.group}"
    if claimant != group.name:
        return f"goes to group {claimant}".strip()
    if machine in parked:
        return "is parked for repair. Once it is mended, take it back with the playbook epc_swap and epc_swap_repaired"
    return ""


def _misfits(group: Group, host: Values) -> Iterator[str]:
    """A group that declares no model has those of its members."""
    declared: Values = dict(group.wanted)
    for name in _MUST_FIT if host["id"] in declared.get("spares", []) else (*_MUST_FIT, "subnet_id", "project_id"):
        if name in declared and host[name] and not _KINDS[name].same(declared[name], host[name]):
            yield f"its {name} is {host[name]}, and the group's is {declared[name]}"
    if declared.get("roce_network") and not (host["roce_interfaces"] or host["roce_cluster"]):
        yield "epc shows no RoCE network on it"
    models = {group.machines.get(node.instance_id, {}).get("instance_type") or "" for node in group.members} - {""}
    if "instance_type" not in declared and models and host["instance_type"] not in (None, *models):
        yield f"its instance_type is {host['instance_type']}, and the members are {', '.join(sorted(models))}"


def _obstacle(group: Group, host: Values) -> str:
    if node := group.site.nodes().by_machine.get(host["id"]):
        return f"is {node} already"
    if host["cluster_id"] not in (None, group.site.cluster.id):
        return f"is in another cluster, {host['cluster_id']}"
    if host["status"] not in (RUNNING, STOPPED, *CHANGING):
        return f"is {host['status']}"
    if group.notes.obstacle:
        return f"may be parked for repair, as the notes cannot be read. Allow {RIGHTS}, or set cloud_notes: false"
    return ""


def vetted(group: Group, reserve: Reserve) -> Reserve:
    """After the reads that are worth making only when one of the machines is to be taken."""
    api, cluster, reasons = group.site.api, group.site.cluster, {}
    (elsewhere, unread), vpc = in_other_clusters(api, cluster), vpc_of(api, cluster)
    health = Examination(api, {machine: group.machines[machine] for machine in reserve.ready}).result()
    faults = {each.machine: each.detail for each in health.problems if each.kind not in OF_PAYMENT}
    for machine in reserve.ready:
        host = group.machines[machine]
        if machine in elsewhere:
            reasons[machine] = f"is in another cluster, {elsewhere[machine]}"
        elif vpc and host["vpc_id"] not in (None, vpc):
            reasons[machine] = f"is in {host['vpc_id']}, and the cluster is in {vpc}"
        elif machine in faults and not host["cluster_id"]:
            reasons[machine] = faults[machine]
        elif unread and host["status"] != STOPPED and not host["cluster_id"]:
            reasons[machine] = "runs, and may be a node of a cluster that cannot be read. If it is not, power it off"
    spares = {machine: reason for machine, reason in reasons.items() if machine in group.wanted.get("spares", [])}
    return replace(
        reserve,
        ready=[machine for machine in reserve.ready if machine not in reasons],
        blocked=reserve.blocked | spares,
        passed_over=reserve.passed_over | {machine: reasons[machine] for machine in reasons.keys() - spares.keys()},
    )
