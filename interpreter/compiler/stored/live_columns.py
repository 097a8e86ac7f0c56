"""A computed column is stored with its row, unless its value can change while the row does not.

One that reads the clock, a system variable or a user's function is worked out at every read.
"""

from collections.abc import Callable

from dialogsql.engine.rows import Values
from dialogsql.grammar import nodes
from dialogsql.interpreter.catalog.shapes import Shape
from dialogsql.interpreter.compiler.stored.row_rules import RowRules
from dialogsql.interpreter.runtime.scopes import Scope

Refresh = Callable[[Values], Values]


def compile_refresh(shape: Shape, scope: Scope) -> Refresh | None:
    """Brings a row's computed columns up to date. None if they always are."""
    if scope.is_postgres:
        return None
    parts = [part for each in shape.columns if each.computed for part in nodes.walk(each.computed)]
    calls = [part for part in parts if isinstance(part, nodes.Call)]
    functions = {call.name.name.lower() for call in calls if call.name.schema}
    reads_state = any(isinstance(part, nodes.SystemVariable) for part in parts)
    if not functions and not reads_state and all(call.arguments for call in calls):
        return None
    rules = RowRules(shape, scope)

    def refresh(row: Values) -> Values:
        # The function may itself read this table, and must not be called again for that.
        running = (frame.routine.name.lower() for frame in scope.session.calls if frame.routine)
        return rules.recomputed(list(row)) if functions.isdisjoint(running) else row

    return refresh
