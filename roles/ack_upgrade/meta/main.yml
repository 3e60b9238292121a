---
galaxy_info:
  author: The cncloud.k8s maintainers
  description: Upgrades an ACK cluster and its pools through every version up to a target
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
