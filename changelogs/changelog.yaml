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
