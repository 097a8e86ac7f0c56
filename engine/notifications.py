"""LISTEN and NOTIFY, as PostgreSQL has them.

1. NOTIFY, LISTEN and UNLISTEN are only pending actions until commit. An equal NOTIFY merges.
2. At commit, LISTEN and UNLISTEN take effect, and then the notifications join one queue for the
   whole instance. So transactions are heard whole, in commit order.
3. Each listener has a position in that queue. Between its transactions it reads on from there,
   keeping what is on the channels it has by then.
4. What every listener has passed is dropped. A listener in a long transaction therefore pins the
   queue, and once that is full, commits that notify fail.

A commit costs nothing for an idle listener on other channels. Such a listener has not run since it
last read, so it cannot be in a transaction, and its position simply follows the end of the queue.
"""

from __future__ import annotations

from collections import deque
from dataclasses import dataclass
from itertools import count
from operator import attrgetter
from typing import NamedTuple

from dialogsql.engine.clients import Client
from dialogsql.engine.clock import SECOND, Clock
from dialogsql.engine.databases import Database
from dialogsql.engine.errors import UNNUMBERED, SqlError, SqlWarning
from dialogsql.engine.observers import Cautioned, Events
from dialogsql.engine.scheduler import Scheduler
from dialogsql.engine.transactions import Transaction

DEFAULT_QUEUE_PAGES = 1_048_576
MAX_CHANNEL_BYTES = 63
MAX_PAYLOAD_BYTES = 7999

_PAGE_BYTES = 8192
_ENTRY_HEADER_BYTES = 18
_WARNING_INTERVAL = 5 * SECOND
_PID = attrgetter("pid")
_NUMBER = attrgetter("number")


Channel = tuple[Database, str]


class Notification(NamedTuple):
    database: Database
    channel: str
    payload: str
    sender_pid: int


class ListeningChanged(NamedTuple):
    client: Client
    database: str
    channel: str
    is_listening: bool


class NotifyIssued(NamedTuple):
    """NOTIFY ran. If it merged, an equal one earlier in the transaction stands for it."""

    client: Client
    notification: Notification
    merged: bool


class Merged(NamedTuple):
    """Follows a `NotifyIssued` that merged, for an observer that wants no other."""

    client: Client
    notification: Notification


class Notified(NamedTuple):
    """A notification was committed. `listeners` are on its channel at that moment."""

    client: Client
    notification: Notification
    listeners: list[Client]


class Heard(NamedTuple):
    client: Client
    notification: Notification


class Listener:
    def __init__(self, client: Client, number: int) -> None:
        self.client = client
        self.number = number  # in the order they began to listen
        self.channels: dict[Channel, None] = {}  # oldest first
        self.position: int | None = None  # of the first that it has not passed, if it is behind
        self.unheard: deque[tuple[int, Notification]] = deque()  # on its channels, by position
        self.has_new_channels = False  # since `unheard` was last brought up to date


class PendingActions:
    """What one transaction has asked for so far."""

    def __init__(self) -> None:
        self.notifications: dict[Notification, None] = {}  # in sending order
        self.listens: list[tuple[Database, str | None, bool]] = []


@dataclass(eq=False, repr=False, slots=True)
class NotifyChange:
    """One pending action. The first of a transaction carries all of them out when it is applied."""

    _owner: Notifications
    _transaction: Transaction
    _notification: Notification | None  # None for LISTEN and UNLISTEN

    def apply(self) -> None:
        self._owner.apply(self._transaction)

    def discard(self) -> None:
        pending = self._owner.pending[self._transaction]
        if self._notification is None:
            pending.listens.pop()
        else:
            del pending.notifications[self._notification]
        if not pending.listens and not pending.notifications:
            del self._owner.pending[self._transaction]


