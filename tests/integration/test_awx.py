"""AWX cannot run here, so its parts do: the injectors and ansible-runner. test_awx_loader.py has its API."""

import json
import os
import shutil
from pathlib import Path
from types import SimpleNamespace

import ansible_runner
import pytest
import yaml

from support import awx
from support.kubernetes import stand_in
from support.metal import buy_in_console, in_cluster, join_in_console
from support.samples import BUY, CLUSTER
from support.shell import environment, run

TEMPLATES = {template["name"]: template for template in awx.OBJECTS["awx_job_templates"]}


@pytest.fixture
def credentials(cloud):
    shutil.copytree(awx.FOLDER / "project", "job/project")
    return awx.credentials_from_environment()


@pytest.fixture
def run_job(credentials):
    """Runs a job template as AWX does. Gives its status, its output, and what it published with set_stats."""

    def run_template(name, variables):
        template, env = TEMPLATES[name], environment()
        for cloud in credentials if template["cloud"] == "any" else [template["cloud"]]:
            env |= awx.injected(cloud, credentials[cloud])
        shutil.rmtree("job/env", ignore_errors=True)
        Path("job/env").mkdir()
        Path("job/env/extravars").write_text(awx.extra_vars_file(variables), encoding="utf-8")
        job = ansible_runner.run(
            private_data_dir="job",
            playbook=template["playbook"],
            cmdline="--diff --check" if template["job_type"] == "check" else "--diff",
            inventory=os.path.abspath("job/project/inventory/clusters.yml") if "inventory" in template else None,
            envvars=env,
            quiet=True,
        )
        with job.stdout as output:
            text = output.read()
        stats = [event["event_data"] for event in job.events if event["event"] == "playbook_on_stats"]
        assert stats, text
        return job.status, text, stats[0].get("artifact_data", {})

    return run_template


@pytest.fixture
def launch(run_job):
    """Launches a job template with answers to its survey, and gives its artifacts."""

    def launch_template(name, status="successful", saying="", **answers):
        outcome, output, artifacts = run_job(name, awx.survey_variables(TEMPLATES[name], answers))
        assert (outcome, saying in output) == (status, True), output
        return artifacts

    return launch_template


@pytest.fixture
def run_workflow(run_job):
    """Follows a workflow's edges, handing the artifacts on. Gives each node that ran with its status and output."""

    def follow(name, approve=lambda: True, cancel=None, **answers):
        (workflow,) = (each for each in awx.OBJECTS["awx_workflows"] if each["name"] == name)
        nodes = {node["identifier"]: node for node in awx.OBJECTS["awx_workflow_nodes"]}
        variables, ran, pending = awx.survey_variables(workflow, answers), {}, ["preview"]
        while pending:
            node = nodes[pending.pop()]
            if node["identifier"] == cancel:
                status, output = "canceled", ""
            elif "approval" in node:
                status, output = "successful" if approve() else "failed", ""
            else:
                job = workflow["jobs"][node["identifier"]]
                status, output, artifacts = run_job(job, awx.survey_variables(TEMPLATES[job], {}) | variables)
                variables |= artifacts
            ran[node["identifier"]] = SimpleNamespace(status=status, output=output)
            pending += node.get("success" if status == "successful" else "failure", [])
        return ran

    return follow


@pytest.fixture
def build(cloud, credentials):
    """Builds what a file of the sample project declares, without a job."""

    def build_file(name):
        given = yaml.safe_load(Path(f"job/project/vars/{name}.yml").read_text())
        if name == "prod":
            declared = {"cluster": given["ack_cluster"], "node_pools": given["ack_node_pools"]}
            cloud.changed("ack_stack", declared, credentials["alibaba"])
        else:
            cloud.changed("kce_epc_node_set", credentials["kingsoft"], cluster="demo", groups=given["epc_node_groups"])

    return build_file


def edit(name, old, new):
    path = Path("job/project", name)
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_every_key_and_token_is_a_secret_input():
    for kind in awx.OBJECTS["awx_credential_types"].values():
        secret = {field["id"] for field in kind["inputs"]["fields"] if field.get("secret")}
        assert secret in ({"access_key", "secret_key", "security_token"}, {"kubeconfig"})


