"""Preflight and the cost estimate, given a plan's plain facts."""

import pytest

from support.collection import internal
from support.lookups import lookups
from support.samples import CLUSTER, MACHINES

Findings = internal("_core.engine.appraisal").Findings
model = internal("_ack.preflight.model")
NotChecked = internal("_core.errors").NotChecked
G7, C7, ZONE_A, ZONE_B = "ecs.g7.xlarge", "ecs.c7.2xlarge", "cn-hangzhou-a", "cn-hangzhou-b"
NODES = MACHINES | {"key_pair": "opps", "security_group_ids": ["sg-1"]}


def new_pool(nodes=3, name="general", **settings):
    return model.PoolChange(name, {}, NODES | settings, 0, nodes)


def findings_of(change, **options):
    findings = Findings()
    internal("_ack.preflight.appraise").preflight(lookups(**options), change, findings)
    return findings


def check(*pools, cluster=(), **options):
    change = model.ClusterChange(
        "prod", CLUSTER | {"security_group_id": "sg-1"} | dict(cluster), True, pools or (new_pool(),)
    )
    return findings_of(change, **options)


def cost(*pools):
    found = internal("_ack.preflight.cost").monthly_cost(lookups(), pools)
    return found.change, found.least, found.most


def test_made_up_ids_raise_no_finding(cloud):
    pool = new_pool(data_disks=[{"category": "cloud_auto"}])
    assert check(pool, cluster={"pod_vswitch_ids": ["vsw-9"], "security_group_id": "sg-2"}) == Findings()


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ({"vpc": "vpc-1", "absent": True}, "VPC vpc-1 was not found in cn-hangzhou"),
        ({"vpc": "vpc-1", "fields": {"CidrBlock": "10.0.0.0/8"}}, "pod_cidr 10.64.0.0/16 overlaps 10.0.0.0/8"),
        ({"vpc": "vpc-1", "fields": {"CidrBlock": "172.16.0.0/12"}}, "service_cidr 172.21.0.0/20 overlaps"),
        ({"vswitch": "vsw-1", "absent": True}, "node pool general: vSwitch vsw-1 was not found"),
        ({"vswitch": "vsw-1", "fields": {"VpcId": "vpc-2"}}, "vsw-1 is in vpc-2, and the cluster is in vpc-1"),
        ({"vswitch": "vsw-1", "fields": {"AvailableIpAddressCount": 2}}, "3 new nodes need an address each, and 2"),
        ({"security_group": "sg-1", "absent": True}, "security group sg-1 was not found"),
        ({"security_group": "sg-1", "fields": {"VpcId": "vpc-2"}}, "security group sg-1 is in vpc-2"),
        ({"key_pair": "opps", "absent": True}, "key pair opps was not found"),
        ({"instance_type": G7, "absent": True}, f"{G7} is not sold in cn-hangzhou."),
        ({"instance_type": G7, "sold_in": [ZONE_B]}, f"is not sold in {ZONE_A} (it is in stock in {ZONE_B})"),
        ({"instance_type": G7, "sold_out_in": ["*"]}, f"{G7} is sold out in {ZONE_A}."),
        ({"quota": "node_quota", "value": 2}, "there would be 3 nodes, and the quota node_quota is 2"),
    ],
)
def test_a_problem_is_named(cloud, change, problem):
    cloud.tamper(**change)
    assert problem in "\n".join(check().problems)


def test_a_disk_that_the_type_refuses_is_a_problem_only_if_it_was_declared(cloud):
    cloud.tamper(instance_type=G7, disk_categories=["cloud_essd"])
    assert (
        "no system disk of cloud_ssd (it takes cloud_essd)"
        in check(new_pool(system_disk_category="cloud_ssd")).problems[0]
    )
    with_data = new_pool(system_disk_category="cloud_essd", data_disks=[{"category": "cloud_ssd"}])
    assert "no data disk of cloud_ssd" in check(with_data).problems[0]
    by_default = check()
    assert (by_default.problems, len(by_default.warnings)) == ([], 1)


def test_one_type_in_stock_in_one_zone_is_enough(cloud):
    cloud.tamper(vswitch="vsw-2", fields={"ZoneId": ZONE_B})
    cloud.tamper(instance_type=G7, sold_out_in=["*"])
    cloud.tamper(instance_type=C7, sold_out_in=[ZONE_A])
    found = check(new_pool(instance_types=[G7, C7], vswitch_ids=["vsw-1", "vsw-2"]))
    assert (found.problems, found.warnings) == ([], [f"node pool general: {G7} is sold out in {ZONE_A}, {ZONE_B}."])


def test_pools_share_a_vswitchs_addresses(cloud):
    cloud.tamper(vswitch="vsw-1", fields={"AvailableIpAddressCount": 5})
    assert not check(new_pool(), new_pool(name="batch", vswitch_ids=["vsw-1", "vsw-2"])).problems
    (problem,) = check(new_pool(), new_pool(name="batch")).problems
    assert "general, batch: 6 new nodes" in problem


def test_other_clusters_count_against_networks_and_quotas(prod):
    prod.tamper(quota="amk_cluster_quota", value=1)
    prod.tamper(quota="cluster_nodepool_quota", value=1)
    services, pods, pools, clusters = check(new_pool(), new_pool(name="batch")).problems
    assert "service_cidr 172.21.0.0/20 overlaps" in services
    assert "which cluster prod uses" in pods
    assert "2 node pools" in pools
    assert "amk_cluster_quota is 1" in clusters


