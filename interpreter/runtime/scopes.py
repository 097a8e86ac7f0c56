"""A scope is what names mean while one batch or routine is compiled.

Code is compiled for one session, so its closures may keep the session and its transaction.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from copy import copy
from itertools import count
from typing import TYPE_CHECKING, NamedTuple

from dialogsql.engine.schema_objects import DEFAULT_SCHEMA
from dialogsql.grammar.source import TsqlSource
from dialogsql.interpreter.runtime.departures import reject_as_tsql, wants_tsql
from dialogsql.interpreter.runtime.output import ResultSet
from dialogsql.interpreter.runtime.places import compile_error
from dialogsql.interpreter.runtime.registry import Registry
from dialogsql.interpreter.values.compiled import TypeSystem
from dialogsql.interpreter.values.dialect import POSTGRES, Dialect
from dialogsql.interpreter.values.types import Column, Row, settled_columns

if TYPE_CHECKING:
    from dialogsql.engine.databases import Database
    from dialogsql.engine.schema_objects import SchemaObject
    from dialogsql.grammar import nodes
    from dialogsql.interpreter.runtime.session import Session
    from dialogsql.interpreter.values.types import SqlType


# Hears of each use of a column: its entry in FROM, the column, and what names it.
OnRead = Callable[["nodes.Node | None", Column, "nodes.Node"], None]


class Local(NamedTuple):
    """One declaration of a PL/pgSQL variable. An inner block's namesake has another slot."""

    slot: int  # its key in `Frame.locals`
    type: SqlType
    is_required: bool = False  # NOT NULL


# By the name of a dialect that has types of its own.
TYPE_SYSTEMS: Registry[str, Callable[[Scope], TypeSystem]] = Registry()


class Scope:
    def __init__(
        self, session: Session, routine: SchemaObject | None = None, dialect: Dialect | None = None
    ) -> None:
        self.session = session
        self.routine = routine  # the procedure, function, trigger or view being compiled
        self._speak(dialect or session.dialect)
        # A table, a view or a domain keeps the path by which its names were first found.
        self.search_path: Sequence[str] | None = getattr(routine, "search_path", None)
        self.transaction = session.transaction
        self.variables: dict[str, SqlType] = {}  # keyed as `Frame.values` is
        self.table_variables: dict[str, nodes.TableDefinition] = {}
        self.cursor_variables: set[str] = set()
        self.locals: Mapping[str, Local] = {}  # PL/pgSQL's variables, by lower-case name
        self.transition_tables: Mapping[str, nodes.TableDefinition] = {}  # a PostgreSQL trigger's
        self.returns: SqlType | None = None  # what a PL/pgSQL body gives
        self.returns_set = False
        self.outputs: Sequence[Local] = ()  # its OUT parameters
        self.variable_conflict = "error"  # see `nodes.Steps`
        self.row_slots = count()  # keys of `Frame.rows`
        self.results: list[Sequence[Column]] | None = None  # kept while a text is described
        self.on_read: OnRead | None = None  # set while a text is checked

    def _speak(self, dialect: Dialect) -> None:
        self.dialect = dialect
        self.is_postgres = dialect is POSTGRES
        types = TYPE_SYSTEMS[dialect.name](self) if self.is_postgres else None
        self.rules = self.session.server.rules._replace(dialect=dialect, types=types)

    def for_statement(self, node: nodes.Node) -> Scope:
        """In the `postgres` dialect, a statement such as SEND is still T-SQL."""
        if not (self.is_postgres and isinstance(node.span.source, TsqlSource)):
            return self
        scope = copy(self)
        scope._speak(self.dialect.for_tsql)
        return scope

    def snapshot(self) -> Scope:
        """A copy that later declarations leave as it is."""
        scope = copy(self)
        scope.variables, scope.table_variables = dict(self.variables), dict(self.table_variables)
        scope.cursor_variables = set(self.cursor_variables)
        return scope

    def declares_the_same(self, other: Scope) -> bool:
        return (
            self.variables == other.variables
            and self.table_variables == other.table_variables
            and self.cursor_variables == other.cursor_variables
            and self.dialect is other.dialect
        )

    def schemas_in_path(self) -> Sequence[str]:
        """Where the `postgres` dialect seeks a name that has no schema."""
        return self.session.settings.search_path if self.search_path is None else self.search_path

    def result_writer(self, columns: Sequence[Column]) -> Callable[[Sequence[Row]], None]:
        """How a statement shows rows. It asks while compiling, so a text can be described unrun."""
        if self.is_postgres:
            columns = settled_columns(columns)
        if self.results is not None:
            self.results.append(columns)
        return lambda rows: self.session.emit(ResultSet(columns, rows))

    def reject_as_tsql(
        self, node: nodes.Node, number: int, message: str, hint: str | None = None
    ) -> None:
        """For what the `auto` dialect compiles and SQL Server does not."""
        if wants_tsql(self.dialect, self.session):
            error = compile_error(
                node, number, message, "42000", hint, 15 if number < 200 else None
            )
            reject_as_tsql(error, self.dialect, self.session)

    @property
    def database(self) -> Database:
        return self.session.database if self.routine is None else self.routine.database

    @property
    def schema(self) -> str:
        """Where an unqualified name is sought before dbo."""
        return DEFAULT_SCHEMA if self.routine is None else self.routine.schema
