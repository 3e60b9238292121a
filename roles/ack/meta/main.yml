---
galaxy_info:
  author: The cncloud.k8s maintainers
  description: Creates, changes and tears down an ACK cluster with its add-ons and node pools
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
