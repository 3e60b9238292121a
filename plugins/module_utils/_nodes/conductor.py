"""A roll at run time: it asks the rollout what may start, whenever a slot may have come free."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

from .._core.engine.driver import Lanes
from .._core.engine.jobs import NEXT_OPERATION, Job, Stopwatch
from .._core.engine.plan import Step
from .._core.engine.run import Run
from .._core.errors import Failure
from .._core.words import n_nodes
from .gate import Gate
from .health import GATE_TIMEOUT, Member, shortfall
from .progress import Progress
from .roll import Move, Roll

# A new node that takes this much longer than the slowest before it is probably broken, so the roll waits for it.
OVERDUE_FACTOR, OVERDUE_SECONDS = 3, 60
RECENT_NODES = 20


class Conductor:
    """Runs each machine's lane side by side. A cloud that buys, or takes one call at a time, overrides `start`."""

    def __init__(self, run: Run, step: Step, lanes: Lanes, gate: Gate, look: Callable[[], Sequence[Member]]) -> None:
        self.run, self.step, self.lanes, self.gate, self.look = run, step, lanes, gate, look
        self.roll = Roll(**step.body)
        self.untouched = set(self.roll.taking)  # those whose lanes have not started
        self.queue = set(self.untouched)  # the same, without any that have vanished, as spot machines do
        self.running: dict[str, Job[None]] = {}
        self.bought = 0
        self.new = set(self.roll.new)  # the members that it has brought, or brought back
        self._old: set[str] = set()
        self._failures: list[Failure] = []
        self._down_since: dict[str, float] = {}  # of new members
        self._took: dict[str, float] = {}  # by new member: for how long it was down at first
        self._stalled = Stopwatch(run)
        self._progress = Progress(run, lanes.subject, len(self.roll.taking))

    def conduct(self) -> Job[None]:
        try:
            self._old = {member.id for member in self.look()}
            while awaited := self.gate.awaited():
                yield from (NEXT_OPERATION, awaited[0])
            while waiting_for := self._round():
                yield from (NEXT_OPERATION, waiting_for)
            if self._failures:
                raise self._failures[0].reworded(" ".join(dict.fromkeys(map(str, self._failures))))
            yield from self.gate.finish(self.look, self.new & {member.id for member in self.look()})
        except Failure as failure:
            outcome = (
                f"The roll stopped after {self._done()} of {n_nodes(len(self.roll.taking))}, and touches no other."
            )
            raise failure.reworded(f"{failure} {outcome}") from None
        finally:
            for job in self.running.values():
                job.close()

    def _round(self) -> str:
        """What it waits for, until it is over. After a failure lanes still end, so that no node is left half done."""
        waits = self._advance(list(self.running))
        while not self._failures and self.may_start():
            before = set(self.running)
            try:
                hindrance = self._decide()
            except Failure as failure:
                self._failures.append(failure)
                break
            started = [name for name in self.running if name not in before]
            waits += self._advance(started) if started else filter(None, [hindrance])
            if waits or not started:
                break
        self._progress.tell(self._done())
        return next(iter(waits), "")

    def _advance(self, names: Sequence[str]) -> list[str]:
        waits = []
        for name in names:
            try:
                waits.append(next(self.running[name]))
                continue
            except StopIteration:
                self.new |= {name}.intersection(self.roll.taking if self.roll.returns else ())
            except Failure as failure:
                self._failures.append(failure)
                self.untouched |= {name}.intersection(self.roll.taking)
            del self.running[name]
        return waits

    def _decide(self) -> str:
        """Starts what may start. Gives what the rest waits for."""
        members, leaving = self.members(), self.leaving()
        self.queue = self.untouched & {member.id for member in members}
        late = self._overdue([member for member in members if member.id not in leaving])
        members = [replace(each, arriving=True) if each.id in self._down_since else each for each in members]
        members = self.gate.judged(members, self.new)
        move = self.roll.next_move(members, self.queue, leaving)
        awaited = [late] if late else self.gate.awaited(leaving) if move.take else []
        grow = 0 if late else min(move.grow, self.roll.buying - self.bought)
        self.start(Move(grow, [] if awaited else move.take), members)
        arriving = [f"{member}, which is {member.down}" for member in members if member.down and member.arriving]
        waits = [*awaited, *arriving]
        stalled = bool(self.queue or move.grow) and not (waits or self.running)
        if not stalled:
            self._stalled.read(running=False)
            return next(iter(waits), "")
        if move.grow:
            raise Failure("It lacks nodes that the plan did not show, so they are not bought. Rerun to buy them.")
        next_one = [member.id for member in members if member.id in self.queue][:1]
        short = f"more nodes to be ready ({shortfall(members, next_one, self.roll.size - self.roll.max_unavailable)})"
        if self._stalled.read(running=True) > GATE_TIMEOUT.seconds:
            raise Failure(f"gave up waiting for {short}. Repair or remove those that are down, then rerun.")
        return short

    def _overdue(self, members: Sequence[Member]) -> str:
        """Keeps the time of each new node that is down. Gives the one that the roll must not run ahead of."""
        now, down = self.run.clock.now(), {each.id: each for each in members if each.down and each.id not in self.queue}
        for name in (each.id for each in members if each.id in self.new and not each.down):
            if name not in self.roll.new:
                self._took.setdefault(name, now - self._down_since.get(name, now))
        watched = (name for name, member in down.items() if member.arriving or name in self.new)
        self._down_since = {name: self._down_since.get(name, now) for name in watched}
        if not self._down_since:
            return ""
        name = min(self._down_since, key=self._down_since.__getitem__)
        waited, which = now - self._down_since[name], f"the new node {down[name]}, which is {down[name].down}"
        if waited > self.lanes.timeout:
            raise Failure(f"gave up after {self.lanes.timeout:g} s waiting for {which}.")
        return which if waited > OVERDUE_FACTOR * max(self._took.values(), default=0) + OVERDUE_SECONDS else ""

    def unevenness(self) -> float:
        """By how many seconds the latest new nodes differ in coming up, those that are still down among them."""
        took = list(self._took.values())[-RECENT_NODES:] or [0.0]
        return max([*took, *(self.run.clock.now() - since for since in self._down_since.values())]) - min(took)

    def _done(self) -> int:
        left = self.untouched if self._failures else self.untouched & self.queue
        return len(self.roll.taking) - len(left) - len(self.leaving())

    def may_start(self) -> bool:
        return True

    def members(self) -> list[Member]:
        members = list(self.look())
        self.new |= {member.id for member in members} - self._old
        return members

    def leaving(self) -> list[str]:
        return list(self.running)

    def start(self, move: Move, members: Sequence[Member]) -> None:
        if move.take:
            self.gate.evicting(members, move.take)
        for name in move.take:
            self.running[name] = self.lanes.start(self.step.lanes[name])
        self.untouched -= set(move.take)
