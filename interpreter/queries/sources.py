"""From one entry of FROM to a relation.

A name means the first of these that it can: a common table, a system view, a table, a view, a
queue. Queries and their sources contain each other, which is why some imports here come late.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from dialogsql.engine.broker.queues import Queue
from dialogsql.engine.errors import limit_exceeded
from dialogsql.grammar import nodes
from dialogsql.interpreter.expressions.compiler import located
from dialogsql.interpreter.frames import Frame
from dialogsql.interpreter.names import find_object, not_found
from dialogsql.interpreter.output import Column, Row
from dialogsql.interpreter.places import compile_error
from dialogsql.interpreter.queries.headings import UNNAMED
from dialogsql.interpreter.queries.objects import InlineFunction, UserFunction, View
from dialogsql.interpreter.queries.relations import Key, Origin, Reading, Relation
from dialogsql.interpreter.queries.scopes import QueryScope
from dialogsql.interpreter.scopes import Scope

if TYPE_CHECKING:
    from dialogsql.interpreter.tables.reading import Stored

MAX_VIEW_DEPTH = 32


def exposed_name(node: nodes.TableSource) -> str:
    """What qualifies the source's columns."""
    match node:
        case nodes.NamedTable():
            return node.alias or node.name.name
        case nodes.FunctionTable(alias=None, call=nodes.Call() as call):
            return call.name.name
        case nodes.DerivedTable() | nodes.FunctionTable():
            return node.alias or ""
    raise AssertionError(node)


def relation_for(node: nodes.TableSource, scope: QueryScope, reading: Reading) -> Relation:
    with located(node):
        if isinstance(node, nodes.NamedTable):
            return _named(node, scope, reading._replace(hints=reading.hints + node.hints))
        if isinstance(node, nodes.DerivedTable):
            return query_relation(node.query, node.alias or "", node.columns, scope, reading)
        assert isinstance(node, nodes.FunctionTable)
        from dialogsql.interpreter.queries.table_functions import function_relation

        return function_relation(node, scope)


def query_relation(
    query: nodes.Query, name: str, column_names: Sequence[str], scope: Scope, reading: Reading
) -> Relation:
    from dialogsql.interpreter.queries.compiler import compile_nested

    compiled = compile_nested(query, scope, reading)
    columns = renamed(compiled.columns, column_names, name, query)
    return Relation(columns, compiled.rows, origin=compiled.origin)


def renamed(
    columns: Sequence[Column], names: Sequence[str], owner: str, node: nodes.Node
) -> Sequence[Column]:
    """Apply a list such as that of `AS t (a, b)`, if there is one. No name may come twice."""
    if names and len(names) != len(columns):
        message = f'"{owner}" has {len(columns)} columns, but its list names {len(names)}'
        raise compile_error(node, 8158 if len(names) < len(columns) else 8159, message, "42P10")
    if names:
        columns = [Column(name, each.type) for name, each in zip(names, columns, strict=True)]
    if (name := repeated_name(columns)) is not None:
        message = f'"{owner}" has two columns called "{name}"'
        raise compile_error(node, 8156, message, "42701", "Give one of them an alias.")
    return columns


def repeated_name(columns: Sequence[Column]) -> str | None:
    seen = set()
    for name, _ in columns:
        if name.lower() in seen and name != UNNAMED:
            return name
        seen.add(name.lower())
    return None


def definition_scope(owner: View | InlineFunction, user: QueryScope) -> QueryScope:
    """The scope of a stored query, which sees nothing of the query that uses it."""
    if user.view_depth >= MAX_VIEW_DEPTH:
        error = limit_exceeded("the nesting of views and functions", MAX_VIEW_DEPTH, 217)
        error.hint = f'Does "{owner.name}" use itself?'
        raise error
    scope = QueryScope(Scope(user.session, owner))
    scope.view_depth = user.view_depth + 1
    scope.max_recursion = user.max_recursion
    return scope


def _named(node: nodes.NamedTable, scope: QueryScope, reading: Reading) -> Relation:
    from dialogsql.interpreter.system_views.queues import queue_relation
    from dialogsql.interpreter.system_views.registry import system_relation
    from dialogsql.interpreter.tables.reading import find_stored

    name = node.name
    if isinstance(name, nodes.Name):
        if len(name.parts) == 1 and (common := scope.common_tables.get(name.name.lower())):
            return common(scope, reading)
        if system_view := system_relation(name, scope):
            return system_view
    if stored := find_stored(name, scope):
        return _stored(stored, reading)
    if isinstance(name, nodes.Variable):
        raise compile_error(name, 1087, f"{name.name} is not a table variable", "42P01", None, 15)
    found = find_object(name, scope)
    if isinstance(found, View):
        return _view(found, scope, reading)
    if isinstance(found, Queue):
        return queue_relation(found, scope)
    if isinstance(found, UserFunction):
        message = f'"{name}" is a function, and needs its arguments'
        raise compile_error(name, 216, message, "42809", f"Write {name}(...).")
    raise not_found(name, scope, "table")


def _stored(table: Stored, reading: Reading) -> Relation:
    locking = table.locking(reading.hints) if reading.hints else None
    readable = locking.stored if locking else table.with_handles() if reading.traced else table

    def lock(frame: Frame, row: Row) -> bool:
        assert locking is not None
        return not locking.lock(frame, [tuple(row)])

    return Relation(
        [Column(*column) for column in table.columns],
        readable.rows,
        [Key(lookup.columns, lookup.rows) for lookup in readable.lookups],
        lock if locking else None,
        Origin(table, range(len(table.columns))) if reading.traced else None,
    )


def _view(view: View, user: QueryScope, reading: Reading) -> Relation:
    definition = view.definition
    scope = definition_scope(view, user)
    inner = query_relation(definition.query, view.name, definition.columns, scope, reading)
    return inner._replace(rows=lambda frame: inner.rows(Frame(frame.session, frame.routine)))
