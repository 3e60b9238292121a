"""A plan in words, short enough for a comment on a pull request."""

from __future__ import annotations

import json
import operator
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby, takewhile
from typing import Any

from ...words import counted, listed, n_nodes, one_line
from ..appraisal import Account, Appraisal, Cost
from ..fates import in_words, total
from ..plan import Plan, Target
from .binding import shown
from .entries import Entry, Value
from .limits import Totals

LONGEST_BODY = 50_000  # GitHub takes comments of 65,536 characters
MOST_STEPS, MOST_MACHINES, MOST_FINDINGS = 60, 200, 25
LONGEST_VALUE, LONGEST_CHANGE = 200, 120
SIGNS = {"create": "+", "update": "~", "delete": "-"}


def _value(value: Any) -> str:
    value = shown(value)
    if value is None:
        return "(none)"
    if isinstance(value, list):
        return f"[{listed([_value(item) for item in value])}]"
    if isinstance(value, dict):
        return "{" + listed([f"{_value(key)}: {_value(item)}" for key, item in value.items() if item is not None]) + "}"
    plain = isinstance(value, str) and re.fullmatch(r"[\w./:@+-]+|\([\w ,']+\)", value)
    text = value if plain else json.dumps(value, ensure_ascii=False)
    return text if len(text) <= LONGEST_VALUE else f"{text[:LONGEST_VALUE]}... (cut short)"


def _without(items: list[Any], others: list[Any]) -> list[Any]:
    """Two equal disks are two entries."""
    rest = list(items)
    for other in others:
        if other in rest:
            rest.remove(other)
    return rest


def change_in_words(value: Value) -> str:
    """Of long values, only what differs."""
    old, new = value.old, value.new
    whole = f"{_value(old)} -> {_value(new)}"
    if len(whole) <= LONGEST_CHANGE:
        return whole
    if isinstance(old, list) and isinstance(new, list):
        moves = {"loses": _without(old, new), "gains": _without(new, old)}
        return "; ".join(f"{verb} {_value(items)}" for verb, items in moves.items() if items) or whole
    if isinstance(old, str) and isinstance(new, str):
        alike = len(list(takewhile(bool, map(operator.eq, old, new))))
        if alike > LONGEST_CHANGE:
            return f"after {alike} equal characters, {_value(old[alike:])} -> {_value(new[alike:])}"
    return whole


def _values(entry: Entry) -> Iterator[str]:
    """The machines that come or go have lines of their own. An effect is said once, after its values."""
    for effect, values in groupby(entry.values, lambda value: value.effect):
        for value in values:
            if entry.action == "delete" or (value.path == "instance_ids" and entry.takes_away):
                continue
            if entry.action == "update":
                yield f"{value.path}: {change_in_words(value)}"
            elif value.path != "name":
                yield f"{value.path}: {_value(value.new)}"
        if effect:
            yield f"! This {effect}."


def _machines(plan: Plan) -> Iterator[str]:
    for words, group in in_words(plan.fates).items():
        lines = [": ".join(filter(None, [str(fate), fate.note])) for fate in group if str(fate) or fate.note]
        unnamed = total(fate for fate in group if fate.is_loss and not fate.machine)
        if len(lines) > MOST_MACHINES:
            lines[MOST_MACHINES:] = [f"and {len(lines) - MOST_MACHINES} more, which the plan's changes list"]
        if unnamed:
            lines.append(f"{unnamed} that the cloud does not name")
        yield f"{words.capitalize()}{':' if lines else '.'}"
        yield from (f"  {line}" for line in lines)
    if plan.retained:
        yield f"You go on paying for {listed(plan.retained)}."


def _steps(plan: Plan) -> Iterator[str]:
    """A lone step that only says 'change' or 'create it' adds nothing to the values."""
    # Steps that are taken for each of several machines read alike, and are said once.
    summaries = [summary for summary, _alike in groupby(step.summary for step in plan.steps)]
    if not plan.nodes_removed and all(re.match(r"change |create it$|(set|remove) tags$", each) for each in summaries):
        return
    if len(summaries) == 1:
        yield from () if summaries[0].startswith("change ") else [f"Step: {summaries[0]}."]
        return
    lines = [f"Step {number}: {summary}." for number, summary in enumerate(summaries, 1)]
    if len(lines) > MOST_STEPS:
        lines[MOST_STEPS - 5 : -4] = [f"... {len(lines) - MOST_STEPS + 1} more steps ..."]
    yield from lines


def _details(plan: Plan, entry: Entry) -> tuple[str, ...]:
    warnings = [f"! {each}" for each in plan.warnings]
    return (*_values(entry), *_machines(plan), *_steps(plan), *plan.notes, *warnings)


def _is_one_machine(plan: Plan) -> bool:
    """Such plans share a block, in which each has the line of its fate."""
    return bool(plan.target.id) and [fate.machine for fate in plan.fates] == [plan.target.id]


