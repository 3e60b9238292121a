"""The stand-in for ACK: the load balancers of clusters. Their tags are those of Alibaba's cloud controller."""

from __future__ import annotations

import json
import secrets

from ..world import Json
from .state import Ack, Cluster

KINDS = ("slb", "nlb", "alb")


def _balancer(cluster: Cluster, balancer_id: str, kind: str, tags: Json) -> Json:
    tags = {"ack.aliyun.com": cluster.id, **tags}
    return {"id": balancer_id, "kind": kind, "region": cluster.record["region_id"], "tags": tags}


def _of_api_server(cluster: Cluster) -> Json:
    return _balancer(cluster, f"lb-{cluster.id[1:21]}", "slb", {})


def all_balancers(ack: Ack) -> list[Json]:
    return [*map(_of_api_server, ack.clusters.values()), *ack.balancers]


def add_balancers(ack: Ack, cluster: Cluster, kinds: list[str]) -> None:
    """As a Service or an Ingress would."""
    for kind in kinds:
        name = f"{kind.removeprefix('s')}-{secrets.token_hex(10)}"
        ack.balancers.append(_balancer(cluster, name, kind, {"kubernetes.do.not.delete": secrets.token_hex(16)}))


def delete_balancers(ack: Ack, cluster: Cluster, query: dict[str, str]) -> None:
    """Those of Services go unless they are to be kept, and an ALB stays unless it is to go [sdk].

    What becomes of an NLB is not stated, so it stays.
    """
    keeps_all = query.get("retain_all_resources", "").lower() == "true"
    kept = json.loads(query.get("retain_resources", "[]"))
    modes = {"SLB": "delete"}
    modes |= {each["resource_type"]: each["delete_mode"] for each in json.loads(query.get("delete_options", "[]"))}

    def stays(balancer: Json, mode: str | None) -> bool:
        others = balancer["tags"]["ack.aliyun.com"] != cluster.id
        return others or keeps_all or balancer["id"] in kept or mode != "delete"

    ack.balancers = [each for each in ack.balancers if stays(each, modes.get(each["kind"].upper()))]
    if stays(api_server := _of_api_server(cluster), "delete"):
        ack.balancers.append(api_server)
