---
demo_alibaba:
  endpoint: "{{ demo_sandbox.env.ALIBABA_CLOUD_CS_ENDPOINT }}"
  ecs_endpoint: "{{ demo_sandbox.env.ALIBABA_CLOUD_ECS_ENDPOINT }}"
  ess_endpoint: "{{ demo_sandbox.env.ALIBABA_CLOUD_ESS_ENDPOINT }}"
  slb_endpoint: "{{ demo_sandbox.env.ALIBABA_CLOUD_SLB_ENDPOINT }}"
  nlb_endpoint: "{{ demo_sandbox.env.ALIBABA_CLOUD_NLB_ENDPOINT }}"
  alb_endpoint: "{{ demo_sandbox.env.ALIBABA_CLOUD_ALB_ENDPOINT }}"
  sts_endpoint: "{{ demo_sandbox.env.ALIBABA_CLOUD_STS_ENDPOINT }}"
  vpc_endpoint: "{{ demo_sandbox.env.ALIBABA_CLOUD_VPC_ENDPOINT }}"
  region: "{{ demo_sandbox.env.ALIBABA_CLOUD_REGION }}"
  access_key: "{{ demo_sandbox.env.ALIBABA_CLOUD_ACCESS_KEY_ID }}"
  secret_key: "{{ demo_sandbox.env.ALIBABA_CLOUD_ACCESS_KEY_SECRET }}"

demo_kingsoft:
  kce_endpoint: "{{ demo_sandbox.env.KSYUN_KCE_ENDPOINT }}"
  epc_endpoint: "{{ demo_sandbox.env.KSYUN_EPC_ENDPOINT }}"
  region: "{{ demo_sandbox.env.KSYUN_REGION }}"
  access_key: "{{ demo_sandbox.env.KSYUN_ACCESS_KEY }}"
  secret_key: "{{ demo_sandbox.env.KSYUN_SECRET_KEY }}"
  list_encoding: auto

demo_managed:
  name: prod
  cluster_spec: ack.pro.small
  vpc_id: vpc-1
  vswitch_ids: [vsw-1]
  service_cidr: 172.21.0.0/20
  pod_cidr: 10.64.0.0/16
  addons:
    - name: ack-node-problem-detector
  tags: {env: prod}

demo_pools:
  - name: general
    instance_types: [ecs.g7.xlarge]
    vswitch_ids: [vsw-1]
    key_pair: ops
    desired_size: 3
    management: {enable: true, auto_repair: true}
    labels: {team: web}
  - name: batch
    instance_types: [ecs.c7.2xlarge]
    vswitch_ids: [vsw-1]
    key_pair: ops
    auto_scaling: {enable: true, min_instances: 1, max_instances: 10}
    taints:
      - {key: dedicated, value: batch, effect: NoSchedule}

demo_serverless:
  name: jobs
  type: serverless
  vpc_id: vpc-1
  vswitch_ids: [vsw-1]

demo_groups:
  - name: own
    instance_ids: "{{ demo_sandbox.epc_hosts[:2] }}"
    series: CAL
    image_id: img-sandbox
    ssh_key_id: key-1
  - name: train
    count: 4
    series: GPU
    instance_type: GPU-I
    availability_zone: cn-beijing-6a
    subnet_id: subnet-1
    image_id: img-1
    ssh_key_id: key-1
    system_disk: {type: Local_SSD, size: 100}
    raid: Raid1
    network_interface_mode: bond4
    charge_type: dailysettlement
