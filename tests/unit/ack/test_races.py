"""ACK accepts a change and does not make it, or someone else is at work. No task is green on that."""

import pytest

from support.ack import POOL, REPLACE, machines
from support.parts import ON_PROD, REPOS, SCALER, USER, policies, roles, scaling_pool, with_policy_addons
from support.races import after_call, after_planning
from support.rolls import ROLL
from support.samples import AUTOSCALED, CLUSTER, GENERAL

NODES = {"cluster": "prod", "node_pool": "general"}
LOGTAIL = ON_PROD | {"name": "logtail-ds"}
DENY = REPOS | {"action": "deny", "parameters": {"repos": ["ours/"]}}
ATTACH = NODES | {"instance_ids": ["i-1"], "reinstall": True}
NEW_IMAGE = {"image_id": "aliyun_3_x64_20G_alibase_20990101.vhd"}
NOT_SHOWN = "the cloud accepted the change, but "


@pytest.fixture
def general(prod):
    prod.changed("ack_node_pool", POOL, desired_size=2)
    return prod


def role(name):
    return {"permissions": [{"role_name": name}]}


def never_made(rig, action, module, *options, complaint, skip=0):
    """The task fails, and a rerun makes the change."""
    rig.inject("dropped", action, skip=skip)
    rig.failed(module, *options, saying=f"{NOT_SHOWN}{complaint}")
    rig.changed(module, *options)
    rig.ok(module, *options)


def test_a_role_is_not_revoked_while_its_successor_does_not_show(prod):
    prod.changed("ack_access", USER, role("dev"))
    prod.inject("dropped", "UpdateUserPermissions")
    prod.failed("ack_access", USER, role("ops"), saying=f"{NOT_SHOWN}ops on the cluster is not granted.")
    assert roles(prod) == ["dev"]


def test_an_addon_that_is_never_installed(prod):
    never_made(prod, "InstallClusterAddons", "ack_addon", LOGTAIL, complaint="it is not listed.")


def test_an_addon_that_is_never_upgraded(prod):
    prod.changed("ack_addon", LOGTAIL, version="v1.0.0")
    never_made(prod, "UpgradeClusterAddons", "ack_addon", LOGTAIL, {"version": "v1.2.0"}, complaint="version is")


@pytest.mark.parametrize(("version", "offer"), [("v9.0.0", "v9.0.0"), ("", "no version")])
def test_an_addon_is_not_installed_in_a_version_that_the_plan_did_not_show(prod, version, offer):
    def offer_another(action, reply):
        for addon in reply["addons"] if action == "ListAddons" else ():
            addon["version"] = version
        return reply

    with after_planning(lambda: setattr(prod.clouds, "distort", offer_another)):
        assert not prod.failed("ack_addon", LOGTAIL, saying=f"ACK now offers {offer} of it.").writes


def test_a_cluster_that_comes_without_an_addon_or_its_settings(cloud):
    addons = [{"name": "logtail-ds"}, {"name": "gatekeeper", "config": {"a": 1}}]

    def spoil():
        del cloud.cluster().addons["logtail-ds"]
        cloud.cluster().addons["gatekeeper"]["config"] = "{}"

    after_call(cloud, "CreateCluster", spoil, seconds=0.22)
    cloud.failed(
        "ack_cluster", CLUSTER, addons=addons, saying=["logtail-ds it is not installed;", "add-on gatekeeper "]
    )


def test_a_cluster_that_goes_while_it_is_changed(prod):
    after_call(prod, "ModifyCluster", prod.ack.clusters.clear)
    prod.failed("ack_cluster", CLUSTER, deletion_protection=True, saying=f"{NOT_SHOWN}it is not listed.")


def test_a_tag_that_stays(prod):
    prod.changed("ack_cluster", CLUSTER, tags={"team": "a"})
    purge = {"tags": {}, "purge_tags": True}
    never_made(prod, "UntagResources", "ack_cluster", CLUSTER, purge, complaint="it still has the tag team.")


@pytest.mark.parametrize(("nodes", "news"), [(3, "1 node"), (5, "3 nodes")])
def test_a_cluster_is_not_deleted_with_nodes_that_came_after_the_plan(general, nodes, news):
    with after_planning(lambda: general.tamper(**NODES, nodes=nodes)):
        result = general.failed("ack_cluster", name="prod", state="absent", force=True, saying=f"got {news}.")
    assert (result.writes, len(general.pool().nodes)) == ([], nodes)


def test_nor_with_other_nodes_in_place_of_the_planned_ones(general):
    def swap():
        for nodes in (1, 2):
            general.tamper(**NODES, nodes=nodes)

    with after_planning(swap):
        general.failed("ack_cluster", name="prod", state="absent", force=True, saying="1 node.")
    assert len(general.pool().nodes) == 2


