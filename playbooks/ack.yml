---
- name: Converge an ACK cluster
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
            name: cncloud.k8s.ack
          vars:
            cncloud_playbook: ack
      always:
        - name: Publish the IDs for a workflow
          ansible.builtin.set_stats:
            aggregate: false
            data:
              ack_cluster_id: "{{ ack_result.cluster.id | default(none) }}"
              ack_node_pool_ids: "{{ ack_result.node_pools | default([]) | items2dict('name', 'id') }}"
              ack_template_outputs: "{{ ack_result.outputs | default({}) }}"

        - name: Report the outcome
          ansible.builtin.import_tasks: tasks/ack_outcome.yml
          vars:
            cncloud_result: "{{ ack_result | default({'failed': true}) }}"
