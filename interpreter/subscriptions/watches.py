"""Which rows of each table matter to a query, given the present values of its variables.

A notification may come needlessly, but must never be missed. So a condition that is not plain, or
that needs a second table, is taken to be true.
"""

from functools import partial

from dialogsql.engine.broker.query_notifications import Reason, Watch
from dialogsql.engine.errors import SqlError
from dialogsql.engine.rows import Values
from dialogsql.engine.transactions import Transaction
from dialogsql.grammar import nodes
from dialogsql.interpreter.catalog.tables import Table
from dialogsql.interpreter.compiler.expressions.dispatch import (
    compile_condition,
    compile_expression,
)
from dialogsql.interpreter.compiler.query_scopes import QueryScope, Source
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.subscriptions.rules import Reading
from dialogsql.interpreter.values.keys import equality_key
from dialogsql.interpreter.values.types import Collation, Family, Value

# These are tested in the middle of a commit, so none may run for long or wait.
_PLAIN = (
    *(nodes.Column, nodes.Variable, nodes.Literal, nodes.Unary, nodes.Comparison),
    *(nodes.And, nodes.Or, nodes.Not, nodes.IsNull, nodes.Between, nodes.InList),
)
_KEYED_FAMILIES = (Family.INTEGER, Family.STRING, Family.GUID)


def watches_of(reading: Reading, frame: Frame) -> list[Watch]:
    """`frame` must be one whose variables will not change."""
    return [_watch(source, table, reading, frame) for source, table in reading.tables.items()]


def _watch(source: Source, table: Table, reading: Reading, frame: Frame) -> Watch:
    scope = reading.scope
    conditions = [each for each in reading.conditions if _is_plain(each, source, scope)]
    tests = [compile_condition(each, scope).evaluate for each in conditions]

    def matters(values: Values) -> bool:
        frame.rows[source.slot] = values
        try:
            return all(test(frame) for test in tests)
        except SqlError:
            return True

    watch = Watch(table.storage.store, matters, partial(_why_retired, table))
    keyed = (_keyed(watch, each, scope, frame) for each in conditions)
    return next(filter(None, keyed), watch)


def _is_plain(condition: nodes.Expression, source: Source, scope: QueryScope) -> bool:
    for part in nodes.walk(condition):
        if not isinstance(part, _PLAIN):
            return False
        if isinstance(part, nodes.Column):
            found = scope.find_column(part)
            if found is None or found.source is not source:
                return False
    return True


def _keyed(
    watch: Watch, condition: nodes.Expression, scope: QueryScope, frame: Frame
) -> Watch | None:
    if not isinstance(condition, nodes.Comparison) or condition.operator != "=":
        return None
    column, other = condition.left, condition.right
    if isinstance(other, nodes.Column):
        column, other = other, column
    found = scope.find_column(column) if isinstance(column, nodes.Column) else None
    if found is None or not isinstance(other, nodes.Variable | nodes.Literal):
        return None
    kind, position, value = found.column.type, found.position, compile_expression(other, scope)
    is_alike = kind.family is value.type.family and value.type.collation is Collation.DEFAULT
    if not is_alike or kind.family not in _KEYED_FAMILIES:
        return None
    key = equality_key(kind) or (lambda same: same)

    def key_of(values: Values) -> Value:
        return key(values[position])

    return watch._replace(column=position, key_of=key_of, key=key(value.evaluate(frame)))


def _why_retired(table: Table, transaction: Transaction) -> Reason:
    successor = table.database.objects.get(transaction, table.key)
    if not isinstance(successor, Table) or successor.object_id != table.object_id:
        return Reason("change", "object", "drop")
    if successor.shape is table.shape:
        return Reason("change", "data", "truncate")
    return Reason("change", "object", "alter")
