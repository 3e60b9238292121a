minor_changes:
  - kce_node - new module that cordons and drains Kingsoft nodes, and gives them back.
  - Wherever ``drain`` is taken, ``drain.wait_for_jobs`` lets Jobs and training runs finish before any pod is evicted.
  - With ``kubeconfig``, a join, a swap, a repair or a roll of bare metal goes on only once the node offers all of its
    GPUs, where the cluster runs the GPU plug-in.
  - sandbox - ACK clusters have a Kubernetes API too. The changes ``workload`` and ``kce_workload`` stage Deployments,
    StatefulSets and Jobs, and a disruption budget can block ACK's own drain.
