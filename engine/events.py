"""What the engine tells observers, such as a trace. An observer never changes anything.

Events are built only when someone wants their kind, hence the guard at every place that emits:

    if Locked in events.wanted:
        events.emit(Locked(client, thing))

An event points at live objects, so an observer that keeps history copies what it needs at once.
The broker's own events are in `broker.events`.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from dialogsql.engine.errors import SqlError

if TYPE_CHECKING:
    from dialogsql.engine.clients import Client
    from dialogsql.engine.errors import SqlWarning
    from dialogsql.engine.locks import Lockable
    from dialogsql.engine.notifications import Notification
    from dialogsql.engine.scheduler import Wait

E = TypeVar("E")


class Events:
    def __init__(self) -> None:
        self.wanted: dict[type, list[Callable[[Any], None]]] = {}
        # Hears of a bug of ours at a point where the engine must not stop. The flag says
        # whether it struck a change, and so may have left that half made.
        self.on_bug: Callable[[Exception, bool], None] = _raise

    def subscribe(self, kind: type[E], observer: Callable[[E], None]) -> None:
        self.wanted.setdefault(kind, []).append(observer)

    def unsubscribe(self, kind: type[E], observer: Callable[[E], None]) -> None:
        self.wanted[kind].remove(observer)
        if not self.wanted[kind]:
            del self.wanted[kind]

    def emit(self, event: object) -> None:
        for observer in self.wanted.get(type(event), ()):
            try:
                observer(event)
            except SqlError:
                raise
            except Exception as bug:  # this may be the middle of a commit
                self.on_bug(bug, False)


def _raise(bug: Exception, struck_a_change: bool) -> None:
    raise bug


class Cautioned(NamedTuple):
    """A warning for whoever's statement is running."""

    warning: SqlWarning


class Committed(NamedTuple):
    """Comes before the deliveries that the commit causes."""

    client: Client
    changes: int


class RolledBack(NamedTuple):
    client: Client
    changes: int
    is_partial: bool  # to a savepoint, or only the failed statement


class Locked(NamedTuple):
    client: Client
    thing: Lockable


class Waiting(NamedTuple):
    client: Client
    wait: Wait


class Resumed(NamedTuple):
    client: Client
    wait: Wait
    timed_out: bool


class ClockJumped(NamedTuple):
    start: int
    end: int


class Disconnected(NamedTuple):
    """Comes before the client's LISTENs end."""

    client: Client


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
