"""The options of a group of bare-metal nodes."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from ..._core.documents import Document, as_text
from ..._core.engine.task import STATE, WAIT, force, wait_timeout
from ..._core.schema.containers import Block, Blocks, KeyValues, StrList
from ..._core.schema.fields import Change, Field, Kind, Values
from ..._core.schema.scalars import BOOL, ID, TEXT, Bool, Choice, Int, Password, Pattern, Script, Text, open_choice
from ..._kube.fields import DRAIN, KUBECONFIG
from ..._kube.kinds import LABEL_KEY, LABEL_VALUE, Taints, taint_fields
from ..._nodes.fields import ROLL_NODES, ROLLOUT
from ..care.fields import CARE_FIELDS

GROUP_LABEL = "cncloud.k8s/group"
CLUSTER = Field("cluster", TEXT, "The cluster's name or ID.", required=True)
WAITING = (WAIT, wait_timeout(10800))
INSTANCE_NAME = Pattern(r"[A-Za-z0-9_\u4e00-\u9fff-]{2,64}", "2 to 64 letters, Chinese characters, digits, _ or -")
EPC_ONLY_RAID = ("Jbod", "Raid0")
UNREADABLE = Change.UNREADABLE


class OneTaint(Taints):
    """A list, as for ACK. An order takes a single object, and a node reports a list."""

    def encode(self, value: list[Values], live: Any = None) -> Any:
        return next(iter(super().encode(value)), None)


class Components(StrList):
    def encode(self, value: list[str], live: Any = None) -> Any:
        return [{"Type": name} for name in value]

    def decode(self, raw: Any) -> list[str]:
        return [str(each.get("Type")) for each in raw if isinstance(each, dict)] if isinstance(raw, list) else []


class MachineIds(StrList):
    """Null is kept apart from omitted. An empty variable must not turn 'these machines' into 'all of them'."""

    null_is_omitted = False

    def parse(self, value: Any, where: str) -> Any:
        return None if value is None else super().parse(value, where)


class InstanceType(Text):
    """A package group such as GROUP-GM301 may read back as one of its models, GM301-1."""

    def same(self, wanted: str, live: str | None) -> bool:
        family = wanted.removeprefix("GROUP-")
        return wanted == live or (family != wanted and f"{live}-".startswith(f"{family}-"))


INSTANCE_TYPE = InstanceType(ID.pattern, ID.allowed)


class ChargeType(Choice):
    """kce2 may report it as epc spells it."""

    def decode(self, raw: Any) -> str | None:
        return super().decode("dailysettlement" if raw == "Daily" else raw)


class RoceNetwork(Bool):
    """Kingsoft's own words are accepted too."""

    def parse(self, value: Any, where: str) -> bool:
        return super().parse({"open": True, "close": False}.get(as_text(value).strip().lower(), value), where)


@dataclass(frozen=True, eq=False, repr=False)
class MemberField(Field):
    """`wire` is its place in kce2's AddEpcNodes, if it has one."""

    epc: str | Callable[[Any], Document] = ""  # its name in epc's CreateEpc, or the fields that a value becomes there
    hardware: bool = False  # settled by the purchase, so a machine bought through epc joins without it

    def for_epc(self, value: Any) -> Document:
        if isinstance(self.epc, str):
            return {self.epc: value} if self.epc else {}
        return self.epc(value)


def _part(name: str, kind: Kind, wire: str, doc: str, change: Change = Change.NEVER, **more: Any) -> MemberField:
    return MemberField(name, kind, doc, wire, change, **more)


def _basic(name: str, kind: Kind, wire: str, doc: str, change: Change = Change.NEVER, **more: Any) -> MemberField:
    return _part(name, kind, f"BasicSetting.{wire}", doc, change, **more)


def _hardware(name: str, kind: Kind, wire: str, doc: str, epc: Any = None) -> MemberField:
    return _basic(name, kind, wire, doc, epc=epc or wire, hardware=True)


