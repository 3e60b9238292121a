"""The module `fleet`: what it finds, its report, and the order in which it works."""

import json
import threading
import time
from datetime import datetime, timezone
from pathlib import Path
from unittest import mock

import pytest

from support.collection import internal
from support.fleets import GENERAL, ack, check, metal, statuses
from support.samples import BUY, PASSWORD

THROUGH_EPC = {"buy_with": "epc", "security_group_id": "sg-1"}


def findings(report):
    (cluster,) = report["clusters"]
    cluster["findings"] = [each for each in cluster["findings"] if not each["subject"].startswith("GPU counts")]
    for finding in cluster["findings"]:
        assert finding["detail"] in Path("report/report.md").read_text()
    drift = [finding for finding in cluster["findings"] if finding["severity"] == "drift"]
    assert cluster["status"] != "in_step" or not drift
    return [(finding["kind"], finding["subject"].partition(" (")[0]) for finding in drift]


@pytest.fixture
def shop(cloud):
    cloud.changed("fleet", clusters=[ack("prod")])
    return cloud


@pytest.fixture
def training(cloud):
    cloud.changed("fleet", clusters=[metal()])
    return cloud


def test_a_fleet_is_previewed_built_and_then_in_step(cloud):
    clusters = [ack("b"), metal(), ack("a")]
    preview = cloud.changed("fleet", clusters=clusters, check=True)
    assert (preview["totals"], preview["drifted"]) == ({"in_step": 0, "drifted": 3, "not_checked": 0}, True)
    applied = cloud.changed("fleet", clusters=clusters)
    assert applied["notable"] == ["b", "metal", "a"]
    assert [call.body["name"] for call in applied.calls if call.action == "CreateCluster"] == ["b", "a"]
    assert applied["clusters"]["a"]["applied"] == preview["clusters"]["a"]["pending"]
    again = cloud.ok("fleet", clusters=clusters, check=True)
    assert again["summary"].startswith("3 clusters: 3 in step, 0 drifted, 0 could not be checked.")
    assert again["notable"] == []
    assert again["notices"][0].startswith("metal: ")  # its GPUs are not counted without a kubeconfig


def test_a_cluster_in_step_takes_six_calls(shop):
    assert len(shop.ok("fleet", clusters=[ack("prod")], check=True).calls) == 6


def test_the_report_keeps_its_format(shop):
    shop.clock.started = datetime(2026, 1, 1, tzinfo=timezone.utc)
    report = check(shop, ack("prod"))
    assert report == {
        "format": "cncloud.k8s/fleet-report",
        "version": 1,
        "time": report["time"],
        "mode": "preview",
        "totals": {"in_step": 1, "drifted": 0, "not_checked": 0},
        "upgrade_version": None,
        "monthly_cost": 1635.2,
        "currency": "CNY",
        "known_monthly_cost": {"CNY": 1635.2},
        "findings": [],
        "machines_outside_clusters": [],
        "clusters": [
            {
                "host": "prod",
                "role": "ack",
                "region": "cn-hangzhou",
                "cluster_ids": [shop.cluster().id],
                "status": "in_step",
                "changed": False,
                "error": None,
                "monthly_cost": 1635.2,
                "currency": "CNY",
                "cost_note": "",
                **{name: [] for name in ("pending", "applied", "findings", "warnings")},
            }
        ],
    }


def test_a_change_behind_its_back_is_drift(shop):
    shop.tamper(cluster="prod", node_pool="general", nodes=5)
    shop.wait()
    (cluster,) = check(shop, ack("prod"))["clusters"]
    assert (cluster["status"], len(cluster["pending"])) == ("drifted", 1)
    assert "desired_size" in Path("report/report.md").read_text()


def test_an_undeclared_pool_is_found(shop):
    shop.changed("ack_node_pool", GENERAL, cluster="prod", name="stray")
    assert findings(check(shop, ack("prod"))) == [("undeclared_pool", "node pool stray")]


