"""What the stand-in clouds share: time, settings, the log of calls, and the fault that the present call suffers."""

from __future__ import annotations

import heapq
import itertools
import secrets
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from .ack.settings import AckSettings
from .ecs.settings import EcsSettings
from .faults import Fault
from .kce.settings import KceSettings
from .setting import setting

Json = dict[str, Any]


class Rejected(Exception):
    """An error reply. A code that starts with `Sandbox.` stands where the real one is not known."""

    def __init__(self, status: int, code: str, message: str, *, gateway: bool = False, **fields: Any) -> None:
        super().__init__(message)
        self.status, self.code, self.gateway = status, code, gateway
        self.fields = fields  # what else the reply holds


@dataclass
class Settings(AckSettings, EcsSettings, KceSettings):
    operation_seconds: float = setting(0.2, "How long an operation takes.")
    latency: float = setting(0.0, "Seconds that are added to each call. Calls wait side by side.")
    clock_skew: int = setting(0, "Seconds that the clouds' clock is ahead.")


@dataclass
class Request:
    service: str
    method: str
    path: str
    query: dict[str, str]
    headers: dict[str, str]
    raw: bytes
    action: str = ""
    body: Any = None
    status: int = 0  # 200 if it was applied, whatever became of the reply

    @property
    def is_write(self) -> bool:
        return not self.action.startswith(("Describe", "List", "Get", "Query", "Check", "RunClusterCheck"))


@dataclass
class Account:
    access_key: str = field(default_factory=lambda: f"SANDBOX{secrets.token_hex(8).upper()}")
    secret_key: str = field(default_factory=lambda: secrets.token_hex(16))
    id: str = field(default_factory=lambda: str(10**15 + secrets.randbelow(10**15)))


@dataclass
class World:
    """Nothing runs in the background: what is due happens when the next call arrives."""

    clock: Callable[[], float] = time.monotonic
    settings: Settings = field(default_factory=Settings)
    faults: list[Fault] = field(default_factory=list)
    fault: Fault | None = None
    kubernetes_url: str = "http://127.0.0.1:1"  # where the server has put the stand-in for Kubernetes
    expired_tokens: set[str] = field(default_factory=set)
    # Hears of each machine that is stopped, wiped, removed or released, and of each node that leaves undrained.
    lose: Callable[[str, str], object] = lambda _how, _machine: None
    _events: list[tuple[float, int, Callable[[], object]]] = field(default_factory=list)
    _serial: itertools.count[int] = field(default_factory=lambda: itertools.count(1))
    _now: float | None = None

    def serial(self) -> int:
        return next(self._serial)

    def wall_time(self) -> float:
        return (
            time.time()
            + self.settings.clock_skew
            + (self.fault.seconds if self.fault and self.fault.kind == "skewed_clock" else 0)
        )

    def timestamp(self) -> str:
        return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(self.wall_time()))

    def later(self, seconds: float, event: Callable[[], object]) -> None:
        now = self.clock() if self._now is None else self._now
        heapq.heappush(self._events, (now + seconds, self.serial(), event))

    def catch_up(self) -> None:
        while self._events and self._events[0][0] <= self.clock():
            self._now, _serial, event = heapq.heappop(self._events)
            event()
        self._now = None

    def suffers(self, kind: str) -> Fault | None:
        return self.fault if self.fault and self.fault.kind == kind else None

    def operate(self, begin: Callable[[], object], end: Callable[[], object] = lambda: None) -> None:
        """An accepted write takes effect in two steps: now, late, or never."""
        if self.suffers("dropped"):
            return
        late = self.suffers("late")
        if late:
            self.later(late.seconds, begin)
        else:
            begin()
        self.later((late.seconds if late else 0) + self.settings.operation_seconds, end)
