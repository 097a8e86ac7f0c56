"""BEGIN, COMMIT and ROLLBACK, in both families, on top of the engine's one transaction.

T-SQL's transactions nest by counting, and survive most errors. PostgreSQL's do not nest, and after
an error refuse everything until they are rolled back. The outermost BEGIN sets the family.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any, Literal, NamedTuple
from weakref import WeakSet

from dialogsql.engine.errors import UNNUMBERED, SqlError
from dialogsql.engine.notifications import NotifyChange
from dialogsql.engine.transactions import OnCommit, Transaction
from dialogsql.interpreter.runtime.events import Demarcated
from dialogsql.interpreter.runtime.isolation import Isolation
from dialogsql.interpreter.runtime.output import Sink, TransactionChanged
from dialogsql.interpreter.values.dialect import TSQL, Dialect


class _Savepoint(NamedTuple):
    name: str
    position: int
    number: int  # among all that the transaction has made
    is_read_only: bool


class SessionChange(OnCommit):
    """A change to the session alone, which even a read-only transaction may make."""


class TransactionControl:
    def __init__(
        self, transaction: Transaction, isolation: Isolation, observer: Sink | None = None
    ) -> None:
        self._observer = observer
        self._transaction = transaction
        self._isolation = isolation
        self._savepoints: list[_Savepoint] = []
        self._enclosing_statements = 0
        self._is_enclosing = False  # the open transaction was begun inside a statement
        self.depth = 0  # @@TRANCOUNT
        self.name: str | None = None
        self.dialect = TSQL  # whose rules the open transaction follows
        self.is_read_only = False
        self.is_failed = False  # PostgreSQL's: only a rollback may run
        self.has_met_error = False
        self.is_doomed = False  # T-SQL's: it may read, but neither write nor commit
        self.now: datetime | None = None  # what now() gives, once this transaction has asked
        self.cursors_to_close: WeakSet[Any] = WeakSet()  # by SET CURSOR_CLOSE_ON_COMMIT
        # Derived from the above, because every statement asks.
        self.autocommits = True
        self.refuses_writes = False

    def begin(self, name: str | None = None, dialect: Dialect = TSQL) -> None:
        if self.depth == 0:
            self.name = name
            self._is_enclosing = self._enclosing_statements > 0
            self.dialect = dialect
            self._isolation.begin(is_postgres=dialect.error_fails_transaction)
            self._announce("BEGIN")
        self.depth += 1
        self._derive()

    def commit(self, *, whole: bool = False) -> None:
        self._refuse_if_doomed()
        if self.depth > 1 and not whole:
            self.depth -= 1
            return
        was_open = self.depth > 0
        self._reset()
        try:
            if self.autocommits:
                self._transaction.commit()
        except SqlError:
            self._announce("ROLLBACK", was_open)
            raise
        self._announce("COMMIT", was_open)

    def rollback(self) -> None:
        self._announce("ROLLBACK", self.depth > 0)
        self._reset()
        self._transaction.rollback()

    def is_only_inside(self, statements: int) -> bool:
        """Whether there is no transaction but that of so many statements, one inside another."""
        return self.depth == 0 and self._enclosing_statements == statements

    def set_read_only(self, read_only: bool) -> None:
        is_late = self._savepoints or not self._isolation.awaits_query
        if self.is_read_only and not read_only and is_late and self.dialect.name == "postgres":
            message = "transaction read-write mode must be set before any query"
            raise SqlError(UNNUMBERED, message, sqlstate="25001")
        self.is_read_only = read_only
        self._derive()

    def fail(self) -> None:
        """An error has reached the client. PostgreSQL undoes the work and frees the locks now."""
        self.is_failed = self.dialect.error_fails_transaction
        if self.is_failed and self._savepoints:
            self._go_back_to(self._savepoints[-1])
        elif self.is_failed:
            self._transaction.rollback()

    def doom(self) -> None:
        self.is_doomed = self.depth > 0
        self._derive()

    def lose_deadlock(self) -> None:
        """The victim lets go of its locks at once, though its code has yet to say ROLLBACK."""
        self._savepoints.clear()
        self._transaction.rollback()

    def save(self, name: str) -> None:
        self._refuse_if_doomed()
        transaction = self._transaction
        transaction.savepoints_made += 1
        self._savepoints.append(
            _Savepoint(
                name, transaction.savepoint(), transaction.savepoints_made, self.is_read_only
            )
        )

    def has_savepoint(self, name: str) -> bool:
        return any(savepoint.name == name for savepoint in self._savepoints)

    def rollback_to(self, name: str, *, keep: bool) -> None:
        """PostgreSQL keeps the savepoint for another rollback; SQL Server uses it up."""
        if self.is_doomed:
            message = "the transaction is doomed, so it cannot be rolled back to a savepoint"
            raise SqlError(3931, message, sqlstate="25P02", hint="ROLLBACK all of it.")
        index = self._newest(name)
        self._go_back_to(self._savepoints[index])
        del self._savepoints[index + 1 if keep else index :]
        self.is_failed = self.has_met_error = False

    def release(self, name: str) -> None:
        del self._savepoints[self._newest(name) :]

    def check_writes(self, since: int) -> None:
        """Refuse the changes that a statement has just made, if this transaction may make none."""
        changes = self._transaction.changes[since:]
        if changes:
            self._refuse_if_doomed()
        if not all(isinstance(change, NotifyChange | SessionChange) for change in changes):
            message = "cannot change anything in a read-only transaction"
            raise SqlError(UNNUMBERED, message, sqlstate="25006")

    @contextmanager
    def enclosed(self) -> Iterator[None]:
        """Run statements as part of the current one, as a function does: none commits by itself."""
        try:
            self.enclose(1)
            yield
        finally:
            self.enclose(-1)

    def enclose(self, change: int) -> None:
        """Enter `enclosed` with 1, and leave it with -1."""
        self._enclosing_statements += change
        self._derive()

    @contextmanager
    def nested(self) -> Iterator[None]:
        """As `enclosed`, and @@TRANCOUNT is one higher, as in a trigger or INSERT ... EXEC."""
        with self.enclosed():
            self.begin()
            try:
                yield
            finally:
                if self.depth > 1:
                    self.depth -= 1
                else:
                    self._reset()

    def _announce(
        self, change: Literal["BEGIN", "COMMIT", "ROLLBACK"], happened: bool = True
    ) -> None:
        # The transaction that a trigger or a function runs in is none of the client's business.
        if not happened or self._is_enclosing:
            return
        if self._observer:
            self._observer(TransactionChanged(change))
        if Demarcated in self._transaction.events.wanted:
            self._transaction.events.emit(Demarcated(self._transaction.client, change))

    def _go_back_to(self, savepoint: _Savepoint) -> None:
        self._transaction.rollback_to(savepoint.position)
        self._transaction.release_since(savepoint.number)
        self.is_read_only = savepoint.is_read_only
        self._derive()

    def _newest(self, name: str) -> int:
        for index in reversed(range(len(self._savepoints))):
            if self._savepoints[index].name == name:
                return index
        raise SqlError(6401, f'savepoint "{name}" does not exist', sqlstate="3B001")

    def _refuse_if_doomed(self) -> None:
        if self.is_doomed:
            raise SqlError(
                3930,
                "the transaction is doomed by an earlier error: it can neither write nor commit",
                sqlstate="25P02",
                hint="ROLLBACK first. XACT_STATE() is -1 in such a transaction.",
            )

    def _reset(self) -> None:
        if self.cursors_to_close and self.depth and not self._is_enclosing:
            for cursor in list(self.cursors_to_close):
                cursor.close()
        self.depth = 0
        self.name = self.now = None
        self._savepoints.clear()
        self._isolation.end()
        self.dialect = TSQL
        self.is_read_only = self.is_failed = self.is_doomed = self.has_met_error = False
        self._derive()

    def _derive(self) -> None:
        self.autocommits = self.depth == 0 and self._enclosing_statements == 0
        self.refuses_writes = self.is_doomed or self.is_read_only
