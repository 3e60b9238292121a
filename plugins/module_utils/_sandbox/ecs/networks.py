"""VPCs, vSwitches, security groups and key pairs. Each function is named after its API action."""

from __future__ import annotations

import json

from ..world import Json
from .state import Ecs, page_of

# A range that is set aside for benchmarks, so that no user's pods or Services overlap it.
MADE_UP_NETWORK = "198.18.0.0/16"
MADE_UP_VPC = "vpc-sandbox"


def _in_vpc(query: dict[str, str], records: list[Json]) -> list[Json]:
    return [record for record in records if query.get("VpcId") in (None, record["VpcId"])]


def describe_vpcs(ecs: Ecs, query: dict[str, str]) -> Json:
    made_up = {
        "RegionId": query["RegionId"],
        "Status": "Available",
        "CidrBlock": MADE_UP_NETWORK,
        "SecondaryCidrBlocks": {"SecondaryCidrBlock": []},
    }
    ids = query["VpcId"].split(",") if "VpcId" in query else []
    return page_of(query, "Vpcs", "Vpc", ecs.vpcs.find(ids, "VpcId", made_up))


def describe_vswitches(ecs: Ecs, query: dict[str, str]) -> Json:
    """One whose VPC was not declared is in the VPC that the caller asks about."""
    made_up = {
        "VpcId": query.get("VpcId", MADE_UP_VPC),
        "ZoneId": f"{query['RegionId']}-a",
        "Status": "Available",
        "CidrBlock": MADE_UP_NETWORK,
        "AvailableIpAddressCount": 65532,
    }
    found = ecs.vswitches.find([query["VSwitchId"]] if "VSwitchId" in query else [], "VSwitchId", made_up)
    return page_of(query, "VSwitches", "VSwitch", _in_vpc(query, found))


def describe_security_groups(ecs: Ecs, query: dict[str, str]) -> Json:
    made_up = {"VpcId": query.get("VpcId", MADE_UP_VPC), "SecurityGroupType": "normal", "ServiceManaged": False}
    found = ecs.security_groups.find(json.loads(query.get("SecurityGroupIds", "[]")), "SecurityGroupId", made_up)
    return page_of(query, "SecurityGroups", "SecurityGroup", _in_vpc(query, found))


def describe_security_group_attribute(ecs: Ecs, query: dict[str, str]) -> Json:
    """A group that keeps nodes out admits only ICMP [recorded]."""
    group = query["SecurityGroupId"]
    closed = any(
        each.record["security_group_id"] == group and not each.admits_nodes for each in ecs.ack.clusters.values()
    )
    rule = {"Direction": "ingress", "Policy": "Accept", "SourceCidrIp": "0.0.0.0/0"}
    ports = [("ICMP", "-1/-1"), *([] if closed else [("TCP", "6443/6443")])]
    rules = [rule | {"IpProtocol": protocol, "PortRange": port} for protocol, port in ports]
    return {"SecurityGroupId": group, "Permissions": {"Permission": rules}}


def describe_key_pairs(ecs: Ecs, query: dict[str, str]) -> Json:
    names = [query["KeyPairName"]] if "KeyPairName" in query else []
    found = ecs.key_pairs.find(names, "KeyPairName", {"KeyPairFingerPrint": "0" * 32})
    return page_of(query, "KeyPairs", "KeyPair", found)
