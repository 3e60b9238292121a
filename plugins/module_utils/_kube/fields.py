"""The options `kubeconfig` and `drain`."""

from __future__ import annotations

import json
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from .._core.documents import Document
from .._core.errors import Refused
from .._core.schema.containers import Block
from .._core.schema.fields import Field, Kind, Options, Values
from .._core.schema.scalars import BOOL, Int, invalid

LONGEST_KUBECONFIG = 1024 * 1024
DRAIN_SECONDS = 600
JOB_SECONDS, MOST_JOB_SECONDS = 7 * 86400, 90 * 86400


class Kubeconfig(Kind):
    """A path, a kubeconfig's text, or a kubeconfig as a dictionary. No message quotes it."""

    ansible_type = "raw"

    def parse(self, value: Any, where: str) -> str | Document:
        if not isinstance(value, (str, dict)):
            raise Refused(f"{where} is not allowed. It must be the path of a kubeconfig, or its content.")
        if len(value if isinstance(value, str) else json.dumps(value)) > LONGEST_KUBECONFIG:
            raise Refused(f"{where}: is too long. It must be at most {LONGEST_KUBECONFIG} characters.")
        return value


class JobWait(Kind):
    """True, false, or seconds."""

    ansible_type = "raw"

    def parse(self, value: Any, where: str) -> bool | int:
        for kind in (BOOL, Int(0, MOST_JOB_SECONDS)):
            with suppress(Refused):
                return kind.parse(value, where)
        raise invalid(where, value, f"true, false, or a whole number of seconds up to {MOST_JOB_SECONDS}")


class DrainOption(Block):
    """Sub-options, or a plain true or false that stands for `enabled`."""

    def parse(self, value: Any, where: str) -> Values:
        if isinstance(value, dict) or (isinstance(value, str) and ("=" in value or "{" in value)):
            settings = super().parse(value, where)
            if settings.get("wait_for_jobs") is True:  # only here can a timeout that is given be told from the default
                given = self.given(value, where).get("timeout") not in (None, "")
                settings["wait_for_jobs"] = settings["timeout"] if given else JOB_SECONDS
            return settings
        try:
            enabled = BOOL.parse(value, where)
        except Refused:
            raise invalid(where, value, "true, false or a dictionary of drain settings") from None
        return super().parse({"enabled": enabled}, where)


_DRAIN = (
    Field("enabled", BOOL, "Whether to drain.", default=True),
    Field(
        "timeout",
        Int(1, 7 * 86400),
        "Seconds that the pods and their volumes have to leave. After that the task fails, and the nodes stay.",
        default=DRAIN_SECONDS,
    ),
    Field(
        "wait_for_jobs",
        JobWait(),
        "Whether the cordoned node's Jobs and training runs finish before any pod is evicted. A number says for how "
        "many seconds to wait. V(true) waits for C(timeout) if you give that, and otherwise for 7 days. "
        "After that the task fails, and evicts nothing. V(false) when omitted.",
    ),
    Field("grace_period", Int(0, 86400), "Seconds that each pod has to stop. The pod's own setting when omitted."),
    Field("force", BOOL, "Consent to evict pods that no controller will create again.", default=False),
    Field("delete_emptydir_data", BOOL, "Consent to evict pods that keep data in an emptyDir.", default=False),
    Field(
        "ignore_daemonsets",
        BOOL,
        "Whether to go on when a node runs pods of DaemonSets. They are never evicted.",
        default=True,
    ),
)

KUBECONFIG = Field(
    "kubeconfig",
    Kubeconfig(),
    "The cluster's kubeconfig, as a path or as its content. Its current context is used. "
    "Without it, a node stops or leaves only with O(drain=false).",
    private=True,
)
DRAIN = Field(
    "drain",
    DrainOption(_DRAIN),
    "How pods are evicted from a node before it stops. Needs O(kubeconfig), and is on when that is given. "
    "A plain V(true) or V(false) is accepted too. V(false) is consent to stop pods without evicting them.",
)


@dataclass(frozen=True)
class DrainRules:
    timeout: int = DRAIN_SECONDS
    grace_period: int | None = None
    force: bool = False
    delete_emptydir_data: bool = False
    ignore_daemonsets: bool = True
    wait_for_jobs: int = 0  # seconds

    @property
    def losses(self) -> str:
        """What these rules allow to be lost, to end a sentence of the plan."""
        allowed = (
            (self.force, "pods that no controller creates again (drain.force)"),
            (self.delete_emptydir_data, "data in an emptyDir (drain.delete_emptydir_data)"),
            (
                self.grace_period is not None,
                f"what a pod has not finished in {self.grace_period} s (drain.grace_period)",
            ),
        )
        losses = " and ".join(words for given, words in allowed if given)
        return losses and f", losing {losses}"


def drain_rules(options: Options) -> DrainRules | None:
    """None when nodes are not to be drained."""
    settings = dict(options.get("drain", {}))
    if not settings.pop("enabled", True):
        return None
    if "kubeconfig" in options:
        return DrainRules(**settings)
    if "drain" in options:
        raise Refused("drain: needs kubeconfig. Give the cluster's kubeconfig, or set drain: false.")
    return None
