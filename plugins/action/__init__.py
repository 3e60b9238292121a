"""Makes the collection quick to load. Ansible imports this before any of our action plugins."""

from __future__ import annotations

import gc
import os
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from importlib import import_module
from importlib.abc import MetaPathFinder
from importlib.machinery import FileFinder, ModuleSpec, SourceFileLoader
from types import ModuleType

_OURS = tuple(f"{__name__.rpartition('.')[0]}.{folder}." for folder in ("module_utils", "plugin_utils"))


@cache
def _finder(folder: str) -> FileFinder:
    return FileFinder(folder, (SourceFileLoader, [".py"]))


class _StandardLoading(MetaPathFinder):
    """Keeps the compiled form of our shared code. Ansible's loader would compile it again for every command."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if not (name.startswith(_OURS) and path):
            return None
        return _finder(path[0]).find_spec(name, target)


@cache
def _load_requests() -> None:
    """If the library is missing, a task says so.

    A new thread's stack is empty. At the depth of Ansible's, Python 3.11 can map and free a piece of its stack
    thousands of times while urllib3 compiles its patterns, which takes 40 to 80 ms.
    """
    with ThreadPoolExecutor(1) as thread:
        thread.submit(import_module, "requests")


sys.meta_path.insert(0, _StandardLoading())
# What is loaded by now stays. Searching it for garbage would slow our imports, each task's fork and the command's end.
gc.freeze()
gc.set_threshold(10_000)  # a large result is many small objects, and none of them garbage
# Ansible comes here when it reads our task. While an earlier task runs in a fork, this process would only wait.
os.register_at_fork(after_in_parent=_load_requests)
