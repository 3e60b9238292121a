"""A join, a swap and a repair go on only once the node offers all of its GPUs."""

import pytest

from support.collection import internal
from support.kubernetes import stand_in
from support.samples import BUY

GROUP, REPAIR = "kce_epc_nodes", "kce_epc_node_repair"


@pytest.fixture
def cluster(cloud, server):
    return stand_in(cloud, server)


@pytest.fixture
def train(cloud, cluster):
    group = BUY | {"count": 2, "delete_instances": False, "kubeconfig": cluster.kubeconfig}
    cloud.changed(GROUP, group)
    return group


def machines(cloud):
    return [node["InstanceId"] for node in cloud.members("train")]


def break_new_machines(cloud):
    known = set(cloud.kingsoft.hosts)

    def observe():
        for machine in cloud.kingsoft.hosts.keys() - known:
            known.add(machine)
            cloud.tamper(epc_host=machine, machine_faults=["gpu_missing"])

    cloud.clouds.observe = observe


def test_a_join_is_red_while_the_node_lacks_a_gpu(cloud, train):
    break_new_machines(cloud)
    result = cloud.failed(GROUP, train, count=3, saying="offers 7 of its 8 GPUs")
    assert machines(cloud)[2] in result["msg"]


def test_a_cluster_without_the_plugin_is_not_held_up(cloud, train):
    cloud.settings.gpu_plugin = False
    break_new_machines(cloud)
    cloud.changed(GROUP, train, count=3)


def test_a_member_that_lacked_a_gpu_before_stops_no_growth(cloud, train):
    cloud.tamper(epc_host=machines(cloud)[1], machine_faults=["gpu_missing"])
    cloud.changed(GROUP, train, count=3)


def test_a_shrink_parks_the_member_that_lacks_a_gpu(cloud, train):
    cloud.changed(GROUP, train, count=3)
    oldest = machines(cloud)[0]
    cloud.tamper(epc_host=oldest, machine_faults=["gpu_missing"])
    assert cloud.converge(GROUP, train, force=True)["parked_instance_ids"] == [oldest]
    assert oldest not in machines(cloud)


def test_a_swap_keeps_the_old_node_until_its_successor_has_all_gpus(cloud, train):
    old = machines(cloud)[0]
    break_new_machines(cloud)
    for _run in range(2):
        cloud.failed(GROUP, train, replace=[old], force=True, saying="offers 7 of its 8 GPUs")
        assert old in machines(cloud)
    cloud.failed(GROUP, train, force=True, saying="offers 7 of its 8 GPUs")
    cloud.tamper(epc_host=machines(cloud)[2], machine_faults=[])
    cloud.changed(GROUP, train, replace=[old], force=True)
    assert (old in machines(cloud), len(cloud.kingsoft.bought)) == (False, 3)


def test_a_repair_stops_at_a_node_that_comes_back_short_and_the_machine_can_be_swapped(cloud, cluster, train):
    broken, other = machines(cloud)
    cloud.tamper(epc_host=broken, machine_faults=["gpu_missing"])
    repair = {"cluster": "demo", "nodes": [broken, other], "kubeconfig": cluster.kubeconfig}
    for _run in range(2):
        cloud.failed(REPAIR, repair, saying=[broken, "offers 7 of its 8 GPUs"])
        assert (cluster.cordoned(), cloud.clouds.losses.suffered[other]) == ({broken}, set())
    cloud.changed(GROUP, train, replace=[broken], force=True)
    assert broken not in machines(cloud)


class Nodes:
    """As much of a client as the gate reads."""

    def __init__(self, *allocatable, daemon=None):
        model, ready = internal("_kube.model"), [{"type": "Ready", "status": "True"}]
        raw = [{"status": {"allocatable": each, "conditions": ready}} for each in allocatable]
        self.all = [model.KubeNode(each, f"m{index}") for index, each in enumerate(raw)]
        owner = {"kind": "DaemonSet", "name": daemon, "controller": True}
        self.pods = [model.Pod({"metadata": {"ownerReferences": [owner]}})] if daemon else []

    def nodes(self):
        return self.all

    def by_machine(self):
        return {node.machine: [node] for node in self.all}

    def pods_on(self, _node):
        return self.pods


@pytest.mark.parametrize(
    ("nodes", "offered"),
    [
        (Nodes({}, {"nvidia.com/gpu": "8"}), 0),
        (Nodes({}, daemon="nvidia-device-plugin-daemonset"), 0),
        (Nodes({}, daemon="calico-node"), None),
        (Nodes({"nvidia.com/gpu": "32"}), None),
        (Nodes({"nvidia.com/gpu": "0", "nvidia.com/mig-1g.10gb": "56"}), None),
        (Nodes({"nvidia.com/gpu": "many"}), None),
    ],
)
def test_only_firm_evidence_counts(nodes, offered):
    missing = internal("_kube.gpus").missing_gpus(nodes, {"m0": 8})
    assert missing == ({} if offered is None else {"m0": f"offers {offered} of its 8 GPUs"})
