"""The roles and playbooks, alone and inside other people's plays."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest

from support.collection import FIXTURES
from support.rig import is_change
from support.samples import BUY, CLUSTER, DETECTOR, MACHINES, PASSWORD, POOL, SERVERLESS, without
from support.shell import play, playbook, role, run, task, that

TRAIN = without(BUY, "cluster") | {"count": 4}
STACK = {
    "ack_cluster": CLUSTER,
    "ack_addons": [DETECTOR],
    "ack_node_pools": [{"name": "general", **MACHINES, "count": 2}],
}


def writes(cloud):
    return [call.action for call in cloud.clouds.calls if is_change(call)]


def test_a_cluster_that_does_not_exist_is_previewed_whole(cloud):
    output = playbook("ack", STACK, "--check", "--diff")
    assert [word for word in ('"prod"', '"general"', '"ecs.g7.xlarge"', DETECTOR["name"]) if word not in output] == []
    assert not writes(cloud)


def test_a_role_says_what_it_waits_for_and_implies_no_consent(cloud):
    cloud.settings.operation_seconds = 0.6
    assert "Waiting for node pool general" in playbook("ack", STACK)
    assert "In this role, force is ack_force." in playbook("ack", STACK | {"ack_state": "absent"}, fails=True)
    assert len(cloud.pool().nodes) == 2


def test_ten_hosts_without_run_once_place_one_order(cloud):
    cloud.inject("late", "AddEpcNodes", seconds=2)
    hosts = ",".join(f"web{number}" for number in range(10))
    play([task("kce_epc_nodes", BUY, {"count": 4}, delegate_to="localhost")], "-i", hosts, "-f", "10", hosts="all")
    assert (writes(cloud), len(cloud.kingsoft.bought)) == (["AddEpcNodes"], 4)


def test_roles_work_twice_in_a_play_on_other_hosts_and_leak_nothing(cloud):
    known = {"ansible.builtin.set_fact": {"names_before": "{{ query('varnames', '.') }}"}}
    leaked = "query('varnames', '.') | difference(names_before) | reject('match', 'ack_|epc_|names_before')"
    tasks = [
        known,
        role("ack", **STACK),
        role("ack", ack_cluster=SERVERLESS),
        that("ack_result.cluster.name == 'jobs'", "ack_result.node_pools == []"),
        role("epc", epc_cluster="demo", epc_node_groups=[TRAIN]),
        role("ack_upgrade", ack_upgrade_cluster="prod", ack_upgrade_version="1.34"),
        role("ack_export", ack_export_cluster="prod", ack_export_dest="prod.yml"),
        {"ansible.builtin.debug": {"msg": f"leaked: {{{{ {leaked} | list }}}}"}},
    ]
    # SSH is switched off in the tests, so a task that left the controller would fail.
    Path("hosts").write_text("[web]\nweb[1:3]\n")
    assert play(tasks, "-i", "hosts", hosts="web", serial=2, become=True).count("leaked: []") == 3
    assert sorted(writes(cloud)) == [
        "AddEpcNodes",
        "CreateCluster",
        "CreateCluster",
        "CreateClusterNodePool",
    ]


def test_roles_honour_module_defaults_and_vault_values(cloud, monkeypatch):
    Path("vault-password").write_text("open sesame")
    vault = ("--vault-password-file", "vault-password")
    secrets = {"password": PASSWORD, "secret_key": os.environ["ALIBABA_CLOUD_ACCESS_KEY_SECRET"]}
    encrypted = [run("ansible-vault", "encrypt_string", *vault, "--name", *pair) for pair in secrets.items()]
    Path("secrets.yml").write_text("\n".join(text.replace("Encryption successful", "") for text in encrypted))
    monkeypatch.delenv("ALIBABA_CLOUD_ACCESS_KEY_SECRET")
    defaults = {
        "group/cncloud.k8s.ack": {"secret_key": "{{ secret_key }}"},
        "cncloud.k8s.ack_node_pool": MACHINES | {"system_disk_size": 200},
    }
    pools = [{"name": "general", "login_password": "{{ password }}"}]
    tasks = [role("ack", ack_cluster=CLUSTER, ack_node_pools=pools)]
    output = play(tasks, *vault, "-vvvv", "--diff", module_defaults=defaults, vars_files=["secrets.yml"])
    group = cloud.pool().record["scaling_group"]
    assert (group["login_password"], group["system_disk_size"]) == (PASSWORD, 200)
    assert not [secret for secret in secrets.values() if secret in output]


def test_a_template_is_data_and_its_secrets_stay_out_of_the_log(cloud):
    cloud.settings.creatable_versions = "any"
    Path("files").mkdir()
    shutil.copy(FIXTURES / "ros/platform.template", "files")
    given = {"ALIYUN::StackName": "shop", "Vpc": "vpc-1", "VSwitch": "vsw-1", "Password": PASSWORD}
    Path("given.json").write_text(json.dumps({"ack_template_parameters": given}))
    tasks = [
        role("ack", ack_template="platform.template", ack_show_scripts=True),
        that("ack_result is not skipped", "'/np' in ack_outputs.Where"),
    ]
    output = play(tasks, "-e", "@given.json", "-vvvv", "--diff")
    assert "changed=1" in output
    assert ("echo {{ 6 * 7 }}" in output, "echo 42" in output, PASSWORD in output) == (True, False, False)
    assert f"{cloud.cluster('shop-prod').id}/np" in output


def test_a_template_is_sought_where_ansible_users_keep_files(cloud):
    places = ["here.yml", "site/beside.yml", "site/templates/templated.yml", "site/roles/own/files/of_a_role.yml"]
    for place in (*places, "site/here.yml"):
        Path(place).parent.mkdir(parents=True, exist_ok=True)
        Path(place).write_text("Resources: {Net: {Type: ALIYUN::ECS::VPC}}")
    tasks = [
        {"import_role": {"name": "cncloud.k8s.ack"}, "vars": {"ack_template": Path(place).name}, "ignore_errors": True}
        for place in places
    ]
    Path("site/roles/own/tasks").mkdir()
    Path("site/roles/own/tasks/main.yml").write_text(json.dumps(tasks))
    Path("site/play.yml").write_text("[{hosts: localhost, gather_facts: false, roles: [own]}]")
    output = run("ansible-playbook", "site/play.yml")
    assert [place for place in places if f"{Path(place).resolve()} declares no ACK cluster" not in output] == []


def test_an_export_gives_a_clean_check(prod):
    prod.changed("ack_node_pool", POOL, user_data="echo {{ 6 * 7 }}\n", tags={"部门": "1.30"})
    playbook("ack_export", {"ack_export_cluster": "prod", "ack_export_dest": "prod.yml"})
    assert "changed=0" in run("ansible-playbook", "cncloud.k8s.ack", "-e", "@prod.yml", "--check")


def test_an_unquoted_version_is_refused_in_a_role_too(prod):
    assert "Put quotes" in playbook(
        "ack_upgrade", {"ack_upgrade_cluster": "prod", "ack_upgrade_version": 1.40}, fails=True
    )


SCALE = {"ack_scale_cluster": "prod", "ack_scale_node_pool": "general"}


@pytest.mark.parametrize(
    ("name", "variables", "saying"),
    [
        ("ack", STACK | {"ack_aproved_plan": "plan.json"}, "Did you mean ack_approved_plan?"),
        ("ack", STACK | {"ack_limits": None}, "ack_limits is set, and is empty"),
        ("ack_scale", SCALE | {"ack_scale_desired_size": 9, "ack_limits": {"nodes_added": 1}}, "nodes_added is 1"),
        ("doctor", {"doctor_kce_clustr": "demo"}, "Did you mean doctor_kce_cluster?"),
    ],
)
def test_a_guard_or_a_slip_is_not_passed_over(prod, name, variables, saying):
    assert saying in playbook(name, variables, fails=True)
    assert not writes(prod)


def test_a_role_saves_a_plan_and_then_applies_it_among_variables_of_the_users_own(cloud):
    own = {"ack_profile": "Edge", "ack_stage": "prod", "ack_limits": "{{ none_given | default(omit) }}"}
    tasks = [
        {"ansible.builtin.debug": {"msg": "{{ ack_profile }}"}},
        role("ack", **STACK, ack_plan_out="plan.json", ack_plan_valid_for="1h"),
        that("ack_result.cluster.id is none"),
        role("ack", **STACK, ack_approved_plan="plan.json"),
    ]
    output = play(tasks, vars=own)
    assert (output.count("Plan for"), re.findall(r"\[WARNING.*", output), len(cloud.pool().nodes)) == (2, [], 2)


def test_a_name_that_yaml_changed_is_refused(cloud):
    Path("vars.yml").write_text(
        f"ack_cluster: {CLUSTER}\nack_node_pools: [{{name: 010, instance_types: [ecs.g7.xlarge]}}]"
    )
    assert "YAML reads 010 as 8" in playbook("ack", {"cncloud_vars_file": "vars.yml"}, fails=True)


def test_a_limit_selects_one_cluster_with_its_connection_or_fails(cloud):
    host = STACK | {"fleet_connection": {"region": "cn-shanghai"}, "ansible_connection": "ssh"}
    Path("hosts.yml").write_text(json.dumps({"ack_clusters": {"hosts": {"shop": host, "search": host}}}))
    assert "--limit selects shop, search" in playbook("ack", {}, "-i", "hosts.yml", "-l", "s*", fails=True)
    playbook("ack", {}, "-i", "hosts.yml", "-l", "shop")
    assert cloud.cluster().record["region_id"] == "cn-shanghai"


def test_a_job_on_an_exported_cluster_reads_its_region(prod):
    prod.run("ack_cluster_export", cluster="prod", dest="prod.yml")
    job = SCALE | {"ack_scale_desired_size": 4, "cncloud_vars_file": "prod.yml"}
    playbook("ack_scale", job, "-i", "web,", "-l", "web,localhost", env={"ALIBABA_CLOUD_REGION": "cn-beijing"})
    assert (len(prod.pool().nodes), len(writes(prod))) == (4, 1)


def test_a_zero_is_not_taken_for_an_omitted_variable(cloud):
    assert "concurrency is ack_concurrency" in playbook("ack", STACK | {"ack_concurrency": 0}, fails=True)


def test_the_doctor_reports_and_fails_on_a_finding(prod):
    prod.changed("kce_epc_nodes", BUY, count=1)
    prod.clouds.calls.clear()
    assert "OK: list_encoding" in playbook("doctor", {})
    prod.settings.list_encoding = "json"
    output = playbook("doctor", {}, "-vvvv", fails=True, env={"KSYUN_LIST_ENCODING": "zero_based"})
    assert "KSYUN_LIST_ENCODING to json" in output
    assert (writes(prod), prod.kingsoft.account.access_key in output) == ([], False)


def test_the_playbooks_for_bare_metal_keep_limits_and_speak_of_their_own_variables(cloud):
    cloud.changed("kce_epc_nodes", BUY, count=2)
    shared = {"epc_cluster": "demo", "epc_node_groups": [without(BUY, "cluster") | {"count": 2}]}
    wipe = {"epc_repair_group": "train", "epc_repair_reinstall": True}
    limited = wipe | {"epc_repair_ssh_key_id": "key-1", "epc_limits": {"nodes_removed": 1}}
    assert "limits: nodes_removed is 1" in playbook("epc_repair", shared | limited, fails=True)
    undeclared = without(shared, "epc_node_groups") | wipe
    assert "ssh_key_id is epc_repair_ssh_key_id" in playbook("epc_repair", undeclared, fails=True)
    assert "It must be a name in epc_node_groups" in playbook("epc_scale", shared, fails=True)
    shrink = {"epc_scale_group": "train", "epc_scale_count": 2, "epc_scale_delete_instances": True, "epc_drain": False}
    swapping = {"epc_node_groups": [shared["epc_node_groups"][0] | {"replace": cloud.kingsoft.bought[:1]}]}
    assert "force is epc_scale_force" in playbook("epc_scale", shared | shrink | swapping, fails=True)
    assert (len(cloud.members("train")), cloud.kingsoft.reinstalled) == (2, [])
    listed = {"epc_node_groups": [shared["epc_node_groups"][0] | {"instance_ids": cloud.kingsoft.bought}]}
    playbook("epc_scale", shared | shrink | listed | {"epc_scale_count": "1"})
    assert (len(cloud.members("train")), cloud.kingsoft.given_back) == (1, [])


@pytest.mark.parametrize(
    ("name", "variable", "value"),
    [
        ("ack_scale", "ack_scale_approved_plan", "{{ ack_plan }}"),
        ("ack_scale", "ack_scale_limits", "{{ prod_limits }}"),
        ("epc_scale", "epc_approved_plan", "{{ epc_plan }}"),
        ("epc_repair", "epc_kubeconfig", "{{ vault_kubeconfig }}"),
        ("epc_repair", "epc_repair_image_id", "{{ new_image }}"),
        ("epc", "epc_fail_on_drift", "ture"),
    ],
)
def test_a_guard_without_a_usable_value_is_not_taken_for_omitted(cloud, name, variable, value):
    variables = {"ack_scale_cluster": "prod", "ack_scale_node_pool": "general", "ack_scale_desired_size": 0}
    variables |= {"epc_cluster": "demo", "epc_node_groups": [TRAIN], "epc_scale_group": "train"}
    variables |= {"epc_repair_group": "train", variable: value}
    output = playbook(name, variables, fails=True)
    assert f"{variable} is set, and has no value" in output or f"{variable}: 'ture' is not allowed" in output
    assert not cloud.clouds.calls
