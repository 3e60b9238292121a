"""What is not known about ACK, and so can be set."""

from __future__ import annotations

from dataclasses import dataclass

from ..setting import setting


@dataclass
class AckSettings:
    one_operation: bool = setting(
        False, "Whether an ACK cluster allows only one operation at a time. It is then scaling while a pool changes."
    )
    busy_code: str = setting(
        "InvalidStatus.Forbidden",
        "The error code of a busy ACK cluster.",
        ("InvalidStatus.Forbidden", "InvalidClusterStatus.Forbidden", "InvalidStatus.Unsupported"),
    )
    failed_task_state: str = setting("fail", "The state of an ACK task that has failed.", ("fail", "failed"))
    history_order: str = setting(
        "oldest_first",
        "The order of ACK's tasks, events and scaling activities.",
        ("oldest_first", "newest_first"),
    )
    steerable_tasks: str = setting(
        "upgrades", "The running tasks of ACK that can be paused or cancelled.", ("upgrades", "all")
    )
    documented_limits: bool = setting(
        True, "Whether ACK enforces the limits that only its pages state, such as 17 tags on a pool."
    )
    creatable_versions: str = setting(
        "newest",
        "The versions that a new ACK cluster can have. ACK takes the newest three minors. With V(any), an old cluster "
        "can be made, to rehearse its upgrade.",
        ("newest", "any"),
    )
    disk_conflict_in_task: bool = setting(
        False, "Whether a disk that the instance type does not take fails the task, and not the request."
    )
    network_fields: bool = setting(
        False, "Whether an ACK cluster shows its networks and proxy mode in fields of their own, beside its parameters."
    )
    logs_can_stop: bool = setting(True, "Whether an empty list of components ends an ACK control plane's logs.")
    encryption_delay_seconds: float = setting(0.0, "How long a change of an ACK cluster's encryption takes to start.")
    pool_versions: bool = setting(True, "Whether an ACK pool shows the version of its kubelet.")
    node_config_merges: bool = setting(
        False,
        "Whether new kubelet and OS settings of an ACK pool are merged with the old ones.",
    )
    node_config_listed: bool = setting(True, "Whether the listing of ACK pools holds their kubelet and OS settings.")
    failed_node_config_stays: bool = setting(
        True, "Whether an ACK pool shows new kubelet, containerd or OS settings after they failed to reach its nodes."
    )
    partial_upgrade_shows: bool = setting(
        True, "Whether an ACK pool shows the new version once only some of its nodes have been upgraded."
    )
    resume_seconds: float = setting(600.0, "How long an ACK upgrade that pauses waits until someone resumes it.")
    drain_seconds: float = setting(1800.0, "How long ACK tries to drain a node before its task fails.")
    size_lag_seconds: float = setting(60.0, "How long the size of an ACK cluster lags behind its nodes.")
    ready_seconds: float = setting(0.0, "How long a new ACK node stays NotReady once its pool counts it as healthy.")
    join_seconds: float = setting(0.0, "How much longer an ACK pool stays busy for a node that is added to it.")
    leave_seconds: float = setting(0.0, "How much longer an ACK pool stays busy for a node that is removed by name.")
    node_time_spread: float = setting(
        0.0, "How unequal ACK nodes are. At V(0.5) each takes from half to one and a half of the three times above."
    )
    list_failed_nodes: bool = setting(True, "Whether ACK lists a node that failed to join.")
    bought_node_source: str = setting(
        "ess", "What ACK gives as the source of a node that its pool bought.", ("ess", "ess_attach")
    )
    shrink_removes: str = setting("newest", "The nodes that leave an ACK pool as it shrinks.", ("newest", "oldest"))
    flannel_listed_as: str = setting(
        "kube-flannel-ds", "The name of flannel among a cluster's add-ons.", ("kube-flannel-ds", "flannel", "both")
    )
    autoscaler_keeps_omitted: bool = setting(False, "Whether ACK keeps the autoscaler settings that a request omits.")
    goatscaler_shows_settings: bool = setting(
        False, "Whether the add-on ack-goatscaler shows the autoscaler's settings as cluster-autoscaler does."
    )
    autoscaler_switch: str = setting(
        "ignored", "What becomes of a request for the other type of autoscaler.", ("replaced", "ignored", "rejected")
    )
    autoscaler_start_seconds: float = setting(
        0.2, "How long ACK's autoscaler takes no further change once it has been installed or changed."
    )
    policy_keeps_omitted: bool = setting(False, "Whether ACK keeps what a change of a policy instance omits.")
    policies_listed_without_addons: bool = setting(
        False, "Whether ACK lists the policies of a cluster that lacks their add-ons. If not, that is an error."
    )
    grant_replaces_role: bool = setting(
        False, "Whether a grant takes the place of a user's other roles on the same cluster or namespace."
    )
    made_group_admits_nodes: bool = setting(
        True, "Whether the security group that ACK makes for a cluster lets nodes of other groups reach its API server."
    )
    one_preset_role: bool = setting(False, "Whether ACK rejects a second preset role on a cluster or namespace.")
    addons_need_nodes: bool = setting(False, "Whether installing an add-on fails while a managed cluster has no nodes.")
    required_addons_stay: bool = setting(
        False, "Whether a new ACK cluster gets coredns and metrics-server even if they are disabled."
    )
