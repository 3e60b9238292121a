"""The shortest roll that ACK's rules allow, for someone who knows in advance how long every node will take.

It shares no code with the rollout. The rules: a pool takes one call at a time; a call lasts as long as its slowest
node; at most `surge` extra nodes exist; and an old node may go only for a new one that is Ready.
"""

from collections import defaultdict
from typing import NamedTuple


class Times(NamedTuple):
    """Seconds, for the nodes in the order in which they come or go."""

    call: float
    join: list[float]  # the pool is busy meanwhile
    ready: list[float]  # from the end of that call. The pool is free meanwhile
    leave: list[float]


def _after_buying(times, state, bought, count):
    end = state[0] + times.call + max(times.join[bought : bought + count])
    new = (end + seconds for seconds in times.ready[bought : bought + count])
    return end, *sorted([*(max(end, each) for each in state[1:]), *new])


def _after_removing(times, state, removed, count):
    end = state[count] + times.call + max(times.leave[removed : removed + count])
    return end, *(max(end, each) for each in state[count + 1 :])


def best(times, surge):
    """No schedule is shorter. A state is when the pool is free, and then when each extra node is Ready.

    It tries every order and size of calls. Of all the ways to have so many nodes bought and removed, it goes on from
    the earliest of each time. That is at least as good as any one of them, so the true best may be a little longer.
    """
    size, ways = len(times.join), defaultdict(list, {(0, 0): [(0.0,)]})
    for bought in range(size + 1):
        for removed in range(max(0, bought - surge), bought + 1):
            state = tuple(map(min, zip(*ways.pop((bought, removed)), strict=True)))
            for count in range(1, min(size, removed + surge) - bought + 1):
                ways[bought + count, removed].append(_after_buying(times, state, bought, count))
            for count in range(1, bought - removed + 1):
                ways[bought, removed + count].append(_after_removing(times, state, removed, count))
    return state[0]


def in_whole_batches(times, surge):
    state = (0.0,)
    for first in range(0, len(times.join), surge):
        state = _after_buying(times, state, first, surge)
        state = _after_removing(times, state, first, len(state) - 1)
    return state[0]
