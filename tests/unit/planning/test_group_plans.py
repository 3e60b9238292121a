"""The planners and rules of a bare-metal group, with no cloud."""

from dataclasses import replace

import pytest

from support.collection import internal
from support.plans import Fate, assert_as_stored, assert_steps, call, changes_of, effects_of, judged, options_of
from support.samples import BUY, BUY_THROUGH_EPC, JOIN, PASSWORD

plans, moves, rules = (internal(f"_kce.group.{name}") for name in ("plan", "moves", "rules"))
Node, Relabel = internal("_kce.node.model").Node, internal("_kube.labels").Relabel

EPC = BUY_THROUGH_EPC
OWN = JOIN | {"instance_ids": ["m-2", "m-1"]}
ABSENT = {"cluster": "demo", "name": "train", "state": "absent"}
OWN_ABSENT = {"cluster": "demo", "instance_ids": ["m-1"], "state": "absent"}
RELEASE, KEEP = {"force": True, "delete_instances": True}, {"force": True, "delete_instances": False}
KUBE = {"kubeconfig": "/etc/kube/demo.yml"}
TAINTS = [{"key": "gpu", "value": "yes", "effect": "NoSchedule"}, {"key": "team", "value": "a", "effect": "NoExecute"}]


def node(number, phase="Running", *, group="train", machine=True):
    """The higher its number, the newer it is."""
    labels = [{"Key": "cncloud.k8s/group", "Value": group}] if group else []
    return Node(
        {
            "KceNodeId": f"n-{number}",
            "InstanceId": f"m-{number}" if machine else "",
            "CreatedTime": f"2026-01-01T00:00:{number:02}Z",
            "Status": {"Phase": phase},
            "AdvancedSetting": {"Labels": labels},
        }
    )


def spare(name, slot, status="Stopped"):
    return {"id": name, "slot": slot, "status": status}


def holding(*members, spares=(), slots=(), former=(), swap=()):
    return moves.Holdings(members, spares, frozenset(slots), frozenset(former), frozenset(swap))


def wanted(*parts, **options):
    return options_of("kce_epc_nodes", {"wait_timeout": 60}, *parts, options)


def chosen(held, *parts, **options):
    def choose():
        found = moves.choose_moves(wanted(*parts, **options), held)
        fields = vars(found) | {"remove": [each.id for each in found.remove]}
        totals = {"bought": found.bought, "added": found.added, "lost": found.lost}
        return {name: value for name, value in (fields | totals).items() if value}

    return choose


def planned(held, *parts, facts=None, **options):
    def plan():
        declared = rules.checked(wanted(*parts, **options))
        known = internal("_kce.group.facts").Facts("cn-beijing-6", "c-1", **(facts or {}))
        return judged(plans.plan_group)(declared, held, moves.choose_moves(declared, held), known)

    return plan


def checked(*parts, **options):
    """The options that the rules drop, if they refuse nothing."""

    def check():
        given = wanted(*parts, **options)
        return sorted(given.keys() - rules.checked(given).keys())

    return check


NOTHING, ONE, TWO = holding(), holding(node(1), slots=[1]), holding(node(2), node(1), slots=[1, 2])
SWAP = holding(node(2), node(1), slots=[1, 2], swap=["n-1"])
SPARES = [spare("s-a", 1, "InstallFailed"), spare("s-b", 3), spare("s-c", 2)]
UNWELL = holding(node(1, "CreateFailed"), node(2, "Error"), node(3, "Creating"), node(5), node(4))

