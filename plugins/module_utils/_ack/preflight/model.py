"""What preflight and the cost estimate are told about a plan."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from ..._core.engine.appraisal import Findings
from ..._core.errors import Failure, NotChecked
from ..._core.schema.fields import Values
from ..node.model import is_subscribed

DEFAULT_DISK = "cloud_efficiency"


@dataclass(frozen=True)
class PoolChange:
    """`before` and `after` are whole settings under the options' names. They are empty where there is no pool."""

    name: str
    before: Values
    after: Values
    nodes_before: int
    nodes_after: int
    unbilled: int = 0  # nodes that come or go while their machines are paid for as before
    surge: int = 0  # nodes that a roll has meanwhile, beyond `nodes_after`
    freed: tuple[Values, ...] = ()  # the settings of each machine that it releases before it buys its last

    @property
    def added(self) -> int:
        """The machines that are bought."""
        return max(0, self.nodes_after - self.nodes_before - self.unbilled)

    @property
    def billed_after(self) -> int:
        if self.nodes_after > self.nodes_before:
            return self.nodes_before + self.added
        return min(self.nodes_before, self.nodes_after + self.unbilled)

    @property
    def grows(self) -> bool:
        """Whether the pool is new, gets nodes, or may get more of them from the autoscaler."""
        ceiling_rises = bounds(self.after, self.billed_after)[1] > bounds(self.before, self.nodes_before)[1]
        return bool(self.after) and (not self.before or self.added > 0 or ceiling_rises)


@dataclass(frozen=True)
class ClusterChange:
    name: str
    settings: Values
    new: bool
    pools: tuple[PoolChange, ...] = ()
    pools_before: int = 0  # of the whole cluster, as `nodes_before` is
    nodes_before: int = 0

    @property
    def growing_pools(self) -> list[PoolChange]:
        return [pool for pool in self.pools if pool.grows]


def bounds(settings: Values, nodes: int) -> tuple[int, int]:
    """The fewest and the most nodes that a pool can have without another change."""
    scaling = settings.get("auto_scaling") or {}
    if not scaling.get("enable"):
        return nodes, nodes
    most = scaling.get("max_instances")
    return scaling.get("min_instances") or 0, nodes if most is None else most


def spot_strategy(settings: Values) -> str | None:
    strategy = settings.get("spot_strategy")
    return None if is_subscribed(settings) or strategy == "NoSpot" else strategy or None


@contextmanager
def checking(findings: Findings, what: str) -> Iterator[None]:
    """A lookup that gives no answer ends this check, and no other."""
    try:
        yield
    except NotChecked as reason:
        findings.skip(what, str(reason), asked=reason.asked)
    except Failure as failure:
        findings.skip(what, str(failure).rstrip("."), asked=True)
