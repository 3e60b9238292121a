"""A cluster as its survey sees it. Each listing is read once, however many probes ask for it."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property

from .._core.errors import NotChecked
from .._core.schema.fields import Values
from .client.api import AckApi
from .client.lookups import Lookups
from .cluster.model import Cluster
from .node.model import list_nodes
from .operations import Operation, find_operation, latest_operations
from .pool.model import Pool
from .scope import Scope


class Site:
    def __init__(self, api: AckApi, cluster: Cluster, declared: Mapping[str, Values] | None = None) -> None:
        """`declared` is what ack_stack returned of each pool, by its ID. None if no declaration is known."""
        self.api, self.cluster, self.declared = api, cluster, declared
        self.scope = Scope(api, cluster.id)
        self.detailed: dict[str, Operation] = {}  # the tasks whose own records were read

    @cached_property
    def lookups(self) -> Lookups:
        return Lookups(self.api)

    @cached_property
    def pools(self) -> list[Pool]:
        return [] if self.cluster.serverless else list(self.scope.pools.all().values())

    @cached_property
    def nodes(self) -> list[Values]:
        nodes = [] if self.cluster.serverless else list_nodes(self.api, self.cluster.id)
        if not nodes and any(pool.node_count for pool in self.pools) and not self.api.counts_nodes(self.cluster.id):
            raise NotChecked("the reply to DescribeClusterNodes holds no list")
        return nodes

    @cached_property
    def nodes_by_pool(self) -> dict[str | None, list[Values]]:
        by_pool: dict[str | None, list[Values]] = {}
        for node in self.nodes:
            by_pool.setdefault(node["node_pool_id"], []).append(node)
        return by_pool

    @cached_property
    def operations(self) -> list[Operation]:
        """The latest of its tasks, oldest first."""
        return latest_operations(self.api, self.cluster.id)

    def pool_of(self, operation: Operation) -> Pool:
        """One without an ID if the task is about no pool."""
        return self.scope.pools.by_id(operation.target) or Pool({})

    def subject_of(self, operation: Operation) -> str:
        pool = self.pool_of(operation)
        return f"{operation} of {pool.target}" if pool.id else str(operation)

    def in_detail(self, operation: Operation) -> Operation:
        if operation.id not in self.detailed:
            self.detailed[operation.id] = find_operation(self.api, operation.id) or operation
        return self.detailed[operation.id]
