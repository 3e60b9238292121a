"""From a group's moves to its plan. Nothing here calls the cloud."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from ..._core.documents import Document, batched
from ..._core.engine.draft import Draft
from ..._core.engine.fates import Drain, Fate, FateKind
from ..._core.engine.jobs import SETTLE_SECONDS
from ..._core.engine.plan import Check, Plan, Step, Target, Timeout
from ..._core.schema.compare import unreadable
from ..._core.words import counted, listed, n_nodes
from ..._kube.labels import Relabel
from ..._kube.steps import GPU_TIMEOUT, NODES, Kubernetes, relabel_step
from ..._nodes.rollout import Rollout
from ..client.api import IDS_A_CALL
from ..machine.model import STOPPED
from ..node.model import Node
from . import slots
from .facts import Facts
from .fields import TEMPLATE
from .growth_plan import is_spare, joining_steps, ordering_steps, state_growth
from .ledger_plan import plan_ledger
from .model import RELEASE_SECONDS, REMOVAL, has_count, machines_of, target_of
from .moves import Holdings, Moves
from .rollout_plan import checkpoint, growth_by_batch, removal_rollout

if TYPE_CHECKING:
    from ..options import GroupOptions

MOST_SHOWN = 5
READY_TIMEOUT = Timeout(900, "kce2 reports it as running. Check the node, and that the kubeconfig is this cluster's.")
REMOVAL_TIMEOUT = Timeout(SETTLE_SECONDS, "The cloud accepted the removal, but they are still there.")
RELEASE_TIMEOUT = Timeout(RELEASE_SECONDS, fails=False)  # the task fails for what stays once it has done all else
NEW_MEMBERS_READY = (Check("new_members_ready", wait=READY_TIMEOUT), Check("new_members_gpus", wait=GPU_TIMEOUT))


def plan_group(wanted: GroupOptions, held: Holdings, moves: Moves, facts: Facts) -> Plan:
    draft = Draft(target_of(wanted), warnings=list(facts.warnings), notes=list(facts.notes))
    # The successor of a member must run before the member goes, so a swap is always waited for.
    wait = wanted["wait"] or bool(moves.added and moves.lost) or bool(moves.replaced)
    if wanted["state"] == "present":
        draft.unverified += unreadable(TEMPLATE, wanted)
    _note_sizes(draft, wanted, held, moves)
    if facts.names:
        summary = "note which machines the names in replace stand for"
        draft.steps.append(Step("NoteNames", summary, dict(facts.names), writes=False))
    plan_ledger(draft, wanted, held, moves, noted=facts.noted)
    if facts.cordoned:
        draft.update("cordoned", list(facts.cordoned), [])
        draft.steps += Kubernetes.of(wanted, REMOVAL).uncordon(facts.cordoned)
    rollout = removal_rollout(draft.target, held, moves, noted=facts.noted)
    first, later = growth_by_batch(rollout, held, moves)
    if moves.added:
        state_growth(draft, wanted, held, moves, facts, wait=wait)
        draft.steps += _growing(wanted, held, facts, first, len(held.members), wait=wait)
    _plan_relabel(draft, wanted, held, moves, facts.relabels, wait=wait)
    if moves.lost:
        _state_loss(draft, wanted, held, moves, facts)
        draft.steps += _rolling(wanted, held, rollout, later, moves, facts, wait=wait)
        draft.steps += _removing(
            wanted, [], moves.discard, facts, release=bool(wanted.get("delete_instances")), wait=wait
        )
    if draft.action and wanted["state"] == "absent":
        draft.action = "delete"
    elif moves.added and not held.members:
        draft.action = "create"
    # To list a spare is consent to wipe it.
    consents = {"reinstall": True} if any(is_spare(wanted, held, each) for each in moves.join) else {}
    # An order is looked for even by a task that does not wait. The steps' checks say how much more is waited for.
    return replace(draft.freeze({**wanted, **consents}), wait=wait or bool(moves.added))


def _note_sizes(draft: Draft, wanted: GroupOptions, held: Holdings, moves: Moves) -> None:
    size = len(held.members)
    new_size = size + moves.added - len(moves.remove)
    # The end of a swap that was cut off is no change of size, or the swap's approval would not cover it.
    ends_swap = (
        moves.remove
        and new_size < size
        and all(node.id in held.to_replace or node.instance_id in held.swapped for node in moves.remove)
    )
    if has_count(wanted) and new_size != size and not ends_swap:
        draft.update("count", size, new_size)
    if not has_count(wanted) and moves.join:
        joined = sorted(node.instance_id for node in held.members)
        draft.update("instance_ids", joined, sorted([*joined, *moves.join]))


def _plan_relabel(
    draft: Draft, wanted: GroupOptions, held: Holdings, moves: Moves, relabels: Sequence[Relabel], *, wait: bool
) -> None:
    if relabels:
        before = {each.machine: each.before for each in relabels}
        draft.update("nodes", before, {each.machine: each.after for each in relabels}, _eviction(relabels))
        draft.fates += [
            Fate("evicted", each.machine, held.label(each.machine) or each.node)
            for each in relabels
            if _eviction([each])
        ]
    if moves.added and not wait and len(wanted.get("taints", [])) > 1:
        draft.warnings.append("With wait: false new members get only the first taint. Run the task again for the rest.")
    draft.steps += _relabelling(wanted, [each.machine for each in relabels], new_members=bool(moves.added) and wait)


def _relabelling(wanted: GroupOptions, machines: list[str], *, new_members: bool) -> list[Step]:
    """New members get their labels and first taint from the order. The step adds the rest, and notes them as ours."""
    step = relabel_step(machines, wanted)
    steps = [step] if machines else []
    if not (new_members and "kubeconfig" in wanted):
        return steps
    if wanted.get("labels") or wanted.get("taints"):
        summary = f"set the labels and taints of {listed(['the new members', *machines], MOST_SHOWN)}"
        return [replace(step, summary=summary, query={"new_members": True}, before=NEW_MEMBERS_READY)]
    summary = "wait until Kubernetes shows the new members as ready"
    return [Step("Wait", summary, target=NODES, before=NEW_MEMBERS_READY, writes=False), *steps]


def _eviction(relabels: Sequence[Relabel]) -> str:
    evicts = any(taint.endswith(":NoExecute") for each in relabels for taint in each.after.get("taints", []))
    return "evicts the pods that do not tolerate a new NoExecute taint" if evicts else ""


def _growing(
    wanted: GroupOptions, held: Holdings, facts: Facts, part: Moves, members: int, *, wait: bool
) -> list[Step]:
    """`members` is how many the group has before."""
    steps = joining_steps(wanted, held, facts, part.join, part.slots, wait=wait) if part.added else []
    return [*steps, *ordering_steps(wanted, facts, part.order, members + len(part.join), wait=wait)]


def _rolling(
    wanted: GroupOptions,
    held: Holdings,
    rollout: Rollout,
    later: Mapping[str, Moves],
    moves: Moves,
    facts: Facts,
    *,
    wait: bool,
) -> list[Step]:
    nodes = {node.instance_id or node.id: node for node in moves.remove}

    def grow(batch: list[str]) -> list[Step]:
        part = later.get(batch[0], Moves())
        steps = _growing(wanted, held, facts, part, rollout.size + len(batch) - part.added, wait=True)
        steps += _relabelling(wanted, [], new_members=bool(steps))
        if not held.surge:
            return steps
        return [*([checkpoint(rollout.subject), *steps] if steps else []), checkpoint(rollout.subject, batch)]

    def take(batch: list[str]) -> list[Step]:
        released = set(moves.released) if wanted.get("delete_instances") else set()
        steps = []
        for release in (False, True):
            alike = [nodes[each] for each in batch if (each in released) == release]
            steps += _removing(wanted, alike, [], facts, release=release, wait=wait)
        return steps

    machineless = frozenset(node.id for node in moves.remove if not node.instance_id)
    return rollout.steps(take, replace(Kubernetes.of(wanted, REMOVAL), unjoined=machineless), grow)


def _removing(
    wanted: GroupOptions, nodes: list[Node], pending: list[str], facts: Facts, *, release: bool, wait: bool
) -> list[Step]:
    group = target_of(wanted)
    machines = [*(node.instance_id for node in nodes if node.instance_id), *pending]
    named = [each for each in machines if each in facts.fixed_names]
    steps = _deleting(facts.cluster_id, nodes, release=release, wait=wait)
    if not release:
        return [*(_renaming(group, each, facts.fixed_names[each]) for each in named), *steps]
    steps += [_releasing(group, each, was_node=False) for each in pending]
    if nodes and wait:  # kce2 may keep a machine that it did not buy
        steps += [_releasing(group, each, was_node=True) for each in named]
    if steps and wait:
        gone = Check("released", {"instance_ids": machines}, wait=RELEASE_TIMEOUT)
        steps[-1] = replace(steps[-1], after=(*steps[-1].after, gone))
    return steps


def _state_loss(draft: Draft, wanted: GroupOptions, held: Holdings, moves: Moves, facts: Facts) -> None:
    release = bool(wanted.get("delete_instances") and moves.released)
    kind: FateKind = "released" if release else "removed"
    staying = sorted({node.instance_id or node.id for node in held.members} - set(moves.lost))
    effect = "releases the machines, with all data on them" if release else ""
    draft.update("instance_ids", [*staying, *moves.lost], staying, effect)
    if release and not facts.noted:
        draft.notes.append("The release is not noted in the cloud, so only this controller would see that it failed.")
    if facts.pods:
        draft.notes.append(f"The drain evicts {counted(len(facts.pods), 'pod')}: {listed(facts.pods, MOST_SHOWN)}.")

    def paid(machine: str, node: Node | None = None) -> str:
        day = held.paid_until(machine, node)
        return f"paid until {day}" if day else ""

    for node in moves.remove:
        machine, drain = node.instance_id, _drain_of(wanted, held, node)
        label = held.label(machine, node)
        note = "; ".join(filter(None, ["parked" * (machine in moves.park and facts.noted), paid(machine, node)]))
        its_kind: FateKind = "removed" if machine in moves.spared else kind
        draft.fates.append(Fate(its_kind, machine or node.id, label, drain, note=note, mark=node.id))
    if moves.spared:
        draft.notes.append(f"delete_instances does not release your own or parked machines: {listed(moves.spared)}.")
    draft.fates += [Fate(kind, each, held.label(each), is_node=False, note=paid(each)) for each in moves.discard]
    if wanted["state"] == "absent":
        draft.cause = "state is absent."
    else:
        draft.force_only = True
        resized = f"count is {len(held.members)}, and {wanted['count']} is declared."
        if len(held.members) == wanted["count"] and moves.join:
            resized = f"count is {wanted['count']}, and leaves no room for {listed(moves.join)} in instance_ids."
        unfinished = [node.instance_id for node in moves.remove if node.instance_id in held.swapped]
        resized = f"the swap of {listed(unfinished)} is not finished." if unfinished else resized
        draft.cause = "replace is given." if held.to_replace else resized


def _drain_of(wanted: GroupOptions, held: Holdings, node: Node) -> Drain:
    fate = Kubernetes.of(wanted, REMOVAL).fate
    idle = node.status == "CreateFailed" or held.machines.get(node.instance_id, {}).get("status") == STOPPED
    return "needless" if not node.instance_id or (idle and fate != "drained") else fate


def _deleting(cluster_id: str, nodes: list[Node], *, release: bool, wait: bool) -> list[Step]:
    """A node that never got a machine can only be named by KceNodeIds, which takes a single text."""
    batches = batched([node for node in nodes if node.instance_id], IDS_A_CALL)
    batches += [[node] for node in nodes if not node.instance_id]
    steps = []
    for batch in batches:
        machines = [node.instance_id for node in batch if node.instance_id]
        which: Document = {"InstanceIds": machines} if machines else {"KceNodeIds": batch[0].id}
        fate = "release" if release else "keep"
        steps.append(
            Step(
                "DeleteNode",
                f"remove {n_nodes(len(batch))} from the cluster, and {fate} the machines",
                {"ClusterId": cluster_id, "InstanceDelete": release, **which},
                before=(Check("as_planned", {"nodes": {node.instance_id: node.id for node in batch}}),),
                landed=(Check("leaving", {"node_ids": [node.id for node in batch]}),),
            )
        )
    if steps and wait:
        gone = Check("gone", {"node_ids": [node.id for node in nodes]}, wait=REMOVAL_TIMEOUT)
        steps[-1] = replace(steps[-1], after=(gone, Check("at_rest", wait=True)))
    return steps


def _renaming(group: Target, machine: str, name: str) -> Step:
    new_name = slots.name_when_kept(name)
    renamed = (Check("named", {"instance_id": machine, "name": new_name}),)
    body = {"HostId": machine, "HostName": new_name}
    summary = f"rename {machine} to {new_name}"
    return Step("ModifyEpc", summary, body, target=machines_of(group), landed=renamed, after=renamed)


def _releasing(group: Target, machine: str, *, was_node: bool) -> Step:
    which = {"instance_id": machine}
    return Step(
        "DeleteEpc",
        "release each machine that Kingsoft still holds",
        {"HostId": machine},
        target=machines_of(group),
        before=(
            Check("outside", which | {"was_node": was_node}),
            Check("steady", which | {"was_node": was_node}, wait=True),
        ),
        landed=(Check("let_go", which),),
    )
