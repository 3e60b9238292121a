"""A live cluster as groups. Every task has an empty state folder."""

from pathlib import Path

import pytest
import yaml

from support.kubernetes import stand_in
from support.metal import FLEET, buy_in_console, forgetful, in_cluster, join_in_console
from support.samples import BUY, BUY_THROUGH_EPC, PASSWORD, without

EXPORT, SET, NODES = "kce_cluster_export", "kce_epc_node_set", "kce_epc_nodes"
TAINT = {"Key": "gpu", "Value": "yes", "Effect": "NoSchedule"}


def exported(cloud, **options):
    """The groups by name, once their first check is clean."""
    result = cloud.run(EXPORT, options, cluster="demo", dest="metal.yml")
    assert result.get("msg") is None
    assert not [call for call in result.calls if call.is_write]
    groups = yaml.safe_load(Path("metal.yml").read_text())["epc_node_groups"]
    check = cloud.ok(SET, options, cluster="demo", groups=groups, check=True)
    assert (check.warned, [each for group in check["groups"] for each in group["drift"]]) == ("", [])
    assert sorted(node["instance_id"] for group in check["groups"] for node in group["nodes"]) == in_cluster(cloud)
    return {group["name"]: group for group in groups}


def advanced(cloud, machine, **fields):
    cloud.tamper(kce_node=machine, fields={"AdvancedSetting": fields})


def test_nodes_from_the_console_are_exported_by_kind_and_then_grow_and_roll(cloud):
    machines = join_in_console(forgetful(cloud), 2)
    buy_in_console(cloud, "cpu-1", model="CAL-III", joins="demo")
    groups = exported(cloud)
    assert {name: group["instance_ids"] for name, group in groups.items()} == {"cal-iii": ["cpu-1"], "gpu-i": machines}
    train = groups["gpu-i"] | {"cluster": "demo", "count": 3, "drain": False}
    cloud.converge(NODES, train)
    cloud.changed(NODES, train, gpu_image_driver_id="12.4_550.54.15", roll_nodes=True)
    assert sorted(cloud.kingsoft.reinstalled) == sorted([*machines, *cloud.kingsoft.bought])
    again = exported(cloud)["gpu-i"]
    assert (again["count"], again["instance_ids"], again["gpu_image_driver_id"]) == (3, machines, "12.4_550.54.15")


def test_labels_scripts_and_taints_are_exported_and_touch_no_node(cloud, server):
    for number, machine in enumerate(join_in_console(cloud, 2)):
        labels = [{"Key": "team", "Value": "010"}, {"Key": "rack", "Value": str(number)}]
        advanced(cloud, machine, Labels=labels, Taints=[TAINT], PostUserScript="ZWNobyBoaQo=")
    for options in ({}, {"kubeconfig": stand_in(cloud, server).kubeconfig}):
        group = exported(cloud, **options)["gpu-i"]
        assert (group["labels"], group["post_user_script"], len(group["taints"])) == ({"team": "010"}, "echo hi\n", 1)


def test_a_kubeconfig_gives_the_labels_that_were_changed_after_the_join(cloud, server):
    kube = {"kubeconfig": stand_in(cloud, server).kubeconfig}
    cloud.changed(NODES, BUY, kube, count=1, labels={"team": "a", "old": "1"})
    cloud.changed(NODES, BUY, kube, count=1, labels={"team": "b"}, taints=[{"key": "a"}, {"key": "b"}])
    group = exported(cloud, **kube)["train"]
    assert (group["labels"], len(group["taints"])) == ({"team": "b"}, 2)


DISK = {"file_system": "XFS", "mount_target": "/data", "suffix": "NaturalNumber"}
ROCE = {"roce_network": True, "roce_cluster": "roce-1", "data_disks": [DISK], "node_name_mode": "HOST_NAME"}
ROCE |= {"raid": "Jbod", "nvme_disks": [DISK | {"mount_target": "/ssd"}], "security_group_ids": ["sg-1", "sg-2"]}


@pytest.mark.parametrize(
    "declared",
    [
        BUY,
        BUY | {"instance_type": "GROUP-GPU-I", "preflight": "off"},
        without(BUY_THROUGH_EPC, "system_disk", "security_group_id") | ROCE,
    ],
)
def test_a_group_that_was_bought_comes_out_as_it_was_declared(cloud, declared):
    cloud.changed(NODES, declared, count=2)
    group = exported(cloud)["train"]
    assert "instance_ids" not in group
    assert group.items() >= without(declared, "cluster", "preflight").items()


def test_what_is_hidden_or_differs_is_named_and_left_out(cloud):
    group = without(BUY, "ssh_key_id") | {"password": PASSWORD, "data_disks": [DISK]}
    cloud.changed(NODES, group, count=1)
    cloud.changed(NODES, group, count=2, image_id="img-2")
    assert not exported(cloud)["train"].keys() & {"image_id", "data_disks", "password", "ssh_key_id"}
    gaps = " ".join(cloud.ok(EXPORT, cluster="demo")["not_exported"])
    assert all(words in gaps for words in ("image_id", "data_disks is not exported", "never a password"))


def test_disks_that_kce2_hides_and_a_second_taint_do_not_spoil_the_check(cloud):
    cloud.settings.hide_disks = True
    advanced(cloud, *join_in_console(cloud, 1), Taints=[TAINT, TAINT | {"Key": "team"}])
    assert "system_disk" not in exported(cloud)["gpu-i"]


def test_an_edited_file_is_kept(cloud):
    join_in_console(cloud, 1)
    cloud.converge(EXPORT, cluster="demo", dest="metal.yml")
    Path("metal.yml").write_text(Path("metal.yml").read_text().replace("gpu-i", "train"))
    cloud.refused(EXPORT, cluster="demo", dest="metal.yml", saying="was edited")
    cloud.converge(EXPORT, cluster="demo", dest="metal.yml", force=True)


def test_a_machine_that_is_away_for_a_reinstall_is_not_left_out(cloud):
    cloud.ok(NODES, FLEET, instance_ids=join_in_console(forgetful(cloud), 2))
    wipe = {"cluster": "demo", "nodes": ["gpu-1"], "reinstall": True, "ssh_key_id": "key-1", "drain": False}
    cloud.cut_off("kce_epc_node_repair", wipe, after=1, only_writes=True)
    cloud.wait()
    cloud.refused(EXPORT, cluster="demo", saying="gpu-1 left the cluster to be reinstalled")


@pytest.mark.parametrize("from_console", [0, 1])
def test_a_group_that_holds_a_spare_can_still_buy_as_exported(cloud, from_console):
    group = FLEET | {"instance_ids": join_in_console(cloud, from_console), "spares": buy_in_console(cloud, "spare")}
    cloud.changed(NODES, group, count=from_console + 1, security_group_id="sg-1")
    cloud.changed(NODES, exported(cloud)["train"], cluster="demo", count=from_console + 2, purchase_time=12)
    assert len(cloud.kingsoft.bought) == 1
