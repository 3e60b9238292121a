"""Whether the VPC, vSwitches, security groups and key pairs of a plan exist and belong together."""

from __future__ import annotations

import difflib
from contextlib import suppress

from ..._core.documents import Document, as_int, as_texts, dig, text_at
from ..._core.engine.appraisal import Findings
from ..._core.errors import NotChecked
from ..._core.schema.fields import Values
from ..client.lookups import Lookups
from ..cluster.kinds import overlap
from ..cluster.model import Cluster
from ..cluster.security_group import groups_of
from .model import ClusterChange, PoolChange, checking

_OWN_NETWORKS = ("service_cidr", "pod_cidr")


def _missing(lookups: Lookups, what: str) -> str:
    return f"{what} was not found in {lookups.region}, or these credentials may not see it."


def _check_member(
    lookups: Lookups, findings: Findings, what: str, found: Document | None, vpc_id: str | None
) -> Document | None:
    """The resource, if it exists and is in the VPC."""
    if found is None:
        findings.add(_missing(lookups, what))
    elif vpc_id and text_at(found, "VpcId") not in ("", vpc_id):
        findings.add(f"{what} is in {found['VpcId']}, and the cluster is in {vpc_id}.")
        return None
    return found


def _vswitches(
    lookups: Lookups, findings: Findings, subject: str, ids: list[str], vpc_id: str | None
) -> list[Document]:
    """Those that can be used. If a lookup failed there are none, since part of them would prove nothing."""
    with checking(findings, "vSwitches"):
        checked = [
            _check_member(lookups, findings, f"{subject}: vSwitch {each}", lookups.vswitch(each, vpc_id), vpc_id)
            for each in ids
        ]
        return [each for each in checked if each]
    return []


def _check_groups(lookups: Lookups, findings: Findings, subject: str, settings: Values, vpc_id: str | None) -> None:
    with checking(findings, "security groups"):
        for each in groups_of(settings):
            found = lookups.security_group(each, vpc_id)
            _check_member(lookups, findings, f"{subject}: security group {each}", found, vpc_id)


def _check_overlaps(findings: Findings, cluster: ClusterChange, owner: str, taken: list[str], *, firm: bool) -> None:
    for option in _OWN_NETWORKS:
        own = cluster.settings.get(option) or ""
        for network in taken:
            if overlap(own, network):
                findings.add(f"cluster {cluster.name}: {option} {own} overlaps {network}, {owner}.", firm=firm)


def check_new_cluster(lookups: Lookups, findings: Findings, cluster: ClusterChange) -> None:
    subject, settings = f"cluster {cluster.name}", cluster.settings
    vpc_id = settings.get("vpc_id")
    if not vpc_id:  # ACK makes the network
        return
    with checking(findings, "the VPC"):
        vpc = lookups.vpc(vpc_id)
        if vpc is None:
            findings.add(_missing(lookups, f"{subject}: VPC {vpc_id}"))
        else:
            _check_overlaps(findings, cluster, f"the network of {vpc_id}", as_texts(vpc.get("CidrBlock")), firm=True)
            secondary = as_texts(dig(vpc, "SecondaryCidrBlocks.SecondaryCidrBlock"))
            _check_overlaps(findings, cluster, f"a secondary network of {vpc_id}", secondary, firm=False)
    with checking(findings, "the networks of other clusters"):
        for other in lookups.clusters():
            if other.get("vpc_id") == vpc_id:
                owner = f"which cluster {text_at(other, 'name')} uses in the same VPC"
                theirs = Cluster(lookups.cluster(text_at(other, "cluster_id"))).settings  # a listing may lack networks
                _check_overlaps(findings, cluster, owner, as_texts([theirs[name] for name in _OWN_NETWORKS]), firm=True)
    ids = settings.get("vswitch_ids") or as_texts(settings.get("vswitch_id"))
    for vswitch in _vswitches(lookups, findings, subject, [*ids, *(settings.get("pod_vswitch_ids") or [])], vpc_id):
        if as_int(vswitch.get("AvailableIpAddressCount")) == 0:
            findings.add(f"{subject}: vSwitch {vswitch['VSwitchId']} has no free address.", firm=False)
    _check_groups(lookups, findings, subject, settings, vpc_id)


def _check_key_pair(lookups: Lookups, findings: Findings, pool: PoolChange) -> None:
    name = pool.after.get("key_pair")
    with checking(findings, "key pairs"):
        if name and lookups.key_pair(name) is None:
            hint = ""
            with suppress(NotChecked):
                close = difflib.get_close_matches(name, lookups.some_key_pairs(), n=1)
                hint = f" Did you mean {close[0]}?" if close else ""
            findings.add(_missing(lookups, f"node pool {pool.name}: key pair {name}") + hint)


def _check_addresses(findings: Findings, usable: dict[str, list[Document]], pools: list[PoolChange]) -> None:
    """Each node takes an address. A pool competes with the pools that can use no other vSwitches than its own."""
    ids = {name: {text_at(each, "VSwitchId") for each in vswitches} for name, vswitches in usable.items()}
    for name, vswitches in usable.items():
        counts = [as_int(each.get("AvailableIpAddressCount")) for each in vswitches]
        if not counts or None in counts:
            continue
        free = sum(count or 0 for count in counts)
        sharing = [pool for pool in pools if pool.added and ids[pool.name] and ids[pool.name] <= ids[name]]
        reused = sum(set(old["vswitch_ids"]) <= ids[pool.name] for pool in sharing for old in pool.freed)
        needed = sum(pool.added for pool in sharing) - reused
        if needed > free:
            names = ", ".join(pool.name for pool in sharing)
            where = ", ".join(sorted(ids[name]))
            findings.add(f"node pool {names}: {needed} new nodes need an address each, and {free} are free in {where}.")


def _zones(vswitches: list[Document]) -> list[str]:
    return sorted({text_at(each, "ZoneId") for each in vswitches} - {""})


def check_pools(lookups: Lookups, findings: Findings, cluster: ClusterChange) -> dict[str, list[str]]:
    """Returns the zones of each growing pool. They are empty where they are not known."""
    vpc_id, pools = cluster.settings.get("vpc_id"), cluster.growing_pools
    for_pods = cluster.settings.get("pod_vswitch_ids") or []
    pod_zones = _zones(_vswitches(lookups, findings, f"cluster {cluster.name}", for_pods, vpc_id))
    usable: dict[str, list[Document]] = {}
    for pool in pools:
        subject = f"node pool {pool.name}"
        usable[pool.name] = _vswitches(lookups, findings, subject, pool.after.get("vswitch_ids") or [], vpc_id)
        _check_groups(lookups, findings, subject, pool.after, vpc_id)
        _check_key_pair(lookups, findings, pool)
        for zone in _zones(usable[pool.name]):
            if pod_zones and zone not in pod_zones:
                findings.add(
                    f"{subject}: none of pod_vswitch_ids is in {zone}, so pods there get no address.", firm=False
                )
    _check_addresses(findings, usable, pools)
    return {name: _zones(vswitches) for name, vswitches in usable.items()}
