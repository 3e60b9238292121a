---
# An approval shows only a fixed text, and a workflow branches only on success or failure.
# So this job shows the preview's plan, and fails in order to lead to the approval.
- name: Show the plan
  hosts: localhost
  connection: local
  gather_facts: false
  vars:
    plan: "{{ ack_plan | default(epc_plan) }}"
  tasks:
    - name: Show the plan
      ansible.builtin.debug:
        msg: "{{ plan.text.splitlines() }}"

    - name: List every change, as a long plan is cut short
      ansible.builtin.debug:
        msg: "{{ ack_changes | default(epc_changes) }}"

    - name: Show the warnings of the preview
      ansible.builtin.debug:
        msg: "{{ ack_warnings | default(epc_warnings) }}"

    - name: Ask for approval if anything would change
      ansible.builtin.fail:
        msg: The plan above needs approval. Nothing is wrong.
      when: ack_changes | default(epc_changes) | length > 0
