"""Grants as the cloud reports them. It reads them in other words than those in which it takes them."""

from __future__ import annotations

from dataclasses import dataclass, field

from ..._core.documents import Document, as_documents, as_flag, text_at
from ..._core.engine.plan import Target
from ..._core.schema.fields import Values
from ..client.api import AckApi
from ..resource import Resource
from .fields import ALL_CLUSTERS

REVOKE_KUBECONFIG = "CleanClusterUserPermissions"


@dataclass(frozen=True, order=True)
class Grant:
    namespace: str  # empty for the whole cluster
    role_name: str
    is_custom: bool
    is_ram_role: bool = field(default=False, compare=False)
    is_owner: bool = field(default=False, compare=False)  # the cluster's creator holds it
    everywhere: bool = field(default=False, compare=False)  # it holds on all clusters

    def options(self) -> Values:
        """As an entry of `permissions`, which is also how ACK takes it."""
        return {
            "role_type": ALL_CLUSTERS if self.everywhere else "namespace" if self.namespace else "cluster",
            "role_name": self.role_name,
            "namespace": self.namespace,
            "is_custom": self.is_custom,
            "is_ram_role": self.is_ram_role,
        }

    def __str__(self) -> str:
        role = f"ClusterRole {self.role_name}" if self.is_custom else self.role_name
        if self.everywhere:
            return f"{role} on all clusters"
        return f"{role} in namespace {self.namespace}" if self.namespace else f"{role} on the cluster"


def _grant(raw: Document) -> Grant:
    custom = text_at(raw, "role_type") == "custom"
    return Grant(
        namespace=text_at(raw, "resource_id").partition("/")[2],
        role_name=text_at(raw, "role_name" if custom else "role_type"),
        is_custom=custom,
        is_ram_role=bool(as_flag(raw.get("is_ram_role"))),
        is_owner=bool(as_flag(raw.get("is_owner"))),
        everywhere=text_at(raw, "resource_id") == ALL_CLUSTERS,
    )


class Access(Resource):
    """One RAM user's or role's grants, seen from one cluster."""

    READY = "granted"

    @property
    def status(self) -> str:
        """A grant has no state: it is listed, or it is not."""
        return self.READY

    def _on(self, resource: str) -> list[Grant]:
        listed = self.raw["grants"]
        return sorted(_grant(raw) for raw in listed if text_at(raw, "resource_id").partition("/")[0] == resource)

    @property
    def grants(self) -> list[Grant]:
        return self._on(self.raw["cluster_id"]) if self.raw["cluster_id"] else []

    @property
    def on_all_clusters(self) -> list[Grant]:
        return self._on(ALL_CLUSTERS)

    @property
    def clusters(self) -> list[str]:
        """The IDs of those on which it has a role."""
        return sorted({text_at(raw, "resource_id").partition("/")[0] for raw in self.raw["grants"]})

    @property
    def is_ram_role(self) -> bool | None:
        """None if no grant shows what the ID belongs to."""
        return any(_grant(raw).is_ram_role for raw in self.raw["grants"]) if self.raw["grants"] else None

    def view(self) -> Values:
        return {
            "uid": self.raw["uid"],
            "permissions": [grant.options() for grant in self.grants],
            "is_owner": any(grant.is_owner for grant in self.grants),
            "roles_on_all_clusters": [grant.role_name for grant in self.on_all_clusters],
        }


def read_access(api: AckApi, cluster_id: str, uid: str) -> Access:
    """A RAM caller sees only the clusters that it administers, so this is never all that there is."""
    grants = as_documents(api.get("DescribeUserPermission", uid))
    return Access({"uid": uid, "cluster_id": cluster_id, "grants": grants})


def target_of(uid: str) -> Target:
    return Target("access", f"of {uid}")
