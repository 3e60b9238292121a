"""AWX cannot run here, so its parts do: the injectors, ansible-runner, and the modules of awx.awx."""

import json
import shutil
import zipfile
from pathlib import Path

import ansible_runner
import pytest

from support import awx
from support.collection import ROOT
from support.samples import BUY, CLUSTER
from support.shell import environment, run
from support.stand_ins import serving

TEMPLATES = {template["name"]: template for template in awx.OBJECTS["awx_job_templates"]}


@pytest.fixture
def credentials(cloud):
    shutil.copytree(awx.FOLDER / "project", "job/project")
    return awx.credentials_from_environment()


@pytest.fixture
def launch(credentials):
    """Runs a job template, and gives what it published with set_stats."""

    def run_job(name, status="successful", **answers):
        template = TEMPLATES[name]
        shutil.rmtree("job/env", ignore_errors=True)
        job = ansible_runner.run(
            private_data_dir="job",
            playbook=template["playbook"],
            cmdline="--diff --check" if template["job_type"] == "check" else "--diff",
            extravars=awx.extra_vars(template, answers),
            envvars=environment() | awx.injected(template["cloud"], credentials[template["cloud"]]),
            quiet=True,
        )
        assert job.status == status, job.stdout.read()
        (stats,) = (event for event in job.events if event["event"] == "playbook_on_stats")
        return stats["event_data"]["artifact_data"]

    return run_job


def test_every_key_and_token_is_a_secret_input():
    for kind in awx.OBJECTS["awx_credential_types"].values():
        secret = {field["id"] for field in kind["inputs"]["fields"] if field.get("secret")}
        assert secret == {"access_key", "secret_key", "security_token"}


def test_the_jobs_for_ack(cloud, credentials, launch):
    assert launch("ACK drift check")["ack_changes"] == ["create cluster prod", "create node pool general"]
    assert not cloud.ack.clusters
    cloud.changed("ack_cluster", CLUSTER, credentials["alibaba"], kubernetes_version="1.33")
    stats = launch("ACK converge")
    assert (stats["ack_cluster_id"], stats["ack_node_pool_ids"]) == (cloud.cluster().id, {"general": cloud.pool().id})
    pool = {"ack_scale_cluster": "prod", "ack_scale_node_pool": "general"}
    launch("ACK scale", **pool, ack_scale_desired_size="4")
    assert launch("ACK scale", **pool)["ack_drifted"] is False
    launch("ACK scale", **pool, ack_scale_auto_scaling="true", ack_scale_max_instances="9")
    assert (len(cloud.pool().nodes), cloud.pool().record["auto_scaling"]["max_instances"]) == (4, 9)
    upgraded = launch("ACK upgrade", ack_upgrade_cluster="prod", ack_upgrade_version="1.34")
    assert upgraded["ack_kubernetes_version"] == "1.34.1-aliyun.1"
    cloud.tamper(cluster="prod", node_pool="general", fields={"kubernetes_config": {"labels": []}})
    drift = launch("ACK drift check")
    assert (drift["ack_drifted"], drift["ack_changes"]) == (True, ["update node pool general: labels"])
    launch("ACK converge", "failed", ack_state="absent")
    launch("ACK converge", ack_state="absent", ack_force="true")
    assert not cloud.ack.clusters


def test_the_jobs_for_bare_metal(cloud, launch):
    assert launch("KCE bare metal")["epc_instance_ids"] == cloud.kingsoft.bought
    assert launch("KCE bare metal scale", epc_scale_group="train")["epc_drifted"] is False
    lower = {"epc_scale_group": "train", "epc_scale_count": "1", "epc_scale_force": "true"}
    launch("KCE bare metal scale", "failed", **lower)
    launch("KCE bare metal scale", **lower, epc_scale_delete_instances="true")
    assert (len(cloud.members("train")), len(cloud.kingsoft.given_back)) == (1, 1)


def test_the_inventory_sources(prod, credentials):
    prod.changed("kce_epc_nodes", BUY, credentials["kingsoft"], count=1)
    for source in awx.OBJECTS["awx_inventory_sources"]:
        env = awx.injected(source["cloud"], credentials[source["cloud"]])
        graph = run("ansible-inventory", "-i", f"job/project/{source['source_path']}", "--graph", env=env)
        assert f"@{source['name'][:3].lower()}_cluster_" in graph


@pytest.mark.tooling
def test_the_loader_runs_on_the_real_modules():
    (wheel,) = ROOT.glob(".venv/wheels/ansible-12.*.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall("awx", [name for name in archive.namelist() if name.startswith("ansible_collections/awx/")])
    api = awx.Api(organizations=["Default"], projects=["cncloud.k8s"], credentials=["ali", "ks"])
    names = json.dumps({"awx_credentials": {"alibaba": "ali", "kingsoft": "ks"}})
    with serving(api.answer) as (url, _seen):
        env = {
            "CONTROLLER_HOST": url,
            "CONTROLLER_OAUTH_TOKEN": "token",
            "ANSIBLE_COLLECTIONS_PATH": str(Path("awx").absolute()),
        }
        run("ansible-playbook", awx.FOLDER / "load.yml", "-e", names, env=env)
    declared = awx.OBJECTS["awx_credential_types"].values()
    assert [kind["injectors"] for kind in api.objects["credential_types"]] == [kind["injectors"] for kind in declared]
    surveys = {each["name"]: api.related[each["id"], "survey_spec"][0]["spec"] for each in api.objects["job_templates"]}
    assert surveys == {name: template["survey"] for name, template in TEMPLATES.items()}
    assert len(api.objects["inventory_sources"]) == 2
