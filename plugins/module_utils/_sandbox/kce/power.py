"""The stand-in for epc: powering machines on and off, changing and releasing them."""

from __future__ import annotations

import uuid
from functools import partial

from ..world import Json, Rejected
from .cloud import Kingsoft, set_security_groups
from .orders import bad

_AT_REST = ("Running", "Stopped", "InstallFailed", "ReinstallFailed", "NoNetwork", "Locked")
MOST_SECURITY_GROUPS = 5
NODE_MONITOR_GRACE_PERIOD = 50  # seconds for which Kubernetes goes on showing a silent node as Ready


def _host(cloud: Kingsoft, request: Json, *states: str) -> Json:
    """What epc answers in a state that does not suit is unknown, so the sandbox assumes that it refuses."""
    host = cloud.hosts.get(request.get("HostId", ""))
    if host is None:
        raise Rejected(400, "Sandbox.NoSuchHost", f"Machine {request.get('HostId')} was not found.")
    if host["HostStatus"] not in states or cloud.world.suffers("busy"):
        raise Rejected(400, "Sandbox.WrongState", f"Machine {host['HostId']} is {host['HostStatus']}.")
    return host


def _accepted() -> Json:
    return {"RequestId": str(uuid.uuid4()), "Return": True}


def set_phase(cloud: Kingsoft, host: Json, old: str, new: str) -> None:
    for node in cloud.nodes.values():
        if node["InstanceId"] == host["HostId"] and node["Status"]["Phase"] == old:
            node["Status"] = {"Phase": new, "Message": ""}


def _kubelets(cloud: Kingsoft, host: Json) -> list[Json]:
    nodes = [key for key, node in cloud.nodes.items() if node["InstanceId"] == host["HostId"]]
    return [cloud.kubelets.setdefault(key, {"boots": 0, "silent": False, "missed": False}) for key in nodes]


def stop_epc(cloud: Kingsoft, request: Json) -> Json:
    host, world = _host(cloud, request, "Running"), cloud.world

    def miss(kubelet: Json, boots: int) -> None:
        if kubelet["boots"] == boots and any(each is kubelet for each in _kubelets(cloud, host)):
            kubelet["missed"] = True
            set_phase(cloud, host, "Running", "Error")

    def end() -> None:
        host["HostStatus"] = "Stopped"
        if host["ClusterId"]:
            world.lose("stopped", host["HostId"])
        for kubelet in _kubelets(cloud, host):
            kubelet["silent"] = True
            world.later(NODE_MONITOR_GRACE_PERIOD, partial(miss, kubelet, kubelet["boots"]))
        if world.settings.phase_follows_power:
            set_phase(cloud, host, "Running", "Error")

    world.operate(partial(host.update, HostStatus="Stopping"), end)
    return _accepted()


def start_epc(cloud: Kingsoft, request: Json) -> Json:
    host, world = _host(cloud, request, "Stopped"), cloud.world
    node_recovers = not world.suffers("task_failed")

    def boot() -> None:
        for kubelet in _kubelets(cloud, host):
            kubelet.update(boots=kubelet["boots"] + 1, silent=False, missed=False)
        set_phase(cloud, host, "Error", "Running")

    def end() -> None:
        host["HostStatus"] = "Running"
        if node_recovers:
            world.later(world.settings.operation_seconds, boot)

    world.operate(partial(host.update, HostStatus="Starting"), end)
    return _accepted()


def modify_epc(cloud: Kingsoft, request: Json) -> Json:
    host = _host(cloud, request, *_AT_REST)
    if request.get("DeleteProtection", "support") not in ("support", "unsupport"):
        raise bad("DeleteProtection must be support or unsupport.")
    changes = {name: request[name] for name in ("HostName", "DeleteProtection") if name in request}
    cloud.world.operate(partial(host.update, changes))
    return _accepted()


def modify_security_groups(cloud: Kingsoft, request: Json) -> Json:
    host, groups = _host(cloud, request, *_AT_REST), request.get("SecurityGroupId", [])
    if request.get("NetworkInterfaceId") != host["NetworkInterfaceAttributeSet"][0]["NetworkInterfaceId"]:
        raise bad("NetworkInterfaceId must be a network card of the machine.")
    if not 1 <= len(groups) <= MOST_SECURITY_GROUPS:
        raise bad(f"A machine has from 1 to {MOST_SECURITY_GROUPS} security groups.")
    cloud.world.operate(partial(set_security_groups, host, groups))
    return _accepted()


def delete_epc(cloud: Kingsoft, request: Json) -> Json:
    """Nothing says that epc spares a machine that is a node, so the sandbox does not."""
    host = _host(cloud, request, *_AT_REST)
    if host.get("DeleteProtection") == "support":
        raise Rejected(400, "Sandbox.Protected", f"Machine {host['HostId']} has deletion protection.")

    def end() -> None:
        if host["HostId"] not in cloud.given_back:
            cloud.release_host(host)
            set_phase(cloud, host, "Running", "Error")

    cloud.world.operate(lambda: None, end)
    return _accepted()
