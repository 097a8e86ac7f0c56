"""One way to undo everything: rows, DDL, dialogs, timers and notifications.

A thing has its committed state and at most one transaction's pending change, because a change
needs the thing's lock. The transaction lists its changes. Commit applies them in order; rollback
discards them in reverse. A savepoint is a length of that list, and so is the start of a statement.

Whatever can make a commit fail runs before the first change is applied. Readers never wait: they
see committed state, plus their own changes. If a change fails all the same, by a bug of ours, the
others are still applied or discarded, and the locks freed, before the bug is reported.
"""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from itertools import takewhile
from typing import Generic, NamedTuple, Protocol, TypeVar

from dialogsql.engine.clients import Client
from dialogsql.engine.errors import SqlError
from dialogsql.engine.locks import Lockable, LockManager
from dialogsql.engine.observers import Events

T = TypeVar("T")


class Committed(NamedTuple):
    """Comes before the deliveries that the commit causes."""

    client: Client
    changes: int


class RolledBack(NamedTuple):
    client: Client
    changes: int
    is_partial: bool  # to a savepoint, or only the failed statement


class Change(Protocol):
    def apply(self) -> None:
        """Make the change visible to everyone. This may neither fail nor wait."""

    def discard(self) -> None:
        """Forget the change. Every later change has been discarded already."""


class Transaction:
    """A client's work since its last commit or rollback, after which it starts again empty."""

    def __init__(
        self,
        client: Client,
        lock_manager: LockManager,
        events: Events,
        commit_watchers: "CommitWatchers | None" = None,
    ) -> None:
        self.client = client
        self.lock_manager = lock_manager
        self.events = events
        self.changes: list[Change] = []
        self.locks: dict[Lockable, int] = {}  # oldest first, each with `savepoints_made` then
        self.savepoints_made = 0
        self.commit_watchers = {} if commit_watchers is None else commit_watchers
        self.before_commit: list[Callable[[], None]] = []  # may raise, which rolls back
        self.after_end: deque[Callable[[], None]] = deque()  # run once the locks are gone
        self.is_rolling_back = False
        self.queues_as_postgres = False  # see `locks`
        self.number = 0  # differs for each of this client's transactions
        self.commits = 0  # those that changed something
        self._bug: Exception | None = None

    def lock(self, thing: Lockable) -> bool:
        """See `LockManager.acquire`."""
        return self.lock_manager.acquire(self, thing)

    def count_work(self, steps: int) -> None:
        """Count toward the running task's turn. Other tasks may run, and a cancel may be raised."""
        self.lock_manager.scheduler.scan_step(steps)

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
        if undone > 0 and RolledBack in self.events.wanted:
            self.events.emit(RolledBack(self.client, undone, not self.is_rolling_back))
        if self._bug is not None and not self.is_rolling_back:
            self._report(self._bug)

    def release_since(self, savepoints_made: int) -> None:
        """After a rollback to a named savepoint, release the locks that were taken since."""
        since = takewhile(lambda each: each[1] >= savepoints_made, reversed(self.locks.items()))
        for thing, _ in list(since):
            if not thing.outlasts_savepoints:
                self.lock_manager.release(self, thing)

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
            if Committed in self.events.wanted:
                self.events.emit(Committed(self.client, len(changes)))
            for watch in self.commit_watchers.values() if self.commit_watchers else ():
                watch(self)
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
                self.lock_manager.release_to_next(self, thing)
            except Exception as bug:
                self._bug = bug
        self.locks.clear()
        while self.after_end:
            self.after_end.popleft()()
        if self._bug is not None:
            self._report(self._bug)

    def _report(self, bug: Exception) -> None:
        self._bug = None
        self.events.on_bug(bug, True)


# All of an instance's transactions share one. Each is called before a commit's first change.
CommitWatchers = dict[object, Callable[[Transaction], None]]


class OnCommit(NamedTuple):
    """A change made of two functions. Most have no effect until the commit, so nothing to undo."""

    apply: Callable[[], None]
    discard: Callable[[], None] = lambda: None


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


@dataclass(eq=False, repr=False, slots=True)
class _Write(Generic[T]):
    cell: Cell[T]
    before: T | None
    after: T | None

    def apply(self) -> None:
        self.cell.committed = self.after
        self.cell.changed()

    def discard(self) -> None:
        self.cell.pending = self.before
        self.cell.changed()