def test_the_jobs_for_ack(cloud, credentials, launch):
    assert launch("ACK drift check", ack_fail_on_drift="false")["ack_changes"] == [
        "create cluster prod",
        "create node pool general",
    ]
    assert not cloud.ack.clusters
    cloud.changed("ack_cluster", CLUSTER, credentials["alibaba"])
    stats = launch("ACK converge")
    assert (stats["ack_cluster_id"], stats["ack_node_pool_ids"]) == (cloud.cluster().id, {"general": cloud.pool().id})
    pool = {"ack_scale_cluster": "prod", "ack_scale_node_pool": "general"}
    launch("ACK scale", **pool, ack_scale_desired_size="4")
    assert launch("ACK scale", **pool, ack_scale_desired_size="")["ack_drifted"] is False
    launch("ACK scale", **pool, ack_scale_auto_scaling="true", ack_scale_max_instances="9")
    assert (len(cloud.pool().nodes), cloud.pool().record["auto_scaling"]["max_instances"]) == (4, 9)
    cloud.tamper(cluster="prod", node_pool="general", fields={"kubernetes_config": {"labels": []}})
    drift = launch("ACK drift check", "failed", ack_fail_on_drift="")
    assert (drift["ack_drifted"], drift["ack_changes"]) == (True, ["update node pool general: labels"])
    launch("ACK converge", "failed", ack_state="absent")
    launch("ACK converge", ack_state="absent", ack_force="true")
    assert not cloud.ack.clusters


def test_a_check_fails_on_an_outdated_node_that_an_ordinary_run_leaves(cloud, launch, build):
    build("prod")
    cloud.tamper(cluster="prod", node_pool="general", nodes=1)
    machine = cloud.pool().nodes[0]["instance_id"]
    cloud.tamper(node=machine, fields={"instance_type": "ecs.g5.large"})
    drift = launch("ACK drift check", "failed", "Outdated nodes: 1, in instance_types.")
    assert (drift["ack_drifted"], drift["ack_changes"]) == (True, [])
    assert [node["instance_id"] for node in drift["ack_outdated_nodes"]] == [machine]


def test_the_job_for_a_roll_of_ack_nodes(cloud, build, launch):
    build("prod")
    cloud.tamper(cluster="prod", node_pool="general", nodes=2)
    edit("vars/prod.yml", "ecs.g7.xlarge", "ecs.g7.2xlarge")
    launch(
        "ACK roll nodes",
        ack_roll_node_pool="general",
        ack_roll_max_nodes="1",
        ack_roll_max_surge="50%",
        ack_roll_soak="",
    )
    assert [node["instance_type"] for node in cloud.pool().nodes] == ["ecs.g7.xlarge", "ecs.g7.2xlarge"]


def test_the_job_that_repairs_a_node(prod, launch):
    prod.tamper(cluster="prod", node_pool="general", nodes=2)
    prod.tamper(cluster="prod", node_pool="general", not_ready=1)
    node = prod.pool().nodes[0]
    launch("ACK repair", ack_repair_cluster="prod", ack_repair_nodes=node["ip_address"][0], ack_repair_method="")
    assert node["node_status"] == "Ready"


def test_the_upgrade_takes_a_version_as_people_type_it(cloud, credentials, launch):
    cloud.changed("ack_cluster", CLUSTER, credentials["alibaba"])
    cloud.tamper(cluster="prod", fields={"current_version": "1.28.1-aliyun.1"})
    upgraded = launch("ACK upgrade", ack_upgrade_cluster="prod", ack_upgrade_version="1.30")
    assert upgraded["ack_kubernetes_version"].startswith("1.30.")


def test_a_file_that_says_absent_is_not_overruled_by_an_unanswered_question(cloud, launch):
    edit("vars/prod.yml", "ack_cluster:", "ack_state: absent\nack_cluster:")
    assert launch("ACK converge")["ack_changes"] == []
    launch("ACK converge", "failed", "An empty ack_state", ack_state="")
    assert not cloud.ack.clusters


@pytest.mark.parametrize(
    "name",
    [
        name
        for name, each in TEMPLATES.items()
        if each["job_type"] == "check" and name not in ("Status", "KCE bare metal export")
    ],
)
def test_a_schedule_can_launch_a_check_without_answers(name):
    assert set(awx.survey_variables(TEMPLATES[name], {})) <= {"cncloud_vars_file"}


