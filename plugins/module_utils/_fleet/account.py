"""What an Alibaba account holds besides the fleet's clusters. Each account and region is read once."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import asdict
from functools import partial

from .._ack.client.api import AckApi
from .._ack.client.connection import CONNECTION
from .._ack.tasks.unclaimed import READS, Claims, unclaimed
from .._core.documents import Document, text_at
from .._core.engine.run import Run
from .._core.engine.task import Task
from .._core.errors import NotChecked
from .._core.schema.fields import Options
from .._core.words import listed
from .._nodes.findings import Finding, not_checked, worst_first
from .member import Member
from .outcome import Outcome

PART_OF_IT = (
    "--limit leaves out hosts, or this job is in an AWX workflow and may be a slice. "
    "If it is no slice, set fleet_whole_inventory: true"
)


def _claims(outcomes: Sequence[Outcome], options: Options) -> Claims:
    """A host that failed, or that deletes its cluster, may report no ID. Its variables then say which is its own."""
    claims, unknown = Claims(), []
    for outcome, cluster in zip(outcomes, options["clusters"], strict=True):
        claims.clusters.update(outcome.cluster_ids)
        claims.pool_ids |= outcome.pool_ids
        claims.nodes |= outcome.members
        if outcome.role == "ack" and (outcome.error or not outcome.cluster_ids):
            references = {text_at(cluster, f"options.cluster.{key}").strip() for key in ("name", "id")} - {""}
            claims.clusters |= references
            unknown += [] if references else [outcome.host]
    if not options.get("whole_inventory", True):
        claims.doubt = PART_OF_IT
    elif unknown:
        claims.doubt = f"it is not known which clusters belong to {listed(unknown)}"
    return claims


def _as_member(fleet: Run, member: Member, read: Callable[[AckApi], object]) -> Document:
    """Reads with the member's credentials, as a task of its own. Gives its result."""

    def perform(run: Run, options: Options) -> None:
        with suppress(NotChecked):
            read(AckApi(run, options))

    run = Run(True, abandoned=fleet.abandoned, clock=fleet.clock, shared=member.shared)
    connection = {each.name: member.options[each.name] for each in CONNECTION if each.name in member.options}
    return Task(CONNECTION, perform, reports_changes=False).execute(run, connection, diff=False)


def reads_ahead(run: Run, member: Member) -> list[Callable[[], object]]:
    """What a preview can read of the member's account beside its clusters. The answers wait in the shared reads."""
    surveys = member.role == "ack" and member.surveys_account and member.for_report
    return [partial(_as_member, run, member, read) for read in READS] if surveys else []


def _survey(run: Run, member: Member, claims: Claims) -> list[Finding]:
    result = _as_member(run, member, lambda api: api.run.result.update(found=[*map(asdict, unclaimed(api, claims))]))
    if result.get("failed"):
        return [not_checked("the account", result["msg"])]
    return [Finding(**each) for each in result["found"]]


def account_findings(
    run: Run, members: Sequence[Member], outcomes: Sequence[Outcome], options: Options
) -> list[Finding]:
    reached = {
        each.host: each.region
        for each in outcomes
        if each.role == "ack" and each.region and text_at(each.error, "kind") not in ("denied", "unreachable")
    }
    places = {(member.account, reached[member.host]): member for member in members if member.host in reached}
    if not places:
        return [not_checked("the account", "no ACK cluster was read")] * any(each.role == "ack" for each in outcomes)
    claims = _claims(outcomes, options)
    with ThreadPoolExecutor(options["calls_in_flight"]) as pool:
        found = pool.map(lambda member: _survey(run, member, claims), places.values())
    # Two keys, or two regions, may show the same thing.
    once = {each if each.kind == "not_checked" else each.subject: each for findings in found for each in findings}
    return worst_first(once.values())
