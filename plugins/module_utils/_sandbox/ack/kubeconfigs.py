"""The stand-in for ACK: who holds a kubeconfig, and its revocation. All of it is [sdk]."""

from __future__ import annotations

from ..world import Json, Rejected, Request
from .access import CALLER
from .state import Ack, page_of, timestamp

THREE_YEARS = 3 * 365 * 86400


def issue(ack: Ack, cluster_id: str, uid: str, fields: Json) -> None:
    expires = timestamp(ack.world.wall_time() + THREE_YEARS)
    ack.cluster(cluster_id).kubeconfigs[uid] = {"cert_state": "Unexpired", "cert_expire_time": expires} | fields


def principals(ack: Ack) -> dict[str, bool]:
    """Everyone that the sandbox has met, and whether each is a RAM role."""
    holders = (uid for cluster in ack.clusters.values() for uid in cluster.kubeconfigs)
    return {uid: any(each["is_ram_role"] for each in ack.grants.get(uid, [])) for uid in (*ack.grants, *holders)}


def list_cluster_kubeconfig_states(ack: Ack, request: Request, cluster_id: str) -> Json:
    """Whether it lists someone who has a role and never fetched a kubeconfig is unknown, so it does not."""
    is_role = principals(ack)
    states = [
        {
            "account_id": uid,
            "account_name": f"name-{uid}",
            "account_type": "RamRole" if is_role[uid] else "RamUser",
            "account_state": "Deleted" if uid in ack.deleted_users else "Active",
            "revokable": True,
            **certificate,
        }
        for uid, certificate in ack.cluster(cluster_id).kubeconfigs.items()
        if certificate["cert_state"] != "Removed"
    ]
    states, page = page_of(states, request.query.get("pageNumber"), request.query.get("pageSize"), 50)
    return {"states": states, "page": page}


def list_user_kube_config_states(ack: Ack, request: Request, uid: str) -> Json:
    states = [
        {"cluster_id": cluster.id, "cluster_name": cluster.record["name"], "cluster_state": cluster.record["state"]}
        | cluster.kubeconfigs.get(uid, {"cert_state": "Unissued"})
        for cluster in ack.clusters.values()
    ]
    states, page = page_of(states, request.query.get("page_number"), request.query.get("page_size"), 50)
    return {"states": states, "page": page}


def clean_cluster_user_permissions(ack: Ack, request: Request, cluster_id: str, uid: str) -> None:
    """Every kubeconfig is taken to have been used this week. The creator keeps its role [docs]. Codes are [made up]."""
    cluster = ack.cluster(cluster_id)
    if uid in (ack.account.id, CALLER):
        raise Rejected(400, "Sandbox.OwnAccount", "Neither the account nor the caller can be cleaned.")
    if request.query.get("Force", "").lower() != "true":
        raise Rejected(400, "Sandbox.RecentlyUsed", "The kubeconfig was used in the last seven days.")

    def apply() -> None:
        if uid in cluster.kubeconfigs:
            cluster.kubeconfigs[uid]["cert_state"] = "Removed"
        grants = ack.grants.get(uid, [])
        grants[:] = [each for each in grants if each["is_owner"] or not each["resource_id"].startswith(cluster_id)]

    ack.world.operate(apply)
