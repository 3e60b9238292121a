"""Whether machines' subscriptions renew, as trade reports it."""

from __future__ import annotations

from collections.abc import Sequence

from ..._core.documents import as_int, batched, text_at
from ..._core.schema.fields import Values
from ..client.api import IDS_A_CALL, KceApi

MANUAL, AUTOMATIC = 0, 1  # renewStrategy


def is_subscribed(machine: Values) -> bool:
    return machine["charge_type"] in ("Monthly", "PrePaidByMonth")


def renewals(api: KceApi, machines: Sequence[str]) -> dict[str, Values]:
    """By machine, under the options' names. One is left out if trade does not list it, or in a way that we know."""
    found = {}
    for batch in batched(sorted(machines), IDS_A_CALL):
        for raw in api.subscriptions(batch):
            machine, strategy = text_at(raw, "instanceId"), as_int(raw.get("renewStrategy"))
            if machine in batch and strategy in (MANUAL, AUTOMATIC):
                months = as_int(raw.get("renewDuration")) if strategy == AUTOMATIC else None
                found[machine] = {"auto_renew": strategy == AUTOMATIC, "auto_renew_period": months}
    return found
