"""The life of one of ACK's tasks: it runs, may be paused and resumed, and ends or is cancelled."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

from ..world import Json, World


@dataclass
class Operation:
    world: World
    record: Json  # as the cluster's listing shows it
    now: Callable[[], str]
    target: str
    end: Callable[[], object]
    undo: Callable[[], object]
    pauses: list[float]  # those still to come, each with the seconds after which someone else resumes it
    machines: list[str] = field(default_factory=list)  # the instances that its request names
    _pause: object = None
    _held_back: bool = False

    def set(self, **outcome: object) -> None:
        self.record.update(outcome, updated=self.now())

    def pause(self, seconds: float | None = None) -> None:
        self.set(state="paused")
        this = self._pause = object()
        if seconds is not None:
            self.world.later(seconds, lambda: self.resume() if self._pause is this else None)

    def resume(self) -> None:
        self.set(state="running")
        self._pause = None
        if self._held_back:
            self._held_back = False
            self.world.later(self.world.settings.operation_seconds, self.go_on)

    def cancel(self) -> None:
        self._pause = None
        self.undo()
        self.set(state="canceled")

    def go_on(self) -> None:
        """Its next piece of work is due."""
        if self.record["state"] == "running" and self.pauses:
            self.pause(self.pauses.pop(0))
        if self.record["state"] == "paused":
            self._held_back = True
        elif self.record["state"] != "canceled":
            self.end()
