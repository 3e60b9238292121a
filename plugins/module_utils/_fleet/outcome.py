"""What became of one cluster of a fleet."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

from .._core.documents import Document
from .._core.errors import Failure
from .._nodes.findings import Survey

Status = Literal["in_step", "drifted", "not_checked"]


def error_of(failure: Failure) -> Document:
    return failure.as_data() | {"message": str(failure)}


@dataclass(kw_only=True)
class Outcome(Survey):
    host: str
    role: str
    previewed: bool = False
    region: str | None = None
    pending: list[str] = field(default_factory=list)  # planned changes; after a failure, some may have been made
    applied: list[str] = field(default_factory=list)
    changed: bool = False  # as a task would report it
    warnings: list[str] = field(default_factory=list)
    error: Document | None = None  # `error` of the task, with its `message`
    plan: Document | None = None

    @property
    def status(self) -> Status:
        """A check that failed says nothing of drift, unless it made its plan and that was refused."""
        differs = self.pending or any(each.kind == "outdated_nodes" for each in self.findings)
        if self.error and not (self.previewed and self.plan and differs and self.error["kind"] == "refused"):
            return "not_checked"
        return "drifted" if self.pending or any(each.severity == "drift" for each in self.findings) else "in_step"

    @property
    def partly_checked(self) -> bool:
        return not self.error and any(each.kind == "not_checked" for each in self.findings)
