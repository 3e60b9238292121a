"""What the gates of a roll assume of each cloud's Kubernetes. These only read."""

from __future__ import annotations

from ansible_collections.cncloud.k8s.plugins.module_utils._ack.client import kubernetes as ack_kubernetes
from ansible_collections.cncloud.k8s.plugins.module_utils._ack.client.api import AckApi
from ansible_collections.cncloud.k8s.plugins.module_utils._ack.client.connection import CONNECTION as ALIBABA
from ansible_collections.cncloud.k8s.plugins.module_utils._ack.node.model import ids_of, list_nodes
from ansible_collections.cncloud.k8s.plugins.module_utils._core.documents import as_int
from ansible_collections.cncloud.k8s.plugins.module_utils._core.engine.run import Run
from ansible_collections.cncloud.k8s.plugins.module_utils._core.engine.task import Task
from ansible_collections.cncloud.k8s.plugins.module_utils._core.schema.fields import Options
from ansible_collections.cncloud.k8s.plugins.module_utils._kce.client.connection import CONNECTION as KINGSOFT
from ansible_collections.cncloud.k8s.plugins.module_utils._kce.client.kubernetes import NAMING
from ansible_collections.cncloud.k8s.plugins.module_utils._kube.api import KubeApi
from ansible_collections.cncloud.k8s.plugins.module_utils._kube.fields import KUBECONFIG
from ansible_collections.cncloud.k8s.plugins.module_utils._kube.gpus import GPU

from .trial import Trial


def try_temporary_kubeconfig(trial: Trial, cluster_id: str) -> None:
    """The trial's cluster is private, so this is tried only from inside its VPC."""

    def compare(run: Run, options: Options) -> None:
        api = AckApi(run, options)
        named = ack_kubernetes.connect(api, cluster_id).by_machine().keys()
        holds = named >= set(ids_of(list_nodes(api, cluster_id)))
        trial.find("A temporary kubeconfig is let in", holds, f"Its node was {'' if holds else 'not '}found there.")

    trial.perform(Task(ALIBABA, compare, reports_changes=False), {})


def compare_gpus(trial: Trial) -> None:
    """On the nodes that the user's cluster has."""
    if "kubeconfig" not in trial.settings:
        return
    fitted = {host["id"]: host["gpu_count"] for host in trial.run("kce_epc_host_info", {}).get("hosts", [])}

    def compare(run: Run, options: Options) -> None:
        nodes = [node for node in KubeApi(run, options, NAMING).nodes() if GPU in node.allocatable]
        same = [as_int(node.allocatable[GPU]) == fitted[node.machine] for node in nodes if node.machine in fitted]
        if same:  # one that differs may be broken
            trial.find("`GpuCount` is the number", any(same), f"It held for {sum(same)} of {len(same)} nodes.")

    task = Task((KUBECONFIG, *KINGSOFT), compare, reports_changes=False)
    trial.perform(task, {"kubeconfig": trial.settings["kubeconfig"]})
