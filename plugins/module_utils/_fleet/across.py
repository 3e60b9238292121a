"""What shows only when the outcomes of all clusters are seen together."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence

from .._core.words import listed
from .._nodes.findings import Finding, Machine
from .outcome import Outcome


def loose_machines(outcomes: Sequence[Outcome]) -> list[Machine]:
    """A machine may have been listed while another cluster was still joining it."""
    members = {machine for outcome in outcomes for machine in outcome.members}
    return list(dict.fromkeys(each for outcome in outcomes for each in outcome.machines if each.id not in members))


def blame_groups(outcomes: Sequence[Outcome], machines: Sequence[Machine]) -> None:
    """A machine that is named after a group was probably bought for it. Others may be spares, and are only listed."""
    reserved = {machine for outcome in outcomes for machine in outcome.reserved}
    for outcome in outcomes:
        near = [each for each in machines if each.region == outcome.region and each.id not in reserved]
        for subject, its_own in outcome.machine_names.items():
            if ids := [each.id for each in near if its_own.fullmatch(each.name or "")]:
                detail = f"you go on paying for machines that bear its name and are in no cluster: {listed(ids)}."
                outcome.findings.append(Finding("billing_outside_cluster", subject, detail))


def declared_twice(outcomes: Sequence[Outcome]) -> Iterator[tuple[Outcome, str]]:
    """Such hosts would undo each other's work."""
    declaring = defaultdict(list)
    for outcome in outcomes:
        for declared in outcome.declares:
            declaring[declared].append(outcome)
    for (subject, _identity), rivals in declaring.items():
        hosts = listed([each.host for each in rivals])
        for outcome in rivals if len(rivals) > 1 else ():
            yield outcome, f"The hosts {hosts} all declare {subject}. Put its variables under one host."
