"""Whether nodes offer their machines' GPUs to pods."""

from __future__ import annotations

import re
from collections.abc import Mapping

from .._core.documents import as_int
from .._core.errors import CloudError
from .api import KubeApi
from .model import KubeNode
from .nodes import nodes_of

GPU = "nvidia.com/gpu"
_IN_PARTS = re.compile(r"^nvidia\.com/(mig-|gpu\.shared)|gpu-(mem|core)|vcuda|vgpu")  # resources of shared GPUs
_PLUGIN = re.compile(r"(nvidia|gpu).*device-plugin")


def missing_gpus(api: KubeApi, expected: Mapping[str, int]) -> dict[str, str]:
    """By machine, in words such as "offers 7 of its 8 GPUs". A node that is down, or cannot be judged, has no entry."""
    missing = {}
    for node in nodes_of(api, [machine for machine, count in expected.items() if count]):
        offered = None if node.down else _offered(api, node)
        if offered is not None and offered < expected[node.machine]:
            missing[node.machine] = f"offers {offered} of its {expected[node.machine]} GPUs"
    return missing


def awaited_gpus(api: KubeApi, expected: Mapping[str, int]) -> list[str]:
    """The same, as the complaints of a check."""
    return [f"the GPUs of {machine} (its node {words})" for machine, words in missing_gpus(api, expected).items()]


def _offered(api: KubeApi, node: KubeNode) -> int | None:
    """None without the plug-in, and for a node that offers its GPUs in parts."""
    if any(_IN_PARTS.search(name) and as_int(count) != 0 for name, count in node.allocatable.items()):
        return None
    if GPU in node.allocatable:
        return as_int(node.allocatable[GPU])
    # A node has no such entry until the plug-in has started on it, which it never does with a broken driver.
    return 0 if any(as_int(other.allocatable.get(GPU)) for other in api.nodes()) or _has_plugin(api, node) else None


def _has_plugin(api: KubeApi, node: KubeNode) -> bool:
    try:
        return any(pod.controller == "DaemonSet" and _PLUGIN.search(pod.origin[2]) for pod in api.pods_on(node.name))
    except CloudError:
        return False
