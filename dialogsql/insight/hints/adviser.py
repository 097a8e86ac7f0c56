"""A hint, and the one way out for all of them.

Invariant: a mistake is explained once, however often it is made, and in bounded memory.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from dialogsql.grammar.source import Span
from dialogsql.interpreter.runtime.output import place_of

if TYPE_CHECKING:
    from dialogsql.engine.errors import Place, SqlError
    from dialogsql.interpreter.connection import Connection
    from dialogsql.interpreter.server import Server

K = TypeVar("K")
V = TypeVar("V")

REMEMBERED = 1_000
_MOST_FOR_A_STATEMENT = 3  # a loop can make the same mistake with any number of names


class Hint(NamedTuple):
    cause: str
    fix: str
    place: Place | None
    session: Connection | None  # whose statement brought it on
    error: SqlError | None = None  # if it explains one, which is about to be reported


def remember(memory: dict[K, V], key: K, value: V, limit: int = REMEMBERED) -> None:
    """Store the value as the newest, and forget the oldest if there are too many."""
    memory.pop(key, None)
    memory[key] = value
    if len(memory) > limit:
        del memory[next(iter(memory))]


class Adviser:
    def __init__(self, server: Server, on_hint: Callable[[Hint], None]) -> None:
        self.server = server
        self.engine = server.engine
        self._on_hint = on_hint
        self._said: dict[Hashable, None] = {}
        self._counts: dict[tuple[str, Span], int] = {}

    def running_span(self) -> Span | None:
        session = self.server.running_connection()
        return None if session is None or session.statement is None else session.statement.span

    def is_new(self, pitfall: str, subject: Hashable, span: Span | None) -> bool:
        """Ask before putting a hint into words, which may cost far more. True only once."""
        is_closing = self.engine.is_stopped
        if (pitfall, subject) in self._said or is_closing:
            return False
        if span is not None:
            count = self._counts.get((pitfall, span), 0)
            if count == _MOST_FOR_A_STATEMENT:
                return False
            remember(self._counts, (pitfall, span), count + 1)
        remember(self._said, (pitfall, subject), None)
        return True

    def say(self, cause: str, fix: str, where: Span | Place | None) -> None:
        place = place_of(where) if isinstance(where, Span) else where
        self._on_hint(Hint(cause, fix, place, self.server.running_connection()))

    def explain(self, error: SqlError, cause: str, fix: str) -> None:
        self._on_hint(Hint(cause, fix, error.place, self.server.running_connection(), error))
