"""INSERT ... ON CONFLICT: a row whose key is taken is dropped, or updates the row that has it."""

from collections.abc import Sequence

from dialogsql.engine.errors import UNNUMBERED, unsupported
from dialogsql.engine.tables import UNLISTED, Index, Row, Values
from dialogsql.engine.transactions import Transaction
from dialogsql.grammar import nodes
from dialogsql.interpreter.expressions.compiler import compile_condition
from dialogsql.interpreter.frames import Frame
from dialogsql.interpreter.places import at
from dialogsql.interpreter.queries.scopes import QueryScope
from dialogsql.interpreter.scopes import Scope
from dialogsql.interpreter.tables.changing import Assignments
from dialogsql.interpreter.tables.shapes import Shape, bad_definition
from dialogsql.interpreter.tables.targets import Target
from dialogsql.interpreter.tables.triggers import RowChange


class Upsert:
    def __init__(self, node: nodes.OnConflict, target: Target, scope: Scope) -> None:
        if target.stored.table is None or target.writer.is_replaced("INSERT"):
            feature = "ON CONFLICT on a table variable, or with an INSTEAD OF trigger,"
            raise at(node.span, unsupported(feature))
        self._target = target
        self._keys = _arbiters(node, target.stored.shape)
        inner = QueryScope(scope)
        self._old_slot = inner.add_source(target.name, target.stored_columns).slot
        self._new_slot = inner.add_source("excluded", target.stored_columns).slot
        self._where = node.where and compile_condition(node.where, inner).evaluate
        self.update = Assignments(node.assignments, target, inner) if node.assignments else None

    def resolve(self, frame: Frame, insert: RowChange) -> RowChange | None:
        """The insert itself, the update that takes its place, or None."""
        assert insert.new is not None
        transaction = frame.session.transaction
        indexes = [self._target.stored.storage(frame).store.indexes[each] for each in self._keys]
        row = _holder(transaction, indexes, insert.new)
        if self.update is None:
            return None if row else insert
        while row and transaction.lock(row):
            row = _holder(transaction, indexes, insert.new)
        if row is None:
            return insert
        assert row.pending is not None
        frame.rows[self._old_slot] = self._target.as_seen(row.pending)
        frame.rows[self._new_slot] = self._target.as_seen(insert.new)
        if self._where and not self._where(frame):
            return None
        return RowChange(row, row.pending, self.update.new_row(frame, row.pending))


def _holder(transaction: Transaction, indexes: Sequence[Index], values: Values) -> Row | None:
    """The row that has one of these keys, once no other transaction is deciding that."""
    keys = [(index, key) for index in indexes if (key := index.key_of(values)) is not UNLISTED]
    while any(index.outwait_doubt(transaction, key) for index, key in keys):
        pass
    return next((row for index, key in keys for row, _ in index.find(transaction, key)), None)


def _arbiters(node: nodes.OnConflict, shape: Shape) -> list[int]:
    """The numbers of the keys in which a conflict counts."""
    unique = {number: key for number, key in enumerate(shape.keys) if key.is_unique}
    if not node.key:
        if node.assignments:
            message = "ON CONFLICT DO UPDATE needs a list of columns, or a constraint's name"
            raise bad_definition(node, UNNUMBERED, message, "42601")
        return list(unique)
    if isinstance(node.key, str):
        found = [number for number, key in unique.items() if key.name.lower() == node.key.lower()]
    else:
        columns = {shape.position(name, node) for name in node.key}
        found = [number for number, key in unique.items() if set(key.columns) == columns]
    if not found:
        message = "there is no unique constraint matching the ON CONFLICT specification"
        raise bad_definition(node, UNNUMBERED, message, "42P10")
    return found
