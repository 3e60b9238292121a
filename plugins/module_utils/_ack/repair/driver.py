"""A pool whose nodes are being repaired, for the executor."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress

from ..._core.documents import Document, text_at
from ..._core.engine.plan import Step
from ..._core.errors import Failure, NotChecked
from ..._core.words import listed
from ..._nodes.gate import Gate
from ..node.model import as_members, ids_of
from ..pool.driver import PoolDriver
from ..pool.model import Pool
from ..scope import Scope


def system_disks(scope: Scope, instance_ids: Iterable[str]) -> dict[str, str]:
    """Their IDs, by machine, as far as ECS gives them."""
    found = {}
    with suppress(NotChecked):
        for machine in instance_ids:
            system = next((disk for disk in scope.lookups().disks(machine) if disk.get("Type") == "system"), None)
            if disk_id := text_at(system, "DiskId"):
                found[machine] = disk_id
    return found


class RepairDriver(PoolDriver):
    def __init__(self, scope: Scope, pool: Pool, gate: Gate | None) -> None:
        """Only a reinstall needs the `gate`, which all of its pools share."""
        super().__init__(scope, pool.target, pool)
        self._gate = gate

    def send(self, step: Step) -> Document:
        if self._gate:
            nodes = self.scope.pools.nodes(self.id)
            serving = [node for node in nodes if node["name"] in step.body["node_names"] and node["ready"]]
            self._gate.evicting(as_members(nodes), ids_of(serving))
        return super().send(step)

    def check_pods_back(self) -> list[str]:
        return self._gate.awaited() if self._gate else []

    def check_reinstalled(self, disks: dict[str, str]) -> list[str]:
        """`disks` has the ID of each machine's old system disk, or nothing. Then ACK's task is the only evidence."""
        now = system_disks(self.scope, (machine for machine, disk in disks.items() if disk))
        if now.keys() < disks.keys() and not self.replied_with_task:
            raise Failure(
                f"{self}: ACK returned no task ID, and ECS does not show the disks, so the reinstall of "
                f"{listed(list(disks))} cannot be confirmed. Check the console first: a rerun wipes them again."
            )
        return [f"{machine} still has its old system disk" for machine, disk in now.items() if disk == disks[machine]]
