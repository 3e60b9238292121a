"""Broken machines and subscriptions that end are named, and what is not known is never called healthy."""

import json
import shlex
from collections import Counter
from pathlib import Path

import pytest

from support.kubernetes import stand_in
from support.samples import BUY

HEALTH, SET = "kce_epc_health_info", "kce_epc_node_set"
GROUP = BUY | {"count": 3, "charge_type": "monthly", "purchase_time": 12}
DECLARED = {"cluster": "demo", "groups": [GROUP]}
READS = ("DescribeXidDetails", "DescribeRoceEvent", "DescribeInspections")


@pytest.fixture
def machines(cloud):
    cloud.changed(SET, DECLARED)
    return cloud.kingsoft.bought


def problems(result):
    return {
        each["id"]: [found["kind"] for found in each["problems"]] for each in result["machines"] if each["problems"]
    }


def findings(cloud, **more):
    return [each for each in cloud.ok(SET, DECLARED, check=True, **more)["findings"] if each["severity"] == "drift"]


def rewrite(cloud, action, key, fields):
    def distort(called, reply):
        return reply | {key: [each | fields for each in reply[key]]} if called == action else reply

    cloud.clouds.distort = distort


@pytest.mark.parametrize(
    ("fault", "finding", "times"),
    [
        ("gpu_missing", "gpu_missing", "beijing"),
        ("gpu_errors", "hardware_alarm", "utc"),
        ("roce_flapping", "hardware_alarm", "beijing"),
        ("hardware_alarm", "hardware_alarm", "utc"),
    ],
)
def test_a_fault_is_named_until_it_is_repaired(cloud, machines, fault, finding, times):
    cloud.settings.event_times = times
    cloud.tamper(epc_host=machines[1], machine_faults=[fault])
    cloud.tamper(epc_host=cloud.kingsoft.joinable[0], machine_faults=[fault])  # in no cluster
    assert problems(cloud.ok(HEALTH, cluster="demo", group="train")) == {machines[1]: [fault]}
    assert len(problems(cloud.ok(HEALTH))) == 2
    (found,) = findings(cloud)
    assert (found["kind"], machines[1] in found["subject"]) == (finding, True)
    assert f"epc_swap_nodes={machines[1]}" in found["detail"]

    cloud.tamper(epc_host=machines[1], machine_faults=[])
    assert (problems(cloud.ok(HEALTH, cluster="demo")), findings(cloud)) == ({}, [])


@pytest.mark.sockets
def test_kubernetes_shows_a_gpu_that_went_long_ago_and_one_that_came_back(cloud, machines, server):
    kubeconfig = stand_in(cloud, server).kubeconfig
    cloud.tamper(epc_host=machines[0], machine_faults=["gpu_missing"])
    cloud.tamper(epc_host=machines[1], machine_faults=["gpu_missing"])
    long_ago, back = cloud.kingsoft.machine_faults
    long_ago.began -= 7 * 86400
    back.repaired = True
    result = cloud.ok(HEALTH, cluster="demo", kubeconfig=kubeconfig)
    assert [each["health"] for each in result["machines"]] == ["unhealthy", "healthy", "healthy"]
    assert result["machines"][0]["problems"] == [{"kind": "gpu_missing", "detail": "offers 7 of its 8 GPUs"}]
    assert [each["kind"] for each in findings(cloud, kubeconfig=kubeconfig)] == ["gpu_missing"]

    cloud.settings.gpu_plugin = False
    for options in ({"kubeconfig": kubeconfig}, {}):
        result = cloud.ok(HEALTH, options, cluster="demo", instance_ids=machines[:1])
        assert result["machines"][0]["health"] == "not_checked"


def test_an_xid_that_a_program_caused_is_no_fault_of_the_machine(cloud, machines):
    cloud.tamper(epc_host=machines[0], machine_faults=["gpu_errors"])
    rewrite(cloud, "DescribeXidDetails", "XidDetailSet", {"Xid": "13"})
    assert findings(cloud) == []


