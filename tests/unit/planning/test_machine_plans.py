"""The planners of bare-metal machines and of their repair, with no cloud."""

# pylint: disable=dangerous-default-value  # these defaults are only read

import json
from dataclasses import replace
from functools import partial
from unittest.mock import ANY

import pytest

from support.collection import internal
from support.plans import Fate, assert_as_stored, assert_steps, call, changes_of, effects_of, judged, options_of

repairs, plan_host = internal("_kce.repair.plan"), judged(internal("_kce.machine.plan").plan_host)
Node, KubeNode = internal("_kce.node.model").Node, internal("_kube.model").KubeNode
Repair, select = internal("_kce.repair.model").Repair, internal("_kce.repair.selection").select

HOST = {"id": "m1", "name": "train-1", "status": "Running", "instance_type": "GPU-I", "private_ip": "10.0.0.1"}
HOST |= {"image_id": "img-1", "gpu_driver": None, "charge_type": "Daily", "delete_protection": False, "expires": None}
IN_CLUSTER = "it is a node of cluster demo"


def host(state, live=HOST, membership=None, force=False, **fields):
    options = options_of("kce_epc_host", instance_ids=["m1"], state=state, force=force, wait_timeout=60)
    return partial(plan_host, options, "m1", live and live | fields, membership)


HOSTS = {
    "start": host("started", status="Stopped"),
    "start one that is stopping": host("started", status="Stopping"),
    "start one that is starting": host("started", status="Starting"),
    "start one that is locked": host("started", status="Locked"),
    "start one that is not listed": host("started", None),
    "stop": host("stopped"),
    "stop one that is off": host("stopped", membership=IN_CLUSTER, status="Stopped"),
    "stop a node": host("stopped", membership=IN_CLUSTER),
    "stop a node by force": host("stopped", membership=IN_CLUSTER, force=True),
    "restart": host("restarted"),
    "restart one that is off": host("restarted", status="Stopped"),
    "release": host("absent"),
    "release a subscription": host("absent", charge_type="Monthly"),
    "release a node": host("absent", membership=IN_CLUSTER, force=True),
    "release a protected one": host("absent", delete_protection=True),
    "release one in the recycle bin": host("absent", status="Recycle"),
    "release one that is not listed": host("absent", None),
}

TAINT = {"key": "gpu", "value": "1", "effect": "NoSchedule"}
OTHER_TAINT = {"key": "team", "value": "", "effect": "NoSchedule"}
LABELS = {"cncloud.k8s/group": "train", "team": "ml", "old": "1"}
KUBE, WIPE = {"kubeconfig": "path"}, {"reinstall": True, "ssh_key_id": "key-1"}
SETTINGS = {"series": "GPU", "image_id": "img-2", "labels": {"cncloud.k8s/group": "train"}}
KEPT = {"labels": {"team": "cv"}, "taints": [], "cordoned": True}
OWNED = {"cncloud.k8s/managed": json.dumps({"labels": ["team"], "taints": []})}
OURS = {"cncloud.k8s/cordoned-for": "repair"}


def node(phase="Running", number=1, group="train", raw=None, **basic):
    labels = [{"Key": key, "Value": value} for key, value in (LABELS | {"cncloud.k8s/group": group}).items()]
    record = {"KceNodeId": f"n{number}", "InstanceId": f"m{number}", "Name": f"10.0.0.{number}"}
    record |= {"Status": {"Phase": phase}, "BasicSetting": {"Series": "GPU", "ImageID": "img-1"} | basic}
    taints = [{key.title(): value for key, value in TAINT.items()}]
    return Node(record | {"AdvancedSetting": {"Labels": labels, "Taints": taints}} | (raw or {}))


def rejoined(phase="Running", **basic):
    return node(phase, raw={"KceNodeId": "n9"}, **{"ImageID": "img-2"} | basic)


