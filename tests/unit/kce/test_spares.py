"""Spares, kept machines and parked ones. Every task has an empty state folder."""

import itertools
import math
import os
import random

import pytest

from support.campaign.controllers import AtOnce
from support.metal import FLEET, buy_in_console, forgetful, in_cluster, join_in_console
from support.samples import without

NODES, SET = "kce_epc_nodes", "kce_epc_node_set"
KEEP, RELEASE = ({"force": True, "delete_instances": release} for release in (False, True))


def two_and_a_spare(cloud):
    listed = join_in_console(forgetful(cloud), 2)
    return FLEET | {"instance_ids": listed, "count": 2, "spares": buy_in_console(cloud, "spare")}


@pytest.fixture
def train(cloud):
    return two_and_a_spare(cloud)


@pytest.mark.parametrize("way", ["kce", "epc"])
def test_a_growth_takes_the_spare_and_buys_the_rest(cloud, train, way):
    cloud.ok(NODES, train)
    result = cloud.converge(NODES, train, count=4, buy_with=way, security_group_id="sg-1")
    assert "Wipes 1 machine" in result["plan"]["text"]
    assert (cloud.kingsoft.reinstalled, len(cloud.kingsoft.bought), len(in_cluster(cloud))) == (["spare"], 1, 4)


def test_a_spare_that_runs_and_was_bought_on_other_terms_joins_and_is_in_step(cloud, train):
    cloud.settings.strict_joins = True
    cloud.tamper(epc_host="spare", fields={"HostStatus": "Running", "ChargeType": "Daily", "ImageId": "img-2"})
    assert cloud.converge(NODES, train, count=3)["drift"] == []


def test_a_shrink_gives_the_spare_back_and_does_not_release_it(cloud, train):
    cloud.changed(NODES, train, count=3)
    assert cloud.converge(NODES, train, RELEASE, spares=[])["retained_instance_ids"] == ["spare"]
    cloud.converge(NODES, train, count=3)
    assert (cloud.kingsoft.given_back, cloud.kingsoft.bought) == ([], [])


@pytest.mark.parametrize("way", ["kce", "epc"])
def test_a_kept_machine_comes_back_with_its_data_unless_it_was_down(cloud, way):
    group = FLEET | {"buy_with": way, "security_group_id": "sg-1"}
    forgetful(cloud).changed(NODES, group, count=3)
    broken = cloud.kingsoft.bought[0]
    cloud.tamper(kce_node=broken, fields={"Status": {"Phase": "Error"}})
    assert cloud.changed(NODES, group, KEEP, count=1)["parked_instance_ids"] == [broken]
    text = cloud.converge(NODES, group, count=3)["plan"]["text"]
    assert ("kept earlier" in text, f"{broken} is not taken: it is parked" in text) == (True, True)
    assert (in_cluster(cloud), cloud.kingsoft.reinstalled) == (sorted(cloud.kingsoft.bought[1:]), [])
    assert len(cloud.kingsoft.bought) == 4


def test_a_kept_machine_of_the_old_model_is_passed_over(cloud):
    cloud.changed(NODES, FLEET, count=1)
    cloud.changed(NODES, FLEET, KEEP, count=0)
    assert "does not fit" in cloud.converge(NODES, FLEET, count=1, instance_type="GPU-II")["plan"]["text"]
    assert in_cluster(cloud) == cloud.kingsoft.bought[1:]


@pytest.mark.parametrize(
    ("change", "saying"),
    [
        ({"fields": {"HostType": "GPU-II"}}, "does not fit: its instance_type is GPU-II"),
        ({"fields": {"AvailabilityZone": "cn-beijing-6b"}}, "does not fit: its availability_zone"),
        ({"fields": {"NetworkInterfaceAttributeSet": [{"VpcId": "vpc-other"}]}}, "is in vpc-other"),
        ({"fields": {"HostStatus": "Locked"}}, "is Locked"),
        ({"fields": {"HostStatus": "Recycle"}}, "is no machine"),
        ({"joins": "demo"}, "is node"),
        ({"joins": "other"}, "is in another cluster"),
        ({"joins": "other", "fields": {"ClusterId": ""}}, "is in another cluster"),
    ],
)
def test_a_spare_that_cannot_serve_is_refused_by_name_and_nothing_is_bought(cloud, train, change, saying):
    cloud.tamper(kce_cluster="other")
    cloud.tamper(epc_host="spare", **change)
    cloud.refused(NODES, train, count=3, saying=f"spares: spare {saying}")


def test_a_group_that_declares_no_model_holds_a_spare_to_its_members(cloud, train):
    small = buy_in_console(cloud, "small", model="CAL-III")
    cloud.refused(NODES, without(train, "instance_type", "count"), spares=small, saying="the members are GPU-I")


