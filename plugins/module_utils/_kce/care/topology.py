"""A machine's place, as labels of its node."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Mapping

from ..._core.documents import Document
from ..._core.schema.fields import Values
from ..._kube.api import KubeApi
from ..._kube.model import KubeNode
from ..._kube.nodes import nodes_of

LABELS = {
    "cncloud.k8s/rack": "rack",
    "cncloud.k8s/switch": "tor_switch",
    "cncloud.k8s/roce-cluster": "roce_cluster",
    "cncloud.k8s/storage-roce-cluster": "storage_roce_cluster",
}


def _label_value(text: str) -> str:
    """A name that Kubernetes would not take gets a digest, so that two racks never share a value."""
    plain = re.sub(r"[^A-Za-z0-9_.-]+", "-", text)[:63].strip("-_.")
    return text if plain == text else f"{plain[:54]}-{hashlib.sha256(text.encode()).hexdigest()[:8]}".lstrip("-")


def label_patch(node: KubeNode, machine: Values, *, labelled: bool) -> Document:
    wanted = {key: _label_value(machine[fact]) if labelled and machine[fact] else None for key, fact in LABELS.items()}
    changes = {key: value for key, value in wanted.items() if node.labels.get(key) != value}
    return {"metadata": {"labels": changes}} if changes else {}


def mislabelled(kube: KubeApi, machines: Mapping[str, Values], *, labelled: bool) -> list[str]:
    nodes = nodes_of(kube, machines)
    return sorted({node.machine for node in nodes if label_patch(node, machines[node.machine], labelled=labelled)})
