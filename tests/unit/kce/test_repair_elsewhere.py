"""A reinstall is killed, and another controller, with an empty state folder, runs next."""

import base64
import gzip
import itertools
import os
import zlib

import pytest

from support.samples import BUY, BUY_THROUGH_EPC, JOIN

REPAIR, NODES = "kce_epc_node_repair", "kce_epc_nodes"
WIPE = {"cluster": "demo", "drain": False, "reinstall": True, "ssh_key_id": "key-1"}
SCRIPT = "echo the-password-of-the-registry\n"
TRAITS = {"labels": {"team": "ml"}, "taints": ["gpu=1:NoSchedule"], "post_user_script": SCRIPT}
GROUP = BUY | TRAITS | {"count": 2}


@pytest.fixture
def elsewhere(monkeypatch, tmp_path):
    numbers = itertools.count()
    return lambda: monkeypatch.setenv("CNCLOUD_STATE_DIR", str(tmp_path / f"elsewhere-{next(numbers)}"))


@pytest.fixture
def taken_out(cloud, elsewhere):
    """Gives the machine of a group's first member, which has left the cluster."""

    def taken_out(group, **repair):
        machine = cloud.changed(NODES, group)["nodes"][0]["instance_id"]
        assert cloud.cut_off(REPAIR, WIPE, repair, nodes=[machine], after=1, only_writes=True) is None
        cloud.wait()
        elsewhere()
        return machine

    return taken_out


def notes(cloud):
    return [tag["Value"] for _listed_from, tag in cloud.kingsoft.tags if tag["Value"].startswith("repair/")]


@pytest.mark.parametrize("late_labels", [False, True])
@pytest.mark.parametrize("writes", [1, 2, 3, 4])
def test_the_repair_goes_on_and_wipes_each_machine_once(cloud, elsewhere, writes, late_labels):
    cloud.settings.late_labels, cloud.settings.tag_listing_delay = late_labels, 5
    nodes = [node["id"] for node in cloud.changed(NODES, GROUP)["nodes"]]
    approved = cloud.changed(REPAIR, WIPE, nodes=nodes, check=True)["plan"]
    assert cloud.cut_off(REPAIR, WIPE, nodes=nodes, approved_plan=approved, after=writes, only_writes=True) is None
    elsewhere()
    assert cloud.run(REPAIR, WIPE, nodes=nodes, approved_plan=approved).get("msg") is None
    assert (sorted(cloud.kingsoft.reinstalled), notes(cloud)) == (sorted(cloud.kingsoft.bought), [])
    assert cloud.ok(NODES, GROUP)["drift"] == []


@pytest.mark.parametrize("way", ["kce", "epc", "own"])
def test_the_group_brings_the_machine_back_and_buys_nothing(cloud, taken_out, way):
    own = JOIN | {"name": "train", "instance_ids": cloud.kingsoft.joinable[:1], "image_id": "img-sandbox"}
    group = {"kce": BUY | {"count": 1}, "epc": BUY_THROUGH_EPC | {"count": 1}, "own": own}[way] | TRAITS
    machine, bought = taken_out(group), list(cloud.kingsoft.bought)
    result = cloud.converge(NODES, group)
    assert ([node["instance_id"] for node in result["nodes"]], result["drift"], result.warned) == ([machine], [], "")
    assert (cloud.kingsoft.bought, cloud.kingsoft.reinstalled) == (bought, [machine])


def test_the_group_grows_beside_it(cloud, taken_out):
    machine = taken_out(GROUP)
    cloud.converge(NODES, GROUP, count=3)
    assert (len(cloud.kingsoft.bought), len(cloud.members("train")), cloud.kingsoft.reinstalled) == (3, 3, [machine])


@pytest.mark.parametrize("less", [{"count": 1}, {"state": "absent"}])
def test_a_group_that_no_longer_wants_the_machine_does_not_forget_it(cloud, taken_out, less):
    machine, consent = taken_out(GROUP), {"force": True, "delete_instances": True, "drain": False}
    cloud.refused(NODES, GROUP, less, consent, saying=[machine, "goes on billing"])
    cloud.changed("kce_epc_host", instance_ids=[machine], state="absent", force=True)
    assert cloud.run(NODES, GROUP, less, consent).get("msg") is None


