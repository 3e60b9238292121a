---
- name: Swap bare-metal nodes
  ansible.builtin.import_playbook: cncloud.k8s.epc_swap
