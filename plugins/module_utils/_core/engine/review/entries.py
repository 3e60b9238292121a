"""A plan as it is shown and approved: single values, counts and digests, with nothing secret."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from ..fates import Fate, total
from ..plan import Plan, Step, Target
from .binding import Binder, digest


@dataclass(frozen=True)
class Value:
    path: str
    old: Any
    new: Any
    effect: str


@dataclass(frozen=True)
class Request:
    action: str
    target: Target
    body: dict[str, str]  # a digest for each value, by its path
    query: dict[str, str]


@dataclass(frozen=True)
class Entry:
    cluster: Target
    target: Target
    action: str
    values: list[Value]
    requests: list[Request]
    fates: list[Fate]
    made_of: dict[str, str] = field(default_factory=dict)  # a digest for each setting

    @property
    def losses(self) -> list[Fate]:
        return [fate for fate in self.fates if fate.is_loss]

    @property
    def nodes_added(self) -> int:
        return total(fate for fate in self.fates if fate.adds)

    @property
    def takes_away(self) -> bool:
        return self.action == "delete" or any(fate.removes for fate in self.fates)


def _values(binder: Binder, path: str, old: Any, new: Any, effect: str) -> Iterator[Value]:
    """A dictionary is taken apart, so that only the keys that change are shown and approved."""
    name = path.rpartition(".")[2]
    by_key = all(isinstance(side, dict) or side is None for side in (old, new)) and old != new and (old or new)
    if not by_key:
        yield Value(path, binder.bound(old, name), binder.bound(new, name), effect)
        return
    old, new = old or {}, new or {}
    for key in (key for key in old | new if old.get(key) != new.get(key)):
        if binder.is_private(name):
            yield Value(f"{path}.{key}", binder.hidden(old.get(key)), binder.hidden(new.get(key)), effect)
        else:
            yield from _values(binder, f"{path}.{key}", old.get(key), new.get(key), effect)


def _digests(value: Any, path: str, leaving: set[str]) -> Iterator[tuple[str, str]]:
    """Which machines leave is approved for the whole plan, so they may be batched differently."""
    if isinstance(value, dict) and value:
        for key, item in value.items():
            yield from _digests(item, f"{path}/{key}", leaving)
    elif isinstance(value, list) and value and all(isinstance(item, str) and item in leaving for item in value):
        yield path, "machines that leave"
    else:
        yield path, digest(value)


def _request(binder: Binder, plan: Plan, step: Step) -> Request:
    lost = {fate.machine for fate in plan.fates if fate.is_loss}
    body, query = (dict(_digests(binder.bound(part), "", lost)) for part in (step.body, step.query))
    return Request(step.action, step.target or plan.target, body, query)


def entry_of(binder: Binder, cluster: Target, plan: Plan) -> Entry:
    values = [value for each in plan.changes for value in _values(binder, each.path, each.old, each.new, each.effect)]
    return Entry(
        cluster,
        plan.target,
        str(plan.action),
        [value for value in values if value.old is not None or value.new is not None or plan.action == "update"],
        [_request(binder, plan, step) for step in plan.calls if step.writes],
        list(plan.fates),
        {name: digest(binder.bound(value, name)) for name, value in plan.made_of.items()},
    )
