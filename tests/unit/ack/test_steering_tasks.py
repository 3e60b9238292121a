"""Pausing, resuming and cancelling ACK's tasks, and what other tasks do when they meet a paused one."""

import pytest

from support.samples import CLUSTER, GENERAL, POOL

NEW = "1.35.7-aliyun.1"


def version(cloud):
    return cloud.pool().record["node_components"][0]["version"]


@pytest.fixture
def upgrade(prod):
    """Starts an upgrade of three nodes, and gives the options that name its task."""
    prod.changed("ack_node_pool", POOL, desired_size=3)
    prod.settings.resume_seconds = 10**5
    prod.tamper(cluster="prod", fields={"current_version": NEW})

    def start(**policy):
        started = prod.changed("ack_node_pool_upgrade", GENERAL, rolling_policy=policy, wait=False)
        return {"cluster": "prod", "task_id": started["task_id"]}

    return start


def test_an_upgrade_stands_still_while_it_is_paused(prod, upgrade):
    task = upgrade(batch_interval=5)
    assert prod.converge("ack_task", task, state="paused")["task"]["state"] == "paused"
    prod.wait(3600)
    assert version(prod) != NEW
    resumed = prod.converge("ack_task", task, state="running")
    assert "restarts 3 nodes" in resumed["plan"]["text"]
    assert prod.pool().nodes[0]["instance_id"] in resumed["plan"]["text"]
    prod.wait()
    assert version(prod) == NEW
    prod.ok("ack_task", task, state="running")
    prod.refused("ack_task", task, state="cancelled", saying="has ended")


def test_a_cancelled_upgrade_frees_its_pool_and_cannot_be_resumed(prod, upgrade):
    task = upgrade(pause_policy="FirstBatch")
    prod.converge("ack_task", task, state="cancelled")
    prod.refused("ack_task", task, state="running", saying="has ended")
    prod.changed("ack_node_pool", POOL, desired_size=4)
    assert version(prod) != NEW


def test_a_lost_reply_does_not_resume_a_second_batch(prod, upgrade):
    task = upgrade(pause_policy="EveryBatch")
    prod.wait(5)
    prod.inject("lost_reply", "ResumeTask")
    assert prod.changed("ack_task", task, state="running").applied == ["ResumeTask"]
    prod.wait()
    assert prod.cluster().tasks[-1]["state"] == "paused"


def test_a_request_that_has_no_effect_fails(prod, upgrade):
    task = upgrade(pause_policy="FirstBatch")
    prod.inject("dropped", "ResumeTask")
    prod.failed("ack_task", task, state="running", saying="it is in state paused")


@pytest.mark.parametrize("steerable", ["upgrades", "all"])
def test_other_tasks_are_paused_if_ack_allows_it(prod, steerable):
    prod.settings.steerable_tasks, prod.settings.operation_seconds = steerable, 300
    task_id = prod.changed("ack_node_pool", POOL, desired_size=1, wait=False)["task_id"]
    result = prod.run("ack_task", cluster="prod", task_id=task_id, state="paused")
    assert (bool(result.get("failed")), result["task"]["state"]) == (
        (False, "paused") if steerable == "all" else (True, "running")
    )


def test_a_task_of_another_cluster_is_refused(prod, upgrade):
    task = upgrade(pause_policy="FirstBatch")
    prod.changed("ack_cluster", CLUSTER, name="staging", service_cidr="172.22.0.0/20", pod_cidr="10.65.0.0/16")
    prod.refused("ack_task", task, cluster="staging", state="cancelled", saying="is no task of cluster staging")
    prod.refused("ack_task", task, task_id="T-0", state="cancelled", saying="is no task of cluster prod")


@pytest.mark.parametrize("one_operation", [False, True])
def test_a_change_that_a_paused_task_holds_up_is_refused_at_once(prod, upgrade, one_operation):
    task = upgrade(pause_policy="FirstBatch")
    prod.settings.one_operation, started = one_operation, prod.clock.now()
    command = f"ack_task -a 'cluster={prod.cluster().id} task_id={task['task_id']} state=running region=cn-hangzhou'"
    prod.refused("ack_node_pool", POOL, desired_size=4, saying=command)
    prod.refused("ack_node_pool_upgrade", GENERAL, saying=command)
    prod.refused("ack_stack", cluster={"name": "prod"}, node_pools=[{"name": "general"}], saying=command)
    assert prod.clock.now() - started < 60


def test_a_paused_upgrade_of_one_pool_does_not_stop_another(prod, upgrade):
    upgrade(pause_policy="FirstBatch")
    prod.settings.operation_seconds = 300
    prod.changed("ack_node_pool", POOL, name="batch", desired_size=1, wait=False)
    prod.changed("ack_node_pool", POOL, name="batch", desired_size=2)
    assert len(prod.pool("batch").nodes) == 2


def test_a_key_that_may_not_list_tasks_waits_as_before(prod, upgrade):
    upgrade(batch_interval=5)
    prod.inject("denied", "DescribeClusterTasks", count=0)
    prod.changed("ack_node_pool", POOL, desired_size=4)
    assert (len(prod.pool().nodes), version(prod)) == (4, NEW)
