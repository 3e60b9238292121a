"""Reads whose answer is the same for every cluster of an account, such as a price. A fleet makes each of them once."""

from __future__ import annotations

import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from ..errors import Failure, NotChecked

T = TypeVar("T")


class SharedReads:
    def __init__(self) -> None:
        self._locks: dict[Hashable, threading.Lock] = {}
        self._answers: dict[Hashable, Any] = {}
        self._refusals: dict[Hashable, Exception] = {}
        self._unshared: set[Hashable] = set()

    def once(self, key: Hashable, read: Callable[[], T]) -> T:
        """The threads wait for the first. If its read breaks, each tries for itself, so one fault fails one cluster."""
        with self._locks.setdefault(key, threading.Lock()):
            if key in self._refusals:
                raise self._refusals[key]
            if key not in self._answers and key not in self._unshared:
                try:
                    self._answers[key] = read()
                except (Failure, NotChecked) as error:
                    if isinstance(error, NotChecked) or error.kind == "denied":
                        self._refusals[key] = error
                    self._unshared.add(key)
                    raise
        return self._answers[key] if key in self._answers else read()
