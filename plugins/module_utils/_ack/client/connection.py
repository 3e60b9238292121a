"""The options that say how to reach Alibaba Cloud."""

from __future__ import annotations

import re

from ..._core.http.connection import REGION as REGION_ID
from ..._core.http.connection import TRANSPORT, Endpoint, Setting, checked_endpoint, key_settings
from ..._core.schema.fields import Options
from ..._core.schema.scalars import TEXT

REGION = Setting(
    "region",
    REGION_ID,
    "The region, such as V(cn-hangzhou). When omitted, the C(region_id) of the profile in use.",
    env=("ALIBABA_CLOUD_REGION", "ALICLOUD_REGION"),
)
KEYS = key_settings(
    ("ALIBABA_CLOUD_ACCESS_KEY_ID", "ALICLOUD_ACCESS_KEY", "ALICLOUD_ACCESS_KEY_ID"),
    (
        "ALIBABA_CLOUD_ACCESS_KEY_SECRET",
        "ALICLOUD_SECRET_KEY",
        "ALICLOUD_ACCESS_KEY_SECRET",
        "ALICLOUD_SECRET_ACCESS_KEY",
    ),
    ("ALIBABA_CLOUD_SECURITY_TOKEN", "ALICLOUD_SECURITY_TOKEN"),
)
ENDPOINT = Setting(
    "endpoint",
    Endpoint(),
    "Where the API is, if not at C(cs.REGION.aliyuncs.com). Inside a VPC it is C(cs-vpc.REGION.aliyuncs.com), "
    "and a few special regions use C(cs.aliyuncs.com).",
    env=("ALIBABA_CLOUD_CS_ENDPOINT", "ALICLOUD_CS_ENDPOINT"),
)
PROFILE = Setting(
    "profile",
    TEXT,
    "A profile of the Alibaba Cloud CLI or of C(~/.alibabacloud/credentials.ini).",
    env=("ALIBABA_CLOUD_PROFILE", "ALICLOUD_PROFILE"),
)
ROLE_ARN = Setting(
    "role_arn",
    TEXT,
    "A RAM role to assume, with the other credentials or with an OIDC token.",
    env=("ALIBABA_CLOUD_ROLE_ARN", "ALICLOUD_ASSUME_ROLE_ARN"),
)
ECS_ROLE = Setting(
    "ecs_role_name",
    TEXT,
    "The RAM role of the ECS instance that runs the task. Instance metadata is asked only when a role is named.",
    env=("ALIBABA_CLOUD_ECS_METADATA", "ALICLOUD_ECS_ROLE_NAME"),
)
STS_ENDPOINT = Setting(
    "sts_endpoint",
    Endpoint(),
    "Where O(role_arn) is assumed and a new cluster's account is asked for, if not at C(sts.aliyuncs.com). "
    "Inside a VPC it is C(sts-vpc.REGION.aliyuncs.com).",
    env=("ALIBABA_CLOUD_STS_ENDPOINT",),
)
LOOKUP_ENDPOINTS = {"sts": STS_ENDPOINT} | {
    product: Setting(
        f"{product}_endpoint",
        Endpoint(),
        f"Where {product.upper()} is asked about {subjects}, if not at Alibaba's usual address. "
        "If you set another endpoint to an address of your own and omit this one, it is not asked.",
        env=(f"ALIBABA_CLOUD_{product.upper()}_ENDPOINT",),
    )
    for product, subjects in (
        ("ecs", "stock, prices, key pairs, security groups and machines"),
        ("vpc", "networks"),
        ("ram", "the account's users and roles"),
        ("slb", "the classic load balancers that clusters left"),
        ("nlb", "the network load balancers that clusters left"),
        ("alb", "the application load balancers that clusters left"),
        ("ess", "which machines a pool bought"),
    )
}
_ENDPOINTS = (ENDPOINT, *LOOKUP_ENDPOINTS.values())
CONNECTION = (REGION, *KEYS, PROFILE, ROLE_ARN, ECS_ROLE, *_ENDPOINTS, *TRANSPORT)
# The hosts that do not follow the pattern, as the vendor's SDKs have them.
_CENTRAL_REGIONS = ("cn-hangzhou", "cn-shanghai-finance-1", "cn-shenzhen-finance-1")
_CENTRAL_HOSTS = {
    "ecs": "ecs-cn-hangzhou.aliyuncs.com",
    "vpc": "vpc.aliyuncs.com",
    "ess": "ess.aliyuncs.com",
    "slb": "slb.aliyuncs.com",
    "sts": "sts.aliyuncs.com",
    "ram": "ram.aliyuncs.com",
}
_OLDER_REGIONS = (
    *_CENTRAL_REGIONS,
    *("cn-qingdao", "cn-beijing", "cn-shanghai", "cn-shenzhen", "cn-hongkong", "cn-north-2-gov-1"),
    *("ap-southeast-1", "us-east-1", "us-west-1"),
)
_CENTRAL_IN = {"ecs": _CENTRAL_REGIONS, "vpc": _CENTRAL_REGIONS, "ess": _OLDER_REGIONS, "slb": _OLDER_REGIONS}


def is_usual(url: str, region: str) -> bool:
    regional = re.fullmatch(rf"https://(cs|sts|ecs|vpc|ess|[sna]lb)(-vpc)?\.{region}\.aliyuncs\.com", url)
    return bool(regional) or url.removeprefix("https://") in _CENTRAL_HOSTS.values()


def lookup_endpoint(product: str, options: Options, region: str) -> str | None:
    """None if it could only be guessed: whoever points one service elsewhere may not want the others reached."""
    if given := LOOKUP_ENDPOINTS[product].value(options):
        return checked_endpoint(given, options)
    others = [url for setting in _ENDPOINTS if (url := setting.value(options))]
    if not all(is_usual(url, region) for url in others):
        return None
    if any("-vpc." in url for url in others):
        return None if product == "ram" else f"https://{product}-vpc.{region}.aliyuncs.com"
    if product in ("sts", "ram") or region in _CENTRAL_IN.get(product, ()):
        return f"https://{_CENTRAL_HOSTS[product]}"
    return f"https://{product}.{region}.aliyuncs.com"