def test_a_pool_that_is_purged_is_a_change_and_no_finding(shop):
    shop.changed("ack_node_pool", GENERAL, cluster="prod", name="stray", desired_size=0)
    report = check(shop, ack("prod", purge_node_pools=True))
    assert (findings(report), report["totals"]["drifted"]) == ([], 1)


def test_a_pool_a_version_behind_is_found(shop):
    shop.changed("ack_cluster", name="prod", kubernetes_version="1.35", allow_upgrade=True)
    assert findings(check(shop, ack("prod", cluster={"name": "prod"}))) == [("version_skew", "node pool general")]


def test_failed_nodes_of_a_pool_are_found(shop):
    shop.inject("node_failed", "ModifyClusterNodePool")
    shop.run("ack_node_pool", cluster="prod", name="general", desired_size=3)
    assert ("unhealthy_nodes", "node pool general") in findings(check(shop, ack("prod", {"name": "general"})))


def test_an_unfinished_replacement_is_found_although_the_role_refuses(shop):
    replacing = {"cluster": "prod", "name": "general", "force": True, "delete_instances": True}
    shop.cut_off("ack_node_pool_replace", replacing, overrides={"image_id": "img-2"}, after=1, only_writes=True)
    shop.wait()
    assert findings(check(shop, ack("prod"))) == [("unfinished_replacement", "node pool general-replacement")]


def test_bare_metal_with_another_image_is_found(training):
    for group in (metal(image_id="img-2"), metal(raid="Raid5", roll_nodes=True)):
        report = check(training, group)
        assert findings(report) == [("outdated_nodes", "group train"), ("bare_metal_drift", "group train")]
        assert report["clusters"][0]["status"] == "drifted"
    screen = training.ok("fleet", clusters=[metal(image_id="img-2")], check=True)["clusters"]["metal"]["lines"]
    assert "".join(screen).count("are outdated") == 1
    rolling = check(training, metal(image_id="img-2", roll_nodes=True, drain=False))
    assert (findings(rolling), rolling["totals"]["drifted"]) == ([], 1)  # as a pending change


def test_a_bare_metal_group_that_is_no_longer_declared_is_found(training):
    assert findings(check(training, metal(name="training"))) == [("undeclared_nodes", "group train")]


def test_a_machine_that_was_taken_off_its_list_is_found(cloud):
    first, second = cloud.kingsoft.joinable[:2]
    own = {"name": "own", "series": "CAL", "image_id": "img-1", "ssh_key_id": "key-1"}
    cloud.changed("kce_epc_nodes", own, cluster="demo", instance_ids=[first, second])
    options = {"cluster": "demo", "groups": [own | {"instance_ids": [first]}]}
    report = check(cloud, {"host": "metal", "role": "epc", "options": options})
    assert report["clusters"][0]["findings"][0]["detail"] == f"no variable declares {second}."
    assert (
        f"does not list stay: {second}."
        in cloud.changed("kce_epc_node_set", options, state="absent", force=True, drain=False).warned
    )


def test_such_a_machine_is_named_also_by_a_run_that_fails(cloud):
    first, second = cloud.kingsoft.joinable[:2]
    own = {"name": "own", "series": "CAL", "image_id": "img-1", "ssh_key_id": "key-1"}
    cloud.changed("kce_epc_nodes", own, cluster="demo", instance_ids=[first, second])
    cloud.inject("denied", "DeleteNode")
    result = cloud.run(
        "kce_epc_node_set",
        cluster="demo",
        groups=[own | {"instance_ids": [first]}],
        state="absent",
        force=True,
        drain=False,
    )
    assert (result["failed"], f"does not list stay: {second}." in result.warned) == (True, True)


def test_a_kingsoft_cluster_that_does_not_exist_is_not_in_step(cloud):
    (cluster,) = check(cloud, metal() | {"options": {"cluster": "dmeo", "groups": []}})["clusters"]
    assert (cluster["status"], "There are: demo" in cluster["error"]["message"]) == ("not_checked", True)


