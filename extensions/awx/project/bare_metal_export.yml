---
- name: Export bare-metal nodes
  hosts: localhost
  connection: local
  gather_facts: false
  tasks:
    # A job's files are gone when it ends, so the variables are published. Scripts show as their size and digest.
    - name: Read the cluster
      cncloud.k8s.kce_cluster_export:
        cluster: "{{ epc_export_cluster }}"
        kubeconfig: "{{ epc_kubeconfig | default(omit) }}"
      register: epc_export_result

    - name: Publish the variables, for a file in the project
      ansible.builtin.set_stats:
        aggregate: false
        data:
          epc_exported: "{{ epc_export_result.variables }}"

    - name: Show what they do not hold
      ansible.builtin.debug:
        var: epc_export_result.not_exported
