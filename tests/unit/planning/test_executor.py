"""The executor alone, with drivers that follow a script and note what they are asked."""

import math
from dataclasses import replace

import pytest

from support.collection import internal
from support.rig import VirtualClock

executor, errors, plans = internal("_core.engine.executor"), internal("_core.errors"), internal("_core.engine.plan")
Check, Plan, Step, Target = plans.Check, plans.Plan, plans.Step, plans.Target
Timeout, InProgress = plans.Timeout, internal("_core.engine.jobs").InProgress
Work = internal("_core.engine.driver").Work

DONE, READY = Check("fact", {"fact": "done"}), Check("fact", {"fact": "ready"})
BUY = Step("Buy", "buy it", {"size": 1}, landed=(DONE,), after=(DONE,))
SILENCE = errors.NoAnswer("No reply.")


def rejection(code="Invalid", status=400):
    return errors.rejection("Buy", status, code, "no", "request-1")


class Scripted(internal("_core.engine.driver").Driver):
    """Each call takes the next outcome, and succeeds once there is none. A fact holds from its given time on."""

    resends = 2

    def __init__(self, run, name="a", outcomes=(), **facts):
        self.run, self.target, self.outcomes, self.facts = run, Target("pool", name), list(outcomes), facts
        self.sent, self.replies, self.finished, self.looks, self.busy_until, self.takes = [], [], [], 0, 0, 0

    def send(self, step):
        self.sent.append((self.run.clock.now(), step.action, step.body))
        if self.outcomes and (outcome := self.outcomes.pop(0)):
            raise outcome
        self.facts.setdefault("done", self.run.clock.now() + self.takes)
        return {"task": step.action}

    def accepted(self, step, reply):
        self.replies.append((step.action, reply))

    def until_finished(self, step, reply):
        self.finished.append((step.action, reply))
        yield from ()

    def under_way(self, step):
        return f"{step.action} to end" if self.run.clock.now() < self.busy_until else None

    def says_it_exists(self, error):
        return error.code == "Exists"

    def wait_until_retryable(self, step, error):
        if error.code != "Busy":
            raise error
        yield f"a turn for {step.action}"
        return math.inf if self.run.clock.now() < self.busy_until else 60

    def look(self):
        self.looks += 1

    def check_fact(self, fact):
        return [] if self.run.clock.now() >= self.facts.get(fact, float("inf")) else [f"it is not {fact}"]


@pytest.fixture
def run():
    run = internal("_core.engine.run").Run(clock=VirtualClock())
    run.said = []
    run.progress = run.said.append
    return run


def work_of(driver, *steps, action="update", **more):
    return Work(Plan(driver.target, action, steps=steps, **more), driver)


def carried_out(driver, *steps, **more):
    work = work_of(driver, *steps, **more)
    executor.execute(driver.run, [[work]])
    return work


def failure_of(run, *stages, concurrency=1):
    with pytest.raises(errors.Failure) as caught:
        executor.execute(run, stages, concurrency)
    return caught.value


def waited_for(run):
    return [line.removeprefix("Waiting for ").rpartition(", ")[0] for line in run.said if line.startswith("Waiting")]


def test_a_step_is_sent_once_awaited_and_read_back(run):
    driver = Scripted(run)
    work = carried_out(driver, BUY)
    assert driver.sent == [(0, "Buy", {"size": 1})]
    assert driver.replies == driver.finished == [("Buy", {"task": "Buy"})]
    assert (work.sent, work.done, work.failure, work.previewed, driver.looks) == ([BUY], [BUY], None, False, 0)
    assert (run.plans, waited_for(run)) == ([work.plan], ["pool a (requested)"])


def test_check_mode_records_every_plan_and_sends_nothing(run):
    run.check_mode = True
    works = [work_of(Scripted(run, name), BUY) for name in "ab"]
    executor.execute(run, [works[:1], works[1:]])
    assert [(work.previewed, work.driver.sent) for work in works] == [(True, [])] * 2
    assert run.plans == [work.plan for work in works]


