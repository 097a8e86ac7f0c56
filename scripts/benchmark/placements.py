"""Which cores a client and its server run on, and how a spread of measurements is shown.

A round trip can cost several times as much on two cores as on one, or the other way round. Left to
the system's choice, a figure would depend on luck. So each is measured both ways.
"""

import os
import statistics
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple


class Placement(NamedTuple):
    name: str
    server: int | None  # None leaves it to the system
    client: int | None


def _placements() -> list[Placement]:
    if sys.platform != "linux":
        return [Placement("any core", None, None)]
    first, *others = sorted(os.sched_getaffinity(0))
    together = Placement("one core", first, first)
    return [together, Placement("two cores", first, others[-1])] if others else [together]


PLACEMENTS = _placements()


@contextmanager
def on_core(core: int | None) -> Iterator[None]:
    """Hold this process to the core. A process that it starts meanwhile stays there for good."""
    if core is None or sys.platform != "linux":
        yield
        return
    usual = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {core})
    try:
        yield
    finally:
        os.sched_setaffinity(0, usual)


def spread(values: Sequence[float], unit: str, digits: int = 2) -> str:
    """The median, and then the least and the greatest."""
    middle, least, most = (f"{pick(values):.{digits}f}" for pick in (statistics.median, min, max))
    return f"{middle}{unit} ({least} to {most})"


def best(placed: Sequence[Sequence[float]]) -> Sequence[float]:
    """The times of the placement that has the lowest median."""
    return min(placed, key=statistics.median)


def ratio(ours: Sequence[float], theirs: Sequence[float]) -> str:
    """Each of our times is divided by theirs of the same round."""
    return spread([one / other for one, other in zip(ours, theirs, strict=True)], "x")
