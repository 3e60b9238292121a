"""What a group's task does for `roll_nodes`. It reinstalls as a repair does, and swaps as `replace` does."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..._core.engine.driver import Work
from ..._core.engine.plan import Plan
from ..._core.errors import Problems
from ..._core.schema.compare import properties
from ..._core.schema.fields import Options
from ..._core.words import n_nodes
from ..._kube.driver import KubeDriver
from ..._nodes.fields import budget_of
from ..._nodes.gate import Gate
from ..._nodes.health import Member
from ..._nodes.outdated import Comparison, OutdatedNode
from ..._nodes.rollout import Roll
from ..group.drift import IN_KUBERNETES, compare_members, in_one_line
from ..group.fields import TEMPLATE
from ..group.model import Group
from ..group.moves import Holdings, Moves
from ..node.model import Node
from ..repair.plan import plan_wipe
from ..repair.recovery_tasks import Recovery
from ..repair.tasks import prepare_kce2, repair_work
from .choice import Choice, choose, nodes_of, why_they_stay
from .driver import RollDriver
from .plan import as_rest_of_roll, plan_reinstalls


class Rolling:
    def __init__(self, group: Group, recovery: Recovery, options: Options) -> None:
        """`options` are the task's."""
        self.group, self.recovery, self._options = group, recovery, options
        self.asked = recovery.rolls
        self.choice = Choice()
        self.work: Work | None = None  # of the reinstalls
        self._repairs: dict[str, Work] = {}  # by machine: what its lane is made from

    def with_swaps(self, held: Holdings) -> Holdings:
        """Chooses, before the group's moves are known. Members that are to be swapped do not count for those."""
        if not self.asked:
            return held
        group, staying = self.group, [node for node in held.members if node.id not in held.to_replace]
        size = self.recovery.declared.get("count", len(held.members) + len(self.recovery.away))
        self._budget, self._begun = budget_of(group.wanted, size, default_surge=0), self.recovery.begun()
        noted = self.recovery.journal.repairs
        # The same nodes go first in a rerun, and a node that a reinstall did not mend is tried again before others.
        staying.sort(key=lambda node: (node.instance_id not in noted, not held.member(node).down, node.age_rank))
        due = self._outdated([node for node in staying if not (node.failed and node.instance_id in self._begun)])
        self._begun -= {node.instance_id for node, _outdated in due}
        self.choice = choose(group.wanted, due, self._budget, self._begun)
        machines = {node.instance_id: node.id for node in held.members}
        group.mending = {machines[each] for each in (*self.choice.reinstall, *self._begun) if each in machines}
        if self.choice.reinstall or self.choice.swap:
            group.wanted = {**group.wanted, "wait": True}  # a roll counts on the members that the group adds
        return replace(held, to_replace=held.to_replace | {machines[each] for each in self.choice.swap})

    def _outdated(self, nodes: Sequence[Node]) -> list[tuple[Node, OutdatedNode]]:
        by_machine = {node.instance_id: node for node in nodes}
        comparison = compare_members(self.group.wanted, nodes, self.group.machines)
        return [(by_machine[each.instance_id], each) for each in comparison.outdated]

    def planned(self, plan: Plan, held: Holdings, moves: Moves) -> Plan:
        """Takes the group's own plan, and gives it back with the line on its outdated members."""
        if self.group.wanted["state"] == "absent":
            return plan
        staying = [node for node in held.members if node not in moves.remove]
        comparison = compare_members(self.group.wanted, staying, held.machines)
        if not self.asked:
            return replace(plan, notes=(*plan.notes, *in_one_line(comparison)))
        outdated = {node.instance_id: node for node in comparison.outdated}
        self._plan_reinstalls(
            [each for each in self.choice.reinstall if each in outdated], outdated, held, moves, plan.section
        )
        later = [outdated[each] for each in self.choice.later if each in outdated]
        canary = f"rollout.max_nodes leaves {n_nodes(len(later))} for a later run."
        return replace(plan, notes=(*plan.notes, *Comparison(later, comparison.unknown).notes(canary)))

    def _plan_reinstalls(
        self,
        taking: list[str],
        outdated: dict[str, OutdatedNode],
        held: Holdings,
        moves: Moves,
        section: tuple[str, ...],
    ) -> None:
        group, recovery, nodes = self.group, self.recovery, nodes_of(self.group.target)
        for work in recovery.last:
            work.plan = as_rest_of_roll(nodes, work.plan)
        staying = {node.instance_id for node in held.members if node not in moves.remove}
        new = (self._begun | recovery.journal.rolled(staying)) - {*outdated, *moves.lost}
        if not (taking or new):
            return
        driver, problems = RollDriver(group, recovery.journal, self._gate(held, outdated), new), Problems()
        for machine in taking:
            with problems:
                self._repairs[machine] = repair_work(recovery.options, recovery.driver(machine, taking), plan_wipe)
        problems.refuse()
        works = self._repairs.values()
        prepare_kce2(group.site, list(works))
        live = {member.id: member for member in driver.members() if member.id not in moves.lost}
        # What the task does first leaves these in service.
        mended = [*self._begun, *(f"new member {number}" for number in range(moves.added))]
        members = list(
            ({each: live[each] for each in taking} | live | {each: Member(each) for each in mended}).values()
        )
        roll = Roll.of(group.target, members, taking, len(members), self._budget, returns=True, new=sorted(new))
        repairs = {machine: work.plan for machine, work in self._repairs.items()}
        plan = plan_reinstalls(nodes, group.wanted | {"wait": True}, roll, repairs, outdated)
        in_kubernetes = [KubeDriver(group.kube)] if group.kube else []
        self.work = Work(replace(plan, section=section), driver, (*in_kubernetes, *(work.driver for work in works)))

    def _gate(self, held: Holdings, outdated: dict[str, OutdatedNode]) -> Gate:
        """A roll undoes another if what is outdated came by a roll, or after a member that is in step."""
        group, wanted = self.group, self.group.wanted
        born = [node.created for node in held.members if node.instance_id in outdated]
        undoing = any(node.created < min(born, default="") for node in held.members)
        undoing |= bool(self.recovery.journal.rolled(outdated) or self.recovery.begun() & outdated.keys())
        goal = {name: value for name, value in properties(TEMPLATE, wanted).items() if name not in IN_KUBERNETES}
        options, rollout = self._options, wanted.get("rollout", {})
        return Gate(group.run, options, group.target, rollout, lambda: group.kube, goal, undoing)

    def cut_short(self) -> list[Work]:
        """The repairs that a failure stopped part way, each with the steps that it took."""
        roll, found = self.work, []
        for machine, repair in self._repairs.items() if roll and roll.failure else ():
            assert roll is not None
            lane = roll.plan.steps[0].lanes[machine]
            sent, done = ([step for step in steps if step in lane] for steps in (roll.sent, roll.done))
            if 0 < len(done) < len(lane):
                found.append(replace(repair, sent=sent, done=done, failure=roll.failure))
        return found

    def left_outdated(self) -> Iterator[str]:
        """What fails a task that has done all else. A preview takes the roll for done."""
        if not self.asked:
            return
        group, choice = self.group, self.choice
        excused = {*choice.later, *(node.instance_id for node in group.going)}
        if group.run.check_mode:
            excused |= {*choice.reinstall, *self._begun}
        elif group.run.wrote_at is not None:
            group.look()
            group.look_at_machines()
        left = self._outdated([node for node in group.members if node.instance_id not in excused])
        for sentence in why_they_stay(group.wanted, left, self._budget):
            yield f"{group.target}: {sentence}"
