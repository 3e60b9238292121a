"""Both stand-in clouds behind one door: a request goes in, faults strike, and bytes come out."""

from __future__ import annotations

import dataclasses
import json
import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from email.utils import formatdate
from typing import Any

from .ack import gateway as ack
from .ack.quotas import QUOTAS as ACK_QUOTAS
from .ack.state import Ack
from .ack.tampering import tamper_with_ack
from .ecs import gateway as ecs_gateway
from .ecs.state import Ecs
from .ecs.tampering import TARGETS as ECS_TARGETS
from .ecs.tampering import tamper_with_ecs
from .faults import Fault
from .kce import gateway as kingsoft_gateway
from .kce.cloud import Kingsoft
from .kce.tampering import TARGETS as KINGSOFT_TARGETS
from .kce.tampering import tamper_with_kingsoft
from .kubernetes import gateway as kubernetes
from .listings import Listings, can_strike
from .world import Json, Rejected, Request, World

ALIBABA = ("cs", "ecs", "vpc", "ess", "sts", "ram", "slb", "nlb", "alb")
SERVICES = (*ALIBABA, "kingsoft", "kubernetes")
CALLS_KEPT = 100_000


@dataclass
class Reply:
    status: int
    body: bytes
    date: str
    content_type: str = "application/json"
    delay: float = 0.0
    cut_short: bool = False


def _gateway(request: Request) -> Any:
    """The module that reads this service's requests and words its errors."""
    if request.service in ALIBABA:
        return ack
    return kubernetes if request.service == "kubernetes" else kingsoft_gateway


class Clouds:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self.world = World(clock)
        self.ack, self.kingsoft = Ack(self.world), Kingsoft(self.world)
        self.ecs = Ecs(self.world, self.ack)
        self.ack.in_stock = lambda name, zone: not {zone, "*"} & set(self.ecs.instance_type(name).sold_out_in)
        self.kubernetes = kubernetes.Kubernetes(self.ack, self.kingsoft)
        self.calls: deque[Request] = deque(maxlen=CALLS_KEPT)
        self._listings = Listings()
        self._lock = threading.Lock()

    def handle(self, request: Request) -> Reply | None:
        """None closes the connection without a reply."""
        with self._lock:
            world = self.world
            world.catch_up()
            _gateway(request).read(request)
            self.calls.append(request)
            possible = (fault for fault in world.faults if can_strike(fault.kind, request))
            world.fault = next((fault for fault in possible if fault.strikes(request.action, request.is_write)), None)
            try:
                return None if world.suffers("lost_request") else self._reply(request)
            finally:
                world.fault = None

    def _answer(self, request: Request) -> Any:
        if request.service == "cs":
            return ack.answer(self.ack, request)
        if request.service in ALIBABA:
            return ecs_gateway.answer(self.ecs, self.ack.account, self.ack.nonces, request)
        if request.service == "kubernetes":
            return kubernetes.answer(self.kubernetes, request)
        return kingsoft_gateway.answer(self.kingsoft, request)

    def _reply(self, request: Request) -> Reply | None:
        world, alibaba = self.world, request.service in ALIBABA
        try:
            if world.suffers("error_before"):
                raise Rejected(
                    503 if alibaba else 500, "ServiceUnavailable", "The service is not available.", gateway=True
                )
            try:
                status, document = 200, self._answer(request)
            except (KeyError, TypeError, ValueError, AttributeError) as error:
                raise Rejected(400, "Sandbox.Malformed", f"The sandbox could not read the request: {error!r}") from None
            request.status = status
            document = self._listings.serve(request.action, document, world.fault.kind if world.fault else None)
            if world.suffers("error_after"):
                raise Rejected(
                    500, "InternalError" if alibaba else "ServiceTimeout", "The service timed out.", gateway=True
                )
        except Rejected as error:
            error.gateway |= request.service in ecs_gateway.VERSIONS  # their errors all have the gateway's shape
            status, document = error.status, _gateway(request).error_body(error)
            request.status = request.status or status
        if world.suffers("lost_reply"):
            return None
        date, slow = formatdate(world.wall_time(), usegmt=True), world.suffers("slow_reply")
        if world.suffers("html"):
            return Reply(200, b"<html><body><h1>Please wait</h1></body></html>", date, "text/html")
        body = b"" if document is None else json.dumps(document).encode()
        return Reply(status, body, date, delay=slow.seconds if slow else 0, cut_short=bool(world.suffers("truncated")))

    def tamper(self, change: Json) -> None:
        if "quota" in change and "value" not in change:
            raise LookupError(f"The quota {change['quota']} needs a value.")
        if change.keys() & {"workload", "kce_workload"}:
            self.kubernetes.tamper(change)
        elif change.keys() & KINGSOFT_TARGETS:
            tamper_with_kingsoft(self.kingsoft, change)
        elif change.get("quota") in ACK_QUOTAS:
            self.ack.quotas[change["quota"]] = change["value"]
        elif change.keys() & ECS_TARGETS:
            tamper_with_ecs(self.ecs, change)
        else:
            tamper_with_ack(self.ack, change)

    def control(self, order: Json) -> Json:
        """Applies settings, faults and changes, and says what has happened so far. Raises LookupError."""
        with self._lock:
            world = self.world
            world.catch_up()
            settings = dataclasses.replace(world.settings, **order.get("settings", {}))
            faults = [Fault(**fault) for fault in order["faults"]] if "faults" in order else world.faults
            changed = bool(order.get("changes")) or (settings, faults) != (world.settings, world.faults)
            if not order.get("preview"):
                for change in order.get("changes", []):
                    self.tamper(change)
                world.settings, world.faults = settings, faults
            return {
                "changed": changed,
                "epc_hosts": self.kingsoft.joinable,
                "calls": len(self.calls),
                "writes": [call.action for call in self.calls if call.is_write],
            }
