---
- name: Export the bare-metal nodes of a KCE cluster
  hosts: "{{ 'all,localhost' if ansible_limit is defined else 'localhost' }}"
  gather_facts: false
  vars_files:
    - vars/on_the_controller.yml
  vars:
    cncloud_playbook: epc_export
  tasks:
    - name: Read the variables
      ansible.builtin.import_tasks: tasks/vars_file.yml

    - name: Run the role
      ansible.builtin.import_role:
        name: cncloud.k8s.epc_export
