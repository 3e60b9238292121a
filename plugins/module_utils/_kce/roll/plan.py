"""A group's roll, put together from the plans that repair its machines one by one. Nothing here calls the cloud."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ..._core.engine.draft import Draft
from ..._core.engine.plan import Check, Plan, Step, Target, Timeout, ValueChange
from ..._core.schema.fields import Options
from ..._kube.steps import NODES
from ..._nodes.outdated import OutdatedNode
from ..._nodes.rollout import Roll

# An approval covers any part of a list with such a name, and so the rest of a roll that was cut off.
OUTDATED = "outdated_instance_ids"
WIPES = "wipes the machines' disks"
READY_TIMEOUT = Timeout(900, "Mend that and rerun, or put the old values back to roll back.")


def plan_reinstalls(
    nodes: Target, options: Options, roll: Roll, repairs: Mapping[str, Plan], outdated: Mapping[str, OutdatedNode]
) -> Plan:
    """With no machine to take, it only passes the gate that a roll which was cut off did not reach."""
    draft = Draft(nodes)
    if not roll.taking:
        draft.steps.append(Step("Wait", "wait until the new nodes serve", {"next": [], "last": True}, writes=False))
        return draft.freeze(options)
    draft.update(OUTDATED, sorted(roll.taking), [], WIPES)
    for machine in roll.taking:
        plan = repairs[machine]
        changes = [
            f"{option} {_in_words(each.live, each.wanted)}" for option, each in outdated[machine].differs.items()
        ]
        draft.fates += [replace(fate, note="; ".join(filter(None, [*changes, fate.note]))) for fate in plan.fates]
        draft.notes += plan.notes
        draft.details.setdefault("installs", []).extend(plan.details.get("installs", []))
    draft.consented += roll.taking
    draft.steps.append(roll.step({machine: _lane(repairs[machine]) for machine in roll.taking}))
    return draft.freeze(options)


def _in_words(live: object, wanted: object) -> str:
    return f"{live or '(none)'} -> {wanted or '(none)'}" if isinstance(wanted, str) else "changes"


def _lane(repair: Plan) -> list[Step]:
    """The machine is read back before its note is closed."""
    *steps, close = (replace(step, target=step.target or repair.target, leaves="") for step in _timed(repair.steps))
    in_step = Check("in_step", {"machine": repair.target.id})
    return [*steps, Step("Wait", "check that it is as declared", after=(in_step,), writes=False), close]


def _timed(steps: Sequence[Step]) -> list[Step]:
    """A node that kce2 calls running and that is not Ready must not hold the roll for as long as an installation."""

    def timed(checks: Sequence[Check]) -> tuple[Check, ...]:
        return tuple(replace(check, wait=READY_TIMEOUT) if check.wait is True else check for check in checks)

    return [replace(step, after=timed(step.after)) if step.target == NODES else step for step in steps]


def as_rest_of_roll(nodes: Target, recovery: Plan) -> Plan:
    """The plan that finishes one machine, in the terms in which the whole roll was approved."""
    rest = ValueChange(OUTDATED, [recovery.target.id], [], WIPES if recovery.fates else "")
    return replace(recovery, target=nodes, changes=(rest,) if recovery.action else (), steps=(*_timed(recovery.steps),))
