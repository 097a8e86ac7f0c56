"""A sequence diagram as plain data: marks on lanes, oldest first. It holds no engine objects."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

from dialogsql.repl.display.text import width
from dialogsql.repl.trace.wording import printable

MAX_LANES = 16
_BREAK = re.compile(r"(?<= )(?! )|(?<=>)(?=<)|(?<=\w[/.])(?=[^\W\d])")


class Lane(NamedTuple):
    """A service, or a session if it has no database."""

    name: str
    database: str | None = None

    @property
    def kind(self) -> str:
        return "session" if self.database is None else "service"


class Kind(Enum):
    # Arrows, from one lane to another or to itself.
    MESSAGE = auto()
    SYSTEM_MESSAGE = auto()
    NOTIFICATION = auto()
    STOPPED = auto()  # did not arrive: held, refused, dropped or rolled back
    # Notes, on one lane.
    RECEIPT = auto()
    ACTION = auto()
    TROUBLE = auto()
    # Across all lanes.
    CLOCK = auto()


class Mark(NamedTuple):
    kind: Kind
    lines: tuple[str, ...]  # printable
    lane: Lane | None = None
    target: Lane | None = None  # of an arrow
    session: str = ""
    time: int = 0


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
    def has_many_sessions(self) -> bool:
        return len({mark.session for mark in self.marks if mark.session}) > 1

    @property
    def notice(self) -> str | None:
        """What a reader must be told before the first mark."""
        if self.left_out:
            steps = "step is" if self.left_out == 1 else "steps are"
            return f"History was cut: {self.left_out:,} earlier {steps} not shown."
        return None if self.marks else "No dialog or notification yet."

    def without_first(self, count: int) -> Diagram:
        return Diagram(self.marks[count:], self.left_out + count)


def wrapped(lines: Sequence[str], columns: int) -> list[str]:
    """Break between words, tags or the parts of a URL. Unlike `textwrap`, know wide characters."""
    result = []
    for line in lines:
        current = ""
        for piece in _BREAK.split(line):
            is_too_long = width(piece.rstrip()) > columns
            for part in piece if is_too_long else [piece]:
                if current and width(current + part.rstrip()) > columns:
                    result.append(current.rstrip())
                    current = ""
                current += part
        result.append(current.rstrip())
    return result


def _lanes_of(mark: Mark) -> list[Lane]:
    return [lane for lane in (mark.lane, mark.target) if lane is not None]


def _first_within_lanes(marks: Sequence[Mark]) -> int:
    lanes: set[Lane] = set()
    for index in reversed(range(len(marks))):
        lanes.update(_lanes_of(marks[index]))
        if len(lanes) > MAX_LANES:
            return index + 1
    return 0
