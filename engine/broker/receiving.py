"""RECEIVE and GET CONVERSATION GROUP.

Invariant: one statement takes from one conversation group, and locks it. Other readers skip that
group, so they work in parallel and still no dialog is ever processed out of order.
"""

from __future__ import annotations

import sys
from collections import deque
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from dialogsql.engine.broker import errors
from dialogsql.engine.broker.endpoints import HAS_ENDED, Endpoint, Group
from dialogsql.engine.broker.events import NothingReceived, Received
from dialogsql.engine.broker.messages import Message
from dialogsql.engine.broker.poison import PoisonWatch
from dialogsql.engine.broker.queues import Queue, WaitingReader
from dialogsql.engine.errors import SqlError
from dialogsql.engine.guids import Guid
from dialogsql.engine.locks import LOCK_TIMEOUT
from dialogsql.engine.scheduler import Wait
from dialogsql.engine.transactions import Transaction

if TYPE_CHECKING:
    from dialogsql.engine.instance import Engine

ALL = sys.maxsize
_REMEMBERED_MESSAGES = 32


class Where(NamedTuple):
    """Narrows RECEIVE to one group, or with `is_handle` to one dialog. None matches nothing."""

    id: Guid | None
    is_handle: bool


class Patience(NamedTuple):
    """WAITFOR. With no deadline it waits for ever."""

    deadline: int | None = None


class Receiving:
    def __init__(self, engine: Engine, poison: PoisonWatch) -> None:
        self._clock = engine.clock
        self._events = engine.events
        self._locks = engine.locks
        self._scheduler = engine.scheduler
        self._poison = poison
        # For an observer that only now and then looks back, and would not pay for `Received`.
        self.latest: deque[Message] = deque(maxlen=_REMEMBERED_MESSAGES)

    def receive(
        self,
        transaction: Transaction,
        queue: Queue,
        limit: int = ALL,
        where: Where | None = None,
        patience: Patience | None = None,
    ) -> list[tuple[Endpoint, Message]]:
        first = self._lock_next(transaction, queue, where, patience) if limit else None
        rows: list[tuple[Endpoint, Message]] = []
        if first is not None:
            self._take(transaction, first, limit, rows)
            if len(rows) < limit and not (where and where.is_handle):
                for endpoint in _ready_in(first.group):
                    if room := limit - len(rows):
                        self._take(transaction, endpoint, room, rows)
        elif NothingReceived in self._events.wanted:
            self._events.emit(NothingReceived(transaction.client, queue))
        if queue.monitor is not None:
            queue.monitor.note_receive(transaction.client, was_empty=not rows, where=where)
        return rows

    def get_group(
        self, transaction: Transaction, queue: Queue, patience: Patience | None = None
    ) -> Guid | None:
        """Lock the group that RECEIVE would serve, and take nothing."""
        endpoint = self._lock_next(transaction, queue, None, patience)
        if endpoint is None and NothingReceived in self._events.wanted:
            self._events.emit(NothingReceived(transaction.client, queue))
        if endpoint is None and queue.monitor is not None:
            queue.monitor.note_receive(transaction.client, was_empty=True, where=None)
        return None if endpoint is None else endpoint.group.id

    def _take(
        self,
        transaction: Transaction,
        endpoint: Endpoint,
        limit: int,
        rows: list[tuple[Endpoint, Message]],
    ) -> None:
        messages = endpoint.inbox.take(limit)
        transaction.changes.append(_Receive(self._poison, transaction, endpoint, messages))
        self.latest += messages
        for message in messages:
            rows.append((endpoint, message))
            if Received in self._events.wanted:
                self._events.emit(Received(transaction.client, endpoint, message))

    def _lock_next(
        self, transaction: Transaction, queue: Queue, where: Where | None, patience: Patience | None
    ) -> Endpoint | None:
        """The endpoint to serve first, with its group locked."""
        while True:
            _check_usable(transaction, queue)
            if where is not None:
                endpoint = self._lock_named(transaction, queue, where, patience)
            elif (endpoint := queue.ready.best(transaction)) is not None:
                self._locks.acquire(transaction, endpoint.group)
            if endpoint is not None or patience is None:
                return endpoint
            if not self._await_change(transaction, queue, where, patience.deadline):
                return None

    def _lock_named(
        self, transaction: Transaction, queue: Queue, where: Where, patience: Patience | None
    ) -> Endpoint | None:
        """With WHERE there is no other group to turn to, so this waits for the lock."""
        deadline = None if patience is None else patience.deadline
        group = _named_group(transaction, queue, where)
        if group is None:
            return None
        was_held = group.holder is transaction
        try:
            waited = self._locks.acquire(transaction, group, deadline)
        except SqlError as error:
            if error.number == LOCK_TIMEOUT and deadline and self._clock.now() >= deadline:
                return None
            raise
        if waited:
            _check_usable(transaction, queue)
        is_same = not waited or _named_group(transaction, queue, where) is group
        ready = _ready_in(group, where.id if where.is_handle else None) if is_same else []
        if ready:
            return ready[0]
        if not was_held:
            self._locks.release(transaction, group)
            queue.ready.reopen(transaction)
        return None if is_same else self._lock_named(transaction, queue, where, patience)

    def _await_change(
        self, transaction: Transaction, queue: Queue, where: Where | None, deadline: int | None
    ) -> bool:
        if deadline is not None and deadline <= self._clock.now():
            return False
        wait = Wait(
            f'a message in queue "{queue.name}"',
            lambda: [each for each in queue.group_holders() if each is not transaction.client],
            queue,
            deadline,
        )
        wake = partial(self._scheduler.wake, self._scheduler.running_task())
        reader = WaitingReader(wake, has_where=where is not None)
        queue.waiting.append(reader)
        try:
            # After a time-out, look once more: a message may have come at that very moment.
            self._scheduler.block(wait)
        finally:
            queue.waiting.remove(reader)
        return True


