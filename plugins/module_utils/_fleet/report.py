"""A fleet's report: Markdown for people, and JSON in format 1 for programs."""

from __future__ import annotations

import json
import re
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass

from .._core.documents import Document
from .._core.words import counted, listed, printable
from .._nodes.findings import Finding, Machine, worst_first
from .outcome import Outcome

FORMAT, VERSION = "cncloud.k8s/fleet-report", 1
STATUSES = ("in_step", "drifted", "not_checked")
COSTS_LEFT_OUT = "That is for nodes and their disks, without the clusters' fees, NAT, load balancers, logs and traffic."


@dataclass(frozen=True)
class Report:
    outcomes: Sequence[Outcome]
    preview: bool
    upgrade_version: str | None = None
    machines: Sequence[Machine] = ()
    findings: Sequence[Finding] = ()  # those that belong to no host

    def in_words(self, status: str) -> str:
        if self.upgrade_version:
            words = ("up to date", "to be upgraded", "blocked" if self.preview else "failed or not started")
        else:
            words = ("in step", "drifted", "could not be checked" if self.preview else "failed or not started")
        return words[STATUSES.index(status)]

    @property
    def totals(self) -> dict[str, int]:
        counts: Counter[str] = Counter(outcome.status for outcome in self.outcomes)
        return {status: counts[status] for status in STATUSES}

    @property
    def summary(self) -> str:
        counts = ", ".join(f"{count} {self.in_words(status)}" for status, count in self.totals.items())
        partly = sum(outcome.partly_checked for outcome in self.outcomes)
        gaps = f" Parts of {counted(partly, 'cluster')} were not checked." if partly else ""
        return f"{counted(len(self.outcomes), 'cluster')}: {counts}.{gaps}"

    @property
    def notable(self) -> list[Outcome]:
        return [each for each in self.outcomes if each.changed or each.status != "in_step"]

    def lines(self, outcome: Outcome) -> list[str]:
        error = outcome.error["message"].split("\n") if outcome.error else []
        findings = _in_words(outcome.findings)
        return [self.in_words(outcome.status), *error, *outcome.pending, *outcome.applied, *findings]

    def notices(self) -> list[str]:
        """What no host's lines say. A notice that many clusters share is said once."""
        hosts: dict[tuple[str, str], dict[str, Finding]] = defaultdict(dict)
        for outcome in (each for each in self.outcomes if not each.changed and each.status == "in_step"):
            for finding in outcome.findings:
                hosts[finding.subject, finding.detail][outcome.host] = finding
        lines = [
            f"{listed(list(found))}: {next(iter(found.values())) if len(found) == 1 else ': '.join(text)}"
            for text, found in hosts.items()
        ]
        return [*self._cost_in_words(), *map(str, self.findings), *lines]

    def known_costs(self) -> dict[str, float]:
        """By currency."""
        sums: dict[str, float] = defaultdict(float)
        for outcome in self.outcomes:
            if outcome.monthly_cost and outcome.currency:
                sums[outcome.currency] += outcome.monthly_cost
        return {currency: round(amount, 2) for currency, amount in sums.items()}

    def cost(self) -> Document:
        """Part of a sum must not pass for all of it."""
        known = self.known_costs()
        whole = len(known) <= 1 and all(each.monthly_cost is not None for each in self.outcomes)
        return {
            "monthly_cost": sum(known.values(), 0.0) if whole else None,
            "currency": next(iter(known), None) if whole else None,
            "known_monthly_cost": known,
        }

    def _cost_in_words(self) -> Iterator[str]:
        amounts = " and ".join(f"{amount:,.2f} {currency}" for currency, amount in self.known_costs().items())
        unpriced = [each.host for each in self.outcomes if each.monthly_cost is None]
        reasons = listed(list(dict.fromkeys(each.cost_note for each in self.outcomes if each.cost_note)), 3)
        unknown = f"cost of {listed(unpriced)} is not known" + (f", as {reasons}." if reasons else ".")
        if amounts and unpriced:
            yield f"A month costs more than {amounts}: the {unknown} {COSTS_LEFT_OUT}"
        elif amounts:
            yield f"A month costs about {amounts}. {COSTS_LEFT_OUT}"
        elif reasons:
            yield f"The {unknown}"

    def as_json(self) -> str:
        report = {
            "format": FORMAT,
            "version": VERSION,
            "time": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
            "mode": "preview" if self.preview else "apply",
            "upgrade_version": self.upgrade_version,
            "totals": self.totals,
            **self.cost(),
            "clusters": [entry(outcome) for outcome in self.outcomes],
            "findings": [asdict(finding) for finding in self.findings],
            "machines_outside_clusters": [asdict(machine) for machine in self.machines],
        }
        return json.dumps(report, indent=2, ensure_ascii=False) + "\n"

    def as_markdown(self) -> str:
        when = time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime())
        title = "preview" if self.preview else "run"
        if self.upgrade_version:
            title = f"upgrade to {self.upgrade_version}" + (" (preview)" if self.preview else "")
        parts = [f"# Fleet {title}, {when}", self.summary, *self._overview()]
        if self.findings:
            parts += ["## Outside these clusters", _block("\n".join(map(str, self.findings)))]
        for outcome in self.outcomes:
            if outcome.status != "in_step" or outcome.applied or outcome.findings:
                parts += self._section(outcome)
        if self.machines:
            parts += ["## Machines in no cluster", "You pay for these Kingsoft machines. No KCE 2 cluster has them."]
            facts = [(each.region, each.id, each.name, each.instance_type, each.status) for each in self.machines]
            parts.append(_table(("Region", "ID", "Name", "Type", "Status"), facts))
        return "\n\n".join(parts) + "\n"

    def _overview(self) -> Iterator[str]:
        head = ["Host", "Role", "Region", "Status"]
        rows = [[each.host, each.role, each.region, self.in_words(each.status)] for each in self.outcomes]
        if not self.upgrade_version:
            head.append("A month")
            rows = [[*row, _cost_of(outcome)] for row, outcome in zip(rows, self.outcomes, strict=True)]
        yield _table(head, rows)
        yield from map(_inline, self._cost_in_words())

    def _section(self, outcome: Outcome) -> Iterator[str]:
        yield f"## {_inline(outcome.host)}: {self.in_words(outcome.status)}"
        if outcome.error:
            yield _block(outcome.error["message"])
        if outcome.plan and (outcome.pending or outcome.applied):
            planned = "Planned, and perhaps applied in part:" if outcome.changed and not self.preview else "Planned:"
            yield from ("Applied:" if outcome.applied else planned, _block(outcome.plan["text"]))
        for severity, heading in (("drift", "Also found:"), ("notice", "Notices:")):
            if found := _in_words([each for each in outcome.findings if each.severity == severity]):
                yield from (heading, _block("\n".join(found)))


def _in_words(findings: Sequence[Finding]) -> list[str]:
    """One that is of two kinds is said once."""
    return list(dict.fromkeys(map(str, worst_first(findings))))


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
        "monthly_cost": outcome.monthly_cost,
        "currency": outcome.currency,
        "cost_note": outcome.cost_note,
    }


def _cost_of(outcome: Outcome) -> str:
    if outcome.monthly_cost is None:
        return "not known" + (f", as {outcome.cost_note}" if outcome.cost_note else "")
    return f"{outcome.monthly_cost:,.2f} {outcome.currency or ''}"


def _table(head: Sequence[str], rows: Sequence[Sequence[str | None]]) -> str:
    lines = [head, ["---"] * len(head), *([_inline(cell or "") for cell in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _inline(text: str) -> str:
    """A name from the cloud must not become a link, an image, a mention or the end of a cell."""
    one_line = " ".join(text.split())
    return re.sub(r"[.:](?=[^\d ])|[^\w .,:'-]|_", lambda found: f"&#{ord(found[0])};", one_line)


def _block(text: str) -> str:
    """The fence is longer than any run of backticks in the text, so the text cannot end it."""
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}text\n{printable(text)}\n{fence}"
