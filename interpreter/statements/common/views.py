"""CREATE, ALTER and DROP VIEW. A view's query is checked now, and compiled anew for each use."""

from collections.abc import Sequence

from dialogsql.engine.errors import UNNUMBERED
from dialogsql.grammar import nodes
from dialogsql.interpreter.catalog.names import (
    define_object,
    home_of,
    is_temporary,
    object_to_drop,
    remove_object,
)
from dialogsql.interpreter.catalog.routines import View
from dialogsql.interpreter.compiler.queries.compiler import compile_nested
from dialogsql.interpreter.compiler.queries.headings import UNNAMED
from dialogsql.interpreter.compiler.queries.sources import renamed, repeated_name
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.handlers import command, drops, mode_kind
from dialogsql.interpreter.runtime.places import compile_error
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.statements.common.modules import prepare_module
from dialogsql.interpreter.values.types import Column


@command(nodes.CreateView, mode_kind("VIEW"))
def _create_view(node: nodes.CreateView, scope: Scope, frame: Frame) -> None:
    for part in nodes.walk(node):
        if isinstance(part, nodes.Name) and is_temporary(part):
            message = "a view cannot be temporary, or read a temporary table"
            raise compile_error(part, 4103 if part is node.name else 4508, message, "42P16")
    view = View(*home_of(node.name, scope))
    prepare_module(view, node, scope)
    view.search_path = scope.schemas_in_path() if scope.is_postgres else None
    old = view.database.objects.get(scope.transaction, view.key)
    define_object(view, node.mode, scope)
    columns = compile_nested(node.query, Scope(scope.session, view, view.dialect)).columns
    if not node.columns and (name := repeated_name(columns)) is not None:
        message = f'view "{view.name}" would have two columns called "{name}"'
        raise compile_error(node.query, 4506, message, "42701", "Give one of them an alias.")
    view.columns = renamed(columns, node.columns, view.name, node.name, scope)
    if not scope.is_postgres:
        require_names(view.columns, node.query, 4511)
        if not node.columns and not all(column.is_named for column in columns):
            scope.reject_as_tsql(
                node.query, 4511, "a column of this view has no name", "Give it an alias."
            )
    elif isinstance(old, View) and _heading(old) != _heading(view)[: len(old.columns)]:
        message = "replacing a view can only add columns at its end"
        raise compile_error(node.name, UNNUMBERED, message, "42P16")


def _heading(view: View) -> list[tuple[str, str]]:
    return [(column.name, str(column.type)) for column in view.columns]


def require_names(columns: Sequence[Column], query: nodes.Query, number: int) -> None:
    for position, column in enumerate(columns, 1):
        if column.name == UNNAMED:
            message = f"column {position} has no name"
            raise compile_error(query, number, message, "42P16", "Give it an alias.")


@drops("VIEW")
def _drop_view(name: nodes.Name, node: nodes.Drop, scope: Scope) -> None:
    if view := object_to_drop(name, scope, View, if_exists=node.if_exists):
        remove_object(view, scope)
