"""What is wrong with machines. Each listing is the whole account's, so the calls do not grow with the machines."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta

from ..._core.documents import Document, as_documents, as_int, text_at
from ..._core.errors import CloudError, Failure
from ..._core.schema.fields import Values
from ..._core.words import counted, listed, one_line
from ..._kube.api import KubeApi
from ..._kube.gpus import GPU, missing_gpus
from ..client.api import KceApi, reason_of
from .model import LOCKED
from .subscriptions import is_subscribed, renewals
from .times import BEIJING, moment, now

NOTICE = timedelta(days=30)  # of a subscription's end
RECENT = timedelta(hours=24)  # an Xid is an event that nobody clears, so it counts for this long
FRESH = timedelta(days=7)  # and an alarm whose status we do not know
FELL_OFF_THE_BUS = 79
# A program's own faults, which NVIDIA's device plug-in does not hold against a GPU either.
CAUSED_BY_PROGRAMS = (13, 31, 43, 45, 68, 109)
ROCE_OPEN, ROCE_CLOSED = (0, 10, 20, 30, 32), (31, 40)  # EventStatus, as the Java SDK explains it
# The SDKs give no words for the status of an alarm or a sensor.
WELL = {"ok", "normal", "recovered", "resolved", "cleared", "closed", "正常", "恢复", "已恢复", "已解决", "已关闭"}
UNWELL = {
    "alarm",
    "active",
    "abnormal",
    "critical",
    "warning",
    "error",
    "failed",
    "告警",
    "告警中",
    "异常",
    "故障",
    "未恢复",
}
SENSORS = ("CPUInfo", "MemoryInfo", "DiskInfo", "FanInfo", "PowerInfo")
UNKNOWN = "not_checked"
OF_PAYMENT = ("expires_soon", "machine_locked")  # the other problems are faults of the hardware
MOST_DETAILS = 10


@dataclass(frozen=True)
class Problem:
    machine: str
    kind: str  # or UNKNOWN, and then the detail says why
    detail: str


@dataclass(frozen=True)
class Gap:
    """What could not be judged of some machines."""

    part: str
    reason: str
    machines: list[str]


@dataclass(frozen=True)
class Health:
    problems: list[Problem]  # one for each machine and kind
    gaps: list[Gap]


@dataclass(frozen=True)
class Examination:
    api: KceApi
    machines: Mapping[str, Values]
    nodes: Collection[str] = ()  # those of them that are nodes
    kube: KubeApi | None = None

    def result(self, *, sensors: bool = False) -> Health:
        """A part that cannot be read leaves a gap, and stops no other."""
        parts: dict[str, Callable[[], Iterator[Problem]]] = {
            "subscriptions": self._subscriptions,
            "GPU counts": self._gpu_counts,
            "GPU errors": self._gpu_errors,
            "RoCE links": self._roce_links,
            "hardware alarms": self._alarms,
            **({"sensors": self._sensors} if sensors else {}),
        }
        details: dict[tuple[str, str], list[str]] = {}
        gaps = []
        for part, find in parts.items() if self.machines else ():
            found: list[Problem] = []
            try:
                found.extend(find())
            except Failure as failure:
                gaps.append(Gap(part, one_line(reason_of(failure)), list(self.machines)))
            unjudged: dict[str, list[str]] = {}
            for each in dict.fromkeys(found):
                if each.kind == UNKNOWN:
                    unjudged.setdefault(one_line(each.detail), []).append(each.machine)
                else:
                    details.setdefault((each.machine, each.kind), []).append(one_line(each.detail))
            gaps += [Gap(part, reason, machines) for reason, machines in unjudged.items()]
        return Health([Problem(*key, listed(each, MOST_DETAILS)) for key, each in details.items()], gaps)

    def _subscriptions(self) -> Iterator[Problem]:
        ending, soon = {}, now(self.api) + NOTICE
        for key, machine in self.machines.items():
            end, release = moment(machine["expires"]), moment(machine["auto_release"])
            if machine["status"] == LOCKED:
                yield Problem(key, "machine_locked", "is locked" + (f", and was paid until {end:%F}" if end else ""))
            elif release and now(self.api) <= release <= soon:
                yield Problem(key, "expires_soon", f"is set to be released on {release:%F}")
            elif machine["charge_type"] == "Trial" and end and end <= soon:
                yield Problem(key, "expires_soon", f"is on a trial that ends on {end:%F}")
            elif not machine["charge_type"] or (is_subscribed(machine) and end is None):
                yield Problem(key, UNKNOWN, "epc does not say until when the machine is paid")
            elif is_subscribed(machine) and end and end <= soon:
                ending[key] = f"{end:%F}"
        try:
            live, reason = renewals(self.api, list(ending)), "trade does not list it"
        except Failure as failure:
            live, reason = {}, reason_of(failure)
        for key, day in ending.items():
            if key not in live:
                yield Problem(key, UNKNOWN, f"the subscription ends on {day}, and may not renew: {reason}")
            elif not live[key]["auto_renew"]:
                yield Problem(key, "expires_soon", f"is paid until {day}, and will not renew")

    def _gpu_counts(self) -> Iterator[Problem]:
        expected = {key: each["gpu_count"] for key, each in self.machines.items() if key in self.nodes}
        missing = missing_gpus(self.kube, expected) if self.kube else {}
        for key in (key for key, count in expected.items() if count):
            if key in missing:
                yield Problem(key, "gpu_missing", missing[key])
            elif not self.kube:
                yield Problem(key, UNKNOWN, "no kubeconfig is given")
            elif not self._offers_all_gpus(key):
                yield Problem(key, UNKNOWN, f"the node is down, or does not offer whole GPUs as {GPU}")

    def _offers_all_gpus(self, machine: str) -> bool:
        try:
            nodes = self.kube.by_machine().get(machine, ()) if self.kube else ()
        except Failure:
            return False
        fitted = self.machines[machine]["gpu_count"]
        return bool(fitted) and any((as_int(n.allocatable.get(GPU)) or 0) >= fitted for n in nodes if not n.down)

    def _gpu_errors(self) -> Iterator[Problem]:
        for name in ("Xid", "SXid"):  # of GPUs, and of the switches between them
            counts: Counter[tuple[str, int]] = Counter()
            messages = {}
            for machine, event in self._ours(self._xid_events(f"{name}Error"), "InstanceId"):
                code, at = as_int(event.get("Xid")), moment(text_at(event, "EventTime"))
                if at and at < now(self.api) - RECENT:
                    continue
                if code is None or at is None:
                    yield Problem(machine, UNKNOWN, f"epc lists an {name} whose number or time cannot be read")
                elif name == "SXid" or code not in CAUSED_BY_PROGRAMS:
                    counts[machine, code] += 1
                    messages[machine, code] = text_at(event, "EventMsg")[:200] or "no message"
            for (machine, code), count in counts.items():
                detail = f"had {counted(count, 'event')} of {name} {code} within a day ({messages[machine, code]})"
                if (name, code) != ("Xid", FELL_OFF_THE_BUS):
                    yield Problem(machine, "gpu_errors", detail)
                elif not self._offers_all_gpus(machine):
                    yield Problem(machine, "gpu_missing", detail)

    def _xid_events(self, name: str) -> list[Document]:
        """The form and the zone of the times are not documented. So the span is wide, and left out if it is refused."""
        end = (now(self.api) + timedelta(hours=1)).astimezone(BEIJING)
        span = {"StartTime": _hour(end - 2 * RECENT), "EndTime": _hour(end)}
        try:
            return self.api.epc_listing("DescribeXidDetails", {"Name": name, **span}, "GPU errors")
        except CloudError as error:
            if error.status != 400:
                raise
        return self.api.epc_listing("DescribeXidDetails", {"Name": name}, "GPU errors")

    def _roce_links(self) -> Iterator[Problem]:
        for machine, event in self._ours(self.api.epc_listing("DescribeRoceEvent", {}, "RoCE events"), "InstanceId"):
            status, card = as_int(event.get("EventStatus")), text_at(event, "RoceInterfaceName") or "a card"
            what = f"RoCE event on {card} ({text_at(event, 'EventName') or text_at(event, 'EventDesc')})"
            if status in ROCE_OPEN:
                yield Problem(machine, "roce_flapping", f"has an open {what}")
            elif status not in ROCE_CLOSED:
                yield Problem(machine, UNKNOWN, f"a {what} has the unknown status {text_at(event, 'EventStatus')!r}")

    def _alarms(self) -> Iterator[Problem]:
        for machine, alarm in self._ours(self.api.epc_listing("DescribeInspections", {}, "alarms"), "HostId"):
            what = ": ".join(filter(None, (text_at(alarm, "AlarmType"), text_at(alarm, "AlarmDescription")[:200])))
            # It was raised, and is not known to be cleared. An old one may be history, which nobody could mend.
            raised = moment(text_at(alarm, "CreateTime"))
            fresh = raised is None or raised > now(self.api) - FRESH
            yield from _judged(machine, f"an alarm ({what})", text_at(alarm, "Status"), suspect=fresh)

    def _sensors(self) -> Iterator[Problem]:
        for machine in self.machines:
            try:
                reply = self.api.read(self.api.call("DescribePhysicalMonitor", {"HostId": machine}))
            except CloudError as error:
                if error.denied:
                    raise
                yield Problem(machine, UNKNOWN, str(error))
                continue
            sensors = [sensor for part in SENSORS for sensor in as_documents(reply.get(part))]
            if not sensors:
                yield Problem(machine, UNKNOWN, "epc lists no sensors")
            for sensor in sensors:
                yield from _judged(machine, f"a sensor ({text_at(sensor, 'Item')})", text_at(sensor, "Status"))

    def _ours(self, entries: list[Document], field: str) -> Iterator[tuple[str, Document]]:
        """Raises at the end if an entry names no machine, since it may be about any."""
        yield from ((text_at(each, field), each) for each in entries if text_at(each, field) in self.machines)
        if not all(text_at(each, field) for each in entries):
            raise Failure(f"epc lists entries without {field}")


def _hour(time: datetime) -> str:
    return f"{time:%F %H}:00:00"


def _judged(machine: str, what: str, status: str, *, suspect: bool = False) -> Iterator[Problem]:
    word = status.strip().lower()
    if word in UNWELL or (suspect and word not in WELL):
        yield Problem(machine, "hardware_alarm", f"has {what} in the state {status or '(none)'}")
    elif word not in WELL:
        yield Problem(machine, UNKNOWN, f"{what} has the unknown status {status!r}")
