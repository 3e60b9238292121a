"""What the stand-in for epc offers: models, stock, images, GPU drivers and prices. All values are made up."""

from __future__ import annotations

import uuid
from collections.abc import Callable, Mapping
from operator import itemgetter

from ..world import Json, Rejected
from .cloud import Kingsoft
from .hardware import GPUS

ZONES = ("cn-beijing-6a", "cn-beijing-6b")
RAID_LEVELS = ["Jbod", "Raid1", "Raid5", "Raid10", "Raid50", "SRaid0"]
DAILY_PRICES = {"CAL-III": 100, "GPU-I": 800, "GPU-II": 1600}
IMAGES = {"img-1": "Ubuntu-22.04", "img-2": "Ubuntu-24.04", "img-sandbox": "CentOS-7.9"}
DRIVERS = {"12.0_525.105.17": ("img-1", "img-sandbox"), "12.4_550.54.15": ("img-1", "img-2")}
LONGEST_PAGE = 200


def page(entries: list[Json], request: Json, key: str) -> Json:
    start = int(request.get("NextToken") or 1) - 1
    end = start + min(request.get("MaxResults") or 100, LONGEST_PAGE)
    more = {"NextToken": str(end + 1)} if end < len(entries) else {}
    return {"RequestId": str(uuid.uuid4()), key: entries[start:end], "TotalCount": len(entries), **more}


def filtered(entries: list[Json], request: Json, readers: Mapping[str, Callable[[Json], str]]) -> list[Json]:
    for each in request.get("Filter", []):
        if each.get("Name") not in readers:
            raise Rejected(400, "InvalidParameterValue", f"{each.get('Name')} is no filter.")
        entries = [entry for entry in entries if readers[each["Name"]](entry) in each.get("Value", [])]
    return entries


def in_stock(cloud: Kingsoft, host_type: str, zone: str) -> int:
    hosts = (cloud.hosts[host_id] for host_id in {*cloud.bought} - {*cloud.given_back} if host_id in cloud.hosts)
    sold = sum((host["HostType"], host["AvailabilityZone"]) == (host_type, zone) for host in hosts)
    return max(0, cloud.world.settings.epc_stock - sold)


def describe_stocks(cloud: Kingsoft, request: Json) -> Json:
    stock = [
        {
            "HostType": host_type,
            "AvailabilityZone": zone,
            "InstanceCount": in_stock(cloud, host_type, zone),
            "AvailableRaidLevelSet": RAID_LEVELS,
        }
        for host_type in DAILY_PRICES
        for zone in ZONES
    ]
    readers = {"host-type": itemgetter("HostType"), "availability-zone": itemgetter("AvailabilityZone")}
    return {"RequestId": str(uuid.uuid4()), "EpcStockSet": filtered(stock, request, readers)}


def describe_images(_cloud: Kingsoft, request: Json) -> Json:
    images = [
        {"ImageId": image_id, "ImageName": name, "OsName": name, "OsType": "linux", "EnableContainer": True}
        for image_id, name in IMAGES.items()
    ]
    return page(images, request, "ImageSet")


def describe_drivers(_cloud: Kingsoft, request: Json) -> Json:
    image_id, host_type = request.get("ImageId"), request.get("HostType")
    drivers = [
        {"GpuImageDriverId": driver, "ImageNameSet": [IMAGES[each] for each in images], "GpuModel": [*GPUS.values()]}
        for driver, images in DRIVERS.items()
        if image_id in (None, *images) and host_type in (None, *GPUS)
    ]
    return page(drivers, request, "GpuImagesDriverSet")


def describe_price(cloud: Kingsoft, request: Json) -> Json:
    charge_type, months = request.get("ChargeType"), request.get("PurchaseTime")
    if request.get("HostType") not in DAILY_PRICES or request.get("AvailabilityZone") not in ZONES:
        raise Rejected(400, "InvalidParameterValue", "HostType and AvailabilityZone must be on offer.")
    if charge_type not in ("Daily", "Monthly") or (charge_type == "Monthly" and not months):
        raise Rejected(400, "InvalidParameterValue", "ChargeType must be Daily, or Monthly with a PurchaseTime.")
    months = months if cloud.world.settings.price_covers_term else 1
    days = 25 * int(months or 1) if charge_type == "Monthly" else 1
    price = DAILY_PRICES[request["HostType"]] * days * request.get("Amount", 1)
    quote = {"Currency": "CNY", "OriginalPrice": price, "DiscountPrice": 0, "TradePrice": price}
    return {"RequestId": str(uuid.uuid4()), "PriceInfo": {"PriceSet": [quote]}}
