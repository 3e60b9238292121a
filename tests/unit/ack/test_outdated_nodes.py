"""Which running nodes differ from their pool, judged by the machines."""

from collections import Counter

import pytest

from support.ack import POOL, machines, pool
from support.samples import CLUSTER, GENERAL, PASSWORD, without

DISK = {"category": "cloud_essd", "size": 120}
START = POOL | {"desired_size": 2, "key_pair": "old", "data_disks": [DISK], "tags": {"team": "a"}}
OPTIMIZED = "aliyun_3_x64_20G_container_optimized_alibase"
SPOT = {"spot_strategy": "SpotAsPriceGo"}


@pytest.fixture
def general(prod):
    prod.changed("ack_node_pool", START)
    return prod


def differing(result):
    return {node["instance_id"]: sorted(node["differs"]) for node in result["outdated_nodes"]}


def in_console(rig, **group):
    rig.tamper(cluster="prod", node_pool="general", fields={"scaling_group": group})


@pytest.mark.parametrize(
    ("option", "live", "wanted", "beside"),
    [
        ("instance_types", "ecs.g7.xlarge", ["ecs.g8i.xlarge"], {}),
        ("image_id", f"{OPTIMIZED}_sandbox.vhd", "m-new", {}),
        ("image_type", f"{OPTIMIZED}_sandbox.vhd", "ContainerOS", {}),
        ("key_pair", "old", "new", {}),
        ("system_disk_size", 120, 200, {}),
        ("system_disk_category", "cloud_essd", "cloud_auto", {}),
        ("system_disk_categories", "cloud_essd", ["cloud_auto", "cloud_ssd"], {"system_disk_category": "cloud_auto"}),
        ("system_disk_performance_level", "PL1", "PL2", {}),
        ("system_disk_encrypted", False, True, {}),
        ("data_disks", [DISK | {"performance_level": "PL1"}], [DISK | {"size": 500}], {}),
        ("data_disks", [DISK | {"performance_level": "PL1"}], [DISK, DISK], {}),
        ("data_disks", [DISK | {"performance_level": "PL1"}], [], {}),
        ("instance_charge_type", "PostPaid", "PrePaid", {"period": 1}),
        ("spot_strategy", "NoSpot", "SpotAsPriceGo", {}),
        ("vswitch_ids", "vsw-1", ["vsw-2"], {}),
        ("tags", {"team": "a"}, {"team": "b"}, {}),
        ("deployment_set_id", "", "ds-1", {}),
        ("internet_max_bandwidth_out", 0, 10, {"internet_charge_type": "PayByTraffic"}),
    ],
)
def test_a_change_shows_on_every_running_node_in_the_preview_and_ever_after(general, option, live, wanted, beside):
    differs = {option: {"live": live, "wanted": wanted}}
    expected = [
        {"name": node["node_name"], "instance_id": node["instance_id"], "differs": differs}
        for node in general.pool().nodes
    ]
    declared = START | {option: wanted} | beside
    preview, result = (general.changed("ack_node_pool", declared, check=check) for check in (True, False))
    general.move_to_another_controller()
    rerun = general.ok("ack_node_pool", declared)
    assert preview["outdated_nodes"] == result["outdated_nodes"] == rerun["outdated_nodes"] == expected
    assert not rerun.warned
    for each in (preview, rerun):
        (line,) = (line for line in each["plan"]["text"].splitlines() if "outdated" in line)
        assert f"2 nodes are outdated in {option}: " in line
        assert "roll_nodes: true" in line


def test_every_module_that_returns_a_pool_returns_its_outdated_nodes(general):
    general.changed("ack_node_pool", START, image_id="ubuntu_24_04_x64_20G_alibase_20260101.vhd")
    old = machines(general.pool())
    general.changed("ack_node_pool", GENERAL, desired_size=3)
    pools = [{"name": "general", "image_id": "ubuntu_24_04_x64_20G_alibase_20260101.vhd"}]
    for result in (
        general.ok("ack_node_pool_info", cluster="prod"),
        general.ok("ack_node_pool_set", cluster="prod", pools=pools),
        general.ok("ack_stack", cluster=CLUSTER, node_pools=pools),
    ):
        assert differing(result["node_pools"][0]) == {each: ["image_id"] for each in old}


def test_putting_the_old_value_back_leaves_only_the_newer_nodes_outdated(general):
    general.changed("ack_node_pool", START, image_type="ContainerOS", desired_size=3)
    preview = general.changed(
        "ack_node_pool", START, image_type="AliyunLinux3ContainerOptimized", desired_size=3, check=True
    )
    assert differing(preview) == {machines(general.pool())[2]: ["image_type"]}


