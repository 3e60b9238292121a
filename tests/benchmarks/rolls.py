"""A roll of 100 ACK nodes on the virtual clock, against the best schedule."""

import os

from benchmarks.best_schedule import Times, best, in_whole_batches
from benchmarks.harness import sandbox

from support.collection import internal, task_of
from support.rig import VirtualClock
from support.rolls import BIGGER, ROLL
from support.samples import CLUSTER, POOL

SIZE, SURGE, CALL_SECONDS, MOST = 100, 10, 10, 1.15
HARDEST = "Slow to be Ready, and as slow to drain"  # hindsight counts for too much here, so it is only shown
# The mean seconds to join, to become Ready after that, and to leave; and how far a node may be from the mean.
CLOUDS = {
    "Slow to be Ready": (0, 300, 0, 0.9),
    "Slow to be Ready, then to drain": (30, 600, 60, 0.9),
    "All take time": (120, 180, 120, 0.5),
    "Slow to join and to drain": (180, 30, 240, 0.8),
    HARDEST: (0, 300, 240, 0.9),
}


def _run(clock, module, **options):
    job = task_of(module)
    result = job.execute(internal("_core.engine.run").Run(clock=clock), job.accept(options), diff=False)
    assert not result.get("failed"), result["msg"]
    return result


def measure(join, ready, leave, spread):
    """The seconds that the task takes, and those that the sandbox gave each node."""
    clock = VirtualClock()
    sandbox.clouds = internal("_sandbox.clouds").Clouds(clock.now)
    os.environ.update(sandbox.env)
    _run(clock, "ack_cluster", **CLUSTER)
    _run(clock, "ack_node_pool", **POOL, desired_size=SIZE)
    settings, started = sandbox.clouds.world.settings, clock.now()
    settings.operation_seconds, settings.node_time_spread = CALL_SECONDS, spread
    settings.join_seconds, settings.ready_seconds, settings.leave_seconds = join, ready, leave
    assert not _run(clock, "ack_node_pool", **POOL | BIGGER | ROLL, rollout={"max_surge": SURGE})["outdated_nodes"]

    def seconds(setting, first):
        seconds_of = internal("_sandbox.ack.pool_times").seconds_of
        return [seconds_of(sandbox.clouds.ack, setting, first + number) for number in range(SIZE)]

    each = seconds("join_seconds", SIZE), seconds("ready_seconds", SIZE), seconds("leave_seconds", 0)
    return clock.now() - started, Times(CALL_SECONDS, *each)


def rolls():
    print("\n| Nodes | Join, Ready, leave (s) | Best (min) | Ours | Whole batches | Ours to best |")
    print("|---|---|---|---|---|---|")
    for name, cloud in CLOUDS.items():
        ours, times = measure(*cloud)
        least, means = best(times, SURGE), "{}, {}, {}, each ± {:.0%}".format(*cloud)
        minutes = " | ".join(f"{seconds / 60:.1f}" for seconds in (least, ours, in_whole_batches(times, SURGE)))
        print(f"| {name} | {means} | {minutes} | {ours / least:.2f} |", flush=True)
        if name != HARDEST:
            yield f"A roll against the best schedule: {name[0].lower()}{name[1:]}", ours / least, MOST
