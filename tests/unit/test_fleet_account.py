"""What a fleet's report says of the whole account, what a teardown leaves, and the export of a region."""

from collections import Counter
from datetime import datetime, timezone
from pathlib import Path

import pytest
import yaml

from support.ack import SUBSCRIPTION
from support.fleets import GENERAL, ack, check, metal
from support.samples import SERVERLESS

NODE_A_MONTH = (1 + 120 * 0.001) * 730
GONE = {"name": "gone", "state": "absent", "force": True}


@pytest.fixture
def shop(cloud):
    cloud.changed("fleet", clusters=[ack("prod"), ack("gone")])
    return cloud


def subjects(report, kind):
    return sorted(each["subject"].partition(" (")[0] for each in report["findings"] if each["kind"] == kind)


def gaps(report):
    return " ".join(each["detail"] for each in report["findings"] if each["kind"] == "not_checked")


def leave_three(cloud):
    """Deletes the cluster `gone`, and gives what stays of it: a machine, a disk and a load balancer."""
    cloud.tamper(cluster="gone", volumes=1, load_balancers=["slb", "alb"])
    machine = cloud.pools("gone")["general"].nodes[0]["instance_id"]
    return cloud.converge("ack_cluster", GONE, retain_resources=[machine])


def exported(folder="region"):
    hosts = yaml.safe_load(Path(folder, "inventory.yml").read_text())["ack_clusters"]["hosts"]
    for host in hosts:
        variables = yaml.safe_load(Path(folder, f"host_vars/{host}.yml").read_text())
        yield {"host": host, "role": "ack", "options": {name[4:]: value for name, value in variables.items()}}


def test_twenty_clusters_are_exported_check_clean_and_three_leftovers_are_reported(cloud):
    cloud.changed("fleet", clusters=[ack("gone"), *(ack(f"c{number}") for number in range(20))])
    left = leave_three(cloud)["left_behind"]
    cloud.converge("ack_cluster_export", all=True, dest="region")
    report = check(cloud, *exported())
    assert report["totals"] == {"in_step": 20, "drifted": 0, "not_checked": 0}
    assert subjects(report, "leftover_resource") == sorted(
        f"{each['kind'].replace('_', ' ')} {each['id']}" for each in left
    )
    assert (len(left), len(report["findings"])) == (3, 3)
    assert (report["monthly_cost"], report["currency"]) == (pytest.approx(40 * NODE_A_MONTH), "CNY")


def test_in_a_report_each_further_cluster_takes_seven_calls_and_the_account_none(cloud):
    clusters = [ack(f"c{number}") for number in range(4)]
    cloud.changed("fleet", clusters=clusters)
    one, four = (
        Counter(call.action for call in cloud.ok("fleet", clusters=clusters[:count], report="report", check=True).calls)
        for count in (1, 4)
    )
    assert set((four - one).values()) == {3}
    assert len(four - one) <= 7  # those of a check, and its add-ons


def test_an_undeclared_cluster_is_a_notice_also_in_another_region(shop):
    shop.changed("ack_cluster", SERVERLESS, name="far", region="cn-shanghai")
    report = check(shop, ack("prod"))
    assert subjects(report, "undeclared_cluster") == ["cluster far", "cluster gone"]
    assert ({each["severity"] for each in report["findings"]}, report["totals"]["in_step"]) == ({"notice"}, 1)
    assert "no host declares it" in Path("report/report.md").read_text()


@pytest.mark.parametrize(
    "other",
    [
        ack("gone", {"name": "x", "desired_size": "many"}),
        ack("gone", secret_key="wr0ng-secret", access_key="wrong"),
        ack("gone", state="absent", force=True),
    ],
    ids=["wrong variables", "wrong key", "to be deleted"],
)
def test_the_cluster_of_a_host_that_reports_no_id_is_not_undeclared(shop, other):
    assert check(shop, ack("prod"), other)["findings"] == []


def test_with_a_part_of_the_inventory_or_an_unreadable_host_nothing_is_called_undeclared(shop):
    unreadable = {"host": "second", "role": "ack", "problem": "It has no variables."}
    for report in (check(shop, ack("prod"), whole_inventory=False), check(shop, ack("prod"), unreadable)):
        assert [(each["kind"], each["subject"]) for each in report["findings"]] == [
            ("not_checked", "undeclared clusters")
        ]


def test_the_machines_of_a_deleted_pool_are_leftovers_until_they_are_nodes_again(shop):
    shop.changed("ack_node_pool", GENERAL, cluster="prod", name="old", desired_size=1, **SUBSCRIPTION)
    removal = {"cluster": "prod", "name": "old", "state": "absent", "force": True}
    (kept,) = shop.changed("ack_node_pool", removal)["retained_instance_ids"]
    assert subjects(check(shop, ack("prod")), "leftover_resource") == [f"machine {kept}"]
    shop.changed("ack_nodes", cluster="prod", node_pool="general", instance_ids=[kept], reinstall=True)
    assert subjects(check(shop, ack("prod", {"name": "general"})), "leftover_resource") == []


