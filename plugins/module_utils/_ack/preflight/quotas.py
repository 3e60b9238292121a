"""Whether a plan fits the account's quotas."""

from __future__ import annotations

from ..._core.documents import as_int
from ..._core.engine.appraisal import Findings
from ..._core.schema.fields import Values
from ..client.lookups import Lookups
from ..cluster.model import Cluster
from ..node.model import is_subscribed
from .model import ClusterChange, checking, spot_strategy

NODES_IN_A_BASIC_CLUSTER = 10


def check_ack_quotas(lookups: Lookups, findings: Findings, cluster: ClusterChange) -> None:
    more_nodes = sum(pool.nodes_after + pool.surge - pool.nodes_before for pool in cluster.pools)
    more_pools = sum(bool(pool.after) - bool(pool.before) for pool in cluster.pools)
    nodes = cluster.nodes_before + more_nodes
    no_surge = " With rollout.max_surge: 0, a roll adds no node." * any(pool.surge for pool in cluster.pools)
    if (
        more_nodes > 0
        and nodes > NODES_IN_A_BASIC_CLUSTER
        and cluster.settings.get("cluster_spec") in (None, "ack.standard")
    ):
        findings.add(
            f"cluster {cluster.name}: it would have {nodes} nodes, and Alibaba documents at most "
            f"{NODES_IN_A_BASIC_CLUSTER} for the Basic edition (cluster_spec ack.standard, the default).{no_surge}",
            firm=False,
        )
    with checking(findings, "ACK's quotas"):
        quotas = lookups.ack_quotas()
        needs = {}
        if more_nodes > 0:
            needs["node_quota"] = (nodes, "nodes")
        if more_pools > 0:
            needs["cluster_nodepool_quota"] = (cluster.pools_before + more_pools, "node pools")
        if cluster.new:
            serverless = cluster.settings.get("type") == "serverless"
            others = [Cluster(each) for each in lookups.clusters()]
            alike = sum(each.settings["type"] == ("serverless" if serverless else "managed") for each in others)
            needs["cluster_quota"] = (len(others) + 1, "clusters")
            needs["ask_cluster_quota" if serverless else "amk_cluster_quota"] = (alike + 1, "clusters of its type")
        for name, (needed, what) in needs.items():
            quota = as_int(quotas.get(name))
            if quota and needed > quota:
                # A map `quotas` overrides these numbers, and its keys are not documented.
                text = f"cluster {cluster.name}: there would be {needed} {what}, and the quota {name} is {quota}."
                findings.add(text + no_surge * (name == "node_quota"), firm=not quotas.get("quotas"))


def _billing(settings: Values) -> str:
    """As the quotas name it. Subscriptions count against neither."""
    return "" if is_subscribed(settings) else "spot" if spot_strategy(settings) else "postpaid"


def _cores(lookups: Lookups, settings: Values) -> int:
    types = settings.get("instance_types")
    return (lookups.cores(types[0]) or 0) if types else 0


def check_vcpus(lookups: Lookups, findings: Findings, cluster: ClusterChange) -> None:
    """Only a warning: Quota Center counts vCPUs by class, and may not agree with these numbers."""
    with checking(findings, "the quota of vCPUs"):
        needed = {"postpaid": 0, "spot": 0}
        for pool in cluster.pools:
            if pool.added and (billing := _billing(pool.after)):
                each = _cores(lookups, pool.after)
                reused = sum(min(each, _cores(lookups, old)) for old in pool.freed if _billing(old) == billing)
                needed[billing] += pool.added * each - reused
        for billing, cores in needed.items():
            if cores:
                names = (f"max-{billing}-instance-vcpu-count", f"used-{billing}-instance-vcpu-count")
                most, used = map(lookups.account_attributes(*names).get, names)
                if most and used is not None and used + cores > most:
                    text = f"The new nodes have {cores} vCPUs. {used} are in use, and the quota {names[0]} is {most}."
                    findings.add(text, firm=False)
