"""Rolls of an ACK pool that meet a failed drain, a node that is down, or a change of size."""

from unittest import mock

import pytest

from support.collection import internal
from support.races import after_planning
from support.rig import CutOff
from support.rolls import BIGGER, NEW_IMAGE, ROLL, Watch, pool_of, types_of
from support.samples import CLUSTER, MACHINES


@pytest.fixture
def rig(new_rig):
    cloud = new_rig()
    cloud.changed("ack_cluster", CLUSTER)
    cloud.settings.drain_seconds = 20
    return cloud


@pytest.fixture
def declared(rig):
    """A pool whose workload allows no eviction."""
    options = pool_of(rig, 2, image_id="m-old") | ROLL
    rig.tamper(cluster="prod", workload="shop", fields={"minAvailable": 2})
    return options


def kubernetes(rig):
    return rig.clouds.kubernetes.cluster(rig.cluster().id)


def cordoned(rig):
    return [name for name, node in kubernetes(rig).nodes.items() if node["spec"].get("unschedulable")]


@pytest.mark.parametrize("rollout", [{}, {"max_surge": 0}], ids=["replaced", "reinstalled"])
def test_a_node_whose_drain_fails_goes_on_serving(rig, declared, rollout):
    rig.failed("ack_node_pool", declared, NEW_IMAGE, rollout=rollout, saying="could not be evicted")
    assert cordoned(rig) == []


@pytest.mark.parametrize("size", [2, 3])
def test_a_rollback_lifts_the_cordon_of_a_drain_that_failed_after_a_kill(rig, declared, size):
    rig.cut_off("ack_node_pool", declared, NEW_IMAGE, rollout={"max_surge": 0}, after=5, only_writes=True)
    rig.wait()
    assert len(cordoned(rig)) == 1
    rig.move_to_another_controller()
    rig.converge("ack_node_pool", declared, desired_size=size)
    assert cordoned(rig) == []


def test_a_cordon_of_the_users_stays(rig, declared):
    names = list(kubernetes(rig).nodes)
    for name in names:
        kubernetes(rig).patch_node(name, {"spec": {"unschedulable": True}})
    rig.failed("ack_node_pool", declared, BIGGER, saying="could not be evicted")
    assert cordoned(rig) == names


def test_an_old_node_that_is_down_is_not_waited_for_as_a_new_one(rig):
    declared = pool_of(rig, 3) | ROLL | {"rollout": {"max_unavailable": 1, "max_surge": 1}}
    rig.cut_off("ack_node_pool", declared, BIGGER, after=2, only_writes=True)
    rig.wait(3600)
    rig.tamper(cluster="prod", node_pool="general", not_ready=1)
    rig.run("ack_node_pool", declared, wait_timeout=600)
    assert types_of(rig) == {MACHINES["instance_types"][0]: 3}


def test_a_rollback_that_shrinks_the_pool_is_not_stopped_by_the_node_that_failed(rig):
    declared = pool_of(rig, 2) | ROLL
    rig.inject("node_failed")
    rig.failed("ack_node_pool", declared, BIGGER, desired_size=3, saying="failed to join")
    rig.converge("ack_node_pool", declared, force=True)
    assert [node["state"] for node in rig.pool().nodes] == ["running"] * 2


def test_a_shrink_in_the_same_edit_keeps_to_the_rolls_budget(rig):
    declared, watch = pool_of(rig, 4) | BIGGER | ROLL, Watch(rig)
    with after_planning(lambda: rig.tamper(cluster="prod", node_pool="general", not_ready=1)):
        rig.failed("ack_node_pool", declared, desired_size=3, force=True, saying="3 must stay in service")
    assert watch.fewest_ready == 3


def die_at_the_removal(_driver, step, _reply):
    if step.action == "RemoveNodePoolNodes":
        raise CutOff


def test_a_machine_that_ack_fails_to_release_is_named_after_a_kill_during_its_removal(prod):
    declared, old = pool_of(prod, 1) | BIGGER | ROLL, prod.pool().nodes[0]["instance_id"]
    prod.inject("not_released", "RemoveNodePoolNodes")
    with mock.patch.object(internal("_ack.driver").AckDriver, "accepted", die_at_the_removal), pytest.raises(CutOff):
        prod.run("ack_node_pool", declared)
    prod.move_to_another_controller()
    prod.failed("ack_node_pool", declared, saying=[old, "ECS has not released them"])
