"""What stops a roll, on both clouds: new nodes that do not stay Ready, pods that do not come back, and health URLs."""

import base64
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from support.rig import CutOff
from support.samples import BUY, CLUSTER, DETECTOR, POOL

OLD, NEW = "img-1", "img-2"


class AckPool:
    module = "ack_node_pool"

    def __init__(self, cloud, _server):
        self.cloud, self.declared = cloud, POOL | {"desired_size": 3, "image_id": OLD}
        cloud.changed("ack_cluster", CLUSTER, addons=[DETECTOR])
        self.cluster_id = cloud.cluster().id

    def images(self):
        return {node["instance_id"]: node["image_id"] for node in self.cloud.pool().nodes}

    def deploy(self, **fields):
        self.cloud.tamper(cluster="prod", workload="web", fields=fields)

    def set_ready(self, machine, ready):
        (node,) = (each for each in self.cloud.pool().nodes if each["instance_id"] == machine)
        node["node_status"] = "Ready" if ready else "NotReady"


class MetalGroup:
    module = "kce_epc_nodes"

    def __init__(self, cloud, server):
        self.cloud, self.declared = cloud, BUY | {"count": 3, "image_id": OLD, "kubeconfig": server.kubeconfigs["demo"]}
        (self.cluster_id,) = cloud.kingsoft.clusters

    def images(self):
        running = [node["InstanceId"] for node in self.cloud.members("train") if node["Status"]["Phase"] != "Creating"]
        return {machine: self.cloud.kingsoft.hosts[machine]["ImageId"] for machine in running}

    def deploy(self, **fields):
        self.cloud.tamper(kce_workload="web", fields=fields)

    def set_ready(self, machine, ready):
        self.cloud.tamper(kce_node=machine, fields={"Status": {"Phase": "Running" if ready else "Error"}})


def made(kind, cloud, server):
    nodes = kind(cloud, server)
    cloud.changed(nodes.module, nodes.declared)
    return nodes


@pytest.fixture(params=[AckPool, MetalGroup])
def nodes(request, new_rig, server):
    return made(request.param, new_rig(), server)


def roll(nodes, image=NEW, **rollout):
    return nodes.module, nodes.declared, {"image_id": image, "roll_nodes": True, "rollout": rollout}


def on(image, nodes):
    return [machine for machine, its in nodes.images().items() if its == image]


def kubernetes(nodes):
    return nodes.cloud.clouds.kubernetes.cluster(nodes.cluster_id)


