"""The stand-in for ACK: clusters and their tags. Each function that takes a request is named after its API action."""

from __future__ import annotations

import base64
import ipaddress
import json
import re
import secrets
import time
from functools import partial

from ..world import Json, Rejected, Request
from .balancers import delete_balancers
from .cluster_record import described, listed, new_cluster
from .control_plane import PRO, change, modified
from .kubernetes import issue_token
from .nodes import take_out
from .state import Ack, Cluster, invalid, page_of


def describe_cluster_detail(ack: Ack, _request: Request, cluster_id: str) -> Json:
    return described(ack, ack.cluster(cluster_id))


def describe_clusters_for_region(ack: Ack, request: Request, region: str) -> Json:
    return _listing(ack, request.query | {"region_id": region})


def describe_clusters_v1(ack: Ack, request: Request) -> Json:
    """The region is a filter here [sdk]."""
    return _listing(ack, request.query)


def _listing(ack: Ack, query: dict[str, str]) -> Json:
    """The filter `name` is fuzzy [sdk]."""
    filters = ("cluster_id", "cluster_spec", "cluster_type", "profile", "region_id")
    exact = {key: query[key] for key in filters if key in query}
    found = [
        listed(ack, cluster)
        for cluster in reversed(ack.clusters.values())
        if exact.items() <= cluster.record.items() and query.get("name", "") in cluster.record["name"]
    ]
    clusters, page = page_of(found, query.get("page_number"), query.get("page_size"), 100)
    return {"clusters": clusters, "page_info": page}


def _check_name(ack: Ack, name: str, code: str) -> None:
    """Names are unique in an account [terraform] [recorded]."""
    if not re.fullmatch(r"\w[\w-]{0,62}", name):
        raise invalid("Name", "A name has 1 to 63 letters, digits or hyphens.")
    if name in ack.promised_clusters or any(cluster.record["name"] == name for cluster in ack.clusters.values()):
        raise Rejected(400, code, f"The cluster name {name} already exists.")


def _check_tags(tags: list[Json]) -> None:
    if len(tags) > 20 or any(tag.get("key", "aliyun").startswith(("aliyun", "acs:")) for tag in tags):  # [sdk]
        raise invalid("Tags", "At most 20 tags, and no key that starts with aliyun or acs:.")


def _network_errors(body: Json) -> list[tuple[str, str]]:
    """The codes and words for an empty network are [recorded], in a reply that gave three reasons at once."""
    addons = {addon.get("name") for addon in body.get("addons", []) if not addon.get("disabled")}
    pods, services = body.get("container_cidr"), body.get("service_cidr")
    lacks_pods = "flannel" in addons and not pods
    errors = []
    if lacks_pods or not services:
        errors.append(("EmptyCIDR", "pod or service cidr is empty"))
    if "flannel" in addons and body.get("pod_vswitch_ids"):
        errors.append(("InvalidPodVswitchIds", "PodCidr conflict with PodVswitch"))
    if lacks_pods:
        errors.append(("InvalidCIDR", "Invalid pod CIDR: invalid CIDR address: "))
    if pods and services and ipaddress.ip_network(pods).overlaps(ipaddress.ip_network(services)):  # [sdk]
        errors.append(("Sandbox.CIDROverlap", "The networks of pods and Services overlap."))
    if body.get("ip_stack") == "dual" and "flannel" in addons:  # [terraform]
        errors.append(("InvalidParameter.IpStack", "Two IP versions need terway."))
    disabled = {addon.get("name") for addon in body.get("addons", []) if addon.get("disabled")}
    # A Pro cluster may do without, if it disables flannel under this name [docs].
    least = 0 if "kube-flannel-ds" in disabled and body.get("cluster_spec") in PRO else 1
    if body.get("profile") != "Serverless" and not least <= len(addons & {"flannel", "terway-eniip"}) <= 1:  # [sdk]
        errors.append(("InvalidParameter.Addons", "A managed cluster needs either flannel or terway-eniip."))
    return errors


