"""Replies as real services send them. The rig fails any test in which a task meets an unexpected exception."""

import json
import random

import pytest

from support.samples import CLUSTER, DETECTOR, GENERAL, POOL, SERVERLESS

RICH_POOL = POOL | {
    "desired_size": 2,
    "labels": {"a": "1"},
    "taints": [{"key": "k"}],
    "data_disks": [{"size": 100, "encrypted": True}],
    "management": {"enable": True, "upgrade_config": {"max_unavailable": 2}},
}
QUICKLY = {"wait_timeout": 5}
TASKS = [
    ("ack_cluster_info", {"details": True}),
    ("ack_node_pool_info", {"cluster": "prod"}),
    ("ack_node_info", {"cluster": "prod", "node_pool": "general"}),
    ("ack_addon_info", {"cluster": "prod", "available": True}),
    ("ack_kubeconfig", {"cluster": "prod"}),
    ("ack_cluster_export", {"cluster": "prod", "dest": "vars.yml"}),
    ("ack_doctor", {}),
    ("ack_cluster", CLUSTER | QUICKLY | {"tags": {"b": "2"}, "addons": [DETECTOR | {"config": {"a": 1}}]}),
    ("ack_node_pool", RICH_POOL | QUICKLY | {"labels": {"b": "2"}, "management": {"auto_repair": False}}),
    ("ack_addon", QUICKLY | {"cluster": "prod", "name": "coredns", "version": "v1.2.0"}),
    ("ack_nodes", QUICKLY | {"cluster": "prod", "node_pool": "general", "instance_ids": "i-1", "reinstall": True}),
    ("ack_cluster_upgrade", QUICKLY | {"cluster": "prod", "kubernetes_version": "1.35"}),
    ("ack_node_pool_upgrade", GENERAL | QUICKLY | {"image_id": "m-2", "runtime_version": "2.1.0", "reinstall": True}),
    (
        "ack_node_pool_replace",
        GENERAL | QUICKLY | {"overrides": {"tee_enable": True}, "force": True, "delete_instances": True},
    ),
    ("ack_cluster", CLUSTER | QUICKLY | {"state": "absent", "force": True}),
]


@pytest.fixture
def built(prod):
    prod.changed("ack_node_pool", RICH_POOL)
    return prod


def rewritten(value, rewrite):
    if isinstance(value, dict):
        return rewrite({key: rewritten(item, rewrite) for key, item in value.items()})
    return rewrite([rewritten(item, rewrite) for item in value] if isinstance(value, list) else value)


HARMLESS = {
    "numbers and booleans as text": lambda value: json.dumps(value) if isinstance(value, (bool, int)) else value,
    "unknown fields": lambda value: value | {"novel": None} if isinstance(value, dict) else value,
    "null for empty": lambda value: None if value in ("", []) else value,
    "empty fields left out": lambda value: (
        {key: item for key, item in value.items() if item not in ("", [], False, None)}
        if isinstance(value, dict)
        else value
    ),
}


@pytest.mark.parametrize("form", HARMLESS)
def test_another_form_of_the_same_facts_changes_no_verdict(built, form):
    built.clouds.distort = lambda _action, document: rewritten(document, HARMLESS[form])
    built.ok("ack_cluster", CLUSTER, addons=[DETECTOR])
    built.ok("ack_node_pool", RICH_POOL)
    built.converge("ack_node_pool", RICH_POOL, management={"auto_repair": False}, data_disks=[{"size": 200}])


@pytest.mark.parametrize("seed", range(12))
def test_no_damaged_reply_gives_a_traceback(new_rig, seed):
    rig, dice = new_rig(), random.Random(seed)
    rig.changed("ack_stack", cluster=CLUSTER, addons=[DETECTOR], node_pools=[RICH_POOL])

    def damage(value):
        if dice.random() > 0.01 * (1 + seed % 6):
            return value
        if isinstance(value, dict) and dice.random() < 0.5:
            return {key: item for key, item in value.items() if dice.random() < 0.5}
        return dice.choice([None, "", "text", 7, [], {}, [None], [value]])

    rig.clouds.distort = lambda _action, document: rewritten(document, damage)
    for module, options in TASKS:
        for check in (True, True, False):
            result = rig.run(module, options, check=check)
            assert not result.get("failed") or result["msg"]


def test_a_half_built_cluster_and_pool_can_be_listed_and_deleted(built):
    def bare(action, document):
        if action == "DescribeClusterNodePools":
            pools = document["nodepools"]
            return {"nodepools": [{"nodepool_info": pool["nodepool_info"], "status": None} for pool in pools]}
        if action == "DescribeClusterDetail":
            return {"cluster_id": document["cluster_id"], "name": document["name"], "master_url": "", "tags": None}
        return document

    built.clouds.distort = bare
    assert [pool["name"] for pool in built.ok("ack_node_pool_info", cluster="prod")["node_pools"]] == ["general"]
    assert built.ok("ack_cluster_info", name="prod", details=True)["clusters"][0]["status"] is None
    built.converge("ack_node_pool", GENERAL, state="absent", force=True)
    built.converge("ack_cluster", name="prod", state="absent", force=True)


def test_an_old_serverless_cluster_reads_as_serverless(cloud):
    cloud.changed("ack_cluster", SERVERLESS, kubernetes_version="1.34")
    cloud.tamper(
        cluster="jobs", fields={"cluster_type": "Ask", "profile": "ask.v2", "current_version": "v1.34.1-aliyun.1"}
    )
    cloud.ok(
        "ack_cluster", SERVERLESS, kubernetes_version="1.34", cluster_spec="ack.standard", service_cidr="172.19.0.0/20"
    )


def test_a_task_may_read_failed_as_well_as_fail(prod):
    prod.clouds.distort = lambda _action, document: rewritten(
        document, lambda value: "failed" if value == "fail" else value
    )
    prod.inject("partial_stock")
    prod.failed("ack_node_pool", POOL, desired_size=2, saying="InstanceTypeNoStock")


def test_a_reply_without_a_listing_is_not_read_as_no_clusters(built):
    built.clouds.distort = lambda _action, _document: {"RequestId": "r-1"}
    built.refused("ack_cluster", name="prod", state="absent", saying="holds no result")
