"""What one mention of a table reads and locks, given its hints and the isolation level.

A statement reads first, and then locks the rows that it has chosen. If that takes a wait, T-SQL
looks for its rows afresh. PostgreSQL goes on seeing the tables as they were, and looks again only
at the rows that it had chosen. With a snapshot for the whole transaction, a chosen row that has
changed since is an error in both.
"""

from collections.abc import Callable, Iterable, Iterator

from dialogsql.engine.errors import Aborts, SqlError
from dialogsql.engine.isolation.locking import LockingRead
from dialogsql.engine.isolation.snapshots import Snapshot, update_conflict
from dialogsql.engine.key_spans import KeySpan
from dialogsql.engine.listings import UNCOMMITTED_VERSION
from dialogsql.engine.lock_modes import Mode
from dialogsql.engine.predicates import Direction, Predicate
from dialogsql.engine.rows import Found, RowsRead, StoredRow
from dialogsql.engine.schema_objects import bracketed
from dialogsql.engine.transactions import Transaction
from dialogsql.interpreter.catalog.tables import Table
from dialogsql.interpreter.compiler.relations import SortColumn
from dialogsql.interpreter.compiler.stored.table_hints import NO_HINTS, TableHints
from dialogsql.interpreter.runtime.isolation import Level, Regime
from dialogsql.interpreter.runtime.scopes import Scope
from dialogsql.interpreter.values.types import Row

ReadSpan = Callable[[KeySpan], Iterator[Found]]
# The rows that matter to a query; or, given True, all that its index seek passes.
Narrowing = Callable[[bool], Predicate]

HasChanged = Callable[[Transaction, Row], bool]

_KEEP_LOCKS = (Level.REPEATABLE_READ, Level.SERIALIZABLE)


