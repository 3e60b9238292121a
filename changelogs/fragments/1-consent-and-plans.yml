---
release_summary: >-
  Running nodes follow an edit of their pool or group, on both clouds. ``status`` says what is wrong with a cluster, a fleet
  upgrades in waves, and bare metal that you already have can be adopted, renewed and swapped for spares.
  Every loss of a node or a machine now needs consent, and the plan names each machine. A task is green only when its new
  nodes are Ready and its released machines are gone. Orders of bare metal are noted in the cloud, so any controller can resume.
  Several defaults are stricter. Before you upgrade, read the breaking changes, run ``pip install -r requirements.txt``
  again, compare your keys' rights with ``docs/permissions.md``, and run your playbooks with ``--check``.
breaking_changes:
  - >-
    Plans - ``plan_out`` without ``approved_plan`` saves the plan and changes nothing, also without ``--check``.
    To apply it, run again with ``approved_plan``. To keep a record of an apply, save the returned value ``plan``.
  - Plans - a saved plan expires after 7 days. For a longer time, set ``plan_valid_for`` when you make it.
  - Plans - a plan that 0.2.0 saved applies only if it loses nothing. Make any other plan again.
  - >-
    Plans - a plan that creates an ACK cluster holds only in the account that it was made in. If you set ``endpoint`` to an
    address of your own, and plan with another key than you apply with, set ``sts_endpoint`` too.
  - >-
    Plans - ``approved_plan``, ``plan_out``, ``limits`` and a single limit are refused when they are null or empty.
    So is ``fleet_connection``. To make one optional, write ``default(omit)``.
  - >-
    Plans - the limit ``monthly_cost`` counts a subscription's whole term, and a dearer instance type under an autoscaler.
    A node that an ACK upgrade wipes counts as one removed and one added. Raise your ``limits`` to match.
  - >-
    Plans - ``preflight`` is ``fail`` by default, so a purchase that lookups show would fail is refused. Doubts and denied
    lookups still pass. Mend what the refusal names, or set ``preflight: warn``.
  - >-
    Plans - results, diffs and plans give a boot script as its size and digest. Set ``show_scripts: true`` where a play
    reads the script itself, such as from the ``variables`` of ``ack_cluster_export``.
minor_changes:
  - >-
    Plans - a plan has a line for each machine that is lost, and returns the machines' ``fates``. For a long list, it shows
    the entries that come and go.
  - Plans - what only describes a change is a line of the plan, and no longer a warning.
  - Plans - add ``plan_valid_for``, also to the roles and playbooks.
  - >-
    Plans - preflight checks an ACK pool's image against the cluster's version. It refuses an upgrade to 1.35 with cgroup v1
    images, and one to 1.36 with containerd 1.
  - >-
    Plans - preflight checks the subnet and the project of bare metal. Allow ``vpc:DescribeSubnets`` and
    ``iam:GetAccountAllProjectList``. With endpoints of your own, also set ``vpc_endpoint`` and ``iam_endpoint``.
  - The manual is arranged by what you are doing, and many of its pages have new names. The README lists them.
security_fixes:
  - A saved plan no longer holds a digest of a password.
  - Passwords in URLs are masked in every result, and add-on settings that hold one are not exported.
  - A kubeconfig's ``as`` is obeyed. Tasks used to act as the stronger user.
bugfixes:
  - >-
    Plans - an approval no longer covers other nodes than it names, a second wipe of the same node, a higher price, or
    other priced settings of a pool.
  - Plans - a saved plan whose changes or cost were edited is refused.
