---
- name: Have the team's cluster
  ansible.builtin.include_role:
    name: cncloud.k8s.ack
  vars:
    ack_cluster: {name: team, vpc_id: vpc-1, vswitch_ids: [vsw-1], pod_cidr: 10.64.0.0/16}
    ack_node_pools:
      - {name: general, instance_types: [ecs.g7.xlarge], vswitch_ids: [vsw-1], key_pair: ops, desired_size: 2}
