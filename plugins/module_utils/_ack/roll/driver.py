"""A roll on a live pool. A pool takes one operation at a time, so each call takes all that is due by then."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from ..._core.engine.driver import Lanes
from ..._core.engine.jobs import NEXT_OPERATION, Job, timed
from ..._core.engine.plan import Check, Step
from ..._core.errors import Failure, Outdated
from ..._core.schema.fields import Options, Values
from ..._core.words import n_nodes
from ..._nodes.conductor import Conductor
from ..._nodes.gate import Gate
from ..._nodes.health import Member
from ..._nodes.outdated import OutdatedNode
from ..._nodes.roll import Move
from ..client import kubernetes
from ..node.edits import EDITED, Edit
from ..node.members import members
from ..node.model import among, as_members, bought, failures_of, ids_of, releasable
from ..node.outdated import compare_nodes
from ..node.releases import note_ahead
from ..node.removal import without_waiting
from ..node.template import SHOWN_BY_NODES
from ..operations import wait_unless_paused
from ..pool.markers import marker, with_marker
from ..pool.model import Pool
from ..pool.settings.common import MODIFY
from ..scope import Scope
from .cordons import lift_cordons, note_cordons
from .model import ROLLING, Mark, set_size
from .steps import MOST_REINSTALLS, closing, reinstallation, resizing, taking_out

OPERATION = "operation"  # the name of the one lane
WAITING_SHARE = 0.8
MOST_RESTARTS = 10  # of calls in a row that the pool's changes have outdated


class PoolConductor(Conductor):
    def __init__(self, scope: Scope, pool_id: str, declared: Options, step: Step, lanes: Lanes) -> None:
        self._scope, self._pool_id, self._declared, self._course = scope, pool_id, declared, step.query
        gate = Gate(
            scope.run,
            scope.api.options,
            lanes.subject,
            declared.get("rollout", {}),
            lambda: kubernetes.connect(scope.api, scope.id),
            goal=[{name: declared[name] for name in SHOWN_BY_NODES if name in declared}, marker(self._pool(), EDITED)],
            undoing=self._course["undoing"],
        )
        super().__init__(scope.run, step, lanes, gate, self._look)
        self._expected: int = self._course["size"]  # the pool's set size, unless someone else changes it
        self._asked = False  # whether this run has set a size, which the cloud then works towards
        self._count = 0  # of its nodes, with those on order
        self._batch: list[str] = []
        self._released: list[str] = []
        self._vetted: set[str] = set()
        self._machines: dict[str, Values] = {}  # what ESS knows, by instance
        self._restarts = 0
        self._tags = {self._course["tag"]}  # the one that the plan saw, and those that this run has sent
        self._passed_last_gate = False
        self._longest: dict[str, float] = {}  # seconds, by call
        own, found = Mark.of(self._pool(), self.roll, self._course), Mark.read(self._pool())
        self._mark = replace(found, keep=own.keep) if found and "earlier" not in self._course else own

    def conduct(self) -> Job[None]:
        if self._course["tag"]:
            lift_cordons(self._scope, self._course["known"], due=self.roll.taking)
        try:
            yield from super().conduct()
        except Failure:
            with suppress(Failure):  # a rerun does the same
                yield from self._stop_buying()
            raise
        if marker(self._pool(), ROLLING) and (surplus := self._surplus(self._pool())):
            # The plan names none of them, so the task plans again.
            raise Outdated(f"the cloud has replaced an old node by itself, which leaves {n_nodes(surplus)} too many.")

    def _pool(self) -> Pool:
        if pool := self._scope.pools.by_id(self._pool_id):
            return pool
        raise Failure(f"{self.lanes.subject} was deleted meanwhile.")

    def _nodes(self) -> list[Values]:
        """ESS is asked only when machines have come, or ACK lists fewer than it counts."""
        pool = self._pool()
        nodes = self._scope.pools.nodes_to_judge(pool)
        if len(nodes) < pool.node_count or self._machines.keys() < {*self._machines, *ids_of(nodes)}:
            nodes = members(self._scope, pool)
            self._machines |= {node["instance_id"]: node for node in nodes}
        return [self._machines[node["instance_id"]] | node for node in nodes if node["instance_id"]]

    def _look(self) -> list[Member]:
        nodes = self._nodes()
        self.new |= set(ids_of(nodes)).difference(self._course["known"])
        if failed := failures_of(among(nodes, self.new)):
            raise Failure(f"the new node {failed[0].rstrip('.')}.")
        return as_members(nodes)

    def may_start(self) -> bool:
        return not self.running

    def leaving(self) -> list[str]:
        return self._batch

    def members(self) -> list[Member]:
        """With one for each node that the cloud counts or has been asked for, and does not name."""
        pool, found = self._pool(), self._look()
        if not pool.busy:
            self._follow_others(pool)
        wanted = self.roll.size + min(self.roll.max_surge, len(self.untouched & {member.id for member in found}))
        self._count = max(pool.node_count, min(set_size(pool), wanted) if self._asked else 0)
        return found + [Member(f"number {n + 1}", "not created yet", True) for n in range(len(found), self._count)]

    def _follow_others(self, pool: Pool) -> None:
        """The nodes that an autoscaler or a person adds or takes meanwhile are theirs, and no part of the surge."""
        if marker(pool, ROLLING) not in self._tags:
            raise Failure("another run has taken over its roll, or has ended it.")
        if not (change := set_size(pool) - self._expected):
            return
        if self._course["tag"] and not self._asked:
            raise Failure("its size has changed since the plan was made, so another run may be rolling it. Rerun.")
        size = max(0, self.roll.size + change)
        if pool.autoscaled:
            size = min(max(size, self._mark.least), self._mark.most)
        else:
            self.run.warn(f"{pool.target}: someone changed its size during the roll, and the roll keeps that change.")
        self.roll, self._expected = replace(self.roll, size=size), set_size(pool)

    def start(self, move: Move, members: Sequence[Member]) -> None:
        pool = self._pool()
        if pool.busy:
            api, cluster_id = self._scope.api, self._scope.id
            at_rest = wait_unless_paused(api, cluster_id, lambda: str(pool) if self._pool().busy else None, pool.id)
            self.running[OPERATION] = timed(self.run, at_rest, self.lanes.timeout)
            return
        self._vet(pool, [member.id for member in members if member.id in self.new and not member.down])
        size = self._count + move.grow
        if size != set_size(pool) or move.grow:
            job = self._resize(pool, size, move.grow)
        elif move.take and not self._is_worth_waiting(move, members):
            job = self._take(pool, move.take, members)
        elif not self.queue and marker(pool, ROLLING) != self._course.get("earlier") and self._is_whole(members):
            closed = closing(self._without_finished_edit(pool), self._mark, self._course.get("earlier"))
            job = self._carry_out(pool, closed) if self._passed_last_gate else self._pass_last_gate()
        else:
            return
        self.running[OPERATION] = self._unless_outdated(job)

    def _without_finished_edit(self, pool: Pool) -> Pool:
        edit = Edit.read(pool)
        finished = edit and not any(map(edit.outdates, bought(self._nodes())))
        return with_marker(pool, EDITED, None) if finished else pool

    def _pass_last_gate(self) -> Job[None]:
        """While the pool still has its tag. By that a rerun knows to ask again, and a rollback knows that it is one."""
        waits = self.gate.finish(self.look, self.new & {member.id for member in self.look()})
        yield from (waiting_for for waiting_for in waits if waiting_for != NEXT_OPERATION)
        self._passed_last_gate = True

    def _is_worth_waiting(self, move: Move, members: Sequence[Member]) -> bool:
        """A node that is Ready a moment too late misses a removal and a purchase, which keep the pool busy.

        So it is waited for if nodes differ by less than those take. Otherwise a free slot is used at once.
        """
        coming = len(self.queue) > len(move.take) and any(each.id in self.new and each.arriving for each in members)
        buying = self._longest.get(MODIFY, 0.0)
        busy = buying + max((seconds for call, seconds in self._longest.items() if call != MODIFY), default=buying)
        return coming and self.unevenness() < WAITING_SHARE * busy

    def _is_whole(self, members: Sequence[Member]) -> bool:
        arriving = any(member.arriving and member.down for member in members)
        return len(members) >= self.roll.size and not (arriving or self._surplus(self._pool()))

    def _surplus(self, pool: Pool) -> int:
        """An autoscaler takes extra nodes away by itself, as long as they fit within its maximum."""
        return max(0, pool.node_count - (self._mark.most if pool.autoscaled else self.roll.size))

    def _vet(self, pool: Pool, ready: Sequence[str]) -> None:
        """If the pool makes outdated nodes, replacing the old ones would only cost money."""
        if fresh := set(ready) - self._vetted:
            self._vetted |= fresh
            for node in compare_nodes(self._scope, pool, self._declared).outdated:
                if node.instance_id in fresh and node.remedy != "in_place":
                    raise Failure(f"{still_outdated(node)}, although it is new.")

    def _unless_outdated(self, job: Job[None]) -> Job[None]:
        """What the pool has become meanwhile is judged afresh in the next round."""
        try:
            yield from job
            self._restarts = 0
        except Outdated as change:
            self._restarts += 1
            if self._restarts > MOST_RESTARTS:
                raise Failure(f"It keeps changing under the roll. {change}") from None
            yield f"{self.lanes.subject}, which has just changed"

    def _next_mark(self) -> Mark:
        size, floor = self.roll.size, max(0, self.roll.size - self.roll.max_unavailable)
        self._mark = replace(self._mark, size=size, floor=floor, serial=self._mark.serial + 1)
        return self._mark

    def _carry_out(self, pool: Pool, step: Step, ready: Sequence[str] = ()) -> Job[None]:
        """A busy cluster may take the call much later. A size that is too low by then would cost nodes undrained."""
        self.run.refresh()
        unchanged = Check("unchanged", {"size": set_size(pool), "count": pool.node_count, "ready": list(ready)})
        started = self.run.clock.now()
        tags = {check.arguments["value"] for check in step.after if check.name == "marker"} - self._tags
        self._tags |= tags
        try:
            yield from self.lanes.start([replace(step, before=(*step.before, unchanged))])
        except Outdated:
            self._tags -= tags  # it was not sent, and another run may have sent the same
            raise
        self._longest[step.action] = max(self._longest.get(step.action, 0.0), self.run.clock.now() - started)

    def _resize(self, pool: Pool, size: int, buying: int = 0, *, least: int | None = None) -> Job[None]:
        yield from self._carry_out(pool, resizing(pool, self._next_mark(), size, least=least))
        self._expected, self._asked, self.bought = size, True, self.bought + buying

    def _take(self, pool: Pool, due: Sequence[str], members: Sequence[Member]) -> Job[None]:
        releases = {each: bool(self.step.lanes[each][0].query.get("release_node")) for each in due}
        release = releases[due[0]]
        batch = [each for each in due if releases[each] == release][: MOST_REINSTALLS if self.roll.returns else None]
        left = pool.node_count - len(batch) * (not self.roll.returns)
        # A new tag makes any other run let go. An autoscaled pool at its minimum would refill itself.
        if not self._asked or (pool.autoscaled and pool.least_nodes > left):
            yield from self._resize(pool, set_size(pool), least=min(pool.least_nodes, left))
            return
        nodes = among(self._nodes(), batch)
        if self.roll.returns:
            step = reinstallation(nodes, pool.settings["image_id"])
        else:
            step = taking_out(nodes, release=release)
            step = replace(step, after=tuple(without_waiting(check, self._released) for check in step.after))
            if release and (going := releasable(nodes)):
                note_ahead(self._scope, pool.name, going)
        self.gate.evicting(members, batch)
        note_cordons(self._scope, batch)
        self._batch, self.untouched = batch, self.untouched.difference(batch)
        serving = [each.id for each in members if not each.down and each.id not in batch]
        try:
            yield from self._carry_out(pool, step, serving)
        except Failure:
            self.untouched |= set(batch)
            with suppress(Failure):
                self.run.refresh()
                if not self._pool().busy:
                    lift_cordons(self._scope, batch)
            raise
        finally:
            self._batch = []
        if self.roll.returns:
            self.new |= set(batch)
            lift_cordons(self._scope, batch)
        else:
            # The size follows a removal, but perhaps not for a machine that vanished on the way.
            lowered, now = self._expected - len(batch), set_size(self._pool())
            self._expected = now if lowered <= now <= self._expected and not pool.autoscaled else lowered
            self._released += releasable(nodes) if release else []

    def _stop_buying(self) -> Job[None]:
        """What is sold out now would otherwise be bought whenever it is back, with nobody watching."""
        yield NEXT_OPERATION
        yield f"{self.lanes.subject} to be read once more"
        pool = self._pool()
        if pool.busy or marker(pool, ROLLING) not in self._tags - {None, self._course["tag"]}:
            return
        size = max(pool.node_count, min(set_size(pool), self.roll.size))
        least = min(self._mark.least, size)
        if size != set_size(pool) or (pool.autoscaled and pool.least_nodes > least):
            yield from self._resize(pool, size, least=least)


def still_outdated(node: OutdatedNode) -> str:
    parts = (f"{option} is {each.live}, wanted {each.wanted}" for option, each in node.differs.items())
    return f"{node.instance_id} is outdated ({'; '.join(parts)})"
