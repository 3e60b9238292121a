"""The calls of ACK's API (CS 2015-12-15) that the collection makes."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import quote

from ..._core.documents import Document, as_document, as_documents, as_int, as_text, dig, text_at
from ..._core.engine.appraisal import Account, PartWay
from ..._core.engine.run import Run
from ..._core.errors import CloudError, Failure, NotChecked
from ..._core.http.client import Call
from ..._core.http.connection import checked_endpoint
from ..._core.http.paging import every_page
from ..._core.schema.fields import Options
from .connection import ENDPOINT
from .credentials import Credentials
from .gateway import AlibabaClient

if TYPE_CHECKING:
    from ..._kube.api import KubeApi

T = TypeVar("T")

VERSION = "2015-12-15"
CLUSTERS_A_PAGE, NODES_A_PAGE, TASKS_A_PAGE = 50, 100, 50
KUBECONFIGS_A_PAGE = 50
# HTTP statuses are not documented, so errors are told by their codes.
NO_CLUSTER, NO_POOL, NO_ADDON = "ErrorClusterNotFound", "ErrorNodePoolNotFound", "AddonNotFound"

_CLUSTER = "/clusters/{}"
_POOL = f"{_CLUSTER}/nodepools/{{}}"
_POLICY = f"{_CLUSTER}/policies/{{}}"
ROUTES = {
    "DescribeClustersForRegion": ("GET", "/regions/{}/clusters"),
    "DescribeClustersV1": ("GET", "/api/v1/clusters"),
    "DescribeClusterDetail": ("GET", _CLUSTER),
    "DescribeClusterResources": ("GET", f"{_CLUSTER}/resources"),
    "DescribeClusterUserKubeconfig": ("GET", "/k8s/{}/user_config"),
    "CreateCluster": ("POST", "/clusters"),
    "ModifyCluster": ("PUT", f"/api/v2{_CLUSTER}"),
    "DeleteCluster": ("DELETE", _CLUSTER),
    "MigrateCluster": ("POST", f"{_CLUSTER}/migrate"),
    "UpdateKMSEncryption": ("PUT", f"{_CLUSTER}/kms"),
    "GetClusterAuditProject": ("GET", f"{_CLUSTER}/audit"),
    "UpdateClusterAuditLogConfig": ("PUT", f"{_CLUSTER}/audit_log"),
    "CheckControlPlaneLogEnable": ("GET", f"{_CLUSTER}/controlplanelog"),
    "UpdateControlPlaneLog": ("PUT", f"{_CLUSTER}/controlplanelog"),
    "DescribeUserQuota": ("GET", "/quota"),
    "CheckServiceRole": ("POST", "/ram/check-service-role"),
    "TagResources": ("PUT", "/tags"),
    "UntagResources": ("DELETE", "/tags"),
    "DescribeTaskInfo": ("GET", "/tasks/{}"),
    "DescribeClusterTasks": ("GET", f"{_CLUSTER}/tasks"),
    "PauseTask": ("POST", "/tasks/{}/pause"),
    "ResumeTask": ("POST", "/tasks/{}/resume"),
    "CancelTask": ("POST", "/tasks/{}/cancel"),
    "DescribeClusterEvents": ("GET", f"{_CLUSTER}/events"),
    "DescribeClusterNodePools": ("GET", f"{_CLUSTER}/nodepools"),
    "CreateClusterNodePool": ("POST", f"{_CLUSTER}/nodepools"),
    "DescribeClusterNodePoolDetail": ("GET", _POOL),
    "ModifyClusterNodePool": ("PUT", _POOL),
    "ModifyNodePoolNodeConfig": ("PUT", f"{_POOL}/node_config"),
    "DeleteClusterNodepool": ("DELETE", _POOL),
    "DescribeClusterNodes": ("GET", f"{_CLUSTER}/nodes"),
    "RemoveNodePoolNodes": ("DELETE", f"{_POOL}/nodes"),
    "AttachInstancesToNodePool": ("POST", f"{_POOL}/attach"),
    "RepairClusterNodePool": ("POST", f"{_POOL}/repair"),
    "DescribeKubernetesVersionMetadata": ("GET", "/api/v1/metadata/versions"),
    "RunClusterCheck": ("POST", f"{_CLUSTER}/checks"),
    "GetClusterCheck": ("GET", f"{_CLUSTER}/checks/{{}}"),
    "UpgradeCluster": ("POST", f"/api/v2{_CLUSTER}/upgrade"),
    "UpgradeClusterNodepool": ("POST", f"{_POOL}/upgrade"),
    "ListAddons": ("GET", "/addons"),
    "DescribeAddon": ("GET", "/addons/{}"),
    "ListClusterAddonInstances": ("GET", f"{_CLUSTER}/addon_instances"),
    "GetClusterAddonInstance": ("GET", f"{_CLUSTER}/addon_instances/{{}}"),
    "DescribeClusterAddonsUpgradeStatus": ("GET", f"{_CLUSTER}/components/upgradestatus"),
    "InstallClusterAddons": ("POST", f"{_CLUSTER}/components/install"),
    "UpgradeClusterAddons": ("POST", f"{_CLUSTER}/components/upgrade"),
    "UnInstallClusterAddons": ("POST", f"{_CLUSTER}/components/uninstall"),
    "ModifyClusterAddon": ("POST", f"{_CLUSTER}/components/{{}}/config"),
    "CreateAutoscalingConfig": ("POST", "/cluster/{}/autoscale/config/"),
    "DescribePolicies": ("GET", "/policies"),
    "DescribePolicyInstances": ("GET", f"{_CLUSTER}/policies"),
    "DeployPolicyInstance": ("POST", _POLICY),
    "ModifyPolicyInstance": ("PUT", _POLICY),
    "DeletePolicyInstance": ("DELETE", _POLICY),
    "DescribeUserPermission": ("GET", "/permissions/users/{}"),
    "UpdateUserPermissions": ("POST", "/permissions/users/{}/update"),
    "ListClusterKubeconfigStates": ("GET", f"{_CLUSTER}/kubeconfig/states"),
    "ListUserKubeConfigStates": ("GET", "/users/{}/kubeconfig/states"),
    "CleanClusterUserPermissions": ("DELETE", "/cluster/{}/user/{}/permissions"),
}

# Where a listing's reply holds its list, for those that are not paged.
LISTS = {"DescribeClusterNodePools": "nodepools", "ListClusterAddonInstances": "addons", "ListAddons": "addons"}
BARE_LISTS = ("DescribePolicyInstances", "DescribeUserPermission")
RECORDS = ("DescribeClusterDetail", "GetClusterAddonInstance")  # an empty reply to these says nothing
ENVELOPES = {  # a page has at least one of these
    **dict.fromkeys(("DescribeClustersForRegion", "DescribeClustersV1"), ("clusters", "page_info")),
    **dict.fromkeys(("ListClusterKubeconfigStates", "ListUserKubeConfigStates"), ("states", "page")),
}
REREADS, REREAD_PAUSE = 2, 0.5
PART_WAY = PartWay(("node_count", "outdated_nodes"), ("desired_size", "auto_scaling.max_instances"), ("permissions",))
ID_ADVICE = ", or let both reach STS (see sts_endpoint)"


class AckApi(AlibabaClient):
    def __init__(self, run: Run, options: Options) -> None:
        super().__init__(run, options)
        self.credentials = Credentials(run, options)
        self.region = self.credentials.region()
        self.endpoint = checked_endpoint(ENDPOINT.value(options) or f"https://cs.{self.region}.aliyuncs.com", options)
        self.options = options
        run.api = self
        run.secrets.identifiers |= {"node_pool_id", "task_id"}
        run.account = Account("ACK", self.region, self.credentials.in_words(), PART_WAY, ID_ADVICE)
        self.clusters_seen: dict[str, Document] = {}  # by ID, each as it was last read
        self.kubernetes: dict[str, KubeApi | Failure] = {}  # by cluster: its client, or why there is none
        self.pools_seen: dict[str, Any] = {}  # the same, as the model's objects
        self.locked: set[str] = set()  # the names and IDs of the clusters whose locks this task holds
        self.awaited: set[str] = set()  # the operations of this task that are under way
        self.resent_in: int | None = None  # the round in which a write last went again to a busy cluster

    def own_headers(self, call: Call) -> dict[str, str]:
        return {"x-acs-version": VERSION}

    def has_envelope(self, call: Call, document: Any) -> bool:
        """A reply that holds no listing must not pass for an empty one."""
        if call.action in ENVELOPES:
            return bool(as_document(document).keys() & ENVELOPES[call.action])
        if call.action in BARE_LISTS:
            return isinstance(document, list)
        return call.action not in RECORDS or bool(document)

    def _interpret(self, call: Call, response: Any, needs_body: bool) -> Any:
        """Services that are written in Go give null for a list with nothing in it."""
        if call.action in BARE_LISTS and (response.status_code, response.content.strip()) == (200, b"null"):
            return []
        return super()._interpret(call, response, needs_body)

    def retried(self, call: Call, *, repeatable: bool = True) -> Any:
        """A reply without its list may mean 'none', or may be a fault. It is believed only if it comes again."""
        reply = super().retried(call, repeatable=repeatable)
        for _attempt in range(REREADS if call.action in LISTS else 0):
            if dig(reply, LISTS[call.action]) is not None:
                break
            self.run.clock.sleep(REREAD_PAUSE)
            reply = super().retried(call)
        return reply

    def call(self, action: str, *ids: str, body: Any = None, **query: Any) -> Call:
        method, route = ROUTES[action]
        return Call(action, self.endpoint, method, route.format(*(quote(part, safe="") for part in ids)), query, body)

    def get(self, action: str, *ids: str, **query: Any) -> Any:
        return self.read(self.call(action, *ids, **query))

    def find(self, missing: str, action: str, *ids: str, **query: Any) -> Document | None:
        """None only if the cloud says that it does not exist. Denied is never read as absent."""
        try:
            return as_document(self.get(action, *ids, **query))
        except CloudError as error:
            if error.code != missing:
                raise
            return None

    @contextmanager
    def or_warn(self, warning: str) -> Iterator[None]:
        """For reads that the task can do without."""
        try:
            yield
        except CloudError as error:
            self.run.warn(f"{warning} {error}")

    def shared(self, key: Hashable, read: Callable[[], T], *, everywhere: bool = False) -> T:
        """For a read that every cluster of the region, or of the account, would make alike. A fleet makes it once."""
        place = None if everywhere else (self.endpoint, self.region)
        return self.run.shared.once((key, place), read) if self.run.shared else read()

    def clusters(self, name: str | None = None, *, everywhere: bool = False) -> list[Document]:
        """Of this region, or of all. The filter `name` is fuzzy."""
        listing = ("DescribeClustersV1",) if everywhere else ("DescribeClustersForRegion", self.region)

        def page(number: int, _offset: int) -> tuple[list[Document], int | None]:
            reply = self.get(*listing, name=name, page_number=number, page_size=CLUSTERS_A_PAGE)
            return as_documents(dig(reply, "clusters")), as_int(dig(reply, "page_info.total_count"))

        return every_page(self.run, "clusters", page, "cluster_id")

    def nodes(self, cluster_id: str, **filters: Any) -> list[Document]:
        def page(number: int, _offset: int) -> tuple[list[Document], int | None]:
            reply = self.get("DescribeClusterNodes", cluster_id, pageNumber=number, pageSize=NODES_A_PAGE, **filters)
            return as_documents(dig(reply, "nodes")), as_int(dig(reply, "page.total_count"))

        return every_page(self.run, "nodes", page, "instance_id", "node_name")

    def kubeconfigs_of_cluster(self, cluster_id: str) -> list[Document]:
        return self._kubeconfigs("ListClusterKubeconfigStates", cluster_id, "pageNumber", "pageSize", "account_id")

    def kubeconfigs_of_user(self, uid: str) -> list[Document]:
        return self._kubeconfigs("ListUserKubeConfigStates", uid, "page_number", "page_size", "cluster_id")

    def _kubeconfigs(self, action: str, whose: str, number_key: str, size_key: str, identity: str) -> list[Document]:
        def page(number: int, _offset: int) -> tuple[list[Document], int | None]:
            reply = self.get(action, whose, **{number_key: number, size_key: KUBECONFIGS_A_PAGE})
            return as_documents(dig(reply, "states")), as_int(dig(reply, "page.total_count"))

        return every_page(self.run, "kubeconfigs", page, identity)

    def counts_nodes(self, cluster_id: str) -> bool:
        """Whether a listing without nodes says so."""
        reply = self.get("DescribeClusterNodes", cluster_id, pageNumber=1, pageSize=NODES_A_PAGE)
        return dig(reply, "page.total_count") is not None

    def tasks(self, cluster_id: str) -> list[Document]:
        """Oldest first."""

        def page(number: int, _offset: int) -> tuple[list[Document], int | None]:
            reply = self.get("DescribeClusterTasks", cluster_id, page_number=number, page_size=TASKS_A_PAGE)
            return as_documents(dig(reply, "tasks")), as_int(dig(reply, "page_info.total_count"))

        return sorted(every_page(self.run, "tasks", page, "task_id"), key=lambda task: as_text(task.get("created")))

    def latest(self, action: str, cluster_id: str, name: str, time: str, **query: str) -> list[Document]:
        """The newest of a cluster's tasks or events, oldest first, in two calls however many there are.

        No order is documented, so the first page has to show it.
        """

        def page(number: int, _offset: int = 0, size: int = TASKS_A_PAGE) -> tuple[list[Document], int | None]:
            reply = self.get(action, cluster_id, page_number=number, page_size=size, **query)
            return as_documents(dig(reply, name)), as_int(dig(reply, "page_info.total_count"))

        entries, total = page(1)
        times = [text_at(each, time) for each in entries]
        rising, falling = times == sorted(times), times == sorted(times, reverse=True)
        if not (total and len(entries) == TASKS_A_PAGE < total and (rising or falling)):
            entries = every_page(self.run, name, page, "task_id", "event_id")
            if not entries and page(1)[1] is None:
                raise NotChecked(f"the reply to {action} holds no list")
        elif rising:
            size = max(range(TASKS_A_PAGE, 0, -1), key=lambda each: (total - 1) % each)  # the fullest last page
            entries += [each for each in page(-(-total // size), size=size)[0] if each not in entries]
        return sorted(entries[::-1] if falling and not rising else entries, key=lambda each: text_at(each, time))
