"""`rollout`, from what people type to a number of nodes."""

import pytest

from support.collection import internal

fields, Refused = internal("_nodes.fields"), internal("_core.errors").Refused


def parsed(**rollout):
    return internal("_core.schema.options").parse([fields.ROLLOUT], {"rollout": rollout})


@pytest.mark.parametrize(
    ("rollout", "size", "default_surge", "budget"),
    [
        ({}, 10, 1, (1, 0)),
        ({}, 10, 0, (0, 1)),
        ({"max_surge": "", "max_unavailable": " "}, 10, 1, (1, 0)),
        ({"max_surge": "25%", "max_unavailable": "25 %"}, 10, 1, (3, 2)),
        ({"max_surge": "7%"}, 100, 1, (7, 0)),
        ({"max_surge": "2"}, 10, 0, (2, 0)),
        ({"max_surge": 0}, 10, 1, (0, 1)),
        ({"max_unavailable": "10%"}, 5, 0, (0, 1)),
    ],
)
def test_numbers_are_rounded_as_a_deployment_does(rollout, size, default_surge, budget):
    assert fields.budget_of(parsed(**rollout), size, default_surge=default_surge) == fields.Budget(*budget)


@pytest.mark.parametrize(
    "rollout",
    [
        {"max_unavailable": 0},
        {"max_surge": "0%", "max_unavailable": "0%"},
        {"max_surge": "101%"},
        {"max_surge": -1},
        {"max_surge": 0.25},
        {"max_surge": True},
        {"max_nodes": 0},
        {"soak": "5m"},
        {"health_urls": "example.invalid/healthz?key=hunter2"},
        {"health_urls": ["file:///hunter2"]},
        {"health_urls": ["https://example.invalid:hunter2/"]},
    ],
)
def test_what_makes_no_sense_is_refused_and_no_url_is_quoted(rollout):
    with pytest.raises(Refused, match=next(iter(rollout))) as refusal:
        fields.budget_of(parsed(**rollout), 10, default_surge=0)
    assert "hunter2" not in str(refusal.value)


def test_a_survey_may_give_several_urls_in_one_answer():
    urls = ["https://a.invalid/healthz?checks=db,cache", "http://b.invalid", "https://c.invalid/"]
    assert parsed(health_urls="{}, {}\n{}\n".format(*urls))["rollout"]["health_urls"] == urls
