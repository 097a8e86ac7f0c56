"""SELECT as a statement: it shows its rows, sets variables, or makes a table."""

from collections.abc import Sequence
from dataclasses import replace

from dialogsql.grammar import nodes
from dialogsql.interpreter.frames import Frame
from dialogsql.interpreter.handlers import Action, statement
from dialogsql.interpreter.output import Column, ResultSet
from dialogsql.interpreter.places import compile_error
from dialogsql.interpreter.queries.compiler import compile_outermost, compile_query
from dialogsql.interpreter.queries.headings import UNNAMED
from dialogsql.interpreter.queries.limits import held
from dialogsql.interpreter.scopes import Scope
from dialogsql.interpreter.session import Session
from dialogsql.interpreter.values.types import INT, NULL_TYPE


def _tag(node: nodes.Query, session: Session) -> str | None:
    return None if _target(node) is None else "SELECT {count}"


@statement(nodes.Query, _tag)
def _select(node: nodes.Query, scope: Scope) -> Action:
    if (target := _target(node)) is not None:
        return _select_into(node, target, scope)
    query = compile_outermost(node, scope)
    if query.assigns:
        return lambda frame: sum(1 for _ in query.rows(frame))
    columns = _typed(query.columns)

    def show(frame: Frame) -> int:
        rows = held(query.rows(frame), len(columns))
        frame.session.emit(ResultSet(columns, rows))
        return len(rows)

    return show


def _select_into(node: nodes.Query, target: nodes.Name, scope: Scope) -> Action:
    from dialogsql.interpreter.tables.creation import select_into

    query = compile_query(replace(node, body=_without_into(node.body)), scope)
    columns = _typed(query.columns)
    for position, column in enumerate(columns, 1):
        if column.name in (UNNAMED, ""):
            message = f'column {position} of "{target}" would have no name'
            raise compile_error(node, 1038, message, "42601", "Give it an alias.", severity=15)
    return lambda frame: select_into(target, columns, list(query.rows(frame)), scope, frame)


def _typed(columns: Sequence[Column]) -> list[Column]:
    """A bare NULL is an int, once it has to be something."""
    return [each._replace(type=INT) if each.type is NULL_TYPE else each for each in columns]


def _target(body: nodes.QueryBody) -> nodes.Name | None:
    match body:
        case nodes.Query():
            return _target(body.body)
        case nodes.SetOperation():
            return _target(body.operands[0])
    return body.into if isinstance(body, nodes.Select) else None


def _without_into(body: nodes.QueryBody) -> nodes.QueryBody:
    match body:
        case nodes.Query():
            return replace(body, body=_without_into(body.body))
        case nodes.SetOperation():
            return replace(body, operands=(_without_into(body.operands[0]), *body.operands[1:]))
    return replace(body, into=None) if isinstance(body, nodes.Select) else body
