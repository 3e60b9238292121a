---
- name: Restart or reinstall bare-metal nodes
  hosts: "{{ 'all,localhost' if ansible_limit is defined else 'localhost' }}"
  gather_facts: false
  vars_files:
    - vars/on_the_controller.yml
  vars:
    cncloud_playbook: epc_repair
  tasks:
    - name: Run, and report also on failure
      block:
        - name: Read the variables
          ansible.builtin.import_tasks: tasks/vars_file.yml

        - name: Repair the nodes, a batch at a time
          cncloud.k8s.kce_epc_node_repair:
            cluster: "{{ epc_cluster | mandatory('Set epc_cluster.') }}"
            nodes: "{{ epc_repair_nodes | default(omit) }}"
            group: "{{ epc_repair_group | default(omit) }}"
            reinstall: "{{ epc_repair_reinstall | default(omit) }}"
            image_id: "{{ epc_repair_image_id | default(omit) }}"
            gpu_image_driver_id: "{{ epc_repair_gpu_image_driver_id | default(omit) }}"
            # These may stand in the variables file. A restart has no use for them.
            ssh_key_id: "{{ epc_repair_ssh_key_id | default(omit) if cncloud_wipes else omit }}"
            password: "{{ epc_repair_password | default(omit) if cncloud_wipes else omit }}"
            data_disks: "{{ epc_repair_data_disks | default(omit) if cncloud_wipes else omit }}"
            container: "{{ epc_repair_container | default(omit) if cncloud_wipes else omit }}"
            node_groups: "{{ epc_node_groups | default(omit, true) if cncloud_wipes else cncloud_listed }}"
            cloud_notes: "{{ epc_repair_cloud_notes | default(omit) }}"
            batch_size: "{{ epc_repair_batch_size | default(omit) }}"
            kubeconfig: "{{ epc_kubeconfig | default(omit) }}"
            drain: "{{ epc_drain | default(omit) }}"
            wait_timeout: "{{ epc_wait_timeout | default(omit) }}"
            region: "{{ epc_region | default(omit, true) }}"
            plan_out: "{{ epc_plan_out | default(omit) }}"
            approved_plan: "{{ epc_approved_plan | default(omit) }}"
            plan_valid_for: "{{ epc_plan_valid_for | default(omit) }}"
            limits: "{{ epc_limits | default(omit) }}"
            preflight: "{{ epc_preflight | default(omit) }}"
          register: epc_repair_result
          vars:
            cncloud_wipes: "{{ epc_repair_reinstall | default(false, true) | bool }}"
            # A restart needs only to know which machines a group lists.
            cncloud_listed: >-
              {{ epc_node_groups | default([], true) | map('dict2items')
              | map('selectattr', 'key', 'in', ['name', 'instance_ids']) | map('list') | map('items2dict') | list
              if epc_repair_group | default('', true) else [] }}
      always:
        - name: Publish the outcome for a workflow
          ansible.builtin.set_stats:
            aggregate: false
            data:
              epc_failed: "{{ epc_repair_result | default({'failed': true}) is failed }}"
              epc_changes: "{{ epc_repair_result.changes | default([]) }}"
              epc_plan: "{{ epc_repair_result.plan | default({}) }}"
