"""What to do to one node that is to be repaired. Nothing here calls the cloud."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict, replace

from ..._core.documents import text_at
from ..._core.engine.draft import Draft
from ..._core.engine.fates import Fate
from ..._core.engine.plan import Check, Plan, Step
from ..._core.errors import Problems, Refused
from ..._core.schema.fields import Options, Values, stated
from ..._core.schema.options import at_most_one
from ..._kube.drain import DrainPreview
from ..._kube.labels import ours, plan_relabel
from ..._kube.model import KubeNode
from ..._kube.steps import NODES, Kubernetes, cordon_step, relabel_step
from ..._nodes.rollout import take_out
from ..group.fields import GROUP_LABEL
from ..group.requests import add_nodes_request
from ..machine.model import CHANGING, RUNNING, STOPPED, machine_target
from ..machine.plan import start_step, stop_step
from ..node.model import Node
from .fields import INSTALL_FIELDS
from .model import CLOSE, DONE, FORGET, LEAVING, OPEN, PURPOSE, ROLL, SOFTWARE, Repair, Seen
from .settings import LOGIN, as_declared, carried_over, declaration_of, installed, to_install

NODE_RUNS = Check("node_runs", wait=True)
NO_DRAIN = Kubernetes("needless", PURPOSE)
OUTSIDE = Check("outside")
WAIT = Step("Wait", "wait until its node runs", after=(NODE_RUNS,), writes=False)


def check(options: Options) -> None:
    """Everything that can be refused without asking the cloud."""
    problems = Problems()
    for rivals in (("nodes", "group"), LOGIN):
        with problems:
            at_most_one(options, *rivals)
    if "nodes" not in options and "group" not in options:
        problems.add("one of the following is required: nodes, group")
    given = [field.name for field in stated(INSTALL_FIELDS, options)]
    if given and not options["reinstall"]:
        problems.add(f"{', '.join(given)}: only a reinstall can apply this. Set reinstall: true to wipe the machines.")
    if options["reinstall"] and not options.keys() & {*LOGIN, "node_groups"}:
        problems.add("one of the following is required with reinstall: ssh_key_id, password")
    problems.refuse()


def task_of(options: Options) -> str:
    """What makes a run the rerun of another. A longer timeout, or another consent for the drain, changes nothing."""
    if options.get(ROLL):
        return ROLL
    asked = [sorted(options.get("nodes", [])), *(options.get(name) for name in ("group", "reinstall", *SOFTWARE))]
    return hashlib.sha256(json.dumps(asked).encode()).hexdigest()[:12]


def plan_repair(options: Options, cluster_id: str, seen: Seen) -> Plan:
    draft = Draft(machine_target(seen.machine))
    if seen.node and seen.node.leaving:  # only a preview sees this, since a real run waits
        seen = replace(seen, node=None)
    _check_repairable(options, seen)
    if _on_its_way_back(options, seen):
        _plan_rest(draft, seen)
    elif _up_to_date(options, seen):
        _plan_steps(draft, seen, seen.unfinished if _has_rejoined(seen) else None, [])
        if "nodes" in options:
            draft.notes.append("It has that image or driver already. Omit them to reinstall it all the same.")
    elif options["reinstall"]:
        _plan_reinstall(draft, options, cluster_id, seen)
    else:
        _plan_restart(draft, options, seen)
    return _frozen(draft, options, seen)


def plan_wipe(options: Options, cluster_id: str, seen: Seen) -> Plan:
    """For a roll, which has found that the machine needs a reinstall."""
    draft = Draft(machine_target(seen.machine))
    _check_repairable(options, seen)
    _plan_reinstall(draft, options, cluster_id, seen)
    return _frozen(draft, options, seen)


def plan_recovery(options: Options, cluster_id: str, seen: Seen) -> Plan:
    """For a group's task. It ends what a repair began, and stops no node that is in the cluster."""
    draft, repair = Draft(machine_target(seen.machine)), seen.unfinished
    if seen.node is None or seen.node.leaving:
        return plan_repair(options, cluster_id, seen)
    if seen.node.failed:
        return draft.freeze(options)
    _check_kubeconfig(options, seen)
    if repair and repair.reinstall and _has_rejoined(seen):
        _plan_rest(draft, seen)
        return _frozen(draft, options, seen)
    if _is_off(seen):
        _plan_steps(draft, seen, repair, [start_step(seen.machine), WAIT])
    else:
        _plan_steps(draft, seen, None, [])
    # A repair that never got to the machine keeps its entry, as it may still be going on elsewhere.
    return _frozen(draft, options, seen if _is_off(seen) else replace(seen, earlier=None))


