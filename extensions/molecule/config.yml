---
# Shared by all scenarios. Each gives vars/main.yml, and a function of its name in shared/verify.py.
prerun: false
ansible:
  executor:
    args:
      ansible_playbook: [--diff, "--extra-vars=@${MOLECULE_SCENARIO_DIRECTORY}/vars/main.yml"]
  playbooks:
    create: ../shared/create.yml
    converge: ../shared/converge.yml
    verify: ../shared/verify.yml
    destroy: ../shared/destroy.yml
scenario:
  test_sequence: [create, check, converge, idempotence, verify, destroy]
