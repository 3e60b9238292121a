"""A rollout whose batches are not fixed, so that a free slot is used at once. Nothing here calls a cloud."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, replace

from .._core.engine.plan import Step, Target
from .._core.words import n_nodes
from .fields import Budget
from .health import Member
from .rollout import Pace, in_order, next_batch, too_many_down


@dataclass(frozen=True)
class Move:
    grow: int  # how many nodes may be bought now
    take: list[str]  # which may go now


@dataclass(frozen=True)
class Roll:
    """A plan folds `next_move`, and a run asks it again of the live members."""

    taking: list[str]  # no other machine is touched
    size: int  # of the set, at the end
    max_surge: int
    max_unavailable: int
    returns: bool  # whether a machine that is taken comes back. If not, a successor is bought
    new: list[str]  # the members that an interrupted roll has brought
    buying: int = 0  # no more are bought

    @classmethod
    def of(
        cls,
        subject: Target,
        members: Sequence[Member],
        taking: Collection[str],
        size: int,
        budget: Budget,
        *,
        returns: bool = False,
        new: Collection[str] = (),
    ) -> Roll:
        """Refuses if the roll would come to a halt although every node that it brings is healthy."""
        queue, surge, bought = in_order(members, taking), 0 if returns else budget.max_surge, 0
        roll = cls(queue, size, surge, budget.max_unavailable, returns, list(new))
        members = [
            Member(each.id, zone=each.zone) if each.arriving and each.id not in queue else each for each in members
        ]
        while (move := roll.next_move(members, queue)).grow or move.take:
            coming = [f"new node {bought + n + 1}" for n in range(move.grow)] + (move.take if returns else [])
            members = [*(each for each in members if each.id not in move.take), *map(Member, coming)]
            queue, bought = [each for each in queue if each not in move.take], bought + move.grow
        if queue:
            raise too_many_down(subject, members, queue[:1], size, roll._pace(1))
        return replace(roll, buying=bought)

    def next_move(self, members: Sequence[Member], queue: Collection[str], leaving: Collection[str] = ()) -> Move:
        """`queue` has the machines that are yet to go, and `leaving` those that are on their way.

        Of 10 nodes with a surge of 3, 13 may exist. Once one new node is in service, one old one may go, and once
        that has gone, one more may be bought.
        """
        others = [member for member in members if member.id not in leaving]
        waiting = in_order(others, queue, refilled=not self.returns)
        lacking = self.size - (len(others) - len(waiting))
        grow = 0 if self.returns else min(lacking, self.size + self.max_surge - len(others) - len(leaving))
        # A node that is down costs no room, and yet it waits for its successor like any other.
        spare = sum(not member.arriving or member.id in queue for member in others) - self.size
        most = min(spare + self.max_unavailable, self.max_surge + self.max_unavailable - len(leaving))
        return Move(max(0, grow), next_batch(others, waiting, self._pace(max(0, most)), self.size))

    def _pace(self, batch_size: int) -> Pace:
        return Pace(
            "returns" if self.returns else "leaves", batch_size, self.max_unavailable, "rollout.max_unavailable"
        )

    def step(self, lanes: Mapping[str, Sequence[Step]]) -> Step:
        """`lanes` has the steps for each machine that is taken."""
        pace = f"at most {self.max_surge} extra and {self.max_unavailable} out of service"
        summary = f"{'reinstall' if self.returns else 'replace'} {n_nodes(len(self.taking))}, with {pace}"
        return Step("Roll", summary, asdict(self), lanes={name: tuple(steps) for name, steps in lanes.items()})


def first_of(members: Sequence[Member], outdated: Collection[str], most: int | None) -> list[str]:
    """Those that a canary takes: the ones that are down, then the cheapest. A resumed canary chooses the same."""
    among = set(outdated)
    ranked = sorted((each for each in members if each.id in among), key=lambda each: (not each.down, each.cost))
    return [member.id for member in ranked[:most]]
