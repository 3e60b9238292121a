"""Which of a group's outdated members a run reinstalls, swaps or leaves. Nothing here calls the cloud."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ..._core.engine.plan import Target
from ..._core.words import listed
from ..._nodes.fields import Budget
from ..._nodes.outdated import Comparison, OutdatedNode
from ..group.drift import advice
from ..node.model import Node

if TYPE_CHECKING:
    from ..options import GroupOptions


@dataclass(frozen=True)
class Choice:
    """By machine."""

    reinstall: list[str] = field(default_factory=list)
    swap: list[str] = field(default_factory=list)
    later: list[str] = field(default_factory=list)  # those beyond max_nodes


def nodes_of(group: Target) -> Target:
    return Target(f"nodes of {group.kind}", group.name)


def choose(
    wanted: GroupOptions, due: Sequence[tuple[Node, OutdatedNode]], budget: Budget, begun: Collection[str]
) -> Choice:
    """`due` is in the order in which they should go. `begun` are on their way back, and count towards max_nodes."""
    ways = {node.instance_id: way for node, outdated in due if (way := _way(wanted, node, outdated, budget))}
    most = len(ways) if budget.max_nodes is None else max(0, budget.max_nodes - len(begun))
    now, later = list(ways)[:most], list(ways)[most:]
    swap = [machine for machine in now if ways[machine] == "swap"]
    return Choice([machine for machine in now if machine not in swap], swap, later)


def _way(wanted: GroupOptions, node: Node, outdated: OutdatedNode, budget: Budget) -> str:
    """Empty if there is none. No machine is wiped for a label, or if it would be outdated all the same."""
    if outdated.remedy == "in_place" or node.settings["components"]:
        return ""
    if outdated.remedy == "reinstall" and budget.max_unavailable:
        return "reinstall"
    return "swap" if budget.max_surge and "count" in wanted else ""


def why_they_stay(wanted: GroupOptions, left: Sequence[tuple[Node, OutdatedNode]], budget: Budget) -> Iterator[str]:
    """Sentences on the outdated members that a roll has left."""
    by_reason: dict[str, list[OutdatedNode]] = {}
    for node, outdated in left:
        if outdated.remedy == "in_place":
            reason = advice(outdated.differs)
        elif components := node.settings["components"]:
            reason = f"A roll does not touch the control plane ({listed(components)}). Correct the declaration."
        elif _way(wanted, node, outdated, budget):
            reason = "They joined as they were, or changed meanwhile. Rerun to roll them."
        elif outdated.remedy == "reinstall":
            reason = "A group without count buys no extra machine. Set rollout.max_unavailable to reinstall them."
        else:
            reason = advice(outdated.differs) + ("" if "count" in wanted else " To buy, the group also needs count.")
        by_reason.setdefault(reason, []).append(outdated)
    for reason, nodes in by_reason.items():
        yield from Comparison(nodes).notes(reason)
