"""A relation is anything that FROM can read: a table, a queue, a view, a query's result.

All are read in one way. The planner says in a `ReadRequest` what it knows of the rows that it
wants, and the relation answers with an `AccessPath` to them. A relation may ignore any restriction,
because the planner tests its conditions again on each row. So planning can change the cost of a
query, but never which rows meet its conditions.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from dialogsql.engine.schema_objects import SchemaObject
from dialogsql.grammar import nodes
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.values.types import Column, Row, Value

# Up to this many rows are simply read in the order written, so small examples are easy to follow.
FEW_ROWS = 32
_UNKNOWN_SIZE = 10  # a function's rows are taken to be few

Rows = Callable[[Frame], Iterable[Row]]
# Each round leaves the current row of every source in `Frame.rows`.
Scan = Callable[[Frame], Iterable[Any]]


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


class Restriction(NamedTuple):
    """Only rows in which a column compares so with a value are wanted."""

    position: int
    operator: str  # =, <, <=, >, >=, IN or IS NULL
    # Comparable with the column's own values, and never NULL. None means: read every row this time.
    values: Callable[[Frame], Sequence[Value] | None]
    varies: bool = False  # with the current row of another source
    is_plain: bool = False  # `values` calls no function and reads no table

    @property
    def is_equality(self) -> bool:
        return self.operator in ("=", "IN", "IS NULL")


class SortColumn(NamedTuple):
    position: int
    descending: bool = False
    nulls_first: bool = True


class ReadRequest(NamedTuple):
    columns: Collection[int]  # the others may be left NULL
    restrictions: Sequence[Restriction] = ()
    order: Sequence[SortColumn] = ()  # worth having, if an index gives it
    stops_early: bool = False  # as TOP and EXISTS do
    conditions: Sequence[nodes.Expression] = ()  # on this source alone, for a filtered index
    # The rows will be sorted by these columns. All of `columns`, if their order does not matter.
    sorted_by: Collection[int] | None = None


class AccessPath(NamedTuple):
    """`rows` are lazy, and are as of the call, whatever others write while the reader gives way."""

    rows: Rows
    estimate: Callable[[Frame], int] = lambda frame: _UNKNOWN_SIZE
    used: Sequence[Restriction] = ()
    is_ordered: bool = False  # as asked, with ties in the relation's usual order
    is_direct: bool = True  # it costs no more than the rows it gives, so it can be read repeatedly


class Relation(NamedTuple):
    """A row may end with a hidden value."""

    columns: Sequence[Column]
    read: Callable[[ReadRequest], AccessPath]
    row_count: Callable[[Frame], int] | None = None  # which reads none of them
    # Locks a row that the query selects. False means that what was read may be out of date.
    lock: Callable[[Frame, Row], bool] | None = None
    origin: Origin | None = None
    primary_key: Sequence[int] = ()


def unindexed(columns: Sequence[Column], rows: Rows) -> Relation:
    return Relation(columns, lambda request: AccessPath(rows))


def in_own_frame(
    relation: Relation,
    routine: SchemaObject | None,
    slot: int,
    prepare: Callable[[Frame, Frame], None] = lambda caller, callee: None,
) -> Relation:
    """A view or a function has its own frame. That keeps its reader's at `slot`."""

    def enter(frame: Frame) -> Frame:
        inner = Frame(frame.session, routine)
        inner.rows[slot], inner.journal = (frame,), frame.journal
        return inner

    def seen_from_inside(outer: Restriction) -> Restriction:
        return outer._replace(values=lambda inner: outer.values(inner.rows[slot][0]))

    def read(request: ReadRequest) -> AccessPath:
        restrictions = [seen_from_inside(each) for each in request.restrictions]
        path = relation.read(request._replace(restrictions=restrictions))

        def rows(frame: Frame) -> Iterable[Row]:
            inner = enter(frame)
            prepare(frame, inner)
            return path.rows(inner)

        return path._replace(rows=rows, estimate=lambda frame: path.estimate(enter(frame)))

    return relation._replace(read=read)
