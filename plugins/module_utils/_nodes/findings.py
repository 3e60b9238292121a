"""What a cloud reports when it surveys a cluster."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, Generic, Literal, TypeVar, get_args

from .._core.engine.run import Run
from .._core.engine.task import Task
from .._core.errors import Denied, Failure, NotChecked
from .._core.http.connection import Setting
from .._core.schema.fields import Options
from .._core.words import one_line

MOST_NAMED, MOST_MENDED = 3, 20  # of machines: in a finding's words, and in its command
Site = TypeVar("Site")
Severity = Literal["drift", "notice"]  # a notice turns no run red
FindingKind = Literal[  # worst first
    "cluster_failed",
    "pool_failed",
    "unhealthy_nodes",
    "never_joined",
    "pool_short",
    "machine_locked",
    "gpu_missing",
    "hardware_alarm",
    "broken_addon",
    "paused_task",
    "stuck_task",
    "failed_task",
    "expires_soon",
    "unfinished_replacement",
    "unfinished_roll",
    "unfinished_order",
    "billing_outside_cluster",
    "leftover_resource",
    "undeclared_cluster",
    "undeclared_pool",
    "undeclared_nodes",
    "version_skew",
    "outdated_nodes",
    "bare_metal_drift",
    "not_checked",
    "version_expiring",
    "addon_outdated",
]


@dataclass(frozen=True)
class Finding:
    """Something that needs attention, and that a run of the role would leave as it is."""

    kind: FindingKind
    subject: str
    detail: str
    command: str = ""  # mends it when pasted. See advice.py
    severity: Severity = "drift"

    def __post_init__(self) -> None:
        object.__setattr__(self, "subject", one_line(self.subject))
        object.__setattr__(self, "detail", one_line(self.detail))

    def __str__(self) -> str:
        return f"{self.subject}: {self.detail}" + (f" Run: {self.command}" if self.command else "")


def not_checked(part: str, reason: str) -> Finding:
    """It is a notice, so that a key which lacks a right that a later release uses turns no fleet red."""
    return Finding("not_checked", part, f"not checked: {reason.rstrip('.')}.", severity="notice")


def worst_first(findings: Iterable[Finding]) -> list[Finding]:
    kinds = get_args(FindingKind)
    return sorted(findings, key=lambda each: (each.severity == "notice", kinds.index(each.kind)))


@dataclass(frozen=True)
class Probe(Generic[Site]):
    """One part of a cloud's survey."""

    part: str  # what it looks at, such as "add-ons"
    find: Callable[[Site], Iterable[Finding]]
    vital: bool = False  # without it, `status` cannot tell whether there is an incident


def probe(probes: Iterable[Probe[Site]], site: Site, right_to: Callable[[str], str]) -> list[Finding]:
    """A read that fails leaves the rest of its own part not checked. `right_to` names the right for an action."""
    found: list[Finding] = []
    for each in probes:
        try:
            found.extend(each.find(site))
        except (NotChecked, Failure) as error:
            denied = isinstance(error, Denied) and f"{right_to(error.action)} is denied"
            found.append(not_checked(each.part, denied or str(error)))
    return found


@dataclass(frozen=True)
class Machine:
    """A bare-metal machine that is billed, and is in no cluster."""

    region: str
    id: str
    name: str | None
    instance_type: str | None
    status: str | None


@dataclass
class Survey:
    for_report: bool = False  # whether to spend calls on costs and notices
    cluster_ids: list[str] = field(default_factory=list)
    # What only one host may declare: its name in words, and whatever else tells it from others of that name.
    declares: list[tuple[str, object]] = field(default_factory=list)
    members: set[str] = field(default_factory=set)  # the IDs of the declared machines
    reserved: set[str] = field(default_factory=set)  # spares and parked machines, which are outside on purpose
    machine_names: dict[str, re.Pattern[str]] = field(default_factory=dict)  # of what each subject buys
    findings: list[Finding] = field(default_factory=list)
    pool_ids: dict[str, set[str]] = field(default_factory=dict)  # all of each cluster's pools, by its ID
    monthly_cost: float | None = None  # of the running nodes. None if it is not known
    currency: str | None = None
    cost_note: str = ""  # why it is not known
    machines: list[Machine] = field(default_factory=list)  # those of the whole account that are in no cluster


@dataclass(frozen=True)
class Surveyor:
    """A task, and how its cloud surveys what the task leaves. Both steps follow the task, in the task's own run."""

    task: Task[Any]
    account: Callable[[Options], object]  # tells accounts apart without a call, and may refuse
    region: Setting
    identify: Callable[[Run, Options, Survey], None]  # from `run.result` alone
    inspect: Callable[[Run, Options, Survey, bool], None]  # reads the cloud; with True, the rest of the account too
