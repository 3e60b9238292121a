"""Bringing a pool's running nodes to its declaration. Nothing here calls the cloud.

The nodes are those of `to_roll`.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, cast

from ..._core.engine.draft import Draft
from ..._core.engine.fates import Fate
from ..._core.engine.plan import Check, Plan, Step
from ..._core.errors import Refused
from ..._core.schema.fields import Options, Values
from ..._core.words import listed, n_nodes
from ..._nodes.fields import Budget, budget_of
from ..._nodes.health import Member
from ..._nodes.outdated import Comparison, with_reasons
from ..._nodes.roll import Roll, first_of
from ..checks import released
from ..node.edits import EDITED, edit_of
from ..node.model import among, as_members, attached, bought, ids_of, is_subscribed, label_of, releasable
from ..node.outdated import EVERYTHING
from ..node.plan import note_removal
from ..node.template import SHOWN_BY_ECS, SHOWN_BY_NODES
from ..pool.fields import effective
from ..pool.markers import marker, marking, with_marker
from ..pool.model import Pool
from ..pool.rules import MOST_TAGS
from ..pool.size_plan import KEPT_BY_NODES, note_price, planned_size
from .cordons import LIFTING
from .model import GOING, PEAK, ROLLING, Mark, resumed_by, set_size
from .steps import closing, reinstallation, resizing, taggings, taking_out

if TYPE_CHECKING:
    from ..options import PoolOptions

_PRICED_AS_SHOWN = ("instance_charge_type", "spot_strategy", "system_disk_category", "system_disk_size", "data_disks")
_ONE_OF_MANY = ("instance_types", "vswitch_ids")


def without_surge(draft: Draft, wanted: PoolOptions, pool: Pool) -> tuple[PoolOptions, Pool]:
    """While a roll is unfinished, the size that it has set is no difference. Another declared size ends that roll."""
    mark = Mark.read(pool)
    if mark is None:
        return wanted, pool
    own, scaling = mark.own_settings(pool), dict(wanted.get("auto_scaling", {}))
    limits = own.get("auto_scaling", {})
    same = scaling.get("enable", pool.autoscaled) == pool.autoscaled
    same &= all(scaling.get(name, value) == value for name, value in limits.items())
    if same and wanted.get("desired_size", mark.size) == mark.size:
        held = {name: value for name, value in wanted.items() if name != "desired_size"}
        if scaling:
            held["auto_scaling"] = {name: value for name, value in scaling.items() if name not in limits}
        if not wanted.get("roll_nodes"):
            now = f"it has {n_nodes(pool.node_count)}, and its own size is {mark.size}"
            draft.warnings.append(f"a roll is not finished: {now}. Set roll_nodes: true to finish it.")
        return cast("PoolOptions", held), pool
    if limits and scaling.get("enable", True):
        wanted = wanted | {"auto_scaling": limits | scaling}
    policy = {} if "multi_az_policy" in wanted else mark.zone_policy(rolling=False)
    draft.steps += [LIFTING, marking("note that the new size ends the unfinished roll", pool, ROLLING, None, policy)]
    draft.update("roll", "unfinished", "ended")
    return wanted, with_marker(pool, ROLLING, None)


def plan_roll(draft: Draft, wanted: PoolOptions, pool: Pool, nodes: Sequence[Values]) -> None:
    """It follows the draft's other steps, so the pool has its new settings and its new size by then."""
    gone, mark = {fate.machine for fate in draft.fates if fate.removes}, Mark.read(pool)
    staying = [node for node in nodes if node["instance_id"] not in gone]
    differing = [node for node in staying if node.get("outdated")]
    outdated = [node for node in differing if node["outdated"].remedy != "in_place"]
    if not (differing or mark):
        return
    if not (outdated or mark):
        _tag(draft, differing)
        draft.update("outdated_nodes", len(differing), 0)
        return
    resized = not mark and wanted.keys() & {"desired_size", "auto_scaling"}
    start = planned_size(wanted, pool) if resized else set_size(pool)
    count = start if resized else pool.node_count
    size = mark.size if mark else start
    budget = budget_of(wanted, size, default_surge=1)
    members = _members(staying, count, pool.node_count - len(nodes), resumed=bool(mark))
    most = budget.max_nodes and min(budget.max_nodes, max(0, len(outdated) - mark.keep) if mark else len(outdated))
    chosen = among(outdated, set(first_of(members, ids_of(outdated), most)))
    returning = [node for node in chosen if _is_reinstalled(node, wanted, budget, size)]
    leaving = [node for node in chosen if not _is_reinstalled(node, wanted, budget, size)]
    taken = set(ids_of(chosen))
    others = [node for node in bought(staying) if node["instance_id"] not in taken]
    leaving += _leftovers(others, count - size - len(leaving))
    taken |= set(ids_of(leaving))
    left = [each for each in ids_of(outdated) if each not in taken]
    edit = edit_of(pool, wanted, nodes)
    _refuse_obstacles(draft, wanted, with_marker(pool, EDITED, str(edit) if edit else None), buys=bool(leaving))
    course = {
        "size": start,
        "keep": len(left),
        "known": ids_of(staying),
        "balances": _keep_zones(draft, wanted, pool, leaving, staying),
        "undoing": _undoes(staying, changes_template=bool(mark and draft.changes)),
    }
    ailing = ids_of([node for node in staying if node.get("ailing")])
    new = sorted(set(ids_of(staying)).difference(taken, left, ailing)) if mark else []
    draft.update("outdated_nodes", len(differing), len(left))
    _tag(draft, among(differing, set(ids_of(differing)).difference(ids_of(leaving))))
    if leaving or not returning or count < size:
        roll = Roll.of(draft.target, members, ids_of(leaving), size, budget, new=new)
        _replace(draft, wanted, pool, roll, leaving, course)
        draft.consented += releasable(leaving)
        members = [member for member in members if member.id not in roll.taking]
        members += [Member(f"successor {number}") for number in range(roll.buying)]
        course = course | {"size": size, "tag": None}
    if returning:
        one_at_least = replace(budget, max_unavailable=max(1, budget.max_unavailable))
        roll = Roll.of(draft.target, members, ids_of(returning), size, one_at_least, returns=True, new=new)
        _reinstall(draft, wanted, pool, roll, returning, course)
    last = draft.steps[-1]
    draft.steps[-1] = replace(last, after=(*last.after, Check("rolled", {"but": left})))
    if left:
        draft.notes.append(f"{n_nodes(len(left), 'stays', 'stay')} outdated, because of rollout.max_nodes.")


