"""The doctor's look at the account: ACK's service roles, its quotas, and a cluster's security group."""

from __future__ import annotations

from collections.abc import Callable

from ..._core.documents import as_int
from ..._core.errors import Failure, NotChecked
from ..._core.http.checkup import Checkup, Status
from ..client.api import AckApi
from ..client.lookups import Lookups
from ..cluster.model import Cluster, list_clusters
from ..cluster.security_group import keeps_out
from ..node.model import list_nodes
from ..pool.model import Pools
from ..service_roles import BASIC, SERVICE_ROLES, granted, how_to_grant

QUOTA_CENTER = "https://quotas.console.aliyun.com/products/csk/quotas"

Finding = tuple[Status, str]


def examine_account(checkup: Checkup, api: AckApi, cluster: Cluster | None) -> None:
    lookups = Lookups(api)
    _note(checkup, "service roles", lambda: _service_roles(api, lookups))
    _note(checkup, "quotas", lambda: _quotas(api, lookups, cluster))
    if cluster:
        _note(checkup, "security group", lambda: _way_to_api_server(api, lookups, cluster))


def _note(checkup: Checkup, name: str, check: Callable[[], Finding]) -> None:
    try:
        checkup.note(name, *check())
    except (NotChecked, Failure) as reason:
        checkup.note(name, "warning", f"not checked: {str(reason).rstrip('.')}.")


def _service_roles(api: AckApi, lookups: Lookups) -> Finding:
    """Without the basic ones no cluster can be made. One that exists shows that this account gets by."""
    answers = granted(lookups)
    missing = [name for name, has in answers.items() if not has]
    sentences = [how_to_grant(missing)] if missing else []
    if unanswered := [name for name in SERVICE_ROLES if name not in answers]:
        sentences.append(f"ACK gave no answer for {', '.join(unanswered)}.")
    if not sentences:
        return "ok", f"all {len(SERVICE_ROLES)} are granted"
    return "failed" if set(missing) & set(BASIC) and not list_clusters(api) else "warning", " ".join(sentences)


def _way_to_api_server(api: AckApi, lookups: Lookups, cluster: Cluster) -> Finding:
    """A pool with a Ready node has found a way."""
    joined = {node["node_pool_id"] for node in list_nodes(api, cluster.id) if node["ready"]}
    pools = [pool for pool in Pools(api, cluster.id).all().values() if pool.id not in joined]
    causes = [f"{pool}: {cause}" for pool in pools if (cause := keeps_out(lookups, cluster.settings, pool.settings))]
    return ("failed", "; ".join(causes)) if causes else ("ok", f"no pool of {cluster.name} is kept out")


def _quotas(api: AckApi, lookups: Lookups, cluster: Cluster | None) -> Finding:
    """The quotas of clusters hold for the account, and only this region's are counted."""
    quotas, clusters = lookups.ack_quotas(), list_clusters(api)
    kinds = [each.settings["type"] for each in clusters]
    used = {
        "cluster_quota": (len(clusters), "clusters"),
        "amk_cluster_quota": (kinds.count("managed"), "managed clusters"),
        "ask_cluster_quota": (kinds.count("serverless"), "serverless clusters"),
    }
    if cluster:
        pools = Pools(api, cluster.id).all().values()
        used["cluster_nodepool_quota"] = (len(pools), f"pools in {cluster.name}")
        used["node_quota"] = (sum(pool.node_count for pool in pools), f"nodes in {cluster.name}")
    figures, full = [], []
    for name, (count, what) in used.items():
        if most := as_int(quotas.get(name)):
            figures.append(f"{count} of {most} {what}")
            full += [name] if count >= most else []
    if not figures:
        return "warning", f"ACK reported none. See {QUOTA_CENTER}"
    if full:
        return "warning", f"{', '.join(figures)}. Used up: {', '.join(full)}. Ask for more at {QUOTA_CENTER}"
    return "ok", ", ".join(figures)
