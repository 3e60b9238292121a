"""The stored form of a plan, format 1: the value `plan`, also as a JSON file.

What a run is held to travels in `approval`, as one word. AWX hands artifacts on in a way that makes Ansible read
"1.30" as a number and "no" as false, and that word comes through unchanged.
"""

from __future__ import annotations

import base64
import json
import zlib
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, ClassVar, TypeVar

from ...documents import Document, as_int
from ...errors import Failure, Refused
from ...libraries import loading
from ..files import write_private
from .binding import digest
from .entries import Entry

FORMAT, VERSION = "cncloud.k8s/plan", 1
LARGEST = 32 * 1024 * 1024
PREFIX = "plan-"
AGAIN = "Make the plan again, and have it approved."

T = TypeVar("T")


@dataclass(frozen=True)
class Approval:
    __pydantic_config__: ClassVar[Document] = {"hide_input_in_errors": True, "extra": "forbid"}

    cloud: str
    region: str
    salt: str
    intent: str
    entries: list[Entry]
    summary: str  # a digest of what the person who approved it was shown


@dataclass(frozen=True)
class _Saved:
    __pydantic_config__: ClassVar[Document] = {"hide_input_in_errors": True}

    text: str
    changes: list[Any]
    nodes_added: int
    nodes_removed: int
    approval: str


def summary_digest(text: str, changes: int, nodes_added: int, nodes_removed: int) -> str:
    return digest([text.split(), changes, nodes_added, nodes_removed])


def stored_parts(approval: Approval) -> Document:
    packed = base64.b64encode(zlib.compress(json.dumps(asdict(approval), separators=(",", ":")).encode())).decode()
    return {"format": FORMAT, "version": VERSION, "approval": PREFIX + packed}


def check_destination(path: str) -> None:
    file = Path(path).resolve()
    if not file.parent.is_dir() or (file.exists() and not file.is_file()):
        raise Refused(f"plan_out: {path!r} is not allowed. It must be a file in a folder that exists.")


def save(path: str, plan: Document) -> None:
    try:
        write_private(Path(path).resolve(), json.dumps(plan, indent=2, ensure_ascii=False) + "\n")
    except Failure as failure:
        raise Refused(f"plan_out: {failure}") from None


def _too_large() -> Refused:
    return Refused(f"approved_plan is too large. A plan has at most {LARGEST // 1024**2} MiB.")


def _damaged(how: str) -> Refused:
    return Refused(f"approved_plan is damaged: {how}. {AGAIN}")


def _file(path: str) -> bytes:
    file = Path(path).expanduser()
    try:
        if not file.is_file():
            raise Refused(f"approved_plan: {path[:200]!r} is no file. It must be a plan that plan_out saved.")
        if file.stat().st_size > LARGEST:
            raise _too_large()
        return file.read_bytes()
    except OSError as error:
        raise Refused(f"approved_plan: could not read {path[:200]!r}: {error.strerror}.") from None


def _document(given: Document | str) -> Any:
    if isinstance(given, dict):
        return given
    if len(given) > LARGEST:
        raise _too_large()
    try:
        return json.loads(given if given.startswith("{") else _file(given))
    except (ValueError, RecursionError) as error:
        raise _damaged(f"it is not valid JSON ({error})") from None


@loading("pydantic>=2")
def _validated(shape: type[T], data: Any) -> T:
    from pydantic import TypeAdapter, ValidationError  # only this option needs it, and it is slow to import

    try:
        return TypeAdapter(shape).validate_python(data)
    except ValidationError as error:
        first = error.errors()[0]
        raise _damaged(f"{'.'.join(map(str, first['loc']))}: {first['msg']}") from None


def _unpacked(word: str) -> Any:
    unpacker = zlib.decompressobj()
    try:
        text = unpacker.decompress(base64.b64decode(word.strip().removeprefix(PREFIX)), LARGEST)
        if unpacker.unconsumed_tail:
            raise _too_large()
        if unpacker.eof:
            return json.loads(text)
    except (ValueError, zlib.error, RecursionError):
        pass
    raise _damaged("its approval was changed or cut short")


def load(given: Document | str) -> Approval:
    document = _document(given)
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise Refused(
            "approved_plan is not a plan of cncloud.k8s. Give the file that plan_out saved, or the returned value plan."
        )
    version = as_int(document.get("version"))
    if version is not None and version > VERSION:
        raise Refused(
            f"approved_plan has format version {version}, which is newer than this release reads ({VERSION}). "
            "Upgrade cncloud.k8s, or make the plan again with this release."
        )
    if version != VERSION:
        raise _damaged("it has no format version")
    saved = _validated(_Saved, document)
    approval = _validated(Approval, _unpacked(saved.approval))
    if approval.summary != summary_digest(saved.text, len(saved.changes), saved.nodes_added, saved.nodes_removed):
        raise _damaged("its text, changes or totals were edited")
    return approval
