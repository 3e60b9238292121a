---
- name: Verify
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Reach the sandbox
      ansible.builtin.import_tasks: tasks/sandbox.yml

    - name: End the faults
      cncloud.k8s.sandbox:
        path: "{{ molecule_ephemeral_directory }}/sandbox"
        faults: []

    - name: Read the sandbox through the vendors' SDKs
      ansible.builtin.command:
        argv: ["{{ ansible_playbook_python }}", verify.py, "{{ lookup('env', 'MOLECULE_SCENARIO_NAME') }}"]
      environment: "{{ sandbox_env }}"
      changed_when: false
