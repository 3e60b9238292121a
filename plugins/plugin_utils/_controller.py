"""Handing data between Ansible's controller and the collection's own code."""

from __future__ import annotations

import datetime
import json
from collections.abc import Mapping
from typing import Any

from ansible.release import __version__

CORE_VERSION = tuple(int(part) for part in __version__.split(".")[:2])


def plain(value: Any) -> Any:
    """A value as a module would receive it: Vault values decrypted, dates and keys as text."""

    def simplified(item: Any) -> Any:
        if isinstance(item, Mapping):
            return dict(item)
        if isinstance(item, (set, frozenset)):
            return list(item)
        return item.isoformat() if isinstance(item, datetime.date) else str(item)

    return json.loads(json.dumps(value, default=simplified))


def untemplated(value: Any) -> Any:
    """Keeps Ansible from evaluating text as Jinja. From 2.19 on, text is not evaluated unless it is marked."""
    if CORE_VERSION >= (2, 19):
        return value
    from ansible.utils.unsafe_proxy import wrap_var

    return wrap_var(value)
