---
- name: Verify
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Have a sandbox
      cncloud.k8s.sandbox:
        path: "{{ molecule_ephemeral_directory }}/sandbox"
      register: sandbox

    - name: See that the cluster has two nodes
      cncloud.k8s.ack_node_info:
        cluster: team
      environment: "{{ sandbox.env }}"
      register: found
      failed_when: found.nodes | length != 2