def _epc_only(name: str, kind: Kind, epc: Any, doc: str) -> MemberField:
    return _part(name, kind, "", f"{doc} Needs O(buy_with=epc).", UNREADABLE, epc=epc, hardware=True)


def _system_volume(disk: Values) -> Document:
    """epc takes these only for a cloud disk. A local disk comes with the model."""
    if disk["type"].startswith("Local"):
        return {}
    size = {"SystemVolumeSize": str(disk["size"])} if "size" in disk else {}
    return {"SystemVolumeType": disk["type"], **size}


def _data_volume(disks: list[Values]) -> Document:
    names = {"DataFileType": "file_system", "DataDiskCatalogue": "mount_target", "DataDiskCatalogueSuffix": "suffix"}
    return {wire: disks[0][name] for wire, name in names.items()}


def _nvme_volume(disks: list[Values]) -> Document:
    return {f"Nvme{wire}": value for wire, value in _data_volume(disks).items()}


_SYSTEM_DISK = (
    _part("type", open_choice("Local_SSD"), "Type", "The kind of disk.", required=True),
    _part("size", Int(1, 100000, wire_as_text=True), "Size", "Its size in GB."),
)
_DATA_DISK = (
    _part("file_system", Choice(("EXT4", "XFS")), "FileSystem", "The file system.", required=True),
    _part(
        "mount_target",
        Choice(("/DATA/disk", "/data", "/ssd")),
        "MountTarget",
        "Where disks are mounted.",
        required=True,
    ),
    _part(
        "suffix",
        Choice(("NoSuffix", "NaturalNumber", "NaturalNumberFromZero")),
        "Suffix",
        "How mount points are numbered; not at all, from 1, or from 0.",
        UNREADABLE,
        required=True,
    ),
)
_NVME_DISK = tuple(replace(field, wire=field.name, change=Change.NEVER) for field in _DATA_DISK)  # as host_view has it
_CONTAINER = (
    _part("runtime", open_choice("Containerd"), "Runtime", "The container runtime."),
    _part("path", TEXT, "Path", "Where containers are stored. The cloud's default is C(/data/container)."),
    _part("log_max_size", Int(1, 100000), "LogMaxSize", "The size of one log file in MiB. The cloud's default is 100."),
    _part("log_max_files", Int(1, 10000), "LogMaxFiles", "How many log files are kept. The cloud's default is 10."),
)
_LABELS = KeyValues(
    LABEL_KEY,
    LABEL_VALUE,
    200,
    own=r"^cncloud\.k8s/|^([a-z0-9.-]+\.)?(ksyun\.com|kubernetes\.io|k8s\.io)/",
    wire_names=("Key", "Value"),
)
_COMPONENTS = Components(most=5, item=Choice(("APISERVER", "ETCD", "CONTROLLERMANAGER", "EVENTETCD", "SCHEDULER")))

