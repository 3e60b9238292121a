"""Each option reaches the wire under the vendor's name and type, and is drift or unverified on a live node.

The names here are typed from the vendor's SDKs and not derived from our declarations.
"""

import re

from support.collection import task_of
from support.samples import BUY, JOIN, PASSWORD, without

TAINT = {"key": "k", "value": "v", "effect": "NoExecute"}
EVERYTHING_TO_BUY = without(BUY, "ssh_key_id") | {
    "count": 2,
    "password": PASSWORD,
    "node_name_mode": "HOST_NAME",
    "instance_name": "训练",
    "security_group_id": "sg-1",
    "data_disks": [{"file_system": "XFS", "mount_target": "/data", "suffix": "NaturalNumber"}],
    "bond_name": "bond1",
    "gpu_image_driver_id": "12.0_525.105.17",
    "charge_type": "monthly",
    "purchase_time": 3,
    "pre_user_script": "pre",
    "post_user_script": "post",
    "container": {"runtime": "Containerd", "path": "/ssd/c", "log_max_size": 50, "log_max_files": 5},
    "labels": {"k": "v"},
    "taints": [TAINT],
    "components": ["ETCD"],
}


def node_set(result):
    prefix = "NodeInstanceSet.0."
    return {key.removeprefix(prefix): value for key, value in result.sent("AddEpcNodes").body.items() if prefix in key}


def test_every_option_of_bought_machines(cloud):
    basic = {
        "IsNew": "true",
        "Num": "2",
        "Series": "GPU",
        "ImageID": "img-1",
        "LoginSetting.Password": PASSWORD,
        "NodeNameMode": "HOST_NAME",
        "InstanceType": "GPU-I",
        "InstanceName": "训练",
        "AvailabilityZone": "cn-beijing-6a",
        "SubnetID": "subnet-1",
        "SecurityGroupID": "sg-1",
        "SystemDisk.Type": "Local_SSD",
        "SystemDisk.Size": "100",
        "DataDisk.0.FileSystem": "XFS",
        "DataDisk.0.MountTarget": "/data",
        "DataDisk.0.Suffix": "NaturalNumber",
        "Raid": "Raid1",
        "NetworkInterfaceMode": "bond4",
        "BondName": "bond1",
        "GpuImageDriverId": "12.0_525.105.17",
        "ChargeType": "monthly",
        "Unit": "2",
        "PurchaseTime": "3",
    }
    advanced = {
        "PreUserScript": "cHJl",
        "PostUserScript": "cG9zdA==",
        "Container.Runtime": "Containerd",
        "Container.Path": "/ssd/c",
        "Container.LogMaxSize": "50",
        "Container.LogMaxFiles": "5",
        "Labels.0.Key": "k",
        "Labels.0.Value": "v",
        "Labels.1.Key": "cncloud.k8s/group",
        "Labels.1.Value": "train",
        "Taint.Key": "k",
        "Taint.Value": "v",
        "Taint.Effect": "NoExecute",
    }
    result = cloud.converge("kce_epc_nodes", EVERYTHING_TO_BUY)
    assert node_set(result) == {
        "Provider": "EPC",
        "Components.0.Type": "ETCD",
        **{f"BasicSetting.{key}": value for key, value in basic.items()},
        **{f"AdvancedSetting.{key}": value for key, value in advanced.items()},
    }
    assert result["drift"] == []


def test_every_option_of_joined_machines(cloud):
    host = cloud.kingsoft.joinable[0]
    assert node_set(cloud.converge("kce_epc_nodes", JOIN, existed_instances=[host])) == {
        "Provider": "EPC",
        "BasicSetting.IsNew": "false",
        "BasicSetting.ExistedInstances.0": host,
        "BasicSetting.ReInstall": "false",
        "BasicSetting.Series": "CAL",
        "BasicSetting.ImageID": "img-1",
        "BasicSetting.LoginSetting.SSHKeyId": "key-1",
        "BasicSetting.NodeNameMode": "INTERNAL_IP",
    }


ONLY_THROUGH_EPC = {"project_id": "7", "roce_network": True, "roce_cluster": "r-1", "storage_roce_cluster": "s-1"}


