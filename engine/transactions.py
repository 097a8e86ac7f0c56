"""One way to undo everything: rows, DDL, dialogs, timers and notifications.

A thing has its committed state and at most one transaction's pending change, because a change
needs the thing's lock. The transaction lists its changes. Commit applies them in order; rollback
discards them in reverse. A savepoint is a length of that list, and so is the start of a statement.

Whatever can make a commit fail runs before the first change is applied. Readers never wait: they
see committed state, plus their own changes. If a change fails all the same, by a bug of ours, the
others are still applied or discarded, and the locks freed, before the bug is reported.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Generic, Protocol, TypeVar

from dialogsql.engine.clients import Client
from dialogsql.engine.errors import SqlError
from dialogsql.engine.events import Committed, Events, RolledBack
from dialogsql.engine.locks import Lockable, LockManager

T = TypeVar("T")


class Change(Protocol):
    def apply(self) -> None:
        """Make the change visible to everyone. This may neither fail nor wait."""

    def discard(self) -> None:
        """Forget the change. Every later change has been discarded already."""


class Transaction:
    """A client's work since its last commit or rollback, after which it starts again empty."""

    def __init__(self, client: Client, lock_manager: LockManager, events: Events) -> None:
        self.client = client
        self.lock_manager = lock_manager
        self._events = events
        self.changes: list[Change] = []
        self.locks: list[Lockable] = []
        self.before_commit: list[Callable[[], None]] = []  # may raise, which rolls back
        self.after_end: list[Callable[[], None]] = []  # run once the locks are gone
        self.is_rolling_back = False
        self.number = 0  # differs for each of this client's transactions
        self.commits = 0  # those that changed something
        self._bug: Exception | None = None

    def lock(self, thing: Lockable) -> bool:
        """See `LockManager.acquire`."""
        return self.lock_manager.acquire(self, thing)

    def savepoint(self) -> int:
        return len(self.changes)

    def rollback_to(self, savepoint: int) -> None:
        """Discard the changes since the savepoint. Locks are kept."""
        undone = len(self.changes) - savepoint
        while len(self.changes) > savepoint:
            try:
                self.changes.pop().discard()
            except Exception as bug:
                self._bug = bug
        if undone > 0 and RolledBack in self._events.wanted:
            self._events.emit(RolledBack(self.client, undone, not self.is_rolling_back))
        if self._bug is not None and not self.is_rolling_back:
            self._report(self._bug)

    def rollback(self) -> None:
        self.is_rolling_back = True
        self.rollback_to(0)
        self.is_rolling_back = False
        self.before_commit.clear()
        self._end()

    def commit(self) -> None:
        if self.before_commit:
            self._check_before_commit()
        if changes := self.changes:
            if Committed in self._events.wanted:
                self._events.emit(Committed(self.client, len(changes)))
            for change in changes:
                try:
                    change.apply()
                except Exception as bug:
                    self._bug = bug
            changes.clear()
            self.commits += 1
        self._end()

    def _check_before_commit(self) -> None:
        try:
            for check in self.before_commit:
                check()
        except SqlError:
            self.rollback()
            raise
        self.before_commit.clear()

    def _end(self) -> None:
        self.number += 1
        for thing in self.locks:
            try:
                self.lock_manager.pass_on(thing)
            except Exception as bug:
                self._bug = bug
        self.locks.clear()
        while self.after_end:
            self.after_end.pop(0)()
        if self._bug is not None:
            self._report(self._bug)

    def _report(self, bug: Exception) -> None:
        self._bug = None
        self._events.on_bug(bug, True)


class OnCommit:
    """A change that has no effect at all until it is committed."""

    def __init__(self, action: Callable[[], None]) -> None:
        self._action = action

    def apply(self) -> None:
        self._action()

    def discard(self) -> None:
        pass


class Cell(Lockable, Generic[T]):
    """A value under transaction control, such as a row or a named object. None means absent."""

    __slots__ = ("committed", "pending")

    def __init__(self, value: T | None = None) -> None:
        self.holder = None
        self.committed = value
        self.pending = value  # what the holder sees

    def read(self, transaction: Transaction | None) -> T | None:
        """The value as this transaction sees it, or the committed one for None."""
        return self.pending if self.holder is transaction else self.committed

    def write(self, transaction: Transaction, value: T | None) -> None:
        assert self.holder is transaction, "lock first, then read, then write"
        transaction.changes.append(_Write(self, self.pending, value))
        self.pending = value
        self.changed()

    def force(self, change: Callable[[T], T]) -> None:
        """Change every version, as the server itself does. No commit or rollback undoes it."""

        def forced(value: T | None) -> T | None:
            return None if value is None else change(value)

        self.committed, self.pending = forced(self.committed), forced(self.pending)
        for write in self.holder.changes if self.holder else ():
            if isinstance(write, _Write) and write.cell is self:
                write.before, write.after = forced(write.before), forced(write.after)

    def changed(self) -> None:
        """Called after either version has changed."""


class _Write(Generic[T]):
    __slots__ = ("after", "before", "cell")

    def __init__(self, cell: Cell[T], before: T | None, after: T | None) -> None:
        self.cell = cell
        self.before = before
        self.after = after

    def apply(self) -> None:
        self.cell.committed = self.after
        self.cell.changed()

    def discard(self) -> None:
        self.cell.pending = self.before
        self.cell.changed()