def test_a_secret_is_revealed_only_to_the_call(run):
    driver, token = Scripted(run), run.secrets.seal("hunter22")
    work = carried_out(driver, replace(BUY, body={"password": token, "text": f'{{"key":"{token}"}}'}))
    assert driver.sent[0][2] == {"password": "hunter22", "text": '{"key":"hunter22"}'}
    assert "hunter22" not in repr(work.sent + work.done)


def test_only_the_last_step_of_the_last_stage_may_go_unwatched(run):
    first, last, idle = Scripted(run), Scripted(run, "b"), Scripted(run, "c")
    second = replace(BUY, action="Tag")
    works = [work_of(first, BUY, wait=False), work_of(last, BUY, second, wait=False), work_of(idle, action=None)]
    executor.execute(run, [[work] for work in works])
    assert [(work.sent, work.done) for work in works] == [([BUY], [BUY]), ([BUY, second], [BUY]), ([], [])]
    assert (first.looks, last.looks, idle.looks) == (0, 1, 0)


def test_what_goes_unwatched_is_looked_at_afresh(run):
    carried_out(Scripted(run), BUY, wait=False)
    assert (run.epoch, run.clock.now()) == (1, 0)


@pytest.mark.parametrize(("concurrency", "together"), [((), False), ((2,), True)])
def test_a_stage_goes_side_by_side_as_far_as_it_may(run, concurrency, together):
    one, other = Scripted(run), Scripted(run, "b")
    executor.execute(run, [[work_of(one, BUY), work_of(other, BUY)]], *concurrency)
    assert (one.sent[0][0] == other.sent[0][0]) == together


def test_a_step_goes_to_the_driver_of_its_target(run):
    own, other = Scripted(run), Scripted(run, "b")
    plan = Plan(own.target, "update", steps=(replace(BUY, target=other.target),))
    executor.execute(run, [[Work(plan, own, others=(other,))]])
    assert (own.sent, len(other.sent)) == ([], 1)


def test_a_step_that_is_not_needed_is_passed_over(run):
    driver, needless = Scripted(run, ready=0), replace(BUY, action="Skip", unless=(DONE, READY))
    assert carried_out(driver, needless, BUY).done == [needless, BUY]
    assert [action for _time, action, _body in driver.sent] == ["Buy"]


def test_a_step_whose_conditions_do_not_hold_is_not_taken(run):
    work = work_of(Scripted(run), replace(BUY, before=(READY, DONE)))
    failure = failure_of(run, [work])
    assert (type(failure), str(failure)) == (errors.Outdated, "pool a: it is not ready; it is not done.")
    assert work.driver.sent == work.sent == []


def test_a_slow_condition_is_waited_for_and_each_wait_has_the_whole_timeout(run):
    driver = Scripted(run, ready=80)
    driver.busy_until = 160
    step = replace(BUY, before=(replace(READY, wait=True),))
    carried_out(driver, step, replace(step, before=(Check("fact", {"fact": "done"}, wait=True),)), timeout=100)
    assert 80 <= driver.sent[0][0] <= 100
    assert waited_for(run)[0] == "it is not ready"


def test_a_wait_ends_at_the_timeout(run):
    driver = Scripted(run)
    driver.busy_until = 1000
    failure = failure_of(run, [work_of(driver, BUY, timeout=50)])
    assert (failure.kind, run.clock.now()) == ("timeout", 50)
    assert str(failure).startswith("pool a: Timed out after 50 s waiting for Buy to end.")


@pytest.mark.parametrize("when", ["before", "after"])
def test_a_wait_ends_at_the_limit_of_its_check(run, when):
    step = replace(BUY, **{when: (replace(READY, wait=Timeout(100, "Look at it.")),)})
    assert str(failure_of(run, [work_of(Scripted(run), step)])) == (
        "pool a: gave up waiting for it is not ready. Look at it."
    )
    assert 100 < run.clock.now() <= 116


