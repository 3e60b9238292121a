"""The bodies of the requests that buy and join machines."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..._core.documents import Document, put
from ..._core.errors import Problems
from ..._core.schema.fields import Values, encode
from ..._core.schema.options import require
from ..care.fields import BURN_IN_LABEL
from .fields import EPC_ONLY_RAID, GROUP_LABEL, INSTANCE_NAME, TEMPLATE
from .model import target_of

if TYPE_CHECKING:
    from ..options import GroupOptions

UNIT_MONTH = 2
_TO_JOIN = ("series", "image_id")
_TO_BUY = ("instance_type", "availability_zone", "subnet_id", "raid", "network_interface_mode", "charge_type")
_ALSO_TO_BUY = {"kce": "system_disk", "epc": "security_group_id"}


def template(wanted: GroupOptions, *, buying: bool) -> Values:
    """What new members are made from, with its defaults. Refuses one that lacks something."""
    problems, purpose = Problems(), f"for new members of {target_of(wanted)}"
    values: Values = {"node_name_mode": "INTERNAL_IP", **wanted}
    if "security_group_ids" in wanted:  # kce2 takes one. The others follow once the node runs
        values["security_group_id"] = wanted["security_group_ids"][0]
    if buying and wanted["buy_with"] == "kce" and wanted.get("raid") in EPC_ONLY_RAID:
        problems.add(f"raid: {wanted['raid']} can be bought only with buy_with: epc.")
    with problems:
        require(values, [*_TO_JOIN, *((*_TO_BUY, _ALSO_TO_BUY[wanted["buy_with"]]) if buying else ())], purpose)
    if not wanted.keys() & {"password", "ssh_key_id"}:
        problems.add(f"one of the following is required {purpose}: ssh_key_id, password")
    sends_billing = buying or "count" not in wanted
    if sends_billing and wanted.get("charge_type") == "monthly" and not wanted.get("purchase_time"):
        problems.add(f"purchase_time: is required {purpose}, as charge_type is monthly. It must be from 1 to 36.")
    if buying and "instance_name" not in wanted:
        with problems:
            values["instance_name"] = INSTANCE_NAME.parse(wanted["name"], "instance_name (taken from name)")
    problems.refuse()
    if "name" in wanted:
        values["labels"] = wanted.get("labels", {}) | {GROUP_LABEL: wanted["name"]}
    if "burn_in" in wanted:
        values["labels"] = values.get("labels", {}) | {BURN_IN_LABEL: wanted["burn_in"]}
    return {name: value for name, value in values.items() if value not in ("", [])}


def add_nodes_request(cluster_id: str, values: Values, source: Document) -> Document:
    if values.get("raid") in EPC_ONLY_RAID:  # kce2 has no word for it, and a machine that joins keeps its own
        values = {name: value for name, value in values.items() if name != "raid"}
    entry = {"Provider": "EPC", **encode(TEMPLATE, values)}
    entry["BasicSetting"] |= source
    if values.get("charge_type") == "monthly":
        put(entry, "BasicSetting.Unit", UNIT_MONTH)
    return {"ClusterId": cluster_id, "NodeInstanceSet": [entry]}


def join_request(cluster_id: str, values: Values, instance_ids: list[str]) -> Document:
    if "count" in values:  # the hardware and its price are declared for purchases, and are settled for these machines
        settled = {field.name for field in TEMPLATE if field.hardware}
        settled -= {"data_disks"} if values["reinstall"] else set()
        values = {name: value for name, value in values.items() if name not in settled}
    source = {"IsNew": False, "ExistedInstances": instance_ids, "ReInstall": values["reinstall"]}
    return add_nodes_request(cluster_id, values, source)


def purchase_request(values: Values, name: str, token: str, description: str) -> Document:
    request = {"HostName": name, "ClientToken": token, "Description": description, "ContainerAgent": "supported"}
    # Kingsoft's Terraform provider takes bond1 when it is omitted, and kce2 takes bond0.
    values = {"bond_name": "bond0", **values}
    for field in TEMPLATE:
        if field.name in values:
            request |= field.for_epc(values[field.name])
    return request | ({"SecurityGroupId": values["security_group_ids"]} if "security_group_ids" in values else {})
