"""The stand-in for ACK: the requests for a pool that it rejects."""

from __future__ import annotations

import base64
import re

from ..world import Json, Rejected
from .pool_record import in_auto_mode
from .state import Ack, Cluster, invalid
from .versions import image_types, parts

# A pool reads 0 for these while they are not set [recorded], and a request may not say 0 [sdk].
_FROM_ONE = (
    "auto_scaling.eip_bandwidth",
    "management.upgrade_config.max_unavailable",
    "scaling_group.period",
    "scaling_group.auto_renew_period",
    "scaling_group.spot_instance_pools",
)
# Newer types refuse cloud_efficiency [docs]. That these are the types from the 7th generation on is [made up].
_NEWER_TYPE = re.compile(r"ecs\.[a-z]+[7-9]")
_RESERVED_LABEL = re.compile(r"(?!(.*\.)?(node|kubelet)\.kubernetes\.io/)([^/]+\.)?(kubernetes|k8s)\.io/")
MOST_TAGS = 17


def check_pool(ack: Ack, cluster: Cluster, record: Json, body: Json) -> None:
    if (body.get("auto_scaling") or {}).get("enable"):
        ack.require_role("AliyunCSManagedAutoScalerRole", "ErrAutoScalerRoleNotAttach")
    """`record` is what the pool would be once `body` is applied."""
    _check_name(cluster, record)
    _check_ranges(body)
    _check_size(record, body)
    _check_machines(record["scaling_group"], body.get("scaling_group") or {})
    if "management" in body and record["management"]["enable"] and "ack-node-problem-detector" not in cluster.addons:
        raise invalid("Management", "A managed pool needs the add-on ack-node-problem-detector.")  # [recorded]
    _check_disks(body.get("scaling_group") or {}, record["scaling_group"])
    try:
        for script in ("user_data", "pre_user_data"):
            base64.b64decode(record["kubernetes_config"].get(script, ""), validate=True)
    except ValueError:
        raise invalid("UserData", "It must be base64.") from None  # [terraform]
    conflict = disk_conflict(record, body)
    if conflict and not ack.world.settings.disk_conflict_in_task:
        raise Rejected(400, conflict["code"], conflict["message"])
    if ack.world.settings.documented_limits:
        _check_documented_limits(cluster, record, body)


def check_creation(cluster: Cluster, record: Json) -> None:
    """For the settings that only creation takes."""
    group = record["scaling_group"]
    if in_auto_mode(record) and not in_auto_mode(cluster.record):  # [sdk]
        raise invalid("AutoMode", "The cluster is not in auto mode.")
    if record["nodepool_info"]["type"] not in ("ess", "edge", "lingjun", "hybrid"):  # [sdk]
        raise invalid("Type", "A pool's type is ess, edge, lingjun or hybrid.")
    if group.get("soc_enabled") and group.get("security_hardening_os"):  # [terraform]
        raise invalid("SocEnabled", "It excludes security_hardening_os.")
    if group.get("soc_enabled") and not group["image_type"].startswith("AliyunLinux"):  # [sdk]
        raise invalid("SocEnabled", "It needs Alibaba Cloud Linux.")
    role, own = group.get("ram_role_name", ""), cluster.record["worker_ram_role_name"]
    if role != own and role.startswith(("KubernetesMasterRole-", "KubernetesWorkerRole-")):  # [sdk]
        raise invalid("RamRoleName", "The name is reserved for a cluster's own role.")
    tokens = group.get("instance_metadata_options", {}).get("http_tokens")
    if tokens and (tokens not in ("optional", "required") or parts(cluster.record["current_version"]) < (1, 28)):
        raise invalid("HttpTokens", "It is optional or required, and needs Kubernetes 1.28.")  # [sdk]


def check_mounts(ack: Ack, before: Json, after: Json) -> None:
    def mounts(record: Json) -> set[str]:
        disks = record["scaling_group"]["data_disks"]
        return {disk["mount_target"] for disk in disks if disk.get("auto_format") and disk.get("mount_target")}

    if ack.world.settings.documented_limits and mounts(before) - mounts(after):  # [terraform]
        raise invalid("DataDisks", "A mount path that is in use cannot change.")


def _check_disks(given: Json, group: Json) -> None:
    """Provisioned IOPS and bursts are only for cloud_auto [sdk]."""
    system = {name.removeprefix("system_disk_"): value for name, value in given.items()}
    for disk in (system | {"category": group["system_disk_category"]}, *given.get("data_disks", [])):
        if disk.get("category") != "cloud_auto" and (disk.get("provisioned_iops") or disk.get("bursting_enabled")):
            raise invalid("Disk", "Provisioned IOPS and bursts need the category cloud_auto.")


