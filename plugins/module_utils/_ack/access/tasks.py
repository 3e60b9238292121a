"""Observing access and planning for it, and the tasks ack_access and ack_access_info."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, cast

from ..._core.engine.brief import info_task
from ..._core.engine.driver import Work
from ..._core.engine.executor import execute
from ..._core.engine.plan import Plan
from ..._core.engine.run import Run
from ..._core.engine.task import Task
from ..._core.errors import Problems, Refused
from ..._core.schema.fields import Values
from ..._core.schema.nesting import refuse_repeats
from ..._core.words import listed
from ..._nodes import advice
from ..client.api import AckApi
from ..client.connection import CONNECTION
from ..cluster.model import Cluster, require_cluster
from ..fields import CLUSTER
from ..scope import Scope, scope_for
from .driver import AccessDriver
from .fields import ACCESS_FIELDS, UID
from .holders import users_of
from .model import read_access
from .plan import plan_access, revokes
from .sight import refuse_if_held_elsewhere, sees_grants

if TYPE_CHECKING:
    from ..options import AccessOptions, AckAccessInfoOptions, AckAccessOptions


def access_works(scope: Scope, cluster: Cluster, items: Sequence[AccessOptions]) -> list[Work]:
    """The cluster may be created earlier in the same task."""
    refuse_repeats("access", (item["uid"] for item in items))
    problems, works = Problems(), []
    for wanted in items:
        driver = AccessDriver(scope, wanted["uid"])
        driver.seen = driver.read()
        with problems:
            plan = plan_access(wanted, driver.seen, (cluster.name, cluster.id))
            if scope.id and revokes(wanted) and not (plan.action or driver.seen.grants):
                plan = _confirmed(scope, cluster, plan)
            works.append(Work(plan, driver))
    problems.refuse()
    return works


def _confirmed(scope: Scope, cluster: Cluster, plan: Plan) -> Plan:
    """For a revocation that finds nothing to revoke."""
    sees = sees_grants(scope.api, scope.id, scope.lookups())
    if sees is False:
        raise Refused(
            f"{plan.target}: the caller is no admin of cluster {cluster.name}, so ACK hides its roles there, and any "
            "that it has remain. Rerun with the key of an admin of the cluster, or of the account."
        )
    unknown = (
        "no role shows, which proves nothing unless the caller is an admin. STS could not be asked: see sts_endpoint."
    )
    return plan if sees else replace(plan, warnings=(unknown,), unverified=("permissions",))


def access_view(work: Work) -> Values:
    """Also with no grant left, there is a user to report on."""
    view = cast("AccessDriver", work.driver).view() or {}
    return view | work.plan.details if work.previewed else view


def _manage(run: Run, options: AckAccessOptions) -> None:
    api = AckApi(run, options)
    run.result["access"] = None
    scope = scope_for(api, options)
    if scope is None:
        refuse_if_held_elsewhere(api, options["cluster"], options["uid"])
        return
    (work,) = access_works(scope, require_cluster(api, options["cluster"]), [options])
    try:
        execute(run, [[work]])
    finally:
        run.result["access"] = access_view(work)


def _describe(run: Run, options: AckAccessInfoOptions) -> None:
    api = AckApi(run, options)
    cluster_id = require_cluster(api, options["cluster"]).id
    if "uid" in options:
        run.result["access"] = read_access(api, cluster_id, options["uid"]).view()
        return
    users, gaps = users_of(api, cluster_id)
    run.result.update(users=users, not_checked=gaps)
    for gap in gaps:
        run.warn(f"Not checked: {gap}")
    if orphans := [user["uid"] for user in users if user["orphaned"]]:
        command = advice.playbook("offboard", api, offboard_uid=orphans[0])
        run.warn(f"Deleted in RAM, with a kubeconfig that still works: {listed(orphans)}. For each, run: {command}")


ACCESS = Task((CLUSTER, *ACCESS_FIELDS, *CONNECTION), _manage)
_WHOSE = replace(UID, required=False, doc=f"{UID.doc} When omitted, everyone with a role or a kubeconfig is listed.")
ACCESS_INFO = info_task((CLUSTER, _WHOSE, *CONNECTION), _describe, access=(), users=())
