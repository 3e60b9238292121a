"""The journal of repairs: how far each machine has got, and what its node must be made from again.

An entry is written before its node is drained, and stays until the whole task has succeeded. That of a reinstall is
noted in the cloud too.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import replace

from ..._core.engine.jobs import Job
from ..._core.engine.store import Format, StateFile
from ..group.site import Site
from .model import DONE, ROLL, Repair
from .notes import RepairNotes

# Version 1 lacks the stage DONE, and the fields from `task` on.
FORMAT = Format("repairs", "repairs", dict[str, Repair], 2, "every machine is back in the cluster")
LIFETIME = 24 * 3600  # seconds after a task's last entry in which a rerun resumes it


class Journal:
    def __init__(self, site: Site, *, cloud_notes: bool) -> None:
        self.site, self._file = site, StateFile(site.run, FORMAT, site.cluster.id)
        self.notes = RepairNotes(site, enabled=cloud_notes)
        self.repairs = self._merged(self._read(), self.notes.read())  # by machine

    def _read(self) -> dict[str, Repair]:
        return {
            machine: repair if repair.written else replace(repair, written=self._file.path.stat().st_mtime)
            for machine, repair in (self._file.read() or {}).items()
        }

    def _merged(self, local: dict[str, Repair], noted: dict[str, Repair]) -> dict[str, Repair]:
        """An entry whose note has gone was finished by another controller."""
        repairs = dict(noted)
        for machine, repair in local.items():
            if machine in noted and noted[machine].written > repair.written:
                continue
            if machine in noted or not (repair.in_cloud and self.notes.tags.usable):
                repairs[machine] = repair
        return repairs

    def _now(self) -> float:
        return self.site.run.clock.date().timestamp()

    def expired(self, repair: Repair) -> bool:
        latest = max(each.written for each in self.repairs.values() if each.task == repair.task)
        return self._now() - latest > LIFETIME

    def obsolete(self) -> set[str]:
        """The machines whose entries no longer count. That of a machine that left and is not back never expires."""
        found = set()
        for machine, repair in self.repairs.items():
            node = self.site.nodes().by_machine.get(machine)
            if repair.reinstall and repair.stage != DONE and not (node and (node.running or node.ailing)):
                continue
            if node is None or self.expired(repair):
                found.add(machine)
        return found

    def standing(self) -> dict[str, Repair]:
        """The entries that count. A machine that was released since, or has joined another cluster, is not missed."""
        obsolete, joined = self.obsolete(), self.site.nodes().by_machine
        repairs = {machine: repair for machine, repair in self.repairs.items() if machine not in obsolete}
        outside = self.site.held([machine for machine in repairs if machine not in joined])
        free = {machine for machine, host in outside.items() if host["cluster_id"] in (None, self.site.cluster.id)}
        return {machine: repair for machine, repair in repairs.items() if machine in joined or machine in free}

    def rolled(self, machines: Iterable[str]) -> set[str]:
        """Those that a roll has reinstalled, and that have not passed its last gate."""
        repairs = {machine: self.repairs[machine] for machine in machines if machine in self.repairs}
        return {machine for machine, repair in repairs.items() if (repair.task, repair.stage) == (ROLL, DONE)}

    def note(self, machine: str, repair: Repair) -> None:
        self.repairs[machine] = replace(repair, written=self._now())
        self._save(self._read() | {machine: self.repairs[machine]})

    def publish(self, machine: str) -> Job[None]:
        if self.repairs[machine].in_cloud:
            yield from self.notes.publish(machine, self.repairs[machine])

    def forget(self, machines: Collection[str]) -> None:
        self.repairs = {machine: repair for machine, repair in self.repairs.items() if machine not in machines}
        self.notes.forget(machines)
        stored = self._read()  # afresh, since the task of another group may have written meanwhile
        if stored.keys() & set(machines):
            self._save({machine: repair for machine, repair in stored.items() if machine not in machines})

    def _save(self, repairs: dict[str, Repair]) -> None:
        if repairs:
            self._file.write(repairs)
        else:
            self._file.delete()