def plan_forgetting(machine: str) -> Plan:
    return Plan(machine_target(machine), steps=(Step(FORGET, "drop the note of its repair", writes=False),))


def with_pods(plan: Plan, preview: DrainPreview) -> Plan:
    fates = tuple(replace(fate, note=preview.in_words) for fate in plan.fates)
    return replace(plan, fates=fates, notes=(*plan.notes, *preview.notes))


def _frozen(draft: Draft, options: Options, seen: Seen) -> Plan:
    # The same for a whole repair and for its rest, so that an approved plan also covers a rerun.
    if any(step.writes for step in draft.steps):
        draft.update("repaired", False, True)
        if not draft.fates:
            draft.notes.append(f"{seen.machine} ({seen.label}) goes back into service.")
    if "repair" in draft.details or (seen.earlier and seen.earlier.stage != DONE):
        draft.steps.append(Step(CLOSE, "note that it is done", writes=False))
    return draft.freeze(options)


def _check_repairable(options: Options, seen: Seen) -> None:
    subject, node, earlier = machine_target(seen.machine), seen.node, seen.unfinished
    left = earlier and earlier.reinstall and (node is None or node.id != earlier.node_id)
    if node and text_at(node.raw, "Provider") == "KEC":
        raise Refused(f"{subject} is a virtual machine. Only bare metal is repaired.")
    if node and node.settings["components"]:
        raise Refused(f"{subject} runs the control plane ({', '.join(node.settings['components'])}). It is left alone.")
    if seen.host is None:
        raise Refused(f"{subject} is not listed by epc. If it is in another project, set project_ids.")
    if seen.host["status"] not in (RUNNING, STOPPED, *CHANGING):
        raise Refused(f"{subject} is {seen.host['status']}, so it cannot be restarted. See the console.")
    if left and not options["reinstall"]:
        raise Refused(f"{subject} is in the middle of a reinstall. Rerun with reinstall: true to finish that.")
    if node is None and not left:
        raise Refused(f"{subject} is leaving the cluster, or has left it.")
    if node and node.failed and not options["reinstall"]:
        raise Refused(f"{subject}: {node} is not mended by a restart. Set reinstall: true, or replace it.")
    _check_kubeconfig(options, seen)


def _check_kubeconfig(options: Options, seen: Seen) -> None:
    if seen.unfinished and seen.unfinished.kubernetes is not None and "kubeconfig" not in options:
        raise Refused(
            f"{machine_target(seen.machine)} ({seen.label}): its repair was cut off, and its node may be cordoned. "
            "The repair was begun with kubeconfig. Give that again to finish it."
        )


def _on_its_way_back(options: Options, seen: Seen) -> bool:
    """Whether an earlier run got past the restart or the wipe that this one asks for."""
    earlier, node = seen.earlier, seen.node
    if not (earlier and node) or earlier.reinstall != options["reinstall"] or node.failed:
        return False
    if earlier.stage == LEAVING and not _has_rejoined(seen):
        return False
    same_software = all(options[name] == earlier.settings.get(name) for name in SOFTWARE if name in options)
    return (same_software or earlier.stage == DONE) and (earlier.belongs_to(task_of(options)) or node.arriving)


