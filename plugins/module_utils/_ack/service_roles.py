"""The RAM roles through which ACK acts in an account, and how an account grants them."""

from __future__ import annotations

from collections.abc import Sequence

from .._core.documents import as_documents, as_flag, dig, text_at
from .client.lookups import Lookups

BASIC = ("AliyunCSDefaultRole", "AliyunCSManagedKubernetesRole")
FOR_AUTOSCALING, FOR_POOLS = "AliyunCSManagedAutoScalerRole", "AliyunOOSLifecycleHook4CSRole"
# As Alibaba's templates and Terraform provider grant them. The smallest set that works is not documented.
SERVICE_ROLES = {
    BASIC[0]: "any cluster",
    BASIC[1]: "any managed cluster",
    "AliyunCSManagedNetworkRole": "the network add-on",
    "AliyunCSManagedCsiRole": "storage",
    "AliyunCSManagedCsiPluginRole": "storage",
    "AliyunCSManagedCsiProvisionerRole": "storage",
    "AliyunCSManagedLogRole": "the log add-on",
    "AliyunCSManagedCmsRole": "metrics",
    "AliyunCSManagedArmsRole": "Prometheus",
    "AliyunCSKubernetesAuditRole": "the audit log",
    "AliyunCSManagedVKRole": "serverless pods",
    FOR_AUTOSCALING: "autoscaling",
    "AliyunCSManagedNlcRole": "pools with management",
    "AliyunCSManagedSecurityRole": "encrypted secrets",
    FOR_POOLS: "pools with desired_size",
}
_USUALLY = "open https://cs.console.aliyun.com, and accept the authorization that it offers"
_HOW = {
    FOR_AUTOSCALING: "activate Auto Scaling, and accept the authorization when ACK's console turns node scaling on",
    FOR_POOLS: f"create {FOR_POOLS} in RAM, trusting oos.aliyuncs.com, with the system policy {FOR_POOLS}Policy",
}


def granted(lookups: Lookups) -> dict[str, bool]:
    """Of the roles that ACK answers for. The services leave out false, so one that is only named is missing."""
    answers = as_documents(dig(lookups.service_roles(list(SERVICE_ROLES)), "roles"))
    found = {text_at(each, "name"): bool(as_flag(each.get("granted"))) for each in answers}
    return {name: found[name] for name in SERVICE_ROLES if name in found}


def how_to_grant(missing: Sequence[str]) -> str:
    names = ", ".join(f"{name} (for {SERVICE_ROLES[name]})" for name in missing)
    ways = dict.fromkeys(_HOW.get(name, _USUALLY) for name in missing)
    return f"Not granted: {names}. Once, with the policy AdministratorAccess: {'; '.join(ways)}."
