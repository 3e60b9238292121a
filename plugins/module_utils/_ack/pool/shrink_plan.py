"""Making a pool smaller by draining named nodes. Nothing here calls the cloud.

Given a lower size, ACK picks the nodes itself and does not drain them. So it is never given one: the size is held
while nodes are removed, and each removal lowers it.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from ..._core.documents import dig
from ..._core.engine.draft import Draft
from ..._core.engine.plan import Check
from ..._core.errors import Refused
from ..._core.schema.compare import unapplied
from ..._core.schema.fields import Values
from ..._core.words import listed, n_nodes
from ..._nodes.fields import budget_of
from ..._nodes.rollout import Pace, Rollout, in_order
from ..checks import has_settings, released
from ..node.model import among, as_members, attached, bought, ids_of, is_subscribed, releasable
from ..node.plan import note_removal, removals
from ..node.removal import without_waiting
from .fields import POOL_FIELDS, effective
from .markers import setting
from .model import Pool
from .size_plan import at_most, planned_size

if TYPE_CHECKING:
    from ..options import PoolOptions

BY_NAME = "Remove the nodes that should go with ack_nodes."


def holding_size(wanted: PoolOptions, pool: Pool, send: Values) -> tuple[PoolOptions, Values]:
    """The declaration and the request, with a size that lets the pool keep all of its nodes."""
    count, send = pool.node_count, dict(send)
    if "desired_size" in wanted:
        send["desired_size"] = count
        if pool.settings["desired_size"] == count and not pool.autoscaled:
            del send["desired_size"]
        return wanted | {"desired_size": count}, send
    limits = send["auto_scaling"] = wanted["auto_scaling"] | {"max_instances": count}
    if not unapplied(POOL_FIELDS, {"auto_scaling": limits}, pool.settings):
        del send["auto_scaling"]
    return wanted | {"auto_scaling": limits}, send


def plan_shrink(draft: Draft, wanted: PoolOptions, pool: Pool, nodes: Sequence[Values]) -> None:
    now, size = pool.present_size, planned_size(wanted, pool)
    option = "desired_size" if "desired_size" in wanted else "auto_scaling.max_instances"
    draft.cause = f"It has {n_nodes(now)}, and {option} is {size}."
    other = "use initial_size in place of desired_size" if option == "desired_size" else "raise max_instances"
    draft.advice = f"To keep them, {other}."
    members, free = as_members(nodes), releasable(bought(nodes))
    first = {node["instance_id"] for node in nodes if node.get("outdated") or not node["ready"]}
    chosen = [*in_order(members, first.intersection(free)), *in_order(members, set(free) - first)][: now - size]
    if obstacle := _obstacle(wanted, pool, nodes, now - size - len(chosen)):
        raise Refused(f"{draft.target}: {draft.cause} {obstacle} {draft.advice}")
    note_removal(draft, among(nodes, chosen))
    if not all(node.get("zone") for node in nodes) and len(pool.settings["vswitch_ids"] or ()) > 1:
        draft.notes.append("the zones of its nodes cannot be read, so the newest nodes go.")
    at_a_time = dig(wanted, "rolling_policy.max_parallelism") or 1
    pace = Pace("leaves", at_a_time, at_a_time, "rolling_policy.max_parallelism")
    rolls = any(node.get("outdated") for node in nodes)
    if rolls and (allowed := budget_of(wanted, size, default_surge=1).max_unavailable) < at_a_time:
        pace = replace(pace, max_unavailable=allowed, option="rollout.max_unavailable")
    steps = removals(Rollout(pool.target, members, chosen, pace), nodes, release=True)
    steps = [replace(step, after=tuple(map(without_waiting, step.after))) for step in steps]
    after: tuple[Check, ...] = released(chosen)
    if option == "desired_size":
        after += (has_settings(POOL_FIELDS, {option: size}), Check("size", {"size": size}))
    else:
        limits = {"auto_scaling": wanted["auto_scaling"]}
        steps.append(setting(f"lower max_instances to {size}", limits, pool.raw, at_most(size)))
    last = (check for check in steps[-1].after if check.name != "release_noted")
    steps[-1] = replace(steps[-1], after=(*last, *after))
    draft.steps += steps


def _obstacle(wanted: PoolOptions, pool: Pool, nodes: Sequence[Values], missing: int) -> str:
    """Why the nodes that should go cannot be chosen. `missing` is how many too few are free to go."""
    if pool.counted("total") is None or len(nodes) != pool.node_count:
        return (
            f"The cloud names {len(nodes)} of them, so those to drain cannot be chosen. Rerun once the pool is at "
            "rest, with cs:DescribeClusterNodes and ess:DescribeScalingInstances allowed."
        )
    if effective(wanted, pool.settings)("scaling_policy") == "recycle":
        return (
            "With scaling_policy recycle their machines should be stopped, and ACK stops none that it has drained. "
            "Set scaling_policy: release, or remove them with ack_nodes."
        )
    if not missing:
        return ""
    reasons = []
    if subscribed := ids_of([node for node in nodes if is_subscribed(node)]):
        reasons.append(f"Subscription machines would go on billing, and leave only when named: {listed(subscribed)}.")
    if own := ids_of(attached(nodes)):
        reasons.append(
            f"Machines that the pool did not buy leave only when named: {listed(own)}. "
            "If it did buy them, allow ess:DescribeScalingInstances."
        )
    return " ".join([*reasons, BY_NAME])
