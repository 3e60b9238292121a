"""Node pools as the cloud reports them, and how one is found."""

from __future__ import annotations

import copy
import difflib
import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import cast

from ..._core.documents import Document, as_document, as_documents, as_flag, as_int, dig, put, text_at
from ..._core.engine.plan import Target
from ..._core.errors import CloudError, Denied, Failure, Refused, refuse_namesakes
from ..._core.schema.fields import Options, Values, decode, shown
from ..client.api import NO_CLUSTER, NO_POOL, AckApi
from ..node.model import list_nodes
from ..resource import Resource
from .fields import DETAIL_FIELDS, POOL_FIELDS
from .settings.common import DetailField
from .upgrade_flags import add_noted_flags

_TAGS = tuple(field for field in POOL_FIELDS if field.name == "tags")


class Pool(Resource):
    READY = "active"

    @cached_property
    def id(self) -> str:
        return text_at(self.raw, "nodepool_info.nodepool_id")

    @cached_property
    def name(self) -> str:
        return text_at(self.raw, "nodepool_info.name")

    @property
    def target(self) -> Target:
        return Target("node pool", self.name, self.id)

    @property
    def status(self) -> str:
        return text_at(self.raw, "status.state")

    def counted(self, which: str) -> int | None:
        return as_int(dig(self.raw, f"status.{which}_nodes"))

    @property
    def node_count(self) -> int:
        return self.counted("total") or 0

    @property
    def present_size(self) -> int:
        """A pool whose nodes are not counted is taken to have those that it should."""
        return self.least_nodes if self.counted("total") is None else self.node_count

    @property
    def working_nodes(self) -> int:
        return self.node_count - (self.counted("failed") or 0)

    @property
    def looks_ready(self) -> bool:
        """Whether its counts give no reason to read its nodes."""
        counts = (self.counted(which) for which in ("healthy", "serving"))
        faulty = self.counted("failed") or self.counted("offline")
        return not faulty and all(count is None or count >= self.node_count for count in counts)

    @property
    def autoscaled(self) -> bool:
        return bool(as_flag(dig(self.raw, "auto_scaling.enable")))

    @property
    def auto_mode(self) -> bool:
        return bool(as_flag(dig(self.raw, "auto_mode.enable")))

    @property
    def least_nodes(self) -> int:
        """The size that it is set to have, or its autoscaler's minimum."""
        path = "auto_scaling.min_instances" if self.autoscaled else "scaling_group.desired_size"
        return as_int(dig(self.raw, path)) or 0

    @property
    def version(self) -> str | None:
        """The kubelet's. Node listings carry no version."""
        kubelets = (part for part in as_documents(self.raw.get("node_components")) if part.get("name") == "kubelet")
        return text_at(next(kubelets, None), "version") or None

    @property
    def tags(self) -> Values:
        """The same as among its settings, without the cost of reading all of those."""
        return dict(decode(_TAGS, self.raw)["tags"])

    @cached_property
    def settings(self) -> Values:
        values = decode(POOL_FIELDS, self.raw)
        values["security_group_id"] = next(iter(values["security_group_ids"] or ()), None)
        if values["desired_size"] is None and not self.autoscaled:
            values["desired_size"] = self.counted("total")
        values["auto_mode"] = {"enabled": self.auto_mode}
        management = values["management"]
        if management and management["auto_upgrade"] is None:
            management["auto_upgrade"] = dig(management, "upgrade_config.auto_upgrade")
        if management and management["upgrade_config"]:
            management["upgrade_config"]["auto_upgrade"] = management["auto_upgrade"]
        add_noted_flags(values)
        return values

    @cached_property
    def lacking(self) -> list[DetailField]:
        """The settings that only its own record can tell."""
        return [field for field in DETAIL_FIELDS if field.raw_value(self.raw) is None]

    def filled_from(self, record: Document, fields: Sequence[DetailField]) -> Pool:
        if not fields:
            return self
        raw = copy.deepcopy(self.raw)
        for field in fields:
            put(raw, str(field.read or field.wire), as_document(field.raw_value(record)))
        return Pool(raw)

    def view(self) -> Values:
        return {
            "id": self.id,
            "status": self.status or None,
            **shown(POOL_FIELDS, self.settings),
            "node_count": self.counted("total"),
            "healthy_nodes": self.counted("healthy"),
            "failed_nodes": self.counted("failed"),
            "offline_nodes": self.counted("offline"),
            "kubernetes_version": self.version,
            "scaling_group_id": text_at(self.raw, "scaling_group.scaling_group_id") or None,
        }

    def __str__(self) -> str:
        return f"node pool {self.name} ({self.id})"


def near_miss(name: str, names: Sequence[str]) -> str:
    """A hint if no pool has the name and one has nearly that. Names that differ only in a number are meant to."""
    others = [each for each in names if re.sub(r"\d", "", each) != re.sub(r"\d", "", name)]
    close = difflib.get_close_matches(name, others, n=1, cutoff=0.7)
    if name in names or not close:
        return ""
    return f"No node pool is named {name!r}. Did you mean {close[0]}? The cluster has: {', '.join(sorted(names)[:30])}."