def test_a_locked_spare_does_not_keep_a_good_one_from_joining(cloud, train):
    locked = buy_in_console(cloud, "locked", fields={"HostStatus": "Locked"})
    assert "locked cannot join" in cloud.converge(NODES, train, count=3, spares=[*locked, "spare"]).warned


def test_groups_share_a_spare_and_only_one_gets_it(cloud, train):
    infer = FLEET | {"name": "infer", "count": 1, "spares": ["spare"]}
    cloud.converge(SET, cluster="demo", groups=[train | {"count": 3}, infer])
    assert (cloud.kingsoft.reinstalled, len(cloud.kingsoft.bought), len(in_cluster(cloud))) == (["spare"], 1, 4)


@pytest.mark.parametrize("dropped", [(), ("count",)])
def test_an_adopted_machine_is_swapped_for_the_spare_parked_and_taken_back(cloud, train, dropped):
    group = without(train, *dropped)
    cloud.refused(NODES, group, replace=["gpu-1"], saying="force: true")
    assert cloud.converge(NODES, group, replace=["gpu-1"], force=True)["parked_instance_ids"] == ["gpu-1"]
    rerun = cloud.ok(SET, cluster="demo", groups=[group | RELEASE])
    assert (rerun.warned, rerun["groups"][0]["drift"], in_cluster(cloud)) == ("", [], ["gpu-2", "spare"])

    group["spares"] = ["spare", "gpu-1"]
    assert cloud.converge(NODES, group)["parked_instance_ids"] == []
    cloud.converge(NODES, group, replace=["spare"], force=True)
    assert cloud.ok(NODES, group)["parked_instance_ids"] == ["spare"]  # although it is still on the list
    assert (in_cluster(cloud), cloud.kingsoft.bought, cloud.kingsoft.given_back) == (["gpu-1", "gpu-2"], [], [])


@pytest.mark.parametrize("dropped", [(), ("count",)])
def test_without_a_spare_the_successor_is_bought_once_and_a_released_machine_may_stay_listed(cloud, train, dropped):
    group = without(train, "spares", *dropped)
    cloud.converge(NODES, group, RELEASE, replace=["gpu-1"])
    for _run in range(2):
        cloud.ok(NODES, group)
    assert (len(cloud.kingsoft.bought), cloud.kingsoft.given_back) == (1, ["gpu-1"])


def test_no_group_takes_a_parked_spare(cloud, train):
    cloud.changed(NODES, train, count=3)
    cloud.converge(NODES, train, count=3, replace=["spare"], force=True)
    cloud.converge(NODES, train, count=4)
    cloud.converge(NODES, FLEET, name="infer", count=1, spares=["spare"])
    assert "spare" not in in_cluster(cloud)


def test_a_group_without_a_count_buys_nothing_unasked_for_a_parked_machine(cloud, train):
    group = without(train, "count")
    cloud.changed(NODES, group, replace=["gpu-1"], force=True)
    cloud.changed(NODES, cluster="demo", instance_ids=["spare"], state="absent", drain=False, **KEEP)
    cloud.refused(NODES, group, saying="nothing stands in for a listed machine that was swapped out (gpu-1)")


@pytest.mark.parametrize("action", ["ListTags", "CreateTag"])
def test_an_own_machine_is_not_swapped_without_its_note(cloud, train, action):
    cloud.inject("denied", action, count=0)
    assert cloud.failed(NODES, train, replace=["gpu-1"], force=True, saying="cloud_notes: false").writes == []
    result = cloud.converge(NODES, train, replace=["gpu-1"], force=True, cloud_notes=False)
    assert "leave gpu-1 in replace" in result.warned


@pytest.mark.parametrize("unseen", ["late_labels", "late_nodes", "nameless machines"])
def test_nothing_is_bought_while_the_spare_is_on_its_way(cloud, train, unseen):
    cloud.settings.operation_seconds, cloud.settings.late_labels = 600, unseen != "late_nodes"
    cloud.settings.machines_name_cluster = unseen != "nameless machines"
    if unseen == "late_nodes":
        cloud.inject("late_nodes", "AddEpcNodes", seconds=30)
    cloud.cut_off(NODES, train, count=3, after=1, only_writes=True)
    assert cloud.run(NODES, train, count=3).get("msg") is None
    assert (cloud.kingsoft.reinstalled, cloud.kingsoft.bought, len(in_cluster(cloud))) == (["spare"], [], 3)


