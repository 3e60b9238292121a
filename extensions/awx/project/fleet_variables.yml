---
- name: Read each cluster's variables
  hosts: ack_clusters,epc_clusters
  connection: local
  gather_facts: false
  strategy: linear
  tasks:
    - name: Say that drift is unknown until the check has ended
      ansible.builtin.set_stats:
        aggregate: false
        data: "{{ {'fleet_drifted': none} }}"
      run_once: true # noqa: run-once[task]

    - name: Check that its file exists
      ansible.builtin.assert:
        that: (playbook_dir, cncloud_vars_file) | path_join is file
        fail_msg: "cncloud_vars_file: {{ cncloud_vars_file }} does not exist."
        quiet: true

    - name: Read it
      ansible.builtin.include_vars: "{{ (playbook_dir, cncloud_vars_file) | path_join }}"
      register: cncloud_file_result
      ignore_errors: true # the next task says why, without showing the file's secrets
      no_log: true

    - name: Say why it could not be read
      ansible.builtin.fail:
        msg: >-
          cncloud_vars_file: {{ cncloud_vars_file }} could not be read. It must be a YAML or JSON dictionary.
          If it is encrypted, give its Vault password.
      when: cncloud_file_result is failed
