"""Whether a cluster's security group, in which its API server is, lets the nodes of a pool in."""

from __future__ import annotations

import shlex

from ..._core.documents import Document, as_int, as_texts, dig, text_at
from ..._core.schema.fields import Values
from ..client.lookups import Lookups
from .kinds import overlap

API_PORT = 6443


def groups_of(settings: Values) -> list[str]:
    return list(settings.get("security_group_ids") or as_texts(settings.get("security_group_id")))


def _may_admit(rule: Document, groups: list[str], networks: list[str]) -> bool:
    """A list of ports or of addresses is not read, and is taken to fit."""
    low, _slash, high = text_at(rule, "PortRange").partition("/")
    protocol, network = text_at(rule, "IpProtocol").upper(), text_at(rule, "SourceCidrIp")
    port = protocol == "TCP" and (as_int(low) or 0) <= API_PORT <= (as_int(high) or 0)
    source = text_at(rule, "SourceGroupId") in groups or any(overlap(network, each) for each in networks)
    return (
        text_at(rule, "Policy").lower() != "drop"
        and bool(port or protocol == "ALL" or rule.get("PortRangeListId"))
        and bool(source or rule.get("SourcePrefixListId"))
    )


def keeps_out(lookups: Lookups, cluster: Values, pool: Values) -> str:
    """The cause, and last the command that mends it. Empty if nothing shows that the nodes are kept out."""
    own, groups = cluster.get("security_group_id"), groups_of(pool)
    if not (own and groups) or own in groups:
        return ""
    rules, vpc = lookups.ingress_rules(own), lookups.vpc(cluster["vpc_id"])
    networks = as_texts([dig(vpc, "CidrBlock"), *as_texts(dig(vpc, "SecondaryCidrBlocks.SecondaryCidrBlock"))])
    if not networks or any(_may_admit(rule, groups, networks) for rule in rules):
        return ""
    profile = f" --profile {shlex.quote(name)}" if (name := lookups.api.options.get("profile")) else ""
    return (
        f"its nodes are not in the cluster's security group {own}, and no rule of that group admits them to the API "
        f"server on TCP {API_PORT}. A pool that is yet to be created can list that group in security_group_ids too. "
        f"Otherwise open the port: aliyun ecs AuthorizeSecurityGroup --RegionId {lookups.region} "
        f"--SecurityGroupId {own} --IpProtocol tcp --PortRange {API_PORT}/{API_PORT} "
        f"--SourceCidrIp {networks[0]}{profile}"
    )
