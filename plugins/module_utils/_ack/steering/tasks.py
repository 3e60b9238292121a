"""Pausing, resuming or cancelling one of ACK's tasks: ack_task."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..._core.documents import text_at
from ..._core.engine.driver import Work
from ..._core.engine.executor import execute
from ..._core.engine.run import Run
from ..._core.engine.task import Task, wait_timeout
from ..._core.errors import Failure, Refused
from ..._core.schema.fields import Field
from ..._core.schema.scalars import ID, Choice
from ..._core.words import listed
from ..._kube.nodes import nodes_of
from ..client.api import AckApi
from ..client.connection import CONNECTION
from ..client.kubernetes import connect
from ..cluster.model import require_cluster
from ..fields import CLUSTER
from ..node.model import ids_of, list_nodes
from ..operations import Operation, find_operation
from .driver import SteeringDriver
from .kept import is_kept
from .plan import STEERING, plan_steering

if TYPE_CHECKING:
    from ..options import AckTaskOptions


def _to_keep(api: AckApi, cluster_id: str, operation: Operation) -> list[str]:
    """The machines that a removal has not reached, unless they were put back into service since."""
    machines = ids_of(operation.yet_to_reach(list_nodes(api, cluster_id)))
    try:
        nodes = nodes_of(connect(api, cluster_id), machines) if machines else []
    except Failure as failure:
        problem = f"The nodes of {listed(machines)} may stay cordoned, until kubectl uncordon: {failure}"
        if operation.state == "failed":
            raise failure.reworded(problem) from None
        api.run.warn(problem)
        return []
    return [node.machine for node in nodes if not is_kept(node, operation.id)]


def _steer(run: Run, options: AckTaskOptions) -> None:
    api, task_id = AckApi(run, options), options["task_id"]
    cluster, operation = require_cluster(api, options["cluster"]), find_operation(api, task_id)
    owner = operation and text_at(operation.raw, "cluster_id")
    if operation is None or not (
        owner == cluster.id if owner else task_id in (each.get("task_id") for each in api.tasks(cluster.id))
    ):
        raise Refused(f"task_id: {task_id!r} is no task of {cluster}. The playbook status shows its tasks.")
    resumes = options["state"] == "running" and operation.state == "paused" and not cluster.serverless
    nodes = list_nodes(api, cluster.id) if resumes else []
    in_target = [node for node in nodes if node["node_pool_id"] == operation.target]
    to_keep = _to_keep(api, cluster.id, operation) if options["state"] == "cancelled" and operation.removes else []
    driver = SteeringDriver(api, cluster, operation)
    try:
        execute(run, [[Work(plan_steering(options, operation, in_target or nodes, to_keep), driver)]])
    finally:
        run.result["task"] = driver.seen.view()


STEERED_TASK = Task(
    (
        CLUSTER,
        Field("task_id", ID, "The task's ID, as the playbook C(status) or a failed task gives it.", required=True),
        Field(
            "state",
            Choice(tuple(STEERING)),
            "V(running) resumes a paused task, and is consent to what it has yet to do to nodes.",
            required=True,
        ),
        wait_timeout(3600),
        *CONNECTION,
    ),
    _steer,
    purpose=("restarted", "removed"),
)
