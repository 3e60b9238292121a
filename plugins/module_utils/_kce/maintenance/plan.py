"""Cordoning, draining and giving back nodes that stay in their cluster. Nothing here calls the cloud."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ..._core.engine.draft import Draft
from ..._core.engine.fates import Fate
from ..._core.engine.plan import Plan, Step, Target
from ..._core.schema.fields import Options, Values
from ..._core.words import listed
from ..._kube.drain import DrainPreview
from ..._kube.model import KubeNode
from ..._kube.steps import NODES, Kubernetes

SCHEDULABLE, CORDONED, DRAINED = "schedulable", "cordoned", "drained"


@dataclass(frozen=True)
class Seen:
    node: KubeNode
    pods: Sequence[str]  # that a drain would not leave there

    @property
    def state(self) -> str:
        if not self.node.cordoned:
            return SCHEDULABLE
        return CORDONED if self.pods else DRAINED

    def is_in(self, state: str) -> bool:
        """A cordon that a repair or a removal left is not the user's yet: the next run of that task would lift it."""
        if state == SCHEDULABLE:
            return not self.node.cordoned
        return self.node.cordoned and not self.node.cordoned_for and not (state == DRAINED and self.pods)

    def view(self) -> Values:
        return {"name": self.node.name, "instance_id": self.node.machine, "state": self.state, "pods": list(self.pods)}


def plan_maintenance(options: Options, cluster: str, due: Sequence[Seen], previews: Mapping[str, DrainPreview]) -> Plan:
    """One plan for all, so that no pod moves from one of the nodes to another. `previews` is by machine."""
    draft, state = Draft(Target("nodes", f"of {cluster}")), options["state"]
    if not due:
        return draft.freeze(options)
    machines = sorted({each.node.machine for each in due})
    draft.update("state", {each.node.name: each.state for each in due}, {each.node.name: state for each in due})
    verb = "uncordon" if state == SCHEDULABLE else "cordon"
    body = {"machines": machines, "schedulable": state == SCHEDULABLE}
    draft.steps.append(Step("SetSchedulable", f"{verb} {listed([each.node for each in due])}", body, target=NODES))
    draining = {each.node.machine: each.node for each in due if state == DRAINED}
    draft.steps += Kubernetes.of(options, "").drain(sorted(draining))
    for machine, node in draining.items():
        draft.fates.append(Fate("evicted", machine, node.name, note=previews[machine].in_words))
        draft.notes += previews[machine].notes
    return draft.freeze(options)