MOVES = {
    "order what is missing": chosen(ONE, BUY, count=3),
    "buy the free places": chosen(holding(node(1), slots=[2]), EPC, count=3),
    "nothing to do": chosen(TWO, EPC, count=2),
    "join the soundest spare with the lowest slot": chosen(holding(spares=SPARES), EPC, count=1),
    "join spares before buying": chosen(holding(spares=SPARES[1:], slots=[2, 3]), EPC, count=3),
    "never rejoin a former member": chosen(holding(spares=SPARES[1:2], slots=[3], former=["s-b"]), EPC, count=1),
    "release unneeded spares": chosen(holding(spares=SPARES), EPC, RELEASE, count=1),
    "spares stay when machines are to be kept": chosen(holding(spares=SPARES), EPC, KEEP, count=1),
    "spares stay without force": chosen(holding(spares=SPARES), EPC, count=1, delete_instances=True),
    "replace a spare": chosen(holding(spares=SPARES[:1], slots=[1], swap=["s-a"]), EPC, KEEP, count=1),
    "failed, ailing and busy nodes go first, then the newest": chosen(UNWELL, BUY, RELEASE, count=1),
    "shrink without any consent": chosen(UNWELL, BUY, count=3),
    "shrink without force": chosen(TWO, BUY, count=1, delete_instances=True),
    "shrink without saying what becomes of the machine": chosen(TWO, BUY, count=1, force=True),
    "swap without force": chosen(SWAP, EPC, count=2, delete_instances=True),
    "swap both, and shrink": chosen(holding(node(2), node(1), swap=["n-1", "n-2"]), EPC, RELEASE, count=1),
    "absent needs no force": chosen(holding(node(2), node(1), spares=SPARES[::-1]), ABSENT, delete_instances=False),
    "absent without saying what becomes of the machines": chosen(TWO, ABSENT),
    "absent with only a spare needs that too": chosen(holding(spares=SPARES[:1]), ABSENT),
    "join the own machine that is missing": chosen(ONE, OWN),
    "remove an own machine": chosen(holding(node(1, group=None)), OWN_ABSENT),
    "remove an own machine of the named group": chosen(ONE, OWN_ABSENT, name="train"),
    "remove a group's machine by its ID": chosen(ONE, OWN_ABSENT),
}

NAMED = {"fixed_names": {"m-1": "train-0123abcd-1"}}
ALL_NAMED = {"fixed_names": {"m-1": "train-0123abcd-2", "s-a": "train-0123abcd-1", "s-b": "train-0123abcd-3"}}
RELABEL = Relabel("10.0.0.1", "m-1", {"labels": {"a": "1"}}, {"labels": {"a": "2"}}, {})
EVICTING = Relabel("10.0.0.1", "m-1", {"taints": []}, {"taints": ["team=a:NoExecute"]}, {})
WITH_SPARES = holding(node(1), spares=SPARES[:2])
PLANS = {
    "nothing to change": planned(TWO, BUY, count=2, facts={"warnings": ["Stock is low."]}),
    "create by an order": planned(NOTHING, BUY, count=2),
    "grow by an order, without waiting": planned(ONE, BUY, count=2, wait=False),
    "order by the month": planned(ONE, BUY, count=2, charge_type="monthly", purchase_time=3),
    "order for one month": planned(ONE, BUY, count=2, charge_type="monthly", purchase_time=1),
    "create through epc": planned(NOTHING, EPC, count=1),
    "buy through epc, without waiting": planned(ONE, EPC, count=2, wait=False),
    "join a spare and buy another": planned(holding(spares=SPARES[1:2], slots=[3]), EPC, count=2),
    "join a spare without waiting": planned(holding(spares=SPARES[1:]), JOIN, name="train", count=1, wait=False),
    "join an own machine": planned(ONE, OWN),
    "wipe and join own machines": planned(NOTHING, JOIN, instance_ids=list("abcdef"), reinstall=True),
    "own machines have joined": planned(TWO, OWN),
    "shrink and release": planned(TWO, BUY, RELEASE, count=1),
    "shrink and keep, without waiting": planned(TWO, BUY, KEEP, count=1, wait=False),
    "drain and shrink": planned(TWO, BUY, KEEP, KUBE, count=1, facts={"pods": [f"ml/job-{n}" for n in range(5)]}),
    "shrink with the drain off": planned(TWO, BUY, KEEP, KUBE, count=1, drain=False),
    "remove nodes that have no machine": planned(
        holding(node(1, machine=False), node(2, machine=False)), ABSENT, KUBE, delete_instances=True
    ),
    "remove an own machine": planned(holding(node(1, group=None)), OWN_ABSENT),
    "release members and spares": planned(WITH_SPARES, ABSENT, delete_instances=True, facts=ALL_NAMED),
    "release them without waiting": planned(WITH_SPARES, ABSENT, delete_instances=True, wait=False, facts=ALL_NAMED),
    "keep them under other names": planned(WITH_SPARES, ABSENT, delete_instances=False, facts=ALL_NAMED),
    "release only a spare": planned(holding(spares=SPARES[:1]), ABSENT, delete_instances=True),
    "warn of idle spares": planned(WITH_SPARES, EPC, count=1),
    "absent and gone": planned(NOTHING, ABSENT),
    "a swap waits, drains and removes": planned(SWAP, EPC, RELEASE, KUBE, count=2, wait=False, facts=NAMED),
    "resume a swap whose successor is there": planned(SWAP, BUY, KEEP, count=1, wait=False),
    "replacing a spare waits too": planned(holding(spares=SPARES[:1], swap=["s-a"]), BUY, RELEASE, count=1, wait=False),
    "uncordon": planned(ONE, BUY, KUBE, count=1, facts={"cordoned": ["m-1"]}),
    "relabel": planned(ONE, BUY, KUBE, count=1, labels={"a": "2"}, facts={"relabels": [RELABEL]}),
    "taint old and new members": planned(ONE, BUY, KUBE, count=2, taints=TAINTS, facts={"relabels": [EVICTING]}),
    "label new members": planned(ONE, BUY, KUBE, count=2, labels={"a": "2"}),
    "label them by the order alone": planned(ONE, BUY, count=2, labels={"a": "2"}),
    "one taint without waiting": planned(ONE, BUY, KUBE, count=2, taints=TAINTS[:1], wait=False),
    "two taints without waiting": planned(ONE, BUY, KUBE, count=2, taints=TAINTS, wait=False),
}

