"""Outdated nodes as findings, for the fleet and for a cluster's status."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from ..._core.schema.fields import Options
from ..._nodes import advice, outdated
from ..._nodes.findings import Finding, not_checked
from ..pool.model import Pool
from ..site import Site
from .outdated import NEVER_SHOWN, compare_undeclared, is_own_image


def outdated_nodes(site: Site) -> Iterator[Finding]:
    """Against the declaration where there is one, and otherwise against the pool."""
    if site.declared is None:
        found = compare_undeclared(site.scope, site.pools)
        returned = {pool_id: comparison.view() for pool_id, comparison in found.items()}
    else:
        returned = dict(site.declared)
    unread: dict[str, dict[str, None]] = {}  # the options, by reason
    for pool in (each for each in site.pools if each.id in returned):
        nodes = returned[pool.id]
        if site.declared is None:
            yield from _without_declaration(site, pool, nodes)
        else:
            yield from outdated.findings(str(pool.target), nodes)
        for option, reason in nodes["unknown_on_nodes"].items():
            if option not in NEVER_SHOWN:
                unread.setdefault(reason, {})[option] = None
    for reason, options in unread.items():
        yield not_checked(f"the nodes' {', '.join(options)}", reason)


def roll_command(site: Site, pool: Pool, **options: str | None) -> str:
    return advice.module("ack_node_pool", site.api, cluster=site.cluster.id, id=pool.id, **options, roll_nodes="true")


def _without_declaration(site: Site, pool: Pool, nodes: Options) -> Iterator[Finding]:
    """A newer public image may be ACK's own choice, so by itself it is no drift."""
    options = {option for node in nodes["outdated_nodes"] for option in node["differs"]}
    image_id = pool.settings["image_id"] if "image_id" in options else None
    command = roll_command(site, pool, image_id=image_id)
    harmless = options == {"image_id"} and not is_own_image(image_id)
    for finding in outdated.findings(str(pool.target), nodes, "A roll brings them to the pool's settings."):
        yield replace(finding, command=command, severity="notice" if harmless else "drift")
