"""Kubernetes on ACK: the way in that needs no option, and the drain that ACK does itself."""

import json
import socket

import pytest

from support.collection import internal
from support.samples import GENERAL, POOL

kubernetes, Failure = internal("_ack.client.kubernetes"), internal("_core.errors").Failure
KUBECONFIG = "DescribeClusterUserKubeconfig"


@pytest.fixture
def connect(prod):
    prod.changed("ack_node_pool", POOL, desired_size=2)
    options = internal("_core.schema.options").parse(internal("_ack.client.connection").CONNECTION, {})
    run = internal("_core.engine.run").Run()
    prod.clouds.calls.clear()
    with run.cleanup:
        yield lambda: kubernetes.connect(internal("_ack.client.api").AckApi(run, options), prod.cluster().id)


def machines(cloud):
    return {node["instance_id"] for node in cloud.pool().nodes}


def rewrite_kubeconfig(cloud, rewrite):
    cloud.clouds.distort = lambda action, reply: {"config": rewrite(reply["config"])} if action == KUBECONFIG else reply


def test_a_short_lived_kubeconfig_finds_the_nodes_and_is_fetched_again_when_it_ends(prod, connect):
    kube = connect()
    prod.wait(2 * 3600)
    assert kube.by_machine().keys() == machines(prod)
    fetched = [call.query for call in prod.clouds.calls if call.action == KUBECONFIG]
    assert [query["TemporaryDurationMinutes"] for query in fetched] == ["60", "60"]
    assert not [token for token in prod.ack.tokens if token in json.dumps(kube.run.masked([token]))]


@pytest.mark.parametrize(
    ("action", "right"), [(KUBECONFIG, f"cs:{KUBECONFIG}"), ("ListNodes", "a role on the cluster")]
)
def test_a_denial_names_the_right_and_is_not_tried_again(prod, connect, action, right):
    prod.inject("denied", action, count=0)
    with pytest.raises(Failure, match=right):
        connect()
    assert [call.action for call in prod.clouds.calls].count(action) == 1


def test_an_api_server_that_cannot_be_reached_is_given_up_at_once(prod, connect):
    started = prod.clock.now()
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        prod.clouds.world.kubernetes_url = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        with pytest.raises(Failure, match="Kubernetes cannot be reached from here"):
            connect()
    assert prod.clock.now() == started


def test_whoever_gives_their_own_endpoint_is_not_led_to_another_host(prod, connect):
    rewrite_kubeconfig(prod, lambda text: text.replace("http://127.0.0.1", "https://api.invalid"))
    with pytest.raises(Failure, match="was not called, since endpoint is an address of your own"):
        connect()


def test_a_kubeconfig_from_the_cloud_reads_no_file(prod, connect):
    rewrite_kubeconfig(prod, lambda text: f"{text}    tokenFile: missing\n")
    assert connect().by_machine().keys() == machines(prod)


def test_a_budget_blocks_the_drain_of_ack_until_it_is_eased(prod):
    prod.changed("ack_node_pool", POOL, desired_size=2)
    prod.tamper(cluster="prod", workload="web", fields={"minAvailable": 2})
    shrink = GENERAL | {"desired_size": 1, "force": True}
    prod.failed("ack_node_pool", shrink, saying=["Pod default/web-2", "disruption budget web"])
    assert len(machines(prod)) == 2

    prod.tamper(cluster="prod", workload="web", fields={"replicas": 2, "minAvailable": 1})
    prod.changed("ack_node_pool", shrink)
    server = prod.clouds.kubernetes.cluster(prod.cluster().id)
    assert (len(server.nodes), len(server.pods), server.undrained) == (1, 2, [])


def test_pods_that_go_with_their_node_are_counted_as_undrained(prod):
    prod.changed("ack_node_pool", POOL, desired_size=2)
    prod.tamper(cluster="prod", workload="web")
    prod.tamper(cluster="prod", node_pool="general", nodes=1)
    assert prod.clouds.kubernetes.cluster(prod.cluster().id).undrained == ["default/web-2"]
