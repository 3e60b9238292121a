"""What the real ACK has been seen to demand, reject or call by another name."""

import ipaddress

import pytest

from support.ack import NEW_TYPE, POOL, REPLACE, TERWAY, pool
from support.collection import internal
from support.samples import AUTOSCALED, CLUSTER, DETECTOR, GENERAL, MACHINES, SERVERLESS, without

NO_SERVICE_NETWORK = without(CLUSTER, "service_cidr")
MANAGED = {"management": {"enable": True}}


def test_a_first_run_fills_in_what_the_cloud_demands_and_the_plan_shows_it(cloud):
    stack = {"cluster": NO_SERVICE_NETWORK, "node_pools": [{"name": "general", **MACHINES, "desired_size": 2}]}
    planned = cloud.changed("ack_stack", stack, check=True)["diff"]["after"]
    cloud.converge("ack_stack", stack)
    assert planned["cluster"]["service_cidr"] == cloud.cluster().record["service_cidr"]
    for shown in (planned["node_pools"]["general"], cloud.pool().record["scaling_group"]):
        assert (shown["system_disk_category"], shown["system_disk_size"]) == ("cloud_essd", 120)


@pytest.mark.parametrize(
    ("given", "disk"),
    [
        ({}, ("cloud_essd", 120)),
        ({"system_disk_size": 60}, ("cloud_essd", 60)),
        ({"system_disk_category": "cloud_auto"}, ("cloud_auto", 120)),
    ],
)
def test_a_new_pool_gets_the_part_of_its_disk_that_was_not_declared(prod, given, disk):
    planned = prod.converge("ack_node_pool", GENERAL, MACHINES, given)["diff"]["after"]
    for shown in (planned, prod.pool().record["scaling_group"]):
        assert (shown["system_disk_category"], shown["system_disk_size"]) == disk


def test_what_creation_fills_in_is_not_forced_on_what_exists(cloud):
    disk = {"system_disk_category": "cloud_auto", "system_disk_size": 60}
    cloud.changed(
        "ack_stack", cluster=CLUSTER | {"service_cidr": "172.29.0.0/20"}, node_pools=[pool("general", **disk)]
    )
    cloud.ok("ack_stack", cluster=NO_SERVICE_NETWORK, node_pools=[{"name": "general", **MACHINES}])


@pytest.mark.parametrize("pods", ["10.0.0.0/8", "172.16.0.0/12", "172.19.0.0/16", "172.21.0.0/16", "192.168.0.0/16"])
def test_the_service_network_keeps_clear_of_the_pods(cloud, pods):
    planned = cloud.converge("ack_cluster", NO_SERVICE_NETWORK, pod_cidr=pods)["diff"]["after"]
    services = ipaddress.ip_network(cloud.cluster().record["service_cidr"])
    assert (str(services), services.overlaps(ipaddress.ip_network(pods))) == (planned["service_cidr"], False)


@pytest.mark.parametrize("cluster", [SERVERLESS, without(TERWAY, "service_cidr")], ids=["serverless", "terway"])
def test_every_kind_of_cluster_gets_a_service_network(cloud, cluster):
    planned = cloud.converge("ack_cluster", cluster)["diff"]["after"]
    assert planned["service_cidr"] == cloud.cluster(cluster["name"]).record["service_cidr"]


@pytest.mark.parametrize(
    ("before", "module", "options"),
    [
        ({}, "ack_node_pool", GENERAL | AUTOSCALED),
        ({}, "ack_node_pool", GENERAL | MANAGED),
        (AUTOSCALED, "ack_node_pool", GENERAL | {"auto_scaling": {"enable": False}}),
        (AUTOSCALED, "ack_node_pool", GENERAL | {"state": "absent", "force": True}),
        (MANAGED, "ack_node_pool", GENERAL | {"management": {"auto_repair": False}}),
        ({"desired_size": 1}, "ack_node_pool_replace", REPLACE),
        (AUTOSCALED | MANAGED, "ack_node_pool_replace", REPLACE),
    ],
    ids=["autoscale", "manage", "stop autoscaling", "delete", "stop repairs", "replace", "replace a managed pool"],
)
def test_a_zero_that_stands_for_not_set_is_not_sent_back(prod, before, module, options):
    prod.changed("ack_node_pool", POOL, before)
    result = prod.converge(module, options)
    assert result.applied == result.writes


@pytest.mark.parametrize("listed_as", ["kube-flannel-ds", "flannel", "both"])
@pytest.mark.parametrize("name", ["flannel", "kube-flannel-ds"])
def test_flannel_is_known_under_both_of_its_names(cloud, listed_as, name):
    cloud.settings.flannel_listed_as = listed_as
    assert cloud.converge("ack_cluster", CLUSTER, addons=[{"name": name}]).writes == ["CreateCluster"]
    cloud.ok("ack_stack", cluster=CLUSTER, addons=[{"name": name}])
    cloud.ok("ack_addon", cluster="prod", name=name)
    cloud.refused("ack_addon", cluster="prod", name=name, state="absent", saying="flannel")


