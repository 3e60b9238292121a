"""The stand-in for ACK: add-ons. Names are ACK's, and versions are [made up]. No real reply was found."""

from __future__ import annotations

import json
from collections.abc import Callable

from ..tampering import first, patch
from ..world import Json, Rejected, Request
from .state import Ack, Cluster, invalid
from .versions import parts

NETWORK = ("flannel", "kube-flannel-ds", "terway-eniip")
ESSENTIAL = ("coredns", "kube-proxy", *NETWORK)  # that these cannot be uninstalled is [made up]
BY_DEFAULT = ("coredns", "kube-proxy", "metrics-server", "csi-plugin")  # a real cluster has these and more [recorded]
REQUIRED = ("coredns", "metrics-server")  # so marked in a cluster's meta_data [recorded]
OPTIONAL = (
    *("ack-node-problem-detector", "ack-virtual-node", "alb-ingress-controller", "arms-prometheus", "csi-provisioner"),
    *("ack-node-local-dns", "knative", "logtail-ds", "loongcollector", "nginx-ingress-controller", "storage-operator"),
    *("gatekeeper", "policy-template-controller", "cluster-autoscaler", "ack-goatscaler"),
)
VERSIONS, DEFAULT_VERSION = ("v1.0.0", "v1.1.0", "v1.2.0"), "v1.1.0"
_KIND_OF_CLUSTER = ("region_id", "cluster_type", "profile", "cluster_spec", "cluster_version")


def _config(text: str | None) -> Json:
    try:
        config = json.loads(text or "{}")
    except ValueError:
        config = None
    if not isinstance(config, dict):
        raise invalid("Config", "It must be a JSON object.")
    return config


def _instance(request: Json, state: str) -> Json:
    return {
        "name": request["name"],
        "version": request.get("version") or DEFAULT_VERSION,
        "state": state,
        "config": _config(request.get("config")),
    }


def preinstalled(ack: Ack, requested: list[Json], *, serverless: bool) -> dict[str, Json]:
    """The catalogue here is a small part of ACK's, so a new cluster takes an add-on of any name and version."""
    settings = ack.world.settings
    wanted: dict[str, Json] = {name: {} for name in (("coredns",) if serverless else BY_DEFAULT)}
    for each in requested:
        if not each.get("disabled"):
            wanted[each["name"]] = each
        elif not (settings.required_addons_stay and each["name"] in REQUIRED):
            wanted.pop(each["name"], None)
    if "flannel" in wanted and settings.flannel_listed_as != "flannel":  # so named in meta_data [recorded]
        wanted["kube-flannel-ds"] = wanted["flannel"] if settings.flannel_listed_as == "both" else wanted.pop("flannel")
    return {name: _instance(each | {"name": name}, "active") for name, each in wanted.items()}


def _offers(ack: Ack, cluster_id: str | None) -> dict[str, Json]:
    installed = ack.cluster(cluster_id).addons if cluster_id else {}
    return {
        name: {
            "name": name,
            "version": DEFAULT_VERSION,
            "install_by_default": name in BY_DEFAULT,
            "supported_actions": ["Install", "Upgrade", "Modify", *([] if name in ESSENTIAL else ["Uninstall"])],
        }
        for name in sorted({*ESSENTIAL, *BY_DEFAULT, *OPTIONAL, *ack.extra_addons, *installed})
    }


def _known(addons: dict[str, Json], name: str) -> Json:
    if name not in addons:
        raise Rejected(404, "AddonNotFound", f"Add-on {name} was not found.")
    return addons[name]


def _catalogue(ack: Ack, query: dict[str, str]) -> dict[str, Json]:
    missing = [name for name in _KIND_OF_CLUSTER if not query.get(name)]
    if missing and not query.get("cluster_id"):  # [sdk]
        raise Rejected(400, "Sandbox.MissingParameter", f"Without cluster_id, give {', '.join(missing)} too.")
    return _offers(ack, query.get("cluster_id"))


def list_addons(ack: Ack, request: Request) -> Json:
    return {"addons": list(_catalogue(ack, request.query).values())}


def describe_addon(ack: Ack, request: Request, name: str) -> Json:
    offer, version = _known(_catalogue(ack, request.query), name), request.query.get("version", DEFAULT_VERSION)
    if version not in VERSIONS:  # it has left the catalogue [terraform]
        raise Rejected(404, "AddonNotFound", f"Add-on {name} was not found in version {version}.")
    newer = [{"version": each, "upgradable": True} for each in VERSIONS if parts(each) > parts(version)]
    return offer | {"version": version, "newer_versions": newer}


