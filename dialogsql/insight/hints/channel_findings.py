"""Notifications that are being held back, and those that were missed or merged."""

from collections import Counter
from collections.abc import Callable, Iterator

from dialogsql.insight.hints.findings import Finding
from dialogsql.insight.hints.phrases import (
    channel_identifier,
    session_words,
    statement_words,
)
from dialogsql.insight.hints.watcher import Watcher
from dialogsql.insight.text import counted
from dialogsql.interpreter.connection import Connection

_BETWEEN_TRANSACTIONS = "notifications move only between transactions"


def channel_findings(watcher: Watcher, is_wanted: Callable[[str], bool]) -> Iterator[Finding]:
    for session in watcher.server.connections.values():
        held = [words for channel, words in _held_by(session) if is_wanted(channel)]
        if held and not session.autocommits:
            name = session_words([session.name])
            verb = "ROLLBACK" if session.is_failed else "COMMIT"
            cause = f"The open transaction of {name} holds back {', and '.join(held)}."
            yield Finding(cause, f"{verb} in {name}: {_BETWEEN_TRANSACTIONS}.")
    for (_, channel), missed in watcher.notifications.missed.items():
        if is_wanted(channel):
            cause = (
                f'Nobody heard {counted(missed.count, "notification")} on channel "{channel}", '
                f"starting with {statement_words('NOTIFY', missed.span)}. "
                f'The LISTEN had ended when session "{missed.listener}" disconnected.'
            )
            listen = f"LISTEN {channel_identifier(channel)}"
            yield Finding(cause, f"Nothing is replayed: {listen} again, then reread the table.")
    for (_, channel), (span, count) in watcher.merged.items():
        if is_wanted(channel):
            cause = (
                f'{counted(count, "notification")} on channel "{channel}" merged with an identical '
                f"one in the same transaction, last at {statement_words('NOTIFY', span)}."
            )
            yield Finding(cause, "To have each one heard, put a unique key in the payload.")


def unheard_findings(watcher: Watcher, is_wanted: Callable[[str], bool]) -> Iterator[Finding]:
    """Notifying nobody is so common that it is told only of a channel that was asked about."""
    for (database, channel), count in watcher.notifications.unheard.items():
        if is_wanted(channel):
            cause = (
                f'Nobody heard {counted(count, "notification")} on channel "{channel}" '
                f'in database "{database.name}": no session listened there at the commit.'
            )
            listen = f"LISTEN {channel_identifier(channel)}"
            yield Finding(cause, f"Nothing is replayed: {listen} first, in that database.")


def _held_by(session: Connection) -> Iterator[tuple[str, str]]:
    """Each channel for which the session has something pending, with words for that."""
    notifications = session.engine.notifications
    if pending := notifications.pending.get(session.transaction):
        for _, channel, is_listening in pending.listens:
            if is_listening and channel is not None:
                yield channel, f'its LISTEN on "{channel}"'
        for channel, count in Counter(each.channel for each in pending.notifications).items():
            yield channel, f'{counted(count, "outgoing notification")} on "{channel}"'
    if listener := notifications.listeners.get(session.client):
        incoming = Counter(each.channel for each in notifications.backlog(listener))
        for channel, count in incoming.items():
            yield channel, f'{counted(count, "incoming notification")} on "{channel}"'
