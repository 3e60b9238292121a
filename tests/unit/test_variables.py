"""Which variables are taken for a slip. tests/integration/test_roles.py has the way through Ansible."""

import re

import pytest

from support.collection import ROOT, plugin
from support.surface import with_imports

variables = plugin("plugin_utils._variables")


@pytest.mark.parametrize(
    ("owner", "typed", "hint"),
    [
        ("ack", "ack_node_pool", "Did you mean ack_node_pools?"),
        ("ack", "ack_nodePools", "Did you mean ack_node_pools?"),
        ("ack", "akc_node_pools", "Did you mean ack_node_pools?"),
        ("ack", "ack_pools", "Did you mean ack_node_pools?"),
        ("ack", "ack_add_ons", "Did you mean ack_addons?"),
        ("ack", "ack_purge", "Did you mean ack_purge_node_pools?"),
        ("ack", "cncloud_var_file", "Did you mean cncloud_vars_file?"),
        ("ack_scale", "ack_approved_plan", "Did you mean ack_scale_approved_plan?"),
        ("ack_upgrade", "ack_limits", "Did you mean ack_upgrade_limits?"),
        ("epc", "epc_groups", "Did you mean epc_node_groups?"),
        ("epc_scale", "epc_aproved_plan", "Did you mean epc_approved_plan?"),
        ("epc_scale", "epc_kube_config", "Did you mean epc_kubeconfig?"),
        ("epc_repair", "epc_limit", "Did you mean epc_limits?"),
        ("epc_repair", "epc_repair_limits", "It reads: epc_repair_nodes, "),
        ("ack_upgrade", "ack_upgrade_pools", "Did you mean ack_upgrade_node_pools?"),
        ("ack_export", "ack_export_froce", "Did you mean ack_export_force?"),
        ("ack_replace_pool", "ack_replace_batch_size", "Did you mean ack_replace_pool_batch_size?"),
        ("ack_scale", "ack_scale_count", "It reads: ack_scale_cluster, "),
    ],
)
def test_a_near_miss_is_named(owner, typed, hint):
    (warning,) = variables.near_misses(owner, {typed: 1})
    assert (typed in warning, hint in warning) == (True, True)


def test_the_users_own_variables_and_those_of_other_roles_pass():
    own = {"ack_cluster": "{{ ack_clusters[0] }}", "ack_clusters": [{}], "ack_cluster_name": "prod", "ack_team": "web"}
    assert variables.near_misses("ack", own | {"ack_scale_node_pool": "general", "ack_node_pool_ids": {}}) == []


@pytest.mark.parametrize("name", ["ack_replace_pool", "ack_upgrade", *variables.PLAYBOOKS])
def test_whatever_a_playbook_reads_or_publishes_is_known(name):
    text = with_imports(ROOT / f"playbooks/{name}.yml")
    used = set(re.findall(r"(?<![\w./])(?:ack|epc|doctor|fleet)_\w+", text)) - {
        name,
        "fleet_notable",
    }  # that is a group
    assert used
    assert [each for each in used if not (variables.RESULTS.fullmatch(each) or variables._is_known(each))] == []


@pytest.mark.parametrize(
    "file",
    [
        *(f"roles/{name}/tasks/main.yml" for name in ("ack", "ack_upgrade", "ack_replace_pool", "epc")),
        *(f"playbooks/{name}.yml" for name in ("ack_scale", "epc_scale", "epc_repair")),
    ],
)
def test_whatever_changes_a_cloud_hands_on_every_guard(file):
    options = set(re.findall(r"^ +(\w+): ", (ROOT / file).read_text(), re.M))
    assert {"plan_out", "approved_plan", "limits", "preflight"} <= options
