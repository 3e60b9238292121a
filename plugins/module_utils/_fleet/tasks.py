"""Many clusters in one task: the module `fleet`."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path as FilePath
from typing import Any
from urllib.parse import quote

from .._core.documents import Document
from .._core.engine.files import write_private
from .._core.engine.plan import Plan, Target
from .._core.engine.review.options import PLAN_FIELDS
from .._core.engine.run import Run
from .._core.engine.task import Task
from .._core.errors import Failure, Refused
from .._core.schema.containers import Blocks
from .._core.schema.fields import Field, Guard, Kind, Options, by_name
from .._core.schema.nesting import refuse_repeats
from .._core.schema.scalars import TEXT, Choice, Int, Path, Text, invalid
from .._nodes.findings import Machine
from . import report
from .across import blame_groups, loose_machines
from .member import ROLES, Member, failed
from .outcome import Outcome
from .schedule import NOT_STARTED, apply_all, not_started, preview_all

MOST_CLUSTERS = 5000


class _Mapping(Kind):
    """Handed on as it is, to be checked by the task that it is for."""

    ansible_type = "dict"

    def parse(self, value: Any, where: str) -> Document:
        if not isinstance(value, dict):
            raise invalid(where, "the value", "a dictionary")
        return value


class _PlansOrFolder(Guard):
    ansible_type = "raw"

    def parse(self, value: Any, where: str) -> Document | str:
        if isinstance(value, (dict, str)) and value and str(value).strip():
            return value
        raise Refused(f"{where} is empty, or holds no plans. It must be a folder, or the returned value plans.")


_GUARDS = by_name(PLAN_FIELDS)
_CLUSTER = (
    Field("host", TEXT, "What it is called in the report.", required=True),
    Field("role", Choice(tuple(ROLES)), "The role whose task is run for it.", required=True),
    Field(
        "options",
        _Mapping(),
        "The options of that task, which is ack_stack or kce_epc_node_set.",
        private=True,
    ),
    Field(
        "problem",
        Text("(?s).+", "text"),
        "Why its options could not be worked out. It is then reported as not checked.",
    ),
)
FLEET_FIELDS = (
    Field(
        "clusters",
        Blocks(_CLUSTER, MOST_CLUSTERS),
        "The clusters, in order. When omitted, the play's hosts that are in C(ack_clusters) or C(epc_clusters).",
    ),
    Field("report", Path(), "A folder that gets C(report.md) and C(report.json), in check mode too."),
    replace(
        _GUARDS["plan_out"],
        doc="A folder that gets each cluster's plan as C(HOST.json). The task then changes nothing, as in check mode, "
        "unless O(approved_plan) is given too.",
    ),
    Field(
        "approved_plan",
        _PlansOrFolder(),
        "Such a folder, or the returned value C(plans). Each cluster is held to its own plan, and refused without one.",
        private=True,
    ),
    _GUARDS["plan_valid_for"],
    replace(_GUARDS["limits"], doc="The most that the task may do, for all clusters together."),
    Field("serial", Int(1, 100), "How many clusters are changed at a time.", default=1),
    Field("calls_in_flight", Int(1, 200), "The most calls that a preview makes at once for one account.", default=50),
)


def _folder(options: Options, name: str) -> FilePath | None:
    if name not in options:
        return None
    folder = FilePath(options[name])
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise Refused(f"{name}: {folder} cannot be used as a folder: {error.strerror}.") from None
    return folder


def _plan_file(folder: FilePath, host: str) -> str:
    return str(folder / f"{quote(host, safe='')}.json")


def _drop_old_plans(folder: FilePath | None, approved: Document | str | None, hosts: Sequence[str]) -> None:
    """An earlier plan of a cluster that could not be checked would be approved with the folder, unread."""
    if not folder or (isinstance(approved, str) and FilePath(approved).expanduser().resolve() == folder.resolve()):
        return
    for file in (_plan_file(folder, host) for host in hosts):
        try:
            FilePath(file).unlink(missing_ok=True)
        except OSError as error:
            raise Refused(f"plan_out: the outdated {file} could not be removed: {error.strerror}.") from None


def _member(cluster: Options, plan_out: FilePath | None, options: Options) -> Member:
    host, given, approved = cluster["host"], dict(cluster.get("options", {})), options.get("approved_plan")
    if "problem" in cluster:
        raise Refused(cluster["problem"])
    if "plan_valid_for" in options:
        given.setdefault("plan_valid_for", options["plan_valid_for"])
    if plan_out:
        given["plan_out"] = _plan_file(plan_out, host)
    if isinstance(approved, str):
        file = _plan_file(FilePath(approved).expanduser(), host)
        given["approved_plan"] = os.path.isfile(file) and file
    elif approved:
        given["approved_plan"] = approved.get(host)
    if approved and not given["approved_plan"]:
        raise Refused("approved_plan holds no plan for this cluster. Preview the fleet again, and have it approved.")
    role = ROLES[cluster["role"]]
    accepted = role.task.accept(given)
    return Member(host, cluster["role"], accepted, (cluster["role"], role.account(accepted)))


def _outcomes(run: Run, options: Options) -> list[Outcome]:
    """Every cluster's variables are checked before the first one is changed."""
    plan_out, members, refused = _folder(options, "plan_out"), [], []
    last_of_region: dict[object, Member] = {}
    for cluster in options["clusters"]:
        try:
            member = _member(cluster, plan_out, options)
            place = (member.account, ROLES[member.role].region.value(member.options))
        except Refused as refusal:
            refused.append(failed(cluster["host"], cluster["role"], refusal))
            continue
        last_of_region[place] = member
        members.append(member)
    refuse_repeats("plan_out", (member.options.get("plan_out") for member in members))
    for member in last_of_region.values():
        member.surveys_account = True
    run.check_mode |= any(member.only_saves_its_plan for member in members)
    if run.check_mode:
        drop_plans = partial(_drop_old_plans, plan_out, options.get("approved_plan"))
        drop_plans([cluster["host"] for cluster in options["clusters"]])
        done = preview_all(run, members, options)
        drop_plans([outcome.host for outcome in done if outcome.error])
    elif refused:
        done = [not_started(member, f"{refused[0].host} was refused") for member in members]
    else:
        done = apply_all(run, members, options)
    by_host = {outcome.host: outcome for outcome in (*refused, *done)}
    return [by_host[cluster["host"]] for cluster in options["clusters"]]


