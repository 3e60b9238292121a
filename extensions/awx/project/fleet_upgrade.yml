---
- name: Read each cluster's variables
  ansible.builtin.import_playbook: fleet_variables.yml

- name: Upgrade the fleet
  ansible.builtin.import_playbook: cncloud.k8s.fleet_upgrade