def test_what_belongs_to_a_live_cluster_that_the_key_cannot_list_is_no_leftover(shop):
    shop.tamper(cluster="gone", volumes=1, load_balancers=["nlb"])

    def hide(action, reply):
        if action == "DescribeClustersV1":
            return {"clusters": [each for each in reply["clusters"] if each["name"] == "prod"]}
        return reply

    shop.clouds.distort = hide
    assert check(shop, ack("prod"))["findings"] == []
    shop.inject("denied", "DescribeClusterDetail", skip=1, count=0)
    report = check(shop, ack("prod"))
    assert (subjects(report, "leftover_resource"), "cs:DescribeClusterDetail is denied" in gaps(report)) == ([], True)


@pytest.mark.parametrize(
    "right",
    [
        "cs:DescribeClustersV1",
        "ecs:DescribeInstances",
        "ecs:DescribeDisks",
        "slb:DescribeLoadBalancers",
        "alb:ListLoadBalancers",
    ],
)
def test_a_denied_listing_is_not_checked_and_turns_nothing_red(shop, right):
    shop.inject("denied", right.partition(":")[2], count=0)
    result = shop.ok("fleet", clusters=[ack("prod"), ack("gone")], report="report", check=True)
    assert (f"{right} is denied" in gaps(result), result["drifted"]) == (True, False)


def test_more_leftovers_than_a_page_holds_are_all_found(shop):
    shop.tamper(cluster="gone", load_balancers=["slb", "nlb"] * 101)
    shop.changed("ack_cluster", GONE, delete_options=[{"resource_type": "SLB", "delete_mode": "retain"}])
    assert len(subjects(check(shop, ack("prod")), "leftover_resource")) == 202


def test_the_cost_is_that_of_the_running_nodes(shop):
    shop.changed("ack_node_pool", cluster="prod", name="general", instance_types=["ecs.g7.8xlarge"])
    (cluster,) = check(shop, ack("prod", {"name": "general"}))["clusters"]
    assert (cluster["monthly_cost"], cluster["currency"]) == (pytest.approx(2 * NODE_A_MONTH), "CNY")


def test_bare_metal_costs_what_its_purchase_was_estimated_at(cloud):
    estimate = cloud.changed("fleet", clusters=[metal()])["plans"]["metal"]["monthly_cost"]
    report = check(cloud, metal())
    assert (report["monthly_cost"], report["currency"]) == (estimate["change"], estimate["currency"])


def test_a_denied_price_is_named_on_the_screen(shop):
    shop.inject("denied", "DescribePrice", count=0)
    result = shop.run("fleet", clusters=[ack("prod")], report="report", check=True)
    assert "DescribePrice is denied" in result["notices"][0]


def test_control_characters_from_the_cloud_reach_neither_the_screen_nor_the_report(shop):
    host, odd = ack("prod"), "a\x1b[2J\nb"
    host["options"]["cluster"]["id"] = shop.cluster().id
    shop.tamper(cluster="prod", fields={"name": odd})
    result = shop.run("fleet", clusters=[host], report="report", check=True)
    assert "update cluster a [2J b" in result["plans"]["prod"]["text"]
    shop.clouds.distort = lambda _action, reply: (
        reply | {"status": "Failed", "message": odd} if "check_id" in reply else reply
    )
    blocked = shop.failed(
        "ack_cluster_upgrade", cluster=host["options"]["cluster"]["id"], kubernetes_version="1.35", saying="2J"
    )
    assert "\x1b" not in Path("report/report.md").read_text() + result["plans"]["prod"]["text"] + blocked["msg"]


def test_a_cost_that_is_not_known_is_not_zero(shop):
    shop.changed("ack_cluster", SERVERLESS, name="pods")
    report = check(shop, ack("prod"), {"host": "pods", "role": "ack", "options": {"cluster": {"name": "pods"}}})
    assert (report["monthly_cost"], report["known_monthly_cost"]) == (None, {"CNY": pytest.approx(2 * NODE_A_MONTH)})
    assert "A month costs more than 1,635.20 CNY: the cost of pods is not" in Path("report/report.md").read_text()
    shop.inject("denied", "DescribePrice", count=0)
    (cluster,) = check(shop, ack("prod"))["clusters"]
    assert (cluster["monthly_cost"], cluster["cost_note"], cluster["status"]) == (
        None,
        "ecs:DescribePrice is denied",
        "in_step",
    )