@pytest.mark.parametrize("approved", [False, True])
def test_a_swap_that_is_cut_off_after_any_write_ends_the_same(new_rig, approved):
    for writes in itertools.count(1):
        cloud = new_rig()
        swap = two_and_a_spare(cloud) | {"replace": ["gpu-1"], "force": True}
        if approved:
            swap["approved_plan"] = cloud.changed(NODES, swap, check=True)["plan"]
        finished = cloud.cut_off(NODES, swap, after=writes, only_writes=True)
        assert cloud.run(NODES, swap).get("msg") is None
        cloud.ok(NODES, without(swap, "replace", "approved_plan"))
        assert (in_cluster(cloud), cloud.kingsoft.reinstalled) == (["gpu-2", "spare"], ["spare"])
        if finished:
            break
    assert writes > 2


@pytest.mark.parametrize("dropped", [(), ("count",)])
def test_the_plain_file_ends_a_swap_that_was_cut_off_and_releases_nothing(cloud, train, dropped):
    group = without(train, *dropped)
    cloud.cut_off(NODES, group, replace=["gpu-1"], force=True, after=1, only_writes=True)
    cloud.wait()
    cloud.refused(NODES, group, saying="the swap of gpu-1 is not finished")
    cloud.converge(NODES, group, RELEASE)
    assert (in_cluster(cloud), cloud.kingsoft.given_back) == (["gpu-2", "spare"], [])


@pytest.mark.parametrize("seed", range(4))
def test_two_controllers_at_once_use_each_machine_once_and_buy_only_the_rest(cloud, train, seed):
    """They take turns at random, and either may be killed."""
    dice = random.Random(seed)
    group = train | {"buy_with": dice.choice(["kce", "epc"]), "security_group_id": "sg-1"}
    cloud.changed(NODES, group, count=4)
    cloud.changed(NODES, group, KEEP)  # the spare is one again, and a bought machine is kept
    cloud.settings.operation_seconds = dice.choice([0, 30, 600])
    cloud.settings.late_labels, cloud.settings.machines_name_cluster = dice.random() < 0.5, dice.random() < 0.5
    wanted = group | {"count": dice.choice([2, 3, 4]), "replace": ["gpu-1"], "force": True}
    folders = [os.path.abspath(name) for name in ("one", "two")]
    AtOnce(dice, wanted, folders, [dice.choice([dice.randint(1, 60), math.inf]) for _folder in folders]).run()
    cloud.wait(4 * 3600)
    if order := cloud.run(NODES, wanted).get("pending_order"):  # it was noted, and its controller was killed
        cloud.changed(NODES, wanted, forget_order=order)
    assert len(cloud.ok(NODES, without(wanted, "replace"))["nodes"]) == wanted["count"]
    assert ("gpu-1" in in_cluster(cloud), cloud.kingsoft.reinstalled) == (False, ["spare"] * 2)
    assert (len(cloud.kingsoft.bought), cloud.kingsoft.given_back) == (1 + (wanted["count"] == 4), [])


@pytest.mark.parametrize("fault", ["hardware_alarm", "gpu_missing"])
def test_a_broken_spare_is_not_taken_unless_that_cannot_be_known(cloud, train, fault):
    cloud.tamper(epc_host="spare", machine_faults=[fault])
    cloud.refused(NODES, train, count=3, saying=["spares: spare ha", "Nothing is bought"])
    cloud.converge(NODES, train, count=3, spares=["spare", *buy_in_console(cloud, "sound")])
    assert cloud.kingsoft.reinstalled == ["sound"]
    for action in ("DescribeInspections", "DescribeXidDetails"):
        cloud.inject("denied", action, count=0)
    cloud.changed(NODES, train, count=4)
    assert (cloud.kingsoft.reinstalled, cloud.kingsoft.bought) == (["sound", "spare"], [])


def test_nothing_is_bought_for_a_parked_machine_that_is_listed_again(cloud, train):
    cloud.changed(NODES, train, replace=["gpu-1"], force=True)
    all_three = train | {"instance_ids": ["gpu-1", "gpu-2", "spare"], "count": 3}
    cloud.refused(NODES, all_three, spares=[], saying="List it in spares once it is repaired")
    cloud.converge(NODES, all_three, spares=["gpu-1"])
    assert (in_cluster(cloud), cloud.kingsoft.bought) == (all_three["instance_ids"], [])


def test_a_key_that_cannot_read_the_notes_undoes_no_swap(cloud, train):
    cloud.changed(NODES, train, replace=["gpu-1"], force=True)
    cloud.inject("denied", "ListTags", count=0)
    cloud.refused(NODES, train, force=True, saying="gpu-1 may be parked for repair")
    cloud.refused(NODES, train, cloud_notes=False, saying="count is 2, and leaves no room for gpu-1")