class Pools:
    """A cluster's pools, indexed once for each listing however many jobs ask."""

    def __init__(self, api: AckApi, cluster_id: str) -> None:
        self.api, self.cluster_id = api, cluster_id
        self._indexed: tuple[str, int] | None = None  # the cluster, and the round of its listing
        self._by_id: dict[str, Pool] = {}
        self._by_name: dict[str, list[Pool]] = {}

    def all(self) -> dict[str, Pool]:
        if not self.cluster_id:
            return {}
        if self._indexed != (listing := (self.cluster_id, self.api.run.epoch)):
            reply = self.api.find(NO_CLUSTER, "DescribeClusterNodePools", self.cluster_id)
            if reply is not None and reply.get("nodepools") is None:
                self._refuse_false_emptiness()
            pools = self._with_counts(
                [pool for pool in map(self._pool, as_documents(dig(reply, "nodepools"))) if pool.id]
            )
            self._indexed, self._by_id, self._by_name = listing, {pool.id: pool for pool in pools}, {}
            for pool in pools:
                self._by_name.setdefault(pool.name, []).append(pool)
        return self._by_id

    def _pool(self, raw: Document) -> Pool:
        """Decoding a pool is slow, so a survey gets the objects that the task made of the same reply."""
        pool = Pool(raw)
        if pool.id not in self.api.pools_seen or self.api.pools_seen[pool.id].raw is not raw:
            self.api.pools_seen[pool.id] = pool
        return cast("Pool", self.api.pools_seen[pool.id])

    def _listable_nodes(self) -> list[Values] | None:
        try:
            return list_nodes(self.api, self.cluster_id)
        except CloudError:
            return None

    def _refuse_false_emptiness(self) -> None:
        """The listing keeps coming without a list. That means 'no pools' only if no node names one."""
        if any(node["node_pool_id"] for node in self._listable_nodes() or ()):
            raise Failure(f"The cloud lists no node pools for cluster {self.cluster_id}, and yet it has nodes in one.")

    def _with_counts(self, pools: list[Pool]) -> list[Pool]:
        """Consent and capacity hang on a pool's number of nodes, so a missing one is taken from the nodes."""
        nodes = self._listable_nodes() if any(pool.counted("total") is None for pool in pools) else None
        if nodes is None:
            return pools
        total = Counter(node["node_pool_id"] for node in nodes)
        failed = Counter(node["node_pool_id"] for node in nodes if node["status"] == "failed")
        counted = []
        for pool in pools:
            # No listed nodes prove nothing of a pool that should have some, since unregistered ones are not listed.
            known = pool.counted("total") is None and (total[pool.id] or not pool.least_nodes)
            counts = {"total_nodes": total[pool.id], "failed_nodes": failed[pool.id]}
            counted.append(Pool(pool.raw | {"status": as_document(pool.raw.get("status")) | counts}) if known else pool)
        return counted

    def by_id(self, pool_id: str) -> Pool | None:
        return self.all().get(pool_id)

    def by_name(self, name: str) -> Pool | None:
        found = self._by_name.get(name, []) if self.all() else []
        refuse_namesakes("node pools", name, [each.id for each in found])
        return next(iter(found), None)

    def find(self, reference: str) -> Pool | None:
        return self.by_id(reference) or self.by_name(reference)

    def require(self, option: str, reference: str) -> Pool:
        if pool := self.find(reference):
            return pool
        names = ", ".join(sorted(self._by_name)[:30]) or "none"
        raise Refused(f"{option}: no node pool {reference!r} is in this cluster. It has: {names}.")

    def with_details(self, pool: Pool, wanted: Options) -> Pool:
        """Costs a call only if a declared setting is one that the listing lacks."""
        return self._in_detail(pool) if any(field.name in wanted for field in pool.lacking) else pool

    def to_copy(self, pool: Pool) -> Pool:
        """With all of its settings, as a copy would lose those that are not read."""
        try:
            return self._in_detail(pool) if pool.lacking else pool
        except Denied:
            raise Refused(
                f"{pool.target}: its containerd_config and instance_metadata_options cannot be read, so a copy "
                "would lose them. Allow cs:DescribeClusterNodePoolDetail, then rerun."
            ) from None

    def _in_detail(self, pool: Pool) -> Pool:
        record = self.api.find(NO_POOL, "DescribeClusterNodePoolDetail", self.cluster_id, pool.id)
        if record is None:
            return pool  # it has just gone, which the next listing shows
        if Pool(record).id != pool.id:
            raise Failure(f"{pool}: the cloud gives no record of it, so not all of its settings are known.")
        return pool.filled_from(record, pool.lacking)

    def nodes(self, pool_id: str) -> list[Values]:
        """A pool that counts nodes and lists none has not been read."""
        nodes, pool = list_nodes(self.api, self.cluster_id, pool_id), self.by_id(pool_id)
        if not nodes and pool and not pool.busy and pool.counted("healthy") and not pool.counted("offline"):
            raise Failure(f"{pool} counts {pool.counted('healthy')} healthy nodes, and the cloud lists none of them.")
        return nodes

    def nodes_to_judge(self, pool: Pool) -> list[Values]:
        """For readiness. An empty listing is taken as it is, since nodes that have not joined are left out."""
        return list_nodes(self.api, self.cluster_id, pool.id)