def test_what_was_done_to_a_machine_or_its_pool_in_the_console_shows(general):
    first, second = machines(general.pool())
    general.tamper(node=first, fields={"security_group_ids": ["sg-other"], "key_pair": "mine"})
    assert differing(general.ok("ack_node_pool", START)) == {first: ["key_pair", "security_group_ids"]}
    in_console(general, instance_metadata_options={"http_tokens": "required"})
    result = general.ok("ack_node_pool", START, instance_metadata_options={"http_tokens": "required"})
    assert differing(result)[second] == ["instance_metadata_options"]


def test_labels_that_were_kept_from_the_nodes_are_looked_for(general):
    result = general.converge("ack_node_pool", START, labels={"tier": "b"}, update_nodes=False)
    assert differing(result) == {each: ["labels"] for each in machines(general.pool())}


def test_a_shrink_does_not_advise_rolling_the_nodes_that_go(general):
    result = general.changed("ack_node_pool", START, key_pair="new", desired_size=1, force=True)
    assert "1 node is outdated" in result["plan"]["text"]
    assert list(differing(result)) == machines(general.pool())


@pytest.mark.parametrize("tagged", [True, False])
def test_a_fresh_pool_and_its_export_are_in_step(prod, tagged):
    prod.settings.disks_tagged = tagged
    disks = [DISK, {"category": "cloud_auto", "size": 200, "provisioned_iops": 1000, "encrypted": True}]
    fresh = prod.changed("ack_node_pool", START, SPOT, desired_size=7, data_disks=disks, vswitch_ids=["vsw-1", "vsw-2"])
    assert (fresh["outdated_nodes"], fresh["unknown_on_nodes"]) == ([], {})
    variables = prod.run("ack_cluster_export", cluster="prod")["variables"]
    check = prod.ok("ack_stack", cluster=variables["ack_cluster"], node_pools=variables["ack_node_pools"])
    assert check["node_pools"][0]["outdated_nodes"] == []


def test_any_of_the_types_more_groups_more_tags_and_volumes_are_in_step(general):
    first = machines(general.pool())[0]
    groups = [*general.pool().record["scaling_group"]["security_group_ids"], "sg-more"]
    tags = [{"key": "team", "value": "a"}, {"key": "cost-centre", "value": "7"}]
    general.tamper(node=first, fields={"security_group_ids": groups, "tags": tags, "system_disk_encrypted": True})
    general.tamper(cluster="prod", volumes=4)
    for general.settings.disks_tagged in (True, False):
        result = general.run("ack_node_pool", START, instance_types=["ecs.g8i.xlarge", "ecs.g7.xlarge"])
        assert (result["outdated_nodes"], result["unknown_on_nodes"]) == ([], {})
    wanting = general.changed("ack_node_pool", START, data_disks=[DISK, DISK], check=True)
    assert differing(wanting)[first] == ["data_disks"]  # a volume does not stand in for a disk


def test_a_newer_image_that_ack_chose_outdates_no_node(general):
    in_console(general, image_id=f"{OPTIMIZED}_20270101.vhd")
    omitted = general.ok("ack_node_pool", START)
    assert (omitted["outdated_nodes"], list(omitted["unknown_on_nodes"])) == ([], ["image_id"])
    assert general.ok("ack_node_pool", START, image_type="AliyunLinux3ContainerOptimized")["outdated_nodes"] == []
    in_console(general, image_id="m-ours")
    assert len(general.ok("ack_node_pool", START)["outdated_nodes"]) == 2


def test_a_spot_pool_that_may_fall_back_is_not_outdated_by_that(prod):
    declared = START | SPOT | {"multi_az_policy": "COST_OPTIMIZED", "compensate_with_on_demand": True}
    prod.changed("ack_node_pool", declared)
    first = machines(prod.pool())[0]
    prod.tamper(node=first, fields={"spot_strategy": "NoSpot"})
    assert prod.ok("ack_node_pool", declared)["outdated_nodes"] == []
    strict = prod.changed("ack_node_pool", declared, compensate_with_on_demand=False)
    assert differing(strict) == {first: ["spot_strategy"]}


def test_nodes_that_are_still_being_created_are_not_judged(general):
    first, second = machines(general.pool())
    general.tamper(node=first, fields={"state": "initial"})
    assert list(differing(general.changed("ack_node_pool", GENERAL, key_pair="new", check=True))) == [second]


@pytest.mark.parametrize("source", ["ess", "ess_attach"])
def test_an_attached_machine_is_its_owners_choice(prod, source):
    prod.settings.bought_node_source = source
    prod.changed("ack_node_pool", START)
    bought = machines(prod.pool())
    prod.changed("ack_nodes", cluster="prod", node_pool="general", instance_ids=["i-mine"], reinstall=True)
    declared = GENERAL | {"system_disk_size": 200}
    assert list(differing(prod.changed("ack_node_pool", declared))) == bought
    prod.inject("denied", "DescribeScalingInstances", count=0)
    unsure = prod.ok("ack_node_pool", declared)
    assert list(differing(unsure)) == (bought if source == "ess" else [])
    assert "ess:DescribeScalingInstances" in unsure["unknown_on_nodes"]["system_disk_size"]


