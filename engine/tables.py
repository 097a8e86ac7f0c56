"""Rows under transaction control, with hash indexes.

A row is a cell: readers see its committed values, or their own pending ones, and never wait.
Invariants:

1. Only the holder of a row's lock changes it.
2. An index lists a row under every key that it may yet end up with: the committed one, and each
   one written since, to which a savepoint could bring it back. Nobody writes a unique key while
   another transaction's outcome decides whether that key is taken.
3. A store's indexes never change. DDL retires the store, once its writers have finished, and
   puts a new one in the catalog, so that a rollback simply brings the old one back.
4. A row that exists for nobody is in no dict.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import Any

from dialogsql.engine.locks import Lockable
from dialogsql.engine.transactions import Cell, Transaction

Values = tuple[Any, ...]
KeyOf = Callable[[Values], Hashable]

UNLISTED: Hashable = object()  # the key of a row that a filtered index leaves out


class DuplicateKeyError(Exception):
    def __init__(self, index_number: int, values: Values) -> None:
        self.index_number = index_number
        self.values = values


class RetiredError(Exception):
    """The table was altered or dropped, so whatever was planned for it must be planned again."""


class Row(Cell[Values]):
    __slots__ = ("store",)

    def __init__(self, store: RowStore, values: Values | None = None) -> None:
        self.holder = None
        self.committed = self.pending = values
        self.store = store

    def describe(self) -> str:
        return f"a row of {self.store.description}"

    def released(self) -> None:
        if self.committed is None:
            self.store.rows.pop(self, None)


class Index:
    def __init__(self, key_of: KeyOf, *, is_unique: bool) -> None:
        self.key_of = key_of
        self.is_unique = is_unique
        # For each key, its rows, and how many times each was given that key.
        self.entries: dict[Hashable, dict[Row, int]] = {}

    def add(self, key: Hashable, row: Row) -> None:
        if key is not UNLISTED:
            listed = self.entries.setdefault(key, {})
            listed[row] = listed.get(row, 0) + 1

    def remove(self, key: Hashable, row: Row) -> None:
        if key is UNLISTED:
            return
        listed = self.entries[key]
        listed[row] -= 1
        if not listed[row]:
            del listed[row]
        if not listed:
            del self.entries[key]

    def key_or_unlisted(self, values: Values | None) -> Hashable:
        return UNLISTED if values is None else self.key_of(values)

    def find(self, transaction: Transaction | None, key: Hashable) -> list[tuple[Row, Values]]:
        """The rows that have this key as this transaction sees them."""
        found = []
        for row in self.entries.get(key, ()):
            values = row.pending if row.holder is transaction else row.committed
            if values is not None and self.key_of(values) == key:
                found.append((row, values))
        return found

    def outwait_doubt(self, transaction: Transaction, key: Hashable) -> bool:
        """Wait until no other transaction is giving or taking this key. True if others ran."""
        waited = False
        while (row := self._row_in_doubt(transaction, key)) is not None:
            waited |= transaction.lock_manager.wait_until_free(transaction, row)
        return waited

    def _row_in_doubt(self, transaction: Transaction, key: Hashable) -> Row | None:
        for row, times in self.entries.get(key, {}).items():
            if row.holder is None or row.holder is transaction:
                continue
            keys = (self.key_or_unlisted(row.committed), self.key_or_unlisted(row.pending))
            if times > 1 or keys != (key, key):
                return row
        return None


# An index in which a write changes the row's key, with the old key and the new.
_Move = tuple[Index, Hashable, Hashable]


class _RowWrite:
    __slots__ = ("after", "before", "moves", "row")

    def __init__(self, row: Row, after: Values | None, moves: list[_Move]) -> None:
        self.row = row
        self.before = row.pending
        self.after = after
        self.moves = moves

    def apply(self) -> None:
        self.row.store.set_versions(self.row, self.after, self.row.pending)
        for index, old_key, _ in self.moves:
            index.remove(old_key, self.row)

    def discard(self) -> None:
        self.row.store.set_versions(self.row, self.row.committed, self.before)
        for index, _, new_key in self.moves:
            index.remove(new_key, self.row)


class _Definition(Cell[bool]):
    """True until the store is retired. DDL holds its lock."""

    __slots__ = ("store",)

    def __init__(self, store: RowStore) -> None:
        super().__init__(True)
        self.store = store

    def describe(self) -> str:
        return f"the definition of {self.store.description}"


class _Claim(Lockable):
    """One transaction's notice that it writes to a store. Only DDL ever waits for it."""

    __slots__ = ("owner", "store")

    def __init__(self, store: RowStore, owner: Transaction) -> None:
        self.holder = self.owner = owner
        self.store = store

    def describe(self) -> str:
        return self.store.description

    def released(self) -> None:
        if self.store.claims.get(self.owner) is self:
            del self.store.claims[self.owner]


