---
epc_node_groups: []
epc_state: present
epc_force: false
epc_wait_timeout:
