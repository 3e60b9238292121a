---
breaking_changes:
  - >-
    ack_node_pool - a ``desired_size`` or ``max_instances`` below the pool's number of nodes is refused. Add ``force: true`` or
    an approved plan, and allow ``cs:RemoveNodePoolNodes``. To leave the size alone, declare ``initial_size``. The playbook
    ``ack_scale`` needs only the permission.
  - >-
    ack_node_pool - a shrink no longer takes subscription or attached machines, or nodes of a pool with
    ``scaling_policy: recycle``. Remove those with ``ack_nodes``.
  - >-
    ack_node_pool - labels and taints reach running nodes. To keep them to new nodes, set ``update_nodes: false``.
    A new ``NoExecute`` taint needs ``force: true`` or an approved plan.
  - >-
    ack_node_pool - ``eviction_hard`` keeps the thresholds that it does not name. To turn one off, give it ``0%``.
    A pool that lost its thresholds to 0.2.0 gets them back with its next change of the kubelet.
  - >-
    ack_node_pool - options that were accepted and not sent are refused. Omit what ACK chooses in auto mode, and give
    ``vswitch_ids`` beside ``zone_ids``. For ``login_password`` on a pool with a key pair, set ``update_password: always``.
  - >-
    ack_node_pool, ack_cluster, ack_autoscaler - a setting whose switch is omitted turns the switch on for a new resource, and is
    refused on a live one. So ``period`` alone buys a subscription, and bounds alone turn autoscaling on. To keep a setting
    without effect, state its switch as off, such as ``instance_charge_type: PostPaid`` or ``auto_scaling.enable: false``.
  - >-
    ack_node_pool, ack_cluster - a pool or cluster is not deleted while it has machines that neither ACK nor ESS names, since you
    may have attached one. Allow ``ess:DescribeScalingInstances``. With an endpoint of your own, also set ``ess_endpoint``.
  - ack_node_pool, ack_cluster - a denied listing of nodes fails the task. Allow ``cs:DescribeClusterNodes``.
  - >-
    ack_node_pool_replace - it needs ``cs:DescribeClusterNodePoolDetail``, and ``cs:ModifyNodePoolNodeConfig`` for a pool with
    containerd settings. With a key pair, vSwitches or disks in the overrides, a rerun also needs ``ecs:DescribeInstances`` and
    ``ecs:DescribeDisks``. Allow them.
  - >-
    ack_nodes - ``delete_instances: true`` is refused for a pay-as-you-go machine that has left the cluster and still exists.
    Release it in ECS, or set ``delete_instances: false``.
  - >-
    ack_node_pool, ack_nodes - no healthy node is removed while more of the remaining ones are down than go at a time.
    Remove those that are down first. For a shrink, you can also raise ``rolling_policy.max_parallelism``.
  - ack_node_info - an entry of ``instance_ids`` that is no instance ID is refused. Give the ID of the node's ECS instance.
  - >-
    ack_autoscaler - ``goatscaler`` does not obey ``scale_down_enabled: false``, expanders other than ``least-waste``, or a pool's
    ``scaling_policy: recycle``, so they are refused. Set ``scaler_type: cluster-autoscaler``.
  - >-
    ack_autoscaler - a change that could reset ``priorities``, or settings of ``goatscaler`` that 0.2.0 sent, is refused.
    Give the settings that you rely on, and set ``force: true`` for one run.
minor_changes:
  - ack_node_pool - pools return ``offline_nodes``.
  - ack_node_pool_replace - old nodes that are down go first, and the others leave evenly from the zones.
bugfixes:
  - >-
    ack_node_pool, ack_nodes, ack_doctor - a task fails, and names the nodes, if new nodes do not become Ready, or if a pool has
    fewer Ready nodes than are declared. Its other changes are made first.
  - >-
    ack_node_pool, ack_cluster, ack_nodes - released machines are confirmed gone in ECS. Allow ``ecs:DescribeInstances``, or they
    are returned in ``unconfirmed_instance_ids``. One that stays fails every rerun while its cluster exists. For that, allow
    ``cs:TagResources`` and ``cs:UntagResources``.
  - >-
    ack_node_pool, ack_cluster - machines that you attached are no longer released when their pool shrinks, is deleted or is
    replaced, or when their cluster is deleted.
  - ack_node_pool - a pool shrinks by draining the nodes that its plan names, unhealthy ones first, and keeps its zones balanced.
  - ack_node_pool - a switch between ``instance_types`` and ``instance_patterns`` no longer leaves the pool with both.
  - ack_node_pool - kubelet settings that the pool's kubelet would not start with are refused.
  - ack_node_pool - a change of the kubelet that failed is tried again, and one that leaves nodes NotReady fails.
  - >-
    ack_node_pool - a change of ``auto_upgrade_os`` or ``auto_upgrade_runtime`` is sent. A pool that declares them reports one
    change on its first run with this release, which puts them in a tag.
  - >-
    ack_node_pool - ``soc_enabled`` without Alibaba Cloud Linux, and a ``system_disk_category`` that is not in
    ``system_disk_categories``, are refused before anything is bought.
  - ack_node_pool - a pool with a failed node can be changed and made smaller in one run.
  - >-
    ack_node_pool_replace - if ``containerd_config`` failed to reach the new nodes, a rerun could skip it and drain the old
    ones. It is now sent again first.
  - ack_node_pool_set, ack_stack - a pool shrinks or goes only when the others have their nodes Ready.
  - ack_node_pool_replace - the new pool gets all of the old pool's node components, with their versions except the kubelet's.
  - >-
    ack_node_pool_replace - nodes are also replaced when their pool was changed in place to another key pair, vSwitch, disk,
    image type or billing.
  - ack_node_pool_replace - with a smaller size in the overrides, the new pool is created at that size, and not shrunk without a drain.
  - ack_autoscaler - a change keeps the other settings of ``goatscaler``, and waits while the autoscaler is starting.
  - ack_autoscaler - a change of ``scaler_type`` uninstalls the old add-on first. Allow ``cs:UnInstallClusterAddons``.
  - ack_stack - ``cluster-autoscaler`` is installed before the first autoscaled pool, which would bring ``goatscaler``.
