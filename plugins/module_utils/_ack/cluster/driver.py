"""One live cluster, for the executor."""

from __future__ import annotations

import uuid
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from ..._core.documents import Document, as_int, text_at
from ..._core.engine.jobs import Job, look_for
from ..._core.engine.plan import Step, Target
from ..._core.errors import CloudError
from ..._core.schema.compare import unapplied
from ..._core.schema.fields import Values
from ..._core.words import n_nodes
from ..addon.model import addon_in_detail, installed_addon
from ..addon.model import unapplied as addon_unapplied
from ..checks import BUSY
from ..driver import AckDriver
from ..node.members import members, members_to_release
from ..node.model import ids_of, list_nodes
from ..scope import Scope
from .facts import ENCRYPT, UNINSTALLED_LATER
from .model import Cluster, Contents, cluster_by_name, in_detail, with_replies
from .teardown import Teardown

# Encryption has no task. The vendor's provider gives it this long to start.
ENCRYPTION_START_SECONDS = 60.0


class ClusterDriver(AckDriver[Cluster]):
    def __init__(self, scope: Scope, target: Target, seen: Cluster | None = None, readers: Sequence[str] = ()) -> None:
        """`readers` are the calls for the declared settings that the cluster's record lacks."""
        super().__init__(scope, target, seen)
        self.readers = readers
        self.teardown: Teardown | None = None  # once its deletion is planned
        self._client_token = str(uuid.uuid4())

    def read(self) -> Cluster | None:
        if not self.id and (listed := cluster_by_name(self.api, self.target.name)):
            self.id = self.scope.id = listed.id
        cluster = in_detail(self.api, self.id) if self.id else None
        return cluster and with_replies(self.api, cluster, self.readers)

    def send(self, step: Step) -> Document:
        if step.action == "CreateCluster":
            step = replace(step, body=step.body | {"client_token": self._client_token})
        return super().send(step)

    def accepted(self, step: Step, reply: Document) -> None:
        super().accepted(step, reply)
        self.id = self.scope.id = self.id or text_at(reply, "cluster_id")

    def until_finished(self, step: Step, reply: Document) -> Job[None]:
        if step.action == ENCRYPT:
            started = partial(self.any_holds, (BUSY, *step.after))
            yield from look_for(self.run, ENCRYPTION_START_SECONDS, started, f"the encryption of {self} to change")
        yield from super().until_finished(step, reply)

    def contents(self, cluster: Cluster) -> Contents:
        """The cluster's own `size` lags, so that is the last resort."""
        if cluster.serverless:
            return Contents()
        pools, nodes = self.scope.pools.all().values(), self._nodes(cluster)
        count = max(sum(pool.node_count for pool in pools), len(nodes))
        if not pools:
            count = max(count, as_int(cluster.raw.get("size")) or 0)
        reasons = (
            f"Its {pool} is {pool.status or 'of unknown state'} and may be getting nodes, or have some already."
            for pool in pools
            if pool.status in ("initial", "scaling", "updating") or pool.counted("total") is None
        )
        return Contents(count, nodes, next(reasons, ""))

    def _nodes(self, cluster: Cluster) -> list[Values]:
        """A cluster that was never built may have no listing, and can still be deleted."""
        try:
            return list_nodes(self.api, cluster.id)
        except CloudError as error:
            if error.denied or not cluster.broken:
                raise
            return []

    def contents_in_detail(self, cluster: Cluster, *, releasing: bool) -> Contents:
        """With the machines that never joined, and with `attached` on those that no pool bought."""
        contents = self.contents(cluster)
        pools = [] if cluster.serverless else [each for each in self.scope.pools.all().values() if each.present_size]
        members_of = members_to_release if releasing else members
        known = {node["instance_id"]: node for pool in pools for node in members_of(self.scope, pool)}
        listed = [known.pop(node["instance_id"], node) for node in contents.nodes]
        return replace(contents, nodes=[*listed, *known.values()])

    def check_no_other_nodes(self, instance_ids: list[str], count: int, in_doubt: bool) -> list[str]:
        cluster = self.look()
        now = self.contents(cluster) if cluster else Contents()
        others = set(ids_of(now.nodes)) - set(instance_ids)
        if now.count > count or len(others) > count - len(instance_ids):
            return [f"it has meanwhile got {n_nodes(max(len(others), now.count - count))}"]
        return [now.doubt.rstrip(".")] if now.doubt and not (count or in_doubt) else []

    def differences(self, resource: Cluster, wanted: Values) -> Sequence[object]:
        found = unapplied(resource.fields, wanted, resource.settings)
        return [each for each in found if each.path != "kubernetes_version" or resource.version]

    def check_untagged(self, keys: list[str]) -> list[str]:
        cluster = self.look()
        return [f"it still has the tag {key}" for key in keys if cluster and key in cluster.settings["tags"]]

    def check_addons(self, wanted: list[Values]) -> list[str]:
        complaints = []
        for item in wanted if self.look() else ():
            addon = installed_addon(self.api, self.id, item["name"])
            if addon and item.get("config"):
                addon = addon_in_detail(self.api, self.id, addon.name)
            if not item.get("disabled"):
                gaps = addon_unapplied(item, addon) if addon else ["it is not installed"]
                complaints += [f"for add-on {item['name']} {gap}" for gap in gaps]
            elif addon and not item.get(UNINSTALLED_LATER):
                complaints.append(f"ACK installed {addon}, although it was disabled")
        return complaints
