"""Changes made behind the user's back: what a colleague in the console, the autoscaler or ACK itself might do."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, TypeVar

from .ack_pools import resize
from .ack_state import Ack
from .kingsoft import Kingsoft
from .world import Json

T = TypeVar("T")


def _one(what: str, candidates: Iterable[T]) -> T:
    for candidate in candidates:
        return candidate
    raise LookupError(f"The sandbox has no {what}.")


def _patch(record: Json, changes: Json) -> None:
    for key, value in changes.items():
        if isinstance(value, dict) and isinstance(record.get(key), dict):
            _patch(record[key], value)
        else:
            record[key] = value


def tamper(ack: Ack, kingsoft: Kingsoft, change: dict[str, Any]) -> None:
    """`fields` holds fields of the vendor's record, and is merged into it."""
    fields = change.get("fields", {})
    if "addon" in change:
        ack.extra_addons.add(change["addon"])
    elif "kce_cluster" in change:
        known = [key for key, each in kingsoft.clusters.items() if change["kce_cluster"] in (key, each["ClusterName"])]
        _patch(kingsoft.clusters[known[0] if known else kingsoft.add_cluster(change["kce_cluster"])], fields)
    elif "epc_host" in change:
        _patch(
            _one(
                f"machine {change['epc_host']}",
                (host for key, host in kingsoft.hosts.items() if key == change["epc_host"]),
            ),
            fields,
        )
    elif "kce_node" in change:
        _patch(
            _one(
                f"node {change['kce_node']}",
                (node for key, node in kingsoft.nodes.items() if change["kce_node"] in (key, node["InstanceId"])),
            ),
            fields,
        )
    else:
        _tamper_with_ack(ack, change, fields)


def _tamper_with_ack(ack: Ack, change: Json, fields: Json) -> None:
    name = change.get("cluster")
    cluster = _one(
        f"cluster {name}", (each for each in ack.clusters.values() if name in (each.id, each.record["name"]))
    )
    if "node_pool" not in change:
        _patch(cluster.record, fields)
        return
    pool = _one(
        f"node pool {change['node_pool']}",
        (each for each in cluster.pools.values() if change["node_pool"] in (each.id, each.name)),
    )
    _patch(pool.record, {key: value for key, value in fields.items() if key != "status"})
    pool.state = fields.get("status", {}).get("state", pool.state)
    if "nodes" in change:
        resize(ack, pool, change["nodes"])
        if not pool.record["auto_scaling"]["enable"]:
            pool.record["scaling_group"]["desired_size"] = change["nodes"]