@pytest.mark.parametrize(
    ("cluster", "other", "plugin"),
    [(TERWAY, "terway-controlplane", "terway-eniip"), (CLUSTER, "flannel-exporter", "flannel")],
)
def test_an_addon_with_a_similar_name_is_no_network_plugin(cloud, cluster, other, plugin):
    body = cloud.converge("ack_cluster", cluster, addons=[{"name": other}]).sent("CreateCluster").body
    assert {addon["name"] for addon in body["addons"]} == {other, plugin}


@pytest.mark.parametrize(
    "code", ["InvalidStatus.Forbidden", "InvalidClusterStatus.Forbidden", "InvalidStatus.Unsupported"]
)
def test_new_pools_wait_for_a_cluster_that_is_scaling(prod, code):
    prod.settings.one_operation, prod.settings.busy_code, prod.settings.operation_seconds = True, code, 90
    prod.converge("ack_node_pool_set", cluster="prod", pools=[pool(name, desired_size=1) for name in "abc"])
    assert {name: len(each.nodes) for name, each in prod.pools().items()} == {"a": 1, "b": 1, "c": 1}


@pytest.mark.parametrize("in_task", [False, True])
def test_a_disk_that_the_type_does_not_take_is_final(prod, in_task):
    prod.settings.disk_conflict_in_task, started = in_task, prod.clock.now()
    result = prod.failed(
        "ack_node_pool", POOL, system_disk_category="cloud_efficiency", saying="InvalidParameter.Conflict"
    )
    assert (result.writes, prod.clock.now() - started < 30) == (["CreateClusterNodePool"], True)


TASKS = {
    "a new pool": ("ack_node_pool", POOL | {"name": "second"}),
    "a larger pool": ("ack_node_pool", GENERAL | {"desired_size": 3}),
    "a deleted pool": ("ack_node_pool", GENERAL | {"state": "absent", "force": True}),
    "a changed cluster": ("ack_cluster", CLUSTER | {"deletion_protection": True}),
    "an upgrade": ("ack_cluster_upgrade", {"cluster": "prod", "kubernetes_version": "1.35"}),
    "an add-on": ("ack_addon", {"cluster": "prod", "name": "logtail-ds"}),
}


@pytest.mark.parametrize("task", TASKS)
def test_a_canceled_task_fails_at_once(prod, task):
    prod.changed("ack_node_pool", POOL, desired_size=1)
    prod.inject("task_canceled")
    started = prod.clock.now()
    prod.failed(*TASKS[task], saying="canceled")
    assert prod.clock.now() - started < 60


@pytest.mark.parametrize("task", TASKS)
def test_a_paused_task_is_named_at_once(prod, task):
    prod.changed("ack_node_pool", POOL, desired_size=1)
    prod.inject("task_paused", seconds=900)
    started = prod.clock.now()
    for _run in range(2):
        prod.failed(*TASKS[task], saying=["is paused", "cncloud.k8s.ack_task"])
    assert prod.clock.now() - started < 60
    prod.wait(1000)
    assert not prod.run(*TASKS[task]).get("failed")
    prod.ok(*TASKS[task])


@pytest.mark.parametrize("word", ["fail", "failed"])
def test_a_failed_task_gives_its_reason(prod, word):
    prod.settings.failed_task_state = word
    prod.inject("partial_stock")
    prod.failed("ack_node_pool", POOL, desired_size=2, saying="InstanceTypeNoStock")


@pytest.mark.parametrize("version", ["v1.1.0", "v1.2.0"], ids=["the default", "a later one"])
def test_an_addon_whose_version_has_left_the_catalogue_is_upgraded(prod, version):
    prod.cluster().addons["coredns"]["version"] = "v0.9.0"
    prod.converge("ack_addon", cluster="prod", name="coredns", version=version)
    assert prod.cluster().addons["coredns"]["version"] == version


@pytest.mark.parametrize("needs_nodes", [True, False])
@pytest.mark.parametrize("where", ["cluster", "stack"])
def test_the_problem_detector_is_part_of_a_new_cluster(cloud, where, needs_nodes):
    cloud.settings.addons_need_nodes = needs_nodes
    result = cloud.converge(
        "ack_stack",
        cluster=CLUSTER | {"addons": [DETECTOR] if where == "cluster" else []},
        addons=[{"name": "logtail-ds"}, *([DETECTOR] if where == "stack" else [])],
        node_pools=[pool("general", desired_size=1, **MANAGED)],
    )
    assert DETECTOR["name"] in [addon["name"] for addon in result.sent("CreateCluster").body["addons"]]
    assert {DETECTOR["name"], "logtail-ds"} <= cloud.cluster().addons.keys()


