---
galaxy_info:
  author: The cncloud.k8s maintainers
  description: Writes a live ACK cluster as a vars file for role ack
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
