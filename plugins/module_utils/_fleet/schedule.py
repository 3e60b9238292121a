"""The order in which a fleet's clusters are run. Each has a thread, and makes one call at a time."""

from __future__ import annotations

import math
import threading
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from itertools import groupby

from .._core.documents import Document, batched
from .._core.engine.run import Run
from .._core.errors import Refused
from .._core.schema.fields import Options
from .._core.words import listed
from .account import reads_ahead
from .across import declared_twice
from .limits import excesses, shares
from .member import Member, failed
from .outcome import Outcome, error_of

NOT_STARTED = "Not started"


def preview_all(run: Run, members: Sequence[Member], options: Options) -> list[Outcome]:
    """All at once, with at most `calls_in_flight` clusters of one account at a time."""
    limits = options.get("limits", {})
    with ExitStack() as stack:
        pools: dict[object, ThreadPoolExecutor]
        pools = defaultdict(lambda: stack.enter_context(ThreadPoolExecutor(options["calls_in_flight"])))
        for member in members:
            for read in reads_ahead(run, member):
                pools[member.account].submit(read)
        futures = [pools[member.account].submit(member.within(limits).run, run) for member in members]
    outcomes = [future.result() for future in futures]
    for outcome, problem in declared_twice(outcomes):
        outcome.error = outcome.error or error_of(Refused(problem))
    if problems := excesses(limits, outcomes):
        for outcome in (each for each in outcomes if each.pending):
            outcome.error = outcome.error or error_of(Refused(*problems))
    return outcomes


def apply_all(run: Run, members: Sequence[Member], options: Options) -> list[Outcome]:
    """Every cluster's plan is made and checked before the first write."""

    def tell_of_waits(text: str) -> None:
        if ": Waiting for " in text:  # a plan is shown when its turn comes
            run.progress(text)

    rehearsal = replace(run, check_mode=True, progress=tell_of_waits)
    previews = preview_all(rehearsal, [member.for_rehearsal() for member in members], options)
    # Without a guard for the whole run, a cluster that cannot be read now has its turn all the same.
    guarded = "limits" in options or any(
        member.must_pass_rehearsal or "approved_plan" in member.options for member in members
    )
    stopping = [each.host for each in previews if each.error and (guarded or each.error["kind"] == "refused")]
    if stopping:
        return [
            replace(preview, previewed=False, changed=False)
            if preview.error
            else not_started(member, f"{stopping[0]} was refused")
            for member, preview in zip(members, previews, strict=True)
        ]
    held = map(Member.within, members, shares(options.get("limits", {}), previews))
    return _in_waves(run, list(held), {each.host for each in previews if each.pending}, options)


def _in_waves(run: Run, members: Sequence[Member], due: set[str], options: Options) -> list[Outcome]:
    """Before each wave that has something to do, all earlier ones soak. So a rerun skips no gate."""
    outcomes: dict[str, Outcome] = {}
    earlier: list[Member] = []
    stop = threading.Event()
    waves = [list(wave) for _number, wave in groupby(sorted(members, key=_wave_of), _wave_of)]
    if options.get("soak") and all(member.wave == math.inf for member in members):  # or nothing would ever soak
        waves = batched(list(members), options["serial"])
    for number, wave in enumerate(waves, 1):
        if not stop.is_set() and any(member.host in due for member in wave):
            for host, error in _soak(run, earlier, options.get("soak", 0), stop).items():
                outcomes[host].error = error
            if len(waves) > 1 and not stop.is_set():
                run.progress(f"Wave {number} of {len(waves)}: {listed([member.host for member in wave])}")
        outcomes |= {each.host: each for each in _in_order(run, wave, options["serial"], stop)}
        earlier += wave
    return list(outcomes.values())


def _wave_of(member: Member) -> float:
    return member.wave


def _soak(run: Run, members: Sequence[Member], seconds: int, stop: threading.Event) -> dict[str, Document]:
    """Watches them all at once. Gives the error of the first that fails, by its host."""
    watchers = [watcher for member in members if (watcher := member.for_soak(seconds))]
    watching = replace(run, abandoned=lambda: stop.is_set() or run.abandoned())
    errors: dict[str, Document] = {}

    def watch(member: Member) -> None:
        error = member.run(watching).error
        if error and not stop.is_set():
            errors[member.host] = error
            stop.set()

    with ThreadPoolExecutor(max(1, len(watchers))) as pool:
        list(pool.map(watch, watchers))
    return errors


def _in_order(run: Run, members: Sequence[Member], serial: int, stop: threading.Event) -> list[Outcome]:
    """`serial` at a time. After a failure those under way finish, and no other starts."""

    def apply(member: Member) -> Outcome:
        if stop.is_set():
            return not_started(member, "another cluster failed")
        outcome = member.run(run)
        if outcome.error:
            stop.set()
        return outcome

    with ThreadPoolExecutor(serial) as pool:
        return list(pool.map(apply, members))


def not_started(member: Member, reason: str) -> Outcome:
    return failed(member.host, member.role, Refused(f"{NOT_STARTED}, because {reason}."))
