"""What ECS shows of many nodes' machines, in few calls, and under the names of a pool's options."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from ..._core.documents import Document, as_flag, as_int, as_texts, batched, dig, text_at
from ..._core.errors import NotChecked
from ..._core.schema.fields import Values
from ..client.lookups import CLUSTER_TAG, INSTANCES_A_CALL, MOST_TAGGED, POOL_TAG, Lookups, is_volume, tags_of
from ..scope import Scope

MOST_READ_SINGLY = 5  # for the disks of more machines, the region's are listed


@dataclass
class Machines:
    """Each by instance ID. One that is missing was not read, and `no_instance` or `no_disks` says why."""

    instances: dict[str, Values] = field(default_factory=dict)
    system_disks: dict[str, Values] = field(default_factory=dict)
    data_disks: dict[str, list[Values]] = field(default_factory=dict)
    no_instance: str = "ECS does not list every machine"
    no_disks: str = "ECS does not list every machine's disks"


def read_machines(scope: Scope, instance_ids: Sequence[str], pool_id: str | None) -> Machines:
    """`pool_id` is given if they are all in one pool."""
    machines, lookups = Machines(), scope.lookups()
    try:
        for batch in batched(instance_ids, INSTANCES_A_CALL):
            machines.instances |= {name: _instance(raw) for name, raw in lookups.instances(batch).items()}
            lookups.start_afresh()  # so that neither its time limit nor its memory grows with the cluster
    except NotChecked as reason:
        machines.no_instance = str(reason)
    try:
        _read_disks(lookups, machines, set(instance_ids), {CLUSTER_TAG: scope.id, POOL_TAG: pool_id})
    except NotChecked as reason:
        machines.no_disks = str(reason)
    return machines


def _read_disks(lookups: Lookups, machines: Machines, unread: set[str], tags: Mapping[str, str | None]) -> None:
    """ECS filters disks by one machine or by tags. A tag finds only so many, and not every disk has the pool's."""
    if 0 < len(unread) < MOST_TAGGED:
        _keep(machines, unread, _tagged_disks(lookups, tags))
    unread = unread.difference(machines.system_disks)
    if len(unread) > MOST_READ_SINGLY:
        _keep(machines, unread, lookups.pages("DescribeDisks", Status="In_use"))
    else:
        _keep(machines, unread, (disk for each in sorted(unread) for disk in lookups.disks(each)))


def _tagged_disks(lookups: Lookups, tags: Mapping[str, str | None]) -> list[Document]:
    """None of them, if they may not be all."""
    try:
        disks = lookups.tagged_disks(tags)
    except NotChecked as reason:
        if not reason.code:
            raise
        return []
    return disks if len(disks) < MOST_TAGGED else []


def _keep(machines: Machines, instance_ids: set[str], listing: Iterable[Document]) -> None:
    """Nothing is kept of a listing that breaks off, as a machine would seem to lack a disk."""
    found = list(_of_machines(instance_ids, listing))
    system = {owner: disk for owner, kind, disk in found if kind == "system"}
    machines.system_disks |= system
    for owner, kind, disk in found:
        if kind != "system" and owner in system:
            machines.data_disks.setdefault(owner, []).append(disk)


def _of_machines(instance_ids: set[str], listing: Iterable[Document]) -> Iterator[tuple[str, str, Values]]:
    """Without the volumes that Kubernetes made, and the local disks that come with an instance type."""
    for raw in listing:
        owner = text_at(raw, "InstanceId")
        if owner not in instance_ids or text_at(raw, "Category").startswith(("local", "ephemeral")):
            continue
        if not is_volume(tags_of(raw)):
            yield owner, text_at(raw, "Type"), _disk(raw)


def _instance(raw: Document) -> Values:
    """None stands for what the reply leaves out."""
    groups = dig(raw, "SecurityGroupIds.SecurityGroupId")
    has_eip = text_at(raw, "EipAddress.AllocationId")  # whose bandwidth is not the one that a pool sets
    return {
        "key_pair": text_at(raw, "KeyPairName"),
        "vswitch_ids": text_at(raw, "VpcAttributes.VSwitchId") or None,
        "security_group_ids": as_texts(groups) or None,
        "tags": tags_of(raw),
        "spot_strategy": text_at(raw, "SpotStrategy") or None,
        "deployment_set_id": text_at(raw, "DeploymentSetId"),
        "internet_max_bandwidth_out": 0 if has_eip else as_int(raw.get("InternetMaxBandwidthOut")),
        "http_tokens": text_at(raw, "MetadataOptions.HttpTokens") or "optional",
    }


def _disk(raw: Document) -> Values:
    return {
        "category": text_at(raw, "Category") or None,
        "size": as_int(raw.get("Size")),
        "performance_level": text_at(raw, "PerformanceLevel") or None,
        "provisioned_iops": as_int(raw.get("ProvisionedIops")),
        "bursting_enabled": as_flag(raw.get("BurstingEnabled")),
        "encrypted": bool(as_flag(raw.get("Encrypted"))),
        "kms_key_id": text_at(raw, "KMSKeyId"),
        "auto_snapshot_policy_id": text_at(raw, "AutoSnapshotPolicyId"),
        "goes_with_machine": bool(as_flag(raw.get("DeleteWithInstance"))),
    }
