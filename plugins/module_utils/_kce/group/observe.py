"""Finding out what a group has, once what earlier runs started has shown. Nothing here writes to the cloud."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace

from ..._core.engine.executor import wait_for_earlier_operations
from ..._core.engine.jobs import Job
from ..._core.errors import NoAnswer, Problems, TimedOut
from ..._core.schema.fields import Values
from ..._core.words import n_nodes
from ..._kube.gpus import missing_gpus
from ..machine.model import age_of
from ..node.model import Node, gpu_counts
from .guards import (
    refuse_unsafe_moves,
)
from .model import APPEAR_SECONDS, LIST_SECONDS, OLD_SECONDS, Group
from .moves import Holdings, Moves, choose_moves
from .notes import OWN, SWAPPED
from .spares import Reserve, find_reserve, outside, vetted


def observe(group: Group, with_swaps: Callable[[Holdings], Holdings]) -> Job[tuple[Holdings, Moves]]:
    while True:
        yield from wait_for_earlier_operations(group.run, lambda: _order_arriving(group))
        shown = yield from _within(group, APPEAR_SECONDS, lambda: not _unaccounted(group))
        if not (shown and (yield from _within(group, LIST_SECONDS, lambda: _purchase_listed(group)))):
            raise group.unknown_outcome("An earlier run placed an order")
        yield from wait_for_earlier_operations(group.run, lambda: _under_way(group))
        held = with_swaps(_holdings(group))
        moves = choose_moves(group.wanted, held)
        if set(moves.join) & set(held.reserve.ready):
            held = replace(held, reserve=vetted(group, held.reserve))
            moves = choose_moves(group.wanted, held)
        if not moves.bought or not strays(group):
            refuse_unsafe_moves(group, held, moves)
            group.site.claims |= dict.fromkeys(moves.join, group.name)
            return held, moves
        if not (yield from _within(group, APPEAR_SECONDS, lambda: not strays(group))):
            hosts = ", ".join(f"{host['id']} ({host['name']}, {host['status']})" for host in strays(group))
            raise NoAnswer(
                f"{group.target}: these machines bear its name and are not its nodes: {hosts}. An order whose outcome "
                "is unknown may have bought them, so no more are. Rerun later; "
                "or rename them, or list them in ignore_instance_ids."
            )


def _within(group: Group, seconds: float, shown: Callable[[], bool]) -> Job[bool]:
    what = f"an order for {group.target} to show"
    try:
        yield from wait_for_earlier_operations(group.run, lambda: None if shown() else what, seconds)
    except TimedOut:
        return False
    return shown()


def _unaccounted(group: Group) -> int:
    """How many machines of an order in the journal the cloud has neither shown nor refused."""
    if group.orders:
        group.orders.read(group.look(), group.wanted.get("forget_order"))
    unlabelled = sum(not (node.group or node.failed) for node in group.look())
    return max(0, group.order.unexplained - unlabelled) if group.order else 0


def _order_arriving(group: Group) -> str | None:
    """Without the reply to an order, its nodes are known only once they show their labels."""
    if _unaccounted(group) and group.wanted["wait"] and (nameless := group.nameless()):
        return f"{nameless[0]} to show whether it is one of {group.target}"
    return None


def _purchase_listed(group: Group) -> bool:
    if group.purchase:
        group.machines_in_slots()
    return group.purchase is None


def _under_way(group: Group) -> str | None:
    wanted, members = group.wanted, group.look()
    size = wanted.get("count", len(wanted.get("instance_ids", [])))
    # A node that shows no machine yet may be one of the machines that would otherwise join, or be released.
    may_be_ours = (len(members) < size or wanted["state"] == "absent") and group.nameless()
    if may_be_ours and (_has_machines_outside(group) if group.by_count else len(members) < size):
        return f"{may_be_ours[0]} to show whether it is one of {group.target}"
    if not wanted["wait"]:
        return None
    # A node that is stuck on its way in must not keep its group from shrinking.
    shrinking = wanted["state"] == "absent" or len(members) > size or bool(_to_replace(group, []))
    busy = [node for node in members if (node.leaving if shrinking else node.busy)]
    if not busy or (not shrinking and any(node.failed for node in members)):
        return None
    return f"{n_nodes(len(busy))} of {group.target}, such as {busy[0]}"


def _has_machines_outside(group: Group) -> bool:
    return bool(_pending(group) or outside(group) or group.listed - group.site.nodes().by_machine.keys())


def _pending(group: Group) -> list[Values]:
    """A group that does not buy through epc has seldom any, and can shrink with a key that may not read machines."""
    group.look_at_machines()
    return group.pending_machines() if group.sees_machines or group.wanted["buy_with"] == "epc" else []


def _holdings(group: Group) -> Holdings:
    wanted = group.wanted
    members = [node for node in group.look() if not node.leaving]
    group.older = {node.id for node in group.members}
    machines, ledger, nodes = group.look_at_machines(), group.ledger, group.site.nodes().by_machine
    ledger.read()
    spares = wanted.get("spares", [])
    offered = ledger.offered_again(spares) - {*nodes, *wanted.get("replace", [])}
    taken_back = sorted({*group.repaired, *offered}) if wanted["state"] == "present" else []
    own = ledger.machines(OWN).union(group.listed, spares)
    held = Holdings(members, machines=machines, own=own, swapped=ledger.swapped(nodes), taken_back=taken_back)
    pending = _pending(group) if group.by_count else []
    group.pending_ids, reserve = {machine["id"] for machine in pending}, Reserve()
    if group.name and wanted["state"] == "present":
        reserve = find_reserve(group, taken_back)
    if not group.by_count:
        return held
    slots = [machine["slot"] for machine in group.machines_in_slots()] if wanted["buy_with"] == "epc" else []
    named = _to_replace(group, pending)
    shrinks = wanted["state"] == "present" and len(members) > wanted["count"]
    fitted = gpu_counts(machines, [node.instance_id for node in members if shrinks and node.instance_id])
    return replace(
        held,
        short_of_gpus=frozenset(missing_gpus(group.kube, fitted) if group.kube and fitted else ()),
        pending=pending,
        slots=frozenset(slots),
        removed_machines=frozenset(group.removed_machines()),
        to_replace=named,
        named=named,
        kube=group.kube.by_machine() if group.kube else None,
        reserve=reserve,
        count_is_implied=group.count_is_implied,
    )


def _to_replace(group: Group, pending: list[Values]) -> frozenset[str]:
    """The IDs of the members and pending machines that `replace` names."""
    references = group.wanted.get("replace", []) if group.wanted["state"] == "present" else []
    if not references:
        return frozenset()
    nodes, problems, found = group.site.nodes(), Problems(), set()
    members, pending_ids = {node.id for node in group.members}, {machine["id"] for machine in pending}
    in_kubernetes = {node.name: node.machine for node in group.kube.nodes()} if group.kube else {}
    for reference in references:
        node = nodes.find(reference) or nodes.by_machine.get(in_kubernetes.get(reference) or "")
        if reference in pending_ids:
            found.add(reference)
        elif node is None or _meant_another(group, reference, node):
            continue
        elif node.id in members:
            found.add(node.id)
            if reference not in (node.id, node.instance_id):
                group.named_for_swap[reference] = node
        else:
            problems.add(f"{group.target}: replace: {reference} is {node}, which is not one of its members.")
    problems.refuse()
    return frozenset(found)


def _bound_to(group: Group, name: str) -> set[str]:
    """The IDs of what a name meant when a swap by that name began."""
    return {entry.partition("=")[2] for entry in group.replaced.read() if entry.partition("=")[0] == name}


def _meant_another(group: Group, name: str, node: Node) -> bool:
    bound = _bound_to(group, name)
    return bool(bound) and not bound & {node.id, node.instance_id}


def unmatched_references(group: Group, held: Holdings) -> Iterator[str]:
    """Warnings for what `replace` names in vain, unless that is known to be a finished swap."""
    for reference in group.wanted.get("replace", []) if group.wanted["state"] == "present" else []:
        node = group.site.nodes().find(reference)
        if reference in group.named_for_swap or held.to_replace & {reference, node and node.id}:
            continue
        if node:
            yield (
                f"replace: {reference} was replaced. Its name has gone to {node}, which stays. "
                "Take it off the list, or give that machine's ID."
            )
        elif not (reference in held.removed_machines | held.swapped or _bound_to(group, reference)):
            yield f"replace: {reference} is no member. Check its spelling, or take it off the list if it was replaced."


def strays(group: Group) -> list[Values]:
    """Machines with the group's name that are no members: the trace of an order placed from elsewhere."""
    wanted, site, members = group.wanted, group.site, group.look()
    known = {*(node.instance_id for node in members), *wanted.get("ignore_instance_ids", []), *group.removed_machines()}
    known |= {*site.claims, *wanted.get("spares", []), *group.ledger.machines(OWN), *group.ledger.machines(SWAPPED)}
    hosts = []
    for host in site.machines().named_like(wanted.get("instance_name") or group.name):
        node = site.nodes().by_machine.get(host["id"])
        claimed = host["id"] in known or bool(node and node.group)
        elsewhere = host["cluster_id"] not in (None, site.cluster.id)
        # Where orders are noted, a machine that is too old to be still on its way is no reason to wait.
        old = group.notes.usable and age_of(site.api, host) > OLD_SECONDS
        if not (claimed or elsewhere or old) and _in_its_subnet(group, host):
            hosts.append(host)
    return hosts if len(hosts) > sum(node.busy and not node.instance_id for node in members) else []


def recognisable(group: Group) -> set[str]:
    """The machines that any controller knows for the group's without a note, even while they are no nodes."""
    wanted = group.wanted
    if not group.by_count:
        return {node.instance_id for node in group.members}  # it buys nothing
    named = group.site.machines().named_like(wanted.get("instance_name") or group.name)
    hosts = [*group.machines_in_slots(), *(host for host in named if _in_its_subnet(group, host))]
    return {*group.listed, *wanted.get("spares", []), *(host["id"] for host in hosts)}


def _in_its_subnet(group: Group, host: Values) -> bool:
    return host["subnet_id"] in (None, group.wanted.get("subnet_id"))
