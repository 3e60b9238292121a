"""The planner of a node pool, with no cloud."""

from unittest.mock import ANY

import pytest

from support.collection import internal
from support.plans import Fate, assert_as_stored, assert_steps, call, changes_of, effects_of, judged, options_of
from support.samples import GENERAL, MACHINES, PASSWORD

planner, rules, Pool = internal("_ack.pool.plan"), internal("_ack.pool.rules"), internal("_ack.pool.model").Pool

SCALED = {"enable": True, "min_instances": 2, "max_instances": 5}
MANAGED = {"enable": True, "auto_upgrade": True}
KUBELET = {"kubelet_configuration": {"maxPods": 64}}
AUTO = {"auto_mode": {"enable": True}, "auto_scaling": SCALED}


def live(total=3, size=3, *, state="active", failed=0, healthy=None, machines=None, **blocks):
    status = {"state": state, "total_nodes": total, "failed_nodes": failed, "healthy_nodes": healthy}
    group = {"instance_types": ["ecs.a"], "desired_size": size} | (machines or {})
    info = {"nodepool_id": "np1", "name": "general"}
    return Pool({"nodepool_info": info, "status": status, "scaling_group": group, **blocks})


def scaled(total=3, size=None, **more):
    return live(total, size, auto_scaling=SCALED, **more)


def nodes(count, charge="PostPaid"):
    usual = {"name": None, "instance_charge_type": charge, "ready": True}
    return [{"instance_id": f"i-{number}", **usual} for number in range(count)]


def story(pool, *declarations, members=None, version="1.32.1", **options):
    wanted = options_of("ack_node_pool", GENERAL, *declarations, **options)
    members = nodes(pool.node_count if pool else 0) if members is None else members
    return lambda: judged(planner.plan_pool)(rules.normalize(wanted), pool, members, version)


