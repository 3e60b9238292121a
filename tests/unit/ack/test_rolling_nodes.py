"""A pool's file is edited, and roll_nodes brings the running nodes to it with no loss of service."""

from collections import Counter

import pytest

from support.rolls import BIGGER, NEW_IMAGE, ROLL, Watch, ids, pool_of, types_of
from support.samples import CLUSTER, GENERAL, MACHINES, POOL, without

OLD, NEW = MACHINES["instance_types"][0], BIGGER["instance_types"][0]
SCALED = {"auto_scaling": {"enable": True, "min_instances": 3, "max_instances": 3}}
SUBSCRIPTION = {"instance_charge_type": "PrePaid", "period": 1, "period_unit": "Month"}


@pytest.fixture
def rig(new_rig):
    cloud = new_rig()
    cloud.changed("ack_cluster", CLUSTER)
    cloud.settings.operation_seconds = 10
    return cloud


def test_each_new_node_is_ready_before_an_old_one_is_drained(prod):
    declared, old = pool_of(prod, 3), ids(prod)
    prod.settings.ready_seconds, watch = 40, Watch(prod)
    result = prod.converge("ack_node_pool", declared, BIGGER, ROLL)
    assert (watch.fewest_ready, watch.most_nodes, watch.bought) == (3, 4, 3)
    assert (types_of(prod), result["outdated_nodes"], result["existing_nodes_keep"]) == ({NEW: 3}, [], [])
    assert sorted(prod.ack.drained) == sorted(prod.ack.released) == sorted(old)
    assert all(machine in result["plan"]["text"] for machine in old)
    assert prod.pool().record["scaling_group"]["tags"] == []


def test_nodes_that_an_earlier_edit_left_behind_are_rolled_and_priced(rig):
    declared = pool_of(rig, 2) | BIGGER
    rig.changed("ack_node_pool", declared)
    rig.refused("ack_node_pool", declared, ROLL, limits={"monthly_cost": 1}, saying="limits: monthly_cost is 1.00")
    rig.refused("ack_node_pool", declared, ROLL, limits={"nodes_removed": 1}, saying="would remove 2")
    rig.converge("ack_node_pool", declared, ROLL, limits={"nodes_added": 2, "nodes_removed": 2})
    assert types_of(rig) == {NEW: 2}


@pytest.mark.parametrize(
    ("rollout", "fewest", "most"),
    [({"max_surge": "50%"}, 6, 9), ({"max_surge": 0}, 5, 6), ({"max_surge": 1, "max_unavailable": 2}, 4, 7)],
)
def test_the_budget_holds_with_nodes_of_unequal_speed(rig, rollout, fewest, most):
    declared = pool_of(rig, 6)
    rig.settings.ready_seconds, rig.settings.node_time_spread, watch = 60, 0.9, Watch(rig)
    rig.converge("ack_node_pool", declared, BIGGER, ROLL, rollout=rollout)
    assert (watch.fewest_ready, watch.most_nodes, watch.bought, types_of(rig)) == (fewest, most, 6, {NEW: 6})


def test_a_canary_takes_so_many_nodes_in_each_run(rig):
    declared = pool_of(rig, 3) | BIGGER | ROLL | {"rollout": {"max_nodes": 1, "max_surge": 3}}
    assert len(rig.changed("ack_node_pool", declared)["outdated_nodes"]) == 2
    assert types_of(rig) == {OLD: 2, NEW: 1}
    rig.changed("ack_node_pool", declared)
    assert types_of(rig) == {OLD: 1, NEW: 2}


def test_a_larger_size_in_the_same_edit_buys_each_node_once(rig):
    declared, watch = pool_of(rig, 2), Watch(rig)
    rig.converge("ack_node_pool", declared, BIGGER, ROLL, desired_size=4)
    assert (types_of(rig), watch.bought) == ({NEW: 4}, 4)


def test_a_smaller_size_still_needs_force_and_takes_outdated_nodes(rig):
    declared = pool_of(rig, 3) | BIGGER | ROLL
    rig.changed("ack_node_pool", declared, rollout={"max_nodes": 1})
    watch = Watch(rig)
    rig.refused("ack_node_pool", declared, desired_size=2, saying="This drains and releases 1 node")
    rig.converge("ack_node_pool", declared, desired_size=2, force=True)
    assert (types_of(rig), watch.bought) == ({NEW: 2}, 1)


