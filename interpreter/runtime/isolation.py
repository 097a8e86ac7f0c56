"""Which isolation level applies to a session's next read, and the snapshots that it has open.

T-SQL's SET TRANSACTION ISOLATION LEVEL lasts for the session, or to the end of its routine. A
PostgreSQL transaction has one level, which it may choose until its first query.
"""

from __future__ import annotations

from enum import Enum
from typing import TYPE_CHECKING, NamedTuple

from dialogsql.engine.errors import UNNUMBERED, SqlError
from dialogsql.engine.isolation import snapshots
from dialogsql.engine.isolation.serializable import Member, SerialOrder
from dialogsql.engine.transactions import Transaction
from dialogsql.grammar import nodes
from dialogsql.interpreter.values.dialect import Dialect

if TYPE_CHECKING:
    from dialogsql.engine.rows import StoredRow

# In PostgreSQL these take no snapshot, so a transaction can wait for a table before it has one.
_BEFORE_THE_SNAPSHOT = (
    nodes.SetOption,
    nodes.SetParameter,
    nodes.SetConstraints,
    nodes.Show,
    nodes.ResetSession,
    nodes.LockTable,
    nodes.Listen,
    nodes.Unlisten,
    nodes.Notify,
    nodes.StartTransaction,
    nodes.Savepoint,
    nodes.ReleaseSavepoint,
    nodes.RollbackToSavepoint,
    nodes.Commit,
    nodes.Rollback,
    nodes.Declare,
    nodes.Print,
)


class Level(Enum):
    """The values are those of sys.dm_exec_sessions."""

    READ_UNCOMMITTED = 1
    READ_COMMITTED = 2
    REPEATABLE_READ = 3
    SERIALIZABLE = 4
    SNAPSHOT = 5

    @property
    def words(self) -> str:
        return self.name.lower().replace("_", " ")


def level_named(words: str) -> Level:
    for level in Level:
        if level.words == words.lower():
            return level
    hint = "The levels are read uncommitted, read committed, repeatable read and serializable."
    raise SqlError(UNNUMBERED, f'"{words}" is not an isolation level', sqlstate="22023", hint=hint)


class Regime(NamedTuple):
    """A level, and whose meaning of it applies."""

    level: Level
    is_postgres: bool

    @property
    def has_snapshot(self) -> bool:
        if self.is_postgres:
            return self.level not in (Level.READ_UNCOMMITTED, Level.READ_COMMITTED)
        return self.level is Level.SNAPSHOT


class StatementSnapshot(NamedTuple):
    """At READ COMMITTED, a PostgreSQL statement that waits still sees the tables as they were."""

    snapshot: snapshots.Snapshot
    followed: dict[object, set[StoredRow]]  # by reader: the rows that it has locked and read anew


