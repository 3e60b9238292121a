"""Asking the epc API about machines before anything is joined or bought."""

from __future__ import annotations

from collections.abc import Iterator

from ..._core.errors import CloudError, Problems
from ..._core.schema.fields import Values
from ..client.api import KceApi
from ..cluster.model import Cluster, list_clusters
from ..cluster.network import vpc_of
from ..node.model import list_nodes
from .model import hosts_by_id

UNFIT = ("Initializing", "Reinstalling", "InstallFailed", "ReinstallFailed", "Locked", "Recycle")
DOUBTFUL = {
    "HotStandbyRepairing": "under repair",
    "HotStandbyPreheating": "a standby that is still warming up",
    "HotStandbyToBeActivated": "a standby that is not activated yet",
    "NoNetwork": "without a network",
    "Packing": "not ready for use",
}


def check_joinable(api: KceApi, cluster: Cluster, host_ids: list[str]) -> dict[str, list[str]]:
    """Refuses on firm evidence. Gives the warnings about each machine, as lines for the plan."""
    hosts, problems = hosts_by_id(api, host_ids, cluster.projects), Problems()
    elsewhere, gaps = in_other_clusters(api, cluster)
    warnings = {}
    vpc = vpc_of(api, cluster) or next((hosts[each]["vpc_id"] for each in host_ids if each in hosts), None)
    for host_id in host_ids:
        host = hosts.get(host_id)
        if host is None:
            problems.add(
                f"instance_ids: {host_id} is no machine in {api.region}. If it is in another project, set project_ids."
            )
        elif (other := elsewhere.get(host_id) or host["cluster_id"]) not in (None, cluster.id):
            problems.add(f"instance_ids: {host_id} is in another cluster, {other}. Remove it there first.")
        elif vpc and host["vpc_id"] not in (None, vpc):
            problems.add(f"instance_ids: {host_id} is in {host['vpc_id']}. It must be in {vpc}, like the cluster.")
        elif host["status"] in UNFIT:
            problems.add(f"instance_ids: {host_id} is {host['status']}, and cannot join in that state.")
        else:
            warnings[host_id] = [*(f"{host_id} {each}" for each in _warnings(host)), *gaps]
    problems.refuse()
    return warnings


def _warnings(host: Values) -> Iterator[str]:
    """Whether kce2 insists on any of these is not known."""
    if host["supports_containers"] is False:
        yield "is not marked as able to run containers (EnableContainer is false), so it may fail to join."
    if host["status"] in DOUBTFUL:
        yield f"is {DOUBTFUL[host['status']]} ({host['status']}), so it may fail to join."
    elif host["status"] != "Stopped":
        yield (
            f"is {host['status']}. Kingsoft's page asks for machines that are powered off; "
            "whether it insists is unverified."
        )


def in_other_clusters(api: KceApi, cluster: Cluster) -> tuple[dict[str, str], list[str]]:
    """Whether kce2 fills in a machine's ClusterId is unverified, so the other clusters are read too."""
    found: dict[str, str] = {}
    gaps = []
    for other in (each for each in list_clusters(api) if each.id != cluster.id):
        try:
            found |= {node.instance_id: other.id for node in list_nodes(api, other.id)}
        except CloudError as error:
            gaps.append(f"Could not check that the machines are not in cluster {other.name}: {error}")
    return found, gaps
