"""Whether a pool's instance types are sold, are in stock and take its disks, in the pool's zones."""

from __future__ import annotations

from contextlib import suppress

from ..._core.documents import Document, as_int, text_at
from ..._core.engine.appraisal import Findings
from ..._core.errors import NotChecked
from ..._core.schema.fields import Values
from ..client.lookups import TYPES_A_CALL, Lookups
from ..node.model import is_subscribed
from .model import DEFAULT_DISK, PoolChange, checking, spot_strategy

MOST_SIMILAR = 3
# What a type must share with another for the same image and the same pods to run on it.
_ALIKE = ("CpuCoreCount", "MemorySize", "CpuArchitecture", "GPUAmount", "GPUSpec", "LocalStorageAmount")


def _billing(settings: Values) -> Values:
    charge_type = "PrePaid" if is_subscribed(settings) else "PostPaid"
    return {"InstanceChargeType": charge_type, "SpotStrategy": spot_strategy(settings)}


def _refused_disk(lookups: Lookups, settings: Values, instance_type: str, zones: list[str]) -> str | None:
    """The first of the declared disks that the type takes in none of the zones."""
    named = settings.get("system_disk_categories") or [settings.get("system_disk_category")]
    system = [category for category in named if category]
    data = {disk["category"] for disk in settings.get("data_disks") or [] if disk.get("category")}

    def offered(resource: str, **query: str) -> set[str]:
        by_zone = lookups.available(resource, instance_type, **_billing(settings), **query)
        return {category for zone in zones for category, in_stock in by_zone.get(zone, {}).items() if in_stock}

    takes = offered("SystemDisk")
    if not takes:  # no instance runs without a system disk, so the reply proves nothing
        return None
    fitting = [category for category in system or [DEFAULT_DISK] if category in takes]
    if not fitting:
        disk = " or ".join(system) or f"{DEFAULT_DISK}, the default"
        return f"takes no system disk of {disk} (it takes {', '.join(sorted(takes))})"
    takes = offered("DataDisk", ResourceType="instance", SystemDiskCategory=fitting[0]) if data else set()
    if takes and data - takes:
        return f"takes no data disk of {', '.join(sorted(data - takes))} (it takes {', '.join(sorted(takes))})"
    return None


def stock_by_zone(lookups: Lookups, settings: Values, instance_type: str) -> dict[str, bool]:
    """The zones that sell the type under this billing, and whether it is in stock there."""
    by_zone = lookups.available("InstanceType", instance_type, **_billing(settings))
    return {zone: types[instance_type] for zone, types in by_zone.items() if instance_type in types}


def similar_in_stock(lookups: Lookups, settings: Values, instance_type: str, zones: list[str]) -> list[str]:
    """Types that could stand in for it in these zones: those of its line first, such as ecs.g, and the newest."""
    own = lookups.instance_types([instance_type]).get(instance_type)
    if not (own and as_int(own.get("CpuCoreCount")) and own.get("MemorySize")):
        return []
    size = {"Cores": own["CpuCoreCount"], "Memory": own["MemorySize"]}
    offers: dict[str, list[str]] = {}
    for zone, types in lookups.available("InstanceType", None, **size, **_billing(settings)).items():
        for name in (name for name, in_stock in types.items() if in_stock and (zone in zones or not zones)):
            offers.setdefault(name, []).append(zone)
    others = sorted(offers.keys() - {instance_type, *(settings.get("instance_types") or ())}, reverse=True)
    nearest = sorted(others, key=lambda name: name[:5] != instance_type[:5])[:TYPES_A_CALL]
    facts = lookups.instance_types(nearest)
    alike = [name for name in nearest if _traits(facts.get(name, {})) == _traits(own)][:MOST_SIMILAR]
    return [name for name in alike if not _refused_disk(lookups, settings, name, offers[name])]


def _traits(facts: Document) -> list[object]:
    return [facts.get(name) or None for name in _ALIKE]


def _obstacle(lookups: Lookups, settings: Values, instance_type: str, zones: list[str]) -> str | None:
    sold = stock_by_zone(lookups, settings, instance_type)
    if not sold:
        return f"is not sold in {lookups.region}"
    in_stock = [zone for zone, available in sold.items() if available]
    usable = [zone for zone in in_stock if zone in zones or not zones]
    if usable:
        return _refused_disk(lookups, settings, instance_type, usable)
    state = "sold out" if not zones or sold.keys() & zones else "not sold"
    elsewhere = f" (it is in stock in {', '.join(in_stock)})" if in_stock else ""
    return f"is {state} in {', '.join(zones) or lookups.region}{elsewhere}"


def _instead(lookups: Lookups, settings: Values, instance_type: str, zones: list[str]) -> str:
    with suppress(NotChecked):
        if similar := similar_in_stock(lookups, settings, instance_type, zones):
            return f" Similar types that are in stock there: {', '.join(similar)}."
    return ""


def _zones_of(lookups: Lookups, settings: Values) -> list[str]:
    vswitches = (lookups.vswitch(each, None) for each in settings["vswitch_ids"] or ())
    return list(dict.fromkeys(zone for each in vswitches if (zone := text_at(each, "ZoneId"))))


def stand_ins(lookups: Lookups, settings: Values) -> list[str]:
    """Empty unless every type of the pool is out of stock in its zones."""
    zones, types = _zones_of(lookups, settings), settings["instance_types"]
    stock = (stock_by_zone(lookups, settings, name).get(zone) for name in types or () for zone in zones)
    if not (zones and types) or any(stock):
        return []
    return similar_in_stock(lookups, settings, types[0], zones)


def sold_out(lookups: Lookups, settings: Values) -> str:
    """For a pool whose purchase has failed: sentences on where its types can be had, and on what could stand in."""
    types = settings["instance_types"] or []
    try:
        zones = _zones_of(lookups, settings)
        obstacles = {name: _obstacle(lookups, settings, name, zones) for name in types}
    except NotChecked as reason:
        return f" The stock was not checked: {reason}."
    said = "".join(f" {name} {obstacle}." for name, obstacle in obstacles.items() if obstacle)
    return said + (_instead(lookups, settings, types[0], zones) if types else "")


def check_stock(lookups: Lookups, findings: Findings, pool: PoolChange, zones: list[str]) -> None:
    """A pool needs one type that it can buy. Without known zones, any zone of the region counts."""
    settings = pool.after
    with checking(findings, "stock"):
        obstacles = {name: _obstacle(lookups, settings, name, zones) for name in settings.get("instance_types") or []}
        # The default disk differs between sources, and a spot pool may fall back on nodes on demand.
        guessed = any("the default" in (obstacle or "") for obstacle in obstacles.values())
        falls_back = bool(spot_strategy(settings) and settings.get("compensate_with_on_demand"))
        doomed = all(obstacles.values()) and not (guessed or falls_back)
        for name, obstacle in obstacles.items():
            if obstacle:
                instead = _instead(lookups, settings, name, zones) if doomed and obstacle.startswith("is ") else ""
                findings.add(f"node pool {pool.name}: {name} {obstacle}.{instead}", firm=doomed)
