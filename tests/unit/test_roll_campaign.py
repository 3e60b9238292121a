"""The seeded campaign of rolls. `make campaign` runs all of it; a failure's seed is the test's ID."""

import os
from dataclasses import replace

import pytest

from support.campaign.rolls.sequence import Rolls
from support.collection import internal

PLANNERS = {"ack": "_ack.roll.plan", "kce": "_kce.roll.tasks"}


@pytest.mark.parametrize("seed", range(int(os.environ.get("CAMPAIGN_SEQUENCES", "6"))))
def test_a_roll_keeps_every_invariant(new_rig, seed, record_property):
    sequence = Rolls(new_rig(), seed)
    try:
        record_property("campaign", dict(sequence.play()))
    except AssertionError:
        print(*sequence.log, sep="\n")
        raise


def objection(new_rig, cloud):
    """The first that the judge raises on that cloud."""
    for seed in range(cloud == "kce", 40, 2):
        sequence = Rolls(new_rig(), seed)
        try:
            sequence.play()
        except AssertionError as error:
            sequence.rig.clouds.losses.untold.clear()  # the rig may object too
            return next(iter(sequence.judge.breaches), str(error))
    return "none"


@pytest.mark.parametrize("cloud", PLANNERS)
@pytest.mark.parametrize(
    ("limit", "saying"), [("max_unavailable", "fewer Ready nodes"), ("max_surge", "more machines than size")]
)
def test_without_a_limit_the_judge_objects(new_rig, monkeypatch, cloud, limit, saying):
    planner = internal(PLANNERS[cloud])
    budget_of = planner.budget_of
    monkeypatch.setattr(planner, "budget_of", lambda *given, **more: replace(budget_of(*given, **more), **{limit: 99}))
    assert saying in objection(new_rig, cloud)


def test_without_the_drain_on_ack_the_judge_objects(new_rig, monkeypatch):
    driver = internal("_ack.roll.driver")
    taking_out = driver.taking_out

    def undrained(nodes, release):
        step = taking_out(nodes, release=release)
        return replace(step, query=step.query | {"drain_node": False})

    monkeypatch.setattr(driver, "taking_out", undrained)
    assert "pods were lost undrained" in objection(new_rig, "ack")


def test_without_the_drain_on_kingsoft_the_judge_objects(new_rig, monkeypatch):
    monkeypatch.setattr(internal("_kube.steps").Kubernetes, "drain", lambda _self, _machines: [])
    assert "pods were lost undrained" in objection(new_rig, "kce")


def test_a_green_run_that_rolls_nothing_is_objected_to(new_rig, monkeypatch):
    monkeypatch.setattr(internal("_ack.pool.plan"), "plan_roll", lambda *_given: None)
    assert "green with outdated nodes" in objection(new_rig, "ack")


def test_a_cause_that_the_sandbox_does_not_show_is_objected_to(new_rig, monkeypatch):
    def refuse(*_given):
        raise internal("_core.errors").Refused("Its type is sold out.")

    monkeypatch.setattr(internal("_ack.pool.plan"), "plan_roll", refuse)
    assert "the sandbox shows no such cause" in objection(new_rig, "ack")
