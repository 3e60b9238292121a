"""ACK under faults: each write is applied once, and green means true."""

import pytest

from support.samples import AUTOSCALED, CLUSTER, GENERAL, POOL, SERVERLESS

PASSING = ["throttle", "error_before", "error_after", "lost_request", "lost_reply", "html", "truncated", "late", "busy"]
WRITES = {
    "create a cluster": ("ack_cluster", SERVERLESS),
    "protect a cluster": ("ack_cluster", {"name": "prod", "deletion_protection": True}),
    "tag a cluster": ("ack_cluster", {"name": "prod", "tags": {"a": "b"}}),
    "upgrade a cluster": ("ack_cluster", {"name": "prod", "kubernetes_version": "1.35", "allow_upgrade": True}),
    "delete a cluster": ("ack_cluster", {"name": "prod", "state": "absent", "force": True}),
    "create a pool": ("ack_node_pool", POOL | {"name": "second", "desired_size": 2}),
    "scale a pool": ("ack_node_pool", GENERAL | {"desired_size": 4}),
    "delete a pool": ("ack_node_pool", GENERAL | {"state": "absent", "force": True}),
    "install an add-on": ("ack_addon", {"cluster": "prod", "name": "logtail-ds"}),
    "upgrade an add-on": ("ack_addon", {"cluster": "prod", "name": "coredns", "version": "v1.2.0"}),
    "configure an add-on": ("ack_addon", {"cluster": "prod", "name": "coredns", "config": {"a": 1}}),
    "uninstall an add-on": ("ack_addon", {"cluster": "prod", "name": "csi-plugin", "state": "absent"}),
    "attach": ("ack_nodes", {"cluster": "prod", "node_pool": "general", "instance_ids": "i-1", "reinstall": True}),
    "upgrade a pool": ("ack_node_pool_upgrade", GENERAL | {"kubernetes_version": "1.34"}),
}


@pytest.fixture
def built(prod):
    prod.changed("ack_node_pool", POOL, desired_size=2)
    prod.pool().record["node_components"][0]["version"] = "1.33.3-aliyun.1"
    return prod


@pytest.mark.parametrize("kind", PASSING)
@pytest.mark.parametrize("write", WRITES)
def test_a_passing_fault_ends_in_one_applied_write(built, write, kind):
    built.inject(kind, "writes", seconds=8)
    assert len(built.changed(*WRITES[write]).applied) == 1
    built.ok(*WRITES[write])


@pytest.mark.parametrize("write", WRITES)
def test_a_write_that_is_accepted_and_dropped_is_no_success(built, write):
    built.inject("dropped")
    assert built.failed(*WRITES[write], saying="the cloud accepted the change, but")["changed"]
    built.converge(*WRITES[write])


@pytest.mark.parametrize("write", [name for name in WRITES if name != "tag a cluster"])
def test_a_failed_task_fails_the_module(built, write):
    built.inject("task_failed", "writes")
    assert built.failed(*WRITES[write], saying="ailed")["changed"]


@pytest.mark.parametrize("write", WRITES)
def test_a_denied_write_is_tried_once_and_changes_nothing(built, write):
    built.inject("denied", "writes", count=0)
    result = built.failed(*WRITES[write], saying=["StatusForbidden", "HTTP 403, request ID"])
    assert (len(result.writes), result["changed"]) == (1, False)


def test_a_failed_creation_fails_at_once_and_is_not_repeated(cloud):
    cloud.settings.operation_seconds = 0.4
    cloud.inject("task_failed")
    result = cloud.failed("ack_cluster", CLUSTER, saying="Sandbox.TaskFailed: The task failed")
    assert (result["cluster"]["id"], result["changed"]) == (cloud.cluster().id, True)
    assert cloud.cluster().id in result["msg"]
    assert cloud.clock.now() < 1
    cloud.refused("ack_cluster", CLUSTER, saying=["state failed", "Sandbox.TaskFailed"])
    cloud.converge("ack_cluster", CLUSTER, state="absent")


