"""The one door into the interpreter. Every front end runs SQL through a `Connection`.

    connection = Server(Config(), log).connect("main", sink)
    connection.engine.driver.finish(connection.start(Source("SELECT 1")))

All that the session says goes to `sink`, as the values of `runtime.output`. A method that can wait
for a lock must be called in the connection's own task: see `start_task`.
"""

from collections.abc import Callable, Mapping, Sequence
from enum import Enum, auto
from functools import partial
from typing import NamedTuple, Protocol

from dialogsql.engine.clients import Client
from dialogsql.engine.databases import Database
from dialogsql.engine.errors import SqlError
from dialogsql.engine.notifications import Notification
from dialogsql.engine.scheduler import Task, Wait
from dialogsql.engine.schema_objects import SchemaObject
from dialogsql.grammar import nodes
from dialogsql.grammar.source import Source, TsqlSource
from dialogsql.interpreter.batches import Batch, Text
from dialogsql.interpreter.compiler import describing
from dialogsql.interpreter.runtime.frames import Frame
from dialogsql.interpreter.runtime.output import Failed
from dialogsql.interpreter.runtime.parsing import Prepared, Style, parse_repeated, parse_text
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.runtime.session import Session, canceled
from dialogsql.interpreter.runtime.session_state import Login as Login
from dialogsql.interpreter.values.dialect import DIALECTS
from dialogsql.interpreter.values.types import TEXT, Column, SqlType, Value

Parameter = tuple[SqlType, Value]
Statements = Sequence[nodes.Statement]

DIALECT_NAMES = tuple(DIALECTS)

# Up to the next sync these share a transaction, as in PostgreSQL. Any other statement commits it
# first, since T-SQL counts on autocommit: a WAITFOR would never see the reply to an unsent SEND.
_SHARE_A_PIPELINE = (
    nodes.Query,
    nodes.Insert,
    nodes.Update,
    nodes.Delete,
    nodes.Merge,
    nodes.Listen,
    nodes.Unlisten,
    nodes.Notify,
    nodes.Send,
    nodes.StartTransaction,
)


class ImplicitTransactions(Enum):
    """Which transaction is begun for a top-level statement that finds none open."""

    OFF = auto()  # none: the statement commits by itself
    TSQL = auto()  # as by BEGIN TRANSACTION
    POSTGRES = auto()  # as by BEGIN;
    PIPELINE = auto()  # one that @@TRANCOUNT does not show, and that `sync` commits
    MESSAGE = auto()  # the same, for one of several statements that were sent together


_JOIN_A_PIPELINE = (ImplicitTransactions.PIPELINE, ImplicitTransactions.MESSAGE)


class Variable(NamedTuple):
    type: SqlType | None  # None for a table or a cursor
    value: Value = None
    columns: Sequence[str] | None = None  # a table's


class Call(Protocol):
    """A batch, a routine or an EXEC (text), with the present values of its variables."""

    @property
    def routine(self) -> SchemaObject | None: ...

    @property
    def values(self) -> Mapping[str, Value]: ...