STORIES = {
    "create": story(None, MACHINES, desired_size=2, wait=False, wait_timeout=60),
    "create with an initial size": story(None, MACHINES, initial_size=2),
    "create an autoscaled pool": story(None, MACHINES, auto_scaling=SCALED),
    "create in a cluster that is yet to come": story(None, instance_types="ecs.a"),
    "create with what has no effect": story(None, MACHINES, zone_ids="a", instance_charge_type="PostPaid", period=3),
    "create a subscription": story(None, MACHINES, instance_charge_type="PrePaid", period=3),
    "create with fallback disks": story(None, MACHINES, system_disk_categories=["cloud_auto", "cloud_essd"]),
    "create with node settings": story(
        None,
        MACHINES,
        kubelet_configuration={"max_pods": 64},
        containerd_config={"limit_core": 0},
        rolling_policy={"max_parallelism": 4},
    ),
    "create a managed pool": story(None, MACHINES, management=MANAGED),
    "create in auto mode": story(None, auto_mode={"enabled": True}, auto_scaling={"max_instances": 9}),
    "choose what auto mode chooses": story(
        None, auto_mode={"enabled": True}, initial_size=1, auto_scaling={"max_instances": 9, "type": "gpu"}
    ),
    "give no types": story(None),
    "give an ID that is no pool's": story(None, MACHINES, id="np9"),
    "nothing to change": story(live(healthy=3), desired_size=3, instance_types="ecs.a", initial_size=None),
    "an initial size is left alone": story(live(), initial_size=1),
    "unhealthy nodes": story(live(healthy=2)),
    "fewer nodes than its size": story(live(total=1, healthy=1)),
    "more nodes than its size, one unhealthy": story(live(total=4, healthy=3)),
    "unhealthy while it scales": story(live(state="scaling", healthy=1), desired_size=3),
    "doubts hang on the cluster's version": story(live(0, 0), unschedulable=True, version="1.34.1"),
    "rename": story(live(), id="np1", name="web"),
    "grow": story(live(), desired_size=5),
    "grow a pool that is not counted": story(live(total=None), desired_size=5),
    "shrink by one": story(live(), desired_size=2, members=nodes(3)),
    "shrink a subscription": story(live(), desired_size=1, members=nodes(3, "PrePaid")),
    "shrink to nothing": story(live(), desired_size=0, instance_types="ecs.b", members=nodes(2)),
    "stop every machine": story(live(machines={"scaling_policy": "recycle"}), desired_size=0, members=nodes(3)),
    "shrink and stop": story(live(), desired_size=2, scaling_policy="recycle", members=nodes(3)),
    "ask again for nodes that failed": story(live(failed=1), desired_size=3),
    "a size that cannot be checked": story(live(total=None), desired_size=3),
    "ask the autoscaler again": story(scaled(total=1), auto_scaling={"min_instances": 2}),
    "an autoscaler at its minimum": story(scaled(total=2), auto_scaling={"min_instances": 2}),
    "an empty pool whose minimum is not declared": story(scaled(total=0), auto_scaling={"max_instances": 5}),
    "an autoscaler that is still at work": story(scaled(total=1, state="scaling"), auto_scaling={"min_instances": 2}),
    "raise the minimum": story(scaled(), auto_scaling={"min_instances": 4}),
    "lower the maximum": story(scaled(), auto_scaling={"max_instances": 2}, members=nodes(3)),
    "scale to nothing": story(scaled(), auto_scaling={"min_instances": 0, "max_instances": 0}, members=nodes(3)),
    "turn autoscaling on": story(live(0, 0), auto_scaling={"enable": True, "max_instances": 5}),
    "turn autoscaling off": story(scaled(), auto_scaling={"enable": False}),
    "turn it off over a stale size": story(scaled(size=1), auto_scaling={"enable": False}),
    "turn it off over the right size": story(scaled(size=3), auto_scaling={"enable": False}),
    "turn it off uncounted": story(scaled(total=None, size=1), auto_scaling={"enable": False}),
    "turn it off at the size that it holds": story(scaled(size=3), auto_scaling={"enable": False}, desired_size=3),
    "turn it off at another size": story(scaled(size=1), auto_scaling={"enable": False}, desired_size=4),
    "label an autoscaled pool with a stale size": story(scaled(total=1, size=4), labels={"a": "b"}),
    "a size while it is autoscaled": story(scaled(), desired_size=3),
    "change the template": story(live(), instance_types="ecs.b", key_pair="ops"),
    "change the template of an empty pool": story(live(0, 0), instance_types="ecs.b", update_nodes=True),
    "label new nodes": story(live(), labels={"a": "b"}, update_nodes=False),
    "label all nodes": story(live(), labels={"a": "b"}, update_nodes=True),
    "change what is fixed": story(live(), login_as_non_root=True, type="lingjun"),
    "turn auto mode on": story(live(), auto_mode={"enabled": True}),
    "label a pool that is not counted": story(live(total=None), labels={"a": "b"}),
    "switch to a subscription": story(live(0, 0, machines={"period": 2}), instance_charge_type="PrePaid"),
    "a password is not compared": story(live(), login_password=PASSWORD),
    "a password beside a key": story(live(machines={"key_pair": "ops"}), login_password=PASSWORD),
    "switch to a password": story(
        live(machines={"key_pair": "ops"}), login_password=PASSWORD, update_password="always"
    ),
    "pin what ACK upgrades": story(live(0, 0, management=MANAGED), image_id="m-1", key_pair="ops"),
    "pin what ACK does not upgrade": story(live(0, 0, management={"enable": True}), image_id="m-1"),
    "pin it without management": story(live(0, 0, management={"auto_upgrade": True}), image_id="m-1"),
    "turn management on": story(live(), labels={"a": "b"}, management={"enable": True, "auto_repair": False}),
    "turn management off": story(live(management=MANAGED), management={"enable": False}),
    "allow reboots for fixes": story(
        live(management={"enable": True, "auto_vul_fix_policy": {"restart_node": False}}),
        management={"auto_vul_fix_policy": {"restart_node": True}},
    ),
    "change management with one flag stated": story(
        live(management=MANAGED), management={"auto_vul_fix": False, "auto_upgrade_policy": {"auto_upgrade_os": True}}
    ),
    "send management again": story(live(management={"enable": True}), management={"enable": True}, resend="management"),
    "configure the kubelet": story(live(healthy=1, node_config=KUBELET), kubelet_configuration={"read_only_port": 0}),
    "grow and configure": story(
        live(), desired_size=4, os_config={"hugepage": {"khugepaged_defrag": 0}}, version="1.28"
    ),
    "configure again": story(
        live(node_config=KUBELET), kubelet_configuration={"max_pods": 64}, resend="kubelet_configuration"
    ),
    "configure again what differs anyway": story(
        live(node_config=KUBELET), kubelet_configuration={"max_pods": 32}, resend="kubelet_configuration"
    ),
    "a kubelet that would not start": story(
        live(node_config={"kubelet_configuration": {"imageGCLowThresholdPercent": 80}}),
        kubelet_configuration={"image_gc_high_threshold_percent": 80},
    ),
    "change a pool in auto mode": story(live(size=None, **AUTO), auto_scaling={"max_instances": 9}, key_pair="ops"),
    "delete what is gone": story(None, state="absent"),
    "delete what is going": story(live(state="deleting"), state="absent"),
    "delete an empty pool": story(live(0, 0), state="absent"),
    "delete without consent": story(live(), state="absent"),
    "delete what only the nodes show": story(live(0, 0), state="absent", members=nodes(1)),
    "delete what is not counted": story(live(total=None), state="absent"),
    "delete it by force": story(live(total=None), state="absent", force=True, wait=False),
    "delete a subscription": story(live(), state="absent", force=True, members=nodes(2, "PrePaid")),
    "delete under another name": story(live(), state="absent", id="np1", name="web", force=True),
    "delete an autoscaled pool": story(scaled(size=1), state="absent", force=True),
    "delete a failed autoscaled pool": story(scaled(state="failed"), state="absent", force=True),
    "delete a pool in auto mode": story(live(size=None, **AUTO), state="absent", force=True),
}