def kube(ready="True", cordoned=False, annotations=None, labels=None, taints=()):
    return KubeNode(
        {
            "metadata": {"name": "10.0.0.1", "annotations": annotations, "labels": labels},
            "spec": {"unschedulable": cordoned, "taints": list(taints)},
            "status": {"conditions": [{"type": "Ready", "status": ready}]},
        }
    )


def noted(reinstall, stage, kubernetes=None):
    return Repair("n1", "10.0.0.1", "train", reinstall, stage, SETTINGS if reinstall else {}, kubernetes)


def repair(live, *declarations, status="Running", on_kube=None, earlier=None, **more):
    selection = {} if "group" in more else {"nodes": ["m1"]}
    options = options_of("kce_epc_node_repair", {"cluster": "demo"}, selection, *declarations, more)
    seen = internal("_kce.repair.model").Seen("m1", status and HOST | {"status": status}, live, on_kube, earlier)
    return partial(judged(repairs.plan_repair), options, "c1", seen)


BACK, BACK_TO_KUBE = noted(True, "returning"), noted(True, "returning", KEPT)
REPAIRS = {
    "restart": repair(node("Error"), wait_timeout=60),
    "restart with a drain": repair(node(), KUBE, on_kube=kube(), drain={"force": True}),
    "restart one that the user cordoned": repair(node(), KUBE, on_kube=kube(cordoned=True)),
    "restart one that Kubernetes lacks": repair(node("Error"), KUBE),
    "restart one that is off": repair(node("Error"), KUBE, status="Stopping", on_kube=kube("Unknown", True, OURS)),
    "restart a failed node": repair(node("CreateFailed")),
    "restart a virtual machine": repair(node(raw={"Provider": "KEC"})),
    "restart the control plane": repair(node(raw={"Components": [{"Type": "ETCD"}, {"Type": "APISERVER"}]})),
    "restart one that epc lacks": repair(node(), status=None),
    "restart a locked one": repair(node(), status="Locked"),
    "restart one that is leaving": repair(node("Removing")),
    "restart during a reinstall": repair(rejoined(), earlier=BACK),
    "restart in place of a reinstall that never began": repair(node(), earlier=noted(True, "leaving")),
    "resume before it was told to start": repair(node("Error"), status="Stopped", earlier=noted(False, "leaving")),
    "resume a start that was lost": repair(node(), status="Stopped", earlier=noted(False, "returning")),
    "resume while it starts": repair(node("Error"), status="Starting", earlier=noted(False, "returning")),
    "resume when it is done": repair(node(), earlier=noted(False, "returning")),
    "resume with only the cordon left": repair(
        node(), KUBE, on_kube=kube("False", True, OURS), earlier=noted(False, "returning", KEPT)
    ),
    "resume without the kubeconfig": repair(node(), earlier=noted(False, "returning", KEPT)),
    "reinstall as it is": repair(node(SecurityGroupID="sg-1", Raid="Raid1", ImageID="", raw={"Name": "host"}), WIPE),
    "reinstall with new software": repair(
        node(GpuImageDriverId="12.0"), WIPE, image_id="img-2", gpu_image_driver_id="12.4", container={"path": "/c"}
    ),
    "reinstall after a restart did not help": repair(node("Error"), WIPE, earlier=noted(False, "returning")),
    "reinstall a relabelled node": repair(
        node(), WIPE, KUBE, on_kube=kube(cordoned=True, annotations=OWNED, labels={"team": "cv"}, taints=[TAINT])
    ),
    "reinstall a node whose taint we replaced": repair(
        node(),
        WIPE,
        KUBE,
        on_kube=kube(annotations={"cncloud.k8s/managed": '{"taints": ["team:NoSchedule"]}'}, taints=[OTHER_TAINT]),
        drain=False,
    ),
    "reinstall without knowing the series": repair(node(Series=""), WIPE),
    "reinstall without the data disks": repair(node(DataDisk=[{"FileSystem": "XFS"}]), WIPE),
    "reinstall and drop the data disks": repair(node(DataDisk=[{"FileSystem": "XFS"}]), WIPE, data_disks=[]),
    "reinstall what is up to date": repair(node(), WIPE, image_id="img-1"),
    "reinstall what is up to date and cordoned": repair(
        node(), WIPE, KUBE, on_kube=kube(cordoned=True, annotations=OURS), image_id="img-1"
    ),
    "reinstall what is up to date and down": repair(node(), WIPE, KUBE, on_kube=kube("Unknown"), image_id="img-1"),
    "roll past an ailing member that is up to date": repair(node("Error"), WIPE, group="train", image_id="img-1"),
    "resume once it has left": repair(None, WIPE, earlier=noted(True, "leaving"), image_id="img-3"),
    "resume a join that failed": repair(rejoined("CreateFailed"), WIPE, earlier=BACK, group="train", image_id="img-2"),
    "resume while it joins": repair(rejoined("Creating"), WIPE, KUBE, status="Stopped", earlier=BACK_TO_KUBE),
    "resume before Kubernetes has it": repair(rejoined(), WIPE, KUBE, earlier=BACK_TO_KUBE, image_id="img-2"),
    "resume when Kubernetes has all": repair(
        rejoined(), WIPE, KUBE, on_kube=kube("True", True, OWNED, {"team": "cv"}), earlier=BACK_TO_KUBE
    ),
    "resume with another image": repair(rejoined(), WIPE, earlier=BACK, image_id="img-3"),
}

