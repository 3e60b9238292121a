---
- name: Upgrade the control plane and the pools, version by version
  cncloud.k8s.ack_cluster_upgrade:
    cluster: "{{ ack_upgrade_cluster }}"
    kubernetes_version: "{{ ack_upgrade_version }}"
    node_pools: "{{ ack_upgrade_node_pools }}"
    max_parallelism: "{{ ack_upgrade_max_parallelism }}"
    ignore_warning_check: "{{ ack_upgrade_ignore_warning_check }}"
    force: "{{ ack_upgrade_force }}"
    precheck_only: "{{ ack_upgrade_precheck_only if ack_upgrade_precheck_only != none else omit }}"
    wait_timeout: "{{ ack_upgrade_wait_timeout if ack_upgrade_wait_timeout != none else omit }}"
    region: "{{ ack_upgrade_region if ack_upgrade_region != none else omit }}"
    plan_out: "{{ ack_upgrade_plan_out | default(omit) }}"
    approved_plan: "{{ ack_upgrade_approved_plan | default(omit) }}"
    plan_valid_for: "{{ ack_upgrade_plan_valid_for | default(omit) }}"
    limits: "{{ ack_upgrade_limits | default(omit) }}"
    preflight: "{{ ack_upgrade_preflight if ack_upgrade_preflight != none else omit }}"
    show_scripts: "{{ ack_upgrade_show_scripts }}"
  register: ack_upgrade_result
  delegate_to: localhost
  become: false
  vars:
    cncloud_role: ack_upgrade
    ansible_become: false
    ansible_connection: local
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