def test_weeks_later_only_a_repair_finishes_the_wipe(cloud, taken_out):
    machine = taken_out(GROUP)
    cloud.wait(21 * 86400)
    cloud.refused(NODES, GROUP, saying=[machine, "Rerun kce_epc_node_repair"])
    cloud.changed(REPAIR, WIPE, nodes=[machine])
    cloud.ok(NODES, GROUP)


def test_a_machine_that_was_finished_elsewhere_and_then_kept_is_not_wiped_again(cloud, taken_out, monkeypatch):
    here = os.environ["CNCLOUD_STATE_DIR"]
    machine = taken_out(GROUP)
    cloud.changed(REPAIR, WIPE, nodes=[machine])
    keep = {"state": "absent", "delete_instances": False, "force": True, "drain": False}
    cloud.changed(NODES, keep, cluster="demo", instance_ids=[machine])
    monkeypatch.setenv("CNCLOUD_STATE_DIR", here)
    cloud.changed(NODES, GROUP)
    assert (cloud.kingsoft.reinstalled, len(cloud.kingsoft.bought)) == ([machine], 3)


def test_a_machine_that_is_removed_after_its_repair_was_killed_is_not_taken_for_away(cloud):
    (machine,) = (node["instance_id"] for node in cloud.changed(NODES, GROUP, count=1)["nodes"])
    assert cloud.cut_off(REPAIR, WIPE, nodes=[machine], after=2, only_writes=True) is None
    cloud.wait()
    cloud.changed(NODES, GROUP, count=0, delete_instances=False, force=True, drain=False)
    cloud.changed(NODES, GROUP, count=1)
    assert (cloud.kingsoft.reinstalled, len(cloud.kingsoft.bought)) == ([machine], 1)  # it joins as it is


def test_no_script_is_put_into_the_cloud_so_the_only_member_needs_its_own_again(cloud, taken_out):
    machine = taken_out(GROUP | {"count": 1})
    packed = "".join(note.split("/", 6)[6] for note in sorted(notes(cloud)))
    noted = zlib.decompress(base64.b64decode(packed)).decode()
    assert ("img-1" in noted, "password" in noted) == (True, False)
    cloud.refused(REPAIR, WIPE, nodes=[machine], saying="Give post_user_script again")
    cloud.changed(REPAIR, WIPE, nodes=[machine], node_groups=[GROUP])
    assert cloud.ok(NODES, GROUP, count=1)["drift"] == []


def test_a_compressed_script_survives_the_journal(cloud):
    packed = base64.b64encode(gzip.compress(SCRIPT.encode())).decode()
    cloud.changed(NODES, GROUP, count=1, post_user_script=packed)
    assert cloud.cut_off(REPAIR, WIPE, group="train", after=1, only_writes=True) is None
    cloud.changed(REPAIR, WIPE, group="train")
    assert cloud.members("train")[0]["AdvancedSetting"]["PostUserScript"] == packed


@pytest.mark.parametrize("waiver", [{"cloud_notes": False}, {"node_groups": [GROUP | {"cloud_notes": False}]}])
@pytest.mark.parametrize("action", ["ListTags", "CreateTag"])
def test_a_reinstall_that_cannot_be_noted_does_not_begin(cloud, action, waiver):
    cloud.changed(NODES, GROUP, count=1)
    cloud.inject("denied", action, count=0)
    attempt = cloud.refused if action == "ListTags" else cloud.failed
    assert attempt(REPAIR, WIPE, group="train", saying=["tagv2:CreateTag", "cloud_notes: false"]).writes == []
    assert cloud.changed(REPAIR, cluster="demo", group="train", drain=False).warned == ""
    assert cloud.changed(REPAIR, WIPE, waiver, group="train").warned == ""
