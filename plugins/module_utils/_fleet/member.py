"""One cluster of a fleet: the task of its role, in a run of its own, and a look at what that task leaves."""

from __future__ import annotations

import contextlib
import math
import shlex
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, ClassVar

from .._ack.tasks import survey as ack
from .._core.engine.run import Run
from .._core.engine.shared import SharedReads
from .._core.engine.task import Task
from .._core.errors import Failure
from .._core.libraries import loading
from .._core.schema.fields import Options, Values
from .._nodes.findings import Surveyor
from .outcome import Outcome, error_of

ROLES = ("ack", "epc")


def surveyor(role: str) -> Surveyor:
    """Ansible compiles each file for every command, so Kingsoft's are loaded only for a fleet that has bare metal."""
    if role == "ack":
        return ack.SURVEYOR
    with loading():
        from .._kce.tasks.survey import SURVEYOR
    return SURVEYOR


def failed(host: str, role: str, failure: Failure) -> Outcome:
    return Outcome(host=host, role=role, error=error_of(failure))


@dataclass
class Member:
    host: str
    role: str
    options: Values
    account: object  # two keys of one account count as two accounts
    wave: float = math.inf
    surveys_account: bool = False  # the last cluster of each account and region does
    for_report: bool = False
    shared: SharedReads = field(default_factory=SharedReads)
    must_pass_rehearsal: ClassVar[bool] = False  # or no cluster is changed

    @property
    def task(self) -> Task[Any]:
        return surveyor(self.role).task

    @property
    def only_saves_its_plan(self) -> bool:
        return "plan_out" in self.options and "approved_plan" not in self.options

    def within(self, limits: Options) -> Member:
        """Held to these limits as well as its own."""
        options, own = dict(self.options), self.options.get("limits", {})
        options["limits"] = own | {name: min(most, own.get(name, most)) for name, most in limits.items()}
        return replace(self, options=options) if limits else self

    def for_rehearsal(self) -> Member:
        """It saves no plan, which could be the approved one, and looks only at its own cluster."""
        options = dict(self.options)
        options.pop("plan_out", None)
        return replace(self, options=options, surveys_account=False, for_report=False)

    def for_soak(self, seconds: int) -> Member | None:
        """What watches it between two waves, if its task has a health gate."""
        return None

    def run(self, fleet: Run) -> Outcome:
        def progress(text: str) -> None:
            fleet.progress(f"{self.host}: {text}")

        run = Run(fleet.check_mode, progress, fleet.abandoned, clock=fleet.clock, shared=self.shared)
        run.same_variables = fleet.same_variables and f"{fleet.same_variables} -l {shlex.quote(self.host)}"
        outcome = Outcome(host=self.host, role=self.role, previewed=fleet.check_mode, for_report=self.for_report)
        result = replace(self.task, perform=partial(self._perform, outcome)).execute(run, self.options, diff=False)
        outcome.region, outcome.changed = run.account.region or None, result["changed"]
        outcome.findings = [replace(each, detail=run.masked(each.detail)) for each in outcome.findings]
        outcome.cost_note = run.masked(outcome.cost_note)
        outcome.warnings, outcome.plan = result.get("warnings", []), result.get("plan")
        if result.get("failed"):
            outcome.error = result["error"] | {"message": result["msg"]}
        if fleet.check_mode or outcome.error:
            outcome.pending = result.get("changes", [])
        else:
            outcome.applied = result.get("changes", [])
        return outcome

    def _perform(self, outcome: Outcome, run: Run, options: Options) -> None:
        role = surveyor(self.role)
        inspect = partial(role.inspect, run, self.options, outcome, self.surveys_account)
        try:
            try:
                role.task.perform(run, options)
            finally:
                role.identify(run, self.options, outcome)
        except Failure as failure:
            # A refusal may be about the very thing to report, such as an unfinished replacement.
            if run.api and failure.kind not in ("denied", "unreachable"):
                with contextlib.suppress(Failure):
                    inspect()
            raise
        inspect()
        # The rest of the result is large, and would be searched for secrets in vain.
        run.result = {name: value for name, value in run.result.items() if name == "plan"}
