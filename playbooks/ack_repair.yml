---
- name: Repair, reinstall or replace ACK nodes
  hosts: "{{ 'all,localhost' if ansible_limit is defined else 'localhost' }}"
  gather_facts: false
  vars_files:
    - vars/on_the_controller.yml
  vars:
    cncloud_playbook: ack_repair
  tasks:
    - name: Run, and report also on failure
      block:
        - name: Read the variables
          ansible.builtin.import_tasks: tasks/vars_file.yml

        - name: Take the nodes, a batch at a time
          cncloud.k8s.ack_node_repair:
            cluster: >-
              {{ ack_repair_cluster if ack_repair_cluster | default(none) not in [none, '']
              else ack_cluster.id | default(ack_cluster.name) | mandatory('Set ack_repair_cluster.') }}
            nodes: "{{ ack_repair_nodes | mandatory('Set ack_repair_nodes.') }}"
            method: "{{ ack_repair_method | default(omit) }}"
            batch_size: "{{ ack_repair_batch_size | default(omit) }}"
            wait_timeout: "{{ ack_repair_wait_timeout | default(omit) }}"
            region: "{{ ack_region | default(omit, true) }}"
            plan_out: "{{ ack_repair_plan_out | default(omit) }}"
            approved_plan: "{{ ack_repair_approved_plan | default(omit) }}"
            plan_valid_for: "{{ ack_repair_plan_valid_for | default(omit) }}"
            limits: "{{ ack_repair_limits | default(omit) }}"
            preflight: "{{ ack_repair_preflight | default(omit) }}"
          register: ack_repair_result
      always:
        - name: Publish the outcome for a workflow
          ansible.builtin.set_stats:
            aggregate: false
            data:
              ack_failed: "{{ ack_repair_result | default({'failed': true}) is failed }}"
              ack_changes: "{{ ack_repair_result.changes | default([]) }}"
              ack_warnings: "{{ ack_repair_result.warnings | default([]) }}"
              ack_plan: "{{ ack_repair_result.plan | default({}) }}"
