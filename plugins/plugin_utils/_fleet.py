"""The hosts of a play as the clusters of a fleet."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import Any

from ..module_utils._core.documents import Document
from ..module_utils._core.errors import Refused
from ..module_utils._core.schema.fields import by_name
from ..module_utils._fleet.fields import CLUSTER_FIELDS
from ..module_utils._fleet.member import surveyor
from ..module_utils._fleet.upgrade import HOSTS_OWN
from ._action import PLAYBOOK, with_full_paths
from ._connection import with_host_connection
from ._controller import plain
from ._guards import guards
from ._rerun import typed_names
from ._slips import refuse_slips
from ._spelling import refuse_changed_numbers
from ._variables import GROUPS, OMITTED, PLAYBOOKS, defaults_of, loaded_value

OPTION_OF = {"epc_node_groups": "groups"}  # the other variables are named after their options
# The playbook reads these once, from whichever host comes first.
OF_A_HOST = ("fleet_connection", "fleet_fail_on_drift", "fleet_wave", "fleet_health_urls")
FOR_THE_RUN = [name for name in PLAYBOOKS["fleet"] if name not in OF_A_HOST]
FOR_AN_UPGRADE = ("fleet_upgrade_version", "fleet_soak")


def clusters_of_play(templar: Any, loader: Any, task_vars: Document, arguments: Document) -> list[Document]:
    """The option `clusters` of the module fleet. `arguments` are its other options."""
    clusters, members = [], {role: set(task_vars["groups"].get(group, ())) for role, group in GROUPS.items()}
    upgrades = "upgrade_version" in arguments
    for host in map(str, task_vars["ansible_play_hosts_all"]):
        if not (roles := [role for role in GROUPS if host in members[role]]):
            continue
        variables = {**task_vars["hostvars"].raw_get(host), "hostvars": task_vars["hostvars"]}
        role, of_host = roles[0], templar.copy_with_new_env(available_variables=variables)
        cluster: Document = {"host": host, "role": role, "options": {}}
        try:
            if len(roles) > 1:
                raise Refused(f"It is in both {' and '.join(GROUPS.values())}. A host is one cluster.")
            _refuse_unread(variables, task_vars, upgrades)
            cluster |= _place_in_the_run(of_host, loader, variables, upgrades)
            options = _options(role, of_host, loader, variables)
            for owner in (role, "fleet"):
                guards(owner, of_host, variables)
                refuse_slips(owner, variables, options | arguments, alone=PLAYBOOK in task_vars)
            cluster["options"] = with_host_connection(role, options, of_host, variables)
        except Refused as refusal:
            cluster["problem"] = str(refusal)
        clusters.append(cluster)
    return [*clusters, *_in_misnamed_groups(task_vars)]


def has_whole_inventory(task_vars: Document) -> bool:
    """AWX hands a job slice only its part of the inventory. All that the slice can tell is that it is in a workflow."""
    selected = set(task_vars["ansible_play_hosts_all"])
    in_workflow = "awx_workflow_job_id" in task_vars or "tower_workflow_job_id" in task_vars
    return not in_workflow and selected.issuperset(task_vars["groups"].get(GROUPS["ack"], ()))


def _place_in_the_run(templar: Any, loader: Any, variables: Mapping[str, Any], upgrades: bool) -> Document:
    """Checked here, so that a wrong value fails its own host only."""

    def read(names: Mapping[str, str]) -> Document:
        values = {option: loaded_value(name, templar, variables) for option, name in names.items()}
        return {option: value for option, value in values.items() if value not in (OMITTED, None, "")}

    place = read({"wave": "fleet_wave"} | ({"health_urls": "fleet_health_urls"} if upgrades else {}))
    refuse_changed_numbers(CLUSTER_FIELDS, place, loader)
    for option, value in place.items():
        by_name(CLUSTER_FIELDS)[option].kind.parse(plain(value), f"fleet_{option}")
    own = read({option: f"ack_upgrade_{option}" for option in HOSTS_OWN}) if upgrades else {}
    entry: Document = plain(place | ({"upgrade": own} if own else {}))
    return entry


def _in_misnamed_groups(task_vars: Document) -> Iterator[Document]:
    """Passed over, they would leave the nightly check green."""
    groups = task_vars["groups"]
    skipped = set(task_vars["ansible_play_hosts_all"]).difference(*(groups.get(name, ()) for name in GROUPS.values()))
    for name, hosts in groups.items():
        if re.fullmatch(r"(ack|epc|kce)[-_]?clusters?", name, re.I):
            role = "ack" if name.lower().startswith("ack") else "epc"
            problem = f"It is in the group {name}. Name that {GROUPS[role]}, or leave the host out with --limit."
            for host in sorted(skipped.intersection(hosts)):
                skipped.remove(host)
                yield {"host": str(host), "role": role, "options": {}, "problem": problem}


def _refuse_unread(variables: Mapping[str, Any], task_vars: Document, upgrades: bool) -> None:
    """An approval in the variables of a group must not go unread because another host comes first."""
    for name in FOR_THE_RUN if task_vars.get(PLAYBOOK) == "fleet" else ():
        is_read = upgrades or name not in FOR_AN_UPGRADE
        if is_read and variables.get(name) is not None and variables[name] != task_vars.get(name):
            raise Refused(
                f"{name} holds for the whole run, and is set for only some hosts. Set it with -e, or for the group all."
            )
        if not is_read and variables.get(name) and name in typed_names():
            raise Refused(f"{name} is only for an upgrade. Use the playbook fleet_upgrade, or leave it out.")
    if upgrades and "wave" in variables and "fleet_wave" not in variables:
        raise Refused("The variable wave is set, but only fleet_wave orders an upgrade. Set that, or rename yours.")


def _options(role: str, templar: Any, loader: Any, variables: Mapping[str, Any]) -> Document:
    fields = surveyor(role).task.fields
    known = {field.name for field in fields}
    options: Document = {"groups": []} if role == "epc" else {}
    for name in defaults_of(role):
        option = OPTION_OF.get(name, name.removeprefix(f"{role}_"))
        if option in known and (value := loaded_value(name, templar, variables)) not in (OMITTED, None):
            options[option] = value
    refuse_changed_numbers(fields, options, loader)
    return with_full_paths(plain(options), "template", inventory_dir=str(variables.get("inventory_dir") or ""))
