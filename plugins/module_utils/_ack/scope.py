"""The cluster that a task works in."""

from __future__ import annotations

from functools import cached_property

from .._core.engine.files import lock
from .._core.engine.jobs import drive
from .._core.errors import Failure
from .._core.schema.fields import Options
from .client.api import AckApi
from .client.lookups import Lookups
from .cluster.model import Cluster, cluster_by_id, cluster_unless_gone, is_cluster_id, require_cluster
from .node.model import list_nodes
from .operations import failure_reason, wait_unless_paused
from .pool.model import Pools


class Scope:
    """Its ID is empty while a cluster is planned, and is filled in when the cloud has accepted it."""

    def __init__(self, api: AckApi, cluster_id: str = "") -> None:
        self.api, self.run = api, api.run
        self.pools = Pools(api, cluster_id)
        self.planned_name = ""

    @property
    def id(self) -> str:
        return self.pools.cluster_id

    @id.setter
    def id(self, cluster_id: str) -> None:
        self.pools.cluster_id = cluster_id

    @cached_property
    def _lookups(self) -> Lookups:
        return Lookups(self.api)

    def lookups(self) -> Lookups:
        """For a fresh read of the cluster's machines."""
        self._lookups.start_afresh()
        return self._lookups

    def occupied(self) -> bool:
        """Whether the cluster or one of its pools is being changed."""
        cluster = cluster_by_id(self.api, self.id)
        if cluster is None or cluster.busy or cluster.serverless:
            return bool(cluster and cluster.busy)
        return any(pool.status in pool.UNDER_WAY for pool in self.pools.all().values())

    def awaits_network_plugin(self) -> bool:
        """Whether the cluster's owner has yet to install their own plug-in. Until then no node can be Ready."""
        cluster = cluster_by_id(self.api, self.id)
        if cluster is None or not cluster.brings_own_network:
            return False
        return not any(node["ready"] for node in list_nodes(self.api, self.id))


def usable(api: AckApi, cluster: Cluster, timeout: float) -> Cluster:
    """The cluster once it runs, for changes to what it holds."""

    def under_way() -> str | None:
        now = cluster_by_id(api, cluster.id)
        return f"{now} ({now.status or 'state not reported'})" if now and now.busy else None

    current: Cluster | None = cluster
    if cluster.busy:
        drive(api.run, wait_unless_paused(api, cluster.id, under_way), timeout)
        current = cluster_by_id(api, cluster.id)
    if current is None or current.status == "deleting":
        raise Failure(f"{cluster} is being deleted.")
    if current.broken:
        raise failure_reason(api, cluster.id, current)
    return current


def lock_cluster(api: AckApi, reference: str, timeout: float) -> None:
    """Lets the hosts of one play take turns. The cloud's unique names keep a task safe without it.

    A task that has a name locks the name and then the ID, so that it also excludes one that has only the ID.
    """
    if reference not in api.locked:  # a task that plans again would wait for itself
        drive(api.run, lock(api.run, "ack", api.endpoint, reference, essential=False), timeout)
        api.locked.add(reference)


def locked_cluster(api: AckApi, reference: str, timeout: float) -> Cluster:
    """A running cluster that no other task on this machine is changing."""
    lock_cluster(api, reference, timeout)
    if not is_cluster_id(reference):
        lock_cluster(api, require_cluster(api, reference).id, timeout)
        api.run.refresh()  # the other task may have ended between the read and the lock
    return usable(api, require_cluster(api, reference), timeout)


def scope_for(api: AckApi, options: Options) -> Scope | None:
    """The locked cluster of a task that has `cluster` and `state`. None if it is gone, and the task only deletes."""
    if options["state"] == "absent" and cluster_unless_gone(api, options["cluster"], only_deletes=True) is None:
        return None
    return Scope(api, locked_cluster(api, options["cluster"], options["wait_timeout"]).id)