@pytest.mark.parametrize(
    ("fault", "action", "key", "fields"),
    [
        ("gpu_errors", "DescribeXidDetails", "XidDetailSet", {"EventTime": "yesterday"}),
        ("gpu_errors", "DescribeXidDetails", "XidDetailSet", {"InstanceId": None}),
        ("roce_flapping", "DescribeRoceEvent", "RoceEventResponseSet", {"EventStatus": 55}),
        (
            "hardware_alarm",
            "DescribeInspections",
            "InspectionSet",
            {"Status": "7", "CreateTime": "2020-01-01 08:00:00"},
        ),
    ],
)
def test_an_entry_that_is_not_understood_is_not_checked(cloud, fault, action, key, fields):
    machine = cloud.kingsoft.joinable[0]
    assert cloud.ok(HEALTH, instance_ids=[machine])["machines"][0]["health"] == "healthy"
    cloud.tamper(epc_host=machine, machine_faults=[fault])
    rewrite(cloud, action, key, fields)
    result = cloud.ok(HEALTH, instance_ids=[machine])
    assert (result["machines"][0]["health"], machine in result["not_checked"][0]) == ("not_checked", True)


@pytest.mark.parametrize("status", ["处理中", None])
def test_a_fresh_alarm_that_is_not_known_to_be_cleared_is_an_alarm(cloud, machines, status):
    cloud.tamper(epc_host=machines[0], machine_faults=["hardware_alarm"])
    rewrite(cloud, "DescribeInspections", "InspectionSet", {"Status": status})
    assert [each["kind"] for each in findings(cloud)] == ["hardware_alarm"]


@pytest.mark.parametrize("action", READS)
@pytest.mark.parametrize("fault", ["denied", "no_list"])
def test_a_read_that_fails_hides_no_other_problem_and_fails_no_run(cloud, machines, action, fault):
    cloud.tamper(epc_host=machines[0], expires_in_days=3)
    cloud.inject(fault, action, count=0)
    found = cloud.ok(SET, DECLARED)["findings"]
    assert {each["kind"] for each in found} == {"expires_soon", "not_checked"}
    assert (f"epc:{action} is denied" if fault == "denied" else action) in json.dumps(found)


def test_sensors_are_read_only_when_asked_for(cloud, machines):
    cloud.tamper(epc_host=machines[0], machine_faults=["hardware_alarm"])
    assert "DescribePhysicalMonitor" not in [call.action for call in cloud.ok(HEALTH, cluster="demo").calls]
    result = cloud.ok(HEALTH, cluster="demo", sensors=True)
    assert problems(result) == {machines[0]: ["hardware_alarm"]}
    assert "sensor (DIMM A3)" in result["machines"][0]["problems"][0]["detail"]


def test_a_subscription_that_ends_within_thirty_days_is_found_unless_it_renews(cloud, machines):
    cloud.tamper(epc_host=machines[0], expires_in_days=29)
    cloud.tamper(epc_host=machines[1], expires_in_days=29, auto_renew=True)
    cloud.tamper(epc_host=machines[2], expires_in_days=31)
    (found,) = findings(cloud)
    assert (found["kind"], machines[0] in found["subject"]) == ("expires_soon", True)

    *_ansible, module, _flag, arguments = shlex.split(found["command"])
    cloud.converge(module.removeprefix("cncloud.k8s."), dict(each.split("=") for each in arguments.split()))
    assert findings(cloud) == []


def test_the_reply_of_trade_is_read_as_the_go_sdk_spells_it_too(cloud, machines):
    def capitalised(action, reply):
        if action != "QueryInstances":
            return reply
        return {"Data": {"RetResponse": reply["data"]["retResponse"], "Total": reply["data"]["total"]}}

    cloud.tamper(epc_host=machines[0], expires_in_days=5)
    cloud.clouds.distort = capitalised
    assert [each["kind"] for each in findings(cloud)] == ["expires_soon"]