DISK = {"file_system": "ext4", "mount_target": "/data", "suffix": "NoSuffix"}
SSD = DISK | {"mount_target": "/ssd"}
RULES = {
    "a sound order": checked(BUY, count=1, taints=TAINTS[:1], gpu_image_driver_id="d-1", data_disks=[DISK, SSD]),
    "a sound purchase": checked(EPC, count=1, data_disks=[DISK], roce_network=True, roce_cluster="r-1"),
    "rivals": checked(OWN, count=1, password=PASSWORD),
    "neither name nor count": checked(JOIN),
    "absent without a name": checked(cluster="demo", state="absent"),
    "absent ignores how members are made": checked(ABSENT, taints=TAINTS, roce_network=True),
    "null IDs beside a count": checked(BUY, count=1, instance_ids=None),
    "null IDs alone": checked(ABSENT, instance_ids=None),
    "drain without a kubeconfig": checked(BUY, count=1, drain=True),
    "reinstall bought machines": checked(BUY, count=1, reinstall=True),
    "replace own machines": checked(OWN, replace=["m-1"]),
    "replace members": checked(BUY, count=1, replace=["m-1"]),
    "the group's label": checked(BUY, count=1, labels={"cncloud.k8s/group": "x"}),
    "two taints without a kubeconfig": checked(BUY, count=1, taints=TAINTS),
    "a GPU driver without a GPU": checked(OWN, gpu_image_driver_id="d-1"),
    "months of a daily charge": checked(BUY, count=1, purchase_time=3),
    "months of a monthly charge": checked(BUY, count=1, charge_type="monthly", purchase_time=3),
    "RoCE through kce2": checked(BUY, count=1, roce_network=True),
    "RoCE on own machines": checked(OWN, buy_with="epc", roce_network=True),
    "two disks through epc": checked(EPC, count=1, data_disks=[DISK, DISK | {"mount_target": "/DATA/disk"}]),
    "an SSD through epc": checked(EPC, count=1, data_disks=[SSD]),
    "dual through epc": checked(EPC, count=1, network_interface_mode="dual"),
    "a RoCE cluster without RoCE": checked(EPC, count=1, roce_cluster="r-1"),
    "a storage RoCE cluster without RoCE": checked(EPC, count=1, storage_roce_cluster="r-1"),
}


@pytest.mark.parametrize("story", MOVES)
def test_which_machines_come_and_go(story):
    assert_as_stored("group_moves", MOVES, story)


