"""The stand-in for Kingsoft: from a form or JSON request to the function that answers it."""

from __future__ import annotations

import json
import re
import uuid
from typing import Any
from urllib.parse import parse_qsl

from ..shapes import misfits
from ..signatures import verify_sigv4
from ..world import Json, Rejected, Request
from . import account, subscriptions, tags
from .cloud import REGION, Kingsoft
from .machines import EPC_ACTIONS
from .settings import KceSettings

VERSIONS = {"kce2": "2023-01-01", "epc": "2015-11-01", "vpc": "2016-03-04", "iam": "2015-11-01", "tagv2": "2020-09-01"}
TRADE_VERSIONS = {"QueryInstances": "2025-08-28", "SetRenewal": "2020-08-31"}
ALWAYS_JSON = ("DescribeClusters", "CreateTag", "DeleteTag", "QueryInstances")
COMMON = ("Action", "Version", "Service", "Region", "SdkVersion", "Accesskey", "Language")


def _texts(names: str) -> Json:
    return dict.fromkeys(names.split(), "str")


_NODE_SET = {
    "Provider": "str",
    "Components": [_texts("Type")],
    "BasicSetting": {
        **_texts("AvailabilityZone InstanceType ImageID InstanceName SubnetID NodeNameMode Series SecurityGroupID"),
        **_texts("Raid NetworkInterfaceMode BondName GpuImageDriverId ChargeType"),
        "IsNew": "bool",
        "ReInstall": "bool",
        "Num": "int",
        "Unit": "int",
        "PurchaseTime": "int",
        "ExistedInstances": ["str"],
        "SystemDisk": _texts("Type Size"),
        "DataDisk": [_texts("FileSystem MountTarget Suffix")],
        "LoginSetting": _texts("Password SSHKeyId"),
    },
    "AdvancedSetting": {
        **_texts("PostUserScript PreUserScript"),
        "Container": {**_texts("Runtime Path"), "LogMaxSize": "int", "LogMaxFiles": "int"},
        "Labels": [_texts("Key Value")],
        "Taint": _texts("Key Value Effect"),
    },
}
_PAGE = {"Marker": "int", "MaxResults": "int"}
ACTIONS: dict[tuple[str, str], tuple[Any, Json]] = {
    ("kce2", "DescribeClusters"): (Kingsoft.describe_clusters, {"ClusterIds": ["str"], **_PAGE}),
    ("kce2", "DescribeNodes"): (
        Kingsoft.describe_nodes,
        {"ClusterId": "str", "KceNodeIds": ["str"], "InstanceIds": ["str"], **_PAGE},
    ),
    ("kce2", "AddEpcNodes"): (Kingsoft.add_epc_nodes, {"ClusterId": "str", "NodeInstanceSet": [_NODE_SET]}),
    ("kce2", "DeleteNode"): (
        Kingsoft.delete_node,
        {**_texts("ClusterId KceNodeIds"), "InstanceDelete": "bool", "InstanceIds": ["str"]},
    ),
    **{("epc", action): entry for action, entry in EPC_ACTIONS.items()},
    ("vpc", "DescribeSubnets"): (account.describe_subnets, {"SubnetId": ["str"], "MaxResults": "int"}),
    ("iam", "GetAccountAllProjectList"): (account.list_projects, {}),
    ("trade", "QueryInstances"): (
        subscriptions.query_instances,
        {"instanceIds": ["str"], "status": "int", "page": "int", "size": "int"},
    ),
    ("trade", "SetRenewal"): (
        subscriptions.set_renewal,
        {"InstanceIds": "str", "RenewStrategy": "int", "RenewDuration": "int"},
    ),
    ("tagv2", "CreateTag"): (tags.create_tag, _texts("Key Value")),
    ("tagv2", "DeleteTag"): (tags.delete_tag, {"Tags": [_texts("Key Value")]}),
    ("tagv2", "ListTags"): (tags.list_tags, {**_texts("Key Value"), "Page": "int", "PageSize": "int"}),
}


def _is_json(request: Request) -> bool:
    return "json" in request.headers.get("content-type", "")


def read(request: Request) -> None:
    try:
        fields = (
            json.loads(request.raw)
            if _is_json(request)
            else dict(parse_qsl(request.raw.decode(), keep_blank_values=True))
        )
    except ValueError:
        fields = {}
    request.body = fields if isinstance(fields, dict) else {}
    request.action = request.query.get("Action") or str(request.body.get("Action", ""))


