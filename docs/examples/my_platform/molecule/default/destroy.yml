---
- name: Destroy
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Stop the sandbox
      cncloud.k8s.sandbox:
        path: "{{ molecule_ephemeral_directory }}/sandbox"
        state: stopped
