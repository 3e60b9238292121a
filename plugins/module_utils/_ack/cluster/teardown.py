"""The disks and load balancers that a cluster's deletion leaves, and that go on billing."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from ..._core.errors import NotChecked
from ..._core.schema.fields import Options, Values
from ..._core.words import listed
from ..client.api import AckApi
from ..client.lookups import CLUSTER_TAG, is_volume
from ..leftovers import BALANCER_LISTINGS, DISK, MACHINE, Tagged, disks

_OF_A_SERVICE = "kubernetes.do.not.delete"


class Teardown:
    """It looks before the deletion, as tags may not outlive it."""

    def __init__(self, api: AckApi, cluster_id: str, wanted: Options) -> None:
        self._api, self._cluster_id, self._wanted = api, cluster_id, wanted
        self._gaps: dict[str, str] = {}
        self._foreseen = [each for each in self._tagged() if self._stays(each)]

    def _tagged(self) -> list[Tagged]:
        found: list[Tagged] = []
        listings: dict[str, Callable[..., Iterator[Tagged]]] = {"disks": disks, **BALANCER_LISTINGS}
        for what, listing in listings.items():
            try:
                found += listing(self._api, **{"Tag.1.Key": CLUSTER_TAG, "Tag.1.Value": self._cluster_id})
            except NotChecked as reason:
                self._gaps[what] = str(reason)
        return [each for each in found if each.cluster_id == self._cluster_id]

    def _stays(self, resource: Tagged) -> bool:
        """By default ACK deletes a Service's SLB, and keeps an ALB. Of an NLB it says nothing."""
        if resource.kind == DISK:
            return is_volume(resource.tags)
        if self._wanted.get("retain_all_resources") or resource.id in self._wanted.get("retain_resources", []):
            return True
        modes = {each["resource_type"]: each["delete_mode"] for each in self._wanted.get("delete_options", [])}
        if resource.about != "SLB":
            return modes.get(resource.about) != "delete"
        return resource.subscribed or (_OF_A_SERVICE in resource.tags and modes.get("SLB") == "retain")

    def notes(self) -> Iterator[str]:
        if self._foreseen:
            yield f"leaves behind, and you go on paying for: {listed(self._foreseen)}."
        if self._gaps:
            gaps = "; ".join(f"{what} ({reason})" for what, reason in self._gaps.items())
            yield f"what it leaves behind is not checked for {gaps}."

    def left_behind(self, machines: Sequence[str], *, deleted: bool) -> list[Values]:
        """What is still there once the cluster is `deleted`. Before that, what will be."""
        left = {each.id: each for each in self._foreseen}
        if deleted:
            now = {each.id: each for each in self._tagged() if not each.machine}
            # With a listing missing, one that was to stay is not known to be gone.
            left = {key: each for key, each in left.items() if each.kind == DISK or self._gaps} | now
            if left:
                self._api.run.warn(f"The cluster has left these, and you go on paying: {listed([*left.values()])}.")
        return [*({"kind": MACHINE, "id": each} for each in machines), *(each.view() for each in left.values())]