def _up_to_date(options: Options, seen: Seen) -> bool:
    asked = [name for name in SOFTWARE if name in options]
    if not (asked and seen.node) or any(options[name] != installed(seen, name) for name in asked):
        return False
    healthy = seen.node.running and not (seen.kube and seen.kube.down)
    return healthy or ("group" in options and not seen.node.failed)


def _has_rejoined(seen: Seen) -> bool:
    return bool(seen.earlier and seen.node and seen.node.id != seen.earlier.node_id)


def _is_off(seen: Seen) -> bool:
    return (seen.host or {}).get("status") in (STOPPED, "Stopping")


def _plan_rest(draft: Draft, seen: Seen) -> None:
    repair = seen.unfinished
    take = [start_step(seen.machine)] if repair and not repair.reinstall and _is_off(seen) else []
    if take or not (seen.node and seen.node.running):
        take.append(WAIT)
    _plan_steps(draft, seen, repair, take)
    if not draft.steps:
        draft.notes.append("An earlier run of this task has repaired it, so it is not repaired again.")


def _new_repair(options: Options, seen: Seen, node: Node) -> Repair:
    kubernetes, earlier = None, seen.unfinished
    if "kubeconfig" in options:
        by_the_user = bool(seen.kube and seen.kube.cordoned and not seen.kube.cordoned_for)
        kubernetes = (ours(seen.kube) if seen.kube else {"labels": {}, "taints": []}) | {"cordoned": by_the_user}
        if earlier and earlier.kubernetes and _has_rejoined(seen):  # the new node has not got these back yet
            kubernetes = dict(earlier.kubernetes)
        if seen.kube and seen.kube.boot_id:
            kubernetes["boot_id"] = seen.kube.boot_id
    return Repair(node.id, node.name, node.group, options["reinstall"], kubernetes=kubernetes, task=task_of(options))


def _same_node(node: Node) -> Check:
    return Check("same_node", {"node_id": node.id})


def _plan_start(draft: Draft, options: Options, seen: Seen, node: Node) -> Kubernetes:
    """The note comes first, so a repair that cannot be noted touches nothing."""
    draft.steps.append(
        Step(OPEN, "note the repair, so that a rerun resumes it", before=(_same_node(node),), writes=False)
    )
    kube = Kubernetes.of(options, PURPOSE)
    if kube.rules:
        needless = seen.kube is None or (_is_off(seen) and not options["reinstall"])
    else:
        needless = _is_off(seen) or node.status == "CreateFailed"
    return NO_DRAIN if needless else kube


def _plan_restart(draft: Draft, options: Options, seen: Seen) -> None:
    """Off and on, and not RebootEpc: a reboot that has ended leaves no trace for a rerun or a read-back to find."""
    assert seen.node is not None
    repair = _new_repair(options, seen, seen.node)
    kube, take = _plan_start(draft, options, seen, seen.node), []
    if not _is_off(seen):
        take.append(stop_step(seen.machine, before=[_same_node(seen.node)]))
        boot = seen.kube.boot_id if seen.kube else ""
        draft.fates.append(Fate("restarted", seen.machine, seen.label, kube.fate, mark=boot))
    advice = "If its node does not recover, rerun with reinstall: true, or replace it."
    _plan_steps(draft, seen, repair, [*take, start_step(seen.machine, leaves=advice), WAIT], kube)
    draft.update("restarted", False, True, "restarts the machine")
    draft.details["repair"] = asdict(repair)


