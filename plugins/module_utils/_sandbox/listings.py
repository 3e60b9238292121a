"""The faults that spoil a listing, on either cloud. What the clouds hold stays as it is."""

from __future__ import annotations

import copy
from dataclasses import dataclass, field
from typing import Any

from .world import Json, Request


@dataclass(frozen=True)
class Listing:
    entries: str
    count: str = ""  # the field that holds the total, or the block that does
    page: str = ""  # the parameter that asks for a page
    first_page: int = 1
    wrapper: str = ""


LISTINGS = {
    "DescribeClustersForRegion": Listing("clusters", "page_info", "page_number"),
    "DescribeClustersV1": Listing("clusters", "page_info", "page_number"),
    "DescribeClusterNodePools": Listing("nodepools"),
    "DescribeClusterNodes": Listing("nodes", "page", "pageNumber"),
    "DescribeClusterTasks": Listing("tasks", "page_info", "page_number"),
    "DescribeClusterEvents": Listing("events", "page_info", "page_number"),
    "ListAddons": Listing("addons"),
    "ListClusterAddonInstances": Listing("addons"),
    "DescribeClusters": Listing("ClusterSet", "TotalCount", "Marker", first_page=0, wrapper="Data"),
    "DescribeNodes": Listing("InstanceSet", "TotalCount", "Marker", first_page=0, wrapper="Data"),
    "DescribeEpcs": Listing("HostSet", "TotalCount", "NextToken"),
    "DescribeSubnets": Listing("SubnetSet"),
    "ListTags": Listing("Tags", "Total", "Page"),
    "DescribeEpcStocks": Listing("EpcStockSet"),
    "QueryInstances": Listing("retResponse", "total", "page", wrapper="data"),
    "DescribeXidDetails": Listing("XidDetailSet", "TotalCount", "NextToken"),
    "DescribeRoceEvent": Listing("RoceEventResponseSet", "TotalCount", "NextToken"),
    "DescribeInspections": Listing("InspectionSet", "TotalCount", "NextToken"),
    "DescribeInspectHostResults": Listing("InspectResultSet", "TotalCount", "NextToken"),
    "DescribeImages": Listing("ImageSet", "TotalCount", "NextToken"),
    "DescribeGpuImageDriver": Listing("GpuImagesDriverSet", "TotalCount", "NextToken"),
}
_POOL_READS = ("DescribeClusterNodePools", "DescribeClusterNodePoolDetail")


def _is_later_page(request: Request) -> bool:
    listing = LISTINGS[request.action]
    parameters = request.query if request.service == "cs" else request.body
    return str(parameters.get(listing.page) or listing.first_page) != str(listing.first_page)


def can_strike(kind: str, request: Request) -> bool:
    """False if this is a fault of listings that would leave the reply as it is. It then waits for another call."""
    listing = LISTINGS.get(request.action)
    if kind == "no_count":
        return request.action in _POOL_READS or bool(listing and listing.count)
    if kind == "shifted_page":
        return listing is not None and _is_later_page(request)
    return listing is not None or kind not in ("no_list", "reordered")


def _without_node_counts(pool: Json) -> Json:
    return pool | {"status": {"state": pool["status"]["state"]}}


@dataclass
class Listings:
    last_entries: dict[str, Json] = field(default_factory=dict)  # by action: the end of the page served last

    def serve(self, action: str, document: Any, kind: str | None) -> Any:
        """The reply as the client gets it, when the call suffers a fault of this kind."""
        if action == "DescribeClusterNodePoolDetail" and kind == "no_count":
            return _without_node_counts(document)
        listing = LISTINGS.get(action)
        if listing is None:
            return document
        if kind == "no_list":
            return {listing.wrapper: {}} if listing.wrapper else {}
        if kind in ("no_count", "reordered", "shifted_page"):
            document = copy.deepcopy(document)
        block = document[listing.wrapper] if listing.wrapper else document
        entries = block[listing.entries]
        previous = self.last_entries.get(action)
        if entries:
            self.last_entries[action] = entries[-1]
        if kind == "no_count" and action in _POOL_READS:
            entries[:] = map(_without_node_counts, entries)
        elif kind == "no_count":
            del block[listing.count]
        elif kind == "reordered":
            entries.reverse()
        elif kind == "shifted_page" and entries and previous:
            entries[0] = previous
        return document
