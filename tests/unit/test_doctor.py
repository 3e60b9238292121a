"""The read-only checks for a user's first contact."""

import pytest

from support.samples import BUY, POOL


def statuses(result):
    return {check["name"]: check["status"] for check in result["checks"]}


def test_healthy_accounts_pass_every_check(prod):
    prod.changed("ack_node_pool", POOL, desired_size=1)
    prod.changed("kce_epc_nodes", BUY, count=2)
    for module in ("ack_doctor", "kce_doctor"):
        result = prod.ok(module)
        assert (result["healthy"], set(statuses(result).values())) == (True, {"ok"})


def test_a_missing_permission_and_a_wrong_clock_are_found(prod):
    prod.inject("denied", "DescribeClusterNodes", count=0)
    assert [name for name, status in statuses(prod.ok("ack_doctor")).items() if status == "failed"] == ["reading nodes"]
    prod.settings.clock_skew = 1200
    assert [statuses(prod.ok(module))["clock"] for module in ("ack_doctor", "kce_doctor")] == ["failed"] * 2


def test_a_cloud_that_is_not_used_is_skipped(cloud, monkeypatch):
    for name in ("KSYUN_ACCESS_KEY", "KSYUN_SECRET_KEY"):
        monkeypatch.delenv(name)
    assert statuses(cloud.ok("kce_doctor"))["credentials"] == "failed"
    monkeypatch.delenv("KSYUN_REGION")
    assert statuses(cloud.ok("kce_doctor"))["credentials"] == "skipped"


def check_named(rig, name):
    result = rig.ok("ack_doctor")
    assert result["healthy"]
    return next((check["status"], check["detail"]) for check in result["checks"] if check["name"] == name)


def test_a_new_account_is_told_which_service_role_to_grant(cloud):
    cloud.tamper(service_role="AliyunCSManagedAutoScalerRole", absent=True)
    status, detail = check_named(cloud, "service roles")
    assert status == "warning"
    assert detail.startswith("Not granted: AliyunCSManagedAutoScalerRole (for autoscaling). ")


def test_a_quota_that_is_used_up_is_a_warning(prod):
    prod.changed("ack_node_pool", POOL, desired_size=2)
    prod.tamper(quota="node_quota", value=3)
    assert check_named(prod, "quotas")[0] == "ok"
    prod.tamper(quota="node_quota", value=2)
    status, detail = check_named(prod, "quotas")
    assert (status, "2 of 2 nodes in prod. Used up: node_quota." in detail) == ("warning", True)


@pytest.mark.parametrize(("name", "action"), [("service roles", "CheckServiceRole"), ("quotas", "DescribeUserQuota")])
def test_what_cannot_be_read_of_the_account_is_not_called_fine(cloud, name, action):
    cloud.clouds.distort = lambda each, reply: {} if each == action else reply
    assert check_named(cloud, name)[0] == "warning"
    cloud.inject("denied", action, count=0)
    status, detail = check_named(cloud, name)
    assert (status, f"cs:{action} is denied" in detail) == ("warning", True)