def test_a_boot_script_and_a_password_are_unknown(prod):
    result = prod.changed("ack_node_pool", POOL, desired_size=1, user_data="echo hi", login_password=PASSWORD)
    assert (result["outdated_nodes"], set(result["unknown_on_nodes"])) == ([], {"user_data", "login_password"})
    assert "Unknown on running nodes: user_data" in prod.ok("ack_node_pool", GENERAL)["plan"]["text"]


@pytest.mark.parametrize(
    ("fault", "action", "unknown", "reason", "still_seen"),
    [
        ("denied", "DescribeInstances", "key_pair", "ecs:DescribeInstances is denied", ["system_disk_size"]),
        ("denied", "DescribeDisks", "system_disk_size", "ecs:DescribeDisks is denied", ["key_pair"]),
        ("denied", "DescribeClusterNodes", "all options", "cs:DescribeClusterNodes is denied", None),
        ("no_list", "DescribeClusterNodes", "all options", "ACK lists none of its nodes", None),
    ],
)
def test_what_cannot_be_read_is_unknown_and_stops_nothing(general, fault, action, unknown, reason, still_seen):
    general.inject(fault, action, count=0)
    result = general.converge("ack_node_pool", START, key_pair="new", system_disk_size=200)
    assert result["unknown_on_nodes"][unknown] == reason
    assert reason in result["plan"]["text"]
    assert differing(result) == {each: still_seen for each in machines(general.pool()) if still_seen}


def test_ecs_is_not_asked_beside_an_endpoint_of_the_users_own(general, monkeypatch):
    for name in ("ECS", "ESS"):
        monkeypatch.delenv(f"ALIBABA_CLOUD_{name}_ENDPOINT")
    result = general.changed("ack_node_pool", START, key_pair="new", image_id="m-new", check=True)
    assert "ecs_endpoint is not" in result["unknown_on_nodes"]["key_pair"]
    assert differing(result) == {each: ["image_id"] for each in machines(general.pool())}


def test_a_check_of_a_hundred_nodes_in_ten_pools_takes_six_calls(cloud):
    stack = {"cluster": CLUSTER, "node_pools": [pool(f"p{n}", desired_size=10, data_disks=[DISK]) for n in range(10)]}
    cloud.changed("ack_stack", stack)
    cloud.tamper(cluster="prod", volumes=600)
    assert len(cloud.ok("ack_stack", stack, check=True).calls) == 6


def test_a_larger_cluster_costs_only_pages_and_no_disk_is_missed(cloud):
    stack = {"cluster": CLUSTER, "node_pools": [pool(f"p{n}", desired_size=200, data_disks=[DISK]) for n in range(3)]}
    cloud.changed("ack_stack", stack, preflight="off")
    result = cloud.ok("ack_stack", stack, check=True)
    assert [(each["outdated_nodes"], each["unknown_on_nodes"]) for each in result["node_pools"]] == [([], {})] * 3
    calls = Counter(call.action for call in result.calls)
    # The nodes are read twice. The tags find only 1,000 of the 1,200 disks, so the region's are listed after them.
    assert (calls["DescribeClusterNodes"], calls["DescribeInstances"], calls["DescribeDisks"]) == (2 * 6, 6, 2 + 3)
    assert calls.total() == 3 + 12 + 6 + 5


def fleet_check(rig, **declared):
    options = {"cluster": CLUSTER, "node_pools": [without(START, "cluster") | declared]}
    clusters = [{"host": "prod", "role": "ack", "options": options}]
    return rig.run("fleet", clusters=clusters, report="report", check=True)["clusters"]["prod"]


def test_the_fleet_counts_outdated_nodes_as_drift(general):
    assert fleet_check(general)["status"] == "in_step"
    general.changed("ack_node_pool", START, key_pair="new")
    outcome = fleet_check(general, key_pair="new")
    (finding,) = (each for each in outcome["findings"] if each["severity"] == "drift")
    assert (outcome["status"], outcome["pending"], finding["kind"]) == ("drifted", [], "outdated_nodes")
    assert "2 nodes are outdated in key_pair" in finding["detail"]


def test_the_fleet_says_what_it_could_not_check(general):
    general.inject("denied", "DescribeDisks", count=0)
    (finding,) = (each for each in fleet_check(general)["findings"] if "system_disk_size" in each["subject"])
    assert (finding["kind"], finding["detail"]) == ("not_checked", "not checked: ecs:DescribeDisks is denied.")
