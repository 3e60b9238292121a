"""One node pool at a time."""

import base64
import copy
import json

import pytest

from support.samples import AUTOSCALED, CLUSTER, GENERAL, PASSWORD, POOL, SERVERLESS

SPEC_PAGE_EXAMPLE = {
    "cluster": "prod",
    "name": "test",
    "tee_enable": True,
    "cpu_policy": "static",
    "runtime": "containerd",
    "cms_enabled": True,
    "user_data": "echo 'hello'",
    "node_name_mode": "customized,aliyun.com,5,test",
    "runtime_version": "1.4.8",
    "unschedulable": False,
    "count": 1,
    "management": {
        "upgrade_config": {"auto_upgrade": True, "surge": 1, "max_unavailable": 1},
        "auto_repair": True,
        "enable": True,
    },
    "spot_instance_remedy": True,
    "platform": "AliyunLinux",
    "system_disk_size": 120,
    "instance_charge_type": "PostPaid",
    "system_disk_performance_level": "PL1",
    "image_id": "aliyun_2_1903_x64_20G_alibase_20210726.vhd",
    "instance_types": ["ecs.ebmhfc6.20xlarge"],
    "login_password": PASSWORD,
    "multi_az_policy": "BALANCE",
    "vswitch_ids": ["vsw-1"],
    "system_disk_category": "cloud_essd",
    "internet_max_bandwidth_out": 0,
}
TAINT = {"key": "dedicated", "value": "web", "effect": "NoSchedule"}


def test_the_example_of_the_vendors_page_is_created_once(prod):
    result = prod.converge("ack_node_pool", SPEC_PAGE_EXAMPLE)
    assert result.writes == ["CreateClusterNodePool"]
    assert (result["node_pool"]["status"], result["node_pool"]["node_count"]) == ("active", 1)


@pytest.mark.parametrize("size", [{"desired_size": 3}, AUTOSCALED])
def test_adding_a_label_changes_nothing_else(prod, size):
    prod.changed("ack_node_pool", POOL, size)
    expected, nodes = copy.deepcopy(prod.pool().record), list(prod.pool().nodes)
    result = prod.converge("ack_node_pool", GENERAL, labels={"team": "web"})
    expected["kubernetes_config"]["labels"] = [{"key": "team", "value": "web"}]
    assert (prod.pool().record, prod.pool().nodes) == (expected, nodes)
    assert result["diff"] == {"before": {"labels": {}}, "after": {"labels": {"team": "web"}}}


def test_the_size_and_the_user_data_change_alone(prod):
    before = prod.changed("ack_node_pool", POOL, desired_size=1, user_data="a", cms_enabled=True, taints=[TAINT])
    prod.converge("ack_node_pool", GENERAL, desired_size=2)
    after = prod.converge("ack_node_pool", GENERAL, user_data="b", show_scripts=True)
    grown = {"desired_size": 2, "node_count": 2, "healthy_nodes": 2}
    assert after["node_pool"] == before["node_pool"] | grown | {"user_data": "b"}


def test_turning_autoscaling_off_keeps_the_nodes(prod):
    prod.changed("ack_node_pool", POOL, AUTOSCALED)
    prod.tamper(cluster="prod", node_pool="general", nodes=6)
    prod.converge("ack_node_pool", GENERAL, auto_scaling={"enable": False})
    assert (prod.pool().record["auto_scaling"]["enable"], len(prod.pool().nodes)) == (False, 6)


def test_sizes_from_three_to_none_and_back(prod):
    prod.converge("ack_node_pool", POOL, desired_size=3)
    assert prod.converge("ack_node_pool", GENERAL, desired_size=1, force=True)["plan"]["nodes_removed"] == 2
    assert prod.converge("ack_node_pool", GENERAL, desired_size=0, force=True).writes == ["RemoveNodePoolNodes"]
    prod.ok("ack_node_pool", GENERAL, check=True)
    prod.ok("ack_node_pool", GENERAL)
    prod.converge("ack_node_pool", GENERAL, desired_size=2)
    assert len(prod.pool().nodes) == 2


