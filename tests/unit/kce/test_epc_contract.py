"""Kingsoft's SDK as the judge of our epc requests and of the sandbox's epc."""

import pytest
from ksyun.client.epc.v20151101 import models
from ksyun.common.exception.ksyun_sdk_exception import KsyunSDKException

from support.collection import internal
from support.sdks import Kingsoft

ACTIONS = internal("_sandbox.kce.machines").EPC_ACTIONS
COMMON = internal("_sandbox.kce.gateway").COMMON


@pytest.mark.parametrize("action", ACTIONS)
def test_the_sandbox_takes_only_fields_that_the_sdk_has(action):
    terraforms = {"KeyId"} if action == "CreateEpc" else set()  # the SDKs spell it keyId
    assert ACTIONS[action][1].keys() - terraforms <= vars(getattr(models, f"{action}Request")()).keys()


def test_kingsofts_client_drives_a_machines_life(new_rig):
    rig, sdk = new_rig(), Kingsoft()

    def status():
        rig.wait()
        return [host["HostStatus"] for host in sdk.call("DescribeEpcs", HostId=[machine])["HostSet"]]

    stock = sdk.call("DescribeEpcStocks", Filter=[{"Name": "host-type", "Value": ["GPU-I"]}])["EpcStockSet"][0]
    order = {name: stock[name] for name in ("HostType", "AvailabilityZone")} | {"ChargeType": "Daily"}
    order |= {"ImageId": sdk.call("DescribeImages")["ImageSet"][0]["ImageId"], "SubnetId": "subnet-1", "Raid": "Raid1"}
    with pytest.raises(KsyunSDKException, match="MissingParameter"):
        sdk.call("CreateEpc", **order)
    machine = sdk.call("CreateEpc", **order, SecurityGroupId=["sg-1"], NetworkInterfaceMode="bond4")["Host"]["HostId"]
    assert status() == ["Running"]
    sdk.call("ModifyEpc", HostId=machine, HostName="kept")
    assert rig.kingsoft.hosts[machine]["HostName"] == "kept"
    for action, after in (("StopEpc", ["Stopped"]), ("StartEpc", ["Running"]), ("DeleteEpc", [])):
        assert sdk.call(action, HostId=machine)["Return"] is True
        assert status() == after


def test_our_requests_are_what_the_sdk_sends(new_rig):
    rig, sdk = new_rig(), Kingsoft()
    ours, theirs = rig.kingsoft.joinable[:2]
    for state, action in (("started", "StartEpc"), ("stopped", "StopEpc"), ("absent", "DeleteEpc")):
        sent = rig.changed("kce_epc_host", instance_ids=[ours], state=state, force=True).sent(action)
        sdk.call(action, HostId=theirs)
        assert own_fields(sent) | {"HostId": theirs} == own_fields(rig.clouds.calls[-1])
        rig.wait()

    found = rig.ok("kce_epc_catalog_info", instance_type="GPU-I", availability_zone="cn-beijing-6a", image_id="img-1")
    requests = {
        "DescribeEpcStocks": {},
        "DescribeImages": {"MaxResults": 200},
        "DescribeGpuImageDriver": {"MaxResults": 200, "HostType": "GPU-I", "ImageId": "img-1"},
        "DescribePrice": {"HostType": "GPU-I", "AvailabilityZone": "cn-beijing-6a", "ChargeType": "Monthly"}
        | {"PurchaseTime": 1, "Amount": 1},
    }
    for action, request in requests.items():
        sdk.call(action, **request)
        assert own_fields(found.sent(action)) == own_fields(rig.clouds.calls[-1])


def test_our_requests_to_trade_and_for_health_are_what_the_sdk_sends(new_rig):
    rig, sdk = new_rig(), Kingsoft()
    machine = rig.kingsoft.joinable[0]
    rig.tamper(epc_host=machine, expires_in_days=3)
    found = rig.ok("kce_epc_health_info", instance_ids=[machine], sensors=True)
    renewed = rig.changed("kce_epc_host", instance_ids=[machine], auto_renew=True, delete_protection=True)
    requests = [
        (found, "QueryInstances", {"instanceIds": [machine], "page": 1, "size": 50}),
        (found, "DescribeRoceEvent", {"MaxResults": 200}),
        (found, "DescribeInspections", {"MaxResults": 200}),
        (found, "DescribePhysicalMonitor", {"HostId": machine}),
        (renewed, "SetRenewal", {"InstanceIds": machine, "RenewStrategy": 1, "RenewDuration": 1}),
        (renewed, "ModifyEpc", {"HostId": machine, "DeleteProtection": "support"}),
    ]
    for result, action, request in requests:
        sdk.call(action, **request)
        ours, theirs = result.sent(action), rig.clouds.calls[-1]
        # The Python SDK capitalises the names that it declares in lower case. We send them as Go's does.
        assert in_lower_case(ours) == in_lower_case(theirs)
        assert ours.headers["content-type"] in theirs.headers["content-type"]


def in_lower_case(call):
    return {name.lower(): value for name, value in (call.query | own_fields(call)).items()}


def own_fields(call):
    return {name: value for name, value in call.body.items() if name not in COMMON or name in ("Action", "Version")}
