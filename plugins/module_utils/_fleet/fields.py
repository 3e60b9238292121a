"""The options of the module `fleet`."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from .._ack.upgrade.tasks import PRECHECK_ONLY
from .._ack.versions import KUBERNETES, Version, numbers
from .._core.documents import Document
from .._core.engine.review.options import PLAN_FIELDS
from .._core.errors import Refused
from .._core.schema.containers import Blocks
from .._core.schema.fields import Field, Guard, Kind, by_name
from .._core.schema.scalars import BOOL, TEXT, Choice, Int, Path, Text, invalid
from .._nodes.fields import HEALTH_URLS, SOAK
from .member import ROLES
from .upgrade import HOSTS_OWN

MOST_CLUSTERS = 5000


class _Mapping(Kind):
    """Handed on as it is, to be checked by the task that it is for."""

    ansible_type = "dict"

    def parse(self, value: Any, where: str) -> Document:
        if not isinstance(value, dict):
            raise invalid(where, "the value", "a dictionary")
        return value


class _PlansOrFolder(Guard):
    ansible_type = "raw"

    def parse(self, value: Any, where: str) -> Document | str:
        if isinstance(value, (dict, str)) and value and str(value).strip():
            return value
        raise Refused(f"{where} is empty, or holds no plans. It must be a folder, or the returned value plans.")


class _Version(Guard, Version):
    """Taken for omitted, an empty one would apply the clusters' declarations in place of an upgrade."""

    def parse(self, value: Any, where: str) -> str:
        version = super().parse(value, where)
        if numbers(version) < (1, 10):  # every cluster would be past it
            raise Refused(f"{where}: there is no version {version}. Without quotes, YAML reads 1.30 as 1.3.")
        return version


_GUARDS = by_name(PLAN_FIELDS)
CLUSTER_FIELDS = (
    Field("host", TEXT, "What it is called in the report.", required=True),
    Field("role", Choice(ROLES), "The role whose task is run for it.", required=True),
    Field(
        "options",
        _Mapping(),
        "The options of that task, which is ack_stack or kce_epc_node_set.",
        private=True,
    ),
    Field(
        "problem",
        Text("(?s).+", "text"),
        "Why its options could not be worked out. It is then reported as not checked.",
    ),
    Field("wave", Int(-(10**6), 10**6), "When it is changed. The lowest goes first, and those without one go last."),
    replace(HEALTH_URLS, doc="In an upgrade, URLs that must answer a GET with HTTP 2xx before it and after it."),
    Field("upgrade", _Mapping(), f"In an upgrade, these options of ack_cluster_upgrade: {', '.join(HOSTS_OWN)}."),
)
FLEET_FIELDS = (
    Field(
        "clusters",
        Blocks(CLUSTER_FIELDS, MOST_CLUSTERS),
        "The clusters, in order. When omitted, the play's hosts that are in C(ack_clusters) or C(epc_clusters).",
    ),
    Field(
        "report",
        Path(),
        "A folder that gets C(report.md) and C(report.json), in check mode too. "
        "Only then are costs, versions, add-ons and the rest of an Alibaba account looked up.",
    ),
    replace(
        _GUARDS["plan_out"],
        doc="A folder that gets each cluster's plan as C(HOST.json). The task then changes nothing, as in check mode, "
        "unless O(approved_plan) is given too.",
    ),
    Field(
        "approved_plan",
        _PlansOrFolder(),
        "Such a folder, or the returned value C(plans). Each cluster is held to its own plan, and refused without one.",
        private=True,
    ),
    _GUARDS["plan_valid_for"],
    replace(_GUARDS["limits"], doc="The most that the task may do, for all clusters together."),
    Field("serial", Int(1, 100), "How many clusters are changed at a time.", default=1),
    Field("calls_in_flight", Int(1, 200), "The most calls that a preview makes at once for one account.", default=50),
    Field(
        "upgrade_version",
        _Version(KUBERNETES.pattern, KUBERNETES.allowed),
        "A version of Kubernetes, in quotes. The task then upgrades the ACK clusters to it, and applies nothing else.",
    ),
    replace(SOAK, doc="In an upgrade, seconds for which the finished waves must stay healthy. V(0) when omitted."),
    replace(PRECHECK_ONLY, doc="In an upgrade, whether to only show what would block it. V(false) when omitted."),
    Field(
        "whole_inventory",
        BOOL,
        "Whether these are all of your clusters, so that any other is undeclared. When omitted it is V(true), unless "
        "the play leaves out a host of C(ack_clusters), or runs in an AWX workflow, as a job slice does.",
    ),
)
