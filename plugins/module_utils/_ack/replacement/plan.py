"""The route of a pool's replacement, from wherever an earlier run left it. Nothing here calls the cloud."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, cast

from ..._core.documents import Document, as_document, as_documents, dig, merged, text_at, without_blanks
from ..._core.engine.draft import Draft
from ..._core.engine.plan import Plan, Target
from ..._core.errors import Refused
from ..._core.schema.compare import compare, unapplied
from ..._core.schema.containers import Block
from ..._core.schema.declare import copied
from ..._core.schema.fields import Change, Kind, Options, Values, decode, encode, rivals, sendable, stated
from ..._core.words import n_nodes
from ..checks import has_members
from ..node.model import attached, ids_of
from ..node.plan import note_removal, removals, succession
from ..node.template import SHOWN_BY_NODES
from ..pool.deletion_plan import autoscaling_off, deletion
from ..pool.fields import POOL_FIELDS, WHOLE_POOL, effective
from ..pool.implied import for_creation, in_auto_mode, open_in_auto_mode, with_implied
from ..pool.management_plan import note_reboots, note_unknown_flags
from ..pool.markers import CONFIGURING, REPLACES, marker, marking, stand_in_name, unfinished, with_marker
from ..pool.model import Pool
from ..pool.node_config_plan import check_node_config, configuration, noted_around
from ..pool.plan import creation, plan_pool
from ..pool.rules import MOST_TAGS, check_against, complete, setting_warnings
from ..pool.settings.common import Reach, reach_of
from ..pool.settings.node_config import CONTAINERD
from ..pool.size_plan import KEPT_BY_NODES, PRICED, at_most, least_size
from ..pool.upgrade_flags import given_flags
from ..roll.model import Mark, without_roll

if TYPE_CHECKING:
    from ..options import AckNodePoolReplaceOptions, PoolOptions, PoolSettings


@dataclass(frozen=True)
class Handover:
    """What a rerun must know of the old pool once it is drained or gone. It is kept in the new pool's marker."""

    old_id: str
    nodes: int
    least: int
    most: int

    @classmethod
    def of(cls, old: Pool) -> Handover:
        if mark := Mark.read(old):  # the extra nodes of an unfinished roll get no successors
            return cls(old.id, mark.size, mark.least, mark.most)
        size = 0 if old.autoscaled else old.least_nodes
        limits = (dig(old.settings, f"auto_scaling.{name}_instances") or 0 for name in ("min", "max"))
        return cls(old.id, max(old.node_count, size), *limits)

    @classmethod
    def read(cls, new: Pool) -> Handover:
        try:
            old_id, nodes, least, most = (marker(new, REPLACES) or "").split(":")
            return cls(old_id, int(nodes), int(least), int(most))
        except ValueError:
            raise Refused(
                f"{new} has the name that the new pool needs, and no replacement made it. Rename it."
            ) from None

    def __str__(self) -> str:
        return f"{self.old_id}:{self.nodes}:{self.least}:{self.most}"

    def caught_up_with(self, old: Pool) -> Handover:
        """The old pool may have grown since. That it is smaller says nothing, as it may be half drained."""
        now = Handover.of(old)
        return replace(now if old.autoscaled and not old.auto_mode else self, nodes=max(self.nodes, now.nodes))

    def final_size(self, overrides: PoolSettings, *, autoscaled: bool) -> Values:
        if not autoscaled:
            return {"desired_size": overrides.get("desired_size", self.nodes)}
        limits = {"enable": True, "min_instances": self.least, "max_instances": self.most}
        return {"auto_scaling": limits | dict(overrides.get("auto_scaling", {}))}

    def interim_size(self, overrides: PoolSettings, *, autoscaled: bool) -> Values:
        """As many nodes as the old pool has, within the new one's limits. Any more would have to go undrained."""
        size = self.final_size(overrides, autoscaled=autoscaled)
        if not autoscaled:
            return size
        limits = size["auto_scaling"]
        least = max(min(self.nodes, limits["max_instances"]), limits["min_instances"])
        return {"auto_scaling": limits | {"min_instances": least}}


@dataclass(frozen=True)
class Observed:
    old: Pool | None
    old_nodes: Sequence[Values]
    new: Pool | None  # the stand-in, if an earlier run made it
    cluster_version: str = ""
    new_nodes: Sequence[Values] = ()
    stale: Sequence[str] = ()  # overrides that the old pool has, and its nodes lack