def test_nor_if_it_was_empty_and_a_pool_has_begun_to_grow(prod):
    prod.changed("ack_node_pool", POOL, desired_size=0)
    with after_planning(lambda: prod.tamper(**NODES, fields={"status": {"state": "scaling"}})):
        result = prod.failed("ack_cluster", name="prod", state="absent", saying="may be getting nodes")
    assert (result["msg"].endswith("have some already."), result.writes) == (True, [])


@pytest.fixture
def scaled(prod):
    prod.changed("ack_node_pool", ON_PROD, scaling_pool("spot"))
    prod.changed("ack_autoscaler", SCALER, scan_interval=30)
    return prod


def test_the_autoscaler_is_not_changed_while_its_tag_vouches_for_the_old_settings(scaled):
    scaled.inject("dropped", "TagResources")
    result = scaled.failed("ack_autoscaler", SCALER, scan_interval=15, saying="autoscaler has not changed.")
    assert result.writes == ["TagResources"]


def test_an_autoscaler_that_goes_while_it_is_changed(scaled):
    after_call(scaled, "CreateAutoscalingConfig", lambda: scaled.cluster().addons.pop("cluster-autoscaler"), 0.22)
    scaled.failed("ack_autoscaler", SCALER, scan_interval=15, saying=f"{NOT_SHOWN}the cluster lists no add-on for it.")


def test_a_policy_that_is_never_changed(prod):
    with_policy_addons(prod).changed("ack_policy", DENY)
    warn = {"action": "warn"}
    never_made(prod, "ModifyPolicyInstance", "ack_policy", DENY, warn, complaint="action is not as wanted.")


def test_a_policy_that_goes_while_it_is_changed(prod):
    with_policy_addons(prod).changed("ack_policy", DENY)
    after_call(prod, "ModifyPolicyInstance", prod.cluster().policies.clear)
    prod.failed("ack_policy", DENY, action="warn", saying=f"{NOT_SHOWN}it is not listed.")


@pytest.mark.parametrize("state", ["failed", "not installed"])
def test_no_policy_is_deployed_once_its_addon_has_gone_or_failed(prod, state):
    prod.settings.policies_listed_without_addons = True
    addons = with_policy_addons(prod).cluster().addons
    spoil = (
        (lambda: addons["gatekeeper"].update(state=state)) if state == "failed" else lambda: addons.pop("gatekeeper")
    )
    with after_planning(spoil):
        prod.failed("ack_policy", DENY, saying=f"needs the add-on gatekeeper, which is {state}.")
    assert policies(prod) == []


def test_a_pool_that_ends_up_smaller_than_it_was_told(general):
    after_call(general, "ModifyClusterNodePool", lambda: general.pool().nodes.pop(), 0.22)
    general.failed("ack_node_pool", POOL, desired_size=4, saying=f"{NOT_SHOWN}it has 3 of 4 nodes.")


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (list.pop, "waiting for the autoscaler of node pool general"),
        (lambda nodes: nodes[0].update(state="failed"), "it has 1 of 2 nodes, as 1 failed."),
    ],
    ids=["missing", "failed"],
)
def test_an_autoscaled_pool_that_stays_below_its_minimum(prod, spoil, words):
    after_call(prod, "CreateClusterNodePool", lambda: spoil(prod.pool().nodes), 0.22)
    prod.failed("ack_node_pool", POOL, AUTOSCALED, wait_timeout=30, saying=[words, "it has 1 of 2 nodes"])


def with_a_stale_size(action, reply):
    for pool in reply["nodepools"] if action == "DescribeClusterNodePools" else ():
        pool["scaling_group"]["desired_size"] = 1
    return reply


@pytest.mark.parametrize("nodes", [0, 1, 4])
def test_the_autoscaler_is_not_turned_off_with_a_size_that_it_has_changed_meanwhile(prod, nodes):
    prod.changed("ack_node_pool", POOL, AUTOSCALED)
    prod.clouds.distort = with_a_stale_size
    with after_planning(lambda: prod.tamper(**NODES, nodes=nodes)):
        prod.failed("ack_node_pool", GENERAL, auto_scaling={"enable": False}, saying=f"gone from 2 to {nodes} node")
    assert len(prod.pool().nodes) == nodes


@pytest.mark.parametrize(
    ("module", "options", "action"),
    [
        ("ack_node_pool", POOL | {"system_disk_size": 200}, "ModifyClusterNodePool"),
        ("ack_node_pool_upgrade", GENERAL | NEW_IMAGE | {"reinstall": True}, "UpgradeClusterNodepool"),
    ],
)
def test_a_pool_that_goes_while_it_is_changed(general, module, options, action):
    after_call(general, action, general.cluster().pools.clear, 0.22)
    general.failed(module, options, saying=f"{NOT_SHOWN}it is not listed.")


