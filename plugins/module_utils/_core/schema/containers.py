"""Kinds that hold other values: lists, dictionaries and blocks of sub-options."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from ansible.module_utils.common.validation import check_type_dict

from ..documents import Document, as_document, as_documents, as_text, as_texts, without_blanks
from ..errors import Problems, Refused
from ..secrets import Secrets
from . import options
from .fields import Field, Kind, Needs, Values, decode, encode, rivals, sendable
from .scalars import ID, Text, invalid, typed_text

LONGEST_JSON = 1024 * 1024


def from_json(value: Any, where: str) -> Any:
    """The command line and AWX surveys deliver lists and dictionaries as JSON text."""
    if not (isinstance(value, str) and value.lstrip().startswith(("[", "{"))):
        return value
    try:
        return json.loads(value)
    except (ValueError, RecursionError) as error:
        raise Refused(f"{where}: the text is not valid JSON: {error}.") from None


def _dictionary(value: Any, where: str) -> Document:
    value = from_json(value, where)
    try:
        return dict(check_type_dict(value))
    except (TypeError, ValueError):
        word = f"{value!r} is not allowed. It " if re.fullmatch(r"[\w.-]{1,63}", as_text(value)) else ""
        raise Refused(f"{where}: {word}must be a dictionary, a JSON object or key=value text.") from None


def _count(items: Sequence[Any], least: int, most: int, where: str) -> None:
    if not least <= len(items) <= most:
        raise Refused(f"{where}: has {len(items)} entries. It must have from {least} to {most}.")


@dataclass(frozen=True, eq=False, repr=False)
class StrList(Kind):
    least: int = 0
    most: int = 100
    ordered: bool = False
    item: Kind = ID
    blank_is_omitted: bool = True
    ansible_type = "list"

    def parse(self, value: Any, where: str) -> list[str]:
        items = list(dict.fromkeys(self._flat(from_json(value, where), where)))
        _count(items, self.least, self.most, where)
        return items

    def _flat(self, value: Any, where: str) -> Iterator[str]:
        if isinstance(value, list):
            for item in value:
                yield from self._flat(item, where)
        else:
            parts = re.split(r"[,，\n]", typed_text(value, where))
            yield from (self.item.parse(part, where) for part in parts if part.strip())

    def spec(self) -> Document:
        return {**self.item.spec(), "type": "list", "elements": "str"}

    def limits(self) -> str:
        return f"At most {self.most}{', in order of preference' if self.ordered else ''}."

    def decode(self, raw: Any) -> list[str] | None:
        return None if raw is None else [self.item.decode(text) for text in as_texts(raw)]

    def same(self, wanted: list[str], live: list[str] | None) -> bool:
        return wanted == (live or []) if self.ordered else set(wanted) == set(live or [])


@dataclass(frozen=True, eq=False, repr=False)
class KeyValues(Kind):
    """Labels or tags: a dictionary here, a Key/Value list on the wire."""

    key: Text
    value: Text
    most: int
    own: str = "(?!)"  # keys that the cloud or this collection sets: kept, and never shown
    reserved: str = "(?!)"  # those of them that the cloud takes from nobody
    wire_names: tuple[str, str] = ("key", "value")
    ansible_type = "dict"

    def parse(self, value: Any, where: str) -> dict[str, str]:
        value = from_json(value, where)
        entries = list(self._listed(value, where) if isinstance(value, list) else _dictionary(value, where).items())
        _count(entries, 0, self.most, where)
        pairs: dict[str, str] = {}
        for raw_key, raw_value in entries:
            key = self.key.parse(raw_key, f"{where} (key)")
            text = self.value.parse(raw_value, f"{where}.{key}")
            if pairs.setdefault(key, text) != text:
                raise Refused(f"{where}: the key {key!r} is given twice, with different values.")
        return pairs

    @staticmethod
    def _listed(items: list[Any], where: str) -> Iterator[tuple[Any, Any]]:
        for item in items:
            entry = {str(key).lower(): value for key, value in item.items()} if isinstance(item, dict) else {}
            if "key" not in entry or entry.keys() - {"key", "value"}:
                raise invalid(where, items, "a dictionary, or a list whose entries have Key and Value")
            yield entry["key"], entry.get("value")

    def limits(self) -> str:
        return f"At most {self.most}. A list of Key and Value entries is accepted too."

    def encode(self, value: dict[str, str], live: Any = None) -> list[Document]:
        allowed = [pair for pair in value.items() if not re.search(self.reserved, pair[0])]
        return [dict(zip(self.wire_names, pair, strict=True)) for pair in allowed]

    def decode(self, raw: Any) -> dict[str, str]:
        key, value = self.wire_names
        return {as_text(item[key]): as_text(item.get(value)) for item in as_documents(raw) if item.get(key)}

    def target(self, wanted: dict[str, str], live: dict[str, str], purge: bool) -> dict[str, str]:
        """Input loses its stray spaces, so a live pair that has some still counts as the wanted one."""
        as_held = {(key.strip(), value.strip()): (key, value) for key, value in live.items()}
        kept = {key: value for key, value in live.items() if not purge or re.search(self.own, key)}
        return kept | dict(as_held.get(pair, pair) for pair in wanted.items())

    def contrast(self, before: dict[str, str], after: dict[str, str]) -> tuple[Any, Any]:
        return dict(sorted(before.items() - after.items())), dict(sorted(after.items() - before.items()))

    def shown(self, value: dict[str, str]) -> dict[str, str]:
        return {key: text for key, text in value.items() if not re.search(self.own, key)}


class JsonObject(Kind):
    """Free-form settings: a dictionary here, JSON text on the wire."""

    ansible_type = "raw"

    def parse(self, value: Any, where: str) -> Document:
        settings = _dictionary(value, where)
        if len(self.encode(settings)) > LONGEST_JSON:
            raise Refused(f"{where}: is too long. It must be at most {LONGEST_JSON} characters as JSON.")
        return settings

    def encode(self, value: Document, live: Any = None) -> str:
        return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


@dataclass(frozen=True, eq=False, repr=False)
class Block(Kind):
    """Sub-options. The APIs take a block whole, so what the user leaves out is filled from the live one."""

    fields: Sequence[Field]
    ansible_type = "dict"

    def parse(self, value: Any, where: str) -> Values:
        return options.parse(self.fields, self.given(value, where), f"{where}.")

    @cached_property
    def _names(self) -> set[str]:
        return {field.name for field in self.fields}

    def given(self, value: Any, where: str) -> Document:
        """The sub-options as they were typed. They may be in any letter case, as in Key and Value."""
        given = _dictionary(value, where)
        spelled = {key.lower() if key.lower() in self._names else key: item for key, item in given.items()}
        return spelled if len(spelled) == len(given) else given

    def protect(self, value: Values, secrets: Secrets) -> Values:
        return options.protected(self.fields, value, secrets)

    def spec(self) -> Document:
        return {"type": "dict", "options": options.argument_spec(self.fields)}

    def encode(self, value: Values, live: Any = None) -> Document:
        known = {field.wire.partition(".")[0] for field in self.fields}
        unknown = {key: item for key, item in without_blanks(as_document(live)).items() if key not in known}
        # Known fields go back through their kinds, since a service may report as text what it takes as a number.
        kept = without_blanks(decode(self.fields, live))
        for field in self.fields:
            if field.name in kept and any(value.get(name) for name in rivals(self.fields, field)):
                del kept[field.name]
        return unknown | encode(self.fields, sendable(self.fields, kept | value), live)

    def decode(self, raw: Any) -> Values | None:
        return decode(self.fields, raw) if isinstance(raw, dict) else None

    def same(self, wanted: Values, live: Values | None) -> bool:
        compared = (field for field in self.fields if field.readable and field.name in wanted)
        return all(field.kind.same(wanted[field.name], (live or {}).get(field.name)) for field in compared)


def switched(switch: Field, *others: Field) -> Block:
    """A block whose other sub-options count only while the first is true."""
    needs = Needs(switch.name, kept=True)
    return Block((switch, *(field if field.needs else replace(field, needs=needs) for field in others)))


@dataclass(frozen=True, eq=False, repr=False)
class Blocks(Kind):
    """A list of blocks. Each compares only the sub-options that it gives."""

    fields: Sequence[Field]
    most: int = 100
    ansible_type = "list"

    @cached_property
    def _block(self) -> Block:
        return Block(self.fields)

    def parse(self, value: Any, where: str) -> list[Values]:
        value = from_json(value, where)
        items = value if isinstance(value, list) else [value]
        _count(items, 0, self.most, where)
        problems, parsed = Problems(), []
        for index, item in enumerate(items):
            with problems:
                parsed.append(self._block.parse(item, f"{where}[{index}]"))
        problems.refuse()
        return parsed

    def protect(self, value: list[Values], secrets: Secrets) -> list[Values]:
        return [self._block.protect(item, secrets) for item in value]

    def spec(self) -> Document:
        return {**self._block.spec(), "type": "list", "elements": "dict"}

    def limits(self) -> str:
        return f"At most {self.most}."

    def encode(self, value: list[Values], live: Any = None) -> Any:
        """An entry is filled from the live one that it matches, else from the next that nothing matches."""
        spare = as_documents(live)
        matches: list[Document | None] = []
        for item in value:
            matches.append(next((raw for raw in spare if self._block.same(item, self._block.decode(raw))), None))
            if matches[-1] is not None:
                spare.remove(matches[-1])
        return [
            self._block.encode(item, match or (spare.pop(0) if spare else None))
            for item, match in zip(value, matches, strict=True)
        ]

    def decode(self, raw: Any) -> list[Values]:
        return [decode(self.fields, item) for item in as_documents(raw)]

    def same(self, wanted: list[Values], live: list[Values]) -> bool:
        return len(wanted) == len(live) and all(map(self._block.same, wanted, live))


class CommaList(StrList):
    """A list here, and text with commas on the wire."""

    def sendable(self, value: list[str]) -> bool:
        return bool(value)

    def encode(self, value: list[str], live: Any = None) -> str:
        return ",".join(value)
