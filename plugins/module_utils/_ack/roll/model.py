"""What a roll notes in its pool's tags, so that any controller can tell the extra nodes from the pool's own size."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import astuple, dataclass, fields, replace
from datetime import datetime

from ..._core.documents import as_int, dig, merged
from ..._core.errors import Refused
from ..._core.schema.fields import Values, encode
from ..._nodes.outdated import Comparison
from ..._nodes.roll import Roll
from ..node.model import created_at
from ..pool.fields import POOL_FIELDS
from ..pool.markers import marker
from ..pool.model import Pool

ROLLING = "cncloud.k8s/rolling"  # the numbers of a Mark, with colons between them
GOING = "going"  # in a plan's details: for each node that a roll releases, its own price settings and vSwitch
PEAK = "peak"  # there too: the most nodes that the pool has meanwhile
START_SECONDS = 900  # a new node that is not Ready by then never will be


@dataclass(frozen=True)
class Mark:
    size: int  # the pool's own
    floor: int  # the roll keeps the size from here
    peak: int  # to here, which it last asked for. A size outside of that is someone else's doing
    least: int  # the autoscaler's own limits
    most: int
    keep: int = 0  # how many outdated nodes a canary leaves
    balances: int = 0  # 1 if the pool has the policy BALANCE only for the roll
    serial: int = 0  # no two requests of a roll leave the same tag, so the tag shows whether one has arrived

    @classmethod
    def of(cls, pool: Pool, roll: Roll, course: Values) -> Mark:
        floor = max(0, roll.size - roll.max_unavailable)
        return cls(roll.size, floor, set_size(pool), *limits_of(pool), course["keep"], int(course["balances"]))

    @classmethod
    def read(cls, pool: Pool) -> Mark | None:
        """With what others have changed since it was written."""
        text = marker(pool, ROLLING)
        if text is None:
            return None
        parts = text.split(":")
        if len(parts) != len(fields(cls)) or not all(part.isascii() and part.isdigit() for part in parts):
            raise Refused(
                f"{pool.target}: its tag {ROLLING} is {text!r}, which this collection did not write. "
                "Remove the tag in the console, check the pool's size, then rerun."
            )
        mark, (least, most) = cls(*map(int, parts)), limits_of(pool)
        least = least if least > max(mark.least, mark.peak) else mark.least
        most = mark.most if mark.most <= most <= max(mark.most, mark.peak) else most
        now = set_size(pool)
        size = now if now < min(mark.floor, mark.peak) else mark.size + max(0, now - mark.peak)
        return replace(mark, size=min(max(size, least), most) if pool.autoscaled else size, least=least, most=most)

    def own_settings(self, pool: Pool) -> Values:
        """The pool's size options, as they are without the roll."""
        if pool.autoscaled:
            return {"auto_scaling": {"min_instances": self.least, "max_instances": self.most}}
        return {"desired_size": self.size}

    def zone_policy(self, *, rolling: bool) -> Values:
        return {"multi_az_policy": "BALANCE" if rolling else "PRIORITY"} if self.balances else {}

    def __str__(self) -> str:
        return ":".join(map(str, astuple(self)))


def limits_of(pool: Pool) -> tuple[int, int]:
    least, most = (as_int(dig(pool.raw, f"auto_scaling.{name}_instances")) or 0 for name in ("min", "max"))
    return (least, most) if pool.autoscaled else (0, 0)


def set_size(pool: Pool) -> int:
    """How many nodes the cloud means the pool to have."""
    return max(pool.node_count, pool.least_nodes) if pool.autoscaled else pool.settings["desired_size"] or 0


def resumed_by(pool: Pool, replacing: int) -> Mark | None:
    """The mark of an unfinished roll, if replacing so many nodes uses up all of its extra ones."""
    mark = Mark.read(pool)
    return mark if mark and set_size(pool) - mark.size <= replacing else None


def to_roll(pool: Pool, nodes: Sequence[Values], comparison: Comparison, now: datetime) -> list[Values]:
    """`nodes` are oldest first. Each gets its OutdatedNode as "outdated", and is "hopeless" if it will never serve.

    One that is down, and too old to be still starting, is "ailing".
    """
    outdated = {node.instance_id: node for node in comparison.outdated}
    brought, judged = bool(Mark.read(pool)), []
    for node in reversed(nodes):
        brought &= node["instance_id"] not in outdated
        ailing = not node["ready"] and 0 < created_at(node) < now.timestamp() - START_SECONDS
        hopeless = (brought and ailing) or node["status"] == "failed" or not (node["status"] or pool.busy)
        judged.append(node | {"outdated": outdated.get(node["instance_id"]), "hopeless": hopeless, "ailing": ailing})
    return judged[::-1]


def without_roll(pool: Pool) -> Pool:
    """With its own size, limits and policy, for whatever copies it."""
    mark = Mark.read(pool)
    own = mark.own_settings(pool) | mark.zone_policy(rolling=False) if mark else {}
    return Pool(merged(pool.raw, encode(POOL_FIELDS, own, pool.raw))) if own else pool


def own_size(pool: Pool) -> int:
    """Its size or its autoscaler's minimum, without what a roll has added."""
    mark = Mark.read(pool)
    return min(pool.least_nodes, mark.size) if mark else pool.least_nodes
