"""Renewal, delete protection, security groups and the other settings of a training machine."""

import json
from pathlib import Path

import pytest

from support.kubernetes import stand_in
from support.samples import BUY, BUY_THROUGH_EPC, JOIN, without

NODES, HOST, REPAIR = "kce_epc_nodes", "kce_epc_host", "kce_epc_node_repair"
YEAR = {"count": 2, "charge_type": "monthly", "purchase_time": 12}
GROUP = BUY | YEAR
RELEASE = {"force": True, "delete_instances": True, "drain": False}
NVME = {"file_system": "XFS", "mount_target": "/data", "suffix": "NaturalNumber"}
TRAINING = without(BUY_THROUGH_EPC, "security_group_id") | YEAR
TRAINING |= {"roce_network": True, "roce_cluster": "roce-a", "raid": "Jbod", "nvme_disks": [NVME]}
TRAINING |= {"security_group_ids": ["sg-1", "sg-2"], "auto_renew": True, "delete_protection": True}


def protected(cloud):
    return [key for key, host in cloud.kingsoft.hosts.items() if host["DeleteProtection"] == "support"]


def security_groups(cloud, machine):
    (card,) = cloud.kingsoft.hosts[machine]["NetworkInterfaceAttributeSet"]
    return [each["SecurityGroupId"] for each in card["SecurityGroupSet"]]


def test_bought_machines_renew_as_declared_and_are_left_alone_when_it_is_omitted(cloud):
    cloud.converge(NODES, GROUP, auto_renew=True, auto_renew_period=12)
    first, second = cloud.kingsoft.bought
    assert cloud.kingsoft.renewals == {first: 12, second: 12}

    cloud.tamper(epc_host=second, auto_renew=False)
    cloud.ok(NODES, GROUP)
    assert f"set {second} to renew" in cloud.converge(NODES, GROUP, auto_renew=True)["plan"]["text"]
    assert cloud.kingsoft.renewals == {first: 12, second: 1}
    cloud.converge(NODES, GROUP, auto_renew=False, auto_renew_period=12)
    assert cloud.kingsoft.renewals == {}


def test_your_own_machines_renew_too_but_for_those_without_a_running_subscription(cloud):
    paid, daily, locked = machines = cloud.kingsoft.joinable[:3]
    cloud.changed(NODES, JOIN, instance_ids=machines)
    cloud.tamper(epc_host=paid, expires_in_days=5)
    cloud.tamper(epc_host=locked, expires_in_days=-1)
    result = cloud.converge(NODES, JOIN, instance_ids=machines, auto_renew=True)
    assert (cloud.kingsoft.renewals, f"{locked} is Locked" in result["plan"]["text"]) == ({paid: 1}, True)
    assert f"no subscription to renew: {daily}" in result["plan"]["text"]
    cloud.refused(HOST, instance_ids=[daily], auto_renew=True, saying="no subscription")


@pytest.mark.parametrize(
    ("action", "option"),
    [
        ("SetRenewal", {"auto_renew": True}),
        ("ModifyEpc", {"delete_protection": True}),
        ("ModifySecurityGroup", {"security_group_ids": ["sg-9"]}),
    ],
)
def test_a_setting_is_read_back_and_outlasts_a_lost_reply(cloud, action, option):
    cloud.changed(NODES, GROUP)
    cloud.inject("dropped", action, count=0)
    cloud.failed(NODES, GROUP, option, saying=["accepted the change", cloud.kingsoft.bought[0]])
    cloud.heal()
    cloud.inject("lost_reply", action)
    cloud.converge(NODES, GROUP, option)


def test_a_machine_that_is_refused_holds_up_no_other(cloud):
    cloud.changed(NODES, GROUP)
    cloud.inject("busy", "ModifyEpc")
    assert cloud.failed(NODES, GROUP, delete_protection=True, saying=cloud.kingsoft.bought[0])["changed"]
    assert protected(cloud) == cloud.kingsoft.bought[1:]


def test_a_renewal_that_could_not_be_read_back_is_refused(cloud):
    cloud.changed(NODES, GROUP)
    cloud.settings.trade_knows_machines = False
    cloud.refused(NODES, GROUP, auto_renew=True, saying="does not report the auto_renew")
    cloud.inject("denied", "QueryInstances", count=0)
    cloud.refused(NODES, GROUP, auto_renew=True, saying="trade:QueryInstances is denied")
    cloud.ok(NODES, GROUP)