def _typed(node: Any, shape: Any, first_index: int | None) -> Any:
    """A list is read from `first_index` up to the first gap. Entries outside that are ignored without a word."""
    if isinstance(node, dict) and isinstance(shape, dict):
        return {key: _typed(value, shape.get(key), first_index) for key, value in node.items()}
    if isinstance(node, dict) and isinstance(shape, list) and all(key.isdigit() for key in node):
        items: list[Any] = []
        while first_index is not None and str(first_index + len(items)) in node:
            items.append(_typed(node[str(first_index + len(items))], shape[0], first_index))
        return items
    if shape == "int" and isinstance(node, str) and node.isdigit():
        return int(node)
    return {"true": True, "false": False}.get(node.lower(), node) if shape == "bool" and isinstance(node, str) else node


def _nested(fields: Json) -> Json:
    tree: Json = {}
    for name, value in fields.items():
        *parents, last = name.split(".")
        branch = tree
        for parent in parents:
            branch = branch.setdefault(parent, {})
            if not isinstance(branch, dict):
                raise Rejected(400, "InvalidQueryParameter", f"{name} contradicts another field.")
        branch[last] = value
    return tree


def _first_indices(fields: Json) -> set[int]:
    """The lowest index of each list in a form."""
    lowest: dict[str, int] = {}
    for name in fields:
        for found in re.finditer(r"\.(\d+)(?=\.|$)", name):
            path, index = name[: found.start()], int(found[1])
            lowest[path] = min(index, lowest.get(path, index))
    return set(lowest.values())


def _service(request: Request) -> str:
    """One address serves all services, as internal.api.ksyun.com does. The signature's scope tells them apart."""
    scope = re.search(r"/(\w+)/aws4_request", request.headers.get("authorization", ""))
    return scope[1] if scope else ""


def _decoded(request: Request, service: str, shape: Json, settings: KceSettings) -> Json:
    fields = {key: value for key, value in request.body.items() if key not in COMMON}
    wrong_type = Rejected(400, "InvalidQueryParameter", f"{request.action} does not take this content type.")
    wants_json = request.action in ALWAYS_JSON or (service == "kce2" and settings.list_encoding == "json")
    if _is_json(request):
        if not wants_json:
            raise wrong_type
        # trade's names are declared with a small letter, and the Python SDK sends them with a capital.
        return {key[:1].lower() + key[1:]: value for key, value in fields.items()} if service == "trade" else fields
    if request.action in ALWAYS_JSON:
        raise wrong_type
    if service != "kce2":
        # Kingsoft's own SDKs count these lists from 0 and from 1.
        first_index: int | None = 0 if 0 in _first_indices(fields) else 1
    else:
        first_index = {"zero_based": 0, "one_based": 1}.get(settings.list_encoding)
        strict = settings.other_encodings == "rejected"
        if wants_json and strict:
            raise wrong_type
        if strict and _first_indices(fields) - {first_index}:
            raise Rejected(400, "InvalidQueryParameter", f"Lists must be numbered from {first_index}.")
    typed: Json = _typed(_nested(fields), shape, first_index)
    return typed


def answer(cloud: Kingsoft, request: Request) -> Json:
    world, service = cloud.world, _service(request)
    verify_sigv4(world, cloud.account, request, REGION, service)
    if world.suffers("throttle"):
        raise Rejected(409, "LimitExceeded", "The request was denied by flow control.")
    if world.suffers("denied"):
        raise Rejected(403, "AccessDenied", f"The policy does not allow {service}:{request.action}.")
    version = request.query.get("Version") or request.body.get("Version")
    current = TRADE_VERSIONS.get(request.action) or VERSIONS.get(service)
    if (service, request.action) not in ACTIONS or version != current or request.method != "POST":
        raise Rejected(404, "NoSuchEntity", f"The sandbox has no {request.action} in {service} {version}.")
    handler, shape = ACTIONS[service, request.action]
    fields = _decoded(request, service, shape, world.settings)
    if problems := list(misfits(fields, shape, "request")):
        raise Rejected(400, "InvalidParameterValue", "; ".join(problems))
    reply: Json = handler(cloud, fields)
    return reply


def error_body(error: Rejected) -> Json:
    return {"RequestId": str(uuid.uuid4()), "Error": {"Type": "Sender", "Code": error.code, "Message": str(error)}}
