"""How the nodes of a pool are upgraded, and the route of a whole cluster. Nothing here calls the cloud."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from ..._core.documents import Document
from ..._core.engine.draft import Draft
from ..._core.engine.fates import Fate
from ..._core.engine.plan import Check, Plan, Step, Target
from ..._core.errors import Problems, Refused
from ..._core.schema.compare import unapplied
from ..._core.schema.fields import Values
from ..._core.words import listed
from ..._nodes.rollout import Pace, Rollout
from ..checks import BUSY, nodes_ready
from ..cluster.model import Cluster
from ..cluster.plan import add_upgrade
from ..node.model import as_members, ids_of, label_of
from ..pool.fields import POOL_FIELDS
from ..pool.markers import UPGRADING, UPGRADING_KUBELET, marker, marking, setting, with_marker
from ..pool.model import Pool
from ..versions import matches, numbers
from .rolling import ROLLING_POLICY, Rolling

if TYPE_CHECKING:
    from ..options import AckClusterUpgradeOptions, AckNodePoolUpgradeOptions

WIPES = "wipes the nodes' system disks"


def plan_pool_upgrade(
    wanted: AckNodePoolUpgradeOptions, pool: Pool, control_plane: str, nodes: Sequence[Values], last_task: str = ""
) -> Plan:
    """A forced wipe changes nothing that a node shows, so its approval is tied to the cluster's `last_task`."""
    draft = Draft(Target("the nodes of pool", pool.name, pool.id))
    rolling = Rolling.of(draft.effective_options((ROLLING_POLICY,), wanted, {}))
    members, nodes = as_members(nodes), rolling.chosen(pool, nodes)
    body: Document = {}
    if "kubernetes_version" in wanted or not wanted.keys() & {"image_id", "runtime", "runtime_version"}:
        body |= _plan_kubelet(draft, wanted, pool, control_plane, rolling)
    if "image_id" in wanted:
        body |= _plan_image(draft, wanted, pool, nodes)
    if wanted.keys() & {"runtime", "runtime_version"}:
        body |= _plan_runtime(draft, wanted, pool, rolling)
    wipes = bool(body) and (wanted["reinstall"] or any(change.effect == WIPES for change in draft.changes))
    if body.keys() == {"image_id"}:
        nodes, rolling = _lacking_the_image(body["image_id"], nodes, rolling)
    for node in nodes if wipes else ():
        mark, note = " ".join(filter(None, (node["image_id"], last_task))), "its system disk is replaced"
        draft.fates.append(Fate("wiped", node["instance_id"] or "", label_of(node), "drained", note=note, mark=mark))
    if body:
        request = {"type": "NodePoolUpgrade", "target": pool.id}
        draft.steps.append(Step("RunClusterCheck", "run ACK's precheck", request, writes=False))
    pool = _plan_template(draft, pool, body, rolling)
    if body:
        step = _upgrade(wanted, pool, body | {"use_replace": wipes}, rolling, nodes)
        # ACK picks the batches itself. Its first is one node, which may be a healthy one.
        first = ids_of([node for node in nodes if node["ready"]])[:1]
        pace = Pace("returns", 1, rolling.at_a_time, "max_parallelism")
        draft.steps += Rollout(pool.target, members, first, pace).steps(lambda _batch: [step]) or [step]
        draft.notes += rolling.notes(pool)
    for key, name in ((UPGRADING, "runtime_version"), (UPGRADING_KUBELET, "kubernetes_version")):
        if name in body and marker(pool, key):
            done = rolling.done_marker(body[name])
            draft.steps.append(marking("note that the upgrade is done", pool, key, done, {}))
            pool = with_marker(pool, key, done)
    return draft.freeze(wanted)


def _lacking_the_image(image: str, nodes: Sequence[Values], rolling: Rolling) -> tuple[Sequence[Values], Rolling]:
    """A node that has the image already is not wiped again."""
    lacking = [node for node in nodes if node["image_id"] != image]
    names = [node["name"] for node in lacking]
    if len(lacking) == len(nodes) or not all(names):
        return nodes, rolling
    return lacking, replace(rolling, node_names=names)


def _plan_template(draft: Draft, pool: Pool, body: Document, rolling: Rolling) -> Pool:
    """ACK wants the image and the runtime set on the pool first. Gives the pool with its markers.

    Nodes show neither their runtime nor their kubelet, so the pool is marked while some may lack the new one.
    """
    template = {each.path: each.new for each in draft.changes if each.path != "kubernetes_version"}
    if runtime := body.get("runtime_version"):
        draft.steps.append(marking("set the runtime on the pool", pool, UPGRADING, runtime, template))
        pool = with_marker(pool, UPGRADING, runtime)
    elif unapplied(POOL_FIELDS, template, pool.settings):
        draft.steps.append(setting("set the image on the pool", template))
    if rolling.node_names and (version := body.get("kubernetes_version")):
        draft.steps.append(marking("note that only some nodes are upgraded", pool, UPGRADING_KUBELET, version, {}))
        pool = with_marker(pool, UPGRADING_KUBELET, version)
    return pool


def _is_done(pool: Pool, key: str, version: str, rolling: Rolling, *, pool_has_it: bool) -> bool:
    """While a pool is marked, its own version says nothing of its nodes."""
    noted = marker(pool, key)
    return noted == rolling.done_marker(version) if noted else pool_has_it