def test_an_end_whose_renewal_is_unknown_is_named_as_not_checked(cloud, machines):
    cloud.tamper(epc_host=machines[0], expires_in_days=5)
    cloud.settings.trade_knows_machines = False
    assert f"{machines[0]}: the subscription ends on" in cloud.ok(HEALTH, cluster="demo")["not_checked"][0]
    cloud.inject("denied", "QueryInstances", count=0)
    assert "trade:QueryInstances is denied" in cloud.ok(HEALTH, cluster="demo")["not_checked"][0]


def test_a_locked_machine_is_found_until_it_is_paid_for(cloud, machines):
    cloud.tamper(epc_host=machines[0], expires_in_days=-2)
    assert "machine_locked" in [each["kind"] for each in findings(cloud)]
    cloud.tamper(epc_host=machines[0], expires_in_days=365)
    assert findings(cloud) == []


def test_a_trial_or_a_set_release_is_an_end_that_no_renewal_mends(cloud, machines):
    for machine in machines[:2]:
        cloud.tamper(epc_host=machine, expires_in_days=5, auto_renew=True)
    cloud.tamper(epc_host=machines[0], fields={"ChargeType": "Trial"})
    cloud.tamper(epc_host=machines[1], fields={"AutoDeleteTime": cloud.kingsoft.hosts[machines[1]]["ServiceEndTime"]})
    assert [(each["kind"], each["command"]) for each in findings(cloud)] == [("expires_soon", "")] * 2


def test_the_fleet_and_the_status_name_the_same_machines(cloud, machines):
    cloud.tamper(epc_host=machines[0], expires_in_days=5, machine_faults=["gpu_missing"])
    kinds = {each["kind"] for each in cloud.run("kce_status_info", cluster="demo")["findings"]}
    assert kinds == {"expires_soon", "gpu_missing", "not_checked"}
    cloud.run("fleet", clusters=[{"host": "metal", "role": "epc", "options": DECLARED}], report="report", check=True)
    (cluster,) = json.loads(Path("report/report.json").read_text())["clusters"]
    assert (cluster["status"], {each["kind"] for each in cluster["findings"]}) == ("drifted", kinds)


def test_what_is_asked_for_in_vain_is_not_healthy(cloud, machines):
    cloud.refused(HEALTH, cluster="demo", group="trian", saying="Its groups are: train")
    cloud.refused(HEALTH, group="train", saying="needs cluster")
    assert cloud.ok(HEALTH, instance_ids=["typo"])["machines"][0]["health"] == "not_checked"


def test_a_thousand_machines_are_checked_with_a_few_calls_for_each_page(new_rig):
    rig = new_rig()
    for number in range(980):
        host = rig.kingsoft.new_host(f"gpu-{number}", {})
        rig.kingsoft.hosts[host["HostId"]] = host
    for machine in rig.kingsoft.hosts:
        rig.tamper(epc_host=machine, expires_in_days=10, machine_faults=["hardware_alarm"])
    result = rig.ok(HEALTH)
    assert list(problems(result).values()) == [["expires_soon", "hardware_alarm"]] * 1000
    # A listing of several pages is read twice.
    pages = {"DescribeEpcs": 10, "DescribeInspections": 10, "QueryInstances": 20}
    assert Counter(call.action for call in result.calls) == pages | {"DescribeXidDetails": 2, "DescribeRoceEvent": 1}


def test_a_drift_check_of_a_thousand_members_makes_no_call_for_a_single_one(new_rig):
    rig, group = new_rig(), GROUP | {"count": 1000, "auto_renew": True, "delete_protection": True}
    rig.changed("kce_epc_nodes", GROUP, count=1000)
    result = rig.changed(SET, cluster="demo", groups=[group | {"security_group_ids": ["sg-1"]}], check=True)
    calls = Counter(call.action for call in result.calls)
    assert (calls["QueryInstances"], sum(calls[action] for action in READS)) == (20, 4)
    assert calls.total() < 100
