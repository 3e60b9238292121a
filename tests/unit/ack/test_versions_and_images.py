"""Only what ACK offers today is ordered, and no upgrade leaves nodes that cannot follow."""

import re

import pytest

from support.collection import ROOT
from support.samples import CLUSTER, GENERAL, POOL, without

CREATABLE = "1.34.1-aliyun.1, 1.35.7-aliyun.1, 1.36.1-aliyun.1"
NEWEST = without(CLUSTER, "kubernetes_version")
OLD_IMAGE = "aliyun_3_x64_20G_alibase_20250101.vhd"


@pytest.mark.parametrize("version", ["1.32", "1.33.3-aliyun.1", "1.35.2", "1.40"])
def test_a_version_that_cannot_be_created_is_refused_with_those_that_can(cloud, version):
    cloud.refused("ack_cluster", CLUSTER, kubernetes_version=version, saying=CREATABLE)
    cloud.refused("ack_stack", cluster=CLUSTER | {"kubernetes_version": version}, saying=CREATABLE)


def test_a_cluster_whose_version_is_no_longer_created_is_still_managed(cloud):
    cloud.settings.creatable_versions = "any"
    cloud.changed("ack_cluster", CLUSTER, kubernetes_version="1.32")
    cloud.settings.creatable_versions = "newest"
    cloud.converge("ack_cluster", CLUSTER, kubernetes_version="1.32", tags={"a": "1"})


def test_the_doctor_lists_the_versions_in_an_empty_account(cloud):
    assert CREATABLE in str(cloud.ok("ack_doctor")["checks"])


@pytest.mark.parametrize("image", ["CentOS", "AliyunLinx3", "AliyunLinux3"])
def test_an_image_that_the_version_lacks_is_refused_before_the_cluster_is_bought(cloud, image):
    pools = [POOL | {"image_type": image}]
    cloud.refused("ack_stack", cluster=NEWEST, node_pools=pools, saying=[f"no image_type {image}", "ContainerOS"])


def test_a_live_pool_changes_only_to_an_image_on_offer(prod):
    assert not prod.converge("ack_node_pool", POOL, image_type="AliyunLinux3").warned
    prod.refused("ack_node_pool", GENERAL, image_type="CentOS", saying="for Kubernetes 1.34")
    prod.converge("ack_node_pool", GENERAL, image_type="AliyunLinux4ContainerOptimized")


def test_an_image_with_cgroup_v1_is_refused_from_1_35_on(cloud):
    cloud.refused("ack_stack", cluster=NEWEST, node_pools=[POOL | {"image_id": OLD_IMAGE}], saying="cgroup v2")
    cloud.changed("ack_stack", cluster=NEWEST, node_pools=[POOL | {"image_id": "m-own", "desired_size": 1}])
    cloud.refused("ack_node_pool_upgrade", GENERAL, image_id=OLD_IMAGE, reinstall=True, saying="cgroup v2")


def test_a_walk_to_1_35_does_not_start_while_nodes_have_cgroup_v1(cloud):
    cloud.settings.creatable_versions = "any"
    pools = [POOL | {"image_type": "AliyunLinux3", "desired_size": 2}]
    cloud.changed("ack_stack", cluster=CLUSTER | {"kubernetes_version": "1.33"}, node_pools=pools)
    walk, optimized = {"cluster": "prod", "kubernetes_version": "1.35"}, "AliyunLinux3ContainerOptimized"
    cloud.refused("ack_cluster_upgrade", walk, saying=["node pool general", "cgroup v1"])
    cloud.converge("ack_cluster_upgrade", walk, kubernetes_version="1.34")
    cloud.changed("ack_node_pool", GENERAL, image_type=optimized)  # the running nodes keep theirs
    cloud.refused("ack_cluster", CLUSTER, kubernetes_version="1.35", allow_upgrade=True, saying="cgroup v1")
    cloud.failed("ack_cluster_upgrade", walk, preflight="warn", saying="the precheck")
    image = cloud.pool().record["scaling_group"]["image_id"]
    cloud.changed("ack_node_pool_upgrade", GENERAL, image_id=image, reinstall=True)
    assert not cloud.converge("ack_cluster_upgrade", walk).warned


def test_a_walk_to_1_36_does_not_start_while_a_pool_has_containerd_1(prod):
    prod.changed("ack_node_pool", POOL, runtime_version="1.6.36", desired_size=1)
    walk = {"cluster": "prod", "kubernetes_version": "1.36"}
    prod.refused("ack_cluster_upgrade", walk, saying="needs containerd 2")
    prod.changed("ack_node_pool_upgrade", GENERAL, runtime_version="2.1.4")
    prod.converge("ack_cluster_upgrade", walk)


def test_the_control_plane_gets_at_most_three_minors_ahead_of_a_pool(cloud):
    cloud.settings.creatable_versions = "any"
    cloud.changed("ack_stack", cluster=CLUSTER | {"kubernetes_version": "1.31"}, node_pools=[POOL | {"count": 1}])
    upgrade = CLUSTER | {"allow_upgrade": True}
    for version in ("1.32", "1.33", "1.34"):
        assert not cloud.changed("ack_cluster", upgrade, kubernetes_version=version).warned
    cloud.refused("ack_cluster", upgrade, kubernetes_version="1.35", saying="node pool general runs 1.31")
    cloud.changed("ack_node_pool_upgrade", GENERAL)
    cloud.converge("ack_cluster", upgrade, kubernetes_version="1.35")


def test_a_canary_does_not_hide_how_far_the_other_nodes_lag(prod):
    prod.changed("ack_node_pool", POOL, desired_size=2)
    prod.changed("ack_cluster", CLUSTER, kubernetes_version="1.35", allow_upgrade=True)
    prod.changed("ack_node_pool_upgrade", GENERAL, rolling_policy={"node_names": [prod.pool().nodes[0]["node_name"]]})
    prod.refused("ack_cluster", CLUSTER, kubernetes_version="1.36", allow_upgrade=True, saying="only some nodes")


def examples():
    """Each file of the manual, the demo and the AWX project, and each task among a module's examples."""
    for pattern in ("README*.md", "docs/**/*", "roles/*/README.md", "playbooks/**/*.yml", "extensions/awx/**/*.yml"):
        for path in ROOT.glob(pattern):
            if path.suffix in (".md", ".yml") and path.name != "reference.md":
                yield path.name, path.read_text(encoding="utf-8")
    for path in ROOT.glob("plugins/modules/*.py"):
        text = path.read_text(encoding="utf-8").partition('EXAMPLES = r"""')[2].partition('"""')[0]
        yield from ((path.name, task) for task in text.split("\n- name:"))


def test_an_example_gives_a_version_only_to_upgrade_and_then_one_that_ack_offers():
    version = re.compile(r"""(?:kubernetes_version|upgrade_version|KubernetesVersion)"?[:=] ?["']?(1\.\d+)""")
    found = [(name, text, each) for name, text in examples() for each in version.findall(text)]
    assert found
    for name, text, each in found:
        assert "upgrading" in name or re.search(
            "_upgrade:|fleet_upgrade | upgrade_version:|allow_upgrade: true", text
        ), name
        assert f"{each}." in CREATABLE, name
