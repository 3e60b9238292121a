"""The one way in which nodes are taken out of service, on both clouds. Nothing here calls a cloud."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from .._core.engine.plan import Check, Step, Target
from .._core.errors import Refused
from .._core.words import listed
from .._kube.steps import Kubernetes
from .health import GATE_TIMEOUT, Member, in_service, shortfall

StepsFor = Callable[[list[str]], Sequence[Step]]
CLOUD_DRAINS = Kubernetes("drained")  # for a cloud whose own call drains


@dataclass(frozen=True)
class Pace:
    # What becomes of a node that is taken. It is "replaced" if a successor must be ready before it goes.
    outcome: Literal["returns", "leaves", "replaced"]
    batch_size: int
    max_unavailable: int  # of the nodes that the set has at the end, those that are down already among them
    option: str = ""  # the one that raises max_unavailable, if there is one


@dataclass(frozen=True)
class Rollout:
    subject: Target  # the set whose health counts
    members: Sequence[Member]  # all of it, with successors that are yet to come as `arriving`
    taking: Collection[str]
    pace: Pace

    def steps(self, take: StepsFor, kube: Kubernetes = CLOUD_DRAINS, grow: StepsFor = lambda _batch: ()) -> list[Step]:
        steps: list[Step] = []
        for batch in self.batches():
            steps += grow(batch)
            steps += self.gated(batch, take_out(batch, kube, take(batch), returns=self.pace.outcome == "returns"))
        return steps

    @property
    def size(self) -> int:
        """Of the set, at the end."""
        return len(self.members) - (0 if self.pace.outcome == "returns" else len(self.taking))

    def batches(self) -> Iterator[list[str]]:
        """All of them, if every batch goes well and no other node recovers. Refuses where that leads nowhere."""
        queue, pace = in_order(self.members, self.taking), self.pace
        taking = set(queue)
        members = [replace(each, down="") if each.arriving and each.id not in taking else each for each in self.members]
        while queue:
            batch = next_batch(members, queue, pace, self.size)
            if not batch:
                away = queue[:1] if pace.outcome == "returns" else queue
                raise too_many_down(self.subject, members, away, self.size, pace)
            yield batch
            taken = set(batch)
            queue = [each for each in queue if each not in taken]
            members = [each for each in members if each.id not in taken]
            members += map(Member, batch if pace.outcome == "returns" else ())

    def gated(self, batch: list[str], steps: Sequence[Step]) -> list[Step]:
        """The steps, behind the health gate. The plan's own driver answers it."""
        surge = self.pace.outcome == "replaced"
        if self.size <= self.pace.max_unavailable and not surge:
            return list(steps)  # the whole set may be down
        budget = {"size": self.size, "max_unavailable": self.pace.max_unavailable}
        arguments = {"of": self.subject.name, "batch": batch, "surge": surge, **budget}
        gate, first = Check("healthy", arguments, wait=GATE_TIMEOUT), steps[0]
        if first.target is None:
            return [replace(first, before=(*first.before, gate)), *steps[1:]]
        return [Step("Wait", "wait until enough other nodes are ready", before=(gate,), writes=False), *steps]


def too_many_down(subject: Target, members: Sequence[Member], away: list[str], size: int, pace: Pace) -> Refused:
    short = shortfall(members, away, size - pace.max_unavailable)
    needed = size - in_service([each for each in members if each.id not in away])
    other_way = f", or set {pace.option} to {needed}" if pace.option else ""
    return Refused(
        f"{subject}: too many nodes are down to take {listed(away)} out of service. {short}. "
        f"Repair or remove the nodes that are down first{other_way}."
    )


def take_out(
    batch: list[str], kube: Kubernetes, take: Sequence[Step], *, returns: bool, restore: Sequence[Step] = ()
) -> list[Step]:
    """Cordon, drain and take. A node that returns is uncordoned once it is ready, and has what `restore` gives it."""
    steps = [*kube.drain(batch), *take]
    if returns:
        steps += [*kube.wait_until_ready(batch), *restore, *kube.uncordon(batch)]
    return steps


def next_batch(members: Sequence[Member], queue: Sequence[str], pace: Pace, size: int) -> list[str]:
    """Empty if none can go now. Nodes that are down go first, and cost nothing. Those that stay down cost room.

    A set of 10 with max_unavailable 3 keeps 7 in service. With 2 down, 8 are, so there is room for 1 healthy node.
    """
    room = in_service(members) - (size - pace.max_unavailable)
    if room < 0 and pace.outcome == "replaced":
        return []
    down = {member.id for member in members if member.down}
    healthy = [each for each in queue if each not in down][: max(room, 0)]
    return [*(each for each in queue if each in down), *healthy][: pace.batch_size]


def in_order(members: Sequence[Member], among: Collection[str], *, refilled: bool = False) -> list[str]:
    """Those that are down, and then always the cheapest of the zone that has the most in service.

    If the set is `refilled`, it is the zone with the fewest that stay. A cloud that balances zones puts each successor
    where a node has just gone, so a zone that is ahead must keep its old nodes until the end.
    """
    chosen, left_in = set(among), Counter(member.zone for member in members if not member.down)
    if refilled:
        left_in.clear()
        left_in.subtract(member.zone for member in members if member.id not in chosen)
    rank: dict[str, tuple[bool, int]] = {}
    for member in sorted((each for each in members if each.id in chosen), key=lambda each: each.cost):
        if member.down:
            rank[member.id] = False, 0
        else:
            rank[member.id] = True, -left_in[member.zone]
            left_in[member.zone] -= 1
    return sorted(rank, key=rank.__getitem__)
