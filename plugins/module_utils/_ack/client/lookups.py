"""Reads of ECS, VPC, ESS, STS and ACK's quotas, which may be denied. Each gives up quickly, with `NotChecked`."""

from __future__ import annotations

import itertools
import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ..._core.documents import Document, as_document, as_documents, as_int, batched, dig, text_at
from ..._core.errors import CloudError, Failure, NotChecked, Refused
from ..._core.http.client import Call
from .api import VERSION, AckApi
from .connection import LOOKUP_ENDPOINTS, lookup_endpoint
from .gateway import AlibabaClient

LONGEST_WAIT, MOST_RETRIES, SECONDS_IN_ALL = 5.0, 1, 90.0
LARGEST_PAGE, INSTANCES_A_CALL, DISKS_A_CALL, TYPES_A_CALL = 50, 100, 500, 10
CLUSTER_TAG, POOL_TAG = "ack.aliyun.com", "ack.alibabacloud.com/nodepool-id"
MOST_TAGGED = 1000  # a filter by tags finds no more
MOST_LISTED = 1000  # of a group's rules, and of RAM's users or roles, in one call
VERSIONS = {
    "ecs": "2014-05-26",
    "vpc": "2016-04-28",
    "ess": "2022-02-22",
    "sts": "2015-04-01",
    "ram": "2015-05-01",
    "slb": "2014-05-15",
    "nlb": "2022-04-30",
    "alb": "2020-06-16",
    "cs": VERSION,
}
# Each action's product, and where its reply holds the result. Lists are wrapped twice, except by ESS.
ACTIONS = {
    "DescribeVpcs": ("vpc", "Vpcs.Vpc"),
    "DescribeVSwitches": ("vpc", "VSwitches.VSwitch"),
    "DescribeSecurityGroups": ("ecs", "SecurityGroups.SecurityGroup"),
    "DescribeKeyPairs": ("ecs", "KeyPairs.KeyPair"),
    "DescribeAvailableResource": ("ecs", "AvailableZones.AvailableZone"),
    "DescribeInstanceTypes": ("ecs", "InstanceTypes.InstanceType"),
    "DescribePrice": ("ecs", "PriceInfo.Price"),
    "DescribeAccountAttributes": ("ecs", "AccountAttributeItems.AccountAttributeItem"),
    "DescribeInstances": ("ecs", "Instances.Instance"),
    "DescribeDisks": ("ecs", "Disks.Disk"),
    "DescribeScalingInstances": ("ess", "ScalingInstances"),
    "DescribeSecurityGroupAttribute": ("ecs", "Permissions.Permission"),
    "ListUsers": ("ram", ""),
    "ListRoles": ("ram", ""),
    "DescribeScalingActivities": ("ess", "ScalingActivities"),
    "GetCallerIdentity": ("sts", ""),
}


def tags_of(resource: Document) -> dict[str, str]:
    return {text_at(tag, "TagKey"): text_at(tag, "TagValue") for tag in as_documents(dig(resource, "Tags.Tag"))}


def is_volume(tags: Mapping[str, str]) -> bool:
    """Whether Kubernetes made the disk. Such a disk outlives its node, unlike the node's own."""
    return tags.get("createdby") == "alibabacloud-csi-plugin"


