"""LISTEN and NOTIFY, as PostgreSQL has them.

1. NOTIFY, LISTEN and UNLISTEN only note a wish in the transaction. An equal NOTIFY merges.
2. At commit, LISTEN and UNLISTEN take effect, and then the notifications join one queue for the
   whole instance. So transactions are heard whole, in commit order.
3. Each listener has a position in that queue. Between its transactions it reads on from there,
   keeping what is on the channels it has by then.
4. What every listener has passed is dropped. A listener in a long transaction therefore pins the
   queue, and once that is full, commits that notify fail.
"""

from __future__ import annotations

from collections import deque
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from dialogsql.engine.clients import Client
from dialogsql.engine.clock import SECOND, Clock
from dialogsql.engine.errors import UNNUMBERED, SqlError, SqlWarning
from dialogsql.engine.events import (
    Cautioned,
    Events,
    Heard,
    ListeningChanged,
    Merged,
    Notified,
    NotifyIssued,
)
from dialogsql.engine.transactions import Transaction

if TYPE_CHECKING:
    from dialogsql.engine.databases import Database

DEFAULT_QUEUE_PAGES = 1_048_576
MAX_CHANNEL_BYTES = 63
MAX_PAYLOAD_BYTES = 7999

_PAGE_BYTES = 8192
_ENTRY_HEADER_BYTES = 18
_WARNING_INTERVAL = 5 * SECOND


class Notification(NamedTuple):
    database: Database
    channel: str
    payload: str
    sender_pid: int


class Listener:
    def __init__(self, client: Client, position: int) -> None:
        self.client = client
        self.position = position  # how many notifications of all time it has passed
        self.channels: dict[tuple[Database, str], None] = {}  # oldest first


class _Wishes:
    """What one transaction has asked for so far."""

    def __init__(self) -> None:
        self.notifications: dict[Notification, None] = {}  # in sending order
        self.listens: list[tuple[Database, str | None, bool]] = []


class NotifyChange:
    """One wish. The first of a transaction carries all of them out when it is applied."""

    __slots__ = ("_notification", "_owner", "_transaction")

    def __init__(
        self, owner: Notifications, transaction: Transaction, notification: Notification | None
    ) -> None:
        self._owner = owner
        self._transaction = transaction
        self._notification = notification  # None for LISTEN and UNLISTEN

    def apply(self) -> None:
        self._owner.carry_out(self._transaction)

    def discard(self) -> None:
        wishes = self._owner.wishes[self._transaction]
        if self._notification is None:
            wishes.listens.pop()
        else:
            del wishes.notifications[self._notification]
        if not wishes.listens and not wishes.notifications:
            del self._owner.wishes[self._transaction]


