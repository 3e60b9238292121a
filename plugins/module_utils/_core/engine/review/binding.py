"""Digests that bind an approval to values without storing them."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path as FilePath
from typing import Any

from ...schema.fields import Field, Options
from ...schema.scalars import Path, Script
from ...secrets import ScriptText, Secrets
from .options import PLAN_FIELDS

ROUNDS = 100_000  # so that guessing what a script or a setting holds is slow
HIDDEN = "hidden:"
# Keys that hold free text in any cloud. They decide what a digest covers, so they are part of the stored format.
_IN_REQUESTS = re.compile(r"config|\w*user_?data|(?!\w*description)\w*scripts?", re.IGNORECASE)
_NO_PART_OF_THE_INTENT = {"wait_timeout", "kubeconfig", "precheck_only", *(field.name for field in PLAN_FIELDS)}


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]


def _private_names(fields: Sequence[Field]) -> Iterator[str]:
    for field in fields:
        if field.private or isinstance(field.kind, Script):
            yield field.name
        yield from _private_names(field.kind.fields)


class _ScriptDigest(str):
    """It is stored like any other, and people read `label` in its place."""

    label: str


class Binder:
    def __init__(self, fields: Sequence[Field], secrets: Secrets, salt: str, *, binds_passwords: bool = False) -> None:
        """Plans of version 1 bind passwords. Such digests are only compared with theirs, and never stored."""
        self.salt, self._fields, self._secrets, self._binds_passwords = salt, fields, secrets, binds_passwords
        self._private = set(_private_names(fields))
        self._known: dict[str, str] = {}

    def is_private(self, name: str) -> bool:
        return name in self._private or bool(_IN_REQUESTS.fullmatch(name))

    def hidden(self, value: Any) -> Any:
        if value in (None, "", {}, []):
            return None
        secrets = self._secrets
        text = json.dumps(secrets.reveal(value), sort_keys=True) if self._binds_passwords else secrets.for_digest(value)
        if text not in self._known:
            self._known[text] = hashlib.pbkdf2_hmac("sha256", text.encode(), self.salt.encode(), ROUNDS, 16).hex()
        if not isinstance(value, ScriptText):
            return HIDDEN + self._known[text]
        script = _ScriptDigest(HIDDEN + self._known[text])
        script.label = secrets.script(value)
        return script

    def bound(self, value: Any, name: str = "") -> Any:
        """A copy with a slow digest in place of each secret, script and free-form setting."""
        if self.is_private(name):
            return self.hidden(value)
        if isinstance(value, dict):
            return {key: self.bound(item, key) for key, item in value.items()}
        if isinstance(value, (list, tuple)):
            return [self.bound(item) for item in value]
        return self.hidden(value) if self._secrets.reveal(value) != value else value

    def intent(self, options: Options) -> str:
        """Of what was declared. Credentials and endpoints are left out, as a plan may be made with other ones."""
        declared = {}
        for field in self._fields:
            if field.name in options and field.name not in _NO_PART_OF_THE_INTENT and not hasattr(field, "env"):
                value = options[field.name]
                is_file = isinstance(field.kind, Path) and FilePath(value).is_file()
                declared[field.name] = self.hidden(FilePath(value).read_bytes().hex()) if is_file else value
        return digest(self.bound(declared))


def shown(value: Any) -> Any:
    """A bound value for people."""
    if isinstance(value, dict):
        return {key: shown(item) for key, item in value.items()}
    if isinstance(value, list):
        return [shown(item) for item in value]
    if isinstance(value, _ScriptDigest):
        return value.label
    return "(hidden)" if isinstance(value, str) and re.fullmatch(f"{HIDDEN}[0-9a-f]{{32}}", value) else value
