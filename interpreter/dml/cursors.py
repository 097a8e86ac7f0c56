"""Cursors. Every cursor is static: OPEN runs the query once, and FETCH moves through that result.

As in SQL Server, the query sees the values that its variables had at DECLARE.
"""

from collections.abc import Sequence
from typing import Any

from dialogsql.engine.errors import SqlError
from dialogsql.engine.rows import RowStore, StoredRow
from dialogsql.grammar import nodes
from dialogsql.interpreter.compiler.limits import held
from dialogsql.interpreter.compiler.queries.compiler import compile_nested
from dialogsql.interpreter.compiler.queries.select_list import CompiledQuery
from dialogsql.interpreter.compiler.relations import Reading
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.handlers import Action
from dialogsql.interpreter.runtime.places import at, compile_error
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.values.types import Row

_SCROLLING = frozenset({"SCROLL", "STATIC", "KEYSET", "DYNAMIC"})
_FORWARD = frozenset({"FORWARD_ONLY", "FAST_FORWARD"})
_READ_ONLY = frozenset({"READ_ONLY", "FAST_FORWARD", "STATIC", "INSENSITIVE"})


class Cursor:
    def __init__(self, node: nodes.DeclareCursor, scope: Scope, frame: Frame) -> None:
        self.name = node.cursor.name
        self._node = node
        self._scope = scope
        self._frame = Frame(frame.session, frame.routine)
        self._frame.values = dict(frame.values)
        self._frame.tables = frame.tables
        is_for_reading = node.span.text.upper().split()[-3:] == ["FOR", "READ", "ONLY"]
        self._is_read_only = is_for_reading or not _READ_ONLY.isdisjoint(node.options)
        self.query = self._compile()
        self.rows: Sequence[Row] | None = None  # None while it is closed
        self._position = 0  # counted from 1; 0 is before the first row

    def open(self) -> None:
        if self.rows is not None:
            raise SqlError(16905, f'cursor "{self.name}" is already open', sqlstate="24000")
        self.query = self._compile()
        self.rows = held(self.query.all_rows()(self._frame), len(self.query.columns))
        self._position = 0
        session = self._frame.session
        session.last.cursor_rows = len(self.rows)
        if session.options.cursor_close_on_commit:
            session.control.cursors_to_close.add(self)

    def close(self) -> None:
        self._open_rows()
        self.rows = None
        self._frame.session.control.cursors_to_close.discard(self)
        self._frame.session.last.cursor_rows = 0

    def fetch(self, direction: str, offset: int) -> Row | None:
        rows = self._open_rows()
        options = self._node.options
        if direction != "NEXT" and (_SCROLLING.isdisjoint(options) or options & _FORWARD):
            message = f'cursor "{self.name}" only goes forward, so it cannot FETCH {direction}'
            raise SqlError(16911, message, sqlstate="55000", hint="Declare it with SCROLL.")
        after_last = len(rows) + 1
        wanted = {
            "NEXT": self._position + 1,
            "PRIOR": self._position - 1,
            "FIRST": 1,
            "LAST": len(rows),
            "ABSOLUTE": offset if offset >= 0 else after_last + offset,
            "RELATIVE": self._position + offset,
        }[direction]
        self._position = max(0, min(wanted, after_last))
        return rows[self._position - 1] if 0 < self._position < after_last else None

    def current_row(self, store: RowStore) -> StoredRow:
        """The row that WHERE CURRENT OF means."""
        rows, origin = self._open_rows(), self.query.origin
        if self._is_read_only or origin is None:
            hint = "To change rows, it must read one table, and be neither STATIC nor FAST_FORWARD."
            raise SqlError(16929, f'cursor "{self.name}" is read-only', sqlstate="24000", hint=hint)
        if not 0 < self._position <= len(rows):
            raise SqlError(16931, f'cursor "{self.name}" is not on a row', sqlstate="24000")
        read = origin.stored_row(rows[self._position - 1])
        if read is None or read[-1].store is not store:
            message = f'cursor "{self.name}" does not read this table, or the table was altered'
            raise SqlError(16933, message, sqlstate="24000")
        row: StoredRow = read[-1]
        return row

    def _compile(self) -> CompiledQuery:
        return compile_nested(self._node.query, self._scope, Reading(not self._is_read_only))

    def _open_rows(self) -> Sequence[Row]:
        if self.rows is None:
            raise SqlError(16917, f'cursor "{self.name}" is not open', sqlstate="24000")
        return self.rows


def home_of_cursor(name: nodes.Name | nodes.Variable, frame: Frame) -> dict[str, Any]:
    is_global = isinstance(name, nodes.Name) and name.schema == "GLOBAL"
    return frame.session.owned.cursors if is_global else frame.home_of_cursor(name.name.lower())


def find_cursor(name: nodes.Name | nodes.Variable, frame: Frame) -> Cursor:
    key = name.name.lower()
    cursor: Cursor | None = home_of_cursor(name, frame).get(key)
    if cursor is not None:
        return cursor
    if isinstance(name, nodes.Variable):
        error = SqlError(16950, f"variable {name.name} holds no cursor", sqlstate="34000")
    else:
        error = SqlError(16916, f'cursor "{name}" does not exist', sqlstate="34000")
    raise at(name.span, error)


def require_cursor_variable(variable: nodes.Variable, scope: Scope) -> None:
    if variable.key not in scope.cursor_variables:
        raise compile_error(variable, 16948, f"{variable.name} is not a cursor variable", "42804")


def compile_cursor_assignment(node: nodes.SetVariable) -> Action:
    """SET @variable = cursor, by its name or another variable."""
    source: nodes.Name | nodes.Variable
    if isinstance(node.value, nodes.Column):
        source = nodes.Name(node.value.span, node.value.parts)
    elif isinstance(node.value, nodes.Variable):
        source = node.value
    else:
        message = f"{node.variable.name} can only be set to a cursor"
        raise compile_error(node.value, 16949, message, "42804")

    def run(frame: Frame) -> None:
        frame.cursors[node.variable.key] = find_cursor(source, frame)

    return run
