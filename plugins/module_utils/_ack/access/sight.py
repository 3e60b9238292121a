"""Whether "no roles" is the truth. ACK shows a cluster's grants only to its admins, and to others an empty list."""

from __future__ import annotations

from ..._core.documents import text_at
from ..._core.errors import CloudError, NotChecked, Refused
from ..client.api import AckApi
from ..client.lookups import Lookups
from .model import read_access

_ADMINS = ("admin", "cluster-admin")


def sees_grants(api: AckApi, cluster_id: str, lookups: Lookups) -> bool | None:
    """None if that cannot be found out."""
    try:
        caller = lookups.caller()
    except NotChecked:
        return None if _has_a_role(api, cluster_id) else False
    if text_at(caller, "IdentityType") == "Account":
        return True
    uid = text_at(caller, "RoleId") or text_at(caller, "UserId")
    if not uid.isdigit():
        return None
    own = read_access(api, cluster_id, uid)
    return any(grant.role_name in _ADMINS and not grant.namespace for grant in (*own.grants, *own.on_all_clusters))


def _has_a_role(api: AckApi, cluster_id: str) -> bool:
    """This read needs the role admin or ops, so it proves only that the caller has neither."""
    try:
        api.get("CheckControlPlaneLogEnable", cluster_id)
    except CloudError as error:
        return error.code != "ForbiddenCheckControlPlaneLog"
    return True


def refuse_if_held_elsewhere(api: AckApi, reference: str, uid: str) -> None:
    """For a revocation on a cluster that is not there. Its name may be a slip for one where the roles remain."""
    if held := read_access(api, "", uid).clusters:
        names = {text_at(each, "cluster_id"): text_at(each, "name") for each in api.clusters()}
        raise Refused(
            f"cluster: {reference!r} was not found in {api.region}, so nothing is revoked, and {uid} still has roles "
            f"on: {', '.join(names.get(each, each) for each in held)}. Correct the name or the region. "
            "If the cluster was deleted, its roles went with it: remove this task."
        )
