"""What `rollout` allows, as the manual states it."""

from typing import NamedTuple

PACES = (
    *[{}] * 4,
    {"max_surge": 0},
    {"max_surge": 1},
    {"max_surge": 2},
    {"max_surge": "50%"},
    {"max_surge": "100%"},
    {"max_unavailable": 2},
    {"max_surge": 0, "max_unavailable": "40%"},
    {"max_surge": 1, "max_unavailable": 1},
    {"max_surge": "25%", "max_unavailable": "25%"},
    {"max_surge": 3, "max_unavailable": 0},
)


def draw_rollout(dice):
    rollout = dice.choice(PACES) | dice.choice([{}, {}, {"soak": 45}])
    rollout |= dice.choice([*[{}] * 5, {"max_nodes": dice.randint(1, 3)}])
    return {"rollout": rollout} if rollout else {}


class Pace(NamedTuple):
    surge: int
    unavailable: int

    @classmethod
    def of(cls, options, size, usual_surge):
        rollout = options.get("rollout", {})
        surge = rollout.get("max_surge", usual_surge)
        unavailable = rollout.get("max_unavailable", int(surge == 0))
        if isinstance(surge, str):
            surge = (int(surge[:-1]) * size + 99) // 100
        if isinstance(unavailable, str):
            unavailable = int(unavailable[:-1]) * size // 100
        return cls(surge, unavailable or int(surge == 0))
