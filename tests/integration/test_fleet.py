"""The playbook `fleet`, over an inventory as a team would keep it."""

import json
import os
import re
from pathlib import Path

import pytest
import yaml

from support.collection import FIXTURES
from support.fleets import GENERAL, ack
from support.metal import FLEET, buy_in_console, in_cluster, join_in_console
from support.samples import BUY, CLUSTER, MACHINES, PASSWORD, without
from support.shell import run

SHARED = {
    "ack_cluster": CLUSTER | {"name": "{{ inventory_hostname }}", "vpc_id": "vpc-{{ inventory_hostname }}"},
    "ack_node_pools": [{"name": "general", **MACHINES, "desired_size": "{{ size | default(1) }}"}],
}


def write(path, content):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(content if isinstance(content, str) else yaml.safe_dump(content))


@pytest.fixture(autouse=True)
def inventory():
    write(
        "repo/hosts",
        "web\n[ack_clusters]\nshop\nsearch size=2 ack_region=cn-shanghai\n[epc_clusters]\nmetal epc_cluster=demo\n",
    )
    write("repo/group_vars/ack_clusters.yml", SHARED)
    write("repo/group_vars/epc_clusters.yml", {"epc_node_groups": [{"name": "train", "count": 0}]})


def fleet(*arguments, **keywords):
    return run("ansible-playbook", "cncloud.k8s.fleet", "-i", "repo/hosts", *arguments, **keywords)


def recap(output, count):
    return set(re.findall(rf"^(\w+) +: ok.* {count}=[1-9]", output, re.M))


def regions(cloud):
    return {cluster.record["name"]: cluster.record["region_id"] for cluster in cloud.ack.clusters.values()}


def test_a_fleet_is_approved_applied_and_checked_at_night(cloud):
    assert recap(fleet("-e", "fleet_plan_out=plans"), "changed") == {"shop", "search"}
    assert "all clusters together" in fleet("-e", '{"fleet_limits": {"nodes_added": 2}}', fails=True)
    assert recap(fleet("-e", "fleet_approved_plan=plans", "-e", "size=7", fails=True), "failed") == {
        "shop",
        "search",
        "metal",
    }
    assert regions(cloud) == {}
    assert fleet("-e", "fleet_approved_plan=plans", env={"ANSIBLE_STRATEGY": "free"}).count("3 clusters: 3 in") == 1
    assert regions(cloud) == {"shop": "cn-hangzhou", "search": "cn-shanghai"}

    nightly = ("--check", "-e", "fleet_report=nightly fleet_fail_on_drift=true")
    output = fleet(*nightly)
    assert "3 clusters: 3 in step" in output
    assert not re.findall(".*WARNING.*", output)
    cloud.changed("ack_node_pool", MACHINES, cluster="shop", name="stray", desired_size=0)
    assert recap(fleet(*nightly, fails=True), "failed") == {"shop"}
    assert json.loads(Path("nightly/report.json").read_text())["totals"] == {
        "in_step": 2,
        "drifted": 1,
        "not_checked": 0,
    }
    assert "no variable declares it" in fleet("--check")


def test_only_its_own_playbook_upgrades_a_fleet_and_only_a_whole_inventory_finds_strays(cloud):
    def upgrade(*arguments, **keywords):
        return run("ansible-playbook", "cncloud.k8s.fleet_upgrade", "-i", "repo/hosts", *arguments, **keywords)

    write("repo/hosts", "[ack_clusters]\nshop fleet_wave=2\nsearch fleet_wave=1\n")
    write("repo/group_vars/all.yml", {"fleet_upgrade_version": "1.35"})
    cloud.changed("fleet", clusters=[ack(name, GENERAL | {"desired_size": 1}) for name in ("shop", "search", "stray")])
    nightly = ("--check", "-e", "fleet_report=nightly fleet_fail_on_drift=true")
    assert "no host declares it" in fleet(*nightly)
    for part in (["--limit", "shop"], ["-e", "awx_workflow_job_id=7"]):
        assert "undeclared clusters: not checked" in fleet(*nightly, *part)
    assert "Did you mean fleet_precheck_only" in upgrade("-e", "fleet_upgrade_precheck_only=true", fails=True)
    assert "Did you mean fleet_soak" in upgrade("-e", "soak=3600", fails=True)
    assert "only for an upgrade" in fleet("-e", "fleet_upgrade_version=1.35", fails=True)
    output = upgrade()
    assert output.index("Wave 1 of 2: search") < output.index("Wave 2 of 2: shop")
    assert [each.record["current_version"][:4] for each in cloud.ack.clusters.values()] == ["1.35", "1.35", "1.34"]


