"""A live cluster as a vars file for role epc: kce_cluster_export."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from ..._core.engine.export import OVERWRITE, export_variables
from ..._core.engine.review.options import SHOW_SCRIPTS
from ..._core.engine.run import Run
from ..._core.engine.task import Task
from ..._core.errors import Refused
from ..._core.schema.fields import Field, Values
from ..._core.schema.scalars import Path
from ..._core.words import listed
from ..._kube.fields import KUBECONFIG
from ..client.api import KceApi
from ..client.connection import CONNECTION
from ..client.kubernetes import connect
from ..cluster.model import list_clusters, require_cluster
from ..group.export import exported_group, found, in_groups
from ..group.fields import CLUSTER
from ..group.ledger import Ledger
from ..group.notes import OWN, PARKED, Notes
from ..group.site import Site
from ..repair.journal import Journal

if TYPE_CHECKING:
    from ..options import KceClusterExportOptions


def _variables(run: Run, options: KceClusterExportOptions, gaps: list[str]) -> Values:
    api, kube = KceApi(run, options), connect(run, options)
    site = Site(api, require_cluster(api, options["cluster"]))
    cluster, index, machines = site.cluster, site.nodes(), site.machines().by_id
    if away := sorted(Journal(site, cloud_notes=True).standing().keys() - index.by_machine.keys()):
        raise Refused(f"{listed(away)} left the cluster to be reinstalled. Finish that first, or it is left out.")
    if kube:
        site.check_kubeconfig(kube)
    in_kubernetes = {machine: nodes[0] for machine, nodes in kube.by_machine().items()} if kube else {}
    notes = Notes(site, "", enabled=True)
    ledger = Ledger(notes)
    ledger.read()

    staying = [node for node in index.all if not node.leaving]
    nodes = [
        found(node, machines.get(node.instance_id, {}), in_kubernetes.get(node.instance_id), cluster.projects[0])
        for node in staying
        if node.bare_metal and (node.instance_id or node.group)
    ]
    own = ledger.machines(OWN)
    groups = [
        exported_group(cluster.id, name, members, own, gaps, kubernetes=bool(kube))
        for name, members in in_groups(nodes).items()
    ]
    unlisted = [each.node.instance_id for each in nodes if each.node.instance_id and not each.machine]
    others = {
        "Virtual machines are not exported": [node.name or node.id for node in staying if not node.bare_metal],
        "Nodes that show no machine yet are not exported": [node.id for node in index.nameless if not node.group],
        "epc does not list these machines, so some options are missing. Try project_ids": unlisted,
        "These machines are parked for repair": sorted(ledger.machines(PARKED) - index.by_machine.keys()),
    }
    gaps += [f"{words}: {listed(names)}." for words, names in others.items() if names]
    if notes.obstacle:
        gaps.append("The groups of nodes that were adopted earlier were not checked. That needs tagv2:ListTags.")
    if kube:
        gaps.append("Labels and taints are as Kubernetes has them. Give epc_kubeconfig with this file.")
    if any(not each.node.group for each in nodes):
        gaps.append("The inventory shows a new group once the playbook epc has run without --check. No node changes.")
    gaps.append("Kingsoft does not report container settings, or which machines are spares.")
    namesakes = [each for each in list_clusters(api) if each.name == cluster.name]
    reference = cluster.name if len(namesakes) == 1 and cluster.name else cluster.id
    return {"epc_cluster": reference, "epc_region": api.region, "epc_node_groups": groups}


def _export(run: Run, options: KceClusterExportOptions) -> None:
    export_variables(run, options, "epc", lambda gaps: _variables(run, options, gaps))


CLUSTER_EXPORT = Task(
    (
        CLUSTER,
        Field("dest", Path(), "The file to write, with mode 0600. An unedited export there is replaced."),
        OVERWRITE,
        replace(KUBECONFIG, doc="The cluster's kubeconfig, to export labels and taints as they are now."),
        SHOW_SCRIPTS,
        *CONNECTION,
    ),
    _export,
    only_writes_files=True,
)