def _lines(outcome: Outcome, *, preview: bool) -> list[str]:
    error = outcome.error["message"].split("\n") if outcome.error else []
    status = report.in_words(outcome.status, preview=preview)
    return [status, *error, *outcome.pending, *outcome.applied, *map(str, outcome.findings)]


def _write_report(run: Run, folder: FilePath | None, outcomes: Sequence[Outcome], machines: Sequence[Machine]) -> None:
    if folder:
        write_private(folder / "report.json", report.as_json(outcomes, machines, preview=run.check_mode))
        write_private(folder / "report.md", report.as_markdown(outcomes, machines, preview=run.check_mode))


def _begin_report(run: Run, options: Options) -> FilePath | None:
    """If the run is cut off, this stays in place of an earlier run's report. It also tries the folder."""
    folder = _folder(options, "report")
    unfinished = Failure("This run was cut off, or has not ended yet. It may have changed this cluster.")
    if run.check_mode:
        unfinished = Failure("This preview was cut off, or has not ended yet.")
    unfinished.kind = "unknown_outcome"
    outcomes = [failed(each["host"], each["role"], unfinished) for each in options.get("clusters", [])]
    try:
        _write_report(run, folder, outcomes, [])
    except Failure as failure:
        raise Refused(f"report: {failure}") from None
    return folder


def _failure(outcomes: Sequence[Outcome]) -> Failure | None:
    """In the words of the clusters that failed, before those that were not started."""
    errors = [(each.host, each.error) for each in outcomes if each.error]
    errors.sort(key=lambda pair: pair[1]["message"].startswith(NOT_STARTED))
    if not errors:
        return None
    failure = Failure(str(Refused(*(f"{host}: {error['message']}" for host, error in errors))))
    failure.kind, failure.code, failure.request_id = (errors[0][1][key] for key in ("kind", "code", "request_id"))
    return failure


def _run(run: Run, options: Options) -> None:
    run.check_mode |= "plan_out" in options and "approved_plan" not in options
    folder = _begin_report(run, options)
    if not options.get("clusters"):
        raise Refused(
            "No cluster is selected. The inventory must have hosts in the group ack_clusters or epc_clusters, "
            "and --limit must leave at least one of them."
        )
    refuse_repeats("clusters", (cluster["host"] for cluster in options["clusters"]))
    if isinstance(plans := options.get("approved_plan"), str) and not FilePath(plans).expanduser().is_dir():
        raise Refused(f"approved_plan: {plans[:200]!r} is no folder. It must be one that plan_out filled.")
    outcomes = _outcomes(run, options)
    machines = loose_machines(outcomes)
    blame_groups(outcomes, machines)
    for outcome in outcomes:
        for warning in outcome.warnings:
            run.warn(f"{outcome.host}: {warning}")
        if outcome.changed:
            run.record(Plan(Target("cluster", outcome.host), "update"))
            run.wrote_at = None if run.check_mode else run.clock.now()
    _write_report(run, folder, outcomes, machines)
    totals = report.totals(outcomes)
    run.result.update(
        clusters={each.host: report.entry(each) | {"lines": _lines(each, preview=run.check_mode)} for each in outcomes},
        plans={each.host: each.plan for each in outcomes if each.plan and not each.error},
        drifted=None if totals["not_checked"] and not totals["drifted"] else bool(totals["drifted"]),
        notable=[each.host for each in outcomes if each.changed or each.findings or each.status != "in_step"],
        totals=totals,
        summary=report.summary(outcomes, preview=run.check_mode),
    )
    if failure := _failure(outcomes):
        raise failure


FLEET = Task(FLEET_FIELDS, _run, reports_changes=False)
