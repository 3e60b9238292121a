"""Joining, buying and removing bare-metal nodes."""

import pytest

from support.samples import BUY, JOIN, PASSWORD, without

GROUP = {"cluster": "demo", "name": "train"}


def joined(cloud):
    return [node["InstanceId"] for node in cloud.kingsoft.nodes.values()]


def test_a_group_is_bought_once(cloud):
    result = cloud.converge("kce_epc_nodes", BUY, count=4)
    assert [node["status"] for node in result["nodes"]] == ["Running"] * 4
    assert len(cloud.members("train")) == len(cloud.kingsoft.bought) == 4


def test_only_the_missing_machine_is_sent_and_a_foreign_one_stops_all(cloud):
    a, b, c = cloud.kingsoft.joinable[:3]
    cloud.tamper(kce_cluster="other")
    cloud.changed("kce_epc_nodes", JOIN, instance_ids=[a])
    cloud.changed("kce_epc_nodes", JOIN, cluster="other", instance_ids=[c])
    cloud.tamper(epc_host=c, fields={"ClusterId": ""})  # whether epc fills this in is unknown
    cloud.refused("kce_epc_nodes", JOIN, instance_ids=[a, b, c], saying=f"{c} is in another cluster")
    sent = cloud.converge("kce_epc_nodes", JOIN, instance_ids=[a, b], reinstall=True).sent("AddEpcNodes").body
    assert [value for key, value in sent.items() if "ExistedInstances" in key] == [b]
    assert cloud.kingsoft.reinstalled == [b]


def test_machines_are_checked_before_they_join(cloud):
    a, b, c = cloud.kingsoft.joinable[:3]
    cloud.tamper(epc_host=a, fields={"HostStatus": "Running"})
    cloud.tamper(epc_host=b, fields={"HostStatus": "Locked"})
    cloud.kingsoft.hosts[c]["NetworkInterfaceAttributeSet"][0]["VpcId"] = "vpc-other"
    saying = ["nope is no machine", f"{b} is Locked", f"{c} is in vpc-other"]
    cloud.refused("kce_epc_nodes", JOIN, instance_ids=[a, b, c, "nope"], saying=saying)
    assert "powered off" in cloud.converge("kce_epc_nodes", JOIN, instance_ids=[a])["plan"]["text"]
    assert not cloud.kingsoft.reinstalled


def test_removing_own_machines_keeps_them_and_leaves_the_others(cloud):
    a, b, c = cloud.kingsoft.joinable[:3]
    cloud.changed("kce_epc_nodes", JOIN, instance_ids=[a, b, c])
    result = cloud.converge(
        "kce_epc_nodes", cluster="demo", instance_ids=[a, b], state="absent", force=True, drain=False
    )
    assert result.sent("DeleteNode").body["InstanceDelete"] == "false"
    assert (joined(cloud), cloud.kingsoft.given_back) == ([c], [])
    cloud.ok("kce_epc_nodes", cluster="demo", instance_ids=[], state="absent")
    cloud.ok("kce_epc_nodes", cluster="gone", instance_ids=[c], state="absent")


@pytest.mark.parametrize("release", [True, False])
def test_removing_bought_machines_needs_their_fate_stated(cloud, release):
    cloud.changed("kce_epc_nodes", BUY, count=2)
    bought = sorted(cloud.kingsoft.bought)
    cloud.refused("kce_epc_nodes", GROUP, state="absent", saying="delete_instances must be stated")
    cloud.refused("kce_epc_nodes", cluster="demo", instance_ids=bought, state="absent", saying="must be stated")
    result = cloud.converge("kce_epc_nodes", GROUP, state="absent", delete_instances=release, force=True, drain=False)
    fates = (sorted(cloud.kingsoft.given_back), sorted(result["retained_instance_ids"]))
    assert fates == ((bought, []) if release else ([], bought))
    cloud.converge("kce_epc_nodes", BUY, count=1)  # kept machines bear the name, and are not taken for an order


