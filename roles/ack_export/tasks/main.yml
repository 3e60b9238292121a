---
- name: Write the cluster, its pools and its add-ons as variables
  cncloud.k8s.ack_cluster_export:
    cluster: "{{ ack_export_cluster }}"
    all: "{{ ack_export_all if ack_export_all != none else omit }}"
    dest: "{{ ack_export_dest and (ack_export_dest | expanduser | realpath) }}"
    force: "{{ ack_export_force }}"
    region: "{{ ack_export_region if ack_export_region != none else omit }}"
    show_scripts: "{{ ack_export_show_scripts }}"
  register: ack_export_result
  delegate_to: localhost
  become: false
  vars:
    cncloud_role: ack_export
    ansible_become: false
    ansible_connection: local
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
