"""Handing data between Ansible's controller and the collection's own code."""

from __future__ import annotations

import datetime
import functools
import json
import re
from collections.abc import Mapping
from typing import Any

from ansible import template
from ansible.release import __version__

from ..module_utils._core.errors import Refused

CORE_VERSION = tuple(int(part) for part in __version__.split(".")[:2])
HARMLESS = re.compile(r"[\w .,:/@+=-]*")  # text that is not Jinja, and cannot become Jinja beside other text
TEXT_WITH_A_DATE = re.compile(r"[\[{].*?datetime\.date(?:time)?\((\d{4}), (\d+), (\d+)")


def plain(value: Any) -> Any:
    """A value as a module would receive it: Vault values decrypted, dates and keys as text."""
    return json.loads(json.dumps(_simplified(value)))


def _simplified(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {_simplified(key): _simplified(item) for key, item in value.items()}
    if isinstance(value, (list, tuple, set, frozenset)):
        return [_simplified(item) for item in value]
    if isinstance(value, datetime.date):
        return value.isoformat()
    if CORE_VERSION < (2, 19) and isinstance(value, str) and (date := TEXT_WITH_A_DATE.match(value)):
        year, month, day = date.groups()
        raise Refused(
            f"The date {year}-{month:0>2}-{day:0>2} needs quotes. Before ansible-core 2.19, a list or dictionary "
            "that holds a date without quotes turns into text. Put quotes around each date and time in it."
        )
    return value if value is None or isinstance(value, (str, int, float)) else str(value)


def with_surveyed_version(arguments: dict[str, Any], option: str, task_vars: Mapping[str, Any]) -> dict[str, Any]:
    """From ansible-core 2.19 on, the answer 1.30 to an AWX survey arrives as the number 1.3."""
    version = arguments.get(option)
    return (
        arguments | {option: f"{version:.2f}"}
        if isinstance(version, float) and "awx_job_id" in task_vars
        else arguments
    )


def untemplated(value: Any) -> Any:
    """Keeps Ansible from evaluating text as Jinja. From 2.19 on, text is not evaluated unless it is marked."""
    if CORE_VERSION >= (2, 19):
        return value
    from ansible.utils.unsafe_proxy import wrap_var

    return wrap_var(value)


def host_variable(value: Any) -> Any:
    """Like `untemplated`, but harmless text stays ordinary.

    ansible-inventory prints other text as {"__ansible_unsafe": ...}, which AWX cannot compare or filter by.
    """
    if isinstance(value, dict):
        return {host_variable(key): host_variable(item) for key, item in value.items()}
    if isinstance(value, list):
        return [host_variable(item) for item in value]
    return _host_text(value) if isinstance(value, str) else value


@functools.lru_cache(maxsize=1024)  # most values repeat from host to host
def _host_text(text: str) -> Any:
    if not HARMLESS.fullmatch(text):
        return untemplated(text)
    return template.trust_as_template(text) if CORE_VERSION >= (2, 19) else text
