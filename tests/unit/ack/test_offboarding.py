"""Who can get into a cluster, and ending one person's access to all of them."""

import pytest

from support.collection import internal
from support.samples import CLUSTER

LEAVER, STAYER = "201", "202"
REGIONS = {"prod": "cn-hangzhou", "staging": "cn-hangzhou", "north": "cn-beijing"}
EVERYWHERE = {"resource_id": "all-clusters", "resource_type": "console", "role_type": "ops", "role_name": ""}
EVERYWHERE |= {"is_owner": 0, "is_ram_role": 0}


@pytest.fixture
def team(cloud):
    """Two people, each with a role and a kubeconfig on three clusters in two regions."""
    for name, region in REGIONS.items():
        cloud.changed("ack_cluster", CLUSTER, name=name, region=region, vpc_id=f"vpc-{name}")
        for uid in (LEAVER, STAYER):
            roles = [{"role_name": "dev", "namespace": "shop"}, {"role_name": "viewer", "is_custom": True}]
            cloud.changed("ack_access", cluster=name, region=region, uid=uid, permissions=roles)
            cloud.tamper(ram_user=uid, cluster=name)
    return cloud


def access_of(rig, uid):
    """The clusters on which it has a role, and those whose kubeconfig works."""
    names = {cluster.id: cluster.record["name"] for cluster in rig.ack.clusters.values()}
    roles = {names.get(each["resource_id"].partition("/")[0], "all") for each in rig.ack.grants[uid]}
    return roles, {name for name in REGIONS if rig.cluster(name).kubeconfigs[uid]["cert_state"] != "Removed"}


def test_a_leaver_keeps_nothing_in_any_region_and_the_others_keep_all(team):
    team.ack.grants[LEAVER].append(EVERYWHERE)
    result = team.converge("ack_offboard", uid=LEAVER)
    assert access_of(team, LEAVER) == (set(), set())
    assert access_of(team, STAYER) == (set(REGIONS), set(REGIONS))
    assert (result["remaining"], result["not_checked"], result.warned) == ([], [], "")


@pytest.mark.parametrize("fault", ["lost_reply", "lost_request", "error_after", "throttle"])
def test_it_gets_through_trouble_on_the_way(team, fault):
    team.inject(fault, "CleanClusterUserPermissions")
    team.changed("ack_offboard", uid=LEAVER)
    assert access_of(team, LEAVER) == (set(), set())


def test_a_revocation_that_does_not_arrive_is_named_and_stops_no_other(team):
    team.inject("dropped", "CleanClusterUserPermissions")
    team.failed("ack_offboard", uid=LEAVER, saying="cluster north in cn-beijing: it still has a kubeconfig.")
    assert access_of(team, LEAVER) == (set(), {"north"})


def test_access_outside_the_named_regions_stays_and_fails_the_task(team):
    for check in (True, False):
        team.failed("ack_offboard", uid=LEAVER, regions="cn-hangzhou", saying="Add cn-beijing to regions", check=check)
    assert access_of(team, LEAVER) == ({"north"}, {"north"})
    team.changed("ack_offboard", uid=LEAVER, regions="cn-hangzhou, cn-beijing")


def test_a_creator_loses_the_rest_and_is_named(team):
    created = {"resource_id": team.cluster().id, "resource_type": "cluster", "role_type": "admin", "is_owner": 1}
    team.ack.grants[LEAVER].append(EVERYWHERE | created)
    team.failed("ack_offboard", uid=LEAVER, saying="cluster prod in cn-hangzhou: it created the cluster")
    assert access_of(team, LEAVER) == ({"prod"}, set())


def test_what_the_caller_cannot_see_is_not_taken_to_be_gone(team):
    team.ack.not_administered.add(team.cluster().id)
    team.inject("denied", "ListUserKubeConfigStates", count=0)
    gaps = ["prod in cn-hangzhou: its roles were not checked", "kubeconfig was not checked", "AliyunCSFullAccess"]
    team.failed("ack_offboard", uid=LEAVER, saying=gaps)
    assert access_of(team, LEAVER) == ({"prod"}, set(REGIONS))


def test_a_cluster_that_the_users_own_list_lacks_is_asked_itself(team):
    empty = {"states": [], "page": {"total_count": 0}}
    team.clouds.distort = lambda action, reply: empty if action == "ListUserKubeConfigStates" else reply
    team.changed("ack_offboard", uid=LEAVER)
    assert access_of(team, LEAVER) == (set(), set())


def test_the_caller_cannot_lock_itself_out(team):
    team.ack.not_administered.add(team.cluster("north").id)
    team.refused("ack_offboard", uid=internal("_sandbox.ack.access").CALLER, saying="the caller")


def test_an_id_that_the_account_does_not_know_is_pointed_out(team):
    assert "no user or role of this account" in team.ok("ack_offboard", uid="210").warned
    team.tamper(ram_user="284731905562081473", cluster="prod")
    team.refused("ack_offboard", uid="284731950562081473", saying="Did you mean 284731905562081473")


def test_everyone_is_listed_with_deleted_users_first(team):
    team.tamper(ram_user=STAYER, absent=True)
    team.tamper(ram_user="203")  # has no access
    team.tamper(ram_user="204", cluster="prod", fields={"cert_state": "Expired"})
    team.changed("ack_access", cluster="prod", uid="205", permissions=[{"role_name": "ops", "is_ram_role": True}])
    result = team.ok("ack_access_info", cluster="prod")
    facts = [
        (each["uid"], each["type"], each["kubeconfig"], each["orphaned"], len(each["permissions"]))
        for each in result["users"]
    ]
    assert facts == [
        (STAYER, "user", "valid", True, 2),
        (LEAVER, "user", "valid", False, 2),
        ("204", "user", "expired", False, 0),
        ("205", "role", "none", False, 1),
    ]
    assert (result["not_checked"], f"offboard_uid={STAYER}" in result.warned) == ([], True)
    team.changed("ack_offboard", uid=STAYER)
    assert not team.ok("ack_offboard", uid=STAYER).warned
    assert not any(each["orphaned"] for each in team.ok("ack_access_info", cluster="prod")["users"])


@pytest.mark.parametrize("action", ["ListClusterKubeconfigStates", "ListUsers", "ListRoles"])
def test_a_list_that_is_denied_is_named_and_the_rest_is_shown(team, action):
    team.inject("denied", action, count=0)
    result = team.ok("ack_access_info", cluster="prod")
    (gap,) = result["not_checked"]
    assert (action in gap, [each["uid"] for each in result["users"]]) == (True, [LEAVER, STAYER])


def test_roles_that_are_hidden_from_the_caller_are_not_checked(team):
    team.ack.not_administered.add(team.cluster().id)
    assert "only to an admin" in team.ok("ack_access_info", cluster="prod")["not_checked"][0]


def test_a_reply_without_its_list_does_not_mean_that_nobody_has_a_kubeconfig(team):
    team.clouds.distort = lambda action, reply: {} if action.lower().endswith("kubeconfigstates") else reply
    team.failed("ack_access_info", cluster="prod", saying="holds no result")
    team.failed("ack_offboard", uid=LEAVER, saying="holds no result")
