"""`roll_nodes` on bare metal. What needs Kubernetes is in tests/kubernetes."""

import base64
import itertools

import pytest

from support.samples import BUY, BUY_THROUGH_EPC, JOIN, PASSWORD, without

NODES, DRIVER = "kce_epc_nodes", "12.0_525.105.17"
GROUP, ROLL, NEW = BUY | {"count": 3}, {"roll_nodes": True, "drain": False}, {"image_id": "img-2"}


def images(cloud):
    return sorted(cloud.kingsoft.hosts[node["InstanceId"]]["ImageId"] for node in running(cloud))


def running(cloud):
    return [node for node in cloud.kingsoft.nodes.values() if node["Status"]["Phase"] == "Running"]


def watch(cloud):
    """Gives a list that collects how many nodes run, and how many there are, after each call."""
    seen = []
    cloud.clouds.observe = lambda: seen.append((len(running(cloud)), len(cloud.kingsoft.nodes)))
    return seen


def notes(cloud):
    return [tag["Value"] for _listed_from, tag in cloud.kingsoft.tags if tag["Value"].startswith(("repair/", "surge/"))]


@pytest.fixture
def machines(cloud):
    cloud.changed(NODES, GROUP)
    return list(cloud.kingsoft.bought)


@pytest.mark.parametrize("way", ["kce", "epc", "own"])
def test_each_machine_is_reinstalled_in_turn_and_nothing_is_bought(cloud, way):
    own = JOIN | {"instance_ids": cloud.kingsoft.joinable[:3], "image_id": "img-sandbox"}
    group = {"kce": GROUP, "epc": BUY_THROUGH_EPC | {"count": 3}, "own": own}[way]
    machines = [node["instance_id"] for node in cloud.changed(NODES, group)["nodes"]]
    bought, seen = list(cloud.kingsoft.bought), watch(cloud)
    result = cloud.converge(NODES, group, NEW, ROLL, limits={"monthly_cost": 0})
    assert (result["outdated_nodes"], result.warned, images(cloud)) == ([], "", ["img-2"] * 3)
    assert (sorted(cloud.kingsoft.reinstalled), cloud.kingsoft.bought) == (sorted(machines), bought)
    assert (min(seen)[0], notes(cloud)) == (2, [])


@pytest.mark.usefixtures("machines")
def test_a_reinstall_takes_every_setting_from_the_declaration(cloud):
    disks = [{"file_system": "XFS", "mount_target": "/data", "suffix": "NaturalNumber"}]
    declared = without(GROUP, "ssh_key_id") | {"password": PASSWORD, "gpu_image_driver_id": DRIVER, "data_disks": disks}
    declared |= {"post_user_script": "echo new\n", "labels": {"team": "ml"}, "taints": ["gpu=1:NoSchedule"]}
    cloud.converge(NODES, declared, ROLL, node_name_mode="HOST_NAME")
    for node in cloud.members("train"):
        host, advanced = cloud.kingsoft.hosts[node["InstanceId"]], node["AdvancedSetting"]
        assert (host["GpuImageDriverId"], host["KeyId"], node["Name"]) == (DRIVER, "", host["ComputerName"])
        assert (base64.b64decode(advanced["PostUserScript"]), advanced["Taints"][0]["Key"]) == (b"echo new\n", "gpu")
        assert ({"Key": "team", "Value": "ml"} in advanced["Labels"], len(node["BasicSetting"]["DataDisk"])) == (
            True,
            1,
        )


def test_what_the_declaration_omits_stays(cloud):
    kept = GROUP | {"gpu_image_driver_id": "12.4_550.54.15", "post_user_script": "echo old\n", "labels": {"team": "ml"}}
    cloud.changed(NODES, kept)
    cloud.converge(NODES, NEW, ROLL, cluster="demo", name="train", count=3)
    result = cloud.ok(NODES, kept, NEW)
    assert (result["outdated_nodes"], result["unknown_on_nodes"].keys() & {"ssh_key_id"}) == ([], set())