@pytest.fixture
def service():
    """The user's service. It answers what `status()` gives, and keeps the requests."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.asked.append((self.path, dict(self.headers)))
            self.send_response(server.status())
            self.end_headers()

        def log_message(self, *_arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.status = [], lambda: 200
        server.url = f"http://127.0.0.1:{server.server_port}/healthz"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_a_sound_roll_passes_every_gate_and_leaves_no_note(nodes, service):
    nodes.deploy(minAvailable=2)
    result = nodes.cloud.changed(*roll(nodes, soak=30, health_urls=[service.url]))
    assert (len(on(NEW, nodes)), result.get("not_checked") or None, kubernetes(nodes).undrained) == (3, None, [])
    assert len(service.asked) >= 4
    assert "awaited-owners" not in json.dumps(kubernetes(nodes).nodes)


def test_pods_that_fail_on_the_new_image_stop_the_roll_and_its_rerun_and_the_old_value_rolls_back(nodes):
    nodes.deploy(replicas=6, failsOnImage=NEW)
    nodes.cloud.failed(*roll(nodes), saying=["Deployment default/web has", "of 6 replicas ready"])
    still_old = on(OLD, nodes)
    assert still_old

    nodes.cloud.move_to_another_controller()
    nodes.cloud.failed(*roll(nodes), saying="Deployment default/web has")
    assert on(OLD, nodes) == still_old

    nodes.cloud.changed(*roll(nodes, OLD))
    assert (len(on(OLD, nodes)), on(NEW, nodes)) == (3, [])


def test_a_workload_on_every_node_does_not_keep_two_from_going_together(nodes):
    nodes.deploy()
    _came, went = watch(nodes)
    nodes.cloud.changed(*roll(nodes, max_surge=0, max_unavailable=2))
    first, second, third = sorted(went.values())
    assert (first == second < third, kubernetes(nodes).undrained) == (True, [])


def test_a_workload_that_was_down_before_does_not_stop_the_roll(nodes):
    nodes.deploy(failsOnImage=OLD)
    nodes.cloud.changed(*roll(nodes))


def test_a_url_that_fails_from_the_start_stops_the_roll_before_any_node_and_shows_no_secret(nodes, service):
    service.status = lambda: 503
    url = service.url.replace("//", "//ops:hunter2@") + "?key=s3cr3t"
    before, saying = nodes.images(), f"{service.url} answers HTTP 503"
    saved = nodes.cloud.changed(*roll(nodes, health_urls=[url]), plan_out="plan.json")
    result = nodes.cloud.failed(*roll(nodes, health_urls=[url]), saying=saying)
    assert nodes.images() == before
    shown = json.dumps([saved, result]) + Path("plan.json").read_text()
    assert not [secret for secret in ("hunter2", "s3cr3t") if secret in shown]
    path, headers = service.asked[0]
    assert (path, base64.b64decode(headers["Authorization"].split()[1])) == ("/healthz?key=s3cr3t", b"ops:hunter2")


def test_a_url_that_the_new_image_breaks_stops_the_roll_and_not_the_way_back(nodes, service):
    first = set(nodes.images())
    service.status = lambda: 500 if on(NEW, nodes) and not first <= set(on(OLD, nodes)) else 200
    nodes.cloud.failed(*roll(nodes, health_urls=[service.url]), saying="answers HTTP 500")
    assert len(on(OLD, nodes)) == 2
    nodes.cloud.changed(*roll(nodes, OLD, health_urls=[service.url]))
    assert on(NEW, nodes) == []
    assert not [headers for _path, headers in service.asked if "Authorization" in headers]


def test_a_url_that_breaks_with_the_last_node_is_red_and_can_be_rolled_back(nodes, service):
    service.status = lambda: 200 if on(OLD, nodes) else 500
    nodes.cloud.failed(*roll(nodes, health_urls=[service.url]), saying="answers HTTP 500")
    nodes.cloud.move_to_another_controller()
    nodes.cloud.changed(*roll(nodes, OLD, health_urls=[service.url]))


def test_a_rerun_after_the_last_node_is_red_while_its_pods_are_not_back(nodes):
    nodes.deploy(replicas=1, failsOnImage=NEW)
    for _run in range(2):
        nodes.cloud.failed(*roll(nodes, max_surge=0, max_unavailable=3), saying="Deployment default/web has 0 of 1")


def watch(nodes):
    """When each node was first seen with the new image, and when each old one was first gone."""
    came, went, old = {}, {}, on(OLD, nodes)

    def observe():
        for machine in on(NEW, nodes):
            came.setdefault(machine, nodes.cloud.clock.now())
        for machine in set(old) - set(on(OLD, nodes)):
            went.setdefault(machine, nodes.cloud.clock.now())

    nodes.cloud.clouds.observe = observe
    return came, went


def test_each_node_soaks_also_for_longer_than_wait_timeout(nodes):
    came, went = watch(nodes)
    nodes.cloud.changed(*roll(nodes, soak=400), wait_timeout=200)
    first, second, third = sorted(went.values())
    assert min(second - first, third - second, nodes.cloud.clock.now() - max(came.values())) >= 400


def test_a_rerun_does_not_skip_the_soak(nodes):
    sleep = nodes.cloud.clock.sleep
    came, went = watch(nodes)

    def sleep_or_die(seconds):
        sleep(seconds)
        if came and nodes.cloud.clock.now() > min(came.values()) + 60:
            raise CutOff

    nodes.cloud.clock.sleep = sleep_or_die
    assert nodes.cloud.cut_off(*roll(nodes, soak=300), after=10**6) is None
    nodes.cloud.clock.sleep, gone = sleep, len(went)
    nodes.cloud.move_to_another_controller()
    nodes.cloud.changed(*roll(nodes, soak=300))
    assert sorted(went.values())[gone] - min(came.values()) >= 300


def test_a_new_node_that_keeps_going_down_stops_the_roll(nodes):
    came, went = watch(nodes)
    observe = nodes.cloud.clouds.observe

    def flap():
        observe()
        for machine, since in came.items():
            nodes.set_ready(machine, (nodes.cloud.clock.now() - since) % 120 < 80)

    nodes.cloud.clouds.observe = flap
    nodes.cloud.failed(*roll(nodes, soak=100), saying="does not stay Ready")
    assert len(went) <= 1


def test_a_roll_stops_at_a_machine_that_comes_back_without_a_gpu(new_rig, server):
    nodes = made(MetalGroup, new_rig(), server)

    def lose_a_gpu():
        for machine in on(NEW, nodes):
            nodes.cloud.tamper(epc_host=machine, machine_faults=["gpu_missing"])

    nodes.cloud.clouds.observe = lose_a_gpu
    for _run in range(2):
        nodes.cloud.failed(*roll(nodes), saying="offers 7 of its 8 GPUs")
        assert len(on(OLD, nodes)) == 2


@pytest.mark.parametrize("denied", ["DescribeClusterUserKubeconfig", "ListNodes", "GetReplicaSet"])
def test_without_kubernetes_ack_drains_and_the_result_says_what_was_not_checked(new_rig, server, denied):
    nodes = made(AckPool, new_rig(), server)
    nodes.deploy(minAvailable=2)
    nodes.cloud.inject("denied", denied, count=0)
    result = nodes.cloud.changed(*roll(nodes))
    assert "not checked that the owners of evicted pods" in result["not_checked"][0]
    assert (len(on(NEW, nodes)), kubernetes(nodes).undrained) == (3, [])
