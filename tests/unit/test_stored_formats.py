"""What 0.2.0 stored, in files and in the clouds, still opens and is acted on. Its own code wrote every fixture."""

import json
import shutil
from pathlib import Path

import pytest
import yaml

from support import stored
from support.collection import FIXTURES
from support.kubernetes import stand_in
from support.samples import GENERAL, PASSWORD
from support.stored import PLANS, RELEASE, TRAIN, WEB

FROZEN = FIXTURES / "formats/0.2.0"
NODES = "kce_epc_nodes"
KEEP = {"force": True, "delete_instances": False, "drain": False}


@pytest.fixture(autouse=True)
def _as_it_was(cloud):
    stored.populate(cloud)
    stored.use_only()


def frozen(name):
    (file,) = FROZEN.glob(name)
    return file


def document(name):
    return json.loads(frozen(f"{name}*.json").read_text(encoding="utf-8"))


def apply(cloud, name):
    return cloud.changed(*PLANS[name], approved_plan=str(frozen(f"plan-{name}.json")))


def test_a_plan_creates_its_cluster(cloud):
    apply(cloud, "create")
    assert cloud.cluster("staging").record["vpc_id"] == "vpc-staging"


def test_a_plan_grows_its_pool_and_no_further(cloud):
    cloud.refused(*PLANS["grow"], desired_size=6, approved_plan=document("plan-grow"), saying="not approved")
    apply(cloud, "grow")
    assert len(cloud.pool().nodes) == 5


def test_a_plan_that_loses_nodes_opens_and_asks_for_a_new_one(cloud):
    saying = ["version 1", "A loss needs a new plan"]
    cloud.refused(*PLANS["shrink"], force=True, approved_plan=document("plan-shrink"), saying=saying)


def test_a_plan_with_a_password_creates_its_pool(cloud):
    assert PASSWORD in json.dumps(apply(cloud, "password").sent("CreateClusterNodePool").body)


def test_a_kingsoft_plan_buys_its_machine(cloud):
    apply(cloud, "kingsoft")
    assert len(cloud.members("train")) == 3


def test_a_fleets_plans_are_applied(cloud):
    cloud.changed("fleet", clusters=stored.FLEET, approved_plan=str(frozen("fleet-plans")))
    assert (len(cloud.pool().nodes), len(cloud.members("train"))) == (4, 3)


def test_a_program_that_reads_a_fleets_report_finds_what_it_did(cloud):
    old = document("fleet-report")
    Path("report").mkdir()
    shutil.copy(frozen("fleet-report.json"), "report/report.json")
    cloud.changed("fleet", clusters=stored.FLEET, report="report", check=True)
    new = json.loads(Path("report/report.json").read_text())
    assert [new[name] for name in ("format", "version", "mode", "totals")] == [
        old[name] for name in ("format", "version", "mode", "totals")
    ]
    for name in ("clusters", "machines_outside_clusters"):
        for was, now in zip(old[name], new[name], strict=True):
            assert {key: type(now[key]) for key in was} == {key: type(value) for key, value in was.items()}


def test_an_export_builds_its_cluster(new_rig):
    variables = yaml.safe_load(frozen("export.yml").read_text())
    empty = new_rig()
    empty.converge("ack_stack", {name.removeprefix("ack_"): value for name, value in variables.items()})
    assert len(empty.pool().nodes) == 3


def test_the_group_label_makes_a_member(cloud):
    cloud.changed(NODES, TRAIN, name="other", count=1)
    cloud.members("other")[0]["AdvancedSetting"]["Labels"] = document("node-labels")
    assert len(cloud.ok(NODES, TRAIN, count=3)["nodes"]) == 3


def test_the_note_of_an_order_blocks_a_second_one(cloud):
    stored.use_only(frozen("orders-*"))
    order = document("orders-")["order"]["id"]
    cloud.refused(NODES, TRAIN, count=4, saying=f"forget_order: {order}")
    cloud.changed(NODES, TRAIN, count=4, forget_order=order)
    assert len(cloud.kingsoft.bought) == 4


def test_the_note_of_a_purchase_blocks_a_second_one(cloud):
    stored.use_only(frozen("purchases-*"))
    order = document("purchases-")["order"]["id"]
    cloud.refused(NODES, stored.BOUGHT_SINGLY, name="single", saying=f"forget_order: {order}")


