"""What the stand-in for ACK holds, and the tasks that change it."""

from __future__ import annotations

import secrets
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta, timezone

from ..kubernetes.cluster import ApiServer
from ..world import Account, Json, Rejected, World
from .operation import Operation
from .versions import CREATABLE, VERSIONS

REGION = "cn-hangzhou"
DRAIN_FAILED = {"code": "Sandbox.DrainFailed", "message": "A pod could not be evicted."}
_TASK_FAILED = {"code": "Sandbox.TaskFailed", "message": "The task failed, as it was told to."}
_BEIJING = timezone(timedelta(hours=8))


def timestamp(seconds: float) -> str:
    """In Beijing time, whatever the region [recorded]."""
    return datetime.fromtimestamp(seconds, _BEIJING).isoformat(timespec="seconds")


def invalid(name: str, message: str) -> Rejected:
    """The form is [recorded], for Name and Management. Other names are [made up]."""
    return Rejected(400, f"InvalidParameter.{name}", message)


@dataclass
class Pool:
    record: Json
    state: str = "initial"
    nodes: list[Json] = field(default_factory=list)
    stalled: set[str] = field(default_factory=set)  # instances whose kubelet the latest settings keep from starting
    zones: dict[str, str] = field(default_factory=dict)  # by instance
    labels: dict[str, dict[str, str]] = field(
        default_factory=dict
    )  # by instance: what the node has, and no reply shows
    taints: dict[str, list[Json]] = field(default_factory=dict)  # the same
    activities: list[Json] = field(default_factory=list)  # of its scaling group, oldest first

    @property
    def id(self) -> str:
        return str(self.record["nodepool_info"]["nodepool_id"])

    @property
    def name(self) -> str:
        return str(self.record["nodepool_info"]["name"])

    @property
    def at_rest(self) -> bool:
        return self.state in ("active", "failed", "delete_failed")

    @property
    def template_labels(self) -> dict[str, str]:
        return {label["key"]: label.get("value", "") for label in self.record["kubernetes_config"]["labels"]}

    def enter(self, state: str) -> Callable[[], None]:
        return lambda: setattr(self, "state", state)


@dataclass
class Cluster:
    record: Json
    request: Json = field(default_factory=dict)  # that created it
    pools: dict[str, Pool] = field(default_factory=dict)
    addons: dict[str, Json] = field(default_factory=dict)
    rollouts: dict[str, Json] = field(default_factory=dict)  # by add-on
    tasks: list[Json] = field(default_factory=list)
    autoscaling: Json = field(default_factory=dict)  # the autoscaler's settings in force, whatever a reply shows
    autoscaler_starts_until: float = 0.0
    key_changed_at: float | None = None
    policies: dict[str, Json] = field(default_factory=dict)  # by instance
    checks: dict[str, Json] = field(default_factory=dict)
    promised_pools: set[str] = field(default_factory=set)  # names of accepted pools that do not show yet
    kubeconfigs: dict[str, Json] = field(default_factory=dict)  # by RAM user or role
    admits_nodes: bool = True  # whether its security group lets those of other groups reach the API server
    kubernetes: ApiServer | None = None  # made when it is first called
    audit: Json = field(default_factory=dict)
    logs: Json = field(default_factory=dict)  # of the control plane
    encryption: Json = field(
        default_factory=lambda: {"DisableEncryption": True, "EncryptionKMSKeyId": ""}
    )  # [recorded]

    @property
    def id(self) -> str:
        return str(self.record["cluster_id"])

    @property
    def serverless(self) -> bool:
        return bool(self.record["profile"] == "Serverless")

    @property
    def nodes(self) -> list[Json]:
        return [node for pool in self.pools.values() for node in pool.nodes]

    @property
    def open_tasks(self) -> list[Json]:
        return [task for task in self.tasks if task["state"] in ("running", "paused")]

    def keeps_out(self, pool: Pool) -> bool:
        """Nodes in another group did not join until the cluster's admitted TCP 6443 [recorded]."""
        groups = pool.record["scaling_group"]["security_group_ids"]
        return not self.admits_nodes and self.record["security_group_id"] not in groups

    def pool(self, pool_id: str) -> Pool:
        if pool_id not in self.pools:
            raise Rejected(404, "ErrorNodePoolNotFound", f"Node pool {pool_id} was not found.")
        return self.pools[pool_id]


