"""What a group's plan notes and says of swapped, parked and spare machines. Nothing here calls the cloud."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..._core.engine.draft import Draft
from ..._core.engine.plan import Step
from ..._core.words import listed
from .moves import Holdings, Moves

if TYPE_CHECKING:
    from ..options import GroupOptions


def _may_be_spare(wanted: GroupOptions, machine: str) -> bool:
    """A task that only removes some machines does not say what their group lists."""
    return machine in wanted.get("spares", []) or (wanted["state"] == "absent" and "spares" not in wanted)


def plan_ledger(draft: Draft, wanted: GroupOptions, held: Holdings, moves: Moves, *, noted: bool) -> None:
    """Before any machine comes or goes, so that no controller sees a swapped machine outside without its note."""
    if held.taken_back:
        draft.update("parked", list(held.taken_back), [])
        summary = f"take back {listed(held.taken_back)}, so that a growth or a swap may use it"
        draft.steps.append(Step("NoteRepaired", summary, {"machines": list(held.taken_back)}, writes=False))
    if moves.bought:
        draft.notes += [f"{machine} is not taken: it {why}." for machine, why in held.reserve.passed_over.items()]
    draft.warnings += [f"spares: {machine} cannot join: it {why}." for machine, why in held.reserve.blocked.items()]

    replaced = [node for node in moves.remove if node.instance_id and node.id in held.to_replace]
    own = [node.instance_id for node in replaced if node.instance_id in held.own]
    if own and not noted:
        draft.warnings.append(f"Without cloud_notes, leave {listed(own)} in replace, or a later run may join it again.")
    swapped = [f"{node.instance_id}/{node.id}" for node in replaced if node.instance_id in (*own, *moves.park)]
    parked = [
        f"{node.instance_id}/{wanted.get('name', node.group)}" + "/spare" * _may_be_spare(wanted, node.instance_id)
        for node in moves.remove
        if node.instance_id in moves.park
    ]
    if noted and (swapped or parked):
        body = {"swapped": swapped, "parked": parked, "essential": bool(own)}
        draft.steps.append(Step("NoteParked", "note which machines must not join again", body, writes=False))
