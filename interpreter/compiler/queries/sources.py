"""From one entry of FROM to a relation.

A source may hold a query of its own, so each kind of source registers here how it compiles.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from dialogsql.grammar import nodes
from dialogsql.interpreter.compiler.queries.headings import UNNAMED
from dialogsql.interpreter.compiler.queries.select_list import CompiledQuery
from dialogsql.interpreter.compiler.query_scopes import QueryScope
from dialogsql.interpreter.compiler.relations import Reading, Relation
from dialogsql.interpreter.runtime.places import compile_error, located
from dialogsql.interpreter.runtime.registry import Registry
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.values.types import Column, settled_columns

CompileSource = Callable[[Any, QueryScope, Reading], Relation]
SOURCES: Registry[type, CompileSource] = Registry()
POSTGRES_SOURCES: Registry[type, CompileSource] = Registry()  # those that differ in that dialect


def compiles_source(kind: type[nodes.TableSource]) -> Callable[[CompileSource], CompileSource]:
    def register(compile_it: CompileSource) -> CompileSource:
        SOURCES.add(kind, compile_it)
        return compile_it

    return register


def relation_for(node: nodes.TableSource, scope: QueryScope, reading: Reading) -> Relation:
    with located(node):
        if scope.is_postgres and (own := POSTGRES_SOURCES.find(type(node))):
            return own(node, scope, reading)
        return SOURCES[type(node)](node, scope, reading)


def exposed_name(node: nodes.TableSource) -> str:
    """What qualifies the source's columns."""
    match node:
        case nodes.NamedTable():
            return node.alias or node.name.name
        case nodes.FunctionTable(alias=None, call=nodes.Call() as call):
            return call.name.name
        case nodes.DerivedTable() | nodes.FunctionTable() | nodes.Pivot() | nodes.Unpivot():
            return node.alias or ""
    raise AssertionError(node)


def reject_unnamed_columns(
    query: CompiledQuery, listed: Sequence[str], node: nodes.Node, scope: QueryScope
) -> None:
    for position, column in enumerate(() if listed else query.columns, 1):
        if not column.is_named:
            message = f"column {position} of this table has no name"
            scope.reject_as_tsql(node, 8155, message, "Give it an alias.")


def as_relation(
    query: CompiledQuery, name: str, column_names: Sequence[str], node: nodes.Node, scope: Scope
) -> Relation:
    return Relation(
        renamed(query.columns, column_names, name, node, scope), query.read, origin=query.origin
    )


def renamed(
    columns: Sequence[Column], names: Sequence[str], owner: str, node: nodes.Node, scope: Scope
) -> Sequence[Column]:
    """Apply a list such as that of `AS t (a, b)`, if there is one.

    In T-SQL it must name every column, and no name may come twice.
    """
    if scope.is_postgres:
        columns = settled_columns(columns)
        names = [*names, *(each.name for each in columns[len(names) :])]
    if names and len(names) != len(columns):
        message = f'"{owner}" has {len(columns)} columns, but its list names {len(names)}'
        raise compile_error(node, 8158 if len(names) < len(columns) else 8159, message, "42P10")
    if names:
        columns = [each._replace(name=name) for name, each in zip(names, columns, strict=True)]
    if not scope.is_postgres and (name := repeated_name(columns)) is not None:
        message = f'"{owner}" has two columns called "{name}"'
        raise compile_error(node, 8156, message, "42701", "Give one of them an alias.")
    return columns


def repeated_name(columns: Sequence[Column]) -> str | None:
    seen = set()
    for name in (column.name for column in columns):
        if name.lower() in seen and name != UNNAMED:
            return name
        seen.add(name.lower())
    return None
