"""Upgrading some of a pool's nodes, at a chosen pace, or to another runtime."""

import itertools

import pytest

from support.samples import CLUSTER, GENERAL, POOL

UPGRADE, MODULE = "UpgradeClusterNodepool", "ack_node_pool_upgrade"


def behind(rig):
    """Three nodes, one version behind their control plane. Gives their names."""
    rig.changed("ack_stack", cluster=CLUSTER, node_pools=[POOL | {"desired_size": 3, "tags": {"t": "1"}}])
    rig.changed("ack_cluster", CLUSTER, kubernetes_version="1.35", allow_upgrade=True)
    return [node["node_name"] for node in rig.pool().nodes]


def tags(rig):
    return [tag["key"] for tag in rig.pool().record["scaling_group"]["tags"]]


@pytest.mark.parametrize("shows", [True, False])
@pytest.mark.parametrize(
    "target", [{}, {"runtime_version": "1.7.0"}, {"kubernetes_version": "1.35", "runtime_version": "1.7.0"}]
)
def test_a_canary_node_goes_first_and_the_others_are_not_forgotten(cloud, shows, target):
    cloud.settings.partial_upgrade_shows = shows
    first, second, _third = behind(cloud)
    for name in (first, second):
        result = cloud.converge(MODULE, GENERAL, target, rolling_policy={"node_names": [name]})
        assert result.sent(UPGRADE).body["node_names"] == [name]
    cloud.ok("ack_node_pool", POOL, tags={"t": "1"})
    assert "node_names" not in cloud.converge(MODULE, GENERAL, target).sent(UPGRADE).body
    assert tags(cloud) == ["t"]
    cloud.ok(MODULE, GENERAL, target, rolling_policy={"node_names": [first]})


def test_a_canary_that_is_cut_off_after_any_write_does_not_hide_the_other_nodes(new_rig):
    for writes in itertools.count(1):
        rig = new_rig()
        canary = {"rolling_policy": {"node_names": behind(rig)[:1]}}
        if rig.cut_off(MODULE, GENERAL, canary, after=writes, only_writes=True):
            break
        rig.wait()
        result = rig.converge("ack_cluster_upgrade", cluster="prod", kubernetes_version="1.36")
        assert (result.writes.count(UPGRADE), tags(rig)) == (2, ["t"])
    assert writes > 3


def test_only_the_named_nodes_get_the_image(cloud):
    canary = {"rolling_policy": {"node_names": behind(cloud)[:1]}}
    cloud.converge(MODULE, GENERAL, canary, image_id="m-2", reinstall=True)
    assert [node["image_id"] == "m-2" for node in cloud.pool().nodes] == [True, False, False]


def test_intervals_are_sent_and_waited_out(cloud):
    behind(cloud)
    started = cloud.clock.now()
    result = cloud.converge(MODULE, GENERAL, rolling_policy={"batch_interval": 90, "max_parallelism": 2})
    assert result.sent(UPGRADE).body["rolling_policy"] == {
        "pause_policy": "NotPause",
        "max_parallelism": 2,
        "batch_interval": 90,
    }
    assert (cloud.clock.now() - started > 5400, result.warned) == (True, "")


def test_a_pause_is_announced_and_ends_the_run(cloud):
    behind(cloud)
    cloud.settings.resume_seconds = 3000
    pausing = {"rolling_policy": {"pause_policy": "FirstBatch"}}
    result = cloud.failed(MODULE, GENERAL, pausing, saying="is paused. Resume it with this command")
    assert result.sent(UPGRADE).body["rolling_policy"] == {"pause_policy": "FirstBatch", "max_parallelism": 1}
    assert "pauses after the first batch" in result["plan"]["text"]
    cloud.wait(4000)
    cloud.ok(MODULE, GENERAL, pausing)


def test_another_runtime_needs_consent(prod):
    prod.changed("ack_node_pool", POOL, desired_size=1, runtime="docker", runtime_version="19.03.15")
    target = {"runtime": "containerd", "runtime_version": "1.6.36"}
    prod.refused(MODULE, GENERAL, target, saying="reinstall: true")
    prod.refused(MODULE, GENERAL, runtime="containerd", reinstall=True, saying="give its runtime_version")
    assert prod.converge(MODULE, GENERAL, target, reinstall=True).sent(UPGRADE).body["runtime_type"] == "containerd"
    prod.ok("ack_node_pool", POOL, target)


@pytest.mark.parametrize(
    ("options", "saying"),
    [
        ({"rolling_policy": {"node_names": ["worker-9"]}}, "worker-9 is no node of"),
        ({"rolling_policy": {"node_names": []}}, "has 0 entries"),
        ({"rolling_policy": {"node_names": ""}}, "has 0 entries"),
        ({"rolling_policy": {"node_names": None}}, "has 0 entries"),
        ({"rolling_policy": {"batch_interval": 3}}, "from 5 to 120"),
        ({"rolling_policy": {"max_parallelism": 2}, "max_parallelism": 3}, "disagree"),
    ],
)
def test_a_bad_policy_is_refused(cloud, options, saying):
    behind(cloud)
    cloud.refused(MODULE, GENERAL, options, saying=saying)
