"""Stored rows as a query sees them: a table, a table variable, or a trigger's inserted and deleted.

A plain read takes a snapshot and never waits. A row "with a handle" has one more, hidden, element:
the engine's row, by which it can be locked and changed.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from typing import NamedTuple

from dialogsql.engine.errors import SqlError
from dialogsql.engine.tables import RetiredError, Row, Values
from dialogsql.engine.transactions import Transaction
from dialogsql.grammar import nodes
from dialogsql.interpreter.frames import Frame
from dialogsql.interpreter.names import find_object
from dialogsql.interpreter.places import compile_error
from dialogsql.interpreter.scopes import Scope
from dialogsql.interpreter.tables.catalog import Storage, Table, definition_scope
from dialogsql.interpreter.tables.live_columns import Refresh, compile_refresh
from dialogsql.interpreter.tables.shapes import Key, Shape
from dialogsql.interpreter.tables.triggers import Trigger
from dialogsql.interpreter.tables.variables import storage_of
from dialogsql.interpreter.values.types import Value


class Lookup(NamedTuple):
    """Finds the rows in which these columns have the given values, without a scan."""

    columns: tuple[int, ...]
    rows: Callable[[Frame, Sequence[Value]], Iterable[Values]]


class Stored:
    def __init__(
        self,
        shape: Shape,
        storage: Callable[[Frame], Storage],
        table: Table | None = None,
        refresh: Refresh | None = None,
    ) -> None:
        self.name = shape.name
        self.shape = shape
        self.columns = shape.names_and_types
        self.storage = storage
        self.table = table
        self._refresh = refresh
        self._has_handles = False
        self._skips_locked = False

    def with_handles(self) -> "Stored":
        handled = copy(self)
        handled._has_handles = True
        return handled

    def locking(self, hints: Sequence[str]) -> "Locking | None":
        takes_locks = "UPDLOCK" in hints or "XLOCK" in hints
        if self.table is None or not (takes_locks or "READPAST" in hints):
            return None
        handled = self.with_handles()
        handled._skips_locked = "READPAST" in hints
        return Locking(handled, takes_locks)

    def rows(self, frame: Frame) -> Iterable[Values]:
        store, _, private = self.storage(frame)
        transaction = private or frame.session.transaction
        if self._has_handles or self._refresh:
            return self._as_read(store.scan(transaction), transaction)
        return store.values(transaction)

    @property
    def lookups(self) -> list[Lookup]:
        keys = [each for each in enumerate(self.shape.keys) if each[1].where is None]
        keys.sort(key=lambda each: not each[1].is_unique)
        return [self._lookup(number, key) for number, key in keys]

    def _lookup(self, number: int, key: Key) -> Lookup:
        def rows(frame: Frame, values: Sequence[Value]) -> Iterable[Values]:
            if None in values:
                return []
            store, _, private = self.storage(frame)
            transaction = private or frame.session.transaction
            found = store.indexes[number].find(transaction, key.of_values(values))
            return self._as_read(found, transaction)

        return Lookup(key.columns, rows)

    def _as_read(
        self, found: Iterable[tuple[Row, Values]], transaction: Transaction
    ) -> Iterator[Values]:
        for row, values in found:
            if self._skips(row, transaction):
                continue
            current = self._refresh(values) if self._refresh else values
            yield (*current, row) if self._has_handles else current

    def lock(self, transaction: Transaction, rows: Iterable[Sequence[Value]]) -> bool:
        """Lock rows that have handles. True means that what was read may be out of date."""
        for read in rows:
            row: Row | None = read[-1]  # an outer join may have found none
            if row is None:
                continue
            if (
                self._skips(row, transaction)
                or transaction.lock(row)
                or self._has_changed(row, read)
            ):
                return True
        return False

    def _skips(self, row: Row, transaction: Transaction) -> bool:
        return self._skips_locked and row.holder not in (None, transaction)

    def _has_changed(self, row: Row, read: Sequence[Value]) -> bool:
        if row.pending is None or not self._refresh:
            return row.pending != tuple(read[:-1])
        compared = zip(self.shape.columns, row.pending, read, strict=False)
        return any(now != then for column, now, then in compared if not column.computed)


class Locking(NamedTuple):
    """What UPDLOCK, XLOCK and READPAST ask of a query."""

    stored: Stored
    takes_locks: bool

    def lock(self, frame: Frame, rows: Iterable[Sequence[Value]]) -> bool:
        """Lock the rows that the query chose. True means that it must choose again."""
        if not self.takes_locks:
            return False
        transaction = frame.session.transaction
        try:
            self.stored.storage(frame).store.claim(transaction)
        except RetiredError:
            message = f'table "{self.stored.name}" was changed while this query waited for it'
            raise SqlError(539, message, sqlstate="40001", hint="Run the query again.") from None
        return self.stored.lock(transaction, rows)


def find_stored(name: nodes.Name | nodes.Variable, scope: Scope) -> Stored | None:
    if isinstance(name, nodes.Variable):
        return _table_variable(name, scope)
    key = str(name).lower()
    if isinstance(scope.routine, Trigger) and key in ("inserted", "deleted"):
        shape = scope.routine.table(scope.transaction).shape.without_keys()
        return Stored(shape, lambda frame: storage_of(key, shape, frame))
    if f":{key}" in scope.table_variables:  # a transition table of a PostgreSQL trigger
        return _table_variable(nodes.Variable(name.span, key, f":{key}"), scope)
    table = find_object(name, scope)
    if not isinstance(table, Table):
        return None
    storage = table.storage
    refresh = compile_refresh(table.shape, definition_scope(table, scope.session))
    return Stored(table.shape, lambda frame: storage, table, refresh)


def _table_variable(variable: nodes.Variable, scope: Scope) -> Stored:
    definition = scope.table_variables.get(variable.key)
    if definition is None:
        message = f"{variable.name} is not a table variable"
        hint = f"DECLARE {variable.name} TABLE (...) first."
        raise compile_error(variable, 1087, message, "42P01", hint, severity=15)
    shape = Shape(variable.name, definition, scope)
    refresh = compile_refresh(shape, scope)
    return Stored(shape, lambda frame: storage_of(variable.key, shape, frame), refresh=refresh)
