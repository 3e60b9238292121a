"""Changes made to the stand-in for Kingsoft behind the user's back."""

from __future__ import annotations

from ..tampering import first, patch
from ..world import Json
from .cloud import Kingsoft
from .console import act_in_console
from .health import set_faults
from .subscriptions import end_in, renew

TARGETS = {"kce_cluster", "kce_node", "epc_host", "kce_subnet"}


def _tamper_with_machine(kingsoft: Kingsoft, host: Json, change: Json) -> None:
    if "expires_in_days" in change:
        end_in(kingsoft, host, change["expires_in_days"])
    if "auto_renew" in change:
        renew(kingsoft, host["HostId"], int(change["auto_renew"]))
    if "machine_faults" in change:
        set_faults(kingsoft, host["HostId"], change["machine_faults"])


def tamper_with_kingsoft(kingsoft: Kingsoft, change: Json) -> None:
    """`fields` holds fields of the vendor's record, and is merged into it."""
    if name := change.get("kce_cluster"):
        known = [key for key, each in kingsoft.clusters.items() if name in (key, each["ClusterName"])]
        record = kingsoft.clusters[known[0] if known else kingsoft.add_cluster(name)]
    elif name := change.get("kce_subnet"):
        record = kingsoft.subnet(name) or {}
        kingsoft.subnets[name] = None if change.get("absent") else record
    elif name := change.get("epc_host"):
        act_in_console(kingsoft, change)
        record = first(f"machine {name}", (host for key, host in kingsoft.hosts.items() if key == name))
        _tamper_with_machine(kingsoft, record, change)
    else:
        name = change["kce_node"]
        nodes = (node for key, node in kingsoft.nodes.items() if name in (key, node["InstanceId"]))
        record = first(f"node {name}", nodes)
    patch(record, change.get("fields", {}))
