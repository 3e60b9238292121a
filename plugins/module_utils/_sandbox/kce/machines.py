"""The stand-in for epc: the shapes of its requests, and the function that answers each."""

from __future__ import annotations

from typing import Any

from ..world import Json
from . import catalogue, health, power, purchases
from .cloud import Kingsoft


def _texts(names: str) -> Json:
    return dict.fromkeys(names.split(), "str")


_FILTERS = [{"Name": "str", "Value": ["str"]}]
_PAGE = {"MaxResults": "int", "NextToken": "str"}
_ONE_MACHINE = _texts("HostId ClientToken")
_PURCHASE = {
    **_texts("HostType GroupSubType AvailabilityZone ImageId GpuImageDriverId HostName ComputerName Description"),
    **_texts("SubnetId ExtensionSubnetId NetworkInterfaceMode BondAttribute RoceNetwork RoceCluster SRoceCluster"),
    **_texts("Raid RaidId SystemVolumeType SystemVolumeSize SystemFileType"),
    **_texts("DataFileType DataDiskCatalogue DataDiskCatalogueSuffix"),
    **_texts("NvmeDataFileType NvmeDataDiskCatalogue NvmeDataDiskCatalogueSuffix"),
    **_texts("StorageRoceNetworkCardName StorageRoceNetworkInterfaceMode"),
    **_texts("keyId KeyId Password ProjectId ChargeType ContainerAgent DeleteProtection ClientToken"),
    "SecurityGroupId": ["str"],
    "PurchaseTime": "int",
}
EPC_ACTIONS: dict[str, tuple[Any, Json]] = {
    "DescribeEpcs": (Kingsoft.describe_epcs, {"ProjectId": ["str"], "HostId": ["str"], "Filter": _FILTERS, **_PAGE}),
    "CreateEpc": (purchases.create_epc, _PURCHASE),
    "StartEpc": (power.start_epc, _ONE_MACHINE),
    "StopEpc": (power.stop_epc, _ONE_MACHINE),
    "ModifyEpc": (power.modify_epc, {**_ONE_MACHINE, **_texts("HostName DeleteProtection")}),
    "ModifySecurityGroup": (
        power.modify_security_groups,
        {**_texts("HostId NetworkInterfaceId"), "SecurityGroupId": ["str"]},
    ),
    "DeleteEpc": (power.delete_epc, _ONE_MACHINE),
    "DescribeEpcStocks": (catalogue.describe_stocks, {"Filter": _FILTERS}),
    "DescribeImages": (catalogue.describe_images, _PAGE),
    "DescribeGpuImageDriver": (catalogue.describe_drivers, {**_texts("ImageId HostType"), **_PAGE}),
    "DescribeXidDetails": (health.describe_xids, {**_texts("StartTime EndTime Name"), **_PAGE}),
    "DescribeRoceEvent": (health.describe_roce_events, _PAGE),
    "DescribeInspections": (health.describe_alarms, {"Filter": _FILTERS, **_PAGE}),
    "DescribePhysicalMonitor": (health.describe_sensors, _texts("HostId")),
    "CreateInspectHost": (health.start_burn_in, {**_texts("InspectType InspectName"), "HostId": ["str"]}),
    "DescribeInspectHostResults": (health.describe_burn_ins, {"InspectId": ["str"], **_PAGE}),
    "DescribePrice": (
        catalogue.describe_price,
        {**_texts("ChargeType HostType AvailabilityZone"), "PurchaseTime": "int", "Amount": "int"},
    ),
}