def test_a_pool_that_runs_out_of_stock_is_not_called_healthy(prod):
    prod.inject("partial_stock", nodes=2)
    result = prod.failed("ack_node_pool", POOL, desired_size=3, saying=["InstanceTypeNoStock", "sold out", "2 of 3"])
    assert (result["changed"], result["node_pool"]["status"]) == (True, "active")
    prod.inject("partial_stock", nodes=0)
    prod.failed("ack_node_pool", POOL, desired_size=3, saying="2 of 3")
    prod.converge("ack_node_pool", POOL, desired_size=3)
    assert len(prod.pool().nodes) == 3


def test_an_autoscaled_pool_below_its_minimum_is_not_called_healthy(prod):
    for stock in (1, 0):
        prod.inject("partial_stock", nodes=stock)
        prod.failed("ack_node_pool", POOL, AUTOSCALED, saying=["InstanceTypeNoStock", "1 of 2"])
    prod.converge("ack_node_pool", POOL, AUTOSCALED)


def test_a_failed_node_does_not_count(prod):
    prod.inject("node_failed")
    prod.failed("ack_node_pool", POOL, desired_size=3, saying="2 of 3")
    prod.failed("ack_node_pool", POOL, desired_size=3, saying="2 of 3")


def test_throttling_and_a_bad_poll_pass_and_a_denial_does_not(cloud):
    cloud.inject("error_before", "DescribeTaskInfo")
    cloud.inject("throttle", count=0, every=3)
    assert cloud.changed("ack_cluster", CLUSTER).applied == ["CreateCluster"]
    assert cloud.changed("ack_node_pool", POOL, desired_size=1).applied == ["CreateClusterNodePool"]
    cloud.heal()
    cloud.inject("denied", count=0)
    assert len(cloud.failed("ack_node_pool", POOL, saying="HTTP 403").calls) == 1


@pytest.mark.parametrize("action", ["DescribeClustersForRegion", "DescribeClusterNodePools"])
@pytest.mark.parametrize("state", ["present", "absent"])
def test_denied_is_never_read_as_absent(built, action, state):
    built.inject("denied", action, count=0)
    built.refused("ack_node_pool", POOL, state=state, saying="HTTP 403")


def test_retries_are_bounded(prod):
    prod.inject("throttle", count=0)
    assert len(prod.failed("ack_node_pool", POOL, retries=3, saying="Throttling").calls) == 4


def test_a_reply_that_comes_too_late_is_looked_for(prod):
    prod.inject("slow_reply", "writes", seconds=1.5)
    assert prod.changed("ack_node_pool", POOL, request_timeout=0.5).applied == ["CreateClusterNodePool"]


def test_a_creation_that_shows_very_late_is_not_made_twice(cloud):
    cloud.inject("late", seconds=100)
    cloud.failed("ack_cluster", CLUSTER, saying="not listed")
    cloud.failed("ack_cluster", CLUSTER, saying="ClusterNameAlreadyExist")
    cloud.wait()
    cloud.ok("ack_cluster", CLUSTER)
    assert len(cloud.ack.clusters) == 1


def test_a_timeout_says_the_last_state_and_a_rerun_resumes(prod):
    prod.settings.operation_seconds = 600
    result = prod.failed("ack_node_pool", POOL, wait_timeout=60, saying=["60 s", "scaling", "a rerun resumes"])
    assert (result["changed"], result["node_pool"]["id"]) == (True, prod.pool().id)
    assert prod.ok("ack_node_pool", POOL)["node_pool"]["status"] == "active"


def test_an_unknown_state_is_waited_on(built):
    built.tamper(cluster="prod", node_pool="general", fields={"status": {"state": "meditating"}})
    built.failed("ack_node_pool", POOL, wait_timeout=30, saying="meditating")


def test_a_skewed_clock_and_an_expired_token_are_named(prod):
    prod.inject("expired_token")
    prod.failed("ack_node_pool", POOL, saying="InvalidSecurityToken.Expired")
    prod.settings.clock_skew = 1200
    prod.refused("ack_node_pool", POOL, saying=["InvalidTimeStamp.Expired", "This machine's clock is -1"])
