"""A fleet's report: Markdown for people, and JSON in format 1 for programs."""

from __future__ import annotations

import json
import re
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict

from .._core.documents import Document
from .._core.words import counted
from .._nodes.findings import Machine
from .outcome import Outcome

FORMAT, VERSION = "cncloud.k8s/fleet-report", 1
IN_PREVIEW = {"in_step": "in step", "drifted": "drifted", "not_checked": "could not be checked"}
IN_RUN = IN_PREVIEW | {"not_checked": "failed or not started"}


def in_words(status: str, *, preview: bool) -> str:
    return (IN_PREVIEW if preview else IN_RUN)[status]


def totals(outcomes: Sequence[Outcome]) -> dict[str, int]:
    counts: Counter[str] = Counter(outcome.status for outcome in outcomes)
    return {status: counts[status] for status in IN_PREVIEW}


def summary(outcomes: Sequence[Outcome], *, preview: bool) -> str:
    counts = ", ".join(f"{count} {in_words(status, preview=preview)}" for status, count in totals(outcomes).items())
    partly = sum(outcome.partly_checked for outcome in outcomes)
    gaps = f" Parts of {counted(partly, 'cluster')} were not checked." if partly else ""
    return f"{counted(len(outcomes), 'cluster')}: {counts}.{gaps}"


def entry(outcome: Outcome) -> Document:
    return {
        "host": outcome.host,
        "role": outcome.role,
        "region": outcome.region,
        "cluster_ids": outcome.cluster_ids,
        "status": outcome.status,
        "changed": outcome.changed,
        "pending": outcome.pending,
        "applied": outcome.applied,
        "findings": [asdict(finding) for finding in outcome.findings],
        "warnings": outcome.warnings,
        "error": outcome.error,
    }


def as_json(outcomes: Sequence[Outcome], machines: Sequence[Machine], *, preview: bool) -> str:
    report = {
        "format": FORMAT,
        "version": VERSION,
        "time": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
        "mode": "preview" if preview else "apply",
        "totals": totals(outcomes),
        "clusters": [entry(outcome) for outcome in outcomes],
        "machines_outside_clusters": [asdict(machine) for machine in machines],
    }
    return json.dumps(report, indent=2, ensure_ascii=False) + "\n"


def as_markdown(outcomes: Sequence[Outcome], machines: Sequence[Machine], *, preview: bool) -> str:
    when = time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime())
    parts = [f"# Fleet {'preview' if preview else 'run'}, {when}", summary(outcomes, preview=preview)]
    rows = [(each.host, each.role, each.region, in_words(each.status, preview=preview)) for each in outcomes]
    parts.append(_table(("Host", "Role", "Region", "Status"), rows))
    for outcome in outcomes:
        if outcome.status != "in_step" or outcome.applied or outcome.findings:
            parts += _section(outcome, preview=preview)
    if machines:
        parts += ["## Machines in no cluster", "You pay for these Kingsoft machines, and no KCE 2 cluster has them."]
        facts = [(each.region, each.id, each.name, each.instance_type, each.status) for each in machines]
        parts.append(_table(("Region", "ID", "Name", "Type", "Status"), facts))
    return "\n\n".join(parts) + "\n"


def _section(outcome: Outcome, *, preview: bool) -> Iterator[str]:
    yield f"## {_inline(outcome.host)}: {in_words(outcome.status, preview=preview)}"
    if outcome.error:
        yield _block(outcome.error["message"])
    if outcome.plan and (outcome.pending or outcome.applied):
        planned = "Planned, and perhaps applied in part:" if outcome.changed and not preview else "Planned:"
        yield from ("Applied:" if outcome.applied else planned, _block(outcome.plan["text"]))
    if outcome.findings:
        yield from ("Also found:", _block("\n".join(map(str, outcome.findings))))


def _table(head: Sequence[str], rows: Sequence[Sequence[str | None]]) -> str:
    lines = [head, ["---"] * len(head), *([_inline(cell or "") for cell in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _inline(text: str) -> str:
    """A name from the cloud must not become a link, an image, a mention or the end of a cell."""
    one_line = " ".join(text.split())
    return re.sub(r"[^\w -]|_", lambda found: f"&#{ord(found[0])};", one_line)


def _block(text: str) -> str:
    """The fence is longer than any run of backticks in the text, so the text cannot end it."""
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}text\n{text}\n{fence}"
