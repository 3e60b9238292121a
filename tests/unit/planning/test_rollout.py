"""The rollout and its health gate, with no cloud."""

import random
from collections import Counter

import pytest

from support.collection import internal

rollout, health = internal("_nodes.rollout"), internal("_nodes.health")
plan, Refused = internal("_core.engine.plan"), internal("_core.errors").Refused
Kubernetes, DrainRules = internal("_kube.steps").Kubernetes, internal("_kube.fields").DrainRules
Member, Pace, Step, Check = health.Member, rollout.Pace, plan.Step, plan.Check

POOL = plan.Target("node pool", "web")
KUBE = Kubernetes("drained", "repair", DrainRules())


def members(names):
    """One for each letter. A capital is down, and a digit is on its way in."""
    return [
        Member(name.lower(), "NotReady" * name.isupper() or "joining" * name.isdigit(), arriving=name.isdigit())
        for name in names
    ]


def roll(names, taking, outcome, batch_size, max_unavailable, option=""):
    return rollout.Rollout(POOL, members(names), list(taking), Pace(outcome, batch_size, max_unavailable, option))


def take(batch):
    return [Step("Take", "".join(batch), before=(Check("as_planned"),)), Step("Confirm", "".join(batch))]


@pytest.mark.parametrize(
    ("story", "expected"),
    [
        (("abc", "", "returns", 1, 1), ""),
        (("abcde", "abcde", "returns", 2, 2), "ab cd e"),
        (("abCD", "abcd", "returns", 1, 1), "c d a b"),
        (("abCd", "abcd", "returns", 2, 2), "ca bd"),
        (("abcD", "abc", "returns", 2, 2), "a b c"),
        (("aBCD", "c", "returns", 1, 1), "c"),
        (("aBCD", "abcd", "returns", 2, 2), "bc da"),
        (("ab1", "ab", "returns", 1, 1), "a b"),
        (("ab1", "a1", "returns", 1, 1), "1 a"),
        (("a", "a", "returns", 1, 1), "a"),
        (("abcde", "abc", "leaves", 3, 1), "abc"),
        (("abcD", "ab", "leaves", 1, 1), "a b"),
        (("aBCD", "b", "leaves", 1, 0), "b"),
        (("aBcD", "abcd", "leaves", 1, 0), "b d a c"),
        (("aBc123", "abc", "replaced", 2, 0), "ba c"),
        (("AB12", "ab", "replaced", 1, 0), "a b"),
        (("aB1", "a", "replaced", 1, 1), "a"),
    ],
    ids=str,
)
def test_ordinary_work_goes_in_batches(story, expected):
    assert " ".join(map("".join, roll(*story).batches())) == expected


@pytest.mark.parametrize(
    ("story", "taken", "short", "other_way"),
    [
        (("abC", "ab", "returns", 1, 1, "batch_size"), "a", (2, 1, "c is NotReady"), ", or set batch_size to 2"),
        (("aBCD", "ab", "returns", 2, 2, "n"), "a", (2, 1, "c is NotReady, d is NotReady"), ", or set n to 3"),
        (("abcDE", "ab", "leaves", 1, 1, "n"), "b", (2, 1, "d is NotReady, e is NotReady"), ", or set n to 2"),
        (
            ("abCDE", "ab", "leaves", 1, 0, "n"),
            "a, b",
            (3, 0, "c is NotReady, d is NotReady, e is NotReady"),
            ", or set n to 3",
        ),
        (("AB1", "a", "replaced", 1, 0), "a", (2, 1, "b is NotReady"), ""),
    ],
    ids=str,
)
def test_a_certain_failure_is_refused_with_the_way_forward(story, taken, short, other_way):
    with pytest.raises(Refused) as refusal:
        roll(*story).steps(take)
    assert str(refusal.value) == (
        f"node pool web: too many nodes are down to take {taken} out of service. {short[0]} must stay in service, "
        f"and only {short[1]} would: {short[2]}. Repair or remove the nodes that are down first{other_way}."
    )


def test_the_cheapest_of_the_fullest_zone_goes_first():
    zones = {"a": "x", "b": "x", "c": "x", "d": "x", "e": "y", "f": "y", "g": "y", "h": "y", "i": "y"}
    down = dict.fromkeys("hi", "NotReady")
    found = [Member(name, down.get(name, ""), zone=zone, cost=-ord(name)) for name, zone in zones.items()]
    assert "".join(rollout.in_order(found, "bcdefghi")) == "ihdgcfbe"


