---
- name: Take a node from a pool, as a colleague might in the console
  cncloud.k8s.sandbox:
    path: "{{ demo_folder.path }}"
    changes:
      - {cluster: prod, node_pool: general, nodes: 2}

- name: Check the whole fleet
  cncloud.k8s.fleet:
    clusters:
      - host: prod
        role: ack
        options: "{{ demo_alibaba | combine({'cluster': demo_managed, 'node_pools': demo_pools}) }}"
      - host: jobs
        role: ack
        options: "{{ demo_alibaba | combine({'cluster': demo_serverless}) }}"
      - host: metal
        role: epc
        options: "{{ demo_kingsoft | combine({'cluster': 'demo', 'groups': demo_groups}) }}"
    report: "{{ demo_folder.path }}"
  check_mode: true
  register: demo_fleet
  failed_when: demo_fleet.msg is defined or demo_fleet.clusters.prod.status != 'drifted'

- name: Read its report
  ansible.builtin.slurp:
    src: "{{ demo_folder.path }}/report.md"
  register: demo_report

- name: Show what it says of the clusters
  ansible.builtin.debug:
    msg: "{{ (demo_report.content | b64decode).partition('## ')[0].splitlines() | select | list }}"
