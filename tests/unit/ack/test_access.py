"""Access is changed for the named cluster only."""

import copy

import pytest

from support.parts import UID, USER, roles
from support.samples import CLUSTER, MACHINES

DEV_IN_SHOP = {"role_name": "dev", "namespace": "shop"}
READER = {"role_name": "restricted"}


def grant(resource, role, **more):
    kind = "console" if resource == "all-clusters" else "cluster"
    record = {"resource_id": resource, "resource_type": kind, "role_type": role, "role_name": ""}
    return record | {"is_owner": 0, "is_ram_role": 0} | more


def test_grants_on_other_clusters_survive_also_those_that_the_caller_cannot_see(prod):
    for name in ("staging", "secret"):
        prod.changed("ack_cluster", CLUSTER, name=name, vpc_id=f"vpc-{name}")
        prod.changed("ack_access", USER, cluster=name, permissions=[{"role_name": "admin"}, DEV_IN_SHOP])
    prod.ack.not_administered.add(prod.cluster("secret").id)
    prod.ack.grants[UID].append(grant("all-clusters", "restricted"))
    elsewhere = copy.deepcopy(prod.ack.grants[UID])
    for permissions in ([{"role_name": "ops"}, DEV_IN_SHOP], [{"role_name": "admin"}]):
        prod.converge("ack_access", USER, permissions=permissions)
        assert len(roles(prod)) == len(permissions)
    prod.converge("ack_access", USER, permissions=[DEV_IN_SHOP])
    prod.converge("ack_access", USER, permissions=[DEV_IN_SHOP], state="absent")
    assert prod.ack.grants[UID] == elsewhere


@pytest.mark.parametrize("replaces", [False, True])
def test_a_change_of_role_leaves_no_moment_without_access(prod, replaces):
    prod.settings.grant_replaces_role = replaces
    prod.changed("ack_access", USER, permissions=[{"role_name": "ops"}, DEV_IN_SHOP])
    seen = []
    prod.clouds.observe = lambda: seen.append(roles(prod))
    prod.converge("ack_access", USER, permissions=[READER])
    assert (roles(prod), all(seen)) == (["restricted"], True)


def test_roles_can_be_added_and_revoked_one_at_a_time(prod):
    prod.converge("ack_access", USER, permissions=[READER])
    prod.converge("ack_access", USER, permissions=[DEV_IN_SHOP], purge_permissions=False)
    assert roles(prod) == ["dev@shop", "restricted"]
    preview = prod.changed("ack_access", USER, permissions=[READER], state="absent", check=True)
    result = prod.converge("ack_access", USER, permissions=[READER], state="absent")
    assert (roles(prod), preview["access"]) == (["dev@shop"], result["access"])


def test_a_grant_made_in_the_console_is_drift(prod):
    prod.changed("ack_access", USER, permissions=[READER])
    prod.ack.grants[UID].append(grant(prod.cluster().id, "admin"))
    assert prod.converge("ack_access", USER, permissions=[READER])["changes"] == [
        f"update access of {UID}: permissions"
    ]
    assert roles(prod) == ["restricted"]


def test_a_revocation_from_the_creator_says_what_remains(prod):
    prod.ack.grants[UID] = [grant(prod.cluster().id, "admin", is_owner=1), grant(prod.cluster().id, "ops")]
    for declared in ({"state": "absent"}, {"permissions": [READER]}):
        prod.refused("ack_access", USER, declared, saying=["created the cluster", "disable the user or role in RAM"])
    prod.converge("ack_access", USER, permissions=[{"role_name": "ops"}], state="absent")
    assert prod.ok("ack_access", USER, permissions=[{"role_name": "admin"}])["access"]["is_owner"]


@pytest.mark.parametrize(
    "declared",
    [{"state": "absent"}, {"permissions": []}, {"permissions": [{"role_name": "dev"}], "state": "absent"}],
)
def test_a_revocation_of_a_role_on_all_clusters_says_what_remains(prod, declared):
    prod.ack.grants[UID] = [grant("all-clusters", "dev")]
    prod.refused("ack_access", USER, declared, saying=["dev on all clusters", "Run playbook offboard"])


def test_an_admin_of_all_clusters_is_not_said_to_be_demoted(prod):
    prod.ack.grants[UID] = [grant("all-clusters", "admin"), grant(prod.cluster().id, "ops")]
    prod.refused("ack_access", USER, permissions=[READER], saying="admin on all clusters")


@pytest.mark.parametrize("sts_answers", [True, False])
def test_a_caller_who_cannot_see_the_grant_is_not_told_that_it_is_gone(prod, sts_answers):
    prod.changed("ack_access", USER, permissions=[READER])
    prod.ack.not_administered.add(prod.cluster().id)
    if not sts_answers:
        prod.inject("denied", "GetCallerIdentity", count=9)
    for declared in ({"state": "absent"}, {"permissions": []}):
        prod.refused("ack_access", USER, declared, saying=["no admin of cluster prod", "remain"])
    assert roles(prod) == ["restricted"]


