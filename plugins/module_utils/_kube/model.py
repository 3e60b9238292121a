"""Nodes, pods, workloads, disruption budgets and volumes as Kubernetes reports them."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from .._core.documents import Document, TextAt, as_document, as_documents, as_int, as_texts, dig, text_at
from .._core.schema.fields import Values

CORDON_ANNOTATION = "cncloud.k8s/cordoned-for"
MIRROR_ANNOTATION = "kubernetes.io/config.mirror"
CSI_PREFIX = "kubernetes.io/csi/"


@dataclass(frozen=True)
class _Object:
    raw: Document

    name = TextAt("metadata.name")
    namespace = TextAt("metadata.namespace")

    @property
    def labels(self) -> dict[str, str]:
        return as_document(dig(self.raw, "metadata.labels"))

    @property
    def annotations(self) -> dict[str, str]:
        return as_document(dig(self.raw, "metadata.annotations"))

    def _condition(self, kind: str) -> Document:
        return next((each for each in as_documents(dig(self.raw, "status.conditions")) if each.get("type") == kind), {})

    @property
    def _controller(self) -> Document:
        owners = as_documents(dig(self.raw, "metadata.ownerReferences"))
        return next((owner for owner in owners if owner.get("controller")), {})

    @property
    def controller(self) -> str:
        """The kind of what would create it again, such as ReplicaSet."""
        return text_at(self._controller, "kind")

    @property
    def origin(self) -> tuple[str, str, str]:
        """Its namespace, and its controller's kind and name. The same for a pod and for those that replace it."""
        return self.namespace, self.controller, text_at(self._controller, "name") or self.name

    def __str__(self) -> str:
        return f"{self.namespace}/{self.name}" if self.namespace else self.name


@dataclass(frozen=True)
class KubeNode(_Object):
    machine: str = ""  # its ID in the cloud

    boot_id = TextAt("status.nodeInfo.bootID")

    @property
    def _ready(self) -> str:
        return text_at(self._condition("Ready"), "status")

    @property
    def ready_since(self) -> str:
        return text_at(self._condition("Ready"), "lastTransitionTime")

    @property
    def allocatable(self) -> Document:
        return as_document(dig(self.raw, "status.allocatable"))

    @property
    def down(self) -> bool:
        return self._ready != "True"

    @property
    def silent(self) -> bool:
        """Its kubelet has stopped reporting."""
        return self._ready == "Unknown"

    @property
    def volumes_attached(self) -> list[str]:
        """Only those of CSI drivers. The others, such as iSCSI, are attached by no cloud."""
        names = [text_at(each, "name") for each in as_documents(dig(self.raw, "status.volumesAttached"))]
        return [name for name in names if name.startswith(CSI_PREFIX)]

    @property
    def volumes_in_use(self) -> list[str]:
        return as_texts(dig(self.raw, "status.volumesInUse"))

    @property
    def cordoned(self) -> bool:
        return dig(self.raw, "spec.unschedulable") is True

    @property
    def cordoned_for(self) -> str:
        """Why this collection cordoned it. Empty if it did not."""
        return self.annotations.get(CORDON_ANNOTATION, "")

    @property
    def taints(self) -> list[Values]:
        """Whole, as a patch must send them back."""
        return as_documents(dig(self.raw, "spec.taints"))


NodesByMachine = Mapping[str, Sequence[KubeNode]]


@dataclass(frozen=True)
class Naming:
    """How the nodes of a cloud name their machines."""

    where: str  # for people, such as "the annotation X"
    machine_of: Callable[[KubeNode], str]


class Pod(_Object):
    uid = TextAt("metadata.uid")

    @property
    def mirror(self) -> bool:
        return MIRROR_ANNOTATION in self.annotations

    @property
    def finished(self) -> bool:
        return text_at(self.raw, "status.phase") in ("Succeeded", "Failed")

    @property
    def terminating(self) -> bool:
        return bool(dig(self.raw, "metadata.deletionTimestamp"))

    @property
    def live(self) -> bool:
        return not (self.finished or self.terminating)

    @property
    def runs_to_completion(self) -> bool:
        """As the pods of a Job do, and those of a PyTorchJob, an MPIJob, a Volcano Job or a workflow."""
        return self.controller.endswith("Job") or dig(self.raw, "spec.restartPolicy") in ("Never", "OnFailure")

    @property
    def ready(self) -> bool:
        return self.live and self._condition("Ready").get("status") == "True"

    @property
    def grace_period(self) -> int:
        return as_int(dig(self.raw, "metadata.deletionGracePeriodSeconds")) or 0

    @property
    def has_local_data(self) -> bool:
        return any("emptyDir" in volume for volume in as_documents(dig(self.raw, "spec.volumes")))

    @property
    def claims(self) -> list[str]:
        """As namespace/name. Kubernetes names the claim of an ephemeral volume after the pod."""
        volumes = as_documents(dig(self.raw, "spec.volumes"))
        names = [text_at(volume, "persistentVolumeClaim.claimName") for volume in volumes]
        names += [f"{self.name}-{volume.get('name')}" for volume in volumes if "ephemeral" in volume]
        return [f"{self.namespace}/{name}" for name in names if name]


@dataclass(frozen=True)
class Workload(_Object):
    """A Deployment, a ReplicaSet or a StatefulSet."""

    kind: str

    @property
    def key(self) -> str:
        return f"{self.kind}/{self}"

    @property
    def replicas(self) -> int:
        """That it is meant to have."""
        deleted = dig(self.raw, "metadata.deletionTimestamp")
        return 0 if deleted else as_int(dig(self.raw, "spec.replicas")) or 0

    @property
    def ready(self) -> int:
        return as_int(dig(self.raw, "status.readyReplicas")) or 0


class Volume(_Object):
    @property
    def claim(self) -> str:
        return f"{text_at(self.raw, 'spec.claimRef.namespace')}/{text_at(self.raw, 'spec.claimRef.name')}"

    @property
    def names(self) -> tuple[str, str]:
        """As a VolumeAttachment has it, and as a node's status does."""
        driver, handle = text_at(self.raw, "spec.csi.driver"), text_at(self.raw, "spec.csi.volumeHandle")
        return self.name, f"{CSI_PREFIX}{driver}^{handle}"


class Attachment(_Object):
    node = TextAt("spec.nodeName")

    @property
    def volume(self) -> str:
        return text_at(self.raw, "spec.source.persistentVolumeName") or self.name


class Budget(_Object):
    @property
    def exhausted(self) -> bool:
        return not as_int(dig(self.raw, "status.disruptionsAllowed"))

    def covers(self, pod: Pod) -> bool:
        """An empty selector takes every pod of the namespace, and a missing one takes none."""
        selector = dig(self.raw, "spec.selector")
        if selector is None or pod.namespace != self.namespace:
            return False
        if not as_document(selector.get("matchLabels")).items() <= pod.labels.items():
            return False
        return all(_matches(rule, pod.labels) for rule in as_documents(selector.get("matchExpressions")))


def _matches(rule: Document, labels: dict[str, str]) -> bool:
    key, operator = text_at(rule, "key"), text_at(rule, "operator")
    if operator in ("Exists", "DoesNotExist"):
        return (key in labels) == (operator == "Exists")
    return (labels.get(key) in as_texts(rule.get("values"))) == (operator == "In")
