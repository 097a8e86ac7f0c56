"""A frame is the running state of one batch or one call of a routine.

Compiled code keeps nothing between runs, so a routine can call itself: all is in the frame.
"""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, Any

from dialogsql.interpreter.values.types import SqlType

if TYPE_CHECKING:
    from dialogsql.engine.schema_objects import SchemaObject
    from dialogsql.interpreter.runtime.session import Session
    from dialogsql.interpreter.values.types import Row, Value


class Frame:
    __slots__ = (
        "cursors",
        "journal",
        "last_identity",
        "locals",
        "on_exit",
        "record_shapes",
        "return_value",
        "routine",
        "rows",
        "session",
        "tables",
        "updated_columns",
        "values",
    )

    def __init__(self, session: Session, routine: SchemaObject | None = None) -> None:
        self.session = session
        self.routine = routine
        self.values: dict[str, Value] = {}  # by lower-case name; parameters are $0, $1...
        self.locals: dict[int, Value] = {}  # PL/pgSQL's variables, by slot
        self.record_shapes: dict[int, SqlType] = {}  # what each `record` among them holds now
        self.updated_columns: Collection[int] = ()  # in a trigger, those given values
        self.tables: dict[str, Any] = {}  # table variables, and a trigger's inserted and deleted
        self.cursors: dict[str, Any] = {}
        self.rows: dict[int, Row] = {}  # the current row of each source that a query is reading
        self.journal: Any = None  # what a WITH that changes rows has written so far
        self.return_value: Value = None
        self.last_identity: Value = None
        self.on_exit: list[Callable[[], None]] = []  # run when a routine or EXEC (text) ends

    def home_of_cursor(self, key: str) -> dict[str, Any]:
        """A local cursor hides a global one of the same name."""
        is_local = key.startswith("@") or self.cursors.get(key)
        return self.cursors if is_local else self.session.owned.cursors
