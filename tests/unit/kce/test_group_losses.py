"""What a group may lose, on whose word, and what it says about it."""

import pytest

from support.kubernetes import stand_in
from support.samples import BUY, BUY_THROUGH_EPC, JOIN

NODES, EPC = "kce_epc_nodes", BUY_THROUGH_EPC
UNDRAINED = {"force": True, "delete_instances": True}
RELEASE = UNDRAINED | {"drain": False}
MONTHLY = {"charge_type": "monthly", "purchase_time": 36}
either_way = pytest.mark.parametrize("group", [BUY, EPC], ids=["kce", "epc"])


@pytest.fixture
def two(cloud):
    for count in (1, 2):
        cloud.changed(NODES, BUY, count=count)
    return cloud


def test_a_teardown_needs_force_or_an_approved_plan(two):
    teardown = BUY | {"state": "absent", "delete_instances": True, "drain": False}
    two.refused(NODES, teardown, saying=["releases 2 nodes", "force: true", *two.kingsoft.bought])
    two.refused("kce_epc_node_set", cluster="demo", groups=[teardown], saying="force: true")
    plan = two.changed(NODES, teardown, plan_out="plan.json", check=True)["plan"]
    assert not two.changed(NODES, teardown, approved_plan=plan).warned
    assert sorted(two.kingsoft.given_back) == sorted(two.kingsoft.bought)


@pytest.mark.parametrize("loss", ["shrink", "swap", "teardown"])
def test_a_node_leaves_drained_unless_that_is_waived(two, server, loss):
    swap = {"count": 2, "replace": two.kingsoft.bought[1:]}
    options = BUY | UNDRAINED | {"shrink": {"count": 1}, "swap": swap, "teardown": {"state": "absent"}}[loss]
    two.refused(NODES, options, saying=["kubeconfig", "drain: false"])
    assert "without a drain" in two.changed(NODES, options, drain=False, check=True)["plan"]["text"]
    result = two.converge(NODES, options, kubeconfig=stand_in(two, server).kubeconfig)
    assert ("Drains and releases" in result["plan"]["text"], result.warned) == (True, "")


def test_a_node_that_never_joined_needs_no_drain(two):
    two.tamper(kce_node=two.kingsoft.bought[0], fields={"Status": {"Phase": "CreateFailed"}})
    two.converge(NODES, BUY, UNDRAINED, count=1)
    assert two.kingsoft.given_back == two.kingsoft.bought[:1]


def test_a_new_taint_that_evicts_pods_needs_force(two, server):
    group = BUY | {"count": 2, "kubeconfig": stand_in(two, server).kubeconfig}
    two.refused(NODES, group, taints=["a=b:NoExecute"], saying=["evicts pods from 2 nodes", "force: true"])
    two.converge(NODES, group, taints=["a=b:NoSchedule"])
    two.converge(NODES, group, taints=["a=b:NoExecute"], force=True)


def test_a_control_plane_node_goes_only_on_its_own_consent(two):
    worker, master = two.kingsoft.bought
    two.tamper(kce_node=master, fields={"Components": [{"Type": "ETCD"}, {"Type": "APISERVER"}]})
    for loss in ({"state": "absent"}, {"count": 2, "replace": [master]}, {"state": "absent", "instance_ids": [master]}):
        two.refused(NODES, BUY, RELEASE, loss, saying="is a control-plane node (ETCD, APISERVER)")
    two.converge(NODES, BUY, RELEASE, count=1)
    assert two.kingsoft.given_back == [worker]
    two.converge(NODES, BUY, RELEASE, count=0, remove_control_plane=True)


def test_a_protected_machine_is_refused_before_its_node_is_taken_out(two):
    other, protected = two.kingsoft.bought
    two.tamper(epc_host=protected, fields={"DeleteProtection": "support"})
    two.refused(NODES, BUY, RELEASE, count=0, saying=["delete protection", protected])
    two.converge(NODES, BUY, RELEASE, count=1)
    assert two.kingsoft.given_back == [other]
    two.converge(NODES, BUY, RELEASE, count=0, delete_instances=False)


