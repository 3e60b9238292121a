"""The tasks that manage bare-metal nodes: kce_epc_nodes, and kce_epc_node_set for several groups."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, cast

from ..._core.engine.driver import Driver, Work
from ..._core.engine.executor import execute, preview_only
from ..._core.engine.jobs import Job, drive_all
from ..._core.engine.run import Run
from ..._core.engine.task import STATE, Task, force
from ..._core.errors import Failure, Problems, Refused
from ..._core.schema.containers import Blocks
from ..._core.schema.fields import Field, Options, Values
from ..._core.schema.nesting import Nesting, inherit, item_fields, refuse_repeats
from ..._core.words import listed, look_alikes
from ..._kube.api import KubeApi
from ..._kube.drain import back_in_service
from ..._kube.fields import DRAIN, KUBECONFIG
from ..._nodes.fields import ROLL_NODES, ROLLOUT, with_roll
from ..._nodes.outdated import Comparison
from ..care.tasks import caring_for_group
from ..client.api import KceApi
from ..client.connection import CONNECTION
from ..client.kubernetes import connect
from ..cluster.model import Cluster, find_cluster, list_clusters, no_cluster, require_cluster
from ..machine.checks import check_joinable
from ..repair.driver import with_what_is_left
from ..repair.recovery_tasks import Recovery
from ..roll.tasks import Rolling
from .driver.kubernetes import GroupKubeDriver
from .driver.machines import GroupMachineDriver
from .driver.nodes import NodeDriver
from .facts import Facts, gather_facts
from .fields import CLUSTER, GROUP_FIELDS, WAITING
from .ledger_upkeep import update_ledger
from .model import REMOVAL, Group, unlisted
from .moves import Holdings, Moves, choose_moves
from .observe import observe
from .plan import plan_group
from .releases import find_unjoined, still_billing, wait_for_earlier_releases
from .report import report
from .rules import checked
from .site import OWN_MACHINES, Site

if TYPE_CHECKING:
    from ..options import GroupOptions, KceEpcNodeSetOptions, KceEpcNodesOptions


class Item:
    """A group on its way through the task."""

    def __init__(self, group: Group, options: Options) -> None:
        self.group, self.recovery, self.moves = group, Recovery(group), Moves()
        self.rolling = Rolling(group, self.recovery, options)
        self.work: Work | None = None
        self.listed_joins: list[str] = []

    def prepare(self, *, in_set: bool) -> Job[None]:
        group = self.group
        group.read_journals()
        yield from wait_for_earlier_releases(group)
        yield from self.recovery.before_planning()
        held, self.moves = yield from observe(group, self.rolling.with_swaps)
        self.recovery.after_planning(self.moves.lost, self.rolling.choice.reinstall)
        group.going = self.moves.remove
        self.listed_joins = [each for each in self.moves.join if each in group.listed - held.swapped]
        group.unreleased = [each for each in group.unreleased if each not in self.moves.discard]  # asked for again
        plan = plan_group(group.wanted, held, self.moves, gather_facts(group, held, self.moves))
        others: list[Driver] = [GroupMachineDriver(group)]
        if group.kube:
            others.append(GroupKubeDriver(group, group.kube))
        section = (str(group.target),) if in_set else ()
        plan = self.rolling.planned(replace(plan, section=section), held, self.moves)
        work = Work(plan, NodeDriver(group), (*others, *self.rolling.drivers))
        self.work = caring_for_group(work, group)

    @property
    def changed(self) -> bool:
        return any(work.changed for work in (self.work, *self.recovery.last, self.rolling.work) if work)

    def report(self) -> Values:
        return report(self.group, self.moves, self.work)


def groups_of(api: KceApi, cluster: Cluster, declared: Sequence[GroupOptions], options: Options) -> list[Group]:
    site = Site(api, cluster, [wanted["project_id"] for wanted in declared if "project_id" in wanted], declared)
    clients: dict[str, KubeApi | None] = {}
    groups = []
    for wanted in declared:
        key = json.dumps(wanted.get("kubeconfig"), sort_keys=True)
        if "kubeconfig" in wanted and key not in clients:
            clients[key] = connect(api.run, {**options, "kubeconfig": wanted["kubeconfig"]})
        groups.append(Group(site, wanted, clients.get(key)))
    return groups


def _converge(run: Run, items: Sequence[Item], *, in_set: bool) -> None:
    try:
        if items:
            _prepare(run, items, in_set=in_set)
        _carry_out(run, items)
    except Failure as failure:
        if run.wrote_at is not None:
            run.refresh()
        sentences = [str(failure)]
        for item in items:
            find_unjoined(item.group, item.moves)
            if machines := item.group.unjoined:
                sentences.append(f"{item.group.target}: bought and not joined, and billing: {', '.join(machines)}.")
        raise failure.reworded("\n".join(sentences)) if sentences[1:] else failure from None
    if leftovers := [sentence for item in items for sentence in still_billing(item.group, item.moves)]:
        raise Failure("\n".join(leftovers))
    if outdated := [sentence for item in items for sentence in item.rolling.left_outdated()]:
        raise (Refused if run.wrote_at is None else Failure)("\n".join(outdated))


def _carry_out(run: Run, items: Sequence[Item]) -> None:
    # New capacity first: the work of nodes that leave has to go somewhere.
    stages: list[list[Work]] = [[], [], []]
    for item in items:
        stage = 0 if not item.moves.lost else 1 if item.moves.added else 2
        stages[stage] += [item.work] if item.work else []
    repairs = [work for item in items for work in item.recovery.last]
    first = [work for item in items for work in item.recovery.first]
    rolls = [[item.rolling.work] for item in items if item.rolling.work]  # one by one, so that a bad image stops at one
    try:
        execute(run, [first, *stages, repairs, *rolls], max(len(items), len(repairs)))
    except Failure as failure:
        run.refresh()
        if left := " ".join(filter(None, map(_uncordon_what_stays, items))):
            raise failure.reworded(f"{failure} {left}") from None
        repairs += [work for item in items for work in item.rolling.cut_short()]
        raise with_what_is_left(run, failure, repairs) from None
    for item in items:
        item.recovery.finish()
        group = item.group
        update_ledger(group, item.moves)
        if item.moves.remove:
            group.fail_if_unwell({node.id for node in group.going})
        if group.orders and group.wanted["state"] == "absent":
            group.orders.close()  # all of it was refused or has been removed


def _prepare(run: Run, items: Sequence[Item], *, in_set: bool) -> None:
    groups = [item.group for item in items]
    site = groups[0].site
    site.lock_groups({each.name if each.by_count else OWN_MACHINES: each.wanted["wait_timeout"] for each in groups})
    _refuse_look_alikes(site, groups)
    for kube in {group.kube for group in groups if group.kube}:
        site.check_kubeconfig(kube)
    jobs = [(item.prepare(in_set=in_set), item.group.wanted["wait_timeout"]) for item in items]
    if failures := [failure for failure in drive_all(run, jobs, len(jobs)) if failure]:
        raise failures[0].reworded("\n".join(map(str, failures)))
    refuse_repeats("groups: node", (node.id for group in groups for node in group.members))
    if own := [machine for item in items for machine in item.listed_joins]:
        warnings = check_joinable(site.api, site.cluster, own)
        for item in items:
            if item.work and (notes := [note for machine in item.moves.join for note in warnings.get(machine, ())]):
                item.work.plan = replace(item.work.plan, notes=(*item.work.plan.notes, *dict.fromkeys(notes)))
    if in_set:
        _warn_of_unlisted(site, groups)


def _refuse_look_alikes(site: Site, groups: Sequence[Group]) -> None:
    live, declared, problems = site.nodes().by_group, [group.name for group in groups], Problems()
    for group in (each for each in groups if each.name and each.name not in live):
        absent = group.wanted["state"] == "absent"
        if others := look_alikes(group.name, sorted(live.keys() - declared if absent else {*live, *declared})):
            problems.add(
                f"{group.target}: there is a group {others[0]}, whose name differs only in case. "
                f"If you mean that group, write name: {others[0]}. Otherwise choose another name."
            )
    problems.refuse()


def _warn_of_unlisted(site: Site, groups: Sequence[Group]) -> None:
    """Taking a machine off instance_ids does not remove it."""
    for group in (each for each in groups if each.name and not each.by_count):
        if left := unlisted(site.nodes().by_group.get(group.name, []), group.wanted):
            site.run.warn(f"{group.target}: nodes with its label that instance_ids does not list stay: {listed(left)}.")


def _uncordon_what_stays(item: Item) -> str:
    """After a drain whose nodes were then not removed. If a removal may be under way, they stay cordoned."""
    group, work = item.group, item.work
    if not (group.kube and work and work.failure and any(step.action == "Drain" for step in work.done)):
        return ""
    removed = {each for step in work.sent if step.action == "DeleteNode" for each in step.body.get("InstanceIds", [])}
    return back_in_service(group.kube, {node.instance_id for node in group.going} - removed, REMOVAL)


def _nothing_to_do_without(api: KceApi, cluster: str) -> None:
    """The cluster may have been deleted. If its name is misspelt, its machines go on billing."""
    if look_alikes(cluster, [each.name for each in list_clusters(api)]):
        raise no_cluster(api, cluster)
    api.run.warn(f"{no_cluster(api, cluster)} Nothing is done.")
    execute(api.run, [])


def _manage_group(run: Run, options: KceEpcNodesOptions) -> None:
    wanted, api = checked(options), KceApi(run, options)
    run.result.update(nodes=[], drift=[], retained_instance_ids=[], unconfirmed_instance_ids=[], unverified=[])
    run.result.update(Comparison().view(), parked_instance_ids=[])
    if options["state"] == "absent" and find_cluster(api, options["cluster"]) is None:
        return _nothing_to_do_without(api, options["cluster"])
    cluster = require_cluster(api, options["cluster"])
    run.result["cluster_id"] = cluster.id
    items = [Item(group, options) for group in groups_of(api, cluster, [wanted], options)]
    try:
        return _converge(run, items, in_set=False)
    finally:
        run.result.update(items[0].report())


def declared_groups(options: KceEpcNodeSetOptions) -> list[GroupOptions]:
    shared = {name: value for name, value in options.items() if name in (KUBECONFIG.name, DRAIN.name)}
    declared, problems = [], Problems()
    for index, item in enumerate(options["groups"]):
        try:
            declared.append(checked(cast("GroupOptions", {**shared, **with_roll(inherit(item, options), options)})))
        except Refused as refusal:
            problems.add(f"groups[{index}]: {refusal}")
        if item.get("cluster", options["cluster"]) != options["cluster"]:
            problems.add(f"groups[{index}].cluster: {item['cluster']!r} is not this task's, {options['cluster']}.")
    with problems:
        refuse_repeats("groups", (item.get("name") for item in options["groups"]))
    with problems:
        refuse_repeats("instance_ids", (each for item in declared for each in item.get("instance_ids", [])))
    problems.refuse()
    return declared


def _without_cluster(api: KceApi, reference: str, declared: Sequence[GroupOptions]) -> None:
    """Something else makes Kingsoft's clusters, perhaps earlier in the same run, so a preview goes ahead."""
    works = []
    facts = Facts(api.region, warnings=[f"cluster {reference} does not exist yet. A real run fails until it does."])
    for wanted in (each for each in declared if each["state"] == "present"):
        plan = plan_group(wanted, Holdings(), choose_moves(wanted, Holdings()), facts)
        works.append(Work(replace(plan, section=(str(plan.target),)), Driver()))
    if works:
        preview_only(api.run, works, no_cluster(api, reference))
    else:
        _nothing_to_do_without(api, reference)