def with_comparison(plan: Plan, wanted: PoolOptions, comparison: Comparison, count: int) -> Plan:
    """The plan, with its line on the pool's `count` nodes. A roll must not pass for done where it cannot see them."""
    if not wanted.get("roll_nodes"):
        return replace(plan, notes=(*plan.notes, *comparison.without(plan.removed).notes()))
    unknown, changed = comparison.unknown, plan.details.get(KEPT_BY_NODES, [])
    unread = [name for name in (EVERYTHING, *SHOWN_BY_ECS) if name in unknown]
    if blind := [name for name in unread if name in changed or name == EVERYTHING]:
        raise Refused(
            f"{plan.target}: roll_nodes cannot tell which nodes differ in {listed(blind)}: {unknown[blind[0]]}. "
            "Mend that, or run without roll_nodes to change only new nodes."
        )
    seen = {*SHOWN_BY_NODES, "labels", *(option for node in comparison.outdated for option in node.differs)}
    kept = [name for name in changed if name in unknown or name not in seen] if plan.nodes_removed < count else []
    spared = {name: unknown.get(name, "nothing shows which nodes have it") for name in (*kept, *unread)}
    warnings = [f"no node is rolled for {with_reasons(spared)}."] if spared else []
    return replace(
        plan,
        notes=(*plan.notes, *comparison.notes("")),
        warnings=(*plan.warnings, *warnings),
        details=plan.details | {KEPT_BY_NODES: kept},
    )


