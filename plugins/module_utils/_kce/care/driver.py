"""Applying renewal, delete protection, security groups and topology labels, and running burn-in tests.

Each step reads first, and writes only to the machines that differ. So it is harmless to repeat.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

from ..._core.documents import Document, as_flag, batched, text_at
from ..._core.engine.driver import Driver
from ..._core.engine.jobs import InProgress, Job
from ..._core.engine.plan import Step, Target
from ..._core.errors import CloudError, Failure, TaskFailed
from ..._core.schema.fields import Values
from ..._core.words import listed
from ..._kube.api import KubeApi
from ..._kube.nodes import cordon, edit_nodes, uncordon
from ..client.api import IDS_A_CALL, KceApi
from ..machine.driver import send_to_epc
from ..machine.model import CHANGING, hosts_by_id
from ..machine.subscriptions import AUTOMATIC, MANUAL
from ..machine.times import now
from ..node.model import Node
from .burn_in import BurnIn, burn_ins, name_for
from .model import LABEL, PROTECT, RENEW, TEST, differing
from .topology import label_patch

PURPOSE = "burn-in"  # of a cordon


class CareDriver(Driver):
    def __init__(self, api: KceApi, target: Target, projects: Sequence[str] = ()) -> None:
        self.api, self.target, self.projects = api, target, projects
        self.resends = api.resends
        self._refusals: list[Failure] = []

    def look(self) -> object:
        return None

    def hosts(self, machines: list[str] | None) -> dict[str, Values]:
        return hosts_by_id(self.api, self.ids(machines), self.projects)

    def ids(self, machines: list[str] | None) -> list[str]:
        return machines or []

    def send(self, step: Step) -> Document:
        """A machine that the cloud refuses holds up no other. The step then fails as it ends."""
        hosts, self._refusals = self.hosts(step.query["machines"]), []
        due = list(differing(self.api, step.body, hosts))
        batches = batched(due, IDS_A_CALL if step.action == RENEW else 1)
        for batch in batches:
            try:
                self._write(step.action, step.body, batch, hosts[batch[0]])
            except (CloudError, TaskFailed) as error:
                if error.kind == "denied":
                    raise
                self._refusals.append(error.reworded(f"{listed(batch)}: {error}"))
        if batches and len(self._refusals) == len(batches):
            self._fail_if_refused()
        return {}

    def _write(self, action: str, settings: Values, batch: list[str], host: Values) -> None:
        if action == RENEW:
            request: Document = {"InstanceIds": ",".join(batch), "RenewStrategy": MANUAL}
            if settings["auto_renew"]:
                request |= {"RenewStrategy": AUTOMATIC, "RenewDuration": settings.get("auto_renew_period", 1)}
            if as_flag(self.api.write(self.api.call(action, request)).get("success")) is False:
                raise TaskFailed(f"trade did not take {action}, and gave no reason.")
            return
        if action == PROTECT:
            request = {"DeleteProtection": "support" if settings["delete_protection"] else "unsupport"}
        else:
            card, groups = host["network_interface_id"], settings["security_group_ids"]
            request = {"NetworkInterfaceId": card, "SecurityGroupId": groups}
        send_to_epc(self.api, action, {"HostId": host["id"], **request}, host["id"])

    def _fail_if_refused(self) -> None:
        if self._refusals:
            raise self._refusals[0].reworded(listed(self._refusals, 10))

    def until_finished(self, step: Step, reply: Document) -> Job[None]:
        yield from ()
        self._fail_if_refused()

    def check_shown(self, action: str, settings: Values, machines: list[str] | None) -> list[str]:
        """A new machine may take a while to show in epc and in trade."""
        hosts = self.hosts(machines)
        if missing := [each for each in self.ids(machines) if each not in hosts or hosts[each]["status"] in CHANGING]:
            return [f"epc to show {listed(missing)} at rest"]
        live = differing(self.api, settings, hosts) if action not in (LABEL, TEST) else {}
        unknown = [key for key, values in live.items() if values is None]
        return [f"Kingsoft to report the {next(iter(settings))} of {listed(unknown)}"] if unknown else []

    def check_applied(self, action: str, settings: Values, machines: list[str] | None) -> list[str]:
        hosts = self.hosts(machines)
        wrong = [*differing(self.api, settings, hosts), *(each for each in self.ids(machines) if each not in hosts)]
        return [f"it does not show the declared {' and '.join(settings)} on {listed(wrong)}"] if wrong else []


class NodeCareDriver(CareDriver):
    """For machines that are nodes."""

    look_seconds = 45.0

    def __init__(
        self,
        api: KceApi,
        target: Target,
        projects: Sequence[str],
        kube: KubeApi | None,
        nodes: Callable[[], Sequence[Node]],
        older: Sequence[str] = (),
    ) -> None:
        """`older` are the IDs of the nodes that are not new."""
        super().__init__(api, target, projects)
        self.kube, self._nodes, self._older = kube, nodes, set(older)
        self._stale: dict[str, set[str]] = {}  # by node: the tests that had ended before this task asked for one
        self._asked: set[str] = set()  # the nodes whose test epc has accepted

    def ids(self, machines: list[str] | None) -> list[str]:
        if machines is not None:
            return machines
        return [node.instance_id for node in self._nodes() if node.running and node.id not in self._older]

    def send(self, step: Step) -> Document:
        machines = step.query["machines"]
        if step.action == TEST:
            self._start_tests(machines, step.body["burn_in"])
        elif step.action == LABEL and self.kube:
            hosts, on = self.hosts(machines), step.body["topology_labels"]
            edit_nodes(self.kube, hosts, lambda node: label_patch(node, hosts[node.machine], labelled=on))
        else:
            return super().send(step)
        return {}

    def check_shown(self, action: str, settings: Values, machines: list[str] | None) -> list[str]:
        nodes = self.kube.by_machine() if self.kube and action in (LABEL, TEST) else None
        if missing := [each for each in self.ids(machines) if nodes is not None and each not in nodes]:
            return [f"Kubernetes to show the nodes of {listed(missing)}"]
        return super().check_shown(action, settings, machines)

    def check_applied(self, action: str, settings: Values, machines: list[str] | None) -> list[str]:
        """Labels are read back as they are set."""
        return [] if action == LABEL else super().check_applied(action, settings, machines)

    def _tests(self, machines: list[str] | None) -> list[tuple[Node, list[BurnIn]]]:
        """A test that an earlier run left running counts. One that had ended does not."""
        tests, nodes, found = burn_ins(self.api), {node.instance_id: node for node in self._nodes()}, []
        for machine in self.ids(machines):
            if machine not in nodes:
                raise Failure(f"{machine} is no longer a node, so it is not tested.")
            node = nodes[machine]
            own = tests.get(name_for(node), [])
            stale = self._stale.setdefault(node.id, {test.id for test in own if test.is_over(now(self.api))})
            found.append((node, [test for test in own if test.id not in stale]))
        return found

    def _start_tests(self, machines: list[str] | None, kind: str) -> None:
        due = [(node, tests) for node, tests in self._tests(machines) if not any(test.passed for test in tests)]
        if self.kube:
            cordon(self.kube, [node.instance_id for node, _tests in due], PURPOSE)
        for node in (node for node, tests in due if not tests and node.id not in self._asked):
            request = {"InspectType": kind, "InspectName": name_for(node), "HostId": [node.instance_id]}
            if text_at(send_to_epc(self.api, TEST, request, node.instance_id), "InspectId"):
                self._asked.add(node.id)

    def check_started(self, machines: list[str] | None) -> list[str]:
        return [f"epc lists no test of {node.instance_id}" for node, tests in self._tests(machines) if not tests]

    def check_passed(self, machines: list[str] | None) -> list[str]:
        """Nodes that pass go into service, even if another fails."""
        results = {node.instance_id: tests for node, tests in self._tests(machines)}
        failed = [key for key, tests in results.items() if any(test.failed for test in tests)]
        passed = [key for key, tests in results.items() if key not in failed and any(test.passed for test in tests)]
        if running := [key for key in results if key not in (*failed, *passed)]:
            return [InProgress(f"epc to give a result of the burn-in test of {listed(running)}")]
        if self.kube:
            uncordon(self.kube, passed, PURPOSE)
        if failed:
            state = "Their nodes stay cordoned." if self.kube else "Their nodes take pods, as no kubeconfig is given."
            raise TaskFailed(
                f"these machines failed the burn-in test: {listed(failed)}. {state} A rerun tests them again. "
                "kce_epc_health_info may say what is wrong, and the playbook epc_swap puts spares in their place. "
                "After a swap that stopped here, name the old members too."
            )
        return []
