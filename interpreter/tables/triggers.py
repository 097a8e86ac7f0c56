"""Triggers. A statement tells each of its table's triggers what it changed, in one `Firing`.

A trigger decides for itself what to do with that. T-SQL's runs once, with the rows in `inserted`
and `deleted`, inside the statement's transaction and with XACT_ABORT on.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from dialogsql.engine.errors import Aborts, SqlError
from dialogsql.engine.tables import Counter, Row, RowStore, Values
from dialogsql.engine.transactions import Transaction
from dialogsql.grammar import nodes
from dialogsql.interpreter.frames import Frame
from dialogsql.interpreter.names import folded
from dialogsql.interpreter.places import compile_error
from dialogsql.interpreter.routines import Routine, body_of, call
from dialogsql.interpreter.scopes import Scope
from dialogsql.interpreter.session import Session
from dialogsql.interpreter.tables.catalog import Storage, Table
from dialogsql.interpreter.values.compiled import Compiled
from dialogsql.interpreter.values.types import BOOLEAN

# The events of a statement, each with the columns that it gives values to. An upsert has two.
Events = Mapping[str, Collection[int]]

UPDATED_COLUMNS = "updated columns"  # a key of `Frame.values` that no variable can have


class RowChange(NamedTuple):
    row: Row | None  # None until an inserted row is stored
    old: Values | None
    new: Values | None

    @property
    def event(self) -> str:
        return "INSERT" if self.old is None else "DELETE" if self.new is None else "UPDATE"


class Firing(NamedTuple):
    event: str  # INSERT, UPDATE or DELETE
    changes: Sequence[RowChange]
    columns: Collection[int]  # those that the statement gave values to


class Trigger(Routine):
    type_code = "TR"
    type_description = "SQL_TRIGGER"
    noun = "trigger"

    table_key: str
    timing: str  # AFTER or INSTEAD OF; or PostgreSQL's BEFORE
    events: frozenset[str]
    is_enabled = True

    def table(self, transaction: Transaction) -> Table:
        table = self.database.objects.get(transaction, self.table_key)
        if not isinstance(table, Table):
            message = f'the table of trigger "{self.name}" has been dropped'
            raise SqlError(208, message, sqlstate="42P01", aborts=Aborts.SCOPE)
        return table

    def is_called(self, name: nodes.Name) -> bool:
        return self.name.lower() == name.name.lower()

    def is_running(self, session: Session) -> bool:
        """Whether it is the innermost trigger, and so must not fire itself again."""
        running = running_triggers(session)
        return bool(running) and running[-1].object_id == self.object_id

    def fire(self, firing: Firing, session: Session) -> None:
        body = body_of(self, session)
        frame = body.new_frame()
        frame.tables["inserted"] = holding("inserted", [each.new for each in firing.changes])
        frame.tables["deleted"] = holding("deleted", [each.old for each in firing.changes])
        frame.values[UPDATED_COLUMNS] = firing.columns
        options = session.options
        number = session.transaction.number
        with session.control.nested():
            session.options = options._replace(xact_abort=True)
            session.row_count = len(firing.changes)
            try:
                call(body, frame)
            finally:
                session.options = options
            self._check_transaction(session, number)

    def _check_transaction(self, session: Session, number: int) -> None:
        if session.control.is_doomed:
            message = f'trigger "{self.name}" caught an error that doomed the transaction'
            raise SqlError(3616, message, sqlstate="40000", aborts=Aborts.TRANSACTION)
        if session.control.depth == 0 or session.transaction.number != number:
            if session.control.depth == 0:
                session.transaction.commit()  # what the trigger did after its ROLLBACK stands
            message = f'the transaction ended in trigger "{self.name}", so the batch is aborted'
            raise SqlError(3609, message, sqlstate="40000", aborts=Aborts.BATCH)


class PostgresTrigger(Trigger):
    """Calls a function: see `plpgsql.triggers`. Its name is its own only on its table."""

    definition: nodes.CreatePostgresTrigger

    def __init__(self, node: nodes.CreatePostgresTrigger, table: Table, function_key: str) -> None:
        super().__init__(table.database, table.schema, folded(node.name))
        self.key = f"{self.name} on {table.key}"
        self.definition = node
        self.parent_id = table.object_id
        self.table_key = table.key
        self.timing = node.timing
        self.level = "ROW" if node.for_each_row else "STATEMENT"
        self.events = node.events
        self.function_key = function_key

    def is_called(self, name: nodes.Name) -> bool:
        return self.name == folded(name)


def holding(name: str, rows: list[Values | None]) -> Storage:
    store = RowStore(name)
    store.load(values for values in rows if values is not None)
    return Storage(store, Counter(1, 1))


def running_triggers(session: Session) -> list[Trigger]:
    """Outermost first."""
    return [frame.routine for frame in session.calls if isinstance(frame.routine, Trigger)]


def triggers_of(table: Table, transaction: Transaction | None) -> list[Trigger]:
    """In the order they were created."""
    found = [
        each
        for each in table.database.objects.all(transaction)
        if isinstance(each, Trigger) and each.table_key == table.key
    ]
    return sorted(found, key=lambda trigger: trigger.object_id)


def column_is_updated(column: nodes.Column, scope: Scope) -> Compiled:
    """UPDATE(column)"""
    if not isinstance(scope.routine, Trigger):
        message = "UPDATE(column) can only be used in a trigger"
        raise compile_error(column, 140, message, "42601", severity=15)
    position = scope.routine.table(scope.transaction).shape.position(column.name, column)

    def evaluate(frame: Frame) -> bool:
        return position in frame.values.get(UPDATED_COLUMNS, ())

    return Compiled(BOOLEAN, evaluate)
