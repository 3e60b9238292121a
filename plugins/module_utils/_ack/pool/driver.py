"""One live node pool with its nodes, for the executor."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from dataclasses import replace

from ..._core.documents import Document, as_int, dig, put, text_at
from ..._core.engine.driver import Lanes
from ..._core.engine.executor import wait_for_earlier_operations
from ..._core.engine.jobs import Job, drive
from ..._core.engine.plan import Step, Target
from ..._core.errors import Failure, Refused, TaskFailed
from ..._core.schema.compare import unapplied
from ..._core.schema.fields import Options, Values
from ..._core.words import listed, n_nodes
from ..._nodes import health
from ..._nodes.outdated import OutdatedNode
from ..client.tagging import TAG_MACHINES, MachineTags
from ..cluster.model import Cluster, cluster_by_id
from ..driver import NOT_LISTED, AckDriver
from ..node.members import unlabelled
from ..node.model import among, as_members, failures_of, ids_of, nodes_by_id, shortfall
from ..node.outdated import compare_nodes
from ..preflight.stock import sold_out
from ..roll.cordons import LIFTING, lift_cordons
from ..roll.driver import PoolConductor, still_outdated
from ..roll.model import set_size
from ..scope import Scope
from ..versions import matches
from .fields import POOL_FIELDS
from .markers import CONFIGURING, NOTED, marker, unfinished, unfinished_request
from .model import Pool
from .settings.common import CONFIGURE, CREATE
from .settings.instances import MOST_VSWITCHES

GRACE = 300  # seconds to become Ready, for nodes that an earlier run added just before it was cut off

NO_VSWITCHES = "vswitch_ids is required, as the cloud does not say which vSwitches the cluster has."
OWN_GROUPS = "The pool has security groups of its own, so the cluster's group must allow them TCP port 6443"
STUCK_DRAIN = "Free the pods and rerun, or remove the node with ack_nodes and drain: false."
MEND = "Mend the nodes that are not Ready, or remove them with ack_nodes so that the next run replaces them."
HALF_CONFIGURED = "The pool may show the new settings while some nodes lack them."


def vswitches_of(cluster: Cluster | None) -> list[str]:
    """Those that a new pool takes from its cluster."""
    return list((cluster.settings["vswitch_ids"] if cluster else None) or [])[:MOST_VSWITCHES]


class PoolDriver(AckDriver[Pool]):
    def __init__(self, scope: Scope, target: Target, seen: Pool | None = None, declared: Options | None = None) -> None:
        super().__init__(scope, target, seen)
        self._declared = declared or {}  # for a roll
        self._down_before: int | None = None  # nodes that were not Ready when their kubelets were first changed
        self._awaits_plugin: bool | None = None  # as it was before a step that touches running nodes
        self._detailed = seen  # the latest reading that may hold more than a listing

    def read(self) -> Pool | None:
        pools = self.scope.pools
        pool = pools.by_id(self.id) if self.id else pools.by_name(self.target.name)
        self.id = pool.id if pool else self.id
        return pool

    def view(self) -> Values | None:
        if self.seen is None or self._detailed is None:
            return super().view()
        known = [field for field in self.seen.lacking if field not in self._detailed.lacking]
        return self.seen.filled_from(self._detailed.raw, known).view()

    def send(self, step: Step) -> Document:
        if step.action == TAG_MACHINES:
            return MachineTags(self.api).add(**step.body)
        if step.action == LIFTING.action:
            pool = self.look()
            lift_cordons(self.scope, ids_of(self.scope.pools.nodes_to_judge(pool)) if pool else ())
            return {}
        if step.action == CREATE and not dig(step.body, "scaling_group.vswitch_ids"):
            step = self._with_clusters_vswitches(step)
        if step.action == CONFIGURE or NOTED in (step.body or ()):
            step = self._as_configuring(step)
        if any(check.name == "ready" and check.arguments["size"] is None for check in step.after):
            self._awaits_plugin = self.scope.awaits_network_plugin()
        return super().send(step)

    def _with_clusters_vswitches(self, step: Step) -> Step:
        vswitches, body = vswitches_of(cluster_by_id(self.api, self.scope.id)), copy.deepcopy(step.body)
        if not vswitches:
            raise Refused(f"{self.target}: {NO_VSWITCHES}")
        put(body, "scaling_group.vswitch_ids", vswitches)
        return replace(step, body=body)

    def _as_configuring(self, step: Step) -> Step:
        pool = self.look()
        if pool is None:
            raise Failure(f"{self} was deleted meanwhile.")
        if self._down_before is None:
            noted = as_int(pool.tags.get(CONFIGURING, "").partition(":")[2])
            ready = sum(node["ready"] for node in self.scope.pools.nodes_to_judge(pool))
            self._down_before = max(0, pool.node_count - ready) if noted is None else noted
        if step.action == CONFIGURE:
            return step
        return replace(step, body=unfinished_request(pool, step.body[NOTED], self._down_before))

    def conduct(self, step: Step, lanes: Lanes) -> Job[None]:
        return PoolConductor(self.scope, self.id, self._declared, step, lanes).conduct()

    def check_unchanged(self, size: int, count: int, ready: list[str]) -> list[str]:
        pool = self.look()
        if pool is None or (set_size(pool), pool.node_count) != (size, count):
            return ["its size has changed meanwhile"]
        nodes = self.scope.pools.nodes_to_judge(pool) if ready else []
        down = set(ready).difference(node["instance_id"] for node in nodes if node["ready"])
        return [f"{each} is no longer Ready" for each in sorted(down)]

    def check_tagged(self, instance_ids: list[str]) -> list[str]:
        untagged = [node.instance_id for node in self._outdated() if "tags" in node.differs]
        return [f"{each} lacks the pool's tags" for each in untagged if each in instance_ids]

    def check_in_step(self, instance_ids: list[str]) -> list[str]:
        return [still_outdated(node) for node in self._outdated() if node.instance_id in instance_ids]

    def check_rolled(self, but: list[str]) -> list[str]:
        return [still_outdated(node) for node in self._outdated() if node.instance_id not in but]

    def _outdated(self) -> Sequence[OutdatedNode]:
        pool = self.look()
        return compare_nodes(self.scope, pool, self._declared).outdated if pool else ()

    def check_unfinished(self, options: list[str]) -> list[str]:
        noted = unfinished(self.look())
        return [] if noted == options else [f"its tag {CONFIGURING} has not changed"]

    def check_recovered(self) -> list[str]:
        pool = self.look()
        size = (pool.node_count if pool else 0) - (self._down_before or 0)
        self._awaits_plugin = False  # if any must recover, some were Ready
        return self.check_ready(size) if size > 0 else []

    def accepted(self, step: Step, reply: Document) -> None:
        super().accepted(step, reply)
        self.id = self.id or text_at(reply, "nodepool_id")

    def until_finished(self, step: Step, reply: Document) -> Job[None]:
        try:
            yield from super().until_finished(step, reply)
        except TaskFailed as failure:
            if step.action == CONFIGURE:
                again = "A rerun tries again." if unfinished(self.look()) else "Rerun with resend."
                raise failure.reworded(f"{failure} {HALF_CONFIGURED} {again}") from None
            if step.query.get("drain_node"):
                cordoned = f"{listed(step.query['instance_ids'])} may stay cordoned. {STUCK_DRAIN}"
                raise failure.reworded(f"{failure} {cordoned}") from None
            sizes = [check.arguments["size"] for check in step.after if check.name in ("size", "minimum")]
            pool, more = self.seen, ""
            if sizes and pool and not pool.busy and pool.working_nodes < sizes[0]:
                more = f" Now it has {pool.working_nodes} of {n_nodes(sizes[0])}."
            if "Stock" in str(failure) and (pool := self.look()):
                more += sold_out(self.scope.lookups(), pool.settings)
            raise (failure.reworded(f"{failure}{more}") if more else failure) from None

    def nodes_among(self, instance_ids: Sequence[str]) -> dict[str, Values]:
        """Before an instance is called no node, the listing is held against the pool's own count."""
        found = nodes_by_id(self.api, self.scope.id, instance_ids)
        if len(found) < len(instance_ids):
            wanted = set(instance_ids)
            members = self.scope.pools.nodes(self.id)
            found |= {node["instance_id"]: node for node in members if node["instance_id"] in wanted}
        return found

    def differences(self, resource: Pool, wanted: Values) -> Sequence[object]:
        detailed = self.scope.pools.with_details(resource, wanted)
        if detailed is not resource:
            self._detailed = detailed
        return unapplied(POOL_FIELDS, wanted, detailed.settings)

    def check_marker(self, key: str, value: str | None) -> list[str]:
        pool = self.look()
        if pool is None:
            return NOT_LISTED
        return [] if marker(pool, key) == value else [f"its tag {key} is {marker(pool, key) or 'not set'}"]

    def check_size(self, size: int) -> list[str]:
        pool = self.look()
        if pool is None or pool.working_nodes == size:
            return []
        if pool.counted("total") is None:
            self.run.warn(f"{self}: the cloud does not say how many nodes it has.")
            return []
        return [f"it has {pool.working_nodes} of {n_nodes(size)}"]

    def check_minimum(self, size: int) -> list[str]:
        pool = self.look()
        if pool is None or not pool.autoscaled or pool.counted("total") is None or pool.working_nodes >= size:
            return []
        short = f"it has {pool.working_nodes} of {n_nodes(size)}"
        if pool.counted("failed"):
            raise Failure(f"{self}: {short}, as {pool.counted('failed')} failed.")
        return [f"the autoscaler of {self} ({short})"]

    def check_count(self, size: int) -> list[str]:
        pool = self.look()
        count = pool.node_count if pool else 0
        return [] if count == size else [f"it has meanwhile gone from {size} to {n_nodes(count)}"]

    def check_members(self, instance_ids: list[str], draining: bool) -> list[str]:
        """It has these nodes and no others. Once it is `draining`, nothing should add any."""
        members, pool = set(ids_of(self.scope.pools.nodes(self.id))), self.look()
        strangers = members.difference(instance_ids)
        if draining and strangers:
            raise Failure(f"{self} gets new nodes while it is drained. Stop what adds them, then rerun.")
        counts = (len(members), pool.node_count if pool else 0)  # machines that never joined are only counted
        return (
            [] if not strangers and len(instance_ids) in counts else ["its nodes have changed since the plan was made"]
        )

    def check_at_most(self, size: int) -> list[str]:
        """ACK removes undrained whatever is beyond a size that it is given."""
        pool = self.look()
        return [f"it has meanwhile grown to {n_nodes(pool.node_count)}"] if pool and pool.node_count > size else []

    def check_labelled(self, labels: dict[str, str]) -> list[str]:
        lacking = unlabelled(self.scope, self.id, labels)
        return [f"the labels have not reached {listed(lacking)}"] if lacking else []

    def check_nodes_in_pool(self, instance_ids: list[str]) -> list[str]:
        nodes, pool = self.nodes_among(instance_ids), self.look()
        moved = [name for name, node in nodes.items() if node["node_pool_id"] != self.id]
        gone = [each for each in instance_ids if each not in nodes] if pool is None or pool.looks_ready else []
        return [f"{each} has meanwhile left it" for each in (*moved, *gone)]

    def check_no_nodes(self, instance_ids: list[str]) -> list[str]:
        return [f"{each} has meanwhile become a node" for each in self.nodes_among(instance_ids)]

    def check_ready(self, size: int | None, instance_ids: Sequence[str] = (), spared: Sequence[str] = ()) -> list[str]:
        pool = self.look()
        if pool is None:
            raise Failure(f"{self} was deleted meanwhile.")
        nodes = [node for node in self.scope.pools.nodes_to_judge(pool) if node["instance_id"] not in spared]
        if instance_ids:
            nodes, size = among(nodes, instance_ids), len(instance_ids)
        return self._too_few_ready(pool, nodes, pool.node_count if size is None else size)

    def require_ready(self, timeout: float, size: int | None = None, instance_ids: Sequence[str] = ()) -> None:
        """So that a rerun does not pass over the nodes that failed an earlier run. A preview does not wait for them."""
        waiting = wait_for_earlier_operations(self.run, lambda: "; ".join(self.check_ready(size, instance_ids)))
        try:
            drive(self.run, waiting, min(timeout, GRACE))
        except Failure as failure:
            raise failure.reworded(f"{failure} {MEND}") from None

    def check_healthy(self, of: str, batch: list[str], size: int, max_unavailable: int, surge: bool) -> list[str]:
        """The health gate, for this pool or for the one that takes its pods."""
        pool = self.look() if of == self.target.name else self.scope.pools.by_name(of)
        if pool is None:
            raise Failure(f"node pool {of} was deleted meanwhile, so {self} is drained no further.")
        nodes = self.scope.pools.nodes_to_judge(pool)
        if surge and not self._too_few_ready(pool, nodes, size):  # it knows when waiting is in vain, or needless
            return []
        return health.gate(as_members(nodes, arriving=surge), batch, size, max_unavailable, surge=surge)

    def _too_few_ready(self, pool: Pool, nodes: Sequence[Values], size: int) -> list[str]:
        short = shortfall(nodes, size)
        if not short:
            return []
        if failed := failures_of(nodes):
            raise Failure(f"{pool}: {short}. Node {failed[0]}.")
        if len(nodes) >= size and self._awaits_plugin is not False and self.scope.awaits_network_plugin():
            return []
        cluster = cluster_by_id(self.api, self.scope.id)
        groups = pool.settings["security_group_ids"] or []
        if len(nodes) < size and cluster and groups and cluster.settings["security_group_id"] not in groups:
            short += f". {OWN_GROUPS}"
        return [f"the nodes of {pool} ({short})"]

    def check_nodes_leaving(self, instance_ids: list[str]) -> list[str]:
        return [
            f"{name} stays" for name, node in self.nodes_among(instance_ids).items() if node["status"] != "removing"
        ]

    def check_nodes_gone(self, instance_ids: list[str]) -> list[str]:
        return [f"{each} is still a node" for each in self.nodes_among(instance_ids)]

    def check_release_noted(self, instance_ids: list[str]) -> list[str]:
        """For a release that a later step waits for, which a failure may keep from being reached."""
        self.check_released(instance_ids)
        return []

    def check_nodes_arriving(self, instance_ids: list[str]) -> list[str]:
        return [] if self.nodes_among(instance_ids) else [f"none of {listed(instance_ids)} is a node"]

    def check_nodes_joined(self, instance_ids: list[str]) -> list[str]:
        nodes = self.nodes_among(instance_ids)
        return [*(f"{each} is no node" for each in instance_ids if each not in nodes), *failures_of([*nodes.values()])]

    def check_upgraded(self, version: str | None, image_id: str | None, node_names: Sequence[str] = ()) -> list[str]:
        pool, complaints = self.look(), []
        if pool is None:
            return NOT_LISTED
        if version and pool.version and not matches(version, pool.version):
            complaints.append(f"kubernetes_version is {pool.version}, wanted {version}")
        nodes = self.scope.pools.nodes(pool.id) if image_id else []
        nodes = [node for node in nodes if not node_names or node["name"] in node_names]
        if stale := [node for node in nodes if dig(node, "image_id") not in (image_id, None)]:
            complaints.append(f"{n_nodes(len(stale), 'does', 'do')} not have the image {image_id}")
        return complaints

    def check_task_seen(self) -> list[str]:
        """For a change that nothing shows but its task."""
        if not self.replied_with_task:
            raise Failure(f"{self}: no task ID came back, and nodes show no versions. A rerun upgrades again.")
        return []
