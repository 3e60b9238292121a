"""The driver of a plan's steps in Kubernetes. A Work holds it among its `others`."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

from .._core.documents import Document
from .._core.engine.driver import Driver
from .._core.engine.jobs import Job
from .._core.engine.plan import Step
from .api import KubeApi
from .drain import drain
from .fields import DrainRules
from .gpus import awaited_gpus
from .labels import relabel
from .nodes import cordon, nodes_of, set_schedulable, uncordon
from .steps import NODES

GpusOf = Callable[[Sequence[str]], Mapping[str, int]]  # how many GPUs each of some machines has


class KubeDriver(Driver):
    """Each of these steps reads back by itself, and is harmless to repeat."""

    target = NODES

    def __init__(self, api: KubeApi, gpus_of: GpusOf = lambda _machines: {}) -> None:
        self.api, self._gpus_of = api, gpus_of

    def look(self) -> object:
        return self.api.nodes()

    def send(self, step: Step) -> Document:
        if step.action == "Cordon":
            cordon(self.api, **step.body)
        elif step.action == "Uncordon":
            uncordon(self.api, **step.body)
        elif step.action == "SetSchedulable":
            set_schedulable(self.api, **step.body)
        elif step.action == "Relabel":
            relabel(self.api, **step.body)
        return {}

    def until_finished(self, step: Step, reply: Document) -> Job[None]:
        if step.action == "Drain":
            yield from drain(self.api, step.body["machines"], DrainRules(**step.body["rules"]), step.body["purpose"])

    def check_ready(self, machines: list[str], old_boot: str | None = None) -> list[str]:
        ready = {node.machine for node in nodes_of(self.api, machines) if not node.down and node.boot_id != old_boot}
        return [f"the node of {machine} to be ready in Kubernetes" for machine in machines if machine not in ready]

    def check_gpus(self, machines: list[str]) -> list[str]:
        return awaited_gpus(self.api, self._gpus_of(machines))
