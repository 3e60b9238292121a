"""The options of kce_epc_node_repair."""

from __future__ import annotations

from dataclasses import replace

from ..._core.engine.task import wait_timeout
from ..._core.schema.containers import Blocks, StrList
from ..._core.schema.fields import Field
from ..._core.schema.nesting import item_fields
from ..._core.schema.scalars import BOOL, TEXT, Int
from ..._kube.fields import DRAIN, KUBECONFIG
from ..care.fields import BURN_IN
from ..group.fields import CLUSTER, GROUP_FIELDS, TEMPLATE

_AS_IT_WAS = "The node's own when omitted."
_FOR_REINSTALL = {
    "image_id": f"The image to install. A healthy node that has it already is left alone. {_AS_IT_WAS}",
    "gpu_image_driver_id": f"The CUDA and driver version. A healthy node that has it is left alone. {_AS_IT_WAS}",
    "ssh_key_id": "The SSH key. A reinstall needs this or O(password), here or in O(node_groups).",
    "password": "The login password.",
    "series": f"The kind of machine. {_AS_IT_WAS}",
    "data_disks": "How data disks are formatted and mounted. Required if there are some, here or in O(node_groups).",
    "container": "Settings of the container runtime. When omitted, those in O(node_groups), or Kingsoft's defaults.",
    "pre_user_script": f"A script to run before the node is set up. {_AS_IT_WAS}",
    "post_user_script": f"A script to run after the node is set up. {_AS_IT_WAS}",
}
INSTALL_FIELDS = tuple(
    replace(field, doc=_FOR_REINSTALL[field.name]) for field in TEMPLATE if field.name in _FOR_REINSTALL
)

NODES = Field(
    "nodes",
    StrList(most=1000, blank_is_omitted=False),
    "The nodes, each by its ID or Kubernetes name, or its machine's ID, host name, serial number or address.",
    aliases=("instance_ids",),
)
REPAIR_FIELDS = (
    CLUSTER,
    NODES,
    Field("group", TEXT, "All members of this group, in place of O(nodes). With O(image_id), those on another image."),
    Field(
        "reinstall",
        BOOL,
        "Consent to wipe the machines. Each leaves the cluster and joins it anew. Otherwise they are restarted.",
        default=False,
    ),
    *INSTALL_FIELDS,
    Field(
        "node_groups",
        Blocks(item_fields((CLUSTER, *GROUP_FIELDS)), 500),
        "The groups as you declare them, as options of M(cncloud.k8s.kce_epc_nodes). A reinstall takes from a node's "
        "group what Kingsoft does not report: the login, C(container) and C(data_disks).",
    ),
    Field(
        "cloud_notes",
        BOOL,
        "Whether a reinstall is noted in a Kingsoft tag. With V(false), or if its group in O(node_groups) says so, "
        "only this controller can finish one that is cut off, and elsewhere its group buys another machine. "
        "V(true) when omitted.",
    ),
    Field(
        "batch_size",
        Int(1, 50),
        "How many nodes are out of service at a time. Members of their groups that are down already count too. "
        "If one of them fails, no further node is touched.",
        default=1,
    ),
    replace(BURN_IN, doc=f"{BURN_IN.doc} When omitted, that of its group in O(node_groups)."),
    KUBECONFIG,
    DRAIN,
    wait_timeout(10800),
)
