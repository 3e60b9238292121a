"""One machine and its node during a repair, for the executor. It keeps the journal."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

from ..._core.documents import Document, as_documents, as_int, dig
from ..._core.engine.appraisal import Appraisal
from ..._core.engine.driver import Work
from ..._core.engine.executor import wait_for_earlier_operations
from ..._core.engine.jobs import InProgress, Job
from ..._core.engine.plan import Plan, Step, Target
from ..._core.engine.run import Run
from ..._core.errors import Failure, NoAnswer, TaskFailed
from ..._core.schema.fields import Values
from ..._kube.api import KubeApi
from ..._kube.drain import back_in_service
from ..._kube.driver import KubeDriver
from ..._kube.nodes import left_cordoned, nodes_of
from ..._nodes.health import Member, gate
from ..client.api import KceApi
from ..machine.driver import SHOW_SECONDS, MachineDriver
from ..machine.model import STOPPED, machine_label
from ..machine.preflight import Need, preflight
from ..node.model import Node, gpu_counts, list_nodes
from .journal import Journal
from .model import CLOSE, DONE, FORGET, LEAVING, OPEN, PURPOSE, RETURNING, ROLL, Repair, Seen

ACCEPTED = 200


def appraise_installs(api: KceApi, works: Sequence[Work], appraisal: Appraisal) -> Appraisal:
    """Kingsoft judges an image or a driver only once the node has left, so here a warning is enough to refuse."""
    found = preflight(api, [Need(each) for work in works for each in work.plan.details.get("installs", ())])
    for warning in found.warnings:
        appraisal.findings.add(f"{warning} To try it all the same, set preflight: warn.")
    for reason, checks in found.not_checked.items():
        for what in checks:
            appraisal.findings.skip(what, reason, asked=found.lookup_failed)
    return appraisal


class RepairDriver(MachineDriver):
    look_seconds = 60.0

    def __init__(
        self, journal: Journal, kube: KubeApi | None, machine: str, peers: Sequence[str], earlier: Repair | None
    ) -> None:
        site = journal.site
        super().__init__(site.api, machine, site.projects, peers)
        self.kube, self.cluster, self.journal = kube, site.cluster, journal
        self.earlier = earlier
        self.repair = earlier  # a plan that begins anew replaces it
        self.seen_node: Node | None = None
        self.neighbours: Sequence[str] = ()  # the machines whose health counts, this one among them
        self._unanswered = False

    def owning_cluster(self) -> Target:
        return self.cluster.target

    def appraise(self, works: Sequence[Work], *, prices: bool, checks: bool) -> Appraisal:
        """The same machines come back, so the bill stays as it is."""
        return appraise_installs(self.api, works if checks else (), Appraisal())

    def look(self) -> Values | None:
        self.seen = self.journal.site.hosts(self._peers).get(self.machine)
        return self.seen

    def node(self) -> Node | None:
        self.seen_node = self.journal.site.nodes().by_machine.get(self.machine)
        return self.seen_node

    def observe(self) -> Seen:
        kube_nodes = sorted(nodes_of(self.kube, [self.machine]), key=lambda each: each.down) if self.kube else []
        return Seen(self.machine, self.look(), self.node(), next(iter(kube_nodes), None), self.earlier)

    def work(self, plan: Plan) -> Work:
        if "repair" in plan.details:
            self.repair = Repair(**plan.details["repair"])
        return Work(plan, self, (KubeDriver(self.kube, self.gpus_of),) if self.kube else ())

    def gpus_of(self, machines: Sequence[str]) -> dict[str, int]:
        return gpu_counts(self.journal.site.held(self.neighbours or machines), machines)

    def unnamed_nodes(self) -> list[Node]:
        """A node may not show its machine until it runs."""
        return [node for node in list_nodes(self.api, self.cluster.id) if node.busy and not node.instance_id]

    def send(self, step: Step) -> Document:
        if step.action == OPEN and self.repair:
            self.journal.note(self.machine, self.repair)
        elif step.action == CLOSE:
            self._reached(DONE)
        elif step.action == FORGET:
            self.journal.forget([self.machine])
        if not step.writes:
            return {}
        returning = step.action in ("StartEpc", "AddEpcNodes")
        if returning:
            self._reached(RETURNING)
        try:
            reply = super().send(step)
            for entry in as_documents(dig(reply, "Data.InstanceSet")):
                if entry.get("Code") is not None and as_int(entry["Code"]) != ACCEPTED:
                    raise TaskFailed(f"kce2 did not take the machine back (Code {entry['Code']}).")
        except NoAnswer:
            self._unanswered = True
            raise
        except Failure:
            if returning and not self._unanswered:
                self._reached(self.repair.stage if self.repair else LEAVING)
            raise
        return reply

    def until_finished(self, step: Step, reply: Document) -> Job[None]:
        if step.action == OPEN:
            yield from self.journal.publish(self.machine)
        elif step.action == CLOSE:
            try:
                yield from self.journal.publish(self.machine)
            except Failure:
                self.journal.notes.forget([self.machine])
        else:
            yield from super().until_finished(step, reply)

    def under_way_from_earlier(self) -> str | None:
        node, repair = self.node(), self.earlier
        if node and node.leaving:
            return InProgress(f"{node} to leave")
        if node or not repair:
            return None
        what = f"{self} to show as a node, since an earlier run may have joined it"
        if self.unnamed_nodes():
            return InProgress(what)
        return what if repair.stage == RETURNING else None

    def _reached(self, stage: str) -> None:
        """A journal that cannot be written must not keep a machine off, or out of the cluster."""
        if self.repair:
            settings = self.repair.settings if stage != DONE else {}
            with suppress(Failure):
                self.journal.note(self.machine, replace(self.repair, stage=stage, settings=settings))

    def after_failure(self, work: Work) -> str:
        """Puts a node whose machine was not touched back into service. Says how it is left otherwise."""
        if self.earlier is None and all(step.action == "Drain" for step in work.sent):
            with suppress(Failure):
                self.journal.forget([self.machine])
            drained = any(step.action == "Drain" for step in work.done)
            return back_in_service(self.kube, [self.machine], PURPOSE) if self.kube and drained else ""
        states: dict[str, Callable[[], bool]] = {
            "out of the cluster": lambda: self.node() is None,
            "powered off": lambda: self.status() in (STOPPED, "Stopping"),
            "cordoned": lambda: bool(self.kube and left_cordoned(self.kube, [self.machine], PURPOSE)),
        }
        left = []
        for words, holds in states.items():
            try:
                left += [words] if holds() else []
            except Failure:
                left.append(f"perhaps {words}")
        label = f" ({machine_label(self.seen)})" if self.seen else ""
        return f"{self.machine}{label} is left {' and '.join(left)}. A rerun resumes its repair." if left else ""

    def says_it_exists(self, error: object) -> bool:
        """Only if an earlier run may have made the same request."""
        return self.earlier is not None

    def under_way(self, step: Step) -> str | None:
        if step.action in (OPEN, CLOSE, FORGET):
            return None
        if step.action != "DeleteNode":
            return super().under_way(step)
        node = self.node()
        return f"{node} to leave" if node and node.leaving else None

    def members(self) -> list[Member]:
        site, members = self.journal.site, []
        nodes, machines = site.nodes().by_machine, site.held(self.neighbours)
        kube = self.kube.by_machine() if self.kube else None
        cordoned = {node.machine for node in left_cordoned(self.kube, self.neighbours, PURPOSE)} if self.kube else ()
        for machine in self.neighbours:
            if machine in nodes and machine not in cordoned:
                members.append(nodes[machine].member(machines, kube))
            elif machine in nodes or machine in self.journal.repairs:
                members.append(Member(machine, "in a repair that is not finished"))
        return members

    def check_healthy(self, of: str, batch: list[str], size: int, max_unavailable: int, surge: bool) -> list[str]:
        return gate(self.members(), batch, size, max_unavailable, surge=surge)

    def check_same_node(self, node_id: str) -> list[str]:
        node = self.node()
        return [] if node and node.id == node_id else ["its node is no longer the one that was planned for"]

    def check_node_gone(self) -> list[str]:
        node = self.node()
        return [f"{node} is there"] if node else []

    def check_outside(self) -> list[str]:
        cluster = (self.look() or {}).get("cluster_id")
        return self.check_node_gone() if cluster in (None, self.cluster.id) else [f"it has joined cluster {cluster}"]

    def check_node_leaving(self) -> list[str]:
        node = self.node()
        return [] if node and node.leaving else ["its node is not leaving"]

    def check_node_listed(self) -> list[str]:
        return [] if self.node() or self.unnamed_nodes() else ["it has not shown as a node"]

    def check_joined_as(self, image_id: str, group: str | None) -> list[str]:
        node = self.node()
        if not (node and node.running):
            return []
        complaints = []
        if (installed := (self.look() or {}).get("image_id") or node.settings["image_id"]) not in (None, "", image_id):
            complaints.append(f"its image is {installed}, wanted {image_id}")
        if node.group != group:
            complaints.append(f"its group is {node.group}, wanted {group}")
        return complaints

    def check_node_runs(self) -> list[str]:
        node = self.node()
        if node and node.failed:
            rolled = self.repair and self.repair.task == ROLL
            how = "to try it again, with the old values to roll back" if rolled else "with reinstall: true"
            raise TaskFailed(f"{node} did not come up. Rerun {how}, or replace it.")
        return [] if node and node.running else [f"{node or f'the node of {self.machine}'} to run"]


def wait_for_earlier_runs(run: Run, drivers: Sequence[RepairDriver]) -> Job[None]:
    def under_way() -> str | None:
        awaited = [what for driver in drivers if (what := driver.under_way_from_earlier())]
        return max(awaited, key=lambda what: isinstance(what, InProgress), default=None)

    yield from wait_for_earlier_operations(run, under_way, SHOW_SECONDS)


def with_what_is_left(run: Run, failure: Failure, works: Sequence[Work]) -> Failure:
    run.refresh()
    failed = [(work.driver, work) for work in works if work.failure]
    sentences = [driver.after_failure(work) for driver, work in failed if isinstance(driver, RepairDriver)]
    return failure.reworded(" ".join([str(failure), *filter(None, sentences)])) if any(sentences) else failure
