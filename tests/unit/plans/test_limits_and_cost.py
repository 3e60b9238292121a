"""Limits, the monthly cost and preflight, as a task's user meets them."""

import pytest

from support.samples import AUTOSCALED, CLUSTER, GENERAL, MACHINES, POOL

G7, G8 = "ecs.g7.xlarge", "ecs.g8i.large"
DISK = {"system_disk_category": "cloud_essd", "system_disk_size": 120}
FOUR = POOL | DISK | {"desired_size": 4}
GONE = {"state": "absent", "force": True}
REPLACE = GENERAL | {"overrides": {"instance_types": [G8]}, "force": True, "delete_instances": True}
TEARDOWN = {"cluster": {"name": "prod"}, "node_pools": [{"name": "general"}], **GONE}


@pytest.fixture
def four(prod):
    """With its disk a g7 costs 730 a month, and a g8 twice that."""
    prod.tamper(instance_type=G7, hourly_price=0.88)
    prod.tamper(instance_type=G8, hourly_price=1.88)
    prod.changed("ack_node_pool", FOUR)
    return prod


@pytest.mark.parametrize(
    ("module", "options", "added", "removed", "cost"),
    [
        ("ack_node_pool", FOUR | {"desired_size": 6}, 2, 0, 1460),
        ("ack_node_pool", FOUR | {"desired_size": 1, "force": True}, 0, 3, -2190),
        ("ack_node_pool", GENERAL | GONE, 0, 4, -2920),
        (
            "ack_node_pool",
            GENERAL | {"auto_scaling": {"enable": True, "min_instances": 0, "max_instances": 3}, "force": True},
            0,
            1,
            -730,
        ),
        (
            "ack_node_pool_set",
            {"cluster": "prod", "pools": [FOUR | {"name": "b"}], "purge": True, "force": True},
            4,
            4,
            0,
        ),
        ("ack_node_pool_replace", REPLACE, 4, 4, 2920),
        ("ack_node_pool_replace", REPLACE | {"delete_instances": False}, 4, 4, 5840),
        ("ack_cluster", {"name": "prod", **GONE}, 0, 4, -2920),
        ("ack_stack", TEARDOWN, 0, 4, -2920),
    ],
)
def test_every_route_counts(four, module, options, added, removed, cost):
    plan = four.changed(module, options, check=True)["plan"]
    assert (plan["nodes_added"], plan["nodes_removed"]) == (added, removed)
    assert (plan["monthly_cost"]["change"], plan["monthly_cost"]["currency"]) == (cost, "CNY")
    limits = {"nodes_added": added, "nodes_removed": removed, "monthly_cost": cost}
    for name in (name for name, value in limits.items() if value > 0):
        four.refused(module, options, limits={name: limits[name] - 1}, saying=f"limits: {name} is")
    four.converge(module, options, limits=limits | {"monthly_cost": max(0, cost)})


def test_a_machine_that_is_kept_or_attached_is_counted_and_moves_no_money(four):
    machine = {"cluster": "prod", "node_pool": "general", "instance_ids": [four.pool().nodes[0]["instance_id"]]}
    for options, limit in (
        ({"state": "absent", "delete_instances": False}, "nodes_removed"),
        ({"reinstall": True}, "nodes_added"),
    ):
        four.refused("ack_nodes", machine, options, limits={limit: 0}, saying=f"{limit} is 0")
        assert four.changed("ack_nodes", machine, options)["plan"]["monthly_cost"]["change"] == 0


def test_nodes_that_the_autoscaler_must_replace_count_as_added(four):
    four.changed("ack_node_pool", GENERAL, auto_scaling={"enable": True, "min_instances": 4, "max_instances": 6})
    removal = {"cluster": "prod", "node_pool": "general", "state": "absent", "delete_instances": False}
    removal["instance_ids"] = [four.pool().nodes[0]["instance_id"]]
    result = four.refused("ack_nodes", removal, limits={"nodes_added": 0}, saying="would add 1")
    assert result["plan"]["monthly_cost"]["change"] == 730


