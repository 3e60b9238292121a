---
galaxy_info:
  author: The cncloud.k8s maintainers
  description: Joins, buys and removes groups of bare-metal nodes in a KCE cluster
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
