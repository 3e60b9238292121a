"""What the groups of one cluster share: locks, and its nodes, notes and machines, which are read once a round."""

from __future__ import annotations

import bisect
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from ..._core.engine.files import lock
from ..._core.engine.jobs import drive
from ..._core.errors import CloudError, Failure
from ..._core.schema.fields import Options, Values
from ..._kube.api import KubeApi
from ..._kube.nodes import check_same_cluster
from ..client.api import KceApi, NoEndpoint
from ..cluster.model import Cluster
from ..machine.model import RELEASED, host_view, hosts_by_id
from ..node.index import NodeIndex
from ..node.model import trusted_nodes
from .membership import adopted, notes_key
from .slots import NUMBERED, mark_and_slot

T = TypeVar("T")
MOST_LOCKS = 8
OWN_MACHINES = "(own machines)"  # stands for every group that buys nothing, and so needs no state folder


class MachineIndex:
    """The machines that are paid for."""

    def __init__(self, machines: Sequence[Values]) -> None:
        held = [machine for machine in machines if machine["id"] and machine["status"] != RELEASED]
        self.by_id = {machine["id"]: machine for machine in held}
        self._names = sorted((machine["name"] or "", machine["id"]) for machine in held)
        self.by_mark: dict[str, list[Values]] = {}
        for machine in held:
            if found := mark_and_slot(machine["name"]):
                self.by_mark.setdefault(found[0], []).append(machine | {"slot": found[1]})

    def named_like(self, name: str) -> list[Values]:
        """Those that an order under this name may have bought. How several of one order are named is unknown."""
        start = bisect.bisect_left(self._names, (name,))
        end = bisect.bisect_left(self._names, (f"{name}`",))  # the character after - . _ and the digits
        pattern = re.compile(NUMBERED)
        return [self.by_id[key] for text, key in self._names[start:end] if pattern.fullmatch(text, len(name))]


class Site:
    def __init__(
        self, api: KceApi, cluster: Cluster, projects: Sequence[str] = (), declared: Sequence[Options] = ()
    ) -> None:
        self.api, self.run, self.cluster = api, api.run, cluster
        self.projects = [*cluster.projects, *projects]
        self.notes_key = notes_key(cluster.id)
        # By machine, the group that lists it, or whose plan takes it.
        self.claims = {
            machine: wanted.get("name", "")
            for wanted in declared
            if wanted.get("state") != "absent"
            for machine in wanted.get("instance_ids") or ()
        }
        self._listed = {machine: name for machine, name in self.claims.items() if name}
        self.has_notes = not declared or any(wanted.get("cloud_notes", True) for wanted in declared)
        self._first_notes: list[str] | None = None if self.has_notes else []
        self.declared = declared
        self.kube: KubeApi | None = None  # for a survey. In a task each group has its own
        self._read: dict[str, Any] = {}
        self._epoch = -1

    def nodes(self) -> NodeIndex:
        def read() -> NodeIndex:
            return NodeIndex(adopted(trusted_nodes(self.api, self.cluster), self._listed, self._notes_at_first))

        return self._once_a_round("nodes", read)

    def _notes_at_first(self) -> list[str]:
        """A key that may not read tags knows adopted nodes by the declaration alone."""
        if self._first_notes is None:
            try:
                self._first_notes = self.notes()
            except (CloudError, NoEndpoint) as error:
                if isinstance(error, CloudError) and self.api.throttled(error):
                    raise
                self._first_notes = []
        return self._first_notes

    def machines(self) -> MachineIndex:
        def read() -> MachineIndex:
            return MachineIndex([host_view(raw) for raw in self.api.hosts({}, self.projects)])

        return self._once_a_round("machines", read)

    def notes(self) -> list[str]:
        return self._once_a_round("notes", lambda: self.api.tag_values(self.notes_key))

    def hosts(self, instance_ids: Sequence[str]) -> dict[str, Values]:
        """For the many drivers of one task, which all ask about the same machines."""
        return self._once_a_round(" ".join(instance_ids), lambda: hosts_by_id(self.api, instance_ids, self.projects))

    def held(self, instance_ids: Sequence[str]) -> dict[str, Values]:
        """Those of some machines that are paid for."""
        found = hosts_by_id(self.api, instance_ids, self.projects)
        return {key: machine for key, machine in found.items() if machine["status"] != RELEASED}

    def lock_groups(self, timeouts: Mapping[str, float]) -> None:
        """`timeouts` is by group. All tasks lock in one order, so that none waits for another that waits for it.

        A task with a few groups locks each of them, and shares the cluster's lock. One with many takes the cluster's
        lock for itself, since it could not hold a file open for each.
        """
        if not timeouts:
            return
        run, cluster_id, few = self.run, self.cluster.id, len(timeouts) <= MOST_LOCKS
        drive(run, lock(run, "kce", cluster_id, "(all groups)", essential=not few, shared=few), max(timeouts.values()))
        for name in sorted(timeouts) if few else ():
            drive(run, lock(run, "kce", cluster_id, name, essential=name != OWN_MACHINES), timeouts[name])

    def check_kubeconfig(self, kube: KubeApi) -> None:
        nodes = self.nodes().by_machine
        check_same_cluster(kube, self.cluster.name, nodes, [machine for machine, node in nodes.items() if node.running])

    def _once_a_round(self, name: str, read: Callable[[], T]) -> T:
        if self._epoch != self.run.epoch:
            self._read = {}
        if name not in self._read:
            try:
                self._read[name] = read()
            except Failure as failure:
                self._read[name] = failure
        # A pause before a listing is read again starts a new round. That must not outdate the other listing.
        self._epoch = self.run.epoch
        found: T | Failure = self._read[name]
        if isinstance(found, Failure):
            raise found
        return found