# What a new member is made from. Kingsoft cannot change a node once it has joined.
TEMPLATE = (
    _basic("series", Choice(("CAL", "GPU")), "Series", "The kind of machine. Required for new members."),
    _basic("image_id", ID, "ImageID", "The image. Required for new members.", epc="ImageId"),
    _basic(
        "ssh_key_id",
        ID,
        "LoginSetting.SSHKeyId",
        "The SSH key. New members need this or O(password).",
        UNREADABLE,
        epc="KeyId",  # as Kingsoft's Terraform provider sends it. The SDKs spell it keyId
    ),
    _basic(
        "password",
        Password(32, symbols_count=False),
        "LoginSetting.Password",
        "The login password.",
        UNREADABLE,
        epc="Password",
    ),
    _basic(
        "node_name_mode",
        Choice(("INTERNAL_IP", "HOST_NAME")),
        "NodeNameMode",
        "What nodes are named after. V(INTERNAL_IP) when omitted.",
        UNREADABLE,
    ),
    _hardware(
        "instance_type",
        INSTANCE_TYPE,
        "InstanceType",
        "The model, such as V(CAL-III), or a package group. Required to buy.",
        "HostType",
    ),
    _basic(
        "instance_name",
        INSTANCE_NAME,
        "InstanceName",
        "The name of bought machines, or with O(buy_with=epc) its beginning. The group's when omitted.",
        UNREADABLE,
        hardware=True,
    ),
    _hardware("availability_zone", ID, "AvailabilityZone", "The zone. Required to buy."),
    _hardware("subnet_id", ID, "SubnetID", "A subnet of the cluster's VPC. Required to buy.", "SubnetId"),
    _basic(
        "security_group_id",
        ID,
        "SecurityGroupID",
        "The security group. Without it, Kingsoft creates a new one. Required with O(buy_with=epc).",
        epc=lambda group: {"SecurityGroupId": [group]},
    ),
    _hardware(
        "system_disk",
        Block(_SYSTEM_DISK),
        "SystemDisk",
        "The system disk. Required to buy through kce2. epc takes it only for a cloud disk.",
        _system_volume,
    ),
    _hardware(
        "data_disks", Blocks(_DATA_DISK, 64), "DataDisk", "How data disks are formatted and mounted.", _data_volume
    ),
    _hardware(
        "raid",
        Choice(("Raid1", "Raid5", "Raid10", "Raid50", "SRaid0", *EPC_ONLY_RAID)),
        "Raid",
        "The data disks' RAID level. Required to buy. V(Jbod) and V(Raid0) need O(buy_with=epc).",
    ),
    _hardware(
        "network_interface_mode",
        Choice(("bond4", "single", "dual")),
        "NetworkInterfaceMode",
        "How network cards are used. Required to buy.",
    ),
    _basic("bond_name", Choice(("bond0", "bond1")), "BondName", "The name of the bond.", epc="BondAttribute"),
    _basic(
        "gpu_image_driver_id",
        ID,
        "GpuImageDriverId",
        "CUDA and driver version for series V(GPU), such as V(12.0_525.105.17).",
        epc="GpuImageDriverId",
    ),
    _hardware(
        "charge_type",
        ChargeType(("monthly", "dailysettlement")),
        "ChargeType",
        "By subscription, or by the day. Required to buy.",
        lambda word: {"ChargeType": "Monthly" if word == "monthly" else "Daily"},
    ),
    _hardware(
        "purchase_time",
        Int(0, 36),
        "PurchaseTime",
        "The months of a subscription. Required for V(monthly).",
        lambda months: {"PurchaseTime": months} if months else {},
    ),
    _epc_only("nvme_disks", Blocks(_NVME_DISK, 1), _nvme_volume, "How NVMe disks are formatted and mounted."),
    _epc_only("project_id", ID, "ProjectId", "The project of bought machines. The cluster's when omitted."),
    _epc_only(
        "roce_network",
        RoceNetwork(),
        lambda wanted: {"RoceNetwork": "Open" if wanted else "Close"},
        "Whether bought machines join a RoCE network.",
    ),
    _epc_only("roce_cluster", TEXT, "RoceCluster", "The RoCE cluster for compute traffic."),
    _epc_only("storage_roce_cluster", TEXT, "SRoceCluster", "The RoCE cluster for storage traffic."),
    _part("pre_user_script", Script(), "AdvancedSetting.PreUserScript", "A script to run before the node is set up."),
    _part("post_user_script", Script(), "AdvancedSetting.PostUserScript", "A script to run after the node is set up."),
    _part(
        "container", Block(_CONTAINER), "AdvancedSetting.Container", "Settings of the container runtime.", UNREADABLE
    ),
    _part(
        "labels",
        _LABELS,
        "AdvancedSetting.Labels",
        "The nodes' Kubernetes labels. O(kubeconfig) also brings them to members.",
    ),
    _part(
        "taints",
        OneTaint(taint_fields("Key", "Value", "Effect"), 50),
        "AdvancedSetting.Taint",
        "The nodes' taints. More than one needs O(kubeconfig), which also brings them to members.",
        read=("AdvancedSetting.Taints", "AdvancedSetting.Taint"),  # older SDKs declare the second
    ),
    _part("components", _COMPONENTS, "Components", "Control plane components to run. A worker has none."),
)

