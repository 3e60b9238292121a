"""Removals whose drain is blocked or has failed. No advised command stops a pod that a drain would spare."""

from __future__ import annotations

import shlex
from collections.abc import Collection, Generator, Iterator, Sequence

from ..._core.errors import Failure
from ..._core.schema.fields import Values
from ..._core.words import listed, one_line, quoted
from ..._kube.model import KubeNode
from ..._kube.nodes import nodes_of
from ..._nodes import advice
from ..._nodes.findings import MOST_NAMED, Finding, not_checked
from ..client.kubernetes import connect
from ..node.model import ids_of
from ..operations import Operation, reason_of, steering
from ..pool.model import Pool
from ..site import Site
from ..steering.kept import is_kept
from .unfinished import resumption

_LATER = "The command puts the nodes back into service. To remove them, free the pods and rerun what started it."


def blocked_drain(site: Site, operation: Operation, minutes: str) -> Generator[Finding, None, bool]:
    """For a removal that is under way. Gives whether a budget is known to block it."""
    nodes = _still_there(site, operation)
    blocked = (yield from _budgets(site, nodes)) if nodes else ""
    if blocked:
        detail = f"it has been draining for {minutes}. {blocked} {_LATER}"
        yield Finding("stuck_task", site.subject_of(operation), detail, _giving_up(site, operation))
    return bool(blocked)


def failed_drains(site: Site, drains: Sequence[Operation], superseded: Collection[str]) -> Iterator[Finding]:
    """`drains` are newest first. `superseded` are the IDs of those after which another change has succeeded."""
    told: set[str] = set()
    for operation in drains:
        nodes = [node for node in _still_there(site, operation) if node["instance_id"] not in told]
        told.update(ids_of(nodes))
        if not nodes or any(pool.busy for pool in site.pools if pool.id == nodes[0]["node_pool_id"]):
            continue
        seen = _in_kubernetes(site, nodes)
        seen_to = operation.id in superseded and not any(each.cordoned for each in seen)
        if seen and (seen_to or all(is_kept(each, operation.id) for each in seen)):
            continue
        tries = sum(nodes[0] in _still_there(site, each) for each in drains)
        yield from _failed_drain(site, operation, nodes, tries, reachable=bool(seen))


def _failed_drain(
    site: Site, operation: Operation, nodes: Sequence[Values], tries: int, *, reachable: bool
) -> Iterator[Finding]:
    """The drain is tried again, unless that would be in vain."""
    detail = f"it failed: {quoted(reason_of(site.api, operation.raw))}.{operation.parts_in_words()}"
    blocked = yield from _budgets(site, nodes)
    if blocked or tries > 1:
        detail += f" {blocked or f'It has failed {tries} times.'} {_LATER}"
        by_hand = one_line(shlex.join(["kubectl", "uncordon", *(node["name"] or "" for node in nodes)]))
        command = _giving_up(site, operation) if reachable else by_hand
    elif not (command := resumption(site, site.scope.pools.by_id(nodes[0]["node_pool_id"]) or Pool({}))):
        # ACK does not say whether the machines were to be released, so they are kept.
        detail += (
            " They may stay cordoned until the drain is tried again."
            " Add delete_instances=true, or you go on paying for the machines."
        )
        which = {"node_pool": nodes[0]["node_pool_id"], "instance_ids": ",".join(ids_of(nodes))}
        command = advice.module("ack_nodes", site.api, cluster=site.cluster.id, **which, state="absent")
    yield Finding("failed_task", site.subject_of(operation), detail, command)


def _giving_up(site: Site, operation: Operation) -> str:
    return steering(site.api, site.cluster.id, operation, "cancelled")


def _still_there(site: Site, operation: Operation) -> list[Values]:
    return [node for node in operation.yet_to_reach(site.nodes) if node["node_pool_id"]]


def _in_kubernetes(site: Site, nodes: Sequence[Values]) -> list[KubeNode]:
    """Empty if it cannot be reached."""
    try:
        return nodes_of(connect(site.api, site.cluster.id), ids_of(nodes))
    except Failure:
        return []


def _budgets(site: Site, nodes: Sequence[Values]) -> Generator[Finding, None, str]:
    """Gives a sentence on the disruption budgets that now keep pods on these nodes."""
    try:
        kube = connect(site.api, site.cluster.id)
        pods = [pod for node in nodes[:MOST_NAMED] for pod in kube.pods_on(node["name"]) if pod.ready]
        budgets = [budget for budget in kube.budgets() if budget.exhausted]
    except Failure as failure:
        yield not_checked("disruption budgets", quoted(str(failure)))
        return ""
    evicted = [pod for pod in pods if pod.controller != "DaemonSet" and not pod.mirror]
    kept = [f"{pod} (budget {budget})" for pod in evicted for budget in budgets if budget.covers(pod)]
    return f"Disruption budgets allow no eviction of {listed(kept, MOST_NAMED)}." if kept else ""