def test_an_approved_purchase_that_was_cut_off_is_finished_on_the_same_approval(cloud):
    cloud.changed(NODES, TRAINING, check=True, plan_out="plan.json")
    approved = {"approved_plan": json.loads(Path("plan.json").read_text())}
    cloud.inject("denied", "SetRenewal")
    cloud.failed(NODES, TRAINING, approved, saying="SetRenewal")
    cloud.move_to_another_controller()
    cloud.changed(NODES, TRAINING, approved)
    assert sorted(cloud.kingsoft.renewals) == sorted(cloud.kingsoft.bought)


def test_a_task_that_does_not_wait_says_what_a_rerun_will_do(cloud):
    assert "do not get auto_renew" in cloud.changed(NODES, GROUP, auto_renew=True, wait=False).warned
    cloud.wait()
    cloud.converge(NODES, GROUP, auto_renew=True)


def test_a_released_machine_stops_renewing_and_a_kept_one_is_named(cloud):
    cloud.changed(NODES, GROUP, count=3, auto_renew=True)
    result = cloud.converge(NODES, GROUP, RELEASE, auto_renew=True)
    assert result.applied == ["SetRenewal", "DeleteNode"]
    assert cloud.kingsoft.renewals.keys() == {node["InstanceId"] for node in cloud.members("train")}
    result = cloud.changed(NODES, GROUP, RELEASE, count=1, delete_instances=False, auto_renew=True)
    assert f"go on renewing: {result['retained_instance_ids'][0]}" in result["plan"]["text"]
    assert len(cloud.kingsoft.renewals) == 2


@pytest.mark.parametrize("how", ["shrink", "swap", "teardown"])
def test_a_protected_machine_is_released_only_when_the_task_lifts_its_protection(cloud, how):
    cloud.converge(NODES, GROUP, delete_protection=True)
    assert protected(cloud) == cloud.kingsoft.bought
    loss = {"shrink": {"count": 1}, "swap": {"replace": protected(cloud)[:1]}, "teardown": {"state": "absent"}}[how]
    for protection in ({}, {"delete_protection": True}):
        cloud.refused(NODES, GROUP, RELEASE, loss, protection, saying="set delete_protection: false")
    cloud.changed(NODES, GROUP, RELEASE, loss, delete_protection=False)
    assert (len(cloud.kingsoft.given_back), protected(cloud)) == (2 if how == "teardown" else 1, [])


def test_one_machine_is_swapped_out_and_released_while_the_others_stay_protected(cloud):
    cloud.changed(NODES, GROUP, delete_protection=True)
    old = cloud.kingsoft.bought[0]
    cloud.changed(NODES, GROUP, RELEASE, delete_protection=True, delete_instances=False, replace=[old])
    release = {"instance_ids": [old], "state": "absent", "force": True}
    cloud.refused(HOST, release, saying="delete protection")
    cloud.converge(HOST, release, delete_protection=False)
    assert (cloud.kingsoft.given_back, protected(cloud)) == ([old], cloud.kingsoft.bought[1:])


@pytest.mark.parametrize("join_resets", [True, False])
def test_a_training_machine_is_bought_whole_and_keeps_its_groups_through_a_reinstall(cloud, join_resets):
    cloud.settings.join_sets_security_group = join_resets
    result = cloud.converge(NODES, TRAINING)
    machine = cloud.kingsoft.bought[0]
    host = cloud.kingsoft.hosts[machine]
    assert (host["Raid"], host["RoceCluster"], bool(host["Roces"])) == ("Jbod", "roce-a", True)
    assert (host["NvmeDataFileType"], host["NvmeDataDiskCatalogue"]) == ("XFS", "/data")
    assert (result["drift"], security_groups(cloud, machine)) == ([], ["sg-1", "sg-2"])

    wipe = {"cluster": "demo", "nodes": [machine], "reinstall": True, "drain": False}
    cloud.changed(REPAIR, wipe, node_groups=[TRAINING])
    assert security_groups(cloud, machine) == ["sg-1", "sg-2"]
    assert cloud.cut_off(REPAIR, wipe, ssh_key_id="key-1", after=2, only_writes=True) is None
    cloud.move_to_another_controller()
    cloud.changed(REPAIR, wipe, ssh_key_id="key-1")
    assert security_groups(cloud, machine) == ["sg-1", "sg-2"]
    cloud.ok(NODES, TRAINING, security_group_ids=["sg-2", "sg-1"])
    drifted = cloud.ok(NODES, TRAINING, nvme_disks=NVME | {"file_system": "EXT4"})["drift"]
    assert [list(each["differences"]) for each in drifted] == [["nvme_disks"]] * 2


def test_running_members_change_their_security_groups(cloud):
    cloud.changed(NODES, GROUP, security_group_id="sg-1")
    result = cloud.converge(NODES, GROUP, security_group_ids=["sg-2", "sg-3"])
    assert "leave these security groups: sg-1" in result["plan"]["text"]
    assert [security_groups(cloud, each) for each in cloud.kingsoft.bought] == [["sg-2", "sg-3"]] * 2


