"""Where members are not what a group's options describe, as far as kce2 and epc show it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from ..._core.schema.compare import Difference, compare, unreadable
from ..._core.schema.fields import Change, Values, by_name
from ..._kube.labels import ours
from ..._kube.model import KubeNode
from ..._nodes.outdated import HOW_TO_ROLL, Comparison, Mismatch, OutdatedNode, Remedy
from ..node.model import Node
from .fields import GROUP_LABEL, TEMPLATE

if TYPE_CHECKING:
    from ..options import GroupOptions

IN_KUBERNETES = ("labels", "taints")
DRIVER, SECURITY_GROUP = "gpu_image_driver_id", "security_group_id"
# kce2 may only repeat what a node was joined with. epc knows the machine itself, under these names.
_ON_MACHINE = {
    **{name: name for name in ("image_id", "ssh_key_id", "raid", "network_interface_mode", "charge_type")},
    **{name: name for name in ("instance_type", "availability_zone", "subnet_id")},
    **{name: name for name in ("project_id", "roce_cluster", "storage_roce_cluster", "nvme_disks")},
    DRIVER: "gpu_driver",
}
_OF_THE_PURCHASE = ("instance_name", "purchase_time")  # they say nothing of a running node
_CHANGES = dict.fromkeys(_ON_MACHINE, Change.NEVER) | dict.fromkeys(_OF_THE_PURCHASE, Change.UNREADABLE)
_COMPARED = tuple(replace(field, change=_CHANGES.get(field.name, field.change)) for field in TEMPLATE)
_KINDS = {name: field.kind for name, field in by_name(TEMPLATE).items()}
_BY_REINSTALL = (
    *("image_id", DRIVER, "ssh_key_id", "series", "bond_name", "data_disks"),
    *("pre_user_script", "post_user_script"),
)
_FREE_FOR_SPARES = ("subnet_id", "charge_type", "project_id")  # they were bought on their own terms

Machines = Mapping[str, Values]


def live_settings(node: Node, machine: Values) -> Values:
    reported = {name: _KINDS[name].decode(machine[key]) for name, key in _ON_MACHINE.items() if machine.get(key)}
    if (groups := machine.get("security_group_ids")) and node.settings[SECURITY_GROUP] not in groups:
        reported[SECURITY_GROUP] = groups[0]
    return node.settings | reported


def as_in_kubernetes(reported: Values, kube: KubeNode) -> Values:
    """Kingsoft may go on reporting the labels and taints of the join. Those that others set since are left out."""
    live, owned = kube.labels, ours(kube)
    labels = {key: live.get(key, value) for key, value in reported["labels"].items() if key in (*live, GROUP_LABEL)}
    held = [(taint.get("key"), taint.get("value", ""), taint.get("effect")) for taint in kube.taints]
    taints = [each for each in reported["taints"] if (each["key"], each["value"], each["effect"]) in held]
    taints += [each for each in owned["taints"] if each not in taints]
    return {"labels": labels | owned["labels"], "taints": taints}


def _compared(wanted: GroupOptions, node: Node, machines: Machines) -> list[Difference]:
    machine = machines.get(node.instance_id, {})
    free = list(_FREE_FOR_SPARES) if node.instance_id in wanted.get("spares", []) else []
    if wanted.get("security_group_id") in machine.get("security_group_ids", []):
        free.append(SECURITY_GROUP)  # it may be in others too
    return [each for each in compare(_COMPARED, wanted, live_settings(node, machine)) if each.option not in free]


def _hidden(difference: Difference) -> bool:
    """Whether the cloud left the value unset. A script, a label or a taint that is missing is a real difference."""
    of_hardware = difference.outermost.wire.startswith("BasicSetting") or difference.option in _ON_MACHINE
    return not difference.live and of_hardware


def _judged_by_kubernetes(wanted: GroupOptions, difference: Difference) -> bool:
    """With a kubeconfig, labels and taints are held against Kubernetes, since kce2 may report those of the order."""
    return "kubeconfig" in wanted and difference.option in IN_KUBERNETES


def differences(wanted: GroupOptions, node: Node, machines: Machines) -> list[Difference]:
    found = _compared(wanted, node, machines)
    return [each for each in found if not (_hidden(each) or _judged_by_kubernetes(wanted, each))]


def unverified(wanted: GroupOptions, members: Sequence[Node], machines: Machines) -> list[str]:
    running = [node for node in members if node.running]
    hidden = {each.path for node in running for each in _compared(wanted, node, machines) if _hidden(each)}
    return [*unreadable(_COMPARED if running else TEMPLATE, wanted), *sorted(hidden)]


def remedy_for(path: str) -> Remedy:
    option = path.partition(".")[0]
    if option in (*IN_KUBERNETES, SECURITY_GROUP, "name"):
        return "in_place"
    return "reinstall" if option in _BY_REINSTALL else "replace"


def compare_members(wanted: GroupOptions, members: Sequence[Node], machines: Machines) -> Comparison:
    """Nodes that are on their way in or out are not judged."""
    settled = [node for node in members if node.instance_id and not node.busy]
    never_shown = unreadable(_COMPARED, wanted) if settled else []
    unknown = {path: "Kingsoft does not report it" for path in never_shown if path not in _OF_THE_PURCHASE}
    outdated = []
    for node in settled:
        differs, machine = {}, machines.get(node.instance_id)
        for each in _compared(wanted, node, machines):
            # If neither the order nor the machine names a driver, Kingsoft installed none.
            if _hidden(each) and not (machine and each.option == DRIVER):
                unknown.setdefault(each.path, _why_unknown(machine))
            elif not _judged_by_kubernetes(wanted, each):
                differs[each.path] = Mismatch(*each.field.kind.contrast(each.live, each.wanted), remedy_for(each.path))
        for name in sorted(_ON_MACHINE.keys() & wanted.keys() - differs.keys()):
            if not (machine and machine.get(_ON_MACHINE[name])):
                unknown.setdefault(name, _why_unknown(machine))
        if node.group != wanted.get("name", node.group):
            differs["name"] = Mismatch(node.group, wanted["name"], remedy_for("name"))
        if differs:
            outdated.append(OutdatedNode(node.name, node.instance_id, differs))
    return Comparison(outdated, unknown)


def _why_unknown(machine: Values | None) -> str:
    if machine:
        return "Kingsoft does not report it"
    return "epc does not list the machine; allow epc:DescribeEpcs, and set project_ids if it is in another project"


def other_software(wanted: GroupOptions, machine: Values) -> list[str]:
    """The options in which a machine is known to be outdated if it joins without a reinstall."""
    live = {name: machine.get(_ON_MACHINE[name]) for name in ("image_id", DRIVER, "ssh_key_id")}
    return [name for name, value in live.items() if value and dict(wanted).get(name, value) != value]


def as_drift(comparison: Comparison, members: Sequence[Node]) -> list[Values]:
    """The outdated nodes in the form of the return value `drift`."""
    node_ids = {node.instance_id: node.id for node in members}
    return [
        {"id": node_ids[node.instance_id], "instance_id": node.instance_id, "differences": node.view()["differs"]}
        for node in comparison.outdated
    ]


def advice(paths: Iterable[str]) -> str:
    """How to mend differences in these options."""
    remedies = {path: remedy_for(path) for path in paths}
    if hardware := [path for path, remedy in remedies.items() if remedy == "replace"]:
        return (
            f"Only a new machine mends {', '.join(hardware)}. To swap them for new ones, set roll_nodes: true, "
            "rollout.max_surge and delete_instances. Or correct the declaration."
        )
    if remedies.keys() - {*IN_KUBERNETES, "name"}:
        return HOW_TO_ROLL
    if "name" in remedies:
        return "Kingsoft cannot relabel a node, and no machine is wiped for that. Declare them under their old name."
    return "Give kubeconfig, and a rerun sets that in place."


def in_one_line(comparison: Comparison) -> list[str]:
    return comparison.notes(advice(path for node in comparison.outdated for path in node.differs))
