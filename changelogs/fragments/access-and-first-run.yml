---
minor_changes:
  - The playbook ``offboard`` and the module ``ack_offboard`` revoke one person's roles and kubeconfigs on every ACK cluster,
    read both back, and fail naming what remains.
  - ack_access_info - without ``uid`` it lists everyone who has a role or a kubeconfig, and flags deleted users whose
    kubeconfig still works.
  - The doctor and the preflight name missing service roles and how to grant them, and a security group that keeps a pool's
    nodes from the API server. Allow ``cs:CheckServiceRole`` and ``ecs:DescribeSecurityGroupAttribute``.
  - ack_doctor - an account without clusters that lacks ACK's two basic service roles is no longer healthy.
