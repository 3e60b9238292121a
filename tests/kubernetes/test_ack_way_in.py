"""ACK hands out a client certificate for an API server behind TLS. The sandbox's own has a token and plain HTTP."""

import json

import pytest
import yaml

from support.kubernetes import RealCluster
from support.rolls import BIGGER, ROLL, pool_of, types_of
from support.samples import CLUSTER

WEB = "/apis/apps/v1/namespaces/default/replicasets"


@pytest.fixture
def real(cloud, plane):
    """It has the nodes of the sandbox's ACK pool, and ACK's kubeconfig leads to it."""
    cloud.changed("ack_cluster", CLUSTER)
    pool_of(cloud, 1)
    cluster, registered = RealCluster(cloud, plane), set()

    def register():
        for node in (node for node in cloud.pool().nodes if node["instance_id"] not in registered):
            registered.add(node["instance_id"])
            spec = {"providerID": f"cn-hangzhou.{node['instance_id']}"}
            status = {"conditions": [{"type": "Ready", "status": "True"}]}
            cluster.request(
                "POST", "/api/v1/nodes", {"metadata": {"name": node["node_name"]}, "spec": spec, "status": status}
            )

    register()
    cloud.clouds.observe = register
    cloud.clouds.distort = lambda _action, reply: (
        reply | {"config": yaml.safe_dump(cluster.kubeconfig)} if "config" in reply else reply
    )
    return cluster


def test_a_roll_is_green_only_once_the_real_api_server_shows_the_replicas_back(cloud, real):
    def report(ready):
        real.request("PATCH", f"{WEB}/web/status", {"status": {"replicas": 1, "readyReplicas": ready}})

    labels, pod = {"app": "web"}, {"containers": [{"name": "main", "image": "none"}]}
    spec = {
        "replicas": 1,
        "selector": {"matchLabels": labels},
        "template": {"metadata": {"labels": labels}, "spec": pod},
    }
    real.request("DELETE", WEB)
    real.request("POST", WEB, {"metadata": {"name": "web"}, "spec": spec})
    report(1)
    real.name = lambda _machine: cloud.pool().nodes[0]["node_name"]
    real.add_pod("web-a", "the old node")
    register = cloud.clouds.observe
    cloud.clouds.observe = lambda: (register(), cloud.ack.drained and report(0))
    edit = {"cluster": "prod", "name": "general"} | BIGGER | ROLL

    stopped = cloud.failed("ack_node_pool", edit, saying="ReplicaSet default/web has 0 of 1")

    cloud.clouds.observe = register
    report(1)
    finished = cloud.changed("ack_node_pool", edit)
    assert (types_of(cloud), finished.get("not_checked")) == ({"ecs.g7.2xlarge": 1}, None)
    assert real.kubeconfig["users"][0]["user"]["client-key-data"][:60] not in json.dumps([stopped, finished])
