"""Every cloud module at -vvvv --diff, succeeding and failing, shows no secret."""

import base64
import json
from pathlib import Path
from urllib.parse import quote

import pytest

from support.collection import MODULES
from support.samples import BUY, CLUSTER, GENERAL, PASSWORD, POOL, without
from support.shell import play, task

TOKEN, WRONG = "sts/token+0123456789", "a-wrong-secret-key"
PROD, LOGIN = {"cluster": "prod"}, {"login_password": PASSWORD, "update_password": "always"}
CONFIG = {"config": {"password": PASSWORD}}
METAL = without(BUY, "ssh_key_id") | {"count": 1, "password": PASSWORD}
CALLS = {
    "ack_cluster": CLUSTER | {"addons": [{"name": "knative", **CONFIG}]},
    "ack_stack": {"cluster": CLUSTER, "node_pools": [POOL | LOGIN | {"name": "stacked"}]},
    "ack_node_pool": GENERAL | LOGIN,
    "ack_node_pool_set": PROD | {"pools": [GENERAL | LOGIN]},
    "ack_nodes": PROD | {"node_pool": "general", "instance_ids": ["i-1"], "reinstall": True, "password": PASSWORD},
    "ack_node_repair": PROD | {"nodes": ["i-1"]},
    "ack_addon": PROD | {"name": "logtail-ds", **CONFIG},
    "ack_node_pool_upgrade": GENERAL | {"runtime_version": "2.1.4"},
    "ack_cluster_upgrade": PROD | {"kubernetes_version": "1.34"},
    "ack_node_pool_replace": PROD | {"name": "stacked", "overrides": {"tee_enable": True, "login_password": PASSWORD}},
    "ack_kubeconfig": PROD | {"dest": "kubeconfig"},
    "ack_cluster_export": PROD | {"dest": "export.yml"},
    "ack_cluster_info": {"details": True},
    "ack_access": PROD | {"uid": "200000000000000001", "permissions": [{"role_name": "dev"}]},
    "ack_access_info": PROD | {"uid": "200000000000000001"},
    "ack_offboard": {"uid": "200000000000000001"},
    "ack_autoscaler": PROD | {"scaler_type": "cluster-autoscaler"},
    "ack_policy": PROD | {"name": "ACKAllowedRepos", "state": "absent"},
    **dict.fromkeys(["ack_autoscaler_info", "ack_policy_info"], PROD),
    **dict.fromkeys(["ack_node_pool_info", "ack_node_info", "ack_addon_info"], PROD),
    "ack_status_info": PROD,
    "ack_task": PROD | {"state": "running"},
    "ack_stock_info": {"instance_types": ["ecs.g7.xlarge"]},
    "kce_status_info": {"cluster": "demo"},
    "kce_epc_nodes": METAL,
    "kce_epc_node_set": {"cluster": "demo", "groups": [METAL | {"count": 2}]},
    "kce_epc_node_repair": {
        "cluster": "demo",
        "group": "train",
        "drain": False,
        "reinstall": True,
        "password": PASSWORD,
    },
    "kce_epc_node_swap": {"cluster": "demo", "node_groups": [METAL], "repaired": ["spare"]},
    "kce_cluster_export": {"cluster": "demo", "dest": "metal.yml"},
    "kce_epc_host": {"instance_ids": ["no-such-machine"], "state": "absent"},
    "kce_node": {"cluster": "demo", "nodes": ["joined"], "state": "cordoned", "kubeconfig": "demo.kubeconfig"},
    "kce_epc_catalog_info": {},
    "kce_epc_health_info": {},
    "kce_node_info": {"cluster": "demo"},
    **{name: {} for name in ("ack_doctor", "kce_doctor", "kce_cluster_info", "kce_epc_host_info")},
}


@pytest.mark.parametrize("in_controller", [True, False])
def test_no_secret_is_printed_or_returned(prod, server, in_controller):
    # The sandbox's keys are made up, and returning them is its job. test_fleet.py has the same test for a fleet.
    assert {*CALLS, "sandbox", "fleet"} == set(MODULES)
    prod.tamper(epc_host="spare", model="GPU-I")
    prod.tamper(epc_host="joined", model="GPU-I", joins="demo")
    Path("demo.kubeconfig").write_text(json.dumps(server.kubeconfigs["demo"]))
    accounts, tasks = {"ack": prod.ack.account, "kce": prod.kingsoft.account}, []
    calls = CALLS | {"ack_task": CALLS["ack_task"] | {"task_id": prod.cluster().tasks[0]["task_id"]}}
    for module, options in calls.items():
        account = accounts[module[:3]]
        keys = {"access_key": account.access_key, "secret_key": account.secret_key, "security_token": TOKEN}
        tasks.append(task(module, options, keys))
        # Both ways share each task's own failures, so as slow modules only some fail.
        if in_controller or module in ("ack_stack", "ack_addon", "ack_doctor", "kce_epc_nodes", "kce_doctor"):
            tasks.append(task(module, options, keys, {"secret_key": WRONG}, ignore_errors=True))
    tasks.append(task("ack_node_pool", POOL, {"login_pasword": PASSWORD, "secret_key": WRONG}, ignore_errors=True))
    # Ansible 2.19 and later quote the lines around a failed task, so the secrets come from a file of their own.
    secrets = [
        TOKEN,
        WRONG,
        PASSWORD,
        *(key for each in accounts.values() for key in (each.access_key, each.secret_key)),
    ]
    text = json.dumps(tasks)
    for index, secret in enumerate(secrets):
        text = text.replace(secret, f"{{{{ secret_{index} }}}}")
    variables = {f"secret_{index}": secret for index, secret in enumerate(secrets)}
    Path("secrets.json").write_text(json.dumps(variables | {"cncloud_in_controller": in_controller}))
    output = play(json.loads(text), "-vvvv", "--diff", "-e", "@secrets.json")
    assert f"ignored={len(tasks) - len(CALLS) - 2}" in output  # all but the two doctors, and the misspelt option
    assert "x-acs-security-token:********" in output  # the cloud quoted it
    output += Path("export.yml").read_text()
    key_data = Path("kubeconfig").read_text().split()[-1]
    for secret in (*secrets, key_data, server.kubeconfigs["demo"]["users"][0]["user"]["token"]):
        for form in (secret, quote(secret, safe=""), base64.b64encode(secret.encode()).decode()):
            assert form not in output
