"""One machine's repair, and what is known of it. `Repair` is a stored format, in the journal and in the cloud."""

from __future__ import annotations

from dataclasses import dataclass, field

from ..._core.schema.fields import Values
from ..._kube.model import KubeNode
from ..machine.model import machine_label
from ..node.model import Node

LEAVING, RETURNING, DONE = "leaving", "returning", "done"
SCRIPTS = ("pre_user_script", "post_user_script")
PURPOSE = "repair"
ROLL = "roll"  # as a repair's `task`, and as an option of its plan: the machine gets all that its group declares
SOFTWARE = ("image_id", "gpu_image_driver_id")
OPEN, CLOSE, FORGET = "OpenNote", "CloseNote", "ForgetNote"  # steps that only keep the journal


@dataclass(frozen=True)
class Repair:
    node_id: str  # of the node as it was; a reinstall makes a new one
    node_name: str
    group: str | None
    reinstall: bool
    stage: str = LEAVING  # RETURNING once it may have been told to start, or to join
    settings: Values = field(default_factory=dict)  # to join with, less the login
    # Our `labels` and `taints`, `cordoned` by the user, and the `boot_id` before. None without kubeconfig.
    kubernetes: Values | None = None
    task: str = ""  # a digest of what was asked for, or ROLL
    written: float = 0.0
    in_cloud: bool = False  # whether other controllers can read it
    withheld: Values = field(default_factory=dict)  # a digest for each script that `settings` lack

    def belongs_to(self, task: str) -> bool:
        return self.task in ("", task)


@dataclass(frozen=True)
class Seen:
    """All that is known of one machine."""

    machine: str
    host: Values | None
    node: Node | None
    kube: KubeNode | None = None
    earlier: Repair | None = None  # of a task that did not finish
    lacks_gpus: bool = False

    @property
    def unfinished(self) -> Repair | None:
        return self.earlier if self.earlier and self.earlier.stage != DONE else None

    @property
    def label(self) -> str:
        return machine_label(self.host or {})
