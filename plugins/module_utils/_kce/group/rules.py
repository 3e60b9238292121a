"""What can be refused in a group's options without asking the cloud."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

from ..._core.errors import Problems, Refused
from ..._core.schema.options import at_most_one, require
from ..._kube.fields import drain_rules
from ..._nodes.fields import budget_of
from ..care.fields import contradictions
from .fields import GROUP_LABEL, TEMPLATE
from .model import has_count

if TYPE_CHECKING:
    from ..options import GroupOptions


def checked(wanted: GroupOptions) -> GroupOptions:
    wanted, problems = _without_null_ids(wanted), Problems()
    with problems:
        at_most_one(wanted, "password", "ssh_key_id")
    if "instance_ids" not in wanted:
        needed = ("name",) if wanted["state"] == "absent" else ("name", "count")
        with problems:
            require(wanted, needed, "when instance_ids is not given")
    elif "count" in wanted or wanted.get("spares") or wanted.get("replace"):
        with problems:
            require(wanted, ["name"], "with count, spares or replace")
    with problems:
        drain_rules(wanted)
    with problems:
        budget_of(wanted, 1, default_surge=0)
    problems.add(*_contradictions(wanted), *contradictions(wanted), *way_of_buying(wanted))
    problems.refuse()
    return wanted


def _without_null_ids(wanted: GroupOptions) -> GroupOptions:
    """Beside a count, null can only mean omitted. Without one it may be an empty variable."""
    if dict(wanted).get("instance_ids", []) is not None:
        return wanted
    if "count" not in wanted:
        raise Refused(
            "instance_ids: has no value, so it is not clear which machines are meant. List them, "
            "or leave the option out to mean the whole group."
        )
    wanted = wanted.copy()
    del wanted["instance_ids"]
    return wanted


def _contradictions(wanted: GroupOptions) -> Iterator[str]:
    if wanted["reinstall"] and not wanted.keys() & {"instance_ids", "spares"}:
        yield "reinstall: true is not allowed without instance_ids or spares. Bought machines are installed anew."
    if twice := [machine for machine, times in Counter(wanted.get("spares", [])).items() if times > 1]:
        yield f"spares: {', '.join(twice)} is listed more than once. Each may appear once."
    if GROUP_LABEL in wanted.get("labels", {}):
        yield f"labels: {GROUP_LABEL} is not allowed. It is set from the option name."
    taints = wanted.get("taints", [])
    if len(taints) > 1 and "kubeconfig" not in wanted and wanted["state"] == "present":
        yield f"taints: has {len(taints)} entries. It must have from 0 to 1, unless kubeconfig is given."
    if wanted.get("gpu_image_driver_id") and wanted.get("series") == "CAL":
        yield "gpu_image_driver_id is not allowed with series CAL. It applies to series GPU."
    if wanted.get("purchase_time") and wanted.get("charge_type") == "dailysettlement":
        yield f"purchase_time: {wanted['purchase_time']} is not allowed with dailysettlement. It must be 0 or omitted."


def way_of_buying(wanted: GroupOptions) -> Iterator[str]:
    if wanted["state"] == "absent":
        return
    if wanted["buy_with"] == "kce" or not has_count(wanted):
        for field in TEMPLATE:
            if field.name in wanted and not field.wire:
                yield f"{field.name} is allowed only with count and buy_with: epc. Kingsoft's kce2 has no such setting."
        return
    disks = wanted.get("data_disks", [])
    if len(disks) > 1 or any(disk["mount_target"] == "/ssd" for disk in disks):
        yield (
            "data_disks: with buy_with: epc it must have at most one entry, and its mount_target cannot be /ssd. "
            "NVMe disks go in nvme_disks."
        )
    if wanted.get("network_interface_mode") == "dual":
        yield "network_interface_mode: dual is not allowed with buy_with: epc, which would need a second subnet."
    if not wanted.get("roce_network") and wanted.keys() & {"roce_cluster", "storage_roce_cluster"}:
        yield "roce_cluster and storage_roce_cluster need roce_network: true."
