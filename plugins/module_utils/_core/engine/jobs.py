"""Waiting. A job is a generator that yields what it waits for whenever it has to look again later.

Many jobs advance in one thread, round by round. Within a round they share their reads, so one
listing serves them all. A job therefore yields between a write and the read that should show it.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Generic, TypeVar

from ..errors import Failure, TimedOut
from .run import Run

T = TypeVar("T")
Job = Generator[str, None, T]

SHORTEST_PAUSE, LONGEST_PAUSE = 0.25, 15.0
PAUSE_SHARE = 0.3  # of the time since the last write
REMIND_SECONDS = 60.0
SETTLE_SECONDS = 20.0  # how long a finished operation may take to show in reads
NEXT_OPERATION = ""  # a job yields this to start its timeout afresh, and goes on at once


class InProgress(str):
    """What is waited for, while the cloud shows that it is working on it. A Timeout starts afresh."""


class Stopwatch:
    def __init__(self, run: Run) -> None:
        self._clock = run.clock
        self._started: float | None = None

    def read(self, *, running: bool) -> float:
        """For how many seconds it has been running without a break."""
        now = self._clock.now()
        if not running:
            self._started = None
        elif self._started is None:
            self._started = now
        return 0.0 if self._started is None else now - self._started


@dataclass
class _Running(Generic[T]):
    index: int
    job: Job[T]
    timeout: float
    deadline: float
    waiting_for: str = ""


def timed_out(seconds: float, waiting_for: str) -> TimedOut:
    late = f"Timed out after {seconds:g} s waiting for {waiting_for}."
    return TimedOut(f"{late} The cloud carries on, and a rerun resumes from here.")


def timed(run: Run, job: Job[None], timeout: float) -> Job[None]:
    """For one of several jobs within a job. The progress of the others does not extend its timeout."""
    deadline = run.clock.now() + timeout
    with closing(job):
        for waiting_for in job:
            if waiting_for == NEXT_OPERATION:
                deadline = run.clock.now() + timeout
            elif run.clock.now() >= deadline:
                job.throw(timed_out(timeout, waiting_for))
            else:
                yield waiting_for


def drive_all(run: Run, jobs: Sequence[tuple[Job[T], float]], limit: int) -> list[T | Failure]:
    """Runs at most `limit` jobs at a time, each within its timeout. One's failure does not stop the others."""
    queue = deque(enumerate(jobs))
    running: list[_Running[T]] = []
    outcomes: dict[int, T | Failure] = {}
    started = told_at = run.clock.now()
    told = ""

    def advance(entry: _Running[T]) -> bool:
        run.waits_until = entry.deadline if entry.waiting_for else 0.0
        try:
            while (waiting_for := next(entry.job)) == NEXT_OPERATION:
                entry.deadline = run.clock.now() + entry.timeout
                run.waits_until = run.waits_until and entry.deadline
            entry.waiting_for = waiting_for
            if run.clock.now() >= entry.deadline:
                entry.job.throw(timed_out(entry.timeout, entry.waiting_for))
        except StopIteration as done:
            outcomes[entry.index] = done.value
        except Failure as failure:
            outcomes[entry.index] = failure
        run.waits_until = 0.0
        return entry.index not in outcomes

    while True:
        running = [entry for entry in running if advance(entry)]
        while queue and len(running) < limit:
            index, (job, timeout) = queue.popleft()
            entry = _Running(index, job, timeout, run.clock.now() + timeout)
            if advance(entry):
                running.append(entry)
        if not running:
            return [outcomes[index] for index in range(len(jobs))]
        now, others = run.clock.now(), len(running) + len(queue) - 1
        news = running[0].waiting_for + (f" and {others} more" if others else "")
        if news != told or now - told_at >= REMIND_SECONDS:
            run.progress(run.masked(f"Waiting for {news}, {now - started:.0f} s so far"))
            told, told_at = news, now
        pause = min(LONGEST_PAUSE, PAUSE_SHARE * (now - max(started, run.wrote_at or started)))
        run.pause(max(SHORTEST_PAUSE, min(pause, min(entry.deadline for entry in running) - now)))


def drive(run: Run, job: Job[T], timeout: float) -> T:
    (outcome,) = drive_all(run, [(job, timeout)], 1)
    if isinstance(outcome, Failure):
        raise outcome
    return outcome


def untimed_for(run: Run, seconds: float, job: Job[None]) -> Job[None]:
    """For an operation that is known to take at least this long. Its timeout starts after that."""
    due = run.clock.now() + seconds
    with closing(job):
        for waiting_for in job:
            if run.clock.now() < due:
                yield NEXT_OPERATION
            yield waiting_for


def look_for(run: Run, seconds: float, found: Callable[[], object], what: str) -> Job[bool]:
    """Whether something shows up within `seconds`."""
    deadline = run.clock.now() + seconds
    while True:
        yield what
        if found():
            return True
        if run.clock.now() >= deadline:
            return False
