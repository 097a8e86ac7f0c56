"""What one statement has written so far, when it writes in several places, as WITH can.

In PostgreSQL all the parts of a statement read the tables as they were when it began. So a read
leaves out the rows that the statement has written, and adds those that it has replaced.
"""

from collections.abc import Callable, Iterable
from itertools import chain

from dialogsql.engine.rows import StoredRow, Values
from dialogsql.interpreter.compiler.relations import AccessPath, ReadRequest, Relation
from dialogsql.interpreter.compiler.sorting import SortKey, sorted_positions
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.values.keys import sort_key
from dialogsql.interpreter.values.types import Row

Written = tuple[StoredRow | None, Values | None, Values | None]  # a row, before and after


class Journal:
    def __init__(self) -> None:
        self.written: dict[int, list[Written]] = {}  # by the table's id
        self.later: list[Callable[[], None]] = []  # AFTER triggers, and checks of foreign keys


def as_when_statement_began(relation: Relation, table_id: int, *, may_lock: bool) -> Relation:
    """A row that the statement has changed is not changed or locked again, so it is left out."""
    width = len(relation.columns)

    def is_new(row: Row, new: set[int]) -> bool:
        return id(row if len(row) == width else row[-1].pending) in new

    def read(request: ReadRequest) -> AccessPath:
        path = relation.read(request)

        def rows(frame: Frame) -> Iterable[Row]:
            written = frame.journal and frame.journal.written.get(table_id)
            if not written:
                return path.rows(frame)
            new = {id(after) for _, _, after in written}
            kept = (row for row in path.rows(frame) if not is_new(row, new))
            if may_lock:
                return kept
            is_traced = relation.origin is not None
            replaced = ((*old, row) if is_traced else old for row, old, _ in written if old)
            found = chain(replaced, kept)
            return _in_order(list(found), relation, request, frame) if path.is_ordered else found

        return path._replace(rows=rows)

    return relation._replace(read=read, row_count=None)


def _in_order(rows: list[Row], relation: Relation, request: ReadRequest, frame: Frame) -> list[Row]:
    keys = [
        SortKey(
            sort_key(relation.columns[position].type) or (lambda value: value),
            descending,
            nulls_first,
        )
        for position, descending, nulls_first in request.order
    ]
    keyed = [
        [key.evaluate(row[each.position]) for key, each in zip(keys, request.order, strict=True)]
        for row in rows
    ]
    positions = sorted_positions(keyed, keys, frame.session.engine.scheduler)
    return [rows[position] for position in positions]
