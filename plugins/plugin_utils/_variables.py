"""The variables that each role and playbook reads, and their values."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleError
from ansible.module_utils.common.yaml import yaml_load

from ..module_utils._core.engine.review.options import PLAN_FIELDS
from ..module_utils._core.errors import Refused
from ._controller import plain

ROLES = Path(__file__).parents[2] / "roles"
GROUPS = {"ack": "ack_clusters", "epc": "epc_clusters"}  # where an inventory has the clusters of each role
OMITTED = object()
PLAN_OPTIONS = tuple(field.name for field in PLAN_FIELDS)

_OF_ROLE_EPC = (
    *("epc_cluster", "epc_region", "epc_kubeconfig", "epc_drain", "epc_wait_timeout"),
    *(f"epc_{option}" for option in PLAN_OPTIONS),
)
# What a playbook reads, apart from the variables of the role that it runs.
PLAYBOOKS = {
    "ack": ("ack_fail_on_drift",),
    "epc": ("epc_fail_on_drift",),
    "ack_scale": (
        *("ack_scale_cluster", "ack_scale_node_pool", "ack_scale_desired_size"),
        *("ack_scale_auto_scaling", "ack_scale_min_instances", "ack_scale_max_instances"),
        *("ack_region", *(f"ack_scale_{option}" for option in PLAN_OPTIONS)),
    ),
    "ack_repair": (
        *("ack_repair_cluster", "ack_repair_nodes", "ack_repair_method", "ack_repair_batch_size"),
        *("ack_repair_wait_timeout", "ack_cluster", "ack_region", *(f"ack_repair_{option}" for option in PLAN_OPTIONS)),
    ),
    "ack_roll": (
        *(f"ack_roll_{name}" for name in ("node_pool", "max_surge", "max_unavailable", "max_nodes", "soak")),
        *("ack_cluster", "ack_node_pools", "ack_template", "ack_template_parameters", "ack_state", "ack_rollout"),
        *("ack_concurrency", "ack_wait_timeout", "ack_region", *(f"ack_{option}" for option in PLAN_OPTIONS)),
    ),
    "epc_scale": (
        *("epc_scale_group", "epc_scale_count", "epc_scale_force", "epc_scale_delete_instances"),
        *("epc_node_groups", *_OF_ROLE_EPC),
    ),
    "epc_roll": (
        *("epc_roll_group", "epc_roll_max_unavailable", "epc_roll_max_nodes", "epc_roll_soak"),
        *("epc_node_groups", "epc_state", "epc_rollout", *_OF_ROLE_EPC),
    ),
    "epc_swap": ("epc_swap_nodes", "epc_swap_repaired", "epc_swap_delete_instances", "epc_node_groups", *_OF_ROLE_EPC),
    "fleet": (
        *("fleet_report", "fleet_plan_out", "fleet_approved_plan", "fleet_connection"),
        *("fleet_serial", "fleet_calls_in_flight", "fleet_fail_on_drift", "fleet_limits", "fleet_plan_valid_for"),
        *("fleet_wave", "fleet_whole_inventory"),
        *("fleet_upgrade_version", "fleet_soak", "fleet_precheck_only", "fleet_health_urls"),
    ),
    "epc_repair": (
        *("epc_repair_nodes", "epc_repair_group", "epc_repair_reinstall", "epc_repair_batch_size"),
        *("epc_repair_image_id", "epc_repair_gpu_image_driver_id", "epc_repair_ssh_key_id", "epc_repair_password"),
        *("epc_repair_data_disks", "epc_repair_container", "epc_repair_cloud_notes", "epc_node_groups", *_OF_ROLE_EPC),
    ),
    "ack_offboard": ("offboard_uid", "offboard_regions", "ack_region"),
    "ack_status": ("status_cluster", "ack_region"),
    "epc_status": ("status_cluster", "epc_region", "epc_kubeconfig"),
    "doctor": ("doctor_ack_cluster", "doctor_kce_cluster"),
}
# What roles and playbooks set. In an AWX workflow it comes back as the next job's variables.
RESULTS = re.compile(
    r"\w+_result|doctor_(ack|kce)|(ack|epc)_(cluster_id|changes|drifted|failed|findings|plan|warnings)"
    r"|ack_(outputs|template_outputs|node_pool_ids?|outdated_nodes|kubernetes_version)|epc_(exported|instance_ids|drifted_nodes)"
    r"|fleet_(drifted|summary|totals|plans)"
)


def variables_for(owner: str, options: Iterable[str]) -> dict[str, str]:
    """The variable by which the user of a role or a playbook sets each of these options, if there is one."""
    names = ((option, f"{prefix}_{option}") for option in options for prefix in (owner.partition("_")[0], owner))
    return {option: name for option, name in names if name in defaults_of(owner)}


def guard_variables(owner: str, option: str) -> list[str]:
    """The first that is set counts. A guard of role ack holds for every job on ACK, and a fleet's limits for all."""
    own = variables_for(owner, [option]).get(option)
    if not own:
        return []
    wider = [f"{owner.partition('_')[0]}_{option}", *(["fleet_limits"] if option == "limits" else [])]
    return list(dict.fromkeys([own, *wider]))


@cache
def defaults_of(owner: str) -> dict[str, Any]:
    """Every variable of a role or a playbook, with its default."""
    defaults = dict.fromkeys(PLAYBOOKS.get(owner, ()))
    specs = ROLES / owner / "meta/argument_specs.yml"
    if specs.exists():
        options = yaml_load(specs.read_text(encoding="utf-8"))["argument_specs"]["main"]["options"]
        defaults |= {name: option.get("default") for name, option in options.items()}
    return defaults


@cache
def is_known(name: str) -> bool:
    if not name.startswith(tuple(PLAYBOOKS)):
        return False
    owners = {*PLAYBOOKS, *(role.name for role in ROLES.iterdir())}
    return any(name in defaults_of(owner) for owner in owners)


def loaded_value(name: str, templar: Any, variables: Mapping[str, Any]) -> Any:
    """As Ansible holds it, or OMITTED. A playbook's `default` would hide a missing artifact inside the value."""
    if name not in variables:
        return OMITTED
    try:
        # Ansible is slow to find that a large value holds no Jinja.
        if not re.search(r"\{[{%#]", json.dumps(plain(variables[name]))):
            return variables[name]
        holder = templar.template({"value": variables[name]})
    except AnsibleError as error:
        raise Refused(" ".join(f"{name} is set, and has no value: {error.message}".split())) from None
    # From 2.19 on, Ansible itself drops `omit` from a dictionary. Before, it is a word among the variables.
    omit = templar.available_variables.get("omit")
    return (_without(omit, holder) if omit else holder).get("value", OMITTED)


def value_of(name: str, templar: Any, variables: Mapping[str, Any]) -> Any:
    value = loaded_value(name, templar, variables)
    return value if value is OMITTED else plain(value)


def _without(omit: str, value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without(omit, item) for key, item in value.items() if item != omit}
    if isinstance(value, list):
        return [_without(omit, item) for item in value if item != omit]
    return value
