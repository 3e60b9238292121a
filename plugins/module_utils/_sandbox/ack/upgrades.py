"""The stand-in for ACK: versions, prechecks and upgrades. No real reply was found; fields and rules are the SDK's."""

from __future__ import annotations

import secrets

from ..world import Json, Rejected, Request
from .clusters import transition
from .kubernetes import draining
from .node_config import named_nodes, parallelism
from .repairs import reinstall
from .state import Ack, invalid, timestamp
from .versions import VERSIONS, has_cgroup_v1, metadata, parts, upgrades_from


def describe_kubernetes_version_metadata(ack: Ack, request: Request) -> list[Json]:
    query = request.query
    if not (query.get("Region") and query.get("ClusterType")):
        raise invalid("Region", "Region and ClusterType are required.")
    if version := query.get("KubernetesVersion"):
        targets = (
            {"upgradable_versions": upgrades_from(version)}
            if query.get("QueryUpgradableVersion", "").lower() == "true"
            else {}
        )
        creatable = version in ack.creatable or ack.world.settings.creatable_versions == "any"
        return [metadata(version, creatable=creatable) | targets]
    return [
        metadata(each, creatable=each in ack.creatable)
        for each in reversed(VERSIONS if query.get("Mode") == "supported" else ack.creatable)
    ]


def run_cluster_check(ack: Ack, request: Request, cluster_id: str) -> Json:
    cluster, kind = ack.cluster(cluster_id), request.body.get("type")
    if kind not in ("ClusterMigrate", "MasterUpgrade", "NodePoolUpgrade", "ClusterUpgrade"):
        raise invalid("Type", f"{kind} is no type of check.")
    if kind == "NodePoolUpgrade":
        cluster.pool(request.body.get("target", ""))
    check = {
        "check_id": f"check-{secrets.token_hex(8)}",
        "type": kind,
        "status": "Running",
        "created_at": timestamp(ack.world.wall_time()),
    }
    cluster.checks[check["check_id"]] = check
    failed = {"status": "Failed", "message": "The precheck failed, as it was told to."}
    outcome = failed if ack.world.suffers("task_failed") else {"status": "Succeeded", "message": "task succeed"}
    old_nodes = any(has_cgroup_v1(node["image_id"]) for node in cluster.nodes)
    if kind == "ClusterUpgrade" and old_nodes and parts(cluster.record["current_version"])[:2] == (1, 34):  # [docs]
        outcome = {"status": "Failed", "message": "Kubernetes 1.35 needs cgroup v2 on every node."}
    ack.world.later(ack.world.settings.operation_seconds, lambda: check.update(outcome))
    return {"check_id": check["check_id"], "request_id": secrets.token_hex(16)}


def get_cluster_check(ack: Ack, _request: Request, cluster_id: str, check_id: str) -> Json:
    if check_id not in ack.cluster(cluster_id).checks:
        raise Rejected(404, "Sandbox.CheckNotFound", f"Check {check_id} was not found.")
    return ack.cluster(cluster_id).checks[check_id]


def upgrade_cluster(ack: Ack, request: Request, cluster_id: str) -> Json:
    cluster, version = ack.writable(cluster_id), request.body.get("next_version")
    if version not in upgrades_from(cluster.record["current_version"]):
        raise invalid("NextVersion", f"There is no upgrade from {cluster.record['current_version']} to {version}.")
    if not request.body.get("master_only"):  # false unless told [terraform]
        for pool in cluster.pools.values():
            pool.record["node_components"][0]["version"] = version
    return transition(ack, cluster, "cluster_upgrade", "upgrading", {"current_version": version})


def upgrade_cluster_nodepool(ack: Ack, request: Request, cluster_id: str, pool_id: str) -> Json:
    cluster, pool = ack.writable_pool(cluster_id, pool_id)
    body, kubelet = request.body, pool.record["node_components"][0]
    version = body.get("kubernetes_version", kubelet["version"])
    if not parts(kubelet["version"]) <= parts(version) <= parts(cluster.record["current_version"]):  # [docs]
        raise invalid("KubernetesVersion", "Nodes go no lower than they are, and no higher than the control plane.")
    templates = {
        "image_id": pool.record["scaling_group"]["image_id"],
        "runtime_version": pool.record["kubernetes_config"]["runtime_version"],
        "runtime_type": pool.record["kubernetes_config"]["runtime"],
    }
    if any(body.get(name, value) != value for name, value in templates.items()):  # [terraform]
        raise Rejected(400, "Sandbox.TemplateFirst", "Set the image and the runtime on the pool first.")
    nodes = named_nodes(pool, body)
    longer, pauses = _pace(ack, body, len(nodes))
    fault = ack.world.suffers("node_not_ready")

    def succeed() -> None:
        pool.state = "active"
        if len(nodes) == len(pool.nodes) or ack.world.settings.partial_upgrade_shows or not body.get("node_names"):
            pool.record["node_components"][0]["version"] = version
        for index, node in enumerate(nodes if body.get("use_replace") else ()):
            reinstall(ack, pool, node, ready=not (fault and index < fault.nodes))

    begin, fail = pool.enter("updating"), pool.enter("active")
    pods = draining(ack, cluster, nodes if body.get("use_replace") else (), returns=True)
    reply = ack.start(cluster, "nodepool_upgrade", begin, succeed, fail, longer=longer, pauses=pauses, drain=pods)
    return {"task_id": reply["task_id"], "RequestId": reply["request_id"]}


def _pace(ack: Ack, body: Json, nodes: int) -> tuple[float, list[float]]:
    """The seconds that an upgrade takes after its first batch, and those of each of its pauses."""
    policy = body.get("rolling_policy") or {}
    pause, interval = policy.get("pause_policy", "NotPause"), policy.get("batch_interval") or 0
    if pause not in ("NotPause", "FirstBatch", "EveryBatch") or not (interval == 0 or 5 <= interval <= 120):
        raise invalid("RollingPolicy", "The pause policy is unknown, or the interval is not 0 or 5 to 120 minutes.")
    gaps, size, most = -1, 1, parallelism(body)
    while nodes > 0:  # batches grow 1, 2, 4 and so on [docs]
        gaps, nodes, size = gaps + 1, nodes - size, min(size * 2, most)
    gaps, settings = max(gaps, 0), ack.world.settings
    working = gaps * settings.operation_seconds
    if pause == "NotPause":
        return working + gaps * interval * 60, []
    return working, (gaps if pause == "EveryBatch" else min(gaps, 1)) * [settings.resume_seconds]
