"""The steps that a plan takes in Kubernetes. Nothing here calls it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass

from .._core.engine.fates import Drain
from .._core.engine.plan import Check, Step, Target, Timeout
from .._core.schema.fields import Options
from .._core.words import listed
from .fields import DrainRules, drain_rules

NODES = Target("Kubernetes", "")
GPU_TIMEOUT = Timeout(600, "Check its GPU driver, or swap the machine. kce_epc_health_info shows hardware faults.")


@dataclass(frozen=True)
class Kubernetes:
    """What a rollout can have done there. Without a kubeconfig that is nothing, and `fate` says what comes of it."""

    fate: Drain
    purpose: str = ""  # noted with a cordon. Empty without a kubeconfig
    rules: DrainRules | None = None
    old_boot: str = ""  # a silent node stays Ready for most of a minute, so only a new boot ID shows that it is back
    unjoined: frozenset[str] = frozenset()  # members that never got a machine, and so have nothing to drain

    @classmethod
    def of(cls, options: Options, purpose: str) -> Kubernetes:
        rules = drain_rules(options)
        fate: Drain = "drained" if rules else "waived" if "drain" in options else "undrained"
        return cls(fate, purpose if "kubeconfig" in options else "", rules)

    def drain(self, machines: Sequence[str]) -> list[Step]:
        machines = [each for each in machines if each not in self.unjoined]
        if not (self.rules and machines):
            return []
        body = {"machines": list(machines), "rules": asdict(self.rules), "purpose": self.purpose}
        first = " once its Jobs have finished" if self.rules.wait_for_jobs else ""
        return [Step("Drain", f"cordon and drain {listed(machines)}{first}{self.rules.losses}", body, target=NODES)]

    def wait_until_ready(self, machines: Sequence[str]) -> list[Step]:
        ready = Check("ready", {"machines": list(machines), "old_boot": self.old_boot or None}, wait=True)
        gpus = Check("gpus", {"machines": list(machines)}, wait=GPU_TIMEOUT)
        summary = f"wait until Kubernetes shows {listed(machines)} as ready"
        return [Step("Wait", summary, target=NODES, after=(ready, gpus), writes=False)] if self.purpose else []

    def uncordon(self, machines: Sequence[str]) -> list[Step]:
        body = {"machines": list(machines), "purpose": self.purpose}
        return [Step("Uncordon", f"uncordon {listed(machines)}", body, target=NODES)] if self.purpose else []


def cordon_step(machines: Sequence[str]) -> Step:
    """For a cordon that was the user's. It has no purpose, so it is never lifted."""
    return Step("Cordon", f"cordon {listed(machines)}", {"machines": list(machines), "purpose": ""}, target=NODES)


def relabel_step(machines: Sequence[str], wanted: Options) -> Step:
    names = ("labels", "taints", "purge_labels", "purge_taints")
    body = {"machines": list(machines), "wanted": {name: wanted[name] for name in names if name in wanted}}
    return Step("Relabel", f"set the labels and taints of {listed(machines)}", body, target=NODES)
