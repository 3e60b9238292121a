---
- name: Have a managed cluster with two pools
  cncloud.k8s.ack_stack:
    cluster: "{{ demo_managed }}"
    node_pools: "{{ demo_pools }}"
  register: demo_ack

- name: Have a serverless cluster
  cncloud.k8s.ack_stack:
    cluster: "{{ demo_serverless }}"
  register: demo_ask

- name: Have own and bought bare-metal nodes
  cncloud.k8s.kce_epc_node_set:
    cluster: demo
    groups: "{{ demo_groups }}"
  register: demo_epc
