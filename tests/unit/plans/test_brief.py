"""Looking around in a hurry."""

import pytest

from support.collection import MODULES, task_of
from support.samples import BUY, GENERAL, POOL


@pytest.mark.parametrize("module", [name for name in MODULES if name.endswith("_info")])
def test_every_info_module_can_be_brief(module):
    assert "brief" in {field.name for field in task_of(module).fields}


def test_one_line_for_each_resource(prod):
    prod.changed("ack_node_pool", POOL, desired_size=2)
    prod.changed("kce_epc_nodes", BUY, count=1)
    line = f"name=general status=active node_count=2 healthy_nodes=2 instance_types=ecs.g7.xlarge id={prod.pool().id}"
    assert prod.ok("ack_node_pool_info", cluster="prod", brief=True)["node_pools"] == [line]
    assert "type=nodepool_create state=success" in prod.ok("ack_status_info", cluster="prod", brief=True)["tasks"][0]
    first, _second = prod.ok("ack_node_info", cluster="prod", brief=True)["nodes"]
    assert "status=running node_status=Ready private_ip=10." in first
    assert "group=train instance_type=GPU-I" in prod.ok("kce_node_info", cluster="demo", brief=True)["nodes"][0]


def test_a_near_miss_lists_the_pools(prod):
    for name in ("general", "batch-1"):
        prod.changed("ack_node_pool", POOL, name=name)
    hint = "Did you mean general? The cluster has: batch-1, general."
    prod.refused("ack_node_pool", GENERAL, name="genral", desired_size=5, saying=hint)
    assert hint in prod.ok("ack_node_pool_info", cluster="prod", name="genral").warned
    assert hint in prod.ok("ack_node_pool", GENERAL, name="genral", state="absent").warned
    assert not prod.ok("ack_node_pool", GENERAL, name="batch-2", state="absent").warned
