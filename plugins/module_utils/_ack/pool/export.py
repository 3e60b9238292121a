"""A live pool as the options that would declare it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..._core.documents import Document, as_documents, is_set, text_at
from ..._core.schema.declare import exported
from ..._core.schema.fields import Field, Values
from ..roll.model import without_roll
from .fields import COPIED, POOL_FIELDS
from .implied import open_in_auto_mode
from .model import Pool, Pools
from .upgrade_flags import unknown_flags

_ACKS_OWN = ("management.auto_repair_policy.auto_repair_policy_id",)


def exported_pool(pools: Pools, pool: Pool, gaps: list[str]) -> Values:
    """Reads the pool whole, and adds to `gaps` by name whatever the options cannot carry."""
    pool = without_roll(pools.to_copy(pool))
    options, left_out = exported(POOL_FIELDS, pool.settings)
    # A file that is kept must not take the pool back to the size that it had today.
    options = {"initial_size" if name == "desired_size" else name: value for name, value in options.items()}
    if options.get("system_disk_categories") == [options.get("system_disk_category")]:
        del options["system_disk_categories"]  # ACK repeats the category there
    if pool.auto_mode:
        options = open_in_auto_mode(options)
        left_out = list(open_in_auto_mode(dict.fromkeys(left_out)))
    lacking = [] if pool.auto_mode else list(_gaps(pool))
    if left_out:
        lacking.append(f"{', '.join(left_out)} is not exported, as the option cannot express its value.")
    gaps += [f"{pool.target}: {each}" for each in lacking]
    return options


def _gaps(pool: Pool) -> Iterator[str]:
    if text_at(pool.raw, "scaling_group.login_password") and not pool.settings["key_pair"]:
        yield "its password is not exported. Add login_password to create it anew."
    if flags := unknown_flags({}, pool.settings):
        yield f"{' and '.join(flags)} are not exported, as ACK does not report them."
    if names := list(dict.fromkeys(_without_option(pool))):
        yield f"{', '.join(names)} is not exported, as there is no such option. A replacement keeps it."


def _without_option(pool: Pool) -> Iterator[str]:
    for field in COPIED:
        if is_set(field.raw_value(pool.raw)):
            yield field.name
    if any(is_set(component.get("config")) for component in as_documents(pool.raw.get("node_components"))):
        yield "node_components"
    yield from (path for path in _unknown_parts(POOL_FIELDS, pool.raw, "") if path not in _ACKS_OWN)


def _unknown_parts(fields: Sequence[Field], raw: Document, prefix: str) -> Iterator[str]:
    for field in fields:
        path, known = prefix + field.name, {part.wire for part in field.kind.fields}
        for block in as_documents(field.raw_value(raw)) if known else ():
            yield from (f"{path}.{key}" for key, value in block.items() if key not in known and is_set(value))
            yield from _unknown_parts(field.kind.fields, block, f"{path}.")
