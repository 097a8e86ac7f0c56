"""Notifications that nobody heard. Each event is watched only once there has been a listener."""

from itertools import islice, takewhile

from dialogsql.engine.clients import Client
from dialogsql.engine.databases import Database
from dialogsql.engine.instance import Disconnected
from dialogsql.engine.notifications import ListeningChanged, Notified, NotifyIssued
from dialogsql.grammar.source import Span
from dialogsql.insight.hints.adviser import Adviser, remember
from dialogsql.insight.hints.phrases import channel_identifier, session_words

Channel = tuple[Database, str]

_LISTENERS_EXAMINED = 50  # and channels of each, since a server may have thousands
_SHORTEST_MISSPELT = 3


class Missed:
    """What was committed on a channel after its last listener had disconnected."""

    def __init__(self, listener: str, span: Span | None) -> None:
        self.listener = listener
        self.span = span  # of the first
        self.count = 0


class NotificationHints:
    def __init__(self, adviser: Adviser) -> None:
        self._adviser = adviser
        self._events = adviser.engine.events
        self._listeners = adviser.engine.notifications.listeners
        self._is_watching = False
        self._spans: dict[tuple[Client, str], Span | None] = {}  # of the latest NOTIFY on each
        self._deserted: dict[Channel, str] = {}  # with the name of the last to listen
        self.missed: dict[Channel, Missed] = {}
        self.unheard: dict[Channel, int] = {}
        self._events.subscribe(ListeningChanged, self._listening_changed)

    def _listening_changed(self, event: ListeningChanged) -> None:
        if not self._is_watching:
            self._is_watching = True
            self._events.subscribe(NotifyIssued, self._issued)
            self._events.subscribe(Notified, self._notified)
            self._events.subscribe(Disconnected, self._disconnected)
        if database := self._adviser.engine.databases.get(None, event.database):
            self._deserted.pop((database, event.channel), None)

    def _issued(self, event: NotifyIssued) -> None:
        key = (event.client, event.notification.channel)
        remember(self._spans, key, self._adviser.running_span())

    def _disconnected(self, event: Disconnected) -> None:
        if listener := self._listeners.get(event.client):
            for channel in listener.channels:
                remember(self._deserted, channel, event.client.name)

    def _notified(self, event: Notified) -> None:
        if event.listeners:
            return
        client, notification, _ = event
        channel = (notification.database, notification.channel)
        span = self._spans.get((client, notification.channel)) or self._adviser.running_span()
        if channel in self._deserted:
            if channel not in self.missed:
                remember(self.missed, channel, Missed(self._deserted[channel], span))
            self.missed[channel].count += 1
        else:
            remember(self.unheard, channel, self.unheard.get(channel, 0) + 1)
        self._check_case(channel, span)
        if channel not in self._deserted and self.unheard[channel] == 1:
            self._check_spelling(channel, span)

    def _check_case(self, channel: Channel, span: Span | None) -> None:
        database, name = channel
        folded = name.lower()
        near = [
            (client.name, other)
            for client, listener in self._listeners.items()
            for other_database, other in listener.channels
            if other.lower() == folded and other_database is database
        ]
        if not near or not self._adviser.is_new("channel case", channel, span):
            return
        listener, other = near[0]
        cause = (
            f'Nobody listens on channel "{name}", but {session_words([listener])} listens on '
            f'"{other}". LISTEN and NOTIFY fold an unquoted name to lower case; pg_notify does not.'
        )
        fix = f"Use lower case on both sides, or LISTEN {channel_identifier(name)}."
        self._adviser.say(cause, fix, span)

    def _check_spelling(self, channel: Channel, span: Span | None) -> None:
        database, name = channel
        for client, listener in islice(self._listeners.items(), _LISTENERS_EXAMINED):
            for other_database, other in islice(listener.channels, _LISTENERS_EXAMINED):
                if other_database is not database or not _is_one_letter_off(name, other):
                    continue
                if self._adviser.is_new("channel spelling", channel, span):
                    cause = (
                        f'Nobody listens on channel "{name}", but {session_words([client.name])} '
                        f'listens on "{other}", which is one letter off.'
                    )
                    self._adviser.say(cause, "Spell the channel alike on both sides.", span)
                return


def _is_one_letter_off(first: str, second: str) -> bool:
    """One added, changed or swapped. Families such as user_1 and user_2, or q_a and q_b, pass."""
    first, second = first.lower(), second.lower()
    if min(len(first), len(second)) < _SHORTEST_MISSPELT or abs(len(first) - len(second)) > 1:
        return False
    start = _shared_start(first, second)
    end = _shared_start(first[start:][::-1], second[start:][::-1])
    one, other = first[start : len(first) - end], second[start : len(second) - end]
    if one == other or any(map(str.isdigit, one + other)):
        return False
    if len(one) == len(other) == 1 and (one + other).isalpha():
        neighbours = first[start - 1 : start] + first[start + 1 : start + 2]
        return any(map(str.isalpha, neighbours))
    return max(len(one), len(other)) == 1 or (len(one) == 2 and one == other[::-1])


def _shared_start(first: str, second: str) -> int:
    pairs = zip(first, second, strict=False)
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs))