def list_cluster_addon_instances(ack: Ack, _request: Request, cluster_id: str) -> Json:
    return {
        "addons": [
            {key: addon[key] for key in ("name", "version", "state")}
            for addon in ack.cluster(cluster_id).addons.values()
        ]
    }


def get_cluster_addon_instance(ack: Ack, _request: Request, cluster_id: str, name: str) -> Json:
    addon = _known(ack.cluster(cluster_id).addons, name)
    return addon | {"config": json.dumps(addon["config"]) if addon["config"] else ""}


def describe_cluster_addons_upgrade_status(ack: Ack, request: Request, cluster_id: str) -> Json:
    rollouts = ack.cluster(cluster_id).rollouts
    return {name: {"tasks": rollouts.get(name, {})} for name in json.loads(request.query.get("componentIds", "[]"))}


def break_addon(cluster: Cluster, name: str, fields: Json) -> None:
    """No state of a broken add-on is documented, so only its latest change shows it [terraform]."""
    patch(first(f"add-on {name}", (addon for addon in cluster.addons.values() if addon["name"] == name)), fields)
    cluster.rollouts[name] = {"status": "Failed", "message": "Its pods did not become ready, as they were told to."}


def roll_out(
    ack: Ack, cluster: Cluster, state: str, results: dict[str, Json | None], error: Json | None = None
) -> Json:
    """`results` gives what each add-on becomes; None removes it."""
    before = {name: cluster.addons.get(name) for name in results}
    if any(addon and addon["state"] in ("updating", "upgrading", "deleting") for addon in before.values()):
        raise Rejected(400, "Sandbox.InProgress", "The add-on is being changed.")

    def become(addons: dict[str, Json | None], state: str, status: str) -> Callable[[], None]:
        def step() -> None:
            for name, addon in addons.items():
                cluster.rollouts[name] = {"status": status}
                if addon:
                    cluster.addons[name] = addon | {"state": state}
                else:
                    cluster.addons.pop(name, None)

        return step

    begin = become({name: before[name] or results[name] for name in results}, state, "Running")
    return {"cluster_id": cluster.id} | ack.start(
        cluster, "addon_change", begin, become(results, "active", "Success"), become(before, "active", "Failed"), error
    )


def _configured(addon: Json, text: str | None) -> Json:
    """It is merged, and an empty value clears a key [terraform]. How deeply is unknown, so only at the top."""
    return addon | {
        "config": {key: value for key, value in (addon["config"] | _config(text)).items() if value not in ("", None)}
    }


def install_cluster_addons(ack: Ack, request: Request, cluster_id: str) -> Json:
    cluster = ack.writable(cluster_id)
    for item in request.body:
        _known(_offers(ack, cluster_id), item.get("name", ""))
        if not item.get("version") or item["name"] in cluster.addons:
            raise invalid("Addon", f"{item['name']} needs a version, and must not already exist.")
        if item["name"] in NETWORK:  # [docs]
            raise invalid("Addon", "The network plug-in is chosen when the cluster is created.")
    error = None
    if ack.world.settings.addons_need_nodes and not (cluster.serverless or cluster.nodes):
        error = {"code": "Sandbox.NoNodes", "message": "The add-on's pods have no node to run on."}
    results: dict[str, Json | None] = {item["name"]: _instance(item, "active") for item in request.body}
    return roll_out(ack, cluster, "updating", results, error)


def upgrade_cluster_addons(ack: Ack, request: Request, cluster_id: str) -> Json:
    """`policy` makes no difference that a reply would show."""
    cluster = ack.writable(cluster_id)
    results: dict[str, Json | None] = {}
    for item in request.body:
        addon, version = _known(cluster.addons, item.get("component_name", "")), item.get("next_version")
        if version not in VERSIONS or parts(version) <= parts(addon["version"]):
            raise invalid("NextVersion", f"There is no upgrade to {version}.")
        results[addon["name"]] = _configured(addon, item.get("config")) | {"version": version}
    return roll_out(ack, cluster, "upgrading", results)


def un_install_cluster_addons(ack: Ack, request: Request, cluster_id: str) -> Json:
    cluster = ack.writable(cluster_id)
    for item in request.body:
        name = _known(cluster.addons, item.get("name", ""))["name"]
        if name in ESSENTIAL or (name == "ack-virtual-node" and "cleanup_cloud_resources" not in item):  # [terraform]
            raise invalid("Addon", f"{name} cannot be uninstalled like this.")
    return roll_out(ack, cluster, "deleting", {item["name"]: None for item in request.body})


def modify_cluster_addon(ack: Ack, request: Request, cluster_id: str, name: str) -> None:
    """It answers with no body and no task [sdk]."""
    cluster = ack.writable(cluster_id)
    roll_out(ack, cluster, "updating", {name: _configured(_known(cluster.addons, name), request.body.get("config"))})
