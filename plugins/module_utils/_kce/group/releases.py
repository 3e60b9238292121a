"""Machines that a group no longer needs. A task is not green while one of them goes on billing unasked."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence

from ..._core.engine.executor import wait_for_earlier_operations
from ..._core.engine.jobs import InProgress, Job
from ..._core.errors import Denied, Failure
from ..._core.words import listed
from ..machine.model import CHANGING
from .model import RELEASE_SECONDS, Group
from .moves import Moves
from .observe import strays


def awaited_release(group: Group, instance_ids: Sequence[str]) -> str | None:
    """Notes which of them stay. A node's going does not show that its machine went: the older KCE keeps bare metal."""
    try:
        held = group.site.held(instance_ids)
    except Denied:
        group.unconfirmed = sorted({*group.unconfirmed, *instance_ids})
        return None
    # A machine that has joined another cluster is in use.
    staying = [host for host in held.values() if host["cluster_id"] in (None, group.site.cluster.id)]
    group.unreleased = sorted({*group.unreleased} - {*instance_ids} | {host["id"] for host in staying})
    group.releases.discard({*instance_ids} - {*group.unreleased})
    if not staying:
        return None
    what = f"{len(staying)} machines to be released, such as {staying[0]['id']}"
    return InProgress(what) if any(host["status"] in CHANGING for host in staying) else what


def wait_for_earlier_releases(group: Group) -> Job[None]:
    """Those that earlier runs asked for, from any controller."""
    asked = {each for each in group.releases.read() if each not in group.site.nodes().by_machine}
    declared_kept = asked & {*group.wanted.get("ignore_instance_ids", [])}
    group.kept.add(declared_kept)
    group.releases.discard(declared_kept)
    asked -= declared_kept
    if not group.by_count:
        asked &= {*group.wanted["instance_ids"]}
    if asked and awaited_release(group, sorted(asked)):
        yield from wait_for_earlier_operations(
            group.run, lambda: awaited_release(group, sorted(asked)), RELEASE_SECONDS
        )


def still_billing(group: Group, moves: Moves) -> Iterator[str]:
    """What fails a task that has done all else."""
    keep = "To keep them, list them in ignore_instance_ids."
    if unreleased := group.unreleased:
        yield (
            f"{group.target}: the nodes have gone, but Kingsoft has not released their machines: {listed(unreleased)}. "
            f"You go on paying for them. Release them with cncloud.k8s.kce_epc_host, or in the console. {keep}"
        )
    if idle := [each for each in moves.idle if each not in unreleased]:
        yield (
            f"{group.target}: machines were bought for it and are not needed: {listed(idle)}. You go on paying for "
            f"them. To release them, set force: true and delete_instances: true. {keep}"
        )
    if group.unjoined:
        yield (
            f"{group.target}: {listed(group.unjoined)} bear its name and are no nodes, so they were not removed. They "
            f"may be an order under way. Rerun later. {keep}"
        )


def find_unjoined(group: Group, moves: Moves) -> None:
    """After a failure. What cannot be read now is taken from the replies."""
    answered = [group.purchase.instance_id] if group.purchase and group.purchase.instance_id else []
    machines = {*group.bought.values(), *answered, *(set(moves.join) & group.pending_ids)}
    with contextlib.suppress(Failure):
        if group.order and "subnet_id" in group.wanted:
            machines |= {host["id"] for host in strays(group)}
        if group.by_count and group.wanted["buy_with"] == "epc":
            machines |= {host["id"] for host in group.pending_machines()} - group.removed_machines()
    with contextlib.suppress(Failure):
        group.look()
    group.unjoined = sorted(machines - {node.instance_id for node in group.members})