def _plan_kubelet(
    draft: Draft, wanted: AckNodePoolUpgradeOptions, pool: Pool, control_plane: str, rolling: Rolling
) -> Document:
    version = wanted.get("kubernetes_version", control_plane)
    has_it = bool(pool.version and matches(version, pool.version))
    if rolling.node_names:
        draft.unverified.append("kubernetes_version")
    if _is_done(pool, UPGRADING_KUBELET, control_plane, rolling, pool_has_it=has_it) and not wanted["force"]:
        return {}
    if not matches(version, control_plane) or numbers(control_plane) < numbers(pool.version):
        raise Refused(
            f"{pool}: kubernetes_version is {pool.version}, wanted {version}. Nodes are never downgraded, and follow "
            f"the control plane, which is upgraded first. Possible targets: {control_plane}."
        )
    if pool.version is None:
        draft.force_only, draft.cause = True, "The cloud reports no kubelet version, so they may be up to date."
    draft.update("kubernetes_version", pool.version, control_plane, "restarts the kubelets, and cannot be undone")
    return {"kubernetes_version": control_plane}


def _plan_image(draft: Draft, wanted: AckNodePoolUpgradeOptions, pool: Pool, nodes: Sequence[Values]) -> Document:
    image = wanted["image_id"]
    old_images = sorted({node["image_id"] for node in nodes} - {image, None})
    if old_images:
        draft.cause = f"image_id is {old_images[0]}, wanted {image}."
        draft.update("image_id", ", ".join(old_images), image, WIPES)
        return {"image_id": image}
    if pool.settings["image_id"] != image:
        draft.update("image_id", pool.settings["image_id"], image)
    return {}


def _plan_runtime(draft: Draft, wanted: AckNodePoolUpgradeOptions, pool: Pool, rolling: Rolling) -> Document:
    live_name, live = pool.settings["runtime"] or "containerd", pool.settings["runtime_version"]
    name, version = wanted.get("runtime", live_name), wanted.get("runtime_version", live)
    if name != live_name and "runtime_version" not in wanted:
        raise Refused(
            f"{pool}: runtime is {live_name}, wanted {name}. Another runtime wipes the nodes' system disks: "
            "give its runtime_version, and set reinstall: true to go on."
        )
    if name != live_name:
        draft.cause = f"runtime is {live_name}, wanted {name}."
        draft.update("runtime", live_name, name, WIPES)
    elif _is_done(pool, UPGRADING, version, rolling, pool_has_it=version == live) and not wanted["force"]:
        draft.unverified += [each for each in ("runtime", "runtime_version") if each in wanted]
        return {}
    draft.update("runtime_version", live, version, "restarts the container runtime")
    return {"runtime_version": version, "runtime_type": name}


def _upgrade(
    wanted: AckNodePoolUpgradeOptions, pool: Pool, body: Document, rolling: Rolling, nodes: Sequence[Values]
) -> Step:
    expected = {"version": body.get("kubernetes_version"), "image_id": body.get("image_id")}
    if rolling.node_names:  # whether the pool's version moves with only some of its nodes is not known
        expected |= {"version": None, "node_names": rolling.node_names}
    upgraded = Check("upgraded", expected)
    unsure = rolling.node_names or marker(pool, UPGRADING_KUBELET)
    traceless = "runtime_version" in body or ("kubernetes_version" in body and unsure)
    which = listed(rolling.node_names) or "its nodes"
    how = "by wiping their system disks" if body["use_replace"] else "in place"
    options = {"ignore_warning_check": True} if wanted.get("ignore_warning_check") else {}
    ready = nodes_ready(instance_ids=ids_of(nodes) if rolling.node_names else ())
    machines = {node["instance_id"] or "": node["name"] for node in nodes}
    same = Check("same_nodes", {"machines": machines, "whole_pool": not rolling.node_names})
    return Step(
        "UpgradeClusterNodepool",
        f"upgrade {which} {how}, {rolling.at_a_time} at a time",
        body | options | rolling.request(),
        before=(same,) if body["use_replace"] else (),
        landed=(BUSY,) if traceless or pool.version is None else (BUSY, upgraded),
        after=(upgraded, Check("task_seen"), ready) if traceless else (upgraded, ready),
        once=body["use_replace"],
    )


def plan_cluster_upgrade(
    options: AckClusterUpgradeOptions,
    cluster: Cluster,
    versions: Sequence[str],
    pools: Sequence[tuple[Pool, int, Sequence[Values]]],
) -> list[Plan]:
    """`pools` are in their order, each with the number of its nodes to upgrade at a time, and with those nodes.

    They catch up with the present version first. That is also how a run that was cut off goes on.
    """
    plans: list[Plan] = []
    problems, reached = Problems(), cluster.version
    for version in [cluster.version, *versions]:
        if version != reached:
            draft = Draft(cluster.target)
            add_upgrade(draft, reached, version)
            plans.append(replace(draft.freeze(options), section=("cluster",)))
        for pool, parallelism, nodes in pools:
            wanted: AckNodePoolUpgradeOptions = {
                "max_parallelism": parallelism,
                "reinstall": False,
                "ignore_warning_check": options["ignore_warning_check"],
                "force": options["force"] and pool.version is None,
                "wait_timeout": options["wait_timeout"],
            }
            with problems:
                plan = plan_pool_upgrade(wanted, pool if version == reached else _at(pool, reached), version, nodes)
                plans.append(replace(plan, section=("node_pools", pool.name)))
        problems.refuse()
        reached = version
    return [plan for plan in plans if plan.action]


def _at(pool: Pool, version: str) -> Pool:
    """The pool as it is once all of its nodes have this version."""
    components = {"node_components": [{"name": "kubelet", "version": version}]}
    return Pool(with_marker(pool, UPGRADING_KUBELET, None).raw | components) if pool.version else pool
