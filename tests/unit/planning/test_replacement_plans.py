"""The planner of replacements, with no cloud."""

# pylint: disable=dangerous-default-value  # these defaults are only read

from dataclasses import replace
from functools import partial
from unittest.mock import ANY

import pytest

from support.collection import internal
from support.plans import Fate, assert_as_stored, assert_steps, call, changes_of, judged, options_of
from support.pool_records import (
    CONFIGURE,
    CREATE,
    MODIFY,
    V32,
    WEB,
    Pool,
    group,
    ids,
    nodes,
    pool,
    tagged,
)
from support.samples import PASSWORD

replacing = internal("_ack.replacement.plan")
SCALING = {"auto_scaling": {"enable": True, "min_instances": 1, "max_instances": 5}}
AUTO_MODE = SCALING | {"auto_mode": {"enable": True}}
MIRROR = {"node_config": {"containerd_config": {"maxConcurrentDownloads": 5, "limitCore": 9}}}


def holding(count):
    return {"status": {"total_nodes": count}} | group(desired_size=count)


def stand_in(handover="np1:3:0:0", *changes):
    identity = {"nodepool_info": {"nodepool_id": "np2", "name": "web-replacement"}}
    return pool(
        identity, group(instance_types=["ecs.g8.large"]), tagged(**{"cncloud.k8s/replaces": handover}), *changes
    )


BIGGER = {"instance_types": ["ecs.g8.large"]}
CONSENT = {"force": True, "delete_instances": True}


def replacement(overrides, old=WEB, new=None, live=None, consent=CONSENT, batch_size=9, version=V32):
    common = {"cluster": "prod", "name": "web", "wait_timeout": 60, "batch_size": batch_size}
    options = options_of("ack_node_pool_replace", common, consent, overrides=overrides)
    live = nodes(old.node_count if old else 0) if live is None else live
    return partial(judged(replacing.plan_replacement), options, replacing.Observed(old, live, new, version))


