"""`buy_with: epc`: machines under fixed names and tokens, so that any controller can go on."""

import hashlib
import itertools

import pytest

from support.collection import internal
from support.samples import BUY, BUY_THROUGH_EPC, without

NODES, TWO = "kce_epc_nodes", BUY_THROUGH_EPC | {"count": 2}
RELEASE = {"force": True, "delete_instances": True, "drain": False}
slots = internal("_kce.group.slots")


@pytest.fixture
def another_controller(monkeypatch, tmp_path):
    folders = itertools.count()
    return lambda: monkeypatch.setenv("CNCLOUD_STATE_DIR", str(tmp_path / f"other-{next(folders)}"))


def machines(cloud):
    return sorted(node["InstanceId"] for node in cloud.members("train"))


def purchases(result):
    return [call.body for call in result.calls if call.action == "CreateEpc"]


def test_machines_are_bought_with_roce_and_joined(cloud):
    cloud.settings.strict_joins = True
    roce = {"roce_network": True, "roce_cluster": "rc-1", "storage_roce_cluster": "rc-2", "project_id": "7"}
    result = cloud.converge(NODES, TWO, roce)
    assert machines(cloud) == sorted(cloud.kingsoft.bought)
    sent = {"RoceNetwork": "Open", "RoceCluster": "rc-1", "SRoceCluster": "rc-2", "ProjectId": "7"}
    assert [sent.items() <= request.items() for request in purchases(result)] == [True, True]


def test_names_and_tokens_keep_their_format(cloud):
    result = cloud.changed(NODES, TWO)
    cluster = result["cluster_id"]
    mark = hashlib.sha256(f"{cluster}\0train".encode()).hexdigest()[:8]
    tokens = [hashlib.sha256(f"cn-beijing-6\0{cluster}\0train\0{place}".encode()).hexdigest() for place in (1, 2)]
    assert [(each["HostName"], each["ClientToken"]) for each in purchases(result)] == [
        (f"train-{mark}-1", tokens[0]),
        (f"train-{mark}-2", tokens[1]),
    ]


@pytest.mark.parametrize("tokens", ["honoured", "replayed", "forgotten", "ignored"])
@pytest.mark.parametrize("writes", range(1, 6))
def test_another_controller_goes_on_from_any_write_once_the_machines_are_listed(
    cloud, another_controller, writes, tokens
):
    cloud.settings.client_tokens = tokens
    assert cloud.cut_off(NODES, TWO, after=writes, only_writes=True) is None
    cloud.wait(3600)
    another_controller()
    assert not cloud.run(NODES, TWO).get("failed")
    assert (machines(cloud), len(cloud.kingsoft.bought)) == (sorted(cloud.kingsoft.bought), 2)


@pytest.mark.parametrize(
    ("tokens", "same_controller", "bought"), [("honoured", False, 1), ("ignored", True, 1), ("ignored", False, 2)]
)
def test_a_machine_that_is_not_listed_yet_rests_on_the_token_or_the_journal(
    cloud, another_controller, tokens, same_controller, bought
):
    cloud.settings.client_tokens = tokens
    cloud.inject("late", "CreateEpc", seconds=60)
    cloud.cut_off(NODES, TWO, count=1, after=1, only_writes=True)
    if not same_controller:
        another_controller()
    cloud.run(NODES, TWO, count=1)
    assert len(cloud.kingsoft.bought) == bought


def test_absent_finds_machines_that_never_joined(cloud, another_controller):
    cloud.cut_off(NODES, TWO, after=2, only_writes=True)
    cloud.wait()
    another_controller()
    cloud.refused(NODES, TWO, state="absent", saying="delete_instances must be stated")
    cloud.converge(NODES, TWO, state="absent", delete_instances=True, force=True, drain=False)
    assert sorted(cloud.kingsoft.given_back) == sorted(cloud.kingsoft.bought) != []


@pytest.mark.parametrize("release", [True, False])
def test_a_place_is_filled_again_with_a_new_machine(cloud, another_controller, release):
    cloud.changed(NODES, TWO)
    cloud.converge(NODES, TWO, count=1, force=True, delete_instances=release, drain=False)
    (stayed,) = machines(cloud)
    cloud.wait()
    another_controller()
    cloud.converge(NODES, TWO, ignore_instance_ids=sorted(set(cloud.kingsoft.bought) - {stayed}))
    _first, _second, new = cloud.kingsoft.bought
    assert machines(cloud) == sorted([stayed, new])


def test_a_group_may_hold_members_of_both_kinds(cloud):
    cloud.changed(NODES, BUY, count=1)
    assert len(purchases(cloud.converge(NODES, TWO))) == 1
    cloud.converge(NODES, BUY, RELEASE, count=0)
    assert sorted(cloud.kingsoft.given_back) == sorted(cloud.kingsoft.bought)


def test_roce_needs_this_way_of_buying(cloud):
    cloud.refused(NODES, BUY, count=1, roce_network=True, saying="buy_with: epc")


