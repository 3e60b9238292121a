"""Machines that have left the cluster and go on billing: those that are kept, and those that ECS has not released.

Once its node has left, nothing in ACK names a released machine. So tags of the cluster note it until it is gone,
and a rerun on any controller finds it there, in a record that it reads anyway.
"""

from __future__ import annotations

import hashlib
import math
import textwrap
from collections.abc import Collection, Sequence
from contextlib import suppress

from ..._core.engine.driver import Work
from ..._core.engine.executor import wait_for_earlier_operations
from ..._core.engine.jobs import drive
from ..._core.errors import Failure, NotChecked
from ..._core.words import listed
from ..client.api import NO_CLUSTER, AckApi
from ..cluster.model import Cluster, cluster_by_id
from ..scope import Scope
from .model import nodes_by_id

TAG = "cncloud.k8s/releasing-"  # and then DIGEST_OF_POOL_NAME-NUMBER. It holds instance IDs, with dots between them
LONGEST_VALUE, MOST_TAGS = 128, 4  # for each pool. A cluster has only 20
RELEASE_SECONDS = 600  # ESS has been seen to take 7 minutes


def still_billing(scope: Scope, instance_ids: Sequence[str]) -> list[str] | None:
    """Those of the released machines that ECS still has. None if it cannot be asked: the result then lists them."""
    try:
        return list(scope.lookups().instances(instance_ids))
    except NotChecked as reason:
        unconfirmed = scope.run.result.setdefault("unconfirmed_instance_ids", [])
        further = [each for each in instance_ids if each not in unconfirmed]
        unconfirmed += further
        if further and reason.asked:
            scope.run.warn(f"The release of {listed(further)} is not confirmed: {reason}. Check the ECS console.")
        return None


def await_release(scope: Scope, pool_name: str, instance_ids: Sequence[str]) -> list[str]:
    """What is yet to happen to machines that have just left this pool. It notes those that stay."""
    staying = still_billing(scope, instance_ids)
    if staying is None:
        return []
    try:
        unnoted = _renote(scope, pool_name, instance_ids, staying)
    except Failure as failure:
        unnoted = f"no tag could be set: {str(failure).rstrip('.')}"
    caveat = f" (check in ECS: a rerun cannot, as {unnoted})" if unnoted else ""
    return [f"ECS to release {listed(staying)}, which you pay for until then{caveat}"] if staying else []


def note_ahead(scope: Scope, pool_name: str, instance_ids: Sequence[str]) -> None:
    """Before their removal, in case the run ends during it. Without ECS nothing could ever clear the note."""
    with suppress(NotChecked, Failure):
        _renote(scope, pool_name, instance_ids, list(scope.lookups().instances(instance_ids)))


def confirm_releases(scope: Scope, cluster: Cluster, pool_names: Collection[str] | None, timeout: float) -> None:
    """Fails while a machine stays that an earlier run released from one of these pools. None stands for any pool."""
    current = cluster_by_id(scope.api, scope.id) if _noted(cluster, pool_names) else None
    if current is None:
        return
    noted = _noted(current, pool_names)
    joined_again = nodes_by_id(scope.api, scope.id, noted)
    awaited = [machine for machine in noted if machine not in joined_again]

    def under_way() -> str | None:
        return "ECS to release the machines of an earlier run" if still_billing(scope, awaited) else None

    drive(scope.run, wait_for_earlier_operations(scope.run, under_way, min(timeout, RELEASE_SECONDS)), math.inf)
    staying = still_billing(scope, awaited)
    if staying is not None:
        with suppress(Failure):  # a note that is left costs the next run a read, and no more
            forget_releases(scope, current, [machine for machine in noted if machine not in staying])
    if staying:
        raise Failure(
            f"{cluster}: an earlier run had ACK release {listed(staying)}, and ECS has not released them, so you go "
            "on paying. Release them in ECS. To keep them, run ack_nodes for them with state: absent and "
            "delete_instances: false."
        )


def forget_releases(scope: Scope, cluster: Cluster, instance_ids: Collection[str]) -> None:
    for prefix, machines in _notes(cluster).items():
        _write(scope, cluster, prefix, [machine for machine in machines if machine not in instance_ids])


def retained(api: AckApi, cluster_id: str, work: Work) -> list[str]:
    """The machines that this work took out of the cluster, or would, and that go on billing."""
    plan, candidates = work.plan, list(work.plan.retained)
    if not (work.changed and candidates):
        return []
    if work.previewed or not work.failure:
        return candidates
    try:
        api.run.refresh()
        still_nodes = nodes_by_id(api, cluster_id, candidates)
    except Failure as failure:
        if failure.code == NO_CLUSTER:
            return candidates
        api.run.warn(f"{plan.target}: any of {listed(candidates)} may have left, and go on billing. {failure}")
        return []
    return [each for each in candidates if each not in still_nodes]


def _prefix(pool_name: str) -> str:
    return f"{TAG}{hashlib.sha256(pool_name.encode()).hexdigest()[:8]}"


def _tags(cluster: Cluster, prefix: str) -> dict[str, str]:
    return {key: value for key, value in cluster.settings["tags"].items() if key.startswith(prefix)}


def _notes(cluster: Cluster) -> dict[str, list[str]]:
    """The machines, by the prefix of their pool."""
    notes: dict[str, list[str]] = {}
    for key, value in sorted(_tags(cluster, TAG).items()):
        notes.setdefault(key.rpartition("-")[0], []).extend(filter(None, value.split(".")))
    return notes


def _noted(cluster: Cluster, pool_names: Collection[str] | None) -> list[str]:
    notes = _notes(cluster)
    prefixes = notes if pool_names is None else dict.fromkeys(map(_prefix, pool_names))
    return [machine for prefix in prefixes for machine in notes.get(prefix, ())]


def _renote(scope: Scope, pool_name: str, asked: Collection[str], staying: Sequence[str]) -> str:
    """Gives the reason if not all are noted."""
    cluster = cluster_by_id(scope.api, scope.id)
    if cluster is None:
        return "the cluster is gone"
    prefix = _prefix(pool_name)
    earlier = [machine for machine in _notes(cluster).get(prefix, ()) if machine not in asked]
    return "" if _write(scope, cluster, prefix, [*earlier, *staying]) else "its tags hold only the first of them"


def _write(scope: Scope, cluster: Cluster, prefix: str, machines: Sequence[str]) -> bool:
    """Gives whether there was room for all."""
    api, held = scope.api, _tags(cluster, prefix)
    lines = textwrap.wrap(" ".join(machines), LONGEST_VALUE, break_on_hyphens=False)
    tags = {f"{prefix}-{number}": line.replace(" ", ".") for number, line in enumerate(lines[:MOST_TAGS])}
    which = {"region_id": api.region, "resource_type": "CLUSTER", "resource_ids": [cluster.id]}
    if new := [{"key": key, "value": value} for key, value in tags.items() if held.get(key) != value]:
        api.keep_note(api.call("TagResources", body=which | {"tags": new}))
    if spent := [key for key in held if key not in tags]:
        api.keep_note(api.call("UntagResources", **which, tag_keys=spent))
    return len(lines) <= MOST_TAGS
