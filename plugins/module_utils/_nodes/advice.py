"""Commands that a user can paste. Give them IDs, and not names: Ansible would template a name that holds braces."""

from __future__ import annotations

import json
import re
import shlex

_PLAIN = re.compile(r"[\w.,:/@=-]+", re.ASCII)


def _arguments(given: dict[str, object]) -> str:
    """Plain texts need no double quotes, which Ansible's output would escape."""
    values = {name: value for name, value in given.items() if value not in (None, "")}
    if all(isinstance(value, str) and _PLAIN.fullmatch(value) for value in values.values()):
        return shlex.quote(" ".join(f"{name}={value}" for name, value in values.items()))
    return shlex.quote(json.dumps(values))


def playbook(name: str, /, **variables: object) -> str:
    return f"ansible-playbook cncloud.k8s.{name} -e {_arguments(variables)}"


def module(name: str, /, **options: object) -> str:
    return f"ansible localhost -m cncloud.k8s.{name} -a {_arguments(options)}"