def test_the_autoscaler_is_not_fought(prod):
    prod.changed("ack_node_pool", POOL, AUTOSCALED)
    prod.tamper(cluster="prod", node_pool="general", nodes=7)
    prod.ok("ack_node_pool", POOL, AUTOSCALED)
    prod.refused("ack_node_pool", GENERAL, desired_size=3, saying="while autoscaling is on")
    prod.converge("ack_node_pool", GENERAL, desired_size=3, auto_scaling={"enable": False}, force=True)
    assert len(prod.pool().nodes) == 3


def test_an_immutable_field_stops_the_label_beside_it(prod):
    prod.changed("ack_node_pool", POOL, security_group_ids=["sg-1"])
    saying = ["security_group_ids", '["sg-1"]', '["sg-2"]', "ack_replace_pool"]
    prod.refused("ack_node_pool", GENERAL, security_group_ids=["sg-2"], labels={"a": "b"}, saying=saying)


def test_a_script_is_encoded_once_and_a_password_is_set_once(prod):
    script = "#!/bin/sh\necho '你好，世界'\n"
    wanted = POOL | {"user_data": script, "login_password": PASSWORD}
    result = prod.converge("ack_node_pool", wanted)
    assert base64.b64decode(prod.pool().record["kubernetes_config"]["user_data"]).decode() == script
    assert result["unverified"] == ["login_password"]
    again = prod.changed("ack_node_pool", wanted, update_password="always")
    assert again.sent("ModifyClusterNodePool").body == {"scaling_group": {"login_password": PASSWORD}}
    assert PASSWORD not in json.dumps([result, again])


def test_labels_taints_and_tags_are_left_alone_removed_or_cleared(prod):
    def held():
        record = prod.pool().record
        lists = (record["kubernetes_config"]["labels"], record["scaling_group"]["tags"])
        return [[each["key"] for each in pairs] for pairs in lists] + [record["kubernetes_config"]["taints"]]

    taints = [TAINT, TAINT | {"effect": "NoExecute"}]
    prod.changed("ack_node_pool", POOL, labels={"a": "1", "b": "2"}, taints=taints, tags={"u": "1", "v": "2"})
    prod.pool().record["scaling_group"]["tags"].insert(0, {"key": "ack.aliyun.com", "value": "c1"})
    prod.ok("ack_node_pool", GENERAL)
    prod.ok("ack_node_pool", GENERAL, taints=taints[::-1], labels={"b": 2, "a": 1})
    prod.ok("ack_node_pool", GENERAL, labels={}, taints=[], purge_labels=False, purge_taints=False)
    prod.converge("ack_node_pool", GENERAL, labels={"a": "1"}, taints=taints[1:], tags={"u": "1"})
    assert held() == [["a"], ["ack.aliyun.com", "u"], taints[1:]]
    prod.converge("ack_node_pool", GENERAL, labels={}, taints=[], tags={})
    assert held() == [[], ["ack.aliyun.com"], []]


def test_the_result_says_what_existing_nodes_keep(prod):
    prod.changed("ack_node_pool", POOL, desired_size=2)
    kept = prod.converge("ack_node_pool", GENERAL, labels={"a": "1"}, update_nodes=False)
    assert kept["existing_nodes_keep"] == ["labels"]
    pushed = prod.converge("ack_node_pool", GENERAL, labels={"a": "2"}, update_nodes=True)
    assert (pushed["existing_nodes_keep"], pushed.sent("ModifyClusterNodePool").body["update_nodes"]) == ([], True)
    assert prod.converge("ack_node_pool", GENERAL, image_id="m-2", update_nodes=True)["existing_nodes_keep"] == [
        "image_id"
    ]


def test_a_block_is_sent_whole_with_the_fields_that_we_do_not_know(prod):
    prod.changed("ack_node_pool", POOL, management={"enable": True, "upgrade_config": {"max_unavailable": 3}})
    prod.tamper(cluster="prod", node_pool="general", fields={"management": {"auto_vul_fix": True}})
    prod.converge("ack_node_pool", GENERAL, management={"auto_repair": False})
    management = prod.pool().record["management"]
    assert (management["auto_vul_fix"], management["upgrade_config"]["max_unavailable"]) == (True, 3)


