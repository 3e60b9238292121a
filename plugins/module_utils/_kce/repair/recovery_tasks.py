"""What a group's task does about the repairs of its members that were cut off."""

from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING, cast

from ..._core.engine.driver import Work
from ..._core.engine.jobs import Job
from ..._core.errors import Problems
from ..._core.schema.fields import Values
from ..._kube.nodes import left_cordoned
from ..care.tasks import caring_for_repair
from ..client.probing import settle_encoding
from ..group.model import Group
from .driver import RepairDriver, wait_for_earlier_runs
from .journal import Journal
from .model import DONE, PURPOSE, ROLL
from .plan import plan_forgetting, plan_recovery, plan_wipe
from .tasks import prepare_kce2, repair_work

if TYPE_CHECKING:
    from ..options import GroupOptions

_PASSED_ON = ("kubeconfig", "drain", "wait_timeout")


class Recovery:
    """A member that left to be reinstalled is brought back, so the group is planned as if it had one member less."""

    def __init__(self, group: Group) -> None:
        self.group, self.declared = group, group.wanted
        self.first: list[Work] = []  # goes before the group's own work
        self.last: list[Work] = []
        self.away: list[str] = []
        self._drivers: dict[str, RepairDriver] = {}
        self.rolls = group.wanted.get("roll_nodes", False) and group.wanted["state"] == "present"

    @property
    def options(self) -> Values:
        """The declaration, as options of a repair."""
        passed = {name: value for name, value in self.declared.items() if name in _PASSED_ON}
        return passed | {"reinstall": True, "node_groups": [self.declared], ROLL: self.rolls}

    def before_planning(self) -> Job[None]:
        group = self.group
        self.declared = group.wanted  # it may have got a count by now
        self.journal = Journal(group.site, cloud_notes=group.notes.enabled)
        self._repairs = {key: each for key, each in self.journal.standing().items() if each.stage != DONE}
        members = [node.instance_id for node in group.look() if node.instance_id]
        noted = self._repairs.keys() & group.listed.union(group.wanted.get("spares", []))
        if group.by_count:
            noted |= {machine for machine, repair in self._repairs.items() if repair.group == group.name}
        cordoned = {node.machine for node in left_cordoned(group.kube, members, PURPOSE)} if group.kube else set()
        machines = sorted((noted | cordoned) - set(group.wanted.get("ignore_instance_ids", [])))
        self._drivers = {machine: self.driver(machine, machines) for machine in machines}
        yield from wait_for_earlier_runs(group.run, list(self._drivers.values()))
        self.away = [
            machine for machine, driver in self._drivers.items() if not (node := driver.node()) or node.leaving
        ]
        if self.away:
            self._refuse_unwanted()
            settle_encoding(group.site.api, group.site.cluster.id, group.site.nodes().by_id)
            group.wanted = _without(self.declared, self.away)

    def driver(self, machine: str, peers: list[str]) -> RepairDriver:
        return RepairDriver(self.journal, self.group.kube, machine, peers, self._repairs.get(machine))

    def begun(self) -> set[str]:
        """The machines whose old nodes have left, or failed to, for a reinstall that is not finished."""
        joined, found = self.group.site.nodes().by_machine, set(self.away)
        for machine in (self._drivers.keys() & self._repairs.keys()) - found:
            repair, node = self._repairs[machine], joined[machine]
            if repair.reinstall and (node.failed or node.id != repair.node_id):
                found.add(machine)
        return found

    def _refuse_unwanted(self) -> None:
        """A wipe is finished on the consent that began it, and only while that is fresh and the machine is wanted."""
        group, problems = self.group, Problems()
        size = sum(not node.leaving for node in group.look()) + len(self.away)
        wanted = self.declared["state"] == "present" and size <= self.declared.get("count", size)
        for machine in self.away:
            if not wanted or (self.journal.expired(self._repairs[machine]) and not self.rolls):
                first = "Or set roll_nodes: true." if wanted else "A run with the earlier declaration finishes it too."
                problems.add(
                    f"{group.target}: {machine} left the cluster to be reinstalled, is not back, and goes on billing. "
                    f"Rerun kce_epc_node_repair to finish that first. {first} "
                    "To keep it outside, list it in ignore_instance_ids; kce_epc_host releases it."
                )
        problems.refuse()

    def after_planning(self, going: Collection[str], rolled: Collection[str]) -> None:
        """The entry of a machine that the group removes is dropped first, or it would seem to have left in a repair.

        The machines that are `rolled` are left to the roll.
        """
        noted = self.journal.repairs
        over = {machine for machine in self.journal.obsolete() if noted[machine].group == self.group.name}
        for machine in sorted((noted.keys() & set(going)) | (over - self._drivers.keys())):
            self.first.append(self.driver(machine, [machine]).work(plan_forgetting(machine)))
        for machine, driver in self._drivers.items():
            if machine in going or machine in rolled:
                continue
            if self.rolls:  # that is consent to wipe a node again that failed to join
                failed = machine in self.begun() and (node := driver.node()) and node.failed
                self.last.append(repair_work(self.options, driver, plan_wipe if failed else plan_recovery))
                prepare_kce2(self.group.site, self.last[-1:])
            else:
                work = driver.work(plan_recovery(self.options, driver.cluster.id, driver.observe()))
                self.last.append(caring_for_repair(work, self.options))

    def finish(self) -> None:
        """So that the group reports the members that came back."""
        if self.away:
            self.group.wanted = self.declared
            self.group.look()


def _without(wanted: GroupOptions, machines: list[str]) -> GroupOptions:
    rest: Values = {"ignore_instance_ids": [*wanted.get("ignore_instance_ids", []), *machines]}
    if "instance_ids" in wanted:
        rest["instance_ids"] = [machine for machine in wanted["instance_ids"] if machine not in machines]
    if "count" in wanted:
        rest["count"] = wanted["count"] - len(machines)
    return cast("GroupOptions", {**wanted, **rest})
