"""The reads that depend on a group's moves: those that can refuse them, and those that the plan shows."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from ..._core.errors import Refused
from ..._core.schema.fields import Options
from ..._core.words import listed, n_nodes
from ..._kube.api import KubeApi
from ..._kube.drain import preview_drain
from ..._kube.fields import drain_rules
from ..._kube.labels import Relabel, preview_relabel
from ..._kube.nodes import left_cordoned
from ..client.probing import check_removable, settle_encoding
from .fields import INSTANCE_TYPE
from .ledger import cannot_note_swap
from .model import REMOVAL, Group
from .moves import Holdings, Moves
from .notes import KEPT, RIGHTS
from .observe import strays, unmatched_references
from .orders import cannot_note
from .slots import group_mark, mark_and_slot


def gather_facts(group: Group, held: Holdings, moves: Moves) -> Facts:
    site, wanted, nodes = group.site, group.wanted, group.site.nodes()
    if mistakes := list(nodes.mistaken_ids(wanted.get("instance_ids", []))):
        raise Refused(*mistakes)
    warnings = list(unmatched_references(group, held))
    names = {name: node.instance_id or node.id for name, node in group.named_for_swap.items()}
    if names and not group.notes.usable:
        machines = ", ".join(f"{machine} for {name}" for name, machine in names.items())
        raise Refused(
            f"{group.target}: replace: a later node may get the same name, and only a note in the cloud tells the two "
            f"apart. Give the ID instead ({machines}); or leave cloud_notes on, and allow {RIGHTS}."
        )
    if moves.order and group.notes.obstacle:
        raise Refused(f"{group.target}: {cannot_note(group.notes.obstacle)}")
    if group.notes.obstacle and any(
        node.id in held.to_replace and node.instance_id in held.own for node in moves.remove
    ):
        raise Refused(f"{group.target}: {cannot_note_swap(group.notes.obstacle)}")
    warnings += _like_nodes_in_no_group(group) if moves.bought else []
    if moves.added or moves.remove:
        settle_encoding(site.api, site.cluster.id, nodes.by_id)
        check_removable(site.api, site.cluster.id, {node.id: node.instance_id for node in moves.remove})
    if wanted["state"] == "absent" and group.by_count and "subnet_id" in wanted and group.sees_machines:
        group.unjoined = [host["id"] for host in strays(group)]
    if group.sees_machines and group.notes.usable:
        group.notes.drop(KEPT, group.notes.read(KEPT) - held.machines.keys())
    facts = Facts(
        site.api.region,
        site.cluster.id,
        _fixed_names(group, held, moves),
        warnings=warnings,
        project_id=site.cluster.projects[0],
        names=names,
        noted=group.notes.usable,
    )
    return _with_kubernetes(group.kube, wanted, held, moves, facts) if group.kube else facts


def _like_nodes_in_no_group(group: Group) -> list[str]:
    """Someone who declares the nodes that they have by `count` alone would get them twice."""
    model, like = group.wanted.get("instance_type", ""), []
    for node in group.site.nodes().by_machine.values():
        reported = group.machines.get(node.instance_id, {}).get("instance_type") or node.settings["instance_type"]
        loose = not (node.group or node.leaving or node.instance_id in group.site.claims)
        if loose and node.bare_metal and INSTANCE_TYPE.same(model, reported):
            like.append(node.instance_id)
    if not like:
        return []
    return [
        f"this buys {model}, while the cluster has {n_nodes(len(like))} of that model in no group: {listed(like)}. "
        "To adopt them instead, list them in instance_ids. The playbook epc_export writes that for you."
    ]


def _fixed_names(group: Group, held: Holdings, moves: Moves) -> dict[str, str]:
    """Of the machines that go, those that hold a slot in a group."""
    groups = {node.instance_id: node.group for node in moves.remove if node.instance_id and node.group}
    groups |= dict.fromkeys(moves.discard, group.name)
    names = {}
    for machine, name in groups.items():
        found = machine in held.machines and mark_and_slot(held.machines[machine]["name"])
        if found and found[0] == group_mark(group.site.cluster.id, name):
            names[machine] = held.machines[machine]["name"]
    return names


def _with_kubernetes(kube: KubeApi, wanted: Options, held: Holdings, moves: Moves, facts: Facts) -> Facts:
    going = {node.instance_id: node for node in moves.remove if node.instance_id}
    staying = {node.instance_id for node in held.members if node.instance_id and node.instance_id not in going}
    cordoned = sorted({node.machine for node in left_cordoned(kube, staying, REMOVAL)})
    # That a machine of the user's own has a declared label already is no reason to touch its node.
    relabels = preview_relabel(kube, staying, wanted)
    relabels = [each for each in relabels if not (each.machine in held.own and "managed" in each.after)]
    facts = replace(facts, relabels=relabels, cordoned=cordoned)
    if not (going and (rules := drain_rules(wanted))):
        return facts
    preview = preview_drain(kube, going, rules, [machine for machine, node in going.items() if node.running])
    return replace(facts, pods=preview.pods, notes=preview.notes)


@dataclass(frozen=True)
class Facts:
    """What else was read for the plan."""

    region: str = ""
    cluster_id: str = ""
    fixed_names: Mapping[str, str] = field(default_factory=dict)  # of the machines that go and were bought through epc
    relabels: Sequence[Relabel] = ()
    cordoned: Sequence[str] = ()  # members that stay, and that an interrupted removal left cordoned
    pods: Sequence[str] = ()  # those that a drain would evict now
    warnings: Sequence[str] = ()
    notes: Sequence[str] = ()
    project_id: str = ""  # the cluster's
    names: Mapping[str, str] = field(default_factory=dict)  # the machines that `replace` gives by a node's name
    noted: bool = True  # whether notes are kept in the cloud
