---
minor_changes:
  - kce_epc_nodes, kce_epc_node_set - ``auto_renew``, ``auto_renew_period`` and ``delete_protection`` are applied to
    members, spares and parked machines, and read back. ``security_group_ids`` gives members up to five groups, and
    ``topology_labels`` labels their nodes with rack, switch and RoCE cluster.
  - "kce_epc_nodes, kce_epc_node_set - with ``buy_with: epc`` a machine can have RoCE together with ``nvme_disks`` or
    ``raid: Jbod``."
  - kce_epc_nodes, kce_epc_node_set, kce_epc_node_repair - with ``burn_in`` a join, a repair or a roll goes on only once
    the machine has passed Kingsoft's test.
  - kce_epc_nodes, kce_epc_node_set - a plan that buys quotes Kingsoft's price for the whole term, and
    ``limits.monthly_cost`` can judge it.
  - kce_epc_host - sets ``auto_renew`` and ``delete_protection``. ``state`` may be omitted.
  - The fleet and a drift check find ``expires_soon``, ``machine_locked``, ``gpu_missing`` and ``hardware_alarm``.
    What a key may not read is reported as not checked, and turns no run red.
  - sandbox - ``expires_in_days``, ``auto_renew`` and ``machine_faults`` stage subscriptions and broken machines.
bugfixes:
  - kce_epc_node_repair - a machine with several security groups gets them all back after a reinstall.
