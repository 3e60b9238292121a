"""extensions/awx/load.yml, on the real modules of awx.awx and a stand-in for AWX's API."""

import copy
import json

import pytest

from support import awx
from support.collection import FIXTURES
from support.shell import run, unpack_collection
from support.stand_ins import serving

pytestmark = pytest.mark.tooling
HOOK = "https://hooks.example.com/fleet"
BOTH = {"alibaba": "ali", "kingsoft": "ks"}


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    folder = unpack_collection("awx/awx", tmp_path_factory.mktemp("awx"))

    def run_loader(api, fails=False, **variables):
        with serving(api.answer) as (url, _seen):
            env = {"CONTROLLER_HOST": url, "CONTROLLER_OAUTH_TOKEN": "token", "ANSIBLE_COLLECTIONS_PATH": str(folder)}
            env["ANSIBLE_PIPELINING"] = "1"
            return run("ansible-playbook", awx.FOLDER / "load.yml", "-e", json.dumps(variables), env=env, fails=fails)

    return run_loader


@pytest.fixture(scope="module")
def first_load(load):
    """As the manual has it: the types, then the admin's credentials, then the rest."""
    api = awx.Api(organizations=["Default"], projects=["cncloud.k8s"], credential_types=["Vault"])
    load(api)
    vault, alibaba, kingsoft, kubeconfig = (each["id"] for each in api.all("credential_types"))
    for name, kind in {"vault": vault, "ali": alibaba, "ks": kingsoft, "ks staging": kingsoft}.items():
        api.create("credentials", name=name, credential_type=kind)
    api.create("credentials", name="kube", credential_type=kubeconfig)
    load(api, awx_credentials=BOTH | {"kubeconfig": "kube"}, awx_notification_url=HOOK)
    return api


@pytest.fixture
def api(first_load):
    return copy.deepcopy(first_load)


def credentials_of(api, name):
    return sorted(each["name"] for each in api.attached(api.named("job_templates", name), "credentials"))


def questions_of(api, name):
    return api.surveys[api.named("job_templates", name)["id"]]["spec"]


def test_everything_is_loaded(api):
    for kind in awx.OBJECTS["awx_credential_types"].values():
        assert api.named("credential_types", kind["name"])["injectors"] == kind["injectors"]
    for template in awx.OBJECTS["awx_job_templates"]:
        name, cloud = template["name"], template["cloud"]
        assert (
            credentials_of(api, name) == {"any": ["ali", "ks"], "alibaba": ["ali"], "kingsoft": ["ks", "kube"]}[cloud]
        )
        assert (awx.FOLDER / "project" / api.named("job_templates", name)["playbook"]).exists()
    assert [each["variable"] for each in questions_of(api, "ACK converge")] == [
        "cncloud_vars_file",
        "ack_state",
        "ack_force",
    ]
    assert questions_of(api, "ACK converge")[0]["default"] == "vars/prod.yml"
    assert {"ACK nodes", "KCE nodes"} <= {each["name"] for each in api.all("inventory_sources")}


@pytest.mark.parametrize("workflow", awx.OBJECTS["awx_workflows"], ids=lambda each: each["name"])
def test_a_workflow_reaches_its_apply_only_through_the_approval(api, workflow):
    owner = api.named("workflow_job_templates", workflow["name"])["id"]
    nodes = [node for node in api.all("workflow_job_template_nodes") if node["workflow_job_template"] == owner]
    edges = {
        (node["identifier"], relation, other["identifier"])
        for node in nodes
        for relation in ("success_nodes", "failure_nodes", "always_nodes")
        for other in api.attached(node, relation)
    }
    assert edges == {
        ("preview", "success_nodes", "review"),
        ("review", "success_nodes", "branch"),
        ("branch", "failure_nodes", "approval"),
        ("approval", "success_nodes", "apply"),
    }
    runs = {node["identifier"]: api.objects[node["unified_job_template"]]["name"] for node in nodes}
    assert runs == workflow["jobs"] | {"approval": "Apply this plan"}


def test_the_fleet_is_checked_nightly_with_a_notification(api):
    check, (schedule,) = api.named("job_templates", "Fleet check"), api.all("schedules")
    assert (schedule["unified_job_template"], check["job_type"]) == (check["id"], "check")
    assert "FREQ=DAILY" in schedule["rrule"]
    assert api.named("inventory_sources", "Clusters")["inventory"] == check["inventory"]
    (notification,) = api.attached(check, "notification_templates_error")
    assert notification["notification_configuration"]["url"] == HOOK


def test_the_inputs_of_the_credential_types_are_as_released():
    """AWX refuses to change the inputs of a type that is in use, so a change would stop every reload."""
    inputs = {cloud: kind["inputs"] for cloud, kind in awx.OBJECTS["awx_credential_types"].items()}
    assert inputs.items() >= json.loads((FIXTURES / "released/awx-credential-inputs.json").read_text()).items()


def test_reloading_keeps_what_an_admin_attached(api, load):
    api.related[api.named("job_templates", "KCE bare metal")["id"], "credentials"] += [
        api.named("credentials", "vault")["id"]
    ]
    check = api.named("job_templates", "Fleet check")
    api.related[check["id"], "notification_templates_error"] += [
        api.create("notification_templates", name="mail")["id"]
    ]
    load(api, awx_credentials={"kingsoft": "ks staging"}, awx_overwrite=True, awx_notification_url=HOOK)
    assert [each["name"] for each in api.attached(check, "notification_templates_error")] == [
        "Fleet check failed",
        "mail",
    ]
    assert credentials_of(api, "KCE bare metal") == ["ks staging", "kube", "vault"]
    assert credentials_of(api, "Doctor") == ["ali", "ks staging"]


def test_a_second_environment_stands_beside_the_first(api, load):
    before = copy.deepcopy((api.objects, api.related))
    assert "Set awx_environment" in load(api, awx_credentials={"kingsoft": "ks staging"}, fails=True)
    assert (api.objects, api.related) == before
    load(api, awx_credentials={"kingsoft": "ks staging"}, awx_environment="staging")
    assert (before[0].items() <= api.objects.items(), before[1].items() <= api.related.items()) == (True, True)
    assert credentials_of(api, "KCE bare metal (staging)") == ["ks staging"]
    assert questions_of(api, "KCE bare metal (staging)")[0]["default"] == "vars/staging-metal.yml"
