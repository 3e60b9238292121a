"""With `burn_in`, a join, a swap or a repair goes on only once its machine has passed Kingsoft's test."""

import pytest

from support.kubernetes import stand_in
from support.samples import BUY

NODES, REPAIR = "kce_epc_nodes", "kce_epc_node_repair"
GROUP = BUY | {"count": 2, "burn_in": "nccl"}
TEST = "CreateInspectHost"


def machines_tested(cloud):
    return [test["InspectResultDetailSet"][0]["HostId"] for test in cloud.kingsoft.burn_ins]


def break_next_machine(cloud):
    def observe():
        if cloud.clouds.calls[-1].action == "AddEpcNodes":
            cloud.tamper(epc_host=cloud.kingsoft.bought[-1], machine_faults=["gpu_errors"])

    cloud.clouds.observe = observe


def test_only_new_members_are_tested_and_each_once(cloud):
    cloud.changed(NODES, BUY, count=1)
    cloud.inject("lost_reply", TEST)
    cloud.converge(NODES, GROUP, count=3)
    assert machines_tested(cloud) == cloud.kingsoft.bought[1:]


@pytest.mark.sockets
def test_a_machine_that_fails_stays_cordoned_and_fails_each_run_until_it_is_mended(cloud, server):
    kubernetes = stand_in(cloud, server)
    group = GROUP | {"kubeconfig": kubernetes.kubeconfig}
    break_next_machine(cloud)
    for _run in range(2):
        cloud.move_to_another_controller()
        result = cloud.failed(NODES, group, saying="failed the burn-in test")
        assert (cloud.kingsoft.bought[1] in result["msg"], list(kubernetes.cordoned())) == (
            True,
            cloud.kingsoft.bought[1:],
        )
    cloud.tamper(epc_host=cloud.kingsoft.bought[1], machine_faults=[])
    cloud.converge(NODES, group)
    assert not kubernetes.cordoned()


@pytest.mark.parametrize("writes", [1, 2])
def test_a_run_that_is_cut_off_skips_no_test_and_repeats_none(cloud, writes):
    assert cloud.cut_off(NODES, GROUP, after=writes, only_writes=True) is None
    cloud.move_to_another_controller()
    cloud.changed(NODES, GROUP)
    assert sorted(machines_tested(cloud)) == sorted(cloud.kingsoft.bought)


def test_a_swap_keeps_the_old_member_if_its_successor_fails(cloud):
    cloud.changed(NODES, GROUP)
    swap = {"replace": cloud.kingsoft.bought[:1], "force": True, "delete_instances": True, "drain": False}
    break_next_machine(cloud)
    for _run in range(2):
        assert "DeleteNode" not in cloud.failed(NODES, GROUP, swap, saying="failed the burn-in test").writes


@pytest.mark.parametrize("how", [{"burn_in": "xid"}, {"reinstall": True, "node_groups": [GROUP]}])
def test_a_repair_stops_at_the_machine_that_fails(cloud, how):
    cloud.changed(NODES, BUY, count=2)
    first, second = machines = cloud.kingsoft.bought
    repair = {"cluster": "demo", "nodes": machines, "drain": False, **how}
    cloud.tamper(epc_host=first, machine_faults=["hardware_alarm"])
    for _run in range(2):
        result = cloud.failed(REPAIR, repair, saying=f"failed the burn-in test: {first}")
        assert second not in str([call.body for call in result.calls if call.is_write])
    cloud.tamper(epc_host=first, machine_faults=[])
    cloud.changed(REPAIR, repair)
    assert machines_tested(cloud) == [first, first, first, second]


def test_a_result_that_is_not_understood_is_no_pass(cloud):
    def without_counts(action, reply):
        for test in reply["InspectResultSet"] if action == "DescribeInspectHostResults" else ():
            test.update(SuccessCount=None, Result="fine")
        return reply

    cloud.clouds.distort = without_counts
    cloud.failed(NODES, GROUP, wait_timeout=60, saying="to give a result of the burn-in test")


def test_a_roll_stops_at_the_machine_that_fails_and_goes_on_once_it_is_mended(cloud):
    cloud.changed(NODES, BUY, count=2)
    roll = GROUP | {"image_id": "img-2", "roll_nodes": True, "drain": False}
    for machine in cloud.kingsoft.bought:
        cloud.tamper(epc_host=machine, machine_faults=["gpu_errors"])
    for _run in range(2):
        cloud.move_to_another_controller()
        cloud.failed(NODES, roll, saying="failed the burn-in test")
        assert len(cloud.kingsoft.reinstalled) == 1
    for machine in cloud.kingsoft.bought:
        cloud.tamper(epc_host=machine, machine_faults=[])
    cloud.changed(NODES, roll)
    first, second = cloud.kingsoft.reinstalled
    assert machines_tested(cloud) == [first, first, first, second]
    cloud.ok(NODES, roll)


def test_a_spare_that_fails_is_swapped_for_the_next(cloud):
    cloud.tamper(epc_host="old", model="GPU-I", joins="demo")
    cloud.tamper(epc_host="bad", model="GPU-I", machine_faults=["gpu_errors"])
    cloud.tamper(epc_host="good", model="GPU-I")
    group = GROUP | {"count": 1, "instance_ids": ["old"], "spares": ["bad", "good"], "charge_type": "monthly"}
    swap = {"cluster": "demo", "node_groups": [group], "drain": False}
    cloud.inject("denied", "DescribeXidDetails", count=0)  # or it would not be taken
    cloud.failed("kce_epc_node_swap", swap, nodes=["old"], saying="failed the burn-in test: bad")
    cloud.changed("kce_epc_node_swap", swap, nodes=["old", "bad"])
    assert ([node["InstanceId"] for node in cloud.kingsoft.nodes.values()], cloud.kingsoft.bought) == (["good"], [])
    cloud.ok(NODES, group)
