"""The options of a node pool. Its settings are declared by subject in the folder `settings`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ..._core.documents import Document, dig, put
from ..._core.engine.task import STATE, force
from ..._core.schema.containers import StrList
from ..._core.schema.fields import Change, Field, Options, by_name, resource_fields
from ..._core.schema.scalars import BOOL, ID, Choice, Pattern
from ..._nodes.fields import ROLL_NODES, ROLLOUT
from ..fields import WAITING, purge
from .settings.common import DetailField, setting
from .settings.disks import DISKS
from .settings.instances import ACCESS, IMAGE, PAYMENT, PLACEMENT, TYPES
from .settings.kinds import Opaque
from .settings.kubernetes import KUBERNETES
from .settings.management import MANAGEMENT
from .settings.node_config import NODE_CONFIG, ROLLING_POLICY
from .settings.size import NODE_COUNT, SIZE

POOL_NAME = Pattern(r"[^\x00-\x1f]{1,63}", "1 to 63 characters")

# What a pool is, apart from its name.
POOL_SETTINGS = (
    *SIZE,
    MANAGEMENT,
    *TYPES,
    *PLACEMENT,
    *IMAGE,
    *DISKS,
    *ACCESS,
    *PAYMENT,
    *KUBERNETES,
    *NODE_CONFIG,
    ROLLING_POLICY,
    purge("labels"),
    purge("taints"),
    purge("tags"),
)

POOL_FIELDS = (
    setting("nodepool_info", "name", POOL_NAME, "The pool's name. With O(id), its new name."),
    Field("id", ID, "Finds the pool by ID. A pool is never created when this is given."),
    Field(
        "initial_size",
        NODE_COUNT,
        "The number of nodes of a new pool, in place of O(desired_size). After that the size is left alone.",
    ),
    *POOL_SETTINGS,
    Field(
        "update_nodes",
        BOOL,
        "Whether a change of labels or taints also reaches the nodes that exist. It does when this is omitted. "
        "V(true) also looks for nodes that lack the pool's labels, and sends them its labels and taints.",
    ),
    Field(
        "update_password",
        Choice(("on_create", "always")),
        "When O(login_password) is sent. V(always) is always a change.",
        default="on_create",
    ),
    Field(
        "resend",
        StrList(0, 6, item=Choice((*(field.name for field in (MANAGEMENT, *NODE_CONFIG)), "labels", "taints"))),
        "Options that are sent even if the pool shows them already, which is always a change. Use it for one run, "
        "such as after someone changed a flag that ACK does not report.",
    ),
    ROLL_NODES,
    ROLLOUT,
    STATE,
    force("Consent to drain and release nodes as the pool shrinks or goes, and to give nodes a V(NoExecute) taint."),
    *WAITING,
)
DETAIL_FIELDS = tuple(field for field in POOL_FIELDS if isinstance(field, DetailField))

# Creation takes these too, and they have no option. A replacement copies them, and an export warns of them.
COPIED = tuple(
    Field(wire.rpartition(".")[2], Opaque(), "", wire, Change.NEVER)
    for wire in (
        "max_nodes",
        "scaling_group.cis_enabled",
        "scaling_group.cpu_options",
        "scaling_group.disk_init",
        "scaling_group.enable_high_density_mode",
        "scaling_group.resource_pool_options",
    )
)
WHOLE_POOL = resource_fields(*POOL_FIELDS, *COPIED)
Effective = Callable[[str], Any]


def effective(wanted: Options, live: Options) -> Effective:
    """Looks up what an option will be: as declared, or else as it is."""
    return lambda path: dig(live, path) if (declared := dig(wanted, path)) is None else declared


def put_tag(body: Document, live: Options, key: str, value: str | None) -> None:
    """Has a request set or remove one of the collection's own tags. Tags are sent as a whole list."""
    kind, sent = by_name(POOL_FIELDS)["tags"].kind, dig(body, "scaling_group.tags")
    tags = (live.get("tags") or {}) if sent is None else kind.decode(sent)
    if tags.get(key) != value:
        kept = {name: text for name, text in (tags | {key: value}).items() if text is not None}
        put(body, "scaling_group.tags", kind.encode(kept))
