"""Locks on conversation groups, rows, tables and object names.

1. A request waits for those who hold the thing in a mode that excludes its own, and for such
   requests that came earlier. One that only strengthens a lock of its own goes first.
2. A lock lasts until its transaction ends, and then goes straight to those who wait for it.
3. A wait that closes a cycle is a deadlock. The client with the lowest priority is the victim,
   and among equals whoever closed the cycle.
4. PostgreSQL's lines differ twice. A holder passes only those who wait for its own lock. And if
   letting a request out of turn undoes a deadlock, there is no victim.

Most locks are exclusive and nobody else wants them. Such a lock is only the thing's `holder`.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from dialogsql.engine.clients import Client
from dialogsql.engine.clock import Clock
from dialogsql.engine.deadlocks import deadlock_error, find_cycle
from dialogsql.engine.errors import SqlError
from dialogsql.engine.footprints import LINE, WAITING, Touched
from dialogsql.engine.lock_modes import ALL_MODES, EXCLUDES, WRITERS_MODES, Mode, excluded_by
from dialogsql.engine.observers import Events
from dialogsql.engine.scheduler import Scheduler, Task, Wait

if TYPE_CHECKING:
    from dialogsql.engine.transactions import Transaction

LOCK_TIMEOUT = 1222
_EXCLUSIVE = Mode.EXCLUSIVE


class Lockable:
    __slots__ = ("holder",)

    holder: Transaction | None  # the one transaction that may write
    outlasts_savepoints: ClassVar[bool] = True

    def describe(self) -> str:
        """What this is, to complete the phrase "the lock on ..."."""
        raise NotImplementedError

    def released(self) -> None:
        """Called when nobody holds or wants this any more."""

    def handed_over(self) -> None:
        """Called when its holder has let go, and others hold it still or now."""

    def sole_mode(self) -> Mode:
        """What the lock amounts to while it is only the `holder`."""
        return _EXCLUSIVE

    def holding_clients(self) -> list[Client]:
        return [] if self.holder is None else [self.holder.client]


class Locked(NamedTuple):
    client: Client
    thing: Lockable


class Deadlocked(NamedTuple):
    victim: Client
    cycle: list[Request]  # each waits for the next one's client, and the last for the first's


@dataclass(eq=False, repr=False, slots=True)
class Request:
    transaction: Transaction
    thing: Lockable
    mode: Mode
    skips_line: bool
    task: Task | None = None
    is_granted: bool = False
    refusal: SqlError | None = None

    @property
    def client(self) -> Client:
        return self.transaction.client


class LockManager:
    def __init__(self, scheduler: Scheduler, clock: Clock, events: Events) -> None:
        self.scheduler = scheduler
        self.events = events
        self._clock = clock
        # All the holders of each thing that has had more than one plain exclusive lock.
        self.grants: dict[Lockable, dict[Mode, dict[Transaction, None]]] = {}
        self._lines: dict[Lockable, deque[Request]] = {}
        self.waiting: dict[Client, Request] = {}

    def acquire(
        self,
        transaction: Transaction,
        thing: Lockable,
        deadline: int | None = None,
        mode: Mode = _EXCLUSIVE,
        *,
        skips_line: bool = False,
    ) -> bool:
        """Lock `thing`. True means that others ran meanwhile, so earlier reads may be stale.

        Raises 1205 for a deadlock and 1222 at the deadline or the client's lock timeout.
        """
        holder, waited = thing.holder, False
        is_plain = mode is _EXCLUSIVE and thing not in self.grants
        if is_plain and holder is None:
            thing.holder = transaction
            transaction.locks[thing] = transaction.savepoints_made
            if Touched in self.events.wanted:
                self._note(thing, mode | LINE, EXCLUDES[mode])
        elif is_plain and holder is transaction:
            return False
        else:
            if transaction in self.grants.get(thing, {}).get(mode, ()):
                return False
            request = Request(transaction, thing, mode, skips_line)
            if waited := any(self.blockers(request)):
                self._wait_for_turn(request, deadline)
            else:
                self._grant(request)
        if Locked in self.events.wanted:
            self.events.emit(Locked(transaction.client, thing))
        return waited

    def would_wait(
        self, transaction: Transaction, thing: Lockable, mode: Mode, *, skips_line: bool = False
    ) -> bool:
        if thing.holder is None and thing not in self.grants:
            self._note(thing, mode | LINE, 0)
            return False
        request = Request(transaction, thing, mode, skips_line)
        return any(self.blockers(request))

    def wait_until_free(
        self,
        transaction: Transaction,
        thing: Lockable,
        mode: Mode = Mode.SHARED,
        deadline: int | None = None,
    ) -> bool:
        """Wait as `acquire` would, but do not keep the lock. True means that others ran."""
        if not self.would_wait(transaction, thing, mode):
            return False
        self._wait_for_turn(Request(transaction, thing, mode, False), deadline)
        self.release(transaction, thing, mode)
        return True

    def modes_of(self, transaction: Transaction, thing: Lockable) -> int:
        if thing not in self.grants:
            return _EXCLUSIVE if thing.holder is transaction else 0
        return sum(mode for mode, holders in self.grants[thing].items() if transaction in holders)

    def blockers(self, request: Request) -> Iterator[Client]:
        """The clients that stand in the way of a request: holders first, then those in line."""
        minds_line = self._minds_line(request)
        self._note(request.thing, request.mode | LINE if minds_line else request.mode, 0)
        yield from self._holders_against(request)
        for earlier in self._ahead_of(request) if minds_line else ():
            # One that wants the same mode waits only for what this request waits for anyway.
            if earlier.mode & EXCLUDES[request.mode] and earlier.mode is not request.mode:
                yield earlier.client

    def _holders_against(self, request: Request) -> Iterator[Client]:
        thing, client, excluded = request.thing, request.client, EXCLUDES[request.mode]
        if thing in self.grants:
            for mode, holders in self.grants[thing].items():
                if mode & excluded:
                    yield from (each.client for each in holders if each.client is not client)
        elif thing.holder is not None and thing.holder.client is not client:
            yield from thing.holding_clients() if thing.sole_mode() & excluded else ()

    def _minds_line(self, request: Request) -> bool:
        transaction = request.transaction
        goes_first = request.thing in transaction.locks and not transaction.queues_as_postgres
        return not (request.skips_line or goes_first)

    def _ahead_of(self, request: Request) -> Iterator[Request]:
        """Those in line before the place that a request has, or would get."""
        line = self._lines.get(request.thing, ())
        held = self.modes_of(request.transaction, request.thing) if line else 0
        for earlier in line:
            if earlier is request or EXCLUDES[earlier.mode] & held:
                return
            yield earlier

    def release(self, transaction: Transaction, thing: Lockable, modes: int = ALL_MODES) -> None:
        """Release a lock before the transaction ends. Nothing may have been changed under it."""
        self.release_to_next(transaction, thing, modes)
        if not self.modes_of(transaction, thing):
            del transaction.locks[thing]

    def release_to_next(
        self, transaction: Transaction, thing: Lockable, modes: int = ALL_MODES
    ) -> None:
        """Take the lock from the transaction, and give it to those who can now have it."""
        if not (self.grants or self._lines or Touched in self.events.wanted):
            thing.holder = None  # nobody shares or awaits any lock
            thing.released()
            return
        was_holder = thing.holder is transaction
        if thing in self.grants:
            self._revoke(transaction, thing, modes)
        else:
            thing.holder = None
            self._note(thing, LINE, EXCLUDES[_EXCLUSIVE])
        if thing in self._lines:
            self._serve_line(thing)
        if thing.holder is None and thing not in self.grants:
            thing.released()
        elif was_holder:
            thing.handed_over()

    def _grant(self, request: Request) -> None:
        transaction, thing, mode = request.transaction, request.thing, request.mode
        if Touched in self.events.wanted:
            self._note(thing, 0, EXCLUDES[mode] & ~excluded_by(self.modes_of(transaction, thing)))
        if thing not in self.grants:
            holder = thing.holder
            held = () if holder is None else (_EXCLUSIVE, thing.sole_mode())
            self.grants[thing] = {each: {holder: None} for each in held if holder}
        self.grants[thing].setdefault(mode, {})[transaction] = None
        if mode & WRITERS_MODES and thing.holder is None:
            thing.holder = transaction
        transaction.locks.setdefault(thing, transaction.savepoints_made)
        request.is_granted = True

    def _revoke(self, transaction: Transaction, thing: Lockable, modes: int) -> None:
        grants, held = self.grants[thing], 0
        for mode, holders in list(grants.items()):
            if transaction in holders:
                held |= mode
                if mode & modes:
                    del holders[transaction]
                    if not holders:
                        del grants[mode]
        if thing.holder is transaction and not held & ~modes & WRITERS_MODES:
            thing.holder = None
        if not grants:
            del self.grants[thing]
        if Touched in self.events.wanted:
            self._note(thing, LINE, excluded_by(held) & ~excluded_by(held & ~modes))

    def _serve_line(self, thing: Lockable) -> None:
        """Handing the lock straight over keeps a newcomer from jumping the line."""
        for request in list(self._lines[thing]):
            if not any(self.blockers(request)):
                self._serve(request)

    def _serve(self, request: Request) -> None:
        self._leave_line(request)
        self._grant(request)
        if request.task is not None:
            self.scheduler.wake(request.task)

    def _wait_for_turn(self, request: Request, deadline: int | None) -> None:
        thing, client = request.thing, request.client
        if client.lock_timeout is not None:
            limit = self._clock.now() + client.lock_timeout
            deadline = limit if deadline is None else min(deadline, limit)
        wait = Wait(
            f"the lock on {thing.describe()}",
            lambda: list(dict.fromkeys(self.blockers(request))),
            thing,
            deadline,
        )
        if deadline is not None and deadline <= self._clock.now():
            raise _timed_out(wait)
        request.task = self.scheduler.running_task()
        self._join_line(request)
        try:
            self._break_deadlocks(request)
            if self.waiting.get(client) is request:
                self.scheduler.block(wait)
        finally:
            if self.waiting.get(client) is request:
                self._give_up(request)
        if not request.is_granted:
            raise request.refusal or _timed_out(wait)

    def _break_deadlocks(self, closer: Request) -> None:
        while cycle := find_cycle(closer.client, self._clients_awaited_by):
            requests = [self.waiting[client] for client in cycle]
            if passer := next(filter(self._may_go_out_of_turn, requests), None):
                self._serve(passer)
                continue
            victim = min(requests, key=lambda each: each.client.deadlock_priority)
            victim.refusal = deadlock_error(
                [(each.client, each.thing.describe()) for each in requests]
            )
            if Deadlocked in self.events.wanted:
                self.events.emit(Deadlocked(victim.client, requests))
            self._give_up(victim)
            if victim.task is not None:
                self.scheduler.wake(victim.task)

    def _may_go_out_of_turn(self, request: Request) -> bool:
        return request.transaction.queues_as_postgres and not any(self._holders_against(request))

    def _clients_awaited_by(self, client: Client) -> Iterator[Client]:
        self._note(client, WAITING, 0)
        return self.blockers(self.waiting[client]) if client in self.waiting else iter(())

    def _join_line(self, request: Request) -> None:
        line = self._lines.setdefault(request.thing, deque())
        if request.thing in request.transaction.locks:
            ahead = list(self._ahead_of(request)) if self._minds_line(request) else []
            line.insert(len(ahead), request)
        else:
            line.append(request)
        self.waiting[request.client] = request
        self._note_line(request)

    def _leave_line(self, request: Request) -> None:
        del self.waiting[request.client]
        self._lines[request.thing].remove(request)
        if not self._lines[request.thing]:
            del self._lines[request.thing]
        self._note_line(request)

    def _give_up(self, request: Request) -> None:
        self._leave_line(request)
        if request.thing in self._lines:
            self._serve_line(request.thing)  # those behind it may have waited only for it

    def _note_line(self, request: Request) -> None:
        self._note(request.thing, LINE, LINE)
        self._note(request.client, WAITING, WAITING)

    def _note(self, thing: object, looked_at: int, changed: int) -> None:
        if Touched in self.events.wanted:
            self.events.emit(Touched(thing, looked_at, changed))


def _timed_out(wait: Wait) -> SqlError:
    return SqlError(
        LOCK_TIMEOUT,
        "lock request timed out",
        sqlstate="55P03",
        detail=f"It was waiting for {wait}.",
        hint="End the holder's transaction, or raise SET LOCK_TIMEOUT.",
    )
