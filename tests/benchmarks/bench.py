"""`make bench`: our figures beside three baselines, in one run. docs/performance.md explains them.

Arguments choose among the parts.
"""

import json
import os
import platform
import sys
import tempfile
from pathlib import Path

from ansible.release import __version__ as core_version
from benchmarks.harness import Work, build, fresh_clouds, in_turns, measure, play, playbook, pools, sandbox

from support.samples import BUY, CLUSTER
from support.shell import FOREIGN_VARIABLES, role, task

LATENCY, FAR = 0.1, ", 100 ms a call"


def sdk_tasks(count):
    names = ("name", "desired_size", "instance_types")
    return [{"sdk_pool": {"cluster": "prod", **{name: pool[name] for name in names}}} for pool in pools(count)]


def drift_checks():
    fresh_clouds(pools(50))
    play("50 `debug` tasks", [{"debug": {"msg": "hello"}}] * 50)
    ping = play("50 `ping` tasks", [{"ping": {}}] * 50)
    sdk = play("50 SDK baseline tasks", sdk_tasks(50))
    tasks = [task("ack_node_pool", pool, {"cluster": "prod"}) for pool in pools(50)]
    ours = play("50 `ack_node_pool` tasks", tasks)
    play("The same as ordinary modules", tasks, cncloud_in_controller=False)
    yield "50 pool tasks, as a share of `ping`", ours.seconds / ping.seconds, 0.30
    yield "50 pool tasks, as a share of the SDK baseline", ours.seconds / sdk.seconds, 0.12
    yield "Calls for each pool task", ours.calls / 50, 2
    fresh_clouds(pools(100))
    sdk = play("100 SDK baseline tasks", sdk_tasks(100))
    ours = play("Role `ack`, 100 pools", [role("ack")], ack_cluster=CLUSTER, ack_node_pools=pools(100))
    yield "Role with 100 pools, as a share of the SDK baseline", ours.seconds / sdk.seconds, 0.03
    yield "Calls for the role", ours.calls, 6


def creations():
    one, twenty = (
        play(
            f"Role `ack` creates {count} pool{'s' * (count > 1)}, 5 s an operation",
            [role("ack")],
            changes=True,
            before=lambda: fresh_clouds(operation_seconds=5),
            ack_cluster=CLUSTER,
            ack_node_pools=pools(count),
        )
        for count in (1, 20)
    )
    yield "Creating 20 pools, against 1", twenty.seconds / one.seconds, 2


def pool_set(count):
    fresh_clouds(pools(count))
    tasks = [task("ack_node_pool_set", {"cluster": "prod", "pools": "{{ pools }}"})]
    return play(f"`ack_node_pool_set`, {count:,} pools", tasks, pools=pools(count))


def fill(cloud, nodes):
    fresh_clouds(pools(10, nodes // 10) if cloud == "ack" else ())
    if cloud == "kce":
        build(
            "kce_epc_node_set",
            cluster="demo",
            groups=[BUY | {"name": f"group{n}x", "count": nodes // 10} for n in range(10)],
        )


def inventory(cloud, nodes, latency=0):
    Path(f"{cloud}.yml").write_text(f"plugin: cncloud.k8s.{cloud}\n")
    return Work(
        f"Inventory `{cloud}`, {nodes:,} nodes{FAR if latency else ''}",
        ["ansible-inventory", "-i", f"{cloud}.yml", "--list"],
        "ansible_host",
        before=lambda: setattr(sandbox.clouds.world.settings, "latency", latency),
    )


def tenfold(name, small, large):
    yield f"{name}, against a tenth of them", large.seconds / small.seconds, 12
    yield f"{name}, MB", large.megabytes, 300


def growth():
    yield from tenfold("1,000 pools", pool_set(100), pool_set(1000))
    for cloud in ("ack", "kce"):
        fill(cloud, 1000)
        small = measure(inventory(cloud, 1000))
        fill(cloud, 10000)
        near, far = in_turns(5, inventory(cloud, 10000), inventory(cloud, 10000, LATENCY))
        yield from tenfold(f"10,000 `{cloud}` nodes", small, near)
        yield f"10,000 `{cloud}` nodes{FAR}, against none", far.seconds / near.seconds, 1.5


def node_groups(count):
    groups = [BUY | {"name": f"group{number}x", "count": 1000 // count} for number in range(count)]
    fresh_clouds()
    build("kce_epc_node_set", cluster="demo", groups=groups)
    label = f"Role `epc`, 1,000 nodes in {count} group{'s' * (count > 1)}"
    return play(label, [role("epc")], epc_cluster="demo", epc_node_groups=groups)


def bare_metal():
    one, hundred = node_groups(1), node_groups(100)
    yield "1,000 nodes in 100 groups, against 1 group", hundred.seconds / one.seconds, 2


def fleet(count):
    """Adds the clusters to those that the sandbox holds."""
    sandbox.clouds.world.settings.latency = 0
    names = [f"cluster-{number:03}" for number in range(count)]
    for name in names:
        build(
            "ack_stack",
            cluster=CLUSTER | {"name": name, "vpc_id": f"vpc-{name}"},
            node_pools=pools(10),
            preflight="off",
        )
    sandbox.clouds.world.settings.latency = LATENCY
    cluster = CLUSTER | {"name": "{{ inventory_hostname }}", "vpc_id": "vpc-{{ inventory_hostname }}"}
    group = {"hosts": dict.fromkeys(names), "vars": {"ack_cluster": cluster, "ack_node_pools": pools(10)}}
    Path("fleet.json").write_text(json.dumps({"ack_clusters": group}))
    command = ["ansible-playbook", "cncloud.k8s.fleet", "-i", "fleet.json", "--check", "-e", "fleet_report=report"]
    return Work(f"`fleet`, {count} clusters of 10 pools{FAR}", command, f"{count} in step")


def far_away():
    fresh_clouds(pools(100))
    debug, ours, small = in_turns(
        61,
        playbook("1 `debug` task", [{"debug": {"msg": "hello"}}]),
        playbook(f"Role `ack`, 100 pools{FAR}", [role("ack")], ack_cluster=CLUSTER, ack_node_pools=pools(100)),
        fleet(50),
    )
    fresh_clouds()
    large = measure(fleet(500))
    yield f"Role with 100 pools{FAR}, against 1 `debug` task", ours.seconds / debug.seconds, 1.7
    yield "Fleet of 50, against 1 `debug` task", small.seconds / debug.seconds, 3
    yield "Calls for each cluster of a fleet", small.calls / 50, 3
    yield "Fleet of 500, against 50", large.seconds / small.seconds, 10
    yield "Fleet of 500, MB", large.megabytes, 500


PARTS = {part.__name__: part for part in (drift_checks, creations, growth, bare_metal, far_away)}


def main():
    print(f"{os.cpu_count()} cores, Python {platform.python_version()}, ansible-core {core_version}\n")
    print("| Work | Seconds | MB | Calls |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for name in filter(FOREIGN_VARIABLES.fullmatch, list(os.environ)):
            del os.environ[name]
        os.environ.update(HOME=folder, ALIBABA_CLOUD_ECS_METADATA_DISABLED="true", no_proxy="127.0.0.1")
        results = [target for name in sys.argv[1:] or PARTS for target in PARTS[name]()]
    print("\n| Target | Measured | At most | Holds |\n|---|---|---|---|")
    for name, value, most in results:
        print(f"| {name} | {value:.3g} | {most} | {'yes' if value <= most else 'NO'} |")


if __name__ == "__main__":
    main()
