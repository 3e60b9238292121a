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
      ansible.builtin.include_role:
        name: my_platform
        apply:
          environment: "{{ sandbox.env }}"