@dataclass
class Ack:
    world: World
    account: Account = field(default_factory=Account)
    clusters: dict[str, Cluster] = field(default_factory=dict)
    tasks: dict[str, tuple[str, Operation]] = field(default_factory=dict)  # each with its cluster
    promised_clusters: set[str] = field(default_factory=set)
    nonces: set[str] = field(default_factory=set)
    tokens: dict[str, tuple[str, float]] = field(default_factory=dict)  # of kubeconfigs: the cluster, and until when
    extra_addons: set[str] = field(default_factory=set)
    quotas: dict[str, int] = field(default_factory=dict)
    grants: dict[str, list[Json]] = field(default_factory=dict)  # by RAM user or role
    not_administered: set[str] = field(default_factory=set)  # clusters whose grants the caller cannot see or change
    deleted_users: set[str] = field(default_factory=set)
    missing_roles: set[str] = field(default_factory=set)  # service roles that the account has not granted
    balancers: list[Json] = field(default_factory=list)  # all but those of live clusters' API servers
    released: list[str] = field(default_factory=list)  # instances that are gone for good
    retained: list[str] = field(default_factory=list)  # instances that have left their cluster and go on billing
    drained: list[str] = field(default_factory=list)  # instances whose pods were evicted before they left
    charge_types: dict[str, str] = field(default_factory=dict)  # by instance
    machines: dict[str, Json] = field(default_factory=dict)  # by instance: the pool's settings that it was made with
    in_stock: Callable[[str, str], bool] = lambda _instance_type, _zone: True
    _last_creation: float = 0.0

    def __post_init__(self) -> None:
        self._epoch = time.time() - self.world.clock()  # so that the ages of nodes and tasks follow a virtual clock too

    def task_time(self) -> str:
        return timestamp(self._epoch + self.world.clock() + self.world.settings.clock_skew)

    @property
    def creatable(self) -> tuple[str, ...]:
        return VERSIONS if self.world.settings.creatable_versions == "any" else CREATABLE

    def next_creation_time(self) -> str:
        """No two nodes share one."""
        self._last_creation = max(self._last_creation + 1, self._epoch + self.world.clock())
        return timestamp(self._last_creation)

    def cluster(self, cluster_id: str) -> Cluster:
        if cluster_id not in self.clusters:
            raise Rejected(404, "ErrorClusterNotFound", f"Cluster {cluster_id} was not found.")
        return self.clusters[cluster_id]

    def require_role(self, role: str, code: str) -> None:
        """The codes are [docs]."""
        if role in self.missing_roles:
            raise Rejected(400, code, f"The role {role} is not attached.")

    def state_of(self, cluster: Cluster) -> str:
        state = str(cluster.record["state"])
        if state != "running" or not self.world.settings.one_operation:
            return state
        # A cluster was `scaling` while one of its pools was [recorded].
        return "scaling" if any(task["task_type"].startswith("nodepool") for task in cluster.open_tasks) else state

    def writable(self, cluster_id: str, *also: str) -> Cluster:
        """The cluster, if it takes a write now. `also` names states besides `running` in which it does."""
        cluster, world = self.cluster(cluster_id), self.world
        record = cluster.record
        if (fault := world.suffers("busy")) and record["state"] == "running":
            record["state"] = "scaling"
            world.later(fault.seconds, lambda: record.update(state="running"))
        state = self.state_of(cluster)
        if state not in ("running", *also) or (world.settings.one_operation and cluster.open_tasks):
            raise Rejected(400, world.settings.busy_code, f"The cluster is {state}, and does not take this now.")
        return cluster

    def writable_pool(self, cluster_id: str, pool_id: str, *also: str) -> tuple[Cluster, Pool]:
        pool = self.cluster(cluster_id).pool(pool_id)
        if pool.state not in ("active", *also) or self.world.suffers("busy"):  # [recorded]
            message = f"The pool's state, {pool.state}, does not allow this."
            raise Rejected(400, "InvalidNodePoolStatus.Forbidden", message)
        return self.writable(cluster_id), pool

    def start(
        self,
        cluster: Cluster,
        task_type: str,
        begin: Callable[[], object],
        succeed: Callable[[], Json | None],
        fail: Callable[[], object],
        error: Json | None = None,
        *,
        longer: float = 0,
        pauses: Sequence[float] = (),
        drain: Callable[[], str] = str,
    ) -> Json:
        """Starts a task and gives the reply to its request. The states are the SDK's, and the types are [made up].

        With `error` it is bound to fail. `succeed` may also end it with one, after doing a part of the work.
        It takes `longer` seconds more than other operations, and is paused for each of `pauses`, or until resumed.
        It runs on while `drain` says what it waits for, and fails if that lasts.
        """
        world = self.world
        paused, canceled = world.suffers("task_paused"), world.suffers("task_canceled")
        error = _TASK_FAILED if world.suffers("task_failed") else error
        task: Json = {"task_id": f"T-{secrets.token_hex(12)}", "task_type": task_type, "created": self.task_time()}
        cluster.tasks.append(task)
        waited = 0.0

        def end() -> None:
            nonlocal error, waited
            if not (canceled or error) and (waiting_for := drain()):
                if waited < world.settings.drain_seconds:
                    pause = min(10, max(0.05, waited / 4))
                    waited += pause
                    world.later(pause, operation.go_on)
                    return
                error = DRAIN_FAILED | {"message": waiting_for}
            if canceled or error:
                fail()
            if canceled:
                close(state="canceled")
            elif reason := error or succeed():
                close(state=world.settings.failed_task_state, error=dict(reason))
            else:
                close(state="success")

        stops = [*([paused.seconds] if paused else []), *pauses]
        operation = Operation(world, task, self.task_time, cluster.id, end, fail, stops[1:])
        self.tasks[task["task_id"]] = cluster.id, operation
        close = operation.set
        close(state="running")
        if stops:
            operation.pause(stops[0])
        world.operate(begin, (lambda: world.later(longer, operation.go_on)) if longer else operation.go_on)
        if world.suffers("dropped") or world.suffers("late"):  # the task claims success ahead of the facts
            world.later(world.settings.operation_seconds, lambda: close(state="success"))
        return {"task_id": task["task_id"], "request_id": secrets.token_hex(16)}


def page_of(items: list[Json], number: str | None, size: str | None, largest: int) -> tuple[list[Json], Json]:
    """A page of nodes holds 10 unless told, and at most 100 [sdk]. Other listings are taken to be alike."""
    if (
        not (number or "1").isdigit()
        or not (size or "10").isdigit()
        or not 1 <= int(size or 10) <= largest
        or int(number or 1) < 1
    ):
        raise invalid("PageSize", f"A page holds 1 to {largest} entries, and pages count from 1.")
    page, length = int(number or 1), int(size or 10)
    return items[(page - 1) * length : page * length], {
        "page_number": page,
        "page_size": length,
        "total_count": len(items),
    }