NODES = [node(), node("Error", 2), node(number=3, group="infer"), node(number=4, raw={"InstanceId": ""})]
AWAY = {"m5": Repair("n5", "10.0.0.3", "train", reinstall=True)}


def selection(nodes_now=NODES, **options):
    return partial(select, options, nodes_now, AWAY, lambda _machines: {})


def checked(**options):
    return partial(repairs.check, options_of("kce_epc_node_repair", options, cluster="demo"))


INPUT = {
    "a group": selection(group="train"),
    "another group": selection(group="infer"),
    "no such group": selection(group="Train"),
    "no group at all": selection([], group="infer"),
    "names": selection(nodes=["m3", "10.0.0.1", "n1", "n2", "n5"]),
    "names that are unknown or unclear": selection(nodes=["n4", "10.0.0.3"]),
    "nothing named": checked(image_id="img-2", series="GPU"),
    "too much named": checked(nodes=["m1"], group="train", password="Abcdefg1", **WIPE),
    "no login": checked(group="train", reinstall=True),
    "a login": checked(nodes=[], **WIPE),
}


@pytest.mark.parametrize("story", HOSTS)
def test_a_machines_plan(story):
    assert_as_stored("machines", HOSTS, story)


@pytest.mark.parametrize("story", REPAIRS | INPUT)
def test_a_repairs_plan(story):
    assert_as_stored("repairs", REPAIRS | INPUT, story)


LABEL, SAME = "train-1, 10.0.0.1", {"same_node": {"node_id": "n1"}}
OPEN, CLOSE, RUNS = call("OpenNote", before=SAME), call("CloseNote"), call("Wait", after={"node_runs": {}})


def power(action, passing, goal, **before):
    there, under_way = {"state": {"states": [goal]}}, {"state": {"states": [passing, goal]}}
    before |= {"at_rest": {}}
    return call(action, body={"HostId": "m1"}, target="m1", unless=there, before=before, landed=under_way, after=there)


def stop(**before):
    return power("StopEpc", "Stopping", "Stopped", **before)


START = power("StartEpc", "Starting", "Running")


@pytest.mark.parametrize(
    ("story", "steps", "changes", "fates"),
    [
        ("start", [START], {"status": ("Stopped", "Running")}, []),
        ("stop", [stop(in_no_cluster={})], {"status": ("Running", "Stopped")}, ["stopped"]),
        ("restart", [stop(in_no_cluster={}), START], {"restarted": (False, True)}, ["restarted"]),
        ("restart one that is off", [START], {"restarted": (False, True)}, []),
    ],
)
def test_a_machine_is_powered_off_without_force_only_while_it_is_in_no_cluster(story, steps, changes, fates):
    plan = HOSTS[story]()
    assert_steps(plan, *steps)
    assert (changes_of(plan), plan.force_only, bool(effects_of(plan))) == (changes, False, story != "start")
    assert plan.fates == tuple(Fate(kind, "m1", LABEL, "waived", is_node=False) for kind in fates)