def test_a_ram_user_who_is_an_admin_revokes_and_reruns_in_silence(prod):
    prod.ack.not_administered.add("c-another")
    prod.changed("ack_access", USER, permissions=[READER])
    prod.converge("ack_access", USER, state="absent")
    assert not prod.ok("ack_access", USER, state="absent").warned
    prod.inject("denied", "GetCallerIdentity")
    assert "proves nothing" in prod.ok("ack_access", USER, state="absent").warned


@pytest.mark.parametrize(
    ("slip", "saying"), [({"cluster": "prdo"}, "still has roles on: prod"), ({"uid": "alice"}, "not its name")]
)
def test_a_revocation_that_misses_its_aim_is_refused(prod, slip, saying):
    prod.changed("ack_access", USER, permissions=[READER])
    prod.refused("ack_access", USER, slip, state="absent", saying=saying)


def test_access_is_revoked_although_a_pool_of_the_same_task_fails(prod):
    prod.changed("ack_access", USER, permissions=[READER])
    prod.inject("node_failed", "CreateClusterNodePool")
    stack = {"cluster": {"name": "prod"}, "node_pools": [{"name": "general", **MACHINES, "desired_size": 2}]}
    prod.failed("ack_stack", stack, access=[{"uid": UID, "state": "absent"}], saying="general")
    assert roles(prod) == []


def test_access_is_revoked_while_a_node_has_failed(prod):
    prod.changed("ack_access", USER, permissions=[READER])
    stack = {"cluster": {"name": "prod"}, "node_pools": [{"name": "general", **MACHINES, "desired_size": 2}]}
    prod.changed("ack_stack", stack)
    prod.pool().nodes[0].update(state="failed", node_status="Unknown")
    assert "is failed" in prod.changed("ack_stack", stack, access=[{"uid": UID, "state": "absent"}]).warned
    assert roles(prod) == []


def test_a_ram_role_is_revoked_as_one(prod):
    prod.changed("ack_access", USER, permissions=[READER | {"is_ram_role": True}])
    prod.converge("ack_access", USER, permissions=[READER, DEV_IN_SHOP])
    body = prod.converge("ack_access", USER, state="absent").sent("UpdateUserPermissions").body
    assert [entry["is_ram_role"] for entry in body] == [True, True]


def test_what_people_type_is_understood(prod):
    prod.changed("ack_access", USER, permissions=[READER])
    typed = {"Role_Name": " Restricted", "role_type": "Cluster", "namespace": "", "cluster": prod.cluster().id}
    assert not prod.ok("ack_access", USER, uid=int(UID), permissions=[typed, READER]).warned
    prod.changed("ack_access", USER, state="absent")
    assert prod.ok("ack_access", USER, cluster="gone", state="absent")["access"] is None


@pytest.mark.parametrize("skip", [0, 1], ids=["granting", "revoking"])
@pytest.mark.parametrize("fault", ["lost_request", "lost_reply", "error_after", "busy", "throttle", "late"])
def test_a_change_arrives_in_spite_of_a_fault(prod, fault, skip):
    prod.changed("ack_access", USER, permissions=[READER])
    prod.inject(fault, "UpdateUserPermissions", skip=skip)
    prod.changed("ack_access", USER, permissions=[DEV_IN_SHOP])
    assert roles(prod) == ["dev@shop"]


def test_a_revocation_that_did_not_happen_fails(prod):
    prod.changed("ack_access", USER, permissions=[READER])
    prod.inject("dropped", "UpdateUserPermissions")
    prod.failed("ack_access", USER, state="absent", saying="restricted on the cluster is still granted")


def test_a_caller_who_is_no_admin_is_told_so(prod):
    prod.ack.not_administered.add(prod.cluster().id)
    result = prod.failed("ack_access", USER, permissions=[READER], saying="must itself be an admin")
    assert (result["error"]["kind"], result["changed"]) == ("denied", False)


@pytest.mark.parametrize(
    ("permissions", "saying"),
    [
        (None, "To revoke all, set state: absent"),
        ([{"role_name": "developer"}], "set is_custom: true"),
        ([{"role_name": "admin", "namespace": "shop"}], "only for a whole cluster"),
        ([READER | {"role_type": "all-clusters"}], "the task's cluster only"),
        ([READER | {"role_type": "namespace"}], "needs a namespace"),
        ([READER | {"is_ram_role": True}, DEV_IN_SHOP | {"is_ram_role": False}], "is_ram_role differs"),
    ],
)
def test_bad_input_is_refused(prod, permissions, saying):
    prod.refused("ack_access", USER, permissions=permissions, saying=saying)
