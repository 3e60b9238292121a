"""What would stop an upgrade, besides what its plan is refused for. Nothing here changes a cluster."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..._core.documents import Document, text_at
from ..._core.engine.jobs import Job, drive_all
from ..._core.engine.plan import Plan
from ..._core.errors import Failure, TaskFailed
from ..node.model import shortfall
from ..operations import until_prechecked
from ..pool.model import Pool
from ..scope import Scope

CHECKS_AT_A_TIME = 1  # whether ACK runs several checks of a cluster at once is not known


def unready_pools(scope: Scope, pools: Sequence[Pool]) -> Iterator[str]:
    for pool in pools:
        short = shortfall(scope.pools.nodes_to_judge(pool), pool.node_count)
        if short and not scope.awaits_network_plugin():
            yield f"{pool.target}: {short}. Mend those nodes first, for instance with the playbook ack_repair."


def due_now(plans: Sequence[Plan]) -> list[Plan]:
    """ACK checks a cluster as it is, so only for the next step: the pools that lag, or else the control plane."""
    kinds = [plan.target.kind for plan in plans]
    return list(plans[: kinds.index("cluster") or 1] if "cluster" in kinds else plans)


def failed_prechecks(scope: Scope, plans: Sequence[Plan], timeout: float) -> list[str]:
    """Runs ACK's checks for these plans. One that gives no verdict fails the task."""
    steps = [(plan, step) for plan in plans for step in plan.steps if step.action == "RunClusterCheck"]
    jobs = [(_precheck(scope, str(plan.target), step.body), timeout) for plan, step in steps]
    failures = [each for each in drive_all(scope.run, jobs, CHECKS_AT_A_TIME) if isinstance(each, Failure)]
    for failure in failures:
        if not isinstance(failure, TaskFailed):
            raise failure
    return list(map(str, failures))


def _precheck(scope: Scope, subject: str, request: Document) -> Job[None]:
    reply = scope.api.retried(scope.api.call("RunClusterCheck", scope.id, body=request))
    yield f"the precheck of {subject}"
    yield from until_prechecked(scope.api, scope.id, text_at(reply, "check_id"), subject)