def test_powering_a_node_off_needs_force():
    plan = HOSTS["stop a node"]()
    assert_steps(plan, stop() | {"leaves": "It is left powered off."})
    assert (plan.fates, plan.force_only) == ((Fate("stopped", "m1", LABEL, "waived"),), True)
    assert IN_CLUSTER in plan.cause
    assert "kce_epc_node_repair" in plan.advice


def test_a_machine_is_released_only_while_it_is_in_no_cluster():
    plan, lost = HOSTS["release"](), "the data on its disks is lost"
    before = {"in_no_cluster": {}, "at_rest": {}}
    assert_steps(plan, call("DeleteEpc", body={"HostId": "m1"}, before=before, after={"released": {}}))
    assert plan.fates == (Fate("released", "m1", LABEL, "needless", is_node=False, note=lost),)
    assert plan.before == {"name": "train-1", "status": "Running", "instance_type": "GPU-I"}
    for expires, until in ((None, "its subscription ends"), ("2027-03-01", "2027-03-01")):
        (fate,) = host("absent", charge_type="Monthly", expires=expires)().fates
        assert fate.note.startswith(f"{lost}; it is paid until {until},")


def booted(on_kube, boot_id="boot-1"):
    return KubeNode(on_kube.raw | {"status": on_kube.raw["status"] | {"nodeInfo": {"bootID": boot_id}}})


def back_in_kubernetes(old_boot=None):
    return call("Wait", after={"ready": {"machines": ["m1"], "old_boot": old_boot}, "gpus": {"machines": ["m1"]}})


def test_a_restart_drains_the_node_and_uncordons_it_once_it_has_booted_anew():
    plan = repair(node(), KUBE, on_kube=booted(kube()))()
    uncordon = call("Uncordon", summary="uncordon its node", body={"machines": ["m1"], "purpose": "repair"})
    assert_steps(plan, OPEN, call("Drain"), stop(**SAME), START, RUNS, back_in_kubernetes("boot-1"), uncordon, CLOSE)
    assert plan.fates == (Fate("restarted", "m1", LABEL, "drained", mark="boot-1"),)
    assert changes_of(plan) == {"restarted": (False, True), "repaired": (False, True)}
    assert (list(effects_of(plan)), plan.notes) == (["restarted"], ())
    assert "reinstall: true" in plan.steps[3].leaves
    kept = {"labels": {}, "taints": [], "cordoned": False, "boot_id": "boot-1"}
    assert Repair(**plan.details["repair"]) == Repair("n1", "10.0.0.1", "train", False, kubernetes=kept, task=ANY)


def test_a_users_cordon_outlasts_a_restart():
    plan = REPAIRS["restart one that the user cordoned"]()
    assert_steps(plan, OPEN, call("Drain"), stop(**SAME), START, RUNS, back_in_kubernetes(), CLOSE)
    assert plan.details["repair"]["kubernetes"]["cordoned"] is True
    assert REPAIRS["restart one that is off"]().details["repair"]["kubernetes"]["cordoned"] is False


@pytest.mark.parametrize(
    ("plan", "drain"),
    [
        (repair(node()), "undrained"),
        (repair(node(), KUBE, on_kube=kube(), drain=False), "waived"),
        (repair(node(), KUBE), "needless"),
        (repair(node(), WIPE), "undrained"),
        (repair(node(), WIPE, status="Stopped"), "needless"),
        (repair(node("CreateFailed"), WIPE), "needless"),
        (repair(node(), WIPE, KUBE, status="Stopped", on_kube=kube("Unknown")), "drained"),
    ],
)
def test_a_repair_does_without_a_drain_only_where_no_pod_is_left(plan, drain):
    made = plan()
    assert [fate.drain for fate in made.fates] == [drain]
    assert ("Drain" in [step.action for step in made.steps]) == (drain == "drained")


