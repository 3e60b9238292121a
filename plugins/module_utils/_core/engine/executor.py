"""Carrying out plans, for every resource of both clouds: check, submit, wait, read back.

This is where check mode ends. A task plans in the same way with and without it.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

from ..documents import Document
from ..errors import CloudError, Failure, NoAnswer, Outdated
from .driver import Driver, Lanes, Work
from .jobs import NEXT_OPERATION, SETTLE_SECONDS, InProgress, Job, Stopwatch, T, drive_all, look_for, timed
from .plan import Check, Step, Timeout
from .run import Run

MOST_FAILURES_SHOWN = 25
MOST_PLANS = 5  # of a task whose plans keep being outdated

Stage = Sequence[Work]


def execute(run: Run, stages: Sequence[Stage], concurrency: int = 1) -> None:
    """Takes all of a task's plans at once. Those of a stage go side by side, and each stage needs the one before it.

    After a failure only those go on that say what they need, and have it.
    """
    works = [work for stage in stages for work in stage]
    for work in works:
        run.record(work.plan)
    run.review(works)
    if not run.check_mode and any(step.before or step.lanes for work in works for step in work.plan.steps):
        run.refresh()  # the review takes time, and a guard must not judge the reads that the plan was made from
    failures: list[Failure] = []
    for index, stage in enumerate(stages):
        later = [work for each in stages[index + 1 :] for work in each if work.plan.steps]
        taken = [work for work in stage if not failures or _is_unaffected(work)]
        due = [work for work in taken if not work.failure]
        if run.check_mode:
            for work in due:
                work.previewed = True
        else:
            _side_by_side(run, [work for work in due if work.plan.steps], concurrency, followed=bool(later))
        if any(work.failure for work in taken):
            failures.append(_stage_failure(taken, [work for work in later if work.needs is None and not failures]))
        if failures and isinstance(failures[0], Outdated):
            break
    if len(failures) > 1:
        raise failures[0].reworded("\n".join(map(str, failures)))
    if failures:
        raise failures[0]


def _is_unaffected(work: Work) -> bool:
    return work.needs is not None and all(each.changed and not each.failure for each in work.needs)


def preview_only(run: Run, works: Stage, obstacle: Failure) -> None:
    """For plans that wait on something outside the task. A preview shows them, and a real run fails."""
    if not run.check_mode:
        raise obstacle
    execute(run, [works])


def replanning(run: Run, plan_and_execute: Callable[[], T]) -> T:
    """For a route of many steps. When the cloud changes on the way, the rest is planned afresh."""
    for _attempt in range(MOST_PLANS - 1):
        try:
            return plan_and_execute()
        except Outdated:
            run.refresh()
    return plan_and_execute()


def wait_for_earlier_operations(run: Run, under_way: Callable[[], str | None], seconds: float = math.inf) -> Job[None]:
    """Waits for what an earlier run started, so that a plan is made on a resource at rest. A preview does not wait.

    It goes on without a word after `seconds` in which nothing was InProgress.
    """
    stopwatch = Stopwatch(run)
    while not run.check_mode and (what := under_way()):
        if stopwatch.read(running=not isinstance(what, InProgress)) >= seconds:
            return
        yield what


def _side_by_side(run: Run, works: Sequence[Work], concurrency: int, *, followed: bool) -> None:
    jobs = [
        (_carry_out(run, each, each.plan.steps, wait=each.plan.wait or followed), each.plan.timeout) for each in works
    ]
    for work, failure in zip(works, drive_all(run, jobs, concurrency), strict=True):
        work.failure = failure and _with_context(work, failure)
    unwatched = [work for work in works if not work.failure and work.plan.steps[-1] not in work.done[-1:]]
    if unwatched:
        run.refresh()
    for work in unwatched:
        work.driver.look()


def _with_context(work: Work, failure: Failure) -> Failure:
    subject = str(work.plan.target)
    sentences = [str(failure) if subject in str(failure) else f"{subject}: {failure}"]
    sentences += [step.leaves for step in work.done if step.leaves]
    message = " ".join(sentences)
    return Outdated(message) if isinstance(failure, Outdated) else failure.reworded(message)


def _stage_failure(stage: Stage, later: Sequence[Work]) -> Failure:
    failures = [work.failure for work in stage if work.failure]
    lines = [str(failure) for failure in failures]
    if len(stage) > 1:
        lines.insert(0, f"{len(failures)} of {len(stage)} {stage[0].plan.target.kind.removesuffix('s')}s failed.")
    for work in later:
        if work.plan.action == "delete":
            work.failure = Failure(f"{work.plan.target}: not deleted, because an earlier change failed.")
            lines.append(str(work.failure))
    message = "\n".join(lines[: MOST_FAILURES_SHOWN + 1])
    lasting = [failure for failure in failures if not isinstance(failure, Outdated)]
    return lasting[0].reworded(message) if lasting else Outdated(message)


def _carry_out(run: Run, work: Work, steps: Sequence[Step], *, wait: bool) -> Job[None]:
    for number, step in enumerate(steps, 1):
        driver = work.driver_for(step)
        if driver.any_holds(step.unless):
            work.done.append(step)
            continue
        yield NEXT_OPERATION
        yield from _require(run, driver, step)
        yield NEXT_OPERATION
        if step.lanes:
            yield from _conduct(run, work, step)
            continue
        reply = yield from _submit(run, work, step)
        driver.accepted(step, reply)
        if wait or number < len(steps):
            yield f"{driver} (requested)"
            yield from driver.until_finished(step, reply)
            yield from _read_back(run, driver, step)
            work.done.append(step)


def _conduct(run: Run, work: Work, step: Step) -> Job[None]:
    """Lanes are always seen through, as the end of one is what lets the next start."""
    driver, timeout = work.driver_for(step), work.plan.timeout

    def start(steps: Sequence[Step]) -> Job[None]:
        return timed(run, _carry_out(run, work, steps, wait=True), timeout)

    yield from driver.conduct(step, Lanes(driver.target, start, timeout))
    yield NEXT_OPERATION
    yield from _read_back(run, driver, step)
    work.done.append(step)


def _unmet(driver: Driver, checks: Sequence[Check]) -> str:
    """The complaints of the checks that are not waited for."""
    return "; ".join(text for check in checks if not check.wait for text in driver.complaints(check))


class _Waits:
    """The checks that are waited for, each within its Timeout."""

    def __init__(self, run: Run, driver: Driver, checks: Sequence[Check]) -> None:
        self._driver, self._timed = driver, [(check, Stopwatch(run)) for check in checks if check.wait]

    def unmet(self) -> str:
        return "; ".join(text for check, stopwatch in self._timed for text in self._complaints(check, stopwatch))

    def _complaints(self, check: Check, stopwatch: Stopwatch) -> list[str]:
        complaints, timeout = self._driver.complaints(check), check.wait
        stalled = [text for text in complaints if not isinstance(text, InProgress)]
        if not isinstance(timeout, Timeout) or stopwatch.read(running=bool(stalled)) <= timeout.seconds:
            return complaints
        if timeout.fails:
            raise Failure(f"gave up waiting for {stalled[0]}. {timeout.message}".rstrip())
        return []


def _require(run: Run, driver: Driver, step: Step) -> Job[None]:
    waits = _Waits(run, driver, step.before)
    while True:
        if changed := _unmet(driver, step.before):
            raise Outdated(f"{driver}: {changed}.")
        waiting_for = waits.unmet()
        if not waiting_for:
            return
        yield waiting_for


def _submit(run: Run, work: Work, step: Step) -> Job[Document]:
    """The reply; or an empty one if it was lost, and the resource shows that the request took effect."""
    driver, resends, rejected = work.driver_for(step), 0, Stopwatch(run)

    def landed() -> bool:
        return driver.any_holds(step.landed)

    def note_sent() -> None:
        if step.writes and not (work.sent and work.sent[-1] is step):
            work.sent.append(step)

    while True:
        try:
            reply = driver.send(replace(step, body=run.secrets.reveal(step.body)))
        except NoAnswer as silence:
            note_sent()
            if (yield from look_for(run, driver.look_seconds, landed, "a request that got no reply to show")):
                return {}
            if step.once or resends >= driver.resends:
                raise driver.unknown_outcome(step, silence) from None
            resends += 1
        except CloudError as error:
            # An earlier attempt, by this run or by one that was cut off, may be the reason.
            earlier = not error.denied and (resends or driver.says_it_exists(error))
            if earlier and (yield from look_for(run, SETTLE_SECONDS, landed, "an earlier request to show")):
                return {}
            seconds = yield from driver.wait_until_retryable(step, error)
            if rejected.read(running=seconds < math.inf) > seconds:
                raise
            yield from _require(run, driver, step)
        else:
            note_sent()
            return reply


def _read_back(run: Run, driver: Driver, step: Step) -> Job[None]:
    """A change may start to show only some time after its operation has ended."""
    waits, settling = _Waits(run, driver, step.after), Stopwatch(run)
    while True:
        waiting_for = driver.under_way(step)
        wrong = "" if waiting_for else _unmet(driver, step.after)
        if settling.read(running=bool(wrong)) >= SETTLE_SECONDS:
            raise Failure(f"{driver}: the cloud accepted the change, but {wrong}.")
        if not wrong:
            waiting_for = waiting_for or waits.unmet()
            if not waiting_for:
                return
        yield waiting_for or f"{driver} to read back"
