"""The vendor's ECS and VPC SDKs as the judge of our lookups and of the sandbox. They are imported only when needed."""

import functools
import importlib
import json
import os
import re
from types import SimpleNamespace

import pytest
from alibabacloud_tea_openapi.utils_models import Config

from support import samples
from support.collection import internal
from support.lookups import lookups
from support.sdks import Alibaba

PACKAGES = {
    "sts": "alibabacloud_sts20150401",
    "slb": "alibabacloud_slb20140515",
    "nlb": "alibabacloud_nlb20220430",
    "alb": "alibabacloud_alb20200616",
    "ram": "alibabacloud_ram20150501",
    "ecs": "alibabacloud_ecs20140526",
    "vpc": "alibabacloud_vpc20160428",
    "ess": "alibabacloud_ess20220222",
}
REGION, TYPE = {"RegionId": "cn-hangzhou"}, "ecs.g7.xlarge"
AVAILABLE = REGION | {"IoOptimized": "optimized", "InstanceType": TYPE}
SPOT = {"InstanceChargeType": "PostPaid", "SpotStrategy": "SpotAsPriceGo"}
DISK = {"Category": "cloud_essd", "Size": 100, "PerformanceLevel": "PL1"}
POOL = {
    "instance_types": [TYPE],
    "instance_charge_type": "PrePaid",
    "system_disk_category": "cloud_essd",
    "system_disk_size": 100,
    "system_disk_performance_level": "PL1",
    "data_disks": [{"category": "cloud_essd", "size": 100, "performance_level": "PL1"}] * 2,
}
USED = "used-spot-instance-vcpu-count"


def price_of_a_pool(client):
    pool = internal("_ack.preflight.model").PoolChange("general", {}, POOL, 0, 1)
    return internal("_ack.preflight.cost").monthly_cost(client, [pool])


# Our call, and the same request for the SDK's model.
CASES = {
    "GetCallerIdentity": (lambda client: client.caller()["AccountId"], {}),
    "DescribeVpcs": (lambda client: client.vpc("vpc-1"), REGION | {"VpcId": "vpc-1"}),
    "DescribeVSwitches": (
        lambda client: client.vswitch("vsw-1", "vpc-1"),
        REGION | {"VSwitchId": "vsw-1", "VpcId": "vpc-1"},
    ),
    "DescribeSecurityGroups": (
        lambda client: client.security_group("sg-1", "vpc-1"),
        REGION | {"SecurityGroupIds": '["sg-1"]', "VpcId": "vpc-1"},
    ),
    "DescribeSecurityGroupAttribute": (
        lambda client: client.ingress_rules("sg-1"),
        REGION | {"SecurityGroupId": "sg-1", "Direction": "ingress", "MaxResults": 1000},
    ),
    "ListUsers": (lambda client: client.principals("user"), {"MaxItems": 1000}),
    "ListRoles": (lambda client: client.principals("role"), {"MaxItems": 1000}),
    "DescribeKeyPairs": (lambda client: client.key_pair("运维 ops"), REGION | {"KeyPairName": "运维 ops"}),
    "DescribeAvailableResource": (
        lambda client: client.available("InstanceType", TYPE, **SPOT),
        AVAILABLE | SPOT | {"DestinationResource": "InstanceType"},
    ),
    "DescribeAvailableResource for disks": (
        lambda client: client.available("DataDisk", TYPE, ResourceType="instance", SystemDiskCategory="cloud_essd"),
        AVAILABLE | {"DestinationResource": "DataDisk", "ResourceType": "instance", "SystemDiskCategory": "cloud_essd"},
    ),
    "DescribeAvailableResource by size": (
        lambda client: client.available("InstanceType", None, Cores=4, Memory=16.0),
        REGION | {"IoOptimized": "optimized", "DestinationResource": "InstanceType", "Cores": 4, "Memory": 16.0},
    ),
    "DescribeInstanceTypes": (lambda client: client.cores(TYPE), {"InstanceTypes": [TYPE]}),
    "DescribePrice": (
        price_of_a_pool,
        REGION
        | {"ResourceType": "instance", "InstanceType": TYPE, "PriceUnit": "Month"}
        | {"SystemDisk": DISK, "DataDisk": [DISK, DISK]},
    ),
    "DescribeAccountAttributes": (lambda client: client.account_attributes(USED), REGION | {"AttributeName": [USED]}),
}
# The same for the reads of a pool's one machine, from the IDs of the machine and of its scaling group.
MACHINE_CASES = {
    "DescribeInstances": lambda machine, _group: (
        lambda client: client.instances([machine]),
        REGION | {"InstanceIds": f'["{machine}"]', "MaxResults": 100},
    ),
    "DescribeDisks": lambda machine, _group: (
        lambda client: client.disks(machine),
        REGION | {"InstanceId": machine, "MaxResults": 100},
    ),
    "DescribeScalingActivities": lambda _machine, group: (
        lambda client: client.scaling_activities(group),
        REGION | {"ScalingGroupId": group, "PageSize": 50},
    ),
    "DescribeScalingInstances": lambda _machine, group: (
        lambda client: client.scaling_instances(group),
        REGION | {"ScalingGroupId": group, "PageNumber": 1, "PageSize": 50},
    ),
}