LEAVE = call(
    "DeleteNode",
    body={"ClusterId": "c1", "InstanceDelete": False, "InstanceIds": ["m1"]},
    unless={"node_gone": {}},
    before=SAME,
    landed={"node_gone": {}, "node_leaving": {}},
    leaves="Rerun this task to finish its reinstall.",
)


def rejoin(image):
    after = {"node_listed": {}, "joined_as": {"image_id": image, "group": "train"}, "node_runs": {}}
    return stop(outside={}), call("AddEpcNodes", before={"outside": {}}, landed={"node_listed": {}}, after=after)


def test_a_reinstall_keeps_the_machine_and_wipes_it_only_outside_the_cluster():
    plan = REPAIRS["reinstall with new software"]()
    assert_steps(plan, OPEN, LEAVE, *rejoin("img-2"), CLOSE)
    source = plan.steps[3].body["NodeInstanceSet"][0]["BasicSetting"]
    assert {"IsNew": False, "ExistedInstances": ["m1"], "ReInstall": True}.items() <= source.items()
    assert plan.fates == (Fate("wiped", "m1", LABEL, "undrained", mark="n1"),)
    assert changes_of(plan) == {
        "image_id": ("img-1", "img-2"),
        "gpu_image_driver_id": ("12.0", "12.4"),
        **dict.fromkeys(("reinstalled", "repaired"), (False, True)),
    }
    assert (list(effects_of(plan)), plan.unverified) == (["reinstalled"], ("ssh_key_id", "container"))
    note = internal("_core.validation").validated(Repair, plan.details["repair"])
    assert (note.stage, note.in_cloud, "ssh_key_id" in note.settings) == ("leaving", True, False)


def test_a_new_node_gets_our_labels_and_the_users_cordon_back():
    plan = REPAIRS["reinstall a relabelled node"]()
    restore = call("Relabel", body={"machines": ["m1"], "wanted": {"labels": {"team": "cv"}, "taints": []}})
    cordon = call("Cordon", body={"machines": ["m1"], "purpose": ""})
    assert_steps(plan, OPEN, call("Drain"), LEAVE, *rejoin("img-1"), back_in_kubernetes(), restore, cordon, CLOSE)


@pytest.mark.parametrize(
    ("story", "steps"),
    [
        ("resume a start that was lost", [START, RUNS, CLOSE]),
        ("resume while it starts", [RUNS, CLOSE]),
        ("resume when it is done", [CLOSE]),
        ("resume with only the cordon left", [back_in_kubernetes(), call("Uncordon"), CLOSE]),
        ("resume before Kubernetes has it", [back_in_kubernetes(), call("Relabel"), call("Cordon"), CLOSE]),
        ("reinstall what is up to date", []),
        ("reinstall what is up to date and cordoned", [call("Uncordon")]),
    ],
)
def test_a_rerun_does_only_what_is_left_and_loses_nothing(story, steps):
    plan = REPAIRS[story]()
    assert_steps(plan, *steps)
    assert plan.fates == ()


def test_a_machine_that_has_left_is_wiped_under_the_mark_of_its_old_node():
    plan = REPAIRS["resume once it has left"]()
    assert_steps(plan, *rejoin("img-3"), CLOSE)
    assert plan.fates == (Fate("wiped", "m1", LABEL, "needless", is_node=False, mark="n1"),)


