"""Observing policies and planning for them, and the tasks ack_policy and ack_policy_info."""

from __future__ import annotations

import difflib
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, cast

from ..._core.engine.brief import info_task
from ..._core.engine.driver import Work
from ..._core.engine.executor import execute
from ..._core.engine.jobs import drive
from ..._core.engine.run import Run
from ..._core.engine.task import Task
from ..._core.errors import Problems, Refused
from ..._core.schema.fields import Field, Values
from ..._core.schema.nesting import refuse_repeats
from ..._core.schema.options import CLOSE_ENOUGH
from ..._core.schema.scalars import BOOL, TEXT
from ..client.api import AckApi
from ..client.connection import CONNECTION
from ..cluster.model import require_cluster
from ..fields import CLUSTER
from ..operations import wait_unless_paused
from ..scope import Scope, scope_for
from .driver import PolicyDriver
from .fields import POLICY_FIELDS
from .model import HOSTED, Policy, addons_under_way, list_policies, needed_addons, policy_library, yaml_reader
from .plan import meant, plan_policy

if TYPE_CHECKING:
    from ..options import AckPolicyInfoOptions, AckPolicyOptions, PolicyOptions


def policy_works(scope: Scope, items: Sequence[PolicyOptions], addons_after: Mapping[str, bool]) -> list[Work]:
    """`addons_after` says, of the add-ons that the same task declares, whether each will be there."""
    if not items:
        return []
    yaml_reader()  # before any write: a new policy's parameters are read back with it
    settled = wait_unless_paused(scope.api, scope.id, lambda: ", ".join(addons_under_way(scope.api, scope.id)))
    drive(scope.run, settled, max(item["wait_timeout"] for item in items))
    live, times = list_policies(scope.api, scope.id), Counter(item["name"] for item in items)
    problems, works = Problems(), []
    for item in items:
        # Entries for the same policy differ by their namespaces.
        wanted = item | {"match_namespaces": True} if times[item["name"]] > 1 else item
        with problems:
            works += _works(scope, wanted, live)
    problems.refuse()
    refuse_repeats("policies", (work.plan.target.id or work.plan.target.name for work in works))
    if any(work.plan.action in ("create", "update") for work in works):
        _require_addons(scope, addons_after)
    return works


def _works(scope: Scope, wanted: PolicyOptions, live: Sequence[Policy]) -> list[Work]:
    name, found = wanted["name"], meant(wanted, live)
    instances = sum(policy.name == name for policy in live)
    if not instances and wanted["state"] == "present":
        _require_offered(scope.api, name)
    elif not instances and (alike := [policy.name for policy in live if policy.name.lower() == name.lower()]):
        raise Refused(f"name: ACK offers no policy {name!r}. Did you mean {alike[0]}?")
    works = []
    for policy in found or (None,):
        plan = plan_policy(wanted, policy, one_of_several=wanted["match_namespaces"] or instances > 1, alike=len(found))
        works.append(Work(plan, PolicyDriver(scope, plan.target, policy, name, wanted.get("namespaces", []))))
    return works


def _require_offered(api: AckApi, name: str) -> None:
    library = {each.lower(): each for each in policy_library(api)}
    if library and name not in library.values():
        close = difflib.get_close_matches(name.lower(), library, n=1, cutoff=CLOSE_ENOUGH)
        hint = f"Did you mean {library[close[0]]}?" if close else "ack_policy_info lists those that it offers."
        raise Refused(f"name: ACK offers no policy {name!r}. {hint}")


def _require_addons(scope: Scope, addons_after: Mapping[str, bool]) -> None:
    missing = [
        name
        for name, addon in needed_addons(scope.api, scope.id).items()
        if not (addons_after.get(name, bool(addon)) or addons_after.get(HOSTED + name))
    ]
    if missing:
        raise Refused(
            f"Policies need the add-on {' and the add-on '.join(missing)}. "
            "Install it with ack_addon, or list it in addons (in role ack: ack_addons)."
        )


def policy_views(works: Sequence[Work]) -> list[Values]:
    """The instances that exist afterwards."""
    views = (work.view(cast("PolicyDriver", work.driver).view()) for work in works)
    return [view for view in views if view]


def _manage(run: Run, options: AckPolicyOptions) -> None:
    scope = scope_for(AckApi(run, options), options)
    works = policy_works(scope, [options], {}) if scope else []
    try:
        execute(run, [[work] for work in works])
    finally:
        run.result["policy"] = next(iter(policy_views(works)), None)


def _describe(run: Run, options: AckPolicyInfoOptions) -> None:
    api, only = AckApi(run, options), options.get("name")
    policies = list_policies(api, require_cluster(api, options["cluster"]).id)
    run.result["policies"] = [policy.view() for policy in policies if only in (None, policy.name)]
    if options["available"]:
        run.result["available"] = policy_library(api)
        if not run.result["available"]:
            run.warn("ACK's library of policies could not be read (DescribePolicies), so available is empty.")


_FILTERS = (
    Field("name", TEXT, "Only the instances of the policy with exactly this name.", aliases=("policy_name",)),
    Field("available", BOOL, "Also lists the policies that ACK offers.", default=False),
)
POLICY = Task((CLUSTER, *POLICY_FIELDS, *CONNECTION), _manage)
POLICY_INFO = info_task((CLUSTER, *_FILTERS, *CONNECTION), _describe, policies=())
