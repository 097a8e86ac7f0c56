"""What one step looked at and changed, of all that sessions share.

Invariant: if two steps of different sessions do not conflict, running them the other way round
gives the same state and the same output. A conflict too many only costs runs, but one too few would
hide an outcome. A footprint is plain data, so it can be compared with those of another run.
"""

from collections.abc import Hashable, Sequence
from enum import IntEnum
from typing import Any, NamedTuple

from dialogsql.engine.predicates import Predicate, takes_in


class Stage(IntEnum):
    """How far a row's change has got. A read notices the stages up to its own."""

    COMMITTED = 0
    MOVED = 1  # not committed, but an index lists it in a new place, where a locking read waits
    UNCOMMITTED = 2
    LOCKED = 3


class RowsSeen(NamedTuple):
    table: str
    predicate: Predicate
    stage: Stage


class RowChanged(NamedTuple):
    table: str
    keys: Sequence[Any]  # of one version of the row
    stage: Stage
    is_new: bool = False


class Reach(IntEnum):
    """What a step conflicts with, whatever its footprint lists."""

    LISTED = 0
    SHARED = 1  # every step that uses anything shared
    ALL = 2  # every step, as DDL does, since any statement may be compiled against it


class Footprint:
    __slots__ = ("changed", "looked_at", "reach", "rows_changed", "rows_seen")

    def __init__(self) -> None:
        # For each thing, by name, some of its aspects as bits.
        self.looked_at: dict[Hashable, int] = {}
        self.changed: dict[Hashable, int] = {}
        self.rows_seen: list[RowsSeen] = []
        self.rows_changed: list[RowChanged] = []
        self.reach = Reach.LISTED

    def __bool__(self) -> bool:
        """False if the step used nothing but its own session's state."""
        return bool(
            self.looked_at or self.changed or self.rows_seen or self.rows_changed or self.reach
        )

    def look(self, name: Hashable, aspects: int = 1) -> None:
        self.looked_at[name] = self.looked_at.get(name, 0) | aspects

    def change(self, name: Hashable, aspects: int = 1) -> None:
        """For a change that can be swapped with others of its kind, as two additions can."""
        self.changed[name] = self.changed.get(name, 0) | aspects

    def replace(self, name: Hashable, aspects: int = 1) -> None:
        """For a change whose order among others of its kind matters."""
        self.look(name, aspects)
        self.change(name, aspects)

    def add_reads_of(self, other: "Footprint") -> None:
        for name, aspects in other.looked_at.items():
            self.look(name, aspects)
        self.rows_seen += other.rows_seen

    def conflicts_with(self, other: "Footprint") -> bool:
        if self.reach or other.reach:
            return Reach.ALL in (self.reach, other.reach) or (bool(self) and bool(other))
        return self.notices(other) or other.notices(self)

    def notices(self, other: "Footprint") -> bool:
        """Whether this step looks at something that the other changes."""
        looked_at = self.looked_at
        for name, aspects in other.changed.items():
            if looked_at.get(name, 0) & aspects:
                return True
        return any(sees(seen, row) for seen in self.rows_seen for row in other.rows_changed)


def sees(seen: RowsSeen, row: RowChanged) -> bool:
    if seen.table != row.table or row.stage > seen.stage:
        return False
    try:
        return takes_in(seen.predicate, row.keys)
    except (IndexError, TypeError):  # two tables of one name, with different columns
        return True
