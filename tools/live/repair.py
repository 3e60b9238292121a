"""A repair of the trial's one node."""

from __future__ import annotations

from .trial import Trial


def try_repair(trial: Trial) -> None:
    """The reinstall is only previewed: the last node's drain can hang on CoreDNS's disruption budget."""
    nodes = trial.run("ack_node_info", {"cluster": trial.name}).get("nodes")
    if not nodes:
        return
    node = {"cluster": trial.name, "nodes": [nodes[0]["instance_id"]]}
    repaired = trial.step("repair the node", "ack_node_repair", node)
    if not repaired.get("failed"):
        trial.find("`RepairClusterNodePool` takes", True, "Its task succeeded, and the node was Ready afterwards.")
    elif "RepairClusterNodePool failed" in repaired["msg"]:
        trial.find("`RepairClusterNodePool` takes", False, "The request was rejected.")
    if not trial.run("ack_node_repair", node | {"method": "reinstall"}, check=True).get("failed"):
        trial.find("A reinstall gives the system disk", None, "A reinstall was planned, and not carried out.")
