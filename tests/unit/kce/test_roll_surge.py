"""`roll_nodes` with `max_surge`: a member goes once its successor serves."""

import itertools
import os

import pytest

from support.samples import BUY, BUY_THROUGH_EPC, JOIN

NODES, NEW = "kce_epc_nodes", {"instance_type": "GPU-II"}
ROLL = {"roll_nodes": True, "rollout": {"max_surge": 1}, "drain": False, "delete_instances": True}


@pytest.fixture(params=[BUY, BUY_THROUGH_EPC], ids=["kce", "epc"])
def group(request):
    return request.param | {"count": 3}


def models(cloud):
    return sorted(cloud.kingsoft.hosts[node["InstanceId"]]["HostType"] for node in cloud.members("train"))


def watch(cloud):
    """Gives two sets, which collect after each call how many nodes run and how many machines are paid for."""
    running, paid, kingsoft = set(), set(), cloud.kingsoft

    def observe():
        running.add(sum(node["Status"]["Phase"] == "Running" for node in kingsoft.nodes.values()))
        paid.add(len(kingsoft.bought) - len(kingsoft.given_back))

    cloud.clouds.observe = observe
    return running, paid


@pytest.mark.parametrize("surge", [1, 2])
def test_it_has_no_more_machines_than_the_surge_and_no_fewer_nodes_than_the_count(cloud, group, surge):
    cloud.changed(NODES, group)
    running, paid = watch(cloud)
    preview = cloud.changed(NODES, group, NEW, ROLL, check=True)
    assert (len(preview["outdated_nodes"]), "instance_type GPU-I -> GPU-II" in preview["plan"]["text"]) == (3, True)
    result = cloud.converge(NODES, group, NEW, ROLL, rollout={"max_surge": surge})
    assert (models(cloud), result["outdated_nodes"], len(cloud.kingsoft.bought)) == (["GPU-II"] * 3, [], 6)
    assert (min(running), max(paid), cloud.kingsoft.reinstalled) == (3, 3 + surge, [])


def test_a_reinstall_comes_before_a_purchase_if_a_node_may_be_unavailable(cloud):
    cloud.changed(NODES, BUY, count=3)
    odd, *others = cloud.kingsoft.bought
    cloud.tamper(epc_host=odd, fields={"HostType": "GPU-II"})
    cloud.converge(NODES, BUY, ROLL, count=3, image_id="img-2", rollout={"max_surge": 1, "max_unavailable": 1})
    assert (cloud.kingsoft.given_back, sorted(cloud.kingsoft.reinstalled)) == ([odd], sorted(others))


@pytest.mark.parametrize(
    ("options", "saying"),
    [
        ({"delete_instances": None}, "delete_instances must be stated"),
        ({"drain": None}, "Give kubeconfig"),
        ({"limits": {"nodes_added": 1}}, "nodes_added"),
        ({"count": 2}, ["count is lower", "force: true"]),
    ],
    ids=str,
)
def test_it_is_refused_before_any_write(cloud, options, saying):
    cloud.changed(NODES, BUY, count=3)
    cloud.changed(NODES, BUY, NEW, ROLL, count=3, rollout={"max_surge": 1, "max_nodes": 1})
    cloud.refused(NODES, BUY | {"count": 3}, NEW, ROLL, options, saying=saying)


def test_own_machines_are_not_swapped_for_an_image(cloud):
    own = JOIN | {"name": "own", "instance_ids": cloud.kingsoft.joinable[:2], "count": 2, "image_id": "img-sandbox"}
    cloud.changed(NODES, own)
    cloud.refused(NODES, own, ROLL, image_id="img-2", saying="set rollout.max_unavailable")


def test_a_spare_is_taken_before_anything_is_bought(cloud):
    cloud.changed(NODES, BUY, count=2)
    cloud.tamper(epc_host="spare", model="GPU-II")
    running, _paid = watch(cloud)
    cloud.converge(NODES, BUY, NEW, ROLL, count=2, spares=["spare"])
    assert (models(cloud), len(cloud.kingsoft.bought), running) == (["GPU-II"] * 2, 3, {2, 3})


@pytest.mark.parametrize("model", ["GPU-I", "GPU-II"], ids=["back", "on"])
def test_a_successor_that_fails_stops_it_and_is_the_first_to_go(cloud, group, model):
    cloud.changed(NODES, group)
    running, paid = watch(cloud)
    cloud.inject("node_failed", "AddEpcNodes")
    cloud.failed(NODES, group, NEW, ROLL, saying=["not every node runs", "A rerun with roll_nodes"])
    cloud.move_to_another_controller()
    cloud.converge(NODES, group, ROLL, instance_type=model)
    assert (models(cloud), min(running), max(paid)) == ([model] * 3, 3, 4)


def test_killed_after_any_write_it_ends_the_same_on_another_controller(new_rig, group):
    for writes in itertools.count(1):
        cloud = new_rig()
        cloud.changed(NODES, group, count=2)
        roll, (running, paid) = group | NEW | ROLL | {"count": 2}, watch(cloud)
        roll["approved_plan"] = cloud.changed(NODES, roll, check=True)["plan"]
        if cloud.cut_off(NODES, roll, after=writes, only_writes=True):
            break
        cloud.move_to_another_controller()
        assert cloud.run(NODES, roll).get("msg") is None
        assert (models(cloud), len(cloud.kingsoft.bought), min(running), max(paid)) == (["GPU-II"] * 2, 4, 2, 3)
    assert writes > 4


@pytest.mark.parametrize("ended_elsewhere", [False, True])
def test_a_roll_that_was_given_up_is_no_consent_to_a_later_shrink(cloud, monkeypatch, ended_elsewhere):
    cloud.changed(NODES, BUY, count=2)
    cloud.cut_off(NODES, BUY, NEW, ROLL, count=2, after=1, only_writes=True)
    first = os.environ["CNCLOUD_STATE_DIR"]
    if ended_elsewhere:
        cloud.move_to_another_controller()
    cloud.changed(NODES, BUY, count=4)
    monkeypatch.setenv("CNCLOUD_STATE_DIR", first)
    cloud.refused(NODES, BUY, NEW, ROLL, count=2, saying=["count is lower", "force: true"])
