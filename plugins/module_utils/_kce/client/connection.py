"""The options that say how to reach Kingsoft Cloud."""

from __future__ import annotations

import re

from ..._core.http.connection import REGION as REGION_ID
from ..._core.http.connection import TRANSPORT, Endpoint, Setting, checked_endpoint, key_settings
from ..._core.schema.containers import StrList
from ..._core.schema.fields import Field, Options
from ..._core.schema.scalars import Choice
from .encoding import AUTO, ENCODINGS

REGION = Setting("region", REGION_ID, "The region, such as V(cn-beijing-6).", env=("KSYUN_REGION", "KS_DEFAULT_REGION"))
KEYS = key_settings(
    ("KSYUN_ACCESS_KEY", "KSYUN_SECRET_ID", "KS_ACCESS_KEY_ID", "KSYUN_ACCESS_KEY_ID"),
    ("KSYUN_SECRET_KEY", "KS_SECRET_ACCESS_KEY", "KSYUN_SECRET_ACCESS_KEY"),
    ("KSYUN_SECURITY_TOKEN", "KS_SECURITY_TOKEN", "KS_SESSION_TOKEN", "KSYUN_SESSION_TOKEN"),
)
ENDPOINTS = {
    "kce2": Setting(
        "kce_endpoint",
        Endpoint(),
        "Where the kce2 API is, if not at C(kce2.api.ksyun.com).",
        env=("KSYUN_KCE_ENDPOINT",),
    ),
    "epc": Setting(
        "epc_endpoint", Endpoint(), "Where the epc API is, if not at C(epc.api.ksyun.com).", env=("KSYUN_EPC_ENDPOINT",)
    ),
}
FURTHER_ENDPOINTS = {
    service: Setting(
        f"{name}_endpoint",
        Endpoint(),
        f"Where the {service} API is, for {purpose}. When omitted, it follows from O(kce_endpoint) and O(epc_endpoint) "
        "if those are Kingsoft's own names, or are one address. Otherwise it is not called.",
        env=(variable,),
    )
    for service, name, variable, purpose in (
        ("vpc", "vpc", "KSYUN_VPC_ENDPOINT", "checking subnets"),
        ("iam", "iam", "KSYUN_IAM_ENDPOINT", "checking projects"),
        ("tagv2", "tag", "KSYUN_TAG_ENDPOINT", "notes of orders and releases"),
        ("trade", "trade", "KSYUN_TRADE_ENDPOINT", "the renewal of subscriptions"),
    )
}
LIST_ENCODING = Setting(
    "list_encoding",
    Choice((AUTO, *ENCODINGS)),
    "How lists are sent to kce2, on which the vendor's SDKs disagree. V(auto) when omitted, which finds out "
    "by reading, before the first write.",
    env=("KSYUN_LIST_ENCODING",),
)
PROJECTS = Field(
    "project_ids", StrList(), "Projects in which to look for machines, besides the default one and the cluster's."
)
CONNECTION = (REGION, *KEYS, *ENDPOINTS.values(), *FURTHER_ENDPOINTS.values(), LIST_ENCODING, PROJECTS, *TRANSPORT)


def endpoints(options: Options) -> dict[str, str]:
    """By service. One that could only be guessed is left out: whoever points a service elsewhere may want no other."""
    urls = {service: each.value(options) or f"https://{service}.api.ksyun.com" for service, each in ENDPOINTS.items()}
    for service, setting in FURTHER_ENDPOINTS.items():
        urls[service] = setting.value(options) or _following(service, urls["kce2"], urls["epc"])
    return {service: checked_endpoint(url, options) for service, url in urls.items() if url}


def _following(service: str, kce: str, epc: str) -> str | None:
    if kce == epc:  # one gateway for all, such as internal.api.ksyun.com
        return kce
    domain = r"((?:\.[a-z0-9-]+)?\.api\.ksyun\.com)"
    usual = re.fullmatch(rf"https://epc{domain}", epc)
    return f"https://{service}{usual[1]}" if usual and re.fullmatch(rf"https://kce2{domain}", kce) else None
