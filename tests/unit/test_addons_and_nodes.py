"""Add-ons, and single nodes of a pool."""

import json

import pytest

from support.samples import AUTOSCALED, CLUSTER, PASSWORD, POOL
from support.stand_ins import serving

LOGTAIL = {"cluster": "prod", "name": "logtail-ds"}
NODES = {"cluster": "prod", "node_pool": "general"}


def test_an_addon_is_installed_configured_upgraded_and_uninstalled(prod):
    prod.converge("ack_addon", LOGTAIL, version="v1.0.0", config={"project": "a", "limits": {"cpu": 1, "memory": 2}})
    prod.ok("ack_addon", LOGTAIL, config='{"limits": {"cpu": "1"}}')
    assert prod.converge("ack_addon", LOGTAIL, config={"limits": {"cpu": 3}}).writes == ["ModifyClusterAddon"]
    result = prod.converge("ack_addon", LOGTAIL, version="1.2.0", config={"project": ""})
    held = {
        "name": "logtail-ds",
        "version": "v1.2.0",
        "status": "active",
        "config": {"limits": {"cpu": 3, "memory": 2}},
    }
    assert (result.writes, result["addon"]) == (["UpgradeClusterAddons"], held)
    assert prod.ok("ack_addon_info", LOGTAIL)["addons"] == [held]
    removal = prod.converge("ack_addon", LOGTAIL, state="absent").sent("UnInstallClusterAddons")
    assert removal.body == [{"name": "logtail-ds", "cleanup_cloud_resources": False}]


@pytest.mark.parametrize(
    ("options", "saying"),
    [
        ({"name": "nonesuch"}, "no add-on that ACK offers"),
        ({"name": "coredns", "version": "v1.0.0"}, "cannot downgrade it. Possible targets: v1.2.0"),
        ({"name": "coredns", "state": "absent"}, "does not allow uninstalling"),
        ({"name": "coredns", "config": "[1]"}, "JSON object"),
    ],
)
def test_what_an_addon_cannot_do_is_refused(prod, options, saying):
    prod.refused("ack_addon", options, cluster="prod", saying=saying)


def test_a_clusters_addons_count_on_a_live_cluster_too(prod):
    prod.converge("ack_cluster", CLUSTER, addons=[{"name": "logtail-ds", "config": {"a": 1}}])
    assert prod.cluster().addons["logtail-ds"]["config"] == {"a": 1}
    prod.refused("ack_cluster", CLUSTER, addons=[{"name": "logtail-ds", "disabled": True}], saying="it is installed")


def test_secrets_in_a_configuration_are_masked(prod):
    results = [prod.converge("ack_addon", LOGTAIL, config={"auth": {"AccessKeySecret": PASSWORD}})]
    results += [prod.ok("ack_addon_info", cluster="prod"), prod.ok("ack_cluster_export", cluster="prod")]
    assert PASSWORD not in json.dumps(results)


@pytest.mark.parametrize("release", [False, True])
def test_a_removed_nodes_machine_is_kept_unless_stated(prod, release):
    prod.changed("ack_node_pool", POOL, desired_size=3)
    first, second, third = (node["instance_id"] for node in prod.pool().nodes)
    consent = {"delete_instances": True} if release else {}
    result = prod.converge("ack_nodes", NODES, consent, instance_ids=[second, "i-gone"], state="absent")
    query = result.sent("RemoveNodePoolNodes").query
    assert (query["drain_node"], query["release_node"]) == ("true", json.dumps(release))
    assert [node["instance_id"] for node in prod.pool().nodes] == [first, third]
    assert (prod.ack.released, result["retained_instance_ids"]) == (([second], []) if release else ([], [second]))


@pytest.mark.parametrize("kind", ["lost_reply", "lost_request", "error_after", "busy", "late"])
def test_a_removal_is_applied_once_under_a_fault(prod, kind):
    prod.changed("ack_node_pool", POOL, desired_size=2)
    prod.inject(kind, "RemoveNodePoolNodes")
    prod.changed("ack_nodes", NODES, instance_ids=prod.pool().nodes[0]["instance_id"], state="absent")
    assert len(prod.pool().nodes) == 1


def test_attaching_needs_consent_and_never_wipes_a_member(prod):
    prod.changed("ack_node_pool", POOL)
    prod.refused("ack_nodes", NODES, instance_ids=["i-1"], saying="reinstall: true")
    prod.converge("ack_nodes", NODES, instance_ids=["i-1"], reinstall=True)
    result = prod.converge("ack_nodes", NODES, instance_ids=["i-1", "i-2"], reinstall=True, password=PASSWORD)
    body = {"instances": ["i-2"], "password": PASSWORD, "format_disk": False, "keep_instance_name": True}
    assert result.sent("AttachInstancesToNodePool").body == body
    assert [node["instance_id"] for node in result["nodes"]] == ["i-1", "i-2"]


def test_a_node_of_another_pool_and_an_autoscaled_pool_are_refused(prod):
    prod.changed("ack_node_pool", POOL, AUTOSCALED)
    prod.changed("ack_node_pool", POOL, name="other", desired_size=1)
    foreign = prod.pool("other").nodes[0]["instance_id"]
    prod.refused("ack_nodes", NODES, instance_ids=[foreign], state="absent", saying="in another pool")
    prod.refused("ack_nodes", NODES, instance_ids=["i-1"], reinstall=True, saying="is autoscaled")


def test_an_attached_node_that_fails_is_named_on_every_run(prod):
    prod.changed("ack_node_pool", POOL)
    prod.inject("node_failed")
    prod.failed("ack_nodes", NODES, instance_ids=["i-1"], reinstall=True, saying="i-1 failed")
    prod.refused("ack_nodes", NODES, instance_ids=["i-1"], reinstall=True, saying="i-1 failed")


def test_a_secret_in_a_pair_is_masked_and_the_name_of_a_secret_is_not(prod):
    config = {"env": [{"name": "DB_PASSWORD", "value": PASSWORD}], "secretName": "logtail-ds"}
    shown = prod.converge("ack_addon", LOGTAIL, config=config)["addon"]["config"]
    assert shown == config | {"env": [{"name": "DB_PASSWORD", "value": "********"}]}


def test_a_new_clusters_addon_secret_is_masked_when_the_cloud_quotes_it(cloud):
    def quote_it(request):
        return (
            (400, {}, json.dumps({"code": "Bad", "message": request.body.decode()}))
            if request.body
            else (200, {}, '{"clusters": []}')
        )

    with serving(quote_it) as (url, _seen):
        wanted = CLUSTER | {
            "addons": [{"name": "logtail-ds", "config": {"token": PASSWORD}}],
            "kubernetes_version": None,
        }
        assert PASSWORD not in cloud.failed("ack_cluster", wanted, endpoint=url, saying="logtail-ds")["msg"]


def test_a_denied_removal_retains_nothing(prod):
    prod.changed("ack_node_pool", POOL, desired_size=1)
    prod.inject("denied", "writes")
    result = prod.failed(
        "ack_nodes", NODES, instance_ids=prod.pool().nodes[0]["instance_id"], state="absent", saying="403"
    )
    assert result["retained_instance_ids"] == []