def _blocks(items: Sequence[tuple[Plan, Entry]]) -> Iterator[tuple[str, bool]]:
    """Neighbours that change alike share a block. Each comes with whether it loses something."""
    several = len({entry.cluster for _plan, entry in items}) > 1

    def likeness(item: tuple[Plan, Entry]) -> tuple[Target, str, str, tuple[str, ...]]:
        plan, entry = item
        alike = replace(plan, fates=()) if _is_one_machine(plan) else plan
        return entry.cluster, entry.action, entry.target.kind, _details(alike, entry)

    for (cluster, action, kind, details), group in groupby(items, likeness):
        plans, entries = zip(*group, strict=True)
        head = f"{SIGNS[action]} {action} {kind} {one_line(listed([plan.target.name for plan in plans]))}".rstrip()
        merged = all(map(_is_one_machine, plans))
        if merged:
            head = f"{SIGNS[action]} {action} {counted(len(plans), kind)}"
            details = _details(replace(plans[0], fates=tuple(plan.fates[0] for plan in plans)), entries[0])
        where = f" in cluster {one_line(cluster.name)}" if several and kind != "cluster" else ""
        each = f" (each of these {len(plans)})" if len(plans) > 1 and details and not merged else ""
        loses = action == "delete" or any(fate.is_loss for plan in plans for fate in plan.fates)
        yield "\n    ".join([head + where + each, *details]), loses


def _body(items: Sequence[tuple[Plan, Entry]]) -> list[str]:
    """If not all of it fits, what loses something is kept first."""
    blocks, room, kept = list(_blocks(items)), LONGEST_BODY, set()
    for position in sorted(range(len(blocks)), key=lambda position: not blocks[position][1]):
        if len(blocks[position][0]) < room:
            room -= len(blocks[position][0]) + 1
            kept.add(position)
    lines = [text for position, (text, _loses) in enumerate(blocks) if position in kept]
    if len(kept) < len(blocks):
        lines.append(f"... {len(blocks) - len(kept)} more do not fit here. The plan's changes list them all.")
    return lines


def _cost(cost: Cost | None) -> str:
    if cost is None:
        return "; monthly cost unknown"
    if not cost.currency:
        return ""
    spread = f" (from {cost.least:+,.2f} to {cost.most:+,.2f})" if cost.least != cost.most else ""
    at_once = f"; up to {cost.at_once:,.2f} {cost.currency} is paid at once" if cost.at_once else ""
    return f"; {cost.change:+,.2f} {cost.currency} a month{spread}{at_once}"


def _heading(account: Account, clusters: Sequence[Target]) -> str:
    names = listed([f"{each.name} ({each.id})" if each.id else each.name for each in clusters if each.name])
    subject = f"{account.cloud} cluster {names}" if names else account.cloud
    return f"Plan for {one_line(subject)} in {account.region}, with {account.credentials}"


def _at_most(lines: Sequence[str], rest: str) -> list[str]:
    more = len(lines) - MOST_FINDINGS
    return [*lines[:MOST_FINDINGS], *([rest.format(more)] if more > 0 else [])]


def shared_notes(plans: Iterable[Plan]) -> list[str]:
    """A note that several resources have is said once."""
    names: dict[tuple[str, str], list[str]] = {}
    for plan in plans:
        for note in plan.notes:
            names.setdefault((plan.target.kind, note), []).append(one_line(plan.target.name))
    return [f"{Target(kind, listed(each))}: {note}" for (kind, note), each in names.items()]


def plan_text(
    account: Account,
    clusters: Sequence[Target],
    items: Sequence[tuple[Plan, Entry]],
    totals: Totals,
    appraisal: Appraisal,
    unchanged: Sequence[str] = (),
) -> str:
    """`unchanged` has the notes on resources that stay as they are."""
    unchanged = _at_most(unchanged, "And {} more notes.")
    if not items:
        return "\n".join([_heading(account, clusters), *unchanged, "No changes."])
    findings = appraisal.findings
    found = [f"Preflight: {each}" for each in (*findings.problems, *findings.warnings)]
    notes = [*unchanged, *_at_most(found, "Preflight: and {} more."), *findings.gaps()]
    notes += [f"Cost: {appraisal.cost_note}."] if appraisal.cost_note else []
    actions = list({(entry.cluster, entry.target): entry.action for _plan, entry in items}.values())
    counts = ", ".join(f"{actions.count(action)} to {action}" for action in SIGNS)
    nodes = f"{n_nodes(totals.nodes_added)} added, {totals.nodes_removed} removed"
    return "\n".join(
        [_heading(account, clusters), *_body(items), *notes, f"Total: {counts}; {nodes}{_cost(totals.cost)}."]
    )
