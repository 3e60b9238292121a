"""What a cloud reports when it surveys a declared cluster."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

from .._core.engine.run import Run
from .._core.engine.task import Task
from .._core.http.connection import Setting
from .._core.schema.fields import Options

FindingKind = Literal[
    "undeclared_pool",
    "undeclared_nodes",
    "outdated_nodes",
    "version_skew",
    "unhealthy_nodes",
    "bare_metal_drift",
    "unfinished_replacement",
    "unfinished_order",
    "billing_outside_cluster",
]


@dataclass(frozen=True)
class Finding:
    """Something that differs from the repository, and that a run of the role would leave as it is."""

    kind: FindingKind
    subject: str
    detail: str

    def __str__(self) -> str:
        return f"{self.subject}: {self.detail}"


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
    cluster_ids: list[str] = field(default_factory=list)
    # What only one host may declare: its name in words, and whatever else tells it from others of that name.
    declares: list[tuple[str, object]] = field(default_factory=list)
    members: set[str] = field(default_factory=set)  # the IDs of the declared machines
    machine_names: dict[str, re.Pattern[str]] = field(default_factory=dict)  # of what each subject buys
    findings: list[Finding] = field(default_factory=list)
    machines: list[Machine] = field(default_factory=list)  # those of the whole account that are in no cluster


@dataclass(frozen=True)
class Surveyor:
    """A task, and how its cloud surveys what the task leaves. Both steps follow the task, in the task's own run."""

    task: Task[Any]
    account: Callable[[Options], object]  # tells accounts apart without a call, and may refuse
    region: Setting
    identify: Callable[[Run, Options, Survey], None]  # from `run.result` alone
    inspect: Callable[[Run, Options, Survey, bool], None]  # reads the cloud; with True, the rest of the account too
