"""The one place that holds a loss to its consent. Planners only state what happens to each machine."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from ..fates import Fate, FateKind, sentence
from ..plan import Plan

# The option that consents to each fate. A fate that is not here is refused.
CONSENT: dict[FateKind, str] = {
    "evicted": "force",
    "stopped": "force",
    "restarted": "force",
    "wiped": "reinstall",
    "removed": "force",
    "released": "force",
}
OR_APPROVE = ", or save the plan with plan_out and apply it with approved_plan"


def _refusal(plan: Plan, fates: Collection[Fate], remedy: str) -> str:
    return " ".join(filter(None, [f"{plan.target}:", plan.cause, f"This {sentence(fates)}." if fates else "", remedy]))


def refusals(plan: Plan, purpose: Collection[FateKind], *, approved: bool) -> Iterator[str]:
    """`purpose` has the fates that are the task's whole meaning. `approved` says that a person reads the plan."""
    losses = [fate for fate in plan.fates if fate.is_loss]
    by_option: dict[str | None, list[Fate]] = {"force": []} if plan.force_only else {}
    consented = set(plan.consented)  # they go in their turn, while a taint evicts from all at once
    for fate in losses:
        if fate.kind not in purpose and (fate.kind == "evicted" or fate.machine not in consented):
            by_option.setdefault(CONSENT.get(fate.kind), []).append(fate)
    for option, fates in by_option.items():
        approvable = option == "force" and not plan.force_only
        if option is None:
            yield _refusal(plan, fates, "No option consents to that.")
        elif option not in plan.consents and not (approvable and approved):
            yield _refusal(plan, fates, f"Set {option}: true to go on{OR_APPROVE * approvable}. {plan.advice}".strip())
    if undrained := [fate for fate in losses if fate.stops_pods and fate.drain != "waived"]:
        yield _refusal(plan, undrained, "Give kubeconfig to have them drained, or set drain: false to stop their pods.")