def _manage_set(run: Run, options: KceEpcNodeSetOptions) -> None:
    declared, api = declared_groups(options), KceApi(run, options)
    run.result.update(groups=[], cluster_id=None)
    if not declared:
        run.warn("groups (in role epc: epc_node_groups) is empty, so no group is checked or changed.")
    cluster = find_cluster(api, options["cluster"])
    if cluster is None:
        return _without_cluster(api, options["cluster"], declared)
    return converge_set(run, cluster, [Item(group, options) for group in groups_of(api, cluster, declared, options)])


def converge_set(run: Run, cluster: Cluster, items: Sequence[Item]) -> None:
    run.result["cluster_id"] = cluster.id
    try:
        return _converge(run, items, in_set=True)
    finally:
        run.result["groups"] = [
            {"name": item.group.name or None, "changed": item.changed, **item.report()} for item in items
        ]


EPC_NODES = Task((CLUSTER, *GROUP_FIELDS, *CONNECTION), _manage_group)
EPC_NODE_SET = Task(
    (
        CLUSTER,
        Field(
            "groups",
            Blocks(item_fields((CLUSTER, *GROUP_FIELDS)), 500),
            "The groups, as options of M(cncloud.k8s.kce_epc_nodes).",
            required=True,
        ),
        replace(KUBECONFIG, doc=f"{KUBECONFIG.doc} It serves every group that has none of its own."),
        replace(DRAIN, doc=f"{DRAIN.doc} It serves every group that has none of its own."),
        replace(ROLL_NODES, doc=f"{ROLL_NODES.doc} It serves every group that has none of its own."),
        replace(ROLLOUT, doc=f"{ROLLOUT.doc} It serves every group, and a sub-option that a group sets wins."),
        STATE,
        force("Consent to remove nodes from any group, and to a new C(NoExecute) taint."),
        *WAITING,
        *CONNECTION,
    ),
    _manage_set,
    nesting=Nesting({"groups": "kce_epc_nodes"}, CONNECTION),
)
