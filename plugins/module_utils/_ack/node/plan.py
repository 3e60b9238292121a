"""Which single nodes to remove from a pool, or to attach to it. Nothing here calls the cloud."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

from ..._core.engine.draft import Draft
from ..._core.engine.fates import Drain, Fate, FateKind
from ..._core.engine.plan import Check, Plan, Step, Target
from ..._core.errors import Refused
from ..._core.schema.fields import Values, encode
from ..._core.words import listed
from ..._nodes.health import Member
from ..._nodes.rollout import Pace, Rollout
from ..checks import BUSY, has_members, nodes_ready
from ..pool.model import Pool
from .fields import NODE_FIELDS
from .model import among, as_members, attached, bought, failures_of, ids_of, is_subscribed, label_of, releasable
from .removal import removal

if TYPE_CHECKING:
    from ..options import AckNodesOptions


def plan_nodes(options: AckNodesOptions, pool: Pool, nodes: Sequence[Values], others: Sequence[Values] = ()) -> Plan:
    """`nodes` are those of the given instances that are in the cluster. `others` are those that stay in the pool."""
    draft = Draft(pool.target)
    if foreign := [node for node in nodes if node["node_pool_id"] != pool.id]:
        where = ", ".join(f"{node['instance_id']} (in {node['node_pool_id']})" for node in foreign)
        raise Refused(f"instance_ids: {where} is in another pool than {pool.name} ({pool.id}).")
    if options["state"] == "present":
        _plan_attachment(draft, options, pool, nodes)
    elif nodes:
        _plan_removal(draft, options, pool, nodes, others)
    return draft.freeze(options)


def _plan_removal(
    draft: Draft, options: AckNodesOptions, pool: Pool, nodes: Sequence[Values], others: Sequence[Values]
) -> None:
    drain, release = options["drain"], options["delete_instances"]
    draft.update("instance_ids", ids_of(nodes), [])
    note_removal(draft, nodes, release=release, drain="drained" if drain else "waived")
    short = min(len(nodes), pool.least_nodes - (pool.node_count - len(nodes)))
    if not pool.autoscaled:
        draft.notes.append(f"its size becomes {pool.node_count - len(nodes)}. A larger desired_size buys nodes again.")
    elif short > 0:
        draft.add_nodes(short)
        draft.notes.append(f"that takes it below its minimum of {pool.least_nodes}, so the autoscaler buys {short}.")

    def take(batch: list[str]) -> list[Step]:
        still_here = Check("nodes_in_pool", {"instance_ids": batch})
        return [removal(among(nodes, batch), drain=drain, release=release, before=still_here)]

    all_at_once = Pace("leaves", len(nodes), len(nodes))
    draft.steps += Rollout(pool.target, as_members([*nodes, *others]), ids_of(nodes), all_at_once).steps(take)


def removals(rollout: Rollout, nodes: Sequence[Values], *, release: bool) -> list[Step]:
    """Drains its batches out of the pool that has these `nodes`. A machine that the pool did not buy is kept."""
    left = ids_of(nodes)

    def take(batch: list[str]) -> list[Step]:
        steps, chosen = [], among(nodes, batch)
        for alike in filter(None, (bought(chosen), attached(chosen))):
            # Once a pool that is replaced has lost a node, nothing should add to it.
            unchanged = has_members(left, draining=rollout.pace.outcome == "replaced" and left != ids_of(nodes))
            steps.append(removal(alike, release=release and not attached(alike), before=unchanged))
            left[:] = [each for each in left if each not in ids_of(alike)]
        return steps

    return rollout.steps(take)


def succession(successor: Target, size: int, old_nodes: Sequence[Values] = (), batch_size: int = 1) -> Rollout:
    """No old node goes until `size` of the successor's are Ready. The oldest goes first."""
    new = [Member(f"new-{number}", "not created", arriving=True) for number in range(size)]
    old = as_members([node for node in reversed(old_nodes) if node["instance_id"]])
    return Rollout(successor, [*old, *new], ids_of(old_nodes), Pace("replaced", batch_size, 0))


def _plan_attachment(draft: Draft, options: AckNodesOptions, pool: Pool, nodes: Sequence[Values]) -> None:
    if failed := failures_of(nodes):
        raise Refused(*(f"{pool}: {each}. Remove it with state: absent before attaching it again." for each in failed))
    members = set(ids_of(nodes))
    missing = [each for each in options["instance_ids"] if each not in members]
    if not missing:
        return
    draft.update("instance_ids", [], missing, "replaces their system disks")
    wipes = "its system disk is replaced" + ", and a data disk is formatted" * options["format_disk"]
    draft.fates += [Fate("wiped", each, is_node=False, note=wipes) for each in missing]
    draft.cause = "Attaching replaces a machine's system disk."
    if pool.autoscaled:
        draft.force_only = True
        draft.cause += " The pool is autoscaled, so ACK may release attached machines."
    else:
        draft.notes.append(
            f"its size becomes {pool.node_count + len(missing)}. Raise a declared desired_size to match."
        )
    body, which = {"instances": missing} | encode(NODE_FIELDS, options), {"instance_ids": missing}
    draft.steps.append(
        Step(
            "AttachInstancesToNodePool",
            f"attach {listed(missing)}",
            body,
            before=(Check("no_nodes", which),),
            landed=(Check("nodes_arriving", which), BUSY),
            after=(Check("nodes_joined", which), nodes_ready(instance_ids=missing)),
        )
    )


def note_removal(
    draft: Draft,
    nodes: Sequence[Values],
    *,
    count: int = 0,
    release: bool = True,
    kept: Collection[str] = (),
    drain: Drain = "drained",
) -> None:
    """All of `nodes` leave. `count` is their number, if the cloud counts more than it lists."""
    going = set(releasable(nodes)).difference(kept) if release else set()
    for node in nodes:
        machine = node["instance_id"] or ""
        note = "the pool did not buy it" if node.get("attached") else ""
        kind: FateKind = "released" if machine in going or (release and not machine) else "removed"
        draft.fates.append(Fate(kind, machine, label_of(node), drain, note=note))
    if count > len(nodes):
        draft.fates.append(Fate("released" if release else "removed", drain=drain, count=count - len(nodes)))
    if release and (subscribed := ids_of([node for node in nodes if is_subscribed(node)])):
        draft.warnings.append(
            f"ACK does not release subscription (PrePaid) machines, so you go on paying for {listed(subscribed)}. "
            "Unsubscribe from them in the ECS console."
        )
