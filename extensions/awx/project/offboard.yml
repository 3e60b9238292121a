---
- name: End one person's access
  ansible.builtin.import_playbook: cncloud.k8s.offboard
