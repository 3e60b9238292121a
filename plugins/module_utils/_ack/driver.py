"""How a step goes on ACK: it is sent when the cluster will take it, then its task is awaited, then its resource."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from typing import Generic, TypeVar

from .._core.documents import Document, as_document, text_at
from .._core.engine.appraisal import Appraisal
from .._core.engine.driver import Driver, Work
from .._core.engine.jobs import Job, look_for
from .._core.engine.plan import Step, Target
from .._core.errors import CloudError, NotChecked, Refused
from .._core.schema.fields import Values
from .checks import GONE
from .client.api import NO_CLUSTER, NO_POOL, ROUTES
from .client.lookups import Lookups
from .node.releases import await_release
from .operations import failure_reason, refuse_if_paused, task_state, until_prechecked, wait_unless_paused
from .preflight.appraise import appraise
from .resource import Resource
from .scope import Scope

R = TypeVar("R", bound=Resource)

# Not every code of a busy cluster is known. For a code that is in neither list, the cluster's state decides.
BUSY_CODES = re.compile(
    r"NodePoolStatus|ClusterStat|AutoScalerStatus|^InvalidStatus\.|InProgress|Conflict|Busy|DependencyViolation"
)
FINAL_CODES = re.compile("^(Invalid|Missing)|NotFound|AlreadyExist|Quota|Throttling")
NOT_LISTED = ["it is not listed"]
RESEND_SECONDS, RETRY_SECONDS = 30.0, 60.0
# These are refused for minutes while the cluster reads as idle: the autoscaler starts, or the key was just changed.
LONG_RETRY_SECONDS = {"CreateAutoscalingConfig": 900.0, "UpdateKMSEncryption": 900.0}


class AckDriver(Driver, Generic[R]):
    def __init__(self, scope: Scope, target: Target, seen: R | None = None) -> None:
        self.scope, self.api, self.run = scope, scope.api, scope.run
        self.target, self.id, self.seen = target, target.id, seen
        self.resends = self.api.resends
        self.task_id: str | None = None
        self.replied_with_task = False  # to the latest request
        self._overlapped = False  # whether another operation of this task was under way when the request left
        if target.kind == "cluster":
            scope.planned_name = target.name

    def read(self) -> R | None:
        raise NotImplementedError

    def look(self) -> R | None:
        self.seen = self.read()
        return self.seen

    def view(self) -> Values | None:
        return self.seen.view() if self.seen else None

    def owning_cluster(self) -> Target:
        seen = self.api.clusters_seen.get(self.scope.id)
        return Target("cluster", text_at(seen, "name") or self.scope.planned_name, self.scope.id)

    def account_id(self) -> str:
        try:
            return text_at(Lookups(self.api).caller(), "AccountId")
        except NotChecked:
            return ""

    def appraise(self, works: Sequence[Work], *, prices: bool, checks: bool) -> Appraisal:
        return appraise(works, prices=prices, checks=checks)

    def at_rest(self, *, deleting: bool = False) -> Job[R | None]:
        """The resource once the operations of earlier runs have ended."""

        def under_way() -> str | None:
            resource = self.look()
            return f"{resource} ({_state(resource)})" if resource and resource.holds_up(deleting=deleting) else None

        self.look()  # learns the ID
        yield from wait_unless_paused(self.api, self.scope.id, under_way, self.id)
        return self.look()

    def path(self) -> tuple[str, ...]:
        """Most routes name the cluster first, and then the resource."""
        return self.scope.id, self.id

    def send(self, step: Step) -> Document:
        ids = self.path()[: ROUTES[step.action][1].count("{}")]
        call = self.api.call(step.action, *ids, body=step.body, **step.query)
        if not step.writes:
            return as_document(self.api.retried(call))
        self._overlapped = bool(self.api.awaited)
        try:
            return self.api.write(call)
        except CloudError as error:
            if GONE in step.after and error.code in (NO_CLUSTER, NO_POOL):
                return {}
            raise

    def accepted(self, step: Step, reply: Document) -> None:
        self.task_id = text_at(reply, "task_id") or self.task_id
        self.replied_with_task = bool(reply.get("task_id"))

    def says_it_exists(self, error: CloudError) -> bool:
        return "alreadyexist" in f"{error.code}{error.text}".replace(" ", "").lower()

    def is_busy(self, error: CloudError) -> bool:
        if error.code.startswith("InvalidParameter"):
            return False
        return error.status == 409 or bool(BUSY_CODES.search(error.code))

    def wait_until_retryable(self, step: Step, error: CloudError) -> Job[float]:
        said_busy = self.is_busy(error)
        if not self.scope.id or (not said_busy and (error.denied or FINAL_CODES.search(error.code))):
            raise error
        waiting_for = f"the cluster to take {step.action} ({error.code}: {error.text})"
        yield waiting_for
        try:
            if not self.api.awaited:
                refuse_if_paused(self.api, self.scope.id)
        except Refused as paused:
            raise error.reworded(f"{error}. {paused}") from None
        if self.scope.occupied():
            yield from look_for(self.run, RESEND_SECONDS, self._claim_retry_slot, waiting_for)
            return math.inf
        if self._overlapped:
            return math.inf
        if not said_busy:
            raise error
        return LONG_RETRY_SECONDS.get(step.action, RETRY_SECONDS)

    def _claim_retry_slot(self) -> bool:
        """Of the requests that wait for a busy cluster, one goes in each round."""
        if self.api.resent_in == self.run.epoch or self.scope.occupied():
            return False
        self.api.resent_in = self.run.epoch
        return True

    def until_finished(self, step: Step, reply: Document) -> Job[None]:
        if step.action == "RunClusterCheck":
            yield from until_prechecked(self.api, self.scope.id, text_at(reply, "check_id"), str(self))
            return
        self.api.awaited.add(str(self.target))
        try:
            yield from self._until_task_ended(text_at(reply, "task_id"), deleting=GONE in step.after)
        finally:
            self.api.awaited.discard(str(self.target))

    def _until_task_ended(self, task_id: str, *, deleting: bool) -> Job[None]:
        """While their resources are busy, a set's tasks take turns to be read. So a round costs about two calls."""
        state, rounds = "requested" if task_id else None, 0
        while state:
            resource, rounds = self.look(), rounds + 1
            busy = resource is not None and resource.holds_up(deleting=deleting)
            if not busy or rounds >= len(self.api.awaited):
                state, rounds = task_state(self.api, self.scope.id, task_id, str(self)), 0
            if resource and resource.broken and not deleting:
                return
            if state:
                yield f"{self} ({_state(resource)}; task {task_id} is {state})"

    def under_way(self, step: Step) -> str | None:
        if not step.writes:
            return None
        resource, deleting = self.look(), GONE in step.after
        if resource is None:
            return None
        failed = resource.status == "delete_failed" if deleting else resource.broken
        # A failed resource takes these steps on its way to be deleted.
        may_stay_broken = step.action == "RemoveNodePoolNodes" or step.body == {"deletion_protection": False}
        if failed and not may_stay_broken:
            raise failure_reason(self.api, self.scope.id, resource)
        return f"{self} ({_state(resource)})" if resource.holds_up(deleting=deleting) else None

    def check_exists(self) -> list[str]:
        return [] if self.look() else NOT_LISTED

    def check_settings(self, wanted: Values) -> Sequence[object]:
        resource = self.look()
        return self.differences(resource, wanted) if resource else NOT_LISTED

    def differences(self, resource: R, wanted: Values) -> Sequence[object]:
        raise NotImplementedError

    def check_gone(self) -> list[str]:
        resource = self.look()
        return [f"it is still there, {_state(resource)}"] if resource else []

    def check_released(self, instance_ids: list[str]) -> list[str]:
        return await_release(self.scope, self.target.name, instance_ids)

    def check_busy(self) -> list[str]:
        resource = self.look()
        return [] if resource and resource.busy else [f"it is {_state(resource)}"]

    def check_state(self, states: list[str]) -> list[str]:
        resource = self.look()
        return [] if resource and resource.status in states else [f"it is {_state(resource)}"]

    def __str__(self) -> str:
        return f"{self.target} ({self.id})" if self.id and self.id != self.target.name else str(self.target)


def _state(resource: Resource | None) -> str:
    return "not listed" if resource is None else resource.status or "state not reported"