@pytest.mark.usefixtures("machines")
@pytest.mark.parametrize(
    ("options", "saying"),
    [
        ({"drain": None}, "Give kubeconfig to have them drained"),
        ({"limits": {"nodes_removed": 2}}, "would remove 3"),
        ({"image_id": "img-typo"}, "img-typo is not among the images"),
        ({"image_id": "img-typo", "count": 4}, "img-typo is not among the images"),
        ({"rollout": {"max_unavailable": 0}}, "both 0"),
        ({"count": 2, "delete_instances": True}, "force: true"),
        ({"raid": "Raid5"}, ["3 nodes are outdated in", "Only a new machine mends raid", "rollout.max_surge"]),
        ({"image_id": "img-1", "labels": {"a": "b"}}, "Give kubeconfig"),
    ],
    ids=str,
)
def test_it_is_refused_before_any_write(cloud, options, saying):
    cloud.refused(NODES, GROUP, NEW, ROLL, options, saying=saying)


@pytest.mark.parametrize("odd", ["hardware", "control plane"])
def test_a_node_that_no_reinstall_mends_is_left_and_named_after_the_others_are_rolled(cloud, machines, odd):
    if odd == "hardware":
        cloud.tamper(epc_host=machines[0], fields={"HostType": "GPU-II"})
    else:
        cloud.tamper(kce_node=machines[0], fields={"Components": [{"Type": "ETCD"}]})
    name = cloud.members("train")[0]["Name"]
    result = cloud.failed(NODES, GROUP, NEW, ROLL, saying=["1 node is outdated", name])
    assert [node["instance_id"] for node in result["outdated_nodes"]] == machines[:1]
    cloud.refused(NODES, GROUP, NEW, ROLL, saying=name)
    assert (sorted(cloud.kingsoft.reinstalled), cloud.kingsoft.bought) == (sorted(machines[1:]), machines)


def test_max_unavailable_is_used_and_kept_and_a_node_that_is_down_goes_first(cloud):
    cloud.changed(NODES, GROUP, count=6)
    sick = cloud.kingsoft.bought[-1]
    cloud.tamper(kce_node=sick, fields={"Status": {"Phase": "Error"}})
    seen = watch(cloud)
    cloud.changed(NODES, GROUP, NEW, ROLL, count=6, rollout={"max_unavailable": "50%"})
    assert (min(seen)[0], sick in cloud.kingsoft.reinstalled[:3], images(cloud)) == (3, True, ["img-2"] * 6)


def test_a_canary_is_green_and_a_canary_that_is_down_stops_the_rest(cloud, machines):
    result = cloud.changed(NODES, GROUP, NEW, ROLL, rollout={"max_nodes": 1})
    assert (len(result["outdated_nodes"]), "max_nodes leaves 2 nodes" in result["plan"]["text"]) == (2, True)
    cloud.tamper(kce_node=cloud.kingsoft.reinstalled[0], fields={"Status": {"Phase": "Error"}})
    cloud.refused(NODES, GROUP, NEW, ROLL, saying="too many nodes are down")
    cloud.converge(NODES, GROUP, ROLL)
    assert (images(cloud), cloud.kingsoft.bought) == (["img-1"] * 3, machines)


@pytest.mark.parametrize("image", ["img-1", "img-2"], ids=["back", "on"])
def test_a_node_that_fails_stops_the_roll_which_can_then_go_back_or_on(cloud, machines, image):
    cloud.inject("node_failed", "AddEpcNodes")
    cloud.failed(NODES, GROUP, NEW, ROLL, saying=["did not come up", "old values", "after 0 of 3"])
    assert images(cloud) == ["img-1"] * 2
    cloud.move_to_another_controller()
    cloud.converge(NODES, GROUP, ROLL, image_id=image)
    assert (images(cloud), cloud.kingsoft.bought) == ([image] * 3, machines)
    assert len(cloud.kingsoft.reinstalled) == (2 if image == "img-1" else 4)


