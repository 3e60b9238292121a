---
- name: Bring outdated ACK nodes to their declaration
  hosts: "{{ 'all,localhost' if ansible_limit is defined else 'localhost' }}"
  gather_facts: false
  vars_files:
    - vars/on_the_controller.yml
  vars:
    cncloud_playbook: ack_roll
  tasks:
    - name: Run, and report also on failure
      vars:
        cncloud_declared: "{{ ack_node_pools | default([], true) }}"
        cncloud_named: "{{ cncloud_declared | selectattr('name', 'defined') | selectattr('name', 'eq', ack_roll_node_pool) | list }}"
        cncloud_all: "{{ ack_roll_node_pool | default('') in ['', none] }}"
        cncloud_chosen: "{{ cncloud_declared if cncloud_all | bool else cncloud_named | map('combine', {'roll_nodes': true}) | list }}"
      block:
        - name: Read the variables
          ansible.builtin.import_tasks: tasks/vars_file.yml

        - name: Check that there is a pool to roll
          ansible.builtin.assert:
            that: cncloud_chosen | length > 0 or (cncloud_all | bool and ack_template | default('', true) | length > 0)
            fail_msg: >-
              {{ 'ack_node_pools is empty.' if cncloud_all | bool
              else 'ack_roll_node_pool: ' ~ ack_roll_node_pool ~ ' is not allowed. It must be a name in ack_node_pools.' }}
            quiet: true

        - name: Check that nothing is to be deleted
          ansible.builtin.assert:
            that: "'absent' not in ([ack_state | default('')] + declared | map(attribute='state', default='') | list) | map('lower')"
            fail_msg: The variables say state absent, and a roll deletes nothing. Run the playbook ack, or set ack_roll_node_pool.
            quiet: true
          vars:
            declared: "{{ cncloud_chosen + [ack_cluster | default({}, true)] }}"

        - name: Roll them
          cncloud.k8s.ack_stack:
            cluster: "{{ ack_cluster | default(omit) }}"
            node_pools: "{{ cncloud_chosen | map('combine', {'rollout': pace} if pace else {}, recursive=true) | list }}"
            template: "{{ ack_template | default(omit) }}"
            template_parameters: "{{ ack_template_parameters | default(omit) }}"
            roll_nodes: true
            rollout: "{{ ack_rollout | default({}, true) | combine(pace) }}"
            concurrency: "{{ ack_concurrency | default(omit) }}"
            wait_timeout: "{{ ack_wait_timeout | default(omit) }}"
            region: "{{ ack_region | default(omit, true) }}"
            plan_out: "{{ ack_plan_out | default(omit) }}"
            approved_plan: "{{ ack_approved_plan | default(omit) }}"
            plan_valid_for: "{{ ack_plan_valid_for | default(omit) }}"
            limits: "{{ ack_limits | default(omit) }}"
            preflight: "{{ ack_preflight | default(omit) }}"
          register: ack_result
          vars:
            pace: "{{ answers | dict2items | rejectattr('value', 'in', ['', none]) | items2dict }}"
            answers:
              max_surge: "{{ ack_roll_max_surge | default(none) }}"
              max_unavailable: "{{ ack_roll_max_unavailable | default(none) }}"
              max_nodes: "{{ ack_roll_max_nodes | default(none) }}"
              soak: "{{ ack_roll_soak | default(none) }}"
      always:
        - name: Report the outcome
          ansible.builtin.import_tasks: tasks/ack_outcome.yml
          vars:
            cncloud_result: "{{ ack_result | default({'failed': true}) }}"
