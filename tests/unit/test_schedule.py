"""The rollout's answer to what may start now, and its lanes side by side on the virtual clock."""

import pytest

from support.collection import internal
from support.rig import VirtualClock

Roll, Move = internal("_nodes.roll").Roll, internal("_nodes.roll").Move
plan = internal("_core.engine.plan")
Member, Budget = internal("_nodes.health").Member, internal("_nodes.fields").Budget
Driver, Work = internal("_core.engine.driver").Driver, internal("_core.engine.driver").Work
Failure = internal("_core.errors").Failure
GROUP = plan.Target("group", "train")


class Machines(Driver):
    """A cloud that reinstalls machines side by side. Each takes its own time."""

    def __init__(self, seconds, broken=()):
        self.run = internal("_core.engine.run").Run(clock=VirtualClock())
        self.target, self.seconds, self.broken, self.started, self.most_down = GROUP, seconds, broken, {}, 0

    def look(self):
        now = self.run.clock.now()
        busy = {name for name, since in self.started.items() if now < since + self.seconds[name]}
        return [Member(name, "installing" * (name in busy)) for name in self.seconds]

    def send(self, step):
        self.started[step.body] = self.run.clock.now()
        self.most_down = max(self.most_down, sum(bool(member.down) for member in self.look()))
        return {}

    def check_back(self, name):
        if name in self.broken:
            raise Failure(f"{name} did not boot.")
        return [member.down for member in self.look() if member.id == name and member.down]

    def conduct(self, step, lanes):
        gate = internal("_nodes.gate").Gate(self.run, {}, GROUP, {}, lambda: None)
        return internal("_nodes.conductor").Conductor(self.run, step, lanes, gate, self.look).conduct()

    def reinstall(self, max_unavailable):
        roll = Roll.of(GROUP, self.look(), self.seconds, len(self.seconds), Budget(0, max_unavailable), returns=True)
        back = {name: (plan.Check("back", {"name": name}, wait=True),) for name in self.seconds}
        step = roll.step({name: [plan.Step("Reinstall", "reinstall it", name, after=back[name])] for name in back})
        internal("_core.engine.executor").execute(self.run, [[Work(plan.Plan(GROUP, "update", steps=(step,)), self)]])


def test_a_free_slot_does_not_wait_for_a_slow_machine():
    cloud = Machines({"slow": 3000, "a": 600, "b": 600, "c": 600, "d": 600})
    cloud.reinstall(max_unavailable=2)
    assert (cloud.most_down, len(cloud.started)) == (2, 5)
    assert cloud.run.clock.now() < 3100


def test_after_a_failure_lanes_end_and_no_other_starts():
    cloud = Machines({"a": 600, "b": 600, "c": 600}, broken=["b"])
    with pytest.raises(Failure, match=r"b did not boot\. The roll stopped after 1 of 3 nodes"):
        cloud.reinstall(max_unavailable=2)
    assert list(cloud.started) == ["a", "b"]
    assert not any(member.down for member in cloud.look())


def test_the_progress_of_other_lanes_does_not_extend_a_timeout():
    cloud = Machines({"stuck": 10**6, **{f"m{number}": 1000 for number in range(10)}})
    with pytest.raises(Failure, match="Timed out after 3600 s"):
        cloud.reinstall(max_unavailable=2)
    assert len(cloud.started) == 5


@pytest.mark.parametrize(
    ("others", "leaving", "grow", "take"),
    [
        ([], [], 2, []),
        ([Member("n1", "NotReady", arriving=True)], [], 1, []),
        ([Member("n1"), Member("n2", "NotReady", arriving=True)], [], 0, ["a"]),
        ([Member("n1"), Member("n2")], ["a"], 0, ["b"]),
        ([Member("n1"), Member("n2")], ["a", "b"], 0, []),
    ],
)
def test_an_old_node_goes_for_each_new_one_in_service(others, leaving, grow, take):
    old = [Member(name) for name in "abc"]
    roll = Roll.of(GROUP, old, "abc", 3, Budget(2, 0))
    assert roll.buying == 3
    assert roll.next_move([*old, *others], set("abc") - set(leaving), leaving) == Move(grow, take)
