"""Every way a task can fail. The text of each is written for the person who ran it."""

from __future__ import annotations

MOST_PROBLEMS_SHOWN = 25


class Failure(Exception):
    """The task failed, and the message says why."""


class Refused(Failure):
    """The request cannot be carried out as written. Raised before any write."""

    def __init__(self, *problems: str) -> None:
        self.problems = problems
        hidden = len(problems) - MOST_PROBLEMS_SHOWN
        super().__init__("\n".join([*problems[:MOST_PROBLEMS_SHOWN], *([f"And {hidden} more."] if hidden > 0 else [])]))


class MissingLibrary(Failure):
    """A Python library is not installed. The message is its name on PyPI."""


class TimedOut(Failure):
    """A wait outlasted `wait_timeout`."""


class Unreachable(Failure):
    """The request never left, so it had no effect."""


class Unusable(Failure):
    """The endpoint cannot be used as configured. The request had no effect, and trying again would not help."""


class NoAnswer(Failure):
    """The request left and no usable reply came back, so it may or may not have had an effect."""


class CloudError(Failure):
    """The cloud rejected the request, so it had no effect."""

    def __init__(self, action: str, status: int, code: str, text: str, request_id: str) -> None:
        self.status, self.code, self.text = status, code, text
        super().__init__(f"{action} failed: {code}: {text} (HTTP {status}, request ID {request_id or 'not given'})")

    @property
    def denied(self) -> bool:
        return self.status in (401, 403)


class Problems:
    """Collects the refusals of several `with` blocks, so that one run reports them all."""

    def __init__(self) -> None:
        self._found: list[str] = []

    def add(self, problem: str) -> None:
        self._found.append(problem)

    def __enter__(self) -> None:
        pass

    def __exit__(self, _kind: object, error: BaseException | None, _trace: object) -> bool:
        if isinstance(error, Refused):
            self._found += error.problems
        return isinstance(error, Refused)

    def refuse(self) -> None:
        if self._found:
            raise Refused(*self._found)
