"""What the user's own files hold survives, and what a boot script or a URL holds is not printed."""

import base64
import gzip
import hashlib
import json
from datetime import datetime, timedelta, timezone
from pathlib import Path
from urllib.parse import urlsplit

import pytest
import yaml

from support.ack import POOL, REPLACE
from support.collection import FIXTURES
from support.parts import ON_PROD
from support.samples import BUY, CLUSTER, GENERAL

SCRIPT = "#!/bin/sh\nmysql -phunter2\n"
SUMMARY = f"({len(SCRIPT)} bytes, sha256 {hashlib.sha256(SCRIPT.encode()).hexdigest()[:12]})"
KUBECONFIG, EXPORT = ON_PROD | {"dest": "config"}, ON_PROD | {"dest": "prod.yml"}
THEIRS = "apiVersion: v1\nkind: Config\nclusters:\n- name: other\n  cluster: {server: 'https://other.example'}\n"


def as_stack(variables):
    return {name.removeprefix("ack_"): value for name, value in variables.items()}


def test_a_kubeconfig_does_not_replace_one_of_other_clusters_unless_told(prod):
    Path("config").write_text(THEIRS)
    prod.refused("ack_kubeconfig", KUBECONFIG, saying="overwrite: true")
    assert Path("config").read_text() == THEIRS
    prod.converge("ack_kubeconfig", KUBECONFIG, overwrite=True)
    Path("config").write_text(Path("config").read_text().replace("user: sandbox", "user: sandbox\n    namespace: a"))
    prod.refused("ack_kubeconfig", KUBECONFIG, saying="your edits")


def test_our_own_kubeconfig_is_renewed_also_for_another_cluster(prod):
    Path("config").touch()
    for _run in range(2):
        prod.changed("ack_kubeconfig", KUBECONFIG, duration_minutes=30)
    prod.changed("ack_cluster", CLUSTER, name="staging", service_cidr="172.22.0.0/20", pod_cidr="10.99.0.0/16")
    prod.converge("ack_kubeconfig", KUBECONFIG, cluster="staging")
    assert prod.cluster("staging").id in Path("config").read_text()


def test_a_kubeconfig_that_an_earlier_version_wrote_is_ours(prod):
    def as_acks(_action, reply):  # the sandbox adds a token, since it has no TLS
        return reply | {"config": reply["config"].partition("    token:")[0]} if "config" in reply else reply

    prod.clouds.distort = as_acks
    prod.changed("ack_kubeconfig", KUBECONFIG)
    Path("config").write_text(Path("config").read_text().partition("# Written by")[0])
    prod.ok("ack_kubeconfig", KUBECONFIG)
    prod.changed("ack_kubeconfig", KUBECONFIG, duration_minutes=30)


@pytest.mark.parametrize(
    ("options", "minutes"), [({}, 60), ({"duration_minutes": 600}, 600), ({"dest": "config"}, 3 * 365 * 1440)]
)
def test_a_kubeconfig_that_is_printed_lasts_an_hour_unless_more_is_asked_for(prod, options, minutes):
    ends = datetime.strptime(prod.run("ack_kubeconfig", ON_PROD, options)["expiration"], "%Y-%m-%dT%H:%M:%S%z")
    assert abs(ends - datetime.now(timezone.utc) - timedelta(minutes=minutes)) < timedelta(minutes=30)


@pytest.mark.parametrize("private", [False, True])
def test_the_sandboxs_kubeconfig_stays_on_this_machine(cloud, private):
    cloud.changed("ack_cluster", CLUSTER, endpoint_public_access=True)
    (cluster,) = yaml.safe_load(cloud.ok("ack_kubeconfig", ON_PROD, private=private)["kubeconfig"])["clusters"]
    assert urlsplit(cluster["cluster"]["server"]).hostname == "127.0.0.1"


def test_an_export_does_not_take_a_pool_back_to_its_old_size(prod, new_rig):
    prod.changed("ack_node_pool", POOL, desired_size=2)
    assert not prod.converge("ack_cluster_export", EXPORT).warned
    variables = as_stack(yaml.safe_load(Path("prod.yml").read_text()))
    prod.changed("ack_node_pool", GENERAL, desired_size=5)
    prod.ok("ack_stack", variables)
    assert len(prod.pool().nodes) == 5
    twin = new_rig()
    twin.changed("ack_stack", variables)
    assert len(twin.pool().nodes) == 2


def test_an_export_replaces_its_own_file_only_while_that_is_unedited(prod):
    prod.changed("ack_cluster_export", EXPORT)
    prod.changed("ack_node_pool", POOL)
    prod.converge("ack_cluster_export", EXPORT)
    edited = Path("prod.yml").read_text() + "ack_access: []\n"
    Path("prod.yml").write_text(edited)
    prod.refused("ack_cluster_export", EXPORT, saying="force: true")
    assert Path("prod.yml").read_text() == edited
    prod.converge("ack_cluster_export", EXPORT, force=True)


def test_an_export_of_an_earlier_version_is_replaced_only_if_nothing_is_lost(cloud):
    earlier = (FIXTURES / "formats/0.2.0/export.yml").read_text()
    cloud.changed("ack_stack", as_stack(yaml.safe_load(earlier)))
    Path("prod.yml").write_text(f"{earlier}# Ask Li before you change this.\n")
    cloud.refused("ack_cluster_export", EXPORT, saying="force: true")
    Path("prod.yml").write_text(earlier)
    cloud.converge("ack_cluster_export", EXPORT)