def _check_network(body: Json) -> None:
    """Any VPC, vSwitch and security group is taken to exist."""
    if bool(body.get("vpcid")) != bool(body.get("vswitch_ids")) or (body.get("zone_ids") and body.get("vswitch_ids")):
        raise invalid("Vpc", "vpcid and vswitch_ids go together, and without zone_ids.")  # [sdk] [terraform]
    if body.get("security_group_id") and body.get("is_enterprise_security_group"):  # [sdk]
        raise invalid("SecurityGroupId", "It excludes is_enterprise_security_group.")
    if errors := _network_errors(body):
        raise Rejected(400, *errors[0], data=[{"code": code, "message": message} for code, message in errors])


def _check_documented_limits(ack: Ack, body: Json) -> None:
    if body.get("profile") != "Serverless" and len(body.get("vswitch_ids", [])) > 5:  # [terraform]
        raise invalid("VswitchIds", "A managed cluster takes 5 vSwitches.")
    if body.get("auto_mode", {}).get("enable") and not body.get("cluster_spec", "").startswith("ack.pro"):
        raise invalid("AutoMode", "Auto mode needs a Pro edition.")  # [terraform]
    services = ipaddress.ip_network(body["service_cidr"])
    if not (services.is_private and 16 <= services.prefixlen <= 24):  # [sdk]
        raise invalid("ServiceCIDR", "It must be a private network, from /16 to /24.")
    for other in (each.record for each in ack.clusters.values() if each.record["vpc_id"] == body.get("vpcid")):
        taken = [ipaddress.ip_network(other[key]) for key in ("service_cidr", "container_cidr") if other[key]]
        if any(map(services.overlaps, taken)):  # [sdk]
            raise invalid("ServiceCIDR", f"It overlaps a network of {other['cluster_id']}, in the same VPC.")


def create_cluster(ack: Ack, request: Request) -> Json:
    """What a repeated client_token does is unknown, so it does nothing."""
    body = request.body
    if body.get("cluster_type") != "ManagedKubernetes" or not body.get("region_id") or body.get("nodepools"):
        raise invalid(
            "ClusterType", "The sandbox makes ManagedKubernetes clusters, given region_id and no inline pools."
        )
    ack.require_role("AliyunCSManagedKubernetesRole", "ErrManagedKuberneteRoleNotAttach")
    _check_name(ack, body.get("name", ""), "ClusterNameAlreadyExist")
    _check_tags(body.get("tags", []))
    _check_network(body)
    if ack.world.settings.documented_limits:
        _check_documented_limits(ack, body)
    cluster = new_cluster(ack, body)
    cluster.admits_nodes = "security_group_id" in body or ack.world.settings.made_group_admits_nodes
    if not ack.world.suffers("dropped"):
        ack.promised_clusters.add(body["name"])

    def begin() -> None:
        ack.promised_clusters.discard(body["name"])
        ack.clusters[cluster.id] = cluster

    record = cluster.record
    return {"cluster_id": cluster.id} | ack.start(
        cluster, "cluster_create", begin, lambda: record.update(state="running"), lambda: record.update(state="failed")
    )


def transition(ack: Ack, cluster: Cluster, task_type: str, state: str, changes: Json) -> Json:
    return change(ack, cluster, task_type, state, lambda: cluster.record.update(changes))


def modify_cluster(ack: Ack, request: Request, cluster_id: str) -> Json:
    cluster, body = ack.writable(cluster_id, "failed", "delete_failed"), request.body
    changes = modified(ack, cluster, body)
    if body.get("cluster_name", cluster.record["name"]) != cluster.record["name"]:
        _check_name(ack, body["cluster_name"], "ErrorClusterNameAlreadyExist")
        changes["name"] = body["cluster_name"]
    return transition(ack, cluster, "cluster_modify", "updating", changes)


