"""Finding a table's rows by key, while transactions are changing those keys.

Invariant: a row is listed under every key that it may yet end up with. So a look-up checks each
listed row against the version that its own transaction sees.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import Any, Generic, NamedTuple, TypeVar

from dialogsql.engine.transactions import Cell, Transaction

Values = tuple[Any, ...]
KeyOf = Callable[[Values], Hashable]
Row = TypeVar("Row", bound=Cell[Values])

UNLISTED: Hashable = object()  # the key of a row that a filtered index leaves out


class KeySought(NamedTuple):
    """Reported for `footprints`."""

    sought_in: HashIndex[Any]
    key: Hashable
    minds_any_write: bool  # to a row that has the key, and not only one that gives or takes it


class HashIndex(Generic[Row]):
    def __init__(self, key_of: KeyOf, *, is_unique: bool) -> None:
        self.key_of = key_of
        self.is_unique = is_unique
        self.description = "an index"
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

    def in_hash_order(self, found: tuple[Row, Values]) -> tuple[int] | None:
        """An order that keeps equal keys together, although keys need not be comparable."""
        key = self.key_of(found[1])
        return None if key is UNLISTED else (hash(key),)

    def find(self, transaction: Transaction | None, key: Hashable) -> list[tuple[Row, Values]]:
        """The rows that have this key as this transaction sees them."""
        found = []
        for row in self.entries.get(key, ()):
            values = row.pending if row.holder is transaction else row.committed
            if values is not None and self.key_of(values) == key:
                found.append((row, values))
        return found

    def look_up(self, transaction: Transaction, key: Hashable) -> list[tuple[Row, Values]]:
        """As `find`, for a caller that has not reported its read in another way."""
        if KeySought in transaction.events.wanted:
            transaction.events.emit(KeySought(self, key, True))
        return self.find(transaction, key)

    def wait_for_key(
        self, transaction: Transaction, key: Hashable, *, minds_any_write: bool = False
    ) -> bool:
        """Wait until no other transaction is giving or taking this key. True if others ran."""
        waited = False
        while (row := self._row_to_wait_for(transaction, key, minds_any_write)) is not None:
            waited |= transaction.lock_manager.wait_until_free(transaction, row)
        return waited

    def _row_to_wait_for(
        self, transaction: Transaction, key: Hashable, minds_any_write: bool
    ) -> Row | None:
        if KeySought in transaction.events.wanted:
            transaction.events.emit(KeySought(self, key, minds_any_write))
        for row, times in self.entries.get(key, {}).items():
            if row.holder is None or row.holder is transaction:
                continue
            keys = (self.key_or_unlisted(row.committed), self.key_or_unlisted(row.pending))
            if times > 1 or keys != (key, key):
                return row
            if minds_any_write and row.pending is not row.committed:
                return row
        return None
