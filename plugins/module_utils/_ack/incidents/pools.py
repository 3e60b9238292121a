"""What is wrong with a cluster and its pools: nodes that are down, machines that never joined, and missing nodes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from datetime import timedelta

from ..._core.documents import Document, text_at
from ..._core.errors import NotChecked
from ..._core.schema.fields import Values
from ..._core.words import counted, listed, n_nodes, quoted
from ..._nodes import advice
from ..._nodes.findings import MOST_MENDED, MOST_NAMED, Finding, not_checked
from ..cluster.kinds import instant
from ..cluster.model import cluster_by_id
from ..cluster.security_group import keeps_out
from ..node.model import as_members, ids_of
from ..pool.model import Pool
from ..site import Site
from .unfinished import other_types, resumption

IN_TRANSITION = ("initial", "pending", "starting", "removing", "draining")
TIME_TO_JOIN = timedelta(minutes=15)


def cluster_state(site: Site) -> Iterator[Finding]:
    cluster = site.cluster
    if cluster.broken:
        detail = f"it is in state {cluster.status}. ACK's console gives the cause, such as an unpaid bill."
        yield Finding("cluster_failed", f"cluster {cluster.name}", detail)


def sick_pools(site: Site) -> Iterator[Finding]:
    if site.declared is not None and all(_looks_well(pool) for pool in site.pools):
        return  # a fleet spends no call on it
    for pool in site.pools:
        yield from troubles_of(site, pool)
    if down := [node for node in site.nodes_by_pool.get(None, []) if _is_down(node)]:
        yield Finding("unhealthy_nodes", "nodes in no pool", f"{_not_ready(site, down)} Look at them in ECS.")


def _looks_well(pool: Pool) -> bool:
    return pool.looks_ready and not pool.broken and pool.node_count >= pool.least_nodes


def troubles_of(site: Site, pool: Pool) -> Iterator[Finding]:
    nodes = site.nodes_by_pool.get(pool.id, [])
    if pool.broken:
        yield _failed_pool(site, pool)
        return
    yield from _down(site, pool, [node for node in nodes if _is_down(node)])
    if len(nodes) < pool.node_count and not pool.busy:
        yield from _never_joined(site, pool, nodes)
    if pool.counted("total") is None:
        yield not_checked(f"the size of {pool.target}", "ACK does not count its nodes")
    elif pool.node_count < pool.least_nodes and (pool.status == "scaling" or not pool.busy):
        yield from _short(site, pool)


def _change(site: Site, pool: Pool, **options: str) -> str:
    return advice.module("ack_node_pool", site.api, cluster=site.cluster.id, id=pool.id, **options)


def _repair(site: Site, machines: Sequence[str], method: str) -> str:
    if not machines:
        return ""
    variables = {"cluster": site.cluster.id, "nodes": ",".join(machines[:MOST_MENDED]), "method": method}
    prefixed = {f"ack_repair_{name}": value for name, value in variables.items()}
    return advice.playbook("ack_repair", site.api, **prefixed)


def _failed_pool(site: Site, pool: Pool) -> Finding:
    detail, command = f"it is in state {pool.status}, with {n_nodes(pool.node_count)}.", ""
    if pool.status == "delete_failed":
        detail += " The command finishes the deletion, and releases its machines."
        command = _change(site, pool, state="absent", force="true")
    elif pool.counted("total") == 0:
        detail += " Delete it, and run its declaration again."
        command = _change(site, pool, state="absent")
    return Finding("pool_failed", str(pool.target), detail, command)


def _is_down(node: Values) -> bool:
    return not node["ready"] and node["status"] not in IN_TRANSITION


def _not_ready(site: Site, nodes: Sequence[Values]) -> str:
    named = listed([f"{member} is {member.down}" for member in as_members(nodes)], MOST_NAMED)
    why = next((node["error_message"] for node in nodes if node["error_message"]), "")
    said = f" ACK says: {quoted(site.api.run.secrets.mask_quote(why))}." if why else ""
    return f"{n_nodes(len(nodes), 'is', 'are')} not Ready: {named}.{said}"


def _down(site: Site, pool: Pool, nodes: Sequence[Values]) -> Iterator[Finding]:
    subject = str(pool.target)
    if failed := [node for node in nodes if node["status"] == "failed"]:
        yield Finding("unhealthy_nodes", subject, _not_ready(site, failed), _repair(site, ids_of(failed), "replace"))
    if not (others := [node for node in nodes if node["status"] != "failed"]):
        return
    detail = _not_ready(site, others)
    if pool.busy:
        yield Finding("unhealthy_nodes", subject, f"{detail} The pool is {pool.status}.", severity="notice")
    elif site.scope.awaits_network_plugin():
        yield Finding("unhealthy_nodes", subject, f"{detail} The cluster has no network plug-in. Install yours.")
    else:
        yield Finding("unhealthy_nodes", subject, detail, _repair(site, ids_of(others), "repair"))


def _comes_or_goes(site: Site, machine: Document) -> bool:
    state, created = text_at(machine, "LifecycleState"), instant(machine.get("CreatedTime"))
    young = created is not None and site.api.run.clock.date() - created < TIME_TO_JOIN
    return state.startswith("Removing") or (young and state.startswith("Pending"))


def _never_joined(site: Site, pool: Pool, nodes: Sequence[Values]) -> Iterator[Finding]:
    """ACK counts such machines as healthy, and lists none of them."""
    subject, count, joined = str(pool.target), pool.node_count - len(nodes), set(ids_of(nodes))
    machines: list[str] = []
    try:
        held = site.lookups.scaling_instances(text_at(pool.raw, "scaling_group.scaling_group_id"))
        strays = [name for name in held if name not in joined]
        machines = [name for name in strays if not _comes_or_goes(site, held[name])]
        if strays and not machines:
            return
    except NotChecked as reason:
        yield not_checked(f"the machines of {subject}", str(reason))
    detail = f"{counted(len(machines) or count, 'machine')} never joined, and you pay for each"
    detail += f": {listed(machines, MOST_NAMED)}." if machines else "."
    command = _repair(site, machines, "replace")
    cluster = (cluster_by_id(site.api, site.cluster.id) or site.cluster).settings
    try:
        if cause := keeps_out(site.lookups, cluster, pool.settings):
            cause, _colon, command = cause.rpartition(": ")
            detail += f" The cause: {cause}."
    except NotChecked as reason:
        yield not_checked(f"the security groups of {subject}", str(reason))
    yield Finding("never_joined", subject, detail, command)


def _short(site: Site, pool: Pool) -> Iterator[Finding]:
    subject, said = str(pool.target), ""
    try:
        activities = site.lookups.scaling_activities(text_at(pool.raw, "scaling_group.scaling_group_id"))
        said = _why_short(site, activities)
    except NotChecked as reason:
        yield not_checked(f"why {subject} is short", str(reason))
    if pool.busy and not said:
        return
    detail = f"it has {pool.node_count} of {n_nodes(pool.least_nodes)}." + (f" ESS says: {said}." if said else "")
    size = str(pool.least_nodes)
    options = {"auto_scaling": f"min_instances={size}"} if pool.autoscaled else {"desired_size": size}
    similar, options["instance_types"] = other_types(site, pool)
    yield Finding("pool_short", subject, detail + similar, resumption(site, pool) or _change(site, pool, **options))


def _why_short(site: Site, activities: Sequence[Document]) -> str:
    """The words of the latest activity that has ended, if it went wrong. Their times are exact only to the minute."""
    ended = [each for each in activities if each.get("StatusCode") != "InProgress"]
    for activity in (each for each in ended if each.get("StartTime") == ended[0].get("StartTime")):
        if activity.get("StatusCode") != "Successful":
            message = text_at(activity, "ErrorMessage") or text_at(activity, "StatusMessage")
            words = ": ".join(filter(None, (text_at(activity, "ErrorCode"), message)))
            return quoted(site.api.run.secrets.mask_quote(words or text_at(activity, "StatusCode")))
    return ""