def test_zones_are_evened_out_before_cost_decides():
    found = [Member(name, zone="x" if name < "e" else "y", cost=ord(name)) for name in "abcdef"]
    assert "".join(rollout.in_order(found, "abcdef")) == "abcedf"


def test_the_steps_in_kubernetes_hold_what_their_driver_needs():
    steps, nodes = internal("_kube.steps"), plan.Target("Kubernetes", "")
    kube = Kubernetes("drained", "repair", DrainRules(force=True), old_boot="boot-1", unjoined=frozenset("n"))
    noted, rules = {"machines": ["a"], "purpose": "repair"}, vars(kube.rules)
    ready = Check("ready", {"machines": ["a"], "old_boot": "boot-1"}, wait=True)
    gpus = Check("gpus", {"machines": ["a"]}, wait=steps.GPU_TIMEOUT)
    wanted = {"labels": {"k": "v"}, "taints": [], "purge_labels": False, "purge_taints": True}
    restore = [steps.relabel_step(["a"], wanted | {"count": 1}), steps.cordon_step(["a"])]
    assert rollout.take_out(["a"], kube, [], returns=True, restore=restore) == [
        Step("Drain", f"cordon and drain a{kube.rules.losses}", noted | {"rules": rules}, target=nodes),
        Step("Wait", "wait until Kubernetes shows a as ready", target=nodes, after=(ready, gpus), writes=False),
        Step("Relabel", "set the labels and taints of a", {"machines": ["a"], "wanted": wanted}, target=nodes),
        Step("Cordon", "cordon a", noted | {"purpose": ""}, target=nodes),
        Step("Uncordon", "uncordon a", noted, target=nodes),
    ]
    assert kube.drain(["n"]) == []


def test_a_node_that_returns_is_gated_drained_taken_awaited_and_uncordoned():
    steps = roll("ab", "ab", "returns", 1, 1).steps(take, KUBE)
    assert [step.action for step in steps] == ["Wait", "Drain", "Take", "Confirm", "Wait", "Uncordon"] * 2
    budget = {"of": "web", "batch": ["b"], "surge": False, "size": 2, "max_unavailable": 1}
    gate = Check("healthy", budget, wait=health.GATE_TIMEOUT)
    assert steps[6] == Step("Wait", "wait until enough other nodes are ready", before=(gate,), writes=False)
    assert steps[7].body["machines"] == steps[10].after[0].arguments["machines"] == steps[11].body["machines"] == ["b"]


def test_what_a_node_had_is_restored_before_it_gets_pods():
    steps = rollout.take_out(["a"], KUBE, take("a"), returns=True, restore=[Step("Relabel", "")])
    assert [step.action for step in steps] == ["Drain", "Take", "Confirm", "Wait", "Relabel", "Uncordon"]


def test_each_successor_comes_before_its_gate():
    steps = roll("ab12", "ab", "replaced", 1, 0).steps(take, KUBE, lambda batch: [Step("Grow", batch[0])])
    assert [step.action for step in steps] == ["Grow", "Wait", "Drain", "Take", "Confirm"] * 2
    assert [step.summary for step in steps if step.action in ("Grow", "Take")] == ["a", "a", "b", "b"]
    assert steps[1].before[0].arguments == {"of": "web", "batch": ["a"], "surge": True, "size": 2, "max_unavailable": 0}


@pytest.mark.parametrize("outcome", ["returns", "leaves"])
def test_where_the_cloud_drains_its_own_step_carries_the_gate(outcome):
    first, second = roll("abc", "a", outcome, 1, 1).steps(take)
    assert ([check.name for check in first.before], second) == (["as_planned", "healthy"], take("a")[1])


@pytest.mark.parametrize(
    ("options", "fate", "actions"),
    [
        ({}, "undrained", ["Take", "Confirm"]),
        ({"drain": {"enabled": False}}, "waived", ["Take", "Confirm"]),
        ({"kubeconfig": "k", "drain": {"enabled": False}}, "waived", ["Take", "Confirm", "Wait", "Uncordon"]),
        ({"kubeconfig": "k"}, "drained", ["Drain", "Take", "Confirm", "Wait", "Uncordon"]),
    ],
)
def test_kubernetes_does_what_it_can_and_states_the_drain(options, fate, actions):
    kube = Kubernetes.of(options, "repair")
    steps = rollout.take_out(["a"], kube, take("a"), returns=True)
    assert (kube.fate, [step.action for step in steps]) == (fate, actions)