@pytest.mark.parametrize("story", PLANS)
def test_a_groups_plan(story):
    assert_as_stored("groups", PLANS, story)


@pytest.mark.parametrize("story", RULES)
def test_what_the_rules_refuse(story):
    assert_as_stored("group_rules", RULES, story)


def test_a_large_removal_names_each_machine_once_and_waits_at_the_end():
    most = internal("_kce.client.api").IDS_A_CALL
    members = [node(number) for number in range(most + 1)]
    first, last = planned(holding(*members), ABSENT, delete_instances=False)().steps
    assert [len(step.body["InstanceIds"]) for step in (first, last)] == [most, 1]
    assert {*first.body["InstanceIds"], *last.body["InstanceIds"]} == {each.instance_id for each in members}
    assert (first.after, [check.name for check in last.after]) == ((), ["gone", "at_rest"])


SLOT_1 = {"machine": 1}
ORDERED = {"as_ordered": {}, "running": {}}


def deleting(number, *, release, **parts):
    return call(
        "DeleteNode",
        body={"ClusterId": "c-1", "InstanceDelete": release, "InstanceIds": [f"m-{number}"]},
        landed={"leaving": {"node_ids": [f"n-{number}"]}},
        **parts,
    )


def source_of(step):
    return step.body["NodeInstanceSet"][0]["BasicSetting"]


def test_an_order_is_noted_first_and_read_back():
    plan = planned(ONE, BUY, count=3)()
    order = call("AddEpcNodes", summary="buy 2 x GPU-I, billed by the day, and join them", after=ORDERED)
    assert_steps(plan, call("NoteOrder", body={"count": 2, "members": 1}), order)
    assert (source_of(plan.steps[1])["IsNew"], source_of(plan.steps[1])["Num"]) == (True, 2)
    assert (plan.fates, plan.details) == ((Fate("added", count=2),), {"machines_bought": 2})
    assert (changes_of(plan)["count"], effects_of(plan), plan.notes) == ((1, 3), {}, ())
    assert plan.after["new_members"]["instance_type"] == "GPU-I"
    assert "for 3 months" in PLANS["order by the month"]().steps[1].summary


def test_an_order_is_looked_for_even_without_waiting_and_says_if_it_cannot_be_noted():
    plan = planned(ONE, BUY, count=2, wait=False, facts={"noted": False})()
    assert_steps(plan, call("AddEpcNodes", landed={"arrived": {}}, after={"none_refused": {}}))
    assert plan.wait
    assert "another controller could repeat it" in plan.notes[0]


def test_a_machine_from_epc_is_bought_under_its_fixed_name_then_stopped_and_joined():
    plan, slots = PLANS["create through epc"](), internal("_kce.group.slots")
    name = f"train-{slots.group_mark('c-1', 'train')}-1"
    listed, stopping = {"listed": {"slot": 1, "name": name}}, {"stopping": SLOT_1}
    assert_steps(
        plan,
        call("CreateEpc", query={"place": 1}, target="train", unless=listed, landed=listed),
        call("StopEpc", query=SLOT_1, target="train", before={"installed": SLOT_1}, landed=stopping, after=stopping),
        call("AddEpcNodes", query={"machines": [1]}, before={"stopped": {"machines": [1]}}, after=ORDERED),
    )
    assert [plan.steps[0].body[key] for key in ("HostName", "ClientToken", "Description")] == [
        name,
        slots.first_token("cn-beijing-6", "c-1", "train", 1),
        "cncloud.k8s group train of cluster c-1",
    ]
    assert plan.fates == (Fate("added", label=name),)
    unwaited = PLANS["buy through epc, without waiting"]()
    assert_steps(unwaited, call("CreateEpc", query={"place": 2}))
    assert (plan.warnings, len(unwaited.warnings)) == ((), 1)


@pytest.mark.parametrize(("project", "sent"), [("", None), ("0", None), ("7", "7")])
def test_a_machine_is_bought_in_the_clusters_project(project, sent):
    assert planned(NOTHING, EPC, count=1, facts={"project_id": project})().steps[0].body.get("ProjectId") == sent


