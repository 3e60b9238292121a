"""Pausing, resuming or cancelling one of ACK's tasks. Nothing here calls the cloud."""

from __future__ import annotations

from collections.abc import Sequence

from ..._core.engine.draft import Draft
from ..._core.engine.fates import Fate, FateKind
from ..._core.engine.plan import Check, Plan, Step, Target
from ..._core.errors import Refused
from ..._core.schema.fields import Options, Values
from ..._core.words import listed
from ..node.model import label_of
from ..operations import Operation
from .kept import KEEP

# For each state that can be asked for: the call, its verb, and the states in which there is nothing to do.
STEERING = {
    "running": ("ResumeTask", "resume", ("running", "pending", "success")),
    "paused": ("PauseTask", "pause", ("paused",)),
    "cancelled": ("CancelTask", "cancel", ("cancelled",)),
}


def plan_steering(options: Options, operation: Operation, nodes: Sequence[Values], to_keep: Sequence[str]) -> Plan:
    """`nodes` are those that the task may reach. `to_keep` are the machines that a cancelled removal leaves."""
    draft, state = Draft(Target("task", operation.id)), options["state"]
    action, verb, reached = STEERING[state]
    given_up = state == "cancelled" and operation.removes
    if operation.state not in reached and not (given_up and operation.state == "failed"):
        if operation.ended:
            raise Refused(f"{operation} has ended, in state {operation.state}. ACK cannot {verb} it any more.")
        draft.update("state", operation.state, state, "cannot be undone" * (state == "cancelled"))
        if state == "running":
            draft.fates += _fates(operation, nodes)
            draft.notes.append("it goes on with all that it was started for. Nodes that it buys are not counted here.")
        else:
            draft.notes.append("nodes that it has begun are finished, and nothing is rolled back.")
        steered = (Check("steered", {"state": state, "since": operation.updated}),)
        after = (Check("stopped", wait=True),) if given_up else steered
        draft.steps.append(Step(action, f"{verb} it", landed=steered, after=after))
    if to_keep:
        draft.update("kept", [], list(to_keep))
        draft.steps.append(Step(KEEP, f"put {listed(to_keep)} back into service", {"machines": list(to_keep)}))
    return draft.freeze(options)


def _fates(operation: Operation, nodes: Sequence[Values]) -> list[Fate]:
    """ACK does not say whether an upgrade replaces disks, or whether a removal releases machines."""
    kind: FateKind
    if operation.removes or operation.type.endswith("_delete"):
        kind, note = "removed", "and released, if the task was told to"
    elif operation.type.startswith("nodepool") and (operation.upgrades or "config" in operation.type):
        kind, note = "restarted", "and reinstalled, if the task was told to"
    else:
        return []
    named = operation.yet_to_reach(nodes)
    if not named:
        return [Fate(kind, drain="drained", count=len(nodes), note="at most")] if nodes else []
    return [Fate(kind, node["instance_id"], label_of(node), "drained", note=note) for node in named]
