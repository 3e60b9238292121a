---
- name: Have the scenario's sandbox
  cncloud.k8s.sandbox:
    path: "{{ molecule_ephemeral_directory }}/sandbox"
  register: sandbox

- name: Keep its environment
  ansible.builtin.set_fact:
    sandbox_env: "{{ sandbox.env | combine({'CNCLOUD_STATE_DIR': molecule_ephemeral_directory ~ '/sandbox'}) }}"
