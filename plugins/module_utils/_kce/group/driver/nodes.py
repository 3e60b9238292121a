"""Adding nodes to a cluster and taking them out, through kce2. An order is sent once, and never again."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from contextlib import suppress

from ...._core.documents import Document, as_documents, as_int, dig, text_at
from ...._core.engine.jobs import InProgress, Job, look_for
from ...._core.engine.plan import Step
from ...._core.errors import CloudError, Failure, Outdated, Refused, TimedOut, Unreachable, Unusable
from ...._core.words import listed, n_nodes
from ...._kube.api import KubeApi
from ...._kube.gpus import awaited_gpus
from ...._nodes.health import gate
from ...node.model import Node, gpu_counts
from ..drift import IN_KUBERNETES, differences
from ..model import APPEAR_SECONDS, Group
from ..notes import KEPT, REPLACED, RIGHTS, NotedList, Notes
from .base import GroupDriver


class NodeDriver(GroupDriver):
    look_seconds = APPEAR_SECONDS

    def __init__(self, group: Group) -> None:
        super().__init__(group, group.target)
        self._planned_on = {node.id for node in group.members}
        self._joined: set[str] = set()  # the machines of this task's joins
        # Of the order that was sent last:
        self._before: set[str] = set()  # the members that it did not bring
        self._joining: list[str] = []  # its machines, unless it buys them
        self._expected = 0
        self._wipes = False
        self._refused: list[str] = []
        # Of a removal:
        self._failed_before: set[str] = set()

    def send(self, step: Step) -> Document:
        if not step.writes:
            return {}
        if step.action == "DeleteNode":
            return self._delete(step.body)
        body = copy.deepcopy(step.body)
        basic = body["NodeInstanceSet"][0]["BasicSetting"]
        if basic["IsNew"]:
            return self._buy(body, basic["Num"])
        self._joining = [self.machine_id(each) for each in step.query.get("machines", basic["ExistedInstances"])]
        self._expected, self._wipes = len(self._joining), bool(step.query and basic["ReInstall"])
        self._joined.update(self._joining)
        self._before = {node.id for node in self.group.look() if node.instance_id not in self._joining}
        if step.query:
            outside = [host["id"] for host in self.site.held(self._joining).values() if not self.has_joined(host)]
            basic["ExistedInstances"] = outside
        return self.api.write(self.api.call("AddEpcNodes", body)) if basic["ExistedInstances"] else {}

    def _buy(self, body: Document, count: int) -> Document:
        orders = self.group.orders
        assert orders is not None, "only a group with a count buys"
        self._joining, self._expected = [], count
        self._before = {node.id for node in self.group.members}
        call = self.api.call("AddEpcNodes", body)
        try:
            orders.open(count, sorted(self._before))
        except Failure:
            orders.withdraw()
            raise
        try:
            return self.api.write(call)
        except (CloudError, Unreachable, Unusable):
            orders.withdraw()
            raise

    def _note_order(self, count: int, members: int) -> Job[None]:
        group, orders = self.group, self.group.orders
        assert orders is not None, "only a group with a count buys"
        try:
            yield from orders.announce(count, group.look())
            # After another controller's swap there are as many members as before, so they are compared too.
            staying = [node for node in group.look() if not node.leaving]
            if len(self._new()) <= self._expected:  # they came by this task's last order or join
                self._planned_on |= {node.id for node in self._new()}
            self._planned_on |= {node.id for node in staying if node.instance_id in self._joined}
            if len(staying) > members or any(node.id not in self._planned_on for node in staying):
                raise Outdated("it has got new members since the plan was made, so nothing was ordered. Rerun.")
        except Failure:
            orders.withdraw()
            raise

    def _note_names(self, machines: dict[str, str]) -> Job[None]:
        group = self.group
        for entry in sorted({f"{name}={machine}" for name, machine in machines.items()} - group.notes.read(REPLACED)):
            try:
                yield from group.notes.publish(REPLACED, entry)
            except Failure as failure:
                raise Refused(
                    f"replace: could not note which machine a name stands for ({failure}). "
                    f"Give the ID instead ({', '.join(machines.values())}), or allow {RIGHTS}."
                ) from None
            group.replaced.local.add([entry])

    def _delete(self, body: Document) -> Document:
        group, nodes = self.group, self.site.nodes()
        machines, release = body.get("InstanceIds", []), body["InstanceDelete"]
        # A spare goes back to being one, for as long as it is listed.
        others = [each for each in machines if each not in group.wanted.get("spares", [])]
        going = [nodes.by_machine[each] for each in others if each in nodes.by_machine]
        for name in {node.group for node in going if node.group}:
            notes = Notes(self.site, name, enabled=group.notes.usable and not release)
            NotedList(notes, KEPT).add(node.instance_id for node in going if node.group == name)
        if release:
            group.releases.add(machines)
        else:
            group.releases.discard(machines)
        self._failed_before |= {node.id for node in group.members if node.status == "RemoveError"}
        try:
            return self.api.write(self.api.call("DeleteNode", body))
        except CloudError as error:
            if error.denied:
                group.releases.discard(machines)
            raise

    def accepted(self, step: Step, reply: Document) -> None:
        if step.action != "AddEpcNodes":
            return
        entries = as_documents(dig(reply, "Data.InstanceSet") or reply.get("InstanceSet"))
        node_ids = [text_at(each, "KceNodeId") for each in entries if each.get("KceNodeId")]
        self.group.accepted_ids += node_ids
        self._refused = [
            f"node {text_at(each, 'KceNodeId') or 'without ID'} (Code {each['Code']})"
            for each in entries
            if each.get("Code") is not None and as_int(each["Code"]) != 200
        ]
        journal = self.group.orders and self.group.orders.journal
        if journal and journal.order and not self._joining:
            journal.order.node_ids, journal.order.refused = node_ids, self._refused
            journal.save()

    def says_it_exists(self, error: CloudError) -> bool:
        """No code is known for it. A join of bought machines may be rejected because another controller made it."""
        return bool(self._joining) and self.group.by_count

    def until_finished(self, step: Step, reply: Document) -> Job[None]:
        if step.action == "NoteOrder":
            yield from self._note_order(**step.body)
        elif step.action == "NoteNames":
            yield from self._note_names(step.body)
        elif step.action == "NoteParked":
            yield from self.group.ledger.publish(**step.body)
        elif step.action == "NoteRepaired":
            yield from self.group.ledger.take_back(step.body["machines"])
        if step.action != "AddEpcNodes" or not self.check_arrived():
            return
        what = f"the order for {self.target} to show"
        with suppress(TimedOut):
            if (yield from look_for(self.run, APPEAR_SECONDS, lambda: not self.check_arrived(), what)):
                return
        raise self.group.unknown_outcome("The cloud accepted an order")

    def _new(self) -> list[Node]:
        return [node for node in self.group.look() if node.id not in self._before]

    def check_arrived(self) -> list[str]:
        arrived = len(self._new())
        if arrived >= self._expected - len(self._refused):
            return []
        return [f"only {arrived} of {self._expected} new nodes are there"]

    def check_none_refused(self) -> list[str]:
        if self._refused:
            self.group.fail_if_unwell(self._before, self._refused)
        return []

    def check_running(self) -> list[str]:
        new = self._new()
        coming = [node for node in new if not node.running]
        if any(node.failed for node in new) or not coming:
            self.group.fail_if_unwell({node.id for node in self.group.going}, self._refused)
            return []
        return [f"{len(coming)} of {self._expected} new nodes of {self.target}, such as {coming[0]}"]

    def check_as_ordered(self) -> list[str]:
        """A machine that was there before keeps its hardware and image, so only what Kubernetes holds must match."""
        wanted, new = self.group.wanted, self._new()
        complaints = self.check_arrived()
        if not all(node.running for node in new):
            return complaints
        machines, through_epc = self.group.look_at_machines(), set(self.group.bought.values())
        settable = (*IN_KUBERNETES, "image_id") if self._wipes else IN_KUBERNETES
        for node in new:
            bought = not self._joining or node.instance_id in through_epc
            found = [each for each in differences(wanted, node, machines) if bought or each.option in settable]
            complaints += [f"on {node} {each}" for each in found]
            machine = machines.get(node.instance_id)
            if machine and machine["id"] in through_epc and "ssh_key_id" in wanted and not machine["ssh_key_id"]:
                complaints.append(f"epc shows no SSH key on {machine['id']}, so you may not be able to log in")
            if node.group != wanted.get("name", node.group):
                complaints.append(f"{node} lacks the group label")
        return complaints

    def check_stopped(self, machines: list[str | int]) -> list[str]:
        instance_ids = [self.machine_id(each) for each in machines]
        hosts = self.site.held(instance_ids)
        if lost := [each for each in instance_ids if each not in hosts]:
            raise Failure(f"{self.target}: epc no longer lists {', '.join(lost)}, so they cannot join.")
        waiting = [host for host in hosts.values() if host["status"] != "Stopped" and not self.has_joined(host)]
        for host in waiting:
            self.group.fail_if_unfit(host)
        return [f"{len(waiting)} machines to stop, such as {host['id']} ({host['status']})" for host in waiting[:1]]

    def check_healthy(self, of: str, batch: list[str], size: int, max_unavailable: int, surge: bool) -> list[str]:
        group = self.group
        nodes, machines = group.look(), group.look_at_machines()
        if surge:
            group.fail_if_unwell({node.id for node in group.going})
        kube = group.kube.by_machine() if group.kube else None
        members = [node.member(machines, kube) for node in nodes if not node.leaving]
        if surge and group.kube and (lacking := self._successors_lacking_gpus(group.kube, len(batch))):
            return lacking
        return gate(members, batch, size, max_unavailable, surge=surge)

    def _successors_lacking_gpus(self, kube: KubeApi, count: int) -> list[str]:
        """A rerun cannot know which are successors, and takes the newest that came after all those that go."""
        going = self.group.going
        newest = sorted((node for node in self.group.look() if not node.leaving), key=lambda node: node.age_rank)[::-1]
        successors = [node.instance_id for node in newest[:count] if all(node.created > each.created for each in going)]
        return awaited_gpus(kube, gpu_counts(self.group.machines, successors))

    def _remaining(self, node_ids: Sequence[str]) -> list[Node]:
        self.group.look()
        nodes = self.site.nodes()
        return [nodes.by_id[each] for each in node_ids if each in nodes.by_id]

    def check_no_nodes(self, machines: list[str]) -> list[str]:
        nodes = self.site.nodes().by_machine
        return [f"{each} has become {nodes[each]}" for each in machines if each in nodes]

    def check_as_planned(self, nodes: dict[str, str]) -> list[str]:
        """A machine that has left and joined again is another node, which nobody drained or agreed to lose."""
        live = self.site.nodes().by_machine
        others = [
            live[machine] for machine, node_id in nodes.items() if machine in live and live[machine].id != node_id
        ]
        return [f"{node.instance_id} has become {node}, so it is not removed" for node in others]

    def check_leaving(self, node_ids: list[str]) -> list[str]:
        return [f"{node} is not leaving" for node in self._remaining(node_ids) if not node.leaving]

    def check_gone(self, node_ids: list[str]) -> list[str]:
        left = self._remaining(node_ids)
        if stuck := [node for node in left if node.status == "RemoveError" and node.id not in self._failed_before]:
            raise Failure(f"The cloud accepted the removal, but these are still there: {', '.join(map(str, stuck))}.")
        if any(node.leaving for node in left):
            return [InProgress(f"{n_nodes(len(left))} to leave, such as {left[0]}")]
        return [f"{listed([str(node) for node in left])} to leave"] if left else []

    def check_at_rest(self) -> list[str]:
        members = self.group.look()
        busy = [] if any(node.failed for node in members) else [node for node in members if node.arriving]
        return [f"{n_nodes(len(busy))} of {self.target}, such as {node}" for node in busy[:1]]
