---
- name: Write the cluster's bare-metal nodes as variables
  cncloud.k8s.kce_cluster_export:
    cluster: "{{ epc_export_cluster }}"
    dest: "{{ epc_export_dest and (epc_export_dest | expanduser | realpath) }}"
    force: "{{ epc_export_force }}"
    kubeconfig: "{{ epc_export_kubeconfig if epc_export_kubeconfig != none else omit }}"
    region: "{{ epc_export_region if epc_export_region != none else omit }}"
    show_scripts: "{{ epc_export_show_scripts }}"
  register: epc_export_result
  delegate_to: localhost
  become: false
  vars:
    cncloud_role: epc_export
    ansible_become: false
    ansible_connection: local
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
