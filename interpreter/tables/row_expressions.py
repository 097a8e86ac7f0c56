"""Expressions in a table's definition. They see one row of that table, and no variables."""

from collections.abc import Sequence

from dialogsql.grammar import nodes
from dialogsql.interpreter.expressions.compiler import compile_condition, compile_expression
from dialogsql.interpreter.output import Column
from dialogsql.interpreter.places import compile_error
from dialogsql.interpreter.queries.scopes import QueryScope
from dialogsql.interpreter.scopes import Scope
from dialogsql.interpreter.values.compiled import Compiled
from dialogsql.interpreter.values.types import SqlType


class RowExpressions:
    """Put the row in `frame.rows[slot]` before evaluating one."""

    def __init__(self, table: str, columns: Sequence[tuple[str, SqlType]], scope: Scope) -> None:
        self._scope = QueryScope(Scope(scope.session, scope.routine))
        self.slot = self._scope.add_source(table, [Column(*each) for each in columns]).slot

    def value(self, node: nodes.Expression) -> Compiled:
        return compile_expression(_self_contained(node), self._scope)

    def condition(self, node: nodes.Expression) -> Compiled:
        return compile_condition(_self_contained(node), self._scope)


def _self_contained(node: nodes.Expression) -> nodes.Expression:
    for part in nodes.walk(node):
        if isinstance(part, nodes.Query):
            message = "a table's definition cannot hold a subquery"
            raise compile_error(part, 1046, message, "0A000", severity=15)
        if isinstance(part, nodes.Variable | nodes.Parameter):
            message = "a table's definition cannot hold a variable"
            raise compile_error(part, 112, message, "42P16", severity=15)
    return node
