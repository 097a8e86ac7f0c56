"""The parts of a session's state, grouped by how long they last and by who changes them."""

from collections.abc import Callable, Hashable
from datetime import datetime
from itertools import count
from typing import Any, Final, NamedTuple

from dialogsql.engine.catalog import CatalogVersion, Namespace
from dialogsql.engine.clients import Client
from dialogsql.engine.databases import Database
from dialogsql.engine.errors import SqlError
from dialogsql.engine.instance import Engine
from dialogsql.engine.scheduler import Task
from dialogsql.engine.schema_objects import SchemaObject
from dialogsql.engine.transactions import Transaction
from dialogsql.grammar import nodes
from dialogsql.interpreter.values.compiled import Compiled
from dialogsql.interpreter.values.types import Value


class Options(NamedTuple):
    """What SET changes. A routine's changes end with it."""

    xact_abort: bool = False
    row_limit: int | None = None  # SET ROWCOUNT
    no_count: bool = False
    implicit_transactions: bool = False
    cursor_close_on_commit: bool = False
    turned_off: frozenset[str] = frozenset()  # ANSI_NULLS and its like, which work on regardless
    quoted_identifier: bool = True  # double quotes make a name, and not a string
    confined_to: Database | None = None  # by EXECUTE AS, whose user exists in one database only
    identity_insert: int | None = None  # the id of the table for which it is ON


class Login(NamedTuple):
    """What a client said of itself as it connected."""

    database: str = "master"
    program: str | None = None
    host: str | None = None
    user: str | None = None  # of a PostgreSQL client


class LastStatement:
    """What statements leave behind for @@ROWCOUNT, @@ERROR and their like."""

    def __init__(self) -> None:
        self.row_count = 0
        self.error_number = 0
        self.identity: Value = None
        self.fetch_status = -1
        self.cursor_rows = 0


class Running:
    """Where the session is in the text that it runs."""

    def __init__(self) -> None:
        self.task: Task | None = None
        self.top_statement: nodes.Statement | None = None
        self.statement: nodes.Node | None = None  # the innermost
        self.started: datetime | None = None  # the top statement, in the `postgres` dialect
        self.is_open = True  # until the server disconnects it
        self.killed_by: Client | None = None


class Errors:
    """Errors on their way up. Only `recovery` changes these."""

    def __init__(self) -> None:
        self.catchers = 0  # how many of the statements around this one will take its error
        self.caught: list[SqlError] = []  # one for each CATCH that is running
        self.reported: SqlError | None = None  # the top-level statement's last uncaught error


class Owned:
    """What a session has made, which lasts until it disconnects."""

    def __init__(self, client: Client, engine: Engine) -> None:
        # Counts changes to what names mean in this session alone, so nobody else recompiles.
        self.catalog_version: Final = CatalogVersion()
        self.temporary_objects: Final = Namespace[SchemaObject]("object", self.catalog_version)
        self.cursors: Final[dict[str, Any]] = {}  # the global ones
        self.compiled_routines: Final[dict[SchemaObject, Any]] = {}
        self.prepared: Final[dict[int, Any]] = {}  # by sp_prepare
        self.remembered: Final[dict[Hashable, tuple[int, Any]]] = {}  # see `Session.remembered`
        self.sequence_values: Final[dict[int, int]] = {}  # for currval, the newest last
        self.constants: Final[dict[nodes.Node, Compiled]] = {}  # see `compiler/folding.py`
        self.differences: Any = None  # see `statements/postgres/differences.py`
        self.deferred: Any = None  # see `deferral.deferred_of`
        self.prepared_numbers: Final = count(1)
        self.documents: Final[dict[int | None, Any]] = {}  # by sp_xml_preparedocument
        self.document_numbers: Final = count(1, 2)
        # See `Session.wrap_statements`.
        self.wrappers: Final[list[Callable[..., Any]]] = []
        self.login = Login()
        self.context: Final[dict[str, Value]] = {}  # SESSION_CONTEXT
        self.context_info: bytes | None = None
        # Holds the application locks that outlive transactions, and never any changes.
        self.lasting_locks: Final = Transaction(client, engine.locks, engine.events)
        self.on_close: Final[list[Callable[[], None]]] = [self.lasting_locks.rollback]
