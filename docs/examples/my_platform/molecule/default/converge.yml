---
- name: Converge
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Have a sandbox
      cncloud.k8s.sandbox:
        path: "{{ molecule_ephemeral_directory }}/sandbox"
      register: sandbox

    - name: Run the role in it
      ansible.builtin.import_role:
        name: "{{ playbook_dir }}/../.."
      environment: "{{ sandbox.env }}"
