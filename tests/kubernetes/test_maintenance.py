"""kce_node, and drains that wait for Jobs."""

import pytest

from support.kubernetes import PODS
from support.samples import BUY

SHARED_MEMORY = [{"name": "shm", "emptyDir": {"medium": "Memory"}}]
NODE = "kce_node"
stand_in_only = pytest.mark.parametrize("cluster", ["stand-in"], indirect=True)


@pytest.fixture
def on(cluster):
    return lambda *machines: {"cluster": "demo", "nodes": list(machines), "kubeconfig": cluster.kubeconfig}


def test_a_node_is_cordoned_drained_and_given_back(cloud, cluster, machines, on):
    node = machines[0]
    cluster.add_pod("web", node)
    cluster.add_pod("agent", node, owner="DaemonSet", app="agent")

    result = cloud.converge(NODE, on(cluster.name(node)), state="cordoned")
    assert (cluster.cordoned(), result["nodes"][0]["pods"]) == ({node}, ["default/web"])

    preview = cloud.changed(NODE, on(node), state="drained", check=True)
    result = cloud.converge(NODE, on(node), state="drained")
    assert "evicts 1 pod" in result["plan"]["text"]
    assert preview["nodes"] == result["nodes"]
    assert (result["nodes"][0]["state"], cluster.pods(node), len(cluster.pods())) == ("drained", ["agent"], 2)

    cloud.ok("kce_epc_nodes", BUY, count=3, kubeconfig=cluster.kubeconfig)
    cloud.converge(NODE, on(node), state="schedulable")
    assert cluster.cordoned() == set()


@stand_in_only
def test_a_drain_that_a_budget_blocks_leaves_the_node_cordoned(cloud, cluster, machines, on):
    cluster.add_pod("web", machines[0])
    cluster.add_budget("web", 1)
    saying = ["default/web", "disruption budget web", "stay cordoned"]
    result = cloud.failed(NODE, on(machines[0]), state="drained", drain={"timeout": 4000}, saying=saying)
    assert (cluster.cordoned(), result["nodes"][0]["state"]) == ({machines[0]}, "cordoned")


@stand_in_only
def test_a_cordon_that_a_cut_off_removal_left_becomes_the_users(cloud, cluster, machines, on):
    left = {"metadata": {"annotations": {"cncloud.k8s/cordoned-for": "removal"}}, "spec": {"unschedulable": True}}
    cluster.edit(machines[0], **left)
    cloud.converge(NODE, on(machines[0]), state="cordoned")
    cloud.ok("kce_epc_nodes", BUY, count=3, kubeconfig=cluster.kubeconfig)
    assert cluster.cordoned() == {machines[0]}


@stand_in_only
def test_what_cannot_be_done_is_refused_before_the_cordon(cloud, cluster, machines, on):
    cluster.add_pod("precious", machines[1], owner=None)
    cloud.refused(NODE, on(*machines[:2]), state="drained", saying="default/precious. Set drain.force")
    cloud.refused(NODE, on(machines[0]), kubeconfig="", state="cordoned", saying="kubeconfig")
    cloud.refused(NODE, on("nobody"), state="cordoned", saying="nobody is no node")
    cloud.refused(NODE, on(machines[0]), state="drained", drain=False, saying="use state: cordoned")
    cloud.refused(NODE, on(machines[0]), state="drained", drain={"wait_for_jobs": "soon"}, saying="number of seconds")


@pytest.mark.parametrize(
    "pod", [{"owner": "PyTorchJob", "volumes": SHARED_MEMORY}, {"owner": None, "restartPolicy": "Never"}]
)
def test_nothing_is_evicted_while_a_training_run_lasts(cloud, cluster, machines, on, pod):
    cluster.add_pod("train", machines[0], app="train", **pod)
    cluster.add_pod("web", machines[0])
    drain = {"wait_for_jobs": "true", "timeout": 30}
    result = cloud.failed(NODE, on(machines[0]), state="drained", drain=drain, saying=["default/train", "30 s"])
    assert (result.writes.count("EvictPod"), cluster.pods(machines[0])) == (0, ["train", "web"])
    assert "waits for default/train to finish" in result["plan"]["text"]


def test_the_rest_is_evicted_once_the_job_has_succeeded(cloud, real):
    cloud.changed("kce_epc_nodes", BUY, count=2)
    node, started, sleep = next(iter(real.nodes())), cloud.clock.now(), cloud.clock.sleep
    real.add_pod("train", node, owner="Job", app="train", restartPolicy="Never")
    real.add_pod("web", node)

    def sleep_and_finish(seconds):
        sleep(seconds)
        if "train" in real.pods(node) and cloud.clock.now() > started + 60:
            real.request("PATCH", f"{PODS}/train/status", {"status": {"phase": "Succeeded"}})

    cloud.clock.sleep = sleep_and_finish
    options = {"cluster": "demo", "nodes": node, "kubeconfig": real.kubeconfig, "drain": {"wait_for_jobs": True}}
    cloud.changed(NODE, options, state="drained")
    assert (real.pods(node), cloud.clock.now() > started + 60) == ([], True)


@stand_in_only
def test_a_repair_waits_for_a_run_that_outlasts_every_default_timeout(cloud, cluster, machines, on):
    cloud.tamper(kce_workload="train", fields={"kind": "Job", "runSeconds": 2000})
    started = cloud.clock.now()
    cloud.changed("kce_epc_node_repair", on(machines[0]), drain={"wait_for_jobs": True}, wait_timeout=300)
    assert cloud.clock.now() - started > 2000
    assert (cluster.cordoned(), cluster.pods()) == (set(), ["train-2", "train-3"])  # none was started again


@stand_in_only
def test_a_shrink_whose_jobs_do_not_finish_puts_the_node_back(cloud, cluster, machines):
    cloud.tamper(kce_workload="train", fields={"kind": "Job"})
    options = {"count": 2, "force": True, "delete_instances": True, "kubeconfig": cluster.kubeconfig}
    cloud.failed("kce_epc_nodes", BUY, options, drain={"wait_for_jobs": 60}, saying="not finished within 60 s")
    assert (len(cluster.nodes()), cluster.cordoned(), len(cluster.pods())) == (3, set(), 3)