@pytest.mark.parametrize("title", STORIES)
def test_the_plan_for_a_pool(title):
    assert_as_stored("pools", STORIES, title)


def test_a_pool_that_is_named_only_by_id_is_called_so():
    assert str(planner.target_of({"id": "np9"}, None)) == "node pool np9"


def test_a_pool_that_goes_has_no_nodes_left():
    assert internal("_ack.pool.size_plan").planned_size({"state": "absent"}, live()) == 0


@pytest.mark.parametrize("pool", [scaled(size=1), live(size=None, **AUTO)])
def test_the_steps_of_a_replacement_keep_their_conditions_and_target(pool):
    deleting = internal("_ack.pool.deletion_plan")
    assert deleting.autoscaling_off(pool, (planner.EXISTS,)).before[0] == planner.EXISTS
    assert deleting.deletion(force=False, before=(planner.EXISTS,)).before == (planner.EXISTS,)
    assert planner.creation({}, {}, pool.target).target == pool.target


MODIFY, CONFIGURE, REMOVE = "ModifyClusterNodePool", "ModifyNodePoolNodeConfig", "RemoveNodePoolNodes"
EVICTING = {"taints": [{"key": "gpu", "value": "1", "effect": "NoExecute"}]}


def ids(*numbers):
    return {"instance_ids": [f"i-{number}" for number in numbers]}


def members(*numbers):
    return {"members": ids(*numbers) | {"draining": False}}


def removal(*numbers, release=True, **parts):
    return call(
        REMOVE, query=ids(*numbers) | {"drain_node": True, "release_node": release, "concurrency": True}, **parts
    )


def healthy(size, batch, max_unavailable=1):
    budget = {"size": size, "max_unavailable": max_unavailable, "surge": False}
    return {"healthy": {"of": "general", "batch": ids(*batch)["instance_ids"], **budget}}


def ready(size, *spared):
    return {"ready": {"size": size, "instance_ids": [], "spared": ids(*spared)["instance_ids"]}}


def noting(*options):
    return call(MODIFY, body={"configuring": list(options)})


