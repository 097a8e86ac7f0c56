"""A snapshot shows the tables as they were when it was taken, with its owner's own changes.

A table keeps only the latest committed version of a row. When a commit changes a row, each open
snapshot first keeps the version that it would lose. So old versions cost nothing while no snapshot
is open, and go when the last snapshot that needs them does.
"""

from __future__ import annotations

import heapq
from collections.abc import Collection, Hashable, Iterator
from typing import Any, NamedTuple

from dialogsql.engine.errors import UNNUMBERED, Aborts, SqlError
from dialogsql.engine.footprints import Scanned
from dialogsql.engine.key_spans import KeySpan
from dialogsql.engine.listings import EVERYBODY, Listing, Version, equal_to
from dialogsql.engine.lock_modes import Mode
from dialogsql.engine.rows import Found, Index, RowStore, RowWrite, StoredRow, Values
from dialogsql.engine.transactions import Transaction


class _OldVersion(NamedTuple):
    number: int  # how many were kept before it
    place: int
    values: Values | None


class _Past:
    """The rows of one table that have changed since a snapshot, as they were then."""

    def __init__(self) -> None:
        self.versions: dict[StoredRow, _OldVersion] = {}
        self.listing = Listing(self.versions, self._versions_of)
        self.key_updates: set[StoredRow] = set()

    def keep(self, write: RowWrite) -> None:
        row = write.row
        if write.is_key_update:
            self.key_updates.add(row)
        if row not in self.versions:
            self.versions[row] = _OldVersion(len(self.versions), row.place, row.committed)
            self.listing.changed(row)

    def _versions_of(self, row: StoredRow) -> list[Version[Found]]:
        _, place, values = self.versions[row]
        return [] if values is None else [(EVERYBODY, place, (row, values))]


class Snapshot:
    def __init__(self, owner: Transaction) -> None:
        self._owner = owner
        self._past: dict[RowStore, _Past] = {}
        # DDL copies a table's rows, and a snapshot has no old versions of the copies.
        self.altered_tables: set[Hashable] = set()
        owner.commit_watchers[self] = self._keep_old_versions
        if Scanned in owner.events.wanted:
            owner.events.emit(Scanned(self))

    def close(self) -> None:
        self._owner.commit_watchers.pop(self, None)

    def is_current(self, store: RowStore) -> bool:
        """Whether a plain read of the table would give the same."""
        return store not in self._past

    def is_out_of_date(self, row: StoredRow, mode: Mode) -> bool:
        """Whether the row has had a change that a lock in this mode would have held up."""
        if (past := self._past.get(row.store)) is None:
            return False
        return row in (past.key_updates if mode is Mode.KEY_SHARE else past.versions)

    def look_up(self, store: RowStore, index: Index, key: Hashable) -> list[Found]:
        current = index.look_up(self._owner, key)  # this reports the read, so it is never skipped
        if self.is_current(store):
            return current
        span = KeySpan(index.in_hash_order, equal_to(hash(key)))
        return [each for each in self.rows(store, span) if index.key_of(each[1]) == key]

    def rows(
        self, store: RowStore, span: KeySpan, followed: Collection[StoredRow] = ()
    ) -> Iterator[Found]:
        """The rows in `followed` are given as they are now."""
        owner, past = self._owner, self._past[store]
        known = len(past.versions)  # a read is as of its start, whatever is committed meanwhile
        own = store.written.get(owner, {})

        def is_old(found: Found) -> bool:
            row = found[0]
            version = past.versions.get(row)
            is_kept = version is not None and version.number < known
            return is_kept and row not in followed and row not in own

        def position(found: Found) -> tuple[Any, ...]:
            row = found[0]
            place = past.versions[row].place if is_old(found) else row.place_for(owner)
            return *span.key_of(found), -place if span.backward else place

        unchanged = (each for each in span.read(store, owner) if not is_old(each))
        old = past.listing.read(owner, span.sort_key, span.within, backward=span.backward)
        return heapq.merge(unchanged, filter(is_old, old), key=position, reverse=span.backward)

    def _keep_old_versions(self, committer: Transaction) -> None:
        for change in () if committer is self._owner else committer.changes:
            if isinstance(change, RowWrite):
                if change.row.store not in self._past:
                    self._past[change.row.store] = _Past()
                self._past[change.row.store].keep(change)


def note_altered(committer: Transaction, table: Hashable) -> None:
    """Call this when DDL on a table commits."""
    for watcher in committer.commit_watchers:
        if isinstance(watcher, Snapshot):
            watcher.altered_tables.add(table)


def update_conflict(row: StoredRow, *, is_postgres: bool) -> SqlError:
    """With a snapshot, a transaction may not act on a row that has changed since."""
    return SqlError(
        UNNUMBERED if is_postgres else 3960,
        "could not serialize access due to concurrent update"
        if is_postgres
        else "update conflict: this snapshot transaction is rolled back",
        sqlstate="40001",
        detail=f"Another transaction has changed {row.describe()} since this one began.",
        hint="Run the transaction again.",
        aborts=Aborts.STATEMENT if is_postgres else Aborts.TRANSACTION,
    )
