"""The task kce_epc_node_swap: `replace` for a single run, whichever groups the nodes are in."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, cast

from ..._core.engine.jobs import Job
from ..._core.engine.run import Run
from ..._core.engine.task import Task, wait_timeout
from ..._core.errors import Problems, Refused
from ..._core.schema.containers import Blocks, StrList
from ..._core.schema.fields import Field
from ..._core.schema.nesting import Nesting, item_fields
from ..._core.schema.scalars import BOOL
from ..._core.words import listed, n_nodes
from ..._kube.fields import DRAIN, KUBECONFIG
from ..client.api import KceApi
from ..client.connection import CONNECTION
from ..cluster.model import require_cluster
from ..machine.model import called
from .fields import CLUSTER, GROUP_FIELDS
from .model import Group
from .notes import PARKED, RIGHTS, SWAPPED
from .tasks import Item, converge_set, declared_groups, groups_of

if TYPE_CHECKING:
    from ..options import KceEpcNodeSetOptions, KceEpcNodeSwapOptions

# What a group's file may consent to is for the runs of that file.
_NO_CONSENT = {"force": False, "replace": [], "roll_nodes": False, "wait": True}


class Swap(Item):
    def prepare(self, *, in_set: bool) -> Job[None]:
        """To name a node is consent to its swap, and to no other change of size."""
        yield from super().prepare(in_set=in_set)
        group, moves = self.group, self.moves
        # A successor that failed is named together with the member that it was to replace, so both go for one.
        named = {*group.wanted["replace"], *(node.id for node in group.named_for_swap.values())}
        beyond = moves.remove[moves.replaced :]
        unasked = [node.instance_id or node.id for node in beyond if not named & {node.id, node.instance_id}]
        growth = moves.added - moves.replaced - len(set(moves.join) & set(group.repaired))
        if unasked or growth > 0:
            raise Refused(
                f"{self.group.target}: it is not of its declared size, so this would also "
                f"{f'remove {listed(unasked)}' if unasked else f'add {n_nodes(growth)}'}. "
                "Correct its count, or apply the declaration first."
            )
        assert self.work is not None
        self.work.plan = replace(self.work.plan, force_only=False)


def _assign_nodes(groups: Sequence[Group], references: Sequence[str], problems: Problems) -> None:
    site = groups[0].site
    in_kubernetes = {
        node.name: node.machine for kube in {each.kube for each in groups} if kube for node in kube.nodes()
    }
    for given in references:
        reference = given if site.nodes().find(given) or given in in_kubernetes else _machine(groups[0], given)
        node = site.nodes().find(reference) or site.nodes().by_machine.get(in_kubernetes.get(reference) or "")
        owner = node and (site.claims.get(node.instance_id) or node.group)
        group = next((each for each in groups if each.name == owner), None)
        if group and not group.notes.enabled:
            problems.add(
                f"{group.target}: with cloud_notes: false, later runs would not know of this swap. Use replace."
            )
        elif group:
            group.wanted["replace"] = [*group.wanted["replace"], reference]
        elif node:
            problems.add(
                f"nodes: {reference} is in no group of node_groups. List its machine in a group that has a name."
            )
        elif not _was_swapped(groups, reference):
            problems.add(f"nodes: {reference} is no node of {site.cluster.name}. The module kce_node_info lists them.")


def _machine(group: Group, name: str) -> str:
    """The ID of the one machine that is called so, or else the name."""
    machines = group.look_at_machines()
    found = [] if name in machines else called(name, machines)
    return found[0] if len(found) == 1 else name


def _was_swapped(groups: Sequence[Group], reference: str) -> bool:
    """So that a rerun has nothing to do, and a misspelt name is still refused."""
    entries = (entry for each in groups for entry in (*each.notes.read(SWAPPED), *each.replaced.read()))
    return any(reference in re.split("[/=]", entry) for entry in entries)


def _assign_repaired(groups: Sequence[Group], machines: Sequence[str], problems: Problems) -> None:
    for group in groups:
        group.ledger.read()
        if group.notes.obstacle:
            raise Refused(f"repaired: the notes on parked machines cannot be read. Allow {RIGHTS}.")
    site = groups[0].site
    for machine in (_machine(groups[0], name) for name in machines):
        # The group that parked it may have been renamed or removed since. Then any other takes it back.
        owners = [each for each in groups if machine in each.ledger.parked_here()]
        if owners := owners or [each for each in groups if machine in each.ledger.machines(PARKED)]:
            owners[0].repaired = sorted({*owners[0].repaired, machine})
        elif machine not in site.machines().by_id:
            problems.add(f"repaired: {machine} is no machine in {site.api.region}. Give a machine's ID.")


def _swap(run: Run, options: KceEpcNodeSwapOptions) -> None:
    run.result.update(groups=[], cluster_id=None)
    nodes, repaired = options.get("nodes", []), options.get("repaired", [])
    if not (nodes or repaired):
        raise Refused("one of the following is required: nodes, repaired")
    if both := sorted(set(nodes) & set(repaired)):
        raise Refused(f"{listed(both)} is in both nodes and repaired. Give it in one of them.")
    consent = _NO_CONSENT | {"delete_instances": options.get("delete_instances", False)}
    as_set = {**options, "state": "present", "groups": [each | consent for each in options["node_groups"]]}
    declared, api = declared_groups(cast("KceEpcNodeSetOptions", as_set)), KceApi(run, options)
    cluster = require_cluster(api, options["cluster"])
    groups = groups_of(api, cluster, declared, options)
    groups, problems = [each for each in groups if each.name and each.wanted["state"] == "present"], Problems()
    if not groups:
        raise Refused("node_groups: has no group with a name. The playbook epc_export writes a cluster's groups.")
    _assign_nodes(groups, nodes, problems)
    if repaired:
        _assign_repaired(groups, repaired, problems)
    problems.refuse()
    converge_set(run, cluster, [Swap(each, options) for each in groups if each.wanted["replace"] or each.repaired])


EPC_NODE_SWAP = Task(
    (
        CLUSTER,
        Field(
            "node_groups",
            Blocks(item_fields((CLUSTER, *GROUP_FIELDS)), 500),
            "The groups as you declare them, as options of M(cncloud.k8s.kce_epc_nodes). Their C(force), C(replace), "
            "C(roll_nodes) and C(delete_instances) do not count here.",
            required=True,
        ),
        Field("nodes", StrList(most=1000), "The members to swap, by ID, name, host name, serial number or address."),
        Field("repaired", StrList(most=1000), "Parked machines to take back, so that a growth or a swap may use them."),
        Field(
            "delete_instances",
            BOOL,
            "Whether the machines of O(nodes) are released. When omitted they are kept, and parked for repair.",
        ),
        replace(KUBECONFIG, doc=f"{KUBECONFIG.doc} It serves every group that has none of its own."),
        replace(DRAIN, doc=f"{DRAIN.doc} It serves every group that has none of its own."),
        wait_timeout(10800),
        *CONNECTION,
    ),
    _swap,
    nesting=Nesting({"node_groups": "kce_epc_nodes"}, CONNECTION),
    purpose=("removed", "released"),
)