class Notifications:
    def __init__(self, max_pages: int, clock: Clock, events: Events) -> None:
        self._max_pages = max_pages
        self._clock = clock
        self._events = events
        self.wishes: dict[Transaction, _Wishes] = {}
        self.listeners: dict[Client, Listener] = {}
        self._queue: deque[tuple[Notification, int]] = deque()  # each with the offset before it
        self._dropped = 0
        self._head = 0  # the offset in bytes at which the next one goes
        self._last_warning: int | None = None

    def listen(self, transaction: Transaction, database: Database, channel: str) -> None:
        self._wish(transaction, None).listens.append((database, channel, True))

    def unlisten(self, transaction: Transaction, database: Database, channel: str | None) -> None:
        """None means every channel, in every database."""
        self._wish(transaction, None).listens.append((database, channel, False))

    def notify(
        self, transaction: Transaction, database: Database, channel: str, payload: str
    ) -> None:
        _check_sizes(channel, payload)
        notification = Notification(database, channel, payload, transaction.client.pid)
        earlier = self.wishes.get(transaction)
        merged = earlier is not None and notification in earlier.notifications
        if not merged:
            self._wish(transaction, notification).notifications[notification] = None
        if NotifyIssued in self._events.wanted:
            self._events.emit(NotifyIssued(transaction.client, notification, merged))
        if merged and Merged in self._events.wanted:
            self._events.emit(Merged(transaction.client, notification))

    def channels_of(self, client: Client) -> list[str]:
        listener = self.listeners.get(client)
        return [] if listener is None else [channel for _, channel in listener.channels]

    def backlog(self, listener: Listener) -> list[Notification]:
        """What the listener would hear if it read on now."""
        unread = self._dropped + len(self._queue) - listener.position
        heard = []
        for notification, _ in islice(reversed(self._queue), unread):
            if (notification.database, notification.channel) in listener.channels:
                heard.append(notification)
        heard.reverse()
        return heard

    def take(self, client: Client) -> list[Notification]:
        """Read on. The caller knows whether the client is between transactions."""
        listener = self.listeners.get(client)
        end = self._dropped + len(self._queue)
        if listener is None or listener.position == end:
            return []
        heard = self.backlog(listener)
        was_last = listener.position == self._dropped
        listener.position = end
        if was_last:
            self._drop_passed()
        if Heard in self._events.wanted:
            for notification in heard:
                self._events.emit(Heard(client, notification))
        return heard

    def forget(self, client: Client) -> None:
        if self.listeners.pop(client, None) is not None:
            self._drop_passed()

    def usage(self) -> float:
        """The share of the queue's pages that is in use."""
        return (self._head // _PAGE_BYTES - self._tail_page()) / self._max_pages

    def carry_out(self, transaction: Transaction) -> None:
        wishes = self.wishes.pop(transaction, None)
        if wishes is None:
            return
        client = transaction.client
        if wishes.listens:
            self._change_channels(client, wishes)
        for notification in wishes.notifications:
            if self.listeners:
                self._queue.append((notification, self._head))
                self._head = _offset_after(self._head, notification)
            if Notified in self._events.wanted:
                key = (notification.database, notification.channel)
                hearers = [each.client for each in self.listeners.values() if key in each.channels]
                self._events.emit(Notified(client, notification, hearers))

    def _wish(self, transaction: Transaction, notification: Notification | None) -> _Wishes:
        if transaction not in self.wishes:
            self.wishes[transaction] = _Wishes()
            transaction.before_commit.append(lambda: self._check_room(transaction))
        transaction.changes.append(NotifyChange(self, transaction, notification))
        return self.wishes[transaction]

    def _change_channels(self, client: Client, wishes: _Wishes) -> None:
        newcomer = Listener(client, self._dropped + len(self._queue))
        channels = self.listeners.setdefault(client, newcomer).channels
        for database, channel, is_listening in wishes.listens:
            for key in list(channels) if channel is None else [(database, channel)]:
                if is_listening == (key in channels):
                    continue
                if is_listening:
                    channels[key] = None
                else:
                    del channels[key]
                if ListeningChanged in self._events.wanted:
                    self._events.emit(ListeningChanged(client, key[0].name, key[1], is_listening))
        if not channels:
            self.forget(client)

    def _drop_passed(self) -> None:
        slowest = self._dropped + len(self._queue)
        for listener in self.listeners.values():
            if listener.position < slowest:
                slowest = listener.position
        while self._dropped < slowest:
            self._queue.popleft()
            self._dropped += 1

    def _tail_page(self) -> int:
        return (self._queue[0][1] if self._queue else self._head) // _PAGE_BYTES

    def _check_room(self, transaction: Transaction) -> None:
        wishes = self.wishes.get(transaction)
        if wishes is None or not wishes.notifications:
            return
        # None takes more than a page, so in a queue this empty there is nothing to add up.
        if len(self._queue) + len(wishes.notifications) < self._max_pages // 2:
            return
        self._warn_if_half_full()
        head = self._head
        for notification in wishes.notifications:
            head = _offset_after(head, notification)
        if (head - 1) // _PAGE_BYTES - self._tail_page() >= self._max_pages:
            raise self._full()

    def _slowest_listener(self) -> Client:
        return min(self.listeners.values(), key=lambda listener: listener.position).client

    def _warn_if_half_full(self) -> None:
        usage = self.usage()
        if usage < 0.5:
            return
        now = self._clock.now()
        if self._last_warning is not None and now - self._last_warning < _WARNING_INTERVAL:
            return
        self._last_warning = now
        slowest = self._slowest_listener()
        warning = SqlWarning(
            f"NOTIFY queue is {usage * 100:.0f}% full",
            detail=f"The server process with PID {slowest.pid} "
            "is among those with the oldest transactions.",
            hint=f"The queue cannot be emptied until {slowest} ends its transaction.",
        )
        self._events.emit(Cautioned(warning))

    def _full(self) -> SqlError:
        hint = "Send fewer in one transaction, or raise --notify-queue-pages."
        if self._queue:
            hint = f"The queue cannot be emptied until {self._slowest_listener()} reads it."
        return SqlError(
            UNNUMBERED,
            "too many notifications in the NOTIFY queue",
            sqlstate="54000",
            detail="The whole transaction is rolled back.",
            hint=hint,
        )


def utf8_length(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode("utf-8", "surrogatepass"))


def _offset_after(offset: int, notification: Notification) -> int:
    """PostgreSQL's layout: entries are padded to four bytes and never cross a page."""
    size = _ENTRY_HEADER_BYTES + utf8_length(notification.channel + notification.payload)
    size += -size % 4
    if size > (room := _PAGE_BYTES - offset % _PAGE_BYTES):
        offset += room
    return offset + size


def _check_sizes(channel: str, payload: str) -> None:
    if not channel:
        raise SqlError(UNNUMBERED, "channel name cannot be empty", sqlstate="22023")
    if (size := utf8_length(channel)) > MAX_CHANNEL_BYTES:
        raise SqlError(
            UNNUMBERED,
            "channel name too long",
            sqlstate="22023",
            detail=f"It is {size} bytes, and the limit is {MAX_CHANNEL_BYTES}.",
            hint="LISTEN and NOTIFY cut a long name, and pg_notify refuses it: shorten it.",
        )
    if (size := utf8_length(payload)) > MAX_PAYLOAD_BYTES:
        raise SqlError(
            UNNUMBERED,
            "payload string too long",
            sqlstate="22023",
            detail=f"The payload is {size} bytes, and the limit is {MAX_PAYLOAD_BYTES}.",
            hint="Store it in a table and send the key.",
        )
    if "\0" in channel or "\0" in payload:
        message = 'invalid byte sequence for encoding "UTF8": 0x00'
        raise SqlError(UNNUMBERED, message, sqlstate="22021")
