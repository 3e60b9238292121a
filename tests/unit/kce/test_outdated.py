"""Which members of a group are outdated, and what cannot be known of them."""

import pytest

from support.samples import BUY, JOIN

NODES, GROUP, DRIVER = "kce_epc_nodes", BUY | {"count": 2}, "12.0_525.105.17"


@pytest.fixture
def machines(cloud):
    cloud.changed(NODES, GROUP)
    return cloud.kingsoft.bought


@pytest.mark.parametrize(
    ("option", "live", "wanted", "advice"),
    [
        ("image_id", "img-1", "img-2", "Set roll_nodes: true to"),
        ("gpu_image_driver_id", None, DRIVER, "Set roll_nodes: true to"),
        ("raid", "Raid1", "Raid5", "Only a new machine mends raid"),
        ("labels", {}, {"a": "b"}, "Give kubeconfig"),
    ],
)
def test_the_plan_says_it_once_with_what_mends_it(cloud, machines, option, live, wanted, advice):
    result, differs = cloud.ok(NODES, GROUP, {option: wanted}), {option: {"live": live, "wanted": wanted}}
    assert result["outdated_nodes"] == [
        {"name": node["Name"], "instance_id": node["InstanceId"], "differs": differs} for node in cloud.members("train")
    ]
    assert [node["differences"] for node in result["drift"]] == [differs] * 2
    (line,) = (line for line in result["plan"]["text"].splitlines() if "outdated" in line)
    assert (f"2 nodes are outdated in {option}" in line, advice in line, result.warned) == (True, True, "")


@pytest.mark.parametrize("fields", [{"ImageId": "img-2"}, {"HostType": "GPU-II"}, {"KeyId": "key-9"}], ids=str)
def test_the_machine_is_the_judge_and_not_what_it_was_joined_with(cloud, machines, fields):
    cloud.tamper(epc_host=machines[1], fields=fields)
    (node,) = cloud.ok(NODES, GROUP)["outdated_nodes"]
    assert (node["instance_id"], [each["live"] for each in node["differs"].values()]) == (
        machines[1],
        [*fields.values()],
    )


@pytest.mark.usefixtures("machines")
def test_what_cannot_be_read_is_unknown_and_rolls_nothing(cloud):
    assert cloud.ok(NODES, GROUP)["unknown_on_nodes"] == {}
    result = cloud.ok(NODES, GROUP, container={"path": "/other"}, roll_nodes=True)
    assert (result["outdated_nodes"], list(result["unknown_on_nodes"])) == ([], ["container"])
    cloud.inject("denied", "DescribeEpcs", count=0)
    result = cloud.ok(NODES, GROUP, gpu_image_driver_id=DRIVER, roll_nodes=True)
    assert "epc:DescribeEpcs" in result["unknown_on_nodes"]["image_id"]
    assert "Unknown on running nodes" in result["plan"]["text"]


def test_the_term_of_the_next_purchase_outdates_no_node(cloud):
    monthly = GROUP | {"charge_type": "monthly", "purchase_time": 1}
    cloud.changed(NODES, monthly)
    assert cloud.ok(NODES, monthly, purchase_time=12, roll_nodes=True, rollout={"max_surge": 1})["outdated_nodes"] == []


def test_a_machine_that_joins_with_another_image_is_named(cloud):
    result = cloud.changed(NODES, JOIN, instance_ids=cloud.kingsoft.joinable[:1])
    assert "1 node is outdated in image_id" in result.warned
