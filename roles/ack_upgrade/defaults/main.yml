---
ack_upgrade_node_pools: []
ack_upgrade_max_parallelism: 1
ack_upgrade_ignore_warning_check: false
ack_upgrade_force: false
ack_upgrade_precheck_only:
ack_upgrade_wait_timeout:
ack_upgrade_region: "{{ ack_region | default(none) }}"
ack_upgrade_preflight:
ack_upgrade_show_scripts: false
