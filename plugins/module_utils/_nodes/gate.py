"""What must hold before a roll takes the next node, on both clouds.

The new nodes are Ready, offer their GPUs, and have stayed so for `soak`. The owners of the evicted pods have their
replicas back. The health URLs answer.
"""

from __future__ import annotations

import hashlib
import json
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import cached_property

from .._core.engine.jobs import NEXT_OPERATION, InProgress, Job
from .._core.engine.plan import Target
from .._core.engine.run import Run
from .._core.errors import Denied, Failure
from .._core.schema.fields import Options
from .._core.words import listed
from .._kube.api import KubeApi
from .._kube.gpus import missing_gpus
from .._kube.nodes import nodes_of
from .._kube.owners import ANNOTATION, Owners
from .health import Member
from .urls import fault_of

NODE_SECONDS, OWNER_SECONDS = 600, 900
URL_SECONDS, FIRST_URL_SECONDS = 300, 30  # before the first node, nothing of ours is still starting
MOST_FLAPS = 2
_SOAKING = "soaking"
_WAY_ON = "Mend that and rerun, or put the old values back to roll back."

Look = Callable[[], Sequence[Member]]


class Gate:
    """For one set of nodes, in one run. It times its own waits, and fails with the cause.

    `goal` is whatever changes with the declaration. With `undoing`, the roll takes back an earlier one, and so does
    not wait for a URL that the earlier one broke.
    """

    def __init__(
        self,
        run: Run,
        options: Options,
        subject: Target,
        rollout: Options,
        connect: Callable[[], KubeApi | None],
        goal: object = "",
        undoing: bool = False,
        way_on: str = _WAY_ON,
    ) -> None:
        self._run, self._options, self._subject, self._connect = run, options, subject, connect
        self._soak: int = rollout.get("soak", 0)
        self._urls: list[str] = rollout.get("health_urls", [])
        self._roll = hashlib.sha256(json.dumps([str(subject), goal], sort_keys=True).encode()).hexdigest()[:12]
        self._undoing, self._begun, self._way_on = undoing, False, way_on
        self._healthy_since: dict[str, tuple[float, str]] = {}  # by node, with when Kubernetes last saw it change
        self._flaps: Counter[str] = Counter()
        self._failing_since: dict[str, float] = {}
        self._url_faults: tuple[int, dict[str, str]] | None = None  # and the round in which they were asked
        self._broken_before: set[str] | None = None
        self.not_checked: list[str] = []

    def judged(self, members: Sequence[Member], new: Collection[str]) -> list[Member]:
        """The members, with those of the `new` that are not to be counted on yet as down and arriving."""
        up = [member for member in members if member.id in new and not member.down]
        faults = self._faults_in_kubernetes(members, up) if up else {}
        judged = []
        for member in members:
            if member.id not in new:
                judged.append(member)
                continue
            fault = faults.get(member.id, "")
            if self._lasts(member.id, fault, NODE_SECONDS):
                raise self._failure(f"the new node {member} is still {fault} after {NODE_SECONDS} s")
            soaking = self._is_soaking(member, healthy=not (member.down or fault))
            down = fault or (_SOAKING if soaking else "")
            judged.append(replace(member, down=down, arriving=True) if down else member)
        return judged

    def awaited(self, leaving: Collection[str] = ()) -> list[str]:
        """Empty if the next node may go. The pods of the machines that are still `leaving` are not missed yet."""
        half_drained = self._owners.half_drained() if self._owners else []
        return self._awaited([*leaving, *half_drained], last=False)

    def evicting(self, members: Sequence[Member], machines: Collection[str]) -> None:
        """Just before the machines' pods are evicted, by us or by the cloud."""
        self._begun = True
        if self._kube and not any(self._kube.by_machine()) and self._kube.nodes():
            self._could_not_check(f"No node there names its machine in {self._kube.naming.where}.")
        if self._owners:
            staying = sorted((each for each in members if each.id not in machines), key=self._as_holder)
            try:
                self._owners.record(machines, [member.id for member in staying])
            except Denied as error:
                self._could_not_check(f"Allow the kubeconfig's user to list pods and to get their owners. {error}")

    def wait(self, look: Look, new: Collection[str]) -> Job[None]:
        yield from self._wait(look, new, self.awaited)

    def finish(self, look: Look, new: Collection[str]) -> Job[None]:
        """After the last node. If all went at once, only now is there a node that can hold the note."""
        if self._owners:
            self._owners.record((), [member.id for member in sorted(look(), key=self._as_holder)])
        yield from self._wait(look, new, lambda: self._awaited((), last=True))
        if self._owners:
            self._owners.forget([member.id for member in look()])

    def _wait(self, look: Look, new: Collection[str], awaited: Callable[[], list[str]]) -> Job[None]:
        while True:
            down = [member for member in self.judged(look(), new) if member.id in new and member.down]
            stalled = [f"{member} is {member.down}" for member in down if not member.arriving]
            if self._lasts("nodes", stalled, NODE_SECONDS):
                raise self._failure(f"after {NODE_SECONDS} s, {listed(stalled)}")
            complaints = [f"{member} to be in service (it is {member.down})" for member in down] or awaited()
            if not complaints:
                return
            if down and all(member.down == _SOAKING for member in down):
                yield NEXT_OPERATION
            yield complaints[0]

    def _as_holder(self, member: Member) -> tuple[bool, bool]:
        """The note is safest on a new node, which this roll does not take again."""
        return member.id not in self._healthy_since, bool(member.down)

    def _faults_in_kubernetes(self, members: Sequence[Member], up: Sequence[Member]) -> dict[str, str]:
        """A cloud may go on calling a node Ready after it has gone down."""
        if not (self._kube and nodes_of(self._kube, [member.id for member in members])):
            return {}
        lacking = missing_gpus(self._kube, {member.id: member.gpus for member in up})
        faults = {machine: f"short of GPUs: it {words}" for machine, words in lacking.items()}
        for member in up:
            if all(node.down for node in nodes_of(self._kube, [member.id])):
                faults[member.id] = "not Ready in Kubernetes"
        return faults

    def _is_soaking(self, member: Member, *, healthy: bool) -> bool:
        """Kubernetes also shows a flap that came and went between two looks."""
        now, nodes = self._run.clock.now(), nodes_of(self._kube, [member.id]) if healthy and self._kube else []
        changed = "".join(node.ready_since for node in nodes)
        if member.id in self._healthy_since and not (healthy and self._healthy_since[member.id][1] == changed):
            del self._healthy_since[member.id]
            self._flaps[member.id] += 1
            if self._flaps[member.id] > MOST_FLAPS:
                raise self._failure(f"the new node {member} does not stay Ready: it went down {MOST_FLAPS + 1} times")
        if not healthy:
            return False
        ends = self._healthy_since.setdefault(member.id, (now, changed))[0] + self._soak
        if now < ends:
            self._run.wake_by(ends)
        return now < ends

    def _awaited(self, leaving: Collection[str], *, last: bool) -> list[str]:
        short = self._owners.short(leaving) if self._owners else []
        if self._lasts("owners", short, OWNER_SECONDS):
            raise self._failure(
                f"evicted pods have not come back within {OWNER_SECONDS} s: {listed(short)}",
                f"To go on without them, run: kubectl annotate nodes --all {ANNOTATION}-",
            )
        if short:
            return [InProgress(f"evicted pods to come back ({each})") for each in short]
        faults, seconds = self._failing_urls(last=last), URL_SECONDS if self._begun or last else FIRST_URL_SECONDS
        if self._lasts("urls", faults, seconds):
            raise self._failure(f"after {seconds} s, {listed(faults)}")
        return [InProgress(f"the service to be healthy ({each})") for each in faults]

    def _failing_urls(self, *, last: bool) -> list[str]:
        if self._url_faults is None or self._url_faults[0] != self._run.epoch:
            self._url_faults = self._run.epoch, {url: fault_of(self._run, self._options, url) for url in self._urls}
        faults = {url: fault for url, fault in self._url_faults[1].items() if fault}
        if self._broken_before is None:
            self._broken_before = set(faults) if self._undoing else set()
        self._broken_before &= set(faults)
        return [fault for url, fault in faults.items() if last or url not in self._broken_before]

    def _lasts(self, what: str, fault: object, seconds: float) -> bool:
        """Whether there has been a fault for that long, without a break."""
        now = self._run.clock.now()
        if not fault:
            self._failing_since.pop(what, None)
            return False
        return now - self._failing_since.setdefault(what, now) >= seconds

    def _failure(self, cause: str, advice: str = "") -> Failure:
        return Failure(f"{self._subject}: {cause}. {self._way_on} {advice}".rstrip())

    @cached_property
    def _kube(self) -> KubeApi | None:
        try:
            kube = self._connect()
        except Failure as failure:
            self._could_not_check(str(failure))
            return None
        if kube is None:
            self._could_not_check("Give kubeconfig to have that checked.")
        return kube

    @cached_property
    def _owners(self) -> Owners | None:
        return Owners(self._kube, self._roll) if self._kube else None

    def _could_not_check(self, reason: str) -> None:
        if not self.not_checked:
            what = "it was not checked that the owners of evicted pods have their replicas back"
            self.not_checked.append(f"{self._subject}: {what}. {reason}")
            self._run.result.setdefault("not_checked", []).extend(self.not_checked)
