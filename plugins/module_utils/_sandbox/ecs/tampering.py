"""Telling the stand-ins for ECS and VPC what exists, what is sold out and what it costs."""

from __future__ import annotations

import dataclasses

from ..ack.balancers import add_balancers
from ..ack.state import Ack
from ..ack.tampering import named_cluster
from ..tampering import first, patch
from ..world import Json
from .disks import add_volumes
from .state import Ecs

TARGETS = {
    "vpc",
    "vswitch",
    "key_pair",
    "security_group",
    "instance_type",
    "quota",
    "volumes",
    "load_balancers",
    "node",
}
_LISTS, _PRICES = ("sold_out_in", "sold_in", "disk_categories"), ("hourly_price", "monthly_price")


def _change_node(ack: Ack, name: str, fields: Json) -> None:
    """A field goes to ACK's record of the node, or to its machine, or to both if both have it."""
    nodes = (node for cluster in ack.clusters.values() for node in cluster.nodes)
    node = first(f"node {name}", (each for each in nodes if name in (each["instance_id"], each["node_name"])))
    node.update({key: value for key, value in fields.items() if key in node})
    ack.machines[node["instance_id"]].update(fields)
    ack.charge_types[node["instance_id"]] = node["instance_charge_type"]


def tamper_with_ecs(ecs: Ecs, change: Json) -> None:
    if "volumes" in change:
        add_volumes(ecs, named_cluster(ecs.ack, change.get("cluster")), change["volumes"])
    if "load_balancers" in change:
        add_balancers(ecs.ack, named_cluster(ecs.ack, change.get("cluster")), change["load_balancers"])
    if "node" in change:
        _change_node(ecs.ack, change["node"], change.get("fields", {}))
    if "quota" in change:
        ecs.quotas[change["quota"]] = change["value"]
    if "instance_type" in change:
        facts = {name: change[name] for name in _LISTS if name in change}
        facts |= {name: float(change[name]) for name in _PRICES if name in change}
        if change.get("absent"):
            facts["sold_in"] = []
        name = change["instance_type"]
        ecs.instance_types[name] = dataclasses.replace(ecs.instance_type(name), **facts)
    kinds = {
        "vpc": ecs.vpcs,
        "vswitch": ecs.vswitches,
        "key_pair": ecs.key_pairs,
        "security_group": ecs.security_groups,
    }
    for kind in kinds.keys() & change.keys():
        records, name = kinds[kind], change[kind]
        patch(records.declared.setdefault(name, {}), change.get("fields", {}))
        if change.get("absent"):
            records.absent.add(name)
        else:
            records.absent.discard(name)
