---
breaking_changes:
  - >-
    ACK modules - a run that meets a paused ACK task fails at once, with the command that resumes it, and no longer waits
    for someone to resume it. With ``rolling_policy.pause_policy``, check the first batch, resume the task with
    ``ack_task``, and rerun.
  - >-
    Roles and playbooks - a variable that is typed without its prefix, such as ``-e region=cn-beijing``, is refused unless
    another variable uses it. Use the name that the message gives.
  - >-
    ack_doctor - an account without clusters that lacks ACK's two basic service roles is no longer healthy. Grant them as
    the doctor says.
major_changes:
  - >-
    Incidents - the playbook ``status`` and its AWX job say what is wrong with a cluster on either cloud, worst first, and
    give the command that mends it.
  - >-
    fleet - the playbook ``fleet_upgrade`` and its AWX job precheck every ACK cluster, then upgrade them by ``fleet_wave``,
    with a health gate and ``fleet_soak`` between the waves. They stop at the first failure, and a rerun goes on.
minor_changes:
  - >-
    ack_task - pauses, resumes or cancels one of ACK's tasks. Cancelling a removal puts its nodes back into service.
  - >-
    ack_node_pool - a pool that is refused or fails as sold out names similar types that are in stock. ``ack_stock_info``
    says where a type is in stock, and at what price.
  - >-
    ack_addon - ``redeploy`` mends an add-on whose latest change failed.
  - >-
    ack_offboard - the playbook ``offboard`` and its AWX job revoke one person's roles and kubeconfigs on every ACK cluster,
    read both back, and fail naming what remains.
  - >-
    ack_access_info - without ``uid`` it lists everyone who has a role or a kubeconfig, and flags deleted users whose
    kubeconfig still works.
  - >-
    ack_doctor - the doctor and the preflight name missing service roles and how to grant them, and a security group that
    keeps a pool's nodes from the API server. Allow ``cs:CheckServiceRole`` and ``ecs:DescribeSecurityGroupAttribute``.
  - >-
    ack_cluster, ack_stack - a teardown's plan names the disks and load balancers that go on billing, and ``left_behind``
    returns them.
  - >-
    ack_cluster_upgrade - ``precheck_only`` (``ack_upgrade_precheck_only`` in the role) shows what would block an upgrade,
    and changes nothing.
  - >-
    ack_cluster_export - ``ack_export_all`` in the role writes every cluster of a region as an inventory for the playbook
    ``fleet``.
  - >-
    fleet - clusters are changed by ``fleet_wave``. ``fleet_connection`` may be text, such as ``profile=shop``.
  - >-
    fleet - each finding has a ``severity`` and a ``command``. A read that is denied gives a notice of kind ``not_checked``.
  - >-
    fleet - the report gives each cluster's ``monthly_cost`` and the total. It has the notices ``version_expiring``,
    ``addon_outdated``, ``undeclared_cluster`` and ``leftover_resource``, which turn no run red. To have all of them
    checked, allow the rows ``leftovers`` and ``preflight`` of ``docs/permissions.md``. With an endpoint of your own, also
    set ``slb_endpoint``, ``nlb_endpoint`` and ``alb_endpoint``.
  - >-
    sandbox - tasks can be paused, resumed and cancelled. The changes ``broken_addon`` and ``task`` stage incidents.