def test_a_sick_bare_metal_node_is_found(training):
    training.tamper(kce_node=training.members("train")[0]["InstanceId"], fields={"Status": {"Phase": "Error"}})
    assert findings(check(training, metal())) == [("unhealthy_nodes", "group train")]


def test_another_controllers_order_is_found_until_its_nodes_are_there(cloud, monkeypatch, tmp_path):
    cloud.inject("late", "AddEpcNodes", seconds=3600)
    cloud.cut_off("kce_epc_nodes", BUY, count=2, after=1, only_writes=True)
    monkeypatch.setenv("CNCLOUD_STATE_DIR", str(tmp_path / "another controller"))
    assert ("unfinished_order", "group train") in findings(check(cloud, metal()))
    cloud.wait(7200)
    assert ("unfinished_order", "group train") not in findings(check(cloud, metal()))


def test_an_order_that_is_not_settled_is_found(cloud):
    cloud.cut_off("kce_epc_nodes", BUY, count=2, after=1, only_writes=True)
    assert ("unfinished_order", "group train") in findings(check(cloud, metal()))


@pytest.mark.parametrize("named", [{}, {"instance_name": "gpu"}], ids=str)
@pytest.mark.parametrize("way", [{}, THROUGH_EPC], ids=["kce", "epc"])
def test_a_groups_machine_outside_the_cluster_is_found_and_spares_are_only_listed(cloud, way, named):
    group = named | way
    cloud.changed("fleet", clusters=[metal(**group)])
    shrunk = cloud.changed("kce_epc_nodes", BUY, group, count=1, force=True, delete_instances=False, drain=False)
    (kept,) = shrunk["retained_instance_ids"]
    report = check(cloud, metal(count=1, **group))
    assert findings(report) == [("billing_outside_cluster", "group train")]
    assert report["clusters"][0]["findings"][0]["detail"].endswith(f": {kept}.")
    assert {each["id"] for each in report["machines_outside_clusters"]} == {kept, *cloud.kingsoft.joinable}


def test_a_machine_that_is_parked_or_a_spare_is_outside_on_purpose(cloud):
    cloud.changed("kce_epc_nodes", BUY, count=3)
    keep = {"force": True, "delete_instances": False, "drain": False}
    left = cloud.changed("kce_epc_nodes", BUY, keep, count=1, replace=cloud.kingsoft.bought[:1])
    spares = sorted({*left["retained_instance_ids"]} - {*left["parked_instance_ids"]})
    assert (len(spares), findings(check(cloud, metal(count=1, spares=spares)))) == (1, [])


def test_a_surplus_machine_that_was_bought_through_epc_is_found(cloud):
    cloud.cut_off("kce_epc_nodes", BUY, THROUGH_EPC, count=1, after=1, only_writes=True)
    cloud.wait(3600)
    assert ("billing_outside_cluster", "group train") in findings(check(cloud, metal(count=0, **THROUGH_EPC)))


def test_a_machine_that_a_later_host_joins_is_not_reported_as_outside(cloud):
    cloud.cut_off("kce_epc_nodes", BUY, THROUGH_EPC, count=1, after=1, only_writes=True)
    cloud.wait(3600)
    cloud.tamper(kce_cluster="second")
    first = {"host": "first", "role": "epc", "options": {"cluster": "second", "groups": []}}
    result = cloud.changed("fleet", clusters=[first, metal(count=1, **THROUGH_EPC)])
    assert statuses(result) == {"first": "in_step", "metal": "in_step"}
    assert "all declare" not in result.warned


@pytest.mark.parametrize("cluster", [ack("prod"), metal()], ids=["ack", "epc"])
def test_two_hosts_that_declare_the_same_cluster_are_refused(cloud, cluster):
    twice = [cluster | {"host": "one"}, cluster | {"host": "copy"}]
    cloud.refused("fleet", clusters=twice, saying="The hosts one, copy all declare")
    cloud.changed("fleet", clusters=[cluster])
    cloud.refused("fleet", clusters=twice, saying="The hosts one, copy all declare")