@pytest.mark.parametrize(
    ("wipe", "kind", "summary"), [(False, "added", "join 1 machine"), (True, "wiped", "wipe and join 1 machine")]
)
def test_an_own_machine_is_joined_only_while_it_is_no_node_and_wiped_only_on_request(wipe, kind, summary):
    plan = planned(replace(ONE, machines={"m-2": {"name": "two"}}), OWN, reinstall=wipe)()
    assert_steps(plan, call("AddEpcNodes", summary=summary, query={}, before={"no_nodes": {"machines": ["m-2"]}}))
    assert (source_of(plan.steps[0])["ExistedInstances"], source_of(plan.steps[0])["ReInstall"]) == (["m-2"], wipe)
    assert plan.fates == (Fate(kind, "m-2", "two", is_node=False),)
    assert changes_of(plan)["instance_ids"] == (["m-1"], ["m-1", "m-2"])
    assert (plan.after["new_members"].get("reinstall", False), bool(effects_of(plan))) == (wipe, wipe)


def test_a_shrink_removes_the_newest_only_while_it_is_the_planned_node_and_sees_it_released():
    monthly = {"name": "two", "charge_type": "Monthly", "expires": "2027-03-01T00:00:00Z"}
    plan = planned(replace(TWO, machines={"m-1": monthly, "m-2": monthly}), BUY, RELEASE, count=1)()
    after = {"gone": {"node_ids": ["n-2"]}, "at_rest": {}, "released": {"instance_ids": ["m-2"]}}
    summary = "remove 1 node from the cluster, and release the machines"
    before = {"as_planned": {"nodes": {"m-2": "n-2"}}}
    assert_steps(plan, deleting(2, release=True, summary=summary, before=before, after=after))
    assert all(check.wait for check in plan.steps[0].after)
    assert plan.fates == (Fate("released", "m-2", "two", "undrained", note="paid until 2027-03-01", mark="n-2"),)
    assert changes_of(plan) == {"count": (2, 1), "instance_ids": (["m-1", "m-2"], ["m-1"])}
    assert (plan.force_only, plan.cause, plan.notes) == (True, "count is 2, and 1 is declared.", ())
    assert "all data" in effects_of(plan)["instance_ids"]


def test_a_node_is_drained_before_it_leaves_and_the_plan_names_its_pods():
    plan = planned(TWO, BUY, KEEP, KUBE, count=1, facts={"pods": [f"ml/job-{number}" for number in range(7)]})()
    assert_steps(plan, call("Drain"), deleting(2, release=False))
    assert plan.steps[0].body["machines"] == ["m-2"]
    assert (plan.fates, effects_of(plan)) == ((Fate("removed", "m-2", drain="drained", mark="n-2"),), {})
    assert plan.notes == ("The drain evicts 7 pods: ml/job-0, ml/job-1, ml/job-2, ml/job-3, ml/job-4 and 2 more.",)
    summary = "remove 1 node from the cluster, and keep the machines"
    assert_steps(PLANS["shrink and keep, without waiting"](), deleting(2, release=False, summary=summary, after={}))
    assert PLANS["resume a swap whose successor is there"]().wait


@pytest.mark.parametrize(
    ("held", "options", "drain"),
    [
        (ONE, KUBE | {"drain": False}, "waived"),
        (holding(node(1, "CreateFailed")), {}, "needless"),
        (holding(node(1, "CreateFailed")), KUBE, "drained"),
        (replace(ONE, machines={"m-1": {"status": "Stopped"}}), {}, "needless"),
        (holding(node(1, machine=False)), KUBE, "needless"),
    ],
)
def test_a_drain_is_needless_only_where_no_pod_can_run(held, options, drain):
    plan = planned(held, ABSENT, options, delete_instances=False)()
    assert ([fate.drain for fate in plan.fates], plan.force_only, plan.cause) == ([drain], False, "state is absent.")


def test_nodes_without_a_machine_are_removed_one_by_one_by_their_own_ids():
    bodies = ({"ClusterId": "c-1", "InstanceDelete": True, "KceNodeIds": each} for each in ("n-1", "n-2"))
    assert_steps(PLANS["remove nodes that have no machine"](), *(call("DeleteNode", body=body) for body in bodies))


