"""What the declarations of a pool's settings share."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from ...._core.schema.fields import Change, Field, Kind, Reach, Update
from ...._core.schema.scalars import Choice

CREATE, MODIFY, CONFIGURE = "CreateClusterNodePool", "ModifyClusterNodePool", "ModifyNodePoolNodeConfig"
AUTO_UPGRADE = "management.auto_upgrade"
BILLING = Choice(("PayByBandwidth", "PayByTraffic"))


@dataclass(frozen=True, eq=False, repr=False)
class DetailField(Field):
    """A setting that the listing of pools may lack. The pool's own record is then read for it."""

    @property
    def read_path(self) -> str:
        return str(self.read or self.wire)


def setting(block: str, name: str, kind: Kind, doc: str, change: Change = Change.IN_PLACE, **facts: Any) -> Field:
    """An option in one of the API's blocks. It has the same name there, unless `key` gives another."""
    if change is Change.IN_PLACE:
        facts.setdefault("update", Update(MODIFY))
    wire = f"{block}.{facts.pop('key', name)}".lstrip(".")
    return Field(name, kind, doc, wire, change, **facts)


def machines(name: str, kind: Kind, doc: str, reach: Reach = Reach.NEW_NODES, **facts: Any) -> Field:
    return setting("scaling_group", name, kind, doc, reach=reach, **facts)


def part(name: str, kind: Kind, doc: str, key: str = "", change: Change = Change.IN_PLACE, **facts: Any) -> Field:
    """A sub-option."""
    return Field(name, kind, doc, key or name, change, **facts)


def open_choice(*words: str) -> Choice:
    return Choice(words, closed=False)
