"""Each incident is named by ack_status_info, and is ended by the command that it advises."""

import shlex

import pytest

from support.samples import CLUSTER, GENERAL, POOL, SERVERLESS

STATUS, PROD = "ack_status_info", {"cluster": "prod"}
AUTOSCALED = {"auto_scaling": {"enable": True, "min_instances": 5, "max_instances": 9}}


@pytest.fixture
def shop(prod):
    prod.changed("ack_node_pool", POOL, desired_size=3)
    return prod


def paste(cloud, command):
    """Runs a command's module, or its playbook's, with the arguments as they were printed."""
    words = shlex.split(command)
    name = next(word for word in words if word.startswith("cncloud.k8s.")).removeprefix("cncloud.k8s.")
    arguments = dict(pair.split("=", 1) for pair in words[-1].split())
    options = {key.removeprefix("ack_repair_").removeprefix("ack_"): value for key, value in arguments.items()}
    cloud.changed("ack_node_repair" if name == "ack_repair" else name, options)


def problem(cloud, kind, *sayings):
    status = cloud.ok(STATUS, PROD)
    worst, line = status["findings"][0], status["lines"][3]
    assert (status["verdict"], worst["kind"]) == ("problem", kind), status["lines"]
    assert [words for words in sayings if words not in line] == [], line
    assert line.endswith(worst["command"])
    return worst["command"]


def is_healthy(cloud):
    cloud.wait(60)
    status = cloud.ok(STATUS, PROD)
    assert (status["verdict"], len(status["lines"])) == ("healthy", 3), status["lines"]
    return True


def ready(cloud):
    return sum(node["node_status"] == "Ready" for node in cloud.pool().nodes)


def scale_with(cloud, fault, size=4):
    cloud.inject(fault)
    cloud.failed("ack_node_pool", POOL, desired_size=size, wait_timeout=60, saying="general")


def test_a_machine_that_never_joined_is_replaced(shop):
    scale_with(shop, "node_unregistered")
    stray = shop.pool().nodes[-1]["instance_id"]
    paste(shop, problem(shop, "never_joined", stray, "you pay"))
    assert is_healthy(shop)
    assert (ready(shop), shop.ack.released) == (4, [stray])


def test_machines_that_a_security_group_keeps_out_are_let_in(prod):
    prod.tamper(cluster="prod", admits_nodes=False)
    own_group = {"security_group_ids": ["sg-own"], "preflight": "off", "wait_timeout": 60}
    prod.failed("ack_node_pool", POOL, own_group, desired_size=2, saying="6443")
    assert problem(prod, "never_joined", "2 machines", "TCP 6443").startswith("aliyun ecs AuthorizeSecurityGroup ")
    prod.tamper(cluster="prod", admits_nodes=True)
    assert is_healthy(prod)
    assert (ready(prod), len(prod.pool().nodes)) == (2, 2)


@pytest.mark.parametrize("size", [{"desired_size": 5}, AUTOSCALED])
def test_a_pool_whose_type_is_sold_out_gets_similar_ones(shop, size):
    shop.tamper(instance_type="ecs.g7.xlarge", sold_out_in=["*"])
    shop.failed("ack_node_pool", POOL, size, preflight="off", saying=["NoStock", "in stock there: ecs.g8i.xlarge"])
    paste(shop, problem(shop, "pool_short", "3 of 5", "ESS says: RecommendEmpty.InstanceTypeNoStock"))
    assert is_healthy(shop)
    assert [node["instance_type"] for node in shop.pool().nodes[3:]] == ["ecs.g8i.xlarge"] * 2


def test_a_pool_whose_type_is_back_in_stock_keeps_its_types(shop):
    scale_with(shop, "partial_stock", size=6)
    paste(shop, problem(shop, "pool_short", "4 of 6"))
    assert is_healthy(shop)
    assert (ready(shop), shop.pool().record["scaling_group"]["instance_types"]) == (6, ["ecs.g7.xlarge"])


