"""The disks of ACK's machines, and the volumes that Kubernetes attaches to them."""

from __future__ import annotations

import secrets
from collections.abc import Iterator

from ..ack.state import Cluster
from ..world import Json
from .instances import existing, pool_tags
from .state import Ecs, tag_list, tagged, token_page, utc

LARGEST_PAGE = 500  # [sdk]


def add_volumes(ecs: Ecs, cluster: Cluster, count: int) -> None:
    """They go round the nodes. The tags are those of the CSI driver's source."""
    tags = {"ack.aliyun.com": cluster.id, "k8s.aliyun.com": "true", "createdby": "alibabacloud-csi-plugin"}
    machines = [node["instance_id"] for node in cluster.nodes] or [""]
    for number in range(count):
        volume = {"id": f"d-{secrets.token_hex(10)}", "category": "cloud_essd", "size": 120, "encrypted": False}
        place = {"machine": machines[number % len(machines)], "region": cluster.record["region_id"]}
        ecs.volumes.append(volume | place | {"tags": tags, "created": ecs.world.wall_time()})


def _disk(disk: Json, kind: str, machine: str, tags: Json, created: float) -> Json:
    return {
        "DiskId": disk["id"],
        "Type": kind,
        "InstanceId": machine,
        "Status": "In_use" if machine else "Available",
        "Category": disk["category"],
        "Size": disk["size"],
        "PerformanceLevel": (disk.get("performance_level") or "PL1") if disk["category"] == "cloud_essd" else "",
        "ProvisionedIops": disk.get("provisioned_iops") or 0,
        "BurstingEnabled": bool(disk.get("bursting_enabled")),
        "Encrypted": disk["encrypted"] in (True, "true"),
        "KMSKeyId": disk.get("kms_key_id", ""),
        "AutoSnapshotPolicyId": disk.get("auto_snapshot_policy_id") or disk.get("snapshot_policy_id") or "",
        "DeleteWithInstance": "machine" not in disk,
        "CreationTime": utc(created),
        "Tags": tag_list(tags),
    }


def _of_machine(ecs: Ecs, instance_id: str, machine: Json) -> Iterator[Json]:
    system = {name.removeprefix("system_disk_"): machine[name] for name in machine if "system_disk_" in name}
    tags = pool_tags(machine) if ecs.world.settings.disks_tagged and not machine["attached"] else {}
    for number, disk in enumerate([system, *machine["data_disks"]]):
        generation = 0 if number else machine.get("reinstalls", 0)  # a replaced system disk has a new ID [sdk]
        named = disk | {"id": f"d-{instance_id[2:]}{number:02}{generation}"}
        yield _disk(named, "data" if number else "system", instance_id, tags, machine["created"])


def describe_disks(ecs: Ecs, query: dict[str, str]) -> Json:
    machines, only = existing(ecs, query["RegionId"]), query.get("InstanceId")
    cluster = query.get("Tag.1.Value") if query.get("Tag.1.Key") == "ack.aliyun.com" else None  # only to save time
    chosen = (name for name, each in machines.items() if only in (None, name) and cluster in (None, each["cluster_id"]))
    disks = [disk for name in chosen for disk in _of_machine(ecs, name, machines[name])]
    for volume in ecs.volumes:
        owner = volume["machine"] if volume["machine"] in machines else ""
        if volume["region"] == query["RegionId"] and only in (None, owner):
            disks.append(_disk(volume, "data", owner, volume["tags"], volume["created"]))
    disks = [disk for disk in disks if query.get("Status", "All") in ("All", disk["Status"])]
    return token_page(query, "Disks", "Disk", tagged(query, disks), LARGEST_PAGE)