class Lookups(AlibabaClient):
    def __init__(self, api: AckApi) -> None:
        options = api.options
        impatient = {
            "retries": min(options["retries"], MOST_RETRIES),
            "request_timeout": min(options["request_timeout"], LONGEST_WAIT),
        }
        super().__init__(api.run, {**options, **impatient})
        self.api, self.region, self.credentials = api, api.region, api.credentials
        self.start_afresh()

    def start_afresh(self) -> None:
        """Forgets its answers and its failures, and has all of its time again."""
        self._deadline = self.run.clock.now() + SECONDS_IN_ALL
        self._given_up: dict[str, NotChecked] = {}  # by product or by action
        self._answers: dict[str, Any] = {}

    def _route(self, action: str) -> tuple[str, str]:
        return ACTIONS.get(action, ("cs", ""))

    def own_headers(self, call: Call) -> dict[str, str]:
        return {"accept": "application/json", "x-acs-version": VERSIONS[self._route(call.action)[0]]}

    def forbid(self, reason: str) -> None:
        self._given_up = dict.fromkeys(VERSIONS, NotChecked(reason, asked=False))

    def _ask(self, call: Call) -> Any:
        """After one denial of an action, or one failure to reach a product, it is not asked again."""
        product, key = self._route(call.action)[0], repr(call)
        if key in self._answers:
            return self._answers[key]
        if earlier := self._given_up.get(product) or self._given_up.get(call.action):
            raise earlier
        if self.run.clock.now() > self._deadline:
            raise NotChecked(f"the lookups took more than {SECONDS_IN_ALL:g} s")
        try:
            self._answers[key] = self.retried(call)
        except CloudError as error:
            if not error.denied:
                raise NotChecked(f"{call.action} answered {error.code}", code=error.code) from None
            self._given_up[call.action] = NotChecked(f"{product}:{call.action} is denied")
            raise self._given_up[call.action] from None
        except Failure as failure:
            self._given_up[product] = NotChecked(str(failure).rstrip("."))
            raise self._given_up[product] from None
        return self._answers[key]

    def _reply(self, action: str, query: Document) -> Any:
        product = self._route(action)[0]
        try:
            endpoint = lookup_endpoint(product, self._options, self.region)
        except Refused as error:
            raise NotChecked(str(error).rstrip(".")) from None
        if endpoint is None:
            name = LOOKUP_ENDPOINTS[product].name
            raise NotChecked(f"an endpoint of your own is set, and {name} is not", asked=False)
        return self._ask(Call(action, endpoint, query=query))

    def _result(self, action: str, query: Document) -> Any:
        reply, path = self._reply(action, query), self._route(action)[1]
        result = dig(reply, path) if path else reply
        if not isinstance(result, (list, dict)):
            raise NotChecked(f"the reply to {action} holds no result")
        return result

    def _list(self, action: str, **query: Any) -> list[Document]:
        return as_documents(self._result(action, {"RegionId": self.region, **query}))

    def _one(self, action: str, key: str, name: str, **query: Any) -> Document | None:
        """The filters are not trusted to be exact."""
        return next((each for each in self._list(action, **query) if text_at(each, key) == name), None)

    def vpc(self, vpc_id: str) -> Document | None:
        return self._one("DescribeVpcs", "VpcId", vpc_id, VpcId=vpc_id)

    def vswitch(self, vswitch_id: str, vpc_id: str | None) -> Document | None:
        """It is looked for in the VPC where it belongs, and then anywhere."""
        found = self._one("DescribeVSwitches", "VSwitchId", vswitch_id, VSwitchId=vswitch_id, VpcId=vpc_id)
        return found or (self.vswitch(vswitch_id, None) if vpc_id else None)

    def security_group(self, group_id: str, vpc_id: str | None) -> Document | None:
        ids = json.dumps([group_id])
        found = self._one("DescribeSecurityGroups", "SecurityGroupId", group_id, SecurityGroupIds=ids, VpcId=vpc_id)
        return found or (self.security_group(group_id, None) if vpc_id else None)

    def ingress_rules(self, group_id: str) -> list[Document]:
        rules = self._list(
            "DescribeSecurityGroupAttribute", SecurityGroupId=group_id, Direction="ingress", MaxResults=MOST_LISTED
        )
        if len(rules) >= MOST_LISTED:
            raise NotChecked(f"security group {group_id} has too many rules")
        return rules

    def key_pair(self, name: str) -> Document | None:
        return self._one("DescribeKeyPairs", "KeyPairName", name, KeyPairName=name)

    def some_key_pairs(self) -> list[str]:
        return [text_at(each, "KeyPairName") for each in self._list("DescribeKeyPairs", PageSize=LARGEST_PAGE)]

    def available(self, resource: str, instance_type: str | None, **query: Any) -> dict[str, dict[str, bool]]:
        """By zone: the instance types or disk categories that are sold, and whether each is in stock."""
        zones = self._list(
            "DescribeAvailableResource",
            DestinationResource=resource,
            IoOptimized="optimized",
            InstanceType=instance_type,
            **query,
        )
        return {
            text_at(zone, "ZoneId"): {
                text_at(each, "Value"): "SoldOut" not in (each.get("Status"), zone.get("Status"))
                for kind in as_documents(dig(zone, "AvailableResources.AvailableResource"))
                for each in as_documents(dig(kind, "SupportedResources.SupportedResource"))
            }
            for zone in zones
        }

    def instance_types(self, names: Sequence[str]) -> dict[str, Document]:
        found: list[Document] = []
        for batch in batched(names, TYPES_A_CALL):
            query = {f"InstanceTypes.{position}": name for position, name in enumerate(batch, 1)}
            found += as_documents(self._result("DescribeInstanceTypes", query))
        return {text_at(each, "InstanceTypeId"): each for each in found}

    def cores(self, instance_type: str) -> int | None:
        return as_int(self.instance_types([instance_type]).get(instance_type, {}).get("CpuCoreCount"))

    def price(self, query: Document) -> tuple[float, str]:
        """What one instance costs for one unit of time, and the currency."""
        price = as_document(
            self._result("DescribePrice", {"RegionId": self.region, "ResourceType": "instance", **query})
        )
        amount, currency = price.get("TradePrice"), text_at(price, "Currency")
        # No instance is free, so a zero is a price that the service left unset.
        if not (isinstance(amount, (int, float)) and amount > 0 and currency):
            raise NotChecked("the reply to DescribePrice holds no price")
        return float(amount), currency

    def account_attributes(self, *names: str) -> dict[str, int | None]:
        query = {f"AttributeName.{position}": name for position, name in enumerate(names, 1)}
        return {
            text_at(item, "AttributeName"): as_int(value.get("Value"))
            for item in self._list("DescribeAccountAttributes", **query)
            for value in as_documents(dig(item, "AttributeValues.ValueItem"))
        }

    def instances(self, instance_ids: Sequence[str]) -> dict[str, Document]:
        """Those of the instances that exist."""
        found: dict[str, Document] = {}
        for batch in batched(instance_ids, INSTANCES_A_CALL):
            listed = self._list("DescribeInstances", InstanceIds=json.dumps(batch), MaxResults=INSTANCES_A_CALL)
            found |= {text_at(each, "InstanceId"): each for each in listed}
        if not found and instance_ids:
            self.require_right_to_instances()
        return {each: found[each] for each in instance_ids if each in found}

    def require_right_to_instances(self) -> None:
        """Without the right ECS answers with an empty list. Only a dry run tells, and it passes with an error code."""
        try:
            self._list("DescribeInstances", DryRun=True)
        except NotChecked as answer:
            if answer.code != "DryRunOperation":
                raise
        else:
            raise NotChecked("ECS does not say whether ecs:DescribeInstances is allowed")

    def pages(self, action: str, **filters: Any) -> Iterator[Document]:
        """All of a region's resources of one kind that pass the filters. Only one page is held at a time."""
        size = DISKS_A_CALL if action == "DescribeDisks" else INSTANCES_A_CALL
        query, tokens = {"RegionId": self.region, "MaxResults": size, **filters}, {""}
        while True:
            yield from as_documents(self._result(action, query))
            token = text_at(self._reply(action, query), "NextToken")
            if not token:
                return
            if token in tokens:
                raise NotChecked(f"the pages of {action} have no end")
            tokens.add(token)
            query = query | {"NextToken": token}
            self.start_afresh()

    def tagged_disks(self, tags: Mapping[str, str | None]) -> list[Document]:
        """Up to MOST_TAGGED disks that have all of the tags. None stands for any value."""
        filters: Document = {}
        for number, (key, value) in enumerate(tags.items(), 1):
            filters |= {f"Tag.{number}.Key": key, f"Tag.{number}.Value": value}
        return list(self.pages("DescribeDisks", **filters))

    def disks(self, instance_id: str) -> list[Document]:
        return self._list("DescribeDisks", InstanceId=instance_id, MaxResults=INSTANCES_A_CALL)

    def scaling_instances(self, scaling_group_id: str) -> dict[str, Document]:
        """The machines of a pool's scaling group, with those that never became nodes."""
        found: dict[str, Document] = {}
        for number in itertools.count(1):
            query = {"ScalingGroupId": scaling_group_id, "PageNumber": number, "PageSize": LARGEST_PAGE}
            page = self._list("DescribeScalingInstances", **query)
            found |= {text_at(each, "InstanceId"): each for each in page}
            if len(page) < LARGEST_PAGE:
                break
        return found

    def scaling_activities(self, scaling_group_id: str) -> list[Document]:
        """One page of them, newest first."""
        found = self._list("DescribeScalingActivities", ScalingGroupId=scaling_group_id, PageSize=LARGEST_PAGE)
        return sorted(found, key=lambda each: text_at(each, "StartTime"), reverse=True)

    def caller(self) -> Document:
        return as_document(self._result("GetCallerIdentity", {}))

    def principals(self, kind: str) -> dict[str, str]:
        """The names of the account's RAM users or roles, by ID. `kind` is "user" or "role"."""
        word, marker = kind.title(), None
        found: dict[str, str] = {}
        while True:
            reply = self._result(f"List{word}s", {"MaxItems": MOST_LISTED, "Marker": marker})
            known = len(found)
            for each in as_documents(dig(reply, f"{word}s.{word}")):
                found[text_at(each, f"{word}Id")] = text_at(each, f"{word}Name")
            marker = text_at(reply, "Marker")
            if f"{word}s" not in reply or (reply.get("IsTruncated") and len(found) == known):
                raise NotChecked(f"the reply to List{word}s holds no result")
            if not reply.get("IsTruncated"):
                return found

    def service_roles(self, names: Sequence[str]) -> Document:
        body = {"roles": [{"name": name} for name in names]}
        return as_document(self._ask(self.api.call("CheckServiceRole", body=body)))

    def ack_quotas(self) -> Document:
        return as_document(self._ask(self.api.call("DescribeUserQuota")))

    def cluster(self, cluster_id: str) -> Document:
        return as_document(self._ask(self.api.call("DescribeClusterDetail", cluster_id)))

    def clusters(self) -> list[Document]:
        """The region's first page of clusters. A cluster that it leaves out means a finding less, never a false one."""
        call = self.api.call("DescribeClustersForRegion", self.region, page_number=1, page_size=LARGEST_PAGE)
        return [each for each in as_documents(dig(self._ask(call), "clusters")) if each.get("state") != "deleted"]
