"""A queue: the inboxes of its services' endpoints, seen as one table.

Messages belong to endpoints, not to the queue or to a group, so MOVE has nothing to move.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from enum import Enum, auto
from itertools import count
from typing import TYPE_CHECKING, NamedTuple

from dialogsql.engine.broker.endpoints import Endpoint, Group
from dialogsql.engine.broker.messages import Inbox, Message, Status
from dialogsql.engine.broker.queue_messages import QueueMessages
from dialogsql.engine.broker.ready import ReadyIndex
from dialogsql.engine.catalog import Settings
from dialogsql.engine.clients import Client
from dialogsql.engine.clock import Alarm
from dialogsql.engine.guids import Guid
from dialogsql.engine.schema_objects import SchemaObject
from dialogsql.engine.transactions import Transaction

if TYPE_CHECKING:
    from dialogsql.engine.databases import Database


class ActivationSettings(NamedTuple):
    is_on: bool = False
    procedure: SchemaObject | None = None  # looked up again by name each time it starts
    max_readers: int = 0
    execute_as: str | None = None


class QueueSettings(NamedTuple):
    is_on: bool = True
    retains: bool = False
    handles_poison: bool = True
    was_poisoned: bool = False  # why it is off
    activation: ActivationSettings = ActivationSettings()


class MonitorState(Enum):
    INACTIVE = auto()
    NOTIFIED = auto()
    RECEIVES_OCCURRING = auto()


class Reader:
    """One run of an activated procedure."""

    def __init__(self, activation: ActivationSettings) -> None:
        self.activation = activation
        self.ran_receive = False
        self.took_message = False
        self.committed_receive = False


class Monitor:
    """What activation knows about one queue. The rules are in `activation`."""

    def __init__(self, check: Callable[[], None]) -> None:
        self.check = check  # to be called whenever there may be new work
        self.state = MonitorState.INACTIVE
        self.readers: dict[Client, Reader] = {}
        self.last_empty: int | None = None
        self.last_activated: int | None = None
        self.has_check_pending = False
        self.reminder: Alarm | None = None  # to notify again, if nobody has answered
        self.is_backing_off = False
        self.runs_without_progress = 0

    def note_receive(self, client: Client, *, was_empty: bool) -> None:
        self.state = MonitorState.RECEIVES_OCCURRING
        if reader := self.readers.get(client):
            reader.ran_receive = True
            reader.took_message |= not was_empty
        self.check()

    def note_commit(self, client: Client) -> None:
        if reader := self.readers.get(client):
            reader.committed_receive = True


class WaitingReader(NamedTuple):
    wake: Callable[[], None]
    has_where: bool
    wanted: Guid | None  # the handle or group id in its WHERE
    number: int  # the lowest has waited longest


class WaitingReaders:
    """Sessions in WAITFOR (RECEIVE ...). An arrival wakes only those whose WHERE it matches."""

    def __init__(self) -> None:
        self._all: dict[WaitingReader, None] = {}
        self.asleep: dict[Guid | None, dict[WaitingReader, None]] = {}  # by what they want
        self._numbers = count()

    def __len__(self) -> int:
        return len(self._all)

    def __iter__(self) -> Iterator[WaitingReader]:
        return iter(self._all)

    def add(self, wake: Callable[[], None], has_where: bool, wanted: Guid | None) -> WaitingReader:
        reader = WaitingReader(wake, has_where, wanted, next(self._numbers))
        self._all[reader] = self.asleep.setdefault(wanted, {})[reader] = None
        return reader

    def remove(self, reader: WaitingReader) -> None:
        del self._all[reader]
        if reader in (alike := self.asleep.get(reader.wanted, {})):
            del alike[reader]
            if not alike:
                del self.asleep[reader.wanted]

    def wake(self, endpoint: Endpoint | None) -> None:
        """Wake those that may want this endpoint's messages, or with None all of them."""
        if not self.asleep:
            return
        keys = list(self.asleep) if endpoint is None else [None, endpoint.handle, endpoint.group.id]
        readers = [reader for key in keys for reader in self.asleep.pop(key, ())]
        for reader in sorted(readers, key=lambda reader: reader.number):
            reader.wake()


