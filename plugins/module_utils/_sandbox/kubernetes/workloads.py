"""An application that a user stages in the stand-in for Kubernetes."""

from __future__ import annotations

from dataclasses import dataclass

from ..world import Json

NAMESPACE = "default"
_KINDS = ("Deployment", "StatefulSet", "Job")
_FIELDS = {"kind": str, "replicas": int, "minAvailable": int, "runSeconds": int, "failsOnImage": str}


@dataclass
class Workload:
    name: str
    kind: str
    replicas: int | None  # one for each node when None
    min_available: int | None
    run_seconds: int | None  # after which its pods have succeeded
    fails_on_image: str | None  # on a node with this image its pods never get ready

    @classmethod
    def of(cls, name: str, fields: Json) -> Workload:
        for key, value in fields.items():
            if key not in _FIELDS:
                raise LookupError(f"{key} is no field of a workload. There are: {', '.join(_FIELDS)}.")
            if not isinstance(value, _FIELDS[key]):
                raise LookupError(f"{key} of {name} must be {'text' if _FIELDS[key] is str else 'a whole number'}.")
        if (kind := fields.get("kind", "Deployment")) not in _KINDS:
            raise LookupError(f"kind of {name} must be one of: {', '.join(_KINDS)}.")
        return cls(name, kind, *map(fields.get, ("replicas", "minAvailable", "runSeconds", "failsOnImage")))

    @property
    def controller(self) -> str:
        """The kind of its pods' owner."""
        return "ReplicaSet" if self.kind == "Deployment" else self.kind

    def pod(self, number: int, node: Json | None) -> Json:
        """It tolerates the taints of the node that it starts on."""
        owners = [{"kind": self.controller, "name": self.name, "controller": True}]
        metadata = {"name": f"{self.name}-{number}", "labels": {"app": self.name}, "ownerReferences": owners}
        if node is None:
            return {"metadata": metadata, "spec": {}}
        tolerations = [{"key": taint["key"]} for taint in node["spec"].get("taints", [])]
        return {"metadata": metadata, "spec": {"nodeName": node["metadata"]["name"], "tolerations": tolerations}}

    def record(self, kind: str, ready: int) -> Json:
        owners = [{"kind": self.kind, "name": self.name, "controller": True}] if kind != self.kind else []
        return {
            "kind": kind,
            "metadata": {"name": self.name, "namespace": NAMESPACE, "ownerReferences": owners},
            "spec": {"replicas": self.replicas},
            "status": {"readyReplicas": ready} if ready else {},
        }
