"""Which of a group's outdated members a run reinstalls, swaps or leaves. Nothing here calls the cloud."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field

from ..._core.words import listed
from ..._nodes.fields import Budget
from ..._nodes.outdated import Comparison, OutdatedNode
from ..group.drift import SECURITY_GROUP, advice
from ..node.model import Node

Due = Sequence[tuple[Node, OutdatedNode]]


@dataclass(frozen=True)
class Choice:
    """By machine."""

    reinstall: list[str] = field(default_factory=list)
    swap: list[str] = field(default_factory=list)
    regroup: list[str] = field(default_factory=list)  # they get the declared security group, in place
    later: list[str] = field(default_factory=list)  # those beyond max_nodes


@dataclass(frozen=True)
class Means:
    """What a group's roll may do."""

    budget: Budget
    has_count: bool
    own: Collection[str]  # the machines that the group did not buy

    def choose(self, due: Due, begun: int) -> Choice:
        """`due` is in the order in which they should go. `begun` are on their way back, and count as taken."""
        ways = {node.instance_id: way for node, outdated in due if (way := self._way(node, outdated))}
        most = len(ways) if self.budget.max_nodes is None else max(0, self.budget.max_nodes - begun)
        now, later = list(ways)[:most], list(ways)[most:]
        swap = [machine for machine in now if ways[machine] == "swap"]
        ungrouped = {node.instance_id for node, outdated in due if SECURITY_GROUP in outdated.differs}
        regroup = [machine for machine in now if machine in ungrouped and machine not in swap]
        return Choice([machine for machine in now if ways[machine] == "reinstall"], swap, regroup, later)

    def _way(self, node: Node, outdated: OutdatedNode) -> str:
        """Empty if there is none. No machine is wiped for a label, or if it would be outdated all the same."""
        if outdated.remedy == "in_place":
            return "in_place" if SECURITY_GROUP in outdated.differs else ""
        if node.settings["components"]:
            return ""
        if outdated.remedy == "reinstall" and (self.budget.max_unavailable or node.instance_id in self.own):
            return "reinstall" if self.budget.max_unavailable else ""
        return "swap" if self.budget.max_surge and self.has_count else ""

    def why_they_stay(self, left: Due) -> Iterator[str]:
        """Sentences on the outdated members that a roll has left."""
        by_reason: dict[str, list[OutdatedNode]] = {}
        for node, outdated in left:
            by_reason.setdefault(self._reason(node, outdated), []).append(outdated)
        for reason, nodes in by_reason.items():
            yield from Comparison(nodes).notes(reason)

    def _reason(self, node: Node, outdated: OutdatedNode) -> str:
        if outdated.remedy == "in_place":
            return advice(outdated.differs)
        if components := node.settings["components"]:
            return f"A roll does not touch the control plane ({listed(components)}). Correct the declaration."
        if self._way(node, outdated):
            return "They joined as they were, or changed meanwhile. Rerun to roll them."
        if outdated.remedy == "reinstall":
            return "Your own machines are not swapped for that. To reinstall them, set rollout.max_unavailable."
        return advice(outdated.differs) + ("" if self.has_count else " To buy, the group also needs count.")
