"""Nodes as the cloud reports them."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from contextlib import suppress
from datetime import datetime

from ..._core.documents import Document, as_texts, batched, text_at
from ..._core.schema.fields import Values
from ..._core.words import listed, n_nodes
from ..._nodes.health import Member
from ..client.api import NODES_A_PAGE, AckApi

_WIRE_NAMES = {
    "instance_id": "instance_id",
    "instance_name": "instance_name",
    "instance_type": "instance_type",
    "instance_charge_type": "instance_charge_type",
    "image_id": "image_id",
    "spot_strategy": "spot_strategy",
    "name": "node_name",
    "node_pool_id": "nodepool_id",
    "status": "state",
    "node_status": "node_status",
    "error_message": "error_message",
    "created": "creation_time",
}


def node_view(raw: Document) -> Values:
    view: Values = {name: text_at(raw, wire) or None for name, wire in _WIRE_NAMES.items()}
    addresses = as_texts(raw.get("ip_address"))
    return view | {"private_ip": next(iter(addresses), None), "ready": view["node_status"] == "Ready"}


def list_nodes(api: AckApi, cluster_id: str, pool_id: str | None = None, **filters: str) -> list[Values]:
    """Of a cluster, or of one of its pools. Oldest first, whatever order the cloud lists them in."""
    nodes = map(node_view, api.nodes(cluster_id, **({"nodepool_id": pool_id} if pool_id else {}), **filters))
    in_pool = (node for node in nodes if pool_id in (None, node["node_pool_id"]))
    return sorted(in_pool, key=lambda node: (node["created"] or "", node["instance_id"] or ""))


def nodes_by_id(api: AckApi, cluster_id: str, instance_ids: Sequence[str]) -> dict[str, Values]:
    """Those of the instances that are nodes of the cluster, in whichever pool, in the order given."""
    found: dict[str, Values] = {}
    for batch in map(",".join, batched(instance_ids, NODES_A_PAGE)):
        found |= {node["instance_id"]: node for node in map(node_view, api.nodes(cluster_id, instanceIds=batch))}
    return {each: found[each] for each in instance_ids if each in found}


def created_at(node: Values) -> int:
    """In seconds since 1970, or 0 if the cloud does not say."""
    with suppress(ValueError, OverflowError):
        return int(datetime.fromisoformat((node["created"] or "").replace("Z", "+00:00")).timestamp())
    return 0


def ids_of(nodes: Sequence[Values]) -> list[str]:
    return [node["instance_id"] for node in nodes if node["instance_id"]]


def among(nodes: Sequence[Values], instance_ids: Collection[str]) -> list[Values]:
    return [node for node in nodes if node["instance_id"] in instance_ids]


def attached(nodes: Sequence[Values]) -> list[Values]:
    return [node for node in nodes if node.get("attached")]


def bought(nodes: Sequence[Values]) -> list[Values]:
    return [node for node in nodes if not node.get("attached")]


def is_subscribed(node_or_pool: Values) -> bool:
    return node_or_pool.get("instance_charge_type") == "PrePaid"


def releasable(nodes: Sequence[Values]) -> list[str]:
    """The machines that ACK releases when it is told to. It never releases one with a subscription."""
    return ids_of([node for node in nodes if not is_subscribed(node)])


def as_members(nodes: Sequence[Values], *, arriving: bool = False) -> list[Member]:
    """For the rollout. `nodes` are oldest first, and the newest costs least to lose."""
    return [
        Member(node["instance_id"] or "", _fault(node), arriving, node.get("zone", ""), -age, node["name"] or "")
        for age, node in enumerate(nodes)
    ]


def _fault(node: Values) -> str:
    if node["ready"]:
        return ""
    return "failed" if node["status"] == "failed" else node["node_status"] or "of unknown status"


def label_of(node: Values) -> str:
    """Its name and address. The name often holds the address."""
    name, address = node.get("name") or "", node.get("private_ip") or ""
    return name if address in name else ", ".join(filter(None, (name, address)))


def failures_of(nodes: Sequence[Values]) -> list[str]:
    failed = (node for node in nodes if node["status"] == "failed")
    return [f"{node['instance_id']} failed: {node['error_message'] or 'no reason given'}" for node in failed]


def shortfall(nodes: Sequence[Values], size: int) -> str:
    """Why fewer than `size` of these nodes are Ready. Empty if enough are.

    A pool's own count of healthy nodes includes machines that never joined.
    """
    down = [member for member in as_members(nodes) if member.down]
    ready, unlisted = len(nodes) - len(down), size - len(nodes)
    if ready >= size:
        return ""
    reasons = [f"{member} is {member.down}" for member in down]
    if unlisted > 0:
        reasons.append(f"{n_nodes(unlisted, 'has', 'have')} not joined")
    return f"only {ready} of {n_nodes(size, 'is', 'are')} Ready: {listed(reasons)}"
