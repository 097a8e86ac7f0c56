"""Puts the steps of a run in an order that gives the same outcome and is easier to follow."""

from collections.abc import Sequence
from heapq import heappop, heappush

from dialogsql.explorer.races import Phase, phases_with_a_choice
from dialogsql.explorer.steps import Actor, Step

_MOST_TRIES = 2_000


def with_fewest_turns(steps: Sequence[Step]) -> list[Actor]:
    """Steps that cannot affect each other are swapped, so that each actor runs for long."""
    order = list(range(len(steps)))
    for phase in phases_with_a_choice(steps):
        if not phase.is_too_long:
            order[phase.start : phase.end] = _rearranged(phase, steps)
    return [steps[index].actor for index in order]


def _rearranged(phase: Phase, steps: Sequence[Step]) -> list[int]:
    """A search for the shortest way, in which each move lets one actor run as far as it may."""
    indexes = list(range(phase.start, phase.end))
    by_actor: dict[Actor, list[int]] = {}
    for index in indexes:
        by_actor.setdefault(steps[index].actor, []).append(index)
    frontier: list[tuple[int, list[int], int]] = [(0, [], 0)]
    seen: set[int] = set()
    while frontier and len(seen) < _MOST_TRIES:
        turns, taken, done = heappop(frontier)
        if len(taken) == len(indexes):
            return taken
        if done in seen:
            continue
        seen.add(done)
        for own in by_actor.values():
            turn, after = [], done
            for index in (each for each in own if not done & phase.bit(each)):
                if phase.before[index] & ~after:
                    break
                turn.append(index)
                after |= phase.bit(index)
            if turn:
                heappush(frontier, (turns + 1, taken + turn, after))
    return indexes