class Notifications:
    def __init__(self, max_pages: int, clock: Clock, events: Events, scheduler: Scheduler) -> None:
        self._max_pages = max_pages
        self._clock = clock
        self._events = events
        self._scheduler = scheduler
        scheduler.before_turn = self._note_turn
        self.pending: dict[Transaction, PendingActions] = {}
        self.listeners: dict[Client, Listener] = {}
        self._numbers = count()
        self._by_channel: dict[Channel, set[Listener]] = {}
        self._active: set[Listener] = set()  # not behind, but possibly in a transaction
        self._behind: dict[int, set[Listener]] = {}  # by position
        self._queue: deque[tuple[Notification, int]] = deque()  # each with the offset before it
        self._dropped = 0
        self._head = 0  # the offset in bytes at which the next one goes
        self._last_warning: int | None = None

    def listen(self, transaction: Transaction, database: Database, channel: str) -> None:
        self._add_pending(transaction, None).listens.append((database, channel, True))

    def unlisten(self, transaction: Transaction, database: Database, channel: str | None) -> None:
        """None means every channel, in every database."""
        self._add_pending(transaction, None).listens.append((database, channel, False))

    def notify(
        self, transaction: Transaction, database: Database, channel: str, payload: str
    ) -> None:
        _check_sizes(channel, payload)
        notification = Notification(database, channel, payload, transaction.client.pid)
        earlier = self.pending.get(transaction)
        merged = earlier is not None and notification in earlier.notifications
        if not merged:
            self._add_pending(transaction, notification).notifications[notification] = None
        if NotifyIssued in self._events.wanted:
            self._events.emit(NotifyIssued(transaction.client, notification, merged))
        if merged and Merged in self._events.wanted:
            self._events.emit(Merged(transaction.client, notification))

    def channels_of(self, client: Client) -> list[str]:
        listener = self.listeners.get(client)
        return [] if listener is None else [channel for _, channel in listener.channels]

    def listeners_on(self, database: Database, channel: str) -> list[Client]:
        listeners = self._by_channel.get((database, channel), ())
        return [each.client for each in sorted(listeners, key=_NUMBER)]

    def clients_behind(self) -> list[Client]:
        """The only clients for which `take` has anything to do, by PID."""
        if not self._behind:
            return []
        clients = [each.client for listeners in self._behind.values() for each in listeners]
        return sorted(clients, key=_PID)

    def backlog(self, listener: Listener) -> list[Notification]:
        """The notifications on its channels that the listener has not taken yet."""
        return [notification for _, notification in self._unheard(listener)]

    def take(self, client: Client, limit: int | None = None) -> list[Notification]:
        """Take what the client has not heard yet. Call this only between its transactions."""
        listener = self.listeners.get(client)
        if listener is None or listener.position is None:
            return []
        unheard = self._unheard(listener)
        size = len(unheard) if limit is None else min(limit, len(unheard))
        heard = [unheard.popleft()[1] for _ in range(size)]
        self._move(listener, unheard[0][0] if unheard else None)
        if (task := self._scheduler.current) is not None and task.client is client:
            self._note_turn(client)
        if Heard in self._events.wanted:
            for notification in heard:
                self._events.emit(Heard(client, notification))
        return heard

    def forget(self, client: Client) -> None:
        if (listener := self.listeners.pop(client, None)) is not None:
            for channel in list(listener.channels):
                self._leave(listener, channel)
            self._move(listener, None)

    def usage(self) -> float:
        """The share of the queue's pages that is in use."""
        return (self._head // _PAGE_BYTES - self._tail_page()) / self._max_pages

    def apply(self, transaction: Transaction) -> None:
        pending = self.pending.pop(transaction, None)
        if pending is None:
            return
        client = transaction.client
        if pending.listens:
            self._change_channels(client, pending)
        for notification in pending.notifications:
            if self.listeners:
                self._append(notification)
            if Notified in self._events.wanted:
                hearers = self.listeners_on(notification.database, notification.channel)
                self._events.emit(Notified(client, notification, hearers))

    def _note_turn(self, client: Client) -> None:
        listener = self.listeners.get(client)
        if listener is not None and listener.position is None:
            self._active.add(listener)

    def _append(self, notification: Notification) -> None:
        position = self._dropped + len(self._queue)
        hearers = self._by_channel.get((notification.database, notification.channel), ())
        self._queue.append((notification, self._head))
        self._head = _offset_after(self._head, notification)
        while self._active:
            self._move(self._active.pop(), position)
        for listener in hearers:
            if listener.position is None:
                self._move(listener, position)
            listener.unheard.append((position, notification))
        self._drop_passed()

    def _move(self, listener: Listener, position: int | None) -> None:
        self._active.discard(listener)
        before, listener.position = listener.position, position
        if before == position:
            return
        if position is not None:
            self._behind.setdefault(position, set()).add(listener)
        if before is not None:
            self._behind[before].remove(listener)
            if not self._behind[before]:
                del self._behind[before]
                self._drop_passed()

    def _add_pending(
        self, transaction: Transaction, notification: Notification | None
    ) -> PendingActions:
        if transaction not in self.pending:
            self.pending[transaction] = PendingActions()
            transaction.before_commit.append(lambda: self._check_room(transaction))
        transaction.changes.append(NotifyChange(self, transaction, notification))
        return self.pending[transaction]

    def _change_channels(self, client: Client, pending: PendingActions) -> None:
        if client not in self.listeners:
            self.listeners[client] = Listener(client, next(self._numbers))
        listener = self.listeners[client]
        self._note_turn(client)
        for database, name, is_listening in pending.listens:
            for channel in list(listener.channels) if name is None else [(database, name)]:
                if is_listening == (channel in listener.channels):
                    continue
                if is_listening:
                    listener.channels[channel] = None
                    self._by_channel.setdefault(channel, set()).add(listener)
                else:
                    self._leave(listener, channel)
                if ListeningChanged in self._events.wanted:
                    event = ListeningChanged(client, channel[0].name, channel[1], is_listening)
                    self._events.emit(event)
        if not listener.channels:
            self.forget(client)
        elif listener.position is not None:
            listener.has_new_channels = True

    def _leave(self, listener: Listener, channel: Channel) -> None:
        del listener.channels[channel]
        self._by_channel[channel].remove(listener)
        if not self._by_channel[channel]:
            del self._by_channel[channel]

    def _unheard(self, listener: Listener) -> deque[tuple[int, Notification]]:
        """What it has not passed yet is judged by the channels that it has when it reads."""
        if listener.has_new_channels and listener.position is not None:
            listener.unheard.clear()
            positions = reversed(range(listener.position, self._dropped + len(self._queue)))
            for position, (notification, _) in zip(positions, reversed(self._queue), strict=False):
                if (notification.database, notification.channel) in listener.channels:
                    listener.unheard.appendleft((position, notification))
        listener.has_new_channels = False
        return listener.unheard

    def _drop_passed(self) -> None:
        while self._queue and self._dropped not in self._behind:
            self._queue.popleft()
            self._dropped += 1

    def _tail_page(self) -> int:
        return (self._queue[0][1] if self._queue else self._head) // _PAGE_BYTES

    def _check_room(self, transaction: Transaction) -> None:
        pending = self.pending.get(transaction)
        if pending is None or not pending.notifications:
            return
        # A notification fits in one page, so a queue this empty certainly has room.
        if len(self._queue) + len(pending.notifications) < self._max_pages // 2:
            return
        self._warn_if_half_full()
        head = self._head
        for notification in pending.notifications:
            head = _offset_after(head, notification)
        if (head - 1) // _PAGE_BYTES - self._tail_page() >= self._max_pages:
            raise self._full()

    def _slowest_listener(self) -> Client:
        return min(self._behind[self._dropped], key=_NUMBER).client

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
