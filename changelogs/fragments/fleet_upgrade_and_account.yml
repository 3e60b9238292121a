minor_changes:
  - >-
    Upgrades - ``precheck_only`` on ``ack_cluster_upgrade`` (``ack_upgrade_precheck_only`` in the role) shows what would block an
    upgrade, and changes nothing.
  - >-
    Fleet - the new playbook ``fleet_upgrade`` prechecks every ACK cluster, then upgrades them by ``fleet_wave``, with a health gate
    and ``fleet_soak`` between the waves. It stops at the first failure, and a rerun goes on. AWX has the job ``Fleet upgrade``.
  - >-
    Fleet - the playbook ``fleet`` also changes clusters by ``fleet_wave``.
  - >-
    Fleet - the report gives each cluster's ``monthly_cost`` and the total. It has the notices ``version_expiring``,
    ``addon_outdated``, ``undeclared_cluster`` and ``leftover_resource``, which turn no run red. To have all of them checked, allow
    the rows ``leftovers`` and ``preflight`` of docs/permissions.md. With an endpoint of your own, also set ``slb_endpoint``,
    ``nlb_endpoint`` and ``alb_endpoint``.
  - >-
    Teardown - the plan names the disks and load balancers that an ACK cluster leaves billing, and ``left_behind`` returns them.
  - >-
    Export - ``ack_export_all`` writes every cluster of a region as an inventory for the playbook ``fleet``.