@functools.cache
def sdk(product):
    client, models = (importlib.import_module(f"{PACKAGES[product]}.{part}") for part in ("client", "models"))
    return SimpleNamespace(Client=client.Client, models=models)


def ask(product, action, request):
    config = Config(
        access_key_id=os.environ["ALIBABA_CLOUD_ACCESS_KEY_ID"],
        access_key_secret=os.environ["ALIBABA_CLOUD_ACCESS_KEY_SECRET"],
        endpoint=os.environ[f"ALIBABA_CLOUD_{product.upper()}_ENDPOINT"].removeprefix("http://"),
        protocol="http",
    )
    client = sdk(product).Client(config)
    (method,) = (name for name in vars(type(client)) if name.replace("_", "") == action.lower())
    given = [getattr(sdk(product).models, f"{action}Request")().from_map(request)] if request else []
    for model in given:  # from_map turns an omitted list into an empty one
        vars(model).update({name: None for name, value in vars(model).items() if value == []})
    return getattr(client, method)(*given).body


def assert_types(model):
    for name, value in vars(model).items():
        for item in [] if value is None or name.startswith("_") else value if isinstance(value, list) else [value]:
            declared = re.findall(r"\w+", type(model).__init__.__annotations__[name])[-1]
            assert type(item).__name__ == declared, name
            if hasattr(item, "to_map"):
                assert_types(item)


def test_every_lookup_has_a_case():
    actions = {case.split()[0] for case in (*CASES, *MACHINE_CASES)}
    assert actions == set(internal("_ack.client.lookups").ACTIONS)
    assert actions | {"TagResources"} == set(internal("_sandbox.ecs.gateway").ACTIONS)


@pytest.mark.parametrize("case", CASES)
def test_we_send_what_the_sdk_sends_and_it_reads_all_of_the_reply(cloud, case):
    cloud.ack.grants |= {"1": [], "2": [{"is_ram_role": 1}]}
    assert_like_the_sdk(cloud, case.split()[0], *CASES[case])


@pytest.mark.parametrize("action", MACHINE_CASES)
def test_the_same_holds_for_the_reads_of_machines(prod, action):
    pool = prod.changed("ack_node_pool", samples.POOL, desired_size=1, key_pair="ops")["node_pool"]
    prod.clouds.calls.clear()
    machine = prod.pool().nodes[0]["instance_id"]
    assert_like_the_sdk(prod, action, *MACHINE_CASES[action](machine, pool["scaling_group_id"]))


def test_and_for_the_one_write(prod):
    prod.changed("ack_node_pool", samples.POOL, desired_size=1)
    prod.clouds.calls.clear()
    machines = [prod.pool().nodes[0]["instance_id"]]
    tags = internal("_ack.client.tagging").MachineTags(lookups().api)
    request = REGION | {"ResourceType": "instance", "ResourceId": machines, "Tag": [{"Key": "team", "Value": "web"}]}
    assert_like_the_sdk(prod, "TagResources", lambda _lookups: tags.add(machines, {"team": "web"}), request)


@pytest.mark.parametrize(
    ("product", "action", "query"),
    [
        ("slb", "DescribeLoadBalancers", REGION | {"PageNumber": 1, "PageSize": 100}),
        ("nlb", "ListLoadBalancers", REGION | {"MaxResults": 100}),
        ("alb", "ListLoadBalancers", {"MaxResults": 100}),
    ],
)
def test_and_for_the_listings_of_load_balancers(prod, product, action, query):
    def ours(client):
        return list(internal("_ack.leftovers").balancers(product, client.api, **{"Tag.1.Key": "ack.aliyun.com"}))

    prod.tamper(cluster="prod", load_balancers=[product])
    prod.clouds.calls.clear()
    assert_like_the_sdk(prod, action, ours, query | {"Tag": [{"Key": "ack.aliyun.com"}]})


def assert_like_the_sdk(cloud, action, ours, request):
    replies = []
    cloud.clouds.distort = lambda _action, document: replies.append(document) or document
    assert ours(lookups())
    body = ask(cloud.clouds.calls[0].service, action, request)
    sent = [
        (call.service, call.method, call.path, call.query, call.raw, call.action, call.headers["x-acs-version"])
        for call in cloud.clouds.calls
    ]
    assert sent[0] == sent[1]
    assert json.loads(json.dumps(body.to_map())) == replies[1]
    assert_types(body)


def test_the_sdk_reads_a_rejection(cloud):
    cloud.inject("denied")
    with pytest.raises(Exception, match=r"Forbidden\.RAM"):
        ask("vpc", "DescribeVpcs", REGION)


def test_the_sdk_reads_acks_quotas(cloud):
    cloud.tamper(quota="node_quota", value=7)
    assert Alibaba().call("DescribeUserQuota")["node_quota"] == lookups().ack_quotas()["node_quota"] == 7


@pytest.mark.parametrize("product", sorted(PACKAGES.keys() - {"sts"}))
@pytest.mark.parametrize("region", ["cn-hangzhou", "cn-beijing", "eu-central-1", "cn-shanghai-finance-1"])
def test_our_usual_host_is_the_sdks(product, region):
    theirs = sdk(product).Client(Config(access_key_id="a", access_key_secret="b", region_id=region))._endpoint
    assert internal("_ack.client.connection").lookup_endpoint(product, {}, region) == f"https://{theirs}"
