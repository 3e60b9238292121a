"""Libraries that are imported only when a task needs them."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from .errors import MissingLibrary

_ONE_AT_A_TIME = threading.RLock()


@contextmanager
def loading(library: str) -> Iterator[None]:
    """Goes around such an import, and around the uses that import more or change the library's own state.

    A fleet's clusters run in threads, and Python fails an import that two threads enter from different ends.
    `library` is its name on PyPI.
    """
    with _ONE_AT_A_TIME:
        try:
            yield
        except ImportError:
            raise MissingLibrary(library) from None
