---
bugfixes:
  - ack_node_pool - a pool with a failed node can be changed and made smaller in one run.
  - kce_epc_nodes - a lost reply to one note in the cloud no longer drops the notes that follow it.
