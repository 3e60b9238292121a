"""The calls of a roll. The plan shows them, and the run makes them for the pool as it is by then."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ..._core.documents import batched
from ..._core.engine.plan import Check, Step
from ..._core.schema.fields import Values
from ..._core.words import listed, n_nodes
from ..checks import BUSY
from ..client.tagging import MACHINES_A_CALL, TAG_MACHINES
from ..node.model import ids_of
from ..node.removal import removal
from ..pool.markers import marking
from ..pool.model import Pool
from .model import ROLLING, Mark

MOST_REINSTALLS = 10  # at a time


def resizing(pool: Pool, mark: Mark, size: int, *, least: int | None = None) -> Step:
    """Raising the size is safe to repeat, and ScaleClusterNodePool is not. An autoscaled pool has only its limits."""
    limits = {"min_instances": size if least is None else least, "max_instances": max(size, mark.most)}
    settings = {"auto_scaling": limits} if pool.autoscaled else {"desired_size": size}
    return _marking(
        f"set its size to {n_nodes(size)}",
        pool,
        str(replace(mark, peak=size)),
        settings | mark.zone_policy(rolling=True),
    )


def closing(pool: Pool, mark: Mark, earlier: str | None = None) -> Step:
    """`earlier` is the tag of another roll, which is not finished yet."""
    settings = mark.own_settings(pool) if pool.autoscaled else {}
    return _marking("note that the roll is over", pool, earlier, settings | mark.zone_policy(rolling=False))


def _marking(summary: str, pool: Pool, value: str | None, settings: Values) -> Step:
    """Only the tag is read back, as others may change the size at any time."""
    step = marking(summary, pool, ROLLING, value, settings)
    return replace(step, after=step.after[:1])


def taggings(instance_ids: Sequence[str], tags: Values) -> list[Step]:
    steps = []
    for batch in batched(instance_ids, MACHINES_A_CALL):
        which = {"instance_ids": list(batch)}
        tagged = (Check("tagged", which),)
        steps.append(Step(TAG_MACHINES, f"tag {listed(batch)}", which | {"tags": tags}, landed=tagged, after=tagged))
    return steps


def taking_out(nodes: Sequence[Values], *, release: bool) -> Step:
    return removal(nodes, release=release, before=Check("nodes_in_pool", {"instance_ids": ids_of(nodes)}))


def reinstallation(nodes: Sequence[Values], image_id: str | None) -> Step:
    """ACK drains them, and gives each a new system disk with the pool's image and key."""
    body = {
        **({"image_id": image_id} if image_id else {}),
        "use_replace": True,
        "node_names": [node["name"] for node in nodes],
        "rolling_policy": {"pause_policy": "NotPause", "max_parallelism": len(nodes)},
    }
    which = {"instance_ids": ids_of(nodes)}
    return Step(
        "UpgradeClusterNodepool",
        f"drain and reinstall {listed(ids_of(nodes))}",
        body,
        before=(Check("nodes_in_pool", which),),
        landed=(BUSY, Check("in_step", which)),
        after=(Check("in_step", which),),
        once=True,
    )
