---
scenario_roles: [ack]
ack_cluster:
  name: prod
  vpc_id: vpc-1
  vswitch_ids: [vsw-1]
  pod_vswitch_ids: [vsw-2]
  tags: {env: prod}
ack_addons:
  - name: ack-node-problem-detector
  - {name: logtail-ds, config: {sls_project_name: logs}}
ack_node_pools:
  - name: general
    instance_types: [ecs.g7.xlarge]
    vswitch_ids: [vsw-1]
    desired_size: 3
    management: {enable: true}
    user_data: |
      echo 你好
  - name: batch
    instance_types: [ecs.c7.xlarge]
    vswitch_ids: [vsw-1]
    auto_scaling: {enable: true, min_instances: 1, max_instances: 10}
