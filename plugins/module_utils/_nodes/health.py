"""The health gate: a batch starts only if its set of nodes stays within its budget. Nothing here calls a cloud."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from .._core.engine.jobs import InProgress
from .._core.engine.plan import Timeout
from .._core.words import listed

GATE_TIMEOUT = Timeout(900, "No further node was touched. Repair or remove those that are down, then rerun.")


@dataclass(frozen=True)
class Member:
    """One node of a pool or group, on any cloud."""

    id: str
    down: str = ""  # why it is out of service, in words that follow "is". Empty if it is healthy
    arriving: bool = False  # it is down because it is new, so a plan counts on it and the gate waits for it
    zone: str = ""
    cost: int = 0  # of losing it, compared with the others
    name: str = ""  # for people
    gpus: int = 0  # that its machine has, and a new node must offer

    def __str__(self) -> str:
        return f"{self.id} ({self.name})" if self.name else self.id


def in_service(members: Sequence[Member]) -> int:
    return sum(not member.down for member in members)


def shortfall(members: Sequence[Member], batch: Collection[str], least: int) -> str:
    """Why fewer than `least` nodes would be in service without the batch. Empty if enough would."""
    taken = set(batch)
    others = [member for member in members if member.id not in taken]
    if in_service(others) >= least:
        return ""
    reasons = [f"{member} is {member.down}" for member in others if member.down]
    if len(others) < least:
        reasons.append(f"{least - len(others)} did not join yet")
    return f"{least} must stay in service, and only {in_service(others)} would: {listed(reasons)}"


def gate(members: Sequence[Member], batch: list[str], size: int, max_unavailable: int, *, surge: bool) -> list[str]:
    """A driver's `check_healthy` returns this, for the members as they are now.

    With a surge, the successors come first in any case. Without one, taking nodes that are down costs nothing, and a
    set that something else has made smaller is judged by the size that it has.
    """
    if not surge:
        if not any(member.id in batch and not member.down for member in members):
            return []
        size = min(size, len(members))
    short = shortfall(members, batch, size - max_unavailable)
    if not short:
        return []
    complaint = f"more nodes to be ready ({short})"
    return [InProgress(complaint) if any(member.arriving for member in members) else complaint]