def test_a_limit_that_does_not_fail_lets_the_plan_go_on(run):
    driver = Scripted(run)
    carried_out(driver, replace(BUY, before=(replace(READY, wait=Timeout(100, fails=False)),)))
    assert 100 < driver.sent[0][0] <= 116


def test_a_limit_starts_afresh_while_the_cloud_is_at_work(run):
    driver = Scripted(run)
    driver.check_moved = lambda: [InProgress("it") if 50 < run.clock.now() < 500 else "it"]
    failure = failure_of(run, [work_of(driver, replace(BUY, before=(Check("moved", wait=Timeout(100)),)))])
    assert (str(failure), 600 < run.clock.now() <= 630) == ("pool a: gave up waiting for it.", True)


@pytest.mark.parametrize("explained", [0, 300])
def test_rejections_without_a_known_cause_are_retried_only_so_long(run, explained):
    driver = Scripted(run, outcomes=[rejection("Busy")] * 999)
    driver.busy_until = explained
    assert failure_of(run, [work_of(driver, BUY)]).code == "Busy"
    assert explained + 60 < run.clock.now() <= explained + 90


def test_conditions_are_checked_again_after_a_busy_cloud(run):
    driver = Scripted(run, outcomes=[rejection("Busy")])
    driver.check_unsent = lambda: ["it has changed"] * len(driver.sent)
    assert str(failure_of(run, [work_of(driver, replace(BUY, before=(Check("unsent"),)))])) == "pool a: it has changed."
    assert (len(driver.sent), waited_for(run)) == (1, ["a turn for Buy"])


def test_a_final_rejection_keeps_its_code_and_counts_as_unsent(run):
    work = work_of(Scripted(run, outcomes=[rejection()], done=0), BUY)
    failure = failure_of(run, [work])
    assert failure.as_data() == {"kind": "cloud", "code": "Invalid", "request_id": "request-1"}
    assert str(failure) == f"pool a: {rejection()}"
    assert (work.sent, work.changed, work.driver.looks) == ([], False, 0)


def test_a_request_without_a_reply_is_looked_for_before_it_goes_again(run):
    driver = Scripted(run, outcomes=[SILENCE], done=5)
    work = carried_out(driver, BUY)
    assert (len(driver.sent), driver.replies, work.sent) == (1, [("Buy", {})], [BUY])
    assert waited_for(run)[0] == "a request that got no reply to show"


def test_it_goes_again_only_so_often(run):
    work = work_of(Scripted(run, outcomes=[SILENCE] * 9), BUY)
    failure = failure_of(run, [work])
    assert (failure.kind, len(work.driver.sent), work.sent) == ("unknown_outcome", 3, [BUY])
    assert str(failure) == "pool a: No reply. Its outcome is unknown; a rerun looks before it writes."
    assert work.driver.sent[1][0] >= 10


def test_an_order_never_goes_again(run):
    work = work_of(Scripted(run, outcomes=[SILENCE]), replace(BUY, once=True))
    work.driver.unknown_outcome = lambda step, silence: errors.Failure(f"{step.action}: {silence}")
    assert (str(failure_of(run, [work])), len(work.driver.sent)) == ("pool a: Buy: No reply.", 1)


@pytest.mark.parametrize("outcomes", [[SILENCE, rejection()], [rejection("Exists")]])
def test_a_rejection_may_mean_that_an_earlier_request_took_effect(run, outcomes):
    driver = Scripted(run, outcomes=outcomes, done=18)
    assert (carried_out(driver, BUY).done, driver.replies) == ([BUY], [("Buy", {})])
    assert "an earlier request to show" in waited_for(run)


@pytest.mark.parametrize("error", [rejection("Exists"), rejection("Exists", 403)])
def test_a_rejection_stands_if_nothing_shows_or_it_is_a_denial(run, error):
    facts = {"done": 0} if error.denied else {}
    assert failure_of(run, [work_of(Scripted(run, outcomes=[error], **facts), BUY)]).code == "Exists"


