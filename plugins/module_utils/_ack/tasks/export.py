"""A live cluster as a vars file for role ack: ack_cluster_export."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from itertools import takewhile
from pathlib import Path as FilePath
from typing import TYPE_CHECKING

from ..._core.documents import without_blanks
from ..._core.engine.export import (
    OVERWRITE,
    export_text,
    export_variables,
    header_of,
    refuse_to_overwrite,
    write_export,
)
from ..._core.engine.files import existing_text, make_folder
from ..._core.engine.review.options import SHOW_SCRIPTS
from ..._core.engine.run import Run
from ..._core.engine.task import Task
from ..._core.errors import Denied, Problems, Refused
from ..._core.schema.fields import Field, Values
from ..._core.schema.options import require
from ..._core.schema.scalars import BOOL, Path
from ..addon.config import without_secrets
from ..addon.model import Addon, addon_in_detail, addon_names
from ..autoscaler.model import exported_autoscaler, without_autoscaler_settings
from ..client.api import AckApi
from ..client.connection import CONNECTION
from ..cluster.export import exported_cluster
from ..cluster.model import in_detail, list_clusters, no_cluster, require_cluster
from ..fields import CLUSTER
from ..policy.model import exported_policies
from ..pool.export import exported_pool
from ..pool.markers import refuse_during_replacement
from ..pool.model import Pools
from .export_inventory import header_for, host_names, why_left_out

if TYPE_CHECKING:
    from ..options import AckClusterExportOptions


def _says_the_same(before: str, text: str) -> bool:
    """Earlier versions wrote no stamp and no comments of their own, and gave a pool's size as desired_size."""
    lines = text.splitlines()
    gaps = len(list(takewhile(lambda line: line.startswith("#"), lines[2:])))
    as_it_was = "\n".join([*lines[:2], *lines[2 + gaps :]]).replace("    initial_size:", "    desired_size:")
    return sorted(before.splitlines()) == sorted(as_it_was.splitlines())


def _addon(addon: Addon, gaps: list[str]) -> Values:
    """No version is pinned, since ACK upgrades some add-ons by itself."""
    whole = without_blanks(addon.config)
    config = without_secrets(whole)
    if config != whole:
        gaps.append(f"{addon}: settings that look like secrets are not exported.")
    return {"name": addon.name, **({"config": config} if config else {})}


def _variables(api: AckApi, reference: str, gaps: list[str]) -> Values:
    """Adds to `gaps` a sentence for each thing that the variables cannot hold."""
    cluster = in_detail(api, require_cluster(api, reference).id)
    if cluster is None:
        raise no_cluster(api, reference)
    pools = Pools(api, "" if cluster.serverless else cluster.id)
    refuse_during_replacement(pools, "exported")
    by_name = sorted(pools.all().values(), key=lambda pool: pool.name)
    addons = (addon_in_detail(api, cluster.id, name) for name in sorted(addon_names(api, cluster.id)))
    variables: Values = {
        "ack_cluster": {**exported_cluster(api, cluster, gaps), "region": api.region},
        "ack_node_pools": [exported_pool(pools, pool, gaps) for pool in by_name],
        "ack_addons": [_addon(addon, gaps) for addon in addons if addon],
    }
    if autoscaler := exported_autoscaler(api, cluster.id, gaps):
        others = (without_autoscaler_settings(addon) for addon in variables["ack_addons"])
        variables |= {"ack_addons": [addon for addon in others if addon], "ack_autoscaler": autoscaler}
    with api.or_warn("ack_policies could not be read, and is left out."):  # a key need not have the right
        if policies := exported_policies(api, cluster.id, gaps):
            variables["ack_policies"] = policies
    gaps.append("ack_access is not exported, as ACK lists grants only user by user. See ack_access_info.")
    return variables


def _hosts(api: AckApi) -> tuple[dict[str, tuple[Values, list[str]]], list[str]]:
    """Each host's variables and gaps, and a sentence for each cluster that gets no host."""
    clusters = sorted(list_clusters(api), key=lambda each: (each.name, each.id))
    names, hosts, left_out = host_names(clusters), {}, []
    for cluster in clusters:
        reason, gaps = why_left_out(cluster), list[str]()
        try:
            variables = {} if reason else _variables(api, cluster.id, gaps)
        except Denied as error:
            reason = f"cs:{error.action} is denied for it"
        if reason:
            left_out.append(f"{cluster} is left out, as {reason}.")
            continue
        if names[cluster.id] != cluster.name or "name" not in variables["ack_cluster"]:  # its name may not find it
            variables["ack_cluster"] = {"id": cluster.id} | variables["ack_cluster"]
        hosts[names[cluster.id]] = variables, gaps
    if left_out and not hosts:
        raise Refused(f"No cluster of {api.region} can be exported.", *left_out)
    return hosts, left_out


def _export_all(api: AckApi, options: AckClusterExportOptions) -> None:
    """Nothing is written until every cluster is read and every file may be replaced."""
    run, folder, header = api.run, FilePath(options["dest"]), header_for(api.region)
    inventory, host_vars = folder / "inventory.yml", folder / "host_vars"
    if not next(each for each in (host_vars, *host_vars.parents) if each.exists()).is_dir():
        raise Refused(f"dest: {str(folder)!r} is not allowed. To export all clusters, it must be a folder.")
    hosts, left_out = _hosts(api)
    groups: Values = {"ack_clusters": {"hosts": {host: {} for host in hosts}}}
    files = {
        host_vars / f"{host}.yml": (export_text(header_of("ack"), gaps, values), values)
        for host, (values, gaps) in hosts.items()
    }
    files[inventory] = export_text(header, left_out, groups), groups
    problems = Problems()
    for file, (text, _values) in () if options["force"] else files.items():
        with problems:
            refuse_to_overwrite(file, text)
    problems.refuse()
    if not options["force"] and inventory.exists() and (existing_text(inventory) or header)[: len(header)] != header:
        raise Refused(f"dest: {inventory} is another region's export. Name another folder, or set force: true.")
    for warning in left_out if hosts else [f"{api.region} has no cluster, so the inventory is empty."]:
        run.warn(warning)
    make_folder(run, host_vars)
    run.result.update(hosts=list(hosts), not_exported=left_out, dest=str(folder))
    for file, (text, values) in files.items():
        write_export(run, file, text, values)


def _export(run: Run, options: AckClusterExportOptions) -> None:
    if not options.get("all"):
        require(options, ["cluster"], "to export one cluster")
        read = partial(_variables, AckApi(run, options), options["cluster"])
        export_variables(run, options, "ack", read, _says_the_same)
    elif "cluster" in options:
        raise Refused("cluster: it cannot go with all: true. Give one of them.")
    else:
        require(options, ["dest"], "to export all clusters")
        _export_all(AckApi(run, options), options)


CLUSTER_EXPORT = Task(
    (
        replace(CLUSTER, required=False, doc="The cluster's name or ID. Required unless O(all) is true."),
        Field(
            "all",
            BOOL,
            "Whether to export every cluster of the region, as an inventory for the playbook C(fleet). "
            "V(false) when omitted.",
        ),
        Field(
            "dest",
            Path(),
            "The file to write, with mode 0600. An unedited export there is replaced. With O(all) it is a folder, "
            "which gets C(inventory.yml) and a file for each cluster in C(host_vars).",
        ),
        OVERWRITE,
        SHOW_SCRIPTS,
        *CONNECTION,
    ),
    _export,
    only_writes_files=True,
)
