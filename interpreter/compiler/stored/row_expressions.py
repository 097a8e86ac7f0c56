"""Expressions in a table's definition. They see one row of that table, and no variables."""

from collections.abc import Callable, Sequence
from functools import partial

from dialogsql.engine.rows import Values
from dialogsql.grammar import nodes
from dialogsql.interpreter.compiler.expressions.dispatch import (
    compile_condition,
    compile_expression,
)
from dialogsql.interpreter.compiler.query_scopes import QueryScope
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.places import compile_error
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.runtime.session import Session
from dialogsql.interpreter.values.compiled import Compiled
from dialogsql.interpreter.values.dialect import POSTGRES
from dialogsql.interpreter.values.types import Column, SqlType


class RowExpressions:
    """Put the row in `frame.rows[slot]` before evaluating one."""

    def __init__(self, table: str, columns: Sequence[Column], scope: Scope) -> None:
        dialect = POSTGRES if scope.is_postgres else scope.session.dialect.for_tsql
        self._scope = QueryScope(Scope(scope.session, scope.routine, dialect))
        self.slot = self._scope.add_source(table, columns).slot

    def value(self, node: nodes.Expression) -> Compiled:
        return compile_expression(_self_contained(node), self._scope)

    def condition(self, node: nodes.Expression) -> Compiled:
        return compile_condition(_self_contained(node), self._scope)


def for_any_session(
    written: Sequence[nodes.Expression],
    table: str,
    columns: Sequence[Column],
    scope: Scope,
    *,
    are_conditions: bool = False,
) -> tuple[Sequence[SqlType], Callable[[Values], Values]]:
    """For what an index or a domain keeps: the types, and how to get the values from a row.

    A user's function runs in a session, so the expressions are then compiled for each that comes.
    """

    def compiled_for(session: Session) -> tuple[list[Compiled], int]:
        expressions = RowExpressions(table, columns, Scope(session, scope.routine, scope.dialect))
        compile_one = expressions.condition if are_conditions else expressions.value
        return [compile_one(each) for each in written], expressions.slot

    own, server = compiled_for(scope.session), scope.session.server
    calls = (each for part in written for each in nodes.walk(part) if isinstance(each, nodes.Call))
    needs_session = next(calls, None) is not None

    def evaluate(row: Values) -> Values:
        session, (compiled, slot) = scope.session, own
        if needs_session and (task := server.engine.scheduler.current) is not None:
            session = server.sessions.get(task.client.pid, session)
            compiled, slot = session.remembered(evaluate, partial(compiled_for, session))
        frame = Frame(session)
        frame.rows[slot] = row
        return tuple([each.evaluate(frame) for each in compiled])

    return [each.type for each in own[0]], evaluate


def _self_contained(node: nodes.Expression) -> nodes.Expression:
    for part in nodes.walk(node):
        if isinstance(part, nodes.Query):
            message = "a table's definition cannot hold a subquery"
            raise compile_error(part, 1046, message, "0A000", severity=15)
        if isinstance(part, nodes.Variable | nodes.Parameter):
            message = "a table's definition cannot hold a variable"
            raise compile_error(part, 112, message, "42P16", severity=15)
    return node
