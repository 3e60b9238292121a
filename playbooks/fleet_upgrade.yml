---
- name: Upgrade the fleet's ACK clusters, wave by wave
  ansible.builtin.import_playbook: fleet.yml
  vars:
    cncloud_upgrade: true
