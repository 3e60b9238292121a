---
plugin: cncloud.k8s.ack
