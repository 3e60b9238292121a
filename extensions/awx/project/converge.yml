---
- name: Converge an ACK cluster
  ansible.builtin.import_playbook: cncloud.k8s.ack
