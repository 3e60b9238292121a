"""Which nodes of a pool an upgrade takes, and at what pace. Nothing here calls the cloud."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ..._core.documents import Document
from ..._core.errors import Refused
from ..._core.schema.containers import Block, StrList
from ..._core.schema.fields import Field, Needs, Options, Values
from ..._core.schema.scalars import Choice, Int, invalid
from ..._core.words import listed
from ..pool.model import Pool

NO_PAUSE = "NotPause"
BATCH_MINUTES = 15  # the vendor gives 5 to 10, and a drain comes on top
_PAUSES = {"FirstBatch": "the first batch", "EveryBatch": "every batch"}


class _Interval(Int):
    def parse(self, value: Any, where: str) -> int:
        minutes = super().parse(value, where)
        if 0 < minutes < 5:
            raise invalid(where, value, "0, or from 5 to 120 minutes")
        return minutes


class _NodeNames(StrList):
    null_is_omitted = False  # an unset variable must not select every node


ROLLING_POLICY = Field(
    "rolling_policy",
    Block(
        (
            Field("max_parallelism", Int(1, 10), "The same as O(max_parallelism)."),
            Field(
                "batch_interval",
                _Interval(0, 120),
                "Minutes between batches, either V(0) or at least V(5).",
                needs=Needs("pause_policy", (NO_PAUSE, None)),
            ),
            Field(
                "pause_policy",
                Choice((NO_PAUSE, *_PAUSES)),
                "When the upgrade pauses. The task then fails, with the command that resumes it. Never when omitted.",
            ),
            Field(
                "node_names",
                _NodeNames(1, 1000, blank_is_omitted=False),
                "Only these nodes, by their names in Kubernetes.",
            ),
        )
    ),
    "Which nodes are upgraded, and at what pace.",
)


@dataclass(frozen=True)
class Rolling:
    at_a_time: int
    pause: str
    interval: int  # minutes
    node_names: list[str]  # all nodes if empty

    @classmethod
    def of(cls, wanted: Options) -> Rolling:
        policy = wanted.get("rolling_policy", {})
        at_a_time = policy.get("max_parallelism", wanted["max_parallelism"])
        if wanted["max_parallelism"] not in (1, at_a_time):
            raise Refused("max_parallelism and rolling_policy.max_parallelism disagree. Give one of them.")
        pause, interval = policy.get("pause_policy", NO_PAUSE), policy.get("batch_interval", 0)
        return cls(at_a_time, pause, interval, policy.get("node_names", []))

    def chosen(self, pool: Pool, nodes: Sequence[Values]) -> Sequence[Values]:
        names = [node["name"] for node in nodes if node["name"]]
        if unknown := [name for name in self.node_names if name not in names]:
            raise Refused(
                f"rolling_policy.node_names: {listed(unknown)} is no node of {pool}. It has: {listed(names) or 'none'}."
            )
        return [node for node in nodes if not self.node_names or node["name"] in self.node_names]

    def done_marker(self, version: str) -> str | None:
        """What the pool is tagged with once these nodes have the version. Nothing, if they are all of its nodes."""
        if not self.node_names:
            return None
        return f"{version}:{hashlib.sha256(','.join(sorted(self.node_names)).encode()).hexdigest()[:12]}"

    def request(self) -> Document:
        policy = {"pause_policy": self.pause, "max_parallelism": self.at_a_time}
        if self.interval:
            policy["batch_interval"] = self.interval
        return {"rolling_policy": policy, **({"node_names": self.node_names} if self.node_names else {})}

    def notes(self, pool: Pool) -> list[str]:
        if batches(len(self.node_names) or pool.node_count, self.at_a_time) > 1 and self.pause in _PAUSES:
            return [f"the upgrade pauses after {_PAUSES[self.pause]}, until someone resumes it with ack_task."]
        return []


def batches(nodes: int, at_a_time: int) -> int:
    """ACK takes 1 node, then 2, then 4, and so on up to `at_a_time`."""
    count = 0
    while nodes > 0:
        nodes -= min(1 << min(count, 4), at_a_time)
        count += 1
    return count


def seconds_before_last_batch(nodes: int, at_a_time: int, interval: int = 0) -> int:
    return max(0, batches(nodes, at_a_time) - 1) * (BATCH_MINUTES + interval) * 60