@pytest.mark.parametrize("readable", [True, False], ids=["epc answers", "epc is denied"])
def test_a_daily_machine_goes_before_a_newer_subscription(cloud, readable):
    cloud.changed(NODES, BUY, count=1)
    cloud.changed(NODES, BUY, MONTHLY, count=2)
    if not readable:
        cloud.inject("denied", "DescribeEpcs", count=0)
    cloud.changed(NODES, BUY, RELEASE, count=1)
    assert cloud.kingsoft.given_back == cloud.kingsoft.bought[:1]


def test_the_subscription_that_ends_first_goes_first_and_the_plan_says_when(two):
    for machine, day in zip(two.kingsoft.bought, ("2027-01-02", "2027-12-01"), strict=True):
        two.tamper(epc_host=machine, fields={"ChargeType": "Monthly", "ServiceEndTime": f"{day}T00:00:00Z"})
    text = two.converge(NODES, BUY, RELEASE, count=1)["plan"]["text"]
    assert (two.kingsoft.given_back, "paid until 2027-01-02" in text) == (two.kingsoft.bought[:1], True)


@pytest.mark.parametrize("why", ["denied", "in another project"])
def test_a_release_that_epc_cannot_confirm_is_listed_as_such(two, why):
    if why == "denied":
        two.inject("denied", "DescribeEpcs", count=0)
    else:
        two.tamper(epc_host=two.kingsoft.bought[1], fields={"ProjectId": "7"})
    result = two.changed(NODES, BUY, RELEASE, count=1)
    assert (result["unconfirmed_instance_ids"], "not confirmed" in result.warned) == (two.kingsoft.bought[1:], True)


def test_a_name_that_differs_only_in_case_is_refused(two):
    two.refused(NODES, BUY, name="Train", count=2, saying="write name: train")
    two.refused(NODES, BUY, RELEASE, name="Train", state="absent", saying="write name: train")
    two.refused(NODES, BUY, RELEASE, cluster="Demo", state="absent", saying="There are: demo")
    groups = [BUY | {"name": name, "count": 1} for name in ("infer", "Infer")]
    two.refused("kce_epc_node_set", cluster="demo", groups=groups, saying="differs only in case")
    assert not two.converge(NODES, BUY, name="t-rain", count=1).warned


@pytest.mark.parametrize(("action", "skip", "bought"), [("CreateEpc", 2, 2), ("StopEpc", 0, 3), ("AddEpcNodes", 0, 3)])
def test_a_failure_after_a_purchase_names_and_returns_the_machines(cloud, action, skip, bought):
    cloud.inject("denied", action, skip=skip)
    result = cloud.failed(NODES, EPC, count=3, saying="bought and not joined")
    assert (result["retained_instance_ids"], len(cloud.kingsoft.bought)) == (sorted(cloud.kingsoft.bought), bought)
    assert all(machine in result["msg"] for machine in cloud.kingsoft.bought)


def test_an_order_whose_nodes_do_not_show_returns_its_machines(cloud):
    cloud.inject("late_nodes", seconds=3600)
    result = cloud.failed(NODES, BUY, count=2, saying="bought and not joined")
    assert result["retained_instance_ids"] == sorted(cloud.kingsoft.bought)


@either_way
def test_short_stock_is_refused(cloud, group):
    cloud.settings.epc_stock = 1
    cloud.refused(NODES, group, count=3, saying="1 are in stock")


@either_way
def test_a_failed_successor_says_what_happened(cloud, group):
    cloud.changed(NODES, group, count=2)
    old, other = cloud.kingsoft.bought
    cloud.inject("node_failed", "AddEpcNodes")
    message = cloud.failed(NODES, group, RELEASE, count=2, replace=[old], saying=f"the old members stay: {old}")["msg"]
    assert (cloud.kingsoft.bought[2] in message, "Joined" in message, other in message) == (True, False, False)
    cloud.converge(NODES, group, RELEASE, count=2, replace=[old, cloud.kingsoft.bought[2]])


