"""The way to an ACK cluster's Kubernetes API: a short-lived kubeconfig from ACK, which no result or file holds."""

from __future__ import annotations

from urllib.parse import urlsplit

from ..._core.documents import Document, text_at
from ..._core.errors import CloudError, Failure, Refused, Unreachable
from ..._core.http.connection import is_loopback
from ..._kube.api import KubeApi
from ..._kube.kubeconfig import Context, self_contained
from ..._kube.model import Naming
from .api import AckApi
from .connection import is_usual

MINUTES = 60  # a longer roll fetches another
PROBE_SECONDS = 5.0
# As Alibaba's cloud controller writes it: REGION.INSTANCE_ID, with or without alicloud:// before it.
NAMING = Naming("spec.providerID", lambda node: text_at(node.raw, "spec.providerID").rpartition(".")[2])


class _AckKube(KubeApi):
    def __init__(self, api: AckApi, cluster_id: str, *, private: bool) -> None:
        self._ack, self._cluster_id, self._private = api, cluster_id, private
        super().__init__(api.run, {**api.options, "kubeconfig": self._fetch()}, NAMING)

    def _fetch(self) -> Document:
        query = {"PrivateIpAddress": self._private, "TemporaryDurationMinutes": MINUTES}
        reply = self._ack.retried(self._ack.call("DescribeClusterUserKubeconfig", self._cluster_id, **query))
        kubeconfig, server = self_contained(text_at(reply, "config"))
        if not (is_usual(self._ack.endpoint, self._ack.region) or _same_host(server, self._ack.endpoint)):
            raise Refused(f"The API server at {server} was not called, since endpoint is an address of your own.")
        return kubeconfig

    def probe(self) -> None:
        """A firewall drops packets without a word, so this does not wait as long as other calls do."""
        usual = self.retries, self._timeout
        self.retries, self._timeout = 0, min(self._timeout, PROBE_SECONDS)
        try:
            self.first_node()
        except Unreachable:
            raise
        except Failure as failure:
            if failure.kind == "denied":
                raise
            self.retries = min(usual[0], 2)  # something is there, and may be busy for a moment
            self.first_node()
        self.retries, self._timeout = usual

    def renew(self, error: CloudError) -> bool:
        if error.status != 401:
            return False
        self._context = Context(self.run, self._fetch())
        self.log_in_again()
        return True


def _same_host(server: str, endpoint: str) -> bool:
    return urlsplit(server).hostname == urlsplit(endpoint).hostname or (is_loopback(server) and is_loopback(endpoint))


def connect(api: AckApi, cluster_id: str) -> KubeApi:
    """Through the public address, or else the one inside the VPC. Raises within seconds if neither serves."""
    if cluster_id not in api.kubernetes:
        api.kubernetes[cluster_id] = _first_that_answers(api, cluster_id)
    found = api.kubernetes[cluster_id]
    if isinstance(found, Failure):
        raise found
    return found


def _first_that_answers(api: AckApi, cluster_id: str) -> KubeApi | Failure:
    failures: dict[str, Failure] = {}  # by server
    for private in (False, True):
        server = ""
        try:
            kube = _AckKube(api, cluster_id, private=private)
            server = kube.server
            if server not in failures:
                kube.probe()
                return kube
        except Failure as failure:
            if failure.kind == "denied":
                right = "a role on the cluster that may list nodes" if server else "cs:DescribeClusterUserKubeconfig"
                return failure.reworded(f"That needs {right}. {failure}")
            failures[server] = failure
    reason = next((failure for server, failure in failures.items() if server), None) or failures[""]
    return reason.reworded(f"Kubernetes cannot be reached from here. {str(reason).removeprefix('kubeconfig: ')}")
