"""A run is a list of steps. A step is one actor's work from one possible switch to the next."""

from dataclasses import dataclass, field
from enum import IntEnum
from itertools import pairwise
from typing import NamedTuple

from dialogsql.explorer.footprint import Footprint
from dialogsql.grammar import nodes


class Role(IntEnum):
    """In the order of an ordinary run, which is the first to be tried."""

    MAIN = 0
    READER = 1
    SESSION = 2
    CLOCK = 3  # it has one step, the fault `slow`


class Actor(NamedTuple):
    """The same in every run that differs only in steps that cannot affect each other."""

    role: Role
    number: int  # of the session, in the script's order; or of the reader, among its queue's
    queue_id: tuple[int, int] = (0, 0)  # with that of its database


CLOCK = Actor(Role.CLOCK, 0)


class Crash(NamedTuple):
    actor: Actor
    before_statement: int  # counted from 1


class Faults(NamedTuple):
    """What is to go wrong in one run."""

    crash: Crash | None = None
    slow_phase: int | None = None  # the next deadline comes at some point of this phase


NO_FAULTS = Faults()


@dataclass(eq=False, repr=False, slots=True)
class Step:
    actor: Actor
    enabled: list[Actor]  # all that could have taken this step
    enabled_by: int  # the step without which it could not have been taken, or -1
    phase: int  # a new one begins whenever nothing can run
    footprint: Footprint
    # The rest is only for showing the order.
    statement: nodes.Node | None = None
    is_resumed: bool = False  # its statement had begun in an earlier step, and waited
    note: str = ""  # what happened, if it was no statement
    awaited: str = ""
    has_output: bool = False
    errors: list[int] = field(default_factory=list)
    is_crash: bool = False
    closes_deadlock: bool = False
    received_alone: bool = False  # it received and committed in one statement


def switches(steps: list[Step]) -> int:
    """How often an actor that could have gone on was made to give way."""
    return sum(
        step.actor != before.actor and before.actor in step.enabled and step.phase == before.phase
        for before, step in pairwise(steps)
    )
