"""Every way a task can fail. The text of each is written for the person who ran it, and `kind` for a program."""

from __future__ import annotations

import shlex
import sys
from collections.abc import Sequence
from typing import Literal

MOST_PROBLEMS_SHOWN = 25

ErrorKind = Literal["refused", "denied", "cloud", "unreachable", "timeout", "unknown_outcome", "bug"]


class Failure(Exception):
    """The task failed, and the message says why."""

    kind: ErrorKind = "cloud"
    code: str | None = None  # the cloud's own
    request_id: str | None = None

    def reworded(self, message: str) -> Failure:
        """The same failure for programs, in other words for people."""
        failure = Failure(message)
        failure.kind, failure.code, failure.request_id = self.kind, self.code, self.request_id
        return failure

    def as_data(self) -> dict[str, str | None]:
        return {"kind": self.kind, "code": self.code, "request_id": self.request_id}


class Refused(Failure):
    """The request cannot be carried out as written. Raised before any write."""

    kind: ErrorKind = "refused"

    def __init__(self, *problems: str) -> None:
        self.problems = problems
        hidden = len(problems) - MOST_PROBLEMS_SHOWN
        super().__init__("\n".join([*problems[:MOST_PROBLEMS_SHOWN], *([f"And {hidden} more."] if hidden > 0 else [])]))


class Outdated(Refused):
    """The cloud has changed since the plan was made, so a step was not taken."""


class MissingLibrary(Failure):
    """A Python library is not installed."""

    kind: ErrorKind = "refused"

    def __init__(self, libraries: Sequence[str], cause: ImportError) -> None:
        install = shlex.join([sys.executable, "-m", "pip", "install", *libraries])
        super().__init__(
            f"Failed to import the required Python library ({', '.join(libraries)}): {cause}. Run: {install}"
        )


class TimedOut(Failure):
    """A wait outlasted `wait_timeout`."""

    kind: ErrorKind = "timeout"


class Unreachable(Failure):
    """The request never left, so it had no effect."""

    kind: ErrorKind = "unreachable"


class Unusable(Failure):
    """The endpoint cannot be used as configured. The request had no effect, and trying again would not help."""

    kind: ErrorKind = "unreachable"


class NoAnswer(Failure):
    """The request left and no usable reply came back, so it may or may not have had an effect."""

    kind: ErrorKind = "unknown_outcome"


class TaskFailed(Failure):
    """The cloud accepted a request, and then reported that its work on it failed."""

    def __init__(self, message: str, code: str | None = None) -> None:
        super().__init__(message)
        self.code = code or None


class CloudError(Failure):
    """The cloud rejected the request, so it had no effect."""

    code: str
    denied = False

    def __init__(self, action: str, status: int, code: str, text: str, request_id: str) -> None:
        self.status, self.code, self.text, self.request_id = status, code, text, request_id or None
        self.action = action
        super().__init__(f"{action} failed: {code}: {text} (HTTP {status}, request ID {request_id or 'not given'})")


class Denied(CloudError):
    """The key is wrong, or lacks a right."""

    kind: ErrorKind = "denied"
    denied = True


def rejection(action: str, status: int, code: str, text: str, request_id: str) -> CloudError:
    return (Denied if status in (401, 403) else CloudError)(action, status, code, text, request_id)


class Bug(Failure):
    """The collection itself is at fault."""

    kind: ErrorKind = "bug"

    def __init__(self, what: str, traceback: str) -> None:
        super().__init__(f"{what}. This is a bug in cncloud.k8s.")
        self.traceback = traceback

    def as_data(self) -> dict[str, str | None]:
        return super().as_data() | {"traceback": self.traceback}


class NotChecked(Exception):
    """A lookup gave no answer. The message says why, and `asked` whether the cloud was asked at all."""

    def __init__(self, reason: str, *, asked: bool = True, code: str = "") -> None:
        super().__init__(reason)
        self.asked, self.code = asked, code


def refuse_namesakes(what: str, name: str, ids: Sequence[str]) -> None:
    """`ids` are those of the resources that have the name."""
    if len(ids) > 1:
        raise Refused(f"{len(ids)} {what} are named {name!r}: {', '.join(ids)}. Give an ID.")


class Problems:
    """Collects the refusals of several `with` blocks, so that one run reports them all."""

    def __init__(self) -> None:
        self._found: list[str] = []

    def add(self, *problems: str) -> None:
        self._found += problems

    def __enter__(self) -> None:
        pass

    def __exit__(self, _kind: object, error: BaseException | None, _trace: object) -> bool:
        if isinstance(error, Refused):
            self._found += error.problems
        return isinstance(error, Refused)

    def refuse(self) -> None:
        if self._found:
            raise Refused(*dict.fromkeys(self._found))
