"""Single nodes of a pool, removed or attached: ack_nodes."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

from ..._core.engine.driver import Work
from ..._core.engine.executor import execute
from ..._core.engine.jobs import drive
from ..._core.engine.run import Run
from ..._core.engine.task import Task
from ..._core.errors import NotChecked, Refused
from ..._core.words import listed
from ..client.api import AckApi
from ..client.connection import CONNECTION
from ..cluster.model import cluster_unless_gone
from ..fields import CLUSTER
from ..pool.driver import PoolDriver
from ..pool.markers import refuse_if_replaced
from ..scope import Scope, usable
from .fields import NODE_FIELDS
from .members import members
from .model import list_nodes, nodes_by_id
from .plan import plan_nodes
from .releases import forget_releases, retained

if TYPE_CHECKING:
    from ..options import AckNodesOptions


def refuse_other_names(scope: Scope, given: Sequence[str]) -> None:
    """kubectl shows a node's name and address. Taken for an instance that has gone, they would pass in silence."""
    suspects = {each for each in given if not each.startswith("i-")}
    problems = [
        f"instance_ids: {node[key]} is not an instance ID. That node's is {node['instance_id']}."
        for node in (list_nodes(scope.api, scope.id) if suspects else ())
        for key in ("name", "instance_name", "private_ip")
        if node[key] in suspects
    ]
    if problems:
        raise Refused(*problems)


def _refuse_unreleased(scope: Scope, options: AckNodesOptions, nodes: Collection[str]) -> None:
    """ACK releases a machine only while it removes its node."""
    left = [each for each in options["instance_ids"] if each not in nodes]
    if not (left and options["delete_instances"]):
        return
    try:
        machines = scope.lookups().instances(left)
    except NotChecked:
        scope.run.result["unconfirmed_instance_ids"] = left
        return
    if billing := [name for name, machine in machines.items() if machine.get("InstanceChargeType") != "PrePaid"]:
        raise Refused(
            f"instance_ids: ECS still has {listed(billing)}, and ACK releases only machines that are its nodes. "
            "If a release was just ordered, rerun in ten minutes. Otherwise release them in ECS, or set "
            "delete_instances: false to keep them."
        )


def _manage(run: Run, options: AckNodesOptions) -> None:
    api, given, absent = AckApi(run, options), options["instance_ids"], options["state"] == "absent"
    run.result.update(nodes=[], task_id=None, retained_instance_ids=[])
    cluster = cluster_unless_gone(api, options["cluster"], only_deletes=absent)
    if cluster is None:
        _refuse_unreleased(Scope(api), options, ())
        return
    scope = Scope(api, usable(api, cluster, options["wait_timeout"]).id)
    refuse_other_names(scope, given)
    if absent and not options["delete_instances"]:
        forget_releases(scope, cluster, given)
    if absent and not scope.pools.find(options["node_pool"]) and not nodes_by_id(api, scope.id, given):
        _refuse_unreleased(scope, options, ())
        return
    found = scope.pools.require("node_pool", options["node_pool"])
    driver = PoolDriver(scope, found.target)
    pool = drive(run, driver.at_rest(), options["wait_timeout"]) or found
    nodes = driver.nodes_among(given)
    if len(nodes) < len(given) and not pool.looks_ready:
        nodes |= {node["instance_id"]: node for node in members(scope, pool) if node["instance_id"] in given}
    if absent:
        _refuse_unreleased(scope, options, nodes)
    in_pool = scope.pools.nodes_to_judge(pool) if absent and nodes else []
    others = [node for node in in_pool if node["instance_id"] not in nodes]
    work = Work(plan_nodes(options, pool, list(nodes.values()), others), driver)
    if work.plan.action:
        refuse_if_replaced(scope.pools, pool.name)
    try:
        execute(run, [[work]])
    finally:
        run.result.update(task_id=driver.task_id, retained_instance_ids=retained(api, scope.id, work))
    if not (absent or work.plan.action) and options["wait"]:
        driver.require_ready(options["wait_timeout"], instance_ids=given)
    if not absent:
        run.result["nodes"] = list(nodes_by_id(api, scope.id, given).values())


NODES = Task((CLUSTER, *NODE_FIELDS, *CONNECTION), _manage, purpose=("removed", "released"))
