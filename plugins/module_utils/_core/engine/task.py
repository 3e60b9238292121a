"""A task from options to result. Both ways of running, as a module and inside the controller, come through here."""

from __future__ import annotations

import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Generic, TypeVar, cast

from ..documents import Document
from ..errors import Bug, Failure
from ..schema.fields import Field, Options, Values
from ..schema.nesting import Nesting
from ..schema.options import echoed, parse, protected
from ..schema.scalars import BOOL, Choice, Int
from ..secrets import Secrets
from ..words import printable
from . import report
from .fates import FateKind
from .review.options import PLAN_FIELDS
from .review.review import Review
from .run import Run

STATE = Field("state", Choice(("present", "absent")), "Whether it should exist.", default="present")
WAIT = Field("wait", BOOL, "Whether to wait until the cloud has finished, and to read the result back.", default=True)

TaskOptions = TypeVar("TaskOptions", bound=Options)


def wait_timeout(seconds: int) -> Field:
    return Field("wait_timeout", Int(1, 7 * 86400), "Seconds to wait for each operation.", default=seconds)


def force(doc: str) -> Field:
    return Field("force", BOOL, doc, default=False)


@dataclass(frozen=True)
class Task(Generic[TaskOptions]):
    fields: Sequence[Field]
    perform: Callable[[Run, TaskOptions], None]  # fills in `run.result`, or raises Failure
    reports_changes: bool = True
    nesting: Nesting | None = None
    only_writes_files: bool = False
    purpose: tuple[FateKind, ...] = ()  # fates that are its whole meaning, so that running it is consent to them

    def __post_init__(self) -> None:
        if self.changes_cloud and PLAN_FIELDS[0] not in self.fields:
            object.__setattr__(self, "fields", (*self.fields, *PLAN_FIELDS))
            if self.nesting:
                object.__setattr__(self, "nesting", replace(self.nesting, shared=(*self.nesting.shared, *PLAN_FIELDS)))

    @property
    def changes_cloud(self) -> bool:
        return self.reports_changes and not self.only_writes_files

    def accept(self, given: Document) -> Values:
        return parse(self.fields, self.nesting.lifted(given) if self.nesting else given)

    def echo(self, options: Options) -> Values:
        public: Values = Secrets().mask(echoed(self.fields, options))
        return public

    def _perform_reviewed(self, run: Run, options: Values) -> None:
        review = Review(run, self.fields, options, self.purpose) if self.changes_cloud else None
        if review:
            run.review = review.judge
        self.perform(run, cast("TaskOptions", options))
        if review:
            review.finish()

    def execute(self, run: Run, options: Values, *, diff: bool) -> Document:
        """The task's result, failed or not."""
        run.secrets.shows_scripts = options.get("show_scripts", False)
        try:
            with run.cleanup:
                self._perform_reviewed(run, protected(self.fields, options, run.secrets))
        except Failure as failure:
            run.failure = failure
            outcome = failed(failure, changed=run.wrote_at is not None)
        except Exception as error:  # left to Ansible, it would lose `changed` and the IDs, and could show a secret
            bug = Bug(f"Unexpected {type(error).__name__}: {error}", traceback.format_exc())
            outcome = failed(bug, changed=run.wrote_at is not None)
        else:
            outcome = {"changed": bool(run.plans) or run.wrote_at is not None}
        if self.reports_changes:
            outcome["changes"] = report.changes(run.plans)
        if diff and run.plans:
            outcome["diff"] = report.diff(run.plans)
        if run.warnings:
            outcome["warnings"] = run.warnings
        result: Document = run.masked(run.result | outcome)
        if "msg" in result:  # after the masking, which goes by the exact text
            result["msg"] = printable(result["msg"])
        return result


def failed(failure: Failure, *, changed: bool = False) -> Document:
    return {"failed": True, "changed": changed, "msg": str(failure), "error": failure.as_data()}
