"""What the stand-ins for ECS and VPC were told. Whatever they were not told about exists, and fits."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from datetime import datetime, timezone

from ..ack.state import Ack
from ..world import Json, Rejected, World

DISKS = ("cloud_efficiency", "cloud_ssd", "cloud_essd", "cloud_auto", "cloud_essd_entry")
VCPU_QUOTAS = ("max-postpaid-instance-vcpu-count", "max-spot-instance-vcpu-count")
VCPUS_USED = ("used-postpaid-instance-vcpu-count", "used-spot-instance-vcpu-count")
CORE_HOUR, GIB_HOUR, HOURS_A_SUBSCRIPTION_MONTH, SPOT_SHARE = 0.25, 0.001, 500, 0.2
LARGEST_PAGE, MOST_TAGGED = 50, 1000


@dataclass
class Records:
    """The resources of one kind, by ID or name."""

    declared: dict[str, Json] = field(default_factory=dict)
    absent: set[str] = field(default_factory=set)

    def find(self, names: list[str], key: str, made_up: Json) -> list[Json]:
        """The named ones, or else all that were declared. `made_up` fills in what was not declared."""
        present = [name for name in names or self.declared if name not in self.absent]
        return [made_up | self.declared.get(name, {}) | {key: name} for name in present]


@dataclass
class InstanceType:
    name: str
    sold_out_in: list[str] = field(default_factory=list)  # zones, or "*"
    sold_in: list[str] | None = None  # None is every zone
    disk_categories: list[str] = field(default_factory=lambda: list(DISKS))
    hourly_price: float | None = None
    monthly_price: float | None = None

    @property
    def cores(self) -> int:
        size = re.search(r"\.(\d*)xlarge$", self.name)
        return 4 * int(size[1] or 1) if size else 2

    @property
    def an_hour(self) -> float:
        return self.cores * CORE_HOUR if self.hourly_price is None else self.hourly_price

    @property
    def a_month(self) -> float:
        return self.an_hour * HOURS_A_SUBSCRIPTION_MONTH if self.monthly_price is None else self.monthly_price


@dataclass
class Ecs:
    world: World
    ack: Ack  # whose machines it shows
    vpcs: Records = field(default_factory=Records)
    vswitches: Records = field(default_factory=Records)
    key_pairs: Records = field(default_factory=Records)
    security_groups: Records = field(default_factory=Records)
    instance_types: dict[str, InstanceType] = field(default_factory=dict)
    quotas: dict[str, int] = field(default_factory=dict)
    volumes: list[Json] = field(default_factory=list)  # disks that Kubernetes made, which outlive nodes and clusters

    def instance_type(self, name: str) -> InstanceType:
        return self.instance_types.get(name) or InstanceType(name)

    def zones(self, region: str) -> list[str]:
        declared = {each["ZoneId"] for each in self.vswitches.declared.values() if "ZoneId" in each}
        return sorted({f"{region}-{letter}" for letter in "abcdefghijk"} | declared)


def page_of(query: dict[str, str], outer: str, inner: str, records: list[Json], largest: int = LARGEST_PAGE) -> Json:
    number, size = int(query.get("PageNumber", 1)), int(query.get("PageSize", 10))
    if number < 1 or not 1 <= size <= largest:
        raise Rejected(400, "InvalidParameter", f"A page holds 1 to {largest} entries, and pages count from 1.")
    entries = records[(number - 1) * size : number * size]
    return {outer: {inner: entries}, "PageNumber": number, "PageSize": size, "TotalCount": len(records)}


def token_page(query: dict[str, str], outer: str, inner: str, records: list[Json], largest: int) -> Json:
    """A size out of range is moved into it [sdk]."""
    start = int(query.get("NextToken") or 0)
    end = start + max(10, min(int(query.get("MaxResults", 10)), largest))
    return {outer: {inner: records[start:end]}, "NextToken": str(end) if end < len(records) else ""}


def tag_list(tags: Json) -> Json:
    return {"Tag": [{"TagKey": key, "TagValue": value} for key, value in tags.items()]}


def tagged(query: dict[str, str], records: list[Json]) -> list[Json]:
    """Tags find at most 1,000 [sdk]. What becomes of more is unknown, so it does the worse: it drops them unsaid."""
    keys = [name for name in query if re.fullmatch(r"Tag\.\d+\.Key", name)]
    for name in keys:
        key, value = query[name], query.get(name.replace("Key", "Value"))
        records = [
            record
            for record in records
            if any(tag["TagKey"] == key and value in (None, tag["TagValue"]) for tag in record["Tags"]["Tag"])
        ]
    return records[:MOST_TAGGED] if keys else records


def utc(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds, timezone.utc):%Y-%m-%dT%H:%M:%SZ}"


def numbered(query: dict[str, str], name: str) -> list[str]:
    """A list that travels as NAME.1, NAME.2 and so on."""
    return [value for key, value in query.items() if re.fullmatch(rf"{name}\.[1-9]\d*", key)]
