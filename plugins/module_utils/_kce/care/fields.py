"""The options that are kept true of machines while they run."""

from __future__ import annotations

from collections.abc import Iterator

from ..._core.schema.containers import StrList
from ..._core.schema.fields import Field, Options
from ..._core.schema.scalars import BOOL, Choice, Int

BURN_IN_LABEL = "cncloud.k8s/burn-in"  # a node joins with it if it is to be tested

AUTO_RENEW = Field("auto_renew", BOOL, "Whether the machines' subscriptions renew by themselves.")
AUTO_RENEW_PERIOD = Field(
    "auto_renew_period",
    Int(1, 36),
    "The months of each renewal. When omitted, a machine that renews keeps its own, and any other gets V(1).",
)
DELETE_PROTECTION = Field(
    "delete_protection",
    BOOL,
    "Whether the machines are protected from release. A task releases a protected one only if this is V(false).",
)
BURN_IN = Field(
    "burn_in",
    Choice(("nccl", "xid")),
    "A test of Kingsoft's that a machine must pass after it has joined or been repaired, before the task goes on. "
    "With O(kubeconfig) its node is cordoned until then.",
)
MACHINE_FIELDS = (AUTO_RENEW, AUTO_RENEW_PERIOD, DELETE_PROTECTION)
CARE_FIELDS = (
    *MACHINE_FIELDS,
    Field(
        "security_group_ids",
        StrList(1, 5),
        "All security groups of each member, in place of O(security_group_id). Running members get them too, and "
        "lose any other.",
    ),
    Field(
        "topology_labels",
        BOOL,
        "Whether each node has its machine's place in the labels C(cncloud.k8s/rack), C(cncloud.k8s/switch), "
        "C(cncloud.k8s/roce-cluster) and C(cncloud.k8s/storage-roce-cluster). Needs O(kubeconfig).",
    ),
    BURN_IN,
)


def contradictions(wanted: Options) -> Iterator[str]:
    if "auto_renew_period" in wanted and "auto_renew" not in wanted:
        yield "auto_renew_period needs auto_renew: true."
    if wanted.get("auto_renew") and wanted.get("charge_type") == "dailysettlement":
        yield "auto_renew: true is not allowed with dailysettlement, which has no subscription to renew."
    if "security_group_ids" in wanted and "security_group_id" in wanted:
        yield "security_group_id and security_group_ids cannot both be given. List all groups in security_group_ids."
    if wanted.get("topology_labels") and "kubeconfig" not in wanted and wanted.get("state") == "present":
        yield "topology_labels needs kubeconfig, since Kingsoft cannot label a node that has joined."
    if "burn_in" in wanted and wanted.get("series") == "CAL":
        yield "burn_in is not allowed with series CAL. It tests GPUs."