class Queue(SchemaObject):
    type_code = "SQ"
    type_description = "SERVICE_QUEUE"
    noun = "queue"

    def __init__(self, database: Database, schema: str, name: str, settings: QueueSettings) -> None:
        super().__init__(database, schema, name)
        self.is_dropped = False
        self.ready = ReadyIndex[Group](self.wake_readers)
        self.occupied: dict[Endpoint, None] = {}  # those with a row here, of any status
        self.messages = QueueMessages(self.occupied, self._retains)
        self.settings = Settings(f'queue "{name}"', settings, self.messages.update_taken)
        self.waiting = WaitingReaders()
        self.monitor: Monitor | None = None
        self.rollbacks_in_a_row = 0
        self._next_order = 0

    def enqueue(self, endpoint: Endpoint, message: Message) -> None:
        """Add a message that has arrived. This takes no lock, whoever holds the group."""
        self._add_row(endpoint, message, Status.READY)
        was_empty = endpoint.inbox.first is None
        endpoint.inbox.add(message)
        if was_empty:
            self._offer(endpoint)
        if self.waiting.asleep or self.monitor is not None:
            self.wake_readers(endpoint)

    def retain_sent(self, endpoint: Endpoint, message: Message) -> Message:
        """RETENTION's copy, which only the sender sees until `commit_sent`."""
        copy = Message(message.type, message.body, message.sequence)
        copy.time = self.database.clock.now()
        self.messages.uncommitted.add(copy)
        self._add_row(endpoint, copy, Status.SENT)
        endpoint.inbox.retain(Status.SENT, copy)
        return copy

    def commit_sent(self, endpoint: Endpoint, copy: Message) -> None:
        if copy in self.messages.uncommitted:  # else it has gone with its endpoint
            self.messages.uncommitted.remove(copy)
            if self.messages.is_indexed:
                self.messages.update(endpoint, copy, Status.SENT)

    def undo_sent(self, endpoint: Endpoint, copy: Message) -> None:
        inbox = endpoint.inbox
        if copy in self.messages.uncommitted:
            self.messages.remove([copy])
            inbox.forget_last_retained()
            if inbox.first is None and not inbox.taken and inbox.retained is None:
                self._vacate(endpoint)

    def take(self, endpoint: Endpoint, limit: int) -> list[Message]:
        """RECEIVE. Other transactions still see the messages until `commit_take`."""
        messages = endpoint.inbox.take(limit)
        if self.messages.is_indexed:
            for message in messages:
                self.messages.update(endpoint, message, Status.READY, is_taken=True)
        return messages

    def commit_take(self, endpoint: Endpoint) -> None:
        """Commit all that the transaction has taken from this endpoint."""
        inbox = endpoint.inbox
        messages, inbox.taken = inbox.taken, None
        if messages is None:
            return
        if self.settings.committed.retains:
            for message in messages:
                inbox.retain(Status.RECEIVED, message)
                if self.messages.is_indexed:
                    self.messages.update(endpoint, message, Status.RECEIVED)
            return
        self.messages.remove(messages)
        if inbox.first is None and inbox.retained is None:
            self._vacate(endpoint)

    def undo_take(self, endpoint: Endpoint, messages: list[Message]) -> None:
        endpoint.inbox.put_back(messages)
        if self.messages.is_indexed:
            for message in messages:
                self.messages.update(endpoint, message, Status.READY)
        self.make_ready(endpoint)

    def make_ready(self, endpoint: Endpoint) -> None:
        """The endpoint's messages can be received again, after a rollback or a move."""
        if endpoint.inbox.first is not None:
            self._offer(endpoint)
            self.ready.sweep(len(self.occupied))
            self.wake_readers(endpoint)

    def wake_readers(self, endpoint: Endpoint | None = None) -> None:
        """Make the waiting readers, the longest waiter first, and the monitor look again."""
        self.waiting.wake(endpoint)
        if self.monitor is not None:
            self.monitor.check()

    def remove_messages(self, endpoint: Endpoint) -> Inbox:
        """Remove all the endpoint's rows, and return them."""
        inbox = endpoint.inbox
        if endpoint in self.occupied:
            self.messages.remove([message for _, message in inbox.rows()])
            endpoint.inbox = Inbox()
            self._vacate(endpoint)
        return inbox

    def move_endpoints_here(self, endpoints: list[Endpoint]) -> None:
        """ALTER SERVICE has moved these endpoints here, with their messages."""
        rows = [(row, each) for each in endpoints for row in each.inbox.rows()]
        for (status, message), endpoint in sorted(rows, key=lambda each: each[0][1].order):
            endpoint.queue.occupied.pop(endpoint, None)
            is_uncommitted = message in endpoint.queue.messages.uncommitted
            endpoint.queue.messages.remove([message])
            if is_uncommitted:
                self.messages.uncommitted.add(message)
            self._add_row(endpoint, message, status)
        self.messages.update_taken()
        for endpoint in endpoints:
            endpoint.queue = self
            endpoint.group.move_to(self)
            if endpoint.moved_from is not None:
                endpoint.moved_from.move_to(self)
        for endpoint in endpoints:
            self.make_ready(endpoint)

    def rows(self, reader: Transaction | None) -> list[tuple[Status, Endpoint, Message]]:
        return [row[:3] for row in self.messages.read(reader)]

    def group_holders(self) -> list[Client]:
        """The clients whose locks keep others from messages in this queue."""
        inboxes = (each for each in self.occupied if each.inbox.first or each.inbox.taken)
        holders = (client for each in inboxes for client in each.group.holding_clients())
        return list(dict.fromkeys(holders))

    def _retains(self, transaction: Transaction) -> bool:
        return self.settings.get(transaction).retains

    def _add_row(self, endpoint: Endpoint, message: Message, status: Status) -> None:
        message.order = self._next_order
        self._next_order += 1
        self.occupied[endpoint] = None
        self.messages.row_count += 1
        if self.messages.is_indexed:
            self.messages.update(endpoint, message, status)

    def _offer(self, endpoint: Endpoint) -> None:
        rank = endpoint.rank()
        endpoint.group.offer(endpoint, rank)
        self.ready.offer(endpoint.group, rank)

    def _vacate(self, endpoint: Endpoint) -> None:
        del self.occupied[endpoint]
        self.ready.sweep(len(self.occupied))
