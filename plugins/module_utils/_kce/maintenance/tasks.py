"""The task kce_node."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from ..._core.engine.driver import Work
from ..._core.engine.executor import execute
from ..._core.engine.plan import Target
from ..._core.engine.run import Run
from ..._core.engine.task import Task
from ..._core.errors import Failure, Problems, Refused
from ..._core.schema.fields import Field
from ..._core.schema.options import require
from ..._core.schema.scalars import Choice
from ..._core.words import listed
from ..._kube.api import KubeApi
from ..._kube.drain import preview_drain, still_there
from ..._kube.driver import KubeDriver
from ..._kube.fields import DRAIN, KUBECONFIG, drain_rules
from ..._kube.nodes import nodes_of
from ..client.api import KceApi
from ..client.connection import CONNECTION
from ..client.kubernetes import NAMING
from ..cluster.model import require_cluster
from ..group.fields import CLUSTER
from ..group.site import Site
from ..repair.fields import NODES
from ..repair.selection import select
from .plan import CORDONED, DRAINED, SCHEDULABLE, Seen, plan_maintenance

if TYPE_CHECKING:
    from ..options import KceNodeOptions

SPARE_SECONDS = 60  # a drain ends by its own timeout, which names what has not left


class _Driver(KubeDriver):
    def __init__(self, api: KubeApi, site: Site) -> None:
        super().__init__(api)
        self._cluster = site.cluster

    def owning_cluster(self) -> Target:
        return self._cluster.target


def _observe(kube: KubeApi, machines: Sequence[str]) -> list[Seen]:
    return [Seen(node, list(map(str, still_there(node, kube.pods_on(node.name))))) for node in nodes_of(kube, machines)]


def _machines(site: Site, kube: KubeApi, options: KceNodeOptions) -> list[str]:
    site.check_kubeconfig(kube)
    machines = select(options, site.nodes().all, {}, site.held)
    if unknown := [machine for machine in machines if not nodes_of(kube, [machine])]:
        raise Refused(f"nodes: Kubernetes has no node of {listed(unknown)}. Repair them with kce_epc_node_repair.")
    return machines


def _manage(run: Run, options: KceNodeOptions) -> None:
    require(options, ["kubeconfig"], "to reach Kubernetes")  # Ansible would miss it, as it is never echoed
    state, rules = options["state"], drain_rules(options)
    if state == DRAINED and rules is None:
        raise Refused("drain: false contradicts state: drained. To keep the pods, use state: cordoned.")
    api, kube = KceApi(run, options), KubeApi(run, options, NAMING)
    site = Site(api, require_cluster(api, options["cluster"]))
    machines = _machines(site, kube, options)
    seen = _observe(kube, machines)
    run.result["nodes"] = [each.view() for each in seen]
    due, previews, problems = [each for each in seen if not each.is_in(state)], {}, Problems()
    for machine in (each.node.machine for each in due):
        with problems:
            if state == DRAINED and rules:
                previews[machine] = preview_drain(kube, [machine], rules, [])
    problems.refuse()
    plan = plan_maintenance(options, site.cluster.name, due, previews)
    plan = replace(plan, timeout=rules.timeout + SPARE_SECONDS) if rules else plan
    work = Work(plan, _Driver(kube, site))
    try:
        execute(run, [[work]])
    finally:
        if work.sent:
            run.refresh()
            with suppress(Failure):  # it must not hide what ended the task
                run.result["nodes"] = [each.view() for each in _observe(kube, machines)]
    if work.previewed:
        for view in (view for each, view in zip(seen, run.result["nodes"], strict=True) if each in due):
            view["pods"] = [] if state == DRAINED else view["pods"]
            view["state"] = DRAINED if state == CORDONED and not view["pods"] else state


NODE = Task(
    (
        CLUSTER,
        replace(NODES, required=True),
        Field(
            "state",
            Choice((SCHEDULABLE, CORDONED, DRAINED)),
            "V(cordoned) keeps new pods away. V(drained) also evicts those that are there. "
            "V(schedulable) gives the nodes back, whoever cordoned them.",
            required=True,
        ),
        replace(KUBECONFIG, doc="The cluster's kubeconfig, as a path or as its content. Required."),
        replace(DRAIN, doc="How pods are evicted, with O(state=drained)."),
        *CONNECTION,
    ),
    _manage,
    purpose=("evicted",),
)