def test_hosts_may_share_a_kingsoft_cluster_by_group(cloud):
    cloud.changed("fleet", clusters=[metal(), metal(name="more") | {"host": "more"}])
    assert len(cloud.kingsoft.bought) == 4


@pytest.mark.parametrize(
    ("cluster", "action"), [(ack("prod"), "DescribeClusterNodePools"), (metal(count=0), "DescribeEpcs")]
)
def test_a_check_that_failed_is_never_no_drift(shop, cluster, action):
    shop.inject("denied", action, count=0)
    result = shop.run("fleet", clusters=[cluster], check=True)
    assert (result["drifted"], result["plans"], result["notable"]) == (None, {}, [cluster["host"]])
    assert result["clusters"][cluster["host"]]["error"]["kind"] == "denied"


def test_a_preview_goes_on_past_a_cluster_with_wrong_variables(shop):
    report = check(shop, ack("bad", {"name": "x", "desired_size": "many"}), ack("prod"))
    assert [each["status"] for each in report["clusters"]] == ["not_checked", "in_step"]


def test_wrong_variables_of_the_last_cluster_stop_the_first(cloud):
    result = cloud.refused(
        "fleet", clusters=[ack("a"), ack("bad", {"name": "x", "desired_size": "many"})], saying="many"
    )
    assert "because bad was refused" in result["clusters"]["a"]["error"]["message"]


def test_no_cluster_starts_after_a_failure(cloud):
    cloud.inject("denied", "CreateCluster", skip=1)
    result = cloud.failed("fleet", clusters=[ack("a"), ack("b"), ack("c")], saying="b: cluster b: CreateCluster")
    assert statuses(result) == {"a": "in_step", "b": "not_checked", "c": "not_checked"}
    assert (result["changed"], result.writes.count("CreateCluster")) == (True, 2)


def test_the_report_of_a_failed_run_does_not_read_as_if_nothing_was_written(cloud):
    cloud.inject("denied", "CreateClusterNodePool")
    result = cloud.failed("fleet", clusters=[ack("a"), ack("b")], report="report", saying="HTTP 403")
    assert result["summary"] == "2 clusters: 0 in step, 0 drifted, 2 failed or not started."
    assert Path("report/report.md").read_text().count("Planned, and perhaps applied in part:") == 1
    clusters = json.loads(Path("report/report.json").read_text())["clusters"]
    assert [(each["changed"], each["region"]) for each in clusters] == [(True, "cn-hangzhou"), (False, None)]


def test_the_report_for_people_says_when_it_was_made(shop):
    with mock.patch("time.gmtime", return_value=time.gmtime(86400 + 90)):
        check(shop, ack("prod"))
    assert Path("report/report.md").read_text().startswith("# Fleet preview, 1970-01-02 00:01 UTC\n")


@pytest.mark.parametrize("form", ["folder", "value"])
def test_each_cluster_is_held_to_its_own_plan(cloud, form):
    preview = cloud.changed("fleet", clusters=[ack("a"), ack("b")], plan_out="plans", check=True)
    approved = "plans" if form == "folder" else preview["plans"]
    more = [ack("a"), ack("b", GENERAL | {"desired_size": 9})]
    result = cloud.refused("fleet", clusters=more, approved_plan=approved, saying=["b: approved_plan", "not approved"])
    assert statuses(result) == {"a": "not_checked", "b": "not_checked"}
    cloud.changed("fleet", clusters=[ack("a"), ack("b")], approved_plan=approved)
    assert [cluster.record["name"] for cluster in cloud.ack.clusters.values()] == ["a", "b"]


