"""Pools that an operation left half done, or that nothing declares."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from ..._core.errors import NotChecked
from ..._core.words import n_nodes
from ..._nodes import advice
from ..._nodes.findings import Finding
from ..node.outdated_findings import roll_command
from ..pool.markers import REPLACES, marker
from ..pool.model import Pool
from ..preflight.stock import stand_ins
from ..roll.model import ROLLING
from ..site import Site
from ..versions import minor

MOST_TYPES = 10  # of a pool


def pools_out_of_step(site: Site) -> Iterator[Finding]:
    for pool in site.pools:
        yield from _of_pool(site, pool)


def _of_pool(site: Site, pool: Pool) -> Iterator[Finding]:
    cluster, subject = site.cluster, str(pool.target)
    if marker(pool, REPLACES):
        yield Finding("unfinished_replacement", subject, "it is replacing another pool. Rerun role ack_replace_pool.")
    elif site.declared is not None and pool.id not in site.declared:
        yield Finding("undeclared_pool", subject, f"it has {n_nodes(pool.node_count)}, and no variable declares it.")
    if marker(pool, ROLLING):
        detail = (
            f"its roll is not finished, and you pay for any extra ones among its {n_nodes(pool.node_count)}. "
            "Unless a run is still at work, resume it. If the new nodes are at fault, roll with the old values instead."
        )
        detail += other_types(site, pool)[0]
        yield Finding("unfinished_roll", subject, detail, resumption(site, pool), "notice" if pool.busy else "drift")
    if pool.version and cluster.version and minor(pool.version) != minor(cluster.version):
        detail = f"its nodes run {pool.version}, and the control plane {cluster.version}."
        command = advice.module("ack_node_pool_upgrade", site.api, cluster=cluster.id, name=pool.id)
        yield Finding("version_skew", subject, detail, command)


def resumption(site: Site, pool: Pool) -> str:
    """Empty unless its roll is unfinished. Any other change of its size would then keep the roll's extra nodes.

    It goes by the declaration where it can, as that has the pace and the health URLs.
    """
    if not marker(pool, ROLLING):
        return ""
    types = other_types(site, pool)[1]
    declared = pool.id in (site.declared or ()) and "template" not in site.api.options and not types
    by_file = declared and advice.playbook_on_declaration("ack_roll", site.api.run, ack_roll_node_pool=pool.name)
    return by_file or roll_command(site, pool, image_id=pool.settings["image_id"], instance_types=types)


def other_types(site: Site, pool: Pool) -> tuple[str, str]:
    """If all of its types are sold out: a sentence on similar ones, and its instance_types with them."""
    with suppress(NotChecked):  # asking ACK to try again is then the best advice
        if similar := stand_ins(site.lookups, pool.settings):
            sentence = f" Similar types in stock: {', '.join(similar)}. Add them to its declaration too."
            return sentence, ",".join([*pool.settings["instance_types"], *similar][:MOST_TYPES])
    return "", ""