def test_a_call_that_changes_nothing_is_no_change(run):
    precheck = Step("Precheck", "check it", writes=False)
    work = carried_out(Scripted(run), precheck, BUY, BUY)
    assert (work.sent[0], work.done) == (BUY, [precheck, BUY, BUY])


@pytest.mark.parametrize(("busy", "takes"), [(0, 15), (300, 315)])
def test_a_change_may_show_a_little_after_its_operation(run, busy, takes):
    driver = Scripted(run)
    driver.busy_until, driver.takes = busy, takes
    assert carried_out(driver, BUY).done == [BUY]


def test_a_change_that_never_shows_is_a_failure(run):
    work = work_of(Scripted(run), replace(BUY, after=(DONE, READY)))
    assert str(failure_of(run, [work])) == "pool a: the cloud accepted the change, but it is not ready."
    assert (work.changed, work.done, waited_for(run)[-1]) == (True, [], "pool a to read back")
    assert 20 <= run.clock.now() < 30


def test_a_slow_result_is_waited_for(run):
    carried_out(Scripted(run, ready=500), replace(BUY, after=(replace(READY, wait=True),)))
    assert (run.clock.now() >= 500, waited_for(run)[-1]) == (True, "it is not ready")


def test_a_failure_says_what_earlier_steps_left_behind(run):
    steps = [replace(BUY, leaves="It stays off."), BUY, replace(BUY, leaves="Never said.")]
    failure = failure_of(run, [work_of(Scripted(run, outcomes=[None, None, rejection()]), *steps)])
    assert str(failure) == f"pool a: {rejection()} It stays off."


def test_one_failure_spares_its_stage_and_holds_back_the_later_ones(run):
    bad, good = work_of(Scripted(run, outcomes=[rejection(status=403)]), BUY), work_of(Scripted(run, "b"), BUY)
    deletion, update = work_of(Scripted(run, "c"), BUY, action="delete"), work_of(Scripted(run, "d"), BUY)
    failure = failure_of(run, [bad, good], [deletion, update])
    held = "pool c: not deleted, because an earlier change failed."
    assert (str(failure).split("\n"), failure.kind) == (["1 of 2 pools failed.", str(bad.failure), held], "denied")
    assert (good.done, deletion.sent, update.sent, update.failure) == ([BUY], [], [], None)


@pytest.mark.parametrize("check_mode", [False, True])
def test_a_work_that_has_failed_beforehand_is_not_begun(run, check_mode):
    run.check_mode = check_mode
    works = [replace(work_of(Scripted(run, str(n)), BUY), failure=errors.Failure(f"no {n}")) for n in range(30)]
    assert str(failure_of(run, works)).split("\n") == ["30 of 30 pools failed.", *(f"no {n}" for n in range(25))]
    assert not any(work.changed for work in works)


def test_a_real_failure_beside_an_outdated_plan_is_not_planned_afresh(run):
    outdated = work_of(Scripted(run), replace(BUY, before=(READY,)))
    failure = failure_of(run, [outdated, work_of(Scripted(run, "b", [rejection()]), BUY)])
    assert (isinstance(failure, errors.Outdated), failure.code) == (False, "Invalid")


@pytest.mark.parametrize(("outdated", "plans_made"), [(0, 1), (2, 3), (4, 5), (5, 5)])
def test_an_outdated_route_is_planned_afresh_a_few_times(run, outdated, plans_made):
    epochs = []

    def attempt():
        epochs.append(run.epoch)
        if len(epochs) <= outdated:
            raise errors.Outdated("it has changed")

    if outdated < plans_made:
        executor.replanning(run, attempt)
    else:
        with pytest.raises(errors.Outdated):
            executor.replanning(run, attempt)
    assert epochs == list(range(plans_made))


@pytest.mark.parametrize(("check_mode", "waits"), [(False, ["one", "two"]), (True, [])])
def test_only_a_real_run_sees_out_what_is_under_way(run, check_mode, waits):
    run.check_mode, states = check_mode, iter(["one", "two", None])
    assert list(executor.wait_for_earlier_operations(run, lambda: next(states))) == waits