def test_a_replacement_whose_last_step_is_never_made(general):
    general.inject("dropped", "ModifyClusterNodePool")
    general.failed("ack_node_pool_replace", REPLACE, saying=f"its tag cncloud.k8s/replaces is {general.pool().id}")
    general.changed("ack_node_pool_replace", REPLACE)
    assert list(general.pools()) == ["general"]


def test_no_node_is_upgraded_alone_while_its_pool_does_not_note_that(general):
    general.changed("ack_cluster", CLUSTER, kubernetes_version="1.35", allow_upgrade=True)
    general.inject("dropped", "ModifyClusterNodePool")
    one = one_node(general) | {"kubernetes_version": "1.35"}
    assert general.failed("ack_node_pool_upgrade", GENERAL, one, saying=" is not set.").writes == [
        "ModifyClusterNodePool"
    ]


def removal(rig):
    return NODES | {"state": "absent", "instance_ids": machines(rig.pool())[:1]}


def test_a_node_that_never_leaves(general):
    task = removal(general)
    never_made(
        general, "RemoveNodePoolNodes", "ack_nodes", task, complaint=f"{task['instance_ids'][0]} is still a node"
    )


def test_a_machine_that_never_joins(general):
    never_made(general, "AttachInstancesToNodePool", "ack_nodes", ATTACH, complaint="i-1 is no node.")


@pytest.mark.parametrize(("fault", "requests"), [("lost_request", 2), ("lost_reply", 1)])
@pytest.mark.parametrize("action", ["RemoveNodePoolNodes", "AttachInstancesToNodePool"])
def test_a_removal_or_a_join_is_sent_again_only_if_it_never_arrived(general, action, fault, requests):
    task, size = (ATTACH, 3) if action.startswith("Attach") else (removal(general), 1)
    general.inject(fault, action)
    assert (general.changed("ack_nodes", task).writes.count(action), len(general.pool().nodes)) == (requests, size)


def test_a_node_that_has_moved_to_another_pool_since_the_plan_is_not_removed(general):
    general.changed("ack_node_pool", POOL, name="other", desired_size=0)
    task, other = removal(general), general.pool("other")

    def move():
        other.nodes.append(general.pool().nodes.pop(0) | {"nodepool_id": other.id})

    with after_planning(move):
        assert not general.failed("ack_nodes", task, saying=f"{task['instance_ids'][0]} has meanwhile left it.").writes


def one_node(rig):
    return {"rolling_policy": {"node_names": [rig.pool().nodes[0]["node_name"]]}}


def test_an_upgrade_that_never_reaches_the_kubelets(general):
    general.changed("ack_cluster", CLUSTER, kubernetes_version="1.35", allow_upgrade=True)
    general.inject("dropped", "UpgradeClusterNodepool")
    general.failed("ack_node_pool_upgrade", GENERAL, kubernetes_version="1.35", saying="kubernetes_version is 1.34")


@pytest.mark.parametrize(("named", "words"), [(0, "2 nodes do not"), (1, "1 node does not")])
def test_an_image_that_never_reaches_the_nodes(general, named, words):
    chosen = one_node(general) if named else {}
    general.inject("dropped", "UpgradeClusterNodepool")
    general.failed("ack_node_pool_upgrade", GENERAL, NEW_IMAGE, chosen, reinstall=True, saying=f"but {words} have the")


def test_an_upgrade_that_only_its_task_could_show_needs_that_task(general):
    general.changed("ack_cluster", CLUSTER, kubernetes_version="1.35", allow_upgrade=True)
    general.clouds.distort = lambda action, reply: {} if action == "UpgradeClusterNodepool" else reply
    one = one_node(general) | {"kubernetes_version": "1.35"}
    assert general.failed("ack_node_pool_upgrade", GENERAL, one, saying="no task ID")["changed"]


def test_a_machine_that_joins_and_is_not_ready(general):
    general.tamper(**NODES, not_ready=1)
    general.changed("ack_nodes", ATTACH)
    general.inject("node_not_ready", "AttachInstancesToNodePool")
    general.failed("ack_nodes", ATTACH, instance_ids=["i-2"], wait_timeout=5, saying="Ready")


