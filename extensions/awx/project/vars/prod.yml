---
ack_cluster:
  name: prod
  vpc_id: vpc-1
  vswitch_ids: [vsw-1]
  pod_cidr: 10.64.0.0/16

# No size and no version are declared, so that converging does not undo the jobs that scale and upgrade.
ack_node_pools:
  - name: general
    instance_types: [ecs.g7.xlarge]
    vswitch_ids: [vsw-1]
    key_pair: ops
    labels: {team: web}