@pytest.mark.parametrize("cluster", [CLUSTER, without(CLUSTER, "kubernetes_version")], ids=["pinned", "newest"])
def test_the_catalogue_is_asked_in_full_before_a_cluster_is_bought(cloud, cluster):
    cloud.refused("ack_stack", cluster=cluster, addons=[{"name": "logtail-sd"}], saying="logtail-sd")


@pytest.mark.parametrize("own_fields", [False, True])
@pytest.mark.parametrize(
    "other", [{"pod_cidr": "10.65.0.0/16"}, {"proxy_mode": "ipvs"}, {"service_cidr": "172.22.0.0/20"}], ids=str
)
def test_a_clusters_networks_are_compared_and_exported_wherever_they_show(cloud, own_fields, other):
    cloud.settings.network_fields, (name,) = own_fields, other
    declared = CLUSTER | {"proxy_mode": "iptables"}
    cloud.converge("ack_cluster", declared)
    cloud.refused("ack_cluster", declared, other, saying=name)
    assert cloud.ok("ack_cluster_export", cluster="prod")["variables"]["ack_cluster"][name] == declared[name]


def test_the_pods_vswitches_are_exported(cloud):
    cloud.changed("ack_cluster", TERWAY)
    assert cloud.ok("ack_cluster_export", cluster="prod")["variables"]["ack_cluster"]["pod_vswitch_ids"] == ["vsw-pods"]


def test_a_rejection_gives_all_of_its_reasons(cloud, monkeypatch):
    reasons = {"EmptyCIDR": "no network", "InvalidPodVswitchIds": "two kinds of network", "InvalidCIDR": "no address"}

    def reject(*_request):
        data = [{"code": code, "message": message} for code, message in reasons.items()]
        raise internal("_sandbox.world").Rejected(400, "EmptyCIDR", reasons["EmptyCIDR"], data=data)

    monkeypatch.setitem(internal("_sandbox.ack.gateway").HANDLERS, "CreateCluster", reject)
    cloud.failed("ack_cluster", CLUSTER, saying=list(reasons.values()))


DOUBTFUL = {
    "unschedulable": {"unschedulable": True},
    "tags": {"tags": {f"t{number}": "1" for number in range(20)}},
    "node-role.kubernetes.io/": {"labels": {"node-role.kubernetes.io/worker": "true"}},
}


@pytest.mark.parametrize("exists", [False, True], ids=["new", "live"])
@pytest.mark.parametrize("word", DOUBTFUL)
def test_what_the_vendors_pages_rule_out_is_in_the_plan(cloud, word, exists):
    cloud.settings.documented_limits = False
    cloud.changed("ack_stack", cluster=CLUSTER, node_pools=[pool("general")] * exists)
    for check in (True, False):
        assert "is said" in cloud.changed("ack_node_pool", POOL, DOUBTFUL[word], check=check)["plan"]["text"]


@pytest.mark.parametrize("word", DOUBTFUL)
def test_a_cloud_that_enforces_its_pages_fails_the_task(cloud, word):
    cloud.changed("ack_cluster", CLUSTER)
    assert not cloud.failed("ack_node_pool", POOL, DOUBTFUL[word], saying="InvalidParameter")["changed"]


def test_what_the_vendors_pages_allow_is_not_warned_of(prod):
    labels = {"node.kubernetes.io/a": "1", "kubelet.kubernetes.io/b": "1", "example.com/kubernetes.io": "1"}
    tags = {f"t{number}": "1" for number in range(17)}
    assert not prod.changed("ack_node_pool", POOL, NEW_TYPE, labels=labels, tags=tags).warned


def test_pools_that_show_no_version_are_not_upgraded_on_a_guess(prod):
    prod.settings.pool_versions = False
    prod.changed("ack_node_pool", POOL, desired_size=1)
    prod.refused("ack_cluster_upgrade", cluster="prod", kubernetes_version="1.35", saying="force")
    prod.changed("ack_cluster_upgrade", cluster="prod", kubernetes_version="1.35", force=True)
    assert prod.pool().record["node_components"][0]["version"].startswith("1.35")


def test_a_chosen_service_network_avoids_a_neighbour_whose_listing_shows_none(cloud):
    cloud.changed("ack_cluster", NO_SERVICE_NETWORK)
    second = cloud.changed("ack_cluster", NO_SERVICE_NETWORK, name="second", pod_cidr="10.99.0.0/16", preflight="fail")
    assert second["cluster"]["service_cidr"] == "172.20.0.0/20"
