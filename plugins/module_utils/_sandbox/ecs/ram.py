"""The account's users and roles, as RAM lists them [sdk]. Each function is named after its API action."""

from __future__ import annotations

from ..ack.kubeconfigs import principals
from ..world import Json, Rejected
from .state import Ecs


def _listing(ecs: Ecs, query: dict[str, str], kind: str) -> Json:
    start, most = int(query.get("Marker", 0)), int(query.get("MaxItems", 100))
    if not 1 <= most <= 1000:
        raise Rejected(400, "InvalidParameter.MaxItems", "A page holds 1 to 1000 entries.")
    found = [
        {f"{kind}Id": uid, f"{kind}Name": f"name-{uid}"}
        for uid, is_role in principals(ecs.ack).items()
        if is_role == (kind == "Role") and uid not in ecs.ack.deleted_users
    ]
    more = start + most < len(found)
    marker = {"Marker": str(start + most)} if more else {}
    return {f"{kind}s": {kind: found[start : start + most]}, "IsTruncated": more} | marker


def list_users(ecs: Ecs, query: dict[str, str]) -> Json:
    return _listing(ecs, query, "User")


def list_roles(ecs: Ecs, query: dict[str, str]) -> Json:
    return _listing(ecs, query, "Role")
