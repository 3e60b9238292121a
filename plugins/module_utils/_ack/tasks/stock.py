"""Where instance types can be had, and at what price: ack_stock_info."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..._core.engine.brief import info_task
from ..._core.engine.run import Run
from ..._core.errors import Failure, NotChecked, Refused
from ..._core.schema.containers import StrList
from ..._core.schema.fields import Field, Values
from ..._core.schema.scalars import Choice
from ..client.api import AckApi
from ..client.connection import CONNECTION
from ..client.lookups import Lookups
from ..preflight.stock import similar_in_stock, stock_by_zone

if TYPE_CHECKING:
    from ..options import AckStockInfoOptions

DISK, DISK_SIZE = "cloud_essd", 40  # ECS prices no instance without a system disk


def _price(lookups: Lookups, name: str, zones: list[str], query: Values) -> tuple[float, str]:
    by_zone = lookups.available("SystemDisk", name)
    takes = sorted({category for zone in zones for category in by_zone.get(zone, {})})
    disk = {"SystemDisk.Category": DISK if DISK in takes or not takes else takes[0], "SystemDisk.Size": DISK_SIZE}
    return lookups.price({"InstanceType": name, **disk, **query})


def _entry(lookups: Lookups, name: str, options: AckStockInfoOptions, unread: list[str]) -> Values:
    billing, zones = dict(options), options.get("zone_ids", [])
    everywhere = stock_by_zone(lookups, billing, name)
    sold = {zone: in_stock for zone, in_stock in sorted(everywhere.items()) if zone in zones or not zones}
    entry: Values = {
        "instance_type": name,
        "available": any(sold.values()),
        "in_stock_in": [zone for zone, in_stock in sold.items() if in_stock],
        "sold_out_in": [zone for zone, in_stock in sold.items() if not in_stock],
        "not_sold_in": [zone for zone in zones if zone not in sold],
        **dict.fromkeys(("hourly_price", "monthly_price", "currency", "similar")),
    }
    hourly = {"PriceUnit": "Hour", "SpotStrategy": options.get("spot_strategy")}
    for key, query in (("hourly_price", hourly), ("monthly_price", {"PriceUnit": "Month"})) if everywhere else ():
        try:
            entry[key], entry["currency"] = _price(lookups, name, list(everywhere), query)
        except NotChecked as reason:
            unread.append(f"The {key} of {name}: {reason}.")
    try:
        entry["similar"] = [] if entry["available"] else similar_in_stock(lookups, billing, name, zones)
    except NotChecked as reason:
        unread.append(f"Types that are similar to {name}: {reason}.")
    return entry


def _stock(run: Run, options: AckStockInfoOptions) -> None:
    lookups = Lookups(AckApi(run, options))
    # In some regions a zone's letter follows the region's digit with no hyphen.
    if foreign := [zone for zone in options.get("zone_ids", []) if not zone[:-1].startswith(lookups.region)]:
        raise Refused(f"zone_ids: {foreign[0]!r} is no zone of {lookups.region}. Correct it, or give its region.")
    if options.get("instance_charge_type") == "PrePaid" and options.get("spot_strategy", "NoSpot") != "NoSpot":
        raise Refused("spot_strategy: a subscription (PrePaid) is never a spot instance. Leave one of the two out.")
    run.result.update(stock=[], not_checked=[])
    for name in options["instance_types"]:
        lookups.start_afresh()
        try:
            run.result["stock"].append(_entry(lookups, name, options, run.result["not_checked"]))
        except NotChecked as reason:
            failure = Failure(f"The stock of {name} was not checked: {reason}.")
            failure.kind = "denied" if str(reason).endswith("is denied") else failure.kind
            raise failure from None


STOCK_INFO = info_task(
    (
        Field("instance_types", StrList(1, 50), "The ECS instance types, such as V(ecs.g7.xlarge).", required=True),
        Field("zone_ids", StrList(most=50), "Only these zones. All of the region when omitted."),
        Field(
            "instance_charge_type",
            Choice(("PostPaid", "PrePaid")),
            "The billing whose stock is wanted. V(PostPaid) when omitted.",
        ),
        Field(
            "spot_strategy",
            Choice(("NoSpot", "SpotAsPriceGo", "SpotWithPriceLimit")),
            "For the stock and the hourly price of spot instances.",
        ),
        *CONNECTION,
    ),
    _stock,
    stock=("instance_type", "available", "hourly_price", "monthly_price", "currency", "in_stock_in", "similar"),
)
