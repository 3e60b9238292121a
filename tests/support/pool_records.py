"""An ACK pool and its nodes as the planners are given them."""

from .collection import internal

Pool, Cluster = internal("_ack.pool.model").Pool, internal("_ack.cluster.model").Cluster
merged = internal("_core.documents").merged

V31, V32, V33 = (f"1.{minor}.1-aliyun.1" for minor in (31, 32, 33))
RECORD = {
    "nodepool_info": {"nodepool_id": "np1", "name": "web"},
    "status": {"state": "active", "total_nodes": 3},
    "auto_scaling": {"enable": False},
    "kubernetes_config": {"runtime": "containerd", "runtime_version": "1.6.0"},
    "scaling_group": {
        "instance_types": ["ecs.g7.large"],
        "vswitch_ids": ["vsw-1"],
        "image_id": "img-1",
        "desired_size": 3,
        "key_pair": "ops",
        "system_disk_category": "cloud_essd",
        "system_disk_size": 40,
    },
    "node_components": [{"name": "kubelet", "version": V32}],
}


def pool(*changes):
    record = RECORD
    for change in changes:
        record = merged(record, change)
    return Pool(record)


def group(**settings):
    return {"scaling_group": settings}


def tagged(**tags):
    return group(tags=[{"key": key, "value": value} for key, value in tags.items()])


def nodes(count=3, **facts):
    usual = {"instance_type": "ecs.g7.large", "image_id": "img-1", "instance_charge_type": "PostPaid"}
    return [{"instance_id": f"i-{n}", "name": f"node-{n}", "ready": True, **usual, **facts} for n in range(count)]


WEB = pool()

CREATE, MODIFY, CONFIGURE = "CreateClusterNodePool", "ModifyClusterNodePool", "ModifyNodePoolNodeConfig"


def ids(*numbers):
    return [f"i-{number}" for number in numbers]
