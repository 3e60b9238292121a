"""Nodes that others joined, as members of a group. Every task has an empty state folder."""

import pytest

from support.metal import FLEET, buy_in_console, forgetful, in_cluster, join_in_console
from support.samples import without

NODES, SET = "kce_epc_nodes", "kce_epc_node_set"
RELEASE = {"force": True, "delete_instances": True}


@pytest.fixture
def train(cloud):
    return FLEET | {"instance_ids": join_in_console(forgetful(cloud), 3), "count": 3}


def groups_shown(cloud):
    return {node["instance_id"]: node["group"] for node in cloud.ok("kce_node_info", cluster="demo")["nodes"]}


@pytest.mark.parametrize("dropped", [(), ("count",)])
def test_listed_nodes_are_members_as_they_are_and_show_their_group_afterwards(cloud, train, dropped):
    for check in (True, False):
        result = cloud.ok(NODES, without(train, *dropped), check=check)
        assert ([node["group"] for node in result["nodes"]], result["drift"], result.warned) == (["train"] * 3, [], "")
    assert groups_shown(cloud) == dict.fromkeys(train["instance_ids"], "train")
    assert not [call for call in cloud.ok(NODES, train).calls if call.is_write]


@pytest.mark.parametrize("way", ["kce", "epc"])
def test_only_the_rest_of_the_count_is_bought(cloud, train, way):
    listed = [*train["instance_ids"], *buy_in_console(cloud, "gpu-4")]
    result = cloud.converge(NODES, train, instance_ids=listed, count=6, buy_with=way, security_group_id="sg-1")
    assert (len(cloud.kingsoft.bought), len(in_cluster(cloud)), cloud.kingsoft.reinstalled) == (2, 6, [])
    assert not result.warned


def test_a_group_is_repaired_by_its_name_and_a_reinstall_gives_the_label(cloud, train):
    cloud.ok(NODES, train)
    wipe = {"cluster": "demo", "group": "train", "reinstall": True, "ssh_key_id": "key-1", "drain": False}
    cloud.changed("kce_epc_node_repair", wipe)
    assert sorted(node["InstanceId"] for node in cloud.members("train")) == train["instance_ids"]
    cloud.ok(NODES, train)


def test_a_purchase_beside_like_nodes_in_no_group_says_so(cloud, train):
    buy_in_console(cloud, "cpu-1", model="CAL-III", joins="demo")
    text = cloud.changed(NODES, train, instance_ids=["gpu-1"], check=True)["plan"]["text"]
    assert "2 nodes of that model in no group: gpu-2, gpu-3. To adopt them" in text


def test_a_count_below_the_listed_members_is_refused(cloud, train):
    cloud.refused(NODES, train, RELEASE, count=2, saying="count is 2, and instance_ids lists 3 members")


def test_a_scale_takes_listed_machines_out_and_back_and_releases_none(cloud, train):
    scale = train | RELEASE | {"remove_listed": True}
    cloud.tamper(kce_node="gpu-1", fields={"Status": {"Phase": "Error"}})
    cloud.refused(NODES, train, remove_listed=True, count=1, saying="force: true")
    assert cloud.converge(NODES, scale, count=1)["parked_instance_ids"] == ["gpu-1"]
    cloud.converge(NODES, scale, count=2)
    assert in_cluster(cloud) == ["gpu-2", "gpu-3"]
    assert (cloud.kingsoft.given_back, cloud.kingsoft.bought, cloud.kingsoft.reinstalled) == ([], [], [])


def test_a_shrink_releases_what_was_bought_and_no_listed_machine(cloud, train):
    cloud.changed(NODES, train, count=4)
    cloud.tamper(kce_node="gpu-1", fields={"Status": {"Phase": "Error"}})
    cloud.converge(NODES, train, RELEASE)
    assert (in_cluster(cloud), cloud.kingsoft.given_back) == (train["instance_ids"], cloud.kingsoft.bought)


def test_a_machine_that_is_dropped_from_the_list_counts_until_it_goes_and_is_never_released(cloud, train):
    cloud.changed(NODES, train, count=4)
    shorter = train | {"instance_ids": ["gpu-2", "gpu-3"]}
    cloud.ok(NODES, shorter, count=4)
    cloud.refused(NODES, shorter, saying="force: true")
    result = cloud.converge(NODES, shorter, RELEASE)
    assert (result["retained_instance_ids"], cloud.kingsoft.given_back) == (["gpu-1"], [])
    assert "gpu-1" not in in_cluster(cloud)


def test_without_a_count_a_dropped_machine_is_left_alone(cloud, train):
    group = without(train, "count")
    cloud.ok(NODES, group)
    result = cloud.ok(SET, cluster="demo", groups=[group | RELEASE | {"instance_ids": ["gpu-2", "gpu-3"]}])
    assert (len(result["groups"][0]["nodes"]), "does not list stay: gpu-1" in result.warned) == (2, True)


@pytest.mark.parametrize(("consent", "released"), [({}, 0), ({"delete_instances": True}, 3)])
def test_a_teardown_releases_listed_machines_only_if_it_says_so(cloud, train, consent, released):
    cloud.refused(NODES, train, consent, state="absent", saying="force: true")
    cloud.converge(NODES, train, consent, state="absent", force=True)
    assert (in_cluster(cloud), len(cloud.kingsoft.given_back)) == ([], released)


def test_two_groups_cannot_list_one_machine(cloud, train):
    other = train | {"name": "infer", "instance_ids": ["gpu-1"], "count": 1}
    cloud.refused(SET, cluster="demo", groups=[train, other], saying="gpu-1 is listed more than once")


def test_an_adopted_machine_moves_to_the_group_that_lists_it_now(cloud, train):
    cloud.ok(NODES, train)
    groups = [train | {"instance_ids": ["gpu-2", "gpu-3"], "count": 2}]
    groups.append(train | {"name": "infer", "instance_ids": ["gpu-1"], "count": 1})
    cloud.ok(SET, cluster="demo", groups=groups)
    assert groups_shown(cloud) == {"gpu-1": "infer", "gpu-2": "train", "gpu-3": "train"}


def test_a_machine_that_another_group_counts_by_its_label_is_not_shared(cloud, train):
    bought = FLEET | {"name": "infer", "count": 1}
    cloud.changed(NODES, bought)
    greedy = train | {"instance_ids": [*train["instance_ids"], *cloud.kingsoft.bought], "count": 4}
    cloud.refused(SET, cluster="demo", groups=[bought, greedy], saying="more than once")


def test_a_key_without_tags_adopts_by_the_declaration_and_says_that_groups_are_not_checked(cloud, train):
    cloud.inject("denied", "ListTags", count=0)
    assert cloud.ok(NODES, train)["drift"] == []
    assert "tagv2:ListTags" in cloud.ok("kce_node_info", cluster="demo").warned


def test_a_roll_to_another_model_releases_no_adopted_machine_and_takes_none_again(cloud, train):
    group = train | RELEASE | {"instance_type": "GPU-II"}
    result = cloud.changed(NODES, group, roll_nodes=True, rollout={"max_surge": 1})
    assert (result["parked_instance_ids"], cloud.kingsoft.given_back) == (train["instance_ids"], [])
    cloud.ok(NODES, group)
    assert in_cluster(cloud) == sorted(cloud.kingsoft.bought)
