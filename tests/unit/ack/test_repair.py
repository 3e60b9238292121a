"""Repairing, reinstalling and replacing single nodes."""

import pytest

from support.ack import POOL, SUBSCRIPTION, machines
from support.samples import AUTOSCALED

PROD = {"cluster": "prod"}
METHODS = ["repair", "reinstall", "replace"]


@pytest.fixture
def general(prod):
    """Three nodes, of which the oldest is NotReady."""
    prod.changed("ack_node_pool", POOL, desired_size=3)
    prod.tamper(cluster="prod", node_pool="general", not_ready=1)
    return prod


def states(rig):
    return [node["node_status"] for node in rig.pool().nodes]


def suffered(rig):
    return {machine: sorted(kinds) for machine, kinds in rig.clouds.losses.suffered.items() if kinds}


@pytest.mark.parametrize("key", ["instance_id", "node_name", "instance_name", "ip_address"])
def test_a_repair_makes_a_node_ready_and_deletes_no_container(general, key):
    node = general.pool().nodes[0]
    preview = general.changed("ack_node_repair", PROD, nodes=node[key], check=True)
    assert f"kubelet on {node['instance_id']}" in preview["plan"]["text"]
    result = general.changed("ack_node_repair", PROD, nodes=node[key])
    assert (states(general), suffered(general)) == (["Ready"] * 3, {})
    assert result.sent("RepairClusterNodePool").body["nodes"] == [node["node_name"]]
    assert [(each["instance_id"], each["ready"]) for each in result["nodes"]] == [(node["instance_id"], True)]


def test_a_reinstall_wipes_only_that_node_and_keeps_its_machine(general):
    before = machines(general.pool())
    general.changed("ack_node_repair", PROD, nodes=before[:1], method="reinstall")
    assert (machines(general.pool()), states(general)) == (before, ["Ready"] * 3)
    assert suffered(general) == {before[0]: ["wiped"]}


@pytest.mark.parametrize("size", [{"desired_size": 2}, AUTOSCALED], ids=["fixed", "autoscaled"])
def test_a_successor_is_ready_before_the_node_goes(prod, size):
    prod.changed("ack_node_pool", POOL, size)
    prod.settings.ready_seconds = 120
    old, other = machines(prod.pool())
    ready = []
    prod.clouds.observe = lambda: ready.append(states(prod).count("Ready"))
    result = prod.changed("ack_node_repair", PROD, nodes=[old], method="replace")
    assert (min(ready), prod.ack.released, prod.ack.drained) == (2, [old], [old])
    assert machines(prod.pool()) == [other, *(node["instance_id"] for node in result["nodes"])]
    prod.ok("ack_node_pool", POOL, size)


@pytest.mark.parametrize("fault", ["node_unregistered", "node_failed", "node_not_ready"])
def test_a_machine_that_never_served_is_replaced(prod, fault):
    prod.inject(fault)
    prod.failed("ack_node_pool", POOL, desired_size=2, wait_timeout=60, saying="")
    broken = machines(prod.pool())[0]
    for method in METHODS[:2] if fault != "node_not_ready" else ():
        prod.refused("ack_node_repair", PROD, nodes=[broken], method=method, saying=["never joined", "method: replace"])
    prod.changed("ack_node_repair", PROD, nodes=[broken], method="replace")
    assert (states(prod), prod.ack.released) == (["Ready"] * 2, [broken])


def test_a_subscription_machine_is_said_to_go_on_billing(prod):
    prod.changed("ack_node_pool", POOL, SUBSCRIPTION, desired_size=1)
    old = machines(prod.pool())
    result = prod.changed("ack_node_repair", PROD, nodes=old, method="replace")
    assert (result["retained_instance_ids"], prod.ack.retained, len(prod.pool().nodes)) == (old, old, 1)


@pytest.mark.parametrize(
    ("method", "action"), [("repair", "RepairClusterNodePool"), ("reinstall", "UpgradeClusterNodepool")]
)
def test_a_node_that_stays_down_fails_the_task_and_spares_the_next(general, method, action):
    first, second, _third = machines(general.pool())
    general.inject("node_not_ready", action)
    result = general.failed("ack_node_repair", PROD, nodes=[second, first], method=method, saying=[first, "replace"])
    assert (result.writes, states(general)) == ([action], ["NotReady", "Ready", "Ready"])


def test_a_healthy_node_is_not_taken_while_another_is_down(general):
    down, healthy, _third = machines(general.pool())
    task = PROD | {"nodes": [healthy], "method": "reinstall"}
    general.refused("ack_node_repair", task, saying=[down, "batch_size to 2"])
    general.changed("ack_node_repair", task, batch_size=2)


def test_nodes_of_several_pools_are_taken_in_one_task(general):
    general.changed("ack_node_pool", POOL, name="batch", desired_size=1)
    general.tamper(cluster="prod", node_pool="batch", not_ready=1)
    names = [pool.nodes[0]["node_name"] for pool in general.pools().values()]
    general.changed("ack_node_repair", PROD, nodes=",".join(names))
    assert {node["node_status"] for node in general.cluster().nodes} == {"Ready"}


@pytest.mark.parametrize("method", METHODS)
def test_a_name_that_fits_no_node_or_several_is_refused(general, method):
    first, second, _third = machines(general.pool())
    general.refused("ack_node_repair", PROD, nodes=[first, "i-typo"], method=method, saying="i-typo is no node")
    for machine in (first, second):
        general.tamper(node=machine, fields={"instance_name": "worker"})
    general.refused("ack_node_repair", PROD, nodes=["worker"], method=method, saying=["several", first, second])
    for nothing in ("", []):
        general.refused("ack_node_repair", PROD, nodes=nothing, method=method, saying="nodes")


