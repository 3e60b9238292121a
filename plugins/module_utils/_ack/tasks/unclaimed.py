"""What a region holds that no declaration accounts for. It may be another team's, so each finding is a notice."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial

from ..._core.documents import Document, text_at
from ..._core.errors import Denied, NotChecked
from ..._nodes import advice
from ..._nodes.findings import Finding, Probe, not_checked, probe
from ..client.api import NO_CLUSTER, AckApi
from ..client.lookups import POOL_TAG, is_volume
from ..cluster.model import Cluster, is_cluster_id
from ..leftovers import BALANCER_LISTINGS, Tagged, disks, machines
from ..pool.model import Pools

# A filter by tags finds at most 1,000, so whole listings are read.
_LISTINGS: dict[str, Callable[[AckApi], Iterator[Tagged]]] = {
    "machines": machines,
    "disks": partial(disks, Status="Available"),
    **BALANCER_LISTINGS,
}


def _all_clusters(api: AckApi) -> list[Document]:
    return api.shared("all clusters", partial(api.clusters, everywhere=True), everywhere=True)


def _tagged(what: str, api: AckApi) -> list[Tagged]:
    return api.shared(what, lambda: [each for each in _LISTINGS[what](api) if is_cluster_id(each.cluster_id)])


# They need no claims, so a preview makes them while it reads the clusters.
READS: tuple[Callable[[AckApi], object], ...] = (_all_clusters, *(partial(_tagged, what) for what in _LISTINGS))


@dataclass
class Claims:
    """What the hosts of a fleet declare, and what their surveys saw."""

    clusters: set[str] = field(default_factory=set)  # IDs and names
    pool_ids: dict[str, set[str]] = field(default_factory=dict)
    nodes: set[str] = field(default_factory=set)
    doubt: str = ""  # why they may declare more than this


@dataclass
class _Region:
    api: AckApi
    claims: Claims
    left: set[str] = field(default_factory=set)  # the leftovers found so far

    @cached_property
    def clusters(self) -> tuple[dict[str, Cluster], bool]:
        """By ID, and whether they are those of all regions."""
        everywhere = True
        try:
            listed = _all_clusters(self.api)
        except Denied:
            listed, everywhere = self.api.clusters(), False
        return {each.id: each for each in map(Cluster, listed) if each.status != "deleted"}, everywhere

    def resources(self, what: str) -> Iterator[Tagged]:
        """A machine's own disks count with it. A volume is idle also on a machine that is a leftover itself."""
        yield from _tagged(what, self.api)
        if what == "disks" and self.left:
            yield from (
                each for each in disks(self.api, Status="In_use") if is_volume(each.tags) and each.machine in self.left
            )

    def deleted_owner(self, resource: Tagged) -> str:
        """The cluster or pool that it was made for, if that is gone. A listing alone does not prove that."""
        cluster_id, pool_id = resource.cluster_id, resource.tags.get(POOL_TAG)
        if not is_cluster_id(cluster_id) or resource.id in self.claims.nodes:
            return ""
        if cluster_id not in self.clusters[0]:
            record = self.api.find(NO_CLUSTER, "DescribeClusterDetail", cluster_id)
            return f"cluster {cluster_id}" if record is None or record.get("state") == "deleted" else ""
        if not pool_id or pool_id in self.claims.pool_ids.get(cluster_id, {pool_id}):
            return ""
        if Pools(self.api, cluster_id).by_id(pool_id):
            return ""
        return f"node pool {pool_id} of cluster {self.clusters[0][cluster_id].name}"


def _undeclared_clusters(region: _Region) -> Iterator[Finding]:
    if region.claims.doubt:
        raise NotChecked(region.claims.doubt)
    clusters, everywhere = region.clusters
    if not everywhere:
        yield not_checked("undeclared clusters in regions without a host", "cs:DescribeClustersV1 is denied")
    for cluster in sorted(clusters.values(), key=lambda each: each.name):
        if cluster.status != "deleting" and region.claims.clusters.isdisjoint((cluster.id, cluster.name)):
            where = text_at(cluster.raw, "region_id") or region.api.region
            export = {"ack_export_cluster": cluster.id, "ack_export_dest": f"{cluster.id}.yml", "ack_region": where}
            detail = f"it is in {where}, and no host declares it."
            command = advice.playbook("ack_export", region.api, **export)
            yield Finding("undeclared_cluster", str(cluster), detail, command, "notice")


def _leftovers(what: str, region: _Region) -> Iterator[Finding]:
    unknown = set()
    for resource in region.resources(what):
        try:
            owner = region.deleted_owner(resource)
        except Denied as error:
            unknown.add(f"cs:{error.action} is denied for cluster {resource.cluster_id}")
            continue
        if owner:
            region.left.add(resource.id)
            detail = f"the deleted {owner} left it in {region.api.region}, and you go on paying for it."
            yield Finding("leftover_resource", str(resource), detail, severity="notice")
    if unknown:
        raise NotChecked(min(unknown))


def unclaimed(api: AckApi, claims: Claims) -> list[Finding]:
    probes = [Probe(f"leftover {what} in {api.region}", partial(_leftovers, what)) for what in _LISTINGS]
    return probe([Probe("undeclared clusters", _undeclared_clusters), *probes], _Region(api, claims), "cs:{}".format)
