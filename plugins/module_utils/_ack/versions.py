"""Kubernetes versions as ACK writes them (1.32.1-aliyun.1), and the ways from one to another."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from .._core.documents import Document, as_documents, as_flag, as_texts, dig, text_at
from .._core.errors import CloudError, Refused
from .._core.schema.scalars import Text
from .client.api import AckApi

MOST_STEPS = 30


def numbers(version: str | None) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", version or "")))


def minor(version: str) -> str:
    return ".".join(map(str, numbers(version)[:2]))


def matches(wanted: str, live: str | None) -> bool:
    """As far as `wanted` goes: 1.32 matches any 1.32 patch."""
    return numbers(live)[: len(numbers(wanted))] == numbers(wanted)


class Version(Text):
    def same(self, wanted: Any, live: Any) -> bool:
        return matches(wanted, live)


KUBERNETES = Version(r"v?1\.\d{1,3}(\.\d{1,3}(-[\w.]{1,40})?)?", 'a version such as "1.35" or "1.35.7-aliyun.1"')


def _metadata(api: AckApi, profile: str, **query: Any) -> list[dict[str, Any]]:
    action = "DescribeKubernetesVersionMetadata"
    return as_documents(api.get(action, Region=api.region, ClusterType="ManagedKubernetes", Profile=profile, **query))


def creatable(api: AckApi, profile: str) -> list[str]:
    """Oldest first."""
    entries = (entry for entry in _metadata(api, profile) if as_flag(entry.get("creatable")) is not False)
    return sorted({text_at(entry, "version") for entry in entries} - {""}, key=numbers)


def about(api: AckApi, profile: str, version: str) -> Document:
    """The catalogue's entry for a version, or for the newest if none is given. Empty if it has none."""
    entries = _metadata(api, profile, KubernetesVersion=version or None)
    fitting = (each for each in entries if text_at(each, "version") and matches(version, text_at(each, "version")))
    return max(fitting, key=lambda entry: numbers(text_at(entry, "version")), default={})


def full_version(api: AckApi, profile: str, wanted: str) -> str:
    """The version for a new cluster. An empty one stands for the newest.

    Whether creation takes a short version is not documented, so it is completed from those on offer.
    """
    try:
        offered = creatable(api, profile)
    except CloudError as error:
        if not (error.denied and "-" in wanted):
            raise
        return wanted
    if fitting := [version for version in offered if matches(wanted, version)]:
        return fitting[-1]
    if not offered:  # an empty catalogue proves nothing
        return wanted
    with suppress(CloudError):  # the list may hold only the newest patch of each minor
        if as_flag(about(api, profile, wanted).get("creatable")):
            return wanted
    raise Refused(
        f"kubernetes_version: ACK creates no cluster of version {wanted} in {api.region}. "
        f"Omit it to get the newest, or choose from: {', '.join(offered)}."
    )


def with_upgrades(api: AckApi, profile: str, version: str) -> list[Document]:
    """The catalogue's entries for a whole version, with the versions that can follow it."""
    entries = _metadata(api, profile, KubernetesVersion=version, QueryUpgradableVersion=True)
    return [entry for entry in entries if numbers(text_at(entry, "version")) in (numbers(version), ())]


def upgrade_targets(api: AckApi, profile: str, version: str, record: Document | None = None) -> list[str]:
    """By the catalogue, and by the `record` of a live cluster that has this version."""
    offered = {
        target
        for entry in with_upgrades(api, profile, version)
        for target in as_texts(entry.get("upgradable_versions"))
    }
    offered.update(as_texts(dig(record, "next_version")))
    return sorted((target for target in offered if numbers(target) > numbers(version)), key=numbers)


def impossible(subject: str, live: str, wanted: str, targets: Sequence[str]) -> Refused:
    why = "ACK cannot downgrade" if numbers(wanted) < numbers(live) else "ACK offers no such upgrade from there"
    return Refused(
        f"{subject}: kubernetes_version is {live}, wanted {wanted}. {why}. "
        f"Possible targets: {', '.join(targets) or 'none'}."
    )
