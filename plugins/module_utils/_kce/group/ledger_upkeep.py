"""Keeping the ledger true once a group's run has ended."""

from __future__ import annotations

from .model import Group
from .moves import Moves
from .notes import KEPT, OWN, PARKED, SWAPPED


def update_ledger(group: Group, moves: Moves) -> None:
    """Notes the members that the group did not buy, and drops the notes that no longer say anything."""
    if not (group.name and group.notes.usable):
        return
    if group.wanted["state"] == "absent":
        if group.by_count:
            group.ledger.note_spares([])
        return
    ledger, spares, going = group.ledger, set(group.wanted.get("spares", [])), {node.id for node in group.going}
    members = {node.instance_id: node for node in group.members if not (node.leaving or node.id in going)}
    listed_nodes = [members[machine] for machine in group.listed & members.keys()]
    ledger.note_own([node for node in listed_nodes if node.adopted_by or group.by_count], spares & members.keys())
    ledger.note_spares(spares)
    serving = members.keys() - ledger.swapped(members)
    for kind in (SWAPPED, PARKED):
        ledger.forget(kind, serving)
    if back := members.keys() & set(moves.join):
        group.notes.drop(KEPT, back & group.notes.read(KEPT))
    if group.sees_machines:
        existing = {*group.machines, *members, *group.site.nodes().by_machine}
        ledger.forget(PARKED, set(ledger.parked_here()) - existing)
        ledger.forget(OWN, ledger.machines(OWN) - existing)
        ledger.forget(SWAPPED, ledger.machines(SWAPPED) - existing - group.listed - spares)
