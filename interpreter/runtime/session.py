"""A session: one connection's state between statements.

Its parts are fixed when it opens. Its database, dialect and options, and where its output goes,
change only through the methods here.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Final, NamedTuple, Protocol, TypeVar

from dialogsql.engine.databases import Database
from dialogsql.engine.errors import UNNUMBERED, Aborts, Place, SqlError, SqlWarning
from dialogsql.engine.instance import Engine
from dialogsql.engine.scheduler import InterruptedTask
from dialogsql.engine.transactions import Transaction
from dialogsql.interpreter.runtime.events import Reported
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.isolation import Isolation, Level
from dialogsql.interpreter.runtime.output import (
    DatabaseChanged,
    Failed,
    Output,
    ResultSet,
    Sink,
    Warned,
    place_of,
)
from dialogsql.interpreter.runtime.plan_cache import PlanCache
from dialogsql.interpreter.runtime.postgres_settings import Settings
from dialogsql.interpreter.runtime.server_state import ServerState
from dialogsql.interpreter.runtime.session_state import (
    Errors,
    LastStatement,
    Options,
    Owned,
    Running,
)
from dialogsql.interpreter.runtime.transaction_control import TransactionControl
from dialogsql.interpreter.values.compiled import Rules
from dialogsql.interpreter.values.dialect import AUTO, Dialect

if TYPE_CHECKING:
    from dialogsql.grammar import nodes


T = TypeVar("T")

_MOST_REMEMBERED = 2000


class Instance(Protocol):
    """What a session needs of the server that it is connected to."""

    engine: Engine
    rules: Rules
    sessions: dict[int, Session]
    messages: dict[int, str]
    state: ServerState

    def is_news(self, warning: SqlWarning) -> bool: ...

    def disconnect(self, session: Session) -> None: ...


class Caller(NamedTuple):
    """What comes back when a routine ends."""

    database: Database
    options: Options
    lock_timeout: int | None
    deadlock_priority: int
    isolation: tuple[Level | None, bool]
    statement: nodes.Node | None


class Session:
    def __init__(
        self,
        server: Instance,
        transaction: Transaction,
        database: Database,
        sink: Sink,
        dialect: Dialect = AUTO,
        *,
        reports_details: bool = False,
    ) -> None:
        self.server: Final = server
        self.engine: Final = server.engine
        self.transaction: Final = transaction
        self.client: Final = transaction.client
        self.reports_details: Final = reports_details  # see `output`
        self.opened: Final = self.engine.clock.now()

        self.isolation: Final = Isolation(transaction, self.engine.serial_order)
        self.control: Final = TransactionControl(
            transaction, self.isolation, self.emit if reports_details else None
        )
        self.owned: Final = Owned(self.client, self.engine)
        self.settings: Final = Settings(
            self.client, self.engine.config, self.isolation, self.control, self.owned
        )
        self.running: Final = Running()
        self.calls: Final[list[Frame]] = []  # routines and EXEC (text), outermost first
        self.errors: Final = Errors()
        self.last: Final = LastStatement()

        self._plans = PlanCache()
        self._database = database
        self._dialect = dialect
        self._options = Options()
        self._sink = sink

    @property
    def name(self) -> str:
        return self.client.name

    @property
    def database(self) -> Database:
        return self._database

    @property
    def dialect(self) -> Dialect:
        return self._dialect

    @property
    def options(self) -> Options:
        return self._options

    @property
    def is_open(self) -> bool:
        return self.running.is_open

    @property
    def is_busy(self) -> bool:
        return self.running.task is not None and not self.running.task.is_done

    @property
    def catalog_number(self) -> int:
        """Differs whenever a name may have come to mean something else to this session."""
        return self.engine.catalog_version.number + self.owned.catalog_version.number

    def remembered(self, key: Hashable, work_out: Callable[[], T]) -> T:
        """A result that holds for as long as names mean what they do now."""
        number, known = self.catalog_number, self.owned.remembered
        if key not in known or known[key][0] != number:
            if len(known) >= _MOST_REMEMBERED:
                known.clear()
            known[key] = number, work_out()
        result: T = known[key][1]
        return result

    @property
    def plans(self) -> dict[Hashable, Any]:
        """Where to keep what is compiled now, and find what may still be used."""
        context = (self.catalog_number, self._database, self._options)
        return self._plans.valid_for(context, self.settings.changed)

    def use(self, database: Database) -> None:
        if self.reports_details and not self.calls:
            self.emit(DatabaseChanged(self._database.name, database.name))
        self._database = database
        self.owned.catalog_version.advance()
        self.server.state.note_departure()

    def set_dialect(self, dialect: Dialect) -> None:
        self._dialect = dialect
        self.owned.catalog_version.advance()

    def set_options(self, **changes: Any) -> None:
        self._options = self._options._replace(**changes)

    def wrap_statements(self, wrapper: Callable[..., Any]) -> None:
        """From now on, a statement's action is `wrapper(node, scope, action)`.

        This serves rare features, so that sessions that do not use them pay nothing.
        """
        if wrapper not in self.owned.wrappers:
            self.owned.wrappers.append(wrapper)
            self.owned.catalog_version.advance()

    def reset(self) -> None:
        """Go back to the state just after the login, but for the transaction."""
        owned = self.owned
        self._options = Options()
        self.client.deadlock_priority = 0
        self.client.lock_timeout = owned.context_info = self.last.identity = None
        for kept in (owned.cursors, owned.context, owned.prepared, owned.documents):
            kept.clear()
        for table in owned.temporary_objects.all(self.transaction):
            owned.temporary_objects.put(self.transaction, table.key, None)
        if self.control.autocommits:
            self.transaction.commit()
            for tidy in owned.on_close:
                tidy()
        home = self.engine.databases.get(None, owned.login.database)
        if home is None:
            message = f'database "{owned.login.database}" does not exist any more'
            raise SqlError(4060, message, sqlstate="3D000", aborts=Aborts.CONNECTION)
        if home is not self._database:
            self.use(home)

    def enter(self, database: Database) -> Caller:
        """Go to a routine's database. Its USE and its SET options last until `leave`."""
        caller = Caller(
            self._database,
            self._options,
            self.client.lock_timeout,
            self.client.deadlock_priority,
            self.isolation.saved(),
            self.running.statement,
        )
        self._database = database
        return caller

    def leave(self, caller: Caller) -> None:
        self._database, self._options = caller.database, caller.options
        self.client.lock_timeout = caller.lock_timeout
        self.client.deadlock_priority = caller.deadlock_priority
        self.isolation.restore(caller.isolation)
        self.running.statement = caller.statement

    def cancel(self) -> None:
        """Stop the running text where it next pauses. A signal handler may call this."""
        task = self.running.task
        if task is not None and not task.is_done:
            self.engine.scheduler.interrupt(task, canceled())

    def emit(self, output: Output) -> None:
        self._sink(output)

    def redirect(self, sink: Sink) -> Sink:
        """Send the output elsewhere. Gives where it went before."""
        usual, self._sink = self._sink, sink
        return usual

    def report(self, error: SqlError) -> None:
        self.errors.reported = error
        self.control.has_met_error = self.control.depth > 0
        self.engine.events.emit(Reported(self.client, error))
        self.emit(Failed(error))

    def warn(self, warning: SqlWarning, place: Place | None = None) -> None:
        """With no `place`, it is about the running statement."""
        if self.server.is_news(warning):
            statement = self.running.statement
            if place is None and statement is not None:
                place = place_of(statement.span)
            self.emit(Warned(warning, place))

    @contextmanager
    def capturing_results(self) -> Iterator[list[ResultSet]]:
        """Collect result sets instead of showing them, as INSERT ... EXEC does."""
        results: list[ResultSet] = []
        usual: Sink = self.redirect(
            lambda out: results.append(out) if isinstance(out, ResultSet) else usual(out)
        )
        try:
            yield results
        finally:
            self.redirect(usual)


def canceled() -> InterruptedTask:
    return InterruptedTask(UNNUMBERED, "canceled", sqlstate="57014", aborts=Aborts.BATCH)
