"""INSERT ... ON CONFLICT: a row whose key is taken is dropped, or updates the row that has it."""

from collections.abc import Collection, Hashable, Iterable, Sequence

from dialogsql.engine.errors import UNNUMBERED, unsupported
from dialogsql.engine.indexes import UNLISTED
from dialogsql.engine.rows import Index, StoredRow, Values
from dialogsql.engine.transactions import Transaction
from dialogsql.grammar import nodes
from dialogsql.interpreter.catalog.shapes import Key, Shape
from dialogsql.interpreter.compiler.expressions.dispatch import compile_condition
from dialogsql.interpreter.compiler.fingerprints import conjuncts, fingerprint
from dialogsql.interpreter.compiler.query_scopes import QueryScope
from dialogsql.interpreter.dml.changing import Assignments
from dialogsql.interpreter.dml.targets import Target
from dialogsql.interpreter.dml.triggers import RowChange
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.places import at, bad_definition
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.values.dialect import POSTGRES


class Upsert:
    def __init__(self, node: nodes.OnConflict, target: Target, scope: Scope) -> None:
        if target.stored.table is None or target.writer.is_replaced("INSERT"):
            feature = "ON CONFLICT on a table variable, or with an INSTEAD OF trigger,"
            raise at(node.span, unsupported(feature))
        self._target = target
        self._keys = _arbiters(node, target.stored.shape)
        inner = QueryScope(scope)
        own = inner.add_source(target.name, target.stored_columns)
        own.node, self._old_slot = target.node, own.slot
        self._new_slot = inner.add_source("excluded", target.stored_columns).slot
        self._where = node.where and compile_condition(node.where, inner).evaluate
        self.update = Assignments(node.assignments, target, inner) if node.assignments else None

        self.updated_columns: Collection[int] | None = (
            self.update.positions if self.update else None
        )

    def resolve(self, frame: Frame, insert: RowChange) -> RowChange | None:
        """The insert itself, the update that takes its place, or None."""
        assert insert.new is not None
        transaction = frame.session.transaction
        indexes = [self._target.stored.storage(frame).store.indexes[each] for each in self._keys]
        if self._target.stored.shape.dialect is POSTGRES:
            self._target.writer.rules.check(insert.new)  # even of a row that will be dropped
        row = _holder(transaction, indexes, insert.new)
        while row and self.update and transaction.lock(row):
            row = _holder(transaction, indexes, insert.new)
        if row is None:
            return insert
        if (isolated := self._target.stored.isolated) is not None:
            isolated.read_conflicting(row)
        if self.update is None:
            return None
        assert row.pending is not None
        frame.rows[self._old_slot] = self._target.as_seen(row.pending)
        frame.rows[self._new_slot] = self._target.as_seen(insert.new)
        if self._where and not self._where(frame):
            return None
        return RowChange(row, row.pending, self.update.new_row(frame, row.pending))


def _holder(transaction: Transaction, indexes: Sequence[Index], values: Values) -> StoredRow | None:
    """The row that has one of these keys, once no other transaction is deciding that."""
    keys = [(index, key) for index in indexes if (key := index.key_of(values)) is not UNLISTED]
    while any(index.wait_for_key(transaction, key, minds_any_write=True) for index, key in keys):
        pass
    return next((row for index, key in keys for row, _ in index.find(transaction, key)), None)


def _arbiters(node: nodes.OnConflict, shape: Shape) -> list[int]:
    """The numbers of the keys in which a conflict counts."""
    unique = {number: key for number, key in enumerate(shape.keys) if key.is_unique}
    if not node.key and not node.key_expressions:
        if node.assignments:
            message = "ON CONFLICT DO UPDATE needs a list of columns, or a constraint's name"
            raise bad_definition(node, UNNUMBERED, message, "42601")
        return list(unique)
    if isinstance(node.key, str):
        found = [number for number, key in unique.items() if key.name.lower() == node.key.lower()]
    else:
        columns = {shape.position(name, node) for name in node.key}
        found = [number for number, key in unique.items() if set(key.columns) == columns]
        if shape.dialect is POSTGRES:
            found = [number for number in found if _is_inferred(unique[number], node)]
    if not found and isinstance(node.key, str) and shape.dialect is POSTGRES:
        message = f'constraint "{node.key}" for table "{shape.name}" does not exist'
        raise bad_definition(node, UNNUMBERED, message, "42704")
    if not found:
        message = "there is no unique constraint matching the ON CONFLICT specification"
        raise bad_definition(node, UNNUMBERED, message, "42P10")
    return found


def _is_inferred(key: Key, node: nodes.OnConflict) -> bool:
    """Whether the statement repeats the index's expressions, and each part of its WHERE."""
    own = key.expressions.written if key.expressions else ()
    needed, given = (conjuncts(each) if each else () for each in (key.where, node.key_where))
    return _forms(own) == _forms(node.key_expressions) and _forms(needed) <= _forms(given)


def _forms(expressions: Iterable[nodes.Expression]) -> set[Hashable]:
    """`'a'::text` is `'a'`, and `done = true` is `done`."""

    def plain(part: nodes.Node) -> nodes.Node | None:
        match part:
            case nodes.Cast(operand=nodes.Literal() as literal):
                return literal
            case nodes.Comparison(operator="=", right=nodes.Literal(value=bool(truth))):
                return part.left if truth else nodes.Not(part.span, part.left)
        return None

    return {fingerprint(nodes.rewritten(each, plain)) for each in expressions}
