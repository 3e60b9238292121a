"""What is wrong with a cluster now: ack_status_info. The findings are the survey's."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from ..._core.documents import text_at
from ..._core.engine.brief import info_task
from ..._core.engine.run import Run
from ..._core.errors import CloudError, Failure, NotChecked, Refused, refuse_namesakes
from ..._core.schema.fields import Values
from ..._core.words import counted, n_nodes, quoted
from ..._nodes.findings import Finding, Probe, probe
from ..._nodes.status import UPKEEP, screen
from ..client.api import TASKS_A_PAGE, AckApi
from ..client.connection import CONNECTION
from ..cluster.model import Cluster, is_cluster_id, require_cluster
from ..fields import CLUSTER
from ..site import Site
from .survey import DEEPER, PROBES, findings_of

if TYPE_CHECKING:
    from ..options import AckStatusInfoOptions

MOST_RETURNED, EVENTS_SHOWN = 20, 5
_EVENT = {"time": "time", "type": "type", "subject": "subject"} | {
    name: f"data.{name}" for name in ("level", "reason", "message")
}


def _events(site: Site, *, healthy: bool) -> Iterator[Finding]:
    """The end of a long history may take a second call. A healthy cluster spends that on its tasks alone."""
    run, long_history = site.api.run, healthy and len(site.operations) > TASKS_A_PAGE
    which = {"task_id": site.operations[-1].id} if long_history else {}
    events = site.api.latest("DescribeClusterEvents", site.cluster.id, "events", "time", **which)
    run.result["events"] = [
        {name: run.secrets.mask_quote(text_at(each, path)) or None for name, path in _EVENT.items()}
        for each in events[::-1][:MOST_RETURNED]
    ]
    yield from ()


def _tasks(site: Site) -> list[Values] | None:
    try:
        newest = site.operations[::-1]
    except (NotChecked, Failure):
        return None
    shown = [each for position, each in enumerate(newest) if position < MOST_RETURNED or each.id in site.detailed]
    return [site.detailed.get(each.id, each).view() for each in shown]


def _size(site: Site) -> str:
    if site.cluster.serverless:
        return "It is serverless, and has no nodes."
    try:
        total = sum(max(pool.least_nodes, pool.node_count) for pool in site.pools)
        total, ready = max(total, len(site.nodes)), sum(node["ready"] for node in site.nodes)
    except (NotChecked, Failure):
        return "Its nodes were not checked."
    return f"{ready} of {n_nodes(total, 'is', 'are')} Ready, in {counted(len(site.pools), 'pool')}."


def _site(run: Run, options: AckStatusInfoOptions) -> Site:
    """Unless the task names a region, a cluster that is not in the usual one is looked for in all."""
    api, reference = AckApi(run, options), options["cluster"]
    try:
        return Site(api, require_cluster(api, reference))
    except Refused as refusal:
        if "region" in options:
            raise
        try:
            listed = map(Cluster, api.clusters(None if is_cluster_id(reference) else reference, everywhere=True))
        except CloudError as error:
            why = f"cs:{error.action} is denied" if error.denied else error
            raise Refused(f"{refusal} Other regions were not checked: {why}.") from None
        found = [each for each in listed if reference in (each.id, each.name) and each.status != "deleted"]
        regions = [text_at(each.raw, "region_id") or api.region for each in found]
        refuse_namesakes("clusters", reference, [f"{each.id} in {at}" for each, at in zip(found, regions, strict=True)])
        if not found:
            raise Refused(f"cluster: {reference!r} was not found in any region. It must be a name or an ID.") from None
    api = AckApi(run, {**options, "region": regions[0]})
    api.clusters_seen[found[0].id] = found[0].raw
    return Site(api, found[0])


def _status(run: Run, options: AckStatusInfoOptions) -> None:
    site = _site(run, options)
    api, found, tasks = site.api, findings_of(site, *DEEPER), _tasks(site)
    run.result.update(tasks=tasks, events=None)
    healthy = tasks is not None and all(each.severity == "notice" or each.kind in UPKEEP for each in found)
    found += probe([Probe("events", partial(_events, healthy=healthy))], site, "cs:{}".format)
    working = sum(not each.ended and each.state != "paused" for each in site.operations) if tasks else 0
    cluster = site.cluster
    head = [
        f"ACK {cluster} in {api.region} is {cluster.status}, on Kubernetes {cluster.version}.",
        _size(site) + f" ACK is working on {counted(working, 'task')}." * bool(working),
    ]
    history = [
        f"EVENT {quoted(' '.join(filter(None, (each['time'], each['type'], each['reason'], each['message']))), 200)}"
        for each in (run.result["events"] or [])[:EVENTS_SHOWN]
    ]
    run.result.update(screen(head, found, [*PROBES, *DEEPER], history), cluster_id=cluster.id)


STATUS_INFO = info_task((CLUSTER, *CONNECTION), _status, findings=(), tasks=(), events=())