def plan_successors(draft: Draft, pool: Pool, nodes: Sequence[Values], taking: Collection[str]) -> None:
    """Replaces these of the pool's nodes one by one, outdated or not.

    The extra nodes of an unfinished roll are their successors. A roll that has more than that is left as it is.
    """
    mark, unnamed = resumed_by(pool, len(taking)), pool.node_count - len(nodes)
    size = mark.size if mark else set_size(pool)
    newest = [each for each in reversed(ids_of(nodes)) if each not in taking]
    new = newest[: max(0, len(nodes) - size)] if mark else []
    members = [
        replace(member, arriving=member.arriving and (member.id in new or member.id not in ids_of(nodes)))
        for member in _members(nodes, pool.node_count, unnamed, resumed=bool(mark))
    ]
    others_down = sum(bool(member.down) and not member.arriving and member.id not in taking for member in members)
    _refuse_obstacles(draft, {}, pool, buys=True)
    roll = Roll.of(draft.target, members, taking, size, Budget(1, others_down), new=new)
    course = {"size": set_size(pool), "keep": 0, "known": ids_of(nodes), "undoing": False, "balances": False}
    _replace(draft, {}, pool, roll, among(nodes, taking), course | ({} if mark else {"earlier": marker(pool, ROLLING)}))


def _tag(draft: Draft, differing: Sequence[Values]) -> None:
    if untagged := [node for node in differing if "tags" in node["outdated"].differs]:
        draft.steps += taggings(ids_of(untagged), untagged[0]["outdated"].differs["tags"].wanted)


def _members(nodes: Sequence[Values], count: int, unnamed: int, *, resumed: bool) -> list[Member]:
    """As they are once the pool has `count` nodes. Those that an interrupted roll has bought may still be starting."""
    members = [
        replace(member, arriving=resumed and bool(member.down) and not (node.get("outdated") or node.get("ailing")))
        for node, member in zip(nodes, as_members(nodes), strict=True)
    ]
    members += [Member(f"unlisted node {number + 1}", "not joined", resumed) for number in range(unnamed)]
    return members + [Member(f"added node {number + 1}") for number in range(count - len(members))]


def _is_reinstalled(node: Values, wanted: PoolOptions, budget: Budget, size: int) -> bool:
    """Only where a second machine is ruled out, or would be a second subscription."""
    if node["outdated"].remedy != "reinstall" or not node["name"]:
        return False
    paced = wanted.get("rollout", {}).keys() & {"max_surge", "max_unavailable"}
    return not budget.max_surge or (is_subscribed(node) and bool(budget.max_unavailable or (size > 1 and not paced)))


def _leftovers(others: Sequence[Values], surplus: int) -> list[Values]:
    """The nodes that will never serve, and as many more as an interrupted roll has left too many."""
    failed = [node for node in others if node.get("hopeless")]
    rest = [node for node in others if node not in failed]
    rest.sort(key=lambda node: (not node["ready"], bool(node.get("outdated"))))
    return failed + rest[::-1][: max(0, surplus - len(failed))]


def _keep_zones(draft: Draft, wanted: Options, pool: Pool, leaving: Sequence[Values], nodes: Sequence[Values]) -> bool:
    """Whether to have the policy BALANCE meanwhile. Under the default, PRIORITY, ESS buys in the first zone."""
    will_be, zones = effective(wanted, pool.settings), Counter(node["zone"] for node in nodes if node.get("zone"))
    if len(zones) < 2 or not leaving or will_be("multi_az_policy") == "BALANCE":
        return False
    even = len(zones) == len(will_be("vswitch_ids") or ()) and max(zones.values()) <= 2 * min(zones.values())
    if even and "multi_az_policy" not in wanted and will_be("multi_az_policy") == "PRIORITY":
        draft.notes.append("its multi_az_policy is BALANCE during the roll, so that its nodes stay in all their zones.")
        return True
    draft.notes.append("ACK may put all new nodes in one zone. multi_az_policy: BALANCE has it try to spread them.")
    return False


