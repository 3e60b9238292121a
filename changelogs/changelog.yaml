---
ancestor: null
releases:
  0.1.0:
    changes:
      release_summary: The first release. It is tested against its sandbox and the
        vendors' SDKs, and not yet against the real clouds.
    fragments:
      - first.yml
    modules:
      - description: Manage an add\-on of an ACK cluster.
        name: ack_addon
        namespace: ''
      - description: List the add\-ons of an ACK cluster.
        name: ack_addon_info
        namespace: ''
      - description: Manage a managed or serverless ACK cluster.
        name: ack_cluster
        namespace: ''
      - description: Write a live ACK cluster as variables for role ack.
        name: ack_cluster_export
        namespace: ''
      - description: List ACK clusters.
        name: ack_cluster_info
        namespace: ''
      - description: Upgrade an ACK cluster and its pools through several versions.
        name: ack_cluster_upgrade
        namespace: ''
      - description: Check the way to ACK without changing anything.
        name: ack_doctor
        namespace: ''
      - description: Fetch the kubeconfig of an ACK cluster.
        name: ack_kubeconfig
        namespace: ''
      - description: List the nodes of an ACK cluster.
        name: ack_node_info
        namespace: ''
      - description: Manage a node pool of an ACK cluster.
        name: ack_node_pool
        namespace: ''
      - description: List the node pools of an ACK cluster.
        name: ack_node_pool_info
        namespace: ''
      - description: Replace an ACK node pool with a changed copy.
        name: ack_node_pool_replace
        namespace: ''
      - description: Manage many node pools of an ACK cluster at once.
        name: ack_node_pool_set
        namespace: ''
      - description: Upgrade the nodes of an ACK node pool.
        name: ack_node_pool_upgrade
        namespace: ''
      - description: Remove nodes from an ACK node pool, or attach ECS instances.
        name: ack_nodes
        namespace: ''
      - description: Manage an ACK cluster with its add\-ons and pools.
        name: ack_stack
        namespace: ''
      - description: List KCE clusters.
        name: kce_cluster_info
        namespace: ''
      - description: Check the way to KCE without changing anything.
        name: kce_doctor
        namespace: ''
      - description: List Kingsoft bare\-metal machines.
        name: kce_epc_host_info
        namespace: ''
      - description: Manage several groups of bare\-metal nodes at once.
        name: kce_epc_node_set
        namespace: ''
      - description: Manage bare\-metal nodes of a KCE cluster.
        name: kce_epc_nodes
        namespace: ''
      - description: List the nodes of a KCE cluster.
        name: kce_node_info
        namespace: ''
      - description: Run a local stand\-in for both clouds.
        name: sandbox
        namespace: ''
    plugins:
      filter:
        - description: Turn a ROS template into options for the ACK modules.
          name: from_ros
          namespace: null
      inventory:
        - description: The nodes of ACK clusters as hosts.
          name: ack
          namespace: null
        - description: The bare\-metal nodes of KCE clusters as hosts.
          name: kce
          namespace: null
    release_date: '2026-12-25'
  0.2.0:
    changes:
      bugfixes:
        - A listing with neither entries nor count is read again, and one of several
          pages is confirmed by a second pass.
        - A relative ``CNCLOUD_STATE_DIR`` is taken from the home folder, so that
          all playbooks share it. Order journals in a playbook's folder still count.
          Check mode fails, as the run does, when the folder cannot be used.
        - ACK modules - a busy cluster is waited for, a cancelled task fails at once,
          and every reason in a rejection is shown.
        - ACK modules - a label or tag counts as ACK's own only if ACK is known to
          add it. Others under ``aliyun.com`` are now shown, exported and purged like
          any of yours.
        - ACK modules - a new pool gets a 120 GiB ``cloud_essd`` system disk and a
          new cluster a free ``service_cidr`` unless you state them, as ACK demands
          both. Zeros that ACK reports for unset values are not sent back.
        - ACK modules - a reply without its list or its node count is no longer read
          as empty.
        - ACK modules - a task that only deletes warns if its cluster is not found.
        - ACK modules - an ID given as ``name``, and a node's name given as an instance
          ID, are refused.
        - ACK modules - subscription machines, which ACK never releases, are warned
          of and returned in ``retained_instance_ids``. To name them, the modules
          that remove nodes now call ``DescribeClusterNodes``; without that permission
          they warn.
        - ACK modules - the program of an ``External`` profile runs once, and its
          key is not written to ``config.json``.
        - AWX - loading again keeps the credentials that an admin attached. It refuses
          to overwrite templates that use another project or cloud credential, unless
          ``awx_overwrite`` is set.
        - AWX - the upgrade takes the answer ``1.34``, an unanswered state no longer
          beats the variables file, and a schedule can launch the drift check.
        - ROS templates - a managed cluster with ``NumOfNodes`` and ``Worker`` properties
          gets its pool ``default-nodepool``. Such a template used to give a cluster
          with no nodes, and now buys them.
        - ack_addon - ``flannel`` is found under its installed name, a version that
          has left the catalogue can be upgraded, and a secret inside JSON text is
          masked.
        - ack_cluster - ``pod_cidr``, ``proxy_mode`` and ``pod_vswitch_ids`` are read
          from where ACK reports them, so a difference is refused or warned of.
        - ack_cluster - a serverless cluster whose state the cloud did not report
          is no longer deleted without ``force``.
        - ack_cluster_export - a pool's settings that have no option are warned of
          by name.
        - ack_cluster_export - an image or version that ACK upgrades by itself is
          not pinned.
        - ack_node_pool_replace - it follows an old pool that grows meanwhile. Until
          it has finished, the pool's nodes, upgrades and exports are refused.
        - ack_node_pool_replace - the new pool keeps the old one's containerd settings
          and ``http_tokens``.
        - ack_stack - ``purge_node_pools`` works, and the add-ons of a new cluster
          get the same plan in check mode as in the run.
        - all modules - a date as a key is text.
        - all modules - make no further write once the Ansible command has been killed,
          unless the task is ``async``.
        - all modules - return no ``invocation`` on ansible-core 2.21, as Ansible's
          own modules do not.
        - inventories - a dictionary in ``filters``, as for ``labels``, selects the
          matching hosts and not all of them.
        - kce_epc_nodes - ``instance_ids`` with no value no longer removes the whole
          group.
        - kce_epc_nodes - a member in the state ``Error`` or ``Disable`` is a warning,
          and no longer keeps the group from growing.
        - kce_epc_nodes - a package group as ``instance_type``, or a disk that Kingsoft
          does not report, no longer fails a good purchase.
        - kce_epc_nodes - fails, naming the machines, when Kingsoft removes nodes
          and keeps machines that it was to release.
        - kce_epc_nodes - the preview, the run and a rerun choose the same nodes to
          remove.
        - epc_scale playbook - ``epc_wait_timeout`` is no longer ignored.
        - playbooks - a failed run publishes ``ack_drifted`` or ``epc_drifted`` as
          null, and not as false. ``epc_drifted`` also counts machines that differ
          from their group.
        - playbooks - a variables file that is missing or cannot be read is named,
          and the artifacts are still published.
      major_changes:
        - Every module and role that changes a cloud prints its plan in words, and
          returns it as ``plan``. ``plan_out`` saves it, ``approved_plan`` refuses
          anything that it did not show, and ``limits`` caps the nodes and the monthly
          cost of a task. Only ``approved_plan`` needs pydantic.
      minor_changes:
        - A plan that creates or grows something on ACK is checked against ECS and
          VPC for networks, key pairs, stock and quotas, and is priced. Findings are
          warnings unless ``preflight`` is ``fail``, and ``off`` skips the lookups.
          The new options ``ecs_endpoint`` and ``vpc_endpoint`` say where to ask.
        - ACK modules - ``--diff`` shows the whole old and new value of labels, taints,
          tags and add-on settings.
        - ACK modules - use the ``region_id`` of the profile when no other region
          is given.
        - AWX - add workflows of preview, approval and apply, a nightly fleet check,
          and jobs for the doctor, a replacement, a repair and a bare-metal drift
          check. ``awx_environment`` loads a second environment beside the first.
        - AWX - the execution environment has SSH and the optional libraries.
        - All modules - a failure returns ``error`` with ``kind``, ``code`` and ``request_id``.
          A bug also gives its traceback, with secrets masked.
        - All modules - a name or label that YAML read as a number or as true or false,
          and a script that is base64 already, give a warning. An unknown option gets
          one short line.
        - Kingsoft modules - ``list_encoding`` has the new default ``auto``, which
          finds the encoding by reading before the first write. ``kce_doctor`` tries
          each encoding, and says what it could not tell.
        - Kingsoft modules - the key may also be in ``KSYUN_ACCESS_KEY_ID``, ``KSYUN_SECRET_ACCESS_KEY``
          and ``KSYUN_SESSION_TOKEN``.
        - ROS templates - evaluate every documented function that needs no cloud.
          ``Fn::Jq`` needs the Python library ``jq``.
        - ROS templates - read ``ALIYUN::CS::ClusterAddons``. The filter ``from_ros``
          returns them as ``addons``.
        - ROS templates - warn of a file that is not Unicode.
        - The info modules take ``brief``, which gives one line for each resource.
          A misspelt pool name lists the pools that exist.
        - The roles take the region as ``ack_region`` and ``epc_region``.
        - ack_cluster - add ``operation_policy``.
        - ack_cluster - new options for RRSA, encryption of Secrets, the audit log,
          the control plane's logs, the maintenance window, the time zone, certificate
          names, endpoints, auto mode, ``zone_ids`` and the other cluster arguments
          of Alibaba's Terraform provider.
        - ack_cluster - the edition, and a managed cluster's vSwitches, security group
          and public endpoint, are now changed in place. Such a difference used to
          be refused. The plan says what restarts the control plane or cannot be undone.
        - ack_cluster_export - exports the new settings, the autoscaler and policies,
          and warns by name of what cannot be read.
        - ack_doctor - warns of ACK's service roles that are not granted, and of its
          quotas that are used up.
        - ack_node_pool - ``initial_size`` sizes a new pool and leaves a live one
          alone.
        - ack_node_pool - a new pool without ``vswitch_ids`` takes its cluster's.
        - ack_node_pool - add ``private_pool_options`` and ``ram_role_name``.
        - ack_node_pool - added ``kubelet_configuration``, ``containerd_config`` and
          ``os_config``. A change restarts the kubelet on running nodes, one at a
          time unless ``rolling_policy`` says otherwise.
        - ack_node_pool - added disk encryption and tuning, instance patterns, deployment
          sets, OS hardening, metadata options, ``pre_user_data``, management policies,
          auto mode, and Lingjun pools.
        - ack_node_pool - the plan says when management lets ACK reboot nodes, and
          when a change may reset a flag that ACK does not report.
        - ack_node_pool_upgrade - added ``runtime``, and ``rolling_policy`` with intervals,
          pauses and a choice of nodes.
        - ack_stack and role ack - add ``autoscaler``, ``policies`` and ``access``
          (``ack_autoscaler``, ``ack_policies`` and ``ack_access``), which take the
          options of the new modules ``ack_autoscaler``, ``ack_policy`` and ``ack_access``.
        - epc role - ``epc_kubeconfig`` and ``epc_drain`` drain the nodes of all groups
          before they leave. The playbook ``epc_scale`` takes them too.
        - fleet playbook - preview, approve and apply many clusters from one inventory,
          with a report of what has drifted.
        - from_ros - cluster properties that were skipped, such as ``TimeZone`` and
          ``MaintenanceWindow``, are now applied.
        - inventories - fetch regions, clusters and pages side by side. Host variables
          are plain text where that is safe.
        - kce_epc_host_info - also returns a machine's GPUs, RoCE network, rack, billing
          and expiry.
        - kce_epc_nodes - ``replace`` swaps members for new machines. Each goes once
          its successor runs.
        - kce_epc_nodes - preflight checks stock, image and GPU driver, and a plan
          says how a purchase is billed.
        - kce_epc_nodes and role epc - warn of a teardown in a cluster that is not found. The
          role also warns of an empty list of groups, and of nodes that a group's ``instance_ids``
          no longer list.
        - kce_epc_nodes - warns before an order if an AWX job has no lasting folder
          for its journal.
        - kce_epc_nodes - warns of a group name that is nearly another's, of a node's
          ID or name in ``instance_ids``, and of machines that may fail to join or
          may not be released.
        - kce_epc_nodes - with ``buy_with=epc`` each machine is bought under a fixed
          name and a client token, so that any controller can finish a purchase. It
          takes ``roce_network``, ``roce_cluster``, ``storage_roce_cluster`` and ``project_id``.
        - kce_epc_nodes - with ``kubeconfig``, nodes are drained before they leave,
          and labels and several taints reach the members.
        - playbooks - add ``epc_repair``, the variables ``ack_fail_on_drift`` and
          ``epc_fail_on_drift``, and the artifacts ``ack_failed``, ``epc_failed``,
          ``ack_warnings`` and ``epc_warnings``.
        - roles and playbooks - warn of a variable that looks like a misspelling of
          one of theirs.
        - sandbox - answers the ECS and VPC lookups, with networks, stock, prices
          and quotas that ``changes`` can set. ``latency`` delays each call.
        - sandbox - has epc's catalogue, purchases and power, and a small Kubernetes
          API for each Kingsoft cluster. It returns ``kubeconfigs``, and the change
          ``kce_workload`` runs pods under a disruption budget.
        - sandbox - its ACK rejects what the real one has been seen to reject, keeps
          subscription machines, and answers in the shapes of real replies. New settings
          choose what it does where the real behaviour is unknown.
        - sandbox - new faults spoil a listing (``no_list``, ``no_count``, ``reordered``,
          ``shifted_page``), cancel or pause a task (``task_canceled``, ``task_paused``)
          and block a drain (``drain_blocked``).
      release_summary: Plans that can be read, approved and limited; a production
        cluster's settings; bare metal that is bought once, drained and repaired;
        and a fleet in one run. Playbooks written for 0.1.0 keep working. Preview
        the first run with --check, since a few declarations that were skipped or
        refused now take effect. It has still not run on the real clouds.
    fragments:
      - ack-cluster-settings.yml
      - ack-real-cloud.yml
      - autoscaler-policies-access.yml
      - awx-and-inventories.yml
      - fleet.yml
      - kingsoft-first-run.yml
      - kingsoft-groups.yml
      - kingsoft-machines.yml
      - node-pool-settings.yml
      - plans.yml
      - strict-ack-sandbox.yml
      - summary.yml
      - templates-and-variables.yml
    modules:
      - description: Manage a RAM user's or role's access to an ACK cluster.
        name: ack_access
        namespace: ''
      - description: Read a RAM user's or role's access to an ACK cluster.
        name: ack_access_info
        namespace: ''
      - description: Configure the autoscaler of an ACK cluster.
        name: ack_autoscaler
        namespace: ''
      - description: Read the autoscaler of an ACK cluster.
        name: ack_autoscaler_info
        namespace: ''
      - description: Manage a security policy of an ACK cluster.
        name: ack_policy
        namespace: ''
      - description: List the security policies of an ACK cluster.
        name: ack_policy_info
        namespace: ''
      - description: Check or change many clusters in one task.
        name: fleet
        namespace: ''
      - description: List Kingsoft's bare\-metal stock, images, GPU drivers and prices.
        name: kce_epc_catalog_info
        namespace: ''
      - description: Power Kingsoft bare\-metal machines on and off, or release them.
        name: kce_epc_host
        namespace: ''
      - description: Restart or reinstall bare\-metal nodes of a KCE cluster, a few
          at a time.
        name: kce_epc_node_repair
        namespace: ''
    release_date: '2026-12-25'
