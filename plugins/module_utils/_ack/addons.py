"""Add-ons as the cloud reports them."""

from __future__ import annotations

import re
from typing import Any

from .._core.documents import Document, as_document, as_documents, as_text, dig, text_at
from .._core.fields import Values
from .._core.run import MASK
from .api import NO_ADDON, AckApi
from .resources import Resource

SECRET_KEYS = re.compile(r"passw|secret|token|credential|(access|api|private|license)[_-]?key", re.IGNORECASE)


class Addon(Resource):
    READY = "active"

    @property
    def name(self) -> str:
        return text_at(self.raw, "name")

    @property
    def version(self) -> str:
        return text_at(self.raw, "version")

    @property
    def config(self) -> Document:
        return as_document(self.raw.get("config"))

    def view(self) -> Values:
        config = masked(self.config) if "config" in self.raw else None
        return {"name": self.name, "version": self.version or None, "status": self.status or None, "config": config}

    def __str__(self) -> str:
        return f"add-on {self.name}"


def masked(config: Any) -> Any:
    """A configuration without the values whose keys sound like secrets."""
    if isinstance(config, dict):
        return {key: MASK if is_secret(key, value) else masked(value) for key, value in config.items()}
    return [masked(item) for item in config] if isinstance(config, list) else config


def is_secret(key: str, value: Any) -> bool:
    return bool(SECRET_KEYS.search(key) and value and not isinstance(value, bool))


def secret_values(config: Any) -> list[str]:
    if isinstance(config, dict):
        return [
            text
            for key, value in config.items()
            for text in ([as_text(value)] if is_secret(key, value) else secret_values(value))
        ]
    return [text for item in config for text in secret_values(item)] if isinstance(config, list) else []


def installed_addons(api: AckApi, cluster_id: str) -> dict[str, Addon]:
    """The listing holds no configuration."""
    addons = map(Addon, as_documents(dig(api.get("ListClusterAddonInstances", cluster_id), "addons")))
    return {addon.name: addon for addon in addons if addon.name}


def addon_in_detail(api: AckApi, cluster_id: str, name: str) -> Addon | None:
    raw = api.find(NO_ADDON, "GetClusterAddonInstance", cluster_id, name)
    return None if raw is None else Addon({"config": ""} | raw | {"name": name})


def catalogue(api: AckApi, cluster_id: str) -> dict[str, Document]:
    return {
        text_at(entry, "name"): entry
        for entry in as_documents(dig(api.get("ListAddons", cluster_id=cluster_id), "addons"))
    }