def test_a_new_pool_shows_its_declaration_and_waits_for_its_nodes():
    plan = STORIES["create"]()
    assert (MACHINES | {"name": "general", "desired_size": 2}).items() <= plan.after.items()
    after = {"settings": ANY, "size": {"size": 2}, **ready(2)}
    assert_steps(plan, call("CreateClusterNodePool", landed={"exists": {}}, after=after))
    after = {"settings": ANY, "minimum": {"size": 2}, **ready(2)}
    assert_steps(STORIES["create an autoscaled pool"](), call("CreateClusterNodePool", after=after))


@pytest.mark.parametrize("title", [title for title in STORIES if title.startswith("create ")])
def test_a_new_pools_request_holds_what_is_read_back(title):
    step = STORIES[title]().steps[0]
    declared, made = step.after[0].arguments["wanted"], Pool(step.body).settings
    assert declared["name"] == "general"
    assert not internal("_core.schema.compare").unapplied(planner.POOL_FIELDS, declared, made)


def test_containerd_is_configured_once_the_pool_is_there_and_noted_if_it_has_nodes():
    config = {"containerd_config": {"limit_core": 0}}
    applied = {"settings": {"wanted": config}}
    plan = STORIES["create with node settings"]()
    assert_steps(
        plan, call("CreateClusterNodePool"), call(CONFIGURE, landed=applied, after=applied | {"recovered": {}})
    )
    assert plan.steps[1].body["rolling_policy"] == {"max_parallelism": 4}
    assert (changes_of(plan)["containerd_config"], list(effects_of(plan))) == ((None, {"limit_core": 0}), list(config))
    plan = story(None, MACHINES, config, desired_size=1)()
    assert_steps(plan, call("CreateClusterNodePool"), noting("containerd_config"), call(CONFIGURE), noting())


def test_kubelets_are_restarted_one_at_a_time_between_two_notes():
    body = {"kubelet_config": {"maxPods": 32}, "rolling_policy": {"max_parallelism": 1}}
    notes = noting("kubelet_configuration"), noting()
    plan = STORIES["configure again what differs anyway"]()
    assert_steps(plan, notes[0], call(CONFIGURE, body=body, landed={"settings": ANY}), notes[1])
    plan = STORIES["configure again"]()
    assert_steps(plan, notes[0], call(CONFIGURE, landed={"busy": {}}), notes[1])
    assert changes_of(plan) == {"resend.kubelet_configuration": (None, "(sent again)")}
    assert list(effects_of(plan)) == ["resend.kubelet_configuration"]


@pytest.mark.parametrize(
    ("title", "added"),
    [
        *(("create", 2), ("create with an initial size", 2), ("create an autoscaled pool", 2), ("grow", 2)),
        *(("grow a pool that is not counted", 2), ("raise the minimum", 1), ("ask the autoscaler again", 1)),
        *(("turn autoscaling on", 0), ("turn it off at another size", 1), ("create a subscription", 0), ("rename", 0)),
    ],
)
def test_the_plan_counts_the_nodes_that_are_bought(title, added):
    assert STORIES[title]().nodes_added == added


def test_growth_judges_only_the_new_nodes_and_stops_if_the_pool_has_outgrown_it():
    after = {"settings": ANY, "size": {"size": 5}, **ready(2, 0, 1, 2)}
    body = {"scaling_group": {"desired_size": 5}}
    assert_steps(STORIES["grow"](), call(MODIFY, body=body, before={"at_most": {"size": 5}}, after=after))


@pytest.mark.parametrize(
    ("plan", "binds"),
    [
        *((STORIES["grow"], True), (STORIES["turn autoscaling on"], True), (STORIES["rename"], False)),
        (story(scaled(), auto_scaling={"max_instances": 6}), True),
        (story(scaled(), auto_scaling={"max_instances": 4}), False),
        (story(scaled(), labels={"a": "b"}), False),
    ],
)
def test_an_approval_binds_the_price_where_the_pool_may_grow(plan, binds):
    made_of = plan().made_of
    assert (made_of.get("instance_types"), "auto_scaling.eip_bandwidth" in made_of) == (
        ["ecs.a"] if binds else None,
        binds,
    )


