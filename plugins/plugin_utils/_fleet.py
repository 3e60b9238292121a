"""The hosts of a play as the clusters of a fleet."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator, Mapping
from typing import Any

from ansible.errors import AnsibleError

from ..module_utils._ack.client.connection import CONNECTION as ACK_CONNECTION
from ..module_utils._core.documents import Document
from ..module_utils._core.errors import Refused
from ..module_utils._fleet.member import TASKS
from ..module_utils._kce.client.connection import CONNECTION as KCE_CONNECTION
from ._action import PLAYBOOK
from ._controller import plain
from ._variables import check_guards, near_misses, role_variables

GROUPS = {"ack": "ack_clusters", "epc": "epc_clusters"}
CONNECTIONS = {"ack": ACK_CONNECTION, "epc": KCE_CONNECTION}
OPTION_OF = {"epc_node_groups": "groups"}  # the other variables are named after their options
PATHS = ("template", "plan_out", "approved_plan")
# The playbook reads these once, from whichever host comes first.
FOR_THE_RUN = ("fleet_approved_plan", "fleet_plan_out", "fleet_report", "fleet_serial", "fleet_calls_in_flight")


def _selected(task_vars: Document) -> Iterator[tuple[str, list[str]]]:
    """In the inventory's order, each with the roles that its groups ask for."""
    members = {role: set(task_vars["groups"].get(group, ())) for role, group in GROUPS.items()}
    for host in task_vars["ansible_play_hosts_all"]:
        if roles := [role for role in GROUPS if host in members[role]]:
            yield str(host), roles


def clusters_of_play(templar: Any, task_vars: Document) -> tuple[list[Document], list[str]]:
    """The option `clusters` of the module fleet, and warnings of misspelt variables."""
    clusters = []
    warnings: dict[str, str] = {}
    for host, roles in _selected(task_vars):
        variables = {**task_vars["hostvars"].raw_get(host), "hostvars": task_vars["hostvars"]}
        cluster: Document = {"host": host, "role": roles[0], "options": {}}
        try:
            _refuse_unread(variables, task_vars)
            of_host = templar.copy_with_new_env(available_variables=variables)
            if "fleet_fail_on_drift" in variables:
                check_guards("fleet", of_host, {"fleet_fail_on_drift": variables["fleet_fail_on_drift"]})
            cluster["options"] = _options(roles[0], of_host, variables)
        except Refused as refusal:
            cluster["problem"] = str(refusal)
        except AnsibleError as error:
            cluster["problem"] = " ".join(f"Its variables could not be worked out: {error.message}".split())
        if len(roles) > 1:
            cluster["problem"] = f"It is in both {' and '.join(GROUPS.values())}. A host is one cluster."
        clusters.append(cluster)
        for warning in (*near_misses(roles[0], variables), *_guesses(roles[0], variables)):
            warnings.setdefault(warning, f"{host}: {warning}")
    return [*clusters, *_in_misnamed_groups(task_vars)], list(warnings.values())


def _guesses(role: str, variables: Mapping[str, Any]) -> Iterator[str]:
    """Names that follow from the others, and that a fleet does not read."""
    meant = {f"fleet_{name}": f"{role}_{name}" for name in ("limits", "preflight")}
    if "fleet_fail_on_drift" not in variables:
        meant[f"{role}_fail_on_drift"] = "fleet_fail_on_drift"
    for name in meant.keys() & variables.keys():
        yield f"The variable {name} is set, but fleet does not read it. Did you mean {meant[name]}?"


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


def _refuse_unread(variables: Mapping[str, Any], task_vars: Document) -> None:
    """An approval in the variables of a group must not go unread because another host comes first."""
    for name in FOR_THE_RUN if task_vars.get(PLAYBOOK) == "fleet" else ():
        if variables.get(name) is not None and variables[name] != task_vars.get(name):
            raise Refused(
                f"{name} holds for the whole run, and is set for only some hosts. Set it with -e, or for the group all."
            )


def _without(omit: str, value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without(omit, item) for key, item in value.items() if item != omit}
    if isinstance(value, list):
        return [_without(omit, item) for item in value if item != omit]
    return value


def _options(role: str, templar: Any, variables: Mapping[str, Any]) -> Document:
    known = {field.name for field in TASKS[role].fields}
    options: Document = {"groups": []} if role == "epc" else {}
    given = _value(templar, variables.get("fleet_connection"))
    connection = {} if given is None else _connection(role, given)
    for name in role_variables(role):
        option = OPTION_OF.get(name, name.removeprefix(f"{role}_"))
        if name in variables and option in known and (value := _value(templar, variables[name])) is not None:
            options[option] = _located(option, value, variables)
    if len({each["region"] for each in (options, connection) if each.get("region")}) > 1:
        raise Refused(f"{role}_region and the region in fleet_connection differ. Give one of them.")
    return options | connection


def _value(templar: Any, variable: Any) -> Any:
    """Ansible is slow to find that a large value holds no Jinja."""
    value = plain(variable)
    if not re.search(r"\{[{%#]", json.dumps(value)):
        return value
    # From 2.19 on, Ansible itself drops `omit` from a dictionary. Before, it is a word among the variables.
    holder = plain(templar.template({"value": variable}))
    omit = templar.available_variables.get("omit")
    return (_without(omit, holder) if omit else holder).get("value")


def _connection(role: str, given: Any) -> Document:
    names = [field.name for field in CONNECTIONS[role]]
    if not isinstance(given, dict) or given.keys() - names:
        raise Refused(f"fleet_connection must be a dictionary with some of: {', '.join(names)}.")
    # Left out, it would fall back to the environment, which may be another account's.
    if blank := [name for name, value in given.items() if value in (None, "")]:
        raise Refused(f"fleet_connection: {blank[0]} is empty. Give it a value, or leave it out.")
    return given


def _located(option: str, value: Any, variables: Mapping[str, Any]) -> Any:
    if option in PATHS:
        return _found(value, variables)
    if option == "kubeconfig" and os.path.isfile(file := str(_found(value, variables))):
        return file  # otherwise it may be a kubeconfig's content
    return value


def _found(path: Any, variables: Mapping[str, Any]) -> Any:
    """A file that is not in the current folder may be beside the inventory."""
    if not isinstance(path, str) or not path.strip():
        return path
    here = os.path.abspath(os.path.expanduser(path))
    beside = os.path.join(str(variables.get("inventory_dir") or ""), path)
    return os.path.abspath(beside) if not os.path.exists(here) and os.path.isfile(beside) else here
