"""What to do to one node pool. Nothing here calls the cloud."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from ..._core.documents import Document, dig, put
from ..._core.engine.draft import Draft, new_values
from ..._core.engine.plan import Check, Plan, Step, Target
from ..._core.errors import Refused
from ..._core.schema.compare import Difference, properties
from ..._core.schema.fields import Options, Values, encode, encode_updates, sendable, stated
from ..checks import EXISTS, has_members, has_settings, in_state, nodes_ready
from ..node.edits import EDITED, Edit, edit_of
from ..node.model import ids_of
from ..roll.plan import plan_roll, without_surge
from .deletion_plan import plan_deletion
from .fields import POOL_FIELDS, effective, put_tag
from .implied import for_creation, with_implied
from .labels_plan import ON_NODES, note_running_nodes, reaches_nodes
from .management_plan import note_reboots, note_unknown_flags
from .markers import unfinished
from .model import Pool
from .node_config_plan import check_node_config, configuring, split
from .rules import check_against, complete, setting_warnings
from .settings.common import CREATE, MODIFY, Reach, reach_of
from .settings.node_config import CONTAINERD
from .shrink_plan import holding_size, plan_shrink
from .size_plan import (
    KEPT_BY_NODES,
    at_most,
    ceiling,
    keep_nodes,
    least_size,
    note_growth,
    planned_size,
    restate_size,
)
from .upgrade_flags import given_flags

if TYPE_CHECKING:
    from ..options import PoolOptions

REPLACE = "Role cncloud.k8s.ack_replace_pool moves its work to a new pool."
CLUSTERS_VSWITCHES = "(the cluster's, not yet known)"


def target_of(wanted: PoolOptions, pool: Pool | None) -> Target:
    return pool.target if pool else Target("node pool", wanted.get("name") or wanted["id"])


def plan_pool(wanted: PoolOptions, pool: Pool | None, nodes: Sequence[Values] = (), cluster_version: str = "") -> Plan:
    """`wanted` has been through `normalize`. `nodes` matter only if the pool is resized, tainted or rolled."""
    draft, live = Draft(target_of(wanted, pool)), pool.settings if pool else {}
    try:
        if wanted["state"] == "absent":
            plan_deletion(draft, wanted, pool, nodes)
            return draft.freeze(wanted)
        if pool is None and "id" in wanted:
            raise Refused(f"id: {wanted['id']!r} is no pool of this cluster. To create one, give name alone.")
        wanted = with_implied(wanted, live)
        draft.unverified += given_flags(wanted)
        check_against(wanted, live)
        check_node_config(wanted, live, (pool and pool.version) or cluster_version)
    except Refused as refusal:
        raise Refused(*(f"{draft.target}: {problem}" for problem in refusal.problems)) from None
    draft.notes += setting_warnings(wanted, live, cluster_version)
    if pool:
        held, pool = without_surge(draft, wanted, pool)
        _plan_update(draft, held, pool, nodes)
        if wanted.get("roll_nodes"):
            plan_roll(draft, held, pool, nodes)
    else:
        _plan_creation(draft, wanted)
    note_reboots(draft, wanted, live)
    return draft.freeze(wanted)


def _plan_creation(draft: Draft, wanted: PoolOptions) -> None:
    values = for_creation(wanted)
    draft.effective_options(POOL_FIELDS, values, {})
    containerd = values.pop(CONTAINERD.name, None)
    draft.create(properties(POOL_FIELDS, values))
    if "vswitch_ids" not in values:  # the driver adds them to the request once the cluster has them
        draft.create({"vswitch_ids": CLUSTERS_VSWITCHES})
    draft.add_nodes(least_size(values))
    body = complete(encode(POOL_FIELDS, sendable(POOL_FIELDS, values)), values, {})
    draft.steps.append(creation(body, values))
    if containerd:
        draft.update(CONTAINERD.name, None, containerd, CONTAINERD.effect)
        has_nodes = bool(least_size(values))
        draft.steps += configuring({CONTAINERD.name: containerd}, None, wanted, has_nodes=has_nodes, shows=True)


def creation(body: Document, wanted: Options, target: Target | None = None) -> Step:
    """It does not take containerd's settings."""
    taken = {name: value for name, value in wanted.items() if name != CONTAINERD.name}
    ready = (nodes_ready(size=size),) if (size := least_size(wanted)) else ()
    return Step(CREATE, "create it", body, target=target, landed=(EXISTS,), after=(*_as_declared(taken), *ready))


def _as_declared(wanted: Options) -> tuple[Check, ...]:
    """A pool reads `active` even when stock ran out on the way to its size, or to its autoscaler's minimum."""
    checks = [has_settings(POOL_FIELDS, wanted)]
    if "desired_size" in wanted:
        checks.append(Check("size", {"size": wanted["desired_size"]}))
    if least := dig(wanted, "auto_scaling.min_instances"):
        # Whether ACK's task includes the autoscaler's first nodes is not documented.
        checks.append(Check("minimum", {"size": least}, wait=True))
    return tuple(checks)


def _plan_update(draft: Draft, wanted: PoolOptions, pool: Pool, nodes: Sequence[Values]) -> None:
    """Running nodes are configured last, when a pool that grows has room for evicted pods."""
    differences = draft.differences(POOL_FIELDS, wanted, pool.settings, REPLACE)
    draft.include(differences)
    changed = new_values(wanted, differences)
    resent = _resent(draft, wanted, changed, pool)
    config, send = split(changed | resent)
    send |= {name: pool.settings[name] for name in ON_NODES if name in resent}  # with those that are not purged
    _plan_settings_and_size(draft, wanted, pool, send, nodes, shows=not resent.keys() & {"management", *ON_NODES})
    if reaches_nodes(wanted, send) and pool.node_count:
        note_running_nodes(draft, wanted, pool, nodes)
    if send:
        note_growth(draft, wanted, pool)
        _note_reach(draft, wanted, pool, send, differences)
    if config:
        has_nodes = bool(planned_size(wanted, pool))
        draft.steps += configuring(config, pool, wanted, has_nodes=has_nodes, shows=bool(config.keys() & changed))


