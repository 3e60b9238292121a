"""The health gate of a roll, for a whole cluster that a fleet upgrades."""

from __future__ import annotations

from functools import partial

from ..._core.engine.jobs import NEXT_OPERATION, Job
from ..._core.schema.fields import Options
from ..._nodes.gate import Gate
from ..._nodes.health import Member
from ..client.kubernetes import connect
from ..cluster.model import Cluster
from ..node.model import as_members, list_nodes
from ..scope import Scope

WAY_ON = "No further node was touched. Mend that, then rerun: the upgrade goes on from here."


class ClusterHealth:
    def __init__(self, scope: Scope, cluster: Cluster, rollout: Options) -> None:
        self._scope, self._run, self._soak = scope, scope.run, rollout.get("soak", 0)
        self._has_nodes = not cluster.serverless and not scope.awaits_network_plugin()
        kubernetes = partial(connect, scope.api, cluster.id)
        self.gate = Gate(scope.run, scope.api.options, cluster.target, rollout, kubernetes, way_on=WAY_ON)

    def _members(self) -> list[Member]:
        """An upgrade touches only the nodes of pools."""
        if not self._has_nodes:
            return []
        pools, nodes = self._scope.pools.all(), list_nodes(self._scope.api, self._scope.id)
        return as_members([node for node in nodes if node["node_pool_id"] in pools])

    def note_workloads(self) -> None:
        """From now on they must keep the replicas that they have. The second call leaves the note for a rerun."""
        members = self._members()
        self.gate.evicting(members, [member.id for member in members])
        self.gate.evicting(members, [])

    def until_as_before(self) -> Job[None]:
        """The health URLs answer, and the workloads that an earlier run noted have their replicas."""
        return self.gate.wait(self._members, ())

    def until_healthy(self) -> Job[None]:
        """That too, and every node is Ready and has stayed so for the soak."""
        nodes, ends = [member.id for member in self._members()], self._run.clock.now() + self._soak
        while not nodes and self._run.clock.now() < ends:  # the gate times only the soak of nodes
            self._run.wake_by(ends)
            yield NEXT_OPERATION
            yield "the soak to end"
        yield from self.gate.finish(self._members, nodes)