def stand_in_target(name: str, new: Pool | None) -> Target:
    return new.target if new else Target("node pool", stand_in_name(name))


def plan_replacement(options: AckNodePoolReplaceOptions, seen: Observed) -> Plan:
    """At least one of the two pools exists."""
    old, new = seen.old, seen.new
    live = cast("Pool", old or new).settings
    draft = Draft(old.target if old else Target("node pool", options["name"]))
    overrides = with_implied(options["overrides"], live)
    draft.unverified += given_flags(overrides)
    options = options | {"overrides": overrides}
    in_force = draft.effective_options(POOL_FIELDS, overrides, live)
    check_node_config(overrides, live, seen.cluster_version)
    draft.notes += setting_warnings(
        overrides, {**live, "instance_types": None, "data_disks": None}, seen.cluster_version
    )
    if old and new is None and not (seen.stale or unapplied(POOL_FIELDS, overrides, old.settings)):
        _note_unseen(draft, overrides, old)
        draft.unverified += [each.path for each in compare(POOL_FIELDS, in_force, live)]
        return draft.freeze(options)
    if old and new and Handover.read(new).old_id != old.id:
        raise Refused(f"{new} replaces a pool that is gone, and {old} has since taken the name. Delete one of the two.")
    draft.update("id", old.id if old else None, new.id if new else "(a new pool)")
    if old:
        _note_loss(draft, options, old, seen.old_nodes)
        _show_differences(draft, overrides, old)
        draft.notes += [f"its nodes were made with another {name}." for name in seen.stale]
        _bind_successor(draft, overrides, old, new)
    if new:
        handover = Handover.read(new).caught_up_with(old) if old else Handover.read(new)
        successor = _plan_resumption(draft, overrides, new, seen.new_nodes, handover)
    else:
        handover = Handover.of(cast("Pool", old))
        successor = _plan_copy(draft, overrides, cast("Pool", old), handover)
    _plan_containerd(draft, overrides, seen, successor, stand_in_target(options["name"], new))
    if old:
        size = least_size(handover.interim_size(overrides, autoscaled=successor.autoscaled))
        _plan_draining(draft, options, old, seen.old_nodes, size)
    successor = with_marker(successor, CONFIGURING, None)  # the steps before have removed it
    _plan_takeover(draft, options, successor, handover, stand_in_target(options["name"], new))
    return draft.freeze(options)


def _note_unseen(draft: Draft, overrides: PoolSettings, old: Pool) -> None:
    templates = (field.name for field in stated(POOL_FIELDS, overrides) if reach_of(field) is Reach.NEW_NODES)
    fixed = {field.name for field in POOL_FIELDS if field.change is Change.NEVER}
    if old.node_count and (unseen := [name for name in templates if name not in (*SHOWN_BY_NODES, *fixed)]):
        draft.unverified += unseen
        draft.notes.append(f"the pool has this {', '.join(unseen)}. Nothing shows whether its nodes were made with it.")


def _show_differences(draft: Draft, overrides: PoolSettings, old: Pool) -> None:
    """Without what the same change would do in place, as no old node is changed."""
    for each in unapplied(POOL_FIELDS, overrides, old.settings):
        show = each.field.kind.shown
        draft.update(each.path, None if each.live is None else show(each.live), show(each.wanted))
    note_reboots(draft, overrides, old.settings)


def _note_loss(draft: Draft, options: AckNodePoolReplaceOptions, old: Pool, nodes: Sequence[Values]) -> None:
    if old.counted("total") is None:
        raise Refused(f"{old}: the cloud does not say how many nodes it has, so none are drained. Rerun later.")
    count = max(old.node_count, len(nodes))
    if count and "delete_instances" not in options:
        raise Refused(
            f"{old}: replacing it drains and removes its {n_nodes(count)}. Beside force: true, set "
            "delete_instances: true to release the machines or false to keep them and go on paying."
        )
    draft.force_only, draft.cause = bool(count), "It is replaced."
    release = options.get("delete_instances", False)
    note_removal(draft, nodes, count=count, release=release, kept=ids_of(attached(nodes)))


