"""Clusters as kce2 reports them, and how one is found."""

from __future__ import annotations

from dataclasses import dataclass

from ..._core.documents import Document, TextAt, as_documents, as_flag, as_int, dig, text_at
from ..._core.engine.plan import Target
from ..._core.errors import Refused, refuse_namesakes
from ..._core.schema.fields import Values
from ..client.api import KceApi
from ..machine.model import texts


@dataclass(frozen=True)
class Cluster:
    raw: Document

    id = TextAt("ClusterId")
    name = TextAt("ClusterName")

    @property
    def target(self) -> Target:
        return Target("cluster", self.name, self.id)

    @property
    def projects(self) -> list[str]:
        return [text_at(self.raw, "ProjectId")]

    def view(self) -> Values:
        paths = {
            "id": "ClusterId",
            "name": "ClusterName",
            "status": "Status.Phase",
            "kubernetes_version": "KubernetesVersion",
            "manage_mode": "ClusterManageMode",
            "project_id": "ProjectId",
            "network_plugin": "Network.NetworkPluginType",
            "pod_cidr": "Network.PodCidr",
            "service_cidr": "Network.ServiceCidr",
            "created": "CreatedTime",
        }
        return texts(self.raw, paths) | {
            "max_pods_per_node": as_int(dig(self.raw, "Network.MaxPodPerNode")),
            "endpoint_public_access": as_flag(dig(self.raw, "Network.ApiServer.PublicApiServerEnable")),
            "addons": [text_at(addon, "Name") for addon in as_documents(self.raw.get("Addons"))],
        }


def list_clusters(api: KceApi) -> list[Cluster]:
    return [cluster for cluster in map(Cluster, api.clusters()) if cluster.id]


def find_cluster(api: KceApi, reference: str) -> Cluster | None:
    """No error code for a missing cluster is known, so only the listing can say that one is absent."""
    clusters = list_clusters(api)
    found = [each for each in clusters if each.id == reference] or [each for each in clusters if each.name == reference]
    refuse_namesakes("clusters", reference, [each.id for each in found])
    return next(iter(found), None)


def no_cluster(api: KceApi, reference: str) -> Refused:
    names = ", ".join(each.name for each in list_clusters(api)[:30]) or "none"
    return Refused(f"cluster: {reference!r} was not found in {api.region}. There are: {names}.")


def require_cluster(api: KceApi, reference: str) -> Cluster:
    cluster = find_cluster(api, reference)
    if cluster is None:
        raise no_cluster(api, reference)
    return cluster