BIDS = [{"instance_type": name, "price_limit": "0.5"} for name in ("ecs.g7.large", "ecs.g8.large")]
SPOT = group(spot_strategy="SpotWithPriceLimit", spot_price_limit=BIDS)
LABELLED = {"kubernetes_config": {"labels": [{"key": "team", "value": "web"}]}} | tagged(env="prod", aliyunOwn="x")
MANAGED = {
    "management": {
        "enable": True,
        "auto_repair": True,
        "auto_repair_policy": {"restart_node": True, "approval_required": True, "auto_repair_policy_id": "r-1"},
    }
}
TUNED = {"node_components": [{"name": "kubelet", "version": V32, "config": {"custom_config": {"a": 1}}}, {"name": "b"}]}
PASSWORDED = group(key_pair="", login_password="******")
CORDONED = {"kubernetes_config": {"unschedulable": True}}
REPLACEMENTS = {
    "in batches": replacement(BIGGER, batch_size=2),
    "keep the machines": replacement(BIGGER, pool(holding(1)), consent=CONSENT | {"delete_instances": False}),
    "subscription machines": replacement(BIGGER, pool(holding(1)), live=nodes(1, instance_charge_type="PrePaid")),
    "an empty pool needs no consent": replacement(BIGGER, pool(holding(0)), consent={}),
    "a pool that counts no nodes, and lists one": replacement(BIGGER, pool(holding(0)), live=nodes(1), consent={}),
    "more nodes than are listed": replacement(BIGGER, live=nodes(2)),
    "to another password": replacement({"login_password": PASSWORD, "image_id": "img-2"}, pool(PASSWORDED, holding(0))),
    "resume with a password": replacement({"login_password": PASSWORD}, None, stand_in("np1:3:0:0", PASSWORDED)),
    "without force": replacement(BIGGER, consent={"delete_instances": True}),
    "without a word on the machines": replacement(BIGGER, consent={"force": True}),
    "an unknown number of nodes": replacement(BIGGER, pool({"status": {"total_nodes": None}})),
    "nothing to replace": replacement(
        {"instance_types": ["ecs.g7.large"], "image_id": "img-1", "cpu_policy": "none"},
        pool({"kubernetes_config": {"cpu_policy": "none"}}),
    ),
    "nodes that do not say what they are": replacement(
        {"instance_types": ["ecs.g7.large"], "image_id": "img-1"}, live=nodes(instance_type=None, image_id=None)
    ),
    "a setting that has no effect": replacement({"system_disk_provisioned_iops": 100, "period": 1}),
    "nodes of the earlier type": replacement(
        {"instance_types": ["ecs.g7.large"]}, pool(holding(1)), live=nodes(1, instance_type="ecs.g6.large")
    ),
    "nodes of the earlier image": replacement({"image_id": "img-1"}, pool(holding(1)), live=nodes(1, image_id="img-0")),
    "to a larger size": replacement(BIGGER | {"desired_size": 5}),
    "to a smaller size": replacement(BIGGER | {"desired_size": 2}),
    "a pool that lacks a node": replacement(BIGGER, pool(group(desired_size=4))),
    "autoscaled": replacement(BIGGER, pool(SCALING)),
    "autoscaled, to lower limits": replacement(BIGGER | {"auto_scaling": {"max_instances": 2}}, pool(SCALING)),
    "autoscaled, to a fixed size": replacement({"auto_scaling": {"enable": False}, "desired_size": 3}, pool(SCALING)),
    "to autoscaling": replacement(SCALING),
    "a size for an autoscaled pool": replacement(BIGGER | {"desired_size": 2}, pool(SCALING)),
    "in auto mode": replacement(BIGGER, pool(AUTO_MODE, holding(0))),
    "to auto mode": replacement(AUTO_MODE, pool(holding(0))),
    "to auto mode without a limit": replacement({"auto_mode": {"enable": True}}),
    "with a password": replacement(BIGGER, pool(PASSWORDED)),
    "from a password to a key": replacement({"key_pair": "new"}, pool(PASSWORDED, holding(0))),
    "cordoned": replacement(BIGGER, pool(CORDONED)),
    "still cordoned, on a version that ignores it": replacement(
        BIGGER | {"unschedulable": True}, pool(CORDONED, holding(0)), version="1.34.1-aliyun.1"
    ),
    "bids for types that stay": replacement(BIGGER, pool(SPOT, holding(0))),
    "own bids": replacement(BIGGER | {"spot_price_limit": [BIDS[1] | {"price_limit": "0.9"}]}, pool(SPOT, holding(0))),
    "an image type in place of an image": replacement({"image_type": "AliyunLinux3"}, pool(holding(0))),
    "labels and tags": replacement(
        {"labels": {"a": "b"}, "tags": {"c": "d"}, "purge_tags": False}, pool(LABELLED, holding(0))
    ),
    "part of a block": replacement(
        {"management": {"auto_repair_policy": {"restart_node": False}}}, pool(MANAGED, holding(0))
    ),
    "one that ACK upgrades": replacement(BIGGER, pool({"management": {"enable": True, "auto_upgrade": True}})),
    "to a managed pool": replacement({"management": {"enable": True, "auto_repair": True}}, pool(holding(0))),
    "settings of components": replacement(BIGGER, pool(TUNED, MIRROR, holding(0))),
    "another setting of containerd": replacement({"containerd_config": {"limit_core": 1}}, pool(MIRROR, holding(0))),
    "resume": replacement(BIGGER, new=stand_in()),
    "resume half drained": replacement(BIGGER, pool(holding(1)), stand_in("np1:3:1:5", SCALING)),
    "resume when the old pool grew": replacement(BIGGER, pool(holding(4)), stand_in()),
    "resume when its limits changed": replacement(BIGGER, pool(SCALING), stand_in("np1:3:0:4", SCALING)),
    "resume in auto mode": replacement(BIGGER, pool(AUTO_MODE, holding(0)), stand_in("np1:3:2:4", AUTO_MODE)),
    "resume with a new pool that is too large": replacement(BIGGER, None, stand_in("np1:3:0:0", holding(5))),
    "resume without containerd's settings": replacement(BIGGER, pool(MIRROR, holding(0)), stand_in()),
    "resume with them": replacement(
        BIGGER | {"containerd_config": {"limit_core": 9}}, None, stand_in("np1:3:0:0", MIRROR)
    ),
    "only the name is left": replacement(BIGGER, None, stand_in()),
    "resume with other overrides": replacement(
        {"instance_types": ["ecs.g9.large"], "image_id": "img-2"}, new=stand_in()
    ),
    "the name was taken again": replacement(BIGGER, new=stand_in("np0:3:0:0")),
    "a stranger has the new name": replacement(BIGGER, new=stand_in("")),
}