def _plan_reinstall(draft: Draft, options: Options, cluster_id: str, seen: Seen) -> None:
    machine, node, repair = seen.machine, seen.node, seen.unfinished
    # A node that failed to join again says less than the journal does.
    if node and not (repair and repair.reinstall and node.failed):
        repair = replace(_new_repair(options, seen, node), settings=carried_over(seen, node))
    assert repair is not None
    if options.get(ROLL) or (repair.task == ROLL and not options.keys() & {"nodes", "group"}):
        repair = as_declared(options, seen, repair)
    settings = to_install(options, seen, repair)
    kept = {name: value for name, value in settings.items() if name not in LOGIN}
    repair = replace(repair, stage=LEAVING, settings=kept, withheld={})
    if options.keys() & {"nodes", "group"}:
        repair = replace(repair, task=task_of(options))
    kube, take = NO_DRAIN, [stop_step(machine, before=[OUTSIDE]), _join_step(cluster_id, machine, settings)]
    if node:
        declared = declaration_of(options, machine, repair.group)
        repair = replace(repair, in_cloud=all(each.get("cloud_notes", True) for each in (options, declared)))
        kube = _plan_start(draft, options, seen, node)
        take.insert(0, _leave_step(cluster_id, node))
    _plan_steps(draft, seen, repair, take, kube)
    draft.fates.append(Fate("wiped", machine, seen.label, kube.fate, is_node=bool(node), mark=repair.node_id))
    for name in SOFTWARE:
        if settings.get(name) != installed(seen, name):
            draft.update(name, installed(seen, name), settings.get(name))
            draft.details["installs"] = [{name: settings[name] for name in SOFTWARE if name in settings}]
    draft.update("reinstalled", False, True, "wipes the machine's disks")
    draft.notes.append("Labels and annotations that others put on its node are lost.")
    draft.unverified += [name for name in (*LOGIN, "container") if name in settings]
    draft.details["repair"] = asdict(repair)


def _leave_step(cluster_id: str, node: Node) -> Step:
    gone = Check("node_gone")
    return Step(
        "DeleteNode",
        "take it out of the cluster, and keep the machine",
        {"ClusterId": cluster_id, "InstanceDelete": False, "InstanceIds": [node.instance_id]},
        unless=(gone,),
        before=(_same_node(node),),
        landed=(gone, Check("node_leaving")),
        after=(gone,),
        leaves="Rerun this task to finish its reinstall.",
    )


def _join_step(cluster_id: str, machine: str, settings: Values) -> Step:
    source = {"IsNew": False, "ExistedInstances": [machine], "ReInstall": True}
    listed = Check("node_listed")
    wanted = {"image_id": settings["image_id"], "group": settings.get("labels", {}).get(GROUP_LABEL)}
    return Step(
        "AddEpcNodes",
        f"wipe it, install {settings['image_id']} and join it again",
        add_nodes_request(cluster_id, {name: value for name, value in settings.items() if value}, source),
        before=(OUTSIDE,),
        landed=(listed,),
        after=(listed, Check("joined_as", wanted), NODE_RUNS),
        once=True,
    )


def _plan_steps(
    draft: Draft, seen: Seen, repair: Repair | None, take: Sequence[Step], kube: Kubernetes = NO_DRAIN
) -> None:
    """The rollout's steps around `take`, less those in Kubernetes that the node shows to be done."""
    live, kept = seen.kube, repair.kubernetes if repair else None
    old_boot = (kept or {}).get("boot_id")
    back = not take and live and not live.down and live.boot_id != old_boot and not seen.lacks_gpus
    needed = {
        "Wait": kept is not None and not back,
        "Uncordon": bool(live and (live.cordoned_for == PURPOSE or (kube.rules and not live.cordoned))),
    }
    restore = _restoring(seen.machine, kept, None if take else live) if kept and repair and repair.reinstall else []
    for step in take_out([seen.machine], replace(kube, old_boot=old_boot or ""), take, returns=True, restore=restore):
        if step.target != NODES:
            draft.steps.append(step)
        elif needed.get(step.action, True):
            # No summary names the machine, so that the text shows the steps once for all machines.
            draft.steps.append(replace(step, summary=step.summary.replace(seen.machine, "its node")))


def _restoring(machine: str, kept: Values, live: KubeNode | None) -> list[Step]:
    """A reinstall makes a new node in Kubernetes, which has none of what the old one had."""
    steps = []
    if (kept["labels"] or kept["taints"]) and (live is None or plan_relabel(live, kept).patch):
        steps.append(relabel_step([machine], kept))
    if kept["cordoned"] and (live is None or not live.cordoned):
        steps.append(cordon_step([machine]))
    return steps
