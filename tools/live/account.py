"""What a fleet's report assumes of tags and of the catalogue of add-ons. These only read."""

from __future__ import annotations

from ansible_collections.cncloud.k8s.plugins.module_utils._ack import leftovers
from ansible_collections.cncloud.k8s.plugins.module_utils._ack.client.api import AckApi
from ansible_collections.cncloud.k8s.plugins.module_utils._ack.client.connection import CONNECTION
from ansible_collections.cncloud.k8s.plugins.module_utils._ack.cluster.model import require_cluster
from ansible_collections.cncloud.k8s.plugins.module_utils._ack.site import Site
from ansible_collections.cncloud.k8s.plugins.module_utils._ack.upgrade.notices import outdated_addons
from ansible_collections.cncloud.k8s.plugins.module_utils._core.engine.run import Run
from ansible_collections.cncloud.k8s.plugins.module_utils._core.engine.task import Task
from ansible_collections.cncloud.k8s.plugins.module_utils._core.errors import NotChecked
from ansible_collections.cncloud.k8s.plugins.module_utils._core.schema.fields import Options

from .trial import Trial


def look_at_holdings(trial: Trial, cluster_id: str) -> None:
    """The trial leaves nothing behind, so it can show only a part of each."""

    def tags(run: Run, options: Options) -> None:
        api = AckApi(run, options)
        try:
            listings = {"machine": leftovers.machines(api), "load balancer": leftovers.balancers("slb", api)}
            untagged = [
                kind for kind, found in listings.items() if all(each.cluster_id != cluster_id for each in found)
            ]
        except NotChecked:
            return
        evidence = f"Its {' and its '.join(untagged)} had none." if untagged else "It held while the cluster lived."
        trial.find("What a cluster made bears its ID", False if untagged else None, evidence)

    def addons(run: Run, options: Options) -> None:
        api = AckApi(run, options)
        try:
            outdated = list(outdated_addons(Site(api, require_cluster(api, cluster_id))))
        except NotChecked:
            return
        trial.find("`ListAddons` gives the newest", None, f"The new cluster had {len(outdated)} outdated add-ons.")

    for look in (tags, addons):
        trial.perform(Task(CONNECTION, look, reports_changes=False), {})
