"""What is wrong with a cluster now: ack_status_info. The findings are the survey's."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ..._core.documents import text_at
from ..._core.engine.run import Run
from ..._core.engine.task import Task
from ..._core.errors import Failure, NotChecked
from ..._core.schema.fields import Values
from ..._core.words import counted, n_nodes, quoted
from ..._nodes.findings import Finding, Probe
from ..._nodes.status import screen
from ..client.api import AckApi
from ..client.connection import CONNECTION
from ..cluster.model import require_cluster
from ..fields import CLUSTER
from ..site import Site
from .survey import DEEPER, PROBES, findings_of

if TYPE_CHECKING:
    from ..options import AckStatusInfoOptions

MOST_RETURNED, EVENTS_SHOWN = 20, 5
_EVENT = {"time": "time", "type": "type", "subject": "subject"} | {
    name: f"data.{name}" for name in ("level", "reason", "message")
}


def _events(site: Site) -> Iterator[Finding]:
    events = site.api.latest("DescribeClusterEvents", site.cluster.id, "events", "time")
    site.api.run.result["events"] = [
        {name: site.api.run.secrets.mask_quote(text_at(each, path)) or None for name, path in _EVENT.items()}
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


def _status(run: Run, options: AckStatusInfoOptions) -> None:
    api = AckApi(run, options)
    site = Site(api, require_cluster(api, options["cluster"]))
    run.result["events"] = None
    found = findings_of(site, *DEEPER, Probe("events", _events))
    run.result["tasks"] = tasks = _tasks(site)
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


STATUS_INFO = Task((CLUSTER, *CONNECTION), _status, reports_changes=False)
