"""Commands that a user can paste. Give them IDs, and not names: Ansible would template a name that holds braces."""

from __future__ import annotations

import json
import re
import shlex
from typing import Protocol

from .._core.engine.run import Run
from .._core.schema.fields import Options

_PLAIN = re.compile(r"[\w.,:/@=~-]+", re.ASCII)
_KEYS = ("access_key", "secret_key", "security_token")
_WAY_IN = re.compile(r"profile|role_arn|ecs_role_name|(\w+_)?endpoint|ca_path|list_encoding")
_UNUSUAL = {"validate_certs": False, "allow_http": True}


class Api(Protocol):
    """The client through which the cluster was reached. The command reaches it in the same way."""

    run: Run
    options: Options
    region: str


def _connection(api: Api) -> dict[str, str]:
    """The options that the shell's environment does not supply, without the keys."""
    named = {name: value for name, value in api.options.items() if _WAY_IN.fullmatch(name) and value != "auto"}
    return named | {name: str(value).lower() for name, value in _UNUSUAL.items() if api.options.get(name) == value}


def _source_of_keys(api: Api) -> str:
    """No command shows a key. It names the files that hold fleet_connection."""
    return api.run.same_variables if _KEYS[0] in api.options else ""


def _command(start: str, given: dict[str, object], templates: dict[str, str], end: str) -> str:
    """Empty if a value would be run as a template. Plain texts need no double quotes, which Ansible would escape."""
    values = {name: value for name, value in given.items() if value not in (None, "")}
    if re.search(r"\{[{%#]", json.dumps(values)):
        return ""
    if all(isinstance(value, str) and _PLAIN.fullmatch(value) for value in values.values()):
        arguments = " ".join(f"{name}={value}" for name, value in (values | templates).items())
    else:
        arguments = json.dumps(values | templates)
    return f"{start} {shlex.quote(arguments)} {end}".rstrip()


def playbook(name: str, api: Api, /, **variables: object) -> str:
    source = _source_of_keys(api)
    connection = "" if source else ",".join(map("=".join, _connection(api).items()))
    variables.setdefault("epc_region" if name.startswith("epc") else "ack_region", api.region)
    return _command(f"ansible-playbook cncloud.k8s.{name} -e", variables | {"fleet_connection": connection}, {}, source)


def playbook_on_declaration(name: str, run: Run, /, **variables: object) -> str:
    """For one that needs this run's own variables. Empty if they cannot be given again."""
    return run.same_variables and _command(f"ansible-playbook cncloud.k8s.{name} -e", variables, {}, run.same_variables)


def module(name: str, api: Api, /, **options: object) -> str:
    source = _source_of_keys(api)
    keys = {key: f"{{{{fleet_connection.{key}}}}}" for key in _KEYS if source and key in api.options}
    hosts = "all -c local" if "-l" in shlex.split(source) else "localhost"
    given = options | {"region": api.region} | _connection(api)
    return _command(f"ansible {hosts} -m cncloud.k8s.{name} -a", given, keys, source)
