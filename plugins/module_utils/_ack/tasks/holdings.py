"""What a fleet keeps of each cluster to judge the whole account: its pools, its nodes and what they cost."""

from __future__ import annotations

from ..._core.documents import as_int
from ..._core.errors import Failure, NotChecked
from ..._core.schema.fields import Values
from ..._nodes.findings import Survey
from ..node.model import ids_of, list_nodes
from ..preflight.cost import running_cost
from ..site import Site


def _nodes(site: Site) -> list[Values]:
    """By the listing that the comparison of nodes has read, so that it costs no call."""
    pools = [pool for pool in site.pools if pool.present_size]
    if len(pools) == 1:
        return list_nodes(site.api, site.cluster.id, pools[0].id)
    return site.nodes if pools or as_int(site.cluster.raw.get("size")) else []


def add_holdings(site: Site, survey: Survey) -> None:
    """A template may give one host several clusters. Their costs are added, if all are known."""
    try:
        if site.cluster.serverless:
            raise NotChecked("a serverless cluster is billed by its pods")
        survey.pool_ids[site.cluster.id] = {pool.id for pool in site.pools}
        nodes = _nodes(site)
        survey.members.update(ids_of(nodes))
        cost = running_cost(site.lookups, site.pools, nodes)
    except (NotChecked, Failure) as reason:
        survey.monthly_cost, survey.currency, survey.cost_note = None, None, str(reason).rstrip(".")
        return
    if not survey.cost_note:
        survey.monthly_cost = round((survey.monthly_cost or 0) + cost.change, 2)
        survey.currency = survey.currency or cost.currency