@pytest.mark.parametrize(
    ("options", "saying"),
    [
        ({"auto_renew_period": 3}, "needs auto_renew"),
        ({"auto_renew": True}, "no subscription"),
        ({"security_group_id": "sg-1", "security_group_ids": ["sg-2"]}, "cannot both"),
        ({"security_group_ids": list("abcdef")}, "from 1 to 5"),
        ({"topology_labels": True}, "needs kubeconfig"),
        ({"raid": "Jbod"}, "buy_with: epc"),
        ({"nvme_disks": NVME}, "buy_with: epc"),
        ({"series": "CAL", "burn_in": "xid"}, "tests GPUs"),
    ],
)
def test_what_cannot_be_applied_is_refused(cloud, options, saying):
    cloud.refused(NODES, BUY, options, count=1, saying=saying)


@pytest.mark.sockets
def test_nodes_are_labelled_with_their_machines_place(cloud, server):
    def labels():
        found = map(kubernetes.labels, cloud.kingsoft.bought)
        return [{key: each[key] for key in each if key.endswith(("rack", "switch", "cluster"))} for each in found]

    kubernetes = stand_in(cloud, server)
    group = TRAINING | {"kubeconfig": kubernetes.kubeconfig, "topology_labels": True, "labels": {"a": "b"}}
    cloud.converge(NODES, group)
    host = cloud.kingsoft.hosts[cloud.kingsoft.bought[0]]
    place = {"rack": host["RackName"], "switch": host["TorName"], "roce-cluster": "roce-a"}
    assert labels()[0] == {f"cncloud.k8s/{key}": value for key, value in place.items()}

    for machine, rack in zip(cloud.kingsoft.bought, ("甲/01", "乙/01"), strict=True):
        cloud.tamper(epc_host=machine, fields={"RackName": rack})
    cloud.converge(NODES, group)
    racks = {each["cncloud.k8s/rack"] for each in labels()}
    assert [rack[:3] for rack in racks] == ["01-", "01-"]
    cloud.converge(NODES, group, topology_labels=False)
    assert labels() == [{}, {}]


def test_spares_and_parked_machines_are_kept_paid_for(cloud):
    member, spare, other = "gpu-1", "gpu-2", "gpu-3"
    cloud.tamper(epc_host=member, model="GPU-I", joins="demo")
    for machine in (spare, other):
        cloud.tamper(epc_host=machine, model="GPU-I", expires_in_days=9)
    group = JOIN | {"name": "train", "series": "GPU", "instance_ids": [member], "spares": [spare, other]}
    found = cloud.run("kce_epc_node_set", cluster="demo", groups=[group])["findings"]
    assert [each["kind"] for each in found].count("expires_soon") == 2
    cloud.changed(NODES, group, replace=[member], force=True, drain=False)
    cloud.converge(NODES, group, auto_renew=True, delete_protection=True)
    assert sorted(cloud.kingsoft.renewals) == protected(cloud) == [member, spare, other]

    second = BUY | {"name": "second", "count": 0, "spares": [other], "auto_renew": False}
    cloud.ok("kce_epc_node_set", cluster="demo", groups=[group | {"auto_renew": True}, second])


def test_a_renewal_that_is_accepted_and_does_not_show_is_red(cloud):
    cloud.tamper(epc_host="gpu-1", model="GPU-I")
    cloud.clouds.observe = cloud.kingsoft.renewals.clear
    cloud.failed(HOST, instance_ids=["gpu-1"], auto_renew=True, saying="does not show the declared auto_renew on gpu-1")


def test_a_renewal_is_not_sent_once_trade_stops_listing_the_machine(cloud):
    def forget_after_the_plan():
        cloud.settings.trade_knows_machines &= cloud.clouds.calls[-1].action != "QueryInstances"

    cloud.tamper(epc_host="gpu-1", model="GPU-I")
    cloud.clouds.observe = forget_after_the_plan
    result = cloud.failed(HOST, instance_ids=["gpu-1"], auto_renew=True, saying="to report the auto_renew of gpu-1")
    assert result.writes == []


def test_a_purchase_whose_renewal_cannot_be_set_is_red_and_a_rerun_sets_it(cloud):
    cloud.settings.trade_knows_machines = False
    cloud.failed(NODES, GROUP, auto_renew=True, saying="Kingsoft to report the auto_renew of")
    cloud.settings.trade_knows_machines = True
    cloud.changed(NODES, GROUP, auto_renew=True)
    assert (len(cloud.kingsoft.bought), sorted(cloud.kingsoft.renewals)) == (2, sorted(cloud.kingsoft.bought))
