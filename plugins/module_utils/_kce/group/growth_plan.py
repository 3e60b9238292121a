"""How a group gains members: by listed machines, spares, kept machines and purchases. Nothing here calls the cloud."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from ..._core.documents import Document
from ..._core.engine.draft import Draft
from ..._core.engine.fates import Fate
from ..._core.engine.plan import Check, Step, Target
from ..._core.schema.compare import properties
from ..._core.schema.fields import Values
from ..._core.words import counted
from . import slots
from .facts import Facts
from .fields import TEMPLATE
from .model import machines_of, target_of
from .moves import Holdings, Moves
from .requests import add_nodes_request, join_request, purchase_request, template

if TYPE_CHECKING:
    from ..options import GroupOptions


def _is_listed(wanted: GroupOptions, held: Holdings, machine: str) -> bool:
    return machine in wanted.get("instance_ids", []) and machine not in held.swapped


def is_spare(wanted: GroupOptions, held: Holdings, machine: str) -> bool:
    return machine in wanted.get("spares", []) and not _is_listed(wanted, held, machine)


def _is_wiped(wanted: GroupOptions, held: Holdings, machine: str) -> bool:
    """A machine that was kept may have been kept for its data. One that was just bought is installed already."""
    had_a_life = _is_listed(wanted, held, machine) or machine in held.reserve.ready
    return is_spare(wanted, held, machine) or machine in held.stale or (wanted["reinstall"] and had_a_life)


def state_growth(draft: Draft, wanted: GroupOptions, held: Holdings, moves: Moves, facts: Facts, *, wait: bool) -> None:
    values = template(wanted, buying=bool(moves.bought))
    wiped = {"reinstall": True} if wanted["reinstall"] else {}
    draft.update("new_members", None, properties(TEMPLATE, wanted) | wiped, "wipes the machines" if wiped else "")
    draft.details["machines_bought"] = moves.bought
    for each in moves.join:
        kept = each in held.reserve.ready and not _is_listed(wanted, held, each)
        note = "a spare" if is_spare(wanted, held, each) else "kept earlier" if kept else ""
        fate = Fate("added", each, held.label(each), is_node=False, note=note)
        draft.fates.append(replace(fate, kind="wiped") if _is_wiped(wanted, held, each) else fate)
    for slot in moves.slots:
        draft.fates.append(Fate("added", label=_purchase(draft.target, values, facts, slot).body["HostName"]))
    if moves.slots and not wait:
        draft.warnings.append("With wait: false the machines are only bought. Run the task again to join them.")
    draft.add_nodes(moves.order)
    if moves.order and not facts.noted:
        draft.notes.append("The order is not noted in the cloud, so another controller could repeat it.")


def joining_steps(
    wanted: GroupOptions, held: Holdings, facts: Facts, machines: Sequence[str], new_slots: list[int], *, wait: bool
) -> list[Step]:
    """The user's own machines join first, so nothing is bought if one of them fails."""
    group, values = target_of(wanted), template(wanted, buying=bool(new_slots))
    own = [each for each in machines if _is_listed(wanted, held, each)]
    wiped = [each for each in machines if each not in own and _is_wiped(wanted, held, each)]
    others, installed = [each for each in machines if each not in (*own, *wiped)], new_slots if wait else []
    steps = _joining(group, values, facts, own, [], own=True, wait=wait) if own else []
    if wiped:
        steps += _joining(group, values | {"reinstall": True}, facts, wiped, [], wait=wait)
    steps += [_purchase(group, values, facts, slot) for slot in new_slots]
    if others or installed:
        steps += _joining(group, values | {"reinstall": False}, facts, others, installed, wait=wait)
    return steps


def ordering_steps(wanted: GroupOptions, facts: Facts, count: int, members: int, *, wait: bool) -> list[Step]:
    """`members` is how many the group has before the order."""
    if not count:
        return []
    values, noted = template(wanted, buying=True), {"count": count, "members": members}
    note = Step("NoteOrder", "note the order in a tag, for other controllers", noted, writes=False)
    summary = f"buy {count} x {values['instance_type']}, {_billing(values)}, and join them"
    order = _adding(summary, add_nodes_request(facts.cluster_id, values, {"IsNew": True, "Num": count}), wait=wait)
    return [note, order] if facts.noted else [order]


def _billing(values: Values) -> str:
    if values["charge_type"] != "monthly":
        return "billed by the day"
    return f"for {counted(values['purchase_time'], 'month')}"


def _adding(summary: str, body: Document, *, wait: bool) -> Step:
    after = (Check("as_ordered"), Check("running", wait=True)) if wait else (Check("none_refused"),)
    return Step("AddEpcNodes", summary, body, landed=(Check("arrived"),), after=after, once=True)


def _purchase(group: Target, values: Values, facts: Facts, slot: int) -> Step:
    name = slots.host_name(values["instance_name"], slots.group_mark(facts.cluster_id, group.name), slot)
    token = slots.first_token(facts.region, facts.cluster_id, group.name, slot)
    description = f"cncloud.k8s {group} of cluster {facts.cluster_id}"
    if facts.project_id not in ("", "0"):
        values = {"project_id": facts.project_id, **values}
    listed = (Check("listed", {"slot": slot, "name": name}),)
    return Step(
        "CreateEpc",
        f"buy each new machine ({values['instance_type']}), {_billing(values)}",
        purchase_request(values, name, token, description),
        {"place": slot},  # stored plans bind this key
        machines_of(group),
        unless=listed,
        landed=listed,
        once=True,
    )


def _joining(
    group: Target,
    values: Values,
    facts: Facts,
    instance_ids: list[str],
    new_slots: list[int],
    *,
    wait: bool,
    own: bool = False,
) -> list[Step]:
    """A machine that is still to be bought has no ID yet, so steps name it by its slot. Listed ones are `own`."""
    steps = []
    machines: list[str | int] = [*instance_ids, *new_slots]
    for machine in machines if not own else ():
        which = {"machine": machine}
        steps.append(
            Step(
                "StopEpc",
                "stop each once it is installed, so that it can join",
                query=which,
                target=machines_of(group),
                before=(Check("installed", which, wait=True),),
                landed=(Check("stopping", which),),
                after=(Check("stopping", which),),
            )
        )
    ready = Check("no_nodes", {"machines": machines}) if own else Check("stopped", {"machines": machines}, wait=True)
    summary = f"{'wipe and join' if values['reinstall'] else 'join'} {counted(len(machines), 'machine')}"
    join = _adding(summary, join_request(facts.cluster_id, values, instance_ids), wait=wait)
    return [*steps, replace(join, query={} if own else {"machines": machines}, before=(ready,))]
