"""Refusing variables that were meant for a role or a playbook, and that it would ignore. Ansible says nothing.

A variable is taken for a slip only if its name and its value both fit, the right one is not set, and no other
variable uses it. Everything else is the user's own.
"""

from __future__ import annotations

import difflib
import os
import re
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from typing import Any

from ..module_utils._core.errors import Refused
from ._rerun import typed_names
from ._variables import PLAN_OPTIONS, RESULTS, defaults_of, guard_variables, is_known, variables_for

SIMILAR = 0.88  # by difflib's measure: about one slip in ten letters
EVERYWHERE = ("cncloud_vars_file", "cncloud_in_controller")
FOR_ONE_RUN = ("approved_plan", "plan_out", "precheck_only")
SYNONYMS = {"ack_scale_count": "ack_scale_desired_size", "epc_scale_size": "epc_scale_count"}
ACCOUNT = r"(profile|access_key(?:_id|_secret)?|secret_key|security_token|role_arn|ecs_role_name|connection)"
PREFIXES = {"ack": "ack|fleet", "epc": "epc|kce|fleet"}
VENDORS = {"ack": "alicloud|alibaba_cloud", "epc": "ksyun"}  # in a user's own play, other collections read these


def _is_mapping(value: Any) -> bool:
    return isinstance(value, Mapping) or (isinstance(value, str) and bool(re.search("[={]", value)))


def _is_flag(value: Any) -> bool:
    return str(value).lower() in ("true", "false", "yes", "no")


# What a value looks like, by the end of its variable's name.
SHAPES: dict[str, Callable[[Any], bool]] = {
    "limits|^ack_cluster|autoscaler|overrides|connection": _is_mapping,
    "force|purge_node_pools|fail_on_drift|precheck_only": _is_flag,
    "node_pools|addons|policies|access|node_groups": lambda value: isinstance(value, (list, Mapping)),
    "approved_plan": lambda value: value is None or isinstance(value, (str, Mapping)),
    "plan_out|region|epc_cluster": lambda value: isinstance(value, str),
    "state": lambda value: value in ("present", "absent"),
    "drain": lambda value: _is_flag(value) or (isinstance(value, Mapping) and "name" not in value),
}


def refuse_slips(
    owner: str, variables: Mapping[str, Any], given: Mapping[str, Any], *, alone: bool, users: Any = None
) -> None:
    """`given` are the options that the run has. `alone` says that no task of the user's is in the play.

    `users` holds further text that may use a variable, such as the play's own tasks.
    """
    # A fleet's hosts share the command line, and each may use only some of it.
    problems, typed = [], typed_names() if alone and (owner == "fleet" or "cncloud_playbook" in variables) else ()
    for name in map(str, variables):
        if not name.startswith("ansible_") and not RESULTS.fullmatch(name):
            advice = _advice(name, owner, variables, given, alone)
            advice = advice or (_lacks_prefix(name, owner, variables, given) if name in typed else None)
            if advice and not _is_used(name, [users, *(value for key, value in variables.items() if _is_own(key))]):
                problems.append(f"The variable {name} is set, but {owner} does not read it. {advice}")
    if problems:
        raise Refused(*problems)


def _advice(name: str, owner: str, variables: Mapping[str, Any], given: Mapping[str, Any], alone: bool) -> str | None:
    value = variables[name]
    if name in _readable(owner):
        return None
    if is_known(name):  # one file may serve several roles, but an approval is for one run
        option = next((each for each in FOR_ONE_RUN if name.endswith(each) and each not in given), None)
        own = guard_variables(owner, option) if option else []
        near = alone or name.startswith((owner[:4].rstrip("_"), "fleet"))
        return f"Name it {own[0]}, or set it only where it is meant." if own and near and value else None
    if _names_an_account(name, owner, alone) and value and "fleet_connection" not in variables:
        return "Give the account in fleet_connection, as in {profile: NAME} or {access_key: ID, secret_key: SECRET}."
    meant = _meant(name, owner, alone) or _approval(name, value, owner)
    if meant and not _is_set(meant, owner, variables, given) and _fits(meant, value):
        return f"Did you mean {meant}? If it is a variable of your own, rename it."
    return None


