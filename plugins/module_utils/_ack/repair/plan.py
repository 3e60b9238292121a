"""Repairing, reinstalling or replacing named nodes of one pool. Nothing here calls the cloud."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from ..._core.engine.draft import Draft
from ..._core.engine.fates import Fate
from ..._core.engine.plan import Check, Plan, Step, Timeout
from ..._core.errors import Refused
from ..._core.schema.fields import Values
from ..._core.words import listed
from ..._nodes.rollout import Pace, Rollout
from ..checks import BUSY, nodes_ready
from ..node.model import among, as_members, ids_of, label_of
from ..pool.model import Pool
from ..roll.plan import plan_successors
from ..roll.steps import reinstallation

if TYPE_CHECKING:
    from ..options import AckNodeRepairOptions

READY_SECONDS = 900


def plan_repair(
    options: AckNodeRepairOptions,
    pool: Pool,
    nodes: Sequence[Values],
    chosen: Sequence[str],
    disks: Mapping[str, str],
    last_task: str,
) -> Plan:
    """`nodes` are all of the pool's. `disks` has the ID of each chosen machine's system disk, where ECS gives it.

    A reinstall changes that ID, or else the cluster's last task, so that its approval holds only once.
    """
    draft, method, taken = Draft(pool.target), options.get("method", "repair"), among(nodes, chosen)
    if method == "replace":
        draft.update("instance_ids", list(chosen), [])
        plan_successors(draft, pool, nodes, chosen)
        return draft.freeze(options)
    if outside := ids_of([node for node in taken if not node["name"] or node["status"] == "failed"]):
        raise Refused(
            f"{pool.target}: {listed(outside)} never joined the cluster, so ACK cannot {method} it. "
            "Set method: replace (in playbook ack_repair: ack_repair_method) to get a new node in its place."
        )
    draft.update(method, None, list(chosen))

    def take(batch: list[str]) -> list[Step]:
        those = among(taken, batch)
        return [_restart(pool, those) if method == "repair" else _reinstall(pool, those, disks)]

    size = options.get("batch_size", 1)
    pace = Pace("returns", size, size, "batch_size")
    draft.steps += Rollout(pool.target, as_members(nodes), chosen, pace).steps(take)
    for node in taken if method == "reinstall" else ():
        mark, note = disks.get(node["instance_id"], last_task), "its system disk is replaced"
        draft.fates.append(Fate("wiped", node["instance_id"], label_of(node), "drained", note=note, mark=mark))
    return draft.freeze(options)


def _restart(pool: Pool, nodes: Sequence[Values]) -> Step:
    """Without `operations` ACK runs all that it has, and some of those delete containers."""
    runtime = "docker" if pool.settings["runtime"] == "docker" else "containerd"
    operations = [{"operation_id": f"restart.{service}"} for service in ("ntp", runtime, "kubelet")]
    names = listed([f"{node['instance_id']} ({label_of(node)})" for node in nodes])
    return Step(
        "RepairClusterNodePool",
        f"restart the time service, {runtime} and the kubelet on {names}, whose pods keep running",
        {"nodes": [node["name"] for node in nodes], "operations": operations},
        before=(Check("nodes_in_pool", {"instance_ids": ids_of(nodes)}),),
        landed=(BUSY,),
        after=(_ready(nodes, "reinstall or replace"),),
    )


def _reinstall(pool: Pool, nodes: Sequence[Values], disks: Mapping[str, str]) -> Step:
    """Nothing in ACK shows that a node with the same image was reinstalled. In ECS its system disk has a new ID."""
    renewed = Check("reinstalled", {"disks": {each: disks.get(each, "") for each in ids_of(nodes)}})
    landed = (BUSY, renewed) if all(renewed.arguments["disks"].values()) else (BUSY,)
    step = reinstallation(nodes, pool.settings["image_id"])
    before = (Check("pods_back", wait=True),) if any(node["ready"] for node in nodes) else ()
    return replace(step, before=(*before, *step.before), landed=landed, after=(renewed, _ready(nodes, "replace")))


def _ready(nodes: Sequence[Values], next_method: str) -> Check:
    patience = Timeout(READY_SECONDS, f"No further node was touched. Try the method {next_method}.")
    return replace(nodes_ready(instance_ids=ids_of(nodes)), wait=patience)
