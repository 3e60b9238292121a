"""Live nodes as the groups that would declare them. Nothing here calls the cloud."""

from __future__ import annotations

import itertools
import json
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, cast

from ..._core.schema.declare import exported
from ..._core.schema.fields import Values
from ..._core.words import listed
from ..._kube.model import KubeNode
from ..node.model import Node
from .drift import as_in_kubernetes, live_settings
from .fields import EPC_ONLY_RAID, TEMPLATE
from .rules import way_of_buying
from .slots import bought_for, group_mark, mark_and_slot

if TYPE_CHECKING:
    from ..options import GroupOptions

_MAY_DIFFER = ("labels", "security_group_id", "purchase_time")  # among nodes that are put into one group


@dataclass(frozen=True)
class Found:
    """A node, with the options that describe it."""

    node: Node
    machine: Values  # empty if epc does not list it
    options: Values
    left_out: Sequence[str]


def found(node: Node, machine: Values, kube: KubeNode | None, project: str) -> Found:
    """`project` is the cluster's."""
    live = live_settings(node, machine)
    live["instance_type"] = machine.get("package_group") or live["instance_type"]
    if kube:
        live |= as_in_kubernetes(live, kube)
    if machine.get("private_ip") and node.name not in ("", machine["private_ip"]):
        live["node_name_mode"] = "HOST_NAME"
    if machine.get("roce_interfaces") or live.get("roce_cluster") or live.get("storage_roce_cluster"):
        live["roce_network"] = True
    # kce2 does not report how mount points are numbered. epc does, for the one entry that it knows.
    if len(live["data_disks"] or ()) < 2 and machine.get("data_mount"):
        reported = {name: value for disk in live["data_disks"] or () for name, value in disk.items() if value}
        live["data_disks"] = [machine["data_disk"] | reported]
    idle = {
        "project_id": live.get("project_id") in (project, "0"),
        "purchase_time": live["charge_type"] != "monthly" or not live["purchase_time"],
        "gpu_image_driver_id": live["series"] == "CAL",
    }
    options, left_out = exported(TEMPLATE, {name: value for name, value in live.items() if not idle.get(name)})
    for field in (each for each in TEMPLATE if each.name in options and each.kind.fields):
        blocks = options[field.name] if isinstance(options[field.name], list) else [options[field.name]]
        if any(part.required and part.name not in block for block in blocks for part in field.kind.fields):
            del options[field.name]
            left_out.append(field.name)
    if len(security_groups := sorted(machine.get("security_group_ids", []))) > 1:
        options.pop("security_group_id", None)
        options["security_group_ids"] = security_groups
    return Found(node, machine, options, left_out)


def in_groups(nodes: Sequence[Found]) -> dict[str, list[Found]]:
    """Nodes that are in no group get one for each kind, named after its model."""
    groups: dict[str, list[Found]] = {}
    kinds: dict[str, list[Found]] = {}
    for each in sorted(nodes, key=lambda each: (each.machine.get("name") or "", each.node.instance_id)):
        if each.node.group:
            groups.setdefault(each.node.group, []).append(each)
        else:
            kind = {name: value for name, value in each.options.items() if name not in _MAY_DIFFER}
            kinds.setdefault(json.dumps(kind, sort_keys=True), []).append(each)
    for alike in sorted(kinds.values(), key=len, reverse=True):
        model = "-".join(re.findall("[a-z0-9]+", alike[0].options.get("instance_type", "").lower()[:40])) or "metal"
        names = itertools.chain([model], (f"{model}-{number}" for number in itertools.count(2)))
        taken = {name.lower() for name in groups}
        groups[next(name for name in names if name not in taken)] = alike
    return dict(sorted(groups.items()))


def exported_group(
    cluster_id: str, name: str, members: Sequence[Found], own: Collection[str], gaps: list[str], *, kubernetes: bool
) -> Values:
    """`own` are the machines that are known not to be bought by a group."""
    options, differing = _shared(members)
    lacking = [f"{listed(differing)} is not exported, as the members differ in it."] if differing else []
    if left_out := sorted({path for each in members for path in each.left_out}):
        lacking.append(f"{listed(left_out)} is not exported, as Kingsoft does not report it whole.")
    if len(options.get("taints", [])) > 1 and not kubernetes:
        options |= {"taints": options["taints"][:1], "purge_taints": False}
        lacking.append("only its first taint is exported. More need a kubeconfig.")
    if "ssh_key_id" not in options:
        lacking.append("Kingsoft shows no common SSH key, and never a password. Add one before it grows or rolls.")
    if options.get("charge_type") == "monthly" and "purchase_time" not in options:
        lacking.append("Kingsoft shows no purchase_time. Add one before it buys.")
    slots = (mark_and_slot(each.machine.get("name")) for each in members)
    lacking += _choose_way_of_buying(options, any(slot and slot[0] == group_mark(cluster_id, name) for slot in slots))
    gaps += [f"group {name}: {each}" for each in lacking]

    bought = bought_for(cluster_id, name, name)
    machines = [
        each.node.instance_id
        for each in members
        if each.node.instance_id
        and (each.node.instance_id in own or not (each.node.group and bought.fullmatch(each.machine.get("name") or "")))
    ]
    return {"name": name, "count": len(members), **({"instance_ids": machines} if machines else {}), **options}


def _shared(members: Sequence[Found]) -> tuple[Values, list[str]]:
    """The options that all have, and the names of the others. A member on its way in may show little yet."""
    every = [each.options for each in members if not each.node.busy] or [each.options for each in members]
    options: Values = {}
    differing = []
    for name in dict.fromkeys(name for each in every for name in each):
        values = [each.get(name) for each in every]
        if all(value == values[0] for value in values):
            options[name] = values[0]
        elif name == "purchase_time":  # it is only for purchases, so no member is held to it
            options[name] = Counter(filter(None, values)).most_common(1)[0][0]
        elif name == "system_disk" and len({str(value) for value in values if value}) == 1:
            options[name] = next(filter(None, values))  # kce2 shows none for a machine that it did not buy
        elif name == "labels":
            common = set.intersection(*(set((labels or {}).items()) for labels in values))
            options |= {"labels": dict(sorted(common)), "purge_labels": False}
        else:
            differing.append(name)
    return options, differing


def _can_order(options: Values, way: str) -> bool:
    return not any(way_of_buying(cast("GroupOptions", options | {"buy_with": way, "state": "present", "count": 1})))


def _choose_way_of_buying(options: Values, has_slots: bool) -> Iterator[str]:
    special = [name for name, value in options.items() if not _can_order({name: value}, "kce")]
    kce_can = "system_disk" in options and options.get("raid") not in EPC_ONLY_RAID
    if kce_can and not (special or has_slots):
        return
    if _can_order(options, "epc"):
        options["buy_with"] = "epc"
    elif special:
        for name in special:
            del options[name]
        yield f"{listed(special)} is not exported, as it needs buy_with: epc, which cannot order such machines."
