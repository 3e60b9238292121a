"""How many calls the common jobs take. `make bench` measures their time."""

from collections import Counter

import pytest

from support.samples import BUY, CLUSTER, MACHINES, POOL

POOLS = [{"name": f"pool-{number}", **MACHINES, "desired_size": 1, "labels": {"a": "b"}} for number in range(100)]


@pytest.mark.sockets
def test_an_empty_pool_with_nothing_to_change_takes_two_calls_on_one_connection(prod, server):
    prod.changed("ack_node_pool", POOL, management={"enable": True})
    opened = server.listeners["cs"].connections
    assert len(prod.ok("ack_node_pool", POOL, management={"enable": True}).calls) == 2
    assert server.listeners["cs"].connections - opened == 1


def test_a_hundred_pools_and_an_add_on_with_nothing_to_change_take_seven_calls(cloud):
    stack = {"cluster": CLUSTER, "node_pools": POOLS, "addons": [{"name": "logtail-ds"}], "purge_node_pools": True}
    cloud.changed("ack_stack", stack)
    actions = [call.action for call in cloud.ok("ack_stack", stack).calls]
    assert len(actions) == len(set(actions)) == 7


def test_a_bare_metal_group_with_nothing_to_change_takes_four_calls(cloud):
    cloud.changed("kce_epc_nodes", BUY, count=4)
    assert len(cloud.ok("kce_epc_nodes", BUY, count=4).calls) == 4


def test_one_poll_serves_many_pools_and_they_finish_together(prod):
    prod.settings.operation_seconds, polls, seconds = 300, [], []
    for pools in (POOLS[:1], POOLS[1:21]):
        started = prod.clock.now()
        calls = Counter(call.action for call in prod.changed("ack_node_pool_set", cluster="prod", pools=pools).calls)
        polls.append(calls["DescribeClusterNodePools"])
        seconds.append(round(prod.clock.now() - started))
    assert polls[0] == polls[1]
    assert seconds[0] == seconds[1]
    assert calls["DescribeTaskInfo"] <= polls[1] + 20


def test_polling_starts_fast_and_backs_off(prod):
    prod.settings.operation_seconds, times = 1800, []
    prod.clouds.observe = lambda: times.append(prod.clock.now())
    prod.changed("ack_node_pool", POOL)
    rounds = sorted(set(times))
    assert (rounds[1] - rounds[0], round(rounds[-1] - rounds[-2])) == (0.25, 15)


def test_confirming_one_listing_does_not_make_a_fleet_read_another_again(cloud):
    options = {"cluster": "demo", "groups": [BUY | {"count": 201}]}
    cloud.changed("kce_epc_node_set", options)
    result = cloud.ok("fleet", clusters=[{"host": "demo", "role": "epc", "options": options}], check=True)
    calls = Counter(call.action for call in result.calls)
    assert (calls["DescribeClusters"], calls["DescribeNodes"], calls["DescribeEpcs"]) == (1, 2 * 5, 2 * 2)
