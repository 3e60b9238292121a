"""Many clusters in one task: the module `fleet`."""

from __future__ import annotations

import math
import os
from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path as FilePath
from urllib.parse import quote

from .._core.documents import Document
from .._core.engine.files import write_private
from .._core.engine.plan import Plan, Target
from .._core.engine.run import Run
from .._core.engine.shared import SharedReads
from .._core.engine.task import Task
from .._core.errors import Failure, Refused
from .._core.schema.fields import Options
from .._core.schema.nesting import refuse_repeats
from .._nodes.findings import Finding
from .account import account_findings
from .across import blame_groups, loose_machines
from .fields import FLEET_FIELDS
from .member import Member, failed, surveyor
from .outcome import Outcome
from .report import Report, entry
from .schedule import NOT_STARTED, apply_all, not_started, preview_all
from .upgrade import UpgradeMember, left_out

WITHOUT_A_REPORT = "Not checked: costs, versions, add-ons and the rest of the account. For those, set fleet_report."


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
    role = surveyor(cluster["role"])
    accepted = role.task.accept(given)
    account = (cluster["role"], role.account(accepted))
    member = Member(
        host, cluster["role"], accepted, account, cluster.get("wave", math.inf), for_report="report" in options
    )
    return UpgradeMember.of(member, cluster, options) if "upgrade_version" in options else member


def _members(options: Options, plan_out: FilePath | None) -> tuple[list[Member], list[Outcome]]:
    """Those whose variables are right, and the outcomes of the others."""
    members, refused = [], []
    last_of_region: dict[object, Member] = {}
    shared: dict[object, SharedReads] = {}
    for cluster in options["clusters"]:
        try:
            member = _member(cluster, plan_out, options)
            place = (member.account, surveyor(member.role).region.value(member.options))
        except Refused as refusal:
            refused.append(failed(cluster["host"], cluster["role"], refusal))
            continue
        last_of_region[place] = member
        # A host whose secret is wrong must not get the answers to another host's calls.
        member.shared = shared.setdefault((member.account, member.options.get("secret_key")), member.shared)
        members.append(member)
    refuse_repeats("plan_out", (member.options.get("plan_out") for member in members))
    for member in last_of_region.values():
        member.surveys_account = True
    return members, refused


def _carry_out(run: Run, options: Options, notices: Sequence[Finding]) -> Report:
    """Every cluster's variables are checked before the first one is changed."""
    plan_out = _folder(options, "plan_out")
    members, refused = _members(options, plan_out)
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
    outcomes = [by_host[cluster["host"]] for cluster in options["clusters"]]
    for outcome in outcomes if options.get("precheck_only") else ():
        outcome.changed = False
    if "upgrade_version" in options:
        return Report(outcomes, run.check_mode, options["upgrade_version"], findings=notices)
    machines = loose_machines(outcomes)
    blame_groups(outcomes, machines)
    findings = account_findings(run, members, outcomes, options) if "report" in options else []
    return Report(outcomes, run.check_mode, None, machines, findings)


def _write_report(folder: FilePath | None, report: Report) -> None:
    if folder:
        write_private(folder / "report.json", report.as_json())
        write_private(folder / "report.md", report.as_markdown())


def _begin_report(run: Run, options: Options) -> FilePath | None:
    """If the run is cut off, this stays in place of an earlier run's report. It also tries the folder."""
    folder = _folder(options, "report")
    unfinished = Failure("This run was cut off, or has not ended yet. It may have changed this cluster.")
    if run.check_mode:
        unfinished = Failure("This preview was cut off, or has not ended yet.")
    unfinished.kind = "unknown_outcome"
    outcomes = [failed(each["host"], each["role"], unfinished) for each in options.get("clusters", [])]
    try:
        _write_report(folder, Report(outcomes, run.check_mode, options.get("upgrade_version")))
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


def _selected(run: Run, options: Options) -> tuple[Options, list[Finding]]:
    """The options with only the clusters that the run concerns, and a notice for each of the others."""
    if "upgrade_version" not in options:
        if stray := [name for name in ("soak", "precheck_only") if options.get(name)]:
            raise Refused(f"{stray[0]}: it is only for an upgrade. Use the playbook fleet_upgrade, or leave it out.")
        return options, []
    reasons = {cluster["host"]: left_out(cluster) for cluster in options.get("clusters", [])}
    notices = [
        Finding("not_checked", host, f"it is not upgraded, as {reason}.", severity="notice")
        for host, reason in reasons.items()
        if reason
    ]
    clusters = [  # each cluster's own run seals its URLs again
        cluster | {"health_urls": run.secrets.reveal(cluster.get("health_urls", []))}
        for cluster in options.get("clusters", [])
        if not reasons[cluster["host"]]
    ]
    if notices and not clusters:
        raise Refused("No selected cluster can be upgraded.", *map(str, notices))
    return {**options, "clusters": clusters}, notices


def _run(run: Run, given: Options) -> None:
    options, notices = _selected(run, given)
    run.check_mode |= options.get("precheck_only") or ("plan_out" in options and "approved_plan" not in options)
    folder = _begin_report(run, options)
    if not options.get("clusters"):
        raise Refused(
            "No cluster is selected. The inventory must have hosts in the group ack_clusters or epc_clusters, "
            "and --limit must leave at least one of them."
        )
    refuse_repeats("clusters", (cluster["host"] for cluster in options["clusters"]))
    if isinstance(plans := options.get("approved_plan"), str) and not FilePath(plans).expanduser().is_dir():
        raise Refused(f"approved_plan: {plans[:200]!r} is no folder. It must be one that plan_out filled.")
    report = _carry_out(run, options, notices)
    outcomes, totals = report.outcomes, report.totals
    for outcome in outcomes:
        for warning in outcome.warnings:
            run.warn(f"{outcome.host}: {warning}")
        if outcome.changed:
            run.record(Plan(Target("cluster", outcome.host), "update"))
            run.wrote_at = None if run.check_mode else run.clock.now()
    _write_report(folder, report)
    run.result.update(
        report.cost(),
        clusters={each.host: entry(each) | {"lines": report.lines(each)} for each in outcomes},
        plans={each.host: each.plan for each in outcomes if each.plan and not each.error},
        drifted=None if totals["not_checked"] and not totals["drifted"] else bool(totals["drifted"]),
        notable=[each.host for each in report.notable],
        findings=[asdict(finding) for finding in report.findings],
        notices=report.notices() + ([] if folder or report.upgrade_version else [WITHOUT_A_REPORT]),
        totals=totals,
        summary=report.summary,
    )
    if failure := _failure(outcomes):
        raise failure


FLEET = Task(FLEET_FIELDS, _run, reports_changes=False)
