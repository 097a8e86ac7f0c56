"""A queue: the inboxes of its services' endpoints, seen as one table.

Messages belong to endpoints, not to the queue or to a group, so MOVE has nothing to move.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from dialogsql.engine.broker.messages import Inbox, Message, Status
from dialogsql.engine.broker.ready import ReadyIndex
from dialogsql.engine.catalog import Settings
from dialogsql.engine.schema_objects import SchemaObject

if TYPE_CHECKING:
    from collections.abc import Callable

    from dialogsql.engine.broker.activation import Monitor
    from dialogsql.engine.broker.endpoints import Endpoint
    from dialogsql.engine.clients import Client
    from dialogsql.engine.databases import Database
    from dialogsql.engine.transactions import Transaction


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


class WaitingReader(NamedTuple):
    wake: Callable[[], None]
    has_where: bool


class Queue(SchemaObject):
    type_code = "SQ"
    type_description = "SERVICE_QUEUE"
    noun = "queue"

    def __init__(self, database: Database, schema: str, name: str, settings: QueueSettings) -> None:
        super().__init__(database, schema, name)
        self.settings = Settings(f'queue "{name}"', settings)
        self.is_dropped = False
        self.ready = ReadyIndex(self.announce)
        self.occupied: dict[Endpoint, None] = {}  # those with a row here, of any status
        self.waiting: list[WaitingReader] = []  # longest first
        self.monitor: Monitor | None = None
        self.rollbacks_in_a_row = 0
        self._next_order = 0

    def enqueue(self, endpoint: Endpoint, message: Message) -> None:
        """An arrival. It takes no lock, and does not care who holds the group."""
        self._number(endpoint, message)
        endpoint.inbox.add(message)
        if endpoint.inbox.ticket is None:
            self.ready.offer(endpoint)
        if self.waiting or self.monitor:
            self.announce()

    def retain_sent(self, endpoint: Endpoint, message: Message) -> None:
        copy = Message(message.type, message.body, message.sequence)
        copy.time = self.database.clock.now()
        self._number(endpoint, copy)
        endpoint.inbox.retain(Status.SENT, copy)

    def retain_received(self, endpoint: Endpoint, messages: list[Message]) -> None:
        self.occupied[endpoint] = None
        for message in messages:
            endpoint.inbox.retain(Status.RECEIVED, message)

    def offer_again(self, endpoint: Endpoint) -> None:
        """A rollback has given the endpoint's messages back."""
        if endpoint.inbox.first is not None:
            self.ready.offer(endpoint)
            self.ready.sweep(len(self.occupied))
            self.announce()

    def announce(self) -> None:
        """Something has changed. Each waiting reader looks for itself, the longest waiter first."""
        for reader in self.waiting:
            reader.wake()
        if self.monitor is not None:
            self.monitor.check()

    def vacate(self, endpoint: Endpoint) -> Inbox:
        """Remove all the endpoint's rows, and return them."""
        inbox = endpoint.inbox
        if endpoint in self.occupied:
            del self.occupied[endpoint]
            endpoint.inbox = Inbox()
            self.ready.sweep(len(self.occupied))
        return inbox

    def take_over(self, endpoints: list[Endpoint]) -> None:
        """ALTER SERVICE has moved these endpoints here, with their messages."""
        rows = [(message, each) for each in endpoints for _, message in _rows_of(each, None)]
        for message, endpoint in sorted(rows, key=lambda row: row[0].order):
            endpoint.queue.occupied.pop(endpoint, None)
            self._number(endpoint, message)
        for endpoint in endpoints:
            endpoint.queue = self
            endpoint.inbox.ticket = None
            self.offer_again(endpoint)

    def rows(self, reader: Transaction | None) -> list[tuple[Status, Endpoint, Message]]:
        """What SELECT shows: the committed rows, less those that the reader has itself removed."""
        rows = [
            (status, endpoint, message)
            for endpoint in self.occupied
            for status, message in _rows_of(endpoint, reader)
        ]
        return sorted(rows, key=lambda row: row[2].order)

    def group_holders(self) -> list[Client]:
        """The clients whose locks keep others from messages in this queue."""
        inboxes = (each for each in self.occupied if each.inbox.first or each.inbox.taken)
        holders = (client for each in inboxes for client in each.group.holding_clients())
        return list(dict.fromkeys(holders))

    def _number(self, endpoint: Endpoint, message: Message) -> None:
        message.order = self._next_order
        self._next_order += 1
        self.occupied[endpoint] = None


def _rows_of(endpoint: Endpoint, reader: Transaction | None) -> list[tuple[Status, Message]]:
    inbox = endpoint.inbox
    is_own = endpoint.is_held_by(reader)
    if is_own and endpoint.is_ending:
        return []
    rows = [(Status.READY, message) for message in inbox] + (inbox.retained or [])
    if not is_own:
        rows += [(Status.READY, message) for message in inbox.taken or ()]
    elif endpoint.queue.settings.get(reader).retains:
        rows += [(Status.RECEIVED, message) for message in inbox.taken or ()]
    return rows