def _lacks_prefix(name: str, owner: str, variables: Mapping[str, Any], given: Mapping[str, Any]) -> str | None:
    """As `soak` does for fleet_soak, or status_region for ack_region. In a file, such a name may be anybody's."""
    bare = name.removeprefix(f"{owner.removeprefix('ack_').removeprefix('epc_')}_")
    if is_known(name) or name in _readable(owner) or given.get(bare) == variables[name]:
        return None
    meant = [each for each in _readable(owner) if each.endswith(f"_{bare}") and each != "fleet_upgrade_version"]
    if not meant or any(_is_set(each, owner, variables, given) for each in meant):
        return None
    return f"Did you mean {meant[0]}? If it is a variable of your own, rename it."


@cache
def _readable(owner: str) -> tuple[str, ...]:
    inherited = (name for option in PLAN_OPTIONS for name in guard_variables(owner, option))
    return tuple(dict.fromkeys([*defaults_of(owner), *inherited, *EVERYWHERE, "fleet_connection"]))


@cache  # the hosts of a fleet have much the same variables
def _names_an_account(name: str, owner: str, alone: bool) -> bool:
    cloud = owner[:3]
    if cloud not in PREFIXES:
        return False
    prefixes = f"{PREFIXES[cloud]}|{owner}" + (f"|{VENDORS[cloud]}" if alone else "")
    return bool(re.fullmatch(rf"({prefixes})_{ACCOUNT}", name, re.I))


@cache
def _meant(name: str, owner: str, alone: bool) -> str | None:
    """The variable that `name` misspells, shortens as ack_pools does ack_node_pools, or gives a wrong prefix."""
    typed, known = re.sub(r"(?<=[a-z])(?=[A-Z])|-", "_", name).lower(), _readable(owner)
    if similar := difflib.get_close_matches(typed, known, n=1, cutoff=SIMILAR):
        return similar[0]
    if (shorter := typed.replace("fleet_upgrade_", "fleet_")) in known:  # the two playbooks share their variables
        return shorter
    if SYNONYMS.get(typed) in known:
        return SYNONYMS[typed]
    guards = variables_for(owner, (*PLAN_OPTIONS, "region", "kubeconfig", "drain", "fail_on_drift", "precheck_only"))
    if alone and typed in FOR_ONE_RUN:
        return guards.get(typed)
    prefix = re.match(rf"({owner}|{PREFIXES.get(owner[:3], owner)})_", typed)
    if not prefix:
        return None
    if option := difflib.get_close_matches(typed[prefix.end() :], guards, n=1, cutoff=SIMILAR):
        return guards[option[0]]
    longer = [each for each in known if set(typed.split("_")) <= set(each.split("_"))]
    # After a short prefix, a word such as `timeout` is anybody's. Then only a value's shape can tell.
    telling = [each for each in longer if (prefix[1] == owner and "_" in owner) or _shape(each)]
    return min(telling, key=len, default=None) if len(typed.split("_")) > prefix[0].count("_") else None


def _approval(name: str, value: Any, owner: str) -> str | None:
    """Under any name, such as ack_approval."""
    if not re.match(rf"({PREFIXES.get(owner[:3], owner)})_.*ap+rov", name):
        return None
    is_plan = "approval" in value if isinstance(value, Mapping) else isinstance(value, str) and os.path.exists(value)
    return variables_for(owner, ["approved_plan"]).get("approved_plan") if is_plan else None


def _is_set(name: str, owner: str, variables: Mapping[str, Any], given: Mapping[str, Any]) -> bool:
    options = [option for option in PLAN_OPTIONS if name in guard_variables(owner, option)]
    if options and options[0] in given:
        return True
    return variables.get(name) not in (None, "", [], defaults_of(owner).get(name))


def _shape(name: str) -> Callable[[Any], bool] | None:
    return next((fits for ending, fits in SHAPES.items() if re.search(f"({ending})$", name)), None)


def _fits(meant: str, value: Any) -> bool:
    fits = _shape(meant)
    return fits is None or (isinstance(value, str) and "{{" in value) or fits(value)


def _is_own(name: str) -> bool:
    return name not in ("hostvars", "vars", "groups") and not RESULTS.fullmatch(name)


def _is_used(name: str, values: Any) -> bool:
    return any(re.search(rf"(?s)\{{[{{%].*\b{re.escape(name)}\b", text) for text in _texts(values))


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, (dict, list)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
