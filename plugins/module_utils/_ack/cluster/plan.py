"""What to do to one cluster. Nothing here calls the cloud."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..._core.engine.draft import Draft
from ..._core.engine.plan import Plan, Step, Target
from ..._core.errors import Problems, Refused
from ..._core.schema.nesting import refuse_repeats
from ..._core.words import listed
from ..addon.model import ordered_name
from ..checks import has_settings, in_state
from ..pool.markers import UPGRADING_KUBELET, marker
from ..pool.model import Pool
from ..versions import impossible, matches, minor, numbers
from .changes_plan import change_steps
from .created_with_plan import refuse_changes
from .creation_plan import add_creation
from .facts import UPGRADE
from .fields import CLUSTER_FIELD, CLUSTER_FIELDS
from .kinds import overlap
from .model import Cluster
from .rules_plan import check_changes, effective, lists_public_endpoint

if TYPE_CHECKING:
    from ..options import ClusterOptions

MOST_SKEW = 3  # minor versions that a kubelet may be behind the API server
RECREATE = "Declare a second cluster under another name, or omit the option."
# The first is the default that ACK's SDK names. A VPC that ACK creates is 192.168.0.0/16.
SERVICE_NETWORKS = (*(f"172.{second}.0.0/20" for second in range(19, 32)), "10.255.240.0/20", "192.168.240.0/20")


def normalize(given: ClusterOptions) -> ClusterOptions:
    """Checks what needs no cloud, and fills in what follows from other options."""
    wanted = given.copy()
    if "name" not in wanted and "id" not in wanted:
        raise Refused("one of the following is required for a cluster: name, id")
    if single := wanted.pop("vswitch_id", None):
        wanted["vswitch_ids"] = list(dict.fromkeys([*wanted.get("vswitch_ids", []), single]))
    if "cluster_profile" in wanted:
        kind = "serverless" if wanted["cluster_profile"] == "Serverless" else "managed"
        if wanted.setdefault("type", kind) != kind:
            raise Refused(f"type: {wanted['type']} and cluster_profile disagree. Give one of them.")
    if "encryption_provider_key" in wanted:
        wanted.setdefault("disable_encryption", False)
    public = lists_public_endpoint(wanted)
    if public is not None and wanted.get("endpoint_public_access", public) != public:
        raise Refused("endpoint_public_access and load_balancers_config disagree on a public endpoint. Give one.")
    refuse_repeats("addons", (ordered_name(addon["name"]) for addon in wanted.get("addons", [])))
    pods, services = wanted.get("pod_cidr"), wanted.get("service_cidr")
    if pods and services and overlap(pods, services):
        raise Refused(f"pod_cidr: {pods!r} is not allowed. It must not overlap service_cidr, {services}.")
    return wanted


def target_of(wanted: ClusterOptions, cluster: Cluster | None) -> Target:
    return cluster.target if cluster else Target("cluster", wanted.get("name") or wanted["id"])


def free_service_network(taken: Sequence[str]) -> str:
    for network in SERVICE_NETWORKS:
        if not any(overlap(network, other) for other in taken):
            return network
    raise Refused("missing required arguments: service_cidr. Each network that could be chosen for it is taken.")


def plan_creation(wanted: ClusterOptions, region: str) -> Plan:
    """`wanted` has its service network and its whole version by now."""
    draft = Draft(target_of(wanted, None))
    if "id" in wanted:
        raise Refused(f"id: {wanted['id']!r} is no cluster in this region. To create one, give name alone.")
    try:
        add_creation(draft, wanted, region)
    except Refused as refusal:
        raise Refused(f"{draft.target} does not exist in this region: {refusal}") from None
    return draft.freeze(wanted)


def plan_update(
    wanted: ClusterOptions, cluster: Cluster, region: str, upgrades: Sequence[str] = (), pools: Sequence[Pool] = ()
) -> Plan:
    """`upgrades` are the versions on offer. They and its `pools` matter only for a change of version."""
    draft = Draft(target_of(wanted, cluster))
    values = effective(draft, wanted, cluster.settings)
    refuse_changes(draft, values, cluster, RECREATE)
    first = cluster.settings["pod_vswitch_ids"]
    if first and "pod_vswitch_ids" in values and set(values["pod_vswitch_ids"]) != set(first):
        raise Refused(
            f"{draft.target}: pod_vswitch_ids is sent only at creation, and was {listed(first)}. Keep that value, or "
            "omit the option. To give pods more vSwitches, change the settings of the add-on terway-eniip."
        )
    differences = draft.differences(cluster.fields, values, cluster.settings, RECREATE)
    try:
        check_changes(draft, values, cluster.settings, {each.option for each in differences})
    except Refused as refusal:
        raise Refused(f"{draft.target}: {refusal}") from None
    in_place = [each for each in differences if each.option != "kubernetes_version"]
    draft.include(in_place)
    draft.steps += change_steps(values, in_place, cluster, region)
    if in_place != differences:
        _plan_version(draft, wanted, cluster, upgrades, pools)
    return draft.freeze(wanted)


def _plan_version(
    draft: Draft, wanted: ClusterOptions, cluster: Cluster, upgrades: Sequence[str], pools: Sequence[Pool]
) -> None:
    live, version = cluster.version, wanted["kubernetes_version"]
    lower, possible = numbers(version) < numbers(live), [each for each in upgrades if matches(version, each)]
    if not live:
        draft.unverified.append("kubernetes_version")
    elif lower and (cluster.upgrades_itself or minor(version) == minor(live)):
        draft.notes.append(f"kubernetes_version is {live}, newer than the declared {version}. It is never downgraded.")
    elif not possible:
        advice = "Role cncloud.k8s.ack_upgrade takes several steps."
        if lower:
            advice = f'If it has been upgraded, declare kubernetes_version: "{minor(live)}".'
        raise Refused(f"{impossible(str(draft.target), live, version, upgrades)} {advice}")
    elif not wanted["allow_upgrade"]:
        raise Refused(
            f"{draft.target}: kubernetes_version is {live}, wanted {version}. An upgrade cannot be undone: "
            "set allow_upgrade: true to go on."
        )
    else:
        _refuse_skew(draft.target, version, pools)
        add_upgrade(draft, live, max(possible, key=numbers))
        if not cluster.serverless:
            draft.notes.append("only the control plane is upgraded. Upgrade its pools with ack_node_pool_upgrade.")


def _refuse_skew(target: Target, version: str, pools: Sequence[Pool]) -> None:
    problems = Problems()
    remedy = "Upgrade it first with ack_node_pool_upgrade, or use role cncloud.k8s.ack_upgrade."
    for pool in (each for each in pools if each.node_count or each.autoscaled):
        kubelet = numbers(pool.version)
        if marker(pool, UPGRADING_KUBELET):
            problems.add(f"{target}: only some nodes of {pool.target} are upgraded, and the others lag. {remedy}")
        elif len(kubelet) > 1 and numbers(version)[1] - kubelet[1] > MOST_SKEW:
            problems.add(
                f"{target}: {pool.target} runs {pool.version}, and nodes may be at most {MOST_SKEW} minor versions "
                f"behind a control plane of {minor(version)}. {remedy}"
            )
    problems.refuse()


def add_upgrade(draft: Draft, live: str, version: str) -> None:
    field = CLUSTER_FIELD["kubernetes_version"]
    start, reached = (has_settings(CLUSTER_FIELDS, {field.name: each}) for each in (live, version))
    body = {"next_version": version, "master_only": True}
    draft.update(field.name, live, version, field.effect)
    draft.steps += [
        Step("RunClusterCheck", "run ACK's precheck", {"type": "ClusterUpgrade"}, before=(start,), writes=False),
        Step(
            UPGRADE,
            f"upgrade the control plane to {version}",
            body,
            landed=(in_state("upgrading"), reached),
            after=(reached,),
        ),
    ]
