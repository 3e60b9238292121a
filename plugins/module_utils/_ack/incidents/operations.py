"""ACK's tasks that are paused or stuck, and those whose failure still matters. The others are history."""

from __future__ import annotations

from collections.abc import Generator, Iterator, Sequence
from datetime import timedelta
from typing import TYPE_CHECKING

from ..._core.documents import text_at
from ..._core.errors import Failure
from ..._core.libraries import loading
from ..._core.schema.fields import Values
from ..._core.words import listed, quoted
from ..._nodes import advice
from ..._nodes.findings import MOST_NAMED, Finding, FindingKind, not_checked
from ..cluster.kinds import instant
from ..node.model import ids_of
from ..operations import FAILED, Operation, reason_of, steering
from ..pool.model import Pool
from ..site import Site
from ..upgrade.rolling import seconds_before_last_batch
from .pools import troubles_of

if TYPE_CHECKING:
    from ..._kube.api import KubeApi

MATTERS_FOR = timedelta(days=1)
STUCK_AFTER = timedelta(hours=1)  # the vendor gives up to 30 minutes for anything but a pool's upgrade
DRAINS_WITHIN = timedelta(minutes=2)  # until then, a budget that allows no eviction is a drain at work
MOST_READ = 10  # tasks of each kind whose own records are read
_KEPT = "Add delete_instances=true, or you go on paying for the machines."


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
    told: set[str] = set()
    for operation in drains:
        nodes = [node for node in _still_there(site, operation) if node["instance_id"] not in told]
        told.update(ids_of(nodes))
        given_up = nodes and _is_superseded(operation, recent) and _in_service(site, nodes)
        if nodes and not (given_up or _pool(site, operation, nodes).busy):
            tries = sum(nodes[0] in _still_there(site, each) for each in drains)
            yield from _failed_drain(site, operation, nodes, tries)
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


def _pool(site: Site, operation: Operation, nodes: Sequence[Values] = ()) -> Pool:
    """One without an ID if the task is about no pool."""
    return site.scope.pools.by_id(nodes[0]["node_pool_id"] if nodes else operation.target) or Pool({})


def _subject(site: Site, operation: Operation) -> str:
    pool = _pool(site, operation)
    return f"{operation} of {pool.target}" if pool.id else str(operation)


def _unfinished(site: Site, listed_operation: Operation) -> Iterator[Finding]:
    idle = _idle_for(site, listed_operation)
    if listed_operation.state != "paused" and idle < (DRAINS_WITHIN if listed_operation.removes else STUCK_AFTER):
        return
    api, operation = site.api, site.in_detail(listed_operation)
    subject, minutes = _subject(site, operation), f"{idle // timedelta(minutes=1)} minutes"
    if operation.state == "paused":
        detail = f"it is paused.{_parts(operation)}" + " Resuming it restarts nodes." * operation.upgrades
        yield Finding("paused_task", subject, detail, steering(api, site.cluster.id, operation, "running"))
        return
    if operation.removes and (nodes := _still_there(site, operation)):
        blocked = yield from _budgets(site, nodes)
        if blocked:
            yield _undrained("stuck_task", site, operation, nodes, f"it has been draining for {minutes}. {blocked}")
            return
    batches = seconds_before_last_batch(_pool(site, operation).node_count, 1) if operation.upgrades else 0
    if not operation.ended and idle >= STUCK_AFTER + timedelta(seconds=batches):
        stage = quoted(text_at(operation.raw, "current_stage"))
        detail = f"it has not moved for {minutes}{f', in stage {stage}' * bool(stage)}.{_parts(operation)}"
        yield Finding("stuck_task", subject, detail, steering(api, site.cluster.id, operation, "cancelled"))


def _parts(operation: Operation) -> str:
    parts = {"Failed parts": operation.parts(*FAILED), "Not done yet": operation.parts("initial")}
    return "".join(f" {what}: {quoted(listed(names, MOST_NAMED))}." for what, names in parts.items() if names)


def _still_there(site: Site, operation: Operation) -> list[Values]:
    """Of the nodes that a task was to remove."""
    left = set(operation.parts("initial", *FAILED))
    return [node for node in site.nodes if left & {node["instance_id"], node["name"]} and node["node_pool_id"]]


