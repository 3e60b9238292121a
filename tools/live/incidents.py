"""What the playbook `status` and its advice assume, as far as a healthy cluster shows it."""

from __future__ import annotations

from ansible_collections.cncloud.k8s.plugins.module_utils._core.documents import dig

from .trial import Trial


def try_status(trial: Trial, pool: str) -> None:
    cluster = {"cluster": trial.name}
    status = trial.step("ask what is wrong", "ack_status_info", cluster)
    if status.get("failed"):
        return
    unread = sum(each["kind"] == "not_checked" for each in status["findings"])
    evidence = f"The new cluster's verdict was {status['verdict']}, with {unread} parts not checked."
    trial.find("A healthy cluster gives", None if unread else status["verdict"] != "problem", evidence)
    pool_id = trial.run("ack_node_pool_info", cluster | {"name": pool})["node_pools"][0]["id"]
    # A task that has succeeded needs no resuming, so this only reads.
    done = (cluster | {"task_id": each["id"], "state": "running"} for each in status["tasks"] or ())
    targets = {dig(trial.run("ack_task", each, check=True), "task.target") for each in done}
    evidence = f"{'A' if pool_id in targets else 'No'} task had the pool's ID as its target. No node was removed yet."
    trial.find("A pool's task has the pool's ID", None if pool_id in targets else False, evidence)
    again = cluster | {"name": "coredns", "redeploy": True}
    if not trial.step("deploy an add-on again", "ack_addon", again).get("failed"):
        trial.find("Sending an add-on's own configuration", None, "ACK took it for a healthy add-on.")
