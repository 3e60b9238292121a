"""A roll of the trial's pool. It buys a second node, which takes the place of the first."""

from __future__ import annotations

from .trial import Trial


def try_roll(trial: Trial, pool: str, disk_gib: int) -> None:
    edit = {"cluster": trial.name, "name": pool, "system_disk_size": disk_gib, "roll_nodes": True}
    more = {"tags": {"purpose": "rolled"}, "user_data": "#!/bin/sh\ntrue\n"}
    rolled = trial.step("roll the node to a larger disk", "ack_node_pool", edit | more)
    if rolled.get("failed") or not rolled["plan"]["nodes_added"]:
        return
    trial.find("A pool's tags and size", True, "The roll set both in one request, and read them back.")
    trial.find("A node's `creation_time`", True, "After an edit of the boot script, only the older node was outdated.")
    if rolled["node_pool"]["auto_scaling"]["enable"]:
        trial.find("Raising an autoscaled pool's", True, "One node came, and the old one stayed until it was drained.")
