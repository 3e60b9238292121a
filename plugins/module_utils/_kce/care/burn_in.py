"""Kingsoft's burn-in tests. Each is of one machine, and is named after its node, so that any controller finds it.

The SDKs give no words for a test's result, so only its counts of successes and failures are read.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from ..._core.documents import Document, TextAt, as_int, text_at
from ..client.api import KceApi
from ..machine.times import moment, now
from ..node.model import Node
from .fields import BURN_IN_LABEL

REMEMBERED = timedelta(days=7)  # how long epc is taken to list a test


@dataclass(frozen=True)
class BurnIn:
    raw: Document

    id = TextAt("InspectId")
    name = TextAt("InspectName")

    @property
    def failed(self) -> bool:
        return bool(as_int(self.raw.get("FailCount")))

    @property
    def passed(self) -> bool:
        return bool(as_int(self.raw.get("SuccessCount"))) and not self.failed

    def is_over(self, at: datetime) -> bool:
        """One that has given no result in a day is given up."""
        began = moment(text_at(self.raw, "CreateTime"))
        return self.passed or self.failed or bool(began and began < at - timedelta(days=1))


def name_for(node: Node) -> str:
    return f"cncloud-{node.id}"


def burn_ins(api: KceApi) -> dict[str, list[BurnIn]]:
    """By name."""
    found: dict[str, list[BurnIn]] = {}
    for test in map(BurnIn, api.epc_listing("DescribeInspectHostResults", {}, "burn-in tests", "InspectId")):
        found.setdefault(test.name, []).append(test)
    return found


def untested(api: KceApi, nodes: Sequence[Node]) -> list[str]:
    """The machines that joined with a test ahead of them, and have not passed it. No other is disturbed."""
    tests, due = burn_ins(api), []
    for node in (each for each in nodes if BURN_IN_LABEL in each.settings["labels"]):
        own, joined = tests.get(name_for(node), []), moment(node.created)
        recent = joined is not None and joined > now(api) - REMEMBERED
        if (own or recent) and not any(test.passed for test in own):
            due.append(node.instance_id)
    return due
