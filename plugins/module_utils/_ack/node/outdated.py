"""Which of a pool's running nodes differ from it, judged by the machines themselves."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

from ..._core.documents import as_documents, text_at
from ..._core.errors import Denied, Failure
from ..._core.schema.fields import Options, Values
from ..._nodes.outdated import Comparison, Mismatch, OutdatedNode
from ..cluster.model import cluster_by_id
from ..pool.model import Pool
from ..scope import Scope
from ..versions import about
from .edits import edit_of
from .machines import Machines, read_machines
from .members import attachments, unlabelled
from .model import created_at, ids_of, list_nodes
from .template import IMAGE_OPTIONS, Image, Verdict, judge, template_of

EVERYTHING = "all options"
_NOT_IN_SERVICE = ("initial", "pending", "removing", "failed")
_SCRIPTS = ("pre_user_data", "user_data")
_EDITED = Mismatch(None, "(the pool's)")  # no result shows a script
# What reaches a node, and is in no reply of ACK's or ECS's. Each counts as unknown where it is declared.
NEVER_SHOWN = {
    **dict.fromkeys((*_SCRIPTS, "login_password", "containerd_config", "os_config"), "only the machine knows"),
    **dict.fromkeys(("labels", "taints", "runtime", "runtime_version", "cpu_policy"), "only Kubernetes knows"),
    "kubelet_configuration": "only Kubernetes knows",
    **dict.fromkeys(
        (
            *("cms_enabled", "private_pool_options", "rds_instances", "internet_charge_type", "spot_price_limit"),
            *("period", "auto_renew", "auto_renew_period", "system_disk_encrypt_algorithm"),
        ),
        "it is not read",
    ),
}


def compare_nodes(scope: Scope, pool: Pool, wanted: Options) -> Comparison:
    return compare_pools(scope, [(pool, wanted)])[pool.id]


def compare_undeclared(scope: Scope, pools: Sequence[Pool]) -> dict[str, Comparison]:
    """With no declaration to go by, a pool's own image counts too."""
    return compare_pools(scope, [(pool, {"image_id": pool.settings["image_id"]}) for pool in pools])


def compare_pools(scope: Scope, pools: Sequence[tuple[Pool, Options]]) -> dict[str, Comparison]:
    """By pool ID: its nodes against the pool as it is once it has the options. No read that fails is raised."""
    found = {pool.id: Comparison() for pool, _wanted in pools}
    pools = [(pool, wanted) for pool, wanted in pools if pool.present_size]
    if not pools:
        return found
    only = pools[0][0].id if len(pools) == 1 else None
    try:
        listing = list_nodes(scope.api, scope.id, only)
    except Failure as failure:
        return found | {pool.id: Comparison(unknown={EVERYTHING: _reason(failure)}) for pool, _wanted in pools}
    listed: dict[str, list[Values]] = {pool.id: [] for pool, _wanted in pools}
    for node in listing:
        listed.get(node["node_pool_id"], []).append(node)
    judged = {pool_id: [node for node in nodes if _in_service(node)] for pool_id, nodes in listed.items()}
    machines = read_machines(scope, [each for nodes in judged.values() for each in ids_of(nodes)], only)
    for pool, wanted in pools:
        if listed[pool.id]:
            found[pool.id] = _compare(scope, pool, wanted, judged[pool.id], machines)
        else:
            found[pool.id] = Comparison(unknown={EVERYTHING: "ACK lists none of its nodes"})
    return found


def _in_service(node: Values) -> bool:
    return bool(node["instance_id"]) and node["status"] not in _NOT_IN_SERVICE


def _reason(failure: Failure) -> str:
    if isinstance(failure, Denied):
        return "cs:DescribeClusterNodes is denied"
    return str(failure).rstrip(".")


def _compare(scope: Scope, pool: Pool, wanted: Options, nodes: Sequence[Values], machines: Machines) -> Comparison:
    if not nodes:
        return Comparison()
    template = template_of(pool, wanted)
    image = _image(scope, pool, wanted, template)
    verdicts = {node["instance_id"]: judge(template, image, node, machines) for node in nodes}
    unknown = {option: why for option, why in NEVER_SHOWN.items() if option in wanted and _is_set(option, pool, wanted)}
    unknown |= {option: NEVER_SHOWN[option] for option in _SCRIPTS if template.get(option)}
    if wanted.get("update_nodes") is False and wanted.get("labels"):
        with suppress(Failure):
            for each in verdicts.keys() & unlabelled(scope, pool.id, wanted["labels"]):
                verdicts[each].differs["labels"] = Mismatch(None, wanted["labels"])
            del unknown["labels"]
    if edit := edit_of(pool, wanted, nodes):
        for node in filter(edit.outdates, nodes):
            verdict = verdicts[node["instance_id"]]
            verdict.differs = dict.fromkeys(edit.options, _EDITED) | verdict.differs
    if any(verdict.differs for verdict in verdicts.values()):
        try:
            _spare_attached(scope, pool, verdicts)
        except Failure as failure:
            return Comparison(unknown={EVERYTHING: _reason(failure)})
    for verdict in verdicts.values():
        unknown |= verdict.unknown
    if edit and all(map(created_at, nodes)):
        unknown = {option: why for option, why in unknown.items() if option not in edit.options}
    outdated = [
        OutdatedNode(node["name"] or "", node["instance_id"], differs)
        for node in nodes
        if (differs := verdicts[node["instance_id"]].differs)
    ]
    return Comparison(outdated, unknown)


def _is_set(option: str, pool: Pool, wanted: Options) -> bool:
    """An export spells out empty values, of which there is nothing to know."""
    return bool(wanted[option] or pool.settings.get(option))


def is_own_image(image_id: str | None) -> bool:
    """ACK moves a pool on to newer public images by itself, but never to one of the user's own."""
    return (image_id or "").startswith("m-")


def _image(scope: Scope, pool: Pool, wanted: Options, template: Values) -> Image:
    image_id = template.get("image_id")
    if image_id and ("image_id" in wanted or is_own_image(image_id)):
        return Image("image_id", image_id)
    option = next((each for each in ("image_type", "platform") if each in wanted and template.get(each)), "")
    if option and not image_id:
        return Image(option, _image_of_type(scope, template[option]), pool.settings["image_id"])
    return Image(option, image_id)


def _image_of_type(scope: Scope, image_type: str) -> str | None:
    with suppress(Failure):
        if cluster := cluster_by_id(scope.api, scope.id):
            offer = about(scope.api, cluster.settings["cluster_profile"] or "Default", cluster.version)
            images = (each for each in as_documents(offer.get("images")) if each.get("image_type") == image_type)
            return text_at(next(images, None), "image_id") or None
    return None


def _spare_attached(scope: Scope, pool: Pool, verdicts: dict[str, Verdict]) -> None:
    """A machine that was attached is its owner's choice. Of the pool's settings, it got only the image."""
    attached, certain = attachments(scope, pool)
    for verdict in (verdicts[each] for each in attached if each in verdicts):
        if certain:
            images = verdict.differs.keys() & IMAGE_OPTIONS
            verdict.unknown |= dict.fromkeys(images, "attached nodes are left as they are")
        else:
            reason = "some nodes may be attached ones, which ess:DescribeScalingInstances would tell"
            verdict.unknown |= dict.fromkeys(verdict.differs, reason)
        verdict.differs.clear()
