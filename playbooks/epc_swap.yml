---
- name: Swap bare-metal nodes for spares, or take repaired machines back
  hosts: "{{ 'all,localhost' if ansible_limit is defined else 'localhost' }}"
  gather_facts: false
  vars_files:
    - vars/on_the_controller.yml
  vars:
    cncloud_playbook: epc_swap
  tasks:
    - name: Run, and report also on failure
      block:
        - name: Read the variables
          ansible.builtin.import_tasks: tasks/vars_file.yml

        - name: Swap the nodes, each once its successor runs
          cncloud.k8s.kce_epc_node_swap:
            cluster: "{{ epc_cluster | mandatory('Set epc_cluster.') }}"
            node_groups: "{{ epc_node_groups | default([], true) }}"
            nodes: "{{ epc_swap_nodes | default(omit) }}"
            repaired: "{{ epc_swap_repaired | default(omit) }}"
            delete_instances: "{{ epc_swap_delete_instances | default(omit) }}"
            kubeconfig: "{{ epc_kubeconfig | default(omit) }}"
            drain: "{{ epc_drain | default(omit) }}"
            wait_timeout: "{{ epc_wait_timeout | default(omit) }}"
            region: "{{ epc_region | default(omit, true) }}"
            plan_out: "{{ epc_plan_out | default(omit) }}"
            approved_plan: "{{ epc_approved_plan | default(omit) }}"
            plan_valid_for: "{{ epc_plan_valid_for | default(omit) }}"
            limits: "{{ epc_limits | default(omit) }}"
            preflight: "{{ epc_preflight | default(omit) }}"
          register: epc_swap_result
      always:
        - name: Publish the outcome for a workflow
          ansible.builtin.set_stats:
            aggregate: false
            data:
              epc_failed: "{{ epc_swap_result | default({'failed': true}) is failed }}"
              epc_changes: "{{ epc_swap_result.changes | default([]) }}"
              epc_plan: "{{ epc_swap_result.plan | default({}) }}"
