"""Entries of the option `clusters`, for the tests of fleets."""

import json
from pathlib import Path

from .samples import BUY, CLUSTER, MACHINES, without

GENERAL = {"name": "general", **MACHINES, "desired_size": 2}
TRAIN = without(BUY, "cluster") | {"count": 2}


def ack(name, *pools, **options):
    cluster = CLUSTER | {"name": name, "vpc_id": f"vpc-{name}"}
    return {
        "host": name,
        "role": "ack",
        "options": {"cluster": cluster, "node_pools": list(pools or [GENERAL]), **options},
    }


def metal(**group):
    return {"host": "metal", "role": "epc", "options": {"cluster": "demo", "groups": [TRAIN | group]}}


def statuses(result):
    return {host: cluster["status"] for host, cluster in result["clusters"].items()}


def check(cloud, *clusters, **options):
    """The report of a preview, as a program would read it."""
    result = cloud.run("fleet", options, clusters=list(clusters), report="report", check=True)
    report = json.loads(Path("report/report.json").read_text())
    assert {each["host"]: each["status"] for each in report["clusters"]} == statuses(result)
    return report