def test_a_shortage_that_passes_by_itself_is_history(shop):
    scale_with(shop, "partial_stock", size=6)
    shop.tamper(cluster="prod", node_pool="general", nodes=6)
    assert is_healthy(shop)


@pytest.mark.parametrize("size", [{"desired_size": 2}, AUTOSCALED])
@pytest.mark.parametrize("fault", ["node_unregistered", "node_failed", "node_not_ready", "partial_stock"])
def test_a_new_pool_with_no_ready_node_is_mended_too(prod, size, fault):
    prod.inject(fault, nodes=0 if fault == "partial_stock" else 5)
    prod.failed("ack_node_pool", POOL, size, wait_timeout=60, saying="general")
    paste(prod, prod.ok(STATUS, PROD)["findings"][0]["command"])
    assert is_healthy(prod)
    assert ready(prod) == len(prod.pool().nodes) == size.get("desired_size", 5)


def upgrade_that_pauses(cloud, policy="FirstBatch"):
    cloud.settings.resume_seconds = 10**5
    cloud.tamper(cluster="prod", fields={"current_version": "1.35.7-aliyun.1"})
    pausing = {"rolling_policy": {"pause_policy": policy}}
    return cloud.failed("ack_node_pool_upgrade", GENERAL, pausing, saying="is paused")


def test_a_paused_upgrade_is_resumed(shop):
    upgrade_that_pauses(shop)
    paste(shop, problem(shop, "paused_task", "node pool general", "restarts nodes"))
    assert is_healthy(shop)
    assert shop.pool().record["node_components"][0]["version"] == "1.35.7-aliyun.1"


def test_a_failed_upgrade_is_tried_again(shop):
    shop.tamper(cluster="prod", fields={"current_version": "1.35.7-aliyun.1"})
    shop.inject("task_failed", "UpgradeClusterNodepool")
    shop.failed("ack_node_pool_upgrade", GENERAL, saying="failed")
    shop.changed("ack_node_pool", POOL, labels={"unrelated": "change"})
    paste(shop, problem(shop, "failed_task", "Failed parts", shop.pool().nodes[0]["instance_id"]))
    assert is_healthy(shop)


def test_a_task_that_stands_still_is_cancelled_once_its_batches_are_overdue(shop):
    shop.tamper(cluster="prod", fields={"current_version": "1.35.7-aliyun.1"})
    slowly = {"rolling_policy": {"batch_interval": 120}, "wait": False}
    shop.changed("ack_node_pool_upgrade", GENERAL, slowly)
    shop.wait(3600)
    assert "working on 1 task" in shop.ok(STATUS, PROD)["lines"][1]
    assert is_healthy(shop)
    shop.wait(1800)
    paste(shop, problem(shop, "stuck_task", "has not moved"))
    assert is_healthy(shop)
    assert shop.cluster().tasks[-1]["state"] == "canceled"


@pytest.mark.parametrize("listed", [True, False])
def test_a_failed_node_is_replaced(shop, listed):
    shop.settings.list_failed_nodes = listed
    scale_with(shop, "node_failed")
    failed = shop.pool().nodes[-1]["instance_id"]
    assert shop.ok(STATUS, PROD)["tasks"][0]["failed_parts"] == [failed]
    paste(shop, problem(shop, "unhealthy_nodes" if listed else "never_joined", failed))
    assert is_healthy(shop)
    assert (ready(shop), shop.ack.released) == (4, [failed])


def test_a_node_that_is_not_ready_is_repaired_and_kept(shop):
    shop.tamper(cluster="prod", node_pool="general", not_ready=1)
    paste(shop, problem(shop, "unhealthy_nodes", "NotReady"))
    assert is_healthy(shop)
    assert (ready(shop), shop.ack.released) == (3, [])


