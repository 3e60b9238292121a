"""A swap in one line, with a file that stays as it is. Every task has an empty state folder."""

import pytest

from support.metal import FLEET, buy_in_console, forgetful, in_cluster, join_in_console

SWAP, SET = "kce_epc_node_swap", "kce_epc_node_set"


@pytest.fixture
def train(cloud):
    """Its file would release a machine that leaves."""
    group = FLEET | {"instance_ids": join_in_console(forgetful(cloud), 2), "count": 2, "delete_instances": True}
    return group | {"spares": buy_in_console(cloud, "spare"), "force": True}


def swap(*groups, **options):
    return {"cluster": "demo", "node_groups": list(groups), **options}


@pytest.mark.parametrize("known_by", ["InstanceId", "KceNodeId", "Name"])
def test_naming_a_node_swaps_it_and_parks_its_machine(cloud, train, known_by):
    (node,) = (each for each in cloud.kingsoft.nodes.values() if each["InstanceId"] == "gpu-1")
    eager = train | {"replace": ["gpu-2"], "roll_nodes": True, "image_id": "img-2", "gpu_image_driver_id": None}
    result = cloud.converge(SWAP, swap(eager, FLEET | {"name": "infer", "count": 1}, nodes=[node[known_by]]))
    assert [group["parked_instance_ids"] for group in result["groups"]] == [["gpu-1"]]
    cloud.ok(SET, cluster="demo", groups=[train])
    assert (in_cluster(cloud), cloud.kingsoft.bought, cloud.kingsoft.given_back) == (["gpu-2", "spare"], [], [])
    assert cloud.kingsoft.reinstalled == ["spare"]


def test_a_machine_is_swapped_and_taken_back_by_the_name_that_the_console_shows(cloud, train):
    cloud.tamper(epc_host="gpu-1", fields={"HostName": "A100-07"})
    cloud.converge(SWAP, swap(train, nodes=["a100-07"]))
    assert in_cluster(cloud) == ["gpu-2", "spare"]
    assert cloud.converge(SWAP, swap(train, repaired=["A100-07"]))["groups"][0]["parked_instance_ids"] == []


def test_machines_take_turns_in_repair_while_the_file_never_changes(cloud, train):
    for broken in ("gpu-1", "spare", "gpu-2", "gpu-1"):
        cloud.converge(SWAP, swap(train, nodes=[broken]))
        assert cloud.converge(SWAP, swap(train, repaired=[broken]))["groups"][0]["parked_instance_ids"] == []
        cloud.ok(SET, cluster="demo", groups=[train])
        assert (broken in in_cluster(cloud), len(in_cluster(cloud)), cloud.kingsoft.bought) == (False, 2, [])


def test_a_machine_is_released_only_if_the_swap_says_so(cloud, train):
    cloud.converge(SWAP, swap(train, nodes=["gpu-1"], delete_instances=True))
    cloud.ok(SET, cluster="demo", groups=[train])
    assert cloud.kingsoft.given_back == ["gpu-1"]


def test_a_swap_is_no_consent_to_another_size(cloud, train):
    cloud.refused(SWAP, swap(train | {"count": 3}, nodes=["gpu-1"]), saying="would also add 1 node.")
    cloud.changed(SET, cluster="demo", groups=[train | {"count": 5}])
    cloud.refused(SWAP, swap(train, nodes=["gpu-1"]), saying="would also remove")


@pytest.mark.parametrize(
    ("options", "saying"),
    [
        ({}, "nodes, repaired"),
        ({"nodes": ["gpu-9"]}, "gpu-9 is no node of demo"),
        ({"nodes": ["loose"]}, "loose is in no group"),
        ({"repaired": ["gpu-9"]}, "gpu-9 is no machine"),
        ({"nodes": ["gpu-1"], "repaired": ["gpu-1"]}, "in both"),
        ({"nodes": ["gpu-1"], "node_groups": []}, "has no group with a name"),
    ],
)
def test_a_slip_is_refused(cloud, train, options, saying):
    buy_in_console(cloud, "loose", joins="demo")
    cloud.refused(SWAP, swap(train), options, saying=saying)


def test_a_swap_that_later_runs_could_not_know_of_is_refused(cloud, train):
    cloud.refused(SWAP, swap(train | {"cloud_notes": False}, nodes=["gpu-1"]), saying="Use replace")


def test_a_machine_stays_parked_if_its_note_cannot_be_deleted(cloud, train):
    cloud.changed(SWAP, swap(train, nodes=["gpu-1"]))
    cloud.inject("denied", "DeleteTag", count=0)
    result = cloud.failed(SWAP, swap(train, repaired=["gpu-1"]), saying="tagv2:DeleteTag")
    assert result["groups"][0]["parked_instance_ids"] == ["gpu-1"]


def test_a_renamed_group_joins_no_parked_machine_and_buys_nothing_for_its_spare(cloud, train):
    cloud.changed(SWAP, swap(train, nodes=["gpu-1"]))
    renamed = train | {"name": "llm"}
    cloud.refused(SET, cluster="demo", groups=[renamed], saying="gpu-1 was swapped out of group train")
    renamed["instance_ids"] = ["gpu-2"]
    cloud.refused(SET, cluster="demo", groups=[renamed], saying="these stay in train: spare")
    renamed |= {"instance_ids": ["gpu-2", "spare"], "spares": ["gpu-1"]}
    cloud.ok(SET, cluster="demo", groups=[renamed])
    cloud.converge(SWAP, swap(renamed, repaired=["gpu-1"]))
    assert cloud.converge(SWAP, swap(renamed, nodes=["spare"]))["groups"][0]["parked_instance_ids"] == ["spare"]
    assert (in_cluster(cloud), cloud.kingsoft.bought) == (["gpu-1", "gpu-2"], [])


def test_a_machine_may_move_to_a_group_that_grows(cloud, train):
    cloud.changed(SET, cluster="demo", groups=[train | {"count": 3}])
    infer = FLEET | {"name": "infer", "instance_ids": ["gpu-1"], "count": 2}
    cloud.changed(SET, cluster="demo", groups=[infer])
    assert len(cloud.kingsoft.bought) == 1