@pytest.mark.parametrize("story", REPLACEMENTS)
def test_the_plan_for_a_replacement(story):
    assert_as_stored("replacements", REPLACEMENTS, story)


REMOVE, DELETE, NEW = "RemoveNodePoolNodes", "DeleteClusterNodepool", "web-replacement"


def unchanged(left, batch, *, draining, size=3):
    """The old pool has just these nodes, and all of the new pool's are Ready."""
    gate = {"of": NEW, "batch": batch, "surge": True, "size": size, "max_unavailable": 0}
    return {"members": {"instance_ids": left, "draining": draining}, "healthy": gate}


def removal(batch, *, release, **parts):
    query = {"instance_ids": batch, "drain_node": True, "release_node": release, "concurrency": True}
    return call(REMOVE, query=query, target=None, **parts)


def copy_in(story):
    return REPLACEMENTS[story]().steps[0].body


def test_a_replacement_drains_the_oldest_first_and_only_while_the_new_pool_is_ready():
    plan = REPLACEMENTS["in batches"]()
    unmarked = {"marker": {"key": "cncloud.k8s/replaces", "value": None}, "settings": {"wanted": {"name": "web"}}}
    assert_steps(
        plan,
        call(CREATE, target=NEW, summary=f"create {NEW} with 3 nodes"),
        removal(ids(0, 1), release=True, before=unchanged(ids(0, 1, 2), ids(0, 1), draining=False)),
        removal(ids(2), release=True, before=unchanged(ids(2), ids(2), draining=True)),
        call(DELETE, query={"force": False}, before=unchanged([], [], draining=True)),
        call(MODIFY, target=NEW, before={"settings": ANY}, after=unmarked),
    )
    lost = (Fate("released", f"i-{number}", f"node-{number}", "drained") for number in range(3))
    assert (plan.fates, plan.force_only) == ((*lost, Fate("added", count=3)), True)
    assert changes_of(plan) == {"id": ("np1", "(a new pool)"), "instance_types": (["ecs.g7.large"], ["ecs.g8.large"])}


def test_a_replacement_keeps_the_machines_that_the_pool_did_not_buy():
    own, bought = nodes(2)
    plan = replacement(BIGGER, pool(holding(2)), live=[own | {"attached": True}, bought])()
    drains = removal(ids(1), release=True), removal(ids(0), release=False)
    assert_steps(plan, call(CREATE), *drains, call(DELETE), call(MODIFY))
    assert plan.retained == REPLACEMENTS["keep the machines"]().retained == ids(0)


@pytest.mark.parametrize(
    ("story", "handover", "added", "removed"),
    [
        ("an empty pool needs no consent", "np1:0:0:0", 0, 0),
        ("more nodes than are listed", "np1:3:0:0", 3, 3),
        ("a pool that lacks a node", "np1:4:0:0", 4, 3),
        ("to a smaller size", "np1:3:0:0", 2, 3),
        ("autoscaled", "np1:3:1:5", 3, 3),
        ("autoscaled, to lower limits", "np1:3:1:5", 2, 3),
        ("autoscaled, to a fixed size", "np1:3:1:5", 3, 3),
        ("to autoscaling", "np1:3:0:0", 3, 3),
        ("in auto mode", "np1:0:1:5", 1, 0),
    ],
)
def test_the_new_pool_is_as_large_as_the_old_within_its_limits_and_notes_that_size(story, handover, added, removed):
    plan = REPLACEMENTS[story]()
    assert Pool(plan.steps[0].body).tags == {"cncloud.k8s/replaces": handover}
    assert (plan.nodes_added, plan.nodes_removed, plan.force_only) == (added, removed, bool(removed))
    assert plan.steps[-2].before[-1].arguments["size"] == added