@pytest.mark.parametrize("fields", [{}, {"state": "failed"}])
def test_a_broken_addon_is_deployed_again_with_its_configuration(shop, fields):
    shop.changed("ack_addon", PROD, name="coredns", config={"Replicas": 3})
    shop.tamper(cluster="prod", broken_addon="coredns", fields=fields)
    paste(shop, problem(shop, "broken_addon", "coredns"))
    assert is_healthy(shop)
    assert shop.cluster().addons["coredns"]["config"] == {"Replicas": 3}


def test_an_addon_that_is_uninstalled_is_not_deployed_again(shop):
    shop.refused("ack_addon", PROD, name="coredns", state="absent", redeploy=True, saying="redeploy")


def blocked_shrink(cloud, **more):
    cloud.tamper(cluster="prod", workload="shop", fields={"minAvailable": 3})
    return cloud.run("ack_node_pool", POOL, desired_size=2, force=True, **more)


def serving(cloud):
    return sum(not node["spec"].get("unschedulable") for node in cloud.cluster().kubernetes.nodes.values())


def test_a_removal_that_a_budget_still_blocks_is_given_up_and_can_be_tried_again(shop):
    for _time in range(2):
        assert blocked_shrink(shop)["failed"]
        paste(shop, problem(shop, "failed_task", "budget default/shop", "back into service"))
        assert is_healthy(shop)
        assert (serving(shop), shop.ack.released) == (3, [])
    shop.ok("ack_task", PROD, task_id=shop.cluster().tasks[-1]["task_id"], state="cancelled")


@pytest.mark.parametrize("steerable", ["upgrades", "all"])
def test_a_blocked_drain_is_named_before_ack_gives_it_up(shop, steerable):
    shop.settings.steerable_tasks = steerable
    blocked_shrink(shop, wait=False)
    assert is_healthy(shop)
    shop.wait(120)
    paste(shop, problem(shop, "stuck_task", "budget default/shop"))
    shop.wait(3600)
    assert (is_healthy(shop), serving(shop)) == (True, 3)


def test_pods_that_were_freed_are_drained(shop):
    blocked_shrink(shop)
    shop.tamper(cluster="prod", workload="shop", fields={"minAvailable": 1})
    shop.wait()
    paste(shop, problem(shop, "failed_task", "may stay cordoned"))
    assert is_healthy(shop)
    assert (ready(shop), len(shop.ack.drained)) == (2, 1)


def test_a_drain_that_fails_for_no_known_reason_is_given_up_after_a_second_try(shop):
    shop.inject("drain_blocked", count=0)
    for advice in ("ack_nodes", "state=cancelled"):
        shop.failed("ack_node_pool", POOL, desired_size=2, force=True, saying="could not be evicted")
        command = problem(shop, "failed_task", "could not be evicted", advice)
    shop.inject("denied", "DescribeClusterUserKubeconfig", count=0)
    assert problem(shop, "failed_task") == f"kubectl uncordon {shop.pool().nodes[-1]['node_name']}"
    shop.heal()
    paste(shop, command)
    assert (is_healthy(shop), serving(shop)) == (True, 3)


@pytest.mark.parametrize("edit", [{"instance_types": ["ecs.g7.2xlarge"]}, {"image_id": "m-own"}])
def test_a_roll_that_was_killed_is_resumed(shop, edit):
    shop.cut_off("ack_node_pool", POOL, edit, desired_size=3, roll_nodes=True, after=2, only_writes=True)
    shop.wait()
    paste(shop, problem(shop, "unfinished_roll"))
    assert is_healthy(shop)
    shop.ok("ack_node_pool", POOL, edit, desired_size=3, roll_nodes=True)


