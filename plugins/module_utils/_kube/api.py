"""The calls of the Kubernetes API that the collection makes."""

from __future__ import annotations

import json
from typing import Any
from urllib.parse import quote, urlencode

from .._core.documents import Document, as_documents, dig, text_at
from .._core.engine.run import Run
from .._core.errors import CloudError, Failure, Refused, Unreachable, Unusable, rejection
from .._core.http.client import Call, Client, Wire
from .._core.http.connection import checked_endpoint
from .._core.schema.fields import Options
from .kubeconfig import Context
from .model import Attachment, Budget, KubeNode, Naming, NodesByMachine, Pod, Volume, Workload

LISTINGS = {
    "ListNodes": "/api/v1/nodes",
    "ListPods": "/api/v1/pods",
    "ListPersistentVolumes": "/api/v1/persistentvolumes",
    "ListPodDisruptionBudgets": "/apis/policy/v1/poddisruptionbudgets",
    "ListVolumeAttachments": "/apis/storage.k8s.io/v1/volumeattachments",
}
WORKLOADS = {"Deployment": "deployments", "ReplicaSet": "replicasets", "StatefulSet": "statefulsets"}
NOT_YET = "EvictionRefused"  # our code for every answer to an eviction that may be another a moment later
PAGE = 500


class KubeApi(Client):
    def __init__(self, run: Run, options: Options, naming: Naming) -> None:
        super().__init__(run, options)
        self.naming = naming
        self._index: tuple[int, NodesByMachine] | None = None  # and the round in which it was made
        self._context = Context(run, options["kubeconfig"])
        self.server = checked_endpoint(self._context.server, options)
        self._session.mount(self.server, self._context.log_in(self._timeout))

    def nodes(self) -> list[KubeNode]:
        return [node for nodes in self.by_machine().values() for node in nodes]

    def by_machine(self) -> NodesByMachine:
        """Made once a round, however many groups ask. The nodes that name no machine are under an empty ID."""
        if self._index is None or self._index[0] != self.run.epoch:
            index: dict[str, list[KubeNode]] = {}
            for raw in self._listing("ListNodes"):
                machine = self.naming.machine_of(KubeNode(raw))
                index.setdefault(machine, []).append(KubeNode(raw, machine))
            self._index = self.run.epoch, index
        return self._index[1]

    def first_node(self) -> None:
        """The cheapest call that shows that the server answers, and lets this user list nodes."""
        self.retried(Call("ListNodes", self.server, "GET", LISTINGS["ListNodes"], {"limit": 1}))

    def workload(self, kind: str, namespace: str, name: str) -> Workload | None:
        """None if it does not exist."""
        path = f"/apis/apps/v1/namespaces/{quote(namespace, safe='')}/{WORKLOADS[kind]}/{quote(name, safe='')}"
        try:
            return Workload(self.read(Call(f"Get{kind}", self.server, "GET", path)), kind)
        except CloudError as error:
            if error.code != "NotFound":
                raise
            return None

    def pods_on(self, node: str) -> list[Pod]:
        return [Pod(raw) for raw in self._listing("ListPods", fieldSelector=f"spec.nodeName={node}")]

    def budgets(self) -> list[Budget]:
        return [Budget(raw) for raw in self._listing("ListPodDisruptionBudgets")]

    def volumes(self) -> list[Volume]:
        return [Volume(raw) for raw in self._listing("ListPersistentVolumes")]

    def attachments(self) -> list[Attachment]:
        return [Attachment(raw) for raw in self._listing("ListVolumeAttachments")]

    def patch_node(self, node: KubeNode, patch: Document) -> None:
        """Rejected with HTTP 409 if the node has changed since it was read."""
        metadata = patch.get("metadata", {}) | {"resourceVersion": text_at(node.raw, "metadata.resourceVersion")}
        self.write(
            Call("PatchNode", self.server, "PATCH", f"/api/v1/nodes/{node.name}", body=patch | {"metadata": metadata})
        )

    def evict(self, pod: Pod, grace_period: int | None) -> None:
        """The UID keeps a new pod of the same name, on another node, from being evicted in its place."""
        target = {"name": pod.name, "namespace": pod.namespace}
        deletion: Document = {"preconditions": {"uid": pod.uid}}
        if grace_period is not None:
            deletion["gracePeriodSeconds"] = grace_period
        body = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": target, "deleteOptions": deletion}
        path = f"/api/v1/namespaces/{pod.namespace}/pods/{pod.name}/eviction"
        self.write(Call("EvictPod", self.server, "POST", path, body=body))

    def write(self, call: Call) -> Document:
        """Kubernetes shows a write at once, so the next read need not wait for the next round."""
        self._reads.clear()
        self._index = None
        return super().write(call)

    def _listing(self, action: str, **query: str) -> list[Document]:
        items: list[Document] = []
        while True:
            reply = self.read(Call(action, self.server, "GET", LISTINGS[action], {"limit": PAGE, **query}))
            items += as_documents(reply["items"])
            query["continue"] = text_at(reply, "metadata.continue")
            if not query["continue"]:
                return items

    def throttled(self, error: CloudError) -> bool:
        return error.status == 429 and error.code != NOT_YET

    def renew(self, error: CloudError) -> bool:
        """The API server answers 401 to an expired certificate too."""
        if error.status != 401 or not self._context.renewable:
            return False
        self.log_in_again()
        return True

    def log_in_again(self) -> None:
        try:
            fresh = self._context.log_in(self._timeout)
        except Refused as refusal:
            raise Unusable(str(refusal)) from None  # the task may have written by now
        self._session.get_adapter(self.server).close()
        self._session.mount(self.server, fresh)

    def has_envelope(self, call: Call, document: Any) -> bool:
        """A reply without its list must not pass for a node without pods."""
        if call.action.startswith("Get"):
            return isinstance(dig(document, "spec"), dict)
        return call.method != "GET" or isinstance(dig(document, "items"), list)

    def sign(self, call: Call) -> Wire:
        """The credentials are added by the adapter that is mounted for the server."""
        url = self.server + call.path + (f"?{urlencode(call.query)}" if call.query else "")
        if call.body is None:
            return self.prepare(call.method, url, {}, b"")
        kind = "application/strategic-merge-patch+json" if call.method == "PATCH" else "application/json"
        return self.prepare(call.method, url, {"Content-Type": kind}, json.dumps(call.body).encode())

    def _proxies_for(self, endpoint: str) -> dict[str, str]:
        return {"all": self._context.proxy} if self._context.proxy else super()._proxies_for(endpoint)

    def _network_failure(self, call: Call, error: Any) -> Failure:
        failure = super()._network_failure(call, error)
        if "CERTIFICATE_VERIFY_FAILED" in str(error) or "doesn't match" in str(error):
            cause = getattr(error.args[0], "reason", error)
            return Unusable(f"kubeconfig: TLS with {self.server} failed. Check its server and authority. {cause}")
        return Unreachable(f"kubeconfig: {failure}") if isinstance(failure, Unreachable) else failure

    def _error(self, call: Call, status: int, document: Any, text: str) -> CloudError | None:
        if status < 300:
            return None
        code, message = text_at(document, "reason"), text_at(document, "message")
        causes = as_documents(dig(document, "details.causes"))
        if call.action == "EvictPod":
            # A webhook may choose any status, and a namespace that is being deleted answers 403 with a cause.
            lacks_right = status in (401, 403) and not causes and "admission webhook" not in message
            code = code if lacks_right else NOT_YET
            message = " ".join(text_at(cause, "message") for cause in causes) or message
        action = f"{call.action} at {self.server}"
        return rejection(action, status, code or "Error", message or "the reply gives no reason", "")
