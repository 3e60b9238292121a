"""The stand-in for ACK: tasks and events. No real reply was found; fields are the SDK's."""

from __future__ import annotations

import json
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from ..tampering import first, patch
from ..world import Json, Rejected, Request
from .operation import Operation
from .state import Ack, Cluster, page_of, timestamp


def note_request(ack: Ack, request: Request, ids: Sequence[str], reply: Any) -> None:
    """A new task is about the pool and the nodes that its request names."""
    if not (request.is_write and isinstance(reply, dict) and reply.get("task_id") in ack.tasks):
        return
    cluster_id, operation = ack.tasks[reply["task_id"]]
    if "/nodepools" in request.path:
        operation.target = reply.get("nodepool_id") or ids[1]
    operation.machines = json.loads(request.query.get("instance_ids", "[]"))
    if request.action == "UpgradeClusterNodepool":
        names, nodes = request.body.get("node_names"), ack.cluster(cluster_id).pool(operation.target).nodes
        operation.machines = [node["instance_id"] for node in nodes if not names or node["node_name"] in names]


def _operation(ack: Ack, task_id: str) -> Operation:
    if task_id not in ack.tasks:
        raise Rejected(404, "Sandbox.TaskNotFound", f"Task {task_id} was not found.")
    return ack.tasks[task_id][1]


def _parts(operation: Operation, cluster: Cluster | None) -> list[Json]:
    state, pool = operation.record["state"], cluster.pools.get(operation.target) if cluster else None
    if pool and operation.record.get("error", {}).get("code") == "Sandbox.NodeFailed":
        return [{"data": node["instance_id"], "status": "failed"} for node in pool.nodes if node["state"] == "failed"]
    status = "success" if state == "success" else "failed" if "error" in operation.record else "initial"
    return [{"data": machine, "status": status} for machine in operation.machines]


def describe_task_info(ack: Ack, _request: Request, task_id: str) -> Json:
    """The words for a target's type are [made up]."""
    operation, cluster_id = _operation(ack, task_id), ack.tasks[task_id][0]
    target = {"id": operation.target, "type": "cluster" if operation.target == cluster_id else "nodepool"}
    parts = _parts(operation, ack.clusters.get(cluster_id))
    return operation.record | {"cluster_id": cluster_id, "target": target, "task_result": parts}


def in_listed_order(ack: Ack, oldest_first: list[Json]) -> list[Json]:
    return oldest_first[::-1] if ack.world.settings.history_order == "newest_first" else oldest_first


def _page(ack: Ack, request: Request, name: str, entries: list[Json]) -> Json:
    query = request.query
    listed, page = page_of(in_listed_order(ack, entries), query.get("page_number"), query.get("page_size"), 100)
    return {name: listed, "page_info": page}


def describe_cluster_tasks(ack: Ack, request: Request, cluster_id: str) -> Json:
    return _page(ack, request, "tasks", ack.cluster(cluster_id).tasks)


def describe_cluster_events(ack: Ack, request: Request, cluster_id: str) -> Json:
    """One for each task's latest state. Their words are [made up]."""
    events = [
        {
            "event_id": f"e-{task['task_id'][2:]}",
            "cluster_id": cluster_id,
            "type": task["task_type"],
            "source": "task",
            "subject": _operation(ack, task["task_id"]).target,
            "time": task["updated"],
            "data": {
                "level": "error" if "error" in task else "info",
                "reason": task["state"],
                "message": task.get("error", {}).get("message", f"Task {task['task_id']}: {task['state']}."),
            },
        }
        for task in ack.cluster(cluster_id).tasks
        if request.query.get("task_id", task["task_id"]) == task["task_id"]
    ]
    return _page(ack, request, "events", sorted(events, key=lambda event: event["time"]))


def _steerable(ack: Ack, task_id: str, *states: str) -> Operation:
    operation = _operation(ack, task_id)
    record = operation.record
    if record["state"] not in states:
        raise Rejected(400, "Sandbox.TaskState", f"The task's state, {record['state']}, does not allow this.")
    unsupported = ack.world.settings.steerable_tasks == "upgrades" and "upgrade" not in record["task_type"]
    if unsupported and record["state"] == "running":
        raise Rejected(400, "Sandbox.NotSupported", f"A task of type {record['task_type']} does not allow this.")
    return operation


def pause_task(ack: Ack, _request: Request, task_id: str) -> None:
    ack.world.operate(_steerable(ack, task_id, "running").pause)


def resume_task(ack: Ack, _request: Request, task_id: str) -> None:
    ack.world.operate(_steerable(ack, task_id, "paused").resume)


def cancel_task(ack: Ack, _request: Request, task_id: str) -> None:
    ack.world.operate(_steerable(ack, task_id, "running", "paused").cancel)


def tamper_with_task(cluster: Cluster, change: Json) -> None:
    name = change["task"]
    task = first(f"task {name}", (each for each in reversed(cluster.tasks) if name in ("latest", each["task_id"])))
    for key in ("created", "updated"):
        task[key] = timestamp(datetime.fromisoformat(task[key]).timestamp() - 60 * change.get("older_by_minutes", 0))
    patch(task, change.get("fields", {}))
