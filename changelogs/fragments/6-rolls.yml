---
breaking_changes:
  - >-
    Drift checks - a check of an ACK cluster (``ack_fail_on_drift``, ``fleet_fail_on_drift`` and their AWX jobs) also fails
    while running nodes differ from their pool. Run once with ``ack_roll_nodes: true`` to bring them to the declaration, or
    put the nodes' values back in your variables.
  - >-
    kce_epc_nodes, kce_epc_node_repair - with ``kubeconfig``, in a cluster that runs the GPU plug-in, a join, a swap or a
    repair fails if the node does not offer all of its GPUs within 10 minutes. Mend its driver, or swap the machine.
major_changes:
  - >-
    Rolls - on both clouds, ``roll_nodes`` brings the running nodes to their declaration, in the same plan as the edit. ACK
    nodes are replaced, and bare metal is reinstalled. ``rollout`` sets the pace, a canary, a soak and health URLs. Allow
    the rights for a roll in ``docs/permissions.md``.
minor_changes:
  - >-
    Rolls - the roles and the fleet take ``ack_roll_nodes``, ``ack_rollout``, ``epc_roll_nodes`` and ``epc_rollout``. The
    playbooks ``ack_roll`` and ``epc_roll``, and their AWX jobs, roll one pool or group, all of them, or a canary.
  - >-
    ack_node_pool, ack_node_pool_set, ack_stack, ack_node_pool_info - each pool returns ``outdated_nodes``, the running
    nodes that differ from it, and ``unknown_on_nodes``, what could not be read. A check of a cluster takes three more
    calls. Allow ``ecs:DescribeInstances`` and ``ecs:DescribeDisks``, or keys, disks and the network are unknown.
  - >-
    kce_epc_nodes, kce_epc_node_set - each group returns ``outdated_nodes`` and ``unknown_on_nodes``. The plan names the
    outdated nodes in one line, in place of a warning for each difference.
  - >-
    kce_epc_nodes, kce_epc_node_set - ``drift`` includes members that are down, and those that have no GPU driver where one
    is declared. Model, zone and subnet are judged by the machine. Another ``purchase_time`` is no longer drift.
  - >-
    ack_node_repair - the playbook ``ack_repair`` and its AWX job repair, reinstall or replace single ACK nodes.
  - >-
    Drains - ``drain.wait_for_jobs`` lets Jobs and training runs finish before any pod is evicted. ``kce_node`` cordons and
    drains Kingsoft nodes for your own maintenance, and gives them back.
  - >-
    sandbox - ACK clusters have a Kubernetes API too. The changes ``workload`` and ``kce_workload`` stage Deployments,
    StatefulSets and Jobs, and a disruption budget can block ACK's own drain.
  - >-
    sandbox - the settings ``join_seconds``, ``leave_seconds`` and ``node_time_spread`` make ACK nodes slow and unequal, and
    the change ``reclaimed`` takes machines back as the cloud does with spot ones.
