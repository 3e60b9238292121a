"""The task kce_epc_catalog_info: what epc offers, and at what price."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..._core.engine.brief import info_task
from ..._core.engine.run import Run
from ..._core.errors import CloudError, Refused
from ..._core.schema.containers import StrList
from ..._core.schema.fields import Field, Options, Values
from ..._core.schema.scalars import ID, Choice, Int
from ..client.api import KceApi
from ..client.connection import CONNECTION
from ..machine.catalog import list_gpu_drivers, list_images, list_stock
from ..machine.cost import CHARGE_TYPES, quotes
from ..machine.model import matching

if TYPE_CHECKING:
    from ..options import KceEpcCatalogInfoOptions

SECTIONS = ("stock", "images", "gpu_drivers", "prices")


def _prices(api: KceApi, options: Options, zones: list[str]) -> list[Values]:
    monthly = options["charge_type"] == "monthly"
    terms = {
        "instance_type": options["instance_type"],
        "charge_type": options["charge_type"],
        "purchase_time": options.get("purchase_time", 1) if monthly else None,
    }
    in_zones = [terms | {"availability_zone": zone} for zone in zones]
    return [each | quote for each in in_zones for quote in quotes(api, each)]


def _section(api: KceApi, options: Options, name: str) -> list[Values]:
    if name == "stock":
        return matching(list_stock(api), options, "instance_type", "availability_zone")
    if name == "images":
        return [image for image in list_images(api) if options.get("image_id") in (None, image["id"])]
    if name == "gpu_drivers":
        return list_gpu_drivers(api, options.get("instance_type"), options.get("image_id"))
    if "instance_type" not in options:
        return []
    if "availability_zone" in options:
        return _prices(api, options, [options["availability_zone"]])
    zones = {entry["availability_zone"] for entry in matching(list_stock(api), options, "instance_type")}
    return _prices(api, options, sorted(zones - {None}))


def _catalog(run: Run, options: KceEpcCatalogInfoOptions) -> None:
    if "prices" in options.get("include", ()) and "instance_type" not in options:
        raise Refused("include: prices needs instance_type, since Kingsoft quotes one model at a time.")
    if "purchase_time" in options and options["charge_type"] != "monthly":
        raise Refused("purchase_time: needs charge_type: monthly.")
    api = KceApi(run, options)
    run.result.update(dict.fromkeys(SECTIONS))
    for name in options.get("include", SECTIONS):
        try:
            run.result[name] = _section(api, options, name)
        except CloudError as error:
            # A model that is not sold has no price, and the rest of the catalogue is what tells the user so.
            if name != "prices" or "include" in options:
                raise
            run.warn(f"Prices are not known. {error}")


EPC_CATALOG_INFO = info_task(
    (
        Field("include", StrList(1, len(SECTIONS), item=Choice(SECTIONS)), "The parts to read. All when omitted."),
        Field("instance_type", ID, "Only the stock and drivers of this model. Prices are read only for a given model."),
        Field("availability_zone", ID, "Only the stock and prices in this zone."),
        Field("image_id", ID, "Only this image, and the drivers for it."),
        Field("charge_type", Choice(tuple(CHARGE_TYPES)), "The kind of price to ask for.", default="monthly"),
        Field("purchase_time", Int(1, 36), "The months of the subscription to price. V(1) when omitted."),
        *CONNECTION,
    ),
    _catalog,
    stock=(),
    images=("id", "name", "os_name", "supports_containers"),
    gpu_drivers=("id", "gpu_models"),
    prices=(),
)
