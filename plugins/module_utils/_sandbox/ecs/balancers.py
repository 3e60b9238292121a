"""The stand-ins for SLB, NLB and ALB, which only list. The fields are their SDKs'."""

from __future__ import annotations

from ..ack.balancers import all_balancers
from ..world import Json, Rejected
from .state import Ecs, page_of, tag_list, tagged, token_page

LARGEST_PAGE = 100


def _listed(ecs: Ecs, query: dict[str, str], kind: str) -> list[Json]:
    """ALB takes its region from the host, and the sandbox has one host for all regions."""
    records = [
        {"LoadBalancerId": each["id"], "Tags": tag_list(each["tags"])}
        for each in all_balancers(ecs.ack)
        if each["kind"] == kind and query.get("RegionId") in (None, each["region"])
    ]
    return tagged(query, records)


def describe_load_balancers(ecs: Ecs, query: dict[str, str]) -> Json:
    if "PageSize" in query and "PageNumber" not in query:  # [sdk]
        raise Rejected(400, "MissingParameter", "PageSize needs PageNumber.")
    records = [each | {"LoadBalancerStatus": "active", "PayType": "PayOnDemand"} for each in _listed(ecs, query, "slb")]
    return page_of(query, "LoadBalancers", "LoadBalancer", records, LARGEST_PAGE)


def list_load_balancers(kind: str, ecs: Ecs, query: dict[str, str]) -> Json:
    """Neither the list nor the tags are wrapped twice."""
    lists = ("OperationLocks", "ZoneMappings") if kind == "nlb" else ("LoadBalancerOperationLocks",)
    records: list[Json] = [
        each
        | {name: [] for name in lists}
        | {"Tags": [{"Key": tag["TagKey"], "Value": tag["TagValue"]} for tag in each["Tags"]["Tag"]]}
        for each in _listed(ecs, query, kind)
    ]
    page = token_page(query, "LoadBalancers", "LoadBalancer", records, LARGEST_PAGE)
    return page | {"LoadBalancers": page["LoadBalancers"]["LoadBalancer"]}
