"""Who can get into a cluster. No call lists its grants, so each of the account's users and roles is asked about."""

from __future__ import annotations

from dataclasses import asdict, dataclass

from ..._core.documents import Document, text_at
from ..._core.errors import Denied, NotChecked
from ..._core.schema.fields import Values
from ..client.api import AckApi
from ..client.lookups import Lookups
from .model import read_access
from .sight import sees_grants

NO_KUBECONFIG = ("none", "revoked")
_KUBECONFIG = {"Unexpired": "valid", "Expired": "expired", "Unissued": "none", "Removed": "revoked"}
_TYPES = {"RootAccount": "account", "RamUser": "user", "RamRole": "role"}
_STATES = {"Active": "active", "InActive": "frozen", "Deleted": "deleted"}


@dataclass(frozen=True)
class Holder:
    uid: str
    name: str | None
    type: str | None
    state: str | None = None
    kubeconfig: str | None = None  # None if it could not be read
    kubeconfig_expires: str | None = None

    @property
    def orphaned(self) -> bool:
        """Deleting a RAM user does not revoke its kubeconfig."""
        return self.state == "deleted" and self.kubeconfig in ("valid", "unknown")


def _kubeconfig(raw: Document) -> str:
    return _KUBECONFIG.get(text_at(raw, "cert_state"), "unknown")


def _holders(api: AckApi, cluster_id: str) -> dict[str, Holder]:
    holders = (
        Holder(
            text_at(raw, "account_id"),
            text_at(raw, "account_name") or None,
            _TYPES.get(text_at(raw, "account_type")),
            _STATES.get(text_at(raw, "account_state")),
            _kubeconfig(raw),
            text_at(raw, "cert_expire_time") or None,
        )
        for raw in api.kubeconfigs_of_cluster(cluster_id)
    )
    return {holder.uid: holder for holder in holders}


def kubeconfig_of(api: AckApi, cluster_id: str, uid: str) -> str:
    """The user's own list should have every cluster. For one that it lacks, the cluster's list is read."""
    for raw in api.kubeconfigs_of_user(uid):
        if text_at(raw, "cluster_id") == cluster_id:
            return _kubeconfig(raw)
    holder = _holders(api, cluster_id).get(uid)
    return str(holder.kubeconfig) if holder else "none"


def users_of(api: AckApi, cluster_id: str) -> tuple[list[Values], list[str]]:
    """Everyone with a role or a kubeconfig, orphans first; and a sentence for each part that was not checked."""
    holders: dict[str, Holder] = {}
    gaps = []
    unlisted: str | None = "none"  # the kubeconfig of one whom the cluster's list lacks
    try:
        holders = _holders(api, cluster_id)
    except Denied:
        gaps.append("Kubeconfigs: cs:ListClusterKubeconfigStates, ram:ListUsers or ram:ListRoles is denied.")
        unlisted = None
    lookups = Lookups(api)
    for kind in ("user", "role"):
        try:
            for uid, name in lookups.principals(kind).items():
                holders.setdefault(uid, Holder(uid, name, kind, kubeconfig=unlisted))
        except NotChecked as reason:
            gaps.append(f"RAM {kind}s that hold a role and no kubeconfig: {reason}.")
    users = []
    for holder in sorted(holders.values(), key=lambda each: (not each.orphaned, each.uid)):
        access = read_access(api, cluster_id, holder.uid)
        if access.grants or access.on_all_clusters or holder.kubeconfig not in (None, *NO_KUBECONFIG):
            users.append(asdict(holder) | {"orphaned": holder.orphaned} | access.view())
    if not any(user["permissions"] for user in users) and not (sees := sees_grants(api, cluster_id, lookups)):
        cause = "the caller is none" if sees is False else "STS could not be asked who the caller is"
        gaps.append(f"Roles: ACK shows them only to an admin of the cluster, and {cause}.")
    return users, gaps
