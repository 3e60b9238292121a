"""ACK's own tasks and prechecks: what they say of an operation."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from .._core.documents import Document, TextAt, as_document, as_documents, text_at
from .._core.engine.executor import wait_for_earlier_operations
from .._core.engine.jobs import Job
from .._core.errors import CloudError, Failure, NotChecked, Refused, TaskFailed
from .._core.schema.fields import Values
from .._core.words import listed, one_line, quoted
from .._nodes import advice
from .._nodes.findings import MOST_NAMED
from .client.api import AckApi
from .resource import Resource

SUCCEEDED = ("success", "succeeded")
FAILED = ("fail", "failed", "error")
CANCELLED = ("canceled", "cancelled")
_SPELLINGS = {word: words[0] for words in (SUCCEEDED, ("failed", *FAILED), ("cancelled", *CANCELLED)) for word in words}


@dataclass(frozen=True)
class Operation:
    """A task of ACK. Only its own record, and no listing, has its target, its stage and its parts."""

    raw: Document

    id = TextAt("task_id")
    type = TextAt("task_type")
    target = TextAt("target.id")

    @property
    def state(self) -> str:
        state = text_at(self.raw, "state").lower()
        return _SPELLINGS.get(state, state)

    @property
    def ended(self) -> bool:
        return self.state in _SPELLINGS

    @property
    def updated(self) -> str:
        return text_at(self.raw, "updated") or text_at(self.raw, "created")

    @property
    def removes(self) -> bool:
        """Whether it takes nodes out. No list of the types is published, so this goes by their words."""
        return any(word in self.type for word in ("remov", "node_delete", "scalein"))

    @property
    def upgrades(self) -> bool:
        return "upgrade" in self.type and "addon" not in self.type

    def parts(self, *statuses: str) -> list[str]:
        """What it works on, such as instance IDs."""
        parts = as_documents(self.raw.get("task_result"))
        return [text_at(part, "data") for part in parts if text_at(part, "status").lower() in statuses]

    def parts_in_words(self) -> str:
        parts = {"Failed parts": self.parts(*FAILED), "Not done yet": self.parts("initial")}
        return "".join(f" {what}: {quoted(listed(names, MOST_NAMED))}." for what, names in parts.items() if names)

    def yet_to_reach(self, nodes: Sequence[Values]) -> list[Values]:
        """Those of the nodes that it has not finished."""
        left = set(self.parts("initial", *FAILED))
        return [node for node in nodes if left & {node["instance_id"], node["name"]}]

    def view(self) -> Values:
        paths = {"created": "created", "updated": "updated", "target": "target.id", "stage": "current_stage"}
        paths |= {"error_code": "error.code", "error_message": "error.message"}
        texts = {name: text_at(self.raw, path) or None for name, path in paths.items()}
        failed = self.parts(*FAILED) if "task_result" in self.raw else None
        return {"id": self.id, "type": self.type, "state": self.state, **texts, "failed_parts": failed}

    def __str__(self) -> str:
        return one_line(f"task {self.id} ({self.type})" if self.type else f"task {self.id}")


def find_operation(api: AckApi, task_id: str) -> Operation | None:
    try:
        return Operation(as_document(api.get("DescribeTaskInfo", task_id)) | {"task_id": task_id})
    except CloudError as error:
        if error.denied or "NotFound" not in error.code:
            raise
        return None


def latest_operations(api: AckApi, cluster_id: str) -> list[Operation]:
    return [Operation(each) for each in api.latest("DescribeClusterTasks", cluster_id, "tasks", "created")]


def steering(api: AckApi, cluster_id: str, operation: Operation, state: str) -> str:
    """The command that brings a task to this state."""
    return advice.module("ack_task", api, cluster=cluster_id, task_id=operation.id, state=state)


def _paused(api: AckApi, cluster_id: str, operation: Operation) -> str:
    command = steering(api, cluster_id, operation, "running")
    return f"{operation} is paused. Resume it with this command, or give state=cancelled to end it:\n{command}\n"


def refuse_if_paused(api: AckApi, cluster_id: str, resource_id: str = "") -> None:
    """For a task that is about to wait for a busy cluster or resource. Nobody might ever resume what it waits for."""
    with suppress(NotChecked, CloudError):
        under_way = [each for each in latest_operations(api, cluster_id) if not each.ended]
        paused = [each for each in under_way if each.state == "paused"]
        for operation in paused:
            target = (find_operation(api, operation.id) or operation).target if resource_id else ""
            # A task of one pool does not hold up another. Of any other it is known only if nothing else is going on.
            if target == resource_id if target.startswith("np") else len(paused) == len(under_way):
                raise Refused(f"An earlier {_paused(api, cluster_id, operation)}Then rerun.")


def wait_unless_paused(
    api: AckApi, cluster_id: str, under_way: Callable[[], str | None], resource_id: str = ""
) -> Job[None]:
    """Waits for earlier operations. A preview does not wait, and yet shows the refusal."""

    def working() -> str | None:
        if what := under_way():
            refuse_if_paused(api, cluster_id, "" if resource_id == cluster_id else resource_id)
        return what

    working()
    yield from wait_for_earlier_operations(api.run, working)


def task_state(api: AckApi, cluster_id: str, task_id: str, subject: str) -> str | None:
    """The state of a task that is working; None if it has succeeded. Raises if it has not, or is paused."""
    task = find_operation(api, task_id)
    if task is None or task.state in SUCCEEDED:
        return None  # a missing one went with its cluster, or is not visible yet. The resource is read back anyway
    code = text_at(task.raw, "error.code")
    if task.state in FAILED:
        raise TaskFailed(f"{subject}: task {task_id} failed: {reason_of(api, task.raw)}.", code)
    if task.state in CANCELLED:
        raise TaskFailed(f"{subject}: task {task_id} was canceled, so the change may be done only in part.", code)
    if task.state == "paused":
        raise Failure(f"{subject}: {_paused(api, cluster_id, task)}Then rerun.")
    return task.state or "state not reported"


def reason_of(api: AckApi, task: Document) -> str:
    parts = (text_at(task, "error.code"), text_at(task, "error.message").rstrip("."))
    return one_line(api.run.secrets.mask_quote(": ".join(filter(None, parts)))) or "no reason given"


def failure_reason(api: AckApi, cluster_id: str, resource: Resource) -> Failure:
    """The failure for a resource in a failed state. Task listings do not say what a task was for."""
    try:
        failed = [task for task in api.tasks(cluster_id) if text_at(task, "state").lower() in FAILED]
    except Failure:
        failed = []
    latest = failed[-1] if failed else {}
    why = (
        f" The cluster's latest failed task is {text_at(latest, 'task_id')}: {reason_of(api, latest)}."
        if latest
        else ""
    )
    message = f"{resource} is in state {resource.status}.{why} Mend it, or delete it with state: absent."
    return TaskFailed(message, text_at(latest, "error.code"))


def until_prechecked(api: AckApi, cluster_id: str, check_id: str, subject: str) -> Job[None]:
    if not check_id:
        raise Failure(f"{subject}: the cloud started no precheck, so nothing was upgraded.")
    while True:
        check = as_document(api.get("GetClusterCheck", cluster_id, check_id))
        status = text_at(check, "status") or "state not reported"
        if status.lower() in SUCCEEDED:
            return
        if status.lower().startswith((*FAILED, *CANCELLED)):
            api.run.result["check_items"] = check.get("check_items")
            reason = text_at(check, "message") or "no reason given"
            raise TaskFailed(f"{subject}: the precheck {check_id} failed: {reason}.")
        yield f"the precheck of {subject} ({status})"