def test_a_size_that_was_not_reached_is_asked_for_again():
    for plan in (story(live(total=1), desired_size=3)(), STORIES["ask the autoscaler again"]()):
        assert_steps(plan, call(MODIFY, landed={"state": {"states": ["scaling"]}}))
        assert changes_of(plan) == {"node_count": (1, 1 + plan.nodes_added)}


def test_a_shrink_drains_the_newest_one_by_one_and_never_sends_the_lower_size():
    plan = story(live(4, 4), desired_size=2)()
    end = {"released": ids(3, 2), "settings": {"wanted": {"desired_size": 2}}, "size": {"size": 2}}
    assert_steps(
        plan,
        removal(3, before=members(0, 1, 2, 3) | healthy(2, [3]), after={"nodes_gone": ids(3), "release_noted": ids(3)}),
        removal(2, before=members(0, 1, 2) | healthy(2, [2]), after={"nodes_gone": ids(2), **end}),
    )
    assert plan.fates == (Fate("released", "i-2", drain="drained"), Fate("released", "i-3", drain="drained"))
    assert (plan.cause, plan.notes) == ("It has 4 nodes, and desired_size is 2.", ())
    assert "initial_size" in plan.advice


def test_a_shrink_goes_at_the_declared_pace():
    plan = story(live(5, 5), desired_size=3, rolling_policy={"max_parallelism": 2})()
    assert_steps(plan, removal(3, 4, before=members(0, 1, 2, 3, 4) | healthy(3, [4, 3], max_unavailable=2)))


@pytest.mark.parametrize(("zone", "said"), [("a", False), ("", True)])
def test_a_shrink_says_when_it_cannot_balance_the_zones(zone, said):
    pool, placed = live(machines={"vswitch_ids": ["vsw-1", "vsw-2"]}), [each | {"zone": zone} for each in nodes(3)]
    assert any("zones" in note for note in story(pool, desired_size=2, members=placed)().notes) == said


def test_a_maximum_is_held_at_the_pools_size_until_its_nodes_have_gone():
    plan = STORIES["lower the maximum"]()
    assert_steps(
        plan,
        call(MODIFY, before={"at_most": {"size": 3}}),
        removal(2),
        call(MODIFY, before={"at_most": {"size": 2}}, after={"settings": ANY, "released": ids(2)}),
    )
    assert [plan.steps[index].body["auto_scaling"]["max_instances"] for index in (0, 2)] == [3, 2]
    assert "auto_scaling.max_instances is 2" in plan.cause
    assert "raise max_instances" in plan.advice


@pytest.mark.parametrize(
    ("title", "size", "before"),
    [
        ("turn autoscaling off", None, {}),
        ("turn it off over the right size", None, {}),
        ("turn it off uncounted", None, {}),
        ("turn it off over a stale size", 3, {"count": {"size": 3}}),
        ("turn it off at the size that it holds", 3, {"at_most": {"size": 3}}),
        ("turn it off at another size", 4, {"at_most": {"size": 4}}),
    ],
)
def test_no_stale_size_comes_back_when_autoscaling_is_turned_off(title, size, before):
    plan = STORIES[title]()
    assert_steps(plan, call(MODIFY, before=before, landed={"settings": ANY}))
    assert plan.steps[0].body.get("scaling_group", {}).get("desired_size") == size


def test_labels_reach_the_running_nodes_unless_that_is_turned_off():
    plan = story(live(), labels={"a": "b"}, key_pair="ops")()
    assert_steps(plan, call(MODIFY, after={"settings": ANY, "labelled": {"labels": {"a": "b"}}}))
    assert (plan.steps[0].body["update_nodes"], list(effects_of(plan)), plan.fates) == (True, ["labels"], ())
    plan = STORIES["label new nodes"]()
    assert_steps(plan, call(MODIFY, after={"settings": ANY}))
    assert (plan.steps[0].body["update_nodes"], effects_of(plan)) == (False, {})
    assert plan.details == {"existing_nodes_keep": ["labels"]}
    assert "update_nodes" not in STORIES["rename"]().steps[0].body


