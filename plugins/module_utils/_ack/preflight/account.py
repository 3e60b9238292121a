"""What a first cluster or pool needs of the account: service roles, and a way from the nodes to the API server."""

from __future__ import annotations

from ..._core.documents import dig
from ..._core.engine.appraisal import Findings
from ..client.lookups import Lookups
from ..cluster.security_group import API_PORT, groups_of, keeps_out
from ..service_roles import BASIC, FOR_AUTOSCALING, FOR_POOLS, granted, how_to_grant
from .model import ClusterChange, checking


def check_service_roles(lookups: Lookups, findings: Findings, cluster: ClusterChange) -> None:
    """A cluster that has pools already shows that the account can make them, whatever ACK says of the role."""
    needed = [*BASIC] if cluster.new else []
    if any(not pool.before for pool in cluster.growing_pools) and not cluster.pools_before:
        needed.append(FOR_POOLS)
    for pool in cluster.growing_pools:
        if dig(pool.after, "auto_scaling.enable") and not dig(pool.before, "auto_scaling.enable"):
            needed.append(FOR_AUTOSCALING)
    with checking(findings, "service roles"):
        missing = [name for name, has in granted(lookups).items() if not has] if needed else []
        if missing:
            findings.add(how_to_grant(missing), firm=not set(missing).isdisjoint(needed))


def check_way_to_api_server(lookups: Lookups, findings: Findings, cluster: ClusterChange) -> None:
    """Only new pools and changed groups are looked at. What ACK puts into a group of its own rests on one report."""
    for pool in cluster.growing_pools:
        groups = groups_of(pool.after)
        if not groups or (groups == groups_of(pool.before) and pool.nodes_before):
            continue
        if cluster.new and not cluster.settings.get("security_group_id"):
            findings.add(
                f"node pool {pool.name}: the group that ACK makes for the cluster may keep its nodes from the API "
                f"server on TCP {API_PORT}. Give the cluster security_group_id: {groups[0]}.",
                firm=False,
            )
            continue
        with checking(findings, "the way to the API server"):
            if cause := keeps_out(lookups, cluster.settings, pool.after):
                findings.add(f"node pool {pool.name}: {cause}")
