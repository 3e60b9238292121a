"""The one write that goes to ECS: tags for running machines, which ACK gives only to new ones."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from ..._core.documents import Document
from ..._core.http.client import Call
from .api import AckApi
from .connection import lookup_endpoint
from .gateway import AlibabaClient
from .lookups import VERSIONS

TAG_MACHINES, MACHINES_A_CALL = "TagResources", 50


class MachineTags(AlibabaClient):
    def __init__(self, api: AckApi) -> None:
        super().__init__(api.run, api.options)
        self.region, self.credentials = api.region, api.credentials

    def own_headers(self, call: Call) -> dict[str, str]:
        return {"accept": "application/json", "x-acs-version": VERSIONS["ecs"]}

    def add(self, instance_ids: Sequence[str], tags: Mapping[str, str]) -> Document:
        """It is ECS that showed them to be missing, so its endpoint is known."""
        query = {"RegionId": self.region, "ResourceType": "instance"}
        query |= {f"ResourceId.{number}": each for number, each in enumerate(instance_ids, 1)}
        for number, (key, value) in enumerate(tags.items(), 1):
            query |= {f"Tag.{number}.Key": key, f"Tag.{number}.Value": value}
        return self.write(Call(TAG_MACHINES, str(lookup_endpoint("ecs", self._options, self.region)), query=query))