def test_a_noexecute_taint_evicts_from_every_node_that_stays_listed_or_not():
    named = [nodes(1)[0] | {"name": "node-0"}]
    plan = story(live(), EVICTING, members=named, update_nodes=True)()
    assert plan.fates == (Fate("evicted", "i-0", "node-0"), Fate("evicted", count=2))
    assert (plan.unverified, STORIES["label all nodes"]().unverified) == (("update_nodes",), ())
    assert "NoExecute taint gpu" in plan.cause
    assert "update_nodes: false" in plan.advice
    fates = story(live(), EVICTING, desired_size=2)().fates
    assert {fate.machine: fate.kind for fate in fates} == {"i-0": "evicted", "i-1": "evicted", "i-2": "released"}
    assert story(live(), EVICTING, update_nodes=False)().fates == ()


@pytest.mark.parametrize(
    ("title", "words", "said"),
    [
        ("change the template", "existing nodes keep their old", True),
        ("change the template of an empty pool", "existing nodes", False),
        ("doubts hang on the cluster's version", "from Kubernetes 1.34 on", True),
        ("pin what ACK upgrades", "ACK upgrades image_id while management.auto_upgrade is on", True),
        ("pin what ACK does not upgrade", "ACK upgrades", False),
        ("pin it without management", "ACK upgrades", False),
        ("turn management on", "set management.auto_vul_fix_policy.restart_node to false", True),
        ("create a managed pool", "auto_repair_policy.restart_node and management.auto_vul_fix_policy", True),
        ("turn management off", "reboots", False),
        ("send management again", "reboots", False),
        ("change management with one flag stated", "auto_upgrade_runtime, so this change may bring back", True),
        ("change management with one flag stated", "auto_upgrade_os", False),
        ("pin what ACK upgrades", "does not report", False),
    ],
)
def test_the_plan_tells_of_what_may_surprise(title, words, said):
    assert (words in " ".join(STORIES[title]().notes)) == said


def test_leave_to_reboot_is_an_effect_of_the_change():
    assert list(effects_of(STORIES["allow reboots for fixes"]()).values()) == [
        "lets ACK reboot nodes to fix vulnerabilities"
    ]


def test_a_password_displaces_the_key_and_leaves_no_trace_to_look_for():
    plan, body = STORIES["switch to a password"](), {"scaling_group": {"login_password": PASSWORD, "key_pair": ""}}
    assert_steps(plan, call(MODIFY, body=body, landed={}))
    assert changes_of(plan) == {"login_password": ("(hidden)", "(set again)")}


def test_patterns_displace_the_types():
    plan = story(live(), instance_patterns=[{"cores": 4}])()
    assert plan.steps[0].body["scaling_group"]["instance_types"] == []
    assert changes_of(plan)["instance_types"] == (["ecs.a"], [])


def deletion(force, **parts):
    return call("DeleteClusterNodepool", query={"force": force}, **parts)


def test_a_deletion_first_takes_out_the_machines_that_the_pool_did_not_buy():
    first, own, last = nodes(3)
    plan = story(live(), state="absent", force=True, members=[first, own | {"attached": True}, last])()
    assert_steps(
        plan,
        removal(1, release=False, before=members(0, 1, 2)),
        deletion(True, before=members(0, 2), after={"gone": {}, "released": ids(0, 2)}),
    )
    assert plan.fates[1] == Fate("removed", "i-1", drain="drained", note="the pool did not buy it")
    assert (plan.before, plan.cause) == ({"id": "np1", "name": "general", "node_count": 3}, "It has 3 nodes.")


def test_a_pool_is_deleted_without_force_only_while_it_is_known_to_be_empty():
    empty, uncounted = STORIES["delete an empty pool"](), STORIES["delete what is not counted"]()
    landed = {"gone": {}, "state": {"states": ["deleting", "removing"]}}
    assert_steps(empty, deletion(False, summary="delete it", before={"at_most": {"size": 0}}, landed=landed))
    assert_steps(uncounted, deletion(True, summary="drain its nodes and delete it", before={}))
    assert (empty.force_only, uncounted.force_only) == (False, True)
    assert "does not say how many" in uncounted.cause


