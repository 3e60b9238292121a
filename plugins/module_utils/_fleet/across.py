"""What shows only when the outcomes of all clusters are seen together."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence

from .._core.words import listed
from .._kce.group.places import bought_for
from .outcome import Finding, Machine, Outcome


def loose_machines(outcomes: Sequence[Outcome]) -> list[Machine]:
    """A machine may have been listed while another cluster was still joining it."""
    members = {machine for outcome in outcomes for machine in outcome.members}
    return list(dict.fromkeys(each for outcome in outcomes for each in outcome.machines if each.id not in members))


def blame_groups(outcomes: Sequence[Outcome], machines: Sequence[Machine]) -> None:
    """A machine that is named after a group was probably bought for it. Others may be spares, and are only listed."""
    for outcome in (each for each in outcomes if each.cluster_ids):
        near = [each for each in machines if each.region == outcome.region]
        for group, instance_name in outcome.groups.items():
            its_own = bought_for(outcome.cluster_ids[0], group, instance_name)
            if ids := [each.id for each in near if its_own.fullmatch(each.name or "")]:
                detail = f"you go on paying for machines that bear its name and are in no cluster: {listed(ids)}."
                outcome.findings.append(Finding("billing_outside_cluster", f"group {group}", detail))


def declared_twice(outcomes: Sequence[Outcome]) -> Iterator[str]:
    hosts = defaultdict(list)
    for outcome in outcomes:
        for cluster_id in outcome.cluster_ids:
            hosts[cluster_id].append(outcome.host)
    for cluster_id, names in hosts.items():
        if len(names) > 1:
            yield f"The hosts {listed(names)} all declare cluster {cluster_id}. Each cluster should be one host."