def delete_cluster(ack: Ack, request: Request, cluster_id: str) -> Json:
    cluster = ack.writable(cluster_id, "failed", "delete_failed", "inactive", "unavailable")
    if cluster.record["deletion_protection"]:
        raise Rejected(400, "Sandbox.DeletionProtected", "The cluster is protected from deletion.")
    if any(
        option.keys() != {"resource_type", "delete_mode"}
        for option in json.loads(request.query.get("delete_options", "[]"))
    ):
        raise invalid("DeleteOptions", "Each has resource_type and delete_mode.")

    release = not ack.world.suffers("not_released")
    keeps_all = request.query.get("retain_all_resources", "").lower() == "true"
    kept = json.loads(request.query.get("retain_resources", "[]"))

    def succeed() -> None:
        """Its nodes are released [docs], unless they are among the resources to keep [sdk]."""
        for pool in cluster.pools.values():
            staying = [node for node in pool.nodes if keeps_all or node["instance_id"] in kept]
            take_out(ack, pool, staying, release=False, drained=False)
            take_out(ack, pool, list(pool.nodes), release=release, drained=False)
        delete_balancers(ack, cluster, request.query)
        ack.clusters.pop(cluster_id, None)

    record = cluster.record
    return {"cluster_id": cluster_id} | ack.start(
        cluster,
        "cluster_delete",
        lambda: record.update(state="deleting"),
        succeed,
        lambda: record.update(state="delete_failed"),
    )


def _retag(ack: Ack, target: Json, remove: list[str], add: list[Json]) -> Json:
    if target.get("resource_type") != "CLUSTER" or not target.get("region_id") or not target.get("resource_ids"):
        raise invalid("ResourceType", "region_id, resource_ids and the resource_type CLUSTER are required.")
    for record in [ack.cluster(each).record for each in target["resource_ids"]]:
        tags = [*(tag for tag in record["tags"] if tag["key"] not in remove), *add]
        _check_tags([tag for tag in tags if not tag["key"].startswith(("ack.", "acs:", "aliyun"))])
        ack.world.operate(partial(record.update, tags=tags))
    return {"RequestId": secrets.token_hex(16)}


def tag_resources(ack: Ack, request: Request) -> Json:
    tags = request.body.get("tags", [])
    _check_tags(tags)
    if not tags or not all(tag.get("value") for tag in tags):
        raise invalid("Tags", "Every tag needs a value.")
    return _retag(ack, request.body, [tag["key"] for tag in tags], tags)


def untag_resources(ack: Ack, request: Request) -> Json:
    ids, keys = (json.loads(request.query.get(name, "[]")) for name in ("resource_ids", "tag_keys"))
    return _retag(ack, request.query | {"resource_ids": ids}, keys, [])


def describe_cluster_resources(ack: Ack, _request: Request, cluster_id: str) -> list[Json]:
    """The two types are those that the vendor's provider looks for [terraform]."""
    cluster = ack.cluster(cluster_id)
    resources = [
        ("ALIYUN::SLB::LoadBalancer", f"lb-{cluster_id[1:21]}"),
        *(("VSWITCH", each) for each in cluster.record["vswitch_ids"]),
    ]
    return [
        {"cluster_id": cluster_id, "resource_type": kind, "instance_id": name, "state": "CREATE_COMPLETE"}
        for kind, name in resources
    ]


def describe_cluster_user_kubeconfig(ack: Ack, request: Request, cluster_id: str) -> Json:
    """A temporary one is fresh each time [recorded], and any other lasts three years [sdk]."""
    addresses = json.loads(ack.cluster(cluster_id).record["master_url"])
    public = request.query.get("PrivateIpAddress", "").lower() != "true" and addresses["api_server_endpoint"]
    minutes = int(request.query.get("TemporaryDurationMinutes", 0))
    if "TemporaryDurationMinutes" in request.query and not 15 <= minutes <= 4320:
        raise invalid("TemporaryDurationMinutes", "It must be from 15 to 4320.")
    key = base64.b64encode(f"sandbox key {secrets.token_hex(16) if minutes else cluster_id}".encode()).decode()
    server = f"{ack.world.kubernetes_url}/ack-kubernetes/{cluster_id}/{'public' if public else 'private'}"
    config = (
        "apiVersion: v1\nkind: Config\ncurrent-context: sandbox\n"
        f"clusters:\n- name: sandbox\n  cluster:\n    server: {server}\n"
        "contexts:\n- name: sandbox\n  context:\n    cluster: sandbox\n    user: sandbox\n"
        f"users:\n- name: sandbox\n  user:\n    client-key-data: {key}\n"
        f"    token: {issue_token(ack, cluster_id, minutes)}\n"
    )
    expires = time.gmtime(ack.world.wall_time() + (minutes or 3 * 365 * 1440) * 60)
    return {"config": config, "expiration": time.strftime("%Y-%m-%dT%H:%M:%SZ", expires)}
