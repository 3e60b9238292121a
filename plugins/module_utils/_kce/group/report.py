"""What a task returns of a group, whether it succeeded or not."""

from __future__ import annotations

import contextlib

from ..._core.engine.driver import Work
from ..._core.errors import Failure
from ..._core.schema.fields import Values
from ..._core.words import listed
from ..._nodes.outdated import Comparison
from ..node.model import Node
from .drift import as_drift, compare_members, in_one_line, unverified
from .model import Group
from .moves import Moves


def _gone(group: Group, work: Work | None) -> list[Node]:
    """The members that this task removed, or that are on their way out."""
    if work is None or not (work.previewed or any(step.action == "DeleteNode" for step in work.sent)):
        return []
    if not work.failure:
        return list(group.going)
    with contextlib.suppress(Failure):
        group.look()
    staying = {node.id for node in group.members if not node.leaving}
    return [node for node in group.going if node.id not in staying]


def report(group: Group, moves: Moves, work: Work | None) -> Values:
    wanted, gone = group.wanted, _gone(group, work)
    gone_ids = {node.id for node in gone}
    members = sorted((node for node in group.members if node.id not in gone_ids), key=lambda node: node.created)
    present = wanted["state"] == "present"
    rolls = wanted.get("roll_nodes")
    judged = group.members if rolls and work and work.previewed else members  # a preview shows what it would swap
    comparison = compare_members(wanted, judged if present else [], group.machines)
    newer = {node.instance_id for node in members if not (rolls or node.id in group.older)}  # the plan named the rest
    for line in in_one_line(Comparison([node for node in comparison.outdated if node.instance_id in newer])):
        group.run.warn(f"{group.target}: {line}")
    if group.unconfirmed:
        group.run.warn(
            f"{group.target}: epc does not show {listed(group.unconfirmed)}, so their release is not confirmed. "
            "Check the console. Allow epc:DescribeEpcs, and set project_ids if they are in another project."
        )
    if sick := [str(node) for node in members if node.ailing]:
        group.run.warn(f"{group.target}: these members are not healthy: {'; '.join(sick)}. They still count.")
    retained = [*group.unreleased, *moves.idle, *group.unjoined]
    left = [*(node.instance_id for node in gone if node.instance_id), *moves.discard]
    retained += [each for each in left if not wanted.get("delete_instances") or each in moves.spared]
    parked = {*group.ledger.parked_here(), *(moves.park if group.notes.usable else ())}
    return {
        "nodes": [node.view() for node in members],
        **comparison.view(),
        "drift": as_drift(comparison, judged),
        "retained_instance_ids": list(dict.fromkeys(retained)),
        "parked_instance_ids": sorted(parked - {node.instance_id for node in members}),
        "unconfirmed_instance_ids": group.unconfirmed,
        "unverified": unverified(wanted, members, group.machines) if present else [],
    }
