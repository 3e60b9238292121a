"""Draining nodes by eviction, under kubectl's rules."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from ..._core.engine.jobs import Job
from ..._core.errors import CloudError, Failure, NoAnswer, Refused, TimedOut
from ..._core.words import counted, listed
from .api import BUDGET, KubeApi
from .fields import DrainRules
from .model import MACHINE_ANNOTATION, KubeNode, Pod
from .nodes import cordon, nodes_of, uncordon


@dataclass(frozen=True)
class DrainPreview:
    pods: tuple[str, ...]  # as namespace/name
    warnings: tuple[str, ...]


def must_leave(pod: Pod) -> bool:
    """The kubelet or a DaemonSet would put the others back at once."""
    return not pod.mirror and (pod.finished or pod.controller != "DaemonSet")


def objections(node: str, pods: Sequence[Pod], rules: DrainRules) -> Iterator[str]:
    """What the rules do not allow on this node. A pod that has ended, or is ending, has nothing to lose."""
    live = [pod for pod in pods if not (pod.mirror or pod.finished or pod.terminating)]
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


def _pods_to_evict(api: KubeApi, nodes: Sequence[KubeNode], rules: DrainRules) -> list[Pod]:
    if problems := [each for node in nodes for each in objections(node.name, api.pods_on(node.name), rules)]:
        raise Refused(*problems)
    return [pod for node in nodes for pod in api.pods_on(node.name) if must_leave(pod)]


def preview_drain(api: KubeApi, machines: Collection[str], rules: DrainRules, running: Collection[str]) -> DrainPreview:
    """Reads only. Refuses what the rules do not allow, and a machine among `running` whose node cannot be found."""
    nodes = nodes_of(api, machines)
    found = {node.machine for node in nodes}
    if lost := [machine for machine in machines if machine in running and machine not in found]:
        raise Refused(
            f"drain: no node at {api.server} names {listed(lost)} in the annotation {MACHINE_ANNOTATION}, "
            "so the pods there cannot be evicted. Set drain: false to go on without draining."
        )
    pods = _pods_to_evict(api, nodes, rules)
    return DrainPreview(tuple(map(str, pods)), tuple(_budget_warnings(api, pods, rules)))


def _budget_warnings(api: KubeApi, pods: Sequence[Pod], rules: DrainRules) -> Iterator[str]:
    """A budget may allow an eviction a moment later, so one that allows none now is no reason to refuse."""
    live = [pod for pod in pods if not (pod.finished or pod.terminating)]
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

    All are cordoned a round earlier, as are those of drains beside this one, so no pod moves between them.
    """
    try:
        cordon(api, machines, purpose)
        yield f"{counted(len(machines), 'cordoned node')} to be drained"
        yield from _evict_all(api, machines, rules)
    except Failure:
        back_in_service(api, machines, purpose)
        raise


def back_in_service(api: KubeApi, machines: Collection[str], purpose: str) -> None:
    """Uncordons after a failure. It only warns, so that the first cause is the one reported."""
    try:
        uncordon(api, machines, purpose)
    except Failure as failure:
        api.run.warn(f"Nodes may still be cordoned, until a rerun or kubectl uncordon: {failure}")


def _evict_all(api: KubeApi, machines: Collection[str], rules: DrainRules) -> Job[None]:
    clock = api.run.clock
    deadline = clock.now() + rules.timeout
    # As in kubectl, only these are waited for. A pod that comes later tolerates the cordon, and would come again.
    uids = {pod.uid for pod in _pods_to_evict(api, nodes_of(api, machines), rules)}
    terminating_since: dict[str, float] = {}
    while True:
        remaining = [(node, pod) for node in nodes_of(api, machines) for pod in api.pods_on(node.name)]
        staying = []
        for node, pod in remaining:
            if pod.uid not in uids:
                continue
            if not pod.terminating:
                staying.append(f"{pod} on {node} ({_evict(api, pod, rules)})")
                continue
            waited = clock.now() - terminating_since.setdefault(pod.uid, clock.now())
            # Only its kubelet can confirm that a pod has stopped, and that of a broken machine never will.
            if not (node.down and waited >= pod.grace_period):
                staying.append(f"{pod} on {node} (still stopping)")
        if not staying:
            return
        if clock.now() >= deadline:
            raise TimedOut(
                f"The drain did not finish within {rules.timeout} s (drain.timeout), so the nodes stay in service. "
                f"Pods that have not left: {listed(staying)}."
            )
        yield f"{counted(len(staying), 'pod')} to leave, such as {staying[0]}"


def _evict(api: KubeApi, pod: Pod, rules: DrainRules) -> str:
    """Asks once, and says what came of it. The next round shows whether the pod is going."""
    try:
        api.evict(pod, rules.grace_period)
    except NoAnswer as silence:  # also the HTTP 500 for a pod under two budgets
        return str(silence).rstrip(".")
    except CloudError as error:
        if error.code == BUDGET:
            return f"blocked: {error.text.rstrip('.')}"
        if error.status not in (404, 409, 429) and error.code != "NamespaceTerminating":
            raise
        return error.text
    return "evicted"