def test_an_autoscaled_pool_stops_scaling_first_and_its_successor_ends_with_its_limits():
    plan = REPLACEMENTS["autoscaled"]()
    assert_steps(
        plan,
        call(CREATE),
        call(MODIFY, target=None, before=unchanged(ids(0, 1, 2), [], draining=False)),
        call(REMOVE),
        call(DELETE),
        call(MODIFY, target=NEW, before={"settings": ANY, "at_most": {"size": 5}}),
    )
    limits = SCALING["auto_scaling"]
    assert (limits | {"min_instances": 3}).items() <= plan.steps[0].body["auto_scaling"].items()
    assert [plan.steps[index].body["auto_scaling"] for index in (1, -1)] == [limits | {"enable": False}, limits]
    assert "its autoscaler adds meanwhile" in plan.notes[-1]
    assert REPLACEMENTS["autoscaled, to lower limits"]().steps[-1].before[-1].arguments == {"size": 2}


def test_the_copy_has_the_old_settings_but_for_the_overrides():
    made = Pool(copy_in("labels and tags")).settings
    assert (made["labels"], made["key_pair"], made["system_disk_size"]) == ({"a": "b"}, "ops", 40)
    assert made["tags"] == {"env": "prod", "c": "d", "cncloud.k8s/replaces": "np1:0:0:0"}
    assert copy_in("bids for types that stay")["scaling_group"]["spot_price_limit"] == BIDS[1:]
    assert copy_in("own bids")["scaling_group"]["spot_price_limit"] == [BIDS[1] | {"price_limit": "0.9"}]
    assert "image_id" not in copy_in("an image type in place of an image")["scaling_group"]
    policy = copy_in("part of a block")["management"]["auto_repair_policy"]
    assert policy == {"restart_node": False, "approval_required": True}


def test_the_copy_keeps_the_settings_of_components_and_the_versions_of_those_that_do_not_move():
    assert "node_components" not in copy_in("in batches")
    kubelet_settings = {"name": "kubelet", "config": {"custom_config": {"a": 1}}}
    assert copy_in("settings of components")["node_components"] == [kubelet_settings, {"name": "b"}]
    runtime = {"node_components": [{"name": "containerd", "version": "1.6.0"}]}
    assert runtime.items() <= replacement(BIGGER, pool(runtime))().steps[0].body.items()
    assert "node_components" not in replacement({"runtime_version": "1.7.0"}, pool(runtime))().steps[0].body


def test_the_new_pool_gets_containerds_settings_before_the_old_one_goes():
    plan, note = REPLACEMENTS["another setting of containerd"](), call(MODIFY, target=NEW)
    config = call(CONFIGURE, target=NEW, landed={"settings": ANY})
    assert_steps(plan, call(CREATE), note, config, note, call(DELETE), call(MODIFY))
    assert plan.steps[2].body["containerd_config"] == {"maxConcurrentDownloads": 5, "limitCore": 1}


