"""What the drivers of a group's nodes and of its machines have in common."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import cast

from ...._core.engine.appraisal import Appraisal
from ...._core.engine.driver import Driver, Work
from ...._core.engine.jobs import InProgress
from ...._core.engine.plan import Step, Target
from ...._core.errors import Failure, NoAnswer
from ...._core.schema.fields import Values
from ...machine.cost import appraise_cost
from ...machine.preflight import Need, preflight
from ...repair.driver import appraise_installs
from ..model import Group
from ..releases import awaited_release


class GroupDriver(Driver):
    def __init__(self, group: Group, target: Target) -> None:
        self.group, self.target = group, target
        self.site, self.api, self.run = group.site, group.site.api, group.run
        self.resends = self.api.resends
        self._listed = group.machines

    def look(self) -> object:
        return self.group.look()

    def owning_cluster(self) -> Target:
        return self.site.cluster.target

    def appraise(self, works: Sequence[Work], *, prices: bool, checks: bool) -> Appraisal:
        repairs = [work for work in works if checks and not isinstance(work.driver, GroupDriver)]
        works = [work for work in works if isinstance(work.driver, GroupDriver)]  # a repair buys nothing
        appraisal = super().appraise(works, prices=prices, checks=checks)
        growing = [work for work in works if work.plan.nodes_added]
        needs = [
            Need(cast("GroupDriver", work.driver).group.wanted, work.plan.details["machines_bought"])
            for work in growing
        ]
        if prices:
            released = [fate.machine for work in works for fate in work.plan.fates if fate.kind == "released"]
            appraisal = appraise_cost(self.api, needs, [self.group.machines.get(each) for each in released])
        appraisal = replace(appraisal, findings=preflight(self.api, needs if checks else [], self.site.cluster))
        return appraise_installs(self.api, repairs, appraisal)

    def unknown_outcome(self, step: Step, silence: NoAnswer) -> Failure:
        if step.once:
            return self.group.unknown_outcome(f"{silence} That was an order")
        return super().unknown_outcome(step, silence)

    def machine_id(self, machine: str | int) -> str:
        """A step names a machine by its ID, or by its slot if this task buys it."""
        return machine if isinstance(machine, str) else self.group.bought[machine]

    def has_joined(self, host: Values) -> bool:
        """Another controller with the same declaration may be a step ahead."""
        return host["id"] in self.site.nodes().by_machine or host["cluster_id"] is not None

    def check_released(self, instance_ids: list[str]) -> list[str]:
        """The task fails later for those that stay, once it has done all else."""
        if any(each in self.site.nodes().by_machine for each in instance_ids):
            return [InProgress(f"the nodes of {self.group.target} to leave")]
        # That epc does not list a machine shows nothing if it did not list it before.
        unlisted = [each for each in instance_ids if each not in self._listed]
        self.group.unconfirmed = sorted({*self.group.unconfirmed, *unlisted})
        waiting_for = awaited_release(self.group, instance_ids)
        return [waiting_for] if waiting_for else []