@pytest.mark.parametrize("rollout", [{}, {"max_surge": 0}])
def test_an_autoscaled_pool_gets_its_own_limits_back(rig, rollout):
    rig.changed("ack_node_pool", POOL, SCALED)
    watch = Watch(rig)
    rig.converge("ack_node_pool", POOL, BIGGER, ROLL, rollout=rollout)
    assert (types_of(rig), watch.bought, watch.fewest_ready) == ({NEW: 3}, 3, 2 if rollout else 3)
    assert SCALED["auto_scaling"].items() <= rig.pool().record["auto_scaling"].items()


def test_nodes_that_others_add_meanwhile_stay(rig):
    declared, watch = without(pool_of(rig, 3), "desired_size"), Watch(rig)
    watch.once(lambda: watch.bought == 2, lambda: rig.tamper(cluster="prod", node_pool="general", nodes=6))
    assert "someone changed its size" in rig.changed("ack_node_pool", declared, BIGGER, ROLL).warned
    assert types_of(rig) == {NEW: 5}


@pytest.mark.parametrize(("policy", "surge"), [({}, 1), ({"multi_az_policy": "BALANCE"}, 1), ({}, 3)])
def test_zones_stay_balanced(rig, policy, surge):
    declared = pool_of(rig, 6, vswitch_ids=["vsw-1", "vsw-2", "vsw-3"], **policy)
    rig.converge("ack_node_pool", declared, BIGGER, ROLL, rollout={"max_surge": surge})
    assert rig.pool().record["scaling_group"]["multi_az_policy"] == policy.get("multi_az_policy", "PRIORITY")
    assert list(Counter(rig.pool().zones[machine] for machine in ids(rig)).values()) == [2, 2, 2]


@pytest.mark.parametrize("after_purchases", [1, 2, 3])
def test_a_spot_node_that_vanishes_is_not_replaced_twice(rig, after_purchases):
    declared, watch = pool_of(rig, 3, spot_strategy="SpotAsPriceGo"), Watch(rig)
    rig.settings.ready_seconds = 30
    reclaim = {"cluster": "prod", "node_pool": "general", "reclaimed": 1}
    watch.once(lambda: watch.bought == after_purchases, lambda: rig.tamper(**reclaim))
    rig.changed("ack_node_pool", declared, BIGGER, ROLL)
    rig.wait()
    rig.ok("ack_node_pool", declared, BIGGER, ROLL)
    assert types_of(rig) == {NEW: 3}
    assert watch.bought <= 3 + (after_purchases == 3)  # ESS itself buys for the last one


def test_a_sold_out_type_stops_the_roll_and_leaves_no_order_open(rig):
    declared, old = pool_of(rig, 2) | BIGGER | ROLL | {"preflight": "off"}, ids(rig)
    rig.tamper(instance_type=NEW, sold_out_in=["*"])
    rig.failed("ack_node_pool", declared, saying=["sold out", "stopped after 0 of 2 nodes"])
    assert (ids(rig), rig.pool().record["scaling_group"]["desired_size"]) == (old, 2)
    rig.converge("ack_node_pool", declared, instance_types=[NEW, "ecs.c7.2xlarge"])
    assert types_of(rig) == {"ecs.c7.2xlarge": 2}


@pytest.mark.parametrize(
    ("fault", "cause"),
    [("node_not_ready", "which is NotReady"), ("node_failed", "failed to join"), ("node_unregistered", "new node i-")],
)
@pytest.mark.parametrize("way_on", ["back", "forward"])
def test_a_bad_node_stops_the_roll_and_goes_first_afterwards(rig, fault, cause, way_on):
    declared, watch = pool_of(rig, 3) | ROLL | {"wait_timeout": 1000}, Watch(rig)
    rig.inject(fault, "ModifyClusterNodePool", skip=2)
    rig.failed("ack_node_pool", declared, BIGGER, saying=[cause, "stopped after 1 of 3 nodes"])
    bad = ids(rig)[-1]
    assert "a roll is not finished" in rig.ok("ack_node_pool", declared, BIGGER, roll_nodes=False).warned
    rig.converge("ack_node_pool", declared, BIGGER if way_on == "forward" else {})
    assert (rig.ack.released[1], watch.fewest_ready) == (bad, 3)
    assert types_of(rig) == {NEW if way_on == "forward" else OLD: 3}