def test_thin_evidence_is_a_doubt(cloud):
    cloud.tamper(quota="max-postpaid-instance-vcpu-count", value=50)
    cloud.tamper(quota="used-postpaid-instance-vcpu-count", value=8)
    cloud.tamper(quota="node_quota", value=2)
    cloud.tamper(vswitch="vsw-9", fields={"ZoneId": ZONE_B})
    overriding = {"quotas": {"nodes": {"quota": "500"}}}
    cloud.clouds.distort = lambda action, reply: reply | overriding if action == "DescribeUserQuota" else reply
    found = check(new_pool(11), cluster={"pod_vswitch_ids": ["vsw-9"]})
    assert found.problems == []
    for words, doubt in zip(
        ["pod_vswitch_ids", "44 vCPUs", "Basic edition", "node_quota"], found.warnings, strict=True
    ):
        assert words in doubt


@pytest.mark.parametrize(("kind", "most_calls"), [("denied", 9), ("lost_request", 6), ("html", 6)])
def test_lookups_that_fail_are_given_up_quickly(cloud, kind, most_calls):
    cloud.inject(kind, count=0)
    found = check(*(new_pool(name=f"pool-{n}", vswitch_ids=[f"vsw-{n}"], key_pair=f"key-{n}") for n in range(3)))
    assert (found.problems, found.lookup_failed) == ([], True)
    assert {"stock", "vSwitches", "key pairs"} <= {what for each in found.not_checked.values() for what in each}
    assert len(cloud.clouds.calls) <= most_calls


def test_a_reply_without_its_list_proves_nothing(cloud):
    cloud.clouds.distort = lambda _action, _reply: {"RequestId": "1"}
    found = check()
    assert (found.problems, found.warnings, bool(found.not_checked)) == ([], [], True)
    with pytest.raises(NotChecked):
        cost(new_pool())


def test_no_endpoint_is_guessed_beside_one_of_the_users_own(cloud, monkeypatch):
    monkeypatch.delenv("ALIBABA_CLOUD_ECS_ENDPOINT")
    found = check()
    assert "ecs_endpoint is not" in next(iter(found.not_checked))
    assert {call.service for call in cloud.clouds.calls} == {"cs", "vpc"}


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"endpoint": "https://cs-vpc.cn-beijing.aliyuncs.com"}, "https://ecs-vpc.cn-beijing.aliyuncs.com"),
        ({"endpoint": "https://cs.cn-beijing.aliyuncs.com"}, "https://ecs.cn-beijing.aliyuncs.com"),
        ({"endpoint": "https://cs.aliyuncs.com"}, None),
        ({"endpoint": "https://cs.cn-beijing.aliyuncs.com.example.com"}, None),
        ({"vpc_endpoint": "https://proxy.example.com"}, None),
    ],
)
def test_an_endpoint_follows_only_from_alibabas_own(options, expected):
    assert internal("_ack.client.connection").lookup_endpoint("ecs", options, "cn-beijing") == expected


def test_a_pool_that_shrinks_is_not_looked_up(cloud):
    change = model.ClusterChange("prod", CLUSTER, False, (model.PoolChange("general", NODES, NODES, 5, 2),))
    assert findings_of(change) == Findings()
    assert not cloud.clouds.calls


@pytest.fixture
def priced(cloud):
    """With its 120 GiB of disk a g7 costs 1.00 an hour or 500 a month, and a c7 2.00 an hour."""
    cloud.tamper(instance_type=G7, hourly_price=0.88, monthly_price=440)
    cloud.tamper(instance_type=C7, hourly_price=1.88)
    return cloud


def autoscaled(least, most):
    return NODES | {"auto_scaling": {"enable": True, "min_instances": least, "max_instances": most}}


SUBSCRIBED = NODES | {"instance_charge_type": "PrePaid"}


@pytest.mark.parametrize(
    ("before", "after", "nodes", "expected"),
    [
        ({}, NODES, (0, 3), (2190, 2190, 2190)),
        (NODES, NODES, (3, 1), (-1460, -1460, -1460)),
        (NODES, {}, (3, 0), (-2190, -2190, -2190)),
        (NODES, NODES | {"instance_types": [C7]}, (3, 4), (1460, 1460, 1460)),
        ({}, NODES | {"instance_types": [C7, G7]}, (0, 1), (1460, 730, 1460)),
        ({}, NODES | {"data_disks": [{"size": 1000}]}, (0, 1), (1460, 1460, 1460)),
        ({}, NODES | {"spot_strategy": "SpotAsPriceGo"}, (0, 1), (216.08, 216.08, 730)),
        ({}, SUBSCRIBED, (0, 2), (1000, 1000, 1000)),
        (SUBSCRIBED, SUBSCRIBED, (2, 0), (0, 0, 0)),
        ({}, autoscaled(2, 10), (0, 2), (1460, 1460, 7300)),
        (autoscaled(2, 10), autoscaled(2, 12), (5, 5), (0, 0, 1460)),
        (autoscaled(2, 10), autoscaled(2, 10), (5, 5), (0, 0, 0)),
    ],
)
def test_the_monthly_cost(priced, before, after, nodes, expected):
    assert cost(model.PoolChange("general", before, after, *nodes)) == expected
