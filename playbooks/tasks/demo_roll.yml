---
- name: Give a pool a larger type, and roll its running nodes
  cncloud.k8s.ack_node_pool:
    cluster: prod
    name: general
    instance_types: [ecs.g7.2xlarge]
    roll_nodes: true
  register: demo_roll

- name: See that no node is outdated
  ansible.builtin.assert:
    that: demo_roll is changed and demo_roll.outdated_nodes == []
    success_msg: All {{ demo_roll.node_pool.node_count }} nodes have the new type. Each was Ready before an old one went.
