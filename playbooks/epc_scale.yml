---
- name: Scale one declared group of bare-metal nodes
  hosts: "{{ 'all,localhost' if ansible_limit is defined else 'localhost' }}"
  gather_facts: false
  vars_files:
    - vars/on_the_controller.yml
  vars:
    cncloud_playbook: epc_scale
  tasks:
    - name: Run, and report also on failure
      block:
        - name: Read the variables
          ansible.builtin.import_tasks: tasks/vars_file.yml

        - name: Check that the group is declared
          ansible.builtin.assert:
            that: epc_scale_group | default(none) in epc_node_groups | default([], true) | map(attribute='name', default='')
            fail_msg: >-
              epc_scale_group: {{ epc_scale_group | default('nothing', true) }} is not allowed.
              It must be a name in epc_node_groups.
            quiet: true

        - name: Bring it to the given count
          cncloud.k8s.kce_epc_node_set:
            cluster: "{{ epc_cluster | mandatory('Set epc_cluster.') }}"
            groups:
              - "{{ declared | combine(answers | dict2items | rejectattr('value', 'in', ['', none]) | items2dict) }}"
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
            declared: "{{ epc_node_groups | selectattr('name', 'defined') | selectattr('name', 'eq', epc_scale_group) | first }}"
            # A count that is given is consent to that count, and not to a swap or a teardown that the group declares.
            only_sizes: >-
              {{ epc_scale_count | default('') not in ['', none] and not declared['replace'] | default([], true)
              and declared.state | default('') | lower != 'absent' }}
            listed: "{{ declared.instance_ids | default(declared.existed_instances) | default([], true) }}"
            answers:
              count: "{{ epc_scale_count | default(none) }}"
              force: "{{ epc_scale_force if epc_scale_force | default('') not in ['', none] else true if only_sizes | bool else none }}"
              remove_listed: "{{ true if only_sizes | bool and epc_scale_count | int < listed | length else none }}"
              roll_nodes: "{{ false if declared.roll_nodes is defined else none }}" # a count is no consent to a roll
              delete_instances: "{{ epc_scale_delete_instances | default(none) }}"
      always:
        - name: Report the outcome
          ansible.builtin.import_tasks: tasks/epc_outcome.yml
          vars:
            cncloud_result: "{{ epc_result | default({'failed': true}) }}"
