"""An edit that no machine shows, such as of a boot script, is rolled if roll_nodes is set when it is made."""

import pytest

from support.rolls import ROLL, Watch, ids, pool_of
from support.samples import PASSWORD, without

OLD, NEW = {"user_data": "#!/bin/sh\necho old\n"}, {"user_data": "#!/bin/sh\necho new\n"}
CANARY = {"rollout": {"max_nodes": 1}}
DISK = {"category": "cloud_essd", "size": 100}


def tags(rig):
    return rig.pool().record["scaling_group"]["tags"]


def cores(least, most):
    pattern = {"instance_family_level": "EnterpriseLevel", "min_cpu_cores": least, "max_cpu_cores": most}
    return {"instance_types": None, "instance_patterns": [pattern]}


@pytest.mark.parametrize(
    ("before", "edit", "rolled"),
    [
        (OLD, NEW, True),
        (OLD, {"user_data": ""}, True),
        ({"runtime_version": "1.6.39"}, {"runtime_version": "2.1.0"}, True),
        ({"runtime_version": "2.1.0"}, {"runtime_version": "1.6.39"}, False),
        ({"data_disks": [DISK]}, {"data_disks": [DISK | {"auto_format": True, "mount_target": "/data"}]}, True),
        (cores(4, 8), cores(8, 8), True),
        (cores(4, 8), cores(2, 16), False),
        ({}, {"taints": [{"key": "batch", "effect": "NoSchedule"}]}, False),
        ({}, {"rds_instances": ["rm-1"]}, False),
    ],
    ids=str,
)
def test_nodes_that_were_made_before_the_edit_are_replaced_once(prod, before, edit, rolled):
    declared, old = pool_of(prod, 1, **before), ids(prod)
    result = prod.converge("ack_node_pool", declared, edit, ROLL)
    assert (len(ids(prod)), prod.ack.drained, tags(prod)) == (1, old * rolled, [])
    assert not (rolled and (result.warned or result["existing_nodes_keep"]))


def test_a_switch_to_a_password_is_rolled_and_a_password_that_is_sent_again_is_not(prod):
    declared, old = without(pool_of(prod, 1, key_pair="ops"), "key_pair"), ids(prod)
    declared |= ROLL | {"login_password": PASSWORD, "update_password": "always"}
    prod.changed("ack_node_pool", declared)
    assert "login_password" in prod.changed("ack_node_pool", declared).warned
    assert prod.ack.released == old


def test_without_roll_nodes_it_stays_unknown(prod):
    declared = pool_of(prod, 1, **OLD) | NEW
    prod.changed("ack_node_pool", declared)
    assert "user_data" in prod.ok("ack_node_pool", declared, ROLL)["unknown_on_nodes"]


def test_a_killed_roll_resumes_under_its_approval_from_any_controller(prod):
    declared, old, watch = pool_of(prod, 2, **OLD) | NEW | ROLL, ids(prod), Watch(prod)
    prod.changed("ack_node_pool", declared, plan_out="plan.json")
    for writes in (1, 2, 2, 2, 2, 2):
        prod.cut_off("ack_node_pool", declared, approved_plan="plan.json", after=writes, only_writes=True)
        prod.move_to_another_controller()
    assert (sorted(prod.ack.released), watch.bought, watch.fewest_ready, tags(prod)) == (sorted(old), 2, 2, [])


@pytest.mark.parametrize("first", [{}, {"roll_nodes": False}], ids=["at once", "later"])
def test_the_old_script_takes_back_only_the_canary(prod, first):
    declared, old = pool_of(prod, 3, **OLD) | ROLL, ids(prod)
    prod.changed("ack_node_pool", declared, NEW, CANARY)
    left = prod.ok("ack_node_pool", declared, NEW, roll_nodes=False)["outdated_nodes"]
    assert [(node["instance_id"], list(node["differs"])) for node in left] == [
        (each, ["user_data"]) for each in old[:2]
    ]
    canary = ids(prod)[-1]
    prod.changed("ack_node_pool", declared, first)
    prod.run("ack_node_pool", declared)
    assert (prod.ack.released, tags(prod)) == ([old[2], canary], [])


def test_a_second_edit_outdates_the_canary_too(prod):
    declared = pool_of(prod, 2, **OLD) | ROLL
    prod.changed("ack_node_pool", declared, NEW, CANARY)
    before = ids(prod)
    prod.converge("ack_node_pool", declared, user_data="#!/bin/sh\necho newer\n")
    assert not set(before) & set(ids(prod))


def test_a_node_that_comes_between_the_plan_and_the_edit_is_replaced_too(prod):
    declared, watch, before = without(pool_of(prod, 1, **OLD), "desired_size"), Watch(prod), []

    def scale():
        prod.tamper(cluster="prod", node_pool="general", nodes=2)
        before.extend(ids(prod))

    watch.once(lambda: any(call.action == "DescribePrice" for call in prod.clouds.calls), scale)
    prod.changed("ack_node_pool", declared, NEW, ROLL)
    assert (len(before), sorted(prod.ack.released)) == (2, sorted(before))


def test_an_attached_machine_stays(prod):
    declared = without(pool_of(prod, 1, **OLD), "desired_size")
    prod.changed("ack_nodes", cluster="prod", node_pool="general", instance_ids=["i-own"], reinstall=True)
    old = ids(prod)
    prod.converge("ack_node_pool", declared, NEW, ROLL)
    assert (prod.ack.released, ids(prod)[0], tags(prod)) == (old[:1], "i-own", [])
