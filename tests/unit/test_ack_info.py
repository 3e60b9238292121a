"""Reading ACK: the info modules and kubeconfigs."""

from pathlib import Path

from support.samples import CLUSTER, POOL, SERVERLESS


def test_details_hold_the_outputs_of_the_vendors_page(prod):
    pool = prod.changed("ack_node_pool", POOL, desired_size=2)["node_pool"]
    created = prod.changed("ack_cluster", SERVERLESS)
    found = {each["name"]: each for each in prod.ok("ack_cluster_info", details=True)["clusters"]}
    managed, serverless = found["prod"], found["jobs"]
    assert (len(managed["nodes"]), managed["scaling_group_id"]) == (2, pool["scaling_group_id"])
    assert managed["worker_ram_role_name"].startswith("KubernetesWorkerRole")
    assert (serverless["cluster_id"], serverless["task_id"]) == (created["cluster"]["id"], created["task_id"])
    assert serverless["api_server_slb_id"].startswith("lb-")
    empty = ("worker_ram_role_name", "scaling_group_id", "scaling_configuration_id", "scaling_rule_id")
    assert [serverless[name] for name in empty] == [None] * 4


def test_a_pool_reads_as_its_module_returned_it(prod):
    pool = prod.changed("ack_node_pool", POOL, labels={"a": "b"})["node_pool"]
    prod.changed("ack_node_pool", POOL, name="general-2")
    found = prod.ok("ack_node_pool_info", cluster="prod", name="general")["node_pools"]
    assert found == [pool | {"unknown_on_nodes": {}}]
    assert prod.ok("ack_node_pool_info", cluster="prod", name="none")["node_pools"] == []


def test_every_node_is_listed_once_across_pages(prod):
    prod.changed("ack_node_pool", POOL, desired_size=230)
    prod.changed("ack_node_pool", POOL, name="small", desired_size=1)
    nodes = prod.ok("ack_node_info", cluster="prod")["nodes"]
    assert len({node["instance_id"] for node in nodes}) == len(nodes) == 231
    (small,) = prod.ok("ack_node_info", cluster="prod", node_pool="small")["nodes"]
    assert prod.ok("ack_node_info", cluster="prod", instance_ids=small["instance_id"])["nodes"] == [small]


def test_a_kubeconfig_is_public_or_private_and_may_be_short_lived(cloud):
    cloud.changed("ack_cluster", CLUSTER, endpoint_public_access=True)
    assert "/public" in cloud.ok("ack_kubeconfig", cluster="prod")["kubeconfig"]
    result = cloud.ok("ack_kubeconfig", cluster="prod", private=True, duration_minutes=15)
    assert "/private" in result["kubeconfig"]
    query = {"PrivateIpAddress": "true", "TemporaryDurationMinutes": "15"}
    assert result.sent("DescribeClusterUserKubeconfig").query == query


def test_a_kubeconfig_file_is_private_and_its_content_is_not_returned(prod):
    dest = Path("config").absolute()
    prod.changed("ack_kubeconfig", cluster="prod", dest=str(dest), check=True)
    assert not dest.exists()
    result = prod.converge("ack_kubeconfig", cluster="prod", dest=str(dest))
    assert ("kubeconfig" in result, "client-key-data" in dest.read_text()) == (False, True)
    assert ("/private" in dest.read_text(), result.warned) == (True, "")
    dest.chmod(0o644)
    prod.converge("ack_kubeconfig", cluster="prod", dest=str(dest))
    assert dest.stat().st_mode & 0o777 == 0o600
    prod.refused("ack_kubeconfig", cluster="prod", dest="/no/such/folder/config", saying="folder that exists")


def test_an_id_is_found_also_as_a_name_and_a_name_is_no_instance_id(prod):
    prod.changed("ack_node_pool", POOL, desired_size=1)
    assert [each["name"] for each in prod.ok("ack_cluster_info", name=prod.cluster().id)["clusters"]] == ["prod"]
    pools = prod.ok("ack_node_pool_info", cluster="prod", name=prod.pool().id)["node_pools"]
    assert [each["name"] for each in pools] == ["general"]
    prod.refused("ack_node_info", cluster="prod", instance_ids=[prod.pool().nodes[0]["node_name"]], saying="i-")
