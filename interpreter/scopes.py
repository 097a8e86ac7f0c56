"""A scope is what names mean while one batch or routine is compiled.

Code is compiled for one session, so its closures may keep the session and its transaction.
"""

from __future__ import annotations

from itertools import count
from typing import TYPE_CHECKING

from dialogsql.engine.schema_objects import DEFAULT_SCHEMA

if TYPE_CHECKING:
    from dialogsql.engine.databases import Database
    from dialogsql.engine.schema_objects import SchemaObject
    from dialogsql.grammar import nodes
    from dialogsql.interpreter.session import Session
    from dialogsql.interpreter.values.types import SqlType


class Scope:
    def __init__(self, session: Session, routine: SchemaObject | None = None) -> None:
        self.session = session
        self.routine = routine  # the procedure, function, trigger or view being compiled
        self.rules = session.server.rules
        self.transaction = session.transaction
        self.variables: dict[str, SqlType] = {}  # keyed as `Frame.values` is
        self.table_variables: dict[str, nodes.TableDefinition] = {}
        self.cursor_variables: set[str] = set()
        self.row_slots = count()  # keys of `Frame.rows`

    @property
    def database(self) -> Database:
        return self.session.database if self.routine is None else self.routine.database

    @property
    def schema(self) -> str:
        """Where an unqualified name is sought before dbo."""
        return DEFAULT_SCHEMA if self.routine is None else self.routine.schema
