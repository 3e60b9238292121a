"""Finding variables that would be ignored, such as misspelt ones. Ansible says nothing, and the run is green."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleError
from ansible.module_utils.common.yaml import yaml_load

from ..module_utils._core.errors import Refused
from ..module_utils._core.schema.scalars import BOOL
from ._controller import plain

ROLES = Path(__file__).parents[2] / "roles"
SIMILAR = 0.88  # by difflib's measure: about one slip in ten letters

EVERYWHERE = ("cncloud_vars_file", "cncloud_in_controller")
_OF_ROLE_EPC = (
    *("epc_cluster", "epc_region", "epc_kubeconfig", "epc_drain", "epc_wait_timeout"),
    *("epc_plan_out", "epc_approved_plan", "epc_limits", "epc_preflight"),
)
# What a playbook reads, apart from the variables of the role that it runs.
PLAYBOOKS = {
    "ack": ("ack_fail_on_drift",),
    "epc": ("epc_fail_on_drift",),
    "ack_scale": (
        *("ack_scale_cluster", "ack_scale_node_pool", "ack_scale_desired_size"),
        *("ack_scale_auto_scaling", "ack_scale_min_instances", "ack_scale_max_instances"),
        *("ack_scale_plan_out", "ack_scale_approved_plan", "ack_scale_limits", "ack_scale_preflight"),
    ),
    "epc_scale": (
        *("epc_scale_group", "epc_scale_count", "epc_scale_force", "epc_scale_delete_instances"),
        *("epc_node_groups", *_OF_ROLE_EPC),
    ),
    "fleet": (
        *("fleet_report", "fleet_plan_out", "fleet_approved_plan", "fleet_connection"),
        *("fleet_serial", "fleet_calls_in_flight", "fleet_fail_on_drift"),
    ),
    "epc_repair": (
        *("epc_repair_nodes", "epc_repair_group", "epc_repair_reinstall", "epc_repair_batch_size"),
        *("epc_repair_image_id", "epc_repair_gpu_image_driver_id", "epc_repair_ssh_key_id", "epc_repair_password"),
        *("epc_repair_data_disks", "epc_repair_container", *_OF_ROLE_EPC),
    ),
    "doctor": ("doctor_ack_cluster", "doctor_kce_cluster"),
}
# The options without which a playbook would do more than it was told, or do it elsewhere.
GUARDS = ("approved_plan", "limits", "preflight", "region", "kubeconfig", "drain", "image_id", "gpu_image_driver_id")
# What roles and playbooks set. In an AWX workflow it comes back as the next job's variables.
RESULTS = re.compile(
    r"\w+_result|doctor_(ack|kce)|(ack|epc)_(cluster_id|changes|drifted|failed|plan|warnings)"
    r"|ack_(outputs|template_outputs|node_pool_ids?|kubernetes_version)|epc_(instance_ids|drifted_nodes)"
    r"|fleet_(drifted|summary|totals|plans)"
)


def near_misses(owner: str, variables: Mapping[str, Any]) -> list[str]:
    """A warning for each variable that was probably meant as one of `owner`, a role or a playbook."""
    defaults = _defaults(owner) | dict.fromkeys(EVERYWHERE)
    warnings = []
    for name in variables:
        if name in defaults or name.startswith("ansible_") or RESULTS.fullmatch(name):
            continue
        meant = _meant(str(name), owner, tuple(defaults))
        # With the right name set too, the other is the user's own, as in ack_cluster: "{{ ack_clusters[0] }}".
        if meant and variables.get(meant) in (None, "", [], {}, defaults[meant]) and not _is_known(name):
            warnings.append(f"The variable {name} is set, but {owner} does not read it. Did you mean {meant}?")
        elif not meant and "_" in owner and name.startswith(f"{owner}_"):
            known = ", ".join(each for each in defaults if each not in EVERYWHERE)
            warnings.append(f"The variable {name} is set, but {owner} does not read it. It reads: {known}.")
        elif own := _guard_for_another(str(name), defaults, variables):
            warnings.append(f"The variable {name} does not guard {owner}. Did you mean {own}?")
    return warnings


def check_guards(owner: str, templar: Any, variables: Mapping[str, Any]) -> None:
    """A playbook's `default` also hides an undefined variable inside a value, such as an artifact that is missing."""
    for option, name in variables_for(owner, (*GUARDS, "fail_on_drift")).items():
        if name not in variables:
            continue
        try:
            value = plain(templar.template({"value": variables[name]})).get("value")
        except AnsibleError as error:
            raise Refused(" ".join(f"{name} is set, and has no value: {error.message}".split())) from None
        if option == "fail_on_drift" and value not in (None, "", variables.get("omit")):
            BOOL.parse(value, name)  # Ansible's filter would read a typing error as false


def _guard_for_another(name: str, own: Mapping[str, Any], variables: Mapping[str, Any]) -> str | None:
    """The owner's own variable, if only that of another role on the same cloud holds an approval or limits."""
    guard = next((each for each in ("_approved_plan", "_limits") if name.endswith(each)), None)
    ours = next((each for each in own if guard and each.endswith(guard) and each[:4] == name[:4]), None)
    return ours if ours and variables.get(ours) is None and variables[name] and _is_known(name) else None


def variables_for(owner: str, options: Iterable[str]) -> dict[str, str]:
    """The variable by which the user of a role or a playbook sets each of these options, if there is one."""
    names = ((option, f"{prefix}_{option}") for option in options for prefix in (owner.partition("_")[0], owner))
    return {option: name for option, name in names if name in _defaults(owner)}


def role_variables(role: str) -> list[str]:
    return list(_defaults(role))


@cache
def _defaults(owner: str) -> dict[str, Any]:
    defaults = dict.fromkeys(PLAYBOOKS.get(owner, ()))
    specs = ROLES / owner / "meta/argument_specs.yml"
    if specs.exists():
        options = yaml_load(specs.read_text(encoding="utf-8"))["argument_specs"]["main"]["options"]
        defaults |= {name: option.get("default") for name, option in options.items()}
    return defaults


def _is_known(name: str) -> bool:
    """One variables file may serve several roles and playbooks."""
    owners = {*PLAYBOOKS, *(role.name for role in ROLES.iterdir())}
    return any(name in _defaults(owner) for owner in owners)


@cache  # the hosts of a fleet have much the same variables
def _meant(name: str, owner: str, known: tuple[str, ...]) -> str | None:
    """The variable that `name` misspells, or shortens as ack_pools does ack_node_pools."""
    typed = re.sub(r"(?<=[a-z])(?=[A-Z])|-", "_", name).lower()
    if similar := difflib.get_close_matches(typed, known, n=1, cutoff=SIMILAR):
        return similar[0]
    if not typed.startswith(f"{owner}_"):
        return None
    words = set(typed.split("_"))
    return min((each for each in known if words <= set(each.split("_"))), key=len, default=None)
