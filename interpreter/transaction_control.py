"""BEGIN, COMMIT and ROLLBACK, in both families, on top of the engine's one transaction.

T-SQL's transactions nest by counting, and survive most errors. PostgreSQL's do not nest, and after
an error refuse everything until they are rolled back. The outermost BEGIN sets the family.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import NamedTuple

from dialogsql.engine.errors import UNNUMBERED, SqlError
from dialogsql.engine.notifications import NotifyChange
from dialogsql.engine.transactions import Transaction


class _Savepoint(NamedTuple):
    name: str
    position: int


class TransactionControl:
    def __init__(self, transaction: Transaction) -> None:
        self._transaction = transaction
        self._savepoints: list[_Savepoint] = []
        self._enclosing_statements = 0
        self.depth = 0  # @@TRANCOUNT
        self.name: str | None = None
        self.is_postgres = False
        self.is_read_only = False
        self.is_failed = False  # PostgreSQL's: only a rollback may run
        self.is_doomed = False  # T-SQL's: it may read, but neither write nor commit
        self.now: datetime | None = None  # what now() gives, once this transaction has asked
        # Derived from the above, because every statement asks.
        self.autocommits = True
        self.refuses_writes = False

    def begin(self, name: str | None = None, *, postgres: bool = False) -> None:
        if self.depth == 0:
            self.name = name
            self.is_postgres = postgres
        self.depth += 1
        self._derive()

    def commit(self, *, whole: bool = False) -> None:
        self._refuse_if_doomed()
        if self.depth > 1 and not whole:
            self.depth -= 1
            return
        self._reset()
        if self.autocommits:
            self._transaction.commit()

    def rollback(self) -> None:
        self._reset()
        self._transaction.rollback()

    def set_read_only(self, read_only: bool) -> None:
        self.is_read_only = read_only
        self._derive()

    def doom(self) -> None:
        self.is_doomed = self.depth > 0
        self._derive()

    def lose_deadlock(self) -> None:
        """The victim lets go of its locks at once, though its code has yet to say ROLLBACK."""
        self._savepoints.clear()
        self._transaction.rollback()

    def save(self, name: str) -> None:
        self._refuse_if_doomed()
        self._savepoints.append(_Savepoint(name, self._transaction.savepoint()))

    def has_savepoint(self, name: str) -> bool:
        return any(savepoint.name == name for savepoint in self._savepoints)

    def rollback_to(self, name: str, *, keep: bool) -> None:
        """PostgreSQL keeps the savepoint for another rollback; SQL Server uses it up."""
        if self.is_doomed:
            message = "the transaction is doomed, so it cannot be rolled back to a savepoint"
            raise SqlError(3931, message, sqlstate="25P02", hint="ROLLBACK all of it.")
        index = self._newest(name)
        self._transaction.rollback_to(self._savepoints[index].position)
        del self._savepoints[index + 1 if keep else index :]
        self.is_failed = False

    def release(self, name: str) -> None:
        del self._savepoints[self._newest(name) :]

    def check_writes(self, since: int) -> None:
        """Refuse the changes that a statement has just made, if this transaction may make none."""
        changes = self._transaction.changes[since:]
        if changes:
            self._refuse_if_doomed()
        if not all(isinstance(change, NotifyChange) for change in changes):
            message = "cannot change anything in a read-only transaction"
            raise SqlError(UNNUMBERED, message, sqlstate="25006")

    @contextmanager
    def enclosed(self) -> Iterator[None]:
        """Run statements as part of the current one, as a function does: none commits by itself."""
        self._enclosing_statements += 1
        try:
            self._derive()
            yield
        finally:
            self._enclosing_statements -= 1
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
        self.depth = 0
        self.name = self.now = None
        self._savepoints.clear()
        self.is_postgres = self.is_read_only = self.is_failed = self.is_doomed = False
        self._derive()

    def _derive(self) -> None:
        self.autocommits = self.depth == 0 and self._enclosing_statements == 0
        self.refuses_writes = self.is_doomed or self.is_read_only