def releasing(machine, *, was_node):
    which = {"instance_id": machine}
    before = dict.fromkeys(("outside", "steady"), which | {"was_node": was_node})
    return call("DeleteEpc", body={"HostId": machine}, target="train", before=before, landed={"let_go": which})


def test_machines_from_epc_are_released_there_once_they_are_outside_the_cluster():
    plan, spares = PLANS["release members and spares"](), [releasing(each, was_node=False) for each in ("s-a", "s-b")]
    assert_steps(
        plan,
        deleting(1, release=True),
        releasing("m-1", was_node=True) | {"after": {"released": {"instance_ids": ["m-1"]}}},
        spares[0] | {"after": {}},
        spares[1] | {"after": {"released": {"instance_ids": ["s-a", "s-b"]}}},
    )
    assert plan.fates[1:] == (Fate("released", "s-a", is_node=False), Fate("released", "s-b", is_node=False))
    assert_steps(PLANS["release them without waiting"](), deleting(1, release=True), *spares)


def test_a_kept_machine_gives_up_its_slot_before_it_leaves():
    def renaming(machine, slot):
        name = f"train-kept-{slot}"
        named = {"named": {"instance_id": machine, "name": name}}
        return call("ModifyEpc", body={"HostId": machine, "HostName": name}, target="train", after=named)

    steps = renaming("m-1", 2), deleting(1, release=False), renaming("s-a", 1), renaming("s-b", 3)
    assert_steps(PLANS["keep them under other names"](), *steps)


def test_a_swap_orders_each_successor_just_before_its_node_goes():
    held = holding(node(1), node(2), swap=["n-1", "n-2"])
    plan = planned(held, BUY, KEEP, KUBE, count=2, wait=False)()

    def batch(number):
        gate = {"of": "train", "batch": [f"m-{number}"], "surge": True, "size": 2, "max_unavailable": 0}
        return (
            call("NoteOrder", body={"count": 1, "members": 2}),
            call("AddEpcNodes", after=ORDERED),
            call("Wait", before={"new_members_ready": {}, "new_members_gpus": {}}),
            call("Wait", before={"healthy": gate}),
            call("Drain"),
            deleting(number, release=False, after={"gone": {"node_ids": [f"n-{number}"]}, "at_rest": {}}),
        )

    assert_steps(plan, call("NoteParked"), *batch(1), *batch(2))
    assert (plan.cause, plan.wait) == ("replace is given.", True)


@pytest.mark.parametrize(
    "dearer",
    [{"delete_protection": True}, {"charge_type": "Monthly", "expires": "2027-03-01"}, {"charge_type": "Monthly"}],
)
def test_a_shrink_keeps_a_newer_machine_that_is_protected_or_paid_for(dearer):
    assert chosen(replace(TWO, machines={"m-2": dearer}), BUY, KEEP, count=1)()["lost"] == ["m-1"]


def test_a_noexecute_taint_evicts_from_old_members_and_reaches_new_ones_once_they_are_ready():
    plan = PLANS["taint old and new members"]()
    relabel = call("Relabel", query={"new_members": True}, before={"new_members_ready": {}, "new_members_gpus": {}})
    assert_steps(plan, call("NoteOrder"), call("AddEpcNodes"), relabel)
    assert (plan.steps[-1].body["machines"], plan.fates[-1]) == (["m-1"], Fate("evicted", "m-1", "10.0.0.1"))
    assert "evicts" in effects_of(plan)["nodes"]
    plan = PLANS["relabel"]()
    assert_steps(plan, call("Relabel", query={}, before={}))
    assert (changes_of(plan), plan.fates) == ({"nodes": ({"m-1": RELABEL.before}, {"m-1": RELABEL.after})}, ())
    assert [len(PLANS[f"{taints} without waiting"]().warnings) for taints in ("one taint", "two taints")] == [0, 1]


def test_a_member_that_a_removal_left_cordoned_is_uncordoned():
    plan = PLANS["uncordon"]()
    assert_steps(plan, call("Uncordon", body={"machines": ["m-1"], "purpose": "removal"}))
    assert changes_of(plan) == {"cordoned": (["m-1"], [])}