def test_a_reinstall_that_does_not_take_stops_the_roll_and_a_rerun_wipes_no_other_machine(cloud, machines):
    def ignore_the_key():
        for host in cloud.kingsoft.hosts.values():
            host["KeyId"] = "key-1"

    cloud.clouds.observe = lambda: (cloud.clouds.world.catch_up(), ignore_the_key())
    for _run in range(2):
        cloud.failed(NODES, GROUP, ROLL, ssh_key_id="key-2", saying="is key-1, wanted key-2")
    assert (len(set(cloud.kingsoft.reinstalled)), len(running(cloud))) == (1, len(machines))


@pytest.mark.usefixtures("machines")
def test_a_machine_that_kingsoft_does_not_take_back_is_named(cloud):
    cloud.inject("denied", "AddEpcNodes")
    cloud.failed(NODES, GROUP, NEW, ROLL, saying=["AccessDenied", "is left out of the cluster"])
    cloud.wait(21 * 86400)
    cloud.refused(NODES, GROUP, NEW, saying=["goes on billing", "roll_nodes: true"])
    cloud.converge(NODES, GROUP, NEW, ROLL)
    assert (images(cloud), len(cloud.kingsoft.bought)) == (["img-2"] * 3, 3)


@pytest.mark.parametrize("rerun", ["approved", "canary", "without roll_nodes", "back"])
def test_a_roll_that_is_killed_after_any_write_goes_on_from_another_controller(new_rig, rerun):
    for writes in itertools.count(1):
        cloud, group = new_rig(), GROUP | {"count": 2}
        cloud.settings.late_labels = bool(writes % 2)
        cloud.changed(NODES, group)
        roll = group | NEW | ROLL | ({"rollout": {"max_nodes": 1}} if rerun == "canary" else {})
        roll["approved_plan"] = cloud.changed(NODES, roll, check=True)["plan"]
        if cloud.cut_off(NODES, roll, after=writes, only_writes=True):
            break
        cloud.move_to_another_controller()
        again = {"without roll_nodes": group | NEW, "back": group | ROLL}.get(rerun, roll)
        assert cloud.run(NODES, again).get("msg") is None
        expected = {"approved": 2, "canary": 1, "back": 0}.get(rerun, (writes + 1) // 2)
        assert (images(cloud), len(cloud.kingsoft.bought)) == (["img-1"] * (2 - expected) + ["img-2"] * expected, 2)
        assert rerun == "back" or len(cloud.kingsoft.reinstalled) == expected
    assert writes > 2


def test_a_node_that_kingsoft_failed_to_remove_is_brought_back_by_a_rollback(cloud, machines):
    cloud.inject("node_failed", "DeleteNode")
    cloud.failed(NODES, GROUP, NEW, ROLL, saying="RemoveError")
    cloud.converge(NODES, GROUP, ROLL)
    assert (images(cloud), cloud.kingsoft.bought) == (["img-1"] * 3, machines)


@pytest.mark.usefixtures("machines")
def test_an_approval_is_for_one_image_and_one_time(cloud):
    approved = {"approved_plan": cloud.changed(NODES, GROUP, NEW, ROLL, check=True)["plan"]}
    cloud.refused(NODES, GROUP, NEW, ROLL, approved, post_user_script="reboot", saying="not approved")
    cloud.changed(NODES, GROUP, NEW, ROLL, approved)
    cloud.changed(NODES, GROUP, ROLL)
    cloud.refused(NODES, GROUP, NEW, ROLL, approved, saying="an approval is for one time")


def test_a_security_group_changes_in_place_also_as_a_canary(cloud, machines):
    def groups():
        cards = [cloud.kingsoft.hosts[machine]["NetworkInterfaceAttributeSet"][0] for machine in machines]
        return [each["SecurityGroupId"] for card in cards for each in card["SecurityGroupSet"]]

    cloud.changed(NODES, GROUP, roll_nodes=True, security_group_id="sg-2", rollout={"max_nodes": 1})
    assert groups().count("sg-2") == 1
    cloud.converge(NODES, GROUP, roll_nodes=True, security_group_id="sg-2")
    assert (groups(), cloud.kingsoft.reinstalled) == (["sg-2"] * 3, [])
    cloud.changed(NODES, GROUP, NEW, ROLL)
    assert groups() == ["sg-2"] * 3


def test_it_is_no_consent_to_wipe_a_machine_that_is_no_member_yet(cloud):
    own = JOIN | ROLL | {"instance_ids": cloud.kingsoft.joinable[:1]}
    cloud.refused(NODES, own, saying=["would join outdated in image_id", "reinstall: true"])
    cloud.converge(NODES, own, reinstall=True)


def test_a_machine_that_was_bought_with_the_old_image_is_installed_as_it_joins(cloud):
    cloud.changed(NODES, BUY_THROUGH_EPC, count=1, wait=False)
    cloud.converge(NODES, BUY_THROUGH_EPC, NEW, ROLL, count=1)
    assert (images(cloud), len(cloud.kingsoft.bought)) == (["img-2"], 1)


def test_a_group_grows_first_and_only_the_old_members_are_wiped(cloud, machines):
    seen = watch(cloud)
    cloud.converge(NODES, GROUP, NEW, ROLL, count=4, wait=False)
    assert (sorted(cloud.kingsoft.reinstalled), images(cloud), min(seen)[0]) == (sorted(machines), ["img-2"] * 4, 3)


def test_a_set_rolls_its_groups_one_after_the_other_and_a_group_may_opt_out(cloud):
    groups = [without(BUY, "cluster") | {"name": name, "count": 2} for name in ("one", "two", "three")]
    cloud.changed("kce_epc_node_set", cluster="demo", groups=groups)
    groups = [groups[0] | NEW | {"rollout": {"soak": 5}}, groups[1] | NEW, groups[2] | NEW | {"roll_nodes": False}]
    task = ROLL | {"cluster": "demo", "groups": groups, "rollout": {"max_nodes": 1}}
    cloud.inject("node_failed", "AddEpcNodes")
    cloud.failed("kce_epc_node_set", task, saying="group one")
    assert len(cloud.kingsoft.reinstalled) == 1
    result = cloud.changed("kce_epc_node_set", task)
    assert [(each["changed"], len(each["outdated_nodes"])) for each in result["groups"]] == [
        (True, 1),
        (True, 1),
        (False, 2),
    ]


def test_without_notes_nothing_is_bought_for_a_machine_that_is_out(cloud):
    group = BUY | {"count": 2, "cloud_notes": False, "drain": False}
    cloud.changed(NODES, group)
    roll = group | {"image_id": "img-2", "roll_nodes": True}
    cloud.refused(NODES, roll, instance_name="renamed", saying="List them in instance_ids")
    cloud.changed(NODES, roll, instance_name="renamed", instance_ids=cloud.kingsoft.bought, check=True)
    cloud.wait(5 * 3600)
    cloud.cut_off(NODES, roll, after=1, only_writes=True)
    cloud.wait()
    cloud.move_to_another_controller()
    cloud.failed(NODES, roll, saying="bear its name and are not its nodes")
    assert len(cloud.kingsoft.bought) == 2


def test_no_machine_is_wiped_for_its_groups_name(cloud):
    own = JOIN | {"instance_ids": cloud.kingsoft.joinable[:2], "image_id": "img-sandbox", "drain": False}
    cloud.changed(NODES, own, name="old")
    nodes = set(cloud.kingsoft.nodes)
    cloud.failed(NODES, own, name="new", roll_nodes=True, saying="under their old name")
    assert set(cloud.kingsoft.nodes) == nodes
    cloud.converge(NODES, own, name="new", roll_nodes=True, image_id="img-2")
    assert len(cloud.members("new")) == 2
