"""The notes on single machines: which are the user's own, which were swapped out, and which are parked for repair.

These entries are stored formats:

    own      MACHINE/NODE_ID/GROUP for one that a group lists, and MACHINE for a spare that has joined
    swapped  MACHINE/NODE_ID, from the start of its swap
    parked   MACHINE/GROUP, and then /spare if the group may have listed it as a spare at that time
    spare    MACHINE/GROUP, for as long as the group lists it as one
"""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence

from ..._core.engine.jobs import Job
from ..._core.errors import Failure, Refused
from ..node.model import Node
from .notes import OWN, PARKED, RIGHTS, SPARE, SWAPPED, Notes


def machine_of(entry: str) -> str:
    return entry.partition("/")[0]


def cannot_note_swap(cause: object) -> Refused:
    return Refused(
        f"the swap cannot be noted in the cloud, so a later run could join the old machine again ({cause}). Allow "
        f"{RIGHTS}. To do without the note, set cloud_notes: false on the group, and leave the machine in replace."
    )


class Ledger:
    """As one group sees it. Groups may share spares, so all but `swapped` are notes of the whole cluster."""

    def __init__(self, notes: Notes) -> None:
        shared = Notes(notes.site, "", enabled=notes.enabled)
        self.group, self._notes = notes.group, {OWN: shared, PARKED: shared, SPARE: shared, SWAPPED: notes}
        self._entries: dict[str, set[str]] = {kind: set() for kind in self._notes}

    def read(self) -> None:
        self._entries = {kind: notes.read(kind) for kind, notes in self._notes.items()}

    def machines(self, kind: str) -> frozenset[str]:
        return frozenset(map(machine_of, self._entries[kind]))

    def listings(self) -> dict[str, str]:
        """By machine, the group that listed it last."""
        return {machine_of(entry): entry.rpartition("/")[2] for entry in self._entries[OWN] if "/" in entry}

    def swapped_by_others(self) -> dict[str, str]:
        """By machine, the other group that swapped it out and has it parked."""
        site, parked = self._notes[PARKED].site, (entry.split("/") for entry in self._entries[PARKED])
        return {
            machine: group
            for machine, group, *_rest in (each for each in parked if each[1:2] not in ([], [self.group]))
            if machine in map(machine_of, Notes(site, group, enabled=True).read(SWAPPED))
        }

    def swapped(self, nodes: Mapping[str, Node]) -> frozenset[str]:
        """`nodes` are by machine. One that has come back as a new node is a member like any other."""
        entries = (entry.partition("/") for entry in self._entries[SWAPPED])
        return frozenset(name for name, _slash, node in entries if name not in nodes or nodes[name].id == node)

    def parked_here(self) -> list[str]:
        return sorted({machine_of(entry) for entry in self._entries[PARKED] if entry.split("/")[1:2] == [self.group]})

    def offered_again(self, spares: Collection[str]) -> set[str]:
        """The parked machines that have become spares since. One that was a spare all along proves nothing."""
        return {machine for machine in spares if f"{machine}/{self.group}" in self._entries[PARKED]}

    def publish(self, swapped: Sequence[str], parked: Sequence[str], essential: bool) -> Job[None]:
        for kind, entries in ((SWAPPED, swapped), (PARKED, parked)):
            new = sorted(set(entries) - self._entries[kind])
            if not essential:
                self._notes[kind].add(kind, new)
            for entry in new if essential else ():
                try:
                    yield from self._notes[kind].publish(kind, entry)
                except Failure as failure:
                    raise cannot_note_swap(failure) from None
            self._entries[kind].update(new)

    def take_back(self, machines: Collection[str]) -> Job[None]:
        entries = {entry for entry in self._entries[PARKED] if machine_of(entry) in machines}
        yield from self._notes[PARKED].retract(PARKED, entries)
        self._entries[PARKED] -= entries

    def note_own(self, listed: Sequence[Node], spares: Collection[str]) -> None:
        known = self.listings()
        due = [node for node in listed if node.adopted_by or known.get(node.instance_id) != self.group]
        entries = {f"{node.instance_id}/{node.id}/{self.group}" for node in due} - self._entries[OWN]
        self.forget(OWN, {machine_of(entry) for entry in entries})
        if entries := entries | (set(spares) - self.machines(OWN)):
            self._notes[OWN].add(OWN, entries)

    def note_spares(self, spares: Collection[str]) -> None:
        """For checks that have no declaration."""
        entries = {f"{machine}/{self.group}" for machine in spares}
        noted = {entry for entry in self._entries[SPARE] if entry.partition("/")[2] == self.group}
        self._notes[SPARE].drop(SPARE, noted - entries)
        if entries - noted:
            self._notes[SPARE].add(SPARE, entries - noted)

    def forget(self, kind: str, machines: Collection[str]) -> None:
        entries = {entry for entry in self._entries[kind] if machine_of(entry) in machines}
        self._notes[kind].drop(kind, entries)
        self._entries[kind] -= entries
