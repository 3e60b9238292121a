---
breaking_changes:
  - >-
    kce_epc_nodes, kce_epc_node_set - a group that grows first joins the healthy machines that it removed and kept, with
    their data, and buys only the rest. This holds for machines that this version removes. To use a kept machine for
    something else, list it in the group's ``ignore_instance_ids``.
  - >-
    Drift checks - on Kingsoft, ``epc_fail_on_drift`` and ``fleet_fail_on_drift`` also fail on ``expires_soon``,
    ``machine_locked``, ``gpu_missing`` and ``hardware_alarm``. Set ``auto_renew: true`` on the group, or swap the broken
    machine, as the finding says. What a key may not read is reported as not checked, and turns no run red.
major_changes:
  - >-
    kce_epc_nodes, kce_epc_node_set - a node that ``instance_ids`` lists is a member of the group, whoever joined it, and is
    not drained or joined again. ``count`` and ``replace`` may stand beside ``instance_ids``. The role and playbook
    ``epc_export``, and their AWX job, write a cluster's bare metal as such groups.
minor_changes:
  - >-
    kce_node_info - after one real run of its group, an adopted node's group is known here, in the inventory and in repairs.
  - >-
    kce_epc_nodes, kce_epc_node_set - ``spares`` lists machines that a growth or a swap wipes and joins before it buys. A
    machine that is swapped out and kept is parked for repair, and is returned in ``parked_instance_ids``.
  - >-
    kce_epc_node_swap - the playbook ``epc_swap`` and its AWX job swap nodes without a change to your file, and take
    repaired machines back.
  - >-
    kce_epc_nodes, kce_epc_node_set - with ``remove_listed``, ``count`` may be less than ``instance_ids``. So the playbook
    ``epc_scale`` shrinks a group of adopted machines, and releases none of them.
  - >-
    kce_epc_nodes, kce_epc_node_set - ``auto_renew``, ``auto_renew_period`` and ``delete_protection`` are applied to
    members, spares and parked machines, and read back. ``kce_epc_host`` sets them on any machine, and needs no ``state``.
  - >-
    kce_epc_nodes, kce_epc_node_set - ``security_group_ids`` gives members up to five groups, and ``topology_labels`` labels
    their nodes with rack, switch and RoCE cluster. With ``buy_with: epc`` a machine can have RoCE together with
    ``nvme_disks`` or ``raid: Jbod``.
  - >-
    kce_epc_nodes, kce_epc_node_set, kce_epc_node_repair - with ``burn_in`` a join, a repair or a roll goes on only once the
    machine has passed Kingsoft's test.
  - >-
    kce_epc_nodes, kce_epc_node_set - a plan that buys quotes Kingsoft's price for the whole term, and
    ``limits.monthly_cost`` can judge it. It also says if nodes of the same model are in no group.
  - >-
    sandbox - the changes ``model`` and ``joins`` buy a Kingsoft machine and join it as the console would.
    ``expires_in_days``, ``auto_renew`` and ``machine_faults`` stage subscriptions and broken machines.
bugfixes:
  - >-
    kce_epc_node_repair - a machine with several security groups gets them all back after a reinstall.
