---
- name: Export an ACK cluster
  hosts: localhost
  connection: local
  gather_facts: false
  roles:
    - cncloud.k8s.ack_export
