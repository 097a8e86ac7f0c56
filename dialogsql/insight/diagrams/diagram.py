"""A sequence diagram as plain data: marks on lanes, oldest first. It holds no engine objects."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from enum import Enum
from typing import NamedTuple

from dialogsql.insight.text import printable

MAX_LANES = 16


class Lane(NamedTuple):
    """A service, or a session if it has no database."""

    name: str
    database: str | None = None

    @property
    def kind(self) -> str:
        return "session" if self.database is None else "service"


class Kind(Enum):
    """Each value is what the legend says."""

    # Arrows, from one lane to another or to itself.
    MESSAGE = "a message is delivered"
    SYSTEM_MESSAGE = "a system message"
    RECEIPT = "a message is received"
    NOTIFICATION = "a notification"
    STOPPED = "it does not arrive"
    DEADLOCK = "a wait in a deadlock"
    # Notes, on one lane.
    ACTION = "an action"
    SUCCESS = "it takes effect"
    TROUBLE = "trouble"
    # Across all lanes.
    CLOCK = "time passes"


class Span(Enum):
    """What a bar along a lane stands for. Each value is what the legend says."""

    TRANSACTION = "an open transaction"
    HOLD = "a group is locked"
    WAIT = "the session waits"
    HELD_BACK = "a notification is held back"


class Bar(NamedTuple):
    span: Span
    lane: Lane
    session: Lane  # whose it is
    subject: str = ""  # tells it from others of its kind


class Mark(NamedTuple):
    kind: Kind
    lines: tuple[str, ...]  # printable
    lane: Lane | None = None
    target: Lane | None = None  # of an arrow
    time: int = 0
    bars: tuple[Bar, ...] = ()  # those that are open after it


class Diagram:
    def __init__(self, marks: Sequence[Mark], left_out: int = 0) -> None:
        """`left_out` counts the earlier marks. More go if they would need too many lanes."""
        start = _first_within_lanes(marks)
        self.marks = marks[start:]
        self.left_out = left_out + start
        used = dict.fromkeys(lane for mark in self.marks for lane in _lanes_of(mark))
        self.lanes = sorted(used, key=lambda lane: lane.kind == "session")
        self._namesakes = Counter(lane.name for lane in self.lanes if lane.kind == "service")

    def title(self, lane: Lane) -> str:
        is_ambiguous = lane.kind == "service" and self._namesakes[lane.name] > 1
        return printable(f"{lane.name} in {lane.database}" if is_ambiguous else lane.name)

    @property
    def legend(self) -> list[Kind | Span]:
        """What it uses, but for notes and the clock, which explain themselves."""
        arrows = {mark.kind for mark in self.marks if mark.target is not None}
        spans = {bar.span for mark in self.marks for bar in mark.bars}
        return [each for each in (*Kind, *Span) if each in arrows or each in spans]

    @property
    def notice(self) -> str | None:
        """What a reader must be told before the first mark."""
        if self.left_out:
            steps = "step is" if self.left_out == 1 else "steps are"
            return f"History was cut: {self.left_out:,} earlier {steps} not shown."
        return None if self.marks else "No dialog, notification or transaction yet."

    def without_first(self, count: int) -> Diagram:
        return Diagram(self.marks[count:], self.left_out + count)


def _lanes_of(mark: Mark) -> list[Lane]:
    lanes = (mark.lane, mark.target, *(bar.lane for bar in mark.bars))
    return [lane for lane in lanes if lane is not None]


def _first_within_lanes(marks: Sequence[Mark]) -> int:
    lanes: set[Lane] = set()
    for index in reversed(range(len(marks))):
        lanes.update(_lanes_of(marks[index]))
        if len(lanes) > MAX_LANES:
            return index + 1
    return 0
