"""What a task will do to one resource, as frozen data. A plan holds no code, no live object and no secret."""

from __future__ import annotations

import copy
from dataclasses import dataclass, field
from typing import Any, Literal

from ..documents import Document, put
from ..schema.fields import Values
from ..words import one_line
from .fates import Fate, total

Action = Literal["create", "update", "delete"]


@dataclass(frozen=True)
class Target:
    kind: str  # as people say it, such as "cluster"
    name: str
    id: str = ""  # empty until it exists

    def __str__(self) -> str:
        return one_line(f"{self.kind} {self.name}")


@dataclass(frozen=True)
class ValueChange:
    path: str  # dotted for a sub-option
    old: Any
    new: Any
    effect: str = ""  # in words that follow "This", such as "restarts the control plane"


@dataclass(frozen=True)
class Timeout:
    """A shorter limit than the task's own. It runs while a check complains, unless that is of work `InProgress`."""

    seconds: float
    message: str = ""  # sentences that follow "gave up waiting for COMPLAINT."
    fails: bool = True  # if not, the plan goes on as if the check held


@dataclass(frozen=True)
class Check:
    """Something that holds of a resource or does not. The resource's driver has a method `check_NAME` for it."""

    name: str
    arguments: Document = field(default_factory=dict)
    wait: bool | Timeout = False  # it may take long to come true, so it is waited for


@dataclass(frozen=True)
class Step:
    action: str  # the API's name for the call
    summary: str  # for people, such as "drain and remove i-1"
    body: Any = None
    query: Document = field(default_factory=dict)
    target: Target | None = None  # the plan's own when None
    unless: tuple[Check, ...] = ()  # if any one holds, the step turns out not to be needed
    before: tuple[Check, ...] = ()  # all must hold, or the step is not taken
    landed: tuple[Check, ...] = ()  # any one shows that a request took effect although it got no reply
    after: tuple[Check, ...] = ()  # all must hold once the cloud has finished
    writes: bool = True  # false for a call that changes nothing, such as a precheck
    once: bool = False  # never sent again after a lost reply, as a repeat could buy or wipe twice
    leaves: str = ""  # a sentence for the user if a later step fails
    # A step with lanes is no call. Its driver decides at run time which lane starts when, and several may overlap.
    lanes: dict[str, tuple[Step, ...]] = field(default_factory=dict)

    @property
    def calls(self) -> list[Step]:
        return [step for lane in self.lanes.values() for step in lane] or [self]


@dataclass(frozen=True)
class Plan:
    target: Target
    action: Action | None = None
    changes: tuple[ValueChange, ...] = ()
    steps: tuple[Step, ...] = ()
    notes: tuple[str, ...] = ()  # lines of the plan's text
    warnings: tuple[str, ...] = ()  # only for what the user must act on
    unverified: tuple[str, ...] = ()
    fates: tuple[Fate, ...] = ()
    consents: tuple[str, ...] = ()  # the options of consent that are set for this resource
    consented: tuple[str, ...] = ()  # machines whose fates are the whole meaning of an option, such as roll_nodes
    force_only: bool = False  # it needs `force` whatever its fates are, and an approval does not stand in for that
    cause: str = ""  # a sentence on why machines are lost, for the gate's refusal
    advice: str = ""  # a sentence on how to keep them
    made_of: Values = field(default_factory=dict)  # settings that decide the effect, such as what added nodes cost
    details: Document = field(default_factory=dict)  # what else the kind of resource reports
    wait: bool = True  # whether the last step is seen through
    timeout: float = 3600  # for each operation
    section: tuple[str, ...] = ()  # its place in the diff

    @property
    def calls(self) -> list[Step]:
        """Its steps, with those of their lanes in place of the ones that have lanes."""
        return [call for step in self.steps for call in step.calls]

    @property
    def nodes_added(self) -> int:
        return total(fate for fate in self.fates if fate.adds)

    @property
    def nodes_removed(self) -> int:
        return total(fate for fate in self.fates if fate.removes)

    @property
    def removed(self) -> list[str]:
        """The machines whose nodes go, as far as that is known."""
        return [fate.machine for fate in self.fates if fate.removes and fate.machine]

    @property
    def retained(self) -> list[str]:
        """Those of them that go on billing."""
        return [fate.machine for fate in self.fates if fate.kind == "removed" and fate.machine]

    @property
    def before(self) -> Values:
        return {} if self.action == "create" else _nested({each.path: each.old for each in self.changes})

    @property
    def after(self) -> Values:
        return {} if self.action == "delete" else _nested({each.path: each.new for each in self.changes})

    def applied_to(self, view: Values) -> Values:
        """A live resource as it would be afterwards."""
        view = copy.deepcopy(view) if self.changes else view
        for change in self.changes:
            if change.path.partition(".")[0] in view:
                put(view, change.path, change.new)
        return view

    def __str__(self) -> str:
        options = f": {', '.join(self.after)}" if self.action == "update" else ""
        return f"{self.action} {self.target}{options}"


def _nested(by_path: Values) -> Values:
    values: Values = {}
    for path, value in by_path.items():
        put(values, path, copy.deepcopy(value))
    return values