@pytest.mark.parametrize("method", METHODS[1:])
def test_limits_and_approvals_hold(general, method):
    first, second, _third = machines(general.pool())
    task = PROD | {"nodes": [first], "method": method}
    general.refused("ack_node_repair", task, limits={"nodes_removed": 0}, saying="nodes_removed")
    general.changed("ack_node_repair", task, plan_out="plan.json")
    general.refused("ack_node_repair", task, nodes=[second, first], approved_plan="plan.json", saying="not approved")
    general.changed("ack_node_repair", task, approved_plan="plan.json")
    general.refused("ack_node_repair", task, approved_plan="plan.json", saying=first)  # it is good for one time


def test_a_reinstall_that_ack_only_claims_is_not_green(general):
    general.inject("dropped", "UpgradeClusterNodepool")
    general.tamper(cluster="prod", node_pool="general", not_ready=0)
    task = PROD | {"nodes": machines(general.pool())[:1], "method": "reinstall"}
    general.failed("ack_node_repair", task, saying="still has its old system disk")


@pytest.mark.parametrize("ecs", [True, False])
def test_a_reinstall_whose_reply_is_lost_is_not_sent_again(general, ecs):
    general.inject("lost_reply", "UpgradeClusterNodepool")
    if not ecs:
        general.inject("denied", "DescribeDisks", count=0)
    result = general.run("ack_node_repair", PROD, nodes=machines(general.pool())[:1], method="reinstall")
    assert (result.writes, bool(result.get("failed"))) == (["UpgradeClusterNodepool"], not ecs)


def test_without_ecs_a_reinstall_works_and_its_approval_still_holds_once(general):
    general.inject("denied", "DescribeDisks", count=0)
    task = PROD | {"nodes": machines(general.pool())[:1], "method": "reinstall"}
    general.changed("ack_node_repair", task, plan_out="plan.json")
    general.changed("ack_node_repair", task, approved_plan="plan.json")
    assert states(general) == ["Ready"] * 3
    general.refused("ack_node_repair", task, approved_plan="plan.json", saying="not approved")


def test_an_approved_repair_is_for_its_own_nodes(general):
    first, second, _third = machines(general.pool())
    general.changed("ack_node_repair", PROD, nodes=[first], plan_out="plan.json")
    general.refused("ack_node_repair", PROD, nodes=[first, second], approved_plan="plan.json", saying="not approved")
    general.changed("ack_node_repair", PROD, nodes=[first], approved_plan="plan.json")


def test_a_successor_that_never_gets_ready_costs_no_node_in_a_rerun_either(prod):
    prod.changed("ack_node_pool", POOL, desired_size=2)
    old = machines(prod.pool())[0]
    prod.inject("node_not_ready")
    for _run in range(2):
        prod.failed("ack_node_repair", PROD, nodes=[old], method="replace", wait_timeout=600, saying="NotReady")
        assert (states(prod), prod.ack.released) == (["Ready", "Ready", "NotReady"], [])
    prod.changed("ack_node_repair", PROD, nodes=[old, machines(prod.pool())[2]], method="replace")
    assert states(prod) == ["Ready"] * 2


@pytest.mark.parametrize("size", [{"desired_size": 2}, AUTOSCALED], ids=["fixed", "autoscaled"])
@pytest.mark.parametrize("after", [1, 2, 3, 4])
def test_a_replacement_that_is_killed_resumes_anywhere_and_buys_nothing_twice(prod, size, after):
    prod.changed("ack_node_pool", POOL, size)
    old = machines(prod.pool())
    task = PROD | {"nodes": old, "method": "replace"}
    prod.changed("ack_node_repair", task, plan_out="plan.json")
    task["approved_plan"], prod.settings.ready_seconds, ready = "plan.json", 120, []
    prod.clouds.observe = lambda: ready.append(states(prod).count("Ready"))
    assert prod.cut_off("ack_node_repair", task, after=after, only_writes=True) is None
    prod.move_to_another_controller()
    prod.changed("ack_node_repair", task)
    assert (sorted(prod.ack.released), len(prod.ack.machines), states(prod)) == (sorted(old), 4, ["Ready"] * 2)
    assert (min(ready), prod.ok("ack_node_pool", POOL, size).warned) == (2, "")


def test_a_reinstall_buys_nothing_so_it_needs_no_stock_and_costs_nothing(prod):
    prod.changed("ack_node_pool", POOL, SUBSCRIPTION, desired_size=2)
    prod.tamper(instance_type="ecs.g7.xlarge", sold_out_in=["*"])
    task = PROD | {"nodes": machines(prod.pool())[:1], "limits": {"monthly_cost": 0}}
    cost = prod.changed("ack_node_repair", task, method="reinstall")["plan"]["monthly_cost"]
    assert (cost["change"], cost["at_once"]) == (0, 0)
    prod.refused("ack_node_repair", task, method="replace", saying="sold out")


@pytest.mark.parametrize("method", METHODS[1:])
def test_the_next_node_waits_for_the_pods_of_the_one_before(prod, method):
    prod.changed("ack_node_pool", POOL, desired_size=3, image_id="m-old")
    prod.changed("ack_node_pool", POOL, image_id="m-bad")
    prod.tamper(cluster="prod", workload="shop", fields={"failsOnImage": "m-bad"})
    prod.failed("ack_node_repair", PROD, nodes=machines(prod.pool()), method=method, saying="shop")
    assert "m-old" in [node["image_id"] for node in prod.pool().nodes]