def test_the_list_of_removed_machines_explains_one_that_bears_the_groups_name(cloud):
    kept = cloud.kingsoft.bought[1]
    name = cloud.kingsoft.hosts[kept]["HostName"]
    cloud.changed(NODES, TRAIN, KEEP, count=1)
    cloud.kingsoft.hosts[kept]["HostName"] = name
    stored.use_only(frozen("removed-*"))
    cloud.changed(NODES, TRAIN, count=2)
    assert ([node["InstanceId"] for node in cloud.members("train")][-1], len(cloud.kingsoft.bought)) == (kept, 2)


def test_the_note_of_a_release_names_the_machine_that_stayed(cloud):
    cloud.changed(NODES, TRAIN, KEEP, count=1)
    stored.use_only(frozen("removed-*"), frozen("releasing-*"))
    result = cloud.run(NODES, TRAIN, count=1)
    assert cloud.kingsoft.bought[1] in result.get("msg", "") + result.warned


def test_a_replaced_name_does_not_cost_its_next_holder(cloud):
    cloud.changed(NODES, TRAIN, RELEASE, count=2, replace=cloud.kingsoft.bought[:1], drain=False)
    name = frozen("replaced-*").read_text().partition("=")[0]
    cloud.members("train")[-1]["Name"] = name
    stored.use_only(frozen("replaced-*"))
    cloud.ok(NODES, TRAIN, RELEASE, count=2, replace=[name], drain=False)


def test_the_repair_journal_brings_a_machine_back(cloud):
    machine = cloud.kingsoft.bought[1]
    cloud.changed(NODES, TRAIN, KEEP, count=1)
    stored.use_only(frozen("repairs-*"))
    cloud.changed("kce_epc_node_repair", stored.REINSTALL, nodes=[machine])
    (node,) = (node for node in cloud.members("train") if node["InstanceId"] == machine)
    assert {"Key": "team", "Value": "ml"} in node["AdvancedSetting"]["Labels"]
    assert (cloud.kingsoft.reinstalled, len(cloud.kingsoft.bought)) == ([machine], 2)


def test_machines_are_bought_under_the_same_names_and_tokens(cloud):
    result = cloud.changed(NODES, stored.BOUGHT_SINGLY, name="single")
    orders = [call.body for call in result.calls if call.action == "CreateEpc"]
    assert {order["HostName"]: order["ClientToken"] for order in orders} == document("epc-names")


def test_the_tag_of_a_replacement_finishes_it(cloud):
    new = {"security_group_ids": ["sg-2"]}
    cloud.changed("ack_node_pool", WEB, new, name="general-replacement", desired_size=3)
    successor = cloud.pool("general-replacement")
    successor.record["scaling_group"]["tags"] = document("pool-tags-replacement")
    cloud.converge("ack_node_pool_replace", GENERAL, RELEASE, overrides=new)
    assert [(pool.id, pool.name, len(pool.nodes)) for pool in cloud.pools().values()] == [(successor.id, "general", 3)]


def test_the_tag_of_an_upgrade_finishes_it(cloud):
    cloud.pool().record["kubernetes_config"]["runtime_version"] = "2.1.5"
    cloud.pool().record["scaling_group"]["tags"] = document("pool-tags-upgrade")
    assert "UpgradeClusterNodepool" in cloud.converge("ack_node_pool_upgrade", GENERAL, runtime_version="2.1.5").writes


def test_the_autoscalers_tag_says_what_was_sent(cloud):
    cloud.settings.goatscaler_shows_settings = False
    cloud.changed("ack_autoscaler", stored.SCALER, min_replica_count=2)
    cloud.cluster().record["tags"] = document("cluster-tags")
    cloud.ok("ack_autoscaler", stored.SCALER)


def test_a_nodes_annotations_say_which_labels_and_cordon_are_ours(cloud, server):
    cluster, machine = stand_in(cloud, server), cloud.kingsoft.bought[1]
    cluster.edit(machine, metadata={"annotations": document("node-annotations")}, spec={"unschedulable": True})
    cloud.changed(NODES, TRAIN, count=2, labels={}, taints=[], kubeconfig=cluster.kubeconfig)
    assert ("team" in cluster.labels(machine), cluster.taints(machine), cluster.cordoned()) == (False, [], set())
