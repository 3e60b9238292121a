"""Clusters as the cloud reports them, and how one is found."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timezone
from functools import cached_property

from ..._core.documents import Document, TextAt, as_document, as_documents, as_flag, as_int, dig, text_at
from ..._core.engine.plan import Target
from ..._core.errors import Denied, Refused, refuse_namesakes
from ..._core.schema.fields import Change, Field, Update, Values, decode, shown
from ..._core.words import look_alikes
from ..client.api import NO_CLUSTER, AckApi
from ..resource import Resource
from .facts import BASIC, MIGRATE, ClusterField
from .fields import CLUSTER_FIELDS
from .kinds import instant

_TYPES = {"ManagedKubernetes": "managed", "Kubernetes": "dedicated"}
_READERS = {field.name: field.reader for field in CLUSTER_FIELDS if isinstance(field, ClusterField) and field.reader}


class Cluster(Resource):
    READY = "running"
    BROKEN = (*Resource.BROKEN, "inactive", "unavailable")
    id = TextAt("cluster_id")
    name = TextAt("name")
    version = TextAt("current_version")

    @property
    def target(self) -> Target:
        return Target("cluster", self.name, self.id)

    @property
    def serverless(self) -> bool:
        old_kind = text_at(self.raw, "cluster_type").lower() == "ask"
        return old_kind or text_at(self.raw, "profile") in ("Serverless", "ask.v2")

    @property
    def profile(self) -> str:
        return "Serverless" if self.serverless else text_at(self.raw, "profile") or "Default"

    @property
    def upgrades_itself(self) -> bool:
        return bool(as_flag(dig(self.raw, "operation_policy.cluster_auto_upgrade.enabled")))

    @property
    def network_plugin(self) -> str | None:
        """flannel, terway, or none if its owner installs another. Not known from a listing, which has no add-ons."""
        addons = as_documents(dig(self.record, "meta_data.Addons"))
        if not addons or self.profile != "Default":
            return None
        names = " ".join(text_at(each, "name") for each in addons if not as_flag(each.get("disabled")))
        return next((plugin for plugin in ("terway", "flannel") if plugin in names), "none")

    @property
    def brings_own_network(self) -> bool:
        """ACK gave it no network plug-in, so no node is Ready until its owner has installed one."""
        return self.network_plugin == "none"

    def address(self, *, private: bool) -> str | None:
        key = "intranet_api_server_endpoint" if private else "api_server_endpoint"
        return text_at(as_document(self.raw.get("master_url")), key) or None

    @cached_property
    def record(self) -> Document:
        """The reply as the fields read it: `meta_data` unpacked, and with what only follows from other values."""
        kind = text_at(self.raw, "cluster_type")
        addressed = self.address(private=True) or self.address(private=False)
        meta_data = as_document(self.raw.get("meta_data"))
        key = text_at(meta_data, "Capabilities.EncryptionKMSKeyId")
        encrypted = bool(key) and not as_flag(dig(meta_data, "Capabilities.DisableEncryption"))
        return self.raw | {
            "meta_data": meta_data,
            "profile": self.profile,
            "encryption_provider_key": key if encrypted else None,  # the last key still shows after it is turned off
            "disable_encryption": not encrypted,
            "type": "serverless" if self.serverless else _TYPES.get(kind, kind),
            "cluster_spec": BASIC if self.raw.get("cluster_spec") == "" else self.raw.get("cluster_spec"),
            "endpoint_public_access": bool(self.address(private=False)) if addressed else None,
        }

    @cached_property
    def settings(self) -> Values:
        return {name: None if value == "" else value for name, value in decode(CLUSTER_FIELDS, self.record).items()}

    @cached_property
    def fields(self) -> tuple[Field, ...]:
        """The options as they behave on this cluster."""
        return tuple(self._adapted(each) if isinstance(each, ClusterField) else each for each in CLUSTER_FIELDS)

    def _adapted(self, field: ClusterField) -> Field:
        """What is not reported is treated as fixed. It is then unverified, and restarts nothing on a guess."""
        unread = field.reader and field.reader not in self.raw
        hidden = field.always_set and not self.settings[field.name] and self.settings[field.name] is not False
        if unread or hidden or (field.fixed_if_serverless and self.serverless):
            return replace(field, change=Change.NEVER)
        if field.name == "cluster_spec" and self.settings[field.name] == BASIC:
            return replace(field, update=Update(MIGRATE, "spec"), effect="cannot be undone, and Pro is charged for")
        return field

    def view(self) -> Values:
        return {
            "id": self.id,
            "status": self.status or None,
            **shown(CLUSTER_FIELDS, self.settings),
            "region": text_at(self.raw, "region_id") or None,
            "node_count": as_int(self.raw.get("size")),
            "public_endpoint": self.address(private=False),
            "private_endpoint": self.address(private=True),
            "network_plugin": self.network_plugin,
            "rrsa": self._rrsa(),
            "created": text_at(self.raw, "created") or None,
        }

    def _rrsa(self) -> Values | None:
        """What a RAM role's trust policy needs. Of several issuers, the first signs the tokens."""
        if not self.settings["enable_rrsa"]:
            return None
        names = ("issuer", "oidc_name", "oidc_arn")
        return {name: text_at(self.raw, f"rrsa_config.{name}").partition(",")[0] or None for name in names}

    def __str__(self) -> str:
        return f"cluster {self.name} ({self.id})"


