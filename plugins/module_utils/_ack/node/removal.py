"""The call that takes named nodes out of a pool."""

from __future__ import annotations

from collections.abc import Sequence

from ..._core.engine.plan import Check, Step
from ..._core.schema.fields import Values
from ..._core.words import listed
from ..checks import in_state, released
from .model import ids_of, releasable


def removal(nodes: Sequence[Values], *, drain: bool = True, release: bool, before: Check) -> Step:
    instance_ids = ids_of(nodes)
    which = {"instance_ids": instance_ids}
    return Step(
        "RemoveNodePoolNodes",
        f"{'drain and remove' if drain else 'remove, without draining,'} {listed(instance_ids)}",
        query=which | {"drain_node": drain, "release_node": release, "concurrency": True},
        before=(before,),
        landed=(Check("nodes_leaving", which), in_state("removing", "removing_nodes")),
        after=(Check("nodes_gone", which), *released(releasable(nodes) if release else ())),
    )


def without_waiting(check: Check, earlier: Sequence[str] = ()) -> Check:
    """ECS takes minutes over a release, so it is only noted. The `earlier` ones are looked for again."""
    if check.name != "released":
        return check
    return Check("release_noted", {"instance_ids": [*earlier, *check.arguments["instance_ids"]]})