def test_a_lower_count_takes_failed_nodes_and_then_the_newest(cloud):
    cloud.settings.same_created_time = False
    cloud.changed("kce_epc_nodes", BUY, count=2)
    cloud.changed("kce_epc_nodes", BUY, count=4)
    first, second, third, fourth = cloud.kingsoft.bought
    cloud.tamper(kce_node=first, fields={"Status": {"Phase": "CreateFailed"}})
    cloud.refused("kce_epc_nodes", GROUP, count=2, delete_instances=True, saying="force: true")
    cloud.converge("kce_epc_nodes", GROUP, count=2, force=True, delete_instances=True, drain=False)
    assert (joined(cloud), set(cloud.kingsoft.given_back)) == ([second, third], {first, fourth})


def test_a_service_that_ignores_id_lists_is_read_and_never_asked_to_remove(cloud):
    cloud.changed("kce_epc_nodes", BUY, count=120)
    cloud.settings.ignore_id_filter = True
    some = cloud.kingsoft.bought[60:62]
    assert [node["instance_id"] for node in cloud.ok("kce_node_info", cluster="demo")["nodes"]] == joined(cloud)
    assert [
        node["instance_id"] for node in cloud.ok("kce_node_info", cluster="demo", instance_ids=some)["nodes"]
    ] == some
    cloud.ok("kce_epc_nodes", BUY, count=120)
    cloud.refused(
        "kce_epc_nodes",
        GROUP,
        count=119,
        force=True,
        delete_instances=True,
        drain=False,
        saying="ignored a list of IDs",
    )


def test_a_large_group_is_removed_in_batches(cloud):
    cloud.changed("kce_epc_nodes", BUY, count=120)
    result = cloud.converge("kce_epc_nodes", GROUP, state="absent", delete_instances=True, force=True, drain=False)
    assert (result.writes, len(cloud.kingsoft.given_back)) == (["DeleteNode"] * 3, 120)


def test_growing_with_a_newer_image_reports_the_old_members_as_drift(cloud):
    cloud.changed("kce_epc_nodes", BUY, count=4)
    result = cloud.converge("kce_epc_nodes", BUY, count=6, image_id="img-2")
    assert len(cloud.kingsoft.bought) == 6
    assert [node["differences"] for node in result["drift"]] == [{"image_id": {"live": "img-1", "wanted": "img-2"}}] * 4
    assert "4 nodes are outdated in image_id" in result["plan"]["text"]


def test_a_set_plans_every_group_before_it_buys_and_adds_before_it_removes(cloud):
    old, new = BUY | {"name": "old", "count": 2}, BUY | {"count": 2}
    cloud.refused("kce_epc_node_set", cluster="demo", groups=[old, without(new, "raid")], saying="raid")
    cloud.converge("kce_epc_node_set", cluster="demo", groups=[old])
    swap = [old | {"state": "absent", "delete_instances": True, "force": True, "drain": False}, new]
    assert cloud.converge("kce_epc_node_set", cluster="demo", groups=swap).writes == ["AddEpcNodes", "DeleteNode"]


def test_a_set_is_previewed_before_its_cluster_exists(cloud):
    wanted = {"cluster": "soon", "groups": [without(BUY, "cluster") | {"count": 2}]}
    preview = cloud.changed("kce_epc_node_set", wanted, check=True)
    assert preview["diff"]["after"]["group train"]["count"] == 2
    assert "A real run fails until it does" in preview.warned
    cloud.failed("kce_epc_node_set", wanted, saying="'soon' was not found")


