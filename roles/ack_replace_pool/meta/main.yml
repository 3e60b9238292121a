---
galaxy_info:
  author: The cncloud.k8s maintainers
  description: Replaces an ACK node pool with a changed copy, without losing capacity
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