@pytest.mark.parametrize(
    ("live", "status", "earlier", "steps"),
    [
        (node(), "Stopped", noted(False, "leaving"), [START, RUNS, CLOSE]),
        (node(), "Running", noted(False, "leaving"), []),
        (node(), "Running", noted(True, "leaving"), []),
        (rejoined("Creating"), "Running", BACK, [RUNS, CLOSE]),
        (rejoined("CreateFailed"), "Stopped", BACK, []),
        (None, "Stopped", noted(True, "leaving"), [*rejoin("img-2"), CLOSE]),
    ],
)
def test_a_groups_task_ends_a_repair_and_stops_no_node(live, status, earlier, steps):
    plan = judged(repairs.plan_recovery)(*repair(live, WIPE, status=status, earlier=earlier).args)
    assert_steps(plan, *steps)
    assert plan.target.id == "m1"


@pytest.mark.parametrize(
    ("pods", "lost", "note"),
    [
        ((), (), ""),
        (("a/b",), (), "evicts 1 pod"),
        (("a/b", "a/c"), ("a/c",), "evicts 2 pods; loses a/c, or their data"),
    ],
)
def test_a_repairs_fate_tells_of_its_pods(pods, lost, note):
    plan = repairs.with_pods(REPAIRS["restart"](), internal("_kube.drain").DrainPreview(pods, ("A note.",), lost))
    assert (plan.fates[0].note, plan.notes) == (note, ("A note.",))


@pytest.mark.parametrize(
    ("plan", "words"),
    [
        (REPAIRS["reinstall what is up to date"], "It has that image or driver already."),
        (REPAIRS["resume a start that was lost"], f"m1 ({LABEL}) goes back into service."),
        (repair(node(), earlier=noted(False, "done")), "An earlier run of this task has repaired it"),
        (HOSTS["release one that is not listed"], "epc does not list it"),
    ],
)
def test_a_plan_without_a_loss_says_why(plan, words):
    (note,) = plan().notes
    assert note.startswith(words)


def test_a_rerun_is_known_by_what_it_asks_for_and_not_by_its_patience():
    first = {"nodes": ["m1", "m2"], "reinstall": True, "image_id": "img-1"}
    assert repairs.task_of(first) == repairs.task_of(first | {"nodes": ["m2", "m1"], "wait_timeout": 5})
    others = ({"nodes": ["m1"]}, {"reinstall": False}, {"image_id": "img-2"}, {"group": "train"}, {})
    assert len({repairs.task_of(first | each) for each in others}) == len(others)


def test_a_groups_task_keeps_a_repair_under_the_task_that_began_it():
    options, cluster, seen = repair(None, WIPE, earlier=replace(noted(True, "leaving"), task="first")).args
    assert repairs.plan_recovery(options, cluster, seen).details["repair"]["task"] == repairs.task_of(options)
    del options["nodes"]
    assert repairs.plan_recovery(options, cluster, seen).details["repair"]["task"] == "first"


def test_a_reinstall_is_not_noted_in_the_cloud_if_the_task_says_so():
    assert repair(node(), WIPE, cloud_notes=False)().details["repair"]["in_cloud"] is False


def test_a_node_that_came_back_with_the_image_gets_what_its_repair_still_owes():
    earlier = replace(BACK_TO_KUBE, task="another")
    plan = repair(rejoined(ImageID="img-1"), WIPE, KUBE, on_kube=kube(), earlier=earlier, image_id="img-1")()
    assert_steps(plan, call("Relabel"), call("Cordon"), CLOSE)


def test_a_repair_is_not_ended_without_the_kubeconfig_that_began_it():
    with pytest.raises(repairs.Refused, match="Give that again"):
        repairs.plan_recovery(*repair(rejoined(), WIPE, earlier=BACK_TO_KUBE).args)


def test_a_second_reinstall_restores_what_the_first_still_owed():
    plan = repair(rejoined(), WIPE, KUBE, on_kube=kube(), earlier=BACK_TO_KUBE, image_id="img-3")()
    assert plan.details["repair"]["kubernetes"] == KEPT


WORDED = {title: REPAIRS[title] for title in ["restart with a drain", "reinstall a relabelled node"]}


@pytest.mark.parametrize("title", WORDED)
def test_the_wording_of_a_whole_plan(title):
    assert_as_stored("whole_repairs", WORDED, title, whole=True)
