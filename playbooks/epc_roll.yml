---
- name: Bring outdated bare-metal nodes to their declaration
  hosts: "{{ 'all,localhost' if ansible_limit is defined else 'localhost' }}"
  gather_facts: false
  vars_files:
    - vars/on_the_controller.yml
  vars:
    cncloud_playbook: epc_roll
  tasks:
    - name: Run, and report also on failure
      vars:
        cncloud_declared: "{{ epc_node_groups | default([], true) }}"
        cncloud_named: "{{ cncloud_declared | selectattr('name', 'defined') | selectattr('name', 'eq', epc_roll_group) | list }}"
        cncloud_all: "{{ epc_roll_group | default('') in ['', none] }}"
        cncloud_chosen: "{{ cncloud_declared if cncloud_all | bool else cncloud_named | map('combine', {'roll_nodes': true}) | list }}"
      block:
        - name: Read the variables
          ansible.builtin.import_tasks: tasks/vars_file.yml

        - name: Check that there is a group to roll
          ansible.builtin.assert:
            that: cncloud_chosen | length > 0
            fail_msg: >-
              {{ 'epc_node_groups is empty.' if cncloud_all | bool
              else 'epc_roll_group: ' ~ epc_roll_group ~ ' is not allowed. It must be a name in epc_node_groups.' }}
            quiet: true

        - name: Check that no group is to be removed
          ansible.builtin.assert:
            that: "'absent' not in ([epc_state | default('')] + cncloud_chosen | map(attribute='state', default='') | list) | map('lower')"
            fail_msg: The variables say state absent, and a roll removes no group. Run the playbook epc, or set epc_roll_group.
            quiet: true

        - name: Roll them
          cncloud.k8s.kce_epc_node_set:
            cluster: "{{ epc_cluster | mandatory('Set epc_cluster.') }}"
            groups: "{{ cncloud_chosen | map('combine', {'rollout': pace} if pace else {}, recursive=true) | list }}"
            roll_nodes: true
            rollout: "{{ epc_rollout | default(omit) }}"
            kubeconfig: "{{ epc_kubeconfig | default(omit) }}"
            drain: "{{ epc_drain | default(omit) }}"
            wait_timeout: "{{ epc_wait_timeout | default(omit) }}"
            region: "{{ epc_region | default(omit, true) }}"
            plan_out: "{{ epc_plan_out | default(omit) }}"
            approved_plan: "{{ epc_approved_plan | default(omit) }}"
            plan_valid_for: "{{ epc_plan_valid_for | default(omit) }}"
            limits: "{{ epc_limits | default(omit) }}"
            preflight: "{{ epc_preflight | default(omit) }}"
          register: epc_result
          vars:
            pace: "{{ answers | dict2items | rejectattr('value', 'in', ['', none]) | items2dict }}"
            answers:
              max_unavailable: "{{ epc_roll_max_unavailable | default(none) }}"
              max_nodes: "{{ epc_roll_max_nodes | default(none) }}"
              soak: "{{ epc_roll_soak | default(none) }}"
      always:
        - name: Report the outcome
          ansible.builtin.import_tasks: tasks/epc_outcome.yml
          vars:
            cncloud_result: "{{ epc_result | default({'failed': true}) }}"