def _kubernetes(site: Site) -> KubeApi:
    with loading("kubernetes"):
        from ..client.kubernetes import connect

    return connect(site.api, site.cluster.id)


def _in_service(site: Site, nodes: Sequence[Values]) -> bool:
    """Whether none of them is cordoned any more. False if that is not known."""
    try:
        by_machine = _kubernetes(site).by_machine()
    except Failure:
        return False
    return not any(each.cordoned for machine in ids_of(nodes) for each in by_machine.get(machine, ()))


def _budgets(site: Site, nodes: Sequence[Values]) -> Generator[Finding, None, str]:
    """Gives a sentence on the disruption budgets that now keep pods on these nodes."""
    try:
        kube = _kubernetes(site)
        pods = [pod for node in nodes[:MOST_NAMED] for pod in kube.pods_on(node["name"]) if pod.ready]
        budgets = [budget for budget in kube.budgets() if budget.exhausted]
    except Failure as failure:
        yield not_checked("disruption budgets", quoted(str(failure)))
        return ""
    evicted = [pod for pod in pods if pod.controller != "DaemonSet" and not pod.mirror]
    kept = [f"{pod} (budget {budget})" for pod in evicted for budget in budgets if budget.covers(pod)]
    return f"Disruption budgets allow no eviction of {listed(kept, MOST_NAMED)}." if kept else ""


def _removal(site: Site, nodes: Sequence[Values], **options: str) -> str:
    """ACK does not say whether the machines were to be released, so they are kept."""
    where = {"cluster": site.cluster.id, "node_pool": nodes[0]["node_pool_id"], "instance_ids": ",".join(ids_of(nodes))}
    return advice.module("ack_nodes", **where, state="absent", **options, region=site.api.region)


def _undrained(kind: FindingKind, site: Site, operation: Operation, nodes: Sequence[Values], detail: str) -> Finding:
    detail += f" If you cannot free the pods, this command STOPS them, and removes {listed(ids_of(nodes), MOST_NAMED)}."
    return Finding(kind, _subject(site, operation), f"{detail} {_KEPT}", _removal(site, nodes, drain="false"))


def _failed_drain(site: Site, operation: Operation, nodes: Sequence[Values], tries: int) -> Iterator[Finding]:
    """The drain is skipped only if another try would be in vain."""
    detail = f"it failed: {quoted(reason_of(site.api, operation.raw))}.{_parts(operation)}"
    blocked = yield from _budgets(site, nodes)
    if blocked or tries > 1:
        yield _undrained(
            "failed_task", site, operation, nodes, f"{detail} {blocked or f'It has failed {tries} times.'}"
        )
    else:
        detail += f" They may stay cordoned until the drain is tried again. {_KEPT}"
        yield Finding("failed_task", _subject(site, operation), detail, _removal(site, nodes))


def _is_superseded(failed: Operation, operations: Sequence[Operation]) -> bool:
    """Whoever has changed the cluster since has seen to it, unless an upgrade is left half done."""
    later = operations[[each.id for each in operations].index(failed.id) + 1 :]
    return any(each.state == "success" and (each.type == failed.type or not failed.upgrades) for each in later)


def _failed(site: Site, operation: Operation) -> Iterator[Finding]:
    pool, subject = _pool(site, operation), _subject(site, operation)
    outcome = f"it failed: {quoted(reason_of(site.api, operation.raw))}"
    detail = f"{outcome if operation.state == 'failed' else 'it succeeded only in part'}.{_parts(operation)}"
    troubles = [each for each in troubles_of(site, pool) if each.command] if pool.id else []
    added_nodes = operation.parts(*FAILED) or "Stock" in text_at(operation.raw, "error.code")
    if troubles:
        yield Finding("failed_task", subject, detail, troubles[0].command)
    elif operation.upgrades and pool.version and pool.version != site.cluster.version:
        options = {"cluster": site.cluster.id, "name": pool.id, "region": site.api.region}
        yield Finding("failed_task", subject, detail, advice.module("ack_node_pool_upgrade", **options))
    elif operation.upgrades or not added_nodes:  # ESS goes on trying to add nodes, and the pool has them by now
        yield Finding("failed_task", subject, f"{detail} Rerun what started it.", severity="notice")
