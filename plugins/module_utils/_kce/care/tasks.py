"""Adding the care of its machines to the work of a group, or of a repair."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import takewhile

from ..._core.engine.driver import Work
from ..._core.errors import CloudError, Refused
from ..._core.schema.fields import Options, Values
from ..._core.words import listed
from ..._kube.nodes import left_cordoned
from ..client.api import KceApi, NoEndpoint, reason_of
from ..group.model import Group
from ..machine.checks import UNFIT
from ..machine.subscriptions import is_subscribed, renewals
from ..node.model import Node
from ..repair.driver import RepairDriver
from ..repair.settings import declaration_of
from .burn_in import untested
from .driver import PURPOSE, NodeCareDriver
from .model import LABEL, PROTECT, RENEW, SECURE, TEST, declared, known_differences
from .plan import Due, care_of, with_care, with_care_on_return
from .topology import mislabelled


def care_driver(group: Group) -> NodeCareDriver:
    site = group.site
    return NodeCareDriver(site.api, care_of(group.target), site.projects, group.kube, group.look, list(group.older))


def caring_for_group(work: Work, group: Group) -> Work:
    if not declared(group.wanted):
        return work
    try:
        due = _due(group, work)
    except (CloudError, NoEndpoint) as error:
        raise error.reworded(f"{group.target}: its machines' settings cannot be read: {reason_of(error)}.") from None
    return replace(work, plan=with_care(work.plan, group.wanted, due), others=(*work.others, care_driver(group)))


def caring_for_repair(work: Work, options: Options) -> Work:
    repairer = work.driver
    assert isinstance(repairer, RepairDriver)
    repair, site = repairer.repair, repairer.journal.site
    node = site.nodes().by_machine.get(repairer.machine)
    group = declaration_of(options, repairer.machine, repair.group if repair else node.group if node else None)
    wanted = {name: value for name, value in group.items() if name != "kubeconfig"}
    wanted |= {name: options[name] for name in ("kubeconfig", "burn_in") if name in options}
    if repair and "security_group_ids" in repair.settings:
        had = repair.settings["security_group_ids"]
        if wanted.get("security_group_id", had[0]) in had:
            wanted.setdefault("security_group_ids", had)
    plan = with_care_on_return(work.plan, wanted, reinstalled=bool(repair and repair.reinstall))
    driver = NodeCareDriver(site.api, care_of(plan.target), site.projects, repairer.kube, lambda: site.nodes().all)
    return replace(work, plan=plan, others=(*work.others, driver))


def _due(group: Group, work: Work) -> Due:
    api, settings, plan = group.site.api, declared(group.wanted), work.plan
    leaving = {fate.machine: fate.kind for fate in plan.fates if fate.kind in ("removed", "released") and fate.machine}
    nodes = [node for node in group.members if not (node.busy or node.failed or node.instance_id in leaving)]
    held = group.site.machines().by_id
    if unlisted := [node.instance_id for node in nodes if node.instance_id not in held]:
        raise Refused(f"{group.target}: epc does not list {listed(unlisted)}. Set project_ids to their project.")
    outside = [each for each in _reserves(group) if each in held and not held[each]["cluster_id"]]
    assets = {key: held[key] for key in (*(node.instance_id for node in nodes), *outside)}
    unfit = [key for key, machine in assets.items() if machine["status"] in UNFIT]
    assets = {key: machine for key, machine in assets.items() if key not in unfit}
    nodes = [node for node in nodes if node.instance_id in assets]
    members = {node.instance_id: assets[node.instance_id] for node in nodes}
    released = {key: held[key] for key, kind in leaving.items() if kind == "released" and key in held}
    if RENEW in settings:
        api.call(RENEW, {})  # raises now, and not after a purchase, if trade has no endpoint

    machines, notes = {}, [f"{key} is {held[key]['status']}, so its settings are not checked." for key in unfit]
    for action, values in settings.items():
        if action == LABEL and group.kube:
            machines[action] = mislabelled(group.kube, members, labelled=values["topology_labels"])
        elif action == TEST:
            machines[action] = _untested(group, nodes)
        else:
            lifted = released if action == PROTECT and not values["delete_protection"] else {}
            found = known_differences(api, values, members if action == SECURE else assets | lifted, group.target)
            machines[action] = list(found)
            notes += _lost_groups(found, values) if action == SECURE else ()
    if group.wanted.get("auto_renew") and (daily := [key for key in assets if not is_subscribed(assets[key])]):
        notes.append(f"These have no subscription to renew: {listed(daily)}.")
    renewing = _renewing(api, {key: held[key] for key in leaving if key in held}) if RENEW in settings else []
    if kept := [key for key in renewing if key not in released]:
        notes.append(f"These are kept, and go on renewing: {listed(kept)}. kce_epc_host turns that off.")
    return Due(machines, [key for key in renewing if key in released], notes)


def _reserves(group: Group) -> list[str]:
    """Its spares and parked machines. A spare that groups share follows the first of them that has a say."""
    if group.wanted["state"] == "absent":
        return []
    earlier = takewhile(lambda each: each.get("name", "") != group.name, group.site.declared)
    theirs = {spare for each in earlier if declared(each).keys() & {RENEW, PROTECT} for spare in each.get("spares", [])}
    own = {*group.wanted.get("spares", []), *group.ledger.parked_here()} - theirs
    return sorted(own - {*group.site.nodes().by_machine, *group.wanted.get("ignore_instance_ids", [])})


def _untested(group: Group, nodes: Sequence[Node]) -> list[str]:
    """A node that passed as its task was cut off is still cordoned."""
    running = [node for node in nodes if node.running]
    cordoned = left_cordoned(group.kube, [node.instance_id for node in running], PURPOSE) if group.kube else []
    return sorted({*untested(group.site.api, running), *(node.machine for node in cordoned)})


def _renewing(api: KceApi, machines: Mapping[str, Values]) -> list[str]:
    live = renewals(api, [key for key, machine in machines.items() if is_subscribed(machine)])
    return sorted(key for key, values in live.items() if values["auto_renew"])


def _lost_groups(found: Mapping[str, Values], settings: Values) -> Iterator[str]:
    had = {each for values in found.values() for each in values["security_group_ids"]}
    if lost := sorted(had - set(settings["security_group_ids"])):
        yield f"Members leave these security groups: {listed(lost)}."
