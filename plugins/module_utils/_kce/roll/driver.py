"""A group's members during a roll, for the executor: who is in service, and the gate before each node."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace

from ..._core.documents import Document
from ..._core.engine.appraisal import Appraisal
from ..._core.engine.driver import Driver, Lanes, Work
from ..._core.engine.jobs import Job
from ..._core.engine.plan import Step, Target
from ..._core.errors import Failure
from ..._kube.nodes import left_cordoned
from ..._nodes.conductor import Conductor
from ..._nodes.gate import Gate
from ..._nodes.health import Member
from ..._nodes.progress import Progress
from ..group.drift import compare_members
from ..group.model import Group, nodes_of
from ..group.notes import NotedList
from ..node.model import Node
from ..repair.driver import appraise_installs
from ..repair.journal import Journal
from ..repair.model import PURPOSE


class RollDriver(Driver):
    def __init__(self, group: Group, journal: Journal, surge: NotedList, gate: Gate, new: Collection[str]) -> None:
        """`new` are the machines that an earlier run of the roll has brought, or has left on their way back."""
        self.group, self.journal, self.surge, self.gate, self.new = group, journal, surge, gate, set(new)
        self.count = ""  # what a roll that swaps notes as the group's count
        self._progress = Progress(group.run, group.target, len(group.going))
        self.target = nodes_of(group.target)

    def owning_cluster(self) -> Target:
        return self.group.site.cluster.target

    def appraise(self, works: Sequence[Work], *, prices: bool, checks: bool) -> Appraisal:
        return appraise_installs(self.group.site.api, works if checks else (), Appraisal())

    def look(self) -> list[Node]:
        """The group does not count a member that was outside when the task began."""
        joined = self.group.site.nodes().by_machine
        nodes = [*self.group.look(), *(joined[machine] for machine in sorted(self.new) if machine in joined)]
        return list({node.id: node for node in nodes if node.instance_id and not node.leaving}.values())

    def members(self) -> list[Member]:
        """A machine that an earlier run has touched goes first, so that a bad declaration spreads no further."""
        nodes, machines, kube = self.look(), self.group.look_at_machines(), self.group.kube
        in_kubernetes = kube.by_machine() if kube else None
        cordoned = left_cordoned(kube, [node.instance_id for node in nodes], PURPOSE) if kube else []
        drained = dict.fromkeys((node.machine for node in cordoned), "being drained")
        return [
            replace(each, down=drained.get(each.id, each.down), cost=int(each.id not in self.journal.repairs))
            for each in (node.member(machines, in_kubernetes) for node in nodes)
        ]

    def conduct(self, step: Step, lanes: Lanes) -> Job[None]:
        yield from Conductor(self.group.run, step, lanes, self.gate, self.members).conduct()
        self._forget()

    def send(self, step: Step) -> Document:
        return {}

    def until_finished(self, step: Step, reply: Document) -> Job[None]:
        """For a checkpoint."""
        if not step.body:
            return
        group, nodes = self.group, self.look()
        new = self.new | {node.instance_id for node in nodes if node.id not in group.older}
        if self.count:
            self._progress.tell(len({node.id for node in group.going} - {node.id for node in nodes}))
        if step.body["last"]:
            yield from self.gate.finish(self.members, new)
            self._forget()
            return
        yield from self.gate.wait(self.members, new)
        self.surge.add([self.count])
        if step.body["batch"]:
            self.gate.evicting(self.members(), step.body["batch"])

    def _forget(self) -> None:
        """Notes that stay only make the next run pass the gate again."""
        with suppress(Failure):
            self.surge.discard(self.surge.read())
            self.journal.forget(self.journal.rolled([node.instance_id for node in self.look()]))

    def check_in_step(self, machine: str) -> list[str]:
        nodes = [node for node in self.look() if node.instance_id == machine]
        comparison = compare_members(self.group.wanted, nodes, self.group.look_at_machines())
        return [
            f"after its reinstall, {option} of {machine} is {each.live}, wanted {each.wanted}"
            for node in comparison.outdated
            for option, each in node.differs.items()
        ]
