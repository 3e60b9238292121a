---
- name: Scale a node pool
  ansible.builtin.import_playbook: cncloud.k8s.ack_scale
