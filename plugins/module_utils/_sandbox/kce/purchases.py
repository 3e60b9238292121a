"""The stand-in for epc: buying one machine with CreateEpc."""

from __future__ import annotations

import re
import uuid

from ..world import Json, Rejected
from .catalogue import in_stock
from .cloud import PROJECTS, Kingsoft, set_security_groups

TOKEN_SECONDS = 600
# What Kingsoft's Terraform provider requires, or always sends.
_REQUIRED = (
    "HostType",
    "AvailabilityZone",
    "ImageId",
    "SubnetId",
    "SecurityGroupId",
    "Raid",
    "NetworkInterfaceMode",
    "ChargeType",
)
_WORDS = {
    "Raid": ("Jbod", "Raid0", "Raid1", "Raid5", "Raid10", "Raid50", "SRaid0"),
    "NetworkInterfaceMode": ("bond4", "single", "dual"),
    "BondAttribute": ("bond0", "bond1"),
    "ChargeType": ("Monthly", "Daily", "Trial"),
    "ContainerAgent": ("supported", "unsupported"),
    "RoceNetwork": ("Open", "Close"),
    "DataFileType": ("EXT4", "XFS"),
    "DataDiskCatalogue": ("/DATA/disk", "/data"),
    "DataDiskCatalogueSuffix": ("NoSuffix", "NaturalNumber", "NaturalNumberFromZero"),
    "NvmeDataFileType": ("EXT4", "XFS"),
    "NvmeDataDiskCatalogueSuffix": ("NoSuffix", "NaturalNumber", "NaturalNumberFromZero"),
    "DeleteProtection": ("unsupport", "support"),
}
_REPORTED = (
    *(name for name in _WORDS if name != "RoceNetwork"),
    "GpuImageDriverId",
    "NvmeDataDiskCatalogue",
    "ProjectId",
    "RoceCluster",
    "SRoceCluster",
)


def _check(request: Json) -> None:
    needed = list(_REQUIRED)
    if request.get("ChargeType") == "Monthly":
        needed.append("PurchaseTime")
    if request.get("NetworkInterfaceMode") == "dual":
        needed.append("ExtensionSubnetId")
    if missing := [name for name in needed if not request.get(name)]:
        raise Rejected(400, "MissingParameter", f"CreateEpc needs {', '.join(missing)}.")
    if not re.fullmatch(r"[ -~]{0,64}", request.get("ClientToken", "")):
        raise Rejected(400, "InvalidParameterValue", "ClientToken must be at most 64 ASCII characters.")
    for name, words in _WORDS.items():
        if request.get(name, words[0]) not in words:
            raise Rejected(400, "InvalidParameterValue", f"{name} must be one of: {', '.join(words)}.")


def _reply(host: Json) -> Json:
    shown = ("HostId", "HostName", "HostStatus", "CreateTime")
    return {"RequestId": str(uuid.uuid4()), "Host": {name: host[name] for name in shown}}


def _repeated(cloud: Kingsoft, request: Json) -> Json | None:
    """The machine that the request's token has bought. The SDK says only that the same token is idempotent."""
    treatment = cloud.world.settings.client_tokens
    if treatment == "ignored" or request.get("ClientToken") not in cloud.tokens:
        return None
    bought_at, host = cloud.tokens[request["ClientToken"]]
    if treatment == "forgotten" and cloud.world.clock() - bought_at > TOKEN_SECONDS:
        return None
    return host | {"HostStatus": "Initializing"} if treatment == "replayed" else host


def create_epc(cloud: Kingsoft, request: Json) -> Json:
    _check(request)
    world = cloud.world
    if earlier := _repeated(cloud, request):
        return _reply(earlier)
    if not in_stock(cloud, request["HostType"], request["AvailabilityZone"]):
        raise Rejected(400, "Sandbox.NoStock", f"No {request['HostType']} is left in {request['AvailabilityZone']}.")
    if request.get("ProjectId", "0") not in PROJECTS:
        raise Rejected(400, "Sandbox.NoSuchProject", f"Project {request['ProjectId']} was not found.")
    machine = {
        "InstanceType": request["HostType"],
        "AvailabilityZone": request["AvailabilityZone"],
        "ImageID": request["ImageId"],
        "SubnetID": request["SubnetId"],
        "ChargeType": "monthly" if request["ChargeType"] == "Monthly" else "dailysettlement",
        "PurchaseTime": request.get("PurchaseTime", 0),
        "LoginSetting": {"SSHKeyId": request.get(world.settings.key_id_spelling, "")},
    }
    host = cloud.new_host(request.get("HostName", "ksc_epc"), machine)
    host.update({name: request[name] for name in _REPORTED if name in request})
    set_security_groups(host, request["SecurityGroupId"])
    if request.get("RoceNetwork") == "Open":
        serial = world.serial()
        host["Roces"] = [{"Type": "calculate", "Ip": f"100.64.{serial >> 8 & 255}.{serial & 255}"}]
    if not world.suffers("dropped"):  # it is paid for from now on, however late it shows
        cloud.bought.append(host["HostId"])
        if request.get("ClientToken"):
            cloud.tokens[request["ClientToken"]] = world.clock(), host
    outcome = "InstallFailed" if world.suffers("task_failed") else "Running"
    world.operate(lambda: cloud.hosts.update({host["HostId"]: host}), lambda: host.update(HostStatus=outcome))
    return _reply(host)
