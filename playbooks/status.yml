---
- name: Say what is wrong with a cluster, changing nothing
  hosts: "{{ 'all,localhost' if ansible_limit is defined else 'localhost' }}"
  gather_facts: false
  vars_files:
    - vars/on_the_controller.yml
  vars:
    cncloud_declared: "{{ ack_cluster if ack_cluster | default({}) is string else ack_cluster.id | default(ack_cluster.name) | default('') }}"
    cncloud_name: "{{ status_cluster | default(cncloud_declared, true) or epc_cluster | default(cluster) | default('') }}"
    cncloud_found: "{{ [status_ack_result, status_kce_result] | selectattr('verdict', 'defined') | list }}"
  tasks:
    - name: Read the variables
      ansible.builtin.import_tasks: tasks/vars_file.yml

    # A cloud that has no key here, or no such cluster, refuses. That matters only if both do.
    - name: Look on Alibaba Cloud
      cncloud.k8s.ack_status_info:
        cluster: "{{ cncloud_name }}"
        region: "{{ ack_region | default(omit, true) }}"
      vars:
        cncloud_playbook: ack_status
      when: cncloud_name != '' and (ack_cluster is defined or epc_cluster is undefined)
      register: status_ack_result
      failed_when: false

    - name: Look on Kingsoft Cloud
      cncloud.k8s.kce_status_info:
        cluster: "{{ cncloud_name }}"
        kubeconfig: "{{ epc_kubeconfig | default(omit, true) }}"
        region: "{{ epc_region | default(omit, true) }}"
      vars:
        cncloud_playbook: epc_status
      when: cncloud_name != '' and (epc_cluster is defined or ack_cluster is undefined)
      register: status_kce_result
      failed_when: false

    - name: Report
      ansible.builtin.debug:
        msg: "{{ (cncloud_found | map(attribute='lines') | flatten + cncloud_unread) or ['Set status_cluster to the name of a cluster.'] }}"
      vars:
        cncloud_errors: >-
          {{ {'Alibaba Cloud': status_ack_result, 'Kingsoft Cloud': status_kce_result} | dict2items
          | selectattr('value.error', 'defined') | rejectattr('value.error.kind', 'eq', 'refused' if cncloud_found else '') | list }}
        cncloud_unread: >-
          {{ cncloud_errors | map(attribute='key') | zip(cncloud_errors | map(attribute='value.msg'))
          | map('join', ' was not checked: ') | list }}
      changed_when: cncloud_unread | length > 0 or cncloud_found | rejectattr('verdict', 'eq', 'healthy') | list | length > 0

    # If the report itself failed, Ansible would print it twice.
    - name: Conclude
      ansible.builtin.fail:
        msg: "{{ 'The cluster has a problem.' if cncloud_found else 'No cluster was checked.' }} See the report above."
      when: cncloud_found | length == 0 or 'problem' in cncloud_found | map(attribute='verdict')
