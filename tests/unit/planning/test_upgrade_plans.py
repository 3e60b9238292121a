"""The planner of upgrades, with no cloud."""

from functools import partial
from unittest.mock import ANY

import pytest

from support.collection import internal
from support.plans import Fate, assert_as_stored, assert_steps, call, changes_of, effects_of, judged, options_of
from support.pool_records import (
    MODIFY,
    V31,
    V32,
    V33,
    WEB,
    Cluster,
    group,
    ids,
    nodes,
    pool,
    tagged,
)

upgrading = internal("_ack.upgrade.plan")


def kubelet(version):
    return {"node_components": [{"name": "kubelet", "version": version}]}


def upgrade(live=WEB, control_plane=V33, listed=None, **options):
    wanted = options_of("ack_node_pool_upgrade", {"cluster": "prod", "name": "web", "wait_timeout": 600}, options)
    return partial(
        judged(upgrading.plan_pool_upgrade), wanted, live, control_plane, nodes() if listed is None else listed
    )


def marked(what, value, *changes):
    return pool(tagged(**{f"cncloud.k8s/upgrading-{what}": value}), *changes)


def walk(versions, *pools, **options):
    wanted = options_of("ack_cluster_upgrade", options, cluster="prod", kubernetes_version="1.33", wait_timeout=60)
    cluster = Cluster({"cluster_id": "c1", "name": "prod", "current_version": V32})
    return partial(judged(upgrading.plan_cluster_upgrade), wanted, cluster, versions, [(each, 2, []) for each in pools])


SOME, UNKNOWN = {"node_names": ["node-1"]}, pool({"node_components": []})
DONE_FOR_SOME = internal("_ack.upgrade.rolling").Rolling(1, "", 0, ["node-1"]).done_marker
DOCKER = pool({"kubernetes_config": {"runtime": "docker"}})
UPGRADES = {
    "kubelets": upgrade(max_parallelism=2),
    "kubelets that are current": upgrade(control_plane=V32, kubernetes_version="1.32"),
    "current ones by force": upgrade(control_plane=V32, force=True),
    "beyond the control plane": upgrade(control_plane=V32, kubernetes_version="1.33"),
    "a downgrade": upgrade(control_plane=V31),
    "an unknown version": upgrade(UNKNOWN),
    "an unknown version by force": upgrade(UNKNOWN, force=True),
    "some nodes": upgrade(rolling_policy=SOME),
    "some nodes again": upgrade(marked("kubelet", DONE_FOR_SOME(V33)), rolling_policy=SOME),
    "the other nodes": upgrade(marked("kubelet", DONE_FOR_SOME(V33), kubelet(V33))),
    "a node that is not there": upgrade(rolling_policy={"node_names": ["node-7"]}),
    "with pauses": upgrade(rolling_policy={"pause_policy": "FirstBatch"}),
    "with long intervals": upgrade(rolling_policy={"batch_interval": 5}),
    "an image": upgrade(listed=[*nodes(1), *nodes(1, image_id="img-0")], image_id="img-2", reinstall=True),
    "an image that the pool has already": upgrade(listed=nodes(image_id="img-0"), image_id="img-1", reinstall=True),
    "an image without consent": upgrade(listed=[*nodes(1), *nodes(1, image_id="img-0")], image_id="img-2"),
    "an image that the nodes have": upgrade(
        listed=[*nodes(1, image_id="img-2"), *nodes(1, image_id=None)], image_id="img-2"
    ),
    "an image that all have": upgrade(image_id="img-1"),
    "a runtime version": upgrade(pool({"kubernetes_config": {"runtime": ""}}), runtime_version="1.7.0"),
    "a runtime version on some nodes": upgrade(runtime_version="1.7.0", rolling_policy=SOME),
    "a runtime that is current": upgrade(runtime="containerd", runtime_version="1.6.0"),
    "a runtime by its name alone": upgrade(runtime="containerd"),
    "a current runtime by force": upgrade(runtime="containerd", force=True),
    "a runtime upgrade that was cut off": upgrade(marked("runtime", "1.6.0"), runtime_version="1.6.0"),
    "a runtime that some nodes have": upgrade(
        marked("runtime", DONE_FOR_SOME("1.6.0")), runtime_version="1.6.0", rolling_policy=SOME
    ),
    "another runtime": upgrade(DOCKER, runtime="containerd", runtime_version="1.7.0", reinstall=True),
    "another runtime without consent": upgrade(DOCKER, runtime="containerd", runtime_version="1.7.0"),
    "another runtime without its version": upgrade(DOCKER, runtime="containerd", reinstall=True),
    "everything at once": upgrade(
        marked("kubelet", V33), kubernetes_version="1.33", image_id="img-2", runtime_version="1.7.0", reinstall=True
    ),
    "a walk": walk([V33], WEB),
    "a walk that catches up first": walk([V33], marked("kubelet", V32, kubelet(V31))),
    "a walk with nowhere to go": walk([], WEB, force=True),
    "a walk with unknown versions": walk(
        [V33], UNKNOWN, pool({"node_components": [], "nodepool_info": {"name": "db"}})
    ),
    "such a walk by force": walk([V33], UNKNOWN, force=True),
}


@pytest.mark.parametrize("story", UPGRADES)
def test_the_plan_for_an_upgrade(story):
    assert_as_stored("upgrades", UPGRADES, story)


def upgrading_call(body, **parts):
    pace = {"rolling_policy": {"pause_policy": "NotPause", "max_parallelism": 1}}
    return call("UpgradeClusterNodepool", body=pace | body, **parts)


def marking(what, value):
    return call(MODIFY, after={"marker": {"key": f"cncloud.k8s/upgrading-{what}", "value": value}, "settings": ANY})


