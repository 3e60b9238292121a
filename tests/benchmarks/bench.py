"""`make bench` prints the figures of docs/performance.md, and fails if one misses its mark.

Arguments choose among the parts.
"""

import json
import os
import platform
import sys
import tempfile
from pathlib import Path

from ansible.release import __version__ as core_version
from benchmarks.harness import LATENCY, Work, build, fresh_clouds, in_turns, measure, playbook, pools, sandbox
from benchmarks.rolls import rolls

from support.samples import BUY, CLUSTER
from support.shell import FOREIGN_VARIABLES, role, task

TURNS = int(os.environ.get("TURNS", "7"))


def bare_metal(nodes, count, **more):
    """Buys the nodes in that many groups, and gives the check that finds them unchanged."""
    groups = [
        BUY | {"name": f"group{number}x", "count": nodes // count, "labels": {"team": "ml"}} for number in range(count)
    ]
    build("kce_epc_node_set", cluster="demo", groups=groups, preflight="off")  # they outgrow the sandbox's subnet
    label = f"Role `epc`{' with a kubeconfig' if more else ''}, {nodes:,} nodes in {count} groups"
    return playbook(label, [role("epc")], epc_cluster="demo", epc_node_groups=groups, **more)


def fleet(count):
    names = [f"cluster-{number:03}" for number in range(count)]
    for name in names:
        cluster = CLUSTER | {"name": name, "vpc_id": f"vpc-{name}"}
        build("ack_stack", cluster=cluster, node_pools=pools(10), preflight="off")
    cluster = CLUSTER | {"name": "{{ inventory_hostname }}", "vpc_id": "vpc-{{ inventory_hostname }}"}
    group = {"hosts": dict.fromkeys(names), "vars": {"ack_cluster": cluster, "ack_node_pools": pools(10)}}
    Path("fleet.json").write_text(json.dumps({"ack_clusters": group}))
    command = ["ansible-playbook", "cncloud.k8s.fleet", "-i", "fleet.json", "--check"]
    check = Work(f"`fleet`, {count} clusters of 10 pools", command, f"{count} in step")
    return check, Work("The same with `fleet_report`", [*command, "-e", "fleet_report=report"], check.expect)


def checks():
    fresh_clouds(pools(100))
    debug, ack, epc, fifty, _reported = in_turns(
        TURNS,
        playbook("1 `debug` task", [{"debug": {"msg": "hello"}}]),
        playbook("Role `ack`, 100 pools", [role("ack")], ack_cluster=CLUSTER, ack_node_pools=pools(100)),
        bare_metal(20, 2),
        *fleet(50),
    )
    for name, figure in (("ack", ack), ("epc", epc)):
        own = figure.seconds - figure.calls * LATENCY
        yield f"Role `{name}` unchanged and without its calls, against 1 `debug` task", own / debug.seconds, 2.3
    yield "A check of 50 clusters, against 1 `debug` task", fifty.seconds / debug.seconds, 4


def outdated_nodes():
    """Each check reads every node, its machine and its disks."""

    def check(nodes):
        declared = pools(10, nodes // 10)
        fresh_clouds(declared)
        label = f"Role `ack`, {nodes:,} nodes in 10 pools"
        return measure(playbook(label, [role("ack")], ack_cluster=CLUSTER, ack_node_pools=declared))

    small, medium, large = check(100), check(1000), check(10000)
    yield "Calls for 100 ACK nodes in 10 pools", small.calls, 6
    yield "10,000 ACK nodes, against 1,000: calls", large.calls / medium.calls, 10
    yield "The same in time", large.seconds / medium.seconds, 10
    yield "The same in CPU time", large.cpu_seconds / medium.cpu_seconds, 10
    yield "kB of memory for each further node", (large.megabytes - medium.megabytes) * 1024 / 9000, 10


def kubeconfig():
    def check(nodes, groups):
        fresh_clouds()
        work = bare_metal(nodes, groups, epc_kubeconfig=sandbox.kubeconfigs["demo"])
        # As a run with the kubeconfig leaves them. The sandbox would take minutes for a patch to each.
        (cluster_id,) = {node["ClusterId"] for node in sandbox.clouds.kingsoft.nodes.values()}
        for node in sandbox.clouds.kubernetes.cluster(cluster_id).nodes.values():
            node["metadata"]["annotations"]["cncloud.k8s/managed"] = json.dumps({"labels": ["team"]})
        return measure(work)

    small, large, split = check(500, 10), check(5000, 10), check(5000, 100)
    yield "5,000 Kingsoft nodes, against 500", large.seconds / small.seconds, 10
    yield "5,000 Kingsoft nodes in 100 groups, against 10", split.seconds / large.seconds, 1.25
    yield "The same in CPU time", split.cpu_seconds / large.cpu_seconds, 1.5


def pool_tasks():
    def create(count):
        fresh_clouds(operation_seconds=5)
        label = f"Role `ack` creates {count} pool{'s' * (count > 1)}, 5 s an operation"
        return measure(playbook(label, [role("ack")], changes=True, ack_cluster=CLUSTER, ack_node_pools=pools(count)))

    create(1)
    create(20)
    fresh_clouds(pools(1000))
    tasks = [task("ack_node_pool_set", {"cluster": "prod", "pools": "{{ pools }}"})]
    measure(playbook("`ack_node_pool_set`, 1,000 pools", tasks, pools=pools(1000)))
    fresh_clouds(pools(10))
    tasks = [task("ack_node_pool", pool, {"cluster": "prod"}) for pool in pools(10)]
    measure(playbook("10 `ack_node_pool` tasks", tasks))
    measure(playbook("The same as ordinary modules", tasks, cncloud_in_controller=False))


def inventories():
    fresh_clouds(pools(10, 100))
    bare_metal(1000, 10)
    for cloud in ("ack", "kce"):
        Path(f"{cloud}.yml").write_text(f"plugin: cncloud.k8s.{cloud}\n")
        command = ["ansible-inventory", "-i", f"{cloud}.yml", "--list"]
        measure(Work(f"Inventory `{cloud}`, 1,000 nodes", command, "ansible_host"))


PARTS = {part.__name__: part for part in (checks, outdated_nodes, kubeconfig, pool_tasks, inventories, rolls)}


def main():
    print(f"Measured on {os.cpu_count()} cores, with Python {platform.python_version()}", end=" ")
    print(f"and ansible-core {core_version}.\n\n| Work | Seconds | CPU seconds | MB | Calls |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for name in filter(FOREIGN_VARIABLES.fullmatch, list(os.environ)):
            del os.environ[name]
        os.environ.update(HOME=folder, ALIBABA_CLOUD_ECS_METADATA_DISABLED="true", no_proxy="127.0.0.1")
        marks = [mark for name in sys.argv[1:] or PARTS for mark in PARTS[name]() or ()]
    print("\n| Pass mark | Measured | At most | Holds |\n|---|---|---|---|")
    for name, value, most in marks:
        print(f"| {name} | {value:.2f} | {most} | {'yes' if value <= most else 'NO'} |")
    sys.exit(any(value > most for _name, value, most in marks))


if __name__ == "__main__":
    main()
