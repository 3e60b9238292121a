---
# What load.yml creates in AWX. The injectors are templates for AWX, so Ansible must leave them alone.
# AWX refuses to change the inputs of a credential type that is in use, so these stay as released.
awx_credential_types:
  alibaba:
    name: Alibaba Cloud (cncloud.k8s)
    inputs:
      fields:
        - {id: region, label: Region, type: string}
        - {id: access_key, label: Access key ID, type: string, secret: true}
        - {id: secret_key, label: Access key secret, type: string, secret: true}
        - {id: security_token, label: STS token, type: string, secret: true}
        - {id: role_arn, label: RAM role to assume, type: string}
        - {id: endpoint, label: Endpoint, type: string}
      required: [region, access_key, secret_key]
    injectors:
      env:
        ALIBABA_CLOUD_REGION: !unsafe "{{ region }}"
        ALIBABA_CLOUD_ACCESS_KEY_ID: !unsafe "{{ access_key }}"
        ALIBABA_CLOUD_ACCESS_KEY_SECRET: !unsafe "{{ secret_key }}"
        ALIBABA_CLOUD_SECURITY_TOKEN: !unsafe "{{ security_token }}"
        ALIBABA_CLOUD_ROLE_ARN: !unsafe "{{ role_arn }}"
        ALIBABA_CLOUD_CS_ENDPOINT: !unsafe "{{ endpoint }}"
  kingsoft:
    name: Kingsoft Cloud (cncloud.k8s)
    inputs:
      fields:
        - {id: region, label: Region, type: string}
        - {id: access_key, label: Access key, type: string, secret: true}
        - {id: secret_key, label: Secret key, type: string, secret: true}
        - {id: security_token, label: STS token, type: string, secret: true}
        - {id: kce_endpoint, label: Endpoint of kce2, type: string}
        - {id: epc_endpoint, label: Endpoint of epc, type: string}
        - {id: list_encoding, label: List encoding, type: string, choices: [zero_based, one_based, json]}
      required: [region, access_key, secret_key]
    injectors:
      env:
        KSYUN_REGION: !unsafe "{{ region }}"
        KSYUN_ACCESS_KEY: !unsafe "{{ access_key }}"
        KSYUN_SECRET_KEY: !unsafe "{{ secret_key }}"
        KSYUN_SECURITY_TOKEN: !unsafe "{{ security_token }}"
        KSYUN_KCE_ENDPOINT: !unsafe "{{ kce_endpoint }}"
        KSYUN_EPC_ENDPOINT: !unsafe "{{ epc_endpoint }}"
        KSYUN_LIST_ENCODING: !unsafe "{{ list_encoding }}"
  kubeconfig:
    name: KCE kubeconfig (cncloud.k8s)
    inputs:
      fields:
        - {id: kubeconfig, label: Kubeconfig, type: string, secret: true, multiline: true}
      required: [kubeconfig]
    injectors:
      file:
        template: !unsafe "{{ kubeconfig }}"
      extra_vars:
        epc_kubeconfig: !unsafe "{{ tower.filename }}"

