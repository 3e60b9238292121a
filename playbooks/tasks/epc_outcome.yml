---
# Takes cncloud_result, the module's result. A run that failed before it found a change cannot say that there is none.
- name: Report on the groups
  vars:
    cncloud_groups: "{{ cncloud_result.groups | default([]) }}"
    cncloud_changes: "{{ cncloud_result.changes | default([]) }}"
    cncloud_differing: "{{ cncloud_groups | map(attribute='drift', default=[]) | flatten }}"
    cncloud_found: "{{ cncloud_result.findings | default([]) | selectattr('severity', 'eq', 'drift') | list }}"
    cncloud_preview: "{{ ansible_check_mode or (epc_plan_out is defined and epc_approved_plan is undefined) }}"
  block:
    - name: Publish the outcome for a workflow
      ansible.builtin.set_stats:
        aggregate: false
        # As one expression, since before ansible-core 2.19 a null by itself becomes an empty text.
        data: >-
          {{ {'epc_cluster_id': cncloud_result.cluster_id | default(none),
          'epc_instance_ids': cncloud_groups | map(attribute='nodes', default=[]) | flatten | map(attribute='instance_id') | list,
          'epc_failed': cncloud_result is failed,
          'epc_drifted': true if cncloud_changes or cncloud_differing or cncloud_found else none if cncloud_result is failed else false,
          'epc_drifted_nodes': cncloud_differing,
          'epc_findings': cncloud_result.findings | default([]),
          'epc_changes': cncloud_changes,
          'epc_warnings': cncloud_result.warnings | default([]),
          'epc_plan': cncloud_result.plan | default({})} }}

    # A run makes the changes. It does not mend machines that differ from their group, so those count in a run too.
    - name: Fail on drift that remains
      ansible.builtin.fail:
        msg: >-
          Drift was found: {% for change in cncloud_changes %}{{ change }}. {% endfor %}
          {% for node in cncloud_differing %}{{ node.instance_id }} differs in {{ node.differences | join(', ') }}. {% endfor %}
          {% for found in cncloud_found %}{{ found.subject }}: {{ found.detail }} {{ found.command }} {% endfor %}
      when:
        - (epc_fail_on_drift if epc_fail_on_drift | default(none) not in [none, ''] else cncloud_fail_on_drift | default(false)) | bool
        - cncloud_result is not failed
        - (cncloud_differing + cncloud_found) | length > 0 or (cncloud_preview | bool and cncloud_changes | length > 0)