def test_a_limit_chooses_clusters_and_must_leave_one(cloud):
    assert "No cluster is selected" in fleet("--limit", "web", fails=True)
    assert "no hosts to target" in fleet("--limit", "shopp", fails=True)
    assert "No cluster is selected" in run("ansible-playbook", "cncloud.k8s.fleet", fails=True)
    fleet("--limit", "search")
    assert regions(cloud) == {"search": "cn-shanghai"}


def test_each_host_has_its_own_keys_from_vault_and_its_own_failure(cloud):
    key, secret = os.environ["ALIBABA_CLOUD_ACCESS_KEY_ID"], os.environ["ALIBABA_CLOUD_ACCESS_KEY_SECRET"]
    write("password", "open")
    write("repo/host_vars/shop.yml", {"fleet_connection": {"access_key": key, "secret_key": secret}})
    write("repo/host_vars/search.yml", {"fleet_connection": {"access_key": key, "secret_key": "wr0ng-secret"}})
    write("repo/host_vars/metal.yml", {"epc_node_groups": "{{ never_set }}"})
    run("ansible-vault", "encrypt", "--vault-password-file", "password", "repo/host_vars/shop.yml")
    without_keys = {"ALIBABA_CLOUD_ACCESS_KEY_ID": None, "ALIBABA_CLOUD_ACCESS_KEY_SECRET": None}
    output = fleet("--check", "-vvv", "--vault-password-file", "password", env=without_keys, fails=True)
    assert (recap(output, "changed"), recap(output, "failed")) == ({"shop"}, {"search", "metal"})
    assert ("never_set" in output, secret in output, "wr0ng-secret" in output) == (True, False, False)


@pytest.mark.parametrize("connection", [{"access_key": "", "secret_key": ""}, {"force": True}, {}, None], ids=str)
def test_a_connection_that_is_not_whole_does_not_fall_back_to_the_environment(cloud, connection):
    write("repo/host_vars/shop.yml", {"fleet_connection": connection})
    assert "fleet_connection" in fleet(fails=True)
    assert not cloud.clouds.calls


def test_an_approval_in_the_variables_of_one_group_is_not_passed_over(cloud):
    write("repo/group_vars/ack_clusters.yml", SHARED | {"fleet_approved_plan": "plans"})
    assert "fleet_approved_plan holds for the whole run" in fleet(fails=True)
    assert regions(cloud) == {}


def test_what_a_fleet_would_pass_over_is_named(cloud):
    write("repo/hosts", "[ack_clusters]\nshop\nsearch\n[epc_cluster]\nmetal epc_cluster=demo\n")
    write("repo/host_vars/shop.yml", {"ack_profile": "shop"})
    write("repo/host_vars/search.yml", {"ack_region": "cn-shanghai", "fleet_connection": {"region": "cn-beijing"}})
    output = " ".join(fleet("--check", fails=True).split())
    expected = [
        "It is in the group epc_cluster. Name that epc_clusters",
        "3 could not be checked",
        "Give the account in fleet_connection",
    ]
    assert [each for each in (*expected, "the region in fleet_connection differ") if each not in output] == []
    write("repo/host_vars/search.yml", {"fleet_fail_on_drift": "ture"})
    assert "fleet_fail_on_drift: 'ture' is not allowed" in fleet("--check", fails=True)


def test_an_approval_that_names_a_missing_artifact_is_refused(cloud):
    write("repo/group_vars/all.yml", {"fleet_approved_plan": "{{ fleet_plans }}"})
    assert "fleet_approved_plan is set, and has no value" in fleet(fails=True)
    assert not cloud.clouds.calls


def test_omit_leaves_a_variable_or_an_option_out(cloud):
    unset = "{{ unset | default(omit) }}"
    pool = {"name": "general", **MACHINES, "desired_size": 1, "image_id": unset}
    write("repo/host_vars/shop.yml", {"ack_region": unset, "fleet_connection": unset, "ack_node_pools": [pool]})
    fleet("--check", "--limit", "shop", "-e", "fleet_plan_out=plans")
    text = json.loads(Path("plans/shop.json").read_text())["text"]
    assert "in cn-hangzhou" in text
    assert "image_id" not in text


