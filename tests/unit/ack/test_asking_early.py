"""A stack asks for the pools while it reads the cluster's own record."""

import threading
from unittest import mock

import pytest

from support.collection import internal
from support.rig import Client
from support.samples import CLUSTER, MACHINES

STACK = {"cluster": CLUSTER, "node_pools": [{"name": "general", **MACHINES, "desired_size": 2}]}
LISTING, RECORD, POOLS = "DescribeClustersForRegion", "DescribeClusterDetail", "DescribeClusterNodePools"


@pytest.fixture
def shop(cloud):
    cloud.changed("ack_stack", STACK)
    return cloud


def actions(result):
    return [call.action for call in result.calls]


@pytest.mark.sockets
def test_the_two_reads_are_in_flight_together(shop):
    shop.clock.meanwhile = internal("_core.engine.run").Clock().meanwhile
    together, transmit = threading.Barrier(2, timeout=30), Client._transmit

    def meet(client, call, request):
        if call.action != LISTING:
            together.wait()
        return transmit(client, call, request)

    with mock.patch.object(Client, "_transmit", meet):
        assert sorted(actions(shop.ok("ack_stack", STACK))) == sorted([LISTING, RECORD, POOLS])


def test_an_early_reply_is_not_used_after_a_wait(shop):
    record, pool = shop.cluster().record, shop.pool()

    def busy_for_one_read():
        seen = [call.action for call in shop.clouds.calls]
        record["state"] = "updating" if seen[-1] == POOLS and RECORD not in seen else "running"
        if seen.count(RECORD) == 1:
            shop.cluster().pools.pop(pool.id, None)

    shop.clouds.observe = busy_for_one_read
    result = shop.changed("ack_stack", STACK)
    assert [each["action"] for each in result["node_pools"]] == ["create"]


@pytest.mark.parametrize("fault", ["throttle", "error_before", "lost_reply", "no_list"])
def test_an_early_read_that_fails_is_made_again(shop, fault):
    shop.inject(fault, POOLS)
    assert actions(shop.ok("ack_stack", STACK)) == [LISTING, POOLS, RECORD, POOLS]


def test_pools_that_nothing_declares_are_not_asked_for(shop):
    assert actions(shop.ok("ack_stack", cluster=CLUSTER)) == [LISTING, RECORD]


def test_a_cluster_of_a_fleet_makes_one_call_at_a_time(shop):
    result = shop.ok("fleet", clusters=[{"host": "prod", "role": "ack", "options": STACK}], check=True)
    assert actions(result) == [LISTING, RECORD, POOLS]