class Connection:
    """`Server.connect` makes one."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._control = session.control
        self._is_in_pipeline = False
        self.engine = session.engine
        self.client = session.client
        self.name = session.name
        self.transaction = session.transaction
        self.implicit_transactions = ImplicitTransactions.OFF
        self.end_batch()

    # Running text.

    def parse(self, source: Source) -> Statements:
        return parse_text(
            source, None, self._session.dialect, self._session.options.quoted_identifier
        )

    def prepare(self, source: Source, style: Style = None) -> Prepared:
        """As `parse`, for a program's text, which may hold parameters and may well come again."""
        return parse_repeated(
            source, style, self._session.dialect, self._session.options.quoted_identifier
        )

    def infer_types(
        self, statements: Statements, declared: Sequence[SqlType | None]
    ) -> list[SqlType | None]:
        """The type that each parameter is declared with, or else the first that it meets."""
        return describing.parameter_types(statements, declared, self._scope)

    def describe(self, statements: Statements, types: Sequence[SqlType]) -> Sequence[Column] | None:
        """The columns of the first result, given the parameters' types. Nothing is run."""
        return describing.result_columns(statements, types, self._scope, self._frame)

    def type_numbered(self, oid: int) -> SqlType | None:
        """In the `postgres` dialect, the type that a client means by an OID."""
        assert self._scope.rules.types is not None
        return self._scope.rules.types.numbered(oid)

    def value_from_text(self, text: str, target: SqlType) -> Value:
        """In the `postgres` dialect, what a quoted literal of this type would be."""
        assert self._scope.rules.types is not None
        read = self._scope.rules.types.assigner(TEXT, target)
        return text if read is None else read(text)

    def start(
        self,
        text: Text,
        parameters: Sequence[Parameter] = (),
        *,
        stop_on_error: bool = False,
        is_whole: bool = True,
    ) -> Task:
        """Queue the text to run. Nothing happens until someone drives the scheduler."""
        return self._spawn(partial(self._batch(parameters, stop_on_error).run, text, is_whole))

    def run(
        self, text: Text, parameters: Sequence[Parameter] = (), *, stop_on_error: bool = False
    ) -> None:
        """As `start`, for a caller that is the connection's task. It returns when the text ends."""
        if self.implicit_transactions in _JOIN_A_PIPELINE:
            self._join_pipeline(text)
        self._batch(parameters, stop_on_error).run(text)

    def reset(self, *, keeps_transaction: bool = False) -> None:
        """Leave nothing of the last user, as a pool asks before it lends the connection again."""
        sink = self._session.redirect(lambda output: None)
        try:
            if not keeps_transaction:
                self.rollback()
            self._session.reset()
        finally:
            self._session.redirect(sink)
        self.end_batch()

    def start_task(self, work: Callable[[], None]) -> Task:
        """Queue Python code that may wait as a statement does. Its error goes to the sink."""

        def report_error() -> None:
            try:
                work()
            except SqlError as error:
                self._session.emit(Failed(error))

        return self._spawn(report_error)

    def end_batch(self, *, keeps_identity: bool = False) -> None:
        """GO: forget the variables. Text that is still running keeps the ones it has."""
        identity = self.scope_identity if keeps_identity else None
        self._scope = Scope(self._session)
        self._frame = Frame(self._session)
        self._frame.last_identity = identity

    def set_dialect(self, name: str) -> None:
        """`name` is one of `DIALECT_NAMES`. This ends the batch."""
        self._session.set_dialect(DIALECTS[name])
        self.end_batch()

    def cancel(self, *, at_once: bool = False) -> None:
        """Stop the running text where it next pauses, which a signal handler may ask for."""
        if at_once and self.task is not None:
            self.engine.scheduler.stop(self.task, canceled())
        else:
            self._session.cancel()

    def take_notifications(self) -> list[Notification]:
        """What has arrived since the last call. A session in a transaction hears nothing."""
        return self.engine.notifications.take(self.client) if self._control.autocommits else []

    def apply_login_settings(self, settings: Mapping[str, str]) -> list[SqlError]:
        """Set the PostgreSQL settings that RESET goes back to, and return the refusals."""
        refusals = []
        for name, value in settings.items():
            try:
                self._session.settings.change(name, value)
            except SqlError as error:
                refusals.append(error)
        self._session.settings.at_login = dict(self._session.settings.changed)
        return refusals

    def note_login(self, login: Login) -> None:
        self._session.owned.login = login

    def close(self) -> None:
        """Stop what is running, roll back and stop listening."""
        self._session.server.disconnect(self._session)

    def _spawn(self, work: Callable[[], None]) -> Task:
        assert not self.is_busy, "a connection runs one thing at a time"
        self._session.running.task = self.engine.scheduler.spawn(self.client, work)
        return self._session.running.task

    def _batch(self, parameters: Sequence[Parameter], stop_on_error: bool) -> Batch:
        for index, parameter in enumerate(parameters):
            self._bind(f"${index}", *parameter)
        return Batch(self._scope, self._frame, stop_on_error, self._begin_implicitly)

    def _bind(self, variable: str, kind: SqlType, value: Value) -> None:
        self._scope.variables[variable] = kind
        self._frame.values[variable] = value

    # Transactions that the client controls without SQL.

    def begin(self, kind: ImplicitTransactions) -> None:
        is_postgres = kind is ImplicitTransactions.POSTGRES
        self._control.begin(dialect=self._session.dialect.for_syntax(is_postgres=is_postgres))

    def commit(self) -> None:
        """End the transaction, however deeply it is nested. A failed one is rolled back."""
        if self._control.is_failed:
            self._control.rollback()
        else:
            self._control.commit(whole=True)

    def rollback(self) -> None:
        self._control.rollback()

    def sync(self) -> None:
        """Commit the pipeline's transaction."""
        if self._leave_pipeline():
            self._control.now = None
            self.transaction.commit()

    def fail_request(self) -> None:
        """Have an error outside any statement act on the transaction as one inside does."""
        if self._leave_pipeline():
            self._control.rollback()
        self._control.fail()

    def _begin_implicitly(self, statement: nodes.Statement) -> None:
        kind = self.implicit_transactions
        begins = kind is ImplicitTransactions.TSQL or kind is ImplicitTransactions.POSTGRES
        if begins and not self._control.depth and _needs_transaction(statement, kind):
            self.begin(kind)

    def _join_pipeline(self, text: Text) -> None:
        only = None if isinstance(text, Source) or len(text) != 1 else text[0]
        if only is None or not self._shares_pipeline(only):
            if (
                self._scope.is_postgres
                and isinstance(only, nodes.Rollback)
                and self._leave_pipeline()
            ):
                self._control.rollback()
            self.sync()
        elif self._control.autocommits:
            self._is_in_pipeline = True
            self._control.enclose(1)

    def _shares_pipeline(self, statement: nodes.Statement) -> bool:
        if not self._scope.is_postgres or isinstance(statement.span.source, TsqlSource):
            return isinstance(statement, _SHARE_A_PIPELINE)
        if isinstance(statement, nodes.Commit | nodes.Rollback | nodes.PrepareTransaction):
            return False
        is_first = (
            not self._is_in_pipeline and self.implicit_transactions is ImplicitTransactions.PIPELINE
        )
        return not (is_first and _wants_no_transaction(statement))

    def _leave_pipeline(self) -> bool:
        """True if that ends a transaction, which it does not if a BEGIN has taken it over."""
        if not self._is_in_pipeline:
            return False
        self._is_in_pipeline = False
        self._control.enclose(-1)
        return self._control.autocommits

    # Questions. None of them takes a lock or changes anything.

    @property
    def is_open(self) -> bool:
        return self._session.running.is_open

    @property
    def killed_by(self) -> Client | None:
        return self._session.running.killed_by

    @property
    def is_busy(self) -> bool:
        return self._session.is_busy

    @property
    def task(self) -> Task | None:
        """What is running, or what ran last."""
        return self._session.running.task

    @property
    def wait(self) -> Wait | None:
        return None if self.task is None else self.task.wait

    @property
    def statement(self) -> nodes.Node | None:
        """The innermost statement that is running, or the last that ran."""
        return self._session.running.statement

    @property
    def database(self) -> Database:
        return self._session.database

    @property
    def dialect(self) -> str:
        return self._session.dialect.name

    @property
    def transaction_depth(self) -> int:
        return self._control.depth

    @property
    def autocommits(self) -> bool:
        """Whether no transaction is open, not even a pipeline's."""
        return self._control.autocommits

    @property
    def is_doomed(self) -> bool:
        return self._control.is_doomed

    @property
    def is_failed(self) -> bool:
        """Whether a PostgreSQL transaction refuses all but a rollback."""
        return self._control.is_failed

    @property
    def cannot_commit(self) -> bool:
        return self._control.is_failed or self._control.is_doomed

    @property
    def counts_rows(self) -> bool:
        """False under SET NOCOUNT ON."""
        return not self._session.options.no_count

    @property
    def is_in_a_call(self) -> bool:
        return bool(self._session.calls)

    @property
    def holds_locks(self) -> bool:
        return bool(self.transaction.locks or self._session.owned.lasting_locks.locks)

    @property
    def scope_identity(self) -> Value:
        return self._frame.last_identity

    def setting(self, name: str) -> str:
        return self._session.settings.read(name)

    def calls(self) -> list[Call]:
        """The batch, and then each call that is running inside it."""
        return [self._frame, *self._session.calls]

    def variables(self) -> dict[str, Variable]:
        """The batch's variables, by lower-case name."""
        scope, values = self._scope, self._frame.values
        found = {name: Variable(kind, values.get(name)) for name, kind in scope.variables.items()}
        for name, table in scope.table_variables.items():
            found[name] = Variable(None, columns=[column.name for column in table.columns])
        return found | dict.fromkeys(sorted(scope.cursor_variables), Variable(None))

    def cursor_names(self) -> list[str]:
        return [*self._session.owned.cursors, *self._frame.cursors]

    def objects(self) -> list[SchemaObject]:
        """All in the current database by schema and name, built-in and temporary ones too."""
        database = self.database
        namespaces = (
            database.objects,
            database.types,
            database.broker.schema_collections,
            self._session.owned.temporary_objects,
        )
        found = [each for namespace in namespaces for each in namespace.all(self.transaction)]
        return sorted(found, key=lambda each: each.key.lower())

    def schema_version(self) -> object:
        """A value that changes whenever `describe` might give another answer."""
        types = {key: kind for key, kind in self._scope.variables.items() if key[0] == "@"}
        return self._session.catalog_number, self.database, types


def _wants_no_transaction(statement: nodes.Statement) -> bool:
    """Of PostgreSQL's statements, those that refuse to run in one, or that may commit."""
    match statement:
        case nodes.CreateDatabase() | nodes.Drop() | nodes.ResetSession() | nodes.CallProcedure():
            return True
        case nodes.Do():
            return any(word in statement.body.text.upper() for word in ("COMMIT", "ROLLBACK"))
    return getattr(statement, "concurrently", False)


def _needs_transaction(statement: nodes.Statement, kind: ImplicitTransactions) -> bool:
    match statement:
        case nodes.BeginTransaction() | nodes.StartTransaction():
            return False
        case nodes.Commit() | nodes.Rollback():
            return False
        case (
            nodes.RollbackToSavepoint()
            | nodes.ResetSession(verb="DISCARD")
            | nodes.CreateDatabase()
            | nodes.AlterDatabase()
            | nodes.Drop(kind="DATABASE")
        ):
            return kind is ImplicitTransactions.TSQL  # psql begins none for these
    return not getattr(statement, "concurrently", False)
