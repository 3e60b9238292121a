"""The machines of ACK's pools, as ECS and ESS show them. Each function is named after its API action."""

from __future__ import annotations

import json

from ..world import Json, Rejected
from .state import Ecs, page_of, tag_list, tagged, token_page, utc

MOST_INSTANCES = 100


def existing(ecs: Ecs, region: str) -> dict[str, Json]:
    ack = ecs.ack
    alive = (*ack.retained, *(node["instance_id"] for cluster in ack.clusters.values() for node in cluster.nodes))
    return {each: ack.machines[each] for each in alive if ack.machines[each]["region"] == region}


def pool_tags(machine: Json) -> Json:
    """What a pool gives its machines [docs]. They are taken to stay when the node leaves."""
    own = {"ack.aliyun.com": machine["cluster_id"], "ack.alibabacloud.com/nodepool-id": machine["pool_id"]}
    return {tag["key"]: tag.get("value", "") for tag in machine["tags"]} | own


def _instance(ecs: Ecs, instance_id: str, machine: Json) -> Json:
    metadata = machine.get("instance_metadata_options") or {}
    return {
        "InstanceId": instance_id,
        "InstanceName": machine["name"],
        "InstanceType": machine["instance_type"],
        "Status": "Running",
        "CreationTime": utc(machine["created"]),
        "ZoneId": machine["zone"],
        "InstanceChargeType": ecs.ack.charge_types[instance_id],
        "SpotStrategy": machine["spot_strategy"],
        "DeploymentSetId": machine["deploymentset_id"],
        "InternetMaxBandwidthOut": machine["internet_max_bandwidth_out"],
        "VpcAttributes": {"VSwitchId": machine["vswitch_id"]},
        "SecurityGroupIds": {"SecurityGroupId": machine["security_group_ids"]},
        "MetadataOptions": {"HttpTokens": metadata.get("http_tokens", "")},
        "Tags": tag_list(pool_tags(machine)),
        **({"KeyPairName": machine["key_pair"]} if machine["key_pair"] else {}),
    }


def describe_instances(ecs: Ecs, query: dict[str, str]) -> Json:
    """A caller without the right gets an empty list, and only a dry run tells [sdk]."""
    if query.get("DryRun") == "true":
        raise Rejected(400, "DryRunOperation", "The request has passed the dry run.")
    named = json.loads(query.get("InstanceIds", "[]"))
    if len(named) > MOST_INSTANCES:
        raise Rejected(400, "InvalidParameter", f"InstanceIds holds at most {MOST_INSTANCES}.")
    machines = {} if ecs.world.suffers("denied") else existing(ecs, query["RegionId"])
    instances = [_instance(ecs, each, machines[each]) for each in named or machines if each in machines]
    return token_page(query, "Instances", "Instance", tagged(query, instances), MOST_INSTANCES)


def tag_resources(ecs: Ecs, query: dict[str, str]) -> Json:
    """It takes 50 resources and 20 tags [sdk]. A tag that a machine has gets the new value."""
    named = [value for name, value in query.items() if name.startswith("ResourceId.")]
    keys = {value: name for name, value in query.items() if name.endswith(".Key")}
    machines = existing(ecs, query["RegionId"])
    if query["ResourceType"] != "instance" or len(named) > 50 or len(keys) > 20 or set(named) - set(machines):
        raise Rejected(400, "InvalidParameter", "It takes up to 50 instances that exist, and up to 20 tags.")
    tags = [{"key": key, "value": query.get(name.replace(".Key", ".Value"), "")} for key, name in keys.items()]

    def apply() -> None:
        for machine in map(machines.__getitem__, named):
            machine["tags"] = [*(tag for tag in machine["tags"] if tag["key"] not in keys), *tags]

    ecs.world.operate(apply)
    return {}


def describe_scaling_instances(ecs: Ecs, query: dict[str, str]) -> Json:
    """It also lists machines that never joined [recorded], and its list is not wrapped twice [sdk]."""
    pools = (pool for cluster in ecs.ack.clusters.values() for pool in cluster.pools.values())
    members = [
        {
            "InstanceId": node["instance_id"],
            "CreationType": "Attached" if ecs.ack.machines[node["instance_id"]]["attached"] else "AutoCreated",
            "ZoneId": pool.zones[node["instance_id"]],
        }
        for pool in pools
        if pool.record["scaling_group"]["scaling_group_id"] == query["ScalingGroupId"]
        for node in pool.nodes
    ]
    page = page_of(query, "ScalingInstances", "Instance", members)
    return page | {"ScalingInstances": page["ScalingInstances"]["Instance"]}
