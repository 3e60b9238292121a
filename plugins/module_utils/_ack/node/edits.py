"""Edits of a pool that no machine shows, such as of a boot script. Nothing here calls the cloud.

Every node that exists when such an edit is made lacks it. A tag that goes in the same request says which those are.
"""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ..._core.schema.compare import compare, in_effect
from ..._core.schema.fields import Options, Values
from ..pool.fields import POOL_FIELDS
from ..pool.markers import marker
from ..pool.model import Pool
from ..versions import numbers
from .model import created_at
from .template import switches_to_password, template_of

EDITED = "cncloud.k8s/edited"  # OPTION/OPTION:AFTER:UNTIL:DIGEST
_MOST_NAMED = 5  # a tag holds 128 characters
_SET_AT_BOOT = ("pre_user_data", "user_data", "runtime", "runtime_version", "cpu_policy", "cms_enabled")
_MOUNT = ("mount_target", "file_system", "snapshot_id")


@dataclass(frozen=True)
class Edit:
    options: tuple[str, ...]
    after: int  # the nodes that lack it were created after this second, by the cloud's clock,
    until: int  # and up to this one
    digest: str  # of the settings that those nodes have, if all have the same

    @classmethod
    def read(cls, pool: Pool) -> Edit | None:
        found = re.fullmatch(r"([a-z_/]+):([0-9]+):([0-9]+):([0-9a-f]*)", marker(pool, EDITED) or "")
        return cls(tuple(found[1].split("/")), int(found[2]), int(found[3]), found[4]) if found else None

    def outdates(self, node: Values) -> bool:
        return self.after < created_at(node) <= self.until

    def __str__(self) -> str:
        return f"{'/'.join(self.options[:_MOST_NAMED])}:{self.after}:{self.until}:{self.digest}"


def edit_of(pool: Pool, wanted: Options, nodes: Sequence[Values]) -> Edit | None:
    """What the pool's tag is to say once the pool has these options."""
    noted = Edit.read(pool)
    if not (noted or wanted.get("roll_nodes")):
        return None
    now, newest = _digest(pool.settings), max(map(created_at, nodes), default=0)
    if noted and noted.digest == _digest(template_of(pool, wanted)) != now:
        edit = Edit(noted.options, noted.until, newest, "")  # a rollback: the older nodes are right again
    elif changed := _changed(pool, wanted):
        options = dict.fromkeys((*changed, *(noted.options if noted else ())))
        edit = Edit(tuple(options), 0, newest, "" if noted else now)
    else:
        return noted
    return edit if any(map(edit.outdates, nodes)) else None


def _changed(pool: Pool, wanted: Options) -> list[str]:
    """A password is sent again without being compared. If that counted, every run would replace every node."""
    effective, _idle = in_effect(POOL_FIELDS, wanted, pool.settings)
    differing = dict.fromkeys(each.option for each in compare(POOL_FIELDS, effective, pool.settings) if each.certain)
    changed = [name for name in differing if _outdates(name, wanted, pool.settings[name])]
    return changed + ["login_password"] * switches_to_password(pool, wanted)


def _outdates(option: str, wanted: Options, old: Any) -> bool:
    new = wanted.get(option)
    if option == "taints":
        return wanted.get("update_nodes") is False
    if option == "runtime_version":  # a pool that is ahead of its file has been upgraded
        return numbers(new or "") > numbers(old or "")
    if option == "data_disks":
        return not all(any(disk.items() <= each.items() for each in _mounts(old)) for disk in _mounts(new))
    if option == "instance_patterns":
        return bool(new) and not (old and all(any(_admits(each, pattern) for each in new or ()) for pattern in old))
    return option in _SET_AT_BOOT


def _mounts(disks: Sequence[Values] | None) -> list[Values]:
    return list(filter(None, ({part: disk[part] for part in _MOUNT if disk.get(part)} for disk in disks or ())))


def _admits(pattern: Values, earlier: Values) -> bool:
    """Whether every type that fitted the earlier pattern fits this one."""

    def holds(name: str, new: Any, old: Any) -> bool:
        if not old:
            return False
        if isinstance(new, list):
            return set(new) <= set(old) if name.startswith("excluded") else set(old) <= set(new)
        return bool(new <= old if name.startswith("min_") else new >= old if name.startswith("max_") else new == old)

    return all(holds(name, value, earlier.get(name)) for name, value in pattern.items() if value)


def _digest(settings: Values) -> str:
    values = [settings.get(name) or None for name in (*_SET_AT_BOOT, "key_pair", "taints")]
    patterns = [{name: part for name, part in each.items() if part} for each in settings.get("instance_patterns") or ()]
    text = json.dumps([values, patterns, _mounts(settings.get("data_disks"))], sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:8]
