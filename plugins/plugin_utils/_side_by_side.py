"""Reading from a cloud in several threads.

A Client and its Run are not thread-safe, so the threads take turns: one runs our code, and gives up its turn only
while it waits for a reply, sleeps, or waits for other threads.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, TypeVar
from urllib.parse import parse_qsl, urlencode

from ..module_utils._core.documents import Document
from ..module_utils._core.engine.run import Clock, Run
from ..module_utils._core.http.client import Call, Client, Wire
from ..module_utils._core.schema.fields import Options

IN_FLIGHT = 10  # calls at a time; also how many connections requests keeps to one host

Item = TypeVar("Item")
Result = TypeVar("Result")


class Turns(Clock):
    """Also the clock of the threads' Run, so that one thread's pause does not stop the others."""

    def __init__(self) -> None:
        self.turn = threading.Lock()  # the first thread takes it around all of the work
        self.in_flight = threading.Semaphore(IN_FLIGHT)

    @contextmanager
    def waiting(self) -> Iterator[None]:
        self.turn.release()
        try:
            yield
        finally:
            self.turn.acquire()  # pylint: disable=consider-using-with

    def sleep(self, seconds: float) -> None:
        with self.waiting():
            super().sleep(seconds)

    def map(self, work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        """The results in the items' order. After a failure, work that has not begun is dropped."""
        if len(items) < 2:
            return [work(item) for item in items]

        def in_turn(item: Item) -> Result:
            with self.turn:
                return work(item)

        with self.waiting(), ThreadPoolExecutor(IN_FLIGHT) as threads:
            return list(threads.map(in_turn, items))


class ReadingAhead(Client):
    """Once the first page of a listing has given the count, fetches the other pages together.

    The listing itself still asks page by page and checks that they add up. It is served from what was fetched.
    """

    def __init__(self, run: Run, options: Options) -> None:
        super().__init__(run, options)
        if not isinstance(run.clock, Turns):
            raise TypeError("reading ahead needs a Run whose clock is Turns")
        self.turns = run.clock
        self._ahead: dict[str, Any] = {}

    def later_pages(self, call: Call, reply: Any) -> list[Call]:
        """Empty unless `call` asks for a first page."""
        raise NotImplementedError

    def retried(self, call: Call, *, repeatable: bool = True) -> Any:
        if _key(call) in self._ahead:
            return self._ahead.pop(_key(call))
        reply = super().retried(call, repeatable=repeatable)
        later = self.later_pages(call, reply)
        replies = self.turns.map(super().retried, later)
        self._ahead.update(zip(map(_key, later), replies, strict=True))
        return reply

    def _send(self, call: Call) -> Any:
        with self.turns.waiting(), self.turns.in_flight:
            return super()._send(call)

    def sign(self, call: Call) -> Wire:
        with self.turns.turn:  # it is called while sending, and may renew the credentials
            return super().sign(call)


def parameters(call: Call) -> Document:
    """Those in the body, be it a form or JSON, or else those in the query."""
    return dict(parse_qsl(call.body, keep_blank_values=True)) if isinstance(call.body, str) else call.body or call.query


def with_parameters(call: Call, **changes: object) -> Call:
    changed = parameters(call) | changes
    if call.body is None:
        return replace(call, query=changed)
    return replace(call, body=urlencode(changed) if isinstance(call.body, str) else changed)


def _key(call: Call) -> str:
    return repr((call.action, call.path, sorted(parameters(call).items())))
