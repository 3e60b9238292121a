"""What is due for an upgrade: a version near the end of its support, and add-ons that have a newer one."""

from __future__ import annotations

import re
from collections.abc import Iterator
from datetime import date

from ..._core.documents import as_flag, as_texts, text_at
from ..._core.errors import NotChecked
from ..._nodes import advice
from ..._nodes.findings import Finding
from ..addon.model import catalogue, installed_addons, offer_for
from ..site import Site
from ..versions import minor, numbers, with_upgrades

WARNING_DAYS = 90


def expiring_version(site: Site) -> Iterator[Finding]:
    api, cluster = site.api, site.cluster
    if not cluster.version:
        raise NotChecked("the cluster reports no version")
    entries = api.shared(
        ("version", cluster.profile, cluster.version), lambda: with_upgrades(api, cluster.profile, cluster.version)
    )
    try:
        ends = date.fromisoformat(text_at(next(iter(entries), None), "expiration_date")[:10])
    except ValueError:
        raise NotChecked(f"ACK gives no end of support for {cluster.version}") from None
    days = (ends - api.run.clock.date().date()).days
    if days > WARNING_DAYS:
        return
    newest = max(as_texts(entries[0].get("upgradable_versions")), key=numbers, default=cluster.version)
    variables = {"ack_upgrade_cluster": cluster.id, "ack_upgrade_version": minor(newest)}
    yield Finding(
        "version_expiring",
        f"Kubernetes {minor(cluster.version)}",
        f"ACK's support {'ended' if days < 0 else 'ends'} on {ends}. After that, ACK may upgrade a cluster by force.",
        advice.playbook("ack_upgrade", api, **variables) if minor(newest) != minor(cluster.version) else "",
        "notice",
    )


def _release(version: str) -> tuple[int, ...]:
    """Of v1.11.3.2-f57ea7ed6-aliyun, the numbers before the commit."""
    return numbers(re.split("[-+]", version)[0])


def outdated_addons(site: Site) -> Iterator[Finding]:
    """ACK upgrades the add-ons that it manages by itself."""
    api, cluster = site.api, site.cluster
    installed = installed_addons(api, cluster.id)
    if installed is None:
        raise NotChecked("the cloud gave no list of add-ons")
    kind = {
        "region_id": api.region,
        "cluster_type": text_at(cluster.raw, "cluster_type"),
        "profile": cluster.profile,
        "cluster_spec": cluster.settings["cluster_spec"],
        "cluster_version": cluster.version,
    }
    query = kind if all(kind.values()) else {"cluster_id": cluster.id}
    offers = api.shared(("add-ons", *query.values()), lambda: catalogue(api, **query))
    if installed and not offers:
        raise NotChecked("the cloud gave no catalogue of add-ons")
    for name, addon in sorted(installed.items()):
        offer = offer_for(offers, name) or {}
        version = text_at(offer, "version")
        can_upgrade = "Upgrade" in as_texts(offer.get("supported_actions") or "Upgrade")
        if () < _release(addon.version) < _release(version) and can_upgrade and not as_flag(offer.get("managed")):
            detail = f"it has {addon.version}, and ACK offers {version}. If you declare its version, raise it there."
            command = advice.module("ack_addon", api, cluster=cluster.id, name=name, version=version)
            yield Finding("addon_outdated", str(addon), detail, command, "notice")
