---
- name: Say what is wrong with a cluster
  ansible.builtin.import_playbook: cncloud.k8s.status
