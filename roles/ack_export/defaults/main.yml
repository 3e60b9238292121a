---
ack_export_force: false
