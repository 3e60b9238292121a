"""Commands that a user can paste. Give them IDs, and not names: Ansible would template a name that holds braces."""

from __future__ import annotations

import json
import re
import shlex

_PLAIN = re.compile(r"[\w.,:/@=-]+", re.ASCII)


def _command(start: str, given: dict[str, object]) -> str:
    """Empty if a value would be run as a template. Plain texts need no double quotes, which Ansible would escape."""
    values = {name: value for name, value in given.items() if value not in (None, "")}
    if all(isinstance(value, str) and _PLAIN.fullmatch(value) for value in values.values()):
        arguments = " ".join(f"{name}={value}" for name, value in values.items())
    else:
        arguments = json.dumps(values)
    return "" if re.search(r"\{[{%#]", arguments) else f"{start} {shlex.quote(arguments)}"


def playbook(name: str, /, **variables: object) -> str:
    return _command(f"ansible-playbook cncloud.k8s.{name} -e", variables)


def module(name: str, /, **options: object) -> str:
    return _command(f"ansible localhost -m cncloud.k8s.{name} -a", options)