def test_a_pool_is_kept_from_refilling_itself_while_it_is_deleted():
    plan = STORIES["delete an autoscaled pool"]()
    assert_steps(plan, call(MODIFY, before={"count": {"size": 3}}), deletion(True))
    assert plan.steps[0].body["auto_scaling"] == SCALED | {"enable": False}
    assert "stays off" in plan.steps[0].leaves
    plan = STORIES["delete a pool in auto mode"]()
    assert plan.steps[0].body == {"auto_scaling": SCALED | {"min_instances": 0}}
    assert "stays so" in plan.steps[0].leaves
    assert_steps(STORIES["delete a failed autoscaled pool"](), deletion(True))
    assert_steps(STORIES["delete without consent"](), deletion(True))


def test_a_pool_that_is_not_counted_gets_no_lower_limit():
    with pytest.raises(planner.Refused, match="does not say how many nodes it has, so a limit of 4 may remove some"):
        story(scaled(total=None), auto_scaling={"max_instances": 4})()
    assert_steps(story(scaled(total=None), auto_scaling={"min_instances": 3})(), call(MODIFY))


def test_a_shrink_that_names_no_machine_of_its_own_says_which_are_in_the_way():
    with pytest.raises(planner.Refused, match=r"did not buy leave only when named: i-0, i-1, i-2\. If it did buy"):
        story(live(), desired_size=2, members=[each | {"attached": True} for each in nodes(3)])()


def test_other_changes_go_before_a_shrink_and_hold_the_size():
    plan = story(live(), desired_size=2, key_pair="ops")()
    held = call(MODIFY, body={"scaling_group": {"key_pair": "ops"}}, after={"settings": ANY})
    assert_steps(plan, held, removal(2))
    plan = story(live(size=4), desired_size=2)()
    assert_steps(plan, call(MODIFY, body={"scaling_group": {"desired_size": 3}}), removal(2))
    assert_steps(story(scaled(total=5), auto_scaling={"max_instances": 4})(), removal(4), call(MODIFY))


def test_a_pool_may_start_scaling_from_nothing():
    plan = story(live(0, 0), auto_scaling={"enable": True, "min_instances": 0, "max_instances": 1})()
    assert_steps(plan, call(MODIFY, before={"at_most": {"size": 1}}, after={"settings": ANY}))
    assert (plan.fates, bool(plan.made_of)) == ((), True)


def test_what_is_sent_again_leaves_no_trace_to_look_for():
    assert_steps(STORIES["send management again"](), call(MODIFY, landed={}))
    labelled = live(kubernetes_config={"labels": [{"key": key, "value": "1"} for key in "ab"]})
    plan = story(labelled, labels={"a": "1"}, purge_labels=False, resend="labels")()
    assert_steps(plan, call(MODIFY, landed={}))
    assert Pool(plan.steps[0].body).settings["labels"] == {"a": "1", "b": "1"}


@pytest.mark.parametrize(
    ("pool", "options"),
    [(live(0, 0), {}), (live(), {"wait": False}), (live(machines={"tags": [{"key": f"k{n}"} for n in range(17)]}), {})],
)
def test_a_kubelets_change_is_not_noted_without_nodes_a_wait_or_room_for_the_tag(pool, options):
    assert_steps(story(pool, options, kubelet_configuration={"max_pods": 32})(), call(CONFIGURE))


def test_a_kubelets_change_that_was_cut_off_is_sent_again_and_other_notes_stay():
    tags = [{"key": "cncloud.k8s/configuring", "value": "kubelet_configuration/os_config:0"}]
    plan = story(live(node_config=KUBELET, machines={"tags": tags}), kubelet_configuration={"max_pods": 64})()
    assert_steps(plan, noting("kubelet_configuration", "os_config"), call(CONFIGURE), noting("os_config"))


WORDED = {title: STORIES[title] for title in ["lower the maximum", "configure again"]}


@pytest.mark.parametrize("title", WORDED)
def test_the_wording_of_a_whole_plan(title):
    assert_as_stored("whole_pools", WORDED, title, whole=True)