def disk_conflict(record: Json, body: Json) -> Json | None:
    group = record["scaling_group"]
    if not (body.get("scaling_group") or {}).keys() & {"system_disk_category", "instance_types"}:
        return None
    newer = [each for each in group.get("instance_types", []) if _NEWER_TYPE.match(each)]
    if not newer or group["system_disk_category"] != "cloud_efficiency":
        return None
    return {"code": "InvalidParameter.Conflict", "message": f"{newer[0]} does not take the disk cloud_efficiency."}


def _check_name(cluster: Cluster, record: Json) -> None:
    name, own_id = record["nodepool_info"].get("name"), record["nodepool_info"]["nodepool_id"]
    if not name:
        raise invalid("Name", "A name is required.")  # [sdk]
    if name in cluster.promised_pools or any(
        pool.name == name and pool.id != own_id for pool in cluster.pools.values()
    ):
        raise invalid("Name", f"nodepool name {name} is already exist in cluster {cluster.id}.")  # [recorded]


def _check_ranges(body: Json) -> None:
    for path in _FROM_ONE:
        *blocks, name = path.split(".")
        block = body
        for each in blocks:
            block = block.get(each) or {}
        if block.get(name) is not None and block[name] < 1:
            raise invalid("OutOfRange", f"{path} must be at least 1.")


def _check_size(record: Json, body: Json) -> None:
    scaling = record["auto_scaling"]
    if not scaling["enable"]:
        return
    if (body.get("scaling_group") or {}).get("desired_size") is not None or body.get("count") is not None:
        raise Rejected(400, "InvalidDesiredSizeOrCount.NotNull", "A size cannot be set while autoscaling is on.")
    if not 0 <= scaling["min_instances"] <= scaling["max_instances"] <= 2000:  # [sdk]
        raise invalid("AutoScaling", "min_instances must be at most max_instances, and that at most 2000.")


def _check_machines(group: Json, given: Json) -> None:
    """The ranges are the SDK's. Types, vSwitches, images and keys belong to other services, so any will do."""
    types = group.get("instance_types") or group.get("instance_patterns") or []  # either will do [terraform]
    if not (1 <= len(types) <= 10 and 1 <= len(group.get("vswitch_ids", [])) <= 8):
        raise invalid("ScalingGroup", "A pool has 1 to 10 instance types or patterns, and 1 to 8 vSwitches.")
    if group.get("resource_pool_options") and any(group["private_pool_options"].values()):
        raise invalid("ResourcePoolOptions", "It excludes private_pool_options.")
    if not group.get("system_disk_category"):  # [recorded]
        raise Rejected(400, "InvalidSystemDisk.Category.NotSupport", "System disk category  is not supported")
    data_disks_fit = all(40 <= disk["size"] <= 32768 for disk in group["data_disks"])
    if not (20 <= group["system_disk_size"] <= 2048 and data_disks_fit):
        raise invalid("DiskSize", "A system disk has 20 to 2048 GiB, and a data disk 40 to 32768.")
    has_period = group.get("period") and group.get("period_unit") in ("Week", "Month")
    if group["instance_charge_type"] == "PrePaid" and not has_period:
        raise invalid("Period", "PrePaid needs period, and period_unit Week or Month.")
    password = given.get("login_password") or ""
    mixed = sum(bool(re.search(kind, password)) for kind in ("[a-z]", "[A-Z]", r"\d", r"[\W_]")) >= 3
    if password and (group["key_pair"] or not mixed or not 8 <= len(password) <= 30):
        raise invalid("LoginPassword", "A password has 8 to 30 characters of three kinds, and excludes key_pair.")
    if any(tag["key"].startswith(("aliyun", "acs:")) for tag in given.get("tags") or []):
        raise invalid("Tags", "No key may start with aliyun or acs:.")


def _check_documented_limits(cluster: Cluster, record: Json, body: Json) -> None:
    given = body.get("kubernetes_config") or {}
    machines, offered = body.get("scaling_group") or {}, image_types(cluster.record["current_version"])
    if "image_id" not in machines and machines.get("image_type", offered[0]) not in offered:  # [docs]
        raise invalid("ImageType", f"The cluster's version has the images {', '.join(offered)}.")
    patterns = record["scaling_group"].get("instance_patterns", [])
    if patterns and record["scaling_group"].get("instance_types"):  # [terraform]
        raise invalid("InstancePatterns", "They exclude instance_types.")
    if not all(pattern.get("instance_family_level") for pattern in patterns):  # [terraform]
        raise invalid("InstancePatterns", "Each needs instance_family_level.")
    if len(record["scaling_group"]["tags"]) > MOST_TAGS:  # [docs]
        raise invalid("Tags", f"A pool takes {MOST_TAGS} tags.")
    if any(_RESERVED_LABEL.match(label["key"]) for label in given.get("labels") or []):  # [docs]
        raise invalid("Labels", "The prefixes kubernetes.io/ and k8s.io/ are reserved.")
    if given.get("unschedulable") and parts(cluster.record["current_version"]) >= (1, 34):  # [terraform]
        raise invalid("Unschedulable", "It cannot be true from 1.34.")
