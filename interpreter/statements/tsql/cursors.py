"""DECLARE CURSOR, OPEN, FETCH, CLOSE and DEALLOCATE."""

import re
from collections.abc import Callable

from dialogsql.engine.errors import SqlError
from dialogsql.grammar import nodes
from dialogsql.interpreter.compiler.expressions.dispatch import compile_as
from dialogsql.interpreter.compiler.queries.select_list import CompiledQuery, compile_assignment
from dialogsql.interpreter.dml.cursors import (
    Cursor,
    find_cursor,
    home_of_cursor,
    require_cursor_variable,
)
from dialogsql.interpreter.runtime.departures import ignore
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.handlers import Action, command, statement
from dialogsql.interpreter.runtime.output import ResultSet
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.values.compiled import Compiled
from dialogsql.interpreter.values.types import INT, SqlType


@command(nodes.DeclareCursor)
def declare_cursor(node: nodes.DeclareCursor, scope: Scope, frame: Frame) -> None:
    for option in sorted(node.options & {"DYNAMIC", "KEYSET", "OPTIMISTIC", "SCROLL_LOCKS"}):
        ignore(f"a cursor's {option}", "A cursor reads its rows once, at OPEN.", scope.session)
    if re.search(r"(?i)\bFOR\s+UPDATE\s+OF\b", node.span.text):
        ignore("a cursor's list after FOR UPDATE OF", "Any column can be updated.", scope.session)
    key = node.cursor.name.lower()
    if isinstance(node.cursor, nodes.Variable):
        require_cursor_variable(node.cursor, scope)
        frame.cursors[key] = Cursor(node, scope, frame)
        return
    cursors = frame.cursors if "LOCAL" in node.options else frame.session.owned.cursors
    if cursors.get(key) is not None:
        hint = "DEALLOCATE it first. A cursor that is not LOCAL outlives its batch or procedure."
        raise SqlError(16915, f'cursor "{node.cursor}" already exists', sqlstate="42P03", hint=hint)
    cursors[key] = Cursor(node, scope, frame)


@command(nodes.CursorAction, lambda node, session: f"{node.action} CURSOR")
def act_on_cursor(node: nodes.CursorAction, scope: Scope, frame: Frame) -> None:
    cursor = find_cursor(node.cursor, frame)
    if node.action == "OPEN":
        cursor.open()
    elif node.action == "CLOSE":
        cursor.close()
    else:
        del home_of_cursor(node.cursor, frame)[node.cursor.name.lower()]


@statement(nodes.Fetch, lambda node, session: "FETCH INTO" if node.into else "FETCH")
def fetch(node: nodes.Fetch, scope: Scope) -> Action:
    offset = None if node.offset is None else compile_as(node.offset, INT, scope).evaluate
    slot = next(scope.row_slots)
    compiled_for: CompiledQuery | None = None  # the columns are known only once the cursor is
    assignments: list[Callable[[Frame], None]] = []

    def run(frame: Frame) -> int:
        nonlocal compiled_for, assignments
        session = frame.session
        session.last.fetch_status = -1
        cursor = find_cursor(node.cursor, frame)
        columns = cursor.query.columns
        if node.into and compiled_for is not cursor.query:
            assignments = _assignments(node, cursor, slot, scope)
            compiled_for = cursor.query
        row = cursor.fetch(node.direction, (offset and offset(frame)) or 0)
        if not node.into:
            session.emit(ResultSet(columns, [] if row is None else [row[: len(columns)]]))
        if row is None:
            return 0
        frame.rows[slot] = row
        for assign in assignments:
            assign(frame)
        session.last.fetch_status = 0
        return 1

    return run


def _assignments(
    node: nodes.Fetch, cursor: Cursor, slot: int, scope: Scope
) -> list[Callable[[Frame], None]]:
    columns = cursor.query.columns
    if len(columns) != len(node.into):
        message = f'INTO needs a variable for each column of cursor "{cursor.name}"'
        raise SqlError(
            16924, f"{message}: it has {len(node.into)} for {len(columns)}", sqlstate="42601"
        )

    def reader(position: int, column_type: SqlType) -> Compiled:
        return Compiled(column_type, lambda frame: frame.rows[slot][position])

    return [
        compile_assignment(variable, reader(position, columns[position].type), scope)
        for position, variable in enumerate(node.into)
    ]
