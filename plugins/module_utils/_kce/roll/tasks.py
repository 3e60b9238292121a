"""What a group's task does for `roll_nodes`. It reinstalls as a repair does, and swaps as `replace` does."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..._core.engine.driver import Driver, Work
from ..._core.engine.plan import Plan
from ..._core.errors import Problems
from ..._core.schema.compare import properties
from ..._core.schema.fields import Options
from ..._core.words import listed, n_nodes
from ..._nodes.fields import budget_of
from ..._nodes.gate import Gate
from ..._nodes.health import Member
from ..._nodes.outdated import Comparison, OutdatedNode
from ..._nodes.roll import Roll
from ..care.tasks import care_driver
from ..group.drift import IN_KUBERNETES, compare_members, in_one_line, other_software
from ..group.fields import TEMPLATE
from ..group.model import Group
from ..group.moves import Holdings, Moves
from ..group.notes import SURGE, NotedList
from ..group.observe import recognisable
from ..node.model import Node
from ..repair.plan import plan_wipe
from ..repair.recovery_tasks import Recovery
from ..repair.tasks import prepare_kce2, repair_work
from .choice import Choice, Due, Means
from .driver import RollDriver
from .plan import as_rest_of_roll, plan_reinstalls, with_security_group, with_surge


class Rolling:
    def __init__(self, group: Group, recovery: Recovery, options: Options) -> None:
        """`options` are the task's."""
        self.group, self.recovery, self._options = group, recovery, options
        self.choice = Choice()
        self.drivers: list[Driver] = []  # of the steps that it adds to the group's own plan
        self.work: Work | None = None  # of the reinstalls. Swaps are in the group's own
        self._surge = NotedList(group.notes, SURGE)
        self._repairs: dict[str, Work] = {}  # by machine: what its lane is made from

    def with_swaps(self, held: Holdings) -> Holdings:
        """Chooses, before the group's moves are known. Members that are to be swapped do not count for those."""
        group, recovery = self.group, self.recovery
        self._forget_outgrown_surges()
        if not recovery.rolls:
            return held
        self._size = recovery.declared.get("count", len(held.members) + len(recovery.away))
        budget, noted = budget_of(group.wanted, self._size, default_surge=0), recovery.journal.repairs
        self._means, self._begun = Means(budget, group.by_count, held.own), recovery.begun()
        self._extra = self._left_by_a_surge(held) if budget.max_surge else []
        failed = {node.id for node in self._extra if node.failed}
        staying = [node for node in held.members if node.id not in held.to_replace | failed]
        # The same nodes go first in a rerun, and a node that a reinstall did not mend is tried again before others.
        staying.sort(key=lambda node: (node.instance_id not in noted, not held.member(node).down, node.age_rank))
        due = self._outdated([node for node in staying if not (node.failed and node.instance_id in self._begun)])
        self._begun -= {node.instance_id for node, _outdated in due}
        self.choice = self._means.choose(due, len(self._begun))
        ids = {node.instance_id: node.id for node in held.members}
        group.mending = {ids[each] for each in (*self.choice.reinstall, *self._begun) if each in ids}
        self._swapped = failed | {ids[each] for each in self.choice.swap}
        if self.choice.reinstall or self.choice.regroup or self._swapped:
            group.wanted = {**group.wanted, "wait": True}  # a roll counts on the members that the group adds
        stale = frozenset(host["id"] for host in held.pending if other_software(group.wanted, host))
        held = replace(held, stale=stale - held.removed_machines)
        if not self._swapped:
            return held
        # Only its slot keeps a machine from being bought twice. So a rerun must not choose one that a batch has freed.
        slots = frozenset(range(1, max(held.slots, default=0) + 1))
        return replace(held, to_replace=held.to_replace | self._swapped, surge=budget.max_surge, slots=slots)

    def _surges(self) -> set[str]:
        """The counts that are noted. This controller's copy stays when another one ends the roll."""
        notes = self.group.notes
        return notes.read(SURGE) if notes.usable else self._surge.read()

    def _forget_outgrown_surges(self) -> None:
        """Once a higher count is declared, members beyond the noted one are no longer a roll's doing."""
        count = self.recovery.declared.get("count", 0)
        if count and (outgrown := [each for each in self._surges() if each.isdecimal() and int(each) < count]):
            self._surge.discard(outgrown)

    def _left_by_a_surge(self, held: Holdings) -> list[Node]:
        """The successors that an earlier run added, and for which no member has gone yet."""
        if str(self._size) not in self._surges():
            return []
        return sorted(held.members, key=lambda node: node.age_rank)[self.group.wanted.get("count", len(held.members)) :]

    def _outdated(self, nodes: Sequence[Node]) -> Due:
        by_machine = {node.instance_id: node for node in nodes}
        comparison = compare_members(self.group.wanted, nodes, self.group.machines)
        return [(by_machine[each.instance_id], each) for each in comparison.outdated]

    def planned(self, plan: Plan, held: Holdings, moves: Moves) -> Plan:
        """Takes the group's own plan. Gives it back with its swaps as a roll's, and its line on outdated members."""
        group, recovery = self.group, self.recovery
        if group.wanted["state"] == "absent":
            return plan
        going = {node.id for node in moves.remove}
        staying = [node for node in held.members if node.id not in going]
        if not recovery.rolls:
            comparison = compare_members(group.wanted, staying, held.machines)
            return replace(plan, notes=(*plan.notes, *in_one_line(comparison)))
        self._refuse_outdated_joins(plan, held)
        comparison = compare_members(group.wanted, held.members, held.machines)
        outdated = {node.instance_id: node for node in comparison.outdated}
        for work in recovery.last:
            work.plan = replace(as_rest_of_roll(group.target, work.plan), section=plan.section)
        self._begun -= set(moves.lost)
        taking, regroup, later = (
            [machine for machine in chosen if machine not in moves.lost]
            for chosen in (self.choice.reinstall, self.choice.regroup, self.choice.later)
        )
        new = self._begun | self._brought_earlier(staying).difference(outdated)
        driver = RollDriver(group, recovery.journal, self._surge, self._gate(held, outdated), new)
        if taking or (new and not self._swapped):
            self.work = self._reinstalls(driver, taking, outdated, moves)
            self.work.plan = replace(self.work.plan, section=plan.section)
        if self._swapped:
            driver.count = str(self._size)
            swapped = [node.instance_id or node.id for node in moves.remove if node.id in self._swapped]
            plan = with_surge(plan, swapped, outdated, shrinks=len(moves.remove) - moves.added > len(self._extra))
            self.drivers.append(driver)
        if regroup:
            plan = with_security_group(plan, group.wanted["security_group_id"], regroup)
            self.drivers.append(care_driver(group))
        canary = f"rollout.max_nodes leaves {n_nodes(len(later))} for a later run."
        line = Comparison([outdated[machine] for machine in later], comparison.unknown).notes(canary)
        return replace(
            plan, notes=(*plan.notes, *line), consented=(*plan.consented, *held.stale.intersection(moves.join))
        )

    def _refuse_outdated_joins(self, plan: Plan, held: Holdings) -> None:
        """roll_nodes is consent to wipe members. A machine that is not one yet may hold anything."""
        problems = Problems()
        for fate in (each for each in plan.fates if each.kind == "added" and each.machine):
            if options := other_software(self.group.wanted, held.machines.get(fate.machine, {})):
                problems.add(
                    f"{plan.target}: {fate} would join outdated in {', '.join(options)}. "
                    "Set reinstall: true to wipe it as it joins, or join it without roll_nodes."
                )
        problems.refuse()

    def _brought_earlier(self, staying: Sequence[Node]) -> set[str]:
        """The machines that have yet to pass the gate. Of a surge, only the newest can be among them."""
        newest_first = sorted(staying, key=lambda node: node.age_rank, reverse=True)
        surged = newest_first[: self._means.budget.max_surge] if str(self._size) in self._surges() else []
        rolled = self.recovery.journal.rolled(node.instance_id for node in staying)
        return rolled | {node.instance_id for node in surged if node.instance_id}

    def _reinstalls(
        self, driver: RollDriver, taking: list[str], outdated: dict[str, OutdatedNode], moves: Moves
    ) -> Work:
        group, recovery, problems = self.group, self.recovery, Problems()
        for machine in taking:
            with problems:
                self._repairs[machine] = repair_work(recovery.options, recovery.driver(machine, taking), plan_wipe)
        if not group.notes.enabled and (unknown := sorted(set(taking) - recognisable(group))):
            problems.add(
                f"{group.target}: with cloud_notes: false, another controller would buy a machine while one of these "
                f"is out for its reinstall, as they do not bear the group's name: {listed(unknown)}. "
                "List them in instance_ids, or leave cloud_notes on."
            )
        problems.refuse()
        prepare_kce2(group.site, list(self._repairs.values()))
        # What the task does first leaves these in service.
        mended = [*self._begun, *(f"new member {number}" for number in range(moves.added))]
        others = [member for member in driver.members() if member.id not in {*moves.lost, *mended}]
        members = [*others, *map(Member, mended)]
        roll = Roll.of(
            group.target, members, taking, len(members), self._means.budget, returns=True, new=sorted(driver.new)
        )
        repairs = {machine: work.plan for machine, work in self._repairs.items()}
        plan = plan_reinstalls(group.target, group.wanted | {"wait": True}, roll, repairs, outdated)
        of_machines = [each for work in self._repairs.values() for each in (work.driver, *work.others)]
        return Work(plan, driver, tuple(of_machines))

    def _gate(self, held: Holdings, outdated: dict[str, OutdatedNode]) -> Gate:
        """A roll undoes another if what is outdated came by a roll, or after a member that is in step."""
        group, recovery = self.group, self.recovery
        first = min((node.created for node in held.members if node.instance_id in outdated), default="")
        undoing = any(node.created < first for node in held.members)
        undoing |= bool(recovery.journal.rolled(outdated) or recovery.begun() & outdated.keys())
        goal = {name: value for name, value in properties(TEMPLATE, group.wanted).items() if name not in IN_KUBERNETES}
        rollout = group.wanted.get("rollout", {})
        return Gate(group.run, self._options, group.target, rollout, lambda: group.kube, goal, undoing)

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
        if not self.recovery.rolls:
            return
        group, choice = self.group, self.choice
        excused = {*choice.later, *(node.instance_id for node in group.going)}
        if group.run.wrote_at is None:
            excused |= {*choice.reinstall, *choice.regroup, *self._begun}
        else:
            group.look()
            group.look_at_machines()
        left = self._outdated([node for node in group.members if node.instance_id not in excused])
        for sentence in self._means.why_they_stay(left):
            yield f"{group.target}: {sentence}"
