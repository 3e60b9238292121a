"""How many nodes a pool has and will have, and what new ones cost. Nothing here calls the cloud."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..._core.documents import Document, as_int, dig, put
from ..._core.engine.draft import Draft
from ..._core.engine.plan import Check
from ..._core.schema.fields import Options, Values
from .fields import effective
from .model import Pool

if TYPE_CHECKING:
    from ..options import PoolOptions

KEPT_BY_NODES = "existing_nodes_keep"  # in a plan's details: the changed options that only new nodes get
# The settings that decide what a new node costs.
PRICED = (
    *("instance_types", "instance_patterns", "image_id", "instance_charge_type", "period", "period_unit"),
    *("auto_renew", "auto_renew_period", "spot_strategy", "spot_price_limit", "compensate_with_on_demand"),
    *("on_demand_base_capacity", "on_demand_percentage_above_base_capacity"),
    *("system_disk_category", "system_disk_categories", "system_disk_size", "system_disk_performance_level"),
    *("system_disk_provisioned_iops", "system_disk_bursting_enabled", "system_disk_snapshot_policy_id", "data_disks"),
    *("internet_charge_type", "internet_max_bandwidth_out"),
)
_PRICED_ADDRESSES = ("is_bond_eip", "eip_bandwidth", "eip_internet_charge_type")


def least_size(values: Options) -> int:
    path = "auto_scaling.min_instances" if dig(values, "auto_scaling.enable") else "desired_size"
    return dig(values, path) or 0


def restate_size(draft: Draft, wanted: PoolOptions, pool: Pool, send: Values) -> bool:
    """When an earlier scaling fell short, this asks the cloud to try once more. It does not mend a failed node."""
    stops_scaling = pool.autoscaled and dig(wanted, "auto_scaling.enable") is False
    settled = not pool.busy and pool.counted("total") is not None
    if "desired_size" in wanted and "desired_size" not in send:
        size = wanted["desired_size"]
        if stops_scaling or (settled and pool.node_count != size):
            draft.update("node_count", pool.node_count, size)
            send["desired_size"] = size
            return not stops_scaling
    elif pool.autoscaled and "auto_scaling" not in send and settled:
        least = dig(wanted, "auto_scaling.min_instances") or 0
        if pool.node_count < least:
            draft.update("node_count", pool.node_count, least)
            send["auto_scaling"] = wanted["auto_scaling"]
            return True
    return False


def planned_size(wanted: PoolOptions, pool: Pool) -> int:
    """How many nodes a live pool has once it is as declared."""
    will_be = effective(wanted, pool.settings)
    if wanted["state"] == "absent":
        return 0
    if will_be("auto_scaling.enable") and "auto_scaling" in wanted:
        least, most = will_be("auto_scaling.min_instances") or 0, will_be("auto_scaling.max_instances") or 0
        return min(max(pool.present_size, least), most)
    return wanted.get("desired_size", pool.present_size)


def note_growth(draft: Draft, wanted: PoolOptions, pool: Pool) -> None:
    added, will_be = planned_size(wanted, pool) - pool.present_size, effective(wanted, pool.settings)
    draft.add_nodes(added)
    most = dig(pool.settings, "auto_scaling.max_instances") if pool.autoscaled else pool.present_size
    may_scale_higher = will_be("auto_scaling.enable") and (will_be("auto_scaling.max_instances") or 0) > (most or 0)
    if added > 0 or may_scale_higher:
        note_price(draft, wanted, pool)


def note_price(draft: Draft, wanted: Options, pool: Pool) -> None:
    """Binds an approval to the settings of new nodes that the plan leaves as they are."""
    changed, will_be = {change.path.partition(".")[0] for change in draft.changes}, effective(wanted, pool.settings)
    draft.made_of = {name: pool.settings[name] for name in PRICED if name not in changed}
    addresses = (f"auto_scaling.{name}" for name in _PRICED_ADDRESSES)
    draft.made_of |= {path: will_be(path) or None for path in addresses}


def ceiling(wanted: PoolOptions, pool: Pool, send: Values) -> int | None:
    """The size beyond which this request would make ACK remove nodes. None if it states none."""
    will_be = effective(wanted, pool.settings)
    if "auto_scaling" in send and will_be("auto_scaling.enable"):
        return will_be("auto_scaling.max_instances") or 0
    return send.get("desired_size")


def at_most(size: int | None) -> tuple[Check, ...]:
    return () if size is None else (Check("at_most", {"size": size}),)


def keep_nodes(body: Document, pool: Pool) -> tuple[Check, ...]:
    """An autoscaled pool may hold a stale size, which would count again once the autoscaler is off.

    Gives what must hold for the size in the request to be right still.
    """
    stale = as_int(dig(pool.raw, "scaling_group.desired_size"))
    if pool.counted("total") is None or stale in (None, pool.node_count):
        return ()
    put(body, "scaling_group.desired_size", pool.node_count)
    return (Check("count", {"size": pool.node_count}),)
