"""The tasks that only read: the four ack_*_info modules."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..._core.documents import as_flag, as_texts, text_at
from ..._core.engine.brief import info_task
from ..._core.engine.review.options import SHOW_SCRIPTS
from ..._core.engine.run import Run
from ..._core.errors import Refused
from ..._core.schema.containers import StrList
from ..._core.schema.fields import Field, Values
from ..._core.schema.scalars import BOOL, ID, TEXT
from ..addon.model import addon_in_detail, addon_names, catalogue, names_of
from ..client.api import AckApi
from ..client.connection import CONNECTION
from ..cluster.model import (
    Cluster,
    in_detail,
    is_cluster_id,
    list_clusters,
    require_cluster,
    resource_ids,
    with_all_replies,
)
from ..fields import CLUSTER
from ..node.model import list_nodes, nodes_by_id
from ..node.outdated import compare_undeclared
from ..pool.model import Pools, near_miss
from ..scope import Scope

if TYPE_CHECKING:
    from ..options import AckAddonInfoOptions, AckClusterInfoOptions, AckNodeInfoOptions, AckNodePoolInfoOptions


def outputs_of(api: AckApi, cluster: Cluster) -> Values:
    """What ROS calls a cluster's outputs, but for the kubeconfigs. The API has no field for the last two."""
    has_nodes = not (cluster.serverless or cluster.status in ("initial", "failed"))
    pools = list(Pools(api, cluster.id).all().values()) if has_nodes else []
    default = next(
        (pool for pool in pools if as_flag(text_at(pool.raw, "nodepool_info.is_default"))), next(iter(pools), None)
    )
    return {
        "cluster_id": cluster.id,
        "task_id": next((text_at(task, "task_id") for task in api.tasks(cluster.id)), None),
        "worker_ram_role_name": text_at(cluster.raw, "worker_ram_role_name") or None,
        "api_server_slb_id": next(iter(resource_ids(api, cluster.id, "SLB", "ALIYUN::SLB::LoadBalancer")), None),
        "nodes": list_nodes(api, cluster.id) if has_nodes or cluster.status == Cluster.READY else [],
        "scaling_group_id": default.view()["scaling_group_id"] if default else None,
        "scaling_configuration_id": None,
        "scaling_rule_id": None,
    }


def _clusters(run: Run, options: AckClusterInfoOptions) -> None:
    api, name = AckApi(run, options), options.get("name")
    clusters = [] if "id" in options else list_clusters(api, name)
    if name or "id" in options or options["details"]:
        ids = [options["id"]] if "id" in options else [cluster.id for cluster in clusters]
        clusters = [cluster for each in ids if (cluster := in_detail(api, each)) and name in (None, cluster.name)]
    if name and not clusters and is_cluster_id(name) and "id" not in options:
        clusters = list(filter(None, [in_detail(api, name)]))
    if options["details"]:
        clusters = [with_all_replies(api, cluster) for cluster in clusters]
    run.result["clusters"] = [
        cluster.view() | (outputs_of(api, cluster) if options["details"] else {}) for cluster in clusters
    ]


def _pools(run: Run, options: AckNodePoolInfoOptions) -> None:
    api = AckApi(run, options)
    cluster = require_cluster(api, options["cluster"])
    scope = Scope(api, cluster.id)
    pools = [] if cluster.serverless else scope.pools.all().values()
    is_id = options.get("name") in {pool.id for pool in pools}
    if "name" in options and not is_id and (hint := near_miss(options["name"], [pool.name for pool in pools])):
        run.warn(hint)
    named = [pool for pool in pools if options.get("name") in (None, pool.name, pool.id)]
    chosen = [pool for pool in named if options.get("id") in (None, pool.id)]
    if options["brief"]:  # its lines do not show the nodes
        run.result["node_pools"] = [pool.view() for pool in chosen]
        return
    nodes = compare_undeclared(scope, chosen)
    run.result["node_pools"] = [pool.view() | nodes[pool.id].view() for pool in chosen]


def _nodes(run: Run, options: AckNodeInfoOptions) -> None:
    api = AckApi(run, options)
    pools = Pools(api, require_cluster(api, options["cluster"]).id)
    pool = pools.require("node_pool", options["node_pool"]) if "node_pool" in options else None
    if "instance_ids" in options:
        nodes = list(nodes_by_id(api, pools.cluster_id, options["instance_ids"]).values())
    else:
        nodes = pools.nodes(pool.id) if pool else list_nodes(api, pools.cluster_id)
    for each in options.get("instance_ids", []):
        if not each.startswith("i-") and each not in {node["instance_id"] for node in nodes}:
            raise Refused(f"instance_ids: {each} is no instance ID. Those start with i-.")
    run.result["nodes"] = [node for node in nodes if pool is None or node["node_pool_id"] == pool.id]


def _addons(run: Run, options: AckAddonInfoOptions) -> None:
    api, only = AckApi(run, options), options.get("name")
    cluster_id = require_cluster(api, options["cluster"]).id
    names = [name for name in addon_names(api, cluster_id) if only is None or name in names_of(only)]
    run.result["addons"] = [addon.view() for name in names if (addon := addon_in_detail(api, cluster_id, name))]
    if options["available"]:
        run.result["available"] = [
            {
                "name": name,
                "version": text_at(offer, "version"),
                "supported_actions": as_texts(offer.get("supported_actions")),
            }
            for name, offer in catalogue(api, cluster_id=cluster_id).items()
            if only in (None, name)
        ]


_NAME = Field("name", TEXT, "Only the one with exactly this name.")
_ID = Field("id", ID, "Only the one with this ID.")
_DETAILS = Field(
    "details",
    BOOL,
    "Adds each cluster's nodes, its settings for logs, and the IDs of what belongs to it, at several calls a cluster.",
    default=False,
)
_NODE_FILTERS = (
    Field("node_pool", TEXT, "Only the nodes of the pool with this name or ID."),
    Field("instance_ids", StrList(most=10000), "Only these instances."),
)
_AVAILABLE = Field("available", BOOL, "Also lists the add-ons that ACK offers for the cluster.", default=False)

CLUSTER_INFO = info_task(
    (_NAME, _ID, _DETAILS, *CONNECTION),
    _clusters,
    clusters=("name", "status", "type", "kubernetes_version", "node_count", "id"),
)
NODE_POOL_INFO = info_task(
    (CLUSTER, _NAME, _ID, SHOW_SCRIPTS, *CONNECTION),
    _pools,
    node_pools=(
        "name",
        "status",
        "node_count",
        "healthy_nodes",
        "instance_types",
        "auto_scaling.min_instances",
        "auto_scaling.max_instances",
        "id",
    ),
)
NODE_INFO = info_task(
    (CLUSTER, *_NODE_FILTERS, *CONNECTION),
    _nodes,
    nodes=("instance_id", "status", "node_status", "private_ip", "instance_type", "node_pool_id", "error_message"),
)
ADDON_INFO = info_task(
    (CLUSTER, _NAME, _AVAILABLE, *CONNECTION),
    _addons,
    addons=("name", "version", "status"),
    available=("name", "version"),
)