@pytest.mark.parametrize(("month", "words"), [(6, None), (8, "ends on 2026-09-30"), (11, "ended on 2026-09-30")])
def test_a_version_near_its_end_is_a_notice(shop, month, words):
    shop.clock.started = datetime(2026, month, 1, tzinfo=timezone.utc)
    result = shop.ok("fleet", clusters=[ack("prod"), ack("gone")], report="report", check=True)
    found = result["clusters"]["prod"]["findings"]
    assert [(each["kind"], each["severity"]) for each in found] == [("version_expiring", "notice")] * bool(words)
    assert (result["drifted"], result["notable"]) == (False, [])
    if words:
        assert f"prod, gone: Kubernetes 1.34: ACK's support {words}." in result["notices"][-1]
        assert "ack_upgrade_version=1.35" in found[0]["command"]


def test_an_outdated_addon_is_a_notice_until_it_is_upgraded(shop):
    def outdated():
        (cluster,) = check(shop, ack("prod"))["clusters"]
        assert cluster["status"] == "in_step"
        return [each["command"] for each in cluster["findings"] if each["kind"] == "addon_outdated"]

    shop.changed("ack_addon", cluster="prod", name="logtail-ds", version="v1.0.0")
    (command,) = outdated()
    shop.changed("ack_addon", dict(pair.split("=") for pair in command.split("'")[1].split()))
    assert outdated() == []


def test_a_teardown_foresees_and_lists_what_it_leaves(shop):
    shop.tamper(cluster="gone", volumes=2, load_balancers=["slb", "alb"])
    teardown = ack("gone", state="absent", force=True)["options"]
    preview, result = (shop.changed("ack_stack", teardown, check=check) for check in (True, False))
    assert [each["kind"] for each in result["left_behind"]] == ["disk", "disk", "load_balancer"]
    assert preview["left_behind"] == result["left_behind"]
    assert all(each["id"] in preview["plan"]["text"] and each["id"] in result.warned for each in result["left_behind"])


def test_a_teardown_that_cannot_look_says_so_and_goes_on(shop):
    shop.inject("denied", "DescribeLoadBalancers", count=0)
    assert "slb:DescribeLoadBalancers is denied" in shop.changed("ack_cluster", GONE)["plan"]["text"]


def test_what_was_to_stay_is_listed_also_if_the_second_look_fails(shop):
    shop.tamper(cluster="gone", load_balancers=["alb"])
    shop.inject("denied", "ListLoadBalancers", skip=2, count=0)
    assert [each["kind"] for each in shop.changed("ack_cluster", GONE)["left_behind"]] == ["load_balancer"]


def test_odd_and_repeated_names_are_exported_and_check_clean(cloud):
    names = ["010", "no", "all", "生产", "Web", "web", "twin", "twin", "../a b{{ 1 }}"]
    for number, name in enumerate(names):
        cloud.changed("ack_cluster", SERVERLESS, name=f"c{number}", vpc_id=f"vpc-{number}")
        cloud.tamper(cluster=f"c{number}", fields={"name": name})
    hosts = cloud.changed("ack_cluster_export", all=True, dest="a/region")["hosts"]
    assert {"010", "no", "生产"} < set(hosts)
    assert "all" not in hosts
    assert len(list(Path("a/region/host_vars").iterdir())) == len({host.casefold() for host in hosts}) == len(names)
    for file in Path("a/region/host_vars").iterdir():
        file.write_text(file.read_text().replace("!unsafe", ""))
    report = check(cloud, *exported("a/region"))
    assert (report["totals"]["in_step"], report["findings"]) == (len(names), [])


@pytest.mark.parametrize("file", ["inventory.yml", "host_vars/prod.yml"])
def test_no_file_is_written_if_one_of_the_users_would_be_lost(shop, file):
    Path("region/host_vars").mkdir(parents=True)
    Path("region", file).write_text("mine: true\n")
    shop.refused("ack_cluster_export", all=True, dest="region", saying=f"{file} was edited")
    assert [each.read_text() for each in Path("region").rglob("*.yml")] == ["mine: true\n"]
    shop.changed("ack_cluster_export", all=True, dest="region", force=True)
    shop.refused("ack_cluster_export", all=True, dest="region", region="cn-beijing", saying="another region's export")


def test_a_cluster_that_cannot_be_checked_is_left_out_by_name(shop):
    shop.tamper(cluster="gone", fields={"state": "failed"})
    result = shop.changed("ack_cluster_export", all=True, dest="region")
    assert (result["hosts"], "cluster gone" in result.warned) == (["prod"], True)


@pytest.mark.parametrize(
    ("options", "saying"),
    [
        ({}, "cluster"),
        ({"all": True}, "dest"),
        ({"all": True, "cluster": "prod", "dest": "x"}, "Give one"),
        ({"all": True, "dest": "file"}, "folder"),
    ],
    ids=str,
)
def test_an_export_that_is_not_clear_is_refused(cloud, options, saying):
    Path("file").write_text("mine")
    cloud.refused("ack_cluster_export", options, saying=saying)
