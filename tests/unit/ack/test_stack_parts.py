"""A stack with its autoscaler, policies and access."""

import pytest

from support.ack import as_role_ack
from support.parts import POLICY_ADDONS, UID, policies, roles, scaling_group, scaling_pool
from support.samples import CLUSTER

REPOS = {"name": "ACKAllowedRepos", "parameters": {"repos": ["ours/"]}}
BARE = {"cluster": CLUSTER, "node_pools": [scaling_pool("spot")]}
WHOLE = BARE | {
    "addons": POLICY_ADDONS,
    "autoscaler": {"expander": "priority", "priorities": {50: ["spot"]}},
    "policies": [REPOS | {"namespaces": ["shop"]}, REPOS | {"namespaces": ["lab"], "action": "warn"}],
    "access": [{"uid": UID, "permissions": [{"role_name": "dev", "namespace": "shop"}]}],
}


@pytest.mark.parametrize("exists", [False, True], ids=["new cluster", "live cluster"])
def test_all_of_it_is_planned_and_then_made(cloud, exists):
    cloud.settings.addons_need_nodes = True
    if exists:
        cloud.changed("ack_cluster", CLUSTER)
    result = cloud.converge("ack_stack", WHOLE)
    assert result["changes"][-4:] == [
        f"create access of {UID}",
        "create autoscaler",
        "create policy ACKAllowedRepos in shop",
        "create policy ACKAllowedRepos in lab",
    ]
    assert cloud.cluster().autoscaling["priorities"] == {"50": [scaling_group(cloud, "spot")]}
    assert ([each["action"] for each in policies(cloud)], roles(cloud)) == (["deny", "warn"], ["dev@shop"])
    assert [each["namespaces"] for each in result["policies"]] == [["shop"], ["lab"]]
    assert (result["autoscaler"]["expander"], result["access"][0]["uid"]) == ("priority", UID)
    assert "autoscaler.priorities" in result["unverified"]


@pytest.mark.parametrize(
    ("change", "saying"),
    [
        ({"addons": []}, "Policies need the add-on gatekeeper"),
        ({"addons": [POLICY_ADDONS[0], POLICY_ADDONS[1] | {"state": "absent"}]}, "policy-template-controller"),
        ({"policies": [{"name": "ACKAllowedRepo"}]}, "Did you mean"),
        ({"policies": [REPOS, REPOS]}, "listed more than once"),
        ({"access": [{"uid": UID, "permissions": [{"role_name": "boss"}]}]}, "is_custom"),
        ({"access": WHOLE["access"] * 2}, "listed more than once"),
        ({"node_pools": [scaling_pool("other")]}, "no node pool 'spot'"),
        ({"node_pools": [{"name": "spot", "state": "absent"}]}, "no node pool 'spot'"),
        ({"addons": [*POLICY_ADDONS, {"name": "cluster-autoscaler", "config": {"Expander": "random"}}]}, "Expander"),
        ({"addons": [*POLICY_ADDONS, {"name": "cluster-autoscaler", "state": "absent"}]}, "contradicts"),
    ],
)
def test_a_mistake_is_refused_before_the_cluster_is_bought(cloud, change, saying):
    cloud.refused("ack_stack", WHOLE, change, saying=saying)


def test_a_pool_that_has_a_priority_is_not_deleted(cloud):
    cloud.changed("ack_stack", WHOLE)
    purge = {"node_pools": [], "purge_node_pools": True, "force": True}
    cloud.refused("ack_stack", WHOLE, purge, saying="names node pool spot, which this task deletes")


def test_parts_that_are_omitted_cost_no_call_and_are_left_alone(cloud):
    cloud.changed("ack_stack", WHOLE)
    result = cloud.ok("ack_stack", as_role_ack(**BARE, autoscaler=None, policies=None, access=[]))
    assert (len(result.calls), len(policies(cloud)), roles(cloud)) == (6, 2, ["dev@shop"])


def test_a_teardown_lets_them_go_with_the_cluster(cloud):
    cloud.changed("ack_stack", WHOLE)
    writes = cloud.converge("ack_stack", WHOLE, state="absent", force=True).writes
    assert writes == ["ModifyClusterNodePool", "DeleteClusterNodepool", "DeleteCluster"]


@pytest.mark.parametrize("after", range(4, 10))
def test_a_rerun_resumes_after_any_write(cloud, after):
    assert cloud.cut_off("ack_stack", WHOLE, after=after, only_writes=True) is None
    assert not cloud.run("ack_stack", WHOLE).get("failed")
    cloud.ok("ack_stack", WHOLE)
    assert (len(policies(cloud)), roles(cloud)) == (2, ["dev@shop"])
