"""A fleet's upgrade: the precheck of all, the waves, and the gate between them."""

import json
import socket
from pathlib import Path

import pytest

from support.ack import when
from support.fleets import ack, check, metal, statuses
from support.samples import SERVERLESS

FLEET = [ack("prod") | {"wave": 10}, ack("stage") | {"wave": "2"}, ack("dev") | {"wave": 1}]
UPGRADE = {"clusters": FLEET, "upgrade_version": "1.35", "report": "report"}


@pytest.fixture
def fleet(cloud):
    cloud.changed("fleet", clusters=FLEET)
    return cloud


def upgraded(cloud):
    clusters = (each.record for each in cloud.ack.clusters.values())
    return {each["name"] for each in clusters if not each["current_version"].startswith("1.34")}


def pool_is_upgraded(cloud, name):
    return cloud.pools(name)["general"].record["node_components"][0]["version"].startswith("1.35")


def test_any_run_goes_in_waves_and_a_host_without_one_goes_last(cloud):
    built = cloud.changed("fleet", clusters=[ack("other"), *FLEET])
    assert [call.body["name"] for call in built.calls if call.action == "CreateCluster"] == [
        *("dev", "stage", "prod", "other")
    ]


def test_every_cluster_is_prechecked_and_then_the_waves_go_with_a_soak_between(fleet):
    began = {}
    fleet.clouds.observe = lambda: [began.setdefault(name, fleet.clock.now()) for name in upgraded(fleet)]
    result = fleet.changed("fleet", UPGRADE, soak=900, serial=3)
    actions = [call.action for call in result.calls]
    assert actions[: actions.index("UpgradeCluster")].count("RunClusterCheck") == 3 + 1
    assert began["dev"] + 900 < began["stage"] < began["prod"] - 900
    assert all(pool_is_upgraded(fleet, name) for name in began)
    assert result["summary"] == "3 clusters: 3 up to date, 0 to be upgraded, 0 failed or not started."
    assert json.loads(Path("report/report.json").read_text())["upgrade_version"] == "1.35"
    started = fleet.clock.now()
    fleet.ok("fleet", UPGRADE, soak=900)
    assert fleet.clock.now() - started < 900


def test_without_waves_the_soak_is_between_the_clusters(fleet):
    began = {}
    fleet.clouds.observe = lambda: [began.setdefault(name, fleet.clock.now()) for name in upgraded(fleet)]
    fleet.changed("fleet", UPGRADE, clusters=[ack("dev"), ack("prod")], soak=900)
    assert began["dev"] + 900 < began["prod"]


def test_the_health_urls_of_a_hosts_rolls_guard_its_upgrade_too(fleet):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        host, url = ack("dev"), f"http://127.0.0.1:{closed.getsockname()[1]}/?token=s3cret"
        host["options"]["rollout"] = {"health_urls": [url]}
        result = fleet.failed("fleet", UPGRADE, clusters=[host], saying="127.0.0.1")
    assert (upgraded(fleet), "s3cret" in json.dumps(result)) == (set(), False)


def test_what_blocks_the_last_wave_stops_the_first(fleet):
    fleet.tamper(cluster="prod", node_pool="general", not_ready=1)
    result = fleet.refused("fleet", UPGRADE, saying="prod: node pool general: only 1 of 2 nodes are Ready")
    assert "because prod was refused" in result["clusters"]["dev"]["error"]["message"]


@pytest.mark.parametrize("fault", ["task_failed", "denied"])
def test_so_does_acks_own_precheck_if_it_fails_or_cannot_be_run(fleet, fault):
    fleet.inject(fault, "RunClusterCheck", skip=2)
    assert fleet.failed("fleet", UPGRADE, saying="heck").writes == []


def test_a_precheck_alone_changes_nothing_and_a_preview_starts_none(fleet):
    result = fleet.ok("fleet", UPGRADE, precheck_only=True)
    assert set(statuses(result).values()) == {"drifted"}
    assert sum(call.action == "RunClusterCheck" for call in result.calls) == 3
    assert "RunClusterCheck" not in {call.action for call in fleet.changed("fleet", UPGRADE, check=True).calls}


def test_it_stops_at_the_first_failure_and_a_rerun_goes_on(fleet):
    fleet.inject("task_failed", "UpgradeClusterNodepool", skip=1)
    result = fleet.failed("fleet", UPGRADE, saying="stage: ")
    assert (statuses(result)["dev"], upgraded(fleet)) == ("in_step", {"dev", "stage"})
    assert "## prod: failed or not started" in Path("report/report.md").read_text()
    fleet.move_to_another_controller()
    assert fleet.changed("fleet", UPGRADE).writes.count("UpgradeCluster") == 1
    assert pool_is_upgraded(fleet, "stage")


def test_a_run_that_was_killed_in_an_upgrade_is_resumed_and_soaks_again(fleet):
    fleet.settings.operation_seconds = 120
    fleet.cut_off("fleet", UPGRADE, after=2, only_writes=True)
    fleet.move_to_another_controller()
    started, soaked = fleet.clock.now(), []
    when(fleet, lambda: "stage" in upgraded(fleet), lambda: soaked.append(fleet.clock.now() - started > 5000))
    fleet.changed("fleet", UPGRADE, soak=5000)
    assert (soaked, len(upgraded(fleet))) == ([True], 3)


