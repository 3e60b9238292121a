---
scenario_roles: [ack]
ack_cluster:
  name: jobs
  type: serverless
  vpc_id: vpc-1
  vswitch_ids: [vsw-1]
  private_zone: true
  nat_gateway: false
  endpoint_public_access: true
  addons: [{name: knative}]
