---
- name: Build clusters, pools and bare-metal nodes in a sandbox
  hosts: "{{ 'all,localhost' if ansible_limit is defined else 'localhost' }}"
  run_once: true # noqa: run-once[play]
  strategy: linear
  gather_facts: false
  check_mode: false # nothing here is real
  vars_files:
    - vars/demo.yml
    - vars/on_the_controller.yml
  tasks:
    - name: Make a folder for the sandbox
      ansible.builtin.tempfile:
        state: directory
        prefix: cncloud-demo-
      register: demo_folder

    - name: Rehearse, and clean up also on failure
      block:
        - name: Start the sandbox
          cncloud.k8s.sandbox:
            path: "{{ demo_folder.path }}"
          register: demo_sandbox

        - name: Work in the sandbox
          # Options beat the environment, so nothing that the shell holds can lead to a real cloud.
          module_defaults:
            group/cncloud.k8s.ack: "{{ demo_alibaba }}"
            group/cncloud.k8s.kce: "{{ demo_kingsoft }}"
          # The sandbox's own variables hide those of the shell, also for an endpoint that has no option here.
          environment: "{{ demo_sandbox.env | combine({'CNCLOUD_STATE_DIR': demo_folder.path, 'no_proxy': '127.0.0.1'}) }}"
          block:
            - name: First pass, at the sandbox's made-up prices
              ansible.builtin.include_tasks: tasks/demo_pass.yml

            - name: Second pass
              ansible.builtin.include_tasks: tasks/demo_pass.yml

            - name: See that the second pass changed nothing
              ansible.builtin.assert:
                that: not (demo_ack.changed or demo_ask.changed or demo_epc.changed)
                success_msg: The second pass changed nothing.

            - name: Show what exists
              ansible.builtin.debug:
                msg: "{{ summary.splitlines() }}"
              vars:
                summary: |-
                  {% for cluster in [demo_ack.cluster, demo_ask.cluster] %}
                  ACK cluster {{ cluster.name }}: {{ cluster.type }}, {{ cluster.kubernetes_version }}, {{ cluster.status }}
                  {% endfor %}
                  {% for pool in demo_ack.node_pools %}
                  Node pool {{ pool.name }}: {{ pool.node_count }} x {{ pool.instance_types[0] }}, {{ pool.status }}
                  {% endfor %}
                  {% for group in demo_epc.groups %}
                  Bare-metal group {{ group.name }}: {{ group.nodes | length }} x {{ group.nodes[0].instance_type }}, {{ group.nodes[0].status }}
                  {% endfor %}

            - name: Catch a change made behind our back
              ansible.builtin.include_tasks: tasks/demo_fleet.yml

            - name: Roll a pool
              ansible.builtin.include_tasks: tasks/demo_roll.yml
      always:
        - name: Stop the sandbox
          cncloud.k8s.sandbox:
            path: "{{ demo_folder.path }}"
            state: stopped

        - name: Remove its folder
          ansible.builtin.file:
            path: "{{ demo_folder.path }}"
            state: absent
