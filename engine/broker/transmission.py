"""The transmission queue: messages that were committed and could not be delivered.

Invariant: once an endpoint has a message here, its later ones go behind it, so order is kept.
"""

from collections import deque
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

from dialogsql.engine.broker.endpoints import Endpoint, State
from dialogsql.engine.broker.messages import Message
from dialogsql.engine.broker.routing import Obstacle
from dialogsql.engine.databases import Database
from dialogsql.engine.guids import Guid
from dialogsql.engine.listings import EVERYBODY, KeyRange, Listing, Version, equal_to
from dialogsql.engine.transactions import Transaction


class Outbox:
    def __init__(self, obstacle: Obstacle) -> None:
        self.obstacle = obstacle  # what stops the first message
        self.messages: deque[tuple[int, Message]] = deque()  # each with its order among all


class HeldRow(NamedTuple):
    sender: Endpoint
    message: Message
    outbox: Outbox


class TransmissionQueue:
    def __init__(self) -> None:
        self.outboxes: dict[Endpoint, Outbox] = {}
        self._senders: dict[str, dict[Endpoint, None]] = {}  # by the name of the far service
        self._rows: dict[int, HeldRow] = {}  # by sending order
        self._listing = Listing(self._rows, self._versions_of)
        self._orders = count()

    def hold(self, sender: Endpoint, message: Message, obstacle: Obstacle) -> None:
        if sender not in self.outboxes:
            self.outboxes[sender] = Outbox(obstacle)
            self._senders.setdefault(sender.far_service, {})[sender] = None
        outbox, order = self.outboxes[sender], next(self._orders)
        outbox.messages.append((order, message))
        self._rows[order] = HeldRow(sender, message, outbox)
        self._listing.changed(order)

    def remove_first(self, sender: Endpoint) -> None:
        if (outbox := self.outboxes.get(sender)) is None:
            return
        self._remove_row(outbox.messages.popleft()[0])
        if not outbox.messages:
            self.discard(sender)

    def discard(self, sender: Endpoint) -> None:
        if (outbox := self.outboxes.pop(sender, None)) is None:
            return
        for order, _ in outbox.messages:
            self._remove_row(order)
        alike = self._senders[sender.far_service]
        del alike[sender]
        if not alike:
            del self._senders[sender.far_service]

    def senders_to(self, service_name: str) -> list[Endpoint]:
        return list(self._senders.get(service_name, ()))

    def sender_changed(self, sender: Endpoint) -> None:
        """A transaction that is removing a sender no longer sees its messages."""
        if self._listing.orders and sender in self.outboxes:
            for order, _ in self.outboxes[sender].messages:
                self._listing.changed(order)

    def read(
        self, reader: Transaction | None, database: Database, *, handle: Guid | None = None
    ) -> Iterator[HeldRow]:
        """One database's held messages, in sending order."""
        if handle is None:
            return self._listing.read(reader, _by_database, equal_to(database.database_id))
        key = (database.database_id, handle)
        return self._listing.read(reader, _by_handle, KeyRange(key, key))

    def count(self, reader: Transaction | None, database: Database) -> int:
        return self._listing.count(reader, _by_database, equal_to(database.database_id))

    def _remove_row(self, order: int) -> None:
        del self._rows[order]
        self._listing.removed(order)

    def _versions_of(self, order: int) -> list[Version[HeldRow]]:
        row = self._rows[order]
        holder = row.sender.group.holder
        is_hidden = holder is not None and row.sender.state_seen_by(holder) is State.REMOVED
        return [((holder, False) if is_hidden else EVERYBODY, order, row)]


def _by_database(row: HeldRow) -> tuple[int]:
    return (row.sender.service.database.database_id,)


def _by_handle(row: HeldRow) -> tuple[int, Guid]:
    return (*_by_database(row), row.sender.handle)
