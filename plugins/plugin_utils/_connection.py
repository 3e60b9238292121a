"""The account and region that a host's variables give, for a role, a playbook or a fleet."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from ansible.module_utils.common.validation import check_type_dict

from ..module_utils._ack.client.connection import CONNECTION as ACK_CONNECTION
from ..module_utils._core.documents import Document
from ..module_utils._core.errors import Refused
from ..module_utils._kce.client.connection import CONNECTION as KCE_CONNECTION
from ._variables import OMITTED, value_of

OPTIONS = {"ack": [field.name for field in ACK_CONNECTION], "epc": [field.name for field in KCE_CONNECTION]}
DECLARATIONS = {"ack": "ack_cluster", "epc": "epc_node_groups"}


def with_host_connection(cloud: str, options: Document, templar: Any, variables: Mapping[str, Any]) -> Document:
    """What is empty would fall back to the environment, which may be another account's."""
    given = value_of("fleet_connection", templar, variables)
    if given is OMITTED:
        return options
    if isinstance(given, str):  # as on a command line: profile=shop,role_arn=ARN
        with suppress(TypeError):
            given = check_type_dict(given)
    if not (given and isinstance(given, dict)) or given.keys() - OPTIONS[cloud]:
        raise Refused(f"fleet_connection must be left out, or hold some of these options: {', '.join(OPTIONS[cloud])}.")
    if blank := [name for name, value in given.items() if value in (None, "")]:
        raise Refused(f"fleet_connection: {blank[0]} is empty. Give it a value, or leave it out.")
    if len({each["region"] for each in (options, given) if each.get("region")}) > 1:
        raise Refused(f"{cloud}_region and the region in fleet_connection differ. Give one of them.")
    return options | given


def with_declared_connection(cloud: str, options: Document, templar: Any, variables: Mapping[str, Any]) -> Document:
    """For a job on a cluster that a file declares, such as an export. The region may stand in the declaration."""
    declared: Any = None
    with suppress(Refused):  # it may need variables that only its own role is given
        declared = value_of(DECLARATIONS[cloud], templar, variables)
    items = [item for item in (declared if isinstance(declared, list) else [declared]) if isinstance(item, dict)]
    found = {name: item[name] for item in items for name in OPTIONS[cloud] if item.get(name) not in (None, "")}
    return found | {name: value for name, value in options.items() if name not in found or value not in (None, "")}
