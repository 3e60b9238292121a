"""The stand-in for ACK: how long each node takes. All of it is [made up], and the same in every run."""

from __future__ import annotations

import random

from .state import Ack


def seconds_of(ack: Ack, setting: str, number: int) -> float:
    """For the node of this number, counting the sandbox's nodes from 0 as they come, or as they go."""
    settings = ack.world.settings
    spread = min(settings.node_time_spread, 1) * random.Random(f"{setting} {number}").uniform(-1, 1)
    return float(getattr(settings, setting) * (1 + spread))


def slowest(ack: Ack, setting: str, first: int, count: int) -> float:
    """One task takes its nodes side by side, and keeps the pool busy until the last is done."""
    return max((seconds_of(ack, setting, first + offset) for offset in range(count)), default=0.0)
