"""ACK cordons a node to drain it, and may leave it so if the drain fails. Only Kubernetes shows that, or ends it."""

from __future__ import annotations

from collections.abc import Collection
from contextlib import suppress

from ..._core.engine.plan import Step
from ..._core.errors import Failure
from ..._kube.drain import back_in_service
from ..._kube.nodes import expect_cordon, left_cordoned
from ..client import kubernetes
from ..scope import Scope

PURPOSE = "roll"
LIFTING = Step("Uncordon", "put back into service any node that the unfinished roll left cordoned")


def note_cordons(scope: Scope, machines: Collection[str]) -> None:
    """Before ACK drains them, so that any run can tell its cordon from the user's."""
    with suppress(Failure):
        expect_cordon(kubernetes.connect(scope.api, scope.id), machines, PURPOSE)


def lift_cordons(scope: Scope, machines: Collection[str], due: Collection[str] = ()) -> None:
    """Once ACK has stopped draining. A node that is `due` and not cordoned keeps its note."""
    with suppress(Failure):
        kube = kubernetes.connect(scope.api, scope.id)
        noted = left_cordoned(kube, machines, PURPOSE)
        lifted = [node.machine for node in noted if node.cordoned or node.machine not in due]
        if left := back_in_service(kube, lifted, PURPOSE):
            scope.run.warn(left)
