"""Letting Jobs finish before a drain. Evicting one pod of a training run ends the run on all of its nodes."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from .._core.engine.jobs import NEXT_OPERATION, Job
from .._core.errors import TimedOut
from .._core.words import counted, listed
from .api import KubeApi
from .model import KubeNode, Pod
from .nodes import cordon, nodes_of


def running_jobs(node: KubeNode, pods: Sequence[Pod]) -> list[Pod]:
    """Nothing finishes on a node that is down."""
    return [] if node.down else [pod for pod in pods if pod.live and pod.runs_to_completion]


def wait_for_jobs(api: KubeApi, machines: Collection[str], seconds: int, purpose: str) -> Job[None]:
    """The nodes stay cordoned, so that no new Job starts there. `wait_timeout` does not cut this short."""
    deadline = api.run.clock.now() + seconds
    # A node that goes down later may be back in a moment. If not, Kubernetes evicts its pods.
    up = [node.name for node in nodes_of(api, machines) if not node.down]
    while True:
        cordon(api, machines, purpose)
        jobs = [f"{pod} on {name}" for name in up for pod in api.pods_on(name) if pod.live and pod.runs_to_completion]
        yield NEXT_OPERATION
        if not jobs:
            return
        if api.run.clock.now() >= deadline:
            raise TimedOut(
                f"These pods of Jobs have not finished within {seconds} s, so nothing was evicted: {listed(jobs)}. "
                "Rerun later, or give drain.wait_for_jobs more seconds."
            )
        api.run.wake_by(deadline)
        yield f"{counted(len(jobs), 'pod')} of Jobs to finish, such as {jobs[0]}"
