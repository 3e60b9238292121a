---
- name: Converge
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Reach the sandbox
      ansible.builtin.import_tasks: tasks/sandbox.yml

    - name: Run the scenario's roles
      ansible.builtin.include_role:
        name: cncloud.k8s.{{ item }}
        apply:
          environment: "{{ sandbox_env }}"
      loop: "{{ scenario_roles }}"

    - name: See that check mode wrote nothing
      cncloud.k8s.sandbox:
        path: "{{ molecule_ephemeral_directory }}/sandbox"
      register: afterwards
      failed_when: afterwards.writes != sandbox.writes
      when: ansible_check_mode
