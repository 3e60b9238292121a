---
- name: Repair ACK nodes
  ansible.builtin.import_playbook: cncloud.k8s.ack_repair
