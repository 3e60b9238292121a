"""Changing the settings of the kubelet, containerd and the operating system. Nothing here calls the cloud."""

from __future__ import annotations

from collections.abc import Iterator

from ..._core.documents import Document, dig
from ..._core.engine.plan import Step
from ..._core.errors import Refused
from ..._core.schema.fields import Options, Values, encode_updates
from ..checks import BUSY, has_settings
from ..versions import numbers
from .rules import Effective, effective
from .settings.common import CONFIGURE
from .settings.node_config import NODE_CONFIG

_NAMES = [field.name for field in NODE_CONFIG]
_KUBELET = "kubelet_configuration"
_BURSTS = {"kube_api_burst": "kube_api_qps", "event_burst": "event_record_qps", "registry_burst": "registry_pull_qps"}
_SINCE = {
    f"{_KUBELET}.container_log_max_workers": (1, 30),
    f"{_KUBELET}.container_log_monitor_interval": (1, 30),
    f"{_KUBELET}.server_tls_bootstrap": (1, 30),
    "os_config.hugepage": (1, 28),
}
_FORBIDDEN_SYSCTLS = ("net.core.somaxconn", "vm.max_map_count")


def split(values: Options) -> tuple[Values, Values]:
    """The options that go through the call for node configuration, and the others."""
    own = {name: value for name, value in values.items() if name in _NAMES}
    return own, {name: value for name, value in values.items() if name not in own}


def configuration(values: Options, live: Document, options: Options, *, shows: bool = True) -> Step:
    """Each part is sent whole, as ACK replaces at least that of containerd.

    `options` give the rolling policy. `shows` is false if the pool reads the same before and after.
    """
    at_a_time = dig(options, "rolling_policy.max_parallelism") or 1  # ACK's own default is 10
    body = encode_updates(NODE_CONFIG, values, live)[CONFIGURE] | {"rolling_policy": {"max_parallelism": at_a_time}}
    applied = has_settings(NODE_CONFIG, values)
    summary = f"apply {', '.join(values)} and restart the kubelets, {at_a_time} at a time"
    return Step(CONFIGURE, summary, body, landed=(applied,) if shows else (BUSY,), after=(applied,))


def check_node_config(wanted: Options, live: Options) -> None:
    """Refuses what no kubelet starts with. What a pool has already is let be."""
    if problems := [each for each in _problems(effective(wanted, live)) if each not in _problems(effective({}, live))]:
        raise Refused(*problems)


def _problems(will_be: Effective) -> Iterator[str]:
    high, low = (will_be(f"{_KUBELET}.image_gc_{end}_threshold_percent") for end in ("high", "low"))
    if None not in (high, low) and low >= high:
        yield (
            f"{_KUBELET}.image_gc_low_threshold_percent: {low} is not allowed. "
            f"It must be below image_gc_high_threshold_percent, {high}."
        )
    periods = will_be(f"{_KUBELET}.eviction_soft_grace_period") or {}
    for signal in will_be(f"{_KUBELET}.eviction_soft") or {}:
        if signal not in periods:
            yield f"{_KUBELET}.eviction_soft: {signal} needs an entry in eviction_soft_grace_period."
    gates = will_be(f"{_KUBELET}.feature_gates") or {}
    if will_be(f"{_KUBELET}.server_tls_bootstrap") and not gates.get("RotateKubeletServerCertificate"):
        yield f"{_KUBELET}.server_tls_bootstrap needs RotateKubeletServerCertificate: true in feature_gates."


def node_config_doubts(wanted: Options, live: Options, cluster_version: str) -> list[str]:
    """Limits that only Alibaba's pages state, so they are warnings."""
    if not wanted.keys() & _NAMES:
        return []
    known = list(_doubts(effective({}, live), cluster_version))
    return [doubt for doubt in _doubts(effective(wanted, live), cluster_version) if doubt not in known]


def _doubts(will_be: Effective, cluster_version: str) -> Iterator[str]:
    for burst_name, rate_name in _BURSTS.items():
        burst, rate = will_be(f"{_KUBELET}.{burst_name}"), will_be(f"{_KUBELET}.{rate_name}")
        if None not in (burst, rate) and burst < rate:
            yield f"{_KUBELET}.{burst_name} is {burst}, and ACK is said to want at least {rate_name}, {rate}."
    if will_be(f"{_KUBELET}.eviction_soft_grace_period") and not will_be(f"{_KUBELET}.eviction_soft"):
        yield f"{_KUBELET}.eviction_soft_grace_period is said to need eviction_soft."
    for path, (major, minor) in _SINCE.items():
        if will_be(path) and cluster_version and numbers(cluster_version) < (major, minor):
            yield f"{path} is said to need Kubernetes {major}.{minor}."
    for name in _FORBIDDEN_SYSCTLS:
        if name in (will_be("os_config.sysctl") or {}):
            yield f"os_config.sysctl: ACK is said not to allow {name}."
