"""What keeps a first cluster or pool from working is named before anything is bought."""

import pytest

from support.samples import AUTOSCALED, CLUSTER, POOL

BASIC = "AliyunCSManagedKubernetesRole"
APART = POOL | {"desired_size": 2, "security_group_ids": ["sg-apart"]}
RULE = {"Policy": "Accept", "IpProtocol": "TCP", "PortRange": "6443/6443", "SourceCidrIp": "198.18.0.0/16"}


def doctors_word(rig, name):
    return next((each["status"], each["detail"]) for each in rig.ok("ack_doctor")["checks"] if each["name"] == name)


def test_a_first_cluster_waits_for_its_service_roles(cloud):
    cloud.tamper(service_role=BASIC, absent=True)
    status, detail = doctors_word(cloud, "service roles")
    assert (status, BASIC in detail, "cs.console.aliyun.com" in detail) == ("failed", True, True)
    cloud.refused("ack_cluster", CLUSTER, saying=[BASIC, "AdministratorAccess"])
    cloud.failed("ack_cluster", CLUSTER, preflight="off", saying="cncloud.k8s.doctor")
    cloud.tamper(service_role=BASIC)
    assert not cloud.converge("ack_cluster", CLUSTER).warned


def test_a_role_stops_only_what_needs_it(prod):
    prod.tamper(service_role="AliyunOOSLifecycleHook4CSRole", absent=True)
    prod.refused("ack_node_pool", POOL, desired_size=1, saying="trusting oos.aliyuncs.com")
    prod.tamper(service_role="AliyunOOSLifecycleHook4CSRole")
    prod.tamper(service_role="AliyunCSManagedAutoScalerRole", absent=True)
    prod.changed("ack_node_pool", POOL, desired_size=1)
    prod.refused("ack_node_pool", POOL, AUTOSCALED, saying="activate Auto Scaling")


def test_a_closed_security_group_is_named_before_nodes_are_bought(prod):
    prod.tamper(cluster="prod", admits_nodes=False)
    group = prod.cluster().record["security_group_id"]
    prod.refused("ack_node_pool", APART, saying=["TCP 6443", f"--SecurityGroupId {group} "])
    prod.converge("ack_node_pool", APART, name="inside", security_group_ids=["sg-apart", group])
    prod.tamper(cluster="prod", admits_nodes=True)
    prod.converge("ack_node_pool", APART)


@pytest.mark.parametrize(
    ("rule", "admits"),
    [
        ({}, True),
        ({"IpProtocol": "ALL", "PortRange": "-1/-1"}, True),
        ({"PortRange": "1/65535", "SourceCidrIp": "", "SourceGroupId": "sg-apart"}, True),
        ({"SourceCidrIp": "", "SourcePrefixListId": "pl-1"}, True),
        ({"PortRange": "22/22"}, False),
        ({"IpProtocol": "UDP"}, False),
        ({"SourceCidrIp": "203.0.113.0/24"}, False),
        ({"Policy": "Drop"}, False),
    ],
)
def test_which_rules_let_nodes_in(prod, rule, admits):
    rules = {"Permissions": {"Permission": [RULE | rule]}}
    prod.clouds.distort = lambda action, reply: rules if action == "DescribeSecurityGroupAttribute" else reply
    assert ("TCP 6443" not in prod.run("ack_node_pool", APART, check=True).get("msg", "")) == admits


def test_the_doctor_says_why_a_pools_nodes_never_joined(cloud):
    cloud.settings.made_group_admits_nodes = False
    result = cloud.failed("ack_stack", cluster=CLUSTER, node_pools=[APART], saying="general")
    assert "security_group_id: sg-apart" in result.warned
    status, detail = doctors_word(cloud, "security group")
    assert (status, "AuthorizeSecurityGroup" in detail) == ("failed", True)
    cloud.inject("denied", "DescribeSecurityGroupAttribute")
    assert doctors_word(cloud, "security group")[1] == "not checked: ecs:DescribeSecurityGroupAttribute is denied."
    cloud.tamper(cluster="prod", admits_nodes=True)
    assert doctors_word(cloud, "security group")[0] == "ok"