def _check_usable(transaction: Transaction, queue: Queue) -> None:
    if queue.is_dropped:
        raise SqlError(208, f'queue "{queue.name}" was dropped', sqlstate="42P01")
    if not queue.settings.get(transaction).is_on:
        raise errors.queue_off(queue)


def _named_group(transaction: Transaction, queue: Queue, where: Where) -> Group | None:
    directory = queue.database.broker
    if where.id is None:
        return None
    if not where.is_handle:
        group = directory.groups.get(where.id)
        return group if group is not None and group.endpoints[0].queue is queue else None
    endpoint = directory.endpoints.get(where.id)
    if endpoint is None or endpoint.state in HAS_ENDED:
        raise errors.unknown_handle(where.id)
    if endpoint.is_ending and endpoint.is_held_by(transaction):
        raise errors.unknown_handle(where.id)
    return endpoint.group if endpoint.queue is queue else None


def _ready_in(group: Group, handle: Guid | None = None) -> list[Endpoint]:
    """The endpoints of a locked group that have messages, in the order they are served."""
    members = group.endpoints
    if handle is not None:
        members = [group.service.database.broker.endpoints[handle]]
    ready = {
        each: (-each.priority, each.inbox.oldest_order())
        for each in members
        if each.inbox.first is not None and each.group is group and not each.is_ending
    }
    return sorted(ready, key=ready.__getitem__)


class _Receive:
    __slots__ = ("_endpoint", "_messages", "_poison", "_transaction")

    def __init__(
        self,
        poison: PoisonWatch,
        transaction: Transaction,
        endpoint: Endpoint,
        messages: list[Message],
    ) -> None:
        self._poison = poison
        self._transaction = transaction
        self._endpoint = endpoint
        self._messages = messages

    def apply(self) -> None:
        endpoint = self._endpoint
        inbox, queue = endpoint.inbox, endpoint.queue
        queue.rollbacks_in_a_row = 0
        if queue.monitor is not None:
            queue.monitor.note_progress(self._transaction.client)
        if endpoint.state in HAS_ENDED:
            return
        inbox.taken = None
        if queue.settings.committed.retains:
            queue.retain_received(endpoint, self._messages)
        elif inbox.first is None and inbox.retained is None:
            queue.vacate(endpoint)

    def discard(self) -> None:
        endpoint = self._endpoint
        if endpoint.state in HAS_ENDED:
            return
        endpoint.inbox.put_back(self._messages)
        if self._transaction.is_rolling_back:
            self._poison.note_rollback(self._transaction, endpoint.queue)
        endpoint.queue.offer_again(endpoint)