@pytest.mark.parametrize("trouble", ["sold out", "sold out and killed", "blocked drain"])
def test_the_first_command_for_a_roll_in_trouble_leaves_no_extra_machine(shop, trouble):
    roll = {"instance_types": ["ecs.g7.2xlarge"], "desired_size": 3, "roll_nodes": True, "preflight": "off"}
    if trouble == "blocked drain":
        shop.inject("drain_blocked")
    else:
        shop.tamper(instance_type="ecs.g7.2xlarge", sold_out_in=["*"])
    if trouble == "sold out and killed":
        shop.cut_off("ack_node_pool", POOL, roll, after=2, only_writes=True)
    else:
        shop.failed("ack_node_pool", POOL, roll, saying="ecs.g8i.2xlarge" if trouble == "sold out" else "evicted")
    shop.wait()
    paste(shop, shop.ok(STATUS, PROD)["findings"][0]["command"])
    assert (is_healthy(shop), len(shop.pool().nodes), len(shop.ack.released)) == (True, 3, 3)


def test_a_cluster_is_found_in_any_region_unless_one_is_named(cloud):
    cloud.changed("ack_cluster", CLUSTER, region="cn-beijing")
    for name in ("prod", cloud.cluster().id):
        assert "in cn-beijing is running" in cloud.ok(STATUS, cluster=name)["lines"][0]
    cloud.failed(STATUS, PROD, region="cn-hangzhou", saying="not found in cn-hangzhou")
    cloud.failed(STATUS, cluster="pro", saying="not found in any region")
    cloud.changed("ack_cluster", CLUSTER, name="twin", region="cn-shanghai", vpc_id="vpc-2")
    cloud.tamper(cluster="twin", fields={"name": "prod"})
    cloud.failed(STATUS, PROD, saying=["2 clusters are named", "in cn-shanghai"])
    cloud.inject("denied", "DescribeClustersV1")
    cloud.failed(STATUS, PROD, saying="cs:DescribeClustersV1 is denied")


def test_a_removal_that_was_given_up_is_history_once_its_node_serves_again(shop):
    blocked_shrink(shop)
    shop.changed("ack_node_pool", POOL, desired_size=4)
    problem(shop, "failed_task")
    for name in list(shop.cluster().kubernetes.nodes):
        shop.cluster().kubernetes.patch_node(name, {"spec": {"unschedulable": None}})
    assert is_healthy(shop)


def test_a_failed_part_of_a_task_that_succeeded_is_named(shop):
    shop.tamper(cluster="prod", node_pool="general", not_ready=1)
    parts = {"task_result": [{"data": "i-lost", "status": "failed"}]}
    shop.clouds.distort = lambda action, reply: reply | parts if action == "DescribeTaskInfo" else reply
    assert "succeeded only in part. Failed parts: i-lost." in shop.ok(STATUS, PROD)["lines"][4]


def test_a_pool_whose_deletion_failed_is_deleted(shop):
    shop.inject("task_failed", "DeleteClusterNodepool")
    shop.failed("ack_node_pool", GENERAL, state="absent", force=True, saying="general")
    paste(shop, problem(shop, "pool_failed", "releases its machines"))
    assert (shop.pools(), is_healthy(shop)) == ({}, True)


def test_a_serverless_cluster_is_three_lines_too(cloud):
    cloud.changed("ack_cluster", SERVERLESS, name="prod")
    assert is_healthy(cloud)
    cloud.tamper(cluster="prod", fields={"state": "inactive"})
    problem(cloud, "cluster_failed", "inactive")


def test_a_task_that_was_never_closed_is_history_after_a_day(shop):
    shop.tamper(cluster="prod", task="latest", older_by_minutes=600, fields={"state": "running"})
    problem(shop, "stuck_task")
    shop.wait(86400)
    assert is_healthy(shop)


def test_a_failed_change_is_a_notice_until_another_succeeds_or_a_day_passes(shop):
    for passes in (lambda: shop.wait(86400), lambda: shop.changed("ack_node_pool", POOL, labels={"a": "b"})):
        shop.inject("task_failed")
        shop.failed("ack_node_pool", POOL, labels={"a": "b"}, saying="as it was told to")
        status = shop.ok(STATUS, PROD)
        assert (status["verdict"], "as it was told to" in status["lines"][2]) == ("notice", True)
        passes()
        assert is_healthy(shop)


