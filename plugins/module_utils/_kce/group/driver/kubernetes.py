"""The steps in Kubernetes that concern members which the plan could not name yet."""

from __future__ import annotations

from dataclasses import replace

from ...._core.documents import Document
from ...._core.engine.plan import Step
from ...._kube.api import KubeApi
from ...._kube.driver import KubeDriver
from ...node.model import gpu_counts
from ..model import Group


class GroupKubeDriver(KubeDriver):
    def __init__(self, group: Group, api: KubeApi) -> None:
        super().__init__(api, lambda machines: gpu_counts(group.look_at_machines(), machines))
        self.group = group

    def send(self, step: Step) -> Document:
        if step.query.get("new_members"):
            step = replace(step, body=step.body | {"machines": [*step.body["machines"], *self._new_machines()]})
        return super().send(step)

    def _new_machines(self) -> list[str]:
        return [node.instance_id for node in self.group.look() if node.id not in self.group.older]

    def check_new_members_ready(self) -> list[str]:
        return self.check_ready(self._new_machines())[:1]

    def check_new_members_gpus(self) -> list[str]:
        return self.check_gpus(self._new_machines())
