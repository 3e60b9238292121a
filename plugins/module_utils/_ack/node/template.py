"""One node held against what its pool gives a new one. Nothing here calls the cloud."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from ..._core.documents import dig, is_set
from ..._core.schema.compare import compare, in_effect
from ..._core.schema.fields import Options, Values, by_name
from ..._nodes.outdated import Mismatch, Remedy
from ..pool.fields import POOL_FIELDS
from ..pool.implied import open_in_auto_mode
from ..pool.model import Pool
from .machines import Machines

_OF_INSTANCE = (
    *("key_pair", "vswitch_ids", "security_group_ids", "tags", "deployment_set_id", "internet_max_bandwidth_out"),
    "instance_metadata_options",
)
_DISK_PARTS = {
    "system_disk_size": "size",
    "system_disk_performance_level": "performance_level",
    "system_disk_provisioned_iops": "provisioned_iops",
    "system_disk_bursting_enabled": "bursting_enabled",
    "system_disk_encrypted": "encrypted",
    "system_disk_kms_key": "kms_key_id",
    "system_disk_snapshot_policy_id": "auto_snapshot_policy_id",
}
_OF_DISKS = ("system_disk_category", "system_disk_categories", *_DISK_PARTS, "data_disks")
IMAGE_OPTIONS = ("image_id", "image_type", "platform")
SHOWN_BY_ECS = (*_OF_INSTANCE, *_OF_DISKS)
SHOWN_BY_NODES = ("instance_types", *IMAGE_OPTIONS, "instance_charge_type", "spot_strategy", *SHOWN_BY_ECS)
_REMEDIES: dict[str, Remedy] = {**dict.fromkeys((*IMAGE_OPTIONS, "key_pair"), "reinstall"), "tags": "in_place"}
_TAGS = by_name(POOL_FIELDS)["tags"].kind


def template_of(pool: Pool, wanted: Options) -> Values:
    """The pool's settings once it has these options."""
    settings = dict(pool.settings)
    effective, _idle = in_effect(POOL_FIELDS, wanted, settings)
    for each in compare(POOL_FIELDS, effective, pool.settings):
        settings[each.option] = each.wanted if each.field is each.outermost else effective[each.option]
        settings |= {name: None for name in each.outermost.supersedes if name not in wanted}
    if "system_disk_category" not in wanted and wanted.get("system_disk_categories"):
        settings["system_disk_category"] = wanted["system_disk_categories"][0]
    if switches_to_password(pool, wanted):
        settings["key_pair"] = None
    settings["tags"] = _TAGS.shown(settings["tags"])
    return open_in_auto_mode(settings) if pool.auto_mode else settings


def switches_to_password(pool: Pool, wanted: Options) -> bool:
    return bool("login_password" in wanted and wanted.get("update_password") == "always" and pool.settings["key_pair"])


def image_family(image_id: str) -> str:
    """A public image's ID ends in its date, as in aliyun_3_x64_20G_alibase_20260720.vhd."""
    return image_id.rpartition("_")[0] or image_id


@dataclass(frozen=True)
class Image:
    """The image that new nodes get, and the option that asks for it."""

    option: str  # empty if ACK chooses, and may choose another at any time
    id: str | None  # None if ACK does not say which image a new type stands for
    former: str | None = None  # what the pool has now


@dataclass
class Verdict:
    """Of one node."""

    template: Values
    differs: dict[str, Mismatch] = field(default_factory=dict)
    unknown: dict[str, str] = field(default_factory=dict)

    def hold(self, option: str, live: Any, *, fits: bool) -> None:
        if live is None:
            self.unknown[option] = "the cloud does not show it"
        elif not fits:
            self.differs[option] = Mismatch(live, self.template.get(option), _REMEDIES.get(option, "replace"))

    def equal(self, option: str, live: Any) -> None:
        """What the pool does not set, or turns off, is left to the cloud. An account may encrypt every disk."""
        if wanted := self.template.get(option):
            self.hold(option, live, fits=live == wanted)

    def unread(self, options: tuple[str, ...], reason: str) -> None:
        self.unknown |= {option: reason for option in options if is_set(self.template.get(option))}


def judge(template: Values, image: Image, node: Values, machines: Machines) -> Verdict:
    verdict, machine = Verdict(template), node["instance_id"]
    instance = machines.instances.get(machine)
    _type(verdict, node["instance_type"])
    _image(verdict, image, node["image_id"])
    verdict.equal("instance_charge_type", node["instance_charge_type"])
    _spot(verdict, node["spot_strategy"] or dig(instance, "spot_strategy"))
    if instance:
        _instance(verdict, instance)
    else:
        verdict.unread(_OF_INSTANCE, machines.no_instance)
    if machine in machines.system_disks:
        _system_disk(verdict, machines.system_disks[machine])
        _data_disks(verdict, machines.data_disks.get(machine, []))
    else:
        verdict.unread(_OF_DISKS, machines.no_disks)
    return verdict