@pytest.mark.parametrize("order", ["oldest_first", "newest_first"])
def test_a_healthy_cluster_of_ten_pools_takes_twelve_calls_at_most(prod, order):
    prod.settings.history_order = order
    pools = [{"name": f"p{number}", "instance_types": ["ecs.g7.xlarge"], "desired_size": 10} for number in range(10)]
    prod.changed("ack_node_pool_set", PROD, pools=pools)
    assert is_healthy(prod)
    assert len(prod.clouds.calls) <= 12
    while len(prod.cluster().tasks) < 151:
        prod.ack.start(prod.cluster(), "nodepool_update", str, lambda: None, str)
        prod.wait(2)
    status = prod.ok(STATUS, PROD)
    assert (status["verdict"], len(status.calls) <= 12) == ("healthy", True)
    assert prod.cluster().tasks[-1]["task_id"] in status["events"][0]["message"]


@pytest.mark.parametrize("order", ["oldest_first", "newest_first"])
def test_the_end_of_a_long_history_is_read_and_no_more(shop, order):
    shop.settings.history_order = order
    for _task in range(400):
        shop.ack.start(shop.cluster(), "nodepool_update", str, lambda: None, str)
        shop.wait(2)
    upgrade_that_pauses(shop)
    problem(shop, "paused_task")
    assert sum(call.action == "DescribeClusterTasks" for call in shop.clouds.calls) <= 2


def test_a_very_broken_cluster_fits_one_screen(prod):
    pools = [{"name": f"p{number}", "instance_types": ["ecs.g7.xlarge"], "desired_size": 25} for number in range(14)]
    prod.changed("ack_node_pool_set", PROD, pools=pools)
    for pool in pools:
        prod.tamper(cluster="prod", node_pool=pool["name"], not_ready=25)
    status = prod.ok(STATUS, PROD)
    assert (status["lines"][2], status["lines"][15]) == (
        "14 problems, worst first:",
        "And 2 more. Mend these first, and look again.",
    )
    assert (len(status["lines"]) <= 22, max(map(len, status["lines"])) < 1000) == (True, True)


@pytest.mark.parametrize(
    ("action", "verdict"),
    [
        ("DescribeClusterNodePools", "problem"),
        ("DescribeClusterNodes", "problem"),
        ("DescribeClusterTasks", "problem"),
        ("ListClusterAddonInstances", "problem"),
        ("DescribeClusterEvents", "notice"),
    ],
)
@pytest.mark.parametrize("fault", ["denied", "no_list"])
def test_what_cannot_be_read_is_never_healthy(shop, action, verdict, fault):
    shop.inject(fault, action, count=0)
    status = shop.ok(STATUS, PROD)
    kinds = {each["kind"] for each in status["findings"]} - {"addon_outdated", "version_expiring"}
    assert (status["verdict"], kinds) == (verdict, {"not_checked"})
    assert fault != "denied" or f"cs:{action} is denied" in "".join(status["lines"])


def test_a_short_pool_is_named_without_the_right_to_ask_why(shop):
    scale_with(shop, "partial_stock", size=6)
    shop.inject("denied", "DescribeScalingActivities", count=0)
    problem(shop, "pool_short")
    assert "ess:DescribeScalingActivities is denied" in "".join(shop.ok(STATUS, PROD)["lines"])


def test_the_clouds_words_stay_on_their_line(shop):
    scale_with(shop, "node_failed")
    shop.tamper(cluster="prod", task="latest", fields={"error": {"message": "a\x1b[2J\nb\u202e" + "c" * 9000}})
    lines = shop.ok(STATUS, PROD)["lines"]
    assert [line for line in lines if not line.isprintable() or len(line) > 1000] == []
    assert "a [2J b c" in lines[4]


def test_a_name_that_ansible_would_template_gets_no_command(shop):
    shop.tamper(cluster="prod", broken_addon="coredns", fields={"name": "{{ 6 * 7 }}", "state": "failed"})
    assert problem(shop, "broken_addon", "{{ 6 * 7 }}") == ""