def _resent(draft: Draft, wanted: Options, changed: Values, pool: Pool) -> Values:
    again = (*wanted.get("resend", ()), *unfinished(pool))
    names = [name for name in again if name in wanted and name not in changed]
    fields = stated(POOL_FIELDS, names)
    for field in fields:
        draft.update(f"resend.{field.name}", None, "(sent again)", field.effect)
    return {field.name: wanted[field.name] for field in fields}


def _plan_settings_and_size(
    draft: Draft, wanted: PoolOptions, pool: Pool, send: Values, nodes: Sequence[Values], *, shows: bool
) -> None:
    """Adds to `send` what must go although it does not differ. `shows` is false if a part of it leaves no trace."""
    restated, key_pair = restate_size(draft, wanted, pool, send), pool.settings["key_pair"]
    if "login_password" in wanted and wanted["update_password"] == "always":
        draft.update("login_password", "(hidden)", "(set again)")
        send["login_password"], shows = wanted["login_password"], False
    elif "login_password" in wanted and key_pair:
        raise Refused(
            f"{pool.target}: login_password is not sent, as it uses the key pair {key_pair}. "
            "Set update_password: always for one run to switch, or omit login_password."
        )
    if wanted.get("update_nodes") and "taints" in wanted and pool.node_count:
        draft.unverified.append("update_nodes")  # nothing shows a node's taints
    most = ceiling(wanted, pool, send)
    limit = dig(pool.settings, "auto_scaling.max_instances") or 0
    if pool.counted("total") is None and pool.autoscaled and most is not None and most < limit:
        raise Refused(
            f"{draft.target}: the cloud does not say how many nodes it has, so a limit of {most} may remove some "
            "undrained. Rerun later."
        )
    shrinks = most is not None and most < pool.present_size
    first, values = holding_size(wanted, pool, send) if shrinks else (wanted, send)
    if values:
        step = _modification(draft, first, pool, values, nodes)
        landed = (in_state("scaling"),) if restated and not shrinks else step.landed
        # A failed node makes the pool look short, and the shrink takes that one first.
        after = tuple(check for check in step.after if not (shrinks and check.name == "size"))
        draft.steps.append(replace(step, landed=landed if shows else (), after=after))
    if shrinks:
        plan_shrink(draft, wanted, pool, nodes)


def _modification(draft: Draft, wanted: PoolOptions, pool: Pool, send: Values, nodes: Sequence[Values]) -> Step:
    live, (_config, own) = pool.settings, split(wanted)
    if "management" in send:
        note_unknown_flags(draft, wanted, live)
    body = complete(encode_updates(POOL_FIELDS, send, pool.raw)[MODIFY], wanted, live)
    # Types and patterns exclude each other, and ACK keeps the one that a request omits.
    for name, other in (("instance_types", "instance_patterns"), ("instance_patterns", "instance_types")):
        if send.get(name) and not live[name] and live[other] and other not in wanted:
            draft.update(other, live[other], [])
            put(body, f"scaling_group.{other}", [])
    before = at_most(ceiling(wanted, pool, send))
    if pool.autoscaled and dig(wanted, "auto_scaling.enable") is False and "desired_size" not in wanted:
        before += keep_nodes(body, pool)
    after = _as_declared(own)
    if (edit := edit_of(pool, wanted, nodes)) != Edit.read(pool):
        note = str(edit) if edit else None
        put_tag(body, live, EDITED, note)
        before += (has_members(ids_of(nodes)),)  # a node that came meanwhile would pass for one that has the edit
        after += (Check("marker", {"key": EDITED, "value": note}),)
    if (added := planned_size(wanted, pool) - pool.present_size) > 0:
        after += (nodes_ready(size=added, spared=ids_of(nodes)),)  # the nodes that it has already are not judged
    if send.keys() & ON_NODES:
        body["update_nodes"] = reaches_nodes(wanted, send)
    if reaches_nodes(wanted, send) and "labels" in send and wanted["labels"] and pool.node_count:
        after += (Check("labelled", {"labels": wanted["labels"]}),)
    summary, landed = f"change {', '.join(send)}", (has_settings(POOL_FIELDS, own),)
    return Step(MODIFY, summary, body, before=before, landed=landed, after=after)


def _note_reach(draft: Draft, wanted: PoolOptions, pool: Pool, send: Values, differences: Sequence[Difference]) -> None:
    will_be = effective(wanted, pool.settings)
    for each in differences:
        if each.field.moved_by and will_be("management.enable") and will_be(each.field.moved_by):
            draft.notes.append(f"ACK upgrades {each.path} while {each.field.moved_by} is on. Omit it to follow ACK.")
    if not (pool.node_count and planned_size(wanted, pool)):
        return
    reaches = {field.name: reach_of(field) for field in stated(POOL_FIELDS, send)}
    on_request = [] if wanted.get("update_nodes", True) else [Reach.NODES_ON_REQUEST]
    kept = draft.details[KEPT_BY_NODES] = [name for name in reaches if reaches[name] in (Reach.NEW_NODES, *on_request)]
    if kept and not wanted.get("roll_nodes"):
        draft.notes.append(f"existing nodes keep their old {', '.join(kept)}; only new nodes get the change.")
