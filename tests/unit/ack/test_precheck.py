"""`precheck_only`: what would block an upgrade, with nothing changed."""

import pytest

from support.ack import pool
from support.samples import CLUSTER

PRECHECK = {"cluster": "prod", "kubernetes_version": "1.35", "precheck_only": True}


@pytest.fixture
def shop(cloud):
    cloud.changed("ack_stack", cluster=CLUSTER, node_pools=[pool("db", desired_size=2), pool("web", desired_size=2)])
    return cloud


def checks(result):
    return [call.body["type"] for call in result.calls if call.action == "RunClusterCheck"]


@pytest.mark.parametrize("check", [False, True])
def test_a_cluster_that_can_be_upgraded_passes_and_stays_as_it_is(shop, check):
    result = shop.ok("ack_cluster_upgrade", PRECHECK, check=check)
    assert (result["blockers"], result["not_checked"], checks(result)) == ([], [], ["ClusterUpgrade"])
    assert "1.35" in result["plan"]["text"]
    assert shop.cluster().record["current_version"].startswith("1.34")


def test_all_that_blocks_is_named_at_once(shop):
    shop.tamper(cluster="prod", node_pool="web", not_ready=1)
    shop.tamper(cluster="prod", node_pool="db", fields={"kubernetes_config": {"runtime_version": "1.6.39"}})
    shop.inject("task_failed", "RunClusterCheck", count=0)
    saying = ["needs containerd 2", "web: only 1 of 2 nodes are Ready", "as it was told to"]
    result = shop.refused("ack_cluster_upgrade", PRECHECK, kubernetes_version="1.36", saying=saying)
    assert len(result["blockers"]) == 3
    assert "only the next step" in result["not_checked"][0]


def test_a_version_that_is_not_on_offer_blocks(shop):
    shop.refused("ack_cluster_upgrade", PRECHECK, kubernetes_version="1.99", saying="no such upgrade")


def test_pools_that_lag_are_the_next_step(shop):
    shop.changed("ack_cluster", CLUSTER, kubernetes_version="1.35", allow_upgrade=True)
    assert checks(shop.ok("ack_cluster_upgrade", PRECHECK, kubernetes_version="1.36")) == ["NodePoolUpgrade"] * 2


def test_a_precheck_that_may_not_be_run_is_no_pass(shop):
    shop.inject("denied", "RunClusterCheck")
    assert shop.failed("ack_cluster_upgrade", PRECHECK, saying="RunClusterCheck")["error"]["kind"] == "denied"


def test_the_plan_of_a_precheck_can_be_approved(shop):
    plan = shop.ok("ack_cluster_upgrade", PRECHECK)["plan"]
    shop.changed("ack_cluster_upgrade", PRECHECK, precheck_only=False, approved_plan=plan)
    assert shop.cluster().record["current_version"].startswith("1.35")
