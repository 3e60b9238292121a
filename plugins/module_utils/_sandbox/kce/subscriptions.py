"""The stand-in for trade: when a machine's subscription ends, and whether it renews."""

from __future__ import annotations

import time
import uuid

from ..world import Json, Rejected
from .cloud import Kingsoft
from .orders import bad
from .power import set_phase

ACTIVE, EXPIRED = 2, 4
LONGEST_PAGE = 100


def _status(host: Json) -> int:
    return EXPIRED if host["HostStatus"] in ("Locked", "Recycle") else ACTIVE


def _known(cloud: Kingsoft) -> dict[str, Json]:
    return cloud.hosts if cloud.world.settings.trade_knows_machines else {}


def query_instances(cloud: Kingsoft, request: Json) -> Json:
    """The reply is spelt as in the Java SDK. Go's has capitals, but Go reads JSON in either case."""
    known = _known(cloud)
    hosts = (known[each] for each in request.get("instanceIds") or known if each in known)
    entries = [
        {
            "instanceId": host["HostId"],
            "status": _status(host),
            "renewStrategy": int(host["HostId"] in cloud.renewals),
            "renewDuration": cloud.renewals.get(host["HostId"]),
        }
        for host in hosts
        if _status(host) == request.get("status", ACTIVE)
    ]
    page, size = request.get("page", 1), min(request.get("size", 10), LONGEST_PAGE)
    data = {"retResponse": entries[(page - 1) * size : page * size], "total": len(entries)}
    return {"RequestId": str(uuid.uuid4()), "data": data}


def set_renewal(cloud: Kingsoft, request: Json) -> Json:
    machines, strategy = request["InstanceIds"].split(","), request["RenewStrategy"]
    if strategy not in (0, 1) or (strategy and not request.get("RenewDuration")):
        raise bad("RenewStrategy must be 0, or 1 with a RenewDuration.")
    for machine in machines:
        host = _known(cloud).get(machine)
        if not host or host["ChargeType"] != "Monthly" or _status(host) != ACTIVE:
            raise Rejected(400, "Sandbox.NoSubscription", f"{machine} has no running subscription.")

    def apply() -> None:
        for machine in machines:
            renew(cloud, machine, request["RenewDuration"] if strategy else 0)

    cloud.world.operate(apply)
    return {"RequestId": str(uuid.uuid4()), "success": True}


def renew(cloud: Kingsoft, machine: str, months: int) -> None:
    if months:
        cloud.renewals[machine] = months
    else:
        cloud.renewals.pop(machine, None)


def end_in(cloud: Kingsoft, host: Json, days: int) -> None:
    end = time.gmtime(cloud.world.wall_time() + days * 86400)
    host.update(ChargeType="Monthly", ServiceEndTime=time.strftime("%Y-%m-%dT%H:%M:%SZ", end))
    if days <= 0:
        host["HostStatus"] = "Locked"
        set_phase(cloud, host, "Running", "Error")
    elif host["HostStatus"] == "Locked":
        host["HostStatus"] = "Running" if host["ClusterId"] else "Stopped"
        set_phase(cloud, host, "Error", "Running")
