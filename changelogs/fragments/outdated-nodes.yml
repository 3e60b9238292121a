minor_changes:
  - ack_node_pool, ack_node_pool_set, ack_stack, ack_node_pool_info - each pool returns ``outdated_nodes``, the running
    nodes whose type, image, key, disks, billing, network or tags differ from it, and ``unknown_on_nodes``, what could not
    be read. A check of a cluster takes three more calls. Allow ``ecs:DescribeInstances`` and ``ecs:DescribeDisks``, or
    those settings are unknown.
  - ack_node_repair - new module that repairs, reinstalls or replaces nodes named by their name, ID or address, with the
    playbook ``ack_repair`` and the AWX job ``ACK repair``.
breaking_changes:
  - A drift check of an ACK cluster (``ack_fail_on_drift``, ``fleet_fail_on_drift`` and their AWX jobs) now also fails
    while running nodes differ from their pool. Run once with ``roll_nodes`` to bring them to the declaration.
