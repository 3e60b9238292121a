"""Two flags of a managed pool that ACK takes and never reports. A tag of the pool notes what was last sent."""

from __future__ import annotations

from ..._core.documents import Document, as_flag, as_text, dig, put
from ..._core.schema.fields import Options, Values
from .fields import effective, put_tag

TAG = "cncloud.k8s/auto-upgrade"  # such as runtime:true/os:false
POLICY = "management.auto_upgrade_policy"
FLAGS = (f"{POLICY}.auto_upgrade_runtime", f"{POLICY}.auto_upgrade_os")


def add_noted_flags(settings: Values) -> None:
    """To a live pool's settings."""
    noted = dict(entry.partition(":")[::2] for entry in settings["tags"].get(TAG, "").split("/"))
    for path in FLAGS if dig(settings, POLICY) else ():
        if dig(settings, path) is None:
            put(settings, path, as_flag(noted.get(path.rpartition("_")[2])))


def add_flags(body: Document, wanted: Options, live: Options) -> None:
    """To a request that holds the management block. ACK takes that whole, so noted flags are sent again."""
    flags = {path: dig(each, path) for each in (live, wanted) for path in FLAGS if dig(each, path) is not None}
    for path, value in flags.items():
        put(body, path, value)
    note = "/".join(f"{path.rpartition('_')[2]}:{as_text(flags[path])}" for path in FLAGS if path in flags)
    if note:
        put_tag(body, live, TAG, note)


def given_flags(wanted: Options) -> list[str]:
    return [path for path in FLAGS if dig(wanted, path) is not None]


def unknown_flags(wanted: Options, live: Options) -> list[str]:
    """The flags that a live pool may have, and that neither its tag nor `wanted` states."""
    will_be = effective(wanted, live)
    upgrades = all(dig(live, path) and will_be(path) for path in ("management.enable", "management.auto_upgrade"))
    return [path for path in FLAGS if will_be(path) is None] if upgrades else []
