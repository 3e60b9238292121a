"""Many groups in one task, and two tasks on one machine."""

import fcntl
import os
from pathlib import Path

import pytest

from support.collection import internal
from support.samples import BUY


def groups(count, size=1):
    return {"cluster": "demo", "groups": [BUY | {"name": f"g{number}x", "count": size} for number in range(count)]}


def lock_file(cloud, name):
    (cluster_id,) = cloud.kingsoft.clusters
    (path,) = internal("_core.engine.files").state_files("lock", "kce", cluster_id, name)
    path.parent.mkdir(exist_ok=True)
    return path


def is_locked(path, mode=fcntl.LOCK_EX):
    with path.open("a") as file:
        try:
            fcntl.flock(file, mode | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def test_the_nodes_are_read_and_decoded_once_for_all_groups(cloud, monkeypatch):
    cloud.changed("kce_epc_node_set", groups(40, 2))
    model, decoded = internal("_kce.node.model"), []
    decode = model.decode
    monkeypatch.setattr(model, "decode", lambda *arguments: decoded.append(1) or decode(*arguments))
    # The clusters, two passes over two pages of nodes, the machines and the notes.
    assert (len(cloud.ok("kce_epc_node_set", groups(40, 2)).calls), len(decoded)) == (
        11,
        160,
    )  # the findings decode them again, and make four calls


def test_no_file_is_held_open_for_each_group(cloud):
    counts = []
    cloud.clouds.observe = lambda: counts.append(len(list(Path("/dev/fd").iterdir())))
    cloud.changed("kce_epc_node_set", groups(40))
    assert max(counts) - counts[0] < 10  # it may fall, as what earlier tests left open is collected


@pytest.mark.parametrize("count", [1, 20])
def test_a_task_waits_for_one_that_works_on_one_of_its_groups(cloud, count):
    with lock_file(cloud, "(all groups)").open("a") as whole, lock_file(cloud, "g0x").open("a") as file:
        fcntl.flock(whole, fcntl.LOCK_SH)
        fcntl.flock(file, fcntl.LOCK_EX)
        result = cloud.failed("kce_epc_node_set", groups(count), wait_timeout=5, saying="another task on this machine")
    assert not result.writes


@pytest.mark.parametrize(("count", "others_wait"), [(1, False), (20, True)])
def test_a_task_with_many_groups_keeps_other_tasks_out_of_the_cluster(cloud, count, others_wait):
    seen = []

    def look():
        if cloud.clouds.calls[-1].is_write:
            whole = lock_file(cloud, "(all groups)")
            seen.append((is_locked(whole, fcntl.LOCK_SH), is_locked(whole), is_locked(lock_file(cloud, "g0x"))))

    cloud.clouds.observe = look
    cloud.changed("kce_epc_node_set", groups(count))
    assert seen[0] == (others_wait, True, not others_wait)


def test_a_repair_waits_for_a_task_with_many_groups(cloud):
    cloud.changed("kce_epc_node_set", groups(1))
    repair = {"cluster": "demo", "nodes": list(cloud.kingsoft.bought), "drain": False, "wait_timeout": 5}
    with lock_file(cloud, "(all groups)").open("a") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        assert not cloud.failed("kce_epc_node_repair", repair, saying="another task on this machine").writes


def test_a_preview_leaves_nothing_in_the_state_folder(cloud):
    cloud.changed("kce_epc_node_set", groups(2), check=True)
    assert not Path(os.environ["CNCLOUD_STATE_DIR"]).exists()
