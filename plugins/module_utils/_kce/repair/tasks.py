"""The task kce_epc_node_repair: observing the nodes, and taking them through their repair a few at a time."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from ..._core.engine.driver import Work
from ..._core.engine.executor import execute
from ..._core.engine.files import lock
from ..._core.engine.jobs import drive
from ..._core.engine.plan import Plan
from ..._core.engine.run import Run
from ..._core.engine.task import Task
from ..._core.errors import Failure, Problems
from ..._core.schema.fields import Options
from ..._core.schema.nesting import Nesting
from ..._kube.api import KubeApi
from ..._kube.drain import preview_drain
from ..._kube.fields import drain_rules
from ..._kube.gpus import missing_gpus
from ..._nodes.rollout import Pace, Rollout
from ..care.tasks import caring_for_repair
from ..client.api import KceApi
from ..client.connection import CONNECTION
from ..client.kubernetes import connect
from ..client.probing import check_removable, settle_encoding
from ..cluster.model import require_cluster
from ..group.site import Site
from ..machine.model import hosts_by_id
from .driver import RepairDriver, wait_for_earlier_runs, with_what_is_left
from .fields import REPAIR_FIELDS
from .journal import Journal
from .model import DONE, OPEN, Seen
from .notes import cannot_note
from .plan import check, plan_repair, task_of, with_pods
from .selection import select

if TYPE_CHECKING:
    from ..options import KceEpcNodeRepairOptions


def _drivers(site: Site, kube: KubeApi | None, options: KceEpcNodeRepairOptions) -> list[RepairDriver]:
    run, timeout = site.run, options["wait_timeout"]
    drive(run, lock(run, "kce", site.cluster.id, "(repairs)"), timeout)
    journal, nodes = Journal(site, cloud_notes=options.get("cloud_notes", True)), site.nodes().all
    if kube:
        site.check_kubeconfig(kube)
    task = task_of(options)
    repairs = {
        machine: repair
        for machine, repair in journal.standing().items()
        if repair.stage != DONE or repair.belongs_to(task)
    }
    machines = select(options, nodes, repairs, lambda ids: hosts_by_id(site.api, ids, site.projects))
    # A group that misses a member would buy another, so its tasks wait until this one has ended.
    groups = {node.group for node in nodes if node.instance_id in machines}
    groups |= {repair.group for machine, repair in repairs.items() if machine in machines}
    site.lock_groups(dict.fromkeys(filter(None, groups), timeout))
    members = {node.instance_id for node in nodes}
    if others := [machine for machine in repairs if machine not in (*machines, *members)]:
        run.warn(f"These machines left the cluster in a repair that is not finished: {', '.join(others)}. Rerun it.")
    # Nothing ties together the nodes that are in no group, so of those only the task's own count.
    others_in_groups = {node.instance_id for node in nodes if node.group and node.group in groups and not node.leaving}
    others_in_groups |= {machine for machine, repair in repairs.items() if repair.group and repair.group in groups}
    neighbours = [*machines, *sorted(others_in_groups - {"", *machines})]
    drivers = [RepairDriver(journal, kube, each, machines, repairs.get(each)) for each in machines]
    for driver in drivers:
        driver.neighbours = neighbours
    return drivers


def _batches(driver: RepairDriver, works: Sequence[Work], batch_size: int) -> list[list[Work]]:
    """Each machine has a plan of its own. One that only ends an earlier repair takes nothing down, and has no gate."""
    due = {work.plan.target.id: work for work in works if work.plan.steps}
    ending = {machine for machine, work in due.items() if work.plan.steps[0].action != OPEN}
    members = [replace(each, down="under repair") if each.id in ending else each for each in driver.members()]
    pace = Pace("returns", batch_size, max_unavailable=batch_size, option="batch_size")
    rollout = Rollout(driver.owning_cluster(), members, due.keys(), pace)
    batches = list(rollout.batches())
    for batch in batches:
        for work in (due[machine] for machine in batch if machine not in ending):
            work.plan = replace(work.plan, steps=tuple(rollout.gated(batch, work.plan.steps)))
    return [[due[machine] for machine in batch] for batch in batches]


def repair_work(options: Options, driver: RepairDriver, planner: Callable[[Options, str, Seen], Plan]) -> Work:
    seen, kube, rules = driver.observe(), driver.kube, drain_rules(options)
    if kube and seen.unfinished:  # only here: a group must be able to end this repair, and then swap the machine
        seen = replace(seen, lacks_gpus=bool(missing_gpus(kube, driver.gpus_of([seen.machine]))))
    plan = planner(options, driver.cluster.id, seen)
    if kube and rules and seen.node and plan.fates:
        preview = preview_drain(kube, [seen.machine], rules, [seen.machine] if seen.node.running else [])
        plan = with_pods(plan, preview)
    obstacle = driver.journal.notes.tags.obstacle
    if obstacle and any(step.action == OPEN for step in plan.steps) and plan.details["repair"]["in_cloud"]:
        raise cannot_note(obstacle)
    return caring_for_repair(driver.work(plan), options)


def prepare_kce2(site: Site, works: Sequence[Work]) -> None:
    steps, nodes = [step for work in works for step in work.plan.steps], site.nodes()
    if any(step.action == "AddEpcNodes" for step in steps):
        settle_encoding(site.api, site.cluster.id, nodes.by_id)
    leaving = {step.body["InstanceIds"][0] for step in steps if step.action == "DeleteNode"}
    # One is enough, and must be: a list of all the nodes would not show that the list is ignored.
    sample = [(node.id, node.instance_id) for node in nodes.all if node.instance_id in leaving][:1]
    check_removable(site.api, site.cluster.id, dict(sample))


def _manage(run: Run, options: KceEpcNodeRepairOptions) -> None:
    check(options)
    drain_rules(options)
    api, kube = KceApi(run, options), connect(run, options)
    run.result.update(nodes=[], unverified=[])
    site = Site(api, require_cluster(api, options["cluster"]), declared=options.get("node_groups", []))
    drivers = _drivers(site, kube, options)
    drive(run, wait_for_earlier_runs(run, drivers), options["wait_timeout"])
    problems, works = Problems(), []
    for driver in drivers:
        with problems:
            works.append(repair_work(options, driver, plan_repair))
    problems.refuse()
    prepare_kce2(site, works)
    run.result["unverified"] = sorted({name for work in works for name in work.plan.unverified})
    size = options["batch_size"]
    batches = _batches(drivers[0], works, size) if any(work.plan.steps for work in works) else []
    try:
        execute(run, [[work for work in works if not work.plan.steps], *batches], size)
    except Failure as failure:
        raise with_what_is_left(run, failure, works) from None
    finally:
        run.result["nodes"] = [driver.seen_node.view() for driver in drivers if driver.seen_node]
    if drivers and not works[0].previewed:
        journal = drivers[0].journal
        try:
            journal.forget({*(driver.machine for driver in drivers), *journal.obsolete()})
        except Failure as failure:
            run.warn(f"The repair is done, but is still noted, so this task would do nothing for a day. {failure}")


EPC_NODE_REPAIR = Task(
    (*REPAIR_FIELDS, *CONNECTION),
    _manage,
    nesting=Nesting({"node_groups": "kce_epc_nodes"}, CONNECTION),
    purpose=("restarted",),
)
