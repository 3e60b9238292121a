"""Numbers and lists as messages say them."""

from __future__ import annotations

from collections.abc import Sequence


def n_nodes(count: int | None, verb_for_one: str = "", verb_for_many: str = "") -> str:
    words = f"1 node {verb_for_one}" if count == 1 else f"{count} nodes {verb_for_many}"
    return words.rstrip()


def listed(items: Sequence[object], most: int = 30) -> str:
    more = len(items) - most
    return ", ".join(map(str, items[:most])) + (f" and {more} more" if more > 0 else "")
