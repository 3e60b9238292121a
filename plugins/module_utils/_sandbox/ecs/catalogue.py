"""Instance types with their stock and prices, and quotas. Each function is named after its API action."""

from __future__ import annotations

import re

from ..world import Json, Rejected
from .state import (
    GIB_HOUR,
    HOURS_A_SUBSCRIPTION_MONTH,
    SPOT_SHARE,
    VCPU_QUOTAS,
    VCPUS_USED,
    Ecs,
    InstanceType,
    numbered,
)

AMPLE_VCPUS = 10**7
GIB_A_CORE, FAMILIES = 4.0, ("g6", "g7", "g8i", "g8y", "gn7i")  # [made up] for every size


def _stock(available: bool) -> Json:
    if available:
        return {"Status": "Available", "StatusCategory": "WithStock"}
    return {"Status": "SoldOut", "StatusCategory": "WithoutStock"}


def _zone(query: dict[str, str], zone: str, kinds: list[InstanceType]) -> Json:
    wanted = query["DestinationResource"]
    if wanted == "InstanceType":
        supported = [{"Value": kind.name, **_stock(not {zone, "*"} & set(kind.sold_out_in))} for kind in kinds]
    else:
        supported = [{"Value": category, "Unit": "GiB", **_stock(True)} for category in kinds[0].disk_categories]
    resource = {"Type": wanted, "SupportedResources": {"SupportedResource": supported}}
    return {
        "RegionId": query["RegionId"],
        "ZoneId": zone,
        **_stock(True),
        "AvailableResources": {"AvailableResource": [resource]},
    }


def describe_available_resource(ecs: Ecs, query: dict[str, str]) -> Json:
    """A zone that does not sell the type is left out."""
    if query["DestinationResource"] not in ("InstanceType", "SystemDisk", "DataDisk"):
        raise Rejected(400, "Sandbox.NotSupported", "The sandbox knows the stock of instance types and disks.")
    sold: dict[str, list[InstanceType]] = {}
    for kind in [ecs.instance_type(query["InstanceType"])] if "InstanceType" in query else _of_size(ecs, query):
        for zone in ecs.zones(query["RegionId"]) if kind.sold_in is None else kind.sold_in:
            sold.setdefault(zone, []).append(kind)
    return {"AvailableZones": {"AvailableZone": [_zone(query, zone, kinds) for zone, kinds in sold.items()]}}


def _of_size(ecs: Ecs, query: dict[str, str]) -> list[InstanceType]:
    """Those that were declared, and a few that were not."""
    cores = int(query["Cores"])
    size = {2: "large", 4: "xlarge"}.get(cores, f"{cores // 4}xlarge")
    kinds = map(ecs.instance_type, sorted({*ecs.instance_types, *(f"ecs.{family}.{size}" for family in FAMILIES)}))
    return [kind for kind in kinds if (kind.cores, kind.cores * GIB_A_CORE) == (cores, float(query["Memory"]))]


def _described(kind: InstanceType) -> Json:
    """A family that ends in y has Arm processors, and one that begins with gn has GPUs."""
    family = f"{kind.name}..".split(".")[1]
    return {
        "InstanceTypeId": kind.name,
        "CpuCoreCount": kind.cores,
        "MemorySize": kind.cores * GIB_A_CORE,
        "CpuArchitecture": "ARM" if family.endswith("y") else "X86",
        "GPUAmount": int(family.startswith("gn")),
    }


def describe_instance_types(ecs: Ecs, query: dict[str, str]) -> Json:
    names = numbered(query, "InstanceTypes")
    if len(names) > 10:
        raise Rejected(400, "InvalidParameter", "At most 10 instance types.")
    kinds = map(ecs.instance_type, names or ecs.instance_types)
    found = [_described(kind) for kind in kinds]
    return {"InstanceTypes": {"InstanceType": found}, "NextToken": ""}


def describe_price(ecs: Ecs, query: dict[str, str]) -> Json:
    """Of one instance with its disks, for an hour or a month."""
    kind, unit = ecs.instance_type(query["InstanceType"]), query.get("PriceUnit", "Hour")
    if unit not in ("Hour", "Month"):
        raise Rejected(400, "Sandbox.NotSupported", "The sandbox has prices for an hour and for a month.")
    if query.get("SystemDisk.Category", "cloud_efficiency") not in kind.disk_categories:
        raise Rejected(400, "InvalidSystemDiskCategory.ValueNotSupported", "The type does not take this system disk.")
    data = sum(int(size) for name, size in query.items() if re.fullmatch(r"DataDisk\.\d+\.Size", name))
    disks = (int(query.get("SystemDisk.Size", 20)) + data) * GIB_HOUR
    if unit == "Month":
        price = kind.a_month + disks * HOURS_A_SUBSCRIPTION_MONTH
    elif query.get("SpotStrategy", "NoSpot") == "NoSpot":
        price = kind.an_hour + disks
    else:
        price = kind.an_hour * SPOT_SHARE + disks
    amounts = {"OriginalPrice": round(price, 6), "DiscountPrice": 0.0, "TradePrice": round(price, 6)}
    return {"PriceInfo": {"Price": amounts | {"Currency": ecs.world.settings.currency}}}


def describe_account_attributes(ecs: Ecs, query: dict[str, str]) -> Json:
    values = dict.fromkeys(VCPU_QUOTAS, AMPLE_VCPUS) | dict.fromkeys(VCPUS_USED, 0)
    items = [
        {"AttributeName": name, "AttributeValues": {"ValueItem": [{"Value": str(ecs.quotas.get(name, values[name]))}]}}
        for name in numbered(query, "AttributeName") or values
        if name in values
    ]
    return {"AccountAttributeItems": {"AccountAttributeItem": items}}
