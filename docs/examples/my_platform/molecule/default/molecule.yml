---
prerun: false
ansible:
  env:
    ANSIBLE_ROLES_PATH: ${MOLECULE_PROJECT_DIRECTORY}/..
scenario:
  test_sequence: [converge, idempotence, verify, destroy]