def test_a_stuck_drain_stops_the_roll(rig):
    declared, old = pool_of(rig, 2), ids(rig)
    rig.inject("drain_blocked")
    rig.failed("ack_node_pool", declared, BIGGER, ROLL, saying=["could not be evicted", "stopped after 0 of 2"])
    assert ids(rig)[:2] == old
    watch = Watch(rig)
    rig.converge("ack_node_pool", declared, BIGGER, ROLL)
    assert watch.bought == 1


def test_an_image_that_breaks_the_workload_costs_one_node_and_is_rolled_back(rig):
    declared = pool_of(rig, 3, image_id="m-old") | ROLL
    rig.tamper(cluster="prod", workload="shop", fields={"failsOnImage": NEW_IMAGE["image_id"]})
    rig.failed("ack_node_pool", declared, NEW_IMAGE, saying=["shop", "stopped after 1 of 3"])
    rig.converge("ack_node_pool", declared)
    assert [node["image_id"] for node in rig.pool().nodes] == ["m-old"] * 3


def test_a_pool_that_makes_outdated_nodes_loses_none(rig):
    declared, old, watch = pool_of(rig, 3), ids(rig), Watch(rig)
    watch.once(lambda: watch.bought, lambda: rig.pool().nodes[-1].update(instance_type=OLD))
    rig.failed("ack_node_pool", declared, BIGGER, ROLL, saying=f"(instance_types is {OLD}, wanted")
    assert (ids(rig)[:3], watch.bought) == (old, 1)


def test_outdated_nodes_that_are_down_go_first_and_others_that_are_down_count(rig):
    declared, old = without(pool_of(rig, 3), "desired_size") | BIGGER | ROLL, ids(rig)
    rig.tamper(cluster="prod", node_pool="general", not_ready=2)
    rig.changed("ack_node_pool", declared, rollout={"max_nodes": 2})
    assert sorted(rig.ack.released) == sorted(old[:2])
    rig.pool().nodes[-1]["node_status"] = "NotReady"
    rig.refused("ack_node_pool", declared, saying="set rollout.max_unavailable to 1")


@pytest.mark.parametrize("size", [{"desired_size": 3}, SCALED], ids=["fixed", "autoscaled"])
@pytest.mark.parametrize("rollout", [{"max_surge": 2}, {"max_surge": 0}, {"max_nodes": 2}], ids=str)
def test_a_killed_roll_resumes_under_its_approval_from_any_controller(rig, size, rollout):
    rig.changed("ack_node_pool", POOL, size)
    declared, watch = POOL | size | BIGGER | ROLL | {"rollout": rollout}, Watch(rig)
    rig.settings.ready_seconds = 30
    rig.changed("ack_node_pool", declared, plan_out="plan.json")
    rolled = rollout.get("max_nodes", 3)
    for writes in (1, 1, *[2] * 20):  # a rerun's first write may only claim the roll
        rig.cut_off("ack_node_pool", declared, approved_plan="plan.json", after=writes, only_writes=True)
        rig.move_to_another_controller()
        rig.ok("ack_node_pool", declared, roll_nodes=False, force=True)
        if types_of(rig)[NEW] == rolled and not rig.pool().record["scaling_group"]["tags"]:
            break
    assert (types_of(rig), watch.bought) == (+Counter({NEW: rolled, OLD: 3 - rolled}), rolled)
    assert watch.fewest_ready == (2 if rollout.get("max_surge") == 0 else 3)


def test_a_roll_lets_go_when_another_run_takes_it_over(rig):
    declared, old, watch = pool_of(rig, 3), ids(rig), Watch(rig)
    rig.settings.ready_seconds = 60
    theirs = {"scaling_group": {"tags": [{"key": "cncloud.k8s/rolling", "value": "3:3:5:0:0:0:0:2"}]}}
    take_over = {"cluster": "prod", "node_pool": "general", "nodes": 5, "fields": theirs}
    started = rig.clock.now()
    watch.once(lambda: rig.clock.now() > started + 60, lambda: rig.tamper(**take_over))
    rig.failed("ack_node_pool", declared, BIGGER, ROLL, saying="another run has taken over")
    assert (ids(rig)[:3], watch.bought) == (old, 2)
    rig.converge("ack_node_pool", declared, BIGGER, ROLL)
    assert (types_of(rig), watch.bought) == ({NEW: 3}, 3)