@pytest.mark.parametrize("form", ["folder", "value"])
def test_a_missing_plan_of_the_last_cluster_stops_the_first(cloud, form):
    preview = cloud.changed("fleet", clusters=[ack("a")], plan_out="plans", check=True)
    approved = "plans" if form == "folder" else preview["plans"]
    cloud.refused(
        "fleet", clusters=[ack("a"), ack("b")], approved_plan=approved, saying="b: approved_plan holds no plan"
    )


def test_two_clusters_may_not_save_their_plans_in_one_file(cloud):
    cloud.refused("fleet", clusters=[ack(name, plan_out="plan.json") for name in "ab"], saying="plan_out: plan.json")


def test_an_approval_that_is_no_folder_is_named(cloud):
    cloud.changed("fleet", clusters=[ack("a")], plan_out="plans", check=True)
    for wrong in ("plnas", "plans/a.json"):
        cloud.refused("fleet", clusters=[ack("a")], approved_plan=wrong, saying=f"{wrong!r} is no folder")


@pytest.mark.parametrize("nothing", ["", " ", {}, None])
def test_an_empty_approval_does_not_turn_the_guard_off(cloud, nothing):
    cloud.refused("fleet", clusters=[ack("a")], approved_plan=nothing, saying="approved_plan is empty")


def test_an_empty_fleet_and_a_repeated_host_are_refused(cloud):
    cloud.refused("fleet", clusters=[], saying="No cluster is selected")
    cloud.refused("fleet", clusters=[ack("a"), ack("a")], saying="clusters")


def test_text_from_the_cloud_stays_text_in_the_report(training):
    hostile = "x|<img src=//e.example> [a](b) @all\n# ```"
    training.tamper(epc_host=training.kingsoft.joinable[0], fields={"HostName": hostile})
    report = check(training, metal())
    assert hostile in [each["name"] for each in report["machines_outside_clusters"]]
    (row,) = (line for line in Path("report/report.md").read_text().splitlines() if "img src" in line)
    assert (row.count("|"), set(row) & set("<>[]()@`/")) == (6, set())


def test_a_fence_is_longer_than_any_in_the_text(cloud):
    check(cloud, {"host": "a", "role": "ack", "options": {}, "problem": "```` [a](b)"})
    assert "`````text\n```` [a](b)\n`````" in Path("report/report.md").read_text()


def test_no_secret_is_in_the_result_or_the_files(cloud):
    clusters = [ack("a", GENERAL | {"login_password": PASSWORD})]
    result = cloud.changed("fleet", clusters=clusters, report="out", plan_out="out", check=True)
    assert PASSWORD not in json.dumps(result) + "".join(path.read_text() for path in Path("out").iterdir())


@pytest.mark.parametrize(("check_mode", "option"), [(True, "calls_in_flight"), (False, "serial")])
def test_clusters_run_side_by_side_up_to_the_bound(cloud, check_mode, option):
    member, together, running, most = internal("_fleet.member").Member, threading.Barrier(3, timeout=30), set(), []
    run = member.run

    def watched(self, fleet):
        if fleet.check_mode != check_mode:
            return run(self, fleet)
        running.add(self.host)
        together.wait()
        time.sleep(0.01)  # a fourth, if there were one, would start meanwhile
        most.append(len(running))
        try:
            return run(self, fleet)
        finally:
            running.remove(self.host)

    with mock.patch.object(member, "run", watched):
        clusters = [ack(f"c{number}", state="absent") for number in range(6)]
        cloud.ok("fleet", {option: 3}, clusters=clusters, check=check_mode)
    assert max(most) == 3


def test_a_cluster_that_could_not_be_previewed_keeps_no_earlier_plan(shop):
    shrunk = ack("prod", GENERAL | {"desired_size": 0})
    shop.changed("fleet", clusters=[shrunk], plan_out="plans", check=True)
    shop.run("fleet", clusters=[ack("prod", GENERAL | {"desired_size": "many"})], plan_out="plans", check=True)
    result = shop.run("fleet", clusters=[shrunk], approved_plan="plans")
    assert statuses(result) == {"prod": "not_checked"}
    assert not result["changed"]
