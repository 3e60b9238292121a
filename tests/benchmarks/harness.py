"""Timing whole commands against a sandbox."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from support.collection import internal, task_of
from support.rig import VirtualClock
from support.samples import CLUSTER, MACHINES
from support.shell import environment

LATENCY = 0.1  # seconds that each measured call takes, in place of a round trip
sandbox = internal("_sandbox.server").Sandbox(None)
# A new process starts with the size of the one that forked it, so the command gets a small parent of its own.
METER = (
    "import resource, subprocess, sys, time; started = time.perf_counter(); subprocess.run(sys.argv[1:], check=True);"
    "used = resource.getrusage(resource.RUSAGE_CHILDREN);"
    "print(time.perf_counter() - started, used.ru_utime + used.ru_stime, used.ru_maxrss)"
)


class Figure(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float
    calls: int


def pools(count, size=1):
    return [{"name": f"pool-{number:04}", **MACHINES, "desired_size": size} for number in range(count)]


def build(module, **options):
    sandbox.clouds.world.settings.latency = 0
    job = task_of(module)
    result = job.execute(internal("_core.engine.run").Run(clock=VirtualClock()), job.accept(options), diff=False)
    assert not result.get("failed"), result["msg"]


def fresh_clouds(node_pools=(), operation_seconds=0):
    sandbox.clouds = internal("_sandbox.clouds").Clouds(time.monotonic)
    sandbox.clouds.world.settings.operation_seconds = 0
    os.environ.update(sandbox.env)
    build("ack_stack", cluster=CLUSTER, node_pools=list(node_pools), concurrency=200, preflight="off")
    sandbox.clouds.world.settings.operation_seconds = operation_seconds


class Work(NamedTuple):
    label: str
    command: list[str]
    expect: str  # in its output


def once(work):
    """The whole command, start-up included."""
    sandbox.clouds.world.settings.latency = LATENCY
    sandbox.clouds.calls.clear()
    output = subprocess.run(
        [sys.executable, "-c", METER, *work.command], env=environment(), text=True, capture_output=True, check=False
    )
    assert output.returncode == 0, output.stdout[-2000:] + output.stderr[-2000:]
    assert work.expect in output.stdout, output.stdout[-2000:]
    seconds, cpu_seconds, peak = map(float, output.stdout.splitlines()[-1].split())
    megabytes = peak / (2**20 if sys.platform == "darwin" else 2**10)
    return Figure(seconds, cpu_seconds, megabytes, len(sandbox.clouds.calls))


def summed_up(label, runs):
    """The median times and the highest memory."""
    seconds, cpu_seconds, megabytes, calls = zip(*runs, strict=True)
    figure = Figure(statistics.median(seconds), statistics.median(cpu_seconds), max(megabytes), max(calls))
    print("| {} | {:.2f} | {:.2f} | {:.0f} | {} |".format(label, *figure), flush=True)
    return figure


def measure(work):
    return summed_up(work.label, [once(work)])


def in_turns(turns, *works):
    """For a close comparison. Taking turns, the commands all meet the machine's fast and slow moments."""
    rounds = [[once(work) for work in works] for _round in range(turns)]
    return [summed_up(work.label, runs) for work, runs in zip(works, zip(*rounds, strict=True), strict=True)]


def playbook(label, tasks, *, changes=False, **variables):
    folder = Path(tempfile.mkdtemp(dir="."))
    (folder / "play.yml").write_text(json.dumps([{"hosts": "localhost", "gather_facts": False, "tasks": tasks}]))
    (folder / "vars.json").write_text(json.dumps(variables))
    command = ["ansible-playbook", f"{folder}/play.yml", "-e", f"@{folder}/vars.json"]
    return Work(label, command if changes else [*command, "--check", "--diff"], f"changed={int(changes)}")
