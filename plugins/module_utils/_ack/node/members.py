"""A pool's nodes with what only ESS and ECS know of their machines: who bought them, and their zones."""

from __future__ import annotations

import re
from contextlib import suppress

from ..._core.documents import Document, text_at
from ..._core.errors import NotChecked, Refused
from ..._core.schema.fields import Options, Values
from ..._core.words import n_nodes
from ..pool.model import Pool
from ..scope import Scope
from .model import ids_of, list_nodes, node_view


def members(scope: Scope, pool: Pool) -> list[Values]:
    """Oldest first, each with `attached` and `zone`. Machines that never joined are among them if ESS may be read."""
    nodes, group = list_nodes(scope.api, scope.id, pool.id), _scaling_group(scope, pool)
    if not group:
        return _without_ess(scope, pool, nodes)
    if len(nodes) < pool.node_count or pool.counted("total") is None:
        known = set(ids_of(nodes))
        unjoined = [name for name, each in group.items() if not text_at(each, "LifecycleState").startswith("Removing")]
        billing = {"nodepool_id": pool.id, "instance_charge_type": pool.settings["instance_charge_type"]}
        nodes += [node_view({"instance_id": name, **billing}) for name in unjoined if name not in known]
    for node in nodes:
        machine = group.get(node["instance_id"])
        node.update(attached=text_at(machine, "CreationType") != "AutoCreated", zone=text_at(machine, "ZoneId"))
    return nodes


def members_to_release(scope: Scope, pool: Pool) -> list[Values]:
    """For a deletion, which releases every machine that is not taken out first. So none may be unknown."""
    nodes = members(scope, pool)
    if len(ids_of(nodes)) < pool.present_size and not _scaling_group(scope, pool):
        raise Refused(
            f"{pool.target}: ACK names {len(ids_of(nodes))} of its {n_nodes(pool.present_size)}, and ESS names none. "
            "Deleting it could release a machine that it did not buy. Allow ess:DescribeScalingInstances, and set "
            "ess_endpoint if you use an endpoint of your own. Then rerun."
        )
    return nodes


def _scaling_group(scope: Scope, pool: Pool) -> dict[str, Document]:
    group_id = text_at(pool.raw, "scaling_group.scaling_group_id")
    with suppress(NotChecked):
        return scope.lookups().scaling_instances(group_id) if group_id and pool.counted("total") != 0 else {}
    return {}


def _without_ess(scope: Scope, pool: Pool, nodes: list[Values]) -> list[Values]:
    if not nodes:
        return []
    said_attached = _said_to_be_attached(scope, pool)
    machines: dict[str, Document] = {}
    with suppress(NotChecked):
        machines = scope.lookups().instances(ids_of(nodes))
    for node in nodes:
        machine = node["instance_id"]
        node.update(attached=machine in said_attached, zone=text_at(machines.get(machine), "ZoneId"))
    return nodes


def _said_to_be_attached(scope: Scope, pool: Pool) -> set[str]:
    """The values of a node's `source` are not documented. One that speaks of attaching is believed."""
    listing = scope.api.nodes(scope.id, nodepool_id=pool.id)
    return {text_at(raw, "instance_id") for raw in listing if re.search("(?i)attach|manual", text_at(raw, "source"))}


def attachments(scope: Scope, pool: Pool) -> tuple[set[str], bool]:
    """The machines that the pool did not buy, and whether ESS says so."""
    if group := _scaling_group(scope, pool):
        return {name for name, each in group.items() if text_at(each, "CreationType") != "AutoCreated"}, True
    return _said_to_be_attached(scope, pool), False


def unlabelled(scope: Scope, pool_id: str, labels: Options) -> list[str]:
    """The Ready nodes that lack one of these labels. No reply shows labels, but the listing filters by them."""
    selector = ",".join(f"{key}={value}" for key, value in labels.items())
    labelled = set(ids_of(list_nodes(scope.api, scope.id, pool_id, nodeLabels=selector)))
    nodes = list_nodes(scope.api, scope.id, pool_id)
    return ids_of([node for node in nodes if node["ready"] and node["instance_id"] not in labelled])
