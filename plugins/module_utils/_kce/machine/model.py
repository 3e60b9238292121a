"""Machines as epc reports them, and how they are found."""

from __future__ import annotations

import calendar
import time
from collections.abc import Mapping, Sequence

from ..._core.documents import Document, as_documents, as_flag, as_int, batched, dig, text_at
from ..._core.engine.plan import Target
from ..._core.schema.fields import Options, Values
from ..client.api import IDS_A_CALL, KceApi

_MACHINE = {
    "id": "HostId",
    "name": "HostName",
    "computer_name": "ComputerName",
    "status": "HostStatus",
    "instance_type": "HostType",
    "package_group": "GroupHostType",
    "availability_zone": "AvailabilityZone",
    "image_id": "ImageId",
    "cluster_id": "ClusterId",
    "project_id": "ProjectId",
    "ssh_key_id": "KeyId",
    "raid": "Raid",
    "network_interface_mode": "NetworkInterfaceMode",
    "created": "CreateTime",
    "auto_release": "AutoDeleteTime",
}
_NETWORK = {
    "vpc_id": "VpcId",
    "subnet_id": "SubnetId",
    "private_ip": "PrivateIpAddress",
    "network_interface_id": "NetworkInterfaceId",
}
NVME = {
    "file_system": "NvmeDataFileType",
    "mount_target": "NvmeDataDiskCatalogue",
    "suffix": "NvmeDataDiskCatalogueSuffix",
}
_FACTS = {
    "gpu_model": "Gpu.Model",
    "gpu_driver": "GpuImageDriverId",
    "roce_cluster": "RoceCluster",
    "storage_roce_cluster": "SRoceCluster",
    "serial_number": "Sn",
    "cabinet": "CabinetName",
    "rack": "RackName",
    "tor_switch": "TorName",
    "charge_type": "ChargeType",
    "expires": "ServiceEndTime",
}
_DATA_DISK = {"file_system": "DataFileType", "mount_target": "DataDiskCatalogue", "suffix": "DataDiskCatalogueSuffix"}
_ROCE_CARD = {"name": "NetworkCardName", "type": "Type", "ip": "Ip", "switch": "SwName", "switch_port": "SwPort"}
FACTS = (*_FACTS, "gpu_count", "roce_interfaces")  # what the inventory gives of a node's machine
RUNNING, STOPPED, LOCKED, RELEASED = "Running", "Stopped", "Locked", "Recycle"
# The states that end by themselves. Any other lasts until someone acts.
CHANGING = (
    "Initializing",
    "Starting",
    "Stopping",
    "Rebooting",
    "Reinstalling",
    "ResetPassword",
    "Packing",
    "AttachingEbs",
    "StartHyperThreading",
    "StopHyperThreading",
)


def texts(raw: Document, paths: dict[str, str]) -> Values:
    return {name: text_at(raw, path) or None for name, path in paths.items()}


def matching(views: list[Values], options: Options, *names: str) -> list[Values]:
    """Replies are filtered again here, since the service may ignore a filter."""
    return [view for view in views if all(view[name] == options[name] for name in names if name in options)]


def host_view(raw: Document) -> Values:
    cards = as_documents(raw.get("NetworkInterfaceAttributeSet"))
    primary = [card for card in cards if text_at(card, "NetworkInterfaceType").lower() == "primary"]
    card, nvme = next(iter(primary or cards), {}), texts(raw, NVME)
    return {
        **texts(raw, _MACHINE | _FACTS),
        **texts(card, _NETWORK),
        "security_group_ids": [text_at(each, "SecurityGroupId") for each in as_documents(card.get("SecurityGroupSet"))],
        "nvme_disks": [nvme] if nvme["mount_target"] else [],
        "gpu_count": as_int(dig(raw, "Gpu.GpuCount")),  # `Gpu.Count` is the number of CUDA cores
        "roce_interfaces": [texts(each, _ROCE_CARD) for each in as_documents(raw.get("Roces"))],
        "data_disk": texts(raw, _DATA_DISK),
        "data_mount": text_at(raw, "DataDiskCatalogue") or None,
        "supports_containers": as_flag(raw.get("EnableContainer")),
        "delete_protection": raw.get("DeleteProtection") == "support",
    }


def hosts_by_id(api: KceApi, host_ids: Sequence[str], projects: Sequence[str] = ()) -> dict[str, Values]:
    found: dict[str, Values] = {}
    for batch in batched(list(host_ids), IDS_A_CALL):
        hosts = map(host_view, api.hosts({"HostId": batch}, projects))
        found |= {host["id"]: host for host in hosts if host["id"] in batch}
    return found


def age_of(api: KceApi, host: Values) -> float:
    """In seconds. If the time is Beijing's and not UTC, the machine only seems younger than it is."""
    try:
        created = calendar.timegm(time.strptime((host["created"] or "")[:19], "%Y-%m-%dT%H:%M:%S"))
    except ValueError:
        return 0
    return time.time() - (api.skew or 0) - created


def all_projects(api: KceApi) -> list[str]:
    reply = api.read(api.call("GetAccountAllProjectList", {}))
    return [text_at(each, "ProjectId") for each in as_documents(dig(reply, "ListProjectResult.ProjectList"))]


def machine_target(machine: str) -> Target:
    return Target("machine", machine, machine)


def machine_label(host: Values, node_name: str = "") -> str:
    """Its names and its address, for people."""
    return ", ".join(dict.fromkeys(filter(None, [host.get("name"), node_name, host.get("private_ip")])))


def called(name: str, machines: Mapping[str, Values]) -> list[str]:
    """Those that have it as their name, host name, serial number or address."""
    keys = ("name", "computer_name", "serial_number", "private_ip")
    return sorted(
        each for each, host in machines.items() if name.lower() in [(host[key] or "").lower() for key in keys]
    )