def test_the_top_of_an_autoscalers_range_counts(four):
    batch = POOL | DISK | AUTOSCALED | {"name": "batch"}
    result = four.refused("ack_node_pool", batch, limits={"monthly_cost": 2000}, saying="up to 7,300.00 CNY")
    assert result["plan"]["text"].endswith("+1,460.00 CNY a month (from +1,460.00 to +7,300.00).")


def test_a_limit_that_cannot_be_judged_refuses(four):
    four.inject("denied", "DescribePrice", count=0)
    four.refused("ack_node_pool", FOUR, desired_size=5, limits={"monthly_cost": 10**6}, saying="cannot be judged")
    four.converge("ack_node_pool", FOUR, labels={"team": "web"}, limits={"monthly_cost": 0})
    assert four.changed("ack_node_pool", FOUR, desired_size=5)["plan"]["monthly_cost"] is None
    four.inject("no_count", count=0)
    for node in four.pool().nodes:
        node["node_status"] = "Offline"
    four.refused("ack_node_pool", GENERAL, GONE, limits={"nodes_removed": 99}, saying="cannot be judged")


def test_what_was_done_before_planning_again_still_counts(four):
    def a_colleague_adds_a_node():
        if len(four.pools()) == 2 and len(four.pool().nodes) == 4:
            four.tamper(cluster="prod", node_pool="general", nodes=5)

    four.clouds.observe = a_colleague_adds_a_node
    four.failed("ack_node_pool_replace", REPLACE, limits={"nodes_added": 4}, saying="the task would add 5")
    assert len(four.pool().nodes) == 5


DOOMED = {
    "cluster": CLUSTER,
    "node_pools": [
        {"name": "a", **MACHINES, "key_pair": "opps", "desired_size": 1},
        {"name": "b", "instance_types": [G8], "vswitch_ids": ["vsw-2"], "desired_size": 1},
    ],
}
FINDINGS = [f"{G7} is sold out", "vsw-2 is in vpc-2", "key pair opps was not found", "Did you mean ops?"]


@pytest.fixture
def doomed(cloud):
    cloud.tamper(instance_type=G7, sold_out_in=["*"])
    cloud.tamper(vswitch="vsw-2", fields={"VpcId": "vpc-2"})
    cloud.tamper(key_pair="opps", absent=True)
    cloud.tamper(key_pair="ops")
    return cloud


def test_all_findings_come_at_once_and_before_the_cluster_is_bought(doomed):
    preview = doomed.changed("ack_stack", DOOMED, check=True, preflight="warn")
    assert [each for each in FINDINGS if each in preview.warned and each in preview["plan"]["text"]] == FINDINGS
    doomed.refused("ack_stack", DOOMED, saying=FINDINGS)


@pytest.mark.parametrize("off", ["off", False])
def test_preflight_off_makes_no_lookup(doomed, off):
    result = doomed.changed("ack_stack", DOOMED, check=True, preflight=off)
    assert ({call.service for call in result.calls}, result["plan"]["monthly_cost"]) == ({"cs", "sts"}, None)


def test_a_denied_lookup_stops_nothing(prod):
    for action in ("DescribeVSwitches", "DescribeAvailableResource", "DescribeUserQuota"):
        prod.inject("denied", action, count=0)
    result = prod.changed("ack_node_pool", FOUR)
    assert "not checked: vSwitches (vpc:DescribeVSwitches is denied)" in result.warned


def test_a_change_that_moves_no_node_looks_up_only_its_machines(four):
    calls = four.changed("ack_node_pool", FOUR, labels={"team": "web"}).calls
    assert {call.action for call in calls if call.service != "cs"} == {"DescribeInstances", "DescribeDisks"}


@pytest.mark.parametrize("limit", ["nodes_added", "nodes_removed", "monthly_cost"])
def test_an_empty_limit_does_not_turn_the_guard_off(four, limit):
    four.refused("ack_node_pool", FOUR | {"desired_size": 6}, limits={limit: ""}, saying=limit)
