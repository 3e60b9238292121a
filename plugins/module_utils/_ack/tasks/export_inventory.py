"""The clusters of a region as hosts of a fleet's inventory."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence

from ..._core.documents import text_at
from ..cluster.model import Cluster

# Ansible would take a host of such a name for a group, or for the controller.
_RESERVED = ("all", "ungrouped", "localhost", "ack_clusters", "epc_clusters", "fleet_notable")


def header_for(region: str) -> str:
    return f"---\n# An inventory for playbook cncloud.k8s.fleet, exported from {region}. Format 1.\n"


def why_left_out(cluster: Cluster) -> str:
    """Empty if a fleet can check it."""
    if cluster.broken or cluster.status in ("initial", "deleting"):
        return f"its state is {cluster.status}"
    if text_at(cluster.raw, "cluster_type") == "ExternalKubernetes":
        return "it is a registered cluster, which runs elsewhere"
    return ""


def host_names(clusters: Sequence[Cluster]) -> dict[str, str]:
    """By ID. A host's name is also a file's, so names that differ only in case count as the same."""
    uses = Counter(cluster.name.casefold() for cluster in clusters)
    names = {}
    for cluster in clusters:
        plain = re.sub(r"[^\w-]+", "-", cluster.name).strip("-")[:63]
        serves = plain and plain == cluster.name and plain not in _RESERVED and uses[plain.casefold()] == 1
        names[cluster.id] = plain if serves else f"{plain}-{cluster.id}".lstrip("-")
    return names