def test_the_order_of_a_priority_list_counts(prod):
    prod.changed("ack_node_pool", POOL, instance_types=["ecs.a", "ecs.b"])
    prod.converge("ack_node_pool", GENERAL, instance_types=["ecs.b", "ecs.a"])


def test_deletion_needs_consent_and_turns_autoscaling_off_first(prod):
    prod.changed("ack_node_pool", POOL, AUTOSCALED)
    prod.refused("ack_node_pool", GENERAL, state="absent", saying=["2 nodes", "force: true"])
    result = prod.converge("ack_node_pool", GENERAL, state="absent", force=True)
    assert (result.writes, prod.pools()) == (["ModifyClusterNodePool", "DeleteClusterNodepool"], {})
    prod.changed("ack_cluster", name="prod", state="absent")
    prod.ok("ack_node_pool", GENERAL, state="absent")


def test_the_lack_of_consent_is_sent_too(prod):
    prod.changed("ack_node_pool", POOL, desired_size=0)
    result = prod.converge("ack_node_pool", GENERAL, state="absent")
    assert result.sent("DeleteClusterNodepool").query == {"force": "false"}


def test_an_id_renames_and_never_creates(prod):
    pool_id = prod.changed("ack_node_pool", POOL)["node_pool"]["id"]
    prod.converge("ack_node_pool", cluster=prod.cluster().id, id=pool_id, name="web")
    assert list(prod.pools()) == ["web"]
    prod.refused("ack_node_pool", POOL, id="np-none", saying="is no pool of this cluster")


def test_options_without_effect_are_in_the_plan_and_listed(prod):
    idle = {"zone_ids": ["cn-hangzhou-i"], "period": 1, "instance_charge_type": "PostPaid"}
    result = prod.converge("ack_node_pool", POOL, idle)
    assert result["unverified"] == ["zone_ids", "period"]
    assert "zone_ids is not sent" in result["plan"]["text"]
    assert "period has no effect unless instance_charge_type is PrePaid" in result["plan"]["text"]


def test_a_pool_needs_a_managed_cluster(cloud):
    cloud.refused("ack_node_pool", POOL, saying="'prod' was not found in cn-hangzhou")
    cloud.changed("ack_cluster", SERVERLESS)
    cloud.refused("ack_node_pool", POOL, cluster="jobs", saying="cannot hold node pools")


def test_a_managed_pool_needs_the_problem_detector(cloud):
    cloud.changed("ack_cluster", CLUSTER)
    cloud.refused("ack_node_pool", POOL, management={"enable": True}, saying="ack-node-problem-detector")


@pytest.mark.parametrize(
    ("options", "saying"),
    [
        (
            {"instance_types": None},
            "as the cluster has no pool of that name: instance_types",
        ),
        ({"system_disk_size": 19}, "system_disk_size: 19 is not allowed. It must be a whole number from 20 to 2048"),
        ({"desired_size": -1}, "desired_size: -1 is not allowed"),
        ({"desired_size": 1, "count": 2}, "disagree"),
        ({"key_pair": "ops", "login_password": PASSWORD}, "mutually exclusive"),
        ({"login_password": "test****"}, "three of upper case"),
        ({"instance_charge_type": "PrePaid"}, "period is required"),
        ({"instance_charge_type": "PrePaid", "period": 5, "period_unit": "Week"}, "one of: 1, 2, 3, 4"),
        ({"auto_scaling": {"enable": True}}, "max_instances is required"),
        ({"auto_scaling": {"enable": True, "min_instances": 5, "max_instances": 2}}, "at most max_instances, 2"),
        ({"taints": [TAINT, TAINT]}, "same key and effect"),
        ({"labels": {"a b": "c"}}, "'a b' is not allowed"),
        ({"multi_az_policy": "random"}, "one of: PRIORITY, COST_OPTIMIZED, BALANCE"),
        ({"desired_sise": 1}, "Did you mean desired_size?"),
    ],
)
def test_a_pool_that_cannot_be_made_is_refused(prod, options, saying):
    prod.refused("ack_node_pool", POOL, options, saying=saying)
