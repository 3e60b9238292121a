---
ack_export_dest: ""
ack_export_force: false
