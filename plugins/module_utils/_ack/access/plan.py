"""What to grant and revoke for one RAM user or role. Nothing here calls the cloud.

Only the modes patch and delete are used. The others replace the grants on every cluster, seen or not.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from ..._core.engine.draft import Draft
from ..._core.engine.plan import Check, Plan, Step, Target
from ..._core.errors import Problems, Refused
from ..._core.schema.fields import Options
from .fields import ALL_CLUSTERS, PRESET_ROLES, WHOLE_CLUSTER_ROLES
from .model import REVOKE_KUBECONFIG, Access, Grant, target_of

if TYPE_CHECKING:
    from ..options import AccessOptions


def plan_access(wanted: AccessOptions, access: Access, cluster_names: Collection[str]) -> Plan:
    """`cluster_names` are the cluster's name and its ID."""
    draft, live = Draft(target_of(wanted["uid"])), access.grants
    listed = _listed_grants(wanted, access, cluster_names)
    if wanted["state"] == "absent":
        coming, going = [], [grant for grant in live if grant in listed or "permissions" not in wanted]
    else:
        coming = [grant for grant in listed if grant not in live]
        going = [grant for grant in live if grant not in listed and wanted["purge_permissions"]]
    _refuse_what_would_remain(wanted, access, listed, going)
    if roles := ", ".join(grant.role_name for grant in access.on_all_clusters):
        draft.notes += [f"It also has {roles} on all clusters."] if coming or going else []
    if coming or going:
        after = sorted([*coming, *(grant for grant in live if grant not in going)])
        draft.update("permissions", list(map(str, live)), list(map(str, after)))
        draft.details["permissions"] = _entries(after)
        if not live or not after:
            draft.action = "create" if after else "delete"
        draft.steps += _steps(coming, going, [] if wanted["state"] == "absent" else listed)
        if coming and (crowded := _second_presets(coming, after)):
            draft.notes.append(f"ACK may allow only one preset role in a place, and reject {crowded[0]}.")
    return draft.freeze(wanted)


def plan_offboarding(uid: str, place: str, grants: Sequence[Grant], *, kubeconfig: bool) -> Plan:
    """`place` is a cluster's name, or ALL_CLUSTERS. Roles go first, since a kubeconfig takes more rights to revoke."""
    draft = Draft(Target("access", f"of {uid} on {place}"))
    if grants:
        draft.delete({"permissions": list(map(str, grants))})
        draft.steps.append(_revoking(grants, []))
    if kubeconfig:
        draft.delete({"certificate": "issued"})
        gone = (Check("no_kubeconfig"),)
        # Without Force, ACK refuses a kubeconfig that was used in the last seven days.
        query = {"Force": True}
        draft.steps.append(Step(REVOKE_KUBECONFIG, "revoke its kubeconfig", query=query, landed=gone, after=gone))
    return draft.freeze()


def revokes(wanted: AccessOptions) -> bool:
    """Whether taking roles away is all that a declaration is for."""
    return wanted["state"] == "absent" or (wanted["purge_permissions"] and not wanted.get("permissions"))


def _refuse_what_would_remain(
    wanted: AccessOptions, access: Access, listed: Sequence[Grant], going: Sequence[Grant]
) -> None:
    """No call revokes these two kinds of role for one cluster."""
    target, problems = target_of(wanted["uid"]), Problems()
    rest = "To revoke only its other roles, list those in permissions, with state: absent."
    if any(grant.is_owner for grant in going):
        problems.add(
            f"{target}: it created the cluster, and ACK lets it keep the role admin. To end its access, disable "
            f"the user or role in RAM, run playbook offboard, and delete its ClusterRoleBinding. {rest}"
        )
    leaving = {grant.role_name for grant in (listed if wanted["state"] == "absent" else going)}
    all_go = revokes(wanted) and not (wanted["state"] == "absent" and "permissions" in wanted)
    demoted = wanted["state"] == "present" and bool(going)
    for grant in access.on_all_clusters:
        if all_go or grant.role_name in leaving or (demoted and grant.role_name == "admin"):
            problems.add(
                f"{target}: it has {grant.role_name} on all clusters, and so would keep that on this one. "
                f"Run playbook offboard, or revoke it in the ACK console, and rerun. {rest}"
            )
    problems.refuse()


