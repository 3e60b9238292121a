---
ack_export_cluster:
ack_export_all:
ack_export_force: false
ack_export_region: "{{ ack_region | default(none) }}"
ack_export_show_scripts: false
