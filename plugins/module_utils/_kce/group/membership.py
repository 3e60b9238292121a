"""The group of a node that others joined. Kingsoft cannot label a node afterwards, so a note stands in for that."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from ..._core.errors import Failure
from ..client.api import KceApi, NoEndpoint
from ..node.model import Node

_ADOPTED = re.compile(r"own/\w+/[^/]+/(?P<node>[^/]+)/(?P<group>[^/]+)")


def notes_key(cluster_id: str) -> str:
    return f"cncloud.k8s/{cluster_id}"


def adopted(nodes: Sequence[Node], listed: Mapping[str, str], notes: Callable[[], Sequence[str]]) -> list[Node]:
    """A label counts first, then `listed`, which has the declared groups by machine, and then a note."""
    loose = {node.id for node in nodes if node.bare_metal and node.instance_id and not node.group}
    groups = {node.id: listed[node.instance_id] for node in nodes if node.id in loose and node.instance_id in listed}
    if loose - groups.keys():
        groups = {found["node"]: found["group"] for found in map(_ADOPTED.fullmatch, notes()) if found} | groups
    return [replace(node, adopted_by=groups.get(node.id, "")) if node.id in loose else node for node in nodes]


def with_groups(api: KceApi, cluster_id: str, nodes: Sequence[Node]) -> list[Node]:
    """For a task that only reads, and has no declaration."""

    def notes() -> list[str]:
        try:
            return api.tag_values(notes_key(cluster_id))
        except NoEndpoint:
            return []  # with these settings no note was written either
        except Failure as failure:
            api.run.warn(f"The groups of adopted nodes were not checked. That needs tagv2:ListTags. {failure}")
            return []

    return adopted(nodes, {}, notes)
