---
- name: Create
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Reach the sandbox
      ansible.builtin.import_tasks: tasks/sandbox.yml

    - name: Build what the scenario starts from
      cncloud.k8s.ack_stack:
        cluster: "{{ ack_cluster }}"
        node_pools: "{{ ack_node_pools }}"
      environment: "{{ sandbox_env }}"
      when: "'ack' not in scenario_roles and ack_cluster is defined"

    - name: Inject its faults
      cncloud.k8s.sandbox:
        path: "{{ molecule_ephemeral_directory }}/sandbox"
        faults: "{{ scenario_faults | default([]) }}"