def is_cluster_id(text: str) -> bool:
    return bool(re.fullmatch("c[0-9a-z]{32}", text))


def cluster_by_id(api: AckApi, cluster_id: str) -> Cluster | None:
    raw = api.find(NO_CLUSTER, "DescribeClusterDetail", cluster_id)
    if raw is None or raw.get("state") == "deleted":
        return None
    if text_at(raw, "region_id") not in ("", api.region):
        raise Refused(f"region: {api.region!r} is wrong for cluster {cluster_id}, which is in {raw['region_id']}.")
    api.clusters_seen[cluster_id] = raw
    return Cluster(raw | {"cluster_id": cluster_id})


def list_clusters(api: AckApi, name: str | None = None) -> list[Cluster]:
    """A listing holds less than a cluster's own record."""
    live = (cluster for cluster in map(Cluster, api.clusters(name)) if cluster.id and cluster.status != "deleted")
    return [cluster for cluster in live if name in (None, cluster.name)]


def cluster_by_name(api: AckApi, name: str) -> Cluster | None:
    found = list_clusters(api, name)
    refuse_namesakes("clusters", name, [each.id for each in found])
    api.clusters_seen |= {cluster.id: cluster.raw for cluster in found}
    return next(iter(found), None)


def find_cluster(api: AckApi, reference: str) -> Cluster | None:
    by_id = cluster_by_id(api, reference) if is_cluster_id(reference) else None
    return by_id or cluster_by_name(api, reference)


def no_cluster(api: AckApi, reference: str) -> Refused:
    return Refused(f"cluster: {reference!r} was not found in {api.region}. It must be the name or ID of a cluster.")


def require_cluster(api: AckApi, reference: str) -> Cluster:
    if cluster := find_cluster(api, reference):
        return cluster
    raise no_cluster(api, reference)


def refuse_look_alike(api: AckApi, name: str, own_id: str = "") -> None:
    """For a name that a cluster is about to get."""
    if twins := look_alikes(name, (each.name for each in list_clusters(api) if each.id != own_id)):
        raise Refused(
            f"name: {name!r} differs only in case from the cluster {twins[0]!r}. "
            "Spell it that way, or give a second cluster a name that differs in more."
        )


