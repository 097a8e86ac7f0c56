"""The ways to pick the actor that takes the next step."""

from collections.abc import Mapping, Sequence
from random import Random

from dialogsql.explorer.footprint import Footprint
from dialogsql.explorer.steps import Actor, Step

_LONGEST_TURN = 1_000  # steps, so that a loop that waits for another session does not spin for ever


class RedundantRunError(Exception):
    """Every way on from here gives what another run gives."""


class Chooser:
    """Lets each actor go on for as long as it can."""

    def __init__(self) -> None:
        self.last: Actor | None = None
        self._turn = 0

    def choose(self, enabled: Sequence[Actor]) -> Actor:
        return self.usual(enabled)

    def observe(self, step: Step) -> None:
        self._turn = self._turn + 1 if step.actor == self.last else 1
        self.last = step.actor

    def usual(self, enabled: Sequence[Actor]) -> Actor:
        if self.last not in enabled:
            return enabled[0]
        place = enabled.index(self.last)
        return enabled[place if self._turn < _LONGEST_TURN else (place + 1) % len(enabled)]


class Guided(Chooser):
    """Makes the given choices, and then avoids the actors that are asleep.

    An actor is asleep when the orders in which it goes next have been tried already. It wakes when
    a step conflicts with the one that it would take.
    """

    def __init__(self, choices: Sequence[Actor], asleep: Mapping[Actor, Footprint]) -> None:
        super().__init__()
        self._choices = list(reversed(choices))
        self._asleep = dict(asleep)  # from the last of the given choices on
        self.asleep_at_choices: list[tuple[Actor, ...]] = []  # for those after the given ones

    def choose(self, enabled: Sequence[Actor]) -> Actor:
        if self._choices:
            return self._choices.pop() if len(enabled) > 1 else enabled[0]
        awake = [each for each in enabled if each not in self._asleep]
        if not awake:
            raise RedundantRunError
        if len(enabled) > 1:
            self.asleep_at_choices.append(tuple(self._asleep))
        return self.usual(awake)

    def observe(self, step: Step) -> None:
        super().observe(step)
        if self._asleep and not self._choices:
            conflicts = step.footprint.conflicts_with
            self._asleep = {each: own for each, own in self._asleep.items() if not conflicts(own)}


class Following(Chooser):
    """Takes the steps of the given actors for as long as it can."""

    def __init__(self, actors: Sequence[Actor]) -> None:
        super().__init__()
        self._actors = list(reversed(actors))

    def choose(self, enabled: Sequence[Actor]) -> Actor:
        if self._actors and self._actors[-1] in enabled:
            return self._actors.pop()
        self._actors.clear()
        return self.usual(enabled)


class Departing(Chooser):
    """Makes the usual choices, but for some: the nth takes the actor at a given place."""

    def __init__(self, departures: Mapping[int, int]) -> None:
        super().__init__()
        self._departures = departures
        self._choices_made = 0

    def choose(self, enabled: Sequence[Actor]) -> Actor:
        if len(enabled) == 1:
            return enabled[0]
        place = self._departures.get(self._choices_made)
        self._choices_made += 1
        return self.usual(enabled) if place is None else enabled[place % len(enabled)]


def departures_in(steps: Sequence[Step]) -> dict[int, int]:
    """What `Departing` needs to take the same steps."""
    chooser, departures, choices_made = Chooser(), {}, 0
    for step in steps:
        if len(step.enabled) > 1:
            if step.actor != chooser.usual(step.enabled):
                departures[choices_made] = step.enabled.index(step.actor)
            choices_made += 1
        chooser.observe(step)
    return departures


class RandomPriorities(Chooser):
    """The actor with the highest priority runs, and at a few random choices it loses that.

    A race that needs only a few orderings is then found with a known chance in each run
    (Burckhardt and others, "A randomized scheduler with probabilistic guarantees", 2010).
    """

    def __init__(self, seed: int, expected_choices: int) -> None:
        super().__init__()
        self._random = Random(seed)
        self._priorities: dict[Actor, float] = {}
        demotions = self._random.randint(1, 3)
        self._demote_at = {self._random.randrange(expected_choices) for _ in range(demotions)}
        self._choices_made = 0

    def choose(self, enabled: Sequence[Actor]) -> Actor:
        if len(enabled) == 1:
            return enabled[0]
        for each in enabled:
            self._priorities.setdefault(each, self._random.random())
        self._choices_made += 1
        if self._choices_made in self._demote_at or self._turn >= _LONGEST_TURN:
            self._priorities[max(enabled, key=self._priorities.__getitem__)] = -self._choices_made
        return max(enabled, key=self._priorities.__getitem__)