def test_files_are_found_in_the_current_folder_or_beside_the_inventory(cloud, server):
    cloud.settings.creatable_versions = "any"
    write("repo/hosts", "[ack_clusters]\nshop\n[epc_clusters]\nhere\nbeside\ncontent\n")
    write("repo/platform.template", (FIXTURES / "ros/platform.template").read_text())
    given = {"ALIYUN::StackName": "shop", "Vpc": "vpc-1", "VSwitch": "vsw-1", "Password": PASSWORD}
    write("repo/group_vars/ack_clusters.yml", {"ack_template": "platform.template", "ack_template_parameters": given})
    config = server.kubeconfigs["demo"]
    write("kube/here", config)
    write("repo/kube/beside", config)
    for host, kubeconfig in {"here": "kube/here", "beside": "kube/beside", "content": yaml.safe_dump(config)}.items():
        group = without(BUY, "cluster") | {"name": host, "count": 1}
        variables = {"epc_cluster": "demo", "epc_node_groups": [group], "epc_kubeconfig": kubeconfig}
        write(f"repo/host_vars/{host}.yml", variables)
    assert recap(fleet("--check"), "changed") == {"shop", "here", "beside", "content"}


def test_clusters_that_start_together_all_get_the_libraries_that_are_loaded_late(cloud, server):
    hosts = [f"metal{number}" for number in range(16)]
    write("repo/hosts", "\n".join(["[epc_clusters]", *hosts]))
    group = without(BUY, "cluster") | {"name": "{{ inventory_hostname }}x", "count": 1}
    variables = {"epc_cluster": "demo", "epc_node_groups": [group], "epc_kubeconfig": server.kubeconfigs["demo"]}
    write("repo/group_vars/epc_clusters.yml", variables)
    fleet("--check", "-e", "fleet_plan_out=plans")
    assert recap(fleet("--check", "-e", "fleet_approved_plan=plans"), "changed") == set(hosts)


def test_the_swap_that_a_fleet_advises_works_when_pasted(cloud, server):
    group = without(FLEET, "cluster", "drain") | {"instance_ids": join_in_console(cloud, 1), "spares": ["spare"]}
    buy_in_console(cloud, "spare")
    cloud.tamper(epc_host="gpu-1", machine_faults=["gpu_missing"])
    write("repo/demo.kubeconfig", server.kubeconfigs["demo"])
    write("repo/group_vars/epc_clusters.yml", {"epc_node_groups": [group], "epc_kubeconfig": "repo/demo.kubeconfig"})
    assert "Run: " not in fleet("-l", "metal", "--check", "-e", f"login={PASSWORD}")  # it would have to be repeated
    run("sh", "-c", re.search(r"Run: (ansible-playbook [^\"\n]*)", fleet("-l", "metal", "--check"))[1])
    assert (in_cluster(cloud), cloud.kingsoft.bought) == (["spare"], [])


@pytest.mark.parametrize("way", ["profile", "vault"])
def test_what_status_advises_reaches_the_hosts_own_account_when_pasted(cloud, way):
    key, secret = os.environ["ALIBABA_CLOUD_ACCESS_KEY_ID"], os.environ["ALIBABA_CLOUD_ACCESS_KEY_SECRET"]
    cloud.changed("fleet", clusters=[ack("shop")])
    cloud.tamper(cluster="shop", broken_addon="coredns")
    cloud.tamper(cluster="shop", node_pool="general", not_ready=1)
    entry = {"name": "shop", "mode": "AK", "access_key_id": key, "access_key_secret": secret}
    write(Path.home() / ".aliyun/config.json", json.dumps({"current": "other", "profiles": [entry]}))
    connection = {"profile": "shop"} if way == "profile" else {"access_key": key, "secret_key": secret}
    write("repo/host_vars/shop.yml", {"fleet_connection": connection})
    arguments, others = ["-i", "repo/hosts", "-l", "shop"], {"ALIBABA_CLOUD_ACCESS_KEY_SECRET": "of-another-account"}
    if way == "vault":
        write("password", "open")
        arguments += ["--vault-password-file", "password"]
        run("ansible-vault", "encrypt", *arguments[-2:], "repo/host_vars/shop.yml")
    output = run("ansible-playbook", "cncloud.k8s.status", *arguments, env=others, fails=True)
    assert secret not in output
    run("sh", "-ec", "\n".join(re.findall(r"Run: (ansible[^\"\n]*)", output)), env=others)
    assert cloud.ok("ack_status_info", cluster="shop")["verdict"] == "healthy"


def test_a_variable_on_the_command_line_need_not_be_used_by_every_host(cloud):
    assert "3 clusters" in fleet("--check", "-e", "region=cn-shanghai version=1.35")