def test_a_variables_file_that_cannot_be_read_is_named_and_is_not_called_free_of_drift(launch):
    missing = launch("ACK drift check", "failed", "vars/prd.yml does not exist", cncloud_vars_file="vars/prd.yml")
    edit("vars/metal.yml", "epc_cluster: demo", "epc_cluster: [demo")
    broken = launch("KCE bare metal drift check", "failed", "vars/metal.yml could not be read")
    assert (
        (missing["ack_drifted"], missing["ack_failed"]) == (broken["epc_drifted"], broken["epc_failed"]) == (None, True)
    )


def test_a_check_that_the_cloud_denies_is_not_called_free_of_drift(cloud, launch):
    cloud.inject("denied", count=0)
    artifacts = launch("ACK drift check", "failed", "HTTP 403")
    assert (artifacts["ack_drifted"], artifacts["ack_failed"]) == (None, True)


def test_a_check_of_ack_fails_on_drift(launch, build):
    artifacts = launch("ACK drift check", "failed", "create cluster prod")
    assert (artifacts["ack_drifted"], artifacts["ack_failed"]) == (True, False)
    build("prod")
    assert launch("ACK drift check")["ack_drifted"] is False


def test_a_check_of_bare_metal_also_fails_on_a_machine_that_differs(launch, build):
    launch("KCE bare metal drift check", "failed", "Drift was found")
    build("metal")
    assert launch("KCE bare metal drift check", epc_fail_on_drift="true")["epc_drifted"] is False
    edit("vars/metal.yml", "img-1", "img-2")
    artifacts = launch("KCE bare metal drift check", "failed", "differs in image_id.", epc_fail_on_drift="true")
    assert (artifacts["epc_drifted"], artifacts["epc_changes"]) == (True, [])


def test_the_job_that_ends_someones_access(prod, credentials, launch):
    prod.changed("ack_access", credentials["alibaba"], cluster="prod", uid="201", permissions=[{"role_name": "ops"}])
    prod.tamper(ram_user="201", cluster="prod")
    launch("ACK offboard", offboard_uid="201")
    assert (prod.ack.grants["201"], prod.cluster().kubeconfigs["201"]["cert_state"]) == ([], "Removed")


def test_the_job_that_says_what_is_wrong(prod, credentials, launch):
    launch("Status", saying="No problem was found.", status_cluster="demo", ack_region="")
    prod.inject("task_failed")
    prod.failed("ack_addon", credentials["alibaba"], cluster="prod", name="coredns", redeploy=True, saying="Failed")
    prod.tamper(cluster="prod", task="latest", fields={"error": {"message": "{{ 6 * 7 }}"}})
    launch("Status", "failed", "{{ 6 * 7 }}", status_cluster="prod")


def test_the_jobs_for_the_doctor_and_a_replacement(prod, launch):
    launch("Doctor", saying="OK: credentials")
    old = prod.pool().id
    launch("ACK replace node pool", "failed", "force")
    consent = {"ack_replace_pool_force": "true", "ack_replace_pool_delete_instances": "true"}
    assert launch("ACK replace node pool", **consent)["ack_node_pool_id"] == prod.pool().id != old


@pytest.fixture
def with_kubeconfig(cloud, server, run_job, tmp_path):
    """Like `launch`, for a job template that has the kubeconfig credential too."""

    def launch_template(name, status="successful", **answers):
        injected = awx.injected_kubeconfig(json.dumps(stand_in(cloud, server).kubeconfig), tmp_path / "kubeconfig")
        outcome, output, artifacts = run_job(name, awx.survey_variables(TEMPLATES[name], answers) | injected)
        assert outcome == status, output
        return artifacts

    return launch_template


def test_the_jobs_for_bare_metal(cloud, server, launch, with_kubeconfig):
    assert launch("KCE bare metal")["epc_instance_ids"] == cloud.kingsoft.bought
    assert launch("KCE bare metal scale", epc_scale_group="train")["epc_drifted"] is False
    for number, machine in enumerate(cloud.kingsoft.bought):  # bought in the same second, either may leave
        stand_in(cloud, server).add_pod(f"web-{number}", machine)
    lower = {"epc_scale_group": "train", "epc_scale_count": "1"}
    with_kubeconfig("KCE bare metal scale", "failed", **lower)
    with_kubeconfig("KCE bare metal scale", **lower, epc_scale_delete_instances="true")
    assert (len(cloud.members("train")), len(cloud.kingsoft.given_back)) == (1, 1)
    assert "EvictPod" in [call.action for call in cloud.clouds.calls]


