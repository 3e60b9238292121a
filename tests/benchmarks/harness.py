"""Timing whole commands against a sandbox."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from support.collection import internal, task_of
from support.rig import VirtualClock
from support.samples import CLUSTER, MACHINES
from support.shell import environment

HERE = Path(__file__).resolve().parent
ROUNDS, LONG_SECONDS = 3, 60  # work that takes longer than this is not repeated
sandbox = internal("_sandbox.server").Sandbox(None)
# A new process starts with the size of the one that forked it, so the command gets a small parent of its own.
METER = (
    "import resource, subprocess, sys, time; started = time.perf_counter(); subprocess.run(sys.argv[1:], check=True);"
    "print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


class Figure(NamedTuple):
    seconds: float
    megabytes: float
    calls: int


def pools(count, size=1):
    return [{"name": f"pool-{number:04}", **MACHINES, "desired_size": size} for number in range(count)]


def build(module, **options):
    job = task_of(module)
    result = job.execute(internal("_core.engine.run").Run(clock=VirtualClock()), job.accept(options), diff=False)
    assert not result.get("failed"), result["msg"]


def fresh_clouds(node_pools=(), operation_seconds=0):
    sandbox.clouds = internal("_sandbox.clouds").Clouds(time.monotonic)
    sandbox.clouds.world.settings.operation_seconds = 0
    os.environ.update(sandbox.env)
    build("ack_stack", cluster=CLUSTER, node_pools=list(node_pools), concurrency=200)
    sandbox.clouds.world.settings.operation_seconds = operation_seconds


class Work(NamedTuple):
    label: str
    command: list[str]
    expect: str  # in its output
    before: Callable[[], None] = lambda: None


def once(work):
    """The whole command, start-up included."""
    work.before()
    sandbox.clouds.calls.clear()
    output = subprocess.run(
        [sys.executable, "-c", METER, *work.command], env=environment(), text=True, capture_output=True, check=False
    )
    assert output.returncode == 0, output.stdout[-2000:] + output.stderr[-2000:]
    assert work.expect in output.stdout, output.stdout[-2000:]
    seconds, peak = map(float, output.stdout.splitlines()[-1].split())
    return Figure(seconds, peak / (2**20 if sys.platform == "darwin" else 2**10), len(sandbox.clouds.calls))


def summed_up(label, runs):
    """The median time and the highest memory."""
    seconds, megabytes, calls = zip(*runs, strict=True)
    figure = Figure(statistics.median(seconds), max(megabytes), max(calls))
    print(f"| {label} | {figure.seconds:.2f} | {figure.megabytes:.0f} | {figure.calls} |", flush=True)
    return figure


def measure(work):
    runs = [once(work)]
    while len(runs) < ROUNDS and runs[-1].seconds < LONG_SECONDS:
        runs.append(once(work))
    return summed_up(work.label, runs)


def in_turns(turns, *works):
    """For a close comparison. Taking turns, the commands all meet the machine's fast and slow moments."""
    rounds = [[once(work) for work in works] for _round in range(turns)]
    return [summed_up(work.label, runs) for work, runs in zip(works, zip(*rounds, strict=True), strict=True)]


def playbook(label, tasks, *, changes=False, before=lambda: None, **variables):
    folder = Path(tempfile.mkdtemp(dir="."))
    (folder / "play.yml").write_text(json.dumps([{"hosts": "localhost", "gather_facts": False, "tasks": tasks}]))
    (folder / "vars.json").write_text(json.dumps(variables))
    command = ["ansible-playbook", "-M", str(HERE / "library"), f"{folder}/play.yml", "-e", f"@{folder}/vars.json"]
    return Work(label, command if changes else [*command, "--check", "--diff"], f"changed={int(changes)}", before)


def play(label, tasks, **more):
    return measure(playbook(label, tasks, **more))