def _type(verdict: Verdict, live: str | None) -> None:
    """ESS does not keep to the order of a pool's types."""
    types = verdict.template.get("instance_types") or ()
    if live not in types and verdict.template.get("instance_patterns"):
        verdict.unknown["instance_patterns"] = "only ESS knows which types fit"
    elif types:
        verdict.hold("instance_types", live, fits=live in types)


def _image(verdict: Verdict, image: Image, live: str | None) -> None:
    if image.option == "image_id":
        verdict.equal("image_id", live)
    elif image.option and image.id:
        verdict.hold(image.option, live, fits=image_family(live or "") == image_family(image.id))
    elif image.option and live == image.former:
        verdict.hold(image.option, live, fits=False)
    elif image.option:
        verdict.unknown[image.option] = "ACK does not say which image it stands for"
    elif image.id and live != image.id:
        verdict.unknown["image_id"] = "it is not declared, and ACK gives new nodes another"


def _spot(verdict: Verdict, live: str | None) -> None:
    template = verdict.template
    if not (wanted := template.get("spot_strategy")):
        return
    fills_in = template["compensate_with_on_demand"]
    if fills_in is None:  # ESS then does, under this policy
        fills_in = template["multi_az_policy"] == "COST_OPTIMIZED"
    mixed = fills_in or template["on_demand_base_capacity"] or template["on_demand_percentage_above_base_capacity"]
    if live == "NoSpot" != wanted and mixed:
        verdict.unknown["spot_strategy"] = "the pool may also buy pay-as-you-go machines"
    else:
        verdict.hold("spot_strategy", live, fits=live == wanted)


def _instance(verdict: Verdict, instance: Values) -> None:
    """Others may give a machine more security groups and more tags."""
    template, groups = verdict.template, instance["security_group_ids"]
    verdict.equal("key_pair", instance["key_pair"])
    verdict.equal("deployment_set_id", instance["deployment_set_id"])
    bandwidth, wanted = instance["internet_max_bandwidth_out"], template.get("internet_max_bandwidth_out")
    if wanted or (bandwidth and wanted == 0):
        verdict.hold("internet_max_bandwidth_out", bandwidth, fits=bandwidth == wanted)
    if dig(template, "instance_metadata_options.http_tokens") == "required":
        verdict.equal("instance_metadata_options", {"http_tokens": instance["http_tokens"]})
    if template.get("vswitch_ids"):
        verdict.hold("vswitch_ids", instance["vswitch_ids"], fits=instance["vswitch_ids"] in template["vswitch_ids"])
    if template.get("security_group_ids"):
        verdict.hold("security_group_ids", groups, fits=set(template["security_group_ids"]) <= set(groups or ()))
    verdict.equal("tags", {key: value for key, value in instance["tags"].items() if key in template["tags"]})


def _system_disk(verdict: Verdict, disk: Values) -> None:
    template, category = verdict.template, disk["category"]
    categories = template.get("system_disk_categories") or ()
    if len(categories) > 1:
        verdict.hold("system_disk_categories", category, fits=category in categories)
    else:
        verdict.equal("system_disk_category", category)
    for option, part in _DISK_PARTS.items():
        if _applies(part, category):
            verdict.equal(option, disk[part])


def _applies(part: str, category: str | None) -> bool:
    only_for = {"performance_level": "cloud_essd", "provisioned_iops": "cloud_auto", "bursting_enabled": "cloud_auto"}
    return only_for.get(part, category) == category


def _data_disks(verdict: Verdict, disks: list[Values]) -> None:
    """A disk that outlives its machine was attached later, by Kubernetes or by hand, so it is never one too many."""
    wanted = [_readable(disk) for disk in verdict.template.get("data_disks") or ()]
    if not (wanted or disks):
        return
    spare, lacking = sorted(disks, key=lambda disk: not disk["goes_with_machine"]), False
    for declared in sorted(wanted, key=len, reverse=True):
        if match := next((disk for disk in spare if declared.items() <= disk.items()), None):
            spare.remove(match)
        else:
            lacking = True
    if lacking or any(disk["goes_with_machine"] for disk in spare):
        verdict.differs["data_disks"] = Mismatch([_readable(disk) for disk in disks], wanted)


def _readable(disk: Values) -> Values:
    """The parts that are set, and that ECS shows. A disk from a snapshot has the snapshot's size."""
    parts = {part: disk.get(part) for part in ("category", *_DISK_PARTS.values()) if disk.get(part)}
    if disk.get("snapshot_id"):
        parts.pop("size", None)
    return {part: value for part, value in parts.items() if _applies(part, disk.get("category"))}