def test_the_sample_buys_nothing_twice_after_a_cancel(cloud, credentials, launch, monkeypatch):
    groups = yaml.safe_load(Path("job/project/vars/metal.yml").read_text())["epc_node_groups"]
    cloud.inject("late", "CreateEpc", seconds=8)
    declared = {"cluster": "demo", "groups": groups}
    assert cloud.cut_off("kce_epc_node_set", declared, credentials["kingsoft"], after=1, only_writes=True) is None
    monkeypatch.setenv("CNCLOUD_STATE_DIR", os.path.abspath("fresh-container"))
    launch("KCE bare metal")
    assert len(cloud.kingsoft.bought) == len(cloud.members("train")) == 2


def test_the_job_for_a_roll_of_bare_metal(cloud, build, with_kubeconfig):
    build("metal")
    edit("vars/metal.yml", "img-1", "img-2")
    canary = with_kubeconfig("KCE bare metal roll", epc_roll_group="train", epc_roll_max_nodes="1", epc_roll_soak="")
    assert (len(cloud.kingsoft.reinstalled), len(canary["epc_drifted_nodes"])) == (1, 1)
    assert with_kubeconfig("KCE bare metal roll", epc_roll_max_unavailable="50%")["epc_drifted_nodes"] == []
    assert sorted(cloud.kingsoft.reinstalled) == sorted(cloud.kingsoft.bought)


def test_the_jobs_for_an_export_and_a_swap(cloud, with_kubeconfig):
    join_in_console(cloud, 2)
    variables = with_kubeconfig("KCE bare metal export", epc_export_cluster="demo")["epc_exported"]
    variables["epc_node_groups"][0]["spares"] = buy_in_console(cloud, "spare")
    Path("job/project/vars/metal.yml").write_text(yaml.safe_dump(variables))
    with_kubeconfig("KCE bare metal swap", epc_swap_nodes="gpu-1", epc_swap_repaired="", epc_swap_delete_instances="")
    assert (in_cluster(cloud), cloud.kingsoft.bought, cloud.kingsoft.given_back) == (["gpu-2", "spare"], [], [])


def test_the_job_for_a_repair(cloud, build, with_kubeconfig):
    build("metal")
    first, second = cloud.kingsoft.bought
    before = {node["InstanceId"]: node["KceNodeId"] for node in cloud.members("train")}
    assert len(with_kubeconfig("KCE bare metal repair", epc_repair_nodes=f"{first}, {second}")["epc_changes"]) == 2
    with_kubeconfig("KCE bare metal repair", epc_repair_nodes=second, epc_repair_reinstall="true")
    after = {node["InstanceId"]: node["KceNodeId"] for node in cloud.members("train")}
    assert (after[first] == before[first], after[second] == before[second]) == (True, False)


def test_the_workflow_applies_what_was_approved_and_then_asks_for_nothing(cloud, run_workflow):
    edit("vars/prod.yml", "{team: web}", "{team: web, release: '1.30', spot: 'no', zone: '010', none: ''}")
    ran = run_workflow("ACK change")
    assert ran["apply"].status == "successful", ran["apply"].output
    assert "node pool general" in ran["review"].output
    assert cloud.pool().template_labels == {"team": "web", "release": "1.30", "spot": "no", "zone": "010", "none": ""}
    again = run_workflow("ACK change")
    assert {name: job.status for name, job in again.items()} == dict.fromkeys(
        ["preview", "review", "branch"], "successful"
    )


@pytest.mark.parametrize(
    ("workflow", "file", "role"), [("ACK change", "prod", "ack"), ("KCE bare metal change", "metal", "epc")]
)
def test_a_misspelt_limit_stops_the_preview(run_workflow, workflow, file, role):
    edit(f"vars/{file}.yml", f"{role}_cluster:", f"{role}_limit: {{nodes_added: 1}}\n{role}_cluster:")
    assert f"Did you mean {role}_limits?" in run_workflow(workflow, lambda: False)["preview"].output


