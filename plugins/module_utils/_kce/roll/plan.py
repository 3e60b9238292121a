"""A group's roll, made from the plans that repair its machines, or from its swap. Nothing here calls the cloud."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import replace

from ..._core.engine.draft import Draft
from ..._core.engine.fates import Fate
from ..._core.engine.plan import Check, Plan, Step, Target, ValueChange
from ..._core.schema.fields import Options
from ..._kube.steps import NODES
from ..._nodes.outdated import OutdatedNode
from ..._nodes.roll import Roll
from ..care.model import SECURE
from ..care.plan import EFFECTS, care_step
from ..group.drift import SECURITY_GROUP
from ..group.model import nodes_of
from ..group.plan import READY_TIMEOUT
from ..group.rollout_plan import checkpoint

# An approval covers any part of a list with such a name, and so the rest of a roll that was cut off.
OUTDATED = "outdated_instance_ids"
WIPES = "wipes the machines' disks"


def plan_reinstalls(
    group: Target, options: Options, roll: Roll, repairs: Mapping[str, Plan], outdated: Mapping[str, OutdatedNode]
) -> Plan:
    """With no machine to take, it only passes the gate that an earlier run did not get through."""
    draft = Draft(nodes_of(group))
    if not roll.taking:
        draft.steps.append(checkpoint(group, last=True))
        return draft.freeze(options)
    draft.update(OUTDATED, sorted(roll.taking), [], WIPES)
    for plan in map(repairs.__getitem__, roll.taking):
        draft.fates += [_with_differences(fate, outdated) for fate in plan.fates]
        draft.notes += plan.notes
        draft.details.setdefault("installs", []).extend(plan.details.get("installs", []))
    draft.consented += roll.taking
    draft.steps.append(roll.step({machine: _lane(repairs[machine]) for machine in roll.taking}))
    return draft.freeze(options)


def with_surge(plan: Plan, swapped: Collection[str], outdated: Mapping[str, OutdatedNode], *, shrinks: bool) -> Plan:
    """Takes the group's own plan. A roll is consent to lose the machines that it swaps, and not to a lower count."""
    first = replace(checkpoint(plan.target), leaves="A rerun with roll_nodes goes on from here, or rolls back.")
    others = [fate for fate in plan.fates if fate.kind in ("removed", "released") and fate.machine not in swapped]
    return replace(
        plan,
        steps=(first, *plan.steps, checkpoint(plan.target, last=True)),
        fates=tuple(_with_differences(fate, outdated) for fate in plan.fates),
        consented=(*plan.consented, *swapped),
        force_only=shrinks or bool(others),
        cause="count is lower than the number of members." if shrinks else plan.cause if others else "",
    )


def with_security_group(plan: Plan, security_group: str, machines: list[str]) -> Plan:
    """Takes the group's own plan."""
    step = care_step(plan.target, SECURE, {"security_group_ids": [security_group]}, machines)
    change = ValueChange(SECURITY_GROUP, None, security_group, EFFECTS["security_group_ids"])
    return replace(plan, action=plan.action or "update", changes=(*plan.changes, change), steps=(step, *plan.steps))


def as_rest_of_roll(group: Target, recovery: Plan) -> Plan:
    """The plan that finishes one machine, in the terms in which the whole roll was approved."""
    rest = ValueChange(OUTDATED, [recovery.target.id], [], WIPES if recovery.fates else "")
    changes = (rest,) if recovery.action else ()
    return replace(recovery, target=nodes_of(group), changes=changes, steps=tuple(map(_timed, recovery.steps)))


def _with_differences(fate: Fate, outdated: Mapping[str, OutdatedNode]) -> Fate:
    differs = outdated[fate.machine].differs if fate.machine in outdated else {}
    words = [
        f"{option} {each.live or '(none)'} -> {each.wanted}" if isinstance(each.wanted, str) else f"{option} changes"
        for option, each in differs.items()
    ]
    return replace(fate, note="; ".join(filter(None, [*words, fate.note])))


def _lane(repair: Plan) -> list[Step]:
    """The machine is read back before its note is closed."""
    *steps, close = (replace(_timed(step), target=step.target or repair.target, leaves="") for step in repair.steps)
    in_step = Check("in_step", {"machine": repair.target.id})
    return [*steps, Step("Wait", "check that it is as declared", after=(in_step,), writes=False), close]


def _timed(step: Step) -> Step:
    """A node that kce2 calls running and that is not Ready must not hold the roll for as long as an installation."""
    after = [replace(each, wait=READY_TIMEOUT) if each.wait is True else each for each in step.after]
    return replace(step, after=tuple(after)) if step.target == NODES else step
