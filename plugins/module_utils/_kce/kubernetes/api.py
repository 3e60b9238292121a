"""The calls of the Kubernetes API that the collection makes. The official client sends them."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

from ..._core.documents import Document, as_documents, dig, text_at
from ..._core.engine.run import Run
from ..._core.errors import CloudError, Failure, NoAnswer, Unreachable, Unusable
from ..._core.http.client import Call, Client
from ..._core.http.connection import checked_endpoint
from ..._core.libraries import loading
from ..._core.schema.fields import Options
from .kubeconfig import open_client
from .model import Budget, KubeNode, Pod

if TYPE_CHECKING:
    import requests

# Our name for each call, and the class and method of the official client that make it.
METHODS = {
    "ListNodes": ("CoreV1Api", "list_node"),
    "ListPods": ("CoreV1Api", "list_pod_for_all_namespaces"),
    "ListPodDisruptionBudgets": ("PolicyV1Api", "list_pod_disruption_budget_for_all_namespaces"),
    "PatchNode": ("CoreV1Api", "patch_node"),
    "EvictPod": ("CoreV1Api", "create_namespaced_pod_eviction"),
}
BUDGET = "DisruptionBudget"
PAGE = 500


def connect(run: Run, options: Options) -> KubeApi | None:
    return KubeApi(run, options) if "kubeconfig" in options else None


class KubeApi(Client):
    def __init__(self, run: Run, options: Options) -> None:
        super().__init__(run, options)
        self._client = open_client(run, options["kubeconfig"])
        self.server = checked_endpoint(self._client.configuration.host, options)

    def nodes(self) -> list[KubeNode]:
        return [KubeNode(raw) for raw in self._listing("ListNodes")]

    def pods_on(self, node: str) -> list[Pod]:
        return [Pod(raw) for raw in self._listing("ListPods", field_selector=f"spec.nodeName={node}")]

    def budgets(self) -> list[Budget]:
        return [Budget(raw) for raw in self._listing("ListPodDisruptionBudgets")]

    def patch_node(self, node: KubeNode, patch: Document) -> None:
        """Rejected with HTTP 409 if the node has changed since it was read."""
        metadata = patch.get("metadata", {}) | {"resourceVersion": text_at(node.raw, "metadata.resourceVersion")}
        self.write(Call("PatchNode", self.server, query={"name": node.name}, body=patch | {"metadata": metadata}))

    def evict(self, pod: Pod, grace_period: int | None) -> None:
        """The UID keeps a new pod of the same name, on another node, from being evicted in its place."""
        target = {"name": pod.name, "namespace": pod.namespace}
        deletion: Document = {"preconditions": {"uid": pod.uid}}
        if grace_period is not None:
            deletion["gracePeriodSeconds"] = grace_period
        body = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": target, "deleteOptions": deletion}
        self.write(Call("EvictPod", self.server, query=target, body=body))

    def write(self, call: Call) -> Document:
        """Kubernetes shows a write at once, so the next read need not wait for the next round."""
        self._reads.clear()
        return super().write(call)

    def _listing(self, action: str, **query: str) -> list[Document]:
        items: list[Document] = []
        while True:
            reply = self.read(Call(action, self.server, "GET", query={"limit": PAGE, **query}))
            items += as_documents(reply["items"])
            query["_continue"] = text_at(reply, "metadata.continue")
            if not query["_continue"]:
                return items

    def throttled(self, error: CloudError) -> bool:
        return error.status == 429 and error.code != BUDGET

    def has_envelope(self, call: Call, document: Any) -> bool:
        """A reply without its list must not pass for a node without pods."""
        return call.method != "GET" or isinstance(dig(document, "items"), list)

    def _send(self, call: Call) -> requests.Response:
        import requests
        from kubernetes import client
        from urllib3.exceptions import HTTPError

        group, method = METHODS[call.action]
        with loading("kubernetes"):  # it imports each class when that is first named
            send = getattr(getattr(client, group)(self._client), method)
        arguments = call.query | ({"body": call.body} if call.body else {})
        response = requests.Response()
        try:
            reply = send(**arguments, _preload_content=False, _request_timeout=(self._timeout, self._timeout))
            response.status_code, response._content = reply.status, reply.data
        except client.ApiException as error:
            if not error.status:
                raise Unusable(
                    f"kubeconfig: TLS with {self.server} failed: {' '.join(str(error.reason).split())}"
                ) from None
            body = error.body or b""
            response.status_code, response._content = error.status, body.encode() if isinstance(body, str) else body
        except HTTPError as error:
            raise self._broken(call, error) from None
        return response

    def _broken(self, call: Call, error: Exception) -> Failure:
        from urllib3.exceptions import ConnectTimeoutError

        detail = re.sub(r"<[^>]*>[:,]? ?|(?<=//)[^/@\s]*@", "", str(error))  # object addresses, proxy passwords
        if isinstance(error, ConnectTimeoutError):
            return Unreachable(f"kubeconfig: could not connect to {self.server}: {detail}")
        return NoAnswer(f"{call.action} at {self.server}: no reply: {detail}.")

    def _error(self, call: Call, status: int, document: Any, text: str) -> CloudError | None:
        if status < 300:
            return None
        code, message = text_at(document, "reason"), text_at(document, "message")
        for cause in as_documents(dig(document, "details.causes")):
            if text_at(cause, "reason") in (BUDGET, "NamespaceTerminating"):
                code, message = text_at(cause, "reason"), text_at(cause, "message")
        action = f"{call.action} at {self.server}"
        return CloudError(action, status, code or "Error", message or "the reply gives no reason", "")
