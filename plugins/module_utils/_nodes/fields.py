"""The options `roll_nodes` and `rollout`, as both clouds take them."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass
from typing import Any, cast
from urllib.parse import urlsplit

from .._core.documents import Document, as_text
from .._core.errors import Refused
from .._core.schema.containers import Block, from_json
from .._core.schema.fields import Field, Kind, Options
from .._core.schema.nesting import Item
from .._core.schema.scalars import BOOL, Int, invalid
from .._core.secrets import Secrets

MOST_NODES, MOST_URLS = 10000, 20
_PLAIN_PATH = re.compile(r"(/[a-z_.-]{0,16}\d{0,3})*")


class NodeCount(Kind):
    """A number of nodes, or a percentage of a set's size, as text that ends in %."""

    ansible_type = "raw"

    def parse(self, value: Any, where: str) -> int | str:
        found = re.fullmatch(r"(\d{1,5})(?:\.0*)? *(%?)", as_text(value).strip())
        if not found or int(found[1]) > (100 if found[2] else MOST_NODES):
            raise invalid(where, value, f"a whole number from 0 to {MOST_NODES}, or a percentage such as 25%")
        return f"{int(found[1])}%" if found[2] and int(found[1]) else int(found[1])


class Urls(Kind):
    """A password, a query or a path may be a secret, so no message quotes a URL."""

    ansible_type = "list"

    def parse(self, value: Any, where: str) -> list[str]:
        value = from_json(value, where)
        items = value if isinstance(value, list) else [value]
        parts = [part for item in items for part in re.split(r"\n|[,，\s]+(?=https?://)", as_text(item))]
        urls = list(dict.fromkeys(filter(None, map(str.strip, parts))))
        if len(urls) > MOST_URLS:
            raise Refused(f"{where}: has {len(urls)} entries. It must have at most {MOST_URLS}.")
        for index, url in enumerate(urls):
            if not _is_url(url):
                raise Refused(f"{where}[{index}] is not allowed. It must be a URL such as https://example.com/healthz.")
        return urls

    def protect(self, value: list[str], secrets: Secrets) -> list[str]:
        return [url if url == shown_url(url) else secrets.seal(url) for url in value]

    def spec(self) -> Document:
        return {"type": "list", "elements": "str"}

    def limits(self) -> str:
        return f"At most {MOST_URLS}."


def _is_url(text: str) -> bool:
    try:
        parts = urlsplit(text)
        has_host = parts.port != 0 and re.fullmatch(r"[\w.:-]+", parts.hostname or "")
    except ValueError:
        return False
    return bool(has_host) and parts.scheme in ("http", "https") and text.isprintable() and " " not in text


def shown_url(url: str) -> str:
    """Without its user and query, and without a path that is more than plain words."""
    parts = urlsplit(url)
    path = parts.path if _PLAIN_PATH.fullmatch(parts.path) else "/..."
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{path}"


SOAK = Field(
    "soak",
    Int(0, 7 * 86400),
    "Seconds for which a new node must stay Ready before the next node goes. V(0) when omitted.",
)
HEALTH_URLS = Field(
    "health_urls",
    Urls(),
    "URLs that must answer a GET with HTTP 2xx before each node goes, and after the last. "
    "They are called from where the task runs.",
    private=True,
)
ROLL_NODES = Field(
    "roll_nodes",
    BOOL,
    "Whether to bring every outdated node to the declaration, in the same plan. "
    "This is consent to drain those nodes, and to reinstall or replace them. V(false) when omitted.",
)
ROLLOUT = Field(
    "rollout",
    Block(
        (
            Field(
                "max_surge",
                NodeCount(),
                "How many nodes may be added above the size meanwhile: a number, or a percentage that is rounded up. "
                "When omitted, V(1) on ACK and V(0) on bare metal.",
            ),
            Field(
                "max_unavailable",
                NodeCount(),
                "How many nodes below the size may be in service meanwhile: a number, or a percentage that is "
                "rounded down. Nodes that are down already count. When omitted, V(0) with a surge and V(1) without.",
            ),
            SOAK,
            Field("max_nodes", Int(1, MOST_NODES), "Stop after so many nodes in one run, as a canary."),
            HEALTH_URLS,
        )
    ),
    "The pace of O(roll_nodes), and what must hold before the next node goes.",
)


def with_roll(item: Item, task: Options) -> Item:
    """What a pool or a group does not say of its roll is the task's."""
    merged = {name: task[name] for name in (ROLL_NODES.name, ROLLOUT.name) if name in task} | dict(item)
    if ROLLOUT.name in task:
        merged[ROLLOUT.name] = task[ROLLOUT.name] | item.get("rollout", {})
    return cast("Item", merged)


@dataclass(frozen=True)
class Budget:
    """`rollout`, in nodes."""

    max_surge: int
    max_unavailable: int
    max_nodes: int | None = None


def budget_of(options: Options, size: int, *, default_surge: int) -> Budget:
    """Rounds as a Deployment does: of 10 nodes, 25% is a surge of 3, and 2 unavailable."""
    given = options.get("rollout", {})
    surge = given.get("max_surge", default_surge)
    unavailable = given.get("max_unavailable", 0 if surge else 1)
    if not (surge or unavailable):
        raise Refused("rollout: max_surge and max_unavailable are both 0, so no node could ever go. Raise one of them.")
    max_surge = math.ceil(_in_nodes(surge, size))
    max_unavailable = math.floor(_in_nodes(unavailable, size))
    return Budget(max_surge, max_unavailable if max_surge else max(1, max_unavailable), given.get("max_nodes"))


def _in_nodes(count: int | str, size: int) -> float:
    return int(count.rstrip("%")) * size / 100 if isinstance(count, str) else count