def _listed_grants(wanted: AccessOptions, access: Access, cluster_names: Collection[str]) -> list[Grant]:
    target = target_of(wanted["uid"])
    if wanted["state"] == "present" and "permissions" not in wanted:
        raise Refused(f"missing required arguments for the {target}: permissions. To revoke all, set state: absent.")
    entries = wanted.get("permissions", [])
    stated = {entry["is_ram_role"] for entry in entries if "is_ram_role" in entry}
    if len(stated) > 1:
        raise Refused(f"{target}: is_ram_role differs between its permissions. An ID is a user's or a role's.")
    is_ram_role = next(iter(stated), bool(access.is_ram_role))
    if wanted["state"] == "present" and any(grant.is_ram_role != is_ram_role for grant in access.grants):
        raise Refused(
            f"{target}: is_ram_role is {str(not is_ram_role).lower()} in its grants on this cluster. "
            "If that is wrong, first revoke them with state: absent."
        )
    problems, grants = Problems(), []
    for index, entry in enumerate(entries):
        with problems:
            grants.append(_grant(entry, f"{target}: permissions[{index}]", is_ram_role, cluster_names))
    problems.refuse()
    return sorted(set(grants))


def _grant(entry: Options, where: str, is_ram_role: bool, cluster_names: Collection[str]) -> Grant:
    namespace, custom = entry.get("namespace", ""), entry.get("is_custom", False)
    role = entry["role_name"] if custom else entry["role_name"].lower()
    role_type = "namespace" if namespace else "cluster"
    only_here = "Access is changed for the task's cluster only."
    if entry.get("role_type") == ALL_CLUSTERS:
        raise Refused(f"{where}.role_type: {ALL_CLUSTERS} is not allowed. {only_here}")
    if "cluster" in entry and entry["cluster"] not in cluster_names:
        raise Refused(f"{where}.cluster: {entry['cluster']!r} is another cluster. {only_here}")
    if entry.get("role_type", role_type) != role_type:
        raise Refused(f"{where}.role_type: {entry['role_type']} {'takes no' if namespace else 'needs a'} namespace.")
    if not custom and role not in PRESET_ROLES:
        raise Refused(
            f"{where}.role_name: {entry['role_name']!r} is none of {', '.join(PRESET_ROLES)}. "
            "For a ClusterRole, set is_custom: true."
        )
    if not custom and namespace and role in WHOLE_CLUSTER_ROLES:
        raise Refused(
            f"{where}.role_name: {role} holds only for a whole cluster. In a namespace, use dev or restricted."
        )
    return Grant(namespace, role, custom, is_ram_role)


def _entries(grants: Sequence[Grant]) -> list[Options]:
    return [grant.options() for grant in grants]


def _second_presets(grants: Sequence[Grant], others: Sequence[Grant]) -> list[Grant]:
    """Those of `grants` that are presets, in a place where `others` has another preset."""
    presets = [other for other in others if not other.is_custom]
    return [
        grant
        for grant in grants
        if not grant.is_custom and any(other != grant and other.namespace == grant.namespace for other in presets)
    ]


def _steps(coming: Sequence[Grant], going: Sequence[Grant], staying: Sequence[Grant]) -> list[Step]:
    """Granting comes first, so that a change of role leaves no moment without access.

    ACK may allow only one preset in a place. If it rejects the grant for that, the grant follows the revocation.
    """
    if not _second_presets(coming, going):
        return [*([_granting(coming)] if coming else []), *([_revoking(going, staying)] if going else [])]
    grant, held = _granting(coming), Check("held", {"permissions": _entries(staying)})
    revoke = _revoking(going, [])
    return [
        replace(grant, after=(Check("offered", {"permissions": _entries(coming)}),)),
        replace(revoke, leaves=f"It no longer holds {', '.join(map(str, going))}."),
        replace(grant, summary=f"{grant.summary}, if ACK rejected that before", unless=(held,), after=(held,)),
    ]


def _granting(grants: Sequence[Grant]) -> Step:
    held = Check("held", {"permissions": _entries(grants)})
    summary = f"grant {', '.join(map(str, grants))}"
    return Step("UpdateUserPermissions", summary, _entries(grants), {"mode": "patch"}, landed=(held,), after=(held,))


def _revoking(grants: Sequence[Grant], staying: Sequence[Grant]) -> Step:
    revoked = Check("revoked", {"permissions": _entries(grants)})
    return Step(
        "UpdateUserPermissions",
        f"revoke {', '.join(map(str, grants))}",
        _entries(grants),
        {"mode": "delete"},
        unless=(revoked,),
        landed=(revoked,),
        after=(revoked, Check("held", {"permissions": _entries(staying)})),
    )
