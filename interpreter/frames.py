"""A frame is the running state of one batch or one call of a routine.

Compiled code keeps nothing between runs, so a routine can call itself: all is in the frame.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from dialogsql.engine.schema_objects import SchemaObject
    from dialogsql.interpreter.output import Row
    from dialogsql.interpreter.session import Session
    from dialogsql.interpreter.values.types import Value


class Frame:
    __slots__ = (
        "cursors",
        "last_identity",
        "on_exit",
        "return_value",
        "routine",
        "rows",
        "session",
        "tables",
        "values",
    )

    def __init__(self, session: Session, routine: SchemaObject | None = None) -> None:
        self.session = session
        self.routine = routine
        self.values: dict[str, Value] = {}  # by lower-case name; parameters are $0, $1...
        self.tables: dict[str, Any] = {}  # table variables, and a trigger's inserted and deleted
        self.cursors: dict[str, Any] = {}
        self.rows: dict[int, Row] = {}  # the current row of each source that a query is reading
        self.return_value: Value = None
        self.last_identity: Value = None
        self.on_exit: list[Callable[[], None]] = []  # run when a routine or EXEC (text) ends
