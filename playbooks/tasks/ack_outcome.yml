---
# Takes cncloud_result, the module's result. A run that failed before it found a change cannot say that there is none.
- name: Report on the cluster
  vars:
    cncloud_changes: "{{ cncloud_result.changes | default([]) }}"
    cncloud_outdated: "{{ cncloud_result.node_pools | default([]) | map(attribute='outdated_nodes', default=[]) | flatten }}"
  block:
    - name: Publish the outcome for a workflow
      ansible.builtin.set_stats:
        aggregate: false
        # As one expression, since before ansible-core 2.19 a null by itself becomes an empty text.
        data: >-
          {{ {'ack_failed': cncloud_result is failed,
          'ack_drifted': true if cncloud_changes or cncloud_outdated else none if cncloud_result is failed else false,
          'ack_changes': cncloud_changes,
          'ack_outdated_nodes': cncloud_outdated,
          'ack_warnings': cncloud_result.warnings | default([]),
          'ack_plan': cncloud_result.plan | default({})} }}

    - name: Fail a check that found drift
      ansible.builtin.fail:
        msg: >-
          Drift was found{{ ': ' if cncloud_changes else '' }}{{ cncloud_changes | join('; ') }}.
          {% if cncloud_outdated %}Outdated nodes: {{ cncloud_outdated | length }}, in
          {{ cncloud_outdated | map(attribute='differs') | map('list') | flatten | unique | join(', ') }}.
          The plan names them. Set ack_roll_nodes: true to bring them to the declaration.{% endif %}
      when:
        - (ack_fail_on_drift if ack_fail_on_drift | default(none) not in [none, ''] else cncloud_fail_on_drift | default(false)) | bool
        - ansible_check_mode or (ack_plan_out is defined and ack_approved_plan is undefined)
        - cncloud_result is not failed
        - (cncloud_changes + cncloud_outdated) | length > 0
