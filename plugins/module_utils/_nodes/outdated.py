"""Running nodes held against their declaration, on any cloud: what differs, and what cannot be known."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from .._core.schema.fields import Options, Values
from .._core.words import listed, n_nodes
from .findings import Finding

Remedy = Literal["in_place", "reinstall", "replace"]
REMEDIES: tuple[Remedy, ...] = ("in_place", "reinstall", "replace")  # each mends all that the ones before it do
MOST_NAMED = 5
HOW_TO_ROLL = "Set roll_nodes: true to bring them to the declaration."


@dataclass(frozen=True)
class Mismatch:
    live: Any
    wanted: Any
    remedy: Remedy = "replace"  # the least disruptive one that is known to work


@dataclass(frozen=True)
class OutdatedNode:
    name: str
    instance_id: str
    differs: Mapping[str, Mismatch]  # by option

    @property
    def remedy(self) -> Remedy:
        return max((each.remedy for each in self.differs.values()), key=REMEDIES.index)

    def view(self) -> Values:
        differs = {option: {"live": each.live, "wanted": each.wanted} for option, each in self.differs.items()}
        return {"name": self.name or None, "instance_id": self.instance_id or None, "differs": differs}


@dataclass(frozen=True)
class Comparison:
    """Of one pool or group. A node is in step only in the options that are not `unknown`."""

    outdated: Sequence[OutdatedNode] = ()
    unknown: Mapping[str, str] = field(default_factory=dict)  # by option: why it was not read, on some node or on all

    def without(self, instance_ids: Collection[str]) -> Comparison:
        going = set(instance_ids)
        return Comparison([node for node in self.outdated if node.instance_id not in going], self.unknown)

    def view(self) -> Values:
        return {"outdated_nodes": [node.view() for node in self.outdated], "unknown_on_nodes": dict(self.unknown)}

    def notes(self, advice: str = HOW_TO_ROLL) -> list[str]:
        """The plan's one line, if there is anything to say."""
        sentences = [_outdated(self.view()["outdated_nodes"]), advice] if self.outdated else []
        sentences += [f"Unknown on running nodes: {with_reasons(self.unknown)}."] if self.unknown else []
        line = " ".join(filter(None, sentences))
        return [line] if line else []


def findings(subject: str, returned: Options, advice: str = HOW_TO_ROLL) -> list[Finding]:
    """`returned` is what a task returned of the pool or group."""
    nodes = returned.get("outdated_nodes")
    return [Finding("outdated_nodes", subject, f"{_outdated(nodes)} {advice}")] if nodes else []


def _outdated(nodes: Sequence[Values]) -> str:
    options = dict.fromkeys(option for node in nodes for option in node["differs"])
    names = listed([node["name"] or node["instance_id"] for node in nodes], MOST_NAMED)
    return f"{n_nodes(len(nodes), 'is', 'are')} outdated in {', '.join(options)}: {names}."


def with_reasons(unknown: Mapping[str, str]) -> str:
    by_reason: dict[str, list[str]] = {}
    for option, reason in unknown.items():
        by_reason.setdefault(reason, []).append(option)
    return "; ".join(f"{', '.join(options)} ({reason})" for reason, options in by_reason.items())
