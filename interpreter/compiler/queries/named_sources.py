"""Tables, views and derived tables in FROM.

A name means the first of these that it can: a common table, a system view, a table, a view, a
queue.
"""

from dialogsql.engine.broker.queues import Queue
from dialogsql.engine.errors import limit_exceeded
from dialogsql.grammar import nodes
from dialogsql.interpreter.catalog.names import find_object, not_found
from dialogsql.interpreter.catalog.routines import InlineFunction, UserFunction, View
from dialogsql.interpreter.catalog.sequences import SequenceObject
from dialogsql.interpreter.compiler import journal
from dialogsql.interpreter.compiler.queries.compiler import compile_nested
from dialogsql.interpreter.compiler.queries.sources import (
    as_relation,
    compiles_source,
    reject_unnamed_columns,
)
from dialogsql.interpreter.compiler.queries.system_sources import queue_relation, system_relation
from dialogsql.interpreter.compiler.query_scopes import QueryScope
from dialogsql.interpreter.compiler.relations import (
    Origin,
    Reading,
    Relation,
    in_own_frame,
    unindexed,
)
from dialogsql.interpreter.compiler.stored.reading import Stored, find_stored
from dialogsql.interpreter.compiler.stored.table_hints import check_hints
from dialogsql.interpreter.runtime.places import compile_error, located
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.values.types import BIGINT, BOOLEAN, Column

MAX_VIEW_DEPTH = 32


@compiles_source(nodes.DerivedTable)
def _derived(node: nodes.DerivedTable, scope: QueryScope, reading: Reading) -> Relation:
    query = compile_nested(node.query, scope, reading)
    reject_unnamed_columns(query, node.columns, node, scope)
    return as_relation(query, node.alias or "", node.columns, node.query, scope)


@compiles_source(nodes.NamedTable)
def _named(node: nodes.NamedTable, scope: QueryScope, reading: Reading) -> Relation:

    name = node.name
    if node.hints:
        with located(node):
            check_hints(node.hints)
        reading = reading._replace(hints=reading.hints + node.hints)
    if isinstance(name, nodes.Name):
        if len(name.parts) == 1 and (common := scope.common_tables.get(name.name.lower())):
            return common(scope, reading)
        if system_view := system_relation(name, scope):
            if name.name.lower().startswith("pg_"):
                scope.reject_as_tsql(name, 208, f'"{name}" is a view of PostgreSQL')
            return system_view
    if stored := find_stored(name, scope):
        relation = _stored(stored, reading)
        if not scope.changed_in_with or stored.table is None:
            return relation
        may_lock = stored.takes_locks or node in scope.changed_in_with
        return journal.as_when_statement_began(relation, stored.table.object_id, may_lock=may_lock)
    if isinstance(name, nodes.Variable):
        raise compile_error(name, 1087, f"{name.name} is not a table variable", "42P01", None, 15)
    found = find_object(name, scope)
    if isinstance(found, View):
        return _view(found, scope, reading)
    if isinstance(found, Queue):
        return queue_relation(found, scope)
    if isinstance(found, SequenceObject) and scope.is_postgres:
        columns = [Column("last_value", BIGINT), Column("is_called", BOOLEAN)]
        return unindexed(columns, lambda frame: [found.state()])
    if isinstance(found, UserFunction):
        message = f'"{name}" is a function, and needs its arguments'
        raise compile_error(name, 216, message, "42809", f"Write {name}(...).")
    raise not_found(name, scope, "table")


def _stored(table: Stored, reading: Reading) -> Relation:
    table.read_as(reading)
    return Relation(
        table.columns,
        table.read,
        None if table.takes_locks else table.count,
        table.lock_selected if table.takes_locks else None,
        Origin(table, range(len(table.columns))) if reading.traced else None,
        next((key.columns for key in table.shape.keys if key.kind == "PRIMARY KEY"), ()),
    )


def _view(view: View, user: QueryScope, reading: Reading) -> Relation:
    definition = view.definition
    scope = stored_query_scope(view, user)
    query = compile_nested(definition.query, scope, reading)
    inner = as_relation(query, view.name, definition.columns, definition.query, scope)
    if scope.is_postgres and len(inner.columns) != len(view.columns):
        # Its `*` means the columns that the tables had when it was made.
        span = definition.span
        names = (nodes.Column(span, (column.name,)) for column in view.columns)
        items = tuple(nodes.SelectItem(span, name) for name in names)
        source = nodes.DerivedTable(span, definition.query, view.name, definition.columns)
        narrowed = nodes.Query(
            span, nodes.Select(span, False, None, items, None, source, None, (), None)
        )
        inner = as_relation(
            compile_nested(narrowed, scope, reading), view.name, (), narrowed, scope
        )
    return in_own_frame(inner, view, next(scope.row_slots))


def stored_query_scope(owner: View | InlineFunction, user: QueryScope) -> QueryScope:
    """The scope of a stored query, which sees nothing of the query that uses it."""
    if user.view_depth >= MAX_VIEW_DEPTH:
        error = limit_exceeded("the nesting of views and functions", MAX_VIEW_DEPTH, 217)
        error.hint = f'Does "{owner.name}" use itself?'
        raise error
    scope = QueryScope(Scope(user.session, owner, owner.dialect))
    scope.view_depth = user.view_depth + 1
    scope.max_recursion = user.max_recursion
    scope.changed_in_with = user.changed_in_with
    return scope