def test_names_in_replace_are_noted_before_anything_is_bought():
    plan = planned(SWAP, BUY, KEEP, count=2, facts={"names": {"10.0.0.1": "m-1"}, "notes": ["A note."]})()
    noting = call("NoteNames", body={"10.0.0.1": "m-1"})
    assert_steps(plan, noting, call("NoteParked"), call("NoteOrder"), call("AddEpcNodes"), deleting(1, release=False))
    assert (plan.notes, PLANS["nothing to change"]().warnings) == (("A note.",), ("Stock is low.",))


@pytest.mark.parametrize(("consent", "said"), [(RELEASE, True), (KEEP, False)])
def test_a_release_says_if_it_cannot_be_noted(consent, said):
    notes = planned(TWO, BUY, consent, count=1, facts={"noted": False})().notes
    assert any("release is not noted" in note for note in notes) == said


def test_a_released_spare_is_named_with_its_subscription():
    held = replace(holding(spares=SPARES[:1]), machines={"s-a": {"name": "a", "charge_type": "Monthly"}})
    note = "paid until a day that epc does not give"
    fates = planned(held, ABSENT, delete_instances=True)().fates
    assert fates == (Fate("released", "s-a", "a", is_node=False, note=note),)


def test_a_shrink_waits_for_the_health_of_those_that_stay():
    plan = planned(holding(*map(node, (1, 2, 3))), BUY, KEEP, count=2)()
    gate = {"of": "train", "batch": ["m-3"], "surge": False, "size": 2, "max_unavailable": 1}
    assert_steps(plan, deleting(3, release=False, before={"as_planned": {"nodes": {"m-3": "n-3"}}, "healthy": gate}))


@pytest.mark.parametrize(
    ("phase", "options", "noted", "batches"),
    [("Running", BUY, True, 3), ("Error", BUY, True, 2), ("Running", BUY, False, 1), ("Running", EPC, True, 1)],
)
def test_a_swap_goes_in_batches_only_where_no_order_can_be_repeated(phase, options, noted, batches):
    held = holding(node(1, phase), node(2, phase), node(3), slots=[1, 2, 3], swap=["n-1", "n-2", "n-3"])
    plan = planned(held, options, KEEP, count=3, facts={"noted": noted})()
    actions = [step.action for step in plan.steps]
    assert (actions.count("AddEpcNodes"), actions.count("DeleteNode"), plan.nodes_added) == (batches, batches, 3)


@pytest.mark.parametrize(("ailing", "allowed"), [(1, 1), (3, 0)])
def test_a_resumed_swap_waits_for_the_newest_member_and_not_for_older_ones_that_are_down(ailing, allowed):
    members = [node(number, "Error" if number == ailing else "Running") for number in (1, 2, 3)]
    _note, step = planned(holding(*members, swap=["n-2"]), BUY, KEEP, count=2)().steps
    assert [step.before[-1].arguments[name] for name in ("size", "max_unavailable", "surge")] == [2, allowed, True]


def test_a_control_plane_node_goes_only_with_its_own_consent():
    held = holding(Node(node(1).raw | {"Components": [{"Type": "ETCD"}, {"Type": "APISERVER"}]}))
    with pytest.raises(rules.Refused, match=r"control-plane node \(ETCD, APISERVER\)"):
        chosen(held, ABSENT, KEEP)()
    assert chosen(held, ABSENT, KEEP, remove_control_plane=True)()["lost"] == ["m-1"]


def test_a_protected_machine_may_leave_and_is_never_released():
    held = replace(ONE, machines={"m-1": {"delete_protection": True}})
    with pytest.raises(rules.Refused, match=r"train: these machines have delete protection.*: m-1\. To release"):
        chosen(held, ABSENT, RELEASE)()
    assert chosen(held, ABSENT, KEEP)()["lost"] == ["m-1"]


WORDED = {title: PLANS[title] for title in ["a swap waits, drains and removes", "wipe and join own machines"]}


@pytest.mark.parametrize("title", WORDED)
def test_the_wording_of_a_whole_plan(title):
    assert_as_stored("whole_groups", WORDED, title, whole=True)
