---
epc_node_groups: []
epc_kubeconfig:
epc_drain:
epc_roll_nodes:
epc_rollout:
epc_state: present
epc_force: false
epc_wait_timeout:
epc_region:
epc_preflight:
epc_show_scripts: false
