---
galaxy_info:
  author: The cncloud.k8s maintainers
  description: Writes the bare-metal nodes of a KCE cluster as a vars file for role epc
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
