"""A bare-metal roll that was stopped goes on, or back, from another controller."""

from support.samples import BUY

NODES, GROUP = "kce_epc_nodes", BUY | {"count": 2, "drain": False}


def test_a_rollback_of_the_one_node_that_failed_soaks_it(cloud):
    cloud.changed(NODES, GROUP)
    cloud.inject("node_failed", "AddEpcNodes")
    cloud.failed(NODES, GROUP, roll_nodes=True, image_id="img-2", saying="did not come up")
    cloud.move_to_another_controller()
    start = cloud.clock.time
    cloud.changed(NODES, GROUP, roll_nodes=True, rollout={"soak": 900})
    assert cloud.clock.time - start >= 900


def test_a_lost_reply_to_a_note_does_not_bring_a_swapped_machine_back(cloud):
    cloud.changed(NODES, GROUP)
    old = list(cloud.kingsoft.bought)
    cloud.inject("lost_reply", "CreateTag", skip=3)  # the first of those that park them
    roll = {"roll_nodes": True, "rollout": {"max_surge": 1}, "delete_instances": False, "image_id": "img-2"}
    cloud.changed(NODES, GROUP, roll)
    cloud.move_to_another_controller()
    assert sorted(cloud.changed(NODES, GROUP, roll, count=3)["parked_instance_ids"]) == sorted(old)
