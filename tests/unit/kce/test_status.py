"""What kce_status_info says of a Kingsoft cluster, and the repair that it advises."""

import shlex

import pytest

from support.kubernetes import stand_in
from support.metal import FLEET, buy_in_console, forgetful, join_in_console
from support.samples import BUY, JOIN

STATUS, DEMO = "kce_status_info", {"cluster": "demo"}


def paste(cloud, command):
    variables = dict(pair.split("=") for pair in shlex.split(command)[-1].split())
    options = {name.removeprefix("epc_").removeprefix("repair_"): value for name, value in variables.items()}
    return cloud.changed("kce_epc_node_repair", options)


def is_healthy(cloud):
    status = cloud.ok(STATUS, DEMO)
    assert (status["verdict"], len(status["lines"])) == ("healthy", 3), status["lines"]
    return True


@pytest.mark.parametrize("fault", ["Error", "CreateFailed", "powered off"])
def test_a_node_that_is_down_is_named_and_repaired(cloud, fault):
    cloud.changed("kce_epc_nodes", JOIN, instance_ids=cloud.kingsoft.joinable[:2], name="train")
    assert is_healthy(cloud)
    machine = cloud.members("train")[0]["InstanceId"]
    cloud.tamper(epc_host=machine, fields={"KeyId": "key-1"})
    if fault == "powered off":
        cloud.tamper(epc_host=machine, fields={"HostStatus": "Stopped"})
    else:
        cloud.tamper(kce_node=machine, fields={"Status": {"Phase": fault}})
    status = cloud.ok(STATUS, DEMO)
    assert (status["verdict"], f"{machine} ({fault})" in status["lines"][3]) == ("problem", True)
    assert ("DeleteNode" in paste(cloud, status["findings"][0]["command"]).writes) == (fault == "CreateFailed")
    assert is_healthy(cloud)


def test_nodes_that_cannot_be_listed_are_a_problem(cloud):
    cloud.inject("denied", "DescribeNodes", count=0)
    status = cloud.ok(STATUS, DEMO)
    assert (status["verdict"], "kce2:DescribeNodes is denied" in status["lines"][3]) == ("problem", True)


def test_gpus_are_not_checked_without_a_kubeconfig(cloud, server):
    cloud.changed("kce_epc_nodes", BUY, count=2)
    status = cloud.ok(STATUS, DEMO)
    assert (status["verdict"], len(status["lines"]), "no kubeconfig" in status["lines"][2]) == ("notice", 3, True)
    assert cloud.ok(STATUS, DEMO, kubeconfig=stand_in(cloud, server).kubeconfig)["verdict"] == "healthy"


def test_spares_and_parked_machines_that_expire_are_found_without_the_file(cloud):
    group = FLEET | {"instance_ids": join_in_console(forgetful(cloud), 1), "spares": buy_in_console(cloud, "a", "b")}
    cloud.changed("kce_epc_nodes", group, replace=["gpu-1"], force=True)
    for machine in ("gpu-1", "b"):
        cloud.tamper(epc_host=machine, expires_in_days=5)

    def ending():
        found = cloud.ok(STATUS, DEMO)["findings"]
        return [each["subject"].split()[1] for each in found if each["kind"] == "expires_soon"]

    assert ending() == ["b", "gpu-1"]
    cloud.ok("kce_epc_nodes", group, spares=["a"])
    assert ending() == ["gpu-1"]
    cloud.inject("denied", "ListTags", count=0)
    assert "spares and parked machines: not checked" in " ".join(cloud.ok(STATUS, DEMO)["lines"])


def test_no_restart_is_advised_for_a_locked_machine(cloud):
    cloud.tamper(epc_host=join_in_console(cloud, 1)[0], expires_in_days=0)
    found = {each["kind"]: each["command"] for each in cloud.ok(STATUS, DEMO)["findings"]}
    assert (found["unhealthy_nodes"], found["machine_locked"]) == ("", "")


@pytest.mark.parametrize("by", ["roll", "repair"])
def test_a_machine_that_a_killed_reinstall_left_outside_is_a_problem(cloud, by):
    group = BUY | {"count": 2}
    machine = cloud.changed("kce_epc_nodes", group)["nodes"][0]["instance_id"]
    roll = ("kce_epc_nodes", group, {"image_id": "img-2", "roll_nodes": True, "drain": False})
    repair = (
        "kce_epc_node_repair",
        DEMO,
        {"nodes": [machine], "reinstall": True, "ssh_key_id": "key-1", "drain": False},
    )
    cloud.cut_off(*(roll if by == "roll" else repair), after=1, only_writes=True)
    cloud.wait()
    cloud.move_to_another_controller()
    status = cloud.ok(STATUS, DEMO)
    assert (status["verdict"], status["findings"][0]["kind"]) == ("problem", "unfinished_roll")
    cloud.changed(*roll) if by == "roll" else paste(cloud, status["findings"][0]["command"])
    assert (cloud.ok(STATUS, DEMO)["verdict"] != "problem", len(cloud.members("train"))) == (True, 2)
