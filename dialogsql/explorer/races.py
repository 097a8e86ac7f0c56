"""Which steps of a run had to come in their order, and which could have gone the other way round.

A step comes after its actor's last, after the one that let it run, and after each earlier one that
it conflicts with. Two steps race if they conflict and no other step comes between them in that
sense. This is dynamic partial-order reduction with source sets (Flanagan and Godefroid 2005;
Abdulla, Aronis, Jonsson and Sagonas 2014). Sets of steps are kept as the bits of a number.
"""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from dialogsql.explorer.footprint import Reach
from dialogsql.explorer.steps import Actor, Step

LONGEST_PHASE = 5_000  # steps of several actors; comparing more would take too long


class Race(NamedTuple):
    first: int
    second: int
    # The steps to take in place of the first, in order, for the second to come before it.
    detour: list[int]
    starters: list[Actor]  # any of them can take the detour's first step


class Phase:
    """The steps between two moments at which nothing could run. No race reaches past those."""

    def __init__(self, steps: Sequence[Step], start: int, end: int) -> None:
        self._steps = steps
        self.start, self.end = start, end
        self.before: dict[int, int] = {}  # for each step, all that must come before it
        self._pairs: list[tuple[int, int]] = []
        latest: dict[Actor, int] = {}
        everyone = sharers = reaching_all = 0
        for index in range(start, min(end, start + LONGEST_PHASE)):
            step = steps[index]
            footprint = step.footprint
            before = self._through(latest.get(step.actor, -1)) | self._through(step.enabled_by)
            rivals = everyone if footprint.reach is Reach.ALL else reaching_all
            rivals |= sharers if footprint else 0
            while rivals := rivals & ~before:
                rival = start + rivals.bit_length() - 1
                rivals ^= self.bit(rival)
                if footprint.conflicts_with(steps[rival].footprint):
                    self._pairs.append((rival, index))
                    before |= self._through(rival)
            self.before[index] = before
            latest[step.actor] = index
            everyone |= self.bit(index)
            sharers |= self.bit(index) if footprint else 0
            reaching_all |= self.bit(index) if footprint.reach is Reach.ALL else 0

    @property
    def is_too_long(self) -> bool:
        return self.end - self.start > LONGEST_PHASE

    def bit(self, index: int) -> int:
        return 1 << (index - self.start)

    def races(self, from_step: int = 0) -> Iterator[Race]:
        """Those whose second step is this one or later."""
        steps = self._steps
        for first, second in self._pairs:
            if second >= from_step:
                yield self._race(first, second)
        # A step may also take away another actor's chance, as the last RECEIVE does a new reader's.
        for index in range(max(self.start, from_step), self.start + len(self.before)):
            later = steps[index + 1].enabled if index + 1 < len(steps) else []
            for actor in steps[index].enabled:
                if actor not in later and actor != steps[index].actor:
                    yield Race(index, index, [], [actor])

    def _race(self, first: int, second: int) -> Race:
        between = range(first + 1, second)
        detour = [each for each in between if not self.before[each] & self.bit(first)] + [second]
        members = sum(map(self.bit, detour))
        starters = [self._steps[each].actor for each in detour if not self.before[each] & members]
        enabled = self._steps[first].enabled
        return Race(first, second, detour, [each for each in reversed(starters) if each in enabled])

    def _through(self, index: int) -> int:
        return self.before[index] | self.bit(index) if index >= self.start else 0


def phases_with_a_choice(steps: Sequence[Step], from_step: int = 0) -> Iterator[Phase]:
    start = 0
    for _, group in groupby(steps, key=lambda step: step.phase):
        has_choice = [len(step.enabled) > 1 for step in group]
        end = start + len(has_choice)
        if end > from_step and any(has_choice):
            yield Phase(steps, start + has_choice.index(True), end)
        start = end
