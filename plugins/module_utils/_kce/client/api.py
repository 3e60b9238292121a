"""The calls of Kingsoft's APIs that the collection makes."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any
from urllib.parse import urlencode, urlsplit

from ..._core.documents import Document, as_document, as_documents, as_int, dig, text_at
from ..._core.engine.appraisal import Account, PartWay, key_in_words
from ..._core.engine.run import Run
from ..._core.errors import CloudError, Denied, Failure, NoAnswer, Refused, Unusable
from ..._core.http.client import Call, Client, Wire
from ..._core.http.connection import region_of, static_keys
from ..._core.http.paging import every_page
from ..._core.libraries import loading
from ..._core.schema.fields import Options
from .connection import FURTHER_ENDPOINTS, KEYS, LIST_ENCODING, REGION, endpoints
from .encoding import AUTO, JSON, ZERO_BASED, form_fields

VERSIONS = {"kce2": "2023-01-01", "epc": "2015-11-01", "vpc": "2016-03-04", "iam": "2015-11-01", "tagv2": "2020-09-01"}
TRADE_VERSIONS = {"QueryInstances": "2025-08-28", "SetRenewal": "2020-08-31"}
SERVICES = {
    "DescribeClusters": "kce2",
    "DescribeNodes": "kce2",
    "AddEpcNodes": "kce2",
    "DeleteNode": "kce2",
    "DescribeEpcs": "epc",
    "CreateEpc": "epc",
    "StartEpc": "epc",
    "StopEpc": "epc",
    "ModifyEpc": "epc",
    "DeleteEpc": "epc",
    "DescribeEpcStocks": "epc",
    "DescribeImages": "epc",
    "DescribeGpuImageDriver": "epc",
    "DescribePrice": "epc",
    "ModifySecurityGroup": "epc",
    "DescribeXidDetails": "epc",
    "DescribeRoceEvent": "epc",
    "DescribeInspections": "epc",
    "DescribePhysicalMonitor": "epc",
    "CreateInspectHost": "epc",
    "DescribeInspectHostResults": "epc",
    "QueryInstances": "trade",
    "SetRenewal": "trade",
    "DescribeSubnets": "vpc",
    "GetAccountAllProjectList": "iam",
    "CreateTag": "tagv2",
    "ListTags": "tagv2",
    "DeleteTag": "tagv2",
}
ALWAYS_JSON = ("DescribeClusters", "CreateTag", "DeleteTag", "QueryInstances")
# Where reads outside kce2 put their answers: those that have pages, and those that have none.
EPC_LISTS = {"DescribeEpcs": "HostSet", "DescribeImages": "ImageSet", "DescribeGpuImageDriver": "GpuImagesDriverSet"}
HEALTH_LISTS = {
    "DescribeXidDetails": "XidDetailSet",
    "DescribeRoceEvent": "RoceEventResponseSet",
    "DescribeInspections": "InspectionSet",
    "DescribeInspectHostResults": "InspectResultSet",
}
ANSWERS = {
    "DescribeEpcStocks": "EpcStockSet",
    "DescribePrice": "PriceInfo",
    "DescribeSubnets": "SubnetSet",
    "GetAccountAllProjectList": "ListProjectResult.ProjectList",
}
KCE_PAGE, EPC_PAGE, IDS_A_CALL = 50, 200, 50
DEFAULT_PAGE = 10  # what kce2 reports as MaxResults when it was given none


class NoCredentials(Refused):
    def __init__(self) -> None:
        variables = "; ".join(", ".join(setting.env) for setting in KEYS[:2])
        super().__init__(
            f"No Kingsoft Cloud credentials were found. Tried: the options access_key and secret_key; {variables}."
        )


class NoEndpoint(Unusable):
    def __init__(self, service: str) -> None:
        super().__init__(f"an endpoint of your own is set, and {FURTHER_ENDPOINTS[service].name} is not")


def reason_of(failure: Failure) -> str:
    """Why something could not be read, with the right that is missing."""
    if isinstance(failure, Denied) and failure.action in SERVICES:
        return f"{SERVICES[failure.action]}:{failure.action} is denied"
    return str(failure).rstrip(".")


def _in_lower_case(block: Any) -> Document:
    return {key.lower(): value for key, value in as_document(block).items()}


def _entries_and_count(block: Any, key: str, count: str = "TotalCount") -> tuple[list[Document], int | None]:
    """A count of 0 with no list beside it is what a reply looks like that was never filled in."""
    entries, total = dig(block, key), as_int(dig(block, count))
    return as_documents(entries), None if entries is None and total == 0 else total


class KceApi(Client):
    def __init__(self, run: Run, options: Options) -> None:
        super().__init__(run, options)
        with loading("requests-aws4auth"):
            from .signing import Signer
        keys = static_keys(KEYS, options)
        if keys is None:
            raise NoCredentials
        run.hide(keys.access_key, keys.secret_key, keys.security_token)
        self.region, self.options = region_of(REGION, options), options
        self._signer = Signer(keys, self.region)
        run.account = Account("KCE", self.region, key_in_words(keys.access_key), PartWay(counts=("count",)))
        self.list_encoding: str = LIST_ENCODING.value(options) or AUTO
        self._reads_as = ZERO_BASED  # until that is settled: a form, as the vendor's SDKs send it
        self.project_ids: list[str] = options.get("project_ids", [])
        self.endpoints = endpoints(options)
        run.api = self

    def call(self, action: str, request: Document, encoding: str | None = None) -> Call:
        service, encoding = SERVICES[action], encoding or self.list_encoding
        if service not in self.endpoints:
            raise NoEndpoint(service)
        if encoding == AUTO and service == "kce2" and not action.startswith("Describe"):
            raise ValueError(f"{action} was built before the list encoding was settled")
        common = {"Action": action, "Version": TRADE_VERSIONS.get(action) or VERSIONS[service]}
        if action in ALWAYS_JSON or (service == "kce2" and encoding == JSON):
            return Call(action, self.endpoints[service], query=common, body=request)
        first_index = 0 if service == "kce2" and encoding == ZERO_BASED else 1
        return Call(
            action, self.endpoints[service], body=urlencode([*common.items(), *form_fields(request, first_index)])
        )

    def sign(self, call: Call) -> Wire:
        is_form = isinstance(call.body, str)
        headers = {
            "Host": urlsplit(call.endpoint).netloc,
            "Content-Type": "application/x-www-form-urlencoded" if is_form else "application/json",
            **self._signer.headers,
        }
        auth = self._signer.auth(SERVICES[call.action])
        url = f"{call.endpoint}/" + (f"?{urlencode(call.query)}" if call.query else "")
        return self.prepare("POST", url, headers, (call.body if is_form else json.dumps(call.body)).encode(), auth)

    def throttled(self, error: CloudError) -> bool:
        return error.status == 429 or error.code == "LimitExceeded"

    def has_envelope(self, call: Call, document: Any) -> bool:
        """A reply without its envelope must not pass for an empty list: the next step might be to buy."""
        if call.action in EPC_LISTS:
            known = {EPC_LISTS[call.action], "TotalCount", "RequestId"}
            return isinstance(document, dict) and bool(document.keys() & known)
        if call.action in HEALTH_LISTS:  # a reply that says nothing must not pass for "no alarms"
            return isinstance(dig(document, HEALTH_LISTS[call.action]), list) or dig(document, "TotalCount") == 0
        if call.action == "DescribePhysicalMonitor":
            return isinstance(document, dict)
        if call.action in ANSWERS:
            return dig(document, ANSWERS[call.action]) is not None
        return not call.action.startswith("Describe") or isinstance(dig(document, "Data"), dict)

    def _listing(self, action: str, request: Document, what: str, key: str, *identity: str) -> list[Document]:
        def page(_number: int, offset: int) -> tuple[list[Document], int | None]:
            data = dig(self._describe(action, request | {"Marker": offset, "MaxResults": KCE_PAGE}), "Data")
            return _entries_and_count(data, key)

        return every_page(self.run, what, page, *identity)

    def clusters(self) -> list[Document]:
        return self._listing("DescribeClusters", {}, "clusters", "ClusterSet", "ClusterId")

    def nodes(self, cluster_id: str, filters: Document | None = None) -> list[Document]:
        """The service may ignore `filters`. They hold lists, so the encoding must be settled before one is given."""
        request = {"ClusterId": cluster_id, **(filters or {})}
        return self._listing("DescribeNodes", request, "nodes", "InstanceSet", "KceNodeId", "InstanceId")

    def counts_nodes(self, cluster_id: str) -> bool:
        """Whether the listing states its count. It shares the read with `nodes`."""
        reply = self._describe("DescribeNodes", {"ClusterId": cluster_id, "Marker": 0, "MaxResults": KCE_PAGE})
        return _entries_and_count(dig(reply, "Data"), "InstanceSet")[1] is not None

    def read_if_taken(self, call: Call) -> Any:
        """None if kce2 did not take the request, which may be because of its encoding."""
        try:
            return self.read(call)
        except CloudError as error:
            if error.denied or self.throttled(error):
                raise
        except NoAnswer:
            pass
        return None

    def _describe(self, action: str, request: Document) -> Any:
        """If kce2 does not take a form, it is asked in JSON from then on."""
        if self.list_encoding != AUTO or action in ALWAYS_JSON:
            return self.read(self.call(action, request))
        first = self.call(action, request, self._reads_as)
        reply = self.read_if_taken(first)
        unread = dig(reply, "Data.MaxResults") == DEFAULT_PAGE and not dig(reply, "Data.InstanceSet")
        if reply and not unread:
            return reply
        try:
            reply = self.read(self.call(action, request, JSON))
        except (CloudError, NoAnswer):
            return self.read(first)  # the outcome of a moment ago, which is the one to report
        self._reads_as = JSON
        return reply

    def hosts(self, request: Document, projects: Sequence[str] = ()) -> list[Document]:
        """Machines outside the default project may show only when their project is named."""
        named = sorted({*self.project_ids, *projects} - {"", "0"})
        requests = [request, request | {"ProjectId": named}] if named else [request]
        found = [host for each in requests for host in self.epc_listing("DescribeEpcs", each, "machines", "HostId")]
        return list({text_at(host, "HostId"): host for host in found}.values())

    def epc_listing(self, action: str, request: Document, what: str, *identity: str) -> list[Document]:
        tokens = {0: ""}

        def page(_number: int, offset: int) -> tuple[list[Document], int | None]:
            token = {"NextToken": tokens[offset] or str(offset + 1)} if offset else {}
            reply = self.read(self.call(action, request | token | {"MaxResults": EPC_PAGE}))
            entries, total = _entries_and_count(reply, (EPC_LISTS | HEALTH_LISTS)[action])
            tokens[offset + len(entries)] = text_at(reply, "NextToken")
            return entries, total

        return every_page(self.run, what, page, *identity)

    def subscriptions(self, machines: Sequence[str]) -> list[Document]:
        """Those that run. The SDKs disagree on the case of the reply's outer names."""

        def page(number: int, _offset: int) -> tuple[list[Document], int | None]:
            request = {"instanceIds": list(machines), "page": number, "size": IDS_A_CALL}
            reply = _in_lower_case(self.read(self.call("QueryInstances", request)))
            return _entries_and_count(_in_lower_case(reply.get("data")), "retresponse", "total")

        return every_page(self.run, "subscriptions", page, "instanceId")

    def tag_values(self, key: str) -> list[str]:
        """Whether tagv2 matches the key whole is unknown, so the reply is filtered."""

        def page(number: int, _offset: int) -> tuple[list[Document], int | None]:
            reply = self.read(self.call("ListTags", {"Key": key, "Page": number, "PageSize": EPC_PAGE}))
            return _entries_and_count(reply, "Tags", "Total")

        tags = every_page(self.run, "tags", page, "Id")
        return sorted({text_at(tag, "Value") for tag in tags if text_at(tag, "Key") == key})