def test_a_pools_script_shows_only_on_request(prod):
    scripted = {"user_data": SCRIPT, "pre_user_data": SCRIPT}
    results = [
        prod.changed("ack_node_pool", POOL, scripted, desired_size=1, plan_out="plan.json"),
        prod.changed("ack_node_pool", POOL, scripted, desired_size=1, approved_plan="plan.json"),
        prod.changed("ack_node_pool", GENERAL, desired_size=2),
        prod.changed("ack_node_pool", GENERAL, user_data=f"{SCRIPT}true\n", check=True),
        prod.ok("ack_node_pool_info", ON_PROD),
        prod.changed("ack_cluster_export", EXPORT),
        prod.changed("ack_node_pool_replace", REPLACE),
    ]
    for text in (*map(json.dumps, results), Path("plan.json").read_text()):
        assert (SUMMARY in text, "hunter2" in text) == (True, False)
    assert f"user_data: {SUMMARY}" in results[0]["plan"]["text"]
    assert yaml.safe_load(Path("prod.yml").read_text())["ack_node_pools"][0]["user_data"] == SCRIPT
    assert prod.ok("ack_node_pool_info", ON_PROD, show_scripts=True)["node_pools"][0]["user_data"] == SCRIPT
    shown = prod.changed("ack_node_pool", GENERAL, user_data="true", show_scripts=True)
    assert (shown["diff"]["before"]["user_data"], "hunter2" in shown["plan"]["text"]) == (SCRIPT, True)


def test_a_script_that_did_not_arrive_is_not_quoted(prod):
    prod.changed("ack_node_pool", POOL)
    prod.inject("dropped", "ModifyClusterNodePool")
    assert "hunter2" not in json.dumps(prod.failed("ack_node_pool", GENERAL, user_data=SCRIPT, saying=SUMMARY))


def test_a_summary_stands_for_the_live_script_and_is_never_sent_as_one(prod):
    prod.changed("ack_node_pool", POOL, user_data=SCRIPT)
    prod.ok("ack_stack", as_stack(prod.ok("ack_cluster_export", ON_PROD)["variables"]))
    prod.refused("ack_node_pool", POOL, name="twin", user_data=SUMMARY, saying="show_scripts: true")


def test_a_groups_script_shows_only_on_request(cloud):
    group = BUY | {"count": 1, "post_user_script": SCRIPT}
    results = [
        cloud.changed("kce_epc_nodes", group),
        cloud.run("kce_epc_nodes", group, post_user_script=f"{SCRIPT}true\n"),
        cloud.ok("kce_node_info", cluster=BUY["cluster"]),
    ]
    assert "hunter2" not in json.dumps(results)
    assert SUMMARY in results[0]["plan"]["text"]
    assert "hunter2" in json.dumps(cloud.changed("kce_epc_nodes", group, name="more", show_scripts=True, check=True))


@pytest.mark.parametrize("encode", [base64.b64encode, base64.encodebytes])
@pytest.mark.parametrize("script", [SCRIPT.encode() * 5, b"reboot", gzip.compress(SCRIPT.encode(), mtime=0)])
def test_a_script_that_is_base64_already_is_the_one_that_runs(prod, script, encode):
    assert not prod.converge("ack_node_pool", POOL, user_data=encode(script).decode()).warned
    assert base64.b64decode(prod.pool().record["kubernetes_config"]["user_data"]) == script


@pytest.mark.parametrize("script", ["sync", "true\ndate", "/opt/run", "echo abcd"])
def test_a_command_that_happens_to_be_valid_base64_is_a_command(prod, script):
    prod.converge("ack_node_pool", POOL, user_data=script)
    assert base64.b64decode(prod.pool().record["kubernetes_config"]["user_data"]).decode() == script


@pytest.mark.parametrize(
    "url", ["postgres://u:hunter2@db/x", "redis://:hunter2@a:6379", "amqp://u:a@b/hunter2@mq", "u:hunter2@tcp(db)/x"]
)
def test_a_password_in_an_add_ons_url_is_sent_and_never_shown(prod, url):
    addon = ON_PROD | {"name": "logtail-ds", "config": {"store": url, "site": "http://a:80/b@c"}}
    results = [prod.converge("ack_addon", addon), prod.ok("ack_addon_info", ON_PROD)]
    prod.changed("ack_cluster_export", EXPORT)
    assert prod.cluster().addons["logtail-ds"]["config"]["store"] == url
    for text in (*map(json.dumps, results), Path("prod.yml").read_text()):
        assert ("hunter2" in text, "http://a:80/b@c" in text) == (False, True)


def test_a_password_in_a_mirrors_url_is_masked(prod):
    mirrored = POOL | {"containerd_config": {"registry_mirrors": ["docker.io=https://u:hunter2@m.example"]}}
    prod.changed("ack_node_pool", mirrored, plan_out="plan.json")
    result = prod.changed("ack_node_pool", mirrored, approved_plan="plan.json")
    assert "hunter2" not in json.dumps(result) + Path("plan.json").read_text()
    assert "https://u:********@m.example" in result["plan"]["text"]
