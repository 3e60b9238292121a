"""One of ACK's tasks, for the executor."""

from __future__ import annotations

from ..._core.documents import Document
from ..._core.engine.driver import Driver
from ..._core.engine.plan import Step, Target
from ..._core.errors import CloudError, Failure
from ..client.api import AckApi
from ..client.kubernetes import connect
from ..cluster.model import Cluster
from ..operations import Operation, find_operation, reason_of
from .kept import KEEP, keep

_ON_ITS_WAY = ("pausing", "resuming", "cancelling", "canceling")


class SteeringDriver(Driver):
    def __init__(self, api: AckApi, cluster: Cluster, seen: Operation) -> None:
        self.api, self.cluster, self.seen = api, cluster, seen
        self.target, self.resends = Target("task", seen.id), api.resends

    def look(self) -> Operation:
        operation = find_operation(self.api, self.seen.id)
        if operation is None:
            raise Failure(f"{self.seen} is no longer known to ACK.")
        self.seen = operation
        return operation

    def owning_cluster(self) -> Target:
        return self.cluster.target

    def send(self, step: Step) -> Document:
        if step.action == KEEP:
            keep(connect(self.api, self.cluster.id), step.body["machines"], self.seen.id)
            return {}
        try:
            return self.api.write(self.api.call(step.action, self.seen.id))
        except CloudError as error:
            if error.denied or not (step.action == "CancelTask" and self.seen.removes):
                raise
            self.api.run.progress(f"ACK did not cancel {self.seen}. It gives a drain up after 30 minutes. {error}")
            return {}

    def under_way(self, step: Step) -> str | None:
        operation = self.look()
        if operation.state == "failed" and not (operation.removes and step.action in (KEEP, "CancelTask")):
            raise Failure(f"{operation} has failed: {reason_of(self.api, operation.raw)}.")
        return f"{operation} ({operation.state})" if operation.state in _ON_ITS_WAY else None

    def check_stopped(self) -> list[str]:
        now = self.look()
        if now.state == "success":
            raise Failure(f"{now} has finished meanwhile, so its nodes are gone.")
        return [] if now.ended else [f"{now} to end ({now.state})"]

    def check_steered(self, state: str, since: str) -> list[str]:
        """A resumed task may have ended already, or have paused again after its next batch."""
        now = self.look()
        went_on = now.state in ("success", "pending") or (now.state == "paused" and now.updated != since)
        holds = now.state in (state, *_ON_ITS_WAY) or (state == "running" and went_on)
        return [] if holds else [f"it is in state {now.state}"]
