"""One execution of a task: its mode, its clock, and everything that it will report, also if it fails."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from datetime import datetime, timezone
from typing import Any

from ..documents import Document
from ..errors import Failure, Unusable
from ..secrets import Secrets
from .appraisal import Account
from .plan import Plan
from .shared import SharedReads


class Clock:
    def now(self) -> float:
        return time.monotonic()

    def date(self) -> datetime:
        return datetime.now(timezone.utc)

    def sleep(self, seconds: float) -> None:
        time.sleep(seconds)


CLOCK = Clock()


@dataclass
class Run:
    check_mode: bool = False
    progress: Callable[[str], None] = lambda _message: None
    abandoned: Callable[[], bool] = lambda: False  # whether the command that started the task has ended
    review: Callable[[Any], None] = lambda _works: None  # sees all of the plans before any write, and may refuse
    account: Account = field(default_factory=Account)
    clock: Clock = field(default_factory=lambda: CLOCK)
    result: Document = field(default_factory=dict)
    failure: Failure | None = None  # what ended the task
    warnings: list[str] = field(default_factory=list)
    plans: list[Plan] = field(default_factory=list)  # those that change something, in order
    secrets: Secrets = field(default_factory=Secrets)
    cleanup: ExitStack = field(default_factory=ExitStack)
    api: Any = None  # the client of the task's cloud. A survey reads through it, and so shares the task's reads
    shared: SharedReads | None = None  # with the other clusters of a fleet that are in the same account
    # The listings, as sets of IDs, that two passes agreed on. Polling such a one takes a single pass.
    confirmed: set[frozenset[str]] = field(default_factory=set)
    rereading: bool = False  # during a listing's second pass, which needs fresh replies and outdates no other read
    wrote_at: float | None = None  # when a write last may have taken effect
    waits_until: float = 0.0  # the deadline of the wait that is going on. Till then a read outlasts an outage
    wake_at: float = math.inf  # the next pause ends no later than this
    same_variables: str = ""  # the arguments that give another playbook this one's variables, if there are such
    epoch: int = 0  # reads are shared until this moves on

    def only_preview(self) -> None:
        """From here on, plans are shown and not carried out."""
        self.check_mode = True

    def warn(self, message: str) -> None:
        if message not in self.warnings:
            self.warnings.append(message)

    def record(self, plan: Plan) -> None:
        for warning in plan.warnings:
            self.warn(f"{plan.target}: {warning}")
        if plan.action:
            self.plans.append(plan)

    def refresh(self) -> None:
        self.epoch += 1

    def wake_by(self, moment: float) -> None:
        self.wake_at = min(self.wake_at, moment)

    def pause(self, seconds: float) -> None:
        self.clock.sleep(max(0.0, min(seconds, self.wake_at - self.clock.now())))
        self.wake_at = math.inf
        self.stop_if_abandoned()
        self.refresh()

    def stop_if_abandoned(self) -> None:
        if self.abandoned():
            raise Unusable("The command that started this task has ended, so nothing more is sent.")

    def hide(self, *secrets: str | None) -> None:
        self.secrets.hide(*secrets)

    def masked(self, value: Any) -> Any:
        return self.secrets.mask(value)