PRECHECK = call("RunClusterCheck", body={"type": "NodePoolUpgrade", "target": "np1"})
IN_PLACE, ALL_READY = {"use_replace": False}, {"ready": {"size": None, "instance_ids": [], "spared": []}}


def test_kubelets_are_upgraded_in_place_behind_the_health_gate():
    plan, upgraded = upgrade()(), {"upgraded": {"version": V33, "image_id": None}}
    gate = {"of": "web", "batch": ids(0), "surge": False, "size": 3, "max_unavailable": 1}
    step = upgrading_call(
        IN_PLACE | {"kubernetes_version": V33},
        summary="upgrade its nodes in place, 1 at a time",
        before={"healthy": gate},
        landed={"busy": {}, **upgraded},
        after=upgraded | ALL_READY,
    )
    assert_steps(plan, PRECHECK, step)
    assert (changes_of(plan), plan.fates, plan.force_only) == ({"kubernetes_version": (V32, V33)}, (), False)
    assert "cannot be undone" in effects_of(plan)["kubernetes_version"]
    assert UPGRADES["an unknown version"]().force_only


def test_a_pool_is_marked_while_only_some_of_its_nodes_are_upgraded():
    plan = UPGRADES["some nodes"]()
    after = {
        "upgraded": {"version": None, "image_id": None, **SOME},
        "task_seen": {},
        "ready": {"size": None, "instance_ids": ids(1), "spared": []},
    }
    step = upgrading_call(IN_PLACE | SOME | {"kubernetes_version": V33}, landed={"busy": {}}, after=after)
    assert_steps(plan, PRECHECK, marking("kubelet", V33), step, marking("kubelet", DONE_FOR_SOME(V33)))
    assert plan.unverified == ("kubernetes_version",)
    rest = call("UpgradeClusterNodepool", landed={"busy": {}})
    assert_steps(UPGRADES["the other nodes"](), PRECHECK, rest, marking("kubelet", None))


def test_a_runtime_is_set_on_the_pool_first_which_is_marked_until_its_nodes_have_it():
    plan = UPGRADES["a runtime version"]()
    step = upgrading_call(IN_PLACE | {"runtime_version": "1.7.0", "runtime_type": "containerd"}, landed={"busy": {}})
    assert_steps(plan, PRECHECK, marking("runtime", "1.7.0"), step, marking("runtime", None))
    assert plan.steps[1].body["kubernetes_config"] == {"runtime_version": "1.7.0"}
    assert (changes_of(plan), list(effects_of(plan))) == ({"runtime_version": ("1.6.0", "1.7.0")}, ["runtime_version"])
    assert UPGRADES["a runtime that is current"]().unverified == ("runtime", "runtime_version")
    plan = UPGRADES["another runtime"]()
    assert (changes_of(plan)["runtime"], plan.removed) == (("docker", "containerd"), ids(0, 1, 2))


def test_a_new_image_wipes_only_the_nodes_that_lack_it_and_only_while_they_are_the_same():
    first, second = nodes(2)
    plan = upgrade(listed=[first | {"image_id": "img-2"}, second], image_id="img-2", reinstall=True)("task-7")
    before = {"same_nodes": {"machines": {"i-1": "node-1"}, "whole_pool": False}, "healthy": ANY}
    step = upgrading_call({"image_id": "img-2", "use_replace": True, **SOME}, before=before)
    assert_steps(plan, PRECHECK, call(MODIFY, body=group(image_id="img-2")), step)
    note = "its system disk is replaced"
    assert plan.fates == (Fate("wiped", "i-1", "node-1", "drained", note=note, mark="img-1 task-7"),)
    assert (changes_of(plan), plan.cause) == ({"image_id": ("img-1", "img-2")}, "image_id is img-1, wanted img-2.")
    assert "wiping" in plan.steps[-1].summary


def test_an_image_that_the_nodes_have_is_only_set_on_the_pool():
    plan = UPGRADES["an image that the nodes have"]()
    assert_steps(plan, call(MODIFY, body=group(image_id="img-2")))
    assert (changes_of(plan), plan.fates) == ({"image_id": ("img-1", "img-2")}, ())


def test_pools_catch_up_before_the_control_plane_moves_and_follow_it():
    plans = UPGRADES["a walk that catches up first"]()
    assert [(plan.section, *changes_of(plan)["kubernetes_version"]) for plan in plans] == [
        (("node_pools", "web"), V31, V32),
        (("cluster",), V32, V33),
        (("node_pools", "web"), V32, V33),
    ]
    pace = {"rolling_policy": {"pause_policy": "NotPause", "max_parallelism": 2}}
    assert_steps(plans[-1], PRECHECK, upgrading_call(IN_PLACE | pace | {"kubernetes_version": V33}))
    assert [plan.consents for plan in UPGRADES["such a walk by force"]()] == [("force",)] * 3


def test_all_nodes_are_wiped_in_one_call_that_ignores_warnings_only_on_request():
    plan = upgrade(kubernetes_version="1.33", image_id="img-2", reinstall=True, ignore_warning_check=True)()
    body = {"kubernetes_version": V33, "image_id": "img-2", "use_replace": True, "ignore_warning_check": True}
    same = {"machines": {f"i-{number}": f"node-{number}" for number in range(3)}, "whole_pool": True}
    after = {"upgraded": {"version": V33, "image_id": "img-2"}, **ALL_READY}
    step = upgrading_call(body, before={"same_nodes": same, "healthy": ANY}, after=after)
    assert_steps(plan, PRECHECK, call(MODIFY, body=group(image_id="img-2")), step)
    assert {fate.mark for fate in plan.fates} == {"img-1"}


def test_the_wording_of_a_whole_plan():
    title = "everything at once"
    assert_as_stored("whole_upgrades", {title: UPGRADES[title]}, title, whole=True)