@pytest.mark.parametrize(("nodes", "down"), [(1, 0), (2, 0), (2, 1), (1, 1)])
@pytest.mark.parametrize("harms", [True, False])
def test_new_kubelet_settings_may_leave_only_as_many_nodes_down_as_before(prod, nodes, down, harms):
    prod.changed("ack_node_pool", POOL, desired_size=nodes)
    prod.tamper(**NODES, not_ready=down)
    after_call(prod, "ModifyNodePoolNodeConfig", lambda: prod.tamper(**NODES, not_ready=down + harms))
    result = prod.run(
        "ack_node_pool", GENERAL, kubelet_configuration={"image_gc_low_threshold_percent": 60}, wait_timeout=5
    )
    assert ("Timed out" in result.get("msg", ""), result["changed"]) == (harms and down < nodes, True)


def test_the_autoscaler_is_turned_off_over_a_stale_size_and_every_node_stays(prod):
    prod.changed("ack_node_pool", POOL, AUTOSCALED)
    prod.clouds.distort = with_a_stale_size
    prod.changed("ack_node_pool", GENERAL, auto_scaling={"enable": False})
    assert len(prod.pool().nodes) == 2


def test_a_pool_is_not_deleted_with_other_nodes_than_the_planned_ones(general):
    def swap():
        for nodes in (1, 2):
            general.tamper(**NODES, nodes=nodes)

    task = GENERAL | {"state": "absent", "force": True}
    with after_planning(swap):
        assert not general.failed(
            "ack_node_pool", task, saying=": its nodes have changed since the plan was made."
        ).writes


def test_a_pool_that_has_grown_since_the_plan_is_not_given_a_smaller_size(general):
    with after_planning(lambda: general.tamper(**NODES, nodes=5)):
        general.failed("ack_node_pool", GENERAL, desired_size=3, saying="it has meanwhile grown to 5 nodes.")
    assert len(general.pool().nodes) == 5


def test_a_pool_that_is_never_deleted(prod):
    prod.changed("ack_node_pool", POOL, desired_size=0)
    gone = {"state": "absent"}
    never_made(prod, "DeleteClusterNodepool", "ack_node_pool", GENERAL, gone, complaint="it is still there, active.")


def test_a_cluster_that_is_never_upgraded(prod):
    prod.inject("dropped", "UpgradeCluster")
    prod.failed("ack_cluster", CLUSTER, kubernetes_version="1.35", allow_upgrade=True, saying="but kubernetes_version")


def test_a_cluster_comes_with_its_addons_as_they_were_declared(cloud):
    addons = [{"name": "gatekeeper", "config": {"a": 1}}, {"name": "metrics-server", "disabled": True}]
    assert cloud.converge("ack_cluster", CLUSTER, addons=addons).writes == ["CreateCluster"]
    assert {"gatekeeper", "metrics-server"} & cloud.cluster().addons.keys() == {"gatekeeper"}


@pytest.mark.parametrize("action", ["RemoveNodePoolNodes", "AttachInstancesToNodePool", "UpgradeClusterNodepool"])
def test_a_busy_pool_shows_that_a_request_without_a_reply_has_arrived(general, action):
    module, task = {
        "RemoveNodePoolNodes": ("ack_nodes", removal(general)),
        "AttachInstancesToNodePool": ("ack_nodes", ATTACH),
        "UpgradeClusterNodepool": ("ack_node_pool_upgrade", GENERAL | NEW_IMAGE | {"reinstall": True}),
    }[action]
    general.settings.operation_seconds = 40
    general.inject("lost_reply", action)
    assert general.changed(module, task).writes.count(action) == 1


def test_a_cluster_with_nodes_is_deleted_while_a_pool_is_scaling(general):
    with after_planning(lambda: general.tamper(**NODES, fields={"status": {"state": "scaling"}})):
        general.changed("ack_cluster", name="prod", state="absent", force=True)
    assert not general.ack.clusters


def test_tags_that_never_reach_the_machines(general):
    general.changed("ack_node_pool", GENERAL, tags={"team": "web"})
    never_made(general, "TagResources", "ack_node_pool", GENERAL, ROLL, complaint="i-")


def test_a_reinstall_that_leaves_the_old_image(general):
    general.changed("ack_node_pool", GENERAL, NEW_IMAGE)
    general.inject("dropped", "UpgradeClusterNodepool")
    general.failed("ack_node_pool", GENERAL, NEW_IMAGE, ROLL, rollout={"max_surge": 0}, saying="image_id")


def test_a_node_that_is_changed_behind_a_roll_is_not_called_rolled(general):
    general.changed("ack_node_pool", GENERAL, NEW_IMAGE, desired_size=3)
    in_step = general.pool().nodes[-1]
    with after_planning(lambda: in_step.update(image_id="m-other")):
        general.failed("ack_node_pool", GENERAL, NEW_IMAGE, ROLL, saying=[NOT_SHOWN, in_step["instance_id"]])
