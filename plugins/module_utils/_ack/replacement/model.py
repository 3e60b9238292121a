"""Whether a pool's nodes have the settings that the pool has. A change in place reaches only new ones."""

from __future__ import annotations

from ..._core.errors import Refused
from ..._core.schema.fields import Options
from ..node.outdated import EVERYTHING, compare_nodes
from ..node.template import SHOWN_BY_ECS
from ..pool.model import Pool
from ..scope import Scope

_TWINS = {"system_disk_category": "system_disk_categories", "image_type": "platform"}


def stale_options(scope: Scope, overrides: Options, pool: Pool) -> list[str]:
    """Overrides that a node lacks, for a pool that has them all."""
    comparison = compare_nodes(scope, pool, overrides)
    differing = {
        name for node in comparison.outdated for option in node.differs for name in (option, _TWINS.get(option))
    }
    stale = [name for name in overrides if name in differing]
    needed = [EVERYTHING, *(name for name in overrides if name in SHOWN_BY_ECS)]
    if not stale and (unread := [name for name in needed if name in comparison.unknown]):
        raise Refused(
            f"{pool} has the overrides, and whether its nodes do is not known: {comparison.unknown[unread[0]]}. "
            "Allow ecs:DescribeInstances and ecs:DescribeDisks, then rerun."
        )
    return stale
