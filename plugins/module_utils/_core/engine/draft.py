"""A plan while a planner puts it together."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from ..documents import Document
from ..errors import Refused
from ..schema.compare import Difference, compare, in_effect, unreadable
from ..schema.fields import Change, Field, Options, Values
from .fates import Fate
from .plan import Action, Plan, Step, Target, ValueChange

CONSENTS = ("force", "reinstall")


@dataclass
class Draft:
    target: Target
    action: Action | None = None
    changes: list[ValueChange] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    unverified: list[str] = field(default_factory=list)
    fates: list[Fate] = field(default_factory=list)
    consented: list[str] = field(default_factory=list)
    force_only: bool = False
    cause: str = ""
    advice: str = ""
    made_of: Values = field(default_factory=dict)
    details: Document = field(default_factory=dict)

    def create(self, values: Options) -> None:
        self.action = "create"
        self.changes += [ValueChange(name, None, value) for name, value in values.items()]

    def delete(self, values: Options) -> None:
        self.action = "delete"
        self.changes += [ValueChange(name, value, None) for name, value in values.items()]

    def update(self, path: str, old: Any, new: Any, effect: str = "") -> None:
        self.action = self.action or "update"
        self.changes.append(ValueChange(path, old, new, effect))

    def add_nodes(self, count: int) -> None:
        """Nodes whose machines have no ID yet."""
        if count > 0:
            self.fates.append(Fate("added", count=count))

    def include(self, differences: Sequence[Difference]) -> None:
        for each in differences:
            show = each.field.kind.shown
            old = None if each.live is None else show(each.live)
            effect = each.field.effect or each.outermost.effect
            self.update(each.path, old, show(each.wanted), effect)

    def effective_options(self, fields: Sequence[Field], wanted: Options, live: Options) -> Values:
        """The options that have an effect. The others are parked, and are unverified like those never reported."""
        effective, idle = in_effect(fields, wanted, live)
        self.unverified += [*unreadable(fields, wanted), *idle]
        self.notes += [f"{path} has no effect unless {condition}." for path, condition in idle.items()]
        return effective

    def differences(self, fields: Sequence[Field], wanted: Options, live: Options, remedy: str) -> list[Difference]:
        """What can be changed in place. A known difference that cannot is refused, with `remedy`."""
        found = list(compare(fields, self.effective_options(fields, wanted, live), live))
        if fixed := [each for each in found if each.change is Change.NEVER and each.certain]:
            raise Refused(*(f"{self.target}: {each}, and it cannot be changed in place. {remedy}" for each in fixed))
        self.unverified += [each.path for each in found if not each.certain]
        return [each for each in found if each.certain]

    def freeze(self, options: Options | None = None) -> Plan:
        """`options` give `wait`, `wait_timeout` and the options of consent, where the task has them."""
        options = options or {}
        return Plan(
            self.target,
            self.action,
            changes=tuple(copy.deepcopy(self.changes)),
            steps=tuple(copy.deepcopy(self.steps)),
            notes=tuple(dict.fromkeys(self.notes)),
            warnings=tuple(dict.fromkeys(self.warnings)),
            unverified=tuple(dict.fromkeys(self.unverified)),
            fates=tuple(self.fates),
            consents=tuple(name for name in CONSENTS if options.get(name)),
            consented=tuple(self.consented),
            force_only=self.force_only,
            cause=self.cause,
            advice=self.advice,
            made_of=copy.deepcopy(self.made_of),
            details=copy.deepcopy(self.details),
            wait=options.get("wait", True),
            timeout=options.get("wait_timeout", Plan.timeout),
        )


def new_values(wanted: Options, differences: Sequence[Difference]) -> Values:
    """What to send for each option that differs. A block is sent with all that was given of it."""
    return {each.option: each.wanted if each.field is each.outermost else wanted[each.option] for each in differences}
