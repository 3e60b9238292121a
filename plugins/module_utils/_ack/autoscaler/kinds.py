"""The kinds of value that only the autoscaler's options have."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any

from ..._core.documents import as_text
from ..._core.schema.containers import JsonObject, StrList
from ..._core.schema.fields import Kind
from ..._core.schema.nesting import refuse_repeats
from ..._core.schema.scalars import TEXT, Int, invalid

_SECONDS_IN = {"h": 3600, "m": 60, "s": 1}
_PART = r"(\d{1,6}) *([hms])"


@dataclass(frozen=True, eq=False, repr=False)
class Duration(Kind):
    """Text such as 10m or 1m30s. A number alone counts in `unit`, as on the vendor's page."""

    unit: str
    most: int

    def _seconds(self, value: Any) -> int | None:
        text = as_text(value).strip().lower()
        text += self.unit if text.isdigit() else ""
        if not re.fullmatch(f"({_PART} *){{1,3}}", text):
            return None
        return sum(int(number) * _SECONDS_IN[unit] for number, unit in re.findall(_PART, text))

    def _written(self, seconds: int) -> str:
        count, rest = divmod(seconds, _SECONDS_IN[self.unit])
        return f"{seconds}s" if rest else f"{count}{self.unit}"

    def parse(self, value: Any, where: str) -> str:
        seconds, unit = self._seconds(value), _SECONDS_IN[self.unit]
        if seconds is None or not unit <= seconds <= self.most * unit:
            raise invalid(where, value, f"a time from 1{self.unit} to {self.most}{self.unit}")
        return self._written(seconds)

    def limits(self) -> str:
        return f"From V(1{self.unit}) to V({self.most}{self.unit})."

    def decode(self, raw: Any) -> str | None:
        seconds = self._seconds(raw)
        return (as_text(raw) or None) if seconds is None else self._written(seconds)


class Share(Kind):
    """A number here, text on the wire."""

    ansible_type = "float"

    def parse(self, value: Any, where: str) -> float:
        share = self.decode(value)
        if share is None or not 0.1 <= share <= 1:
            raise invalid(where, value, "a number from 0.1 to 1, such as 0.5 for 50%")
        return share

    def limits(self) -> str:
        return "From 0.1 to 1."

    def encode(self, value: float, live: Any = None) -> str:
        return str(value)

    def decode(self, raw: Any) -> float | None:
        text = as_text(raw).strip()
        return float(text) if re.fullmatch(r"\d{0,3}\.?\d+", text) else None


class Priorities(Kind):
    """Lists of pools, by their priority."""

    ansible_type = "raw"

    def parse(self, value: Any, where: str) -> dict[str, list[str]]:
        ranked: dict[str, list[str]] = {}
        for priority, pools in JsonObject().parse(value, where).items():
            key = str(Int(1, 100).parse(priority, f"{where} (key)"))
            ranked[key] = ranked.get(key, []) + StrList(least=1, item=TEXT).parse(pools, f"{where}.{key}")
        refuse_repeats(where, (pool for pools in ranked.values() for pool in pools))
        return ranked
