"""RECEIVE and GET CONVERSATION GROUP.

Invariant: one statement takes from one conversation group, and locks it. Other readers skip that
group, so they work in parallel and still no dialog is ever processed out of order.
"""

import sys
from collections import deque
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from dialogsql.engine.broker import errors
from dialogsql.engine.broker.endpoints import HAS_ENDED, Endpoint, Group
from dialogsql.engine.broker.events import NothingReceived, Received
from dialogsql.engine.broker.handles import note_look_up
from dialogsql.engine.broker.messages import Message
from dialogsql.engine.broker.objects import Service
from dialogsql.engine.broker.poison import PoisonDetector
from dialogsql.engine.broker.queues import Queue
from dialogsql.engine.clients import Client
from dialogsql.engine.clock import Clock
from dialogsql.engine.errors import SqlError
from dialogsql.engine.footprints import Scanned
from dialogsql.engine.guids import Guid
from dialogsql.engine.locks import LOCK_TIMEOUT
from dialogsql.engine.observers import Events
from dialogsql.engine.scheduler import Scheduler, Wait
from dialogsql.engine.transactions import Transaction

ALL = sys.maxsize
_REMEMBERED_MESSAGES = 32


class Where(NamedTuple):
    """Narrows RECEIVE to one group, or with `is_handle` to one dialog. None matches nothing."""

    id: Guid | None
    is_handle: bool


class WaitFor(NamedTuple):
    """WAITFOR. With no deadline it waits for ever."""

    deadline: int | None = None


@dataclass(eq=False, repr=False)
class Receiving:
    _clock: Clock
    _events: Events
    _scheduler: Scheduler
    _poison: PoisonDetector
    # For an observer that only now and then looks back, and would not pay for `Received`.
    latest: deque[Message] = field(default_factory=lambda: deque(maxlen=_REMEMBERED_MESSAGES))

    def receive(
        self,
        transaction: Transaction,
        queue: Queue,
        limit: int = ALL,
        where: Where | None = None,
        wait_for: WaitFor | None = None,
    ) -> list[tuple[Endpoint, Message]]:
        first = self._lock_next(transaction, queue, where, wait_for) if limit else None
        rows: list[tuple[Endpoint, Message]] = []
        if first is not None:
            self._take(transaction, first, limit, rows)
            if not (where and where.is_handle):
                while len(rows) < limit and (endpoint := first.group.next_endpoint()):
                    self._take(transaction, endpoint, limit - len(rows), rows)
        if not rows or queue.monitor is not None:
            self._report(transaction.client, queue, where, was_empty=not rows)
        return rows

    def get_group(
        self, transaction: Transaction, queue: Queue, wait_for: WaitFor | None = None
    ) -> Guid | None:
        """Lock the group that RECEIVE would serve, and take nothing."""
        endpoint = self._lock_next(transaction, queue, None, wait_for)
        if endpoint is None:
            self._report(transaction.client, queue, None, was_empty=True)
        return None if endpoint is None else endpoint.group.id

    def _report(self, client: Client, queue: Queue, where: Where | None, was_empty: bool) -> None:
        if was_empty and NothingReceived in self._events.wanted:
            self._events.emit(NothingReceived(client, queue))
        if monitor := queue.monitor:
            if was_empty and where is None:
                monitor.last_empty = self._clock.now()
            monitor.note_receive(client, was_empty=was_empty)

    def _take(
        self,
        transaction: Transaction,
        endpoint: Endpoint,
        limit: int,
        rows: list[tuple[Endpoint, Message]],
    ) -> None:
        messages = endpoint.queue.take(endpoint, limit)
        transaction.changes.append(_Receive(self._poison, transaction, endpoint, messages))
        self.latest += messages
        for message in messages:
            rows.append((endpoint, message))
            if Received in self._events.wanted:
                self._events.emit(Received(transaction.client, endpoint, message))

    def _lock_next(
        self, transaction: Transaction, queue: Queue, where: Where | None, wait_for: WaitFor | None
    ) -> Endpoint | None:
        """The endpoint to serve first, with its group locked."""
        while True:
            _check_usable(transaction, queue)
            if where is None and Scanned in self._events.wanted:
                self._events.emit(Scanned(queue, is_receive=True))
            if where is not None:
                endpoint = self._lock_group_in_where(transaction, queue, where, wait_for)
            elif (group := queue.ready.best(transaction)) is not None:
                transaction.lock_manager.acquire(transaction, group)
                endpoint = group.next_endpoint()
            else:
                endpoint = None
            if endpoint is not None or wait_for is None:
                return endpoint
            awaited = where and _group_in_where(transaction, queue, where)
            if not self._wait_for_message(transaction, queue, where, wait_for.deadline):
                return None
            if awaited is not None:
                _check_service_stayed(transaction, awaited.service, queue)

    def _lock_group_in_where(
        self, transaction: Transaction, queue: Queue, where: Where, wait_for: WaitFor | None
    ) -> Endpoint | None:
        """With WHERE there is no other group to turn to, so this waits for the lock."""
        deadline = None if wait_for is None else wait_for.deadline
        group = _group_in_where(transaction, queue, where)
        if group is None:
            return None
        was_held = group.holder is transaction
        try:
            waited = transaction.lock_manager.acquire(transaction, group, deadline)
        except SqlError as error:
            if error.number == LOCK_TIMEOUT and deadline and self._clock.now() >= deadline:
                return None
            raise
        if waited:
            _check_usable(transaction, queue)
            _check_service_stayed(transaction, group.service, queue)
        is_same = not waited or _group_in_where(transaction, queue, where) is group
        if is_same and (endpoint := _first_ready(group, where)):
            return endpoint
        if not was_held:
            transaction.lock_manager.release(transaction, group)
            queue.ready.reopen(transaction)
        return None if is_same else self._lock_group_in_where(transaction, queue, where, wait_for)

    def _wait_for_message(
        self, transaction: Transaction, queue: Queue, where: Where | None, deadline: int | None
    ) -> bool:
        if deadline is not None and deadline <= self._clock.now():
            return False
        wait = Wait(
            f'a message in queue "{queue.name}"',
            lambda: [each for each in queue.group_holders() if each is not transaction.client],
            queue,
            deadline,
            "which has groups locked by",
        )
        wake = partial(self._scheduler.wake, self._scheduler.running_task())
        reader = queue.waiting.add(wake, where is not None, where.id if where else None)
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


