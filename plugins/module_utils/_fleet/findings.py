"""What a role's own plan does not show. These use the listings that the role has just read."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from .._ack.client.api import AckApi
from .._ack.cluster.model import Cluster, cluster_by_id
from .._ack.pool.markers import REPLACES, marker
from .._ack.pool.model import Pool, Pools
from .._ack.pool.plan import health_warnings
from .._ack.versions import minor
from .._core.documents import Document
from .._core.schema.fields import Options
from .._core.words import listed, n_nodes
from .._kce.client.api import KceApi
from .._kce.cluster.model import list_clusters
from .._kce.group.model import unlisted
from .._kce.machine.model import host_view
from .._kce.node.index import NodeIndex
from .._kce.node.model import list_nodes
from .._kce.order_journal import Order, OrderJournal, Purchase
from .outcome import Finding, Machine


def ack_findings(api: AckApi, result: Document) -> Iterator[Finding]:
    """`result` is that of ack_stack. It lacks `plan` if the task failed before it knew all of the declared pools."""
    declared = {pool["id"] for pool in result.get("node_pools", [])}
    for cluster_id in result_cluster_ids(result):
        cluster = cluster_by_id(api, cluster_id)
        if cluster is None or cluster.serverless:
            continue
        for pool in Pools(api, cluster_id).all().values():
            yield from _of_pool(cluster, pool, undeclared="plan" in result and pool.id not in declared)


def result_cluster_ids(result: Document) -> list[str]:
    ids = [result.get("cluster_id"), *(cluster["id"] for cluster in result.get("clusters", []))]
    return [each for each in ids if each]


def _of_pool(cluster: Cluster, pool: Pool, *, undeclared: bool) -> Iterator[Finding]:
    subject = str(pool.target)
    if marker(pool, REPLACES):
        yield Finding("unfinished_replacement", subject, "it is replacing another pool. Rerun role ack_replace_pool.")
    elif undeclared:
        yield Finding("undeclared_pool", subject, f"it has {n_nodes(pool.node_count)}, and no variable declares it.")
    if pool.version and cluster.version and minor(pool.version) != minor(cluster.version):
        yield Finding(
            "version_skew", subject, f"its nodes run {pool.version}, and the control plane {cluster.version}."
        )
    for warning in health_warnings(pool):
        yield Finding("unhealthy_nodes", subject, warning)


def epc_findings(api: KceApi, declared: Sequence[Options], result: Document) -> Iterator[Finding]:
    """`declared` are the groups of kce_epc_node_set, and `result` is its result."""
    if result.get("cluster_id"):
        yield from _undeclared_nodes(api, result["cluster_id"], {each.get("name"): each for each in declared})
    for group in result.get("groups", []):
        subject = f"group {group['name']}" if group["name"] else "your own machines"
        if drifted := group["drift"]:
            options = sorted({path for node in drifted for path in node["differences"]})
            yield Finding(
                "bare_metal_drift",
                subject,
                f"{n_nodes(len(drifted), 'differs', 'differ')} in {', '.join(options)}.",
            )
        if sick := [node for node in group["nodes"] if node["status"] != "Running"]:
            named = ", ".join(f"{node['instance_id'] or node['id']} ({node['status']})" for node in sick[:20])
            yield Finding(
                "unhealthy_nodes",
                subject,
                f"{n_nodes(len(sick), 'does', 'do')} not run: {named}.",
            )
        if group["name"]:
            yield from _open_orders(api, result["cluster_id"], group["name"])


def _undeclared_nodes(api: KceApi, cluster_id: str, declared: Mapping[str | None, Options]) -> Iterator[Finding]:
    """Nodes without a group's label were not made by this collection, or were joined without a name."""
    for name, nodes in NodeIndex(list_nodes(api, cluster_id)).by_group.items():
        if machines := unlisted(nodes, declared.get(name)):
            yield Finding("undeclared_nodes", f"group {name}", f"no variable declares {listed(machines)}.")


def _open_orders(api: KceApi, cluster_id: str, group: str) -> Iterator[Finding]:
    if order := OrderJournal(api.run, Order, cluster_id, group).order:
        detail = f"{order.id} for {order.count} machines was placed at {order.placed}, and is not settled."
        yield Finding("unfinished_order", f"group {group}", detail)
    if OrderJournal(api.run, Purchase, cluster_id, group).order:
        yield Finding("unfinished_order", f"group {group}", "a purchase through epc is not settled.")


def machines_outside_clusters(api: KceApi) -> list[Machine]:
    """Whether a machine names its cluster is unverified, so the nodes of every cluster are read too."""
    clusters = list_clusters(api)
    hosts = map(host_view, api.hosts({}, [project for cluster in clusters for project in cluster.projects]))
    loose = [host for host in hosts if not host["cluster_id"] and host["status"] != "Recycle"]
    members = {node.instance_id for cluster in clusters if loose for node in list_nodes(api, cluster.id)}
    return [
        Machine(api.region, host["id"], host["name"], host["instance_type"], host["status"])
        for host in loose
        if host["id"] not in members
    ]
