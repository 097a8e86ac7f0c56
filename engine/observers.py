"""How the engine reports what it does to observers, such as a trace. Observers change nothing.

An event is built only when someone has subscribed to its kind, so each `emit` has a guard:

    if Locked in events.wanted:
        events.emit(Locked(client, thing))

An event points at live objects, so an observer that keeps history copies what it needs at once.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from dialogsql.engine.errors import SqlError, SqlWarning

E = TypeVar("E")


class Events:
    def __init__(self) -> None:
        self.wanted: dict[type, list[Callable[[Any], None]]] = {}
        # Called for a bug of ours at a point where the engine must not stop. The flag says
        # whether it happened while a change was applied, which may have left that half made.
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


def _raise(bug: Exception, was_in_a_change: bool) -> None:
    raise bug


class Cautioned(NamedTuple):
    """A warning for whoever's statement is running."""

    warning: SqlWarning
