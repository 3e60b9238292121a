---
minor_changes:
  - >-
    kce_epc_nodes, kce_epc_node_set - ``roll_nodes`` reinstalls the outdated members with all that their group declares, at the
    pace of ``rollout``. With ``rollout.max_surge`` it swaps them for new machines. In role ``epc`` and the fleet, the options are
    ``epc_roll_nodes`` and ``epc_rollout``. The playbook ``epc_roll`` and the AWX job ``KCE bare metal roll`` do the same.
  - >-
    kce_epc_nodes, kce_epc_node_set - each group returns ``outdated_nodes`` and ``unknown_on_nodes``. The plan names the outdated
    nodes in one line, in place of a warning for each difference.
  - >-
    kce_epc_nodes, kce_epc_node_set - ``drift`` includes members that are down, and those that have no GPU driver where one is
    declared. Model, zone and subnet are judged by the machine. Another ``purchase_time`` is no longer drift.