def during_the_soak(fleet, act):
    when(fleet, lambda: pool_is_upgraded(fleet, "dev"), lambda: fleet.clouds.world.later(300, act))


def test_a_node_that_goes_down_in_the_soak_stops_the_next_wave_and_the_rerun(fleet):
    during_the_soak(fleet, lambda: fleet.tamper(cluster="dev", node_pool="general", not_ready=1))
    fleet.failed("fleet", UPGRADE, soak=900, saying=["dev: ", "NotReady", "the upgrade goes on from here"])
    fleet.failed("fleet", UPGRADE, saying="dev: node pool general: only 1 of 2")
    assert upgraded(fleet) == {"dev"}
    fleet.tamper(cluster="dev", node_pool="general", not_ready=0)
    fleet.changed("fleet", UPGRADE)


def test_so_does_a_workload_that_loses_its_replicas(fleet):
    fleet.tamper(cluster="dev", workload="shop", fields={"replicas": 2})
    broken = {"replicas": 2, "failsOnImage": fleet.cluster("dev").nodes[0]["image_id"]}
    during_the_soak(fleet, lambda: fleet.tamper(cluster="dev", workload="shop", fields=broken))
    fleet.failed("fleet", UPGRADE, soak=900, saying=["dev: ", "shop has 0 of 2 replicas"])
    fleet.move_to_another_controller()
    fleet.failed("fleet", UPGRADE, saying="shop has 0 of 2 replicas")
    assert upgraded(fleet) == {"dev"}


@pytest.mark.sockets
def test_a_health_url_that_fails_blocks_and_keeps_its_secret(fleet):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}/healthz?token=s3cr3t-of-mine"
        clusters = [FLEET[0] | {"health_urls": [url]}, *FLEET[1:]]
        result = fleet.failed("fleet", UPGRADE, clusters=clusters, saying="/healthz does not answer")
    assert (upgraded(fleet), "s3cr3t" in json.dumps(result)) == (set(), False)


def test_a_serverless_wave_soaks_too(fleet):
    fleet.changed("ack_cluster", SERVERLESS, name="functions", kubernetes_version="1.34")
    first = {"host": "functions", "role": "ack", "wave": 0, "options": {"cluster": {"name": "functions"}}}
    started = fleet.clock.now()
    fleet.changed("fleet", UPGRADE, clusters=[first, FLEET[0]], soak=7200)
    assert (fleet.clock.now() - started > 7200, upgraded(fleet)) == (True, {"functions", "prod"})


def test_hosts_with_nothing_to_upgrade_are_named_and_stop_nothing(fleet):
    fleet.changed("ack_cluster_upgrade", cluster="stage", kubernetes_version="1.36")
    result = fleet.changed("fleet", UPGRADE, clusters=[metal(), ack("old", state="absent"), *FLEET])
    assert [each["subject"] for each in result["findings"]] == ["metal", "old"]
    assert "runs 1.36.1-aliyun.1 already" in result["clusters"]["stage"]["findings"][0]["detail"]
    assert fleet.kingsoft.bought == []
    fleet.refused("fleet", UPGRADE, clusters=[metal()], saying="upgrades no Kingsoft cluster")


def test_it_applies_nothing_else_and_says_which_variables_must_follow(fleet):
    grown = ack("dev", {"name": "general", "desired_size": 9})
    result = fleet.changed("fleet", UPGRADE, clusters=[grown | {"upgrade": {"max_parallelism": 2}}])
    assert result.sent("UpgradeClusterNodepool").body["rolling_policy"]["max_parallelism"] == 2
    assert len(fleet.pools("dev")["general"].nodes) == 2
    assert 'set kubernetes_version: "1.35"' in result["clusters"]["dev"]["lines"][-1]
    assert 'declare kubernetes_version: "1.35"' in check(fleet, ack("dev"))["clusters"][0]["error"]["message"]


def test_an_upgrade_is_held_to_its_saved_plans(fleet):
    fleet.changed("fleet", UPGRADE, plan_out="plans")
    assert upgraded(fleet) == set()
    fleet.failed("fleet", UPGRADE, upgrade_version="1.36", approved_plan="plans", saying="not approved")
    assert upgraded(fleet) == set()
    fleet.changed("fleet", UPGRADE, approved_plan="plans", limits={"nodes_removed": 0, "nodes_added": 0})
    assert len(upgraded(fleet)) == 3


@pytest.mark.parametrize(
    ("options", "saying"),
    [
        ({"upgrade_version": ""}, "upgrade_version"),
        ({"upgrade_version": None}, "upgrade_version"),
        ({"upgrade_version": 1.3}, "quotes"),
        ({"upgrade_version": "1.3"}, "quotes"),
        ({"upgrade_version": "1.35"}, "was not found"),
        ({"precheck_only": True}, "only for an upgrade"),
    ],
    ids=str,
)
def test_a_slip_never_applies_the_declarations(cloud, options, saying):
    cloud.refused("fleet", options, clusters=FLEET[:1], saying=saying)
