---
# Any selected host will do for the first play. With none of the clusters selected, it fails.
- name: Check or change the fleet
  hosts: all,localhost
  gather_facts: false
  become: false
  strategy: linear  # `free` ignores run_once, and would run the whole fleet once for each host
  run_once: true  # noqa: run-once[play]
  vars:
    ansible_connection: local
    ansible_become: false
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
  tasks:
    - name: Run every cluster
      cncloud.k8s.fleet:
        report: "{{ fleet_report | expanduser | realpath if fleet_report | default('', true) else omit }}"
        plan_out: "{{ fleet_plan_out | default(omit) }}"
        approved_plan: "{{ fleet_approved_plan | default(omit) }}"
        plan_valid_for: "{{ fleet_plan_valid_for | default(omit) }}"
        limits: "{{ fleet_limits | default(omit) }}"
        serial: "{{ fleet_serial | default(omit) }}"
        calls_in_flight: "{{ fleet_calls_in_flight | default(omit) }}"
        whole_inventory: "{{ fleet_whole_inventory | default(omit) }}"
        precheck_only: "{{ fleet_precheck_only | default(omit) }}"
        # Only the playbook that sets cncloud_upgrade upgrades, whatever the inventory holds.
        upgrade_version: "{{ fleet_upgrade_version | default('') if cncloud_upgrade is defined else omit }}"
        soak: "{{ fleet_soak | default(omit) if cncloud_upgrade is defined else omit }}"
      vars:
        cncloud_playbook: fleet
      register: fleet_result
      # Each cluster says these for itself.
      changed_when: false
      failed_when: fleet_result.clusters is not defined

    - name: Publish the outcome for a workflow
      ansible.builtin.set_stats:
        aggregate: false
        # As one expression, since before ansible-core 2.19 a null by itself becomes an empty text.
        data: >-
          {{ {'fleet_drifted': fleet_result.drifted,
          'fleet_summary': fleet_result.summary,
          'fleet_totals': fleet_result.totals,
          'fleet_plans': fleet_result.plans} }}

    - name: Say how the fleet stands
      ansible.builtin.debug:
        msg: "{{ [fleet_result.summary] + fleet_result.notices }}"

    # A task for every host would take longer than the check itself.
    - name: Pick the clusters that changed, drifted or failed
      ansible.builtin.add_host:
        name: "{{ item }}"
        groups: fleet_notable
      loop: "{{ fleet_result.notable }}"
      changed_when: false

- name: Give each of those clusters its outcome
  hosts: "{{ 'fleet_notable' if groups.fleet_notable is defined else '!all' }}"
  gather_facts: false
  become: false
  connection: local
  tasks:
    - name: Say how it stands
      ansible.builtin.debug:
        msg: "{{ outcome.lines }}"
      vars:
        outcome: "{{ fleet_result.clusters[inventory_hostname] }}"
        must_match: "{{ fleet_fail_on_drift | default(lookup('ansible.builtin.vars', outcome.role ~ '_fail_on_drift', default=false)) | bool }}"
      changed_when: outcome.changed
      failed_when: outcome.error is mapping or (outcome.status == 'drifted' and must_match and cncloud_upgrade is undefined)