class Isolation:
    def __init__(self, transaction: Transaction, serial_order: SerialOrder) -> None:
        self._transaction = transaction
        self._serial_order = serial_order
        self.chosen: Level | None = None  # by T-SQL's SET
        self.default = Level.READ_COMMITTED  # default_transaction_isolation
        self._block: Level | None = None  # that of the open PostgreSQL transaction
        self._is_chosen_in_block = False  # by a T-SQL routine, which gets what it asked for
        self._in_tsql_transaction = False
        self.awaits_query = False
        self._is_too_late_for_snapshot = False
        self._statement_snapshots: dict[int, StatementSnapshot] = {}  # by depth of calls
        self._snapshot: snapshots.Snapshot | None = None
        self.member: Member | None = None
        self.has_read = False
        # Derived from the above, because every statement and every read asks.
        self.is_plain = True
        self.is_watching = False

    @property
    def is_in_block(self) -> bool:
        return self._block is not None

    def regime(self, dialect: Dialect) -> Regime:
        if self._block is not None and not self._is_chosen_in_block:
            return Regime(self._block, True)
        if self._in_tsql_transaction or self.chosen is not None:
            return Regime(self.chosen or self.default, False)
        is_postgres = dialect.error_fails_transaction or self.default is not Level.READ_COMMITTED
        return Regime(self.default, is_postgres)

    def begin(self, *, is_postgres: bool) -> None:
        self._in_tsql_transaction = not is_postgres
        self._transaction.queues_as_postgres = is_postgres
        self.has_read = False
        if is_postgres:
            self._block = self.chosen or self.default
            self.awaits_query = True
            self._derive()

    def end(self) -> None:
        self._in_tsql_transaction = self._is_too_late_for_snapshot = False
        if self._block is not None:
            self._block = None
            self._transaction.queues_as_postgres = False
            self.awaits_query = self._is_chosen_in_block = False
            self._derive()

    def choose(self, level: Level | None) -> None:
        """T-SQL's SET TRANSACTION ISOLATION LEVEL."""
        has_begun = self._in_tsql_transaction and (self.has_read or bool(self._transaction.locks))
        self._is_too_late_for_snapshot = has_begun and self._snapshot is None
        self.chosen = level
        self._is_chosen_in_block = self._block is not None
        self._derive()

    def choose_for_block(self, level: Level) -> None:
        """Outside a transaction there is nothing for it to last through."""
        if self._block is None:
            return
        if level is not self._block and not self.awaits_query:
            message = "SET TRANSACTION ISOLATION LEVEL must be called before any query"
            raise SqlError(UNNUMBERED, message, sqlstate="25001")
        self._block = level
        self._derive()

    def set_default(self, level: Level) -> None:
        self.default = level
        self._derive()

    def saved(self) -> tuple[Level | None, bool]:
        """What a routine's end brings back, by `restore`."""
        return self.chosen, self._is_chosen_in_block

    def restore(self, saved: tuple[Level | None, bool]) -> None:
        if saved != (self.chosen, self._is_chosen_in_block):
            self.chosen, self._is_chosen_in_block = saved
            self._derive()

    def before_statement(self, node: nodes.Node, depth: int) -> None:
        """Call this only while `is_watching`."""
        for ended in [each for each in self._statement_snapshots if each >= depth]:
            self._statement_snapshots.pop(ended).snapshot.close()
        if self.awaits_query and not isinstance(node, _BEFORE_THE_SNAPSHOT):
            self.awaits_query = False
            if self._block is not None and (regime := Regime(self._block, True)).has_snapshot:
                self.snapshot(regime)
        self._derive()

    def snapshot(self, regime: Regime) -> snapshots.Snapshot:
        """The transaction's, which is taken when it is first needed."""
        if self._snapshot is None:
            if self._is_too_late_for_snapshot:
                message = "this transaction read or wrote before it asked for SNAPSHOT"
                hint = "SET TRANSACTION ISOLATION LEVEL SNAPSHOT before BEGIN TRANSACTION."
                raise SqlError(3951, message, sqlstate="25001", hint=hint)
            self._snapshot = snapshots.Snapshot(self._transaction)
            self._transaction.after_end.append(self._close_snapshots)
            if regime.level is Level.SERIALIZABLE:
                self.member = Member(self._serial_order, self._transaction)
        return self._snapshot

    def statement_snapshot(self, depth: int) -> StatementSnapshot | None:
        return self._statement_snapshots.get(depth)

    def keep_statement_snapshot(self, depth: int) -> None:
        if depth not in self._statement_snapshots:
            self._statement_snapshots[depth] = StatementSnapshot(
                snapshots.Snapshot(self._transaction), {}
            )
            self._transaction.after_end.append(self._close_snapshots)
            self._derive()

    def _close_snapshots(self) -> None:
        if self._snapshot is not None:
            self._snapshot.close()
        self._snapshot = self.member = None
        while self._statement_snapshots:
            self._statement_snapshots.popitem()[1].snapshot.close()
        self._derive()

    def _derive(self) -> None:
        levels = {self._block, self.chosen, self.default} - {None, Level.READ_COMMITTED}
        self.is_plain = not levels and not self._statement_snapshots
        self.is_watching = self.awaits_query or bool(self._statement_snapshots)
