"""Which variables are taken for a slip, and which guards hold. tests/integration/test_roles.py goes through Ansible."""

import re
from pathlib import Path
from types import SimpleNamespace

import pytest

from support.collection import ROOT, internal, plugin
from support.samples import CLUSTER
from support.surface import with_imports

variables, slips = plugin("plugin_utils._variables"), plugin("plugin_utils._slips")
Refused = internal("_core.errors").Refused
LIMITS, PLAN = {"nodes_removed": 0}, "plan.json"
CHANGING = (
    "ack",
    "ack_upgrade",
    "ack_replace_pool",
    "ack_scale",
    "ack_repair",
    "epc",
    "epc_scale",
    "epc_repair",
    "fleet",
)


def judge(owner, given, alone=True, users=None):
    """The guards that the run gets."""
    options = plugin("plugin_utils._guards").guards(owner, SimpleNamespace(), given)
    slips.refuse_slips(owner, given, options, alone=alone, users=users)
    return options


@pytest.mark.parametrize(
    ("owner", "typed", "value", "hint"),
    [
        ("ack", "ack_node_pool", [{}], "ack_node_pools?"),
        ("ack", "ack_nodePools", [{}], "ack_node_pools?"),
        ("ack", "akc_node_pools", [{}], "ack_node_pools?"),
        ("ack", "ack_pools", [{}], "ack_node_pools?"),
        ("ack", "ack_add_ons", [{}], "ack_addons?"),
        ("ack", "ack_purge", True, "ack_purge_node_pools?"),
        ("ack", "ack_sate", "absent", "ack_state?"),
        ("ack", "ack_regoin", "cn-beijing", "ack_region?"),
        ("ack", "cncloud_var_file", "prod.yml", "cncloud_vars_file?"),
        ("ack", "ack_approval", PLAN, "ack_approved_plan?"),
        ("ack", "ack_approved", PLAN, "ack_approved_plan?"),
        ("ack", "approved_plan", PLAN, "ack_approved_plan?"),
        ("ack", "ack_scale_approved_plan", PLAN, "Name it ack_approved_plan"),
        ("ack", "fleet_approved_plan", PLAN, "Name it ack_approved_plan"),
        ("ack", "fleet_plan_out", PLAN, "Name it ack_plan_out"),
        ("ack", "fleet_preflight", "fail", "ack_preflight?"),
        ("ack", "ack_profile", "shop", "fleet_connection"),
        ("ack", "ack_access_key", "key", "fleet_connection"),
        ("ack", "ALIBABA_CLOUD_ACCESS_KEY_ID", "key", "fleet_connection"),
        ("ack_scale", "ack_limit", LIMITS, "ack_limits?"),
        ("ack_scale", "ack_scale_region", "cn-beijing", "ack_region?"),
        ("ack_scale", "ack_scale_count", 5, "ack_scale_desired_size?"),
        ("ack_scale", "ack_scale_size", 5, "ack_scale_desired_size?"),
        ("epc", "epc_groups", [{}], "epc_node_groups?"),
        ("epc", "kce_limits", LIMITS, "epc_limits?"),
        ("epc", "kce_region", "cn-beijing-6", "epc_region?"),
        ("epc", "ack_approved_plan", PLAN, "Name it epc_approved_plan"),
        ("epc", "epc_secret_key", "key", "fleet_connection"),
        ("epc_scale", "epc_kube_config", "config", "epc_kubeconfig?"),
        ("epc_repair", "epc_repair_limits", LIMITS, "epc_limits?"),
        ("epc_repair", "epc_repair_approved_plan", PLAN, "epc_approved_plan?"),
        ("ack_upgrade", "ack_upgrade_pools", ["a"], "ack_upgrade_node_pools?"),
        ("ack_export", "ack_export_froce", True, "ack_export_force?"),
        ("ack_replace_pool", "ack_replace_batch_size", 2, "ack_replace_pool_batch_size?"),
        ("fleet", "fleet_plan", PLAN, "fleet_plan_out?"),
    ],
)
def test_a_slip_is_refused(owner, typed, value, hint):
    Path(PLAN).touch()
    with pytest.raises(Refused, match=f"{typed} is set.*{re.escape(hint)}"):
        judge(owner, {typed: value})


