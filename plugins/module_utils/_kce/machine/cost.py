"""What epc quotes for machines, and what a task's purchases and releases do to the bill."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

from ..._core.documents import as_documents, dig, text_at
from ..._core.engine.appraisal import Appraisal, Cost
from ..._core.errors import Failure
from ..._core.schema.fields import Options, Values
from ..._core.words import counted
from ..client.api import KceApi, reason_of
from .model import texts
from .preflight import Need
from .subscriptions import is_subscribed

CHARGE_TYPES = {"monthly": "Monthly", "dailysettlement": "Daily"}  # kce2's words, and epc's
DAYS_A_MONTH = 730 / 24
_PRICE = {"original_price": "OriginalPrice", "discount_price": "DiscountPrice", "trade_price": "TradePrice"}


def quotes(api: KceApi, terms: Options) -> list[Values]:
    """For one machine, for a day or for `purchase_time`."""
    request = {
        "HostType": terms["instance_type"],
        "ChargeType": CHARGE_TYPES[terms["charge_type"]],
        "PurchaseTime": terms.get("purchase_time") or None,
        "Amount": 1,
        "AvailabilityZone": terms["availability_zone"],
    }
    return [
        texts(raw, {"currency": "Currency"}) | {name: raw.get(wire) for name, wire in _PRICE.items()}
        for raw in as_documents(dig(api.read(api.call("DescribePrice", request)), "PriceInfo.PriceSet"))
    ]


def _price(api: KceApi, terms: Options) -> tuple[float, str]:
    """What several entries would mean is unknown, and no machine is free."""
    with suppress(ValueError):
        (quote,) = quotes(api, terms)
        amount = float(text_at(quote, "trade_price"))
        if 0 < amount < float("inf") and quote["currency"]:
            return amount, quote["currency"]
    raise Failure(f"epc gives no single price for {terms['instance_type']}")


def _cost(api: KceApi, terms: Options, count: int) -> tuple[Cost, str]:
    (price, currency), months = _price(api, terms), terms.get("purchase_time")
    if months and months > 1 and price <= _price(api, {**terms, "purchase_time": 1})[0]:
        price *= months  # the SDKs do not say that the price is the whole term's, and this one cannot be
    monthly = count * (price / months if months else price * DAYS_A_MONTH)
    at_once = count * price if months else 0
    term = counted(months, "month") if months else "a day"
    words = f"{price:,.2f} {currency} for one {terms['instance_type']} for {term}"
    return Cost(monthly, monthly, monthly, currency, at_once, at_once or monthly), words


def appraise_cost(api: KceApi, needs: Sequence[Need], released: Sequence[Values | None]) -> Appraisal:
    """`released` has None for a machine that epc does not list. The release of a subscription saves nothing."""
    try:
        bought = [_cost(api, need.settings, need.buy) for need in needs if need.buy]
    except Failure as failure:
        return Appraisal(None, f"the price is not known: {reason_of(failure)}")
    added = sum((cost for cost, _words in bought), Cost())
    note = f"Kingsoft quotes {'; '.join(dict.fromkeys(words for _cost, words in bought))}" if bought else ""
    try:
        saved = _saving(api, released)
    except Failure as failure:
        unknown = f"what the releases save is not known: {reason_of(failure)}"
        return Appraisal(added, f"{note}; {unknown}", added) if bought else Appraisal(None, unknown)
    return Appraisal(added + saved, note, added)


def running_cost(api: KceApi, machines: Sequence[Values | None]) -> Cost:
    """At today's price for a day, or for a month's subscription. None stands for a machine that epc does not list."""
    alike: Counter[tuple[str, str, bool]] = Counter()
    for machine in machines:
        if not (machine and machine["instance_type"] and machine["availability_zone"]):
            raise Failure("epc does not list all of the machines")
        model = machine["package_group"] or machine["instance_type"]
        alike[model, machine["availability_zone"], is_subscribed(machine)] += 1
    total = Cost()
    for (model, zone, subscribed), count in alike.items():
        billing = {"charge_type": "monthly", "purchase_time": 1} if subscribed else {"charge_type": "dailysettlement"}
        total += _cost(api, {"instance_type": model, "availability_zone": zone, **billing}, count)[0]
    return total


def _saving(api: KceApi, released: Sequence[Values | None]) -> Cost:
    cost = running_cost(api, [machine for machine in released if not (machine and is_subscribed(machine))])
    saved = 0 - cost.change
    return Cost(saved, saved, saved, cost.currency, 0, saved)