# A default is an extra variable and beats the variables file, so only the file's own name has one.
# A schedule must answer every required question, even one with a default.
awx_job_templates:
  - name: ACK converge
    playbook: converge.yml
    job_type: run
    cloud: alibaba
    survey:
      - &cluster_file
        variable: cncloud_vars_file
        question_name: Variables file
        type: text
        required: false
        default: "vars/{{ awx_environment or 'prod' }}.yml"
      - &state {variable: ack_state, question_name: State, type: multiplechoice, required: false, choices: [present, absent]}
      - &force
        variable: ack_force
        question_name: Consent to delete what has nodes
        question_description: A pool that sets force in the file keeps its own.
        type: multiplechoice
        required: false
        choices: &flag ["false", "true"]
  - name: ACK drift check
    playbook: drift_check.yml
    job_type: check
    cloud: alibaba
    survey:
      - *cluster_file
      - {variable: ack_fail_on_drift, question_name: Fail on drift (true if empty), type: multiplechoice, required: false, choices: *flag}
  - name: ACK scale
    playbook: scale.yml
    job_type: run
    cloud: alibaba
    survey:
      - {variable: ack_scale_cluster, question_name: Cluster, type: text, required: true}
      - {variable: ack_scale_node_pool, question_name: Node pool, type: text, required: true}
      - {variable: ack_scale_desired_size, question_name: Number of nodes, question_description: No zero in front., type: text, required: false}
      - {variable: ack_scale_auto_scaling, question_name: Autoscaling, type: multiplechoice, required: false, choices: *flag}
      - {variable: ack_scale_min_instances, question_name: Fewest nodes when autoscaled, type: text, required: false}
      - {variable: ack_scale_max_instances, question_name: Most nodes when autoscaled, type: text, required: false}
      - &any_file {variable: cncloud_vars_file, question_name: File with its region and limits, type: text, required: false}
  - name: ACK roll nodes
    playbook: roll.yml
    job_type: run
    cloud: alibaba
    survey:
      - *cluster_file
      - variable: ack_roll_node_pool
        question_name: Node pool
        question_description: Its outdated nodes are drained and replaced. If empty, every pool.
        type: text
        required: false
      - {variable: ack_roll_max_surge, question_name: "Extra nodes meanwhile, or a percentage", type: text, required: false}
      - {variable: ack_roll_max_unavailable, question_name: "Nodes out of service meanwhile, or a percentage", type: text, required: false}
      - {variable: ack_roll_max_nodes, question_name: Stop after so many nodes of a pool (a canary), type: text, required: false}
      - {variable: ack_roll_soak, question_name: Seconds that each new node must stay Ready, type: text, required: false}
  - name: ACK repair
    playbook: repair.yml
    job_type: run
    cloud: alibaba
    survey:
      - {variable: ack_repair_cluster, question_name: Cluster, type: text, required: true}
      - {variable: ack_repair_nodes, question_name: "Nodes by name, ID or address, with commas between them", type: text, required: true}
      - variable: ack_repair_method
        question_name: Method (repair if empty)
        question_description: A repair restarts the kubelet. A reinstall wipes the system disk. A replacement releases the machine.
        type: multiplechoice
        required: false
        choices: [repair, reinstall, replace]
      - {variable: ack_repair_batch_size, question_name: Nodes at a time, type: text, required: false}
      - *any_file
  - name: ACK upgrade
    playbook: upgrade.yml
    job_type: run
    cloud: alibaba
    survey:
      - {variable: ack_upgrade_cluster, question_name: Cluster, type: text, required: true}
      - {variable: ack_upgrade_version, question_name: Version to reach, type: text, required: true}
      - {variable: ack_upgrade_node_pools, question_name: Pools that go first, type: text, required: false}
      - {variable: ack_upgrade_max_parallelism, question_name: Nodes at a time, type: text, required: false}
      - {variable: ack_upgrade_precheck_only, question_name: Only show what would block it, type: multiplechoice, required: false, choices: *flag}
      - *any_file
  - name: ACK replace node pool
    playbook: replace_pool.yml
    job_type: run
    cloud: alibaba
    survey:
      - variable: cncloud_vars_file
        question_name: Variables file
        type: text
        required: false
        default: "vars/{{ awx_environment ~ '-' if awx_environment else '' }}replacement.yml"
      - {variable: ack_replace_pool_force, question_name: Consent to drain the old nodes, type: multiplechoice, required: false, choices: *flag}
      - {variable: ack_replace_pool_delete_instances, question_name: Release the old machines, type: multiplechoice, required: false, choices: *flag}
  - name: ACK offboard
    playbook: offboard.yml
    job_type: run
    cloud: alibaba
    survey:
      - {variable: offboard_uid, question_name: ID of the RAM user or role, type: text, required: true}
      - {variable: offboard_regions, question_name: "Regions, with commas between them (all if empty)", type: text, required: false}
  - name: KCE bare metal
    playbook: bare_metal.yml
    job_type: run
    cloud: kingsoft
    survey:
      - &metal_file
        variable: cncloud_vars_file
        question_name: Variables file
        type: text
        required: false
        default: "vars/{{ awx_environment ~ '-' if awx_environment else '' }}metal.yml"
      - &metal_force
        variable: epc_force
        question_name: Consent to lower a count
        question_description: A group that sets force in the file keeps its own.
        type: multiplechoice
        required: false
        choices: *flag
  - name: KCE bare metal drift check
    playbook: bare_metal_drift_check.yml
    job_type: check
    cloud: kingsoft
    survey:
      - *metal_file
      - {variable: epc_fail_on_drift, question_name: Fail on drift (true if empty), type: multiplechoice, required: false, choices: *flag}
  - name: KCE bare metal scale
    playbook: bare_metal_scale.yml
    job_type: run
    cloud: kingsoft
    survey:
      - *metal_file
      - {variable: epc_scale_group, question_name: Group, type: text, required: true}
      - variable: epc_scale_count
        question_name: Number of machines
        question_description: No zero in front. If empty, the count in the file.
        type: text
        required: false
      - {variable: epc_scale_delete_instances, question_name: Release the removed machines, type: multiplechoice, required: false, choices: *flag}
  - name: KCE bare metal roll
    playbook: bare_metal_roll.yml
    job_type: run
    cloud: kingsoft
    survey:
      - *metal_file
      - variable: epc_roll_group
        question_name: Group
        question_description: Its outdated machines are drained, wiped and reinstalled. If empty, every group.
        type: text
        required: false
      - {variable: epc_roll_max_unavailable, question_name: "Nodes at a time, or a percentage", type: text, required: false}
      - {variable: epc_roll_max_nodes, question_name: Stop after so many nodes of a group (a canary), type: text, required: false}
      - {variable: epc_roll_soak, question_name: Seconds that each new node must stay Ready, type: text, required: false}
  - name: KCE bare metal repair
    playbook: bare_metal_repair.yml
    job_type: run
    cloud: kingsoft
    survey:
      - *metal_file
      - {variable: epc_repair_nodes, question_name: "Nodes, with commas between them", type: text, required: true}
      - {variable: epc_repair_reinstall, question_name: Wipe and reinstall (else restart), type: multiplechoice, required: false, choices: *flag}
      - {variable: epc_repair_batch_size, question_name: Nodes at a time, type: text, required: false}
  - name: KCE bare metal swap
    playbook: bare_metal_swap.yml
    job_type: run
    cloud: kingsoft
    survey:
      - *metal_file
      - {variable: epc_swap_nodes, question_name: "Nodes to swap, with commas between them", type: text, required: false}
      - {variable: epc_swap_repaired, question_name: Repaired machines to take back, type: text, required: false}
      - {variable: epc_swap_delete_instances, question_name: Release the old machines (else park them), type: multiplechoice, required: false, choices: *flag}
  - name: KCE bare metal export
    playbook: bare_metal_export.yml
    job_type: check
    cloud: kingsoft
    survey:
      - {variable: epc_export_cluster, question_name: Cluster, type: text, required: true}
  - {name: ACK preview, playbook: preview.yml, job_type: check, cloud: alibaba, survey: []}
  - {name: ACK plan review, playbook: review.yml, job_type: check, cloud: alibaba, survey: []}
  - {name: ACK needs approval, playbook: branch.yml, job_type: check, cloud: alibaba, survey: []}
  - {name: ACK apply approved plan, playbook: apply.yml, job_type: run, cloud: alibaba, survey: []}
  - {name: KCE preview, playbook: bare_metal_preview.yml, job_type: check, cloud: kingsoft, survey: []}
  - {name: KCE plan review, playbook: review.yml, job_type: check, cloud: kingsoft, survey: []}
  - {name: KCE needs approval, playbook: branch.yml, job_type: check, cloud: kingsoft, survey: []}
  - {name: KCE apply approved plan, playbook: bare_metal_apply.yml, job_type: run, cloud: kingsoft, survey: []}
  - {name: Fleet check, playbook: fleet.yml, job_type: check, cloud: any, inventory: cncloud.k8s clusters, survey: []}
  - name: Fleet upgrade
    playbook: fleet_upgrade.yml
    job_type: run
    cloud: alibaba
    inventory: cncloud.k8s clusters
    survey:
      - {variable: fleet_upgrade_version, question_name: Version to reach, type: text, required: true}
      - {variable: fleet_precheck_only, question_name: Only show what would block it, type: multiplechoice, required: false, choices: *flag}
      - {variable: fleet_soak, question_name: Seconds between waves, question_description: No zero in front., type: text, required: false}
      - {variable: fleet_serial, question_name: Clusters of a wave at a time, type: text, required: false}
  - name: Status
    playbook: status.yml
    job_type: check
    cloud: any
    survey:
      - {variable: status_cluster, question_name: Cluster, type: text, required: true}
      - {variable: ack_region, question_name: "Its region, if on Alibaba Cloud", type: text, required: false}
      - {variable: epc_region, question_name: "Its region, if on Kingsoft Cloud", type: text, required: false}
  - name: Doctor
    playbook: doctor.yml
    job_type: check
    cloud: any
    survey:
      - {variable: doctor_ack_cluster, question_name: ACK cluster to read, type: text, required: false}
      - {variable: doctor_kce_cluster, question_name: KCE cluster to read, type: text, required: false}

awx_workflows:
  - name: ACK change
    cloud: alibaba
    survey: [*cluster_file, *state, *force]
    jobs: {preview: ACK preview, review: ACK plan review, branch: ACK needs approval, apply: ACK apply approved plan}
  - name: KCE bare metal change
    cloud: kingsoft
    survey: [*metal_file, *metal_force]
    jobs: {preview: KCE preview, review: KCE plan review, branch: KCE needs approval, apply: KCE apply approved plan}

awx_workflow_nodes:
  - {identifier: preview, success: [review]}
  - {identifier: review, success: [branch]} # a job that is cancelled takes the failure edge, so this one has none
  - {identifier: branch, failure: [approval]} # it succeeds, and the workflow ends, when nothing would change
  - identifier: approval
    success: [apply]
    approval:
      name: Apply this plan
      description: Read the plan in the output of the review job. The next job does nothing beyond that plan.
      timeout: 86400
  - {identifier: apply}

awx_inventory_sources:
  - {name: ACK nodes, source_path: inventory/nodes.ack.yml, cloud: alibaba}
  - {name: KCE nodes, source_path: inventory/nodes.kce.yml, cloud: kingsoft}
