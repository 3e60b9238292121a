"""The baseline: the least that a module on Alibaba's SDK does to find a pool by name and compare it."""

import os

from alibabacloud_cs20151215 import models
from alibabacloud_cs20151215.client import Client
from alibabacloud_tea_openapi.utils_models import Config
from ansible.module_utils.basic import AnsibleModule


def main():
    spec = {"cluster": {}, "name": {}, "desired_size": {"type": "int"}, "instance_types": {"type": "list"}}
    module = AnsibleModule(spec, supports_check_mode=True)
    wanted, region = module.params, os.environ["ALIBABA_CLOUD_REGION"]
    config = Config(
        access_key_id=os.environ["ALIBABA_CLOUD_ACCESS_KEY_ID"],
        access_key_secret=os.environ["ALIBABA_CLOUD_ACCESS_KEY_SECRET"],
        endpoint=os.environ["ALIBABA_CLOUD_CS_ENDPOINT"].removeprefix("http://"),
        protocol="http",
    )
    client = Client(config)
    found = client.describe_clusters_for_region(region, models.DescribeClustersForRegionRequest(name=wanted["cluster"]))
    (cluster,) = (each for each in found.body.clusters if each.name == wanted["cluster"])
    listed = client.describe_cluster_node_pools(
        cluster.cluster_id, models.DescribeClusterNodePoolsRequest(nodepool_name=wanted["name"])
    )
    (group,) = (pool.scaling_group for pool in listed.body.nodepools if pool.nodepool_info.name == wanted["name"])
    module.exit_json(changed=any(getattr(group, name) != wanted[name] for name in ("desired_size", "instance_types")))


if __name__ == "__main__":
    main()
