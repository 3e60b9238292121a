---
- name: End one person's access to every ACK cluster
  hosts: "{{ 'all,localhost' if ansible_limit is defined else 'localhost' }}"
  gather_facts: false
  vars_files:
    - vars/on_the_controller.yml
  vars:
    cncloud_playbook: ack_offboard
  tasks:
    - name: Read the variables
      ansible.builtin.import_tasks: tasks/vars_file.yml

    - name: Revoke the roles and the kubeconfigs, and read both back
      cncloud.k8s.ack_offboard:
        uid: "{{ offboard_uid | mandatory('Set offboard_uid.') }}"
        regions: "{{ offboard_regions | default(omit, true) }}"
        region: "{{ ack_region | default(omit, true) }}"
      register: offboard_result