def typing_errors(name):
    for index in range(len(name) - 1):
        yield name[:index] + name[index + 1 :]
        yield name[:index] + name[index] + name[index:]
        yield name[:index] + name[index + 1] + name[index] + name[index + 2 :]
    yield from (name[:-1], name.upper(), name.replace("_", "-"))


@pytest.mark.parametrize("owner", CHANGING)
@pytest.mark.parametrize(("option", "value"), [("approved_plan", PLAN), ("plan_out", PLAN), ("limits", LIMITS)])
def test_a_guard_holds_and_is_refused_when_empty_or_mistyped(owner, option, value):
    for name in variables.guard_variables(owner, option):
        assert judge(owner, {name: value}) == {option: value}
        for wrong in ({name: None}, {name: " "}, *({typed: value} for typed in set(typing_errors(name)) - {name})):
            with pytest.raises(Refused):
                judge(owner, wrong)


def test_the_guards_of_role_ack_hold_for_every_job_on_ack_that_has_none_of_its_own():
    shared = {"ack_limits": LIMITS, "ack_approved_plan": PLAN}
    assert judge("ack_upgrade", shared) == {"limits": LIMITS, "approved_plan": PLAN}
    assert judge("ack_scale", shared | {"ack_scale_limits": {}}) == {"limits": {}, "approved_plan": PLAN}
    assert judge("ack_export", shared) == {}


OWN = {
    "ack_stage": "prod",
    "ack_timeout": 30,
    "ack_limit": 5,
    "ack_team": "web",
    "ack_approver": "alice",
    "ack_regions": ["cn-beijing"],
    "ack_clusters": [{}],
    "ack_cluster_name": "prod",
    "ack_node_pool": "general",
    "ack_cpu_limits": {"cpu": 1},
    "ack_approved": True,
    "ack_upgrade_window": "sunday",
    "ack_node_pool_ids": {},
    "epc_train": {"name": "train"},
    "epc_repair_ticket": 12,
    "fleet_name": "eu",
    "limits": {"cpu": 1},
    "ack_scale_limits": LIMITS,
    "ack_scale_node_pool": "general",
    "region": "eu",
    "profile": "dev",
}


@pytest.mark.parametrize("owner", [*CHANGING, "epc_swap", "epc_export", "ack_export", "doctor"])
def test_the_users_own_variables_and_those_of_other_roles_pass(owner):
    assert judge(owner, OWN).keys() <= {"limits"}


def test_a_variable_that_the_user_uses_is_theirs():
    assert judge("ack", {"ack_profile": "Edge", "ack_cluster": {"tags": {"kind": "{{ ack_profile }}"}}}) == {}
    play = {"module_defaults": {"group/cncloud.k8s.ack": {"access_key": "{{ ack_access_key }}"}}}
    assert judge("ack", {"ack_access_key": "key", "alicloud_secret_key": "key"}, alone=False, users=play) == {}
    assert judge("ack", {"epc_approved_plan": PLAN}, alone=False) == {}


@pytest.mark.parametrize("nothing", [None, ""])
@pytest.mark.parametrize("guard", ["approved_plan", "limits", "plan_out"])
def test_a_modules_empty_guard_is_refused(cloud, guard, nothing):
    cloud.refused("ack_cluster", CLUSTER, {guard: nothing}, saying=[f"{guard} is empty", "default(omit)"])
    cloud.refused("ack_stack", cluster=CLUSTER | {guard: nothing}, saying=f"{guard} is empty")


def test_a_null_limit_is_refused(cloud):
    cloud.refused("ack_cluster", CLUSTER, limits={"nodes_removed": None}, saying="limits.nodes_removed")


@pytest.mark.parametrize("name", ["ack_replace_pool", "ack_upgrade", *variables.PLAYBOOKS])
def test_whatever_a_playbook_reads_or_publishes_is_known(name):
    own, of_both_clouds = (ROOT / f"playbooks/{each}.yml" for each in (name, name[4:]))
    text = with_imports(own if own.exists() else of_both_clouds).replace("cncloud_playbook: ", ".")
    used = set(re.findall(r"(?<![\w./])(?:ack|epc|doctor|fleet)_\w+", text)) - {name, "fleet_notable"}
    assert used
    assert [each for each in used if not (variables.RESULTS.fullmatch(each) or variables.is_known(each))] == []
