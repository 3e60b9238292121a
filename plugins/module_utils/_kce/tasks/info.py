"""The tasks that only read: the three kce_*_info modules."""

from __future__ import annotations

from ..._core.engine.brief import info_task
from ..._core.engine.run import Run
from ..._core.errors import Refused
from ..._core.schema.fields import Field, Options, Values
from ..._core.schema.scalars import ID, TEXT, Choice
from ..._core.words import look_alikes
from ..client.api import KceApi
from ..client.connection import CONNECTION
from ..cluster.model import list_clusters, require_cluster
from ..group.fields import CLUSTER, MachineIds
from ..group.membership import with_groups
from ..machine.model import host_view, hosts_by_id, matching
from ..node.index import NodeIndex
from ..node.model import list_nodes

_HOST_FILTERS = {
    "name": "host-name",
    "vpc_id": "vpc-id",
    "subnet_id": "subnet-id",
    "instance_type": "host-type",
    "status": "epc-host-status",
}


def refuse_null_ids(options: Options) -> None:
    """An empty variable must not select every machine, for a later task to remove."""
    if options.get("instance_ids", []) is None:
        raise Refused("instance_ids: has no value. List the machines, or leave the option out to select all.")


def _clusters(run: Run, options: Values) -> None:
    clusters = [cluster.view() for cluster in list_clusters(KceApi(run, options))]
    run.result["clusters"] = matching(clusters, options, "name", "id")
    if not run.result["clusters"] and options.get("name", "") in [cluster["id"] for cluster in clusters]:
        run.warn(f"name: {options['name']} is the ID of a cluster. Give it as id.")


def _nodes(run: Run, options: Values) -> None:
    refuse_null_ids(options)
    api = KceApi(run, options)
    cluster_id = require_cluster(api, options["cluster"]).id
    nodes = with_groups(api, cluster_id, list_nodes(api, cluster_id))
    ids = set(options["instance_ids"]) if "instance_ids" in options else None
    run.result["nodes"] = matching(
        [node.view() for node in nodes if ids is None or node.instance_id in ids], options, "group"
    )
    index = NodeIndex(nodes)
    for hint in index.mistaken_ids(options.get("instance_ids", [])):
        run.warn(hint)
    if (group := options.get("group")) and group not in index.by_group:
        for other in look_alikes(group, index.by_group):
            run.warn(f"{group} and {other} are two different groups. Did you mean {other}?")


def _hosts(run: Run, options: Values) -> None:
    refuse_null_ids(options)
    api = KceApi(run, options)
    names = [name for name in _HOST_FILTERS if name in options]
    # A machine of a package group reports its model as its type.
    package_group = options.get("instance_type", "").startswith("GROUP-")
    if package_group:
        names.remove("instance_type")
    if "instance_ids" in options:
        hosts = list(hosts_by_id(api, options["instance_ids"]).values())
    else:
        filters = [{"Name": _HOST_FILTERS[name], "Value": [options[name]]} for name in names]
        hosts = list(map(host_view, api.hosts({"Filter": filters})))
    if package_group:
        hosts = [host for host in hosts if options["instance_type"] in (host["package_group"], host["instance_type"])]
    run.result["hosts"] = matching(hosts, options, *names)


_NAME = Field("name", TEXT, "Only those with exactly this name.")
MACHINES = Field("instance_ids", MachineIds(most=10000), "Only these machines.", aliases=("host_ids",))
_STATUSES = Choice(
    ("Running", "Stopped", "Initializing", "Reinstalling", "HotStandby", "Locked", "Recycle"), closed=False
)

CLUSTER_INFO = info_task(
    (_NAME, Field("id", ID, "Only the one with this ID."), *CONNECTION),
    _clusters,
    clusters=("name", "status", "kubernetes_version", "id"),
)
NODE_INFO = info_task(
    (CLUSTER, Field("group", TEXT, "Only the nodes of this group.", aliases=("name",)), MACHINES, *CONNECTION),
    _nodes,
    nodes=("instance_id", "status", "name", "group", "instance_type", "message"),
)
EPC_HOST_INFO = info_task(
    (
        MACHINES,
        _NAME,
        Field("vpc_id", ID, "Only those in this VPC."),
        Field("subnet_id", ID, "Only those in this subnet."),
        Field("instance_type", ID, "Only those of this model."),
        Field("status", _STATUSES, "Only those in this state."),
        *CONNECTION,
    ),
    _hosts,
    hosts=("name", "status", "instance_type", "private_ip", "cluster_id", "id"),
)
