"""Giving up a removal. Its nodes are uncordoned, and note that they were kept on purpose."""

from __future__ import annotations

from collections.abc import Collection

from ..._core.documents import as_document, dig
from ..._kube.api import KubeApi
from ..._kube.model import CORDON_ANNOTATION, KubeNode
from ..._kube.nodes import edit_nodes

KEEP = "Uncordon"  # the action of its step
KEPT_AFTER = "cncloud.k8s/kept-after"  # the task that was to remove the node. ACK's own record of it stays failed


def is_kept(node: KubeNode, task_id: str) -> bool:
    return as_document(dig(node.raw, "metadata.annotations")).get(KEPT_AFTER) == task_id


def keep(kube: KubeApi, machines: Collection[str], task_id: str) -> None:
    annotations = {KEPT_AFTER: task_id, CORDON_ANNOTATION: None}
    patch = {"metadata": {"annotations": annotations}, "spec": {"unschedulable": None}}
    edit_nodes(kube, machines, lambda node: {} if is_kept(node, task_id) else patch)
