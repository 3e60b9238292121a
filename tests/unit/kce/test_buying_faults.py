"""Buying through epc when replies are lost, tokens name machines that have gone, or an installation fails."""

import pytest

from support.samples import BUY, without

EPC = without(BUY, "system_disk") | {"buy_with": "epc", "security_group_id": "sg-1"}
TWO = EPC | {"count": 2}
RELEASE = {"force": True, "delete_instances": True, "drain": False}
TEARDOWN = {"cluster": "demo", "name": "train", "state": "absent", "force": True, "drain": False}


def paid_for(cloud):
    return [machine for machine in cloud.kingsoft.bought if machine not in cloud.kingsoft.given_back]


def running(cloud):
    return [node["InstanceId"] for node in cloud.members("train") if node["Status"]["Phase"] == "Running"]


@pytest.mark.parametrize("kind", ["lost_reply", "error_after", "html", "late"])
def test_a_purchase_whose_reply_is_of_no_use_is_found_by_its_name(cloud, kind):
    cloud.settings.client_tokens = "ignored"
    cloud.inject(kind, "CreateEpc", seconds=50)
    assert cloud.changed("kce_epc_nodes", TWO).writes.count("CreateEpc") == len(cloud.kingsoft.bought) == 2


def test_a_rejected_purchase_blocks_nothing(cloud):
    cloud.inject("denied", "CreateEpc", skip=1)
    assert cloud.failed("kce_epc_nodes", TWO, saying="AccessDenied")["changed"]
    assert cloud.converge("kce_epc_nodes", TWO).writes.count("CreateEpc") == 1


@pytest.mark.parametrize(("tokens", "fate"), [("honoured", "gone"), ("replayed", "recycled")])
def test_another_controller_learns_from_the_cloud_that_a_tokens_machine_has_gone(cloud, tokens, fate):
    cloud.settings.client_tokens, cloud.settings.deleted_machines = tokens, fate
    for count in (1, 0, 1, 0, 1):
        cloud.changed("kce_epc_nodes", EPC, RELEASE, count=count)
        cloud.move_to_another_controller()
    assert (len(cloud.kingsoft.bought), len(running(cloud))) == (3, 1)


def test_a_young_machine_that_is_not_listed_is_not_taken_for_gone_unasked(cloud):
    cloud.settings.client_tokens = "replayed"
    for count in (1, 0):
        cloud.changed("kce_epc_nodes", EPC, RELEASE, count=count)
    cloud.move_to_another_controller()
    (old,) = cloud.kingsoft.bought
    order = cloud.failed("kce_epc_nodes", EPC, count=1, saying=[old, "ignore_instance_ids"])["pending_order"]
    cloud.converge("kce_epc_nodes", EPC, count=1, forget_order=order, ignore_instance_ids=[old])


def test_an_old_machine_that_is_not_listed_has_gone(cloud):
    cloud.settings.client_tokens = "replayed"
    cloud.changed("kce_epc_nodes", EPC, count=1)
    cloud.tamper(epc_host=cloud.kingsoft.bought[0], fields={"CreateTime": "2020-01-01T00:00:00Z"})
    cloud.changed("kce_epc_nodes", EPC, RELEASE, count=0)
    cloud.move_to_another_controller()
    cloud.converge("kce_epc_nodes", EPC, count=1)


def test_a_kept_machine_gives_up_its_place_and_is_never_released_later(cloud):
    cloud.changed("kce_epc_nodes", TWO)
    (kept,) = cloud.converge("kce_epc_nodes", EPC, count=1, force=True, delete_instances=False, drain=False)[
        "retained_instance_ids"
    ]
    cloud.move_to_another_controller()
    cloud.converge("kce_epc_nodes", TWO, ignore_instance_ids=[kept])
    cloud.converge("kce_epc_nodes", TEARDOWN, delete_instances=True)
    assert (paid_for(cloud), len(cloud.kingsoft.bought)) == ([kept], 3)


@pytest.fixture
def unjoined(cloud):
    """Two machines that were bought, and a controller that knows nothing of them."""
    assert "Run the task again" in cloud.changed("kce_epc_nodes", TWO, wait=False).warned
    cloud.wait()
    cloud.move_to_another_controller()
    return cloud


def test_the_default_way_joins_them_before_it_orders_more(unjoined):
    unjoined.converge("kce_epc_nodes", BUY, count=3)
    assert len(unjoined.kingsoft.bought) == len(running(unjoined)) == 3


def test_a_machine_that_cannot_be_installed_is_replaced_only_when_asked(cloud):
    cloud.inject("task_failed", "CreateEpc")
    cloud.failed("kce_epc_nodes", TWO, saying="InstallFailed")
    broken = cloud.kingsoft.bought[0]
    cloud.refused("kce_epc_nodes", TWO, saying=[broken, "List it in replace"])
    cloud.converge("kce_epc_nodes", TWO, RELEASE, replace=[broken])
    assert (cloud.kingsoft.given_back, len(running(cloud))) == ([broken], 2)


def test_machines_in_a_project_are_found_there(cloud):
    cloud.converge("kce_epc_nodes", TWO, project_id="7")
    cloud.converge("kce_epc_nodes", EPC, RELEASE, count=0, project_id="7")
    assert not paid_for(cloud)
