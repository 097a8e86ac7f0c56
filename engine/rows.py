"""Rows under transaction control, with indexes.

A row is a cell: readers see its committed values, or their own pending ones, and never wait.
Invariants:

1. Only the holder of a row's lock changes it.
2. An index lists a row under every key that it may yet end up with: the committed one, and each
   one written since, to which a savepoint could bring it back. Nobody writes a unique key while
   another transaction's outcome decides whether that key is taken.
3. A store's indexes never change. DDL retires the store, once its writers have finished, and
   puts a new one in the catalog, so that a rollback simply brings the old one back.
4. A row that exists for nobody is in no dict.

Equal keys are found through `indexes`. Reads in order, and lazy reads, go through `listings`.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import count
from sys import getsizeof
from typing import NamedTuple

from dialogsql.engine.errors import RetiredError
from dialogsql.engine.footprints import Touched
from dialogsql.engine.indexes import HashIndex
from dialogsql.engine.indexes import Values as Values
from dialogsql.engine.listings import (
    ALL_KEYS,
    COMMITTED_VERSION,
    EVERYBODY,
    NO_VERSION,
    KeyRange,
    Listing,
    SortKey,
    Version,
    equal_to,
)
from dialogsql.engine.lock_modes import Mode
from dialogsql.engine.locks import Lockable
from dialogsql.engine.predicates import Predicate
from dialogsql.engine.transactions import Cell, Transaction

# A dict up to this many bytes is quicker to copy than to read lazily. Its length would not tell,
# since a dict that was once large is slow to walk through.
_SMALL_TABLE = 10_000
_SMALL_BUCKET = 2_500
# Copying a table is a hundred times quicker than ordering it, which one or two scans do not repay.
_COPIES_BEFORE_ORDERING = 8
_AFTER_COMMITTED_ROWS = 1 << 60


class DuplicateKeyError(Exception):
    def __init__(self, index_number: int, values: Values) -> None:
        self.index_number = index_number
        self.values = values


class StoredRow(Cell[Values]):
    __slots__ = ("number", "pending_place", "place", "store")

    outlasts_savepoints = False
    number: int  # its first place, which tells it from the table's other rows

    def __init__(self, store: RowStore, values: Values | None = None) -> None:
        self.holder = None
        self.committed = self.pending = values
        self.store = store
        self.place = self.pending_place = 0  # where each version comes in table order

    def describe(self) -> str:
        return f"a row of {self.store.description}"

    def sole_mode(self) -> Mode:
        """Deleting a row, or changing a key, excludes even those who only need the key to stay."""
        before, after = self.committed, self.pending
        unique = (index.key_or_unlisted for index in self.store.indexes if index.is_unique)
        keeps_keys = after is not None and all(key(before) == key(after) for key in unique)
        return Mode.EXCLUSIVE if keeps_keys else Mode.KEY_UPDATE

    def place_for(self, transaction: Transaction | None) -> int:
        return self.pending_place if self.holder is transaction else self.place

    def released(self) -> None:
        store = self.store
        if self.committed is None:
            store.rows.pop(self, None)
            store.listing.removed(self)
        elif store.listing.orders:
            store.listing.changed(self)

    def handed_over(self) -> None:
        self.store.listing.changed(self)


Found = tuple[StoredRow, Values]


class RowsRead(NamedTuple):
    """Reported for `footprints`, as is `RowWritten`."""

    store: RowStore
    predicate: Predicate
    sees_new_keys: bool = False  # that are not committed
    sees_uncommitted: bool = False
    sees_locks: bool = False
    needs_order: bool = True  # the result may depend on the table's own order


class RowWritten(NamedTuple):
    transaction: Transaction
    write: RowWrite


def _versions_of(row: StoredRow) -> list[Version[Found]]:
    holder = row.holder
    versions: list[Version[Found]] = []
    if row.committed is not None:
        audience = EVERYBODY if holder is None else (holder, False)
        versions.append((audience, row.place, (row, row.committed)))
    if holder is not None and row.pending is not None:
        versions.append(((holder, True), row.pending_place, (row, row.pending)))
    return versions


class Index(HashIndex[StoredRow]):
    """A key or an index of a table."""


# An index in which a write changes the row's key, with the old key and the new.
_Move = tuple[Index, Hashable, Hashable]


class RowWrite:
    __slots__ = ("after", "before", "is_key_update", "moves", "row")

    def __init__(
        self, row: StoredRow, after: Values | None, moves: list[_Move], is_key_update: bool
    ) -> None:
        self.row = row
        self.before = row.pending
        self.after = after
        self.moves = moves
        self.is_key_update = is_key_update  # its writer had the row in the mode of that name

    def apply(self) -> None:
        self.row.store.set_versions(self.row, self.after, self.row.pending)
        for index, old_key, _ in self.moves:
            index.remove(old_key, self.row)

    def discard(self) -> None:
        self.row.store.set_versions(self.row, self.row.committed, self.before)
        for index, _, new_key in self.moves:
            index.remove(new_key, self.row)


class Definition(Cell["RowStore"]):
    """Which store has a table's rows. Its lock is the lock on the whole table, in every version."""

    __slots__ = ("store",)

    outlasts_savepoints = False

    def __init__(self, store: RowStore) -> None:
        super().__init__(store)
        self.store = store  # the latest, even if the table has been dropped

    def describe(self) -> str:
        return self.store.description

    def changed(self) -> None:
        self.store = self.pending or self.store