@pytest.mark.parametrize(
    ("live", "size", "max_unavailable", "surge", "short"),
    [
        ("abc", 3, 1, False, ""),
        ("abC", 3, 1, False, "2 must stay in service, and only 1 would: c is NotReady"),
        ("ab1", 3, 1, False, "2 must stay in service, and only 1 would: 1 is joining"),
        ("AbC", 3, 1, False, ""),  # the batch is down
        ("bC", 3, 1, False, ""),  # or gone
        ("ab", 3, 1, False, ""),  # something else has made the set smaller
        ("abc1", 3, 1, False, ""),  # or is making it larger
        ("aBC", 0, 0, False, ""),  # the set is emptied
        ("abc", 2, 0, True, ""),
        ("Ab1", 2, 0, True, "2 must stay in service, and only 1 would: 1 is joining"),
        ("aB", 3, 0, True, "3 must stay in service, and only 0 would: b is NotReady, 2 did not join yet"),
    ],
)
def test_the_gate_judges_the_members_as_they_are_now(live, size, max_unavailable, surge, short):
    complaints = health.gate(members(live), ["a"], size, max_unavailable, surge=surge)
    assert complaints == ([f"more nodes to be ready ({short})"] if short else [])


@pytest.mark.parametrize(("live", "in_progress"), [("ab1", True), ("abC", False)])
def test_only_a_node_that_is_on_its_way_in_is_waited_for_beyond_the_gates_timeout(live, in_progress):
    (complaint,) = health.gate(members(live), ["a"], 3, 1, surge=False)
    assert isinstance(complaint, internal("_core.engine.jobs").InProgress) == in_progress


def test_a_set_that_may_be_down_whole_has_no_gate_unless_it_has_a_successor():
    assert roll("ab", "a", "leaves", 1, 1).steps(take) == take("a")
    assert roll("a", "a", "replaced", 1, 0).steps(take)[0].before[-1].name == "healthy"


def test_a_node_is_named_as_people_know_it():
    assert "i-1 (web-1) is NotReady" in health.shortfall([Member("i-1", "NotReady", name="web-1")], (), 1)


def random_rollout(dice):
    found = [
        Member(f"m{number}", "NotReady" * (dice.random() < 0.25), zone=dice.choice("xyz"), cost=dice.randint(0, 5))
        for number in range(dice.randint(1, 12))
    ]
    taking = [member.id for member in dice.sample(found, dice.randint(1, len(found)))]
    return rollout.Rollout(
        POOL, found, taking, Pace(dice.choice(["returns", "leaves"]), *dice.choices(range(1, 4), k=2))
    )


@pytest.mark.parametrize("seed", range(4))
def test_a_rollout_takes_each_node_once_within_its_budget_or_is_rightly_refused(seed):
    dice, outcomes = random.Random(seed), Counter()
    for _story in range(100):
        planned = random_rollout(dice)
        pace, taking, live = planned.pace, set(planned.taking), {each.id: each for each in planned.members}
        returns, down = pace.outcome == "returns", {name for name, each in live.items() if each.down}
        least = len(live) - (0 if returns else len(taking)) - pace.max_unavailable
        hopeless = bool(taking - down) and len(down - taking) + returns > pace.max_unavailable
        outcomes[hopeless] += 1
        if hopeless:
            with pytest.raises(Refused):
                planned.steps(take)
            continue
        order = []
        for batch in planned.batches():
            assert 1 <= len(batch) <= pace.batch_size
            assert not health.gate(list(live.values()), batch, planned.size, pace.max_unavailable, surge=False)
            order += batch
            live = {name: each for name, each in live.items() if name not in batch}
            assert set(batch) <= down or sum(not each.down for each in live.values()) >= least
            live |= {name: Member(name) for name in batch if returns}
        assert sorted(order) == sorted(taking)
        assert set(order[: len(taking & down)]) == taking & down
    assert min(outcomes[True], outcomes[False]) > 10
