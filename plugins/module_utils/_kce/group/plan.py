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
from ..._core.schema.compare import properties, unreadable
from ..._core.schema.fields import Values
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
from .model import RELEASE_SECONDS, REMOVAL, machines_of, target_of
from .moves import Holdings, Moves
from .requests import add_nodes_request, join_request, purchase_request, template
from .rollout_plan import later_orders, removal_rollout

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
    if facts.cordoned:
        draft.update("cordoned", list(facts.cordoned), [])
        draft.steps += Kubernetes.of(wanted, REMOVAL).uncordon(facts.cordoned)
    rollout = removal_rollout(draft.target, held, moves, noted=facts.noted)
    later = later_orders(rollout, moves.order)
    if moves.added:
        _plan_growth(draft, wanted, held, moves, facts, wait=wait)
        members, count = len(held.members) + len(moves.join), moves.order - sum(later.values())
        draft.steps += _ordering(wanted, facts, count, members, wait=wait)
    _plan_relabel(draft, wanted, held, moves, facts.relabels, wait=wait)
    if moves.lost:
        _state_loss(draft, wanted, held, moves, facts)
        draft.steps += _rolling(wanted, rollout, later, moves, facts, wait=wait)
        draft.steps += _removing(wanted, [], moves.discard, facts, wait=wait)
    if draft.action and wanted["state"] == "absent":
        draft.action = "delete"
    elif moves.added and not held.members:
        draft.action = "create"
    # An order is looked for even by a task that does not wait. The steps' checks say how much more is waited for.
    return replace(draft.freeze(wanted), wait=wait or bool(moves.added))


def _note_sizes(draft: Draft, wanted: GroupOptions, held: Holdings, moves: Moves) -> None:
    size = len(held.members)
    new_size = size + moves.added - len(moves.remove)
    # The end of a swap that was cut off is no change of size, or the swap's approval would not cover it.
    ends_swap = moves.remove and new_size < size and all(node.id in held.to_replace for node in moves.remove)
    if "instance_ids" not in wanted and new_size != size and not ends_swap:
        draft.update("count", size, new_size)
    if "instance_ids" in wanted and moves.join:
        joined = sorted(node.instance_id for node in held.members)
        draft.update("instance_ids", joined, sorted([*joined, *moves.join]))


def _plan_growth(draft: Draft, wanted: GroupOptions, held: Holdings, moves: Moves, facts: Facts, *, wait: bool) -> None:
    values = template(wanted, buying=bool(moves.bought))
    wiped = {"reinstall": True} if wanted["reinstall"] else {}
    effect = "wipes the machines" if wiped else ""
    draft.update("new_members", None, properties(TEMPLATE, wanted) | wiped, effect)
    draft.details["machines_bought"] = moves.bought
    draft.fates += [Fate("wiped" if wiped else "added", each, held.label(each), is_node=False) for each in moves.join]
    for slot in moves.slots:
        step = _purchase(draft.target, values, facts, slot)
        draft.steps.append(step)
        draft.fates.append(Fate("added", label=step.body["HostName"]))
    new_slots = moves.slots if wait else []
    if moves.slots and not wait:
        draft.warnings.append("With wait: false the machines are only bought. Run the task again to join them.")
    if moves.join or new_slots:
        draft.steps += _joining(draft.target, values, facts, moves.join, new_slots, wait=wait)
    draft.add_nodes(moves.order)
    if moves.order and not facts.noted:
        draft.notes.append("The order is not noted in the cloud, so another controller could repeat it.")


def _ordering(wanted: GroupOptions, facts: Facts, count: int, members: int, *, wait: bool) -> list[Step]:
    """`members` is how many the group has before the order."""
    if not count:
        return []
    values, noted = template(wanted, buying=True), {"count": count, "members": members}
    note = Step("NoteOrder", "note the order in a tag, for other controllers", noted, writes=False)
    summary = f"buy {count} x {values['instance_type']}, {_billing(values)}, and join them"
    order = _adding(summary, add_nodes_request(facts.cluster_id, values, {"IsNew": True, "Num": count}), wait=wait)
    return [note, order] if facts.noted else [order]


def _billing(values: Values) -> str:
    if values["charge_type"] != "monthly":
        return "billed by the day"
    return f"for {counted(values['purchase_time'], 'month')}"


def _adding(summary: str, body: Document, *, wait: bool) -> Step:
    after = (Check("as_ordered"), Check("running", wait=True)) if wait else (Check("none_refused"),)
    return Step("AddEpcNodes", summary, body, landed=(Check("arrived"),), after=after, once=True)


