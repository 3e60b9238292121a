"""A task is green only if the nodes that it added are Ready."""

import pytest

from support.ack import NEW_TYPE, POOL, REPLACE, machines, sent, when
from support.samples import AUTOSCALED, CLUSTER, GENERAL, without

QUICK = {"wait_timeout": 60}
OWN_PLUGIN = {"cluster_spec": "ack.pro.small", "addons": [{"name": "kube-flannel-ds", "disabled": True}]}
PATTERNS = [{"instance_family_level": "EnterpriseLevel", "cores": 4}]


@pytest.mark.parametrize("size", [{"desired_size": 2}, {"initial_size": 2}, AUTOSCALED], ids=str)
def test_a_new_pool_whose_node_never_becomes_ready_fails_and_so_does_a_rerun(prod, size):
    prod.inject("node_not_ready")
    result = prod.failed("ack_node_pool", POOL, size, QUICK, saying="only 1 of 2 nodes are Ready")
    assert machines(prod.pool())[0] in result["msg"]
    assert result["node_pool"]["offline_nodes"] == 1
    assert not prod.failed("ack_node_pool", POOL, size, QUICK, saying=machines(prod.pool())[0]).writes
    prod.tamper(cluster="prod", node_pool="general", not_ready=0)
    assert not prod.ok("ack_node_pool", POOL, size).warned


def test_machines_that_count_as_healthy_and_never_join_fail_the_role_and_the_doctor(prod):
    stack = {"cluster": {"name": "prod"}, "node_pools": [without(POOL, "cluster") | {"desired_size": 4}], **QUICK}
    stack["node_pools"][0]["security_group_ids"] = ["sg-own"]
    prod.inject("node_unregistered", nodes=4)
    for _run in range(2):
        result = prod.failed("ack_stack", stack, saying=["4 nodes have not joined", "6443"])
        assert result["node_pools"][0]["healthy_nodes"] == 4
    doctor = prod.ok("ack_doctor")
    assert [check["name"] for check in doctor["checks"] if check["status"] == "failed"] == ["nodes are Ready"]


def test_nodes_that_take_their_time_are_waited_for_also_by_a_rerun(prod):
    prod.settings.ready_seconds = 120
    assert not prod.changed("ack_node_pool", POOL, desired_size=2).warned
    assert {node["node_status"] for node in prod.pool().nodes} == {"Ready"}
    prod.failed("ack_node_pool", POOL, QUICK, desired_size=3, saying="NotReady")
    assert not prod.ok("ack_node_pool", POOL, desired_size=3).warned


@pytest.mark.parametrize("change", [{"desired_size": 3}, {"desired_size": 2, "tags": {"a": "b"}}], ids=str)
def test_a_pool_that_is_short_of_ready_nodes_is_changed_and_fails_as_its_rerun_does(prod, change):
    prod.changed("ack_node_pool", POOL, desired_size=2)
    prod.tamper(cluster="prod", node_pool="general", not_ready=1)
    down = machines(prod.pool())[0]
    assert down in prod.changed("ack_node_pool", POOL, change, check=True).warned
    runs = [prod.failed("ack_node_pool", POOL, change, QUICK, saying=[down, "ack_nodes"]) for _run in range(2)]
    assert [run.writes for run in runs] == [["ModifyClusterNodePool"], []]


def test_a_task_that_declares_no_size_only_reports_an_old_fault(prod):
    prod.changed("ack_node_pool", POOL, desired_size=2)
    prod.tamper(cluster="prod", node_pool="general", not_ready=1)
    assert machines(prod.pool())[0] in prod.converge("ack_node_pool", GENERAL, tags={"a": "b"}).warned


def test_growth_names_the_new_node_that_is_not_ready(prod):
    prod.changed("ack_node_pool", POOL, desired_size=2)
    prod.inject("node_not_ready")
    result = prod.failed("ack_node_pool", POOL, QUICK, desired_size=3, saying="NotReady")
    assert machines(prod.pool())[2] in result["msg"]


def test_a_failed_node_does_not_hold_up_the_rest_of_a_stack(prod):
    prod.inject("node_failed")
    prod.failed("ack_node_pool", POOL, desired_size=3, saying="2 of 3")
    stack = {"cluster": CLUSTER, "node_pools": [POOL | {"desired_size": 3}], "addons": [{"name": "logtail-ds"}]}
    prod.failed("ack_stack", stack, saying="only 2 of 3 nodes are Ready")
    assert "logtail-ds" in prod.cluster().addons


def test_an_attached_machine_must_become_ready(prod):
    prod.changed("ack_node_pool", POOL)
    prod.inject("node_not_ready")
    attach = {"cluster": "prod", "node_pool": "general", "instance_ids": ["i-own"], "reinstall": True}
    for _run in range(2):
        prod.failed("ack_nodes", attach, QUICK, saying=["i-own (", ") is NotReady"])


def test_a_switch_between_types_and_patterns_leaves_the_pool_with_one_of_them(prod):
    prod.changed("ack_node_pool", POOL)
    assert not prod.converge("ack_node_pool", GENERAL, instance_patterns=PATTERNS).warned
    assert prod.pool().record["scaling_group"]["instance_types"] == []
    prod.converge("ack_node_pool", GENERAL, NEW_TYPE)
    assert prod.pool().record["scaling_group"]["instance_patterns"] == []


def test_a_replacement_carries_the_components_of_the_nodes(prod):
    prod.changed("ack_node_pool", POOL, desired_size=1)
    driver = {"name": "nvidia-driver", "version": "535.161.07"}
    prod.pool().record["node_components"].append(driver)
    result = prod.changed("ack_node_pool_replace", REPLACE)
    assert result.sent("CreateClusterNodePool").body["node_components"] == [driver]


def test_nodes_need_only_join_until_the_cluster_has_its_own_network_plugin(cloud):
    cloud.changed("ack_cluster", without(CLUSTER, "pod_cidr"), OWN_PLUGIN)
    cloud.inject("node_not_ready", nodes=2)
    result = cloud.converge("ack_node_pool", POOL, desired_size=2)
    assert ("no network plug-in yet" in result["plan"]["text"], result.warned) == (True, "")
    assert cloud.ok("ack_doctor")["healthy"]
    cloud.refused("ack_node_pool", POOL, system_disk_size=200, roll_nodes=True, saying="so install it first")
    cloud.tamper(cluster="prod", node_pool="general", not_ready=0)
    cloud.inject("node_not_ready")
    cloud.failed("ack_node_pool", POOL, QUICK, desired_size=3, saying="NotReady")


def test_a_kubelet_change_that_takes_every_node_down_is_not_put_down_to_a_missing_plugin(cloud):
    cloud.changed("ack_cluster", without(CLUSTER, "pod_cidr"), OWN_PLUGIN)
    cloud.changed("ack_node_pool", POOL, desired_size=2)
    cloud.tamper(cluster="prod", node_pool="general", not_ready=0)
    when(
        cloud,
        lambda: sent(cloud, "ModifyNodePoolNodeConfig"),
        lambda: cloud.tamper(cluster="prod", node_pool="general", not_ready=2),
    )
    cloud.failed("ack_node_pool", GENERAL, QUICK, kubelet_configuration={"max_pods": 64}, saying="NotReady")


def test_without_the_right_to_list_nodes_a_new_pool_is_not_green(prod):
    prod.inject("denied", "DescribeClusterNodes", count=0)
    prod.failed("ack_node_pool", POOL, desired_size=1, saying="DescribeClusterNodes")
