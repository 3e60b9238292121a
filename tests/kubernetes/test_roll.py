"""Rolling a group whose nodes run pods."""

import pytest

from support.samples import BUY

NODES, GROUP = "kce_epc_nodes", BUY | {"count": 3}
TAINTS = ["a=1:PreferNoSchedule", "b=2:PreferNoSchedule"]
on_the_stand_in = pytest.mark.parametrize("cluster", ["stand-in"], indirect=True)


@pytest.fixture
def roll(cluster, machines):
    for number, machine in enumerate(machines):
        cluster.add_pod(f"web{number}", machine)
    return GROUP | {"kubeconfig": cluster.kubeconfig, "image_id": "img-2", "roll_nodes": True}


def images(cloud):
    return sorted(cloud.kingsoft.hosts[node["InstanceId"]]["ImageId"] for node in cloud.members("train"))


@pytest.mark.parametrize("surge", [0, 1])
def test_a_roll_keeps_to_a_disruption_budget_and_loses_no_pod(cloud, cluster, roll, surge):
    cluster.add_budget("web", min_available=2)
    cloud.converge(NODES, roll, rollout={"max_surge": surge, "soak": 30}, delete_instances=True)
    assert (images(cloud), len(cloud.kingsoft.bought), cluster.cordoned()) == (["img-2"] * 3, 3 + 3 * surge, set())
    assert sum(len(cluster.pods(machine)) for machine in cluster.nodes()) == len(cluster.pods()) == 3
    assert {"web0", "web1", "web2"}.isdisjoint(cluster.pods())


def test_a_budget_that_can_never_be_met_stops_it_and_is_named(cloud, cluster, machines, roll):
    cluster.add_budget("web", min_available=3)
    result = cloud.failed(NODES, roll, drain={"timeout": 20}, saying=["The disruption budget web", "after 0 of 3"])
    assert (set(result.writes) - {"PatchNode", "EvictPod"}, len(result["outdated_nodes"])) == (set(), 3)
    assert ([cluster.pods(each) for each in machines], cluster.cordoned()) == ([["web0"], ["web1"], ["web2"]], set())


@on_the_stand_in
def test_labels_change_in_place_and_a_reinstalled_node_has_the_new_ones(cloud, cluster, machines, roll):
    cloud.converge(NODES, roll, image_id="img-1", labels={"tier": "a", "old": "1"})
    assert cloud.kingsoft.reinstalled == []
    cluster.edit(machines[0], spec={"unschedulable": True})
    cloud.converge(NODES, roll, labels={"tier": "b"}, taints=TAINTS)
    for machine in machines:
        labels = cluster.labels(machine)
        assert (labels["tier"], "old" in labels, cluster.taints(machine)) == ("b", False, TAINTS)
    assert cluster.cordoned() == {machines[0]}


@on_the_stand_in
@pytest.mark.parametrize("rolls_on", [True, False])
@pytest.mark.parametrize("writes", range(1, 6))
def test_a_roll_that_is_killed_leaves_no_node_cordoned_or_outside(cloud, cluster, machines, roll, writes, rolls_on):
    approved = {"approved_plan": cloud.changed(NODES, roll, check=True)["plan"]}
    assert cluster.cut_off(NODES, roll, approved, after=writes) is None
    cloud.move_to_another_controller()
    assert cloud.run(NODES, roll, approved if rolls_on else {"roll_nodes": False}).get("msg") is None
    assert (sorted(cluster.nodes()), cluster.cordoned(), len(cluster.pods())) == (sorted(machines), set(), 3)
    assert cloud.kingsoft.bought == machines
    assert not rolls_on or sorted(cloud.kingsoft.reinstalled) == sorted(machines)


@on_the_stand_in
@pytest.mark.usefixtures("machines")
@pytest.mark.parametrize("surge", [0, 1])
def test_pods_that_do_not_come_back_stop_it_and_the_old_image_rolls_back(cloud, cluster, surge):
    cloud.tamper(kce_cluster="demo", kce_workload="web", fields={"replicas": 3, "failsOnImage": "img-2"})
    group = GROUP | {"kubeconfig": cluster.kubeconfig, "roll_nodes": True, "rollout": {"max_surge": surge}}
    for _run in range(2):
        cloud.failed(NODES, group, image_id="img-2", delete_instances=True, saying=["have not come back", "web"])
        assert "img-1" in images(cloud)
        cloud.move_to_another_controller()
    cloud.converge(NODES, group, delete_instances=True)
    assert images(cloud) == ["img-1"] * 3


@on_the_stand_in
def test_a_node_that_comes_back_short_of_a_gpu_stops_it_until_it_is_swapped(cloud, machines, roll):
    cloud.tamper(epc_host=machines[0], machine_faults=["gpu_missing"])
    for _run in range(2):
        cloud.failed(NODES, roll, saying=[machines[0], "7 of its 8 GPUs"])
        assert cloud.kingsoft.reinstalled == machines[:1]
    cloud.converge(NODES, roll, replace=machines[:1], force=True, delete_instances=True)
    assert images(cloud) == ["img-2"] * 3
