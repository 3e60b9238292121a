"""A group's shrink and its swap, as settings of the rollout. Nothing here calls the cloud."""

from __future__ import annotations

from collections.abc import Sequence

from ..._core.engine.plan import Step, Target
from ..._nodes.health import Member
from ..._nodes.rollout import Pace, Rollout
from .model import nodes_of
from .moves import Holdings, Moves


def removal_rollout(group: Target, held: Holdings, moves: Moves, *, noted: bool) -> Rollout:
    going = [held.member(node) for node in moves.remove]
    taking = {member.id for member in going}
    oldest_first = map(held.member, sorted(held.members, key=lambda node: node.age_rank))
    staying = [member for member in oldest_first if member.id not in taking]
    if not moves.replaced:
        return Rollout(group, [*going, *staying], taking, Pace("leaves", len(going), max_unavailable=1))
    # A rerun cannot know which members are successors, and takes the newest. A swap does not wait for the others.
    older = staying[: len(staying) - max(0, moves.replaced - moves.added)]
    successors = [Member(f"successor {number}") for number in range(len(staying) - len(older) + moves.added)]
    # Through epc only a machine's slot keeps it from being bought twice. A batch would free a slot, and two
    # controllers would then choose different ones. So only orders that are noted in the cloud go batch by batch.
    # A roll takes no slot that it has freed.
    batch_size = held.surge or (max(1, _down(going)) if moves.order and noted else len(going))
    return Rollout(group, [*going, *older, *successors], taking, Pace("replaced", batch_size, _down(older)))


def growth_by_batch(rollout: Rollout, held: Holdings, moves: Moves) -> tuple[Moves, dict[str, Moves]]:
    """What is added at the start; and what waits for a later batch, by that batch's first member.

    Machines that the group has come before those that it buys. Only a roll holds back more than orders.
    """
    order, slots, join, later = moves.order, list(moves.slots), list(moves.join), {}
    for batch in reversed(list(rollout.batches())[1:]):
        part = later[batch[0]] = Moves(order=min(order, len(batch)))
        order -= part.order
        while held.surge and part.added < len(batch) and (slots or join):
            if slots:
                part.slots.insert(0, slots.pop())
            else:
                part.join.insert(0, join.pop())
    return Moves(order, slots, join), later


def checkpoint(group: Target, batch: Sequence[str] = (), *, last: bool = False) -> Step:
    """The gate of a roll: before it buys, before `batch` goes, and after its last node."""
    body = {"batch": list(batch), "last": last}
    return Step("Wait", "wait until the new nodes serve", body, target=nodes_of(group), writes=False)


def _down(members: list[Member]) -> int:
    return sum(bool(member.down) for member in members)
