---
- name: Bring the cluster, its add-ons and its pools to their declared state
  cncloud.k8s.ack_stack:
    cluster: "{{ ack_cluster }}"
    node_pools: "{{ ack_node_pools }}"
    addons: "{{ ack_addons }}"
    autoscaler: "{{ ack_autoscaler }}"
    policies: "{{ ack_policies }}"
    access: "{{ ack_access }}"
    template: "{{ ack_template }}"
    template_parameters: "{{ ack_template_parameters }}"
    state: "{{ ack_state }}"
    purge_node_pools: "{{ ack_purge_node_pools }}"
    force: "{{ ack_force }}"
    roll_nodes: "{{ ack_roll_nodes if ack_roll_nodes != none else omit }}"
    rollout: "{{ ack_rollout if ack_rollout != none else omit }}"
    concurrency: "{{ ack_concurrency if ack_concurrency != none else omit }}"
    wait_timeout: "{{ ack_wait_timeout if ack_wait_timeout != none else omit }}"
    region: "{{ ack_region if ack_region != none else omit }}"
    plan_out: "{{ ack_plan_out | default(omit) }}"
    approved_plan: "{{ ack_approved_plan | default(omit) }}"
    plan_valid_for: "{{ ack_plan_valid_for | default(omit) }}"
    limits: "{{ ack_limits | default(omit) }}"
    preflight: "{{ ack_preflight if ack_preflight != none else omit }}"
    show_scripts: "{{ ack_show_scripts }}"
  register: ack_result
  delegate_to: localhost
  become: false
  vars:
    cncloud_role: ack
    ansible_become: false
    ansible_connection: local
    ansible_python_interpreter: "{{ ansible_playbook_python }}"

- name: Keep the outputs of the template
  ansible.builtin.set_fact:
    ack_outputs: "{{ ack_result.outputs }}"
