"""What a group must not buy or join, given what earlier runs have left."""

from __future__ import annotations

from ..._core.errors import Problems, Refused
from ..._core.words import listed
from .model import Group
from .moves import Holdings, Moves
from .notes import RIGHTS


def refuse_unsafe_moves(group: Group, held: Holdings, moves: Moves) -> None:
    _refuse_to_build_on_failures(group, held, moves)
    _refuse_needless_purchase(group, held, moves)
    _refuse_blind_join(group, held, moves)
    _refuse_half_a_renaming(group, held, moves)


def _refuse_to_build_on_failures(group: Group, held: Holdings, moves: Moves) -> None:
    if moves.added or moves.replaced or not moves.remove:
        group.fail_if_unwell({node.id for node in moves.remove})
    order = group.order
    if moves.bought and order:
        raise Refused(
            f"{group.target}: {order.id} for {order.count} machines is not settled "
            f"({'; '.join(order.refused) or 'some of its nodes lack the group label'}), and no replacement is "
            f"bought unasked. Check the console, then rerun with the group's forget_order: {order.id}."
        )
    for machine in held.pending:
        if machine["id"] in moves.join:
            group.fail_if_unfit(machine)


def _refuse_needless_purchase(group: Group, held: Holdings, moves: Moves) -> None:
    if moves.bought and held.reserve.blocked:
        raise Refused(
            *(
                f"{group.target}: spares: {machine} {reason}. Nothing is bought while it is on the list."
                for machine, reason in held.reserve.blocked.items()
            )
        )
    away = sorted(group.listed & held.swapped)
    # By such a count the listed machines are the whole group, so the user may be waiting for one of them to join.
    all_listed = group.wanted.get("count") == len(group.wanted.get("instance_ids", [])) and held.machines.keys() & away
    if (held.count_is_implied or all_listed) and moves.bought > len(held.to_replace):
        raise Refused(
            f"{group.target}: nothing stands in for a listed machine that was swapped out ({', '.join(away)}). "
            "List it in spares once it is repaired. To buy what is missing, take it off instance_ids and give count."
        )


def _refuse_blind_join(group: Group, held: Holdings, moves: Moves) -> None:
    """A member that is not listed may stand in for a listed machine, which only a note shows to be broken."""
    due = group.listed.intersection(moves.join)
    if group.notes.obstacle and due and any(node.instance_id not in group.listed for node in held.members):
        raise Refused(
            f"{group.target}: {listed(sorted(due))} may be parked for repair, as the notes cannot be read. "
            f"Allow {RIGHTS}, or set cloud_notes: false."
        )


def _refuse_half_a_renaming(group: Group, held: Holdings, moves: Moves) -> None:
    """Listed nodes follow a new name. The spares and purchases beside them, and what was swapped out, do not."""
    if not (moves.added and group.listed):
        return
    problems, nodes, listings = Problems(), group.site.nodes(), group.ledger.listings()
    for machine, former in sorted(group.ledger.swapped_by_others().items()):
        if machine in moves.join and machine not in held.taken_back:
            problems.add(
                f"{group.target}: {machine} was swapped out of group {former}, and is parked for repair. Take it off "
                "instance_ids. Once it is mended, take it back with the playbook epc_swap and epc_swap_repaired."
            )
    declared = {group.name, *(each.get("name") for each in group.site.declared)}
    for former in sorted({listings[machine] for machine in group.listed if machine in listings} - declared):
        others = [node.instance_id for node in nodes.by_group.get(former, []) if node.instance_id not in group.listed]
        if others and former not in map(listings.get, others):
            problems.add(
                f"{group.target}: it lists the machines of group {former}, and would add others while these stay in "
                f"{former}: {listed(others)}. If you renamed the group, list them in instance_ids too. "
                "Otherwise move the machines in one run, and add in the next."
            )
    problems.refuse()