def test_every_option_of_machines_bought_through_epc(cloud):
    result = cloud.converge("kce_epc_nodes", EVERYTHING_TO_BUY, ONLY_THROUGH_EPC, buy_with="epc", count=1)
    sent = dict(result.sent("CreateEpc").body)
    assert re.fullmatch("训练-[0-9a-f]{8}-1", sent.pop("HostName"))
    assert re.fullmatch("[0-9a-f]{64}", sent.pop("ClientToken"))
    assert sent == {
        "Action": "CreateEpc",
        "Version": "2015-11-01",
        "Description": f"cncloud.k8s group train of cluster {result['cluster_id']}",
        "ContainerAgent": "supported",
        "HostType": "GPU-I",
        "AvailabilityZone": "cn-beijing-6a",
        "ImageId": "img-1",
        "SubnetId": "subnet-1",
        "SecurityGroupId.1": "sg-1",
        "Password": PASSWORD,
        "DataFileType": "XFS",
        "DataDiskCatalogue": "/data",
        "DataDiskCatalogueSuffix": "NaturalNumber",
        "Raid": "Raid1",
        "NetworkInterfaceMode": "bond4",
        "BondAttribute": "bond1",
        "GpuImageDriverId": "12.0_525.105.17",
        "ChargeType": "Monthly",
        "PurchaseTime": "3",
        "ProjectId": "7",
        "RoceNetwork": "Open",
        "RoceCluster": "r-1",
        "SRoceCluster": "s-1",
    }
    assert (result["drift"], node_set(result)["BasicSetting.IsNew"]) == ([], "false")
    assert set(ONLY_THROUGH_EPC) & set(result["unverified"]) == {"roce_network"}


OTHER_TEMPLATE = {
    "series": "CAL",
    "image_id": "img-2",
    "instance_type": "GPU-II",
    "availability_zone": "cn-beijing-6b",
    "subnet_id": "subnet-2",
    "security_group_id": "sg-2",
    "system_disk": {"type": "Local_SSD", "size": 200},
    "data_disks": [],
    "raid": "Raid5",
    "network_interface_mode": "dual",
    "bond_name": "bond0",
    "gpu_image_driver_id": "11.0_450",
    "charge_type": "dailysettlement",
    "purchase_time": 6,
    "pre_user_script": "other",
    "post_user_script": "",
    "labels": {},
    "taints": [],
    "components": [],
    "password": PASSWORD + "2",
    "ssh_key_id": "key-2",
    "node_name_mode": "INTERNAL_IP",
    "instance_name": "other",
    "container": {"path": "/other"},
}


def test_a_changed_option_of_a_bare_metal_group_is_drift_or_unverified(cloud):
    cloud.changed("kce_epc_nodes", EVERYTHING_TO_BUY)
    for option, value in OTHER_TEMPLATE.items():
        result = cloud.ok("kce_epc_nodes", {option: value}, cluster="demo", name="train", count=2)
        drifted = {path for node in result["drift"] for path in node["differences"]}
        assert [path.partition(".")[0] for path in (*drifted, *result["unverified"])] == [option]


def test_no_option_is_missing_from_these_tables():
    steering = {"name", "state", "force", "wait", "wait_timeout", "purge_labels", "purge_taints"}
    elsewhere = {"count", "instance_ids", "reinstall", "delete_instances", "forget_order", "ignore_instance_ids"}
    of_plans = {"plan_out", "show_scripts", "plan_valid_for", "approved_plan", "limits", "preflight"}
    elsewhere |= {"spares", "remove_listed"}  # test_spares.py and test_adopting.py
    elsewhere |= {"buy_with", *ONLY_THROUGH_EPC}
    elsewhere |= {"replace", "kubeconfig", "drain"}  # test_swap.py and tests/kubernetes
    elsewhere |= {"cloud_notes", "remove_control_plane"}  # test_notes.py and test_group_losses.py
    elsewhere |= {"auto_renew", "auto_renew_period", "delete_protection", "security_group_ids"}  # test_care.py
    elsewhere |= {"nvme_disks", "topology_labels", "burn_in"}  # there, and test_burn_in.py
    elsewhere |= {"roll_nodes", "rollout"}  # test_roll.py
    options, connection = ({field.name for field in task_of(name).fields} for name in ("kce_epc_nodes", "kce_doctor"))
    assert set(OTHER_TEMPLATE) == options - connection - steering - elsewhere - of_plans