class EndOfTable(Lockable):
    """Stands in for the row after the last, which a range lock must lock."""

    __slots__ = ("store",)

    def __init__(self, store: RowStore) -> None:
        self.holder = None
        self.store = store

    def describe(self) -> str:
        return f"the last range of keys of {self.store.description}"


class LockedRanges(Lockable):
    __slots__ = ()

    def covers(self, values: Values) -> bool:
        raise NotImplementedError


class RowStore:
    """The rows of one table, in the order they were inserted."""

    def __init__(
        self,
        description: str,
        indexes: Sequence[Index] = (),
        comparable: Callable[[Values], Values] | None = None,
    ) -> None:
        self.description = description
        self.indexes = indexes
        for number, index in enumerate(indexes):
            index.description = f"index {number} of {description}"
        # Gives the sort keys of a row's values. None if only one session can reach the store.
        self.comparable = comparable
        self.rows: dict[StoredRow, Values | None] = {}  # with their committed values
        # The pending values, by the transaction that wrote them.
        self.written: dict[Transaction | None, dict[StoredRow, Values | None]] = {}
        self.locked_ranges: dict[Transaction, LockedRanges] = {}
        self._places = count()
        self.listing = Listing(self.rows, _versions_of)
        self._committed_count = 0
        self._copies_left = _COPIES_BEFORE_ORDERING
        self.definition = Definition(self)
        self.end = EndOfTable(self)

    def load(self, rows: Iterable[Values]) -> None:
        """Fill a store that nobody else can reach yet. Raises `DuplicateKeyError`."""
        for values in rows:
            row = StoredRow(self, values)
            row.number = row.place = row.pending_place = next(self._places)
            self.rows[row] = values
            self._committed_count += 1
            if self.listing.orders:
                self.listing.changed(row)
            for number, index in enumerate(self.indexes):
                key = index.key_of(values)
                if index.is_unique and key in index.entries:
                    raise DuplicateKeyError(number, values)
                index.add(key, row)

    # Each read gives the rows that the transaction sees at the call, however late they are taken.
    # With `skip_locked` it leaves out those that another transaction has locked, as READPAST does.

    def scan(
        self, transaction: Transaction | None, *, skip_locked: bool = False
    ) -> Iterator[Found]:
        """All the rows, in table order."""
        if getsizeof(self.rows) > _SMALL_TABLE:
            if not self._copies_left:
                return self._read(transaction, None, ALL_KEYS, False, skip_locked)
            self._copies_left -= 1
        seen = self._seen_by(transaction)
        snapshot = zip(list(seen), list(seen.values()), strict=True)
        rows = ((row, values) for row, values in snapshot if values is not None)
        return self._unlocked(transaction, rows) if skip_locked else rows

    def seek(
        self,
        transaction: Transaction | None,
        index: Index,
        key: Hashable,
        *,
        skip_locked: bool = False,
    ) -> Iterator[Found]:
        """The rows that have this key, in table order."""
        if not index.is_unique and getsizeof(index.entries.get(key)) > _SMALL_BUCKET:
            within = equal_to(hash(key))
            rows = self._read(transaction, index.in_hash_order, within, False, skip_locked)
            return (each for each in rows if index.key_of(each[1]) == key)
        found = index.find(transaction, key)
        if len(found) > 1:
            found.sort(key=lambda each: each[0].place_for(transaction))
        return self._unlocked(transaction, found) if skip_locked else iter(found)

    def scan_range(
        self,
        transaction: Transaction | None,
        sort_key: SortKey[Found],
        within: KeyRange = ALL_KEYS,
        *,
        backward: bool = False,
        skip_locked: bool = False,
    ) -> Iterator[Found]:
        """The rows in the order of a sort key. Equal keys come in table order.

        The first call builds an index for `sort_key`, so pass the same function each time.
        """
        return self._read(transaction, sort_key, within, backward, skip_locked)

    def values(self, transaction: Transaction | None) -> list[Values]:
        """A copy of all the rows, which is quickest for a reader that wants every one."""
        return list(filter(None, self._seen_by(transaction).values()))

    def count(self, transaction: Transaction | None) -> int:
        if transaction not in self.written:
            return self._committed_count
        if getsizeof(self.rows) <= _SMALL_TABLE:
            return len(self.values(transaction))
        return self.listing.count(transaction)

    def _read(
        self,
        transaction: Transaction | None,
        sort_key: SortKey[Found] | None,
        within: KeyRange,
        backward: bool,
        skip_locked: bool,
    ) -> Iterator[Found]:
        sight = NO_VERSION if skip_locked else COMMITTED_VERSION
        rows = self.listing.read(transaction, sort_key, within, backward=backward, sight=sight)
        return self._unlocked(transaction, rows) if skip_locked else rows

    def _unlocked(self, transaction: Transaction | None, rows: Iterable[Found]) -> Iterator[Found]:
        for found in rows:
            if found[0].holder in (None, transaction):
                yield found
                continue
            # Taking a lock tells the listing nothing. Once told, it keeps the row out of our way.
            self.listing.changed(found[0])
            if transaction is not None:
                transaction.count_work(1)

    def _seen_by(self, transaction: Transaction | None) -> dict[StoredRow, Values | None]:
        own = self.written.get(transaction)
        return self.rows | own if own else self.rows

    def set_versions(
        self, row: StoredRow, committed: Values | None, pending: Values | None
    ) -> None:
        if committed is not row.committed:
            self._committed_count += (committed is not None) - (row.committed is not None)
        if self.listing.orders:
            self.listing.changed(row)
        self.rows[row] = row.committed = committed
        row.pending = pending
        if pending is not committed:
            self.written.setdefault(row.holder, {})[row] = pending
        elif (own := self.written.get(row.holder)) is not None:
            own.pop(row, None)
            if not own:
                del self.written[row.holder]

    def claim(
        self,
        transaction: Transaction,
        mode: Mode = Mode.INTENT_EXCLUSIVE,
        deadline: int | None = None,
    ) -> bool:
        """Lock the table, which keeps DDL away. Comes before any write or row lock.

        True means that it waited. Raises `RetiredError` if this store has been replaced.
        """
        waited = transaction.lock_manager.acquire(transaction, self.definition, deadline, mode)
        self.check_is_current(transaction)
        return waited

    def check_is_current(self, transaction: Transaction) -> None:
        if self.definition.read(transaction) is not self:
            raise RetiredError

    def exclude_writers(self, transaction: Transaction) -> None:
        """Wait for other transactions that write here, and keep out new ones until this ends."""
        self.claim(transaction, Mode.EXCLUSIVE)

    def retire(self, transaction: Transaction) -> None:
        self.exclude_writers(transaction)
        self.definition.write(transaction, None)

    def succeed(self, retired: RowStore, transaction: Transaction) -> None:
        """Take the retired store's place. Those who hold or await its lock now have this one's."""
        self.definition = retired.definition
        self.definition.write(transaction, self)

    def insert(self, transaction: Transaction, values: Values) -> StoredRow:
        """Raises `DuplicateKeyError`, after which the caller must roll back the statement."""
        row = StoredRow(self)
        if self.write(transaction, row, values):
            self.check_unique(transaction, values)
        return row

    def write(self, transaction: Transaction, row: StoredRow, values: Values | None) -> bool:
        """Change a locked row, or delete it with None. True if it now shares a unique key.

        A statement may swap keys, so it calls `check_unique` only after its last write.
        """
        moves = []
        for index in self.indexes:
            old_key, new_key = index.key_or_unlisted(row.pending), index.key_or_unlisted(values)
            if old_key != new_key:
                moves.append((index, old_key, new_key))
        taken = [(index, key) for index, _, key in moves if index.is_unique]
        manager = transaction.lock_manager
        is_watched = Touched in transaction.events.wanted and row in self.rows
        is_key_update = bool(taken) or values is None
        if row in manager.grants or is_watched:
            if is_key_update:
                manager.acquire(transaction, row, None, Mode.KEY_UPDATE, skips_line=True)
            is_key_update = bool(manager.modes_of(transaction, row) & Mode.KEY_UPDATE)
        # While waiting for one key, another that was free may have been taken.
        while True:
            is_shared = any(key in index.entries for index, key in taken)
            is_free = not (is_shared or self.locked_ranges)
            if is_free or not self._wait_for_room(transaction, values, taken):
                break
        if row not in self.rows:
            row.holder = transaction
            row.number = row.place = row.pending_place = next(self._places)
            transaction.locks[row] = transaction.savepoints_made
        assert row.holder is transaction, "lock first, then read, then write"
        transaction.changes.append(write := RowWrite(row, values, moves, is_key_update))
        if RowWritten in transaction.events.wanted:
            transaction.events.emit(RowWritten(transaction, write))
        self.set_versions(row, row.committed, values)
        for index, _, new_key in moves:
            index.add(new_key, row)
        return is_shared

    def _wait_for_room(
        self, transaction: Transaction, values: Values | None, keys: list[tuple[Index, Hashable]]
    ) -> bool:
        """Wait for whoever has locked a range that the values are in, or may have their keys."""
        for owner, ranges in self.locked_ranges.items():
            if owner is not transaction and values is not None and ranges.covers(values):
                return transaction.lock_manager.wait_until_free(transaction, ranges)
        return any(
            index.wait_for_key(transaction, key, minds_any_write=True) for index, key in keys
        )

    def check_unique(self, transaction: Transaction, values: Values) -> None:
        for number, index in enumerate(self.indexes):
            if index.is_unique and len(index.find(transaction, index.key_of(values))) > 1:
                raise DuplicateKeyError(number, values)


class AppendingStore(RowStore):
    """Rows in the order they were last written, as a small PostgreSQL table has them."""

    def _seen_by(self, transaction: Transaction | None) -> dict[StoredRow, Values | None]:
        if not (own := self.written.get(transaction)):
            return self.rows
        seen = self.rows.copy()
        for row in own:
            del seen[row]
        return seen | own

    def set_versions(
        self, row: StoredRow, committed: Values | None, pending: Values | None
    ) -> None:
        if committed is not row.committed:
            del self.rows[row]
            row.place = next(self._places)
        elif own := self.written.get(row.holder):
            own.pop(row, None)
        is_written = pending is not committed
        row.pending_place = _AFTER_COMMITTED_ROWS + next(self._places) if is_written else row.place
        super().set_versions(row, committed, pending)