def _bind_successor(draft: Draft, overrides: PoolSettings, old: Pool, new: Pool | None) -> None:
    """An approval shows how the new pool is created. This binds it to have stayed so, wherever that has a price."""
    changed: list[str] = []
    if new:
        created = for_creation(_copy_with_overrides(old, overrides))
        for field in stated(POOL_FIELDS, PRICED):
            name, follows = field.name, field.needs and field.needs.option in overrides
            if name in created:
                differs = bool(unapplied(POOL_FIELDS, {name: created[name]}, new.settings))
            else:  # the cloud fills in what follows from an override
                differs = bool(new.settings[name] and not (old.settings[name] or follows))
            changed += [name] * differs
    draft.made_of |= {f"successor's {name}": name in changed for name in PRICED}


def _plan_copy(draft: Draft, overrides: PoolSettings, old: Pool, handover: Handover) -> Pool:
    """Gives the new pool as it will be."""
    _refuse_bad_copy(overrides, old)
    values = _copy_with_overrides(old, overrides)
    if "desired_size" not in overrides:
        values.pop("desired_size", None)
    check_against(cast("PoolSettings", values), {})
    autoscaled = bool(effective(overrides, old.settings)("auto_scaling.enable"))
    size = handover.interim_size(overrides, autoscaled=autoscaled)
    identity = {"name": stand_in_name(old.name), "tags": values.get("tags", {}) | {REPLACES: str(handover)}}
    values = for_creation(merged(values, size) | identity)
    if not in_auto_mode(values):
        note_unknown_flags(draft, overrides, old.settings)
    body = complete(encode(WHOLE_POOL, sendable(WHOLE_POOL, values), old.raw), values, {}) | _components(old, overrides)
    as_document(dig(body, "management.auto_repair_policy")).pop("auto_repair_policy_id", None)  # creation lacks it
    step = creation(body, merged(dict(overrides), size), stand_in_target(old.name, None))
    draft.steps.append(replace(step, summary=f"create {identity['name']} with {n_nodes(least_size(size))}"))
    draft.add_nodes(least_size(size))
    return Pool(body)


def _refuse_bad_copy(overrides: PoolSettings, old: Pool) -> None:
    uses_password = text_at(old.raw, "scaling_group.login_password") and not old.settings["key_pair"]
    if uses_password and not overrides.keys() & {"key_pair", "login_password"}:
        raise Refused(
            f"{old} uses a password, which the cloud does not give out. "
            "Add login_password or key_pair to the overrides."
        )
    if in_auto_mode(overrides) and not old.auto_mode and dig(overrides, "auto_scaling.max_instances") is None:
        raise Refused(f"{old}: a pool in auto mode always scales. Add auto_scaling.max_instances to the overrides.")
    if old.settings["unschedulable"] and "unschedulable" not in overrides:
        raise Refused(
            f"{old} starts its nodes cordoned, so drained pods would have nowhere to go. "
            "State unschedulable in the overrides."
        )


def _copy_with_overrides(old: Pool, overrides: Options) -> Values:
    live = decode(WHOLE_POOL, old.raw) | without_roll(old).settings
    values = copied(WHOLE_POOL, live)
    given = [field for field in POOL_FIELDS if field.change is not Change.CONTROL and field.name in overrides]
    for field in given:
        # A flag that is turned off, or a list that is emptied, displaces nothing.
        if overrides[field.name] and not field.kind.same(overrides[field.name], live.get(field.name)):
            for name in (*field.supersedes, *rivals(WHOLE_POOL, field)):
                values.pop(name, None)
    for field in given:
        name, purge = field.name, overrides.get(f"purge_{field.name}")
        if purge is None:
            values[name] = _overlaid(field.kind, values.get(name), overrides[name])
        else:
            values[name] = field.kind.target(overrides[name], live[name], purge)
    if "instance_types" in overrides and "spot_price_limit" not in overrides:
        bids = values.get("spot_price_limit", [])
        values["spot_price_limit"] = [bid for bid in bids if bid.get("instance_type") in overrides["instance_types"]]
    values["tags"] = next(field for field in POOL_FIELDS if field.name == "tags").kind.shown(values.get("tags", {}))
    return open_in_auto_mode(values) if in_auto_mode(values) else values


