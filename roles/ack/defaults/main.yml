---
ack_cluster:
ack_node_pools:
ack_addons:
ack_autoscaler:
ack_policies:
ack_access:
ack_template: ""
ack_template_parameters:
ack_state: present
ack_purge_node_pools: false
ack_force: false
ack_roll_nodes:
ack_rollout:
ack_concurrency:
ack_wait_timeout:
ack_region:
ack_preflight:
ack_show_scripts: false
