---
- name: Bring the groups of bare-metal nodes to their declared state
  cncloud.k8s.kce_epc_node_set:
    cluster: "{{ epc_cluster }}"
    groups: "{{ epc_node_groups | default([], true) }}"
    kubeconfig: "{{ epc_kubeconfig if epc_kubeconfig != none else omit }}"
    drain: "{{ epc_drain if epc_drain != none else omit }}"
    roll_nodes: "{{ epc_roll_nodes if epc_roll_nodes != none else omit }}"
    rollout: "{{ epc_rollout if epc_rollout != none else omit }}"
    state: "{{ epc_state }}"
    force: "{{ epc_force }}"
    wait_timeout: "{{ epc_wait_timeout if epc_wait_timeout != none else omit }}"
    region: "{{ epc_region if epc_region != none else omit }}"
    plan_out: "{{ epc_plan_out | default(omit) }}"
    approved_plan: "{{ epc_approved_plan | default(omit) }}"
    plan_valid_for: "{{ epc_plan_valid_for | default(omit) }}"
    limits: "{{ epc_limits | default(omit) }}"
    preflight: "{{ epc_preflight if epc_preflight != none else omit }}"
    show_scripts: "{{ epc_show_scripts }}"
  register: epc_result
  delegate_to: localhost
  become: false
  vars:
    cncloud_role: epc
    ansible_become: false
    ansible_connection: local
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
