"""A relation is anything that FROM can read: a table, a queue, a view, a query's result."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from dialogsql.interpreter.frames import Frame
from dialogsql.interpreter.output import Column, Row
from dialogsql.interpreter.values.types import Value

Rows = Callable[[Frame], Iterable[Row]]
# Each round leaves the current row of every source in `Frame.rows`.
Scan = Callable[[Frame], Iterable[object]]


# The current rows of some slots, kept so that they can be made current again.
Bookmark = tuple[Any, ...]


def bookmark(frame: Frame, slots: Sequence[int]) -> Bookmark:
    return tuple(map(frame.rows.get, slots))


def revisit(frame: Frame, slots: Sequence[int], bookmarks: Iterable[Bookmark]) -> Iterator[None]:
    """Scan rows that were seen before."""
    step = frame.session.engine.scheduler.scan_step
    for each in bookmarks:
        step()
        frame.rows.update(zip(slots, each, strict=True))
        yield


class Reading(NamedTuple):
    """What a statement asks of the tables behind a view or a common table."""

    traced: bool = False  # to know the stored row behind each row, so as to change it
    hints: tuple[str, ...] = ()


PLAIN_READING = Reading()


class Key(NamedTuple):
    """Finds the rows that have given values, none of them NULL, in some columns."""

    positions: tuple[int, ...]
    find: Callable[[Frame, Sequence[Value]], Iterable[Row]]


class Origin(NamedTuple):
    """The stored table behind a relation, through which UPDATE and DELETE reach its rows."""

    table: Any
    positions: Sequence[int | None]  # the table's column behind each column, unless computed
    depth: int = 0  # how many queries lie between; each ends its row with the row it came from

    def stored_row(self, row: Row) -> Row | None:
        """The table's own row, or None on the NULL side of an outer join."""
        if row[-1] is None:
            return None
        for _ in range(self.depth):
            row = row[-1]
        return row


class Relation(NamedTuple):
    """`rows` gives a snapshot, since a reader may give way. A row may end with a hidden value."""

    columns: Sequence[Column]
    rows: Rows
    keys: Sequence[Key] = ()
    # Locks a row that the query selects. False means that what was read may be out of date.
    lock: Callable[[Frame, Row], bool] | None = None
    origin: Origin | None = None