def test_a_scale_job_is_held_to_the_limits_in_a_file(prod, launch):
    edit("vars/prod.yml", "ack_cluster:", "ack_scale_limits: {nodes_added: 2}\nack_cluster:")
    answers = {"ack_scale_cluster": "prod", "ack_scale_node_pool": "general", "ack_scale_desired_size": "20"}
    launch("ACK scale", "failed", "nodes_added", **answers, cncloud_vars_file="vars/prod.yml")


def test_the_workflows_approval_is_the_consent_to_a_shrink(prod, run_workflow):
    edit("vars/prod.yml", "key_pair: ops", "key_pair: ops\n    desired_size: 2")
    ran = run_workflow("ACK change")
    assert (ran["apply"].status, len(prod.pool().nodes)) == ("successful", 2), ran["apply"].output


def test_the_workflow_applies_nothing_that_changed_after_the_preview(cloud, run_workflow):
    def approve_after_a_push():
        edit("vars/prod.yml", "key_pair: ops", "key_pair: ops\n    desired_size: 50")
        return True

    ran = run_workflow("ACK change", approve_after_a_push)
    assert (ran["apply"].status, "not approved" in ran["apply"].output, cloud.ack.clusters) == ("failed", True, {})


def test_the_workflow_for_bare_metal_buys_what_was_approved_and_no_more(cloud, run_workflow):
    def approve_after_a_push():
        edit("vars/metal.yml", "count: 2", "count: 3")
        return True

    refused = run_workflow("KCE bare metal change", approve_after_a_push)["apply"]
    assert (refused.status, "Approved: 2" in refused.output, cloud.kingsoft.bought) == ("failed", True, [])
    assert run_workflow("KCE bare metal change")["apply"].status == "successful"
    assert len(cloud.kingsoft.bought) == 3


def test_nothing_is_applied_after_a_refusal_a_cancel_a_failed_preview_or_no_preview(cloud, run_workflow, launch):
    assert list(run_workflow("ACK change", lambda: False)) == ["preview", "review", "branch", "approval"]
    assert list(run_workflow("ACK change", cancel="review")) == ["preview", "review"]
    assert list(run_workflow("ACK change", cncloud_vars_file="vars/prd.yml")) == ["preview"]
    launch("ACK apply approved plan", "failed", "There is no approved plan")
    assert not cloud.ack.clusters


def test_the_fleet_check_fails_until_every_cluster_is_in_step(launch, build):
    build("prod")
    assert launch("Fleet check", "failed", "train")["fleet_drifted"] is True
    build("metal")
    assert launch("Fleet check")["fleet_drifted"] is False
    assert Path("job/project/report/report.md").exists()  # an installed collection cannot be written to
    edit("inventory/clusters.yml", "vars/prod.yml", "vars/prd.yml")
    assert launch("Fleet check", "failed", "vars/prd.yml does not exist")["fleet_drifted"] is not False
    edit("vars/metal.yml", "epc_cluster: demo", "epc_cluster: [demo")
    assert launch("Fleet check", "failed", "vars/metal.yml could not be read")["fleet_drifted"] is None


def test_the_fleet_upgrade_takes_its_version_as_it_was_typed(cloud, credentials, launch):
    cloud.settings.creatable_versions = "any"
    cloud.changed("ack_cluster", CLUSTER, credentials["alibaba"], kubernetes_version="1.28")
    artifacts = launch("Fleet upgrade", saying="upgrades no Kingsoft cluster", fleet_upgrade_version="1.30")
    assert (artifacts["fleet_totals"]["in_step"], cloud.cluster().record["current_version"][:5]) == (1, "1.30.")


def test_the_fleet_check_fails_on_a_misnamed_group(launch, build):
    build("metal")
    edit("inventory/clusters.yml", "ack_clusters:", "ack_cluster:")
    assert launch("Fleet check", "failed", "Name that ack_clusters")["fleet_drifted"] is None


def test_the_inventory_sources(prod, credentials):
    prod.changed("kce_epc_nodes", BUY, credentials["kingsoft"], count=1)
    for source in awx.OBJECTS["awx_inventory_sources"]:
        env = awx.injected(source["cloud"], credentials[source["cloud"]])
        graph = run("ansible-inventory", "-i", f"job/project/{source['source_path']}", "--graph", env=env)
        assert f"@{source['name'][:3].lower()}_cluster_" in graph
