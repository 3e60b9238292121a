"""Which nodes a repair is about."""

from __future__ import annotations

from collections.abc import Sequence

from ..._core.errors import Problems
from ..._core.schema.fields import Values
from ..._core.words import listed
from ..node.members import members
from ..node.model import list_nodes
from ..roll.model import resumed_by
from ..scope import Scope

_NAMES = ("instance_id", "name", "private_ip", "instance_name")  # a later one counts only if no earlier one fits


def select(scope: Scope, names: Sequence[str], *, replacing: bool) -> dict[str, list[str]]:
    """The instance IDs, by the ID of their pool.

    A replacement that was cut off has left its pool tagged. Its rerun passes over the nodes that have gone.
    """
    nodes, pools = list_nodes(scope.api, scope.id), scope.pools.all()
    if not all(_called(name, nodes) for name in names):
        known = {node["instance_id"] for node in nodes}
        for pool in pools.values():
            if pool.node_count > sum(node["node_pool_id"] == pool.id for node in nodes):
                nodes += [node for node in members(scope, pool) if node["instance_id"] not in known]
    problems, gone = Problems(), []
    chosen: dict[str, list[str]] = {}
    for name in names:
        found = _called(name, nodes)
        machines = [node["instance_id"] for node in found]
        if len(found) > 1:
            problems.add(f"nodes: {name} is the name of several nodes. Give one of the machines: {listed(machines)}.")
        elif found and found[0]["node_pool_id"] in pools:
            chosen.setdefault(found[0]["node_pool_id"], []).extend(machines)
        elif found:
            problems.add(f"nodes: {name} is in no node pool, and ACK repairs only the nodes of a pool.")
        else:
            gone.append(name)
    unfinished = [each for each, pool in pools.items() if replacing and resumed_by(pool, len(chosen.get(each, ())))]
    if gone and not unfinished:
        problems.add(
            f"nodes: {listed(gone)} is no node of this cluster, by name, instance ID or address. "
            + "If an earlier run replaced it, leave it out. " * replacing
            + "The module ack_node_info lists the nodes. A machine that never joined is found only by its ID, and "
            "needs ess:DescribeScalingInstances."
        )
    problems.refuse()
    if gone:
        scope.run.warn(f"nodes: {listed(gone)} is no node, and is taken to have been replaced by the unfinished run.")
        chosen = {pool_id: [] for pool_id in unfinished} | chosen
    return {pool_id: list(dict.fromkeys(machines)) for pool_id, machines in chosen.items()}


def _called(name: str, nodes: Sequence[Values]) -> list[Values]:
    fitting = ([node for node in nodes if node[key] == name and node["instance_id"]] for key in _NAMES)
    return next(filter(None, fitting), [])
