---
minor_changes:
  - ack_node_pool, ack_node_pool_set, ack_stack - ``roll_nodes`` brings a pool's outdated nodes to its declaration in the
    same plan, and ``rollout`` sets the pace. Role ``ack`` and the fleet take ``ack_roll_nodes`` and ``ack_rollout``.
    That includes an edit that no machine shows, such as of a boot script, if the same run makes it.
    A roll needs the rights in the row ``roll_nodes`` of the permissions page.
  - AWX - the job template ``ACK roll nodes``, and the playbook ``ack_roll`` that it runs, roll one pool or all, or a canary.
  - sandbox - the settings ``join_seconds``, ``leave_seconds`` and ``node_time_spread`` make ACK nodes slow and unequal,
    and the change ``reclaimed`` takes machines back as the cloud does with spot ones.