def test_a_rerun_goes_on_where_the_replacement_stopped():
    rest = call(REMOVE), call(DELETE), call(MODIFY, target=NEW)
    assert_steps(REPLACEMENTS["resume"](), *rest)
    assert_steps(REPLACEMENTS["only the name is left"](), rest[-1])
    assert_steps(REPLACEMENTS["resume with them"](), rest[-1])
    assert changes_of(REPLACEMENTS["only the name is left"]()) == {"id": (None, "np2")}
    plan = REPLACEMENTS["resume when the old pool grew"]()
    noted = {"marker": {"key": "cncloud.k8s/replaces", "value": "np1:4:0:0"}}
    grown = {"scaling_group": {"desired_size": 4}}
    assert_steps(plan, call(MODIFY, target=NEW, landed=noted), call(MODIFY, target=NEW, body=grown), *rest)
    assert (plan.nodes_added, {step.target.id for step in plan.steps if step.target}) == (1, {"np2"})


@pytest.mark.parametrize(
    ("story", "limits"),
    [("resume half drained", (1, 5)), ("resume when its limits changed", (1, 5)), ("resume in auto mode", (2, 4))],
)
def test_a_rerun_takes_the_old_pools_limits_unless_the_replacement_has_changed_them(story, limits):
    final = REPLACEMENTS[story]().steps[-1].body["auto_scaling"]
    assert (final["min_instances"], final["max_instances"]) == limits


@pytest.mark.parametrize(
    ("change", "named"),
    [({"system_disk_size": 40}, []), ({"system_disk_size": 500}, ["system_disk_size"]), ({"period": 3}, ["period"])],
)
def test_an_approval_does_not_cover_a_new_pool_that_has_become_dearer(change, named):
    made_of = replacement(BIGGER, new=stand_in("np1:3:0:0", group(**change)))().made_of
    assert [name for name, differs in made_of.items() if differs] == [f"successor's {name}" for name in named]


def test_a_pool_that_has_the_overrides_is_replaced_only_if_its_nodes_lack_them():
    plan = REPLACEMENTS["nothing to replace"]()
    assert (plan.steps, plan.unverified) == ((), ("cpu_policy",))
    assert "the pool has this cpu_policy" in plan.notes[0]
    options, seen = replacement({"image_id": "img-1", "zone_ids": ["a"], "vswitch_ids": ["vsw-1"]}).args
    plan = judged(replacing.plan_replacement)(options, replace(seen, stale=["image_id"]))
    assert plan.nodes_removed == 3
    assert plan.notes[0].startswith("zone_ids is not sent")
    assert plan.notes[1:] == ("its nodes were made with another image_id.",)


@pytest.mark.parametrize(
    ("story", "words"),
    [
        ("still cordoned, on a version that ignores it", "from Kubernetes 1.34 on"),
        ("to a managed pool", "To forbid reboots"),
        ("one that ACK upgrades", "ACK does not report"),
    ],
)
def test_a_replacement_tells_of_what_may_surprise(story, words):
    assert words in " ".join(REPLACEMENTS[story]().notes)


def test_the_copy_keeps_its_bids_while_the_types_stay():
    body = replacement({"image_id": "img-2"}, pool(SPOT))().steps[0].body
    assert body["scaling_group"]["spot_price_limit"] == BIDS


def test_a_new_pool_in_auto_mode_gets_no_settings_for_containerd():
    plan = replacement(AUTO_MODE, pool(MIRROR, holding(0)))()
    assert_steps(plan, call(CREATE), call(DELETE), call(MODIFY))


def test_containerds_settings_are_sent_again_at_the_declared_pace_if_that_was_cut_off():
    notes = tagged(**{"cncloud.k8s/replaces": "np1:3:0:0", "cncloud.k8s/configuring": "containerd_config:0"})
    plan = replacement(BIGGER | {"rolling_policy": {"max_parallelism": 3}}, None, stand_in("", MIRROR, notes))()
    assert_steps(plan, call(MODIFY), call(CONFIGURE, landed={"busy": {}}), call(MODIFY), call(MODIFY))
    assert plan.steps[1].body["rolling_policy"] == {"max_parallelism": 3}
    assert Pool(plan.steps[-1].body).tags == {}


def test_the_wording_of_a_whole_plan():
    title = "autoscaled"
    assert_as_stored("whole_replacements", {title: REPLACEMENTS[title]}, title, whole=True)
