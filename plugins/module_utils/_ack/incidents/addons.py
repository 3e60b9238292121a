"""Add-ons that are broken."""

from __future__ import annotations

from collections.abc import Iterator

from ..._core.documents import as_document, dig, text_at
from ..._core.errors import NotChecked
from ..._core.words import quoted
from ..._nodes import advice
from ..._nodes.findings import Finding
from ..addon.model import Addon, installed_addons
from ..operations import FAILED
from ..site import Site


def broken_addons(site: Site) -> Iterator[Finding]:
    """ACK documents no state for a broken add-on. What shows it is that its latest change has failed."""
    api = site.api
    addons = installed_addons(api, site.cluster.id)
    if addons is None:
        raise NotChecked("the reply to ListClusterAddonInstances holds no list")
    yield from (_broken(site, addon, f"it is in state {addon.status}.") for addon in addons.values() if addon.broken)
    if not addons:
        return
    changes = as_document(api.get("DescribeClusterAddonsUpgradeStatus", site.cluster.id, componentIds=sorted(addons)))
    if not changes:
        raise NotChecked("the reply to DescribeClusterAddonsUpgradeStatus names no add-on")
    for addon in (each for each in addons.values() if each.status == each.READY):
        change = dig(changes.get(addon.name), "tasks")
        if text_at(change, "status").lower() in FAILED:
            reason = quoted(api.run.secrets.mask_quote(text_at(change, "message"))) or "no reason given"
            yield _broken(site, addon, f"its latest change failed: {reason}.")


def _broken(site: Site, addon: Addon, detail: str) -> Finding:
    options = {"cluster": site.cluster.id, "name": addon.name, "redeploy": "true"}
    return Finding("broken_addon", str(addon), detail, advice.module("ack_addon", site.api, **options))
