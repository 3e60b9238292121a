"""The task that manages clusters with everything in them: ack_stack, which is what role ack runs."""

from __future__ import annotations

from typing import TYPE_CHECKING, cast

from ..._core.engine.executor import execute, replanning
from ..._core.engine.run import Run
from ..._core.engine.task import STATE, Task, force
from ..._core.errors import Problems, Refused
from ..._core.libraries import loading
from ..._core.schema.containers import Block, Blocks, JsonObject
from ..._core.schema.fields import Field
from ..._core.schema.nesting import Nesting, inherit, item_fields, refuse_repeats
from ..._core.schema.options import at_most_one
from ..._core.schema.scalars import BOOL, Path
from ..._core.words import look_alikes
from ..._nodes.fields import with_roll
from ..access.fields import ACCESS_FIELDS
from ..addon.fields import ADDON_FIELDS
from ..addon.model import ordered_name
from ..autoscaler.fields import AUTOSCALER_FIELDS
from ..client.api import AckApi
from ..client.connection import CONNECTION
from ..cluster.fields import CLUSTER_FIELDS
from ..cluster.plan import normalize
from ..cluster.tasks import reference_of
from ..fields import WAITING
from ..policy.fields import POLICY_FIELDS
from ..pool.set_tasks import all_retained, checked_pools
from ..pool.tasks import CONCURRENCY, POOL_ITEMS, ROLLING
from .stack import Declaration, Stack
from .stack_parts import PARTS

if TYPE_CHECKING:
    from ..options import AckStackOptions

STACK_FIELDS = (
    Field("cluster", Block(item_fields(CLUSTER_FIELDS)), "The cluster, as options of M(cncloud.k8s.ack_cluster)."),
    Field("node_pools", POOL_ITEMS, "Its pools, as options of M(cncloud.k8s.ack_node_pool)."),
    Field("addons", Blocks(item_fields(ADDON_FIELDS), 200), "Its add-ons, as options of M(cncloud.k8s.ack_addon)."),
    Field(
        "autoscaler",
        Block(item_fields(AUTOSCALER_FIELDS)),
        "Its autoscaler, as options of M(cncloud.k8s.ack_autoscaler).",
    ),
    Field(
        "policies",
        Blocks(item_fields(POLICY_FIELDS), 200),
        "Its policies, as options of M(cncloud.k8s.ack_policy). Entries for the same policy differ by their "
        "namespaces. Policies that are not listed are left alone.",
    ),
    Field(
        "access",
        Blocks(item_fields(ACCESS_FIELDS), 500),
        "Who may use it, as options of M(cncloud.k8s.ack_access). Users who are not listed are left alone.",
    ),
    Field("template", Path(), "A ROS template file, in place of the cluster and its pools."),
    Field(
        "template_parameters",
        JsonObject(),
        "The template's parameters, and IDs for the other resources that it refers to.",
        private=True,
    ),
    Field("purge_node_pools", BOOL, "Whether pools that are not listed are deleted.", default=False),
    *ROLLING,
    CONCURRENCY,
    STATE,
    force("Consent to shrink pools, delete pools and clusters, add a V(NoExecute) taint, or purge with an empty list."),
    *WAITING,
)


def _checked(given: AckStackOptions) -> AckStackOptions:
    options = cast("AckStackOptions", {name: value for name, value in given.items() if value not in ({}, [])})
    at_most_one(options, "template", "cluster")
    at_most_one(options, "template", "node_pools")
    if "template" not in options and ("cluster" not in options or "template_parameters" in options):
        raise Refused("Give cluster (in role ack: ack_cluster), or template (ack_template) with its parameters.")
    if options["purge_node_pools"] and options["state"] == "present" and not given.keys() & {"node_pools", "template"}:
        raise Refused("purge_node_pools needs node_pools (in role ack: ack_node_pools), the list of pools to keep.")
    return options


def _stacks(api: AckApi, options: AckStackOptions, declarations: dict[str, Declaration]) -> list[Stack]:
    several, stacks = len(declarations) > 1, []
    if several and options.get("addons"):
        raise Refused("addons is not allowed with a template that concerns several clusters. Put them in the template.")
    if several and (parts := [name for name in PARTS if name in options]):
        raise Refused(f"{parts[0]} is not allowed with a template that concerns several clusters. Use its own module.")
    for reference, each in sorted(declarations.items()):
        if twins := look_alikes(reference, declarations):
            raise Refused(f"The clusters {reference!r} and {twins[0]!r} differ only in case. Rename one of them.")
        addons = [inherit(addon, options) for addon in (*each.addons, *options.get("addons", []))]
        refuse_repeats("addons", (ordered_name(addon["name"]) for addon in addons))
        cluster = each.cluster and inherit(each.cluster, options)
        pools = checked_pools([with_roll(inherit(pool, options), options) for pool in each.pools])
        stacks.append(Stack(api, reference, cluster, options, pools, addons, (reference,) if several else ()))
    return stacks


def _converge(api: AckApi, options: AckStackOptions, declarations: dict[str, Declaration]) -> list[Stack]:
    run, stacks, problems = api.run, _stacks(api, options, declarations), Problems()
    try:
        for stack in stacks:
            with problems:
                stack.observe()
                others = [other.declared for other in stacks if other.declared and other is not stack]
                stack.plan([str(each.get(name, "")) for each in others for name in ("service_cidr", "pod_cidr")])
        problems.refuse()
        execute(run, [stage for stack in stacks for stage in stack.stages()], options["concurrency"])
        # Whoever only changes access must be able to tell from the colour of the run whether that worked.
        only_access = {plan.target.kind for plan in run.plans} == {"access"}
        for stack in stacks:
            if stack.pool_set:
                stack.pool_set.confirm(strict=not only_access)
    finally:
        reports = [stack.report() for stack in stacks]
        earlier = {"retained_instance_ids": run.result.get("retained_instance_ids", [])}
        run.result.update(
            reports[0],
            clusters=[report["cluster"] for report in reports if report.get("cluster")],
            node_pools=[pool for report in reports for pool in report["node_pools"]],
            left_behind=[each for report in reports for each in report["left_behind"]],
            retained_instance_ids=all_retained([earlier, *reports]),
        )
    return stacks


def _manage(run: Run, given: AckStackOptions) -> None:
    options = _checked(given)
    api = AckApi(run, options)
    if "template" not in options:
        cluster = normalize(options["cluster"])
        declarations = {reference_of(cluster): Declaration(cluster, options.get("node_pools", []))}
        replanning(run, lambda: _converge(api, options, declarations))
        run.result["outputs"] = {}
        return
    with loading("PyYAML", "charset-normalizer"):
        from .template import from_template, template_outputs

    conversion, declarations = from_template(api, options)
    stacks = replanning(run, lambda: _converge(api, options, declarations))
    run.result["outputs"] = template_outputs(api, conversion, stacks) if options["state"] == "present" else {}


_MODULES = {
    "cluster": "ack_cluster",
    "node_pools": "ack_node_pool",
    "addons": "ack_addon",
    "autoscaler": "ack_autoscaler",
    "policies": "ack_policy",
    "access": "ack_access",
}
STACK = Task(
    (*STACK_FIELDS, *CONNECTION),
    _manage,
    nesting=Nesting(_MODULES, CONNECTION),
)
