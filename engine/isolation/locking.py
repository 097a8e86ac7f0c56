"""Reads that lock each row that they pass, as SQL Server's do.

The read moves along an index, and waits at any row that another transaction is writing, even one
that is being inserted or that the query will reject. After a wait it goes on from where it was.

At SERIALIZABLE it also locks the range of keys that it has passed, out to the neighbouring keys on
both sides, so that nobody can insert there. It locks the row after the range as well, or the end
of the table. That is what makes two readers WITH (UPDLOCK) of one missing key take turns.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from dialogsql.engine.footprints import KEY_RANGES, Touched
from dialogsql.engine.key_spans import KeySpan
from dialogsql.engine.listings import BOTH_VERSIONS, KeyRange
from dialogsql.engine.lock_modes import Mode
from dialogsql.engine.locks import Lockable
from dialogsql.engine.rows import Found, LockedRanges, RowStore, StoredRow, Values
from dialogsql.engine.transactions import Transaction


class RangeLocks(LockedRanges):
    """The key ranges that one transaction has locked in one table. A writer waits for this."""

    __slots__ = ("owner", "spans", "store")

    def __init__(self, store: RowStore, owner: Transaction) -> None:
        self.holder = None
        self.store = store
        self.owner = owner
        self.spans: dict[int, KeySpan] = {}  # one for each read
        store.locked_ranges[owner] = self
        owner.lock(self)

    def describe(self) -> str:
        return f"a range of keys of {self.store.description}"

    def covers(self, values: Values) -> bool:
        return any(span.contains(values) for span in self.spans.values())

    def cover(self, span: KeySpan, number: int | None) -> int:
        """Lock a span, in place of the one with this number. Gives its number."""
        number = len(self.spans) if number is None else number
        self.spans[number] = span
        self._note_change()
        return number

    def released(self) -> None:
        if self.store.locked_ranges.get(self.owner) is self:
            del self.store.locked_ranges[self.owner]
            self._note_change()

    handed_over = released

    def _note_change(self) -> None:
        if Touched in self.owner.events.wanted:
            self.owner.events.emit(Touched(self.store.definition, 0, KEY_RANGES))


class LockingRead(NamedTuple):
    transaction: Transaction
    store: RowStore
    mode: Mode
    keeps_locks: bool  # or else it only waits for each row
    locks_ranges: bool
    skips_locked: bool
    deadline: int | None

    def rows(self, span: KeySpan) -> Iterator[Found]:
        transaction, manager = self.transaction, self.transaction.lock_manager
        given: set[StoredRow] = set()  # a write may move a row on, to where it would come again
        rest = span
        passed: int | None = None  # the number of the range that it has locked so far
        # After a wait a lock is kept until its row is read, or two readers would swap it for ever.
        borrowed: Lockable | None = None
        while True:
            turn = manager.scheduler.turns
            for found in rest.read(self.store, transaction, BOTH_VERSIONS):
                row, values = found
                if row in given or (self.skips_locked and self._would_wait(row)):
                    continue
                if row is not borrowed:
                    borrowed = self._give_back(borrowed)
                    borrowed = self._lock(row)
                if manager.scheduler.turns != turn:
                    break
                if row.read(transaction) is not values:
                    continue
                borrowed = self._give_back(borrowed)
                given.add(row)
                rest = span.after(found, transaction)
                if self.locks_ranges and span.sort_key is not None and not span.is_one_row:
                    passed = self._lock_range(span.up_to(found), instead_of=passed)
                yield found
                if manager.scheduler.turns != turn:
                    break
            else:
                borrowed = self._give_back(borrowed)
                if not self.locks_ranges or (span.is_one_row and given):
                    return
                whole = self._lock_neighbours(span)
                if manager.scheduler.turns == turn:
                    self._lock_range(whole, instead_of=passed)
                    return

    def _would_wait(self, thing: Lockable) -> bool:
        return self.transaction.lock_manager.would_wait(self.transaction, thing, self.mode)

    def _lock(self, thing: Lockable) -> Lockable | None:
        """Gives the thing, if its lock is only borrowed."""
        if not self.keeps_locks and not self._would_wait(thing):
            return None
        self.transaction.lock_manager.acquire(self.transaction, thing, self.deadline, self.mode)
        return None if self.keeps_locks else thing

    def _give_back(self, borrowed: Lockable | None) -> Lockable | None:
        if borrowed is not None:
            self.transaction.lock_manager.release(self.transaction, borrowed, self.mode)
        return None

    def _lock_neighbours(self, span: KeySpan) -> KeySpan:
        """Lock what follows the span, and give the span widened to the keys on either side."""
        low, high, excludes_low, excludes_high = span.within
        before = after = None
        if low:
            before = self._first(span, KeyRange((), low, False, not excludes_low), backward=True)
        if high:
            after = self._first(span, KeyRange(high, (), not excludes_high), backward=False)
        self._lock(self.store.end if after is None else after[0])
        keys = [() if each is None else span.key_of(each) for each in (before, after)]
        return KeySpan(span.sort_key, KeyRange(keys[0], keys[1], True, True))

    def _first(self, span: KeySpan, within: KeyRange, *, backward: bool) -> Found | None:
        beside = KeySpan(span.sort_key, within, backward)
        return next(beside.read(self.store, self.transaction, BOTH_VERSIONS), None)

    def _lock_range(self, span: KeySpan, instead_of: int | None) -> int:
        ranges = self.store.locked_ranges.get(self.transaction)
        if not isinstance(ranges, RangeLocks):
            ranges = RangeLocks(self.store, self.transaction)
        return ranges.cover(span, instead_of)
