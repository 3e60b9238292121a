"""One of ACK's tasks, for the executor."""

from __future__ import annotations

from ..._core.documents import Document
from ..._core.engine.driver import Driver
from ..._core.engine.plan import Step, Target
from ..._core.errors import Failure
from ..client.api import AckApi
from ..cluster.model import Cluster
from ..operations import Operation, find_operation, reason_of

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
        return Target("cluster", self.cluster.name, self.cluster.id)

    def send(self, step: Step) -> Document:
        return self.api.write(self.api.call(step.action, self.seen.id))

    def under_way(self, step: Step) -> str | None:
        operation = self.look()
        if operation.state == "failed":
            raise Failure(f"{operation} has failed: {reason_of(self.api, operation.raw)}.")
        return f"{operation} ({operation.state})" if operation.state in _ON_ITS_WAY else None

    def check_steered(self, state: str, since: str) -> list[str]:
        """A resumed task may have ended already, or have paused again after its next batch."""
        now = self.look()
        went_on = now.state in ("success", "pending") or (now.state == "paused" and now.updated != since)
        holds = now.state in (state, *_ON_ITS_WAY) or (state == "running" and went_on)
        return [] if holds else [f"it is in state {now.state}"]