@pytest.mark.parametrize("options", [BUY, BUY_THROUGH_EPC], ids=["kce", "epc"])
def test_a_purchase_shows_its_months_and_is_held_to_its_plan_its_limit_and_the_stock(cloud, options):
    monthly = options | {"charge_type": "monthly", "purchase_time": 12, "count": 2}
    plan = cloud.changed(NODES, monthly, check=True)["plan"]
    assert ("for 12 months" in plan["text"], plan["nodes_added"], plan["monthly_cost"]["at_once"]) == (True, 2, 480000)
    cloud.refused(NODES, monthly, count=3, approved_plan=plan, saying="not approved")
    cloud.refused(NODES, monthly, purchase_time=36, approved_plan=plan, saying="not approved")
    cloud.refused(NODES, monthly, limits={"nodes_added": 1}, saying="nodes_added")
    cloud.refused(NODES, monthly, limits={"monthly_cost": 10**5}, saying="monthly_cost")
    cloud.settings.epc_stock = 1
    cloud.refused(NODES, monthly, preflight="fail", saying="preflight")
    cloud.settings.epc_stock = 2
    cloud.cut_off(NODES, monthly, approved_plan=plan, after=1, only_writes=True)
    assert not cloud.run(NODES, monthly, approved_plan=plan).get("failed")
    assert len(machines(cloud)) == len(cloud.kingsoft.bought) == 2


def test_names_and_tokens_are_stored_formats():
    assert slots.host_name("train", slots.group_mark("c-1", "train"), 3) == "train-8bc98a3b-3"
    token = slots.first_token("cn-beijing-6", "c-1", "train", 3)
    assert token == "55d5ec9843977292fcf1ca9a28a03c832a65eab1578afea7933ef14b6bf85681"
    assert slots.next_token(token, "host-1") == "2a019e391f23e3df983a72af5fc722bb1c408d5b64d479ed6749a0f485c7c7df"
    assert slots.name_when_kept("train-8bc98a3b-3") == "train-kept-3"
    assert len(slots.host_name("x" * 64, "8bc98a3b", 99999)) <= 64


def test_a_purchase_that_never_shows_is_not_sent_again_unasked(cloud):
    cloud.inject("dropped", "CreateEpc")
    order = cloud.failed(NODES, TWO, saying="outcome is unknown")["pending_order"]
    cloud.heal()
    assert cloud.failed(NODES, TWO, saying=f"forget_order: {order}").writes == []
    cloud.changed(NODES, TWO, forget_order=order)
    assert len(machines(cloud)) == len(cloud.kingsoft.bought) == 2


@pytest.mark.parametrize(
    ("options", "saying"),
    [
        (without(TWO, "security_group_id"), "security_group_id"),
        (TWO | {"buy_with": "kce", "roce_network": True}, "only with count and buy_with: epc"),
        (TWO | {"roce_cluster": "r-1"}, "need roce_network: true"),
        (TWO | {"network_interface_mode": "dual"}, "second subnet"),
    ],
)
def test_what_cannot_be_bought_that_way_is_refused(cloud, options, saying):
    cloud.refused(NODES, options, saying=saying)


@pytest.mark.parametrize("way", ["kce", "epc"])
def test_an_approved_purchase_that_was_cut_off_is_finished_under_the_same_approval(new_rig, way):
    for writes in itertools.count(1):
        cloud = new_rig()
        approved = {"buy_with": way, "approved_plan": cloud.changed(NODES, TWO, buy_with=way, check=True)["plan"]}
        if cloud.cut_off(NODES, TWO, approved, after=writes, only_writes=True):
            break
        assert cloud.run(NODES, TWO, approved).get("msg") is None
        assert len(machines(cloud)) == len(cloud.kingsoft.bought) == 2


def test_a_machine_that_was_bought_twice_is_named_and_released_with_consent(cloud, another_controller):
    cloud.settings.client_tokens = "ignored"
    cloud.inject("late", "CreateEpc", seconds=60)
    cloud.cut_off(NODES, TWO, count=1, after=1, only_writes=True)
    another_controller()
    cloud.run(NODES, TWO, count=1)
    cloud.wait()
    (spare,) = set(cloud.kingsoft.bought) - set(machines(cloud))
    cloud.refused(NODES, TWO, count=1, saying=f"were bought for it and are not needed: {spare}.")
    cloud.ok(NODES, TWO, count=1, ignore_instance_ids=[spare])
    cloud.converge(NODES, TWO, RELEASE, count=1)
    assert cloud.kingsoft.given_back == [spare]


def test_a_task_that_does_not_wait_only_buys_and_the_next_joins(cloud, another_controller):
    assert "only bought" in cloud.changed(NODES, TWO, wait=False).warned
    another_controller()
    assert purchases(cloud.converge(NODES, TWO)) == []
    assert machines(cloud) == sorted(cloud.kingsoft.bought)
