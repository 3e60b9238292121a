"""Numbers, lists and names as people read them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence


def counted(count: int | None, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def n_nodes(count: int | None, verb_for_one: str = "", verb_for_many: str = "") -> str:
    return f"{counted(count, 'node')} {verb_for_one if count == 1 else verb_for_many}".rstrip()


def listed(items: Sequence[object], most: int = 30) -> str:
    more = len(items) - most
    return ", ".join(map(str, items[:most])) + (f" and {more} more" if more > 0 else "")


def one_line(text: str) -> str:
    """For a cloud's text, in which a control character could move the cursor or begin a line of its own."""
    return " ".join("".join(each if each.isprintable() else " " for each in text).split())


def printable(text: str) -> str:
    """Keeps the lines and their indentation. No other control character is left to take effect."""
    return "".join(each if each.isprintable() or each == "\n" else " " for each in text)


def quoted(text: str, most: int = 300) -> str:
    """A cloud's own words, for the middle of a line."""
    text = one_line(text).rstrip(".")
    return text if len(text) <= most else f"{text[:most]} [cut]"


def look_alikes(name: str, names: Iterable[str]) -> list[str]:
    """The other names that differ from `name` only in case or spacing, and so are probably meant by it."""

    def plain(text: str) -> str:
        return "".join(text.split()).casefold()

    return [other for other in names if other != name and plain(other) == plain(name)]
