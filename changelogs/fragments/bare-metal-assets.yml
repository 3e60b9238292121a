---
minor_changes:
  - kce_epc_nodes, kce_epc_node_set - a node that ``instance_ids`` lists is a member of the group, whoever joined it, and
    is not drained or joined again. ``count`` and ``replace`` may stand beside ``instance_ids``. After one real run, the
    inventory, ``kce_node_info`` and repairs know such a node's group too.
  - kce_epc_nodes, kce_epc_node_set - the new option ``spares`` lists machines that a growth or a swap wipes and joins
    before it buys. A machine that is swapped out and kept is parked for repair, and is returned in ``parked_instance_ids``.
  - kce_epc_nodes, kce_epc_node_set - a plan that buys while nodes of the same model are in no group says so.
  - kce_epc_nodes, kce_epc_node_set - with ``remove_listed``, ``count`` may be less than ``instance_ids``. So the playbook
    ``epc_scale`` shrinks a group of adopted machines, and releases none of them.
  - kce_cluster_export - new module, with the role and playbook ``epc_export`` and an AWX job. It writes a cluster's bare
    metal as variables for role ``epc``.
  - kce_epc_node_swap - new module, with the playbook ``epc_swap`` and an AWX job. It swaps nodes without a change to your
    file, and takes repaired machines back.
  - sandbox - the changes ``model`` and ``joins`` buy a Kingsoft machine and join it as the console would.
breaking_changes:
  - kce_epc_nodes, kce_epc_node_set - a group that grows first joins the healthy machines that it removed and kept, with
    their data, and buys only the rest. This holds for machines that this version removes. To use a kept machine for
    something else, list it in the group's ``ignore_instance_ids``.
