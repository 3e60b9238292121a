---
- name: Read each cluster's variables
  ansible.builtin.import_playbook: fleet_variables.yml

- name: Check the fleet
  ansible.builtin.import_playbook: cncloud.k8s.fleet
  vars:
    fleet_report: report # in the job's folder, so that the output tells of costs, leftovers and versions
    fleet_fail_on_drift: true # a failed job is what sends the notification