def _purchase(group: Target, values: Values, facts: Facts, slot: int) -> Step:
    name = slots.host_name(values["instance_name"], slots.group_mark(facts.cluster_id, group.name), slot)
    token = slots.first_token(facts.region, facts.cluster_id, group.name, slot)
    description = f"cncloud.k8s {group} of cluster {facts.cluster_id}"
    if facts.project_id not in ("", "0"):
        values = {"project_id": facts.project_id, **values}
    listed = (Check("listed", {"slot": slot, "name": name}),)
    return Step(
        "CreateEpc",
        f"buy each new machine ({values['instance_type']}), {_billing(values)}",
        purchase_request(values, name, token, description),
        {"place": slot},  # stored plans bind this key
        machines_of(group),
        unless=listed,
        landed=listed,
        once=True,
    )


def _joining(
    group: Target, values: Values, facts: Facts, instance_ids: list[str], new_slots: list[int], *, wait: bool
) -> list[Step]:
    """A machine that is still to be bought has no ID yet, so steps name it by its slot."""
    steps = []
    machines: list[str | int] = [*instance_ids, *new_slots]
    own = "instance_ids" in values
    for machine in machines if not own else ():
        which = {"machine": machine}
        steps.append(
            Step(
                "StopEpc",
                "stop each once it is installed, so that it can join",
                query=which,
                target=machines_of(group),
                before=(Check("installed", which, wait=True),),
                landed=(Check("stopping", which),),
                after=(Check("stopping", which),),
            )
        )
    ready = Check("no_nodes", {"machines": machines}) if own else Check("stopped", {"machines": machines}, wait=True)
    summary = f"{'wipe and join' if values['reinstall'] else 'join'} {counted(len(machines), 'machine')}"
    join = _adding(summary, join_request(facts.cluster_id, values, instance_ids), wait=wait)
    return [*steps, replace(join, query={} if own else {"machines": machines}, before=(ready,))]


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


def _rolling(
    wanted: GroupOptions, rollout: Rollout, later: Mapping[str, int], moves: Moves, facts: Facts, *, wait: bool
) -> list[Step]:
    nodes = {node.instance_id or node.id: node for node in moves.remove}

    def grow(batch: list[str]) -> list[Step]:
        count = later.get(batch[0], 0)
        steps = _ordering(wanted, facts, count, rollout.size + len(batch) - count, wait=True)
        return [*steps, *_relabelling(wanted, [], new_members=bool(count))]

    def take(batch: list[str]) -> list[Step]:
        return _removing(wanted, [nodes[each] for each in batch], [], facts, wait=wait)

    machineless = frozenset(node.id for node in moves.remove if not node.instance_id)
    return rollout.steps(take, replace(Kubernetes.of(wanted, REMOVAL), unjoined=machineless), grow)


def _removing(wanted: GroupOptions, nodes: list[Node], spares: list[str], facts: Facts, *, wait: bool) -> list[Step]:
    group, release = target_of(wanted), wanted.get("delete_instances", False)
    machines = [*(node.instance_id for node in nodes if node.instance_id), *spares]
    named = [each for each in machines if each in facts.fixed_names]
    steps = _deleting(facts.cluster_id, nodes, release=release, wait=wait)
    if not release:
        return [*(_renaming(group, each, facts.fixed_names[each]) for each in named), *steps]
    steps += [_releasing(group, each, was_node=False) for each in spares]
    if nodes and wait:  # kce2 may keep a machine that it did not buy
        steps += [_releasing(group, each, was_node=True) for each in named]
    if steps and wait:
        gone = Check("released", {"instance_ids": machines}, wait=RELEASE_TIMEOUT)
        steps[-1] = replace(steps[-1], after=(*steps[-1].after, gone))
    return steps


def _state_loss(draft: Draft, wanted: GroupOptions, held: Holdings, moves: Moves, facts: Facts) -> None:
    release = wanted.get("delete_instances", False)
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
        draft.fates.append(Fate(kind, machine or node.id, label, drain, note=paid(machine, node), mark=node.id))
    draft.fates += [Fate(kind, each, held.label(each), is_node=False, note=paid(each)) for each in moves.discard]
    if wanted["state"] == "absent":
        draft.cause = "state is absent."
    else:
        draft.force_only = True
        resized = f"count is {len(held.members)}, and {wanted['count']} is declared."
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
