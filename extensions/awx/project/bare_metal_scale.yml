---
- name: Scale a bare-metal group
  ansible.builtin.import_playbook: cncloud.k8s.epc_scale
