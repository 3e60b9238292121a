"""The stand-ins for ECS and Alibaba's other services: from a request in RPC style to the function that answers it."""

from __future__ import annotations

import re
import secrets
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from ..ack.access import CALLER
from ..signatures import verify_acs3
from ..world import Account, Json, Rejected, Request
from . import balancers, catalogue, disks, instances, networks, ram, scaling
from .state import Ecs

VERSIONS = {"ecs": "2014-05-26", "vpc": "2016-04-28", "ess": "2022-02-22", "sts": "2015-04-01", "ram": "2015-05-01"}
VERSIONS |= {"slb": "2014-05-15", "nlb": "2022-04-30", "alb": "2020-06-16"}


@dataclass(frozen=True)
class Action:
    """It takes only the parameters that it honours. N stands for a position in a list."""

    service: str
    handler: Callable[[Ecs, dict[str, str]], Json]
    required: tuple[str, ...]
    optional: tuple[str, ...]


_REGION, _PAGE = ("RegionId",), ("PageNumber", "PageSize")
_LISTING = ("Tag.N.Key", "Tag.N.Value", "MaxResults", "NextToken")
_TYPES = ("InstanceType", "Cores", "Memory")
_DISKS = tuple(
    f"{disk}.{name}" for disk in ("SystemDisk", "DataDisk.N") for name in ("Category", "Size", "PerformanceLevel")
)


def _get_caller_identity(ecs: Ecs, _query: dict[str, str]) -> Json:
    """The key is the account's own, or a RAM user's once there is a cluster that it does not administer."""
    account = ecs.ack.account.id
    if ecs.ack.not_administered:
        arn = f"acs:ram::{account}:user/deploy"
        return {"AccountId": account, "Arn": arn, "IdentityType": "RAMUser", "UserId": CALLER}
    return {"AccountId": account, "Arn": f"acs:ram::{account}:root", "IdentityType": "Account", "UserId": account}


ACTIONS = {
    "GetCallerIdentity": Action("sts", _get_caller_identity, (), ()),
    "DescribeVpcs": Action("vpc", networks.describe_vpcs, _REGION, ("VpcId", *_PAGE)),
    "DescribeVSwitches": Action("vpc", networks.describe_vswitches, _REGION, ("VpcId", "VSwitchId", *_PAGE)),
    "DescribeSecurityGroups": Action(
        "ecs", networks.describe_security_groups, _REGION, ("VpcId", "SecurityGroupIds", *_PAGE)
    ),
    "DescribeSecurityGroupAttribute": Action(
        "ecs", networks.describe_security_group_attribute, ("RegionId", "SecurityGroupId"), ("Direction", "MaxResults")
    ),
    "ListUsers": Action("ram", ram.list_users, (), ("Marker", "MaxItems")),
    "ListRoles": Action("ram", ram.list_roles, (), ("Marker", "MaxItems")),
    "DescribeKeyPairs": Action("ecs", networks.describe_key_pairs, _REGION, ("KeyPairName", *_PAGE)),
    "DescribeAvailableResource": Action(
        "ecs",
        catalogue.describe_available_resource,
        ("RegionId", "DestinationResource"),
        (*_TYPES, "IoOptimized", "InstanceChargeType", "SpotStrategy", "ResourceType", "SystemDiskCategory"),
    ),
    "DescribeInstanceTypes": Action("ecs", catalogue.describe_instance_types, (), ("InstanceTypes.N",)),
    "DescribePrice": Action(
        "ecs",
        catalogue.describe_price,
        ("RegionId", "InstanceType"),
        ("ResourceType", "PriceUnit", "SpotStrategy", *_DISKS),
    ),
    "DescribeAccountAttributes": Action("ecs", catalogue.describe_account_attributes, _REGION, ("AttributeName.N",)),
    "DescribeInstances": Action("ecs", instances.describe_instances, _REGION, ("InstanceIds", "DryRun", *_LISTING)),
    "TagResources": Action(
        "ecs", instances.tag_resources, ("RegionId", "ResourceType", "ResourceId.N", "Tag.N.Key"), ("Tag.N.Value",)
    ),
    "DescribeDisks": Action("ecs", disks.describe_disks, _REGION, ("InstanceId", "Status", *_LISTING)),
    "DescribeScalingActivities": Action(
        "ess", scaling.describe_scaling_activities, ("RegionId", "ScalingGroupId"), _PAGE
    ),
    "DescribeScalingInstances": Action(
        "ess", instances.describe_scaling_instances, ("RegionId", "ScalingGroupId"), _PAGE
    ),
}
# Two of these products have an action of the same name.
BALANCER_ACTIONS = {
    ("slb", "DescribeLoadBalancers"): Action(
        "slb", balancers.describe_load_balancers, _REGION, (*_LISTING[:2], *_PAGE)
    ),
    ("nlb", "ListLoadBalancers"): Action("nlb", partial(balancers.list_load_balancers, "nlb"), _REGION, _LISTING),
    ("alb", "ListLoadBalancers"): Action("alb", partial(balancers.list_load_balancers, "alb"), (), _LISTING),
}


def answer(ecs: Ecs, account: Account, nonces: set[str], request: Request) -> Json:
    world = ecs.world
    verify_acs3(world, account, request, nonces)
    if world.suffers("throttle"):
        raise Rejected(400, "Throttling.User", "The request was denied by flow control.")
    if world.suffers("denied") and (request.action != "DescribeInstances" or "DryRun" in request.query):
        raise Rejected(403, "Forbidden.RAM", f"The policy does not allow {request.service}:{request.action}.")
    action = ACTIONS.get(request.action) or BALANCER_ACTIONS.get((request.service, request.action))
    route = (request.service, request.path, request.headers.get("x-acs-version"))
    if action is None or route != (action.service, "/", VERSIONS[action.service]):
        raise Rejected(404, "InvalidAction.NotFound", f"The sandbox has no {request.action} at this endpoint.")
    given = {re.sub(r"\.[1-9]\d*", ".N", name) for name in request.query}
    if missing := set(action.required) - given:
        raise Rejected(400, "MissingParameter", f"{', '.join(sorted(missing))} must be given.")
    if unknown := given - {*action.required, *action.optional}:
        raise Rejected(400, "Sandbox.NotSupported", f"The sandbox does not take {', '.join(sorted(unknown))}.")
    return action.handler(ecs, request.query) | {"RequestId": secrets.token_hex(16).upper()}
