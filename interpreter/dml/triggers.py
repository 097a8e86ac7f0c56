"""A statement tells each of its table's triggers what it changed, in one `Firing`.

A T-SQL trigger runs once, with the rows in `inserted` and `deleted`, inside the statement's
transaction and with XACT_ABORT on.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from dialogsql.engine.counters import Counter
from dialogsql.engine.errors import Aborts, SqlError
from dialogsql.engine.rows import RowStore, StoredRow, Values
from dialogsql.interpreter.catalog.routines import Routine
from dialogsql.interpreter.catalog.tables import Storage
from dialogsql.interpreter.catalog.triggers import Trigger
from dialogsql.interpreter.compiler.bodies import body_of
from dialogsql.interpreter.runtime.calls import Body, call
from dialogsql.interpreter.runtime.events import FiringForNoRows
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.session import Session

# The events of a statement, each with the columns that it gives values to. An upsert has two.
Events = Mapping[str, Collection[int]]


class RowChange(NamedTuple):
    row: StoredRow | None  # None until an inserted row is stored
    old: Values | None
    new: Values | None

    @property
    def event(self) -> str:
        return "INSERT" if self.old is None else "DELETE" if self.new is None else "UPDATE"


class Firing(NamedTuple):
    event: str  # INSERT, UPDATE or DELETE
    changes: Sequence[RowChange]
    columns: Collection[int]  # those that the statement gave values to


def holding(name: str, rows: list[Values | None]) -> Storage:
    store = RowStore(name)
    store.load(values for values in rows if values is not None)
    return Storage(store, Counter(1, 1), {})


def fire(trigger: Trigger, firing: Firing, session: Session, row_count: int) -> None:
    """`row_count` is that of the whole statement."""
    body = body_of(trigger, session)
    frame = body.new_frame()
    frame.tables["inserted"] = holding("inserted", [each.new for each in firing.changes])
    frame.tables["deleted"] = holding("deleted", [each.old for each in firing.changes])
    frame.updated_columns = firing.columns
    session.last.row_count = row_count
    if firing.changes:
        run_trigger(trigger, body, frame)
    else:
        with firing_for_no_rows(trigger, session):
            run_trigger(trigger, body, frame)


@contextmanager
def firing_for_no_rows(trigger: Trigger, session: Session) -> Iterator[None]:
    session.engine.events.emit(FiringForNoRows(session.client, trigger, is_over=False))
    try:
        yield
    finally:
        session.engine.events.emit(FiringForNoRows(session.client, trigger, is_over=True))


def run_trigger(trigger: Routine, body: Body, frame: Frame) -> None:
    session = frame.session
    number = session.transaction.number
    with session.control.nested():
        call(body, frame, xact_abort=True)
        _check_transaction(trigger, session, number)


def _check_transaction(trigger: Routine, session: Session, number: int) -> None:
    if session.control.is_doomed:
        message = f'trigger "{trigger.name}" caught an error that doomed the transaction'
        raise SqlError(3616, message, sqlstate="40000", aborts=Aborts.TRANSACTION)
    if session.control.depth == 0 or session.transaction.number != number:
        if session.control.depth == 0:
            session.transaction.commit()  # what the trigger did after its ROLLBACK stands
        message = f'the transaction ended in trigger "{trigger.name}", so the batch is aborted'
        raise SqlError(3609, message, sqlstate="40000", aborts=Aborts.BATCH)
