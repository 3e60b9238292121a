---
prerun: false
scenario:
  test_sequence: [converge, idempotence, verify, destroy]
