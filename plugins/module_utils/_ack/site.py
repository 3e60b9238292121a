"""A cluster as its survey sees it. Each listing is read once, however many probes ask for it."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property

from .._core.schema.fields import Values
from .client.api import AckApi
from .client.lookups import Lookups
from .cluster.model import Cluster
from .node.model import list_nodes
from .pool.model import Pool
from .scope import Scope


class Site:
    def __init__(self, api: AckApi, cluster: Cluster, declared: Mapping[str, Values] | None = None) -> None:
        """`declared` is what ack_stack returned of each pool, by its ID. None if no declaration is known."""
        self.api, self.cluster, self.declared = api, cluster, declared
        self.scope = Scope(api, cluster.id)

    @cached_property
    def lookups(self) -> Lookups:
        return Lookups(self.api)

    @cached_property
    def pools(self) -> list[Pool]:
        return [] if self.cluster.serverless else list(self.scope.pools.all().values())

    @cached_property
    def nodes(self) -> list[Values]:
        return list_nodes(self.api, self.cluster.id)