def after_the_plan(cloud, action, event):
    """Something happens in the cloud once the task has made this call."""

    def observe():
        if cloud.clouds.calls[-1].action == action:
            cloud.clouds.observe = lambda: None
            event()

    cloud.clouds.observe = observe


@pytest.mark.parametrize("shows", ["as a node", "only in epc", "as a node without its machine"])
def test_a_machine_that_becomes_a_node_after_the_plan_is_not_released(cloud, shows):
    cloud.changed(NODES, EPC, count=2, wait=False)
    cloud.wait()
    kingsoft, (cluster,) = cloud.kingsoft, cloud.kingsoft.clusters
    first, second = sorted(kingsoft.bought)

    def joined_by_someone_else():
        node = kingsoft.new_node(cluster, {"BasicSetting": {}}, kingsoft.hosts[second])
        if shows == "only in epc":
            kingsoft.hosts[second]["ClusterId"] = cluster
        else:
            kingsoft.nodes[node["KceNodeId"]] = node
            cloud.settings.late_labels = shows != "as a node"
            cloud.clouds.world.later(300, lambda: node.update(Status={"Phase": "Running"}))

    after_the_plan(cloud, "DeleteEpc", joined_by_someone_else)
    cloud.failed(NODES, EPC, RELEASE, state="absent", saying=[second, "so it is not released"])
    cloud.wait()
    assert kingsoft.given_back == [first]


def test_a_machine_that_has_joined_anew_since_the_plan_is_not_removed(two):
    old = two.members("train")[0]

    def rejoined():
        two.kingsoft.nodes["anew"] = two.kingsoft.nodes.pop(old["KceNodeId"]) | {"KceNodeId": "anew"}

    after_the_plan(two, "AddEpcNodes", rejoined)
    two.failed(NODES, BUY, RELEASE, count=2, replace=[old["InstanceId"]], saying="so it is not removed")
    assert two.kingsoft.given_back == []


def test_a_machine_that_has_joined_since_the_plan_is_not_wiped(two, server):
    kingsoft, (cluster,), machine = two.kingsoft, two.kingsoft.clusters, two.kingsoft.joinable[0]
    kube, node = stand_in(two, server), kingsoft.new_node(cluster, {"BasicSetting": {}}, kingsoft.hosts[machine])
    left_cordoned = {"annotations": {"cncloud.k8s/cordoned-for": "removal"}}
    kube.edit(kingsoft.bought[0], metadata=left_cordoned, spec={"unschedulable": True})
    after_the_plan(two, "PatchNode", lambda: kingsoft.nodes.update({node["KceNodeId"]: node}))
    own = JOIN | {"instance_ids": [kingsoft.bought[0], machine], "reinstall": True, "kubeconfig": kube.kubeconfig}
    assert "AddEpcNodes" not in two.failed(NODES, own, saying=f"{machine} has become node").writes


def test_a_plan_gives_each_machine_a_line_with_its_name_and_address(two):
    lines = two.changed(NODES, BUY, RELEASE, count=0, check=True)["plan"]["text"].splitlines()
    for host in map(two.kingsoft.hosts.get, two.kingsoft.bought):
        address = host["NetworkInterfaceAttributeSet"][0]["PrivateIpAddress"]
        assert [line.strip() for line in lines if host["HostId"] in line] == [f"{host['HostId']} (train, {address})"]


def test_a_growth_takes_one_more_line_for_each_machine(cloud):
    texts = [cloud.changed(NODES, EPC, count=count, check=True)["plan"]["text"] for count in (2, 10)]
    assert texts[1].count("\n") - texts[0].count("\n") == 8