def _check_service_stayed(transaction: Transaction, service: Service, queue: Queue) -> None:
    """Otherwise a RECEIVE would go on waiting for a message that can no longer come."""
    if service.database.broker.services.get(transaction, service.name) is not service:
        message = f'service "{service.name}" was dropped while RECEIVE waited for its dialog'
        raise SqlError(8423, message, sqlstate=errors.UNDEFINED)
    if (now := service.settings.get(transaction).queue) is not queue:
        message = f'service "{service.name}" was moved to queue "{now.name}" while RECEIVE waited'
        raise SqlError(8468, message, sqlstate=errors.WRONG_STATE)


def _group_in_where(transaction: Transaction, queue: Queue, where: Where) -> Group | None:
    directory = queue.database.broker
    if where.id is None:
        return None
    note_look_up(transaction, where.id)
    if Scanned in transaction.events.wanted:
        transaction.events.emit(Scanned(queue, is_receive=True))
    if not where.is_handle:
        group = directory.groups.get(where.id)
        return group if group is not None and group.queue is queue else None
    endpoint = directory.endpoints.get(where.id)
    if endpoint is None or endpoint.state in HAS_ENDED:
        raise errors.unknown_handle(where.id)
    if endpoint.is_ending and endpoint.is_held_by(transaction):
        raise errors.unknown_handle(where.id)
    return endpoint.group if endpoint.queue is queue else None


def _first_ready(group: Group, where: Where) -> Endpoint | None:
    if where.id is None or not where.is_handle:
        return group.next_endpoint()
    endpoint = group.service.database.broker.endpoints[where.id]
    return endpoint if endpoint.is_ready_in(group) else None


@dataclass(eq=False, repr=False, slots=True)
class _Receive:
    _poison: PoisonDetector
    _transaction: Transaction
    _endpoint: Endpoint
    _messages: list[Message]

    def apply(self) -> None:
        endpoint = self._endpoint
        queue = endpoint.queue
        queue.rollbacks_in_a_row = 0
        if queue.monitor is not None:
            queue.monitor.note_commit(self._transaction.client)
        queue.commit_take(endpoint)

    def discard(self) -> None:
        endpoint = self._endpoint
        if endpoint.state in HAS_ENDED:
            return
        if self._transaction.is_rolling_back:
            self._poison.note_rollback(self._transaction, endpoint.queue)
        endpoint.queue.undo_take(endpoint, self._messages)