class IsolatedReader:
    def __init__(self, table: Table, scope: Scope) -> None:
        self._table = table
        self._store = table.storage.store
        self._session = scope.session
        self._dialect = scope.dialect
        self._transaction = scope.transaction
        self._locks = scope.transaction.lock_manager
        self._events = scope.transaction.events
        self._isolation = scope.session.isolation
        self._options = table.database.options.get(scope.transaction)
        self.hints: TableHints = NO_HINTS
        self.is_target = False  # the statement will change the rows that it chooses
        self.deletes = False

    @property
    def row_mode(self) -> Mode | None:
        mode = self.hints.row_mode
        return max(mode or Mode.EXCLUSIVE, Mode.EXCLUSIVE) if self.is_target else mode

    @property
    def skips_all_held(self) -> bool:
        """Whether every row that has a holder is skipped, which the engine can do faster."""
        return self.hints.skips_locked and (self.row_mode or 0) >= Mode.UPDATE

    def is_plain(self) -> bool:
        """Whether a read only takes the committed rows. Every read asks this first."""
        self._isolation.has_read = True
        return (
            self._isolation.is_plain
            and self.hints is NO_HINTS
            and self._options.reads_committed_snapshot
            and self._store.definition.holder is None
            and not self._locks.waiting  # DDL may be in line for the table
            and not (self._isolation.is_in_block and self._lacks_table_lock())
            and RowsRead not in self._events.wanted
        )

    def way_to_read(
        self,
        narrowing: Narrowing,
        *,
        is_seek: bool = False,
        is_sorted: bool = False,
        needs_order: bool = False,
        may_stop: bool = False,
    ) -> ReadSpan | None:
        """How to read the table this time. None if a plain read will do after all."""
        regime = self._regime()
        self._lock_table(regime)
        snapshot = self._snapshot(regime)
        locking = None if snapshot is not None else self._locking(regime, is_seek)
        is_dirty = regime == (Level.READ_UNCOMMITTED, False) and self.row_mode is None
        if (member := self._isolation.member) is not None:
            member.read(self._store, narrowing(False), may_stop=may_stop)
        if RowsRead in self._events.wanted:
            # A range lock reaches out to the neighbouring rows, wherever they are.
            predicate = () if locking and locking.locks_ranges else narrowing(locking is not None)
            event = RowsRead(
                self._store,
                predicate,
                sees_new_keys=locking is not None,
                sees_uncommitted=is_dirty or (locking is not None and is_sorted),
                sees_locks=self.hints.skips_locked,
                needs_order=needs_order or locking is not None or self.row_mode is not None,
            )
            self._events.emit(event)
        if locking is not None:
            return locking.rows if self._may_meet_locks(locking) else None
        if snapshot is not None and not snapshot.is_current(self._store):
            followed = self._followed()
            return lambda span: snapshot.rows(self._store, span, followed)
        if is_dirty and self._store.written:
            return lambda span: span.read(self._store, self._transaction, UNCOMMITTED_VERSION)
        return None

    def passing(
        self, found: Iterable[Found], narrowing: Narrowing, first: SortColumn
    ) -> Iterable[Found]:
        """The rows of a read that `may_stop`, which are sorted by `first` before all else."""
        if (member := self._isolation.member) is None:
            return found
        direction = Direction(first.position, first.descending)
        return member.passing(found, self._store, narrowing(False), direction)

    def before_writing(self) -> None:
        if self.hints.table_mode is not None:
            self._claim(Mode.EXCLUSIVE)
        elif self.hints.never_waits:
            self._claim(Mode.INTENT_EXCLUSIVE)
        if not self._isolation.is_plain:
            self._snapshot(self._regime())

    def read_conflicting(self, row: StoredRow) -> None:
        """ON CONFLICT has found this row, which a snapshot may not show."""
        if not self._isolation.is_plain and row not in self._store.written.get(
            self._transaction, ()
        ):
            self._refuse_if_changed(row, Mode.EXCLUSIVE)

    def skips(self, row: StoredRow) -> bool:
        """READPAST and SKIP LOCKED."""
        mode = self.row_mode or Mode.SHARED
        if not self._locks.would_wait(self._transaction, row, mode, skips_line=True):
            return False
        # PostgreSQL asks for the version in its snapshot, and that is out of date, not locked.
        return not (self.hints.is_postgres and self._is_out_of_date(row, mode))

    def claim(self) -> None:
        """Comes before a query locks its rows."""
        is_shared = self.hints.is_postgres or self.row_mode is Mode.SHARED
        self._claim(Mode.INTENT_SHARED if is_shared else Mode.INTENT_EXCLUSIVE)

    def lock(self, chosen: Iterable[Row], has_changed: HasChanged) -> bool:
        """Lock rows that have handles. True means that the statement must choose again."""
        is_stale = False
        for read in self._locks.scheduler.paced(chosen):
            if self.hints.skips_locked and self.skips(read[-1]):
                return True
            if self._lock_row(read, has_changed):
                is_stale = True
                if not self.keeps_its_choice():
                    break
        return is_stale

    def keeps_its_choice(self) -> bool:
        return self._isolation.statement_snapshot(len(self._session.calls)) is not None

    def _lock_row(self, read: Row, has_changed: HasChanged) -> bool:
        row: StoredRow = read[-1]
        mode, transaction = self.row_mode or Mode.EXCLUSIVE, self._transaction
        is_alone = row.holder in (None, transaction) and row not in self._locks.grants
        if is_alone and self._isolation.is_plain:
            self._locks.acquire(transaction, row, None, mode)
            return has_changed(transaction, read)
        regime = self._regime()
        if self.deletes and regime.is_postgres:
            mode = Mode.KEY_UPDATE  # at once: a weaker lock first would hold up a KEY SHARE's owner
        if regime.has_snapshot:
            self._refuse_if_changed(row, mode)
            self._acquire(row, mode, regime)
            self._refuse_if_changed(row, mode)
            return False
        depth = len(self._session.calls)
        if regime.is_postgres and self._locks.would_wait(transaction, row, mode, skips_line=True):
            self._isolation.keep_statement_snapshot(depth)
        waited = self._acquire(row, mode, regime)
        if (kept := self._isolation.statement_snapshot(depth)) is None:
            return waited or has_changed(transaction, read)
        followed = kept.followed.setdefault(self, set())
        is_news = kept.snapshot.is_out_of_date(row, mode) and row not in followed
        if is_news:
            followed.add(row)
        return is_news

    def _acquire(self, row: StoredRow, mode: Mode, regime: Regime) -> bool:
        locks, transaction, deadline = self._locks, self._transaction, self._deadline()
        if regime.is_postgres:
            return locks.acquire(transaction, row, deadline, mode, skips_line=True)
        # SQL Server holds an update lock while it waits for the readers to leave.
        has_readers = mode is Mode.EXCLUSIVE and Mode.SHARED in locks.grants.get(row, ())
        waited = has_readers and locks.acquire(transaction, row, deadline, Mode.UPDATE)
        return locks.acquire(transaction, row, deadline, mode) or waited

    def _is_out_of_date(self, row: StoredRow, mode: Mode) -> bool:
        regime = self._regime()
        return regime.has_snapshot and self._isolation.snapshot(regime).is_out_of_date(row, mode)

    def _refuse_if_changed(self, row: StoredRow, mode: Mode) -> None:
        if self._is_out_of_date(row, mode):
            raise update_conflict(row, is_postgres=self._regime().is_postgres)

    def _regime(self) -> Regime:
        if self.hints.level is not None:
            return Regime(self.hints.level, False)
        return self._isolation.regime(self._dialect)

    def _deadline(self) -> int | None:
        return 0 if self.hints.never_waits else None

    def _snapshot(self, regime: Regime) -> Snapshot | None:
        if regime.has_snapshot:
            return snapshot_for(self._table, regime, self._session.isolation.snapshot)
        kept = self._isolation.statement_snapshot(len(self._session.calls))
        return kept.snapshot if kept is not None and regime.is_postgres else None

    def _followed(self) -> frozenset[StoredRow]:
        kept = self._isolation.statement_snapshot(len(self._session.calls))
        return frozenset(kept.followed.get(self, ()) if kept else ())

    def _locking(self, regime: Regime, is_seek: bool) -> LockingRead | None:
        level, hints = regime.level, self.hints
        if regime.is_postgres:
            return None
        if hints.skips_locked and not hints.is_postgres:
            self._check_readpast(level)
        intends_to_write = self.row_mode is not None and self.row_mode >= Mode.UPDATE
        if level not in _KEEP_LOCKS:
            if hints.skips_locked or (level is Level.READ_UNCOMMITTED and self.row_mode is None):
                return None
            # UPDLOCK on a key also waits for a row that is only being inserted there.
            seeks_to_lock = is_seek and hints.row_mode is not None and not hints.is_postgres
            waits = hints.waits_for_writers or not self._options.reads_committed_snapshot
            if not waits and not seeks_to_lock:
                return None
        return LockingRead(
            self._transaction,
            self._store,
            Mode.UPDATE if intends_to_write else Mode.SHARED,
            keeps_locks=level in _KEEP_LOCKS,
            locks_ranges=level is Level.SERIALIZABLE,
            skips_locked=hints.skips_locked,
            deadline=self._deadline(),
        )

    def _check_readpast(self, level: Level) -> None:
        is_dirty = level is Level.READ_UNCOMMITTED and self.row_mode is None
        if is_dirty or level is Level.SERIALIZABLE:
            message = "READPAST is only allowed at READ COMMITTED and REPEATABLE READ"
            raise SqlError(650, message, sqlstate="0A000", aborts=Aborts.BATCH)

    def _may_meet_locks(self, locking: LockingRead) -> bool:
        """A read that keeps no locks is a plain one, while nobody else has locked any row."""
        if locking.keeps_locks or RowsRead in self._events.wanted:
            return True
        return self._locks.would_wait(self._transaction, self._store.definition, Mode.EXCLUSIVE)

    def _lock_table(self, regime: Regime) -> None:
        keeps = regime.level in _KEEP_LOCKS and not regime.is_postgres
        mode = self.hints.table_mode
        if mode is not None and (self.is_target or mode is Mode.EXCLUSIVE):
            self._claim(Mode.EXCLUSIVE)
        elif keeps or self.hints.is_postgres:  # FOR UPDATE does so even if it finds no row
            self._claim(mode or Mode.INTENT_SHARED)
        elif mode is None and regime.is_postgres and self._isolation.is_in_block:
            if self._lacks_table_lock():
                self._claim(Mode.ACCESS_SHARE)
        else:
            waits = self.hints.waits_for_writers or not self._options.reads_committed_snapshot
            is_locking = waits and regime == (Level.READ_COMMITTED, False)
            mode = mode or (Mode.INTENT_SHARED if is_locking else Mode.ACCESS_SHARE)
            definition = self._store.definition
            if self._locks.wait_until_free(self._transaction, definition, mode, self._deadline()):
                self._store.check_is_current(self._transaction)

    def _lacks_table_lock(self) -> bool:
        """In a PostgreSQL transaction even a plain read keeps DDL away, as any other lock does."""
        return self._store.definition not in self._transaction.locks

    def _claim(self, mode: Mode) -> None:
        self._store.claim(self._transaction, mode, self._deadline())


def snapshot_for(table: Table, regime: Regime, take: Callable[[Regime], Snapshot]) -> Snapshot:
    """The transaction's snapshot, if that can be used on this table."""
    database = table.database
    if not regime.is_postgres and not database.options.committed.allows_snapshot:
        raise SqlError(
            3952,
            f'database "{database.name}" does not allow the isolation level SNAPSHOT',
            sqlstate="0A000",
            hint=f"ALTER DATABASE {bracketed(database.name)} SET ALLOW_SNAPSHOT_ISOLATION ON.",
            aborts=Aborts.BATCH,
        )
    snapshot = take(regime)
    if table.server_wide_id in snapshot.altered_tables:
        message = f'table "{table.name}" has been altered since this transaction took its snapshot'
        hint = "Run the transaction again."
        raise SqlError(3961, message, sqlstate="40001", hint=hint, aborts=Aborts.TRANSACTION)
    return snapshot
