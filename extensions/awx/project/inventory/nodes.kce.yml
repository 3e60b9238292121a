---
plugin: cncloud.k8s.kce
