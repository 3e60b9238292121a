---
- name: Read the variables file
  ansible.builtin.include_vars:
    file: "{{ cncloud_vars_file | expanduser | realpath }}"
  when: cncloud_vars_file | default('', true) | length > 0
  no_log: true
