"""CREATE, ALTER and DROP VIEW. A view's query is checked now, and compiled anew for each use."""

from collections.abc import Sequence

from dialogsql.grammar import nodes
from dialogsql.interpreter.frames import Frame
from dialogsql.interpreter.handlers import command, drops, mode_tag
from dialogsql.interpreter.names import (
    define_object,
    home_of,
    is_temporary,
    object_to_drop,
    remove_object,
)
from dialogsql.interpreter.output import Column
from dialogsql.interpreter.places import compile_error
from dialogsql.interpreter.queries.compiler import compile_nested
from dialogsql.interpreter.queries.headings import UNNAMED
from dialogsql.interpreter.queries.objects import View
from dialogsql.interpreter.queries.sources import renamed, repeated_name
from dialogsql.interpreter.scopes import Scope


@command(nodes.CreateView, mode_tag("VIEW"))
def _create_view(node: nodes.CreateView, scope: Scope, frame: Frame) -> None:
    for part in nodes.walk(node):
        if isinstance(part, nodes.Name) and is_temporary(part):
            message = "a view cannot be temporary, or read a temporary table"
            raise compile_error(part, 4103 if part is node.name else 4508, message, "42P16")
    view = View(*home_of(node.name, scope))
    view.definition = node
    define_object(view, node.mode, scope)
    columns = compile_nested(node.query, Scope(scope.session, view)).columns
    if not node.columns and (name := repeated_name(columns)) is not None:
        message = f'view "{view.name}" would have two columns called "{name}"'
        raise compile_error(node.query, 4506, message, "42701", "Give one of them an alias.")
    view.columns = renamed(columns, node.columns, view.name, node.name)
    require_names(view.columns, node.query, 4511)


def require_names(columns: Sequence[Column], query: nodes.Query, number: int) -> None:
    for position, column in enumerate(columns, 1):
        if column.name == UNNAMED:
            message = f"column {position} has no name"
            raise compile_error(query, number, message, "42P16", "Give it an alias.")


@drops("VIEW")
def _drop_view(name: nodes.Name, node: nodes.Drop, scope: Scope) -> None:
    if view := object_to_drop(name, scope, View, if_exists=node.if_exists):
        remove_object(view, scope)
