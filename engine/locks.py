"""Exclusive locks on conversation groups, rows and object names.

Invariant: a thing has at most one holder, until that transaction ends. Waiters are served in the
order they came. A transaction waits for one thing at a time, so the wait graph is a set of chains,
and a deadlock is a chain that leads back to its start. Whoever would close it is the victim.
"""

from __future__ import annotations

from collections import deque
from typing import TYPE_CHECKING

from dialogsql.engine.clock import Clock
from dialogsql.engine.errors import Aborts, SqlError
from dialogsql.engine.events import Events, Locked
from dialogsql.engine.scheduler import Scheduler, Task, Wait

if TYPE_CHECKING:
    from dialogsql.engine.clients import Client
    from dialogsql.engine.transactions import Transaction

DEADLOCK = 1205
LOCK_TIMEOUT = 1222


class Lockable:
    __slots__ = ("holder",)

    holder: Transaction | None

    def describe(self) -> str:
        """Words that follow "the lock on"."""
        raise NotImplementedError

    def released(self) -> None:
        """Called when nobody holds or wants this any more."""

    def holding_clients(self) -> list[Client]:
        return [] if self.holder is None else [self.holder.client]


class LockManager:
    def __init__(self, scheduler: Scheduler, clock: Clock, events: Events) -> None:
        self._scheduler = scheduler
        self._clock = clock
        self._events = events
        self._lines: dict[Lockable, deque[tuple[Transaction, Task]]] = {}
        self.awaited: dict[Transaction, Lockable] = {}

    def acquire(
        self, transaction: Transaction, thing: Lockable, deadline: int | None = None
    ) -> bool:
        """Lock `thing`. True means that others ran meanwhile, so earlier reads may be stale.

        Raises 1205 for a deadlock and 1222 at the deadline or the client's lock timeout.
        """
        holder = thing.holder
        if holder is transaction:
            return False
        if holder is None:
            thing.holder = transaction
            transaction.locks.append(thing)
        else:
            self._wait_in_line(transaction, thing, deadline)
        if Locked in self._events.wanted:
            self._events.emit(Locked(transaction.client, thing))
        return holder is not None

    def wait_until_free(self, transaction: Transaction, thing: Lockable) -> bool:
        """Outwait another holder without keeping the lock. True means that others ran."""
        if thing.holder is None or thing.holder is transaction:
            return False
        self._wait_in_line(transaction, thing, None)
        self.release(transaction, thing)
        return True

    def release(self, transaction: Transaction, thing: Lockable) -> None:
        """Give back early a lock under which nothing was changed."""
        transaction.locks.remove(thing)
        self.pass_on(thing)

    def pass_on(self, thing: Lockable) -> None:
        """Its holder is done with it."""
        if thing not in self._lines:
            thing.holder = None
            thing.released()
            return
        # Handing the lock straight over keeps a newcomer from jumping the line.
        successor, task = self._lines[thing][0]
        self._leave_line(successor, task, thing)
        thing.holder = successor
        successor.locks.append(thing)
        self._scheduler.wake(task)

    def _wait_in_line(
        self, transaction: Transaction, thing: Lockable, deadline: int | None
    ) -> None:
        timeout = transaction.client.lock_timeout
        if timeout is not None:
            impatient = self._clock.now() + timeout
            deadline = impatient if deadline is None else min(deadline, impatient)
        wait = Wait(f"the lock on {thing.describe()}", thing.holding_clients, thing, deadline)
        if deadline is not None and deadline <= self._clock.now():
            raise _timed_out(wait)
        self._refuse_deadlock(transaction, thing)
        task = self._scheduler.running_task()
        self._lines.setdefault(thing, deque()).append((transaction, task))
        self.awaited[transaction] = thing
        try:
            self._scheduler.block(wait)
        finally:
            if thing.holder is not transaction:
                self._leave_line(transaction, task, thing)
        if thing.holder is not transaction:
            raise _timed_out(wait)

    def _leave_line(self, transaction: Transaction, task: Task, thing: Lockable) -> None:
        del self.awaited[transaction]
        self._lines[thing].remove((transaction, task))
        if not self._lines[thing]:
            del self._lines[thing]

    def _refuse_deadlock(self, transaction: Transaction, thing: Lockable) -> None:
        chain: list[tuple[Transaction, Lockable, Transaction]] = []
        waiter = transaction
        wanted: Lockable | None = thing
        while wanted is not None and wanted.holder is not None:
            chain.append((waiter, wanted, wanted.holder))
            waiter = wanted.holder
            if waiter is transaction:
                raise _deadlock(chain)
            wanted = self.awaited.get(waiter)


def _timed_out(wait: Wait) -> SqlError:
    return SqlError(
        LOCK_TIMEOUT,
        "lock request timed out",
        sqlstate="55P03",
        detail=f"It was waiting for {wait}.",
        hint="End the holder's transaction, or raise SET LOCK_TIMEOUT.",
    )


def _deadlock(chain: list[tuple[Transaction, Lockable, Transaction]]) -> SqlError:
    steps = [
        f"The {waiter.client} waits for {thing.describe()}, held by {holder.client}."
        for waiter, thing, holder in chain
    ]
    return SqlError(
        DEADLOCK,
        "deadlock detected: this transaction is the victim and is rolled back",
        sqlstate="40P01",
        detail="\n".join(steps),
        hint="Run the transaction again. Taking locks in the same order everywhere avoids this.",
        severity=13,
        aborts=Aborts.TRANSACTION,
    )
