"""A session: one connection's state between statements. `batches.submit` runs text in it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple

from dialogsql.engine.catalog import Namespace
from dialogsql.engine.databases import Database
from dialogsql.engine.errors import UNNUMBERED, Aborts, SqlError, SqlWarning
from dialogsql.engine.notifications import Notification
from dialogsql.engine.scheduler import InterruptedTask, Task
from dialogsql.engine.schema_objects import SchemaObject
from dialogsql.engine.transactions import Transaction
from dialogsql.interpreter.events import Reported
from dialogsql.interpreter.frames import Frame
from dialogsql.interpreter.output import Failed, ResultSet, Sink, Warned
from dialogsql.interpreter.places import place_of
from dialogsql.interpreter.scopes import Scope
from dialogsql.interpreter.transaction_control import TransactionControl

if TYPE_CHECKING:
    from dialogsql.grammar import nodes
    from dialogsql.interpreter.server import Server
    from dialogsql.interpreter.values.types import Value


class Options(NamedTuple):
    """What SET changes. A routine's changes end with it."""

    xact_abort: bool = False
    row_limit: int | None = None  # SET ROWCOUNT
    identity_insert: int | None = None  # the id of the table for which it is ON


class Session:
    def __init__(
        self, server: Server, transaction: Transaction, database: Database, sink: Sink
    ) -> None:
        self.server = server
        self.engine = server.engine
        self.transaction = transaction
        self.client = transaction.client
        self.database = database
        self.emit = sink
        self.control = TransactionControl(transaction)
        self.options = Options()
        self.is_open = True
        self.opened = self.engine.clock.now()

        # What lasts as long as the connection.
        self.temporary_objects = Namespace[SchemaObject]("object", self.engine.catalog_version)
        self.cursors: dict[str, Any] = {}  # the global ones
        self.context: dict[str, Value] = {}  # SESSION_CONTEXT
        self.context_info: bytes | None = None
        self.settings: dict[str, str] = {}  # PostgreSQL's, for SHOW
        self.login_settings: dict[str, str] = {}  # what RESET goes back to
        # Holds the application locks that outlive transactions, and never any changes.
        self.lasting_locks = Transaction(self.client, self.engine.locks, self.engine.events)
        self.on_close: list[Callable[[], None]] = [self.lasting_locks.rollback]
        self.compiled_routines: dict[SchemaObject, Any] = {}

        # What lasts until GO.
        self.scope = Scope(self)
        self.frame = Frame(self)

        # What is running now.
        self.task: Task | None = None
        self.top_statement: nodes.Statement | None = None
        self.statement: nodes.Node | None = None  # the innermost
        self.calls: list[Frame] = []  # routines and EXEC (text), outermost first
        self.catchers = 0  # how many of the statements around this one will take its error
        self.caught: list[SqlError] = []  # one for each CATCH that is running
        self.reported: SqlError | None = None  # the top-level statement's last uncaught error

        # What the last statement left behind.
        self.row_count = 0
        self.last_error = 0
        self.last_identity: Value = None
        self.fetch_status = -1
        self.cursor_rows = 0

    @property
    def name(self) -> str:
        return self.client.name

    @property
    def is_busy(self) -> bool:
        return self.task is not None and not self.task.is_done

    def end_batch(self) -> None:
        """GO: forget the variables. Text that is still running keeps the ones it has."""
        self.scope = Scope(self)
        self.frame = Frame(self)

    def cancel(self) -> None:
        """Stop the running text where it next pauses. A signal handler may call this."""
        if self.task is not None and not self.task.is_done:
            self.engine.scheduler.interrupt(self.task, canceled())

    def take_notifications(self) -> list[Notification]:
        """What has arrived since the last call. A session in a transaction hears nothing."""
        if not self.control.autocommits:
            return []
        return self.engine.notifications.take(self.client)

    def report(self, error: SqlError) -> None:
        self.reported = error
        self.engine.events.emit(Reported(self, error))
        self.emit(Failed(error))

    def warn(self, warning: SqlWarning) -> None:
        if self.server.is_news(warning):
            place = None if self.statement is None else place_of(self.statement.span)
            self.emit(Warned(warning, place))

    @contextmanager
    def capturing_results(self) -> Iterator[list[ResultSet]]:
        """Collect result sets instead of showing them, as INSERT ... EXEC does."""
        results: list[ResultSet] = []
        usual = self.emit
        self.emit = lambda out: results.append(out) if isinstance(out, ResultSet) else usual(out)
        try:
            yield results
        finally:
            self.emit = usual


def canceled() -> InterruptedTask:
    return InterruptedTask(UNNUMBERED, "canceled", sqlstate="57014", aborts=Aborts.BATCH)
