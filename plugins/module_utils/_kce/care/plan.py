"""The steps that care for machines, and their places in a plan. Nothing here calls the cloud."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from ..._core.engine.draft import Draft
from ..._core.engine.plan import Check, Plan, Step, Target, Timeout, ValueChange
from ..._core.schema.fields import Options, Values
from ..._core.words import counted, listed
from ..._kube.steps import NODES
from ..repair.model import CLOSE
from .model import LABEL, PROTECT, RENEW, SECURE, TEST, declared

SHOWN_TIMEOUT = Timeout(900, "Rerun later.")
MOST_SHOWN = 10
EFFECTS = {"security_group_ids": "takes the machines out of any other security group"}


@dataclass(frozen=True)
class Due:
    """What a group's machines need as they are."""

    machines: Mapping[str, list[str]] = field(default_factory=dict)  # by action
    renewing: Sequence[str] = ()  # those that are to be released, and would renew
    notes: Sequence[str] = ()


def care_of(subject: Target) -> Target:
    return Target(f"care of {subject.kind}", subject.name)


def _summary(action: str, settings: Values, whom: str) -> str:
    (name, value), *_rest = settings.items()
    if action == RENEW:
        term = f" for {counted(months, 'month')} at a time" if (months := settings.get("auto_renew_period")) else ""
        return f"set {whom} to renew{term}" if value else f"set {whom} not to renew"
    if action == PROTECT:
        return f"protect {whom} from release" if value else f"lift the delete protection of {whom}"
    if action == LABEL:
        return f"set the topology labels of {whom}" if value else f"remove the topology labels of {whom}"
    return f"set the {name} of {whom}" if action == SECURE else f"wait until {whom} pass the burn-in test {value}"


def care_step(subject: Target, action: str, settings: Values, machines: Sequence[str] | None, whom: str = "") -> Step:
    """With None for `machines`, it is for the members that are new by then."""
    which = {"machines": None if machines is None else list(machines)}
    arguments = {"action": action, "settings": settings, **which}
    done = Check("passed", which, wait=True) if action == TEST else Check("applied", arguments)
    return Step(
        action,
        _summary(action, settings, whom or listed(machines or ["the new members"], MOST_SHOWN)),
        settings,
        which,
        care_of(subject),
        before=(Check("shown", arguments, wait=SHOWN_TIMEOUT),),
        landed=(Check("started", which) if action == TEST else done,),
        after=(done,),
    )


def _changes(settings: Values) -> list[ValueChange]:
    """They name no machine, so that the approval of a purchase also covers a rerun that finds it bought."""
    return [
        ValueChange(name, not value if isinstance(value, bool) else None, value, EFFECTS.get(name, ""))
        for name, value in settings.items()
    ]


def plan_settings(subject: Target, wanted: Options, due: Mapping[str, list[str]]) -> Plan:
    """For machines in no group."""
    settings = {action: values for action, values in declared(wanted).items() if due[action]}
    draft = Draft(subject, "update" if settings else None)
    for action, values in settings.items():
        draft.changes += _changes(values)
        draft.steps.append(care_step(subject, action, values, due[action]))
    return draft.freeze(wanted)


def with_care(plan: Plan, wanted: Options, due: Due) -> Plan:
    """A group's plan. What is due goes first, so that a purchase which fails lets no subscription lapse."""
    settings, subject, warnings = declared(wanted), plan.target, []
    steps = [care_step(subject, action, settings[action], each) for action, each in due.machines.items() if each]
    on_arrival = [care_step(subject, action, each, None) for action, each in settings.items()]
    renewing, joined = list(due.renewing), False
    for step in plan.steps:
        if joined and not (step.target == NODES and step.action in ("Wait", "Relabel")):  # those end a join
            steps += on_arrival
            joined = False
        if renewing and step.action in ("DeleteNode", "DeleteEpc"):
            # Kingsoft may keep a released machine until its subscription ends.
            steps.append(care_step(subject, RENEW, {"auto_renew": False}, renewing))
            renewing = []
        joined |= step.action == "AddEpcNodes" and any(check.wait for check in step.after)
        steps.append(step)
    steps += on_arrival if joined else []
    used = {step.action: step.body for step in steps if step.action in settings and step.body == settings[step.action]}
    if plan.nodes_added and on_arrival and on_arrival[0] not in steps:
        names = listed([name for each in settings.values() for name in each])
        warnings.append(f"With wait: false new members do not get {names}. Run the task again for that.")
    changes = [change for action in used for change in _changes(used[action]) if plan.action != "delete"]
    return replace(
        plan,
        action=plan.action or ("update" if changes else None),
        changes=(*plan.changes, *changes),
        steps=tuple(steps),
        notes=(*plan.notes, *due.notes),
        warnings=(*plan.warnings, *warnings),
    )


def with_care_on_return(plan: Plan, wanted: Options, *, reinstalled: bool) -> Plan:
    """A repair's plan. A machine that joins anew may have lost its security groups, and its node has no labels."""
    actions = (SECURE, LABEL, TEST) if reinstalled else (TEST,)
    care = [
        care_step(plan.target, action, settings, [plan.target.id], "the machines")
        for action, settings in declared(wanted).items()
        if action in actions
    ]
    ends = [index for index, step in enumerate(plan.steps) if step.action in ("Uncordon", CLOSE)]
    if not (care and ends):
        return plan
    steps = (*plan.steps[: ends[0]], *care, *plan.steps[ends[0] :])
    return replace(plan, action="update", changes=plan.changes or (ValueChange("repaired", False, True),), steps=steps)
