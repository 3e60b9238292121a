"""ACK's tasks that are paused or stuck, and those whose failure still matters. The others are history."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from datetime import timedelta

from ..._core.documents import text_at
from ..._core.words import quoted
from ..._nodes import advice
from ..._nodes.findings import Finding
from ..cluster.kinds import instant
from ..operations import FAILED, Operation, reason_of, steering
from ..site import Site
from ..upgrade.rolling import seconds_before_last_batch
from .drains import blocked_drain, failed_drains
from .pools import troubles_of

MATTERS_FOR = timedelta(days=1)
STUCK_AFTER = timedelta(hours=1)  # the vendor gives up to 30 minutes for anything but a pool's upgrade
DRAINS_WITHIN = timedelta(minutes=2)  # until then, a budget that allows no eviction is a drain at work
MOST_READ = 10  # tasks of each kind whose own records are read


def troubled_tasks(site: Site) -> Iterator[Finding]:
    # A task that was never closed holds nothing up once all is at rest.
    busy = site.cluster.busy or any(pool.busy for pool in site.pools)
    unfinished = [each for each in site.operations if not each.ended]
    open_now = [each for each in unfinished if busy or each.state == "paused" or _idle_for(site, each) < MATTERS_FOR]
    for operation in open_now[-MOST_READ:]:
        yield from _unfinished(site, operation)
    recent = [each for each in site.operations if _idle_for(site, each) < MATTERS_FOR]
    failed = [each for each in reversed(recent) if each.state == "failed"]
    drains = list(map(site.in_detail, [each for each in failed if each.removes][:MOST_READ]))
    yield from failed_drains(site, drains, {each.id for each in drains if _is_superseded(each, recent)})
    explained = {each.id for each in drains if each.parts("initial", *FAILED)}
    unexplained = [each for each in failed if each.id not in explained]
    for operation in [each for each in unexplained if not _is_superseded(each, recent)][:MOST_READ]:
        yield from _failed(site, site.in_detail(operation))
    # A task can succeed although a part of it failed.
    if recent and recent[-1].state == "success" and not all(pool.looks_ready for pool in site.pools):
        latest = site.in_detail(recent[-1])
        yield from _failed(site, latest) if latest.parts(*FAILED) else ()


def _idle_for(site: Site, operation: Operation) -> timedelta:
    now = site.api.run.clock.date()
    return now - (instant(operation.updated) or now)


def _unfinished(site: Site, listed_operation: Operation) -> Iterator[Finding]:
    idle = _idle_for(site, listed_operation)
    if listed_operation.state != "paused" and idle < (DRAINS_WITHIN if listed_operation.removes else STUCK_AFTER):
        return
    api, operation = site.api, site.in_detail(listed_operation)
    subject, minutes = site.subject_of(operation), f"{idle // timedelta(minutes=1)} minutes"
    if operation.state == "paused":
        detail = f"it is paused.{operation.parts_in_words()}" + " Resuming it restarts nodes." * operation.upgrades
        yield Finding("paused_task", subject, detail, steering(api, site.cluster.id, operation, "running"))
        return
    if operation.removes and (yield from blocked_drain(site, operation, minutes)):
        return
    batches = seconds_before_last_batch(site.pool_of(operation).node_count, 1) if operation.upgrades else 0
    if not operation.ended and idle >= STUCK_AFTER + timedelta(seconds=batches):
        stage = quoted(text_at(operation.raw, "current_stage"))
        detail = f"it has not moved for {minutes}{f', in stage {stage}' * bool(stage)}.{operation.parts_in_words()}"
        yield Finding("stuck_task", subject, detail, steering(api, site.cluster.id, operation, "cancelled"))


def _is_superseded(failed: Operation, operations: Sequence[Operation]) -> bool:
    """Whoever has changed the cluster since has seen to it, unless an upgrade is left half done."""
    later = operations[[each.id for each in operations].index(failed.id) + 1 :]
    return any(each.state == "success" and (each.type == failed.type or not failed.upgrades) for each in later)


def _failed(site: Site, operation: Operation) -> Iterator[Finding]:
    pool, subject = site.pool_of(operation), site.subject_of(operation)
    outcome = f"it failed: {quoted(reason_of(site.api, operation.raw))}"
    detail = f"{outcome if operation.state == 'failed' else 'it succeeded only in part'}.{operation.parts_in_words()}"
    troubles = [each for each in troubles_of(site, pool) if each.command] if pool.id else []
    added_nodes = operation.parts(*FAILED) or "Stock" in text_at(operation.raw, "error.code")
    if troubles:
        yield Finding("failed_task", subject, detail, troubles[0].command)
    elif operation.upgrades and pool.version and pool.version != site.cluster.version:
        options = {"cluster": site.cluster.id, "name": pool.id}
        yield Finding("failed_task", subject, detail, advice.module("ack_node_pool_upgrade", site.api, **options))
    elif operation.upgrades or not added_nodes:  # ESS goes on trying to add nodes, and the pool has them by now
        yield Finding("failed_task", subject, f"{detail} Rerun what started it.", severity="notice")
