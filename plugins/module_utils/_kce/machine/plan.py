"""What to do to one machine: power it on or off, or release it. Nothing here calls the cloud."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from ..._core.engine.draft import Draft
from ..._core.engine.fates import Fate, FateKind
from ..._core.engine.plan import Check, Plan, Step
from ..._core.errors import Refused
from ..._core.schema.fields import Values
from .model import CHANGING, RELEASED, RUNNING, STOPPED, machine_label, machine_target

if TYPE_CHECKING:
    from ..options import KceEpcHostOptions

IN_NO_CLUSTER = Check("in_no_cluster")


def plan_host(options: KceEpcHostOptions, machine: str, host: Values | None, membership: str | None) -> Plan:
    draft = Draft(machine_target(machine))
    if options.get("state") == "absent":
        _plan_release(draft, options, machine, host, membership)
    elif host is None:
        raise Refused(f"instance_ids: {machine} is no machine in this region. Check its ID and the region.")
    elif "state" in options:
        _plan_power(draft, options, host, membership)
    return draft.freeze(options)


def _plan_release(
    draft: Draft, options: KceEpcHostOptions, machine: str, host: Values | None, membership: str | None
) -> None:
    if host is None:
        draft.notes.append("epc does not list it, so it counts as released.")
        return
    if host["status"] == RELEASED:
        return
    if membership:
        raise Refused(f"{draft.target} is not released: {membership}. Nodes are removed with kce_epc_nodes.")
    if options.get("delete_protection", host["delete_protection"]):
        raise Refused(
            f"{draft.target} has delete protection. To release it all the same, set delete_protection: false."
        )
    draft.delete({name: host[name] for name in ("name", "status", "instance_type")})
    draft.steps.append(_step("DeleteEpc", "release it", machine, Check("released"), [IN_NO_CLUSTER]))
    note = "the data on its disks is lost"
    if host["charge_type"] == "Monthly":
        note += f"; it is paid until {host['expires'] or 'its subscription ends'}, and Kingsoft may keep it till then"
    draft.fates.append(Fate("released", machine, machine_label(host), "needless", is_node=False, note=note))


def _plan_power(draft: Draft, options: KceEpcHostOptions, host: Values, membership: str | None) -> None:
    machine, state = host["id"], options["state"]
    # Only a preview sees a machine on its way. It plans for where that leads.
    status = (dict.fromkeys(CHANGING, RUNNING) | {"Stopping": STOPPED}).get(host["status"], host["status"])
    if status not in (RUNNING, STOPPED):
        raise Refused(f"{draft.target} is {status}. It must be {RUNNING} or {STOPPED} to be powered on or off.")
    if state != "started" and status == RUNNING:
        kind: FateKind = "restarted" if state == "restarted" else "stopped"
        # This task cannot drain, so `force` has no other meaning here than to do without.
        draft.fates.append(Fate(kind, machine, machine_label(host), "waived", is_node=bool(membership)))
        if membership:
            draft.force_only = True
            draft.cause = f"Its pods would stop without a drain, as {membership}."
            draft.advice = "Or use kce_epc_node_repair, which drains a node before it restarts it."
        draft.steps.append(stop_step(machine, "It is left powered off.", () if membership else (IN_NO_CLUSTER,)))
    if state == "restarted" or (state == "started" and status == STOPPED):
        draft.steps.append(start_step(machine))
    if state == "restarted":
        draft.update("restarted", False, True, "restarts the machine")
    elif state == "stopped" and draft.steps:
        draft.update("status", status, STOPPED, "powers the machine off")
    elif draft.steps:
        draft.update("status", status, RUNNING)


def in_state(*states: str) -> Check:
    return Check("state", {"states": list(states)})


def stop_step(machine: str, leaves: str = "", before: Sequence[Check] = ()) -> Step:
    step = _step("StopEpc", "power it off", machine, in_state(STOPPED), before)
    return replace(step, landed=(in_state("Stopping", STOPPED),), leaves=leaves)


def start_step(machine: str, leaves: str = "") -> Step:
    step = _step("StartEpc", "power it on", machine, in_state(RUNNING))
    return replace(step, landed=(in_state("Starting", RUNNING),), leaves=leaves)


def _step(action: str, summary: str, machine: str, goal: Check, before: Sequence[Check] = ()) -> Step:
    return Step(
        action,
        summary,
        {"HostId": machine},
        target=machine_target(machine),
        unless=(goal,),
        before=(*before, Check("at_rest", wait=True)),
        landed=(goal,),
        after=(goal,),
    )