def test_clusters_and_machines_are_listed_and_filtered(cloud):
    cloud.tamper(kce_cluster="other")
    cloud.changed("kce_epc_nodes", BUY, count=250)
    assert [each["name"] for each in cloud.ok("kce_cluster_info", name="demo")["clusters"]] == ["demo"]
    assert len(cloud.ok("kce_epc_host_info")["hosts"]) == 270
    assert [host["id"] for host in cloud.ok("kce_epc_host_info", status="stopped")["hosts"]] == cloud.kingsoft.joinable
    (host,) = cloud.ok("kce_epc_host_info", instance_ids=cloud.kingsoft.bought[0])["hosts"]
    assert (host["subnet_id"], host["private_ip"][:3]) == ("subnet-1", "10.")


@pytest.mark.parametrize(
    ("options", "saying"),
    [
        (BUY, "count"),
        (JOIN | {"count": 1, "instance_ids": ["a"]}, "with count, spares or replace: name"),
        (BUY | {"count": 1, "password": PASSWORD}, "mutually exclusive"),
        (without(BUY, "ssh_key_id") | {"count": 1}, "ssh_key_id, password"),
        (BUY | {"count": 1, "charge_type": "monthly"}, "from 1 to 36"),
        (BUY | {"count": 1, "purchase_time": 3}, "not allowed with dailysettlement"),
        (BUY | {"count": 1, "taints": [{"key": "a"}, {"key": "b"}]}, "from 0 to 1"),
        (BUY | {"count": 1, "labels": {"cncloud.k8s/group": "x"}}, "set from the option name"),
        (BUY | {"count": 1, "name": "a.b"}, "instance_name (taken from name)"),
        (BUY | {"count": 1001}, "from 0 to 1000"),
        (BUY | {"count": 1, "cluster": "dmeo"}, "There are: demo"),
    ],
)
def test_a_group_that_cannot_be_made_is_refused(cloud, options, saying):
    cloud.refused("kce_epc_nodes", options, saying=saying)


def test_a_member_with_another_groups_label_is_drift(cloud):
    machines = JOIN | {"instance_ids": cloud.kingsoft.joinable[:1], "image_id": "img-sandbox"}
    cloud.changed("kce_epc_nodes", machines, name="other")
    (node,) = cloud.ok("kce_epc_nodes", machines, name="own")["drift"]
    assert node["differences"] == {"name": {"live": "other", "wanted": "own"}}


def test_two_items_of_a_set_cannot_claim_one_node(cloud):
    cloud.changed("kce_epc_nodes", BUY, count=2)
    removal = {
        "instance_ids": cloud.kingsoft.bought[:1],
        "state": "absent",
        "delete_instances": True,
        "force": True,
        "drain": False,
    }
    cloud.refused("kce_epc_node_set", cluster="demo", groups=[BUY | {"count": 2}, removal], saying="more than once")


@pytest.mark.parametrize(
    ("fields", "cause"),
    [({"EnableContainer": False}, "EnableContainer is false"), ({"HostStatus": "HotStandbyRepairing"}, "under repair")],
)
def test_a_machine_that_may_fail_to_join_has_the_cause_in_the_plan(cloud, fields, cause):
    wanted = JOIN | {"instance_ids": cloud.kingsoft.joinable[:1]}
    cloud.tamper(epc_host=cloud.kingsoft.joinable[0], fields=fields)
    cloud.settings.strict_joins = True
    assert cause in cloud.failed("kce_epc_nodes", wanted, saying="must be stopped")["plan"]["text"]
    cloud.settings.strict_joins = False
    assert cause in cloud.converge("kce_epc_nodes", wanted)["plan"]["text"]


@pytest.mark.parametrize("phase", ["Error", "Disable"])
def test_a_sick_member_is_reported_as_such_and_the_group_still_grows(cloud, phase):
    cloud.changed("kce_epc_nodes", BUY, count=2)
    cloud.tamper(kce_node=cloud.kingsoft.bought[0], fields={"Status": {"Phase": phase}})
    result = cloud.converge("kce_epc_nodes", BUY, count=3)
    assert len(cloud.kingsoft.bought) == 3
    assert "not healthy" in result.warned
    assert f"{cloud.kingsoft.bought[0]}, {phase}" in result.warned
