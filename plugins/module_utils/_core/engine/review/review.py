"""What happens between planning and the first write: the plan is shown, held to its approval and limits, and saved."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import asdict, replace
from datetime import timedelta

from ...documents import Document
from ...errors import Refused
from ...schema.fields import Field, Options
from ..appraisal import Appraisal, Findings
from ..driver import Work
from ..fates import FateKind
from ..plan import Plan, Target
from ..run import Run
from . import saved_plan
from .approval import dropped, unapproved
from .binding import Binder, digest, shown
from .entries import Entry, entry_of
from .gate import refusals
from .limits import Totals, exceeded
from .options import USUAL_VALIDITY, seconds_in
from .saved_plan import Approval
from .terms import broken_terms, dearer
from .text import plan_text, shared_notes


class Review:
    """A task whose plans become outdated plans again. What it has done by then still counts."""

    def __init__(self, run: Run, fields: Sequence[Field], options: Options, purpose: Collection[FateKind]) -> None:
        self.run, self.fields, self.options, self.purpose = run, fields, options, purpose
        self.limits: Options = options.get("limits", {})
        self.approved = saved_plan.load(options["approved_plan"]) if "approved_plan" in options else None
        if "plan_out" in options:
            saved_plan.check_destination(options["plan_out"])
            run.check_mode |= self.approved is None
        self._valid_for = seconds_in(options["plan_valid_for"]) if "plan_valid_for" in options else None
        self._binder: Binder | None = None
        self._rounds: list[tuple[list[Work], Appraisal]] = []

    def finish(self) -> None:
        """For a task that found nothing to plan for."""
        if not self._rounds:
            self.judge([])

    def judge(self, all_works: Sequence[Work]) -> None:
        """Raises Refused, unless these plans may be carried out."""
        run, first = self.run, not self._rounds
        works = [work for work in all_works if work.plan.action]
        clusters = list(dict.fromkeys(work.driver.owning_cluster() for work in all_works))
        binder = self._binder = self._binder or self._new_binder(clusters)
        appraisal = self._appraise(works, preflight=first)
        begun, totals = self._so_far()
        totals = totals.plus(works, appraisal.cost)
        self._rounds.append((works, appraisal))

        items = [(work.plan, _entry(binder, work)) for work in (*begun, *works)]
        notes = shared_notes(each.plan for each in all_works if not each.plan.action)
        text = plan_text(run.account, clusters, items, totals, appraisal, notes)
        fresh = self._approval(binder, works, [entry for _plan, entry in items], appraisal)
        run.result["plan"] = self._value(fresh, text, items, totals)
        if works or notes:
            run.progress(run.result["plan"]["text"])

        read_first = self.approved is not None or "plan_out" in self.options
        problems = [each for work in works for each in refusals(work.plan, self.purpose, approved=read_first)]
        problems += self._objections(replace(fresh, entries=fresh.entries[len(begun) :]), works)
        problems += exceeded(self.limits, totals, appraisal)
        problems += self._report(appraisal.findings)
        if problems:
            raise Refused(*problems)
        if "plan_out" in self.options and first:
            saved_plan.save(self.options["plan_out"], run.result["plan"])

    def _new_binder(self, clusters: Sequence[Target]) -> Binder:
        """The salt is not random, so that planning twice gives the same digests."""
        salt = digest([self.run.account.region, *map(asdict, clusters)])
        return Binder(self.fields, self.run.secrets, self.approved.salt if self.approved else salt)

    def _appraise(self, works: Sequence[Work], *, preflight: bool) -> Appraisal:
        if not works:
            return Appraisal()
        looks = self.options["preflight"] != "off"
        prices = looks or "monthly_cost" in self.limits or bool(self.approved and self.approved.price)
        return works[0].driver.appraise(works, prices=prices, checks=looks and preflight)

    def _approval(self, binder: Binder, works: Sequence[Work], entries: list[Entry], appraisal: Appraisal) -> Approval:
        """What the fresh plan would approve."""
        account = self.run.account
        new_cluster = next((work for work in works if not work.driver.owning_cluster().id), None)
        return Approval(
            account.cloud,
            account.region,
            binder.salt,
            binder.intent(self.options) if entries else "",
            entries,
            made_at=self.run.clock.date().replace(microsecond=0),
            valid_for=self._valid_for or seconds_in(USUAL_VALIDITY),
            account_id=new_cluster.driver.account_id() if new_cluster else "",
            credentials=account.credentials,
            price=appraisal.bought.first_bill if appraisal.cost else None,
        )

    def _so_far(self) -> tuple[list[Work], Totals]:
        """A plan that was begun counts in full, but for savings that it may not have reached."""
        begun, totals = [], Totals()
        for works, appraisal in self._rounds:
            if sent := [work for work in works if work.sent]:
                begun += sent
                totals = totals.plus(sent, appraisal.cost and appraisal.bought)
        return begun, totals

    def _objections(self, fresh: Approval, works: Sequence[Work]) -> list[str]:
        approved, intent, entries, first = self.approved, fresh.intent, fresh.entries, len(self._rounds) == 1
        if approved is None:
            return []
        if approved.made_at is None:
            binder = Binder(self.fields, self.run.secrets, approved.salt, binds_passwords=True)
            intent, entries = binder.intent(self.options), [_entry(binder, work) for work in works]
        account = self.run.account
        found = broken_terms(approved, fresh, self._valid_for, account.id_advice) if first else []
        found = found or unapproved(approved, intent, entries, account.part_way) or list(dearer(approved, fresh))
        if first and not found:
            found = dropped(approved, intent, entries)
        if not found:
            return []
        outcome = "nothing was changed" if self.run.wrote_at is None else "it stops here"
        return [f"approved_plan: the task would do what was not approved, so {outcome}. {saved_plan.AGAIN}", *found]

    def _report(self, findings: Findings) -> list[str]:
        """Warns, and gives the findings that refuse the task."""
        strict = self.options["preflight"] == "fail"
        for finding in findings.warnings if strict else (*findings.problems, *findings.warnings):
            self.run.warn(f"preflight: {finding}")
        if findings.lookup_failed:
            gaps = "; ".join(f"{', '.join(what)} ({reason})" for reason, what in findings.not_checked.items())
            self.run.warn(f"preflight: not checked: {gaps}. Set preflight: off to skip these lookups.")
        return [f"preflight: {problem}" for problem in findings.problems] if strict else []

    def _value(self, fresh: Approval, text: str, items: Sequence[tuple[Plan, Entry]], totals: Totals) -> Document:
        """To apply a plan does not renew it."""
        if self.approved and self.approved.made_at:
            fresh = replace(fresh, made_at=self.approved.made_at, valid_for=self.approved.valid_for)
        assert fresh.made_at
        for_people = {
            "text": text,
            "changes": [_change(plan, entry) for plan, entry in items],
            "nodes_added": totals.nodes_added,
            "nodes_removed": totals.nodes_removed,
            "monthly_cost": totals.cost and asdict(totals.cost),
            "expires": f"{fresh.made_at + timedelta(seconds=fresh.valid_for):%Y-%m-%d %H:%M} UTC",
        }
        return saved_plan.stored(replace(fresh, shown=self.run.masked(for_people)))


def _entry(binder: Binder, work: Work) -> Entry:
    return entry_of(binder, work.driver.owning_cluster(), work.plan)


def _change(plan: Plan, entry: Entry) -> Document:
    return {
        "action": entry.action,
        "kind": entry.target.kind,
        "name": entry.target.name,
        "id": entry.target.id or None,
        "cluster": entry.cluster.name,
        "values": [{"path": each.path, "old": shown(each.old), "new": shown(each.new)} for each in entry.values],
        "steps": [step.summary for step in plan.steps],
        "nodes_added": plan.nodes_added,
        "nodes_removed": plan.nodes_removed,
        "removed": plan.removed,
        "retained": plan.retained,
        "fates": [
            {"fate": each.kind, "instance_id": each.machine or None, "count": each.count, "undrained": each.stops_pods}
            for each in plan.fates
        ],
    }
