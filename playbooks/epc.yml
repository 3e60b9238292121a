---
- name: Converge bare-metal nodes
  hosts: localhost
  connection: local
  gather_facts: false
  tasks:
    - name: Run, and report also on failure
      block:
        - name: Read the variables
          ansible.builtin.import_tasks: tasks/vars_file.yml

        - name: Run the role
          ansible.builtin.import_role:
            name: cncloud.k8s.epc
          vars:
            cncloud_playbook: epc
      always:
        - name: Report the outcome
          ansible.builtin.import_tasks: tasks/epc_outcome.yml
          vars:
            cncloud_result: "{{ epc_result | default({'failed': true}) }}"