class RowStore:
    """The rows of one table, in the order they were inserted."""

    def __init__(self, description: str, indexes: Sequence[Index] = ()) -> None:
        self.description = description
        self.indexes = indexes
        self.rows: dict[Row, Values | None] = {}  # with their committed values
        self.written: dict[Transaction | None, dict[Row, Values | None]] = {}  # and pending ones
        self.claims: dict[Transaction, _Claim] = {}
        self._definition = _Definition(self)

    def load(self, rows: Iterable[Values]) -> None:
        """Fill a store that nobody else can reach yet. Raises `DuplicateKeyError`."""
        for values in rows:
            row = Row(self, values)
            self.rows[row] = values
            for number, index in enumerate(self.indexes):
                key = index.key_of(values)
                if index.is_unique and key in index.entries:
                    raise DuplicateKeyError(number, values)
                index.add(key, row)

    def scan(self, transaction: Transaction | None) -> Iterator[tuple[Row, Values]]:
        """The rows as this transaction sees them now, however late they are read."""
        seen = self._seen_by(transaction)
        snapshot = zip(list(seen), list(seen.values()), strict=True)
        return ((row, values) for row, values in snapshot if values is not None)

    def values(self, transaction: Transaction | None) -> list[Values]:
        """`scan`, for a reader that will lock nothing."""
        return list(filter(None, self._seen_by(transaction).values()))

    def _seen_by(self, transaction: Transaction | None) -> dict[Row, Values | None]:
        # No Python code runs for each row, so taking the first row of a big table is cheap.
        own = self.written.get(transaction)
        return self.rows | own if own else self.rows

    def set_versions(self, row: Row, committed: Values | None, pending: Values | None) -> None:
        self.rows[row] = row.committed = committed
        row.pending = pending
        if pending is not committed:
            self.written.setdefault(row.holder, {})[row] = pending
        elif (own := self.written.get(row.holder)) is not None:
            own.pop(row, None)
            if not own:
                del self.written[row.holder]

    def claim(self, transaction: Transaction) -> bool:
        """Keep DDL away until the transaction ends. Comes before any write or row lock.

        True means that it waited for DDL. Raises `RetiredError` if this store has been replaced.
        """
        claim = self.claims.get(transaction)
        waited = False
        if claim is None or claim.holder is not transaction:
            waited = transaction.lock_manager.wait_until_free(transaction, self._definition)
            claim = self.claims[transaction] = _Claim(self, transaction)
            transaction.locks.append(claim)
        if self._definition.read(transaction) is None:
            raise RetiredError
        return waited

    def exclude_writers(self, transaction: Transaction) -> None:
        """Wait for other transactions that write here, and keep out new ones until this ends."""
        transaction.lock(self._definition)
        if self._definition.pending is None:
            raise RetiredError
        for claim in list(self.claims.values()):
            transaction.lock_manager.wait_until_free(transaction, claim)

    def retire(self, transaction: Transaction) -> None:
        self.exclude_writers(transaction)
        self._definition.write(transaction, None)

    def insert(self, transaction: Transaction, values: Values) -> Row:
        """Raises `DuplicateKeyError`, after which the caller must roll back the statement."""
        row = Row(self)
        if self.write(transaction, row, values):
            self.check_unique(transaction, values)
        return row

    def write(self, transaction: Transaction, row: Row, values: Values | None) -> bool:
        """Change a locked row, or delete it with None. True if it now shares a unique key.

        A statement may swap keys, so it calls `check_unique` only after its last write.
        """
        moves = []
        for index in self.indexes:
            old_key, new_key = index.key_or_unlisted(row.pending), index.key_or_unlisted(values)
            if old_key != new_key:
                moves.append((index, old_key, new_key))
        taken = [(index, key) for index, _, key in moves if index.is_unique]
        # While waiting for one key, another that was free may have been taken.
        while is_shared := any(key in index.entries for index, key in taken):
            if not any(index.outwait_doubt(transaction, key) for index, key in taken):
                break
        if row not in self.rows:
            row.holder = transaction
            transaction.locks.append(row)
        assert row.holder is transaction, "lock first, then read, then write"
        transaction.changes.append(_RowWrite(row, values, moves))
        self.set_versions(row, row.committed, values)
        for index, _, new_key in moves:
            index.add(new_key, row)
        return is_shared

    def check_unique(self, transaction: Transaction, values: Values) -> None:
        for number, index in enumerate(self.indexes):
            if index.is_unique and len(index.find(transaction, index.key_of(values))) > 1:
                raise DuplicateKeyError(number, values)


class AppendingStore(RowStore):
    """Rows in the order they were last written, as a small PostgreSQL table has them."""

    def _seen_by(self, transaction: Transaction | None) -> dict[Row, Values | None]:
        if not (own := self.written.get(transaction)):
            return self.rows
        seen = self.rows.copy()
        for row in own:
            del seen[row]
        return seen | own

    def set_versions(self, row: Row, committed: Values | None, pending: Values | None) -> None:
        if committed is not row.committed:
            del self.rows[row]
        elif own := self.written.get(row.holder):
            own.pop(row, None)
        super().set_versions(row, committed, pending)


class Counter:
    """The numbers of an IDENTITY column or a sequence. A rollback gives none back."""

    def __init__(self, start: int, increment: int) -> None:
        self.start = start
        self.increment = increment
        self.last: int | None = None

    def peek(self) -> int:
        return self.start if self.last is None else self.last + self.increment

    def pass_over(self, given: int) -> None:
        """Go on after a number that someone chose, if it is further along."""
        reached = self.peek() - self.increment
        if (given - reached) * self.increment > 0:
            self.last = given
