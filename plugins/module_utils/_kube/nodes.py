"""Finding the Kubernetes nodes of machines, and changing them."""

from __future__ import annotations

from collections.abc import Callable, Collection

from .._core.documents import Document
from .._core.errors import CloudError, Failure, NoAnswer, Refused
from .api import KubeApi
from .model import CORDON_ANNOTATION, KubeNode

MOST_PATCHES = 5  # of one node, while something else keeps changing it
NAMES_SHOWN = 5


def nodes_of(api: KubeApi, machines: Collection[str]) -> list[KubeNode]:
    """A machine that never joined has no node. One that joined again under another name may have two."""
    index = api.by_machine()
    return [node for machine in sorted(set(machines)) if machine for node in index.get(machine, ())]


def check_same_cluster(api: KubeApi, cluster: str, machines: Collection[str], running: Collection[str]) -> None:
    """`machines` are those of all nodes that the cloud lists in the cluster, and `running` those that run.

    Nothing in a kubeconfig is known to name its cluster, so the nodes are compared. Nodes that are down, or that we
    drained, are no evidence against it: they outlast their machine's removal for a while.
    """
    members = nodes_of(api, machines)
    if any(not node.down for node in members):
        return
    strangers = [node.name for node in api.nodes() if not (node.down or node.cordoned_for)]
    if strangers or (running and not members):
        raise Refused(
            f"kubeconfig: {api.server} is not the cluster {cluster}. None of its ready nodes "
            f"({', '.join(strangers[:NAMES_SHOWN]) or 'it has none'}) names a machine of {cluster} "
            f"in {api.naming.where}. Check the kubeconfig's current context."
        )


def edit_nodes(api: KubeApi, machines: Collection[str], patch_for: Callable[[KubeNode], Document]) -> None:
    """Patches the nodes until a new read shows nothing left to patch."""
    reason = "Something else sets them back."
    for attempt in range(MOST_PATCHES + 1):
        pending = [node for node in nodes_of(api, machines) if patch_for(node)]
        if not pending:
            return
        if attempt == MOST_PATCHES:
            raise Failure(f"Changes to these nodes did not take: {', '.join(map(str, pending))}. {reason}")
        for node in pending:
            try:
                api.patch_node(node, patch_for(node))
            except NoAnswer as silence:
                reason = str(silence)
            except CloudError as error:
                if error.status not in (404, 409):
                    raise
                reason = str(error)


def cordon(api: KubeApi, machines: Collection[str], purpose: str) -> None:
    """The purpose is noted in the same write, so a later run can tell our cordon from one that was there before.

    A cordon with an empty purpose is the user's, and is never lifted.
    """
    patch = {"metadata": {"annotations": {CORDON_ANNOTATION: purpose or None}}, "spec": {"unschedulable": True}}
    edit_nodes(api, machines, lambda node: {} if node.cordoned else patch)


def expect_cordon(api: KubeApi, machines: Collection[str], purpose: str) -> None:
    """Notes the purpose of a cordon that the cloud is about to make."""
    patch = {"metadata": {"annotations": {CORDON_ANNOTATION: purpose}}}
    edit_nodes(api, machines, lambda node: {} if node.cordoned or node.cordoned_for else patch)


def uncordon(api: KubeApi, machines: Collection[str], purpose: str) -> None:
    """Lifts only a cordon that was made for this purpose, by this run or an earlier one."""
    patch = {"metadata": {"annotations": {CORDON_ANNOTATION: None}}, "spec": {"unschedulable": None}}
    edit_nodes(api, machines, lambda node: patch if node.cordoned_for == purpose else {})


def set_schedulable(api: KubeApi, machines: Collection[str], schedulable: bool) -> None:
    """On the user's word. Such a cordon has no purpose, so nothing else of ours lifts it."""
    patch = {"metadata": {"annotations": {CORDON_ANNOTATION: None}}, "spec": {"unschedulable": not schedulable or None}}
    edit_nodes(api, machines, lambda node: patch if node.cordoned == schedulable or node.cordoned_for else {})


def left_cordoned(api: KubeApi, machines: Collection[str], purpose: str) -> list[KubeNode]:
    return [node for node in nodes_of(api, machines) if node.cordoned_for == purpose]