GROUP_FIELDS = (
    Field(
        "name",
        Pattern(LABEL_VALUE.pattern, LABEL_VALUE.allowed),
        f"The group. Its nodes carry the label C({GROUP_LABEL}). Required with O(count).",
    ),
    Field(
        "count",
        Int(0, 1000),
        "How many machines the group has, with those in O(instance_ids). Missing ones are taken from "
        "O(spares), then from the machines that the group kept earlier, and then bought.",
        aliases=("num",),
    ),
    Field(
        "instance_ids",
        MachineIds(most=1000, blank_is_omitted=False),
        "Machines that you have. One that is a node already is a member as it is, whoever joined it. The others join. "
        "Without O(count), other nodes are left alone.",
        aliases=("existed_instances",),
    ),
    Field(
        "spares",
        StrList(most=1000),
        "Machines of yours that a growth or a swap takes before it buys. Listing one is consent to wipe it as it "
        "joins. Adding a parked machine takes it back.",
    ),
    Field(
        "buy_with",
        Choice(("kce", "epc")),
        "V(kce) notes an order in the cloud, and then orders the nodes in one call. V(epc) buys each machine under a "
        "fixed name and a client token, and then joins it.",
        default="kce",
    ),
    Field(
        "cloud_notes",
        BOOL,
        "Whether orders, releases and kept machines are noted in a Kingsoft tag, for other controllers. With V(false) "
        "a rerun from another controller, or from AWX, can buy an order of O(buy_with=kce) twice. "
        "V(true) when omitted.",
    ),
    Field(
        "replace",
        StrList(most=1000),
        "Members to swap for other machines, by machine ID, node ID or Kubernetes name. Each goes once its successor "
        "runs. One that is not released is parked for repair. Needs O(force), and O(delete_instances) for bought ones.",
    ),
    *TEMPLATE,
    *CARE_FIELDS,
    KUBECONFIG,
    DRAIN,
    ROLL_NODES,
    ROLLOUT,
    Field(
        "purge_labels",
        BOOL,
        "Whether a member's other labels count as drift. With O(kubeconfig), whether those that we set are removed.",
        default=True,
    ),
    Field(
        "purge_taints",
        BOOL,
        "Whether a member's other taints count as drift. With O(kubeconfig), whether those that we set are removed.",
        default=True,
    ),
    Field(
        "reinstall",
        BOOL,
        "Consent to wipe the machines in O(instance_ids), and those that the group kept earlier, as they join. "
        "Only O(roll_nodes) reinstalls members.",
        default=False,
    ),
    Field(
        "delete_instances",
        BOOL,
        "Whether removed machines are released. It must be stated for bought ones, as you go on paying for kept ones. "
        "A machine of your own is released only if O(replace) names it, or O(instance_ids) with O(state=absent).",
    ),
    Field(
        "remove_control_plane",
        BOOL,
        "Consent to remove nodes that run control plane components. The cluster stops if etcd loses its majority.",
    ),
    Field(
        "remove_listed",
        BOOL,
        "Whether O(count) may be less than the length of O(instance_ids). Listed machines then leave the cluster or "
        "stay outside, and are never released. The playbook C(epc_scale) sets it.",
    ),
    Field(
        "forget_order",
        ID,
        "The ID of an order of unknown outcome, as a failure gave it, once you have seen that it bought nothing more.",
    ),
    Field(
        "ignore_instance_ids",
        StrList(most=1000),
        "Machines that are no nodes and that the group leaves alone, although they bear its name, were kept by it, or "
        "were to be released.",
    ),
    STATE,
    force(
        "Consent to remove nodes, by O(state=absent), O(replace) or a lower O(count), and to a new C(NoExecute) taint. "
        "Unhealthy nodes go first, then those that are paid for the shortest time, then the newest."
    ),
    *WAITING,
)
