"""A cluster's findings on one screen, for the playbook `status`."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from typing import Any

from .._core.schema.fields import Values
from .._core.words import counted, one_line
from .findings import Finding, Probe, worst_first

MOST_LINES = 12
# These differ from a declaration or from the newest, and harm no running pod.
UPKEEP = {
    "version_skew": "pools behind the control plane",
    "outdated_nodes": "outdated nodes",
    "version_expiring": "a Kubernetes version near or past its end of support",
    "addon_outdated": "newer add-ons",
}


def _judged(finding: Finding, vital: Sequence[str]) -> Finding:
    """Whoever sees only the colour must not take a cluster whose nodes or tasks are unknown for a healthy one."""
    if finding.kind == "not_checked" and finding.subject in vital:
        return replace(finding, severity="drift")
    return replace(finding, severity="notice") if finding.kind in UPKEEP else finding


def screen(
    head: Sequence[str], found: Iterable[Finding], probes: Iterable[Probe[Any]], history: Sequence[str] = ()
) -> Values:
    """The values that both clouds return. `head` is two lines, and `history` shows only beside a problem."""
    vital = [each.part for each in probes if each.vital]
    findings = worst_first(dict.fromkeys(_judged(each, vital) for each in found))
    urgent = [each for each in findings if each.kind not in UPKEEP]
    problems = len({each.command or each for each in urgent if each.severity == "drift"})  # one command, one problem
    if problems:
        verdict = f"{counted(problems, 'problem')}, worst first:"
    elif any(each.kind == "not_checked" for each in urgent):
        verdict = "No problem was found, but not everything was checked:"
    else:
        verdict = "No problem was found. Take note of this:" if urgent else "No problem was found."
    lines = [f"{'PROBLEM' if each.severity == 'drift' else 'NOTICE'} {each}" for each in urgent[:MOST_LINES]]
    if len(urgent) == 1 and not problems:
        verdict, lines = f"{verdict} {urgent[0]}", []
    if more := len(urgent[MOST_LINES:]):
        lines.append(f"And {more} more. Mend these first, and look again.")
    if upkeep := list(dict.fromkeys(UPKEEP[each.kind] for each in findings if each.kind in UPKEEP)):
        words = f"Not urgent: {', '.join(upkeep)}."
        verdict, lines = (verdict, [*lines, words]) if lines else (f"{verdict} {words}", lines)
    return {
        "findings": [asdict(each) for each in findings],
        "verdict": "problem" if problems else "notice" if urgent else "healthy",
        "lines": [one_line(line) for line in (*head, verdict, *lines, *(history if problems else ()))],
    }
