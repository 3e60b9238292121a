"""What a cluster's nodes, or those that a plan adds or removes, cost in a month.

The estimate is at a pool's first instance type. Its range allows for the other types, for spot prices that rise to
the full price, and for the autoscaler. A subscription's term is priced as that many single months, since what
DescribePrice gives for a longer one is not documented.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from functools import partial

from ..._core.documents import Document, dig
from ..._core.engine.appraisal import Cost
from ..._core.errors import NotChecked
from ..._core.schema.fields import Values
from ..client.lookups import Lookups
from ..node.model import is_subscribed
from ..pool.model import Pool
from .model import DEFAULT_DISK, PoolChange, bounds, spot_strategy

HOURS_A_MONTH = 730
ASSUMED_DISK_SIZE = 120
LEFT_OUT = (
    f"nodes and their disks, at {HOURS_A_MONTH} hours a month. The cluster's fee, NAT, load balancers, logs and "
    "traffic are left out"
)


def _disk(prefix: str, category: str, size: int | None, level: str | None) -> Document:
    return {
        f"{prefix}.Category": category,
        f"{prefix}.Size": size or ASSUMED_DISK_SIZE,
        f"{prefix}.PerformanceLevel": level or None if category == "cloud_essd" else None,
    }


def _query(settings: Values, instance_type: str, spot: str | None) -> Document:
    query: Document = {
        "InstanceType": instance_type,
        "PriceUnit": "Month" if is_subscribed(settings) else "Hour",
        "SpotStrategy": spot,
    }
    category = (settings.get("system_disk_categories") or [settings.get("system_disk_category") or DEFAULT_DISK])[0]
    query |= _disk(
        "SystemDisk", category, settings.get("system_disk_size"), settings.get("system_disk_performance_level")
    )
    for position, disk in enumerate(settings.get("data_disks") or [], 1):
        category = disk.get("category") or DEFAULT_DISK
        query |= _disk(f"DataDisk.{position}", category, disk.get("size"), disk.get("performance_level"))
    return query


def _months_paid_at_once(settings: Values) -> float:
    if not is_subscribed(settings):
        return 0
    return float(settings.get("period") or 1) * (7 / 30 if settings.get("period_unit") == "Week" else 1)


def _queries(settings: Values) -> list[Document]:
    spot = spot_strategy(settings)
    strategies = (spot, None) if spot else (None,)
    return [
        _query(settings, each, strategy) for each in settings.get("instance_types") or [] for strategy in strategies
    ]


def _one_node(lookups: Lookups, name: str, settings: Values) -> Cost:
    prices = [lookups.price(query) for query in _queries(settings)]
    if not prices:
        raise NotChecked(f"node pool {name} names no instance type", asked=False)
    monthly = [amount * (1 if is_subscribed(settings) else HOURS_A_MONTH) for amount, _currency in prices]
    at_once = max(monthly) * _months_paid_at_once(settings)
    return Cost(monthly[0], min(monthly), max(monthly), prices[0][1], at_once, at_once or max(monthly))


def _nodes(lookups: Lookups, pool: PoolChange, count: int) -> Cost:
    """Of that many nodes more, or fewer. A subscription is paid until it ends, so its removal saves nothing."""
    if count == 0 or (count < 0 and is_subscribed(pool.before)):
        return Cost()
    node = _one_node(lookups, pool.name, pool.after if count > 0 else pool.before)
    least, most = sorted((count * node.least, count * node.most))
    first_bill = count * node.first_bill if count > 0 else most
    return Cost(count * node.change, least, most, node.currency, count * node.at_once, first_bill)


def _dearer_ceiling(lookups: Lookups, pool: PoolChange, old_ceiling: int, ceiling: int) -> Cost:
    """An autoscaler renews its nodes as it works, so all of them may come to have the new price."""
    old, new = ((_queries(each), _months_paid_at_once(each)) for each in (pool.before, pool.after))
    if not (pool.before and ceiling and dig(pool.after, "auto_scaling.enable")) or old == new:
        return Cost()
    before, after = (_one_node(lookups, pool.name, each) for each in (pool.before, pool.after))

    def rise(name: str) -> float:
        return float(max(0, ceiling * getattr(after, name) - old_ceiling * getattr(before, name)))

    return Cost(0, 0, rise("most"), after.currency, rise("at_once"), rise("first_bill"))


def _pool(lookups: Lookups, pool: PoolChange) -> Cost:
    old_floor, old_ceiling = bounds(pool.before, pool.nodes_before)
    floor, ceiling = bounds(pool.after, pool.billed_after)
    counts = (pool.billed_after - pool.nodes_before, floor - old_floor, ceiling - old_ceiling)
    costs = [_nodes(lookups, pool, count) for count in counts]
    if (dearer := _dearer_ceiling(lookups, pool, old_ceiling, ceiling)).currency:
        costs.append(dearer)
    return Cost(
        change=costs[0].change,
        least=min(cost.least for cost in costs),
        most=max(cost.most for cost in costs),
        currency=next((cost.currency for cost in costs if cost.currency), None),
        at_once=max(cost.at_once for cost in costs),
        first_bill=max(cost.first_bill for cost in costs),
    )


def running_cost(lookups: Lookups, pools: Sequence[Pool], nodes: Sequence[Values]) -> Cost:
    """Each node at its own type and way of billing, with its pool's disks. One that has not joined is billed too."""
    settings = {pool.id: pool.settings for pool in pools}
    machines = Counter(
        (node["node_pool_id"], node["instance_type"], node["instance_charge_type"], node["spot_strategy"])
        for node in nodes
    )
    joined = Counter(node["node_pool_id"] for node in nodes)
    for pool in pools:
        if pool.counted("total") is None:
            raise NotChecked(f"the cloud does not count the nodes of {pool.target}")
        if (unlisted := pool.node_count - joined[pool.id]) > 0:
            first_type = next(iter(pool.settings["instance_types"] or ()), None)
            machines[pool.id, first_type, None, pool.settings["spot_strategy"]] += unlisted
    total = Cost()
    for (pool_id, instance_type, charge_type, spot), count in machines.items():
        if not instance_type:
            raise NotChecked("the type of a node is not known")
        machine = settings.get(pool_id, {}) | {"spot_strategy": spot}
        machine |= {"instance_charge_type": charge_type} if charge_type else {}
        query = _query(machine, instance_type, spot_strategy(machine))
        amount, currency = lookups.api.shared(tuple(query.items()), partial(lookups.price, query))
        total += Cost(count * amount * (1 if is_subscribed(machine) else HOURS_A_MONTH), currency=currency)
    return total


def monthly_cost(lookups: Lookups, pools: Sequence[PoolChange]) -> Cost:
    """Raises NotChecked if any price is missing, since part of a sum would pass for all of it."""
    return sum((_pool(lookups, pool) for pool in pools), Cost())