def confirm_gone(api: AckApi, reference: str) -> None:
    """For a deletion that finds no cluster. If only the spelling or the region is wrong, it goes on billing."""
    try:
        clusters = [Cluster(each) for each in api.clusters(everywhere=True)]
    except Denied:
        api.run.warn(f"cluster {reference!r} was looked for only in {api.region}. Allow cs:DescribeClustersV1.")
        clusters = list_clusters(api)
    for cluster in (each for each in clusters if each.status not in ("deleted", "deleting")):
        region = text_at(cluster.raw, "region_id") or api.region
        elsewhere = region != api.region and reference in (cluster.name, cluster.id)
        if elsewhere or look_alikes(reference, [cluster.name]):
            raise Refused(
                f"cluster {reference!r} was not found in {api.region}, but {cluster} exists in {region}. "
                "If you mean that one, correct the name or the region. If yours is gone, remove this task."
            )
        if region == api.region and _is_typo(reference, cluster.name):
            api.run.warn(
                f"cluster {reference!r} was not found in {api.region}, so nothing is deleted. Did you mean {cluster}?"
            )


def _is_typo(one: str, other: str) -> bool:
    """Letters are swapped, or one is missing. Names that differ in a number are meant to."""
    extra = list(((Counter(one) - Counter(other)) + (Counter(other) - Counter(one))).elements())
    return len(extra) <= 1 and re.sub(r"\d", "", one) != re.sub(r"\d", "", other)


def cluster_unless_gone(api: AckApi, reference: str, *, only_deletes: bool) -> Cluster | None:
    """A task that only deletes has nothing to do without its cluster. Any other fails."""
    if not only_deletes:
        return require_cluster(api, reference)
    cluster = find_cluster(api, reference)
    if cluster is None:
        confirm_gone(api, reference)
    return cluster


def in_detail(api: AckApi, cluster_id: str) -> Cluster | None:
    """With the vSwitches of a serverless cluster, which only its resources show."""
    cluster = cluster_by_id(api, cluster_id)
    cluster = cluster and _without_expired_exclusions(cluster)
    if cluster and cluster.serverless and cluster.status == Cluster.READY:
        vswitches = resource_ids(api, cluster_id, "VSWITCH")
        return Cluster(cluster.raw | {"vswitch_ids": vswitches}) if vswitches else cluster
    return cluster


def readers_of(options: Iterable[str]) -> list[str]:
    """The further calls that it takes to read these options."""
    return sorted({_READERS[name] for name in options if name in _READERS})


def with_replies(api: AckApi, cluster: Cluster, readers: Collection[str]) -> Cluster:
    """With the settings that have calls of their own, if it is in a state to have any."""
    if not readers or cluster.broken or cluster.status in ("initial", "deleting"):
        return cluster
    return Cluster(cluster.raw | {action: as_document(api.get(action, cluster.id)) for action in readers})


def with_all_replies(api: AckApi, cluster: Cluster) -> Cluster:
    """For a task that no option tells what to read. What the cloud will not give is warned of."""
    for action in readers_of(_READERS):
        names = ", ".join(name for name, reader in _READERS.items() if reader == action)
        with api.or_warn(f"{cluster}: {names} could not be read, and is left out."):
            cluster = with_replies(api, cluster, [action])
    return cluster


def _without_expired_exclusions(cluster: Cluster) -> Cluster:
    """ACK shows a maintenance window's past exclusions, and does not take them back."""
    window, now = as_document(cluster.raw.get("maintenance_window")), datetime.now(timezone.utc)
    if "exclusions" not in window:
        return cluster
    current = [each for each in as_documents(window["exclusions"]) if (instant(each.get("end_time")) or now) >= now]
    return Cluster(cluster.raw | {"maintenance_window": window | {"exclusions": current or None}})


def resource_ids(api: AckApi, cluster_id: str, *types: str) -> list[str]:
    resources = as_documents(api.get("DescribeClusterResources", cluster_id))
    wanted = (each for each in resources if each.get("resource_type") in types and each.get("instance_id"))
    return [text_at(each, "instance_id") for each in wanted]


@dataclass(frozen=True)
class Contents:
    """What a cluster holds."""

    count: int = 0  # of its nodes
    nodes: Sequence[Values] = ()  # those that can be listed
    doubt: str = ""  # why it may have nodes although none is counted
