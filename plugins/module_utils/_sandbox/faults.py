"""Faults that can be injected, by action and count."""

from __future__ import annotations

from dataclasses import dataclass

ADDS_NODES = ("CreateClusterNodePool", "ModifyClusterNodePool", "AttachInstancesToNodePool", "AddEpcNodes")
KINDS = {
    "throttle": "rejected in the cloud's own form; HTTP 409 on Kingsoft",
    "denied": "rejected with HTTP 403",
    "expired_token": "rejected because the STS token has expired",
    "skewed_clock": "judged by a clock that is `seconds` ahead",
    "busy": "rejected because the pool or cluster is busy",
    "error_before": "HTTP 503, not applied",
    "error_after": "applied, then HTTP 500",
    "lost_request": "not applied, and the connection closes",
    "lost_reply": "applied, and the connection closes",
    "slow_reply": "applied, and the reply takes `seconds`",
    "html": "applied, and the reply is a web page",
    "truncated": "applied, and half of the reply arrives",
    "late": "accepted, and it shows after `seconds`",
    "late_nodes": "an order's machines show at once, and its nodes after `seconds`",
    "dropped": "accepted, and never applied",
    "task_failed": "accepted, and its task or precheck fails",
    "task_canceled": "accepted, and someone cancels its ACK task",
    "task_paused": "accepted, and its ACK task is paused for `seconds`",
    "drain_blocked": "pods cannot be evicted from the ACK nodes that are to leave",
    "partial_stock": "stock ends after `nodes` new nodes",
    "node_failed": "`nodes` of the new nodes end as failed",
    "node_not_ready": "`nodes` of the new, reconfigured or repaired ACK nodes are not Ready, and their task succeeds",
    "node_unregistered": "the same for new nodes, and ACK counts them as healthy and does not list them",
    "not_released": "ACK removes nodes and reports success, and their machines stay",
    "node_refused": "the reply to an order gives `nodes` entries a Code other than 200",
    "no_list": "a listing answers with neither its list nor its count",
    "no_count": "a listing answers with its list and no count, or a pool with no node counts",
    "reordered": "a listing gives the entries of its page in reverse",
    "shifted_page": "a later page repeats an entry of the page before, and leaves out one of its own",
}
_ONLY_FOR = {
    "partial_stock": ADDS_NODES,
    "node_failed": (*ADDS_NODES, "DeleteNode"),
    "node_not_ready": (*ADDS_NODES, "ModifyNodePoolNodeConfig", "RepairClusterNodePool", "UpgradeClusterNodepool"),
    "node_unregistered": ADDS_NODES,
    "not_released": ("RemoveNodePoolNodes", "DeleteClusterNodepool", "DeleteCluster"),
    "node_refused": ("AddEpcNodes",),
    "late_nodes": ("AddEpcNodes",),
    "drain_blocked": ("RemoveNodePoolNodes", "DeleteClusterNodepool"),
}
_ONLY_WRITES = ("busy", "late", "dropped", "task_failed", "task_canceled", "task_paused")


@dataclass
class Fault:
    kind: str
    action: str = "*"  # or an API action, "reads" or "writes"
    count: int = 1  # how often it strikes; 0 is without end
    skip: int = 0  # matching calls that pass first
    every: int = 1
    seconds: float = 2.0
    nodes: int = 1
    matched: int = 0
    struck: int = 0

    def strikes(self, action: str, is_write: bool) -> bool:
        if self.action not in ("*", action, "writes" if is_write else "reads") or 0 < self.count <= self.struck:
            return False
        if action not in _ONLY_FOR.get(self.kind, (action,)):
            return False
        if self.kind in _ONLY_WRITES and not is_write and self.action != action:
            return False
        self.matched += 1
        if self.matched <= self.skip or (self.matched - self.skip - 1) % self.every:
            return False
        self.struck += 1
        return True