def _undoes(nodes: Sequence[Values], *, changes_template: bool) -> bool:
    """Whether the outdated nodes are an earlier roll's. `nodes` are oldest first."""
    return changes_template or not nodes or not nodes[0].get("outdated")


def _refuse_obstacles(draft: Draft, wanted: Options, pool: Pool, *, buys: bool) -> None:
    will_be, own = effective(wanted, pool.settings), {ROLLING, *(key for key in pool.tags if "cncloud.k8s/" in key)}
    tags = {*own, *wanted["tags"]} if wanted.get("purge_tags") and "tags" in wanted else {*own, *pool.tags}
    if pool.counted("total") is None:
        raise Refused(f"{draft.target}: the cloud does not say how many nodes it has, so none is rolled. Rerun later.")
    if buys and will_be("unschedulable"):
        raise Refused(
            f"{draft.target}: it starts its nodes cordoned, so drained pods would have nowhere to go. "
            "Set unschedulable: false for the roll."
        )
    if (over := len(tags.union(wanted.get("tags", ()))) - MOST_TAGS) > 0:
        raise Refused(f"{draft.target}: a roll keeps notes in tags, and a pool takes {MOST_TAGS}. Remove {over}.")


def _with_size_lane(roll: Roll, pool: Pool, lanes: dict[str, list[Step]], course: Values) -> Step:
    mark = Mark.of(pool, roll, course)
    own = [resizing(pool, mark, roll.size + min(roll.max_surge, roll.buying)), closing(pool, mark)]
    step = replace(roll.step({"size": own, **lanes}), query={"tag": marker(pool, ROLLING)} | course)
    return step if roll.taking else replace(step, summary="finish the interrupted roll")


def _replace(draft: Draft, wanted: Options, pool: Pool, roll: Roll, nodes: Sequence[Values], course: Values) -> None:
    lanes = {node["instance_id"]: [taking_out([node], release=not node.get("attached"))] for node in nodes}
    step = _with_size_lane(roll, pool, lanes, course)
    draft.steps.append(replace(step, after=released(releasable(bought(nodes)))))
    note_removal(draft, nodes, kept=ids_of(attached(nodes)))
    draft.add_nodes(roll.buying)
    draft.details[GOING] = [_priced(node) for node in nodes if not is_subscribed(node) and not node.get("attached")]
    if roll.buying:
        draft.details[PEAK] = roll.size + min(roll.max_surge, len(nodes))
        note_price(draft, wanted, pool)
    if subscribed := ids_of([node for node in nodes if is_subscribed(node)]):
        draft.cause = f"{draft.cause} You would pay for {listed(subscribed, 5)} and for their successors.".strip()
        draft.advice = "A subscription ends only when you unsubscribe in ECS. For a new image or key alone, "
        draft.advice += "rollout.max_surge: 0 reinstalls the same machines."


def _reinstall(draft: Draft, wanted: Options, pool: Pool, roll: Roll, nodes: Sequence[Values], course: Values) -> None:
    lanes = {node["instance_id"]: [reinstallation([node], wanted.get("image_id"))] for node in nodes}
    draft.steps.append(_with_size_lane(roll, pool, lanes, course))
    draft.consented += ids_of(nodes)
    note = "its system disk is replaced"
    for node in nodes:
        mark = " ".join(str(each.live) for each in node["outdated"].differs.values())
        draft.fates.append(Fate("wiped", node["instance_id"], label_of(node), "drained", note=note, mark=mark))


def _priced(node: Values) -> Values:
    differs = node["outdated"].differs if node.get("outdated") else {}
    own = {name: differs[name].live for name in _PRICED_AS_SHOWN if name in differs and differs[name].live is not None}
    if "system_disk_category" in own:
        own["system_disk_categories"] = None
    return own | {name: [differs[name].live] for name in _ONE_OF_MANY if name in differs}