def _overlaid(kind: Kind, value: Any, override: Any) -> Any:
    """A block keeps the sub-options that are not overridden. Any other value is replaced, also a dictionary."""
    if not (isinstance(kind, Block) and value):
        return override
    given = stated(kind.fields, override)
    return value | {field.name: _overlaid(field.kind, value.get(field.name), override[field.name]) for field in given}


def _plan_containerd(draft: Draft, overrides: Options, seen: Observed, successor: Pool, stand_in: Target) -> None:
    """Creation does not take these settings, so the new pool gets them before any old node is drained."""
    name, new, source = CONTAINERD.name, seen.new, cast("Pool", seen.old or seen.new)
    if in_auto_mode(overrides, source.settings):
        return
    kept = copied((CONTAINERD,), source.settings).get(name)
    values = {name: _overlaid(CONTAINERD.kind, kept, overrides.get(name, {}))}
    shown = bool(new and not unapplied(POOL_FIELDS, values, new.settings))
    if not values[name] or (shown and name not in unfinished(new)):
        return
    steps = [configuration(values, source.raw, overrides, shows=not shown)]
    if len(successor.tags.keys() - {CONFIGURING}) < MOST_TAGS:
        steps = noted_around(steps[0], values)
    draft.steps += [replace(step, target=stand_in) for step in steps]


def _components(old: Pool, overrides: Options) -> Document:
    """A new pool gets the cluster's version of the kubelet, and that of its runtime from the overrides."""
    unversioned = ["kubelet"]
    if overrides.keys() & {"runtime", "runtime_version"}:
        unversioned.append(old.settings["runtime"])
    components = []
    for part in as_documents(old.raw.get("node_components")):
        name = part.get("name")
        if name not in unversioned or part.get("config"):
            version = None if name in unversioned else part.get("version")
            components.append(without_blanks({"name": name, "version": version, "config": part.get("config")}))
    return {"node_components": components} if components else {}


def _plan_resumption(
    draft: Draft, overrides: PoolSettings, new: Pool, nodes: Sequence[Values], handover: Handover
) -> Pool:
    """Gives the new pool as it will be."""
    if handover != Handover.read(new):
        draft.steps.append(marking("note the old pool's new size", new, REPLACES, str(handover), {}, new.target))
        new = with_marker(new, REPLACES, str(handover))
    size = handover.interim_size(overrides, autoscaled=new.autoscaled)
    control = {"name": new.name, "state": "present", "update_password": "on_create", "wait": True}
    others = {name: value for name, value in overrides.items() if name != CONTAINERD.name}
    plan = plan_pool(cast("PoolOptions", {**others, **size, **control}), new, nodes)
    if kept := plan.details.get(KEPT_BY_NODES):
        raise Refused(
            f"overrides: {new} has nodes with another {', '.join(kept)}. Finish with the earlier overrides; or, if "
            "nothing was drained yet, delete that pool and start again."
        )
    draft.steps += [replace(step, target=new.target) for step in plan.steps]
    draft.fates += plan.fates
    for step in (each for each in plan.steps if each.body):
        new = Pool(merged(new.raw, step.body))
    return new


def _plan_draining(
    draft: Draft, options: AckNodePoolReplaceOptions, old: Pool, nodes: Sequence[Values], size: int
) -> None:
    rollout = succession(stand_in_target(old.name, None), size, nodes, options["batch_size"])
    if old.autoscaled:  # or it would refill itself
        draft.notes.append("nodes that its autoscaler adds meanwhile are replaced too.")
        draft.steps += rollout.gated([], [autoscaling_off(old, (has_members(ids_of(nodes)),))])
    draft.steps += removals(rollout, nodes, release=options.get("delete_instances", False))
    # Without force, so that ACK refuses if the pool has a node that was never drained.
    draft.steps += rollout.gated([], [deletion(force=False, before=(has_members([], draining=bool(nodes)),))])


def _plan_takeover(
    draft: Draft, options: AckNodePoolReplaceOptions, new: Pool, handover: Handover, target: Target
) -> None:
    """One write gives it the name and its final minimum, and removes the marker."""
    size = handover.final_size(options["overrides"], autoscaled=True) if new.autoscaled else {}
    settings = {"name": options["name"], **size}
    step = marking(f"rename {target.name} to {options['name']}", new, REPLACES, None, settings, target)
    draft.steps.append(replace(step, before=(*step.before, *at_most(dig(size, "auto_scaling.max_instances")))))
