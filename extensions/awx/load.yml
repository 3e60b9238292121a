---
# Needs the collection awx.awx, and CONTROLLER_HOST with its credentials in the environment. See docs/awx.md.
- name: Load the credential types, job templates and inventory sources into AWX
  hosts: localhost
  connection: local
  gather_facts: false
  vars_files:
    - objects.yml
  vars:
    awx_organization: Default
    awx_project: cncloud.k8s
    awx_credentials: {} # by cloud (alibaba, kingsoft), the name of a credential in AWX
    awx_clouds: "{{ awx_credentials | list }}"
  tasks:
    - name: Have the credential types
      awx.awx.credential_type:
        name: "{{ item.name }}"
        kind: cloud
        inputs: "{{ item.inputs }}"
        injectors: "{{ item.injectors }}"
      loop: "{{ awx_credential_types.values() | list }}"
      loop_control: &by_name
        label: "{{ item.name }}"

    # The jobs run on localhost. They must not depend on listing nodes that they have yet to create.
    - name: Have an empty inventory for the jobs, and one for the nodes
      awx.awx.inventory:
        name: "{{ item }}"
        organization: "{{ awx_organization }}"
      loop: [cncloud.k8s jobs, cncloud.k8s nodes]

    - name: Have the job templates of each cloud that has a credential
      awx.awx.job_template:
        name: "{{ item.name }}"
        organization: "{{ awx_organization }}"
        project: "{{ awx_project }}"
        playbook: "{{ item.playbook }}"
        job_type: "{{ item.job_type }}"
        inventory: cncloud.k8s jobs
        credentials: ["{{ awx_credentials[item.cloud] }}"]
        execution_environment: "{{ awx_execution_environment | default(omit) }}"
        diff_mode: true
        allow_simultaneous: false
        ask_job_type_on_launch: "{{ item.job_type == 'run' }}"
        survey_enabled: true
        survey_spec:
          name: "{{ item.name }}"
          description: An empty answer leaves the setting out.
          spec: "{{ item.survey }}"
      loop: "{{ awx_job_templates | selectattr('cloud', 'in', awx_clouds) | list }}"
      loop_control: *by_name

    - name: Have the inventory sources
      awx.awx.inventory_source:
        name: "{{ item.name }}"
        organization: "{{ awx_organization }}"
        inventory: cncloud.k8s nodes
        source: scm
        source_project: "{{ awx_project }}"
        source_path: "{{ item.source_path }}"
        credential: "{{ awx_credentials[item.cloud] }}"
        execution_environment: "{{ awx_execution_environment | default(omit) }}"
        overwrite: true
      loop: "{{ awx_inventory_sources | selectattr('cloud', 'in', awx_clouds) | list }}"
      loop_control: *by_name
