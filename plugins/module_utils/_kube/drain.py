"""Draining nodes by eviction, under kubectl's rules, and waiting for their volumes as Cluster API does."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from .._core.engine.jobs import Job
from .._core.errors import CloudError, Failure, NoAnswer, Refused, TimedOut
from .._core.words import counted, listed
from .api import NOT_YET, KubeApi
from .fields import DrainRules
from .jobs import running_jobs, wait_for_jobs
from .model import KubeNode, Pod
from .nodes import cordon, nodes_of, uncordon

RETRY_SECONDS = 5.0  # between two requests to evict a pod, as in kubectl
T = TypeVar("T")


@dataclass(frozen=True)
class DrainPreview:
    pods: tuple[str, ...]  # as namespace/name
    notes: tuple[str, ...]
    lost: tuple[str, ...] = ()  # those of the pods that are not created again, or lose data
    jobs: tuple[str, ...] = ()  # those that finish first, and so are not among the pods

    @property
    def in_words(self) -> str:
        words = [f"waits for {listed(self.jobs)} to finish"] if self.jobs else []
        words += [f"evicts {counted(len(self.pods), 'pod')}"] if self.pods else []
        words += [f"loses {listed(self.lost)}, or their data"] if self.lost else []
        return "; ".join(words)


def must_leave(pod: Pod) -> bool:
    """The kubelet or a DaemonSet would put the others back at once."""
    return not pod.mirror and (pod.finished or pod.controller != "DaemonSet")


def still_there(node: KubeNode, pods: Sequence[Pod]) -> list[Pod]:
    """What keeps a node from counting as drained. Only its kubelet can end a pod that has been evicted."""
    return [pod for pod in pods if must_leave(pod) and not (pod.terminating and node.down)]


def objections(node: str, pods: Sequence[Pod], rules: DrainRules) -> Iterator[str]:
    """What the rules do not allow on this node. A pod that has ended, or is ending, has nothing to lose."""
    live = [pod for pod in pods if pod.live and not pod.mirror]
    daemons = [pod for pod in live if pod.controller == "DaemonSet"]
    unmanaged = [pod for pod in live if not pod.controller]
    with_data = [pod for pod in live if pod.has_local_data and must_leave(pod)]
    if daemons and not rules.ignore_daemonsets:
        yield f"drain: node {node} runs pods of DaemonSets: {listed(daemons)}. Set drain.ignore_daemonsets: true."
    if unmanaged and not rules.force:
        yield (
            f"drain: node {node} runs pods that no controller will create again: {listed(unmanaged)}. "
            "Set drain.force: true to lose them."
        )
    if with_data and not rules.delete_emptydir_data:
        yield (
            f"drain: node {node} runs pods with data in an emptyDir: {listed(with_data)}. "
            "Set drain.delete_emptydir_data: true to lose the data."
        )


def _to_evict(pods: Sequence[tuple[KubeNode, Sequence[Pod]]], rules: DrainRules) -> list[Pod]:
    if problems := [problem for node, its in pods for problem in objections(node.name, its, rules)]:
        raise Refused(*problems)
    return [pod for _node, its in pods for pod in its if must_leave(pod)]


def preview_drain(api: KubeApi, machines: Collection[str], rules: DrainRules, running: Collection[str]) -> DrainPreview:
    """Reads only. Refuses what the rules do not allow, and a machine among `running` whose node cannot be found."""
    nodes = nodes_of(api, machines)
    found = {node.machine for node in nodes}
    if lost := [machine for machine in machines if machine in running and machine not in found]:
        raise Refused(
            f"drain: no node at {api.server} names {listed(lost)} in {api.naming.where}, "
            "so the pods there cannot be evicted. Set drain: false to go on without draining."
        )
    on_nodes = [(node, api.pods_on(node.name)) for node in nodes]
    jobs = [str(pod) for node, its in on_nodes if rules.wait_for_jobs for pod in running_jobs(node, its)]
    pods = _to_evict([(node, [pod for pod in its if str(pod) not in jobs]) for node, its in on_nodes], rules)
    losing = [str(pod) for pod in pods if pod.live and (pod.has_local_data or not pod.controller)]
    return DrainPreview(tuple(map(str, pods)), tuple(_budget_notes(api, pods, rules)), tuple(losing), tuple(jobs))


def _budget_notes(api: KubeApi, pods: Sequence[Pod], rules: DrainRules) -> Iterator[str]:
    """A budget may allow an eviction a moment later, so one that allows none now is no reason to refuse."""
    live = [pod for pod in pods if pod.live]
    try:
        budgets = api.budgets() if live else []
    except CloudError as error:
        yield f"Could not check the disruption budgets. Evictions still obey them. {error}"
        return
    for budget in budgets:
        covered = [pod for pod in live if budget.covers(pod)]
        if covered and budget.exhausted:
            yield (
                f"The disruption budget {budget} now allows no eviction of {listed(covered)}. "
                f"If that lasts for {rules.timeout} s, the task fails and the nodes stay."
            )


def drain(api: KubeApi, machines: Collection[str], rules: DrainRules, purpose: str) -> Job[None]:
    """Leaves the nodes cordoned and empty. If it fails, they are schedulable as they were before any run began.
    Without a purpose the cordon is the user's, and stays.

    All are cordoned a round earlier, as are those of drains beside this one, so no pod moves between them.
    """
    try:
        cordon(api, machines, purpose)
        yield f"{counted(len(machines), 'cordoned node')} to be drained"
        if rules.wait_for_jobs:
            yield from wait_for_jobs(api, machines, rules.wait_for_jobs, purpose)
        yield from _Drain(api, machines, rules, purpose).run()
    except Failure as failure:
        if left := back_in_service(api, machines, purpose) if purpose else "The nodes stay cordoned.":
            raise failure.reworded(f"{failure} {left}") from None
        raise


def back_in_service(api: KubeApi, machines: Collection[str], purpose: str) -> str:
    """Uncordons after a failure. If that fails too, it gives a sentence to add to the first failure."""
    try:
        uncordon(api, machines, purpose)
    except Failure as failure:
        names = listed(sorted(machines))
        return f"The nodes of {names} may be left cordoned, until a rerun or kubectl uncordon: {failure}"
    return ""


@dataclass
class _Eviction:
    answer: str = "not asked yet"
    ask_at: float = -math.inf
    stopping_since: float | None = None


@dataclass
class _Drain:
    api: KubeApi
    machines: Collection[str]
    rules: DrainRules
    purpose: str
    evictions: dict[str, _Eviction] = field(default_factory=dict)  # by the pod's UID
    origins: set[tuple[str, ...]] = field(default_factory=set)  # of those pods

    def run(self) -> Job[None]:
        clock, timeout = self.api.run.clock, self.rules.timeout
        deadline = clock.now() + timeout
        while True:
            cordon(self.api, self.machines, self.purpose)  # again, in case someone has lifted it
            nodes = [(node, self.api.pods_on(node.name)) for node in nodes_of(self.api, self.machines)]
            self._take_on(nodes)
            left = [each for node, pods in nodes for each in self._advance(node, pods, deadline)]
            if not left:
                return
            now = clock.now()
            if now >= deadline:
                raise TimedOut(
                    f"The drain did not finish within {timeout} s (drain.timeout). These have not left: {listed(left)}."
                )
            due = [each.ask_at for each in self.evictions.values() if each.ask_at > now]
            self.api.run.wake_by(min(deadline, now + RETRY_SECONDS, *due))
            yield f"{len(left)} pods and volumes to leave, such as {left[0]}" if left[1:] else f"{left[0]} to leave"

    def _take_on(self, nodes: Sequence[tuple[KubeNode, Sequence[Pod]]]) -> None:
        """A pod may land after the cordon. But one that replaces an evicted pod there would come back for ever."""
        new = [(node, [pod for pod in pods if pod.origin not in self.origins]) for node, pods in nodes]
        for pod in _to_evict(new, self.rules):
            self.evictions[pod.uid] = _Eviction()
            self.origins.add(pod.origin)

    def _advance(self, node: KubeNode, pods: Sequence[Pod], deadline: float) -> list[str]:
        """What is still on the node, and why. Only its kubelet can stop a pod or unmount a volume."""
        left, clock = [], self.api.run.clock
        for pod in (each for each in pods if each.uid in self.evictions):
            eviction, now = self.evictions[pod.uid], clock.now()
            if not pod.terminating:
                if eviction.ask_at <= now < deadline:
                    eviction.answer, eviction.ask_at = self._evict(pod), now + RETRY_SECONDS
                left.append(f"{pod} on {node} ({eviction.answer})")
                continue
            if eviction.stopping_since is None:
                eviction.stopping_since = now
            if not (node.silent or (node.down and now - eviction.stopping_since >= pod.grace_period)):
                left.append(f"{pod} on {node} (still stopping)")
        if left or node.down:
            return left
        return [f"volume {name} on {node} (still attached)" for name in _still_attached(self.api, node, pods)]

    def _evict(self, pod: Pod) -> str:
        """Asks once, and says what came of it. The next round shows whether the pod is going."""
        try:
            self.api.evict(pod, self.rules.grace_period)
        except NoAnswer as silence:  # also the HTTP 500 for a pod under two budgets
            return str(silence).rstrip(".")
        except CloudError as error:
            if error.code != NOT_YET:
                raise
            return f"blocked: {error.text.rstrip('.')}"
        return "evicted"


def _still_attached(api: KubeApi, node: KubeNode, staying: Sequence[Pod]) -> list[str]:
    """The volumes that pods need elsewhere: not those of the pods that stay, such as a DaemonSet's.

    A volume leaves the node's status when its detachment begins, and its VolumeAttachment goes when that has ended.
    """
    attachments = [each.volume for each in _if_allowed(api.attachments) or () if each.node == node.name]
    attached = {*node.volumes_attached, *attachments}
    claims = {claim for pod in staying for claim in pod.claims}
    if not (attached and claims):
        return sorted(attached)
    volumes = _if_allowed(api.volumes)
    if volumes is None:
        # Nothing tells whose they are. What the kubelet still has mounted is taken to stay.
        return sorted(set(node.volumes_attached) - set(node.volumes_in_use))
    return sorted(attached - {name for volume in volumes if volume.claim in claims for name in volume.names})


def _if_allowed(listing: Callable[[], list[T]]) -> list[T] | None:
    try:
        return listing()
    except CloudError as error:
        if error.status != 403:
            raise
        return None
