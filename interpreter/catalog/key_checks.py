"""How the two ends of a foreign key keep out of each other's way. The servers differ in that."""

from collections.abc import Hashable, Iterable, Iterator
from typing import NamedTuple

from dialogsql.engine.isolation.snapshots import Snapshot, update_conflict
from dialogsql.engine.lock_modes import Mode
from dialogsql.engine.rows import Found, Index, RowStore
from dialogsql.engine.transactions import Transaction


class KeyAt(NamedTuple):
    """One value of a key, in the parent's table or the child's."""

    store: RowStore
    listed_in: Index
    key: Hashable


class WaitingChecks(NamedTuple):
    """SQL Server's way, which looks at keys and leaves the rows unlocked.

    Each end writes first, then waits out any other transaction that is changing the matching key at
    the other end, and only then looks. So of a child's insert and its parent's delete, the later
    one always sees how the earlier one ended.
    """

    transaction: Transaction

    def rows(self, at: KeyAt) -> list[Found]:
        at.listed_in.wait_for_key(self.transaction, at.key)
        return at.listed_in.find(self.transaction, at.key)

    def has_parent(self, at: KeyAt) -> bool:
        return bool(self.rows(at))

    def has_children(self, at: KeyAt) -> bool:
        return bool(self.rows(at))

    def children_to_change(self, at: KeyAt) -> list[Found]:
        found = self.rows(at)
        while any(self.transaction.lock(row) for row, _ in found):
            found = self.rows(at)
        return found


class LockingChecks(NamedTuple):
    """PostgreSQL's way, which locks the rows that it can see and never waits for a new one.

    A child takes KEY SHARE on its parent, so the parent's delete waits for it. A parent that is not
    committed, or that the snapshot hides, is missing. Children count even if the snapshot hides
    them, since one that was overlooked would be left an orphan.
    """

    transaction: Transaction
    snapshot: Snapshot | None

    def rows(self, at: KeyAt) -> list[Found]:
        return at.listed_in.look_up(self.transaction, at.key)

    def has_parent(self, at: KeyAt) -> bool:
        seen = self.rows(at) if self.snapshot is None else self.snapshot.look_up(*at)
        return any(self._locked(at, self._up_to_date(seen, Mode.KEY_SHARE), Mode.KEY_SHARE))

    def has_children(self, at: KeyAt) -> bool:
        return any(self._locked(at, self.rows(at), Mode.KEY_SHARE))

    def children_to_change(self, at: KeyAt) -> list[Found]:
        found = self._up_to_date(self.rows(at), Mode.EXCLUSIVE)
        return list(self._locked(at, found, Mode.EXCLUSIVE))

    def _up_to_date(self, found: Iterable[Found], mode: Mode) -> Iterator[Found]:
        for row, values in found:
            is_own = row in row.store.written.get(self.transaction, ())
            if self.snapshot and not is_own and self.snapshot.is_out_of_date(row, mode):
                raise update_conflict(row, is_postgres=True)
            yield row, values

    def _locked(self, at: KeyAt, found: Iterable[Found], mode: Mode) -> Iterator[Found]:
        """Those that still have the key once they are locked."""
        transaction = self.transaction
        for row, _ in found:
            before = row.committed
            transaction.lock_manager.acquire(transaction, row, None, mode, skips_line=True)
            has_changed = row.committed is not before
            if has_changed and self.snapshot and self.snapshot.is_out_of_date(row, mode):
                raise update_conflict(row, is_postgres=True)
            values = row.read(transaction)
            if values is not None and at.listed_in.key_of(values) == at.key:
                yield row, values


KeyChecks = WaitingChecks | LockingChecks