def test_status_is_red_while_a_killed_roll_keeps_extra_nodes(rig):
    declared = pool_of(rig, 1) | BIGGER | ROLL
    rig.cut_off("ack_node_pool", declared, after=2, only_writes=True)
    rig.wait()
    status = rig.ok("ack_status_info", cluster="prod")
    assert (status["verdict"], status["findings"][0]["kind"]) == ("problem", "unfinished_roll")
    rig.changed("ack_node_pool", declared)
    assert rig.ok("ack_status_info", cluster="prod")["verdict"] == "healthy"


def test_another_size_ends_an_unfinished_roll(rig):
    declared = pool_of(rig, 3) | BIGGER
    rig.cut_off("ack_node_pool", declared, ROLL, after=2, only_writes=True)
    rig.converge("ack_node_pool", GENERAL, desired_size=5)
    assert (len(ids(rig)), rig.pool().record["scaling_group"]["tags"]) == (5, [])
    rig.converge("ack_node_pool", declared, ROLL, desired_size=5)
    assert types_of(rig) == {NEW: 5}


@pytest.mark.parametrize("fault", ["lost_reply", "lost_request", "late", "busy"])
def test_calls_that_go_astray_buy_nothing_extra(rig, fault):
    declared, watch = pool_of(rig, 2), Watch(rig)
    rig.inject(fault, "writes", count=0, every=2)
    rig.changed("ack_node_pool", declared, BIGGER, ROLL)
    assert (types_of(rig), watch.bought, watch.fewest_ready) == ({NEW: 2}, 2, 2)


def test_subscription_machines_get_a_new_image_without_a_second_subscription(rig):
    declared, old, watch = pool_of(rig, 3, **SUBSCRIPTION), ids(rig), Watch(rig)
    result = rig.converge("ack_node_pool", declared, NEW_IMAGE, ROLL)
    assert (ids(rig), watch.bought, result.writes.count("UpgradeClusterNodepool")) == (old, 0, 3)
    assert {node["image_id"] for node in rig.pool().nodes} == {NEW_IMAGE["image_id"]}


def test_paying_for_old_and_new_subscriptions_needs_force(rig):
    declared, old = pool_of(rig, 2, **SUBSCRIPTION) | BIGGER | ROLL, ids(rig)
    rig.refused("ack_node_pool", declared, saying=["and for their successors", "Set force: true"])
    result = rig.converge("ack_node_pool", declared, force=True)
    assert (sorted(result["retained_instance_ids"]), types_of(rig)) == (sorted(old), {NEW: 2})


def test_an_attached_machine_is_left_alone(rig):
    declared = without(pool_of(rig, 1), "desired_size")
    rig.changed("ack_nodes", cluster="prod", node_pool="general", instance_ids=["i-own"], reinstall=True)
    rig.converge("ack_node_pool", declared, BIGGER, ROLL)
    assert (ids(rig)[0], types_of(rig)) == ("i-own", {OLD: 1, NEW: 1})


def test_the_budget_that_a_refusal_advises_is_the_least_that_works(rig):
    declared = without(pool_of(rig, 2), "desired_size") | BIGGER | ROLL
    rig.changed("ack_nodes", cluster="prod", node_pool="general", instance_ids=["i-own"], reinstall=True)
    rig.tamper(node="i-own", fields={"node_status": "NotReady"})
    rig.refused("ack_node_pool", declared, saying="set rollout.max_unavailable to 1")
    rig.changed("ack_node_pool", declared, rollout={"max_unavailable": 1})


def test_a_key_that_may_not_read_ecs_rolls_a_type_and_hears_once_of_each_unconfirmed_release(rig):
    declared, old = pool_of(rig, 2), ids(rig)
    for action in ("DescribeInstances", "DescribeDisks", "DescribeScalingInstances", "DescribeClusterUserKubeconfig"):
        rig.inject("denied", action, count=0)
    warned = rig.changed("ack_node_pool", declared, BIGGER, ROLL).warned
    assert (types_of(rig), [warned.count(machine) for machine in old]) == ({NEW: 2}, [1, 1])
    assert "system_disk_size (ecs:DescribeDisks is denied)" in warned


