"""The stand-in for epc: a machine's faults, the events and alarms that show them, and the burn-in test.

Kingsoft's SDKs give no words for the status of an alarm, a sensor or a test. Those here are made up.
"""

from __future__ import annotations

import calendar
import time
import uuid

from ..world import Json, Rejected
from .catalogue import filtered, page
from .cloud import Kingsoft
from .hardware import MachineFault
from .orders import bad

FAULTS = ("gpu_missing", "gpu_errors", "roce_flapping", "hardware_alarm")
REPAIR_SECONDS = 3 * 86400
_XIDS = {"gpu_missing": ("79", "GPU has fallen off the bus"), "gpu_errors": ("48", "Double bit ECC error")}
_TIMES = {"beijing": ("%Y-%m-%d %H:%M:%S", 8 * 3600), "utc": ("%Y-%m-%dT%H:%M:%SZ", 0)}
_ROCE_TRIGGERED, _ROCE_DONE = 0, 40


def set_faults(cloud: Kingsoft, machine: str, kinds: list[str]) -> None:
    """A repair takes days, so the events of a fault that ends become that much older."""
    present = cloud.faults_of(machine)
    for fault in (each for each in present if each.kind not in kinds):
        fault.repaired = True
        fault.began -= REPAIR_SECONDS
    new = (kind for kind in kinds if kind not in {fault.kind for fault in present})
    cloud.machine_faults += [MachineFault(machine, kind, cloud.world.wall_time()) for kind in new]


def _time(cloud: Kingsoft, fault: MachineFault) -> str:
    form, offset = _TIMES[cloud.world.settings.event_times]
    return time.strftime(form, time.gmtime(fault.began + offset))


def _seconds(cloud: Kingsoft, text: str) -> float:
    form, offset = _TIMES[cloud.world.settings.event_times]
    try:
        return calendar.timegm(time.strptime(text, form)) - offset
    except ValueError:
        raise bad(f"{text} is not a time of the form {form}.") from None


def describe_xids(cloud: Kingsoft, request: Json) -> Json:
    start = _seconds(cloud, request["StartTime"]) if "StartTime" in request else 0
    end = _seconds(cloud, request["EndTime"]) if "EndTime" in request else cloud.world.wall_time()
    events = [
        {
            "InstanceId": fault.machine,
            "EventName": "XidError",
            "EventTime": _time(cloud, fault),
            "Xid": _XIDS[fault.kind][0],
            "EventMsg": _XIDS[fault.kind][1],
        }
        for fault in cloud.machine_faults
        if fault.kind in _XIDS and start <= int(fault.began) <= end and request.get("Name", "XidError") == "XidError"
    ]
    return page(events, request, "XidDetailSet")


def describe_roce_events(cloud: Kingsoft, request: Json) -> Json:
    events = [
        {
            "EventId": f"event-{number}",
            "InstanceId": fault.machine,
            "EventName": "Link flapping",
            "EventTime": _time(cloud, fault),
            "EventStatus": _ROCE_DONE if fault.repaired else _ROCE_TRIGGERED,
            "RoceType": "calculate",
            "RoceInterfaceName": "eth2",
        }
        for number, fault in enumerate(cloud.machine_faults)
        if fault.kind == "roce_flapping"
    ]
    return page(events, request, "RoceEventResponseSet")


def describe_alarms(cloud: Kingsoft, request: Json) -> Json:
    alarms = [
        {
            "HostId": fault.machine,
            "Status": "Recovered" if fault.repaired else "Alarm",
            "AlarmType": "内存",
            "AlarmDescription": "DIMM A3 has uncorrectable errors",
            "CreateTime": _time(cloud, fault),
        }
        for fault in cloud.machine_faults
        if fault.kind == "hardware_alarm"
    ]
    return page(filtered(alarms, request, {"host-id": lambda alarm: alarm["HostId"]}), request, "InspectionSet")


def _require(cloud: Kingsoft, machine: str) -> Json:
    if machine not in cloud.hosts:
        raise Rejected(400, "Sandbox.NoSuchHost", f"Machine {machine} was not found.")
    return cloud.hosts[machine]


def describe_sensors(cloud: Kingsoft, request: Json) -> Json:
    machine = _require(cloud, request["HostId"])["HostId"]
    items = {
        "CPUInfo": "CPU 0",
        "MemoryInfo": "DIMM A3",
        "DiskInfo": "Disk 0",
        "FanInfo": "Fan 1",
        "PowerInfo": "PSU 1",
    }
    failed = "MemoryInfo" if any(fault.kind == "hardware_alarm" for fault in cloud.faults_of(machine)) else ""
    sensors = {part: [{"Item": item, "Status": "Critical" if part == failed else "OK"}] for part, item in items.items()}
    return {"RequestId": str(uuid.uuid4()), **sensors}


def start_burn_in(cloud: Kingsoft, request: Json) -> Json:
    if request.get("InspectType") not in ("nccl", "xid") or not request.get("HostId"):
        raise bad("InspectType must be nccl or xid, and HostId is required.")
    machines = request["HostId"]
    if any(_require(cloud, machine)["HostStatus"] != "Running" for machine in machines):
        raise Rejected(400, "Sandbox.WrongState", "A machine must be running to be tested.")
    test = {
        "InspectId": str(uuid.uuid4()),
        "InspectName": request.get("InspectName", ""),
        "CreateTime": cloud.world.timestamp(),
        "SuccessCount": 0,
        "FailCount": 0,
        "InspectResultDetailSet": [{"HostId": machine} for machine in machines],
    }

    def end() -> None:
        failures = sum(bool(cloud.faults_of(machine)) for machine in machines)
        test.update(SuccessCount=len(machines) - failures, FailCount=failures)

    cloud.world.operate(lambda: cloud.burn_ins.append(test), end)
    return {"RequestId": str(uuid.uuid4()), "InspectId": test["InspectId"], "Return": True}


def describe_burn_ins(cloud: Kingsoft, request: Json) -> Json:
    ids = request.get("InspectId")
    return page([test for test in cloud.burn_ins if not ids or test["InspectId"] in ids], request, "InspectResultSet")