def test_a_tag_reaches_the_machines_in_place(rig):
    declared, old = pool_of(rig, 2), ids(rig)
    result = rig.converge("ack_node_pool", declared, ROLL, tags={"team": "web"})
    assert (ids(rig), result["outdated_nodes"]) == (old, [])


def test_preflight_asks_for_room_for_the_surge_and_no_more(rig):
    declared = pool_of(rig, 3) | BIGGER | ROLL
    rig.tamper(vswitch="vsw-1", fields={"AvailableIpAddressCount": 1})
    rig.tamper(quota="max-postpaid-instance-vcpu-count", value=28)  # two old nodes' 8 are free before the last purchase
    rig.tamper(quota="used-postpaid-instance-vcpu-count", value=12)
    assert not rig.changed("ack_node_pool", declared, check=True).warned
    rig.refused("ack_node_pool", declared, rollout={"max_surge": 2}, saying="2 new nodes need an address each")
    rig.tamper(vswitch="vsw-2", fields={"AvailableIpAddressCount": 2})
    rig.refused("ack_node_pool", declared, vswitch_ids=["vsw-2"], saying="3 new nodes need an address each")
    rig.tamper(quota="used-postpaid-instance-vcpu-count", value=13)
    assert "16 vCPUs" in rig.changed("ack_node_pool", declared, check=True).warned
    rig.tamper(quota="node_quota", value=3)
    rig.refused("ack_node_pool", declared, saying=["there would be 4 nodes", "rollout.max_surge: 0"])
    rig.changed("ack_node_pool", declared, rollout={"max_surge": 0})


@pytest.mark.parametrize("size", [{"initial_size": 2}, SCALED], ids=["fixed", "autoscaled"])
def test_an_export_and_a_replacement_leave_out_what_an_unfinished_roll_has_added(rig, size):
    def settings():
        (pool,) = rig.ok("ack_cluster_export", cluster="prod")["variables"]["ack_node_pools"]
        return [pool.get(name) for name in ("initial_size", "auto_scaling", "multi_az_policy")]

    rig.changed("ack_node_pool", POOL, size, vswitch_ids=["vsw-1", "vsw-2"])
    before, count = settings(), len(ids(rig))
    rig.cut_off("ack_node_pool", GENERAL, BIGGER, ROLL, rollout={"max_surge": 2}, after=2, only_writes=True)
    rig.wait()
    assert (len(ids(rig)), settings()) == (count + 2, before)
    rig.converge("ack_node_pool_replace", GENERAL, overrides=NEW_IMAGE, force=True, delete_instances=True)
    assert (len(ids(rig)), settings()) == (count, before)


def test_a_stack_rolls_every_pool_but_one_that_says_otherwise(rig):
    pools = [MACHINES | {"name": name, "desired_size": 2} for name in ("general", "batch", "db")]
    rig.changed("ack_stack", cluster=CLUSTER, node_pools=pools)
    rig.settings.one_operation = True
    own = ({}, {"rollout": {"max_surge": 2}}, {"roll_nodes": False})
    pools = [pool | BIGGER | each for pool, each in zip(pools, own, strict=True)]
    result = rig.converge("ack_stack", ROLL, cluster=CLUSTER, node_pools=pools, rollout={"soak": 60})
    assert [len(pool["outdated_nodes"]) for pool in result["node_pools"]] == [0, 0, 2]


def test_what_a_roll_cannot_work_with_is_refused(rig):
    declared = pool_of(rig, 1) | ROLL
    rig.refused("ack_node_pool", declared, rollout={"max_surge": 0, "max_unavailable": 0}, saying="both 0")
    rig.refused("ack_node_pool", declared, BIGGER, tags={f"t{n}": "x" for n in range(17)}, saying="Remove 1")
    evicting = [{"key": "drain", "effect": "NoExecute"}]
    rig.refused("ack_node_pool", declared, BIGGER, taints=evicting, saying="This evicts pods from 1 node")
    rig.tamper(cluster="prod", node_pool="general", fields={"kubernetes_config": {"unschedulable": True}})
    rig.refused("ack_node_pool", declared, BIGGER, saying="starts its nodes cordoned")
    tags = [{"key": "cncloud.k8s/rolling", "value": "soon"}]
    rig.tamper(cluster="prod", node_pool="general", fields={"scaling_group": {"tags": tags}})
    rig.refused("ack_node_pool", declared, saying="which this collection did not write")
